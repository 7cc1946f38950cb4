"""How much likelier a contact's window is if a given vessel is its source than if something unknown is.

Pairs have the shape (contacts, candidates), and series (contacts, candidates, steps).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from halocline.ais.alignment import VesselGeometry
from halocline.arrays import Floats, wrap_deg
from halocline.contact_history import Measurements, Window, deviation_deg
from halocline.evidence.navigation_error import COMPASS, POSITION, STATES, Mixture, lasting_sd_m

DEGREES_OF_FREEDOM = 10
"""Errors follow Student's t: a tracker that is pulled by a neighbour errs by far more than a Gaussian would."""
PEAK = 0.3891
"""The density of that distribution at 0."""

BEARING_SD_DEG = 2.0
"""For a sonar that states none."""
LEAST_SD_DEG = 1.0
"""The sea bends sound, and an array is never surveyed exactly, however sharp its beams."""
WANDER = 0.4
"""Of a bearing's own error, this share changes within the window. The rest stays."""
SCATTER = 2.0
"""A series that scatters about its trend is taken to wander by so much more, since a fit takes up slow errors."""
LAG_S = 2.0
"""How far the clocks of sonar and AIS may differ, with the tracker's lag."""
STERN_SHARE = 0.5
"""The sound comes from the stern, which is about this share of the length from the antenna."""
NEAREST_M = 50.0
"""A vessel that seems nearer than this has no bearing to speak of."""

RANGE_SD = 0.15
RANGE_SPREAD = float(np.log(100))
"""In logarithms: a range with no stated error is good to 15%, and an unknown source lies from 200 m to 20 km."""
LEAST_RANGE_SD = 0.03
"""The speed of sound is never known exactly, and its path is not straight."""
SPREADING_DB = 18.0
"""Lost to each tenfold range: between spherical and cylindrical."""
LEVEL_SD_DB = 2.0

ERRATIC = 0.01
"""The share of unknown sources whose trends follow Cauchy's distribution, as those of a track that jumps do.
Without them, a trend that nothing could have would count for whichever vessel is least certain."""
RECENT_S = 25.0
SWAPPED = 0.05
"""The probability that only the last RECENT_S of a track is its present source, as after two contacts have crossed."""


@dataclass(frozen=True)
class Trend:
    """What to expect of the slope (per s) and the curvature (per s²) of a measured series."""

    correlation_s: float
    """Errors this close in time count as one."""
    share: float
    floor: Floats
    """The true source's trend is predicted to within this share of itself, and this much."""
    scales: Floats
    """An unknown source's is drawn at one of these scales: far and slow, ordinary, or close and fast."""


BEARING = Trend(10.0, 0.1, np.array([0.012, 3e-4]), np.array([[0.02, 1e-4], [0.12, 5e-4], [0.6, 8e-3]]))
LEVEL = Trend(20.0, 0.3, np.array([0.02, 6e-4]), np.array([[0.02, 6e-4], [0.05, 1e-3], [0.2, 4e-3]]))


def density(error: Floats, sd: Floats) -> Floats:
    """Of Student's t with the scale `sd`."""
    return PEAK / sd * (1 + (error / sd) ** 2 / DEGREES_OF_FREEDOM) ** (-(DEGREES_OF_FREEDOM + 1) / 2)


def bearing_sd_deg(stated_deg: Floats) -> Floats:
    return np.where(np.isnan(stated_deg), BEARING_SD_DEG, stated_deg.clip(LEAST_SD_DEG, 180))


def subtended_deg(width_m: Floats, range_m: Floats) -> Floats:
    return np.degrees(np.arctan2(width_m, range_m))


class BearingFit(NamedTuple):
    """How a contact misses a vessel in mean bearing, rate and curvature. The first axis is that of `TrendFit`.

    If the vessel is the source, miss = per_state · x + noise, where x is the platform's navigation error.
    """

    miss: Floats
    variance: Floats
    """Of the noise. Both have the shape (fits, contacts, candidates, 3)."""
    per_state: Floats
    """Shape (fits, contacts, candidates, 3, 7)."""
    unknown: Floats
    """The density of what was measured, if the source is something unknown."""

    def ratios(self, error: Mixture) -> Floats:
        """For each fit, given what is known of x for each pair."""
        # Under a component N(m, P), the miss has the mean H m and the covariance H P Hᵀ + R.
        # The residual has the shape (fits, contacts, candidates, components, 3).
        transposed = self.per_state.swapaxes(-1, -2)
        residual = self.miss[..., None, :] - error.means @ transposed
        spread = error.covariances.reshape(*error.weights.shape[:-1], -1, STATES) @ transposed
        covariance = self.per_state[..., None, :, :] @ spread.reshape(*residual.shape[:-1], STATES, 3)

        # The joint density is that of the mean, times the slope's given the mean, times the curvature's given both.
        residual = np.moveaxis(residual, -1, 0).copy()
        covariance = np.moveaxis(covariance, (-2, -1), (0, 1)).copy()
        likelihood = error.weights
        for index in range(3):
            variance = covariance[0, 0] + self.variance[..., index, None]
            likelihood = likelihood * density(residual[0], np.sqrt(variance))
            gain = covariance[1:, 0] / variance
            residual = residual[1:] - gain * residual[0]
            covariance = covariance[1:, 1:] - gain[:, None] * covariance[0, 1:]
        return np.asarray(likelihood.sum(axis=-1) / self.unknown)


