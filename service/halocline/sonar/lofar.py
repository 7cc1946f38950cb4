"""LOFAR (Section 2.1.1): the lines of a contact's spectrum, in 1 Hz bins, averaged over its recent past."""

from functools import cache
from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.sonar.interference import Interferers
from halocline.sonar.normalisation import CONTRAST_DB, LogBins, contrast, log_bins, split_window

STEP_HZ = 1.0
LOG_BINS_PER_E_FOLD = 120
"""Log-frequency bins are 2 Hz wide at 100 Hz, where engine lines crowd, and 35 Hz wide at 4 kHz."""
LOG_BINS = 640
"""Enough for 24 kHz."""
FEATURE_CHANNELS = (
    *("peak", "steady peak", "steady mean", "peak off mains", "shape", "unsteadiness", "heard", "age"),
    *("neighbours' peak", "lead of peak", "lead of background"),
)
"""Model files store these names. `heard` is 1 within the sensor's band. A `lead` is a level over the neighbours'."""
SHAPE_DB = 30
"""The network reads the background's shape as tanh(dB / SHAPE_DB), so that a steep filter gives no extreme values."""

REFERENCE_HZ = slice(100, 900)
"""Every sensor has this band, so levels are taken relative to it."""
FLOOR = 1e-3
"""Amplitudes 60 dB below the reference are a codec's or a resampler's, not the sea's."""
DEAD_DB = -57
"""Where the background falls to the floor for good, the band has ended, whatever the sample rate says."""
LOUDEST = 30.0
"""One second's amplitude is limited to this many times the steady one, so that a bang is soon forgotten."""
PRECISION = np.float32(1e-7)
"""Of float32. An amplitude below this share of the largest is rounding error."""
TINY = np.float32(1e-30)
"""Keeps the logarithm of digital silence finite."""
RAYLEIGH_DB = 1.46
"""The arithmetic mean of a Rayleigh variable over its geometric mean."""
DB_PER_NEPER = 20 / np.log(10).item()
BACKGROUND_REACH = 14
"""Log-frequency bins to each side of the split window: an eighth of the frequency or more, far wider than a line."""

NOMINAL_MAINS_HZ = (50, 60)
MAINS_HZ = np.outer(NOMINAL_MAINS_HZ, 1 + 2.5e-4 * np.arange(-20, 21)).ravel()
"""The fundamentals that are tried. A power grid strays by up to 0.2 Hz in ordinary running."""
MAINS_BAND_HZ = (48, 63)
"""Holds both fundamentals."""
MAINS_ORDERS = 30
"""The harmonics from which the fundamental is estimated."""
LOW_ORDERS = 7
LEAST_LINES = 3
"""A fundamental off 50 or 60 Hz needs LEAST_LINES among its first LOW_ORDERS harmonics. Else it would blank tonals."""
MAINS_LINE_DB = 5
"""A bin this far over the background counts as a line of the series."""
MAINS_WANDER = 1e-3
"""The share of its frequency by which a harmonic moves during the average."""
MAINS_TOP_HZ = 4000
"""Nothing is blanked above this, where the blanks would cover much of the spectrum."""
BLANK_DB = np.float32(100)
"""Enough to put any line under the background."""
LINE_HZ = 1.5
"""Half the width of a line that is not loud."""
SKIRT_DB = 60
"""The Hann window's skirt falls by this much for each tenfold distance from a line."""
NOISE_PEAK_DB = 10.0
"""Noise peaks stay under this in a new track, and fall with its age."""
CLEAR_DB = 3.0
"""A line is certain when it stands this far over the noise peaks."""
MOST_REACH = 30
"""The most bins to each side of a line that are taken out with it."""
LOWEST_LINE_HZ = 28
"""Below this, the bend of a high-pass filter passes for a line."""


class Lofar(NamedTuple):
    """Running averages for each track. A line that is always there stands out of both; a call, only of `mean`."""

    mean: Floats
    """Shape (tracks, bins): the arithmetic mean of amplitude."""
    steady_db: Floats
    """Shape (tracks, bins): the geometric mean."""
    background_db: Floats
    """Shape (tracks, log bins): what lies under the lines of `steady_db`."""


def axis(top_hz: float) -> LogBins:
    return log_bins(int(top_hz / STEP_HZ), LOG_BINS_PER_E_FOLD)


