"""Pairs of rays that carry the same sound: the delay between them, and the elevation of each.

A source that arrives by the rays a₁ and a₂, the second τ later and scaled by ρ, adds p ρ* a₁a₂ᴴ exp(jωτ) to the
covariance of each bin. So M(τ) = Σ xxᴴ exp(-jωτ) holds a₁a₂ᴴ, and no pair that has another delay. A small array
thereby measures two elevations that it could never resolve.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from halocline.arrays import Complexes, Floats
from halocline.sonar import geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.covariance import LEAST_TOP_HZ
from halocline.sonar.geometry import adjoint, power

WAVELENGTHS = 1.8
"""Sound is used up to LEAST_TOP_HZ, or to where the array is so many wavelengths long. Waves scatter what is higher."""
SMOOTHED_BANDS = 25
"""Levels are averaged over so many bands, which is wider than the fringes of any delay that is looked for."""
TONE_BINS = 7
TONE = 2.2
LOUDEST = 5.0
"""A bin is a tone's if it has LOUDEST times the usual energy, or if the TONE_BINS about it have TONE times."""
BINS = 4096
"""A wider band is taken in wider bins, and so from less than a second. Delays then change less in that time."""
GROUPS = 16
"""Of bins that share one steering vector."""
SHORTEST_DELAY = 8e-4
LONGEST_DELAY = 0.4
"""As shares of the time that the bins span. The colour of any sound correlates it with itself at shorter delays."""
LONGEST_DELAY_S = 0.15
PEAK_LAGS = 9
"""The width of one peak."""
BEAMS_DEG = np.array([-22.0, 0.0, 22.0])
"""Delays are looked for between beams at these elevations."""
LEAST_PEAK = 3.6
LEAST_STRENGTH = 5.0
"""In deviations of noise: between those beams, and between the best two elevations."""
MOST_PAIRS = 8
STEP_DEG = 3.0
ELEVATIONS_DEG = np.arange(-66, 67, STEP_DEG)
NUDGES = np.linspace(-0.5, 0.5, 21)
"""The corrections to a delay that are tried, times the bandwidth."""
TINY = np.float32(1e-30)


class RayPair(NamedTuple):
    delay_s: float
    first_deg: float
    second_deg: float
    """The elevations of the earlier ray and of the later."""
    sd_deg: float
    """Of each, by noise alone."""
    phase_deg: float
    """Of the later ray against the earlier. The surface gives 180°."""
    strength: float
    """Their correlation, over its deviation in noise."""