def bearing_fit(window: Window, vessels: VesselGeometry, length_m: Floats, bias_per_state_deg: Floats) -> BearingFit:
    """`vessels.sd_m` leaves out the part of the platform's own error that lasts, since that is in x."""
    own, measured = window
    # Of a bearing and its mirror, the newest step takes the one nearer the vessel, and the others keep to that side.
    bearing_deg = measured.bearing_deg[:, None]
    mirror_deg = measured.mirror_deg[:, None]
    newest_deg = np.nan_to_num(
        deviation_deg(bearing_deg[..., -1:], mirror_deg[..., -1:], vessels.bearing_deg[..., -1:])
    )
    off_deg = np.nan_to_num(newest_deg + deviation_deg(bearing_deg, mirror_deg, vessels.bearing_deg + newest_deg))
    path_deg = wrap_deg(vessels.bearing_deg - vessels.bearing_deg[..., -1:])
    track_sd_deg = subtended_deg(np.hypot(vessels.sd_m, STERN_SHARE * length_m[..., None]), vessels.range_m)

    fit = TrendFit(own.time, measured.detected * ~np.isnan(measured.bearing_deg))
    noise_deg = fit.mean(bearing_sd_deg(measured.bearing_sd_deg)[:, None])
    rate_deg_s = fit.trends(path_deg)[..., 0]
    mean_variance = noise_deg**2 + fit.mean(track_sd_deg) ** 2 + (LAG_S * rate_deg_s) ** 2 + 1e-6
    miss, variance, unknown = fit.compare(off_deg, path_deg, WANDER * noise_deg, BEARING, fit.trends(track_sd_deg))
    # The bearing of an unknown source is uniform over the circle, or over half of it if the contact has a mirror.
    circle_deg = np.where(np.isnan(measured.mirror_deg[:, -1]), 360, 180)[:, None]

    # An error e in own position gives sin(off) = n · e / range, where n is square to the measured bearing.
    # That holds however large e is, and off = n · e / (range sinc(off)).
    arm_m = np.maximum(vessels.range_m, NEAREST_M) * np.sinc(off_deg.clip(-90, 90) / 180)
    per_state_deg = np.degrees(lasting_sd_m(own.sd_m) / arm_m)
    heard_rad = np.radians(vessels.bearing_deg + off_deg)
    per_state = np.empty((*miss.shape[:-1], 3, STATES))
    per_state[..., COMPASS] = fit.coefficients(bias_per_state_deg.T).swapaxes(-1, -2)[:, :, None]
    per_state[..., POSITION.start] = fit.coefficients(-np.sin(heard_rad) * per_state_deg)
    per_state[..., POSITION.start + 1] = fit.coefficients(np.cos(heard_rad) * per_state_deg)
    return BearingFit(
        miss=np.concatenate([fit.mean(off_deg)[..., None], miss], axis=-1),
        variance=np.concatenate([mean_variance[..., None], variance], axis=-1),
        per_state=per_state,
        unknown=unknown / circle_deg,
    )


def overlap_ratio(own_sd_m: Floats, vessels: VesselGeometry, error: Mixture) -> Floats:
    """What a vessel has on any bearing, when it passes within the error of the platform's own position.

    For a circular Gaussian error, the density of a bearing is exp(-range² / 2 sd²) times a uniform one, and more.
    """
    variances = error.covariances.diagonal(axis1=-2, axis2=-1)[..., POSITION] + error.means[..., POSITION] ** 2
    range_sds = (vessels.range_m / (lasting_sd_m(own_sd_m) + 1)).min(axis=-1, keepdims=True)
    return np.asarray(np.vecdot(error.weights, np.exp(-(range_sds**2) / variances.sum(axis=-1))))


def level_ratio(times: Floats, measured: Measurements, vessels: VesselGeometry) -> Floats:
    """From the way the level rises and falls about the closest approach. The level itself is uncalibrated."""
    expected_db = -SPREADING_DB * np.log10(np.hypot(vessels.range_m, vessels.sd_m))
    fit = TrendFit(times, measured.detected * ~np.isnan(measured.level_db))
    off_db = np.nan_to_num(measured.level_db)[:, None] - expected_db
    miss, variance, unknown = fit.compare(off_db, expected_db, np.array(LEVEL_SD_DB), LEVEL)
    return fit.mix(density(miss, np.sqrt(variance)).prod(axis=-1) / unknown)


class Ranges(NamedTuple):
    """Each contact's range by motion analysis, which owes nothing to AIS. NaN where it has none."""

    m: Floats
    sd_m: Floats


