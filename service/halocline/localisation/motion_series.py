"""What motion analysis fits: each contact's bearings, range rates and ranges, with the covariance of their errors.

Nearly all of these errors last for longer than a step. A filter that took them for white would be far too sure.
Steps are averaged in blocks. Arrays have the shape (contacts, blocks), or (contacts, steps) before that.
"""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Complexes, Floats, wrap_deg
from halocline.contact_history import Measurements, Window
from halocline.evidence.likelihood import BEARING_SD_DEG
from halocline.evidence.navigation_error import deviation_terms
from halocline.localisation.line_shift import FRESH_START
from halocline.localisation.own_path import OwnPath

BLOCKS = 28
SOUND_M_S = 1500.0
SPEED_SD_M_S = 4.5
"""Of a target's velocity north, and east."""

# The sizes and times of the errors of bearings were fitted by maximum likelihood, on simulated sound.
JITTER_GAIN = 1.7
JITTER_S = 9.0
LEAST_JITTER_DEG = 0.15
"""The tracker smooths the compass's jitter into an error that lasts. It is so many times the bearings' scatter."""
SLOW_DEG = 0.2
SLOW_S = 100.0
"""The error that reflections add, which changes as their paths do."""
ARRAY_SHARE = 0.8
ARRAY_DEG = 50.0
"""So much of a bearing's own stated error is the array's, and changes over this angle from the bow."""
LAG_S = 0.3
"""In a turn, bearings lag with the compass by about this. As much again changes from one turn to the next."""

WANDER_S = 4.0
LEAST_WANDER_M_S = 0.03
"""Machines hunt about their speed, which reads as a range rate. Its size is the scatter of the series."""
DRIFT_M_S = 0.03
DRIFT_SHARE = 0.1
DRIFT_S = 100.0
"""They drift too, as a random walk: in this time by so much, and by this share of their hunting."""
TRAIL_STEPS = 8
TRAIL_SHARE = 0.4
TRAIL_S = 40.0
"""A faint line's tracker trails a change, by this share of the change over so many steps, and for so long."""
SLIP_SHARE = 0.05
"""As lines are lost and found, this share of that change is lost for good in each step."""
TARGETS_CHANGE = 2.5
"""A change that is the target's doing is known only from the trailing lines, and so counts for this much more."""
UNKNOWN_M_S = 30.0
"""The deviation of the constant in a range rate, since the emitted frequency is unknown."""
DOPPLER_CHI_SQUARE = 12.0
"""Lines are used once motion explains them this much better than a constant does. A tone that ignores the platform's
turns comes from the platform or its recorder."""

RANGE_S = 120.0
"""Half the variance of a measured range lasts for so long."""


class Series(NamedTuple):
    """One kind of measurement, with the platform's time, place and velocity in each block."""

    time_s: Floats
    own_m: Complexes
    own_m_s: Complexes
    bearing_rad: Floats
    value: Floats
    whitening: Floats
    """W, with W C Wᵀ = I for the covariance C of the errors. An empty block's row is 0."""

    @property
    def filled(self) -> Floats:
        """How many blocks are not empty."""
        return np.asarray(self.whitening.any(axis=-1).sum(axis=-1))


class Evidence(NamedTuple):
    bearings: Series
    """In radians."""
    range_rates: Series | None
    """In metres a second, from Doppler."""
    ranges: Series | None
    """Their logarithms."""


