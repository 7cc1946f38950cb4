"""How well each direction fits the wavefront of a line.

A line's snapshot x is taken to have the covariance Σ = R + p (Σᵣ wᵣ aᵣ aᵣᴴ + ε I). R is that of the neighbouring bins.
The rays aᵣ lie above and below one bearing, as a source's reflections do, and ε is what the array's errors scatter.
Lines fade, so only the direction of x counts (an angular central Gaussian): log L = -log det Σ - n log(xᴴ Σ⁻¹ x).
Every figure is relative to Σ = R, which is a line that comes from wherever the sound around it does.
"""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Complexes, Floats, Ints
from halocline.narrowband.density import BEARINGS_DEG
from halocline.narrowband.whitening import Whitened
from halocline.sonar import geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.geometry import column_power, power
from halocline.sonar.least_squares import whitener_of

RAY_SDS_DEG = np.array([3.0, 13.0])
"""Half of a source's power arrives with each of these deviations in elevation."""
MODES = 3
"""The rays' covariance is kept to so many eigenvectors."""
SHRINK = 0.015
SHRINK_SD = 0.03
"""The mean and the deviation of 1 - cos(elevation), by which a steep ray crosses the array faster."""
MOST_STEEP_RADIANS = 0.7
"""The phase across the array that this spread may add, beyond which a derivative no longer describes it."""
LEAST_SCATTER = 0.02
"""Of a line's power, by channels that differ in gain and phase by about 1 dB and 5°."""
PHASE_ERROR_DEG = 5.0
"""Of a channel."""
LOBED_RADIANS = (2.0, 6.0)
LOBE_TRUST = 0.4
"""As the phase across the array grows through LOBED_RADIANS, the trust in the choice of a lobe falls to this."""
AIM_DEG = 1.0
"""The error of a steered bearing, from the step between bearings and from yaw within the second."""
MOST_SCATTER = 1.5
"""With more, a line's wavefront tells nothing."""
MACHINE_SCATTER = 0.2
"""The hull's echoes change a machine's wavefront from one hertz to the next."""
CORRELATED_S = 6.0
"""The array's errors are much the same in so many seconds running. Where they outweigh noise, a second counts less."""


class Fits(NamedTuple):
    """Log likelihood ratios, with a row for each line."""

    by_bearing: Floats
    """At each of BEARINGS_DEG."""
    by_wavefront: Floats
    """Of the best of the given wavefronts."""
    common_mode: Floats
    """Of the same signal on every channel."""
    weight: Floats
    """What this second is worth, as a share of an independent one."""


def scatter(aperture: Aperture, hz: Floats) -> Floats:
    """ε. Errors of phase with a variance σ² scatter exp(σ²) - 1 times the power that they leave."""
    wavenumbers = 2 * np.pi * hz / aperture.sound_speed_m_s
    error_m2 = aperture.place_error_m**2 / 3 + np.square(aperture.spread_m * np.radians(AIM_DEG))
    return np.asarray(LEAST_SCATTER + np.expm1(np.minimum(np.square(wavenumbers) * error_m2, 10)))


def has_direction(aperture: Aperture, hz: Floats) -> Bools:
    return np.asarray(scatter(aperture, hz) < MOST_SCATTER)


def bias_deg(aperture: Aperture, hz: Floats) -> Floats:
    """The deviation of a line's bearing that no averaging removes. A channel's phase error looks like a turn."""
    return np.asarray(PHASE_ERROR_DEG / (_phase_spread(aperture, hz) * np.sqrt(len(aperture.elements_m)) + 1e-6))


def lobe_trust(aperture: Aperture, hz: Floats) -> Floats:
    """The power to which a line's density is raised, to choose among its lobes.

    What favours one lobe over another is mostly the elevation of the rays, which stays the same for minutes.
    """
    return np.asarray(np.interp(_phase_spread(aperture, hz), LOBED_RADIANS, (1, LOBE_TRUST)))


def fits(
    whitened: Whitened,
    hz: Floats,
    snr: Floats,
    density: Floats,
    aperture: Aperture,
    heading_deg: float,
    wavefronts: Complexes,
) -> Fits:
    """`snr` is each line's after whitening, and `density` that of its bearing so far.

    `wavefronts` has the shape (lines, elements, count)."""
    elements = whitened.elements
    blocks, snapshots = whitened.at(hz)
    scattered = scatter(aperture, hz)
    rays = _rays(aperture, hz, heading_deg)
    # The power at one element is p = SNR / aᴴR⁻¹a. It is the greater, the nearer the line lies to a null.
    whitener = whitened.whitener[blocks]
    gains = column_power(whitener @ rays.reshape(len(hz), elements, -1)).reshape(len(hz), -1, len(BEARINGS_DEG))
    powers = snr * (density / gains.sum(axis=1)).mean(axis=1)
    line = Snapshots(whitened, blocks, snapshots, snr, powers)

    by_wavefront = np.full(len(hz), -np.inf)
    if wavefronts.shape[2]:
        by_wavefront = line.fit(wavefronts[:, :, None], np.full(len(hz), MACHINE_SCATTER)).max(axis=1)
    same = np.ones((len(hz), elements, 1, 1), np.complex64)
    errors = scattered * powers * power(whitener).sum(axis=(1, 2)) / elements
    return Fits(
        by_bearing=line.fit(rays, scattered),
        by_wavefront=by_wavefront,
        common_mode=line.fit(same, np.full(len(hz), LEAST_SCATTER))[:, 0],
        weight=1 / (1 + CORRELATED_S * errors / (1 + errors)),
    )


