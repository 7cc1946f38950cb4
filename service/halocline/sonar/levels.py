"""Sound levels: decidecade bands (ISO 18405), and a ship's radiated level (ISO 17208-1).

A power is a mean square, with full scale at 1. So a sine of full scale has a level of -3.01 dB re full scale.
"""

import math
from functools import cache, lru_cache

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from halocline.arrays import Floats
from halocline.sonar.frames import Frames, mean_squares

WINDOW_S = 2
"""A new one begins each second. With 1 s, a tone in the middle of the 10 Hz band would spill into its neighbours."""
LOWEST_BAND = 10
"""Band n is centred on 10^(n/10) Hz."""
PARTS = 10
"""A decidecade is measured as so many centidecades, which are the rows of a long-term spectral average."""
BATCH = 4
"""SciPy transforms so many rows with one set of vector instructions, in little more time than one."""
SILENCE = 1e-30
"""The power that stands for none, so that every level is a number."""
FAINTEST = 0.01
"""No signal is given as lower than this share of the noise."""
SWELL_HZ = 9
"""A level leaves out what is below this: offset and swell."""
LEAST_EXCESS_DB = 3.0
"""ISO 17208-1 discards a level that is less than this over the background."""
RADIATED_RULE = "received level + 20 log10(slant range in m): spherical spreading, as in ISO 17208-1"


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(np.maximum(power, SILENCE))


def mean_db(levels_db: Floats) -> Floats:
    """The level of the mean power along the first axis (Leq)."""
    return decibels(np.mean(10 ** (levels_db / 10), axis=0))


def snr_db(ratio: float | Floats) -> float:
    """From the power of a signal over that of the noise, in one band or in each of several."""
    return 10 * math.log10(max(ratio if isinstance(ratio, float) else float(ratio.mean()), FAINTEST))


def of_contacts(beams: Frames) -> Floats:
    """Each beam's mean square: tilted by 6 dB an octave, as a first difference is, and flat. Shape (beams, 2)."""
    return mean_squares(beams, _responses(beams.spectra.shape[2]))


@cache
def _responses(bins: int) -> Floats:
    hz = np.arange(bins)
    return np.column_stack([np.square(2 * np.sin(np.pi / 2 * hz / bins)), hz >= SWELL_HZ]).astype(np.float32)


def centres_hz(count: int) -> Floats:
    """Of the lowest `count` decidecades: 10, 12.6, 15.8, 20 and so on."""
    return np.asarray(10 ** ((LOWEST_BAND + np.arange(count)) / 10))


def edges_hz(count: int) -> Floats:
    """The `count` + 1 edges of the lowest centidecades. Every tenth is an edge of a decidecade."""
    return np.asarray(10 ** ((LOWEST_BAND - 0.5 + np.arange(count + 1) / PARTS) / 10))


def centidecades(samples: Floats, rate_hz: int) -> Floats:
    """The power in each band, for each whole window of one channel. Shape (windows, bands).

    The last column is the rest: from the top of the highest whole decidecade to half the sample rate.
    """
    window, shares = _analysis(rate_hz)
    windows = sliding_window_view(samples, len(window))[::rate_hz]
    batch = np.zeros((BATCH, len(window)), np.float32)
    powers = []
    for first in range(0, len(windows), BATCH):
        count = min(BATCH, len(windows) - first)
        np.multiply(windows[first : first + count], window, out=batch[:count])
        powers += [shares @ np.square(np.abs(spectrum)) for spectrum in fft.rfft(batch)[:count]]
    return np.array(powers, float)


def decidecades(powers: Floats) -> Floats:
    """Sums the columns of `centidecades`, without the rest."""
    return np.asarray(powers[:, :-1].reshape(len(powers), -1, PARTS).sum(axis=2))


@lru_cache(maxsize=4)
def _analysis(rate_hz: int) -> "tuple[Floats, scipy.sparse.csr_array]":
    """A window, scaled so that a one-sided spectrum sums to the power; and each bin's share in a band.

    It is the Vorbis window, sin(π/2 sin²(πn/N)). Its overlapping squares sum to 1, so every instant counts alike. With
    Hann's, a ping would read up to 1.8 dB wrong.
    """
    size = WINDOW_S * rate_hz
    window = np.sin(np.pi / 2 * np.hanning(size + 1)[:-1])
    window *= np.sqrt(2 / (size * np.sum(window**2)))

    bands = math.floor(10 * math.log10(rate_hz / 2) - LOWEST_BAND + 0.5)
    band_edges = np.append(edges_hz(bands * PARTS), rate_hz / 2) * WINDOW_S  # in bins
    cuts = np.union1d(band_edges, np.arange(size // 2) + 0.5)
    cuts = cuts[cuts >= band_edges[0]]
    middles = (cuts[:-1] + cuts[1:]) / 2  # each piece lies in one band and one bin
    places = (np.searchsorted(band_edges, middles) - 1, np.rint(middles).astype(int))
    return window.astype(np.float32), scipy.sparse.csr_array((np.diff(cuts).astype(np.float32), places))


def radiated_level_db(received_db: float, slant_range_m: float, background_db: float | None = None) -> float | None:
    """In dB re 1 µPa m, by RADIATED_RULE, once the background's power is taken off. None if it drowns the ship.

    In water that is shallow against the range, sound spreads less than this, and the result is too high.
    """
    if background_db is not None:
        excess_db = received_db - background_db
        if excess_db < LEAST_EXCESS_DB:
            return None
        received_db += 10 * math.log10(1 - 10 ** (-excess_db / 10))
    return received_db + 20 * math.log10(max(slant_range_m, 1.0))
