"""LOFAR (Section 2.1.1): the lines of a contact's spectrum, in 1 Hz bins, averaged over its recent past."""

from functools import cache
from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats
from halocline.sonar.interference import Interferers
from halocline.sonar.normalisation import Cells, cells, split_window

STEP_HZ = 1.0
CELLS_PER_E_FOLD = 120
"""Cells are 2 Hz wide at 100 Hz, where engine lines crowd, and 35 Hz wide at 4 kHz."""
CELLS = 640
"""Enough for 24 kHz."""
PLANES = (
    *("peak", "steady peak", "steady mean", "peak off mains", "shape", "unsteadiness", "heard", "age"),
    *("neighbours' peak", "lead of peak", "lead of background"),
)

REFERENCE_HZ = slice(100, 900)
"""Every sensor has this band, so levels are taken relative to it."""
FLOOR = 1e-3
"""Amplitudes 60 dB below the reference are a codec's or a resampler's, not the sea's."""
DEAD_DB = -57
"""Where the background falls to the floor for good, the band has ended, whatever the sample rate says."""
LOUDEST = 30.0
"""The most that one frame's amplitude counts for, over the steady one, so that a bang is soon forgotten."""
MAINS_HZ = np.outer([50, 60], 1 + 2.5e-4 * np.arange(-20, 21)).ravel()
"""A grid strays by up to 0.2 Hz in ordinary running."""
MAINS_ORDERS, LOW_ORDERS, LEAST_LINES = 30, 7, 3
"""A series is followed off 50 or 60 Hz only if so many of its low harmonics are heard. Else it would blank tones."""
LINE_HZ = 1.5
"""Half the width of a line that is not loud."""
NOISE_PEAK_DB, CLEAR_DB = 10.0, 3.0
"""Noise peaks stay under the first in a new track, and fall with its age. A line is clear by the second above that."""
LOWEST_LINE_HZ = 28
"""Below this, the bend of a high-pass filter passes for a line."""
DB_PER_NEPER = 20 / np.log(10).item()


class Lofar(NamedTuple):
    """Running averages for each track. A line that is always there stands out of both; a call, only of `mean`."""

    mean: Floats
    """Shape (tracks, bins): the arithmetic mean of amplitude."""
    steady_db: Floats
    """Shape (tracks, bins): the geometric mean."""
    background_db: Floats
    """Shape (tracks, cells): what lies under the lines of `steady_db`."""


def axis(top_hz: float) -> Cells:
    return cells(int(top_hz / STEP_HZ), CELLS_PER_E_FOLD)


def start(tracks: int, grid: Cells) -> Lofar:
    return Lofar(*(np.zeros((tracks, size), np.float32) for size in (grid.bins, grid.bins, len(grid.starts))))


def advance(past: Lofar, amplitude: Floats, weight: Floats, grid: Cells) -> Lofar:
    """Takes in one second's frames, shape (tracks, 2, bins), with the share of the average that each track gives it."""
    level = np.log(amplitude + amplitude.max(axis=-1, keepdims=True) * np.float32(1e-7) + np.float32(1e-30))
    floor = level[..., REFERENCE_HZ].mean(axis=-1, keepdims=True) + np.float32(np.log(FLOOR))
    level = np.maximum(level, floor)
    steady_db = past.steady_db + weight * ((level[:, 0] + level[:, 1]) * (DB_PER_NEPER / 2) - past.steady_db)
    latest = np.maximum((amplitude[:, 0] + amplitude[:, 1]) / 2, np.exp(floor.mean(axis=1)))
    latest = np.minimum(latest, LOUDEST * np.exp(steady_db / DB_PER_NEPER))
    background_db = split_window(grid.mean(steady_db), reach=14, gap=1)
    return Lofar(past.mean + weight * (latest - past.mean), steady_db, background_db)


def mean_db(lofar: Lofar) -> Floats:
    """The mean amplitude, on a scale where noise alone matches `steady_db`."""
    rayleigh_db = 1.46  # the arithmetic mean of a Rayleigh variable over its geometric mean
    level_db: Floats = DB_PER_NEPER * np.log(lofar.mean + np.float32(1e-30)) - rayleigh_db
    return level_db


def reference_db(lofar: Lofar, grid: Cells) -> Floats:
    """The background's level in REFERENCE_HZ, for each track."""
    first, last = np.searchsorted(grid.starts, [REFERENCE_HZ.start, REFERENCE_HZ.stop])
    level_db: Floats = lofar.background_db[:, first:last].mean(axis=1)
    return level_db


