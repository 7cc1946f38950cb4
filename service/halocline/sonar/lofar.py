"""LOFAR (Section 2.1.1): the lines of a contact's spectrum, in 1 Hz bins, averaged over its recent past."""

from functools import cache
from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.sonar.interference import Interferers
from halocline.sonar.normalisation import CONTRAST_DB, LogBins, contrast, log_bins, running_mean, split_window

STEP_HZ = 1.0
LOG_BINS_PER_E_FOLD = 120
"""Log-frequency bins are 2 Hz wide at 100 Hz, where engine lines crowd, and 35 Hz wide at 4 kHz."""
LOG_BINS = 704
HIGHEST_HZ = 42_000
"""The top of those bins. No vehicle's drive is known to sound higher."""
FEATURE_CHANNELS = (
    *("peak", "steady peak", "steady mean", "peak off mains", "shape", "unsteadiness", "heard", "age"),
    *("neighbours' peak", "lead of peak", "lead of background"),
    *("second's peak", "second's spread", "last peak", "least peak"),
    *("lines", "sharpness", "spacing", "beat", "beat level"),
)
"""Model files store these names. `heard` is 1 within the sensor's band. A `lead` is a level over the neighbours'.

The third row is of each single second's peak: a machine's is always there, and a call's or a ping's comes and goes.
The fourth keeps what wide bins would hide of the lines, and sets the envelope's spectrum beside them."""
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
MAINS_ORDERS = 30
"""The harmonics from which the fundamental is estimated."""
MAINS_BINS = np.rint(np.outer(MAINS_HZ, np.arange(1, MAINS_ORDERS + 1)) / STEP_HZ).astype(int)
LOW_ORDERS = 7
LEAST_MAINS_LINES = 3
"""A fundamental off 50 or 60 Hz needs so many among its first LOW_ORDERS harmonics. Else it would blank tonals."""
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
"""Noise peaks stay under this times the `age` feature."""
MOST_REACH = 30
"""The most bins to each side of a line that are taken out with it."""
LEAST_RISE_DB = 1.0
"""The least peak forgets a quiet second by this much each second."""
SKIRT_BINS = np.array([-3, -2, -1, 1, 2, 3])
"""A line is higher than these neighbours. Its sharpness is its level over the outermost."""
EVEN_BINS = 1
"""A line is one of a comb if the gaps on its two sides differ by no more than this."""


class Lofar(NamedTuple):
    """Running averages for each track. A line that is always there stands out of both; a call, only of `mean`."""

    mean: Floats
    """Shape (tracks, bins): the arithmetic mean of amplitude."""
    steady_db: Floats
    """Shape (tracks, bins): the geometric mean."""
    background_db: Floats
    """Shape (tracks, log bins): what lies under the lines of `steady_db`."""
    peaks_db: Floats
    """Shape (tracks, 4, log bins): the mean, variance, last and least of each second's peak over the background."""


def axis(top_hz: float) -> LogBins:
    return log_bins(int(top_hz / STEP_HZ), LOG_BINS_PER_E_FOLD)


def start(tracks: int, grid: LogBins) -> Lofar:
    shapes = [(grid.bins,), (grid.bins,), (len(grid.starts),), (4, len(grid.starts))]
    return Lofar(*(np.zeros((tracks, *shape), np.float32) for shape in shapes))


def advance(past: Lofar, amplitude: Floats, weight: Floats, grid: LogBins) -> Lofar:
    """Takes in one second's frames, shape (tracks, 2, bins), with the share of the average that each track gives it."""
    level = amplitude + (amplitude.max(axis=-1, keepdims=True) * PRECISION + TINY)
    np.log(level, out=level)
    floor = level[..., REFERENCE_HZ].mean(axis=-1, keepdims=True) + np.float32(np.log(FLOOR))
    np.maximum(level, floor, out=level)
    latest_db = level[:, 0] + level[:, 1]
    latest_db *= DB_PER_NEPER / 2
    steady_db = running_mean(past.steady_db, latest_db, weight)

    latest = amplitude[:, 0] + amplitude[:, 1]
    latest *= 0.5
    np.maximum(latest, np.exp((floor[:, 0] + floor[:, 1]) / 2), out=latest)
    np.minimum(latest, LOUDEST * np.exp(steady_db * (1 / DB_PER_NEPER)), out=latest)
    mean = running_mean(past.mean, latest, weight)

    background_db = split_window(grid.mean(steady_db), reach=BACKGROUND_REACH, gap=1)
    peaks_db = _advance_peaks(past.peaks_db, grid.peak(latest_db) - background_db, weight)
    return Lofar(mean, steady_db, background_db, peaks_db)


