"""DEMON (Section 2.1.2): the spectrum of the square-law envelope, in which a propeller's beat shows as lines."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats
from halocline.sonar.interference import Interferers
from halocline.sonar.normalisation import contrast, log_bins, split_window

SLICE_HZ = 1000
"""Each slice is demodulated by one short inverse FFT."""
LOWEST_HZ = 200
"""Below this a small array cannot tell one contact from another."""
EDGES_HZ = (LOWEST_HZ, 1000, 4000, 8000)
"""Of the low, the high and the top band, each of which has an envelope. Only the shaft rate is read from the top."""
NETWORK_BANDS = 2
ENVELOPE_HZ = 500
ENVELOPE_S = 32
"""How much of the envelope is kept, for a fine look at the shaft rate."""
WINDOW_S = 4
STEP_HZ = 1 / WINDOW_S
WHITE_POWER = 9.5
"""Of whitened noise in a slice: 8/3 for the Hann window, 1.78 for a geometric mean, and 2 for the points summed."""
SOFT_LIMIT = 3.0
"""The envelope is compressed above this many times its usual power, so that shrimp do not drown a propeller."""
POWER_FLOOR = np.float32(1e-6)
"""Keeps the logarithm of a silent envelope finite."""
BACKGROUND_REACH = 12
"""Log-frequency bins to each side of the split window: a sixth of the frequency or more, far wider than a line."""
USUAL_LEVEL_DB = -10
LEVEL_SPAN_DB = 15
"""The network reads the envelope's background as tanh((dB - USUAL_LEVEL_DB) / LEVEL_SPAN_DB)."""

LOG_BINS_PER_E_FOLD = 70
"""Log-frequency bins are 0.25 Hz wide at a ship's shaft rate, and 2 Hz wide at an outboard's blade rate."""
GRID = log_bins(int(ENVELOPE_HZ / 2 / STEP_HZ), LOG_BINS_PER_E_FOLD)
LOG_BINS = 192
FEATURE_CHANNELS = (
    *("low peak", "high peak", "low mean", "high mean", "low level", "high level", "age"),
    *("neighbours' low peak", "neighbours' high peak"),
)

_WINDOW = np.sin(np.pi * (np.arange(WINDOW_S * ENVELOPE_HZ) + 0.5) / (WINDOW_S * ENVELOPE_HZ)).astype(np.float32)


class Demon(NamedTuple):
    """What each track carries from one second to the next. The bands are the first two, and the top if it is heard."""

    overlap: Complexes
    """Shape (tracks, slices, SLICE_HZ / 2): the half frame that waits for its successor."""
    level: Floats
    """Shape (tracks, bands, 1): the running mean of the envelope."""
    envelope: Floats
    """Shape (tracks, bands, ENVELOPE_S * ENVELOPE_HZ), less its mean, newest last."""
    power: Floats
    """Shape (tracks, NETWORK_BANDS, bins): the running mean of its spectrum."""


def bands_heard(top_hz: int) -> int:
    """The low band, and each other of which the sensor has over half a slice."""
    return 1 + sum(top_hz > edge_hz + SLICE_HZ / 2 for edge_hz in EDGES_HZ[1:-1])


