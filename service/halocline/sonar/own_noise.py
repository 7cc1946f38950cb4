"""The platform's own machines. Each keeps its place on the hull, so its wavefront on the array can be learnt.

A wavefront h starts as a spherical wave. The hull's echoes are then learnt as a factor on it, for each element in
narrow cells of frequency, by a power iteration: h ∝ (R - C) C⁻¹ h, where C is the fitted covariance of all other sound.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats, Ints
from halocline.sonar import geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.geometry import power
from halocline.sonar.least_squares import whitener_of

CELL_HZ = 16
"""Echoes of a few milliseconds change a wavefront little within a cell."""
MEMORY_SHARE = 1 / 3
MEMORY_S = 120.0
"""A wavefront is the mean over this share of its age, and at most this long. So it soon forgets its poor start, and
later cannot follow a craft that was taken for a machine."""
RUNNING = 0.05
"""A machine with less power than this, as a share of the sea's, has stopped."""
SAME_DEG = 25.0
"""A small array knows a machine's direction no better than this."""
ECHO_DELAYS_S = (0.01, 0.4)
"""Of a machine's echoes from the surface and the bottom."""


class Focused(NamedTuple):
    snapshots: Complexes
    wavefronts: Complexes
    """The machine's, one for each band. Shape (bands, elements)."""
    sound: Complexes
    """The machine's own, in each bin."""


class Machine:
    """`place_m` is in the frame of the `hull`, about the array's centre. Only a `ranged` one's distance is known.

    A `stated` one comes from the platform's description. It needs no trial, and is kept however long it is silent.
    """

    def __init__(self, hull: Aperture, place_m: Floats, ranged: bool, stated: bool = False) -> None:
        self.place_m = place_m
        self.ranged = ranged
        self.stated = stated
        self.age_s = 0
        self.power = 0.0
        """In the last second, as a share of what one element hears of the sea: the median over the bands."""
        self.share = 0.0
        """Of its own beam, that nothing else in the fit explains: the mean over its first seconds."""
        self._hull = hull

        bands, elements = hull.bands, len(hull.elements_m)
        cells = max(1, round(bands.width_hz / CELL_HZ))
        edges = np.arange(cells + 1) * bands.width_hz // cells
        self._starts = edges[:-1]
        self._widths: Ints = np.diff(edges)
        bands_hz = bands.first_hz + bands.width_hz * np.arange(bands.count)
        self._cells_hz = np.add.outer(bands_hz, self._starts + (self._widths - 1) / 2).ravel()
        bins_hz = np.add.outer(bands_hz, np.arange(bands.width_hz))
        self._spherical: Complexes = self._spherical_wave(bins_hz).swapaxes(1, 2).copy()
        self._over_spherical = 1 / self._spherical

        self._sum: Complexes = np.zeros((bands.count, elements, cells), np.complex64)
        self._weight: Floats = np.zeros((bands.count, 1, 1), np.float32)
        self._steer(np.ones_like(self._sum), np.eye(elements, dtype=np.complex64))

    @property
    def running(self) -> bool:
        return self.power > RUNNING or not self.age_s

    def lies_towards(self, direction: Floats) -> bool:
        return bool(direction @ self.place_m > np.cos(np.radians(SAME_DEG)) * np.linalg.norm(self.place_m))

    def wavefront(self, frequency_hz: Floats) -> Complexes:
        """Shape (frequencies, elements). Outside the bands it is the spherical wave."""
        by_element = self._factors.swapaxes(0, 1).reshape(-1, len(self._cells_hz))
        factors = [np.interp(frequency_hz, self._cells_hz, each, left=1, right=1) for each in by_element]
        return self._spherical_wave(frequency_hz) * np.array(factors, np.complex64).T

    def focus(self, snapshots: Complexes) -> Focused:
        """Gives the machine one wavefront throughout each band, so that it fills a single dimension there."""
        sound = (self._weights * snapshots).sum(axis=1, keepdims=True)
        return Focused(snapshots + self._to_middle * sound, self._middle, sound.ravel())

    def learn(self, snapshots: Complexes, others: Complexes, weights: Floats) -> None:
        """`others` is C for one snapshot, shape (bands, elements, elements). Each band's second has a weight."""
        whitener = whitener_of(others)
        others_inverse = geometry.adjoint(whitener) @ whitener
        # With one snapshot x for R, (R - C) C⁻¹ h is x (xᴴ C⁻¹ h) - h.
        matched = (snapshots.conj() * (others_inverse @ self._waves)).sum(axis=1, keepdims=True)
        latest: Complexes = (snapshots * matched - self._waves) * self._over_spherical
        by_cell = np.add.reduceat(latest, self._starts, axis=2) / self._widths.astype(np.float32)

        self.age_s += 1
        kept = np.float32(1 - 1 / min(1 + MEMORY_SHARE * self.age_s, MEMORY_S))
        weight = weights[:, None, None].astype(np.float32)
        self._sum = kept * self._sum + weight * by_cell
        self._weight = kept * self._weight + weight
        # The spherical wave, a factor of 1, counts as much as a machine that is as loud as the noise in its beam.
        factors = self._sum + self._weight
        self._steer(factors / np.sqrt(power(factors).mean(axis=1, keepdims=True)), others_inverse)

    def _steer(self, factors: Complexes, others_inverse: Complexes) -> None:
        """In each bin: the wavefront h, and the weights of an MVDR beam on it, hᴴC⁻¹ / hᴴC⁻¹h."""
        self._factors = factors
        self._waves = self._spherical * np.repeat(factors, self._widths, axis=2)
        self._middle = self._waves[:, :, self._waves.shape[2] // 2]
        self._to_middle = self._middle[..., None] - self._waves
        nulled = others_inverse @ self._waves
        self._weights = nulled.conj() * (1 / geometry.column_products(nulled, self._waves))[:, None]

    def _spherical_wave(self, frequency_hz: Floats) -> Complexes:
        wavenumbers = 2 * np.pi * frequency_hz / self._hull.sound_speed_m_s
        return geometry.near_steering(wavenumbers, self._hull.elements_m, self.place_m[None])[..., 0]


def echo_correlation(sounds: Complexes, machines: Complexes) -> Floats:
    """For each sound, the peak of its cross-correlation with any machine's at an echo's delay, from 0 to 1.

    Both are spectra in bins of 1 Hz. Only their phases count (GCC-PHAT), so that no tone makes a peak.
    """
    cross = sounds[:, None] * machines.conj()
    size = fft.next_fast_len(2 * cross.shape[2])
    cross *= 1 / (abs(cross) + np.float32(1e-30))
    first, last = (round(delay_s * size) for delay_s in ECHO_DELAYS_S)
    return np.asarray(abs(fft.ifft(cross, size)[:, :, first:last]).max(axis=(1, 2)) * (size / cross.shape[2]))