class _Blocks:
    """Cuts each contact's `valid` steps into BLOCKS of equal duration."""

    def __init__(self, path: OwnPath, bearing_rad: Floats, valid: Bools) -> None:
        first_s = path.time_s[valid.argmax(axis=1), None]
        self.duration_s = np.maximum(-first_s, 1) / BLOCKS
        numbers = np.minimum((path.time_s - first_s) // self.duration_s, BLOCKS - 1)
        members = (numbers[:, None] == np.arange(BLOCKS)[:, None]) & valid[:, None]
        counts = members.sum(axis=-1, keepdims=True)
        self._weights = members / np.maximum(counts, 1)
        self._filled = counts[..., 0] > 0
        self._valid = valid
        self._path = path
        self.time_s = self._weights @ path.time_s
        self.apart_s = abs(self.time_s[:, :, None] - self.time_s[:, None])
        self.bearing_rad = self.mean(bearing_rad)

    def mean(self, values: Floats) -> Floats:
        return np.asarray(np.vecdot(self._weights, np.where(self._valid, values, 0)[:, None]))

    def shared(self, features: Floats) -> Floats:
        """The covariance of errors that are a sum of `features`, of shape (steps, features), each of variance 1."""
        means = self._weights @ features
        return np.asarray(means @ means.mT)

    def fading(self, sd: Floats, time_s: float) -> Floats:
        """The covariance of errors with the correlation exp(-Δt / time). A block's mean is less, and lasts longer."""
        longer_s = time_s + self.duration_s[..., None] / 2
        return np.asarray(_outer(sd) * time_s / longer_s * np.exp(-self.apart_s / longer_s))

    def series(self, value: Floats, covariance: Floats) -> Series:
        covariance = np.where(_outer(self._filled), covariance, np.eye(BLOCKS))
        whitening = np.linalg.inv(np.linalg.cholesky(covariance * (1 + 1e-7 * np.eye(BLOCKS))))
        own_m = self._weights @ self._path.place_m
        own_m_s = self._weights @ self._path.velocity_m_s
        return Series(self.time_s, own_m, own_m_s, self.bearing_rad, value, whitening * _outer(self._filled))


def evidence(window: Window, path: OwnPath, valid: Bools, heading_sd_deg: float) -> Evidence:
    """From the `valid` steps, of which each contact has some. In the last, `bearing_deg` is taken for the true side."""
    measured = window.measured
    bearing_rad = np.radians(np.unwrap(_true_side_deg(measured, valid), period=360))
    bearings = _bearings(window, path, bearing_rad, valid, heading_sd_deg)
    range_rates = _range_rates(measured, path, bearing_rad, valid & (measured.frequency_hz > 0))
    ranges = _ranges(measured, path, bearing_rad, valid & (measured.range_m > 0))
    return Evidence(bearings, range_rates, ranges)


def _true_side_deg(measured: Measurements, valid: Bools) -> Floats:
    """Works back from the present. Of a bearing and its mirror, the one nearer the next step's bearing is true."""
    bearing_deg = _filled(measured.bearing_deg[:, ::-1], valid[:, ::-1])[:, ::-1].copy()
    mirror_deg = _filled(measured.mirror_deg[:, ::-1], valid[:, ::-1])[:, ::-1]
    for step in np.flatnonzero(~np.isnan(mirror_deg[:, :-1]).all(axis=0))[::-1]:
        next_deg = bearing_deg[:, step + 1]
        nearer = abs(wrap_deg(mirror_deg[:, step] - next_deg)) < abs(wrap_deg(bearing_deg[:, step] - next_deg))
        bearing_deg[nearer, step] = mirror_deg[nearer, step]
    return bearing_deg


def _bearings(window: Window, path: OwnPath, bearing_rad: Floats, valid: Bools, heading_sd_deg: float) -> Series:
    own, measured = window
    blocks = _Blocks(path, bearing_rad, valid)
    heading_rad = np.unwrap(np.radians(own.heading_deg))
    turning_deg_s = np.degrees(np.gradient(heading_rad, path.time_s))
    stated_deg = np.nan_to_num(measured.bearing_sd_deg, nan=BEARING_SD_DEG).clip(LEAST_JITTER_DEG, 90)
    jitter_deg = np.hypot(JITTER_GAIN * _scatter(np.degrees(bearing_rad), valid), LEAST_JITTER_DEG)
    worse = np.maximum(stated_deg / _median(stated_deg, valid), 1)
    from_bow_rad = blocks.mean(bearing_rad - heading_rad)
    alike = np.exp((np.cos(from_bow_rad[:, :, None] - from_bow_rad[:, None]) - 1) / np.radians(ARRAY_DEG) ** 2)
    covariance = (
        blocks.shared(np.column_stack([heading_sd_deg * deviation_terms(own.heading_deg), LAG_S * turning_deg_s]))
        + blocks.fading(blocks.mean(np.hypot(jitter_deg * worse, LAG_S * turning_deg_s)), JITTER_S)
        + blocks.fading(SLOW_DEG * blocks.mean(worse), SLOW_S)
        + _outer(ARRAY_SHARE * blocks.mean(stated_deg)) * alike
    )
    return blocks.series(blocks.bearing_rad, covariance * np.radians(1) ** 2)


def _range_rates(measured: Measurements, path: OwnPath, bearing_rad: Floats, valid: Bools) -> Series | None:
    """The Doppler shift is log f = constant - range rate / c."""
    if not valid.any():
        return None
    changes = np.diff(np.log(_filled(np.where(valid, measured.frequency_hz, 1), valid)), axis=1)
    changes = np.pad(changes, ((0, 0), (1, 0)))
    is_break = abs(changes) > FRESH_START / 2
    change_m_s = np.where(is_break, 0, -SOUND_M_S * changes)
    rate_m_s = change_m_s.cumsum(axis=1)
    wander_m_s = np.hypot(_scatter(rate_m_s, valid), LEAST_WANDER_M_S)

    # How fast the range rate changes: by the platform's doing, or by more than the lines wander.
    own_m_s = -(path.velocity_m_s * np.exp(-1j * bearing_rad)).real
    by_own_m_s = _recent_change(own_m_s)
    recent_m_s = by_own_m_s + TARGETS_CHANGE * np.maximum(_recent_change(rate_m_s) - by_own_m_s - 2 * wander_m_s, 0)
    steps_s = np.gradient(path.time_s)
    walk = (DRIFT_M_S**2 + (DRIFT_SHARE * wander_m_s) ** 2) * steps_s / DRIFT_S
    walk = walk + (SLIP_SHARE * recent_m_s) ** 2 + is_break * UNKNOWN_M_S**2

    blocks = _Blocks(path, bearing_rad, valid)
    walked = blocks.mean(walk.cumsum(axis=1))
    by_positions = blocks.shared(path.velocity_errors_m_s)
    covariance = (
        blocks.fading(blocks.mean(wander_m_s), WANDER_S)
        + blocks.fading(blocks.mean(TRAIL_SHARE * recent_m_s), TRAIL_S)
        + np.minimum(walked[:, :, None], walked[:, None])
        + by_positions
        + UNKNOWN_M_S**2
    )
    series = blocks.series(blocks.mean(rate_m_s), covariance)
    usable = _shows_motion(series, by_positions)
    return series._replace(whitening=series.whitening * usable[:, None, None]) if usable.any() else None


def _shows_motion(rates: Series, by_positions: Floats) -> Bools:
    """At any range, range rate = (v - own velocity) · the unit vector of the bearing. That is linear in v.

    The errors of the own velocity, of covariance P, add tr(W P Wᵀ) to its chi-square and nothing to a constant's.
    """
    towards = np.exp(1j * rates.bearing_rad)
    own_m_s = -(rates.own_m_s / towards).real
    columns = rates.whitening @ np.stack([towards.real, towards.imag, rates.value - own_m_s, rates.value], axis=-1)
    products = columns.mT @ columns
    velocity = np.linalg.solve(products[:, :2, :2] + np.eye(2) / SPEED_SD_M_S**2, products[:, :2, 2:3])
    if_moving = products[:, 2, 2] - np.vecdot(velocity[..., 0], products[:, :2, 2])
    if_moving -= (rates.whitening @ by_positions * rates.whitening).sum(axis=(1, 2))
    return np.asarray(products[:, 3, 3] - if_moving > DOPPLER_CHI_SQUARE)


def _ranges(measured: Measurements, path: OwnPath, bearing_rad: Floats, valid: Bools) -> Series | None:
    if not valid.any():
        return None
    blocks = _Blocks(path, bearing_rad, valid)
    range_m = np.where(valid, measured.range_m, 1)
    share = blocks.mean((measured.range_sd_m / range_m).clip(1e-3, 1))
    covariance = _outer(share) * (np.eye(BLOCKS) + np.exp(-blocks.apart_s / RANGE_S)) / 2
    return blocks.series(blocks.mean(np.log(range_m)), covariance)


def _scatter(values: Floats, valid: Bools) -> Floats:
    """The deviation of the quick errors, from third differences two steps apart. Those leave out smooth motion.

    For white noise their deviation is √20 times the noise's, and their median size is 0.6745 of that.
    """
    third = values[:, 6:] - 3 * values[:, 4:-2] + 3 * values[:, 2:-4] - values[:, :-6]
    usable = valid[:, 6:] & valid[:, 4:-2] & valid[:, 2:-4] & valid[:, :-6]
    return np.asarray(_median(abs(third), usable) / (0.6745 * np.sqrt(20)))


def _median(values: Floats, valid: Bools) -> Floats:
    """Of each row, with the shape (contacts, 1). A row with nothing valid has 1."""
    ranked = np.sort(np.where(valid, values, np.inf), axis=1)
    middle: Floats = np.take_along_axis(ranked, valid.sum(axis=1, keepdims=True) // 2, axis=1)
    return np.where(np.isinf(middle), 1, middle)


def _recent_change(values: Floats) -> Floats:
    return np.asarray(abs(values - values[:, np.maximum(np.arange(values.shape[1]) - TRAIL_STEPS, 0)]))


def _filled(values: Floats, valid: Bools) -> Floats:
    """Each step that is not valid takes the last valid one before it, or else the first."""
    steps = np.where(valid, np.arange(valid.shape[1]), valid.argmax(axis=1, keepdims=True))
    return np.take_along_axis(values, np.maximum.accumulate(steps, axis=1), axis=1)


def _outer(values: Floats | Bools) -> Floats:
    return np.asarray(values[:, :, None] * values[:, None])
