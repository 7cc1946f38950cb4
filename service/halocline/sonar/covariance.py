"""One second of array sound as a covariance matrix for each frequency band."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats

MIN_WAVELENGTHS = 0.15
"""An aperture shorter than this hears every direction alike."""
BANDS = 96
MAX_BANDS = 160
"""Bounds the work on a long array, whose bands must be narrow."""
MAX_BAND_CYCLES = 0.2
"""A band's width times the travel time across the array. Wider, and one steering vector no longer fits it."""


@dataclass(frozen=True)
class Bands:
    """Adjacent bands of equal width. In one second, a band of n Hz gives n independent snapshots."""

    first_hz: int
    width_hz: int
    count: int

    @property
    def centres_hz(self) -> Floats:
        return self.first_hz + (self.width_hz - 1) / 2 + self.width_hz * np.arange(self.count, dtype=float)


def bands_for(crossing_s: float, band_hz: float) -> Bands:
    """The bands in which an array is of use, given the time that sound takes to cross it."""
    top_hz = min(0.92 * band_hz, max(4000.0, 8 / crossing_s))  # past 8 wavelengths, errors of position tell
    first_hz = int(max(10.0, min(MIN_WAVELENGTHS / crossing_s, top_hz / 3)))
    width_hz = max(1, int(min((top_hz - first_hz) / BANDS, MAX_BAND_CYCLES / crossing_s)))
    return Bands(first_hz, width_hz, min(MAX_BANDS, int((top_hz - first_hz) / width_hz)))


def spectrum(sound: Floats) -> Complexes:
    """A second of sound (channels, samples) in 1 Hz bins, tilted by 6 dB an octave."""
    tilted = np.diff(sound, prepend=sound[:, :1])
    bins: Complexes = fft.rfft(tilted * _taper(sound.shape[1]))
    return bins


def snapshots(bins: Complexes, bands: Bands) -> Complexes:
    """Shape (bands, channels, width)."""
    used = bins[:, bands.first_hz : bands.first_hz + bands.count * bands.width_hz]
    return used.reshape(len(bins), bands.count, bands.width_hz).swapaxes(0, 1)


@cache
def _taper(samples: int) -> Floats:
    """A Tukey window with ends of 5%: little leakage, and nearly every snapshot kept."""
    edge = np.minimum(np.arange(samples), np.arange(samples)[::-1]) / (0.05 * samples)
    return np.square(np.sin(np.pi / 2 * np.minimum(edge, 1))).astype(np.float32)
