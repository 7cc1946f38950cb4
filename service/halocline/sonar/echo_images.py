"""A clip as time-frequency images. Each transform gives power, shape (rows, columns), with the lowest frequency first.

White noise of unit power comes out near 1 in all of them.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from halocline.arrays import Complexes, Floats, Ints
from halocline.sonar.matched_filter import Settings

REVISION = 1
"""Raised by any change that alters the images, so that older models are refused."""
WHITE = 40.0
"""The power over the background that is drawn as 1. The scale is fixed, so noise looks alike in every image."""


def stft(signal: Complexes, settings: Settings) -> Floats:
    """The short-time Fourier transform, with a Hann window."""
    return _filtered(signal, linear_hz(settings), _hann(_frame(settings))[:, None], settings)


def mel(signal: Complexes, settings: Settings) -> Floats:
    """The STFT's power through triangular filters that are evenly spaced in mels."""
    hz = np.linspace(*settings.band_hz, 2 * settings.rows)
    hz = np.union1d(hz, mel_hz(settings))  # so that the narrowest filter has a bin
    edges = np.concatenate([settings.band_hz[:1], mel_hz(settings), settings.band_hz[1:]])
    filters = np.array([np.interp(hz, edges[row : row + 3], [0, 1, 0]) for row in range(settings.rows)], np.float32)
    power = _filtered(signal, hz, _hann(_frame(settings))[:, None], settings)
    image: Floats = filters / filters.sum(axis=1, keepdims=True) @ power
    return image


def cwt(signal: Complexes, settings: Settings) -> Floats:
    """The continuous wavelet transform: Morlet wavelets, each with the same number of cycles."""
    hz = octave_hz(settings)
    frame = 2 * _frame(settings)
    widths = frame / 8 * hz[0] / hz * min(math.sqrt(hz[-1] / hz[0]), 1.3)
    gaussians = np.exp(-0.5 * ((np.arange(frame)[:, None] - frame // 2) / widths) ** 2)
    return _filtered(signal, hz, gaussians, settings)


def spwvd(signal: Complexes, settings: Settings) -> Floats:
    """The smoothed pseudo Wigner-Ville distribution, Σ_m h(m) Σ_k g(k) z(n+k+m) z*(n+k-m) exp(-4πjfm).

    It is negative where cross terms outlast the smoothing.
    """
    lags = _frame(settings) // 2
    hop = len(signal) // settings.columns
    stride = min(max(int(settings.rate_hz / settings.width_hz / 2), 1), hop)  # the products hold twice the band
    around = sliding_window_view(np.pad(signal, lags - 1), 2 * lags - 1)[::stride]
    products = around[:, lags - 1 :] * around[:, lags - 1 :: -1].conj()
    starts = np.arange(settings.columns) * hop // stride
    smoothed = np.add.reduceat(products, starts) / np.diff(starts, append=len(products))[:, None].astype(np.float32)
    weights = _hann(2 * lags)[lags:] * np.where(np.arange(lags), 2, 1) * 2 * settings.width_hz / settings.rate_hz
    kernels = weights[:, None] * _waves(2 * np.arange(lags), linear_hz(settings), settings)
    image: Floats = (smoothed @ kernels.astype(np.complex64)).real.T
    return image


def profile(signal: Complexes, settings: Settings) -> Floats:
    """No transform, but the power along range at the ping's whole resolution, which the others trade for frequency.

    Range runs up each column and then on to the next.
    """
    power: Floats = (abs(signal) ** 2).reshape(settings.columns, settings.rows, -1).mean(axis=2).T
    return power


TRANSFORMS: dict[str, Callable[[Complexes, Settings], Floats]] = {
    transform.__name__: transform for transform in (stft, cwt, mel, spwvd, profile)
}


def images(signal: Complexes, names: Sequence[str], settings: Settings) -> Floats:
    """What the networks read: shape (names, rows, columns), on a logarithmic scale from 0."""
    levels = np.log1p(np.maximum([TRANSFORMS[name](signal, settings) for name in names], 0))
    scaled: Floats = (levels / math.log1p(WHITE)).astype(np.float32)
    return scaled


def linear_hz(settings: Settings) -> Floats:
    """The frequency of each row of the STFT and the SPWVD."""
    return np.linspace(*settings.band_hz, 2 * settings.rows + 1)[1::2]


def mel_hz(settings: Settings) -> Floats:
    low, high = settings.band_hz
    return np.geomspace(low + 700, high + 700, settings.rows + 2)[1:-1] - 700  # a mel is 2595 log(1 + f / 700)


def octave_hz(settings: Settings) -> Floats:
    """The frequency of each row of the CWT, over at most five octaves."""
    low, high = settings.band_hz
    return np.geomspace(max(low, high / 32), high, 2 * settings.rows + 1)[1::2]


def _frame(settings: Settings) -> int:
    """Samples in an analysis window: one column, but at least four range cells and at most two for each row."""
    cell = settings.rate_hz / settings.width_hz
    return 2 * round(min(max(settings.length / settings.columns / 2, 2 * cell), settings.rows * cell))


def _hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1]


def _waves(samples: Ints, hz: Floats, settings: Settings) -> Complexes:
    waves: Complexes = np.exp(-2j * np.pi * np.outer(samples, hz - np.mean(settings.band_hz)) / settings.rate_hz)
    return waves


def _filtered(signal: Complexes, hz: Floats, windows: Floats, settings: Settings) -> Floats:
    """The power through a window (one column, or one for each frequency) tuned to each frequency."""
    frame = len(windows)
    each = math.ceil(4 * len(signal) / settings.columns / _frame(settings))  # frames in a column, 3/4 overlapped
    centres = ((np.arange(each * settings.columns) + 0.5) * len(signal) / (each * settings.columns)).astype(int)
    frames = sliding_window_view(np.pad(signal, frame // 2), frame)[centres]
    gains = np.sqrt(settings.width_hz / settings.rate_hz / (windows**2).sum(axis=0))
    kernels = (gains * windows * _waves(np.arange(frame), hz, settings)).astype(np.complex64)
    power: Floats = (abs(frames @ kernels) ** 2).reshape(settings.columns, each, -1).mean(axis=1).T
    return power