def range_ratio(measured: Measurements, analysed: Ranges, vessels: VesselGeometry, length_m: Floats) -> Floats:
    """From the sonar's own ranges, or else from motion analysis. It is 1 for a contact that has neither."""
    ranged = (measured.range_m > 0)[:, None]
    if not ranged.any() and np.isnan(analysed.m).all():
        return np.ones(length_m.shape)
    weights = ranged / ranged.sum(axis=-1, keepdims=True).clip(1)
    range_m = np.where(ranged, measured.range_m[:, None], 1)
    shares = np.where(ranged, np.nan_to_num(measured.range_sd_m[:, None] / range_m, nan=RANGE_SD), 0)
    is_measured = ranged.any(axis=-1)
    vessel_m = vessels.range_m + 1
    off = np.where(
        is_measured, np.vecdot(weights, np.log(range_m / vessel_m)), np.log(analysed.m[:, None] / vessel_m[..., -1])
    )
    share = np.where(is_measured, np.vecdot(weights, shares), (analysed.sd_m / analysed.m)[:, None])
    vessel_share = np.hypot(vessels.sd_m[..., -1], STERN_SHARE * length_m) / vessel_m[..., -1]
    sd = np.sqrt(share**2 + vessel_share**2 + LEAST_RANGE_SD**2)
    return np.where(np.isnan(off), 1, RANGE_SPREAD * density(off, sd))


class TrendFit:
    """Orthogonal polynomials over the steps at which each contact was detected.

    There are two fits, along a new first axis: to the whole window, and to its last `RECENT_S`.
    """

    def __init__(self, times: Floats, detected: Floats) -> None:
        time = times - times[-1]
        last = np.where(detected > 0, time, time[0]).max(axis=-1, keepdims=True)
        first = np.where(detected > 0, time, last).min(axis=-1, keepdims=True)
        weights = np.stack([detected, detected * (time >= last - RECENT_S)])
        count = weights.sum(axis=-1, keepdims=True)
        self._spacing_s = ((last - first) / np.maximum(count[0] - 1, 1))[..., None]
        self._count = np.maximum(count, 1)
        self._mean = weights / self._count

        # Gram-Schmidt on 1, t and t². The coefficient of a basis function b in a series y is then Σ b y / Σ b².
        line = weights * (time - np.vecdot(self._mean, time)[..., None])
        square = line * line
        skew = np.vecdot(square, line) / np.maximum(square.sum(axis=-1), 1e-9)
        bend = weights * (square - np.vecdot(self._mean, square)[..., None] - skew[..., None] * line)
        basis = np.stack([line, bend], axis=-1)
        self._power = (basis * basis).sum(axis=-2, keepdims=True) + 1e-6  # too few steps leave a trend unknown
        self._trends = basis / self._power
        self._all = np.concatenate([self._mean[..., None], self._trends], axis=-1)

    def mean(self, series: Floats) -> Floats:
        return np.asarray(np.vecdot(series, self._mean[:, :, None]))

    def trends(self, series: Floats) -> Floats:
        """Slope and curvature, along the last axis."""
        return np.asarray(series @ self._trends)

    def coefficients(self, series: Floats) -> Floats:
        """Mean, slope and curvature, along the last axis."""
        return np.asarray(series @ self._all)

    def compare(
        self, off: Floats, path: Floats, noise: Floats, trend: Trend, trend_sd: Floats | float = 0.0
    ) -> tuple[Floats, Floats, Floats]:
        """For a contact `off` a vessel's `path`, with at least `noise` on each step, and `trend_sd` on the trends.

        Gives the trends of `off`, their variances if the vessel is the source, and the density of the contact's own
        trends if the source is unknown.
        """
        repeats = np.maximum(1, trend.correlation_s / np.maximum(self._spacing_s, 1))
        miss = self.trends(off)
        expected = self.trends(path)
        # The variance of a coefficient is that of a step over Σ b², times the steps that count as one.
        scatter = self.mean(off * off) - self.mean(off) ** 2 - np.vecdot(miss * miss, self._power) / self._count
        variance = np.maximum(noise**2, SCATTER**2 * scatter)[..., None] * repeats / self._power + 1e-12
        scales = trend.scales[:, None, None, None, :]
        measured = miss + expected
        unknown = density(measured, np.sqrt(variance + scales**2)).prod(axis=-1).mean(axis=0)
        widest = np.sqrt(variance + trend.scales[-1] ** 2)
        unknown += ERRATIC * (widest / np.pi / (widest**2 + measured**2)).prod(axis=-1)
        return miss, variance + (trend.share * expected) ** 2 + trend.floor**2 + trend_sd**2, unknown

    @staticmethod
    def mix(ratios: Floats) -> Floats:
        """Of the two fits, by the probability that the track has changed its source."""
        return np.asarray((1 - SWAPPED) * ratios[0] + SWAPPED * ratios[1])
