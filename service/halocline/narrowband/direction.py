"""How well each direction fits the wavefront of a line.

A line's snapshot x is taken to have the covariance Σ = R + p (Σᵣ wᵣ aᵣ aᵣᴴ + ε I). R is that of the neighbouring bins.
The rays aᵣ lie above and below one bearing, as a source's reflections do, and ε is what the array's errors scatter.
Lines fade, so only the direction of x counts (an angular central Gaussian): log L = -log det Σ - n log(xᴴ Σ⁻¹ x).
Every figure is relative to Σ = R, which is a line that comes from wherever the sound around it does.
"""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Complexes, Floats
from halocline.narrowband.density import BEARINGS_DEG
from halocline.narrowband.whitening import Whitened
from halocline.sonar import geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.geometry import adjoint, column_power, power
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
LEAST_SNR = 1e-6
"""It stands for digital silence."""
NORTH_AND_EAST = geometry.directions(BEARINGS_DEG)[:, :2].T.astype(np.float32)


class Looks(NamedTuple):
    """A look is one second of one line. Every array has a row for each."""

    hz: Floats
    snr: Floats
    """After whitening."""
    snapshots: Complexes
    """Shape (looks, elements, frames)."""
    covariance: Complexes
    whitener: Complexes
    """Of the noise in the line's block."""
    elements_m: Floats
    """In the level frame."""
    headings_deg: Floats


class Fits(NamedTuple):
    """Log likelihood ratios, with a row for each look."""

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


def looks(whitened: Whitened, hz: Floats, snr: Floats, aperture: Aperture, heading_deg: float) -> Looks:
    blocks, snapshots = whitened.at(hz)
    return Looks(
        hz=hz,
        snr=snr,
        snapshots=snapshots,
        covariance=whitened.covariance[blocks],
        whitener=whitened.whitener[blocks],
        elements_m=aperture.elements_m[None].repeat(len(hz), axis=0),
        headings_deg=np.full(len(hz), heading_deg, float),
    )


def fits(looks: Looks, density: Floats, aperture: Aperture, wavefronts: Complexes) -> Fits:
    """`density` is that of each line's bearing so far. `wavefronts` has the shape (looks, elements, count)."""
    count, elements, _ = looks.snapshots.shape
    scattered = scatter(aperture, looks.hz)
    rays = _rays(looks, aperture)
    # The power at one element is p = SNR / aᴴR⁻¹a. It is the greater, the nearer the line lies to a null.
    gains = column_power(looks.whitener @ rays.reshape(count, elements, -1)).reshape(count, -1, len(BEARINGS_DEG))
    powers = looks.snr * (density / gains.sum(axis=1)).mean(axis=1)
    line = Snapshots(looks, powers)

    by_wavefront = np.full(count, -np.inf)
    if wavefronts.shape[2]:
        by_wavefront = line.fit(wavefronts[:, :, None], MACHINE_SCATTER).max(axis=1)
    errors = scattered * powers * power(looks.whitener).sum(axis=(1, 2)) / elements
    return Fits(
        by_bearing=line.fit(rays, scattered),
        by_wavefront=by_wavefront,
        common_mode=line.fit(np.ones((count, elements, 1, 1), np.complex64), LEAST_SCATTER)[:, 0],
        weight=1 / (1 + CORRELATED_S * errors / (1 + errors)),
    )


def _phase_spread(aperture: Aperture, hz: Floats) -> Floats:
    """The deviation of a level wave's phase over the elements, in radians."""
    return np.asarray(2 * np.pi * hz / aperture.sound_speed_m_s * aperture.spread_m)


def _rays(looks: Looks, aperture: Aperture) -> Complexes:
    """Vectors b whose Σ bbᴴ is the covariance of each bearing's rays. Shape (looks, elements, vectors, bearings)."""
    wavenumbers = (2 * np.pi * looks.hz / aperture.sound_speed_m_s)[:, None, None]
    # An element that lies so far north and east leads by n cos θ + e sin θ.
    places_m = (looks.elements_m[..., :2] @ [[1], [1j]]) * np.exp(1j * np.radians(looks.headings_deg))[:, None, None]
    leads_m = places_m.astype(np.complex64).view(np.float32) @ NORTH_AND_EAST
    phases = leads_m * ((1 - SHRINK) * wavenumbers).astype(np.float32)
    level = np.empty(phases.shape, np.complex64)
    level.real = np.cos(phases)
    level.imag = np.sin(phases)

    modes = _modes(wavenumbers, looks.elements_m[..., 2])
    rays = np.empty((*modes.shape[:2], modes.shape[2] + 1, len(BEARINGS_DEG)), np.complex64)
    np.multiply(level[:, :, None], modes[..., None].astype(np.complex64), out=rays[:, :, :-1])
    # The derivative of the strongest by cos(elevation).
    leads_m *= np.minimum(SHRINK_SD * wavenumbers, MOST_STEEP_RADIANS / aperture.spread_m).astype(np.float32)
    np.multiply(rays[:, :, -2], leads_m, out=rays[:, :, -1])
    return rays