def start(tracks: int, grid: LogBins) -> Lofar:
    return Lofar(*(np.zeros((tracks, size), np.float32) for size in (grid.bins, grid.bins, len(grid.starts))))


def advance(past: Lofar, amplitude: Floats, weight: Floats, grid: LogBins) -> Lofar:
    """Takes in one second's frames, shape (tracks, 2, bins), with the share of the average that each track gives it."""
    level = np.log(amplitude + amplitude.max(axis=-1, keepdims=True) * PRECISION + TINY)
    floor = level[..., REFERENCE_HZ].mean(axis=-1, keepdims=True) + np.float32(np.log(FLOOR))
    level = np.maximum(level, floor)

    # Both averages are exponential: y += weight (x - y).
    latest_db = (level[:, 0] + level[:, 1]) * (DB_PER_NEPER / 2)
    steady_db = past.steady_db + weight * (latest_db - past.steady_db)
    latest = np.maximum((amplitude[:, 0] + amplitude[:, 1]) / 2, np.exp(floor.mean(axis=1)))
    latest = np.minimum(latest, LOUDEST * np.exp(steady_db / DB_PER_NEPER))
    mean = past.mean + weight * (latest - past.mean)
    return Lofar(mean, steady_db, split_window(grid.mean(steady_db), reach=BACKGROUND_REACH, gap=1))


def without(lofar: Lofar, grid: LogBins, hz: Floats, reach_hz: Floats, foreign: Bools) -> Lofar:
    """The bins within reach of each track's `foreign` lines are lowered to the background."""
    tracks, lines = np.nonzero(foreign)
    steps = np.arange(-MOST_REACH, MOST_REACH + 1)
    around = np.rint(hz[lines, None] / STEP_HZ).astype(int) + steps
    within = (abs(steps) <= np.ceil(reach_hz[lines, None] / STEP_HZ)) & (around >= 0) & (around < grid.bins)
    rows, bins = tracks[np.nonzero(within)[0]], around[within]
    background_db = lofar.background_db[rows, np.searchsorted(grid.starts, bins, side="right") - 1]
    mean, steady_db = lofar.mean.copy(), lofar.steady_db.copy()
    mean[rows, bins] = np.minimum(mean[rows, bins], np.exp((background_db + RAYLEIGH_DB) / DB_PER_NEPER))
    steady_db[rows, bins] = np.minimum(steady_db[rows, bins], background_db)
    return Lofar(mean, steady_db, lofar.background_db)


def mean_db(lofar: Lofar) -> Floats:
    """The mean amplitude, on a scale where noise alone matches `steady_db`."""
    level_db: Floats = DB_PER_NEPER * np.log(lofar.mean + TINY) - RAYLEIGH_DB
    return level_db


def reference_db(lofar: Lofar, grid: LogBins) -> Floats:
    """The background's level in REFERENCE_HZ, for each track."""
    first, last = np.searchsorted(grid.starts, [REFERENCE_HZ.start, REFERENCE_HZ.stop])
    level_db: Floats = lofar.background_db[:, first:last].mean(axis=1)
    return level_db


def network_input(lofar: Lofar, age: Floats, grid: LogBins, interferers: Interferers) -> Floats:
    """Shape (tracks, FEATURE_CHANNELS, LOG_BINS). The gain cancels, and bins above the band are zero."""
    background_db = lofar.background_db
    level_db = mean_db(lofar)
    steady_peak_db = grid.peak(lofar.steady_db)
    steady_mean_db = grid.mean(lofar.steady_db)
    off_mains_db = np.maximum(grid.peak(lofar.steady_db - _mains_blanks_db(lofar, grid)), background_db)
    shape_db = background_db - reference_db(lofar, grid)[:, None]
    steady_peak = contrast(steady_peak_db, background_db)
    features: dict[str, Floats | int] = {
        "peak": contrast(grid.peak(level_db), background_db),
        "steady peak": steady_peak,
        "steady mean": contrast(steady_mean_db, background_db),
        "peak off mains": contrast(off_mains_db, background_db),
        "shape": np.tanh(shape_db / SHAPE_DB),
        "unsteadiness": _compressed(grid.mean(level_db) - steady_mean_db),
        "heard": 1,
        "age": age,
        "neighbours' peak": interferers.loudest(steady_peak) * interferers.present,
        "lead of peak": _compressed(interferers.lead(steady_peak_db)),
        "lead of background": _compressed(interferers.lead(background_db)),
    }
    out = np.zeros((len(age), len(FEATURE_CHANNELS), LOG_BINS), np.float32)
    for channel, name in enumerate(FEATURE_CHANNELS):
        out[:, channel, : len(grid.starts)] = features[name]
    in_band = np.logical_or.accumulate((shape_db > DEAD_DB)[:, ::-1], axis=1)[:, ::-1]
    out[:, :, : len(grid.starts)] *= in_band[:, None]
    return out


