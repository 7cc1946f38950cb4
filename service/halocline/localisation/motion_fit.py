"""Target motion analysis: a Gaussian sum over hypotheses of range and of a turn, each fitted by Gauss-Newton.

Places and velocities are complex, north + j east. The present is time 0, when the platform is at place 0.
A target is at  p(t) = p + v t + Δv (G(t) - G(0)),  where G' = s falls from 1 to 0 through a turn at time τ.
So it moved at v + Δv before the turn, and moves at v after it. The state is x = [p, v, Δv, τ], seven real numbers.

Every fit starts afresh from all the evidence, so no early linearisation stays in it, as one does in a Kalman filter.
Arrays have the shape (contacts, hypotheses, ...).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax

from halocline.arrays import Complexes, Floats
from halocline.localisation.estimate import SDS_IN_95
from halocline.localisation.motion_series import SPEED_SD_M_S, Evidence, Series

RANGES_M = {200.0: 0.08, 650.0: 0.25, 2000.0: 0.35, 6500.0: 0.25, 20_000.0: 0.07}
RANGE_SD = 0.65
"""The prior on the logarithm of range is a sum of Gaussians: each one's middle and probability, and their deviation."""
TURNS = 6
"""Hypotheses of when it turned, spread evenly over the window. Each is free to move within its share."""
TURN_S = 60.0
TURN_EVERY_S = 700.0
"""How long a turn takes, and the mean time between two."""
CURVING = 0.1
"""The probability that it turns gently throughout."""
STRAIGHT_SHARE = 0.02
CURVE_SHARE = 0.3
TURN_SHARE = 1.0
SLOWEST_M_S = 1.0
"""The deviation of Δv as a share of the speed, which counts as at least this."""
TURN_DOUBT = 0.12
"""No real turn has just that shape, which adds this share to the error of the range."""
ITERATIONS = 6
"""A straight course needs three, and the time of a turn the rest."""
DEGREES_OF_FREEDOM = 15
"""The size of the errors is itself uncertain, so the likelihood is Student's t."""
NEAREST_M = 10.0
"""A fit that strays nearer than this has no bearing to speak of."""
HELD = 0.9856
"""A Gaussian's 95% ellipse spans this share of its ranges. The stated deviation makes that true of the posterior."""

PLACE, VELOCITY, CHANGE, WHEN = slice(0, 2), slice(2, 4), slice(4, 6), 6
STATES = 7

_MANOEUVRES = TURNS + 2
_LOG_RANGES = np.log(list(RANGES_M)).repeat(_MANOEUVRES)
_LOG_PRIORS = np.log(list(RANGES_M.values())).repeat(_MANOEUVRES)
_KINDS = np.tile(np.arange(_MANOEUVRES), len(RANGES_M))
_IS_TURN = _KINDS >= 2
_SHARES = np.geomspace(0.002, 3, 40)
"""The errors in range, as shares of it, at which the posterior is summed."""


class Solution(NamedTuple):
    """For one contact."""

    place_m: complex
    range_sd_m: float
    velocity_m_s: complex
    velocity_sd_m_s: float
    """The root mean square of the length of its error."""
    turned: float
    """The probability that it has turned."""
    turn_s: float
    """When it most likely did."""
    misfit: float
    """Chi-square for each measurement, which is about 1 if any hypothesis is right."""


class _Hypotheses:
    def __init__(self, span_s: Floats) -> None:
        """Straight, curving, and then each turn, at each range. `span_s` has the shape (contacts, 1)."""
        self.when_s = -span_s * np.where(_IS_TURN, (_KINDS - 1.5) / TURNS, 0.5)
        self.when_sd_s = span_s * np.where(_IS_TURN, 0.5 / TURNS, 1e-3)
        self.duration_s = np.where(_IS_TURN, TURN_S, span_s)
        self.share = np.choose(np.minimum(_KINDS, 2), [STRAIGHT_SHARE, CURVE_SHARE, TURN_SHARE])
        steady = np.exp(-span_s / TURN_EVERY_S)
        chance = np.where(_IS_TURN, (1 - steady) / TURNS, steady * np.where(_KINDS, CURVING, 1 - CURVING))
        self.log_prior = _LOG_PRIORS + np.log(chance)


class _Turn(NamedTuple):
    """At some times: s, G(t) - G(0), and the derivative of each by τ."""

    share: Floats
    run_s: Floats
    share_per_s: Floats
    run_per_s: Floats