def _phase_spread(aperture: Aperture, hz: Floats) -> Floats:
    """The deviation of a level wave's phase over the elements, in radians."""
    return np.asarray(2 * np.pi * hz / aperture.sound_speed_m_s * aperture.spread_m)


def _rays(aperture: Aperture, hz: Floats, heading_deg: float) -> Complexes:
    """Vectors b whose Σ bbᴴ is the covariance of each bearing's rays. Shape (lines, elements, vectors, bearings).

    Elevations with a deviation σ leave two elements h apart in height with a coherence of exp(-(khσ)² / 2).
    """
    wavenumbers = 2 * np.pi * hz / aperture.sound_speed_m_s
    leads_m = aperture.elements_m @ geometry.directions(BEARINGS_DEG - heading_deg).T
    level = geometry.phasors(wavenumbers, (1 - SHRINK) * leads_m)
    heights_m = aperture.elements_m[:, 2]
    modes: Floats = np.ones((len(hz), len(heights_m), 1))
    if np.ptp(heights_m) > geometry.FLAT_M:
        phases = np.multiply.outer(np.outer(np.radians(RAY_SDS_DEG), wavenumbers), heights_m - heights_m[:, None])
        shares, vectors = np.linalg.eigh(np.exp(np.square(phases) / -2).mean(axis=0))
        modes = (vectors * np.sqrt(shares.clip(0))[:, None])[..., -MODES:]
    # The derivative of the first by cos(elevation).
    steep = (
        np.multiply.outer(np.minimum(SHRINK_SD * wavenumbers, MOST_STEEP_RADIANS / aperture.spread_m), leads_m)
        * modes[..., -1:]
    )
    amplitudes = np.concatenate([np.repeat(modes[..., None], len(BEARINGS_DEG), axis=3), steep[:, :, None]], axis=2)
    return np.asarray(level[:, :, None] * amplitudes.astype(np.float32))


class Snapshots:
    """The snapshots of some lines, shape (lines, elements, frames), with the noise of their blocks."""

    def __init__(self, whitened: Whitened, blocks: Ints, snapshots: Complexes, snr: Floats, powers: Floats) -> None:
        self._snapshots = snapshots
        self._snr = snr
        self._covariance = whitened.covariance[blocks]
        whitener = whitened.whitener[blocks]
        self._power = powers
        forms = power(whitener @ snapshots).sum(axis=1)
        self._white_power = forms.sum(axis=1) + 1e-9
        self._as_background = _log_likelihood(_log_det(whitener), forms, snapshots)

    def fit(self, rays: Complexes, scattered: Floats) -> Floats:
        """From rays (lines, elements, rays, hypotheses) to log L (lines, hypotheses)."""
        lines, elements, count, hypotheses = rays.shape
        loading = (scattered * self._power).astype(np.float32)[:, None, None] * np.eye(elements, dtype=np.float32)
        whitener = whitener_of(self._covariance + loading)
        # Both get the axes (rays or frames, elements, lines, hypotheses).
        white = (whitener @ rays.reshape(lines, elements, -1)).reshape(rays.shape).transpose(2, 1, 0, 3)
        snapshots = (whitener @ self._snapshots).transpose(2, 1, 0)[..., None]
        # The loading lowers the line's SNR as it lowers the snapshots' power.
        kept = power(snapshots).sum(axis=(0, 1, 3)) / self._white_power
        snr = (self._snr * kept).astype(np.float32)
        white = white * np.sqrt(snr[:, None] / power(white).sum(axis=(0, 1)))

        # With Σ = I + BBᴴ and the Cholesky factor C of I + BᴴB: det Σ = Π cᵢᵢ², and xᴴΣ⁻¹x = |x|² - |C⁻¹Bᴴx|².
        # A library's Cholesky is slow on thousands of tiny matrices, so C is built a row at a time, for all at once.
        # Row i holds cᵢⱼ for the later rays j, and then (C⁻¹Bᴴx)ᵢ for each frame.
        log_det = _log_det(whitener)[:, None] + np.zeros(hypotheses, np.float32)
        forms = power(snapshots).sum(axis=1) + np.zeros(hypotheses, np.float32)
        factor: list[Complexes] = []
        for ray in range(count):
            adjoint = white[ray].conj()
            row = np.concatenate([(white[ray:] * adjoint).sum(axis=1), (snapshots * adjoint).sum(axis=1)])
            for back, earlier in enumerate(reversed(factor), 1):
                row -= earlier[back].conj() * earlier[back:]
            pivot = 1 + row[0].real.clip(0)
            factor.append(row * (1 / np.sqrt(pivot)))
            log_det += np.log(pivot)
            forms -= power(factor[-1][count - ray :])
        ratios = _log_likelihood(log_det.T, forms.transpose(2, 1, 0), self._snapshots) - self._as_background
        return np.asarray(ratios.T)


def _log_det(whitener: Complexes) -> Floats:
    """Of the covariance that this triangular whitener whitens."""
    return np.asarray(-2 * np.log(np.einsum("lii->li", whitener).real).sum(axis=1))


def _log_likelihood(log_det: Floats, forms: Floats, snapshots: Complexes) -> Floats:
    """`forms` has the frames along its last axis."""
    _, elements, frames = snapshots.shape
    return np.asarray(-frames * log_det - elements * np.log(forms.clip(1e-6)).sum(axis=-1))