def planes(lofar: Lofar, age: Floats, grid: Cells, company: Interferers) -> Floats:
    """What the network reads, shape (tracks, PLANES, CELLS). Gain cancels, and cells above the band are zero."""
    background_db, level_db = lofar.background_db, mean_db(lofar)
    steady_peak_db, steady_mean_db = grid.peak(lofar.steady_db), grid.mean(lofar.steady_db)
    out = np.zeros((len(age), len(PLANES), CELLS), np.float32)
    heard = out[:, :, : len(grid.starts)]
    heard[:, 0] = grid.peak(level_db)
    heard[:, 1] = steady_peak_db
    heard[:, 2] = steady_mean_db
    heard[:, 3] = np.maximum(grid.peak(lofar.steady_db - _mains_db(lofar, grid)), background_db)
    heard[:, :4] = np.arcsinh((heard[:, :4] - background_db[:, None]) / 4)
    relative_db = background_db - reference_db(lofar, grid)[:, None]
    heard[:, 4] = np.tanh(relative_db / 30)
    heard[:, 5] = np.arcsinh(grid.mean(level_db) - steady_mean_db) / 2
    heard[:, 6] = 1
    heard[:, 7] = age
    heard[:, 8] = company.loudest(heard[:, 1]) * company.present
    heard[:, 9] = np.arcsinh(company.lead(steady_peak_db)) / 2
    heard[:, 10] = np.arcsinh(company.lead(background_db)) / 2
    heard *= np.logical_or.accumulate((relative_db > DEAD_DB)[:, ::-1], axis=1)[:, None, ::-1]
    return out


def hum_alone(planes: Floats) -> Floats:
    """For each track, from 0 to 1: how surely it has a line at 50 or 60 Hz, and none off that series.

    Harmonics alone will not do: a motor may switch at a round 2,000 Hz.
    """
    lowest, first, last = np.searchsorted(axis(100).starts, [LOWEST_LINE_HZ, 48, 63])
    at_mains = planes[:, PLANES.index("steady peak"), first:last].max(axis=1)
    elsewhere = planes[:, PLANES.index("peak off mains"), lowest:].max(axis=1)
    noise_db = NOISE_PEAK_DB * planes[:, PLANES.index("age"), 0]
    hum, more = ((4 * np.sinh([at_mains, elsewhere]) - noise_db) / CLEAR_DB).clip(0, 1)
    alone: Floats = (hum - more).clip(0)
    return alone


def _mains_db(lofar: Lofar, grid: Cells) -> Floats:
    """Blanks the 50 or the 60 Hz series, whichever is stronger. Only lines off it tell a generator from hum."""
    apart_hz = _apart_hz(grid.bins)
    lines_db = np.maximum(lofar.steady_db - grid.spread(lofar.background_db) - 5, 0)
    orders = np.rint(np.outer(MAINS_HZ, np.arange(1, MAINS_ORDERS + 1)) / STEP_HZ).astype(int)
    series_db = lines_db.take(orders, axis=1, mode="clip")
    fits = series_db.sum(axis=-1) * ((series_db[..., :LOW_ORDERS] > 0).sum(axis=-1) >= LEAST_LINES)
    tied = fits == fits.max(axis=1, keepdims=True)
    middle = (tied.cumsum(axis=1) >= tied.sum(axis=1, keepdims=True) / 2).argmax(axis=1)
    nominal = (lines_db @ (apart_hz[:2] <= LINE_HZ).astype(np.float32).T).argmax(axis=1)
    followed = fits.any(axis=1)
    # The Hann window's skirt falls as the cube of the distance, so a loud line hides more.
    loudest_db = series_db[np.arange(len(middle)), middle].max(axis=1) * followed
    reach_hz = np.maximum(LINE_HZ, 10 ** (loudest_db / 60))
    blanks: Floats = np.float32(100) * (apart_hz[np.where(followed, 2 + middle, nominal)] <= reach_hz[:, None])
    return blanks


@cache
def _apart_hz(bins: int) -> Floats:
    """How far each bin is from a harmonic, less that harmonic's own wander: of 50 and 60 Hz, then of MAINS_HZ."""
    hz, mains_hz = np.arange(bins) * STEP_HZ, np.r_[50, 60, MAINS_HZ][:, None]
    off_hz = abs((hz + mains_hz / 2) % mains_hz - mains_hz / 2)
    return np.where(hz < 4000, off_hz - 1e-3 * hz, np.inf).astype(np.float32)
