"""DEMON (Section 2.1.2): the spectrum of the square-law envelope, in which a propeller's beat shows as lines."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats
from halocline.sonar.interference import Interferers
from halocline.sonar.normalisation import cells, split_window

SLICE_HZ = 1000
SLICES = 4
"""Each slice is demodulated by one short inverse FFT. The first makes the low envelope, and the rest the high."""
LOWEST_HZ = 200
"""Below this a small array cannot tell one contact from another."""
ENVELOPE_HZ = 500
ENVELOPE_S = 32
"""How much of the envelope is kept, for a fine look at the shaft rate."""
WINDOW_S = 4
STEP_HZ = 1 / WINDOW_S
WHITE_POWER = 9.5
"""Of whitened noise in a slice: 8/3 for the Hann window, 1.78 for a geometric mean, and 2 for the points summed."""
SOFT_LIMIT = 3.0
"""The envelope is compressed above this many times its usual power, so that shrimp do not drown a propeller."""

GRID = cells(int(ENVELOPE_HZ / 2 / STEP_HZ), 70)
CELLS = 192
PLANES = (
    *("low peak", "high peak", "low mean", "high mean", "low level", "high level", "age"),
    *("neighbours' low peak", "neighbours' high peak"),
)

_WINDOW = np.sin(np.pi * (np.arange(WINDOW_S * ENVELOPE_HZ) + 0.5) / (WINDOW_S * ENVELOPE_HZ)).astype(np.float32)


class Demon(NamedTuple):
    """What each track carries from one second to the next. An axis of two is the low band, then the high."""

    overlap: Complexes
    """Shape (tracks, SLICES, SLICE_HZ / 2): the half frame that waits for its successor."""
    level: Floats
    """Shape (tracks, 2, 1): the running mean of the envelope."""
    envelope: Floats
    """Shape (tracks, 2, ENVELOPE_S * ENVELOPE_HZ), less its mean, newest last."""
    power: Floats
    """Shape (tracks, 2, bins): the running mean of its spectrum."""


def start(tracks: int) -> Demon:
    return Demon(
        np.zeros((tracks, SLICES, SLICE_HZ // 2), np.complex64),
        *(np.zeros((tracks, 2, size), np.float32) for size in (1, ENVELOPE_S * ENVELOPE_HZ, GRID.bins)),
    )


def advance(past: Demon, frames: Complexes, scale: Floats, weight: Floats) -> Demon:
    """Takes in the spectra of a second's two Hann frames, shape (tracks, 2, bins). Dividing by `scale` whitens them."""
    tracks, half = len(frames), SLICE_HZ // 2
    band = slice(LOWEST_HZ, min(scale.shape[-1], SLICES * SLICE_HZ))
    white = np.zeros((tracks, 2, SLICES * SLICE_HZ), np.complex64)
    white[..., band] = frames[..., band] * (1 / scale[:, None, band])
    slices = fft.ifft(white.reshape(tracks, 2, SLICES, SLICE_HZ), norm="ortho")
    early, late = slices[:, 0], slices[:, 1]
    analytic = np.concatenate([past.overlap + early[..., :half], early[..., half:] + late[..., :half]], axis=-1)
    squared = analytic.real**2 + analytic.imag**2
    squared = squared[..., ::2] + squared[..., 1::2]

    filled = np.array([[min(band.stop, SLICE_HZ) - LOWEST_HZ], [max(band.stop - SLICE_HZ, 1)]], np.float32) / SLICE_HZ
    latest = np.log1p(np.add.reduceat(squared, [0, 1], axis=1) / (WHITE_POWER * SOFT_LIMIT * filled)) * SOFT_LIMIT

    weight = weight[:, None]
    begun = (weight < 1) | (np.arange(ENVELOPE_HZ) >= ENVELOPE_HZ / 2)  # overlap-add runs half a second late
    mean = (latest * begun).sum(axis=-1, keepdims=True) / begun.sum(axis=-1, keepdims=True, dtype=np.float32)
    level = past.level + weight * (mean - past.level)
    envelope = np.concatenate([past.envelope[..., ENVELOPE_HZ:], (latest - level) * begun], axis=-1)
    spectrum = fft.rfft(envelope[..., -len(_WINDOW) :] * _WINDOW, norm="ortho")[..., : GRID.bins]
    power = past.power + weight * (spectrum.real**2 + spectrum.imag**2 - past.power)
    return Demon(late[..., half:], level, envelope, power)


def equalised(power: Floats) -> tuple[Floats, Floats]:
    """Each bin's level, and each cell's background, in dB."""
    level_db = 10 * np.log10(power + np.float32(1e-6))
    return level_db, split_window(GRID.mean(level_db), reach=12, gap=1)


def planes(demon: Demon, age: Floats, company: Interferers) -> Floats:
    """What the network reads, shape (tracks, PLANES, CELLS)."""
    level_db, background_db = equalised(demon.power)
    out = np.zeros((len(age), len(PLANES), CELLS), np.float32)
    heard = out[:, :, : len(GRID.starts)]
    heard[:, 0:2] = np.arcsinh((GRID.peak(level_db) - background_db) / 4)
    heard[:, 2:4] = np.arcsinh((GRID.mean(level_db) - background_db) / 4)
    heard[:, 4:6] = np.tanh((background_db + 10) / 15)
    heard[:, 6] = age
    heard[:, 7:9] = company.loudest(heard[:, 0:2]) * company.present[:, None]
    return out
