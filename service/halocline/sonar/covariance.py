"""One second of array sound as a covariance matrix for each frequency band."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats

MIN_WAVELENGTHS = 0.15
"""An aperture shorter than this hears every direction alike."""
USABLE_BAND = 0.92
MOST_WAVELENGTHS = 8
"""Errors in the elements' places tell on an aperture longer than this."""
LEAST_TOP_HZ = 4000.0
LOWEST_HZ = 10.0
BANDS = 96
BAND_CYCLES = 0.2
"""A band's width times the travel time across the array. At this, one steering vector fits the whole band."""
MORE_BANDS = 1.7
"""A long array needs narrow bands, and may have so many times as many."""
FEW_ELEMENTS = 10
"""A band's work grows as the cube of the elements. So an array with more has wider bands, in proportion."""


@dataclass(frozen=True)
class Bands:
    """Adjacent bands of equal width. In one second, a band of n Hz gives n independent snapshots."""

    first_hz: int
    width_hz: int
    count: int

    @property
    def centres_hz(self) -> Floats:
        return self.first_hz + (self.width_hz - 1) / 2 + self.width_hz * np.arange(self.count, dtype=float)


def bands_for(crossing_s: float, band_hz: float, elements: int) -> Bands:
    """The bands in which an array is of use, given the time that sound takes to cross it."""
    top_hz = min(USABLE_BAND * band_hz, max(LEAST_TOP_HZ, MOST_WAVELENGTHS / crossing_s))
    first_hz = int(max(LOWEST_HZ, min(MIN_WAVELENGTHS / crossing_s, top_hz / 3)))
    span_hz = top_hz - first_hz
    widening = max(elements / FEW_ELEMENTS, 1)
    width_hz = max(1, int(widening * min(span_hz / BANDS, BAND_CYCLES / crossing_s)))
    return Bands(first_hz, width_hz, int(min(MORE_BANDS * BANDS / widening, span_hz / width_hz)))


def spectrum(sound: Floats) -> Complexes:
    """A second of sound (channels, samples) in 1 Hz bins, tilted by 6 dB an octave."""
    tilted = np.empty(sound.shape, sound.dtype)
    tilted[:, 0] = 0
    np.subtract(sound[:, 1:], sound[:, :-1], out=tilted[:, 1:])
    ramp = _ramp(sound.shape[1])
    tilted[:, : len(ramp)] *= ramp
    tilted[:, -len(ramp) :] *= ramp[::-1]
    bins: Complexes = fft.rfft(tilted)
    return bins


def snapshots(bins: Complexes, bands: Bands) -> Complexes:
    """Shape (bands, channels, width)."""
    used = bins[:, bands.first_hz : bands.first_hz + bands.count * bands.width_hz]
    return used.reshape(len(bins), bands.count, bands.width_hz).swapaxes(0, 1)


@cache
def _ramp(samples: int) -> Floats:
    """One end of a Tukey window with ends of 5%: little leakage, and nearly every snapshot kept."""
    edge = np.arange(0.05 * samples) / (0.05 * samples)
    return np.square(np.sin(np.pi / 2 * edge)).astype(np.float32)