def _modes(wavenumbers: Floats, heights_m: Floats) -> Floats:
    """Of the rays about the horizon, the strongest last. Shape (looks, elements, modes).

    Elevations with a deviation σ leave two elements h apart in height with a coherence of exp(-(khσ)² / 2).
    """
    apart_m = heights_m[:, :, None] - heights_m[:, None]
    if apart_m.max() <= geometry.FLAT_M:
        return np.ones((*heights_m.shape, 1))
    phases = np.multiply.outer(np.radians(RAY_SDS_DEG), wavenumbers * apart_m)
    shares, vectors = np.linalg.eigh(np.exp(np.square(phases) / -2).mean(axis=0))
    return np.asarray((vectors * np.sqrt(shares.clip(0))[:, None])[..., -MODES:])


class Snapshots:
    """Some looks, with the power that each one's line has at one element."""

    def __init__(self, looks: Looks, powers: Floats) -> None:
        self._looks = looks
        self._powers = powers
        forms = power(looks.whitener @ looks.snapshots).sum(axis=1)
        self._white_power = forms.sum(axis=1) + 1e-9
        self._as_background = self._log_likelihood(_log_det(looks.whitener)[:, None], forms[..., None])

    def fit(self, rays: Complexes, scattered: Floats | float) -> Floats:
        """From rays (looks, elements, rays, hypotheses) to log L (looks, hypotheses)."""
        looks, elements, count, hypotheses = rays.shape
        loading = (scattered * self._powers).astype(np.float32)[:, None, None] * np.eye(elements, dtype=np.float32)
        whitener = whitener_of(self._looks.covariance + loading)
        snapshots = whitener @ self._looks.snapshots
        forms = power(snapshots).sum(axis=1)[..., None]
        white = whitener @ rays.reshape(looks, elements, -1)
        norms = column_power(white).reshape(looks, count, hypotheses)
        projections = (adjoint(snapshots) @ white).reshape(looks, -1, count, hypotheses)
        white = white.reshape(rays.shape)
        # The loading lowers the line's SNR as it lowers the snapshots' power.
        snr = self._looks.snr * forms.sum(axis=(1, 2)) / self._white_power
        ridge = norms.sum(axis=1) / np.maximum(snr, LEAST_SNR, dtype=np.float32)[:, None]

        # With Σ = I + BBᴴ / r and the Cholesky factor C of rI + BᴴB: det Σ = Π cᵢᵢ² / r, and xᴴΣ⁻¹x = |x|² - |C⁻¹Bᴴx|².
        # A library's Cholesky is slow on thousands of tiny matrices, so C is built a column at a time, for all at once.
        # Column j holds cᵢⱼ for the later rays i, and then the conjugate of (C⁻¹Bᴴx)ⱼ for each frame.
        log_det = _log_det(whitener)[:, None]
        factor: list[Complexes] = []
        for ray in range(count):
            later = count - ray - 1
            products = (white[:, :, ray + 1 :].conj() * white[:, :, ray, None]).sum(axis=1)
            column = np.concatenate([products, projections[:, :, ray]], axis=1)
            norm = norms[:, ray]
            for back, earlier in enumerate(reversed(factor)):
                column -= earlier[:, back, None].conj() * earlier[:, back + 1 :]
                norm = norm - power(earlier[:, back])
            pivot = ridge + np.maximum(norm, 0)
            column *= (1 / np.sqrt(pivot))[:, None]
            factor.append(column)
            log_det = log_det + np.log(pivot / ridge)
            forms = forms - power(column[:, later:])
        return self._log_likelihood(log_det, forms) - self._as_background

    def _log_likelihood(self, log_det: Floats, forms: Floats) -> Floats:
        """From the shapes (looks, hypotheses) and (looks, frames, hypotheses)."""
        _, elements, frames = self._looks.snapshots.shape
        return np.asarray(-frames * log_det - elements * np.log(np.maximum(forms, 1e-6)).sum(axis=1))


def _log_det(whitener: Complexes) -> Floats:
    """Of the covariance that this triangular whitener whitens."""
    return np.asarray(-2 * np.log(whitener.diagonal(axis1=1, axis2=2).real).sum(axis=1))