def solve(evidence: Evidence) -> list[Solution]:
    bearings = evidence.bearings
    hypotheses = _Hypotheses(np.maximum(-bearings.time_s.min(axis=1, keepdims=True), 1))
    last = np.where(bearings.whitening.any(axis=-1), bearings.time_s, -np.inf).argmax(axis=1, keepdims=True)
    state = np.zeros((*hypotheses.when_s.shape, STATES))
    state[..., PLACE] = _pairs(np.exp(_LOG_RANGES + 1j * np.take_along_axis(bearings.bearing_rad, last, axis=1)))
    state[..., WHEN] = hypotheses.when_s
    speed_m_s = np.full(state.shape[:-1], SPEED_SD_M_S)

    for iteration in range(ITERATIONS):
        # Whitened rows [J | e] give the step δ from JᵀJ δ = Jᵀe, and leave χ² = eᵀe - δᵀJᵀe.
        change_sd_m_s = hypotheses.share * speed_m_s
        products = _prior(state, hypotheses, change_sd_m_s)
        for rows in _measurements(evidence, state, hypotheses.duration_s, first=iteration == 0):
            products += rows @ rows.mT
        information = products[..., :STATES, :STATES]
        step = np.linalg.solve(information, products[..., :STATES, STATES:])[..., 0]
        linearised_m = _complex(state[..., PLACE])
        state = state + step
        after_m_s = _complex(state[..., VELOCITY])
        speed_m_s = np.hypot((abs(after_m_s) + abs(after_m_s + _complex(state[..., CHANGE]))) / 2, SLOWEST_M_S)

    # Laplace's approximation of each hypothesis's evidence. The prior on p is a density in log range and bearing.
    chi_square = np.maximum(products[..., STATES, STATES] - np.vecdot(step, products[..., :STATES, STATES]), 0)
    count = np.sum([series.filled for series in evidence if series], axis=0)[:, None]
    weights = softmax(
        hypotheses.log_prior
        - (DEGREES_OF_FREEDOM + count) / 2 * np.log1p(chi_square / DEGREES_OF_FREEDOM)
        - np.linalg.slogdet(information)[1] / 2
        - np.log(np.maximum(abs(linearised_m), NEAREST_M) ** 2 * change_sd_m_s**2 * hypotheses.when_sd_s),
        axis=1,
    )
    scale = (DEGREES_OF_FREEDOM + chi_square) / (DEGREES_OF_FREEDOM + np.maximum(count - 4, 0))
    covariance = np.linalg.inv(information) * scale[..., None, None]
    return _summary(state, covariance, weights, hypotheses, linearised_m, chi_square / count)


def _prior(state: Floats, hypotheses: _Hypotheses, change_sd_m_s: Floats) -> Floats:
    """[J | e]ᵀ [J | e] of the priors on log range, v, Δv and τ."""
    place_m = _beyond_nearest(_complex(state[..., PLACE]))
    rows = np.zeros((*place_m.shape, STATES, STATES + 1))
    rows[..., 0, PLACE] = _pairs(1 / place_m.conj()) / RANGE_SD
    rows[..., 0, STATES] = (_LOG_RANGES - np.log(abs(place_m))) / RANGE_SD
    rows[..., 1, PLACE] = _pairs(1j / place_m.conj()) / np.pi
    sds = np.full(state.shape, SPEED_SD_M_S)
    sds[..., CHANGE] = change_sd_m_s[..., None]
    sds[..., WHEN] = hypotheses.when_sd_s
    rest = np.arange(VELOCITY.start, STATES)
    rows[..., rest, rest] = 1 / sds[..., rest]
    rows[..., rest, STATES] = -(state / sds)[..., rest]
    rows[..., WHEN, STATES] += hypotheses.when_s / hypotheses.when_sd_s
    return np.asarray(rows.mT @ rows)


def _measurements(evidence: Evidence, state: Floats, duration_s: Floats, first: bool) -> Iterator[Floats]:
    """The whitened [J | e]ᵀ of each series, of shape (contacts, hypotheses, 8, blocks).

    About an offset d₀ from the platform, log d = log d₀ + d / d₀ - 1, whose parts are log range and bearing.
    At `first` there is no track yet, so d₀ lies on the measured bearing, at the hypothesis's range.
    """
    place_m, velocity_m_s, change_m_s = (_complex(state[..., part])[..., None] for part in (PLACE, VELOCITY, CHANGE))
    for series in filter(None, evidence):
        time_s = series.time_s[:, None]
        turn = _turn(time_s, state[..., WHEN, None], duration_s[..., None])
        offset_m = place_m + velocity_m_s * time_s + change_m_s * turn.run_s - series.own_m[:, None]
        measured = np.exp(1j * series.bearing_rad)[:, None]
        about_m = abs(place_m) * measured if first else _beyond_nearest(offset_m)
        inverse = 1 / about_m
        log_miss = offset_m * inverse - 1

        # A measurement changes by Re(by_place δp(t) + by_velocity δp'(t)).
        by_velocity = None
        if series is evidence.bearings:
            by_place = -1j * inverse
            miss = np.angle(measured * inverse) - log_miss.imag
        elif series is evidence.ranges:
            by_place = inverse
            miss = series.value[:, None] - np.log(abs(about_m)) - log_miss.real
        else:
            by_velocity = abs(about_m) * inverse
            relative_m_s = (velocity_m_s + change_m_s * turn.share - series.own_m_s[:, None]) * by_velocity
            across_m_s = relative_m_s.imag * (not first)
            by_place = -1j * inverse * across_m_s
            miss = series.value[:, None] - relative_m_s.real - across_m_s * log_miss.imag
        yield _rows(series, turn, change_m_s, by_place, by_velocity, miss)