def _advance_peaks(past_db: Floats, peak_db: Floats, weight: Floats) -> Floats:
    mean_db, variance, _, least_db = past_db.swapaxes(0, 1)
    # With d = x - mean: mean += w d, and variance = (1 - w) (variance + w d²).
    off_db = peak_db - mean_db
    mean_db = mean_db + weight * off_db
    variance = (1 - weight) * (variance + weight * off_db**2)
    least_db = np.where(weight < 1, np.minimum(peak_db, least_db + LEAST_RISE_DB), peak_db)
    return np.where(weight[:, None] > 0, np.stack([mean_db, variance, peak_db, least_db], axis=1), past_db)


def without(lofar: Lofar, grid: LogBins, hz: Floats, reach_hz: Floats, foreign: Bools) -> Lofar:
    """The bins within reach of each track's `foreign` lines are lowered to the background."""
    tracks, lines = np.nonzero(foreign)
    steps = np.arange(-MOST_REACH, MOST_REACH + 1)
    around = np.rint(hz[lines, None] / STEP_HZ).astype(int) + steps
    within = (abs(steps) <= np.ceil(reach_hz[lines, None] / STEP_HZ)) & (around >= 0) & (around < grid.bins)
    rows, bins = tracks[np.nonzero(within)[0]], around[within]
    cells = grid.holding(bins)
    background_db = lofar.background_db[rows, cells]
    mean, steady_db = lofar.mean.copy(), lofar.steady_db.copy()
    mean[rows, bins] = np.minimum(mean[rows, bins], np.exp((background_db + RAYLEIGH_DB) / DB_PER_NEPER))
    steady_db[rows, bins] = np.minimum(steady_db[rows, bins], background_db)

    # A log bin that held such a line takes the peaks of the nearest below it that held none.
    clear = np.tile(np.arange(len(grid.starts)), (len(mean), 1))
    clear[rows, cells] = 0
    peaks_db = np.take_along_axis(lofar.peaks_db, np.maximum.accumulate(clear, axis=1)[:, None], axis=2)
    return Lofar(mean, steady_db, lofar.background_db, peaks_db)


def mean_db(lofar: Lofar, rows: int | slice = slice(None)) -> Floats:
    """The mean amplitude, on a scale where noise alone matches `steady_db`."""
    level_db: Floats = DB_PER_NEPER * np.log(lofar.mean[rows] + TINY) - RAYLEIGH_DB
    return level_db


def reference_db(lofar: Lofar, grid: LogBins) -> Floats:
    """The background's level in REFERENCE_HZ, for each track."""
    first, last = grid.starts.searchsorted([REFERENCE_HZ.start, REFERENCE_HZ.stop])
    level_db: Floats = lofar.background_db[:, first:last].mean(axis=1)
    return level_db


def network_input(lofar: Lofar, age: Floats, grid: LogBins, interferers: Interferers, beats: Floats) -> Floats:
    """Shape (tracks, FEATURE_CHANNELS, LOG_BINS). The gain cancels, and bins above the band are zero.

    `age` falls from 1 as a track grows older, as the noise in its averages does. `beats` is `demon.per_hz`.
    """
    background_db = lofar.background_db
    level_db = mean_db(lofar)
    steady_peak_db = grid.peak(lofar.steady_db)
    steady_mean_db = grid.mean(lofar.steady_db)
    low = grid.covering(MAINS_TOP_HZ)
    blanked_db = low.peak(_without_mains_db(lofar, low))
    off_mains_db = np.maximum(np.hstack([blanked_db, steady_peak_db[:, len(low.starts) :]]), background_db)
    shape_db = background_db - reference_db(lofar, grid)[:, None]
    steady_peak = contrast(steady_peak_db, background_db)
    second_db, variance, last_db, least_db = lofar.peaks_db.swapaxes(0, 1)
    beat_grid = axis(min(beats.shape[-1], grid.bins))
    beat, beat_level = beat_grid.peak(beats[..., : beat_grid.bins]).swapaxes(0, 1)
    features: dict[str, Floats] = {
        "peak": contrast(grid.peak(level_db), background_db),
        "steady peak": steady_peak,
        "steady mean": contrast(steady_mean_db, background_db),
        "peak off mains": contrast(off_mains_db, background_db),
        "shape": np.tanh(shape_db / SHAPE_DB),
        "unsteadiness": _compressed(grid.mean(level_db) - steady_mean_db),
        "heard": np.ones_like(shape_db),
        "age": age * np.ones_like(shape_db),
        "neighbours' peak": interferers.loudest(steady_peak) * interferers.present,
        "lead of peak": _compressed(interferers.lead(steady_peak_db)),
        "lead of background": _compressed(interferers.lead(background_db)),
        "second's peak": np.arcsinh(second_db / CONTRAST_DB),
        "second's spread": np.arcsinh(np.sqrt(variance) / CONTRAST_DB),
        "last peak": np.arcsinh(last_db / CONTRAST_DB),
        "least peak": np.arcsinh(least_db / CONTRAST_DB),
        **_line_channels(lofar, age, grid),
        "beat": beat,
        "beat level": beat_level,
    }
    out = np.zeros((len(age), len(FEATURE_CHANNELS), LOG_BINS), np.float32)
    for channel, name in enumerate(FEATURE_CHANNELS):
        out[:, channel, : features[name].shape[1]] = features[name]
    in_band = np.logical_or.accumulate((shape_db > DEAD_DB)[:, ::-1], axis=1)[:, ::-1]
    out[:, :, : len(grid.starts)] *= in_band[:, None]
    return out


