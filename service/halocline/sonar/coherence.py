"""What an array's channels have in common, in bands from the lowest sound up to a few wavelengths across the array."""

from functools import cache

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats, median
from halocline.sonar import covariance, geometry, symmetry
from halocline.sonar.covariance import Bands

WAVELENGTHS = 4.0
"""Across the array at the top band. Errors of a few percent in its size or in the sound speed do not yet matter."""
NEIGHBOUR_WAVELENGTHS = 0.4
"""A line of many elements goes higher, until neighbours are this far apart and so can be told from each other."""
MAX_WAVELENGTHS = 10.0
BANDS_PER_WAVELENGTH = 8
MIN_BANDS = 32
LOWEST_HZ = 10
USABLE_BAND = 0.9
LINE = 6.0
"""A bin with this many times the median power of its band holds a line."""
LOADING = 2e-4
"""Of a band's mean power, added to each element's. Own noise up to about 35 dB over the sea can still be nulled."""
STEADY = 0.98
"""The share of each block's strongest wave that one fixed wave must hold. A ship that moves 5° falls below it."""
LOUD = 4.0
"""Over the next strongest, in power."""
SILENT = 1e-18
"""The least power, which keeps digital silence out of denominators."""
GRID_RAD = 0.55
"""Neighbouring directions of a grid differ by about this much phase at a typical element, in the top band."""
MAX_GRID = 1500


def bands_for(elements_m: Floats, sound_speed_m_s: float, band_hz: float) -> Bands:
    spacings_m = geometry.spacings_m(elements_m)
    across_m = spacings_m.max()
    wavelengths = WAVELENGTHS
    if symmetry.span(elements_m).shape[1] == 1:
        neighbour_m = np.median(np.sort(spacings_m)[:, 1])
        wavelengths = np.clip(NEIGHBOUR_WAVELENGTHS * across_m / max(neighbour_m, 1e-6), WAVELENGTHS, MAX_WAVELENGTHS)
    top_hz = min(USABLE_BAND * band_hz, wavelengths * sound_speed_m_s / across_m)
    count = max(MIN_BANDS, round(BANDS_PER_WAVELENGTH * top_hz * across_m / sound_speed_m_s))
    return Bands(LOWEST_HZ, max(1, int((top_hz - LOWEST_HZ) / count)), count)


def measure(second: Floats, bands: Bands) -> Complexes:
    """Shape (bands, channels, channels), from a second (channels, samples).

    It is a covariance of the continuum: every 1 Hz bin counts alike, and hum and other lines count less.
    """
    tilted = np.zeros_like(second)
    np.subtract(second[:, 1:], second[:, :-1], out=tilted[:, 1:])
    tilted *= _window(second.shape[1])
    bins = covariance.snapshots(fft.rfft(tilted), bands)
    power = np.square(abs(bins), dtype=np.float64)
    usual = median(power)[..., None] + 1e-60
    loudness = (power / usual).mean(axis=1, keepdims=True)
    weight = 1 / (np.maximum(loudness, loudness**2 / LINE) * usual.mean(axis=1, keepdims=True) + 1e-60)
    even = (bins * np.sqrt(weight)).astype(np.complex64)
    matrices: Complexes = even @ even.conj().swapaxes(1, 2) / bands.width_hz
    return matrices


@cache
def _window(samples: int) -> Floats:
    return np.hanning(samples).astype(np.float32)


def chance(seconds: int, bands: Bands) -> float:
    """The mean squared coherence of unrelated channels. Under a Hann window 1.94 bins make one independent snapshot."""
    return 1.94 / (seconds * bands.width_hz)


def powers(matrices: Complexes) -> Floats:
    """Shape (..., channels)."""
    diagonal: Floats = np.einsum("...ii->...i", matrices).real.clip(SILENT)
    return diagonal


def normalised(matrices: Complexes) -> Complexes:
    """Coherence: R_ij / √(R_ii R_jj)."""
    scale = powers(matrices) ** -0.5
    return matrices * scale[..., None] * scale[..., None, :]


def without_steady(matrices: Complexes) -> Complexes | None:
    """Blocks (blocks, bands, n, n) less a loud source that keeps its place, such as own noise. None if there is none.

    Its wave v is the mean's first eigenvector. Its power in a block is 1 / vᴴR⁻¹v (Capon), less the sea's share.
    """
    matrices = _loaded(matrices)
    values, vectors = np.linalg.eigh(matrices.mean(axis=0))
    upper = slice(len(values) // 2, None)
    steadiness = values[upper, -1] / np.linalg.eigvalsh(matrices[:, upper])[..., -1].mean(axis=0)
    if np.median(steadiness) < STEADY or np.median(values[upper, -1] / values[upper, -2]) < LOUD:
        return None
    wave = vectors[..., -1]
    power = 1 / np.einsum("bi,tbij,bj->tb", wave.conj(), np.linalg.inv(matrices), wave).real
    along = np.einsum("bi,tbij,bj->tb", wave.conj(), matrices, wave).real
    sea = (powers(matrices).sum(axis=-1) - along) / (matrices.shape[-1] - 1)
    own = wave[..., None] * wave[:, None].conj()
    rest: Complexes = matrices - np.maximum(power - sea, 0)[..., None, None] * own
    return rest


def inverses(matrices: Complexes) -> Complexes:
    inverse: Complexes = np.linalg.inv(_loaded(matrices))
    return inverse


def _loaded(matrices: Complexes) -> Complexes:
    loading = LOADING * powers(matrices).mean(axis=-1)
    loaded: Complexes = matrices + loading[..., None, None] * np.eye(matrices.shape[-1], dtype=np.float32)
    return loaded


def waves(wavenumbers: Floats, lead_m: Floats) -> Complexes:
    """exp(j k lead), shape (..., bands, elements), for sound that reaches each element `lead_m` early."""
    phase = wavenumbers.astype(np.float32)[:, None] * lead_m.astype(np.float32)[..., None, :]
    wave = np.empty(phase.shape, np.complex64)
    wave.real = np.cos(phase)
    wave.imag = np.sin(phase)
    return wave


def sphere(count: int) -> Floats:
    """Unit vectors (count, 3) that lie evenly, on a Fibonacci spiral."""
    down = 1 - (2 * np.arange(count) + 1) / count
    turn = np.pi * (3 - np.sqrt(5)) * np.arange(count)
    across = np.sqrt(1 - down**2)
    return np.stack([across * np.cos(turn), across * np.sin(turn), down], axis=1)


def grid(elements_m: Floats, top_wavenumber: float) -> Floats:
    """Unit vectors (count, 3): one for each direction that centred elements can tell from the others."""
    dense = sphere(8 * MAX_GRID)
    axes = symmetry.span(elements_m)
    phase = dense @ axes * np.maximum(top_wavenumber * (elements_m @ axes).std(axis=0), 2.0)
    step = GRID_RAD
    while True:
        cells = np.round(phase / step).astype(np.int64) @ (1 << 20) ** np.arange(axes.shape[1])
        kept = np.unique(cells, return_index=True)[1]
        if len(kept) <= MAX_GRID:
            return dense[kept]
        step *= 1.15