def _rows(
    series: Series, turn: _Turn, change_m_s: Complexes, by_place: Complexes, by_velocity: Complexes | None, miss: Floats
) -> Floats:
    by_v = by_place * series.time_s[:, None]
    by_change = by_place * turn.run_s
    by_when = by_place * turn.run_per_s
    if by_velocity is not None:
        by_v += by_velocity
        by_change += by_velocity * turn.share
        by_when += by_velocity * turn.share_per_s
    parts = [part for each in (by_place, by_v, by_change) for part in (each.real, -each.imag)]
    rows = np.stack([*parts, (by_when * change_m_s).real, miss], axis=-2)
    return np.asarray(rows.reshape(len(rows), -1, rows.shape[-1]) @ series.whitening.mT).reshape(rows.shape)


def _turn(time_s: Floats, when_s: Floats, duration_s: Floats) -> _Turn:
    """The velocity changes at a steady rate. G(t) = -∫ s from t on."""

    def at(time_s: Floats | float) -> tuple[Floats, Floats]:
        left = 0.5 + (when_s - time_s) / duration_s
        share = left.clip(0, 1)
        return share, duration_s * share * (share / 2 - left)

    share, run_s = at(time_s)
    share_now, run_now_s = at(0.0)
    return _Turn(share, run_s - run_now_s, ((share > 0) & (share < 1)) / duration_s, share_now - share)


def _summary(
    state: Floats, covariance: Floats, weights: Floats, hypotheses: _Hypotheses, linearised_m: Complexes, misfit: Floats
) -> list[Solution]:
    place_m = _beyond_nearest(_complex(state[..., PLACE]))
    outward = _pairs(1 / _beyond_nearest(linearised_m).conj())
    log_sd = np.sqrt(np.einsum("...i,...ij,...j->...", outward, covariance[..., PLACE, PLACE], outward).clip(1e-12, 1))
    # Bearings fix v / range and Δv / range, so the volume of tracks that fit grows as range to the power k = 1 or 2.
    # That moves the middle of a Gaussian in log range from its peak by k σ².
    log_range = np.log(abs(place_m)) + (1 + _IS_TURN) * log_sd**2
    range_m, range_sd_m = _range(weights, log_range, np.hypot(log_sd, TURN_DOUBT * _IS_TURN))

    now = _turn(np.zeros(1), state[..., WHEN], hypotheses.duration_s).share
    velocity_m_s = _complex(state[..., VELOCITY]) + now * _complex(state[..., CHANGE])
    variance = sum(
        factor * np.trace(covariance[..., one, other], axis1=-2, axis2=-1)
        for factor, one, other in [(1, VELOCITY, VELOCITY), (2 * now, VELOCITY, CHANGE), (now**2, CHANGE, CHANGE)]
    )
    mean_m_s = np.vecdot(weights, velocity_m_s)
    velocity_sd_m_s = np.sqrt(np.vecdot(weights, variance + abs(velocity_m_s - mean_m_s[:, None]) ** 2).clip(0))
    bearing_rad = np.angle(np.vecdot(weights, place_m / abs(place_m)))
    turning = weights * _IS_TURN
    turn_s = np.take_along_axis(state[..., WHEN], turning.argmax(axis=1, keepdims=True), axis=1)[:, 0]
    middle_m = range_m * np.exp(1j * bearing_rad)
    columns = middle_m, range_sd_m, mean_m_s, velocity_sd_m_s, turning.sum(axis=1), turn_s, misfit.min(axis=1)
    return list(map(Solution, *(column.tolist() for column in columns)))


def _range(weights: Floats, log_range: Floats, log_sd: Floats) -> tuple[Floats, Floats]:
    """The range and its deviation. The sum of Gaussians has long tails, so these come from its quantiles."""

    def below(logs: Floats) -> Floats:
        """The probability of a log range under each of `logs`, of shape (contacts, points)."""
        return np.asarray(np.vecdot(weights[:, None], ndtr((logs[..., None] - log_range[:, None]) / log_sd[:, None])))

    mean = np.vecdot(weights, log_range)[:, None]
    logs = mean + np.concatenate([-_SHARES[::-3], _SHARES[::3]])
    median = _crossing(logs, below(logs), 0.5)[:, None]
    within = below(median + np.log1p(_SHARES)) - below(median + np.log(np.maximum(1 - _SHARES, 1e-6)))
    share = _crossing(np.broadcast_to(_SHARES, within.shape), within, HELD) / SDS_IN_95
    range_m = np.exp(median[:, 0])
    return range_m, share * range_m


def _crossing(points: Floats, rising: Floats, level: float) -> Floats:
    """Where each row of `rising` reaches `level`."""
    return np.array([np.interp(level, each, row) for each, row in zip(rising, points, strict=True)])


def _beyond_nearest(offset_m: Complexes) -> Complexes:
    return np.where(abs(offset_m) < NEAREST_M, NEAREST_M, offset_m)


def _complex(pairs: Floats) -> Complexes:
    return pairs.view(complex)[..., 0]


def _pairs(values: Complexes) -> Floats:
    return values[..., None].view(float)