def _compressed(difference_db: Floats) -> Floats:
    """Brings a difference of levels to about the size of the other feature channels."""
    return np.arcsinh(difference_db) / 2


def hum_alone(inputs: Floats) -> Floats:
    """From 0 to 1: how surely each track of a `network_input` has a line at 50 or 60 Hz, and none off that series.

    The fundamental must be there, because a motor that switches at a round 2,000 Hz also lies on the series.
    """
    lowest, first, last = np.searchsorted(axis(2 * MAINS_BAND_HZ[1]).starts, [LOWEST_LINE_HZ, *MAINS_BAND_HZ])
    at_mains = inputs[:, FEATURE_CHANNELS.index("steady peak"), first:last].max(axis=1)
    elsewhere = inputs[:, FEATURE_CHANNELS.index("peak off mains"), lowest:].max(axis=1)
    lines_db = CONTRAST_DB * np.sinh([at_mains, elsewhere])
    noise_db = NOISE_PEAK_DB * inputs[:, FEATURE_CHANNELS.index("age"), 0]
    hum, other_lines = ((lines_db - noise_db) / CLEAR_DB).clip(0, 1)
    alone: Floats = (hum - other_lines).clip(0)
    return alone


def _mains_blanks_db(lofar: Lofar, grid: LogBins) -> Floats:
    """BLANK_DB on the 50 or the 60 Hz series, whichever is stronger. Only lines off it tell a generator from hum."""
    apart_hz = _apart_hz(grid.bins)
    nominals = len(NOMINAL_MAINS_HZ)
    lines_db = np.maximum(lofar.steady_db - grid.spread(lofar.background_db) - MAINS_LINE_DB, 0)

    # Score a comb at each of MAINS_HZ. Neighbouring combs often hit the same bins: take the middle one of the best.
    orders = np.rint(np.outer(MAINS_HZ, np.arange(1, MAINS_ORDERS + 1)) / STEP_HZ).astype(int)
    series_db = lines_db.take(orders, axis=1, mode="clip")
    scores = series_db.sum(axis=-1) * ((series_db[..., :LOW_ORDERS] > 0).sum(axis=-1) >= LEAST_LINES)
    tied = scores == scores.max(axis=1, keepdims=True)
    best = (tied.cumsum(axis=1) >= tied.sum(axis=1, keepdims=True) / 2).argmax(axis=1)
    found = scores.any(axis=1)

    # Where no comb has enough lines, take exactly 50 or 60 Hz.
    nominal = (lines_db @ (apart_hz[:nominals] <= LINE_HZ).astype(np.float32).T).argmax(axis=1)
    series = np.where(found, nominals + best, nominal)

    # A loud line has a wider skirt, and so a wider blank.
    loudest_db = series_db[np.arange(len(best)), best].max(axis=1) * found
    reach_hz = np.maximum(LINE_HZ, 10 ** (loudest_db / SKIRT_DB))
    blanks: Floats = BLANK_DB * (apart_hz[series] <= reach_hz[:, None])
    return blanks


@cache
def _apart_hz(bins: int) -> Floats:
    """How far each bin is from a harmonic, less that harmonic's wander: of NOMINAL_MAINS_HZ, then of MAINS_HZ."""
    hz = np.arange(bins) * STEP_HZ
    mains_hz = np.r_[NOMINAL_MAINS_HZ, MAINS_HZ][:, None]
    off_hz = abs((hz + mains_hz / 2) % mains_hz - mains_hz / 2)
    return np.where(hz < MAINS_TOP_HZ, off_hz - MAINS_WANDER * hz, np.inf).astype(np.float32)