def start(tracks: int, top_hz: int) -> Demon:
    bands = max(bands_heard(top_hz), NETWORK_BANDS)
    shapes = [(bands, 1), (bands, ENVELOPE_S * ENVELOPE_HZ), (NETWORK_BANDS, GRID.bins)]
    return Demon(
        np.zeros((tracks, EDGES_HZ[bands] // SLICE_HZ, SLICE_HZ // 2), np.complex64),
        *(np.zeros((tracks, *shape), np.float32) for shape in shapes),
    )


def advance(past: Demon, frames: Complexes, scale: Floats, weight: Floats) -> Demon:
    """Takes in the spectra of a second's two Hann frames, shape (tracks, 2, bins). Dividing by `scale` whitens them."""
    squared, overlap = _square_law(frames, scale, past.overlap)

    # Sum the slices of each band, scale noise to unit power, and compress: y = L log(1 + x / L).
    edges_hz = np.array(EDGES_HZ[: past.level.shape[1] + 1])
    widths_hz = np.diff(np.minimum(edges_hz, scale.shape[-1])).clip(1).astype(np.float32)[:, None]
    bands = np.add.reduceat(squared, edges_hz[:-1] // SLICE_HZ, axis=1)
    latest = np.log1p(bands / (WHITE_POWER * SOFT_LIMIT * (widths_hz / SLICE_HZ))) * SOFT_LIMIT

    # Remove the running mean. Overlap-add runs half a second late, so a new track's first half second is empty.
    weight = weight[:, None]
    begun = (weight < 1) | (np.arange(ENVELOPE_HZ) >= ENVELOPE_HZ / 2)
    mean = (latest * begun).sum(axis=-1, keepdims=True) / begun.sum(axis=-1, keepdims=True, dtype=np.float32)
    level = past.level + weight * (mean - past.level)
    envelope = np.concatenate([past.envelope[..., ENVELOPE_HZ:], (latest - level) * begun], axis=-1)

    spectrum = fft.rfft(envelope[:, :NETWORK_BANDS, -len(_WINDOW) :] * _WINDOW, norm="ortho")[..., : GRID.bins]
    power = past.power + weight * (spectrum.real**2 + spectrum.imag**2 - past.power)
    return Demon(overlap, level, envelope, power)


def _square_law(frames: Complexes, scale: Floats, overlap: Complexes) -> tuple[Floats, Complexes]:
    """|z|² at ENVELOPE_HZ, where z is the analytic signal of each whitened slice; and the next second's `overlap`."""
    tracks, slices, _ = overlap.shape
    band = slice(LOWEST_HZ, min(scale.shape[-1], slices * SLICE_HZ))
    white = np.zeros((tracks, 2, slices * SLICE_HZ), np.complex64)
    white[..., band] = frames[..., band] * (1 / scale[:, None, band])
    early, late = fft.ifft(white.reshape(tracks, 2, slices, SLICE_HZ), norm="ortho").swapaxes(0, 1)
    half = SLICE_HZ // 2
    analytic = np.concatenate([overlap + early[..., :half], early[..., half:] + late[..., :half]], axis=-1)
    squared = analytic.real**2 + analytic.imag**2
    return squared[..., ::2] + squared[..., 1::2], late[..., half:]


def equalised(power: Floats) -> tuple[Floats, Floats]:
    """Each bin's level, and each log-frequency bin's background, in dB."""
    level_db = 10 * np.log10(power + POWER_FLOOR)
    return level_db, split_window(GRID.mean(level_db), reach=BACKGROUND_REACH, gap=1)


def per_hz(inputs: Floats) -> Floats:
    """From a `network_input`: the greater peak and the greater level of the two bands, shape (tracks, 2, whole Hz)."""
    channels = [[FEATURE_CHANNELS.index(f"{band} {name}") for band in ("low", "high")] for name in ("peak", "level")]
    by_bin = GRID.spread(inputs[:, channels, : len(GRID.starts)].max(axis=2))
    return np.maximum.reduceat(by_bin, np.arange(0, GRID.bins, WINDOW_S), axis=-1)


def network_input(demon: Demon, age: Floats, interferers: Interferers) -> Floats:
    """Shape (tracks, FEATURE_CHANNELS, LOG_BINS)."""
    level_db, background_db = equalised(demon.power)
    peaks = contrast(GRID.peak(level_db), background_db)
    means = contrast(GRID.mean(level_db), background_db)
    levels = np.tanh((background_db - USUAL_LEVEL_DB) / LEVEL_SPAN_DB)
    ages = np.broadcast_to(age[:, None], peaks[:, :1].shape)
    neighbours = interferers.loudest(peaks) * interferers.present[:, None]
    out = np.zeros((len(age), len(FEATURE_CHANNELS), LOG_BINS), np.float32)
    out[:, :, : len(GRID.starts)] = np.concatenate([peaks, means, levels, ages, neighbours], axis=1)
    return out
