"""DEMON (Section 2.1.2): the spectrum of the square-law envelope, in which a propeller's beat shows as lines."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats
from halocline.sonar.interference import Interferers
from halocline.sonar.normalisation import contrast, log_bins, running_mean, split_window

SLICE_HZ = 1000
"""Each slice is demodulated by one short inverse FFT."""
LOWEST_HZ = 200
"""Below this a small array cannot tell one contact from another."""
EDGES_HZ = (LOWEST_HZ, 1000, 4000, 8000)
"""Of the low, the high and the top band, each of which has an envelope. Only the shaft rate is read from the top."""
NETWORK_BANDS = 2
ENVELOPE_HZ = 500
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
_POOL = np.ones(2 * SLICE_HZ // ENVELOPE_HZ, np.float32)
"""Sums the real and imaginary parts of the points that make one sample of the envelope."""
_SECOND_HALF = np.arange(ENVELOPE_HZ) >= ENVELOPE_HZ / 2


class Demon(NamedTuple):
    """What each track carries from one second to the next. The bands are the first two, and the top if it is heard."""

    overlap: Complexes
    """Shape (tracks, slices, SLICE_HZ / 2): the half frame that waits for its successor."""
    level: Floats
    """Shape (tracks, bands, 1): the running mean of the envelope."""
    envelope: Floats
    """Shape (tracks, bands, WINDOW_S * ENVELOPE_HZ), less its mean, newest last."""
    power: Floats
    """Shape (tracks, NETWORK_BANDS, bins): the running mean of its spectrum."""


def bands_heard(top_hz: int) -> int:
    """The low band, and each other of which the sensor has over half a slice."""
    return 1 + sum(top_hz > edge_hz + SLICE_HZ / 2 for edge_hz in EDGES_HZ[1:-1])


def start(tracks: int, top_hz: int) -> Demon:
    bands = max(bands_heard(top_hz), NETWORK_BANDS)
    shapes = [(bands, 1), (bands, len(_WINDOW)), (NETWORK_BANDS, GRID.bins)]
    return Demon(
        np.zeros((tracks, EDGES_HZ[bands] // SLICE_HZ, SLICE_HZ // 2), np.complex64),
        *(np.zeros((tracks, *shape), np.float32) for shape in shapes),
    )


def advance(past: Demon, frames: Complexes, scale: Floats, weight: Floats) -> Demon:
    """Takes in the spectra of a second's two Hann frames, shape (tracks, 2, bins). Dividing by `scale` whitens them."""
    analytic, overlap = _analytic(frames, scale, past.overlap)

    # The square law: |z|², summed over each band's slices and down to ENVELOPE_HZ. Then y = L log(1 + x / L).
    squares = _band_weights(scale.shape[-1]) @ np.square(analytic.view(np.float32))
    latest = np.log1p(squares.reshape(*past.level.shape[:2], ENVELOPE_HZ, len(_POOL)) @ _POOL) * SOFT_LIMIT

    # Remove the running mean. Overlap-add runs half a second late, so a new track's first half second is empty.
    weight = weight[:, None]
    begun = ((weight < 1) | _SECOND_HALF).astype(np.float32)
    mean = (latest * begun).sum(axis=-1, keepdims=True) / begun.sum(axis=-1, keepdims=True)
    level = running_mean(past.level, mean, weight)
    envelope = np.concatenate([past.envelope[..., ENVELOPE_HZ:], (latest - level) * begun], axis=-1)

    spectrum = fft.rfft(envelope[:, :NETWORK_BANDS] * _WINDOW, norm="ortho")[..., : GRID.bins]
    return Demon(overlap, level, envelope, running_mean(past.power, np.square(abs(spectrum)), weight))


def _analytic(frames: Complexes, scale: Floats, overlap: Complexes) -> tuple[Complexes, Complexes]:
    """A second of each whitened slice's analytic signal, by overlap-add; and the next second's `overlap`."""
    tracks, slices, half = overlap.shape
    band = slice(LOWEST_HZ, min(scale.shape[-1], slices * SLICE_HZ))
    white = np.zeros((tracks, 2, slices * SLICE_HZ), np.complex64)
    np.multiply(frames[..., band], (1 / scale[:, None, band]).astype(np.complex64), out=white[..., band])
    early, late = fft.ifft(white.reshape(tracks, 2, slices, SLICE_HZ), norm="ortho", overwrite_x=True).swapaxes(0, 1)
    early[..., :half] += overlap
    early[..., half:] += late[..., :half]
    return early, late[..., half:].copy()


@cache
def _band_weights(top_hz: int) -> Floats:
    """Shape (bands, slices): sums the slices of each band, and scales whitened noise to 1 / SOFT_LIMIT."""
    edges_hz = np.array(EDGES_HZ[: max(bands_heard(top_hz), NETWORK_BANDS) + 1])
    widths_hz = np.diff(np.minimum(edges_hz, top_hz)).clip(1)
    membership = np.eye(len(widths_hz)).repeat(np.diff(edges_hz // SLICE_HZ), axis=1)
    return np.asarray(membership / (WHITE_POWER * SOFT_LIMIT * widths_hz[:, None] / SLICE_HZ), np.float32)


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
    ages = age[:, None] * np.ones_like(peaks[:, :1])
    neighbours = interferers.loudest(peaks) * interferers.present[:, None]
    out = np.zeros((len(age), len(FEATURE_CHANNELS), LOG_BINS), np.float32)
    out[:, :, : len(GRID.starts)] = np.concatenate([peaks, means, levels, ages, neighbours], axis=1)
    return out
