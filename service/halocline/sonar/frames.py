"""The one transform of a second of sound that lines, beams, LOFAR, DEMON and contacts' levels share.

A second has two Hann frames, each a second long, so bins are 1 Hz apart. The earlier one begins half a second before.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from halocline.arrays import Bools, Complexes, Floats, Ints
from halocline.sonar.geometry import power

FRAMES = 2
HANN_POWER = 3 / 8
"""The mean square of the window."""


class Frames(NamedTuple):
    spectra: Complexes
    """Shape (channels, FRAMES, bins), up to half the sample rate. A tone of amplitude 1 reads 1/4."""
    cut: Bools
    """The channels whose earlier frame starts or ends in silence. It holds a step, which smears every line."""

    def of(self, rows: Sequence[int] | Ints) -> "Frames":
        return Frames(self.spectra[rows], self.cut[rows])


def transform(before: Floats, sound: Floats, rows: Sequence[int] | Ints) -> Frames:
    """Of some rows of a second, given the one `before` it. Both have the shape (channels, samples)."""
    half = sound.shape[1] // 2
    window = _window(sound.shape[1])
    # SciPy transforms four frames at once in less time than two, so an odd channel gets a silent partner.
    count = len(rows)
    windowed = np.empty((count + count % 2, FRAMES, len(window)), np.float32)
    windowed[count:] = 0
    for (early, late), row in zip(windowed[:count], rows, strict=True):
        np.multiply(before[row, half:], window[:half], out=early[:half])
        np.multiply(sound[row, :half], window[half:], out=early[half:])
        np.multiply(sound[row], window, out=late)
    halves = windowed[:count, 0].reshape(count, 2, half)
    cut = np.asarray(~np.all(halves.any(axis=2), axis=1))
    return Frames(fft.rfft(windowed)[:count, :, :half], cut)


def each_second(sound: Floats, rate_hz: int) -> Iterator[Frames]:
    """Of a whole recording, shape (channels, samples)."""
    before: Floats = np.zeros((len(sound), rate_hz), np.float32)
    for end in range(rate_hz, sound.shape[1] + 1, rate_hz):
        second = sound[:, end - rate_hz : end]
        yield transform(before, second, range(len(sound)))
        before = second


def mean_squares(frames: Frames, responses: Floats) -> Floats:
    """Of each channel through some filters, by Parseval's theorem. The later frame holds this second alone.

    `responses` are in power, with the shape (bins, filters). The result has the shape (channels, filters).
    """
    return np.asarray(power(frames.spectra[:, 1]) @ responses * (2 / HANN_POWER))


def overlap_add(frames: Frames, waiting: Floats) -> tuple[Floats, Floats]:
    """The sound again, half a second late; and the half frame that is `waiting` for the next second's."""
    half = frames.spectra.shape[2]
    early, late = fft.irfft(frames.spectra, 2 * half, norm="forward").swapaxes(0, 1)
    return early + np.hstack([waiting, late[:, :half]]), late[:, half:]


@cache
def _window(samples: int) -> Floats:
    return (np.hanning(samples + 1)[:-1] / samples).astype(np.float32)