def _line_channels(lofar: Lofar, age: Floats, grid: LogBins) -> dict[str, Floats]:
    """For each log bin: how many lines it holds, how sharp the sharpest is, and the spacing of any comb."""
    steady_db = lofar.steady_db
    noise_peak_db = lofar.background_db + (NOISE_PEAK_DB * age).astype(np.float32)
    rows, bins = np.divmod(np.flatnonzero(steady_db > grid.spread(noise_peak_db)), grid.bins)
    firsts = rows * grid.bins
    around = np.minimum(np.maximum(SKIRT_BINS[:, None] + bins, 0), grid.bins - 1)
    over_db = steady_db.take(firsts + bins) - steady_db.take(firsts + around)
    lines = np.flatnonzero(over_db.min(axis=0) > 0)
    rows = rows[lines]
    bins = bins[lines]
    cells = rows * len(grid.starts) + grid.holding(bins)

    gaps = np.where(rows[1:] == rows[:-1], bins[1:] - bins[:-1], np.nan).astype(np.float32)
    even = abs(gaps[1:] - gaps[:-1]) <= EVEN_BINS
    channels = np.zeros((3, lofar.background_db.size), np.float32)
    np.add.at(channels[0], cells, np.float32(1))
    np.maximum.at(channels[1], cells, np.minimum(over_db[0], over_db[-1])[lines])
    np.maximum.at(channels[2], cells[1:-1][even], gaps[1:][even] * STEP_HZ)
    count, sharpness_db, spacing_hz = channels.reshape(3, *lofar.background_db.shape)
    return {
        "lines": np.log1p(count),
        "sharpness": np.arcsinh(sharpness_db / CONTRAST_DB),
        "spacing": np.log1p(spacing_hz) / 2,
    }


def _compressed(difference_db: Floats) -> Floats:
    """Brings a difference of levels to about the size of the other feature channels."""
    return np.arcsinh(difference_db) / 2


def _without_mains_db(lofar: Lofar, grid: LogBins) -> Floats:
    """`steady_db` on `grid`, less BLANK_DB on the 50 or the 60 Hz series, whichever is stronger.

    Only lines off that series tell a generator from hum.
    """
    apart_hz = _apart_hz(grid.bins)
    nominals = len(NOMINAL_MAINS_HZ)
    steady_db = lofar.steady_db[:, : grid.bins]
    lines_db = np.maximum(steady_db - grid.spread(lofar.background_db + MAINS_LINE_DB), 0)

    # Score a comb at each of MAINS_HZ. Neighbouring combs often hit the same bins: take the middle one of the best.
    series_db = lines_db.take(MAINS_BINS, axis=1, mode="clip")
    scores = series_db.sum(axis=-1) * ((series_db[..., :LOW_ORDERS] > 0).sum(axis=-1) >= LEAST_MAINS_LINES)
    tied = scores == scores.max(axis=1, keepdims=True)
    best = (tied.cumsum(axis=1) >= tied.sum(axis=1, keepdims=True) / 2).argmax(axis=1)
    found = scores.any(axis=1)

    # Where no comb has enough lines, take exactly 50 or 60 Hz.
    nominal = (lines_db @ (apart_hz[:nominals] <= LINE_HZ).astype(np.float32).T).argmax(axis=1)
    series = np.where(found, nominals + best, nominal)

    # A loud line has a wider skirt, and so a wider blank.
    loudest_db = series_db[np.arange(len(best)), best].max(axis=1) * found
    reach_hz = np.maximum(LINE_HZ, 10 ** (loudest_db / SKIRT_DB))
    return np.where(apart_hz[series] <= reach_hz[:, None], steady_db - BLANK_DB, steady_db)


@cache
def _apart_hz(bins: int) -> Floats:
    """How far each bin is from a harmonic, less that harmonic's wander: of NOMINAL_MAINS_HZ, then of MAINS_HZ."""
    hz = np.arange(bins) * STEP_HZ
    mains_hz = np.r_[NOMINAL_MAINS_HZ, MAINS_HZ][:, None]
    off_hz = abs(hz - mains_hz * np.rint(hz / mains_hz))
    return np.where(hz < MAINS_TOP_HZ, off_hz - MAINS_WANDER * hz, np.inf).astype(np.float32)