class PairFinder:
    """For one second of an array's sound."""

    def __init__(self, snapshots: Complexes, model: Complexes, aperture: Aperture) -> None:
        """`snapshots` has the shape (bands, elements, width), and `model` is their covariance R at any scale.

        It must be smooth over SMOOTHED_BANDS, or it would take out the fringes that a delay makes.
        """
        bands = aperture.bands
        top_hz = max(LEAST_TOP_HZ, WAVELENGTHS * aperture.sound_speed_m_s / aperture.length_m)
        used = int((bands.centres_hz < top_hz).sum())
        inverse = np.linalg.inv(model[:used])
        bins = _continuum(snapshots[:used], inverse)

        # Neighbouring bins, summed with alternating signs, are those of the middle of the second.
        elements, count = bins.shape
        step_hz = -(-count // BINS)
        width = count // step_hz // GROUPS
        signs = np.resize(np.array([1, -1], np.complex64), step_hz) / np.float32(step_hz**0.5)
        bins = np.dot(bins[:, : GROUPS * width * step_hz].reshape(-1, step_hz), signs)
        edges = np.arange(GROUPS + 1) * used // GROUPS

        self._aperture = aperture
        self._bins = bins.reshape(elements, GROUPS, width).swapaxes(0, 1)
        self._inverse = np.add.reduceat(inverse, edges[:-1]) / np.diff(edges).astype(np.float32)[:, None, None]
        self._step_hz = step_hz
        self._within_hz = step_hz * (np.arange(width) - (width - 1) / 2)
        self._centres_hz = bands.first_hz - 0.5 + step_hz * width * (np.arange(GROUPS) + 0.5)

    def pairs(self, bearing_deg: float, rivals_deg: Floats) -> list[RayPair]:
        """The strongest on a bearing, without those that fit one of the rival bearings better."""
        delays_s = self._delays_s(bearing_deg)
        if not len(delays_s):
            return []
        matrices = self._matrices(delays_s)
        rays = self._steering(geometry.directions(bearing_deg, ELEVATIONS_DEG))
        stacked = (-1, GROUPS * rays.shape[1], len(ELEVATIONS_DEG))
        fits = power(adjoint(rays.reshape(stacked)) @ (matrices @ rays).reshape(stacked))
        elevations_deg, sd_deg = _peaks(fits)

        # Σ a₁ᴴMa₂ for each pair, bearing and correction of the delay.
        towards = geometry.directions(np.r_[bearing_deg, rivals_deg], elevations_deg[..., None])
        steering = self._steering(towards.reshape(-1, 3)).reshape(GROUPS, -1, *towards.shape[:-1])
        first, second = steering.transpose(2, 3, 0, 1, 4)
        nudges_s = NUDGES / np.ptp(self._centres_hz)
        by_group = (first.conj() * (matrices @ second)).sum(axis=2)
        sums = (geometry.phasors(-2 * np.pi * nudges_s, self._centres_hz) @ by_group).reshape(len(delays_s), -1)
        best = power(sums).argmax(axis=1)
        nudges, bearings = np.divmod(best, 1 + len(rivals_deg))
        peaks = sums[np.arange(len(best)), best]

        columns = np.array([delays_s + nudges_s[nudges], *elevations_deg, sd_deg, np.angle(peaks, True), abs(peaks)])
        kept = (bearings == 0) & (abs(peaks) > LEAST_STRENGTH) & np.isfinite(sd_deg)
        return [RayPair(*row) for row in columns.T[kept].tolist()]

    def _steering(self, directions: Floats) -> Complexes:
        """Each is scaled so that aᴴR⁻¹a = 1. Shape (groups, elements, directions)."""
        wavenumbers = 2 * np.pi * self._centres_hz / self._aperture.sound_speed_m_s
        rays = geometry.steering(wavenumbers, self._aperture.elements_m, directions)
        return np.asarray(rays * (rays.conj() * (self._inverse @ rays)).real.sum(axis=1, keepdims=True) ** -0.5)

    def _delays_s(self, bearing_deg: float) -> Floats:
        """At which any two beams correlate best."""
        weights = adjoint(self._steering(geometry.directions(bearing_deg, BEAMS_DEG)))
        beams = (weights @ self._bins).swapaxes(0, 1).reshape(len(BEAMS_DEG), -1)
        one, other = np.triu_indices(len(beams))
        size = 2 * BINS
        correlations = fft.fft(beams[one] * beams[other].conj(), size)
        lags = int(size * min(LONGEST_DELAY, LONGEST_DELAY_S * self._step_hz))
        either_first = np.maximum(power(correlations[:, 1:lags]), power(correlations[:, :-lags:-1]))
        squares = either_first.max(axis=0) / beams.shape[1]
        peaks = np.flatnonzero((squares == maximum_filter1d(squares, PEAK_LAGS)) & (squares > LEAST_PEAK**2))
        peaks = peaks[peaks >= SHORTEST_DELAY * size]
        return np.asarray((peaks[np.argsort(-squares[peaks])[:MOST_PAIRS]] + 1) / (size * self._step_hz))

    def _matrices(self, delays_s: Floats) -> Complexes:
        """M(τ) of each group. Shape (delays, groups, elements, elements)."""
        groups, elements, width = self._bins.shape
        turned = self._bins[:, None] * geometry.phasors(-2 * np.pi * delays_s, self._within_hz)[:, None]
        sums = (turned.reshape(groups, -1, width) @ adjoint(self._bins)).reshape(groups, -1, elements, elements)
        phases = geometry.phasors(-2 * np.pi * delays_s, self._centres_hz) / np.float32((groups * width) ** 0.5)
        return np.asarray(sums.swapaxes(0, 1) * phases[..., None, None])


def _continuum(snapshots: Complexes, inverse: Complexes) -> Complexes:
    """R⁻¹x, which nulls other sources, at one level and without tones. Shape (elements, bins).

    A series of tones correlates with itself as an echo does.
    """
    elements = snapshots.shape[1]
    nulled = inverse @ snapshots
    energies = (nulled * snapshots.conj()).real.sum(axis=1).clip(TINY)
    usual = np.exp(uniform_filter1d(np.log(energies).mean(axis=1), SMOOTHED_BANDS))[:, None]
    energies /= usual
    kept = (uniform_filter1d(energies, TONE_BINS) < TONE) & (energies < LOUDEST)
    weights = kept / np.sqrt(usual * (energies * kept).mean() / elements + TINY)
    return np.asarray((nulled * weights[:, None]).swapaxes(0, 1).reshape(elements, -1))


def _peaks(fits: Floats) -> tuple[Floats, Floats]:
    """From log likelihoods (pairs, ELEVATIONS_DEG, ELEVATIONS_DEG) to the best two, and their deviation.

    One Newton step refines each peak. The deviation is NaN for a peak on the edge, or on a ridge.
    """
    last = len(ELEVATIONS_DEG) - 1
    cells = np.array(np.divmod(fits.reshape(len(fits), -1).argmax(axis=1), last + 1))
    first, second = cells.clip(1, last - 1)[:, None] + np.arange(-1, 2)[:, None]
    around = fits[np.arange(len(fits)), first[:, None], second]
    slopes = np.array([around[2, 1] - around[0, 1], around[1, 2] - around[1, 0]]) / 2
    bends = 2 * around[1, 1] - np.array([around[2, 1] + around[0, 1], around[1, 2] + around[1, 0]])
    twist = (around[0, 0] + around[2, 2] - around[0, 2] - around[2, 0]) / 4
    determinant = bends[0] * bends[1] - twist**2
    sound = (determinant > 0) & (cells % last > 0).all(axis=0)
    determinant = np.where(sound, determinant, np.nan)
    steps = np.nan_to_num((bends[::-1] * slopes + twist * slopes[::-1]) / determinant).clip(-1, 1)
    return ELEVATIONS_DEG[cells] + STEP_DEG * steps, STEP_DEG * np.sqrt(bends.mean(axis=0) / determinant)
