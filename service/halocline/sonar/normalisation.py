"""What LOFAR and DEMON share: a running mean, a log-frequency axis, and the background under a spectrum's lines."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from halocline.arrays import Floats, Ints

LINE_DB = 2.0
"""A point that stands this far over the first estimate of the background is left out of the second."""
CONTRAST_DB = 4
"""The networks read a line on a scale that is linear up to about this level, and logarithmic above it."""


@dataclass(frozen=True)
class LogBins:
    """Groups of neighbouring FFT bins: one each at the bottom, and a constant share of their frequency higher up."""

    starts: Ints
    widths: Ints

    @cached_property
    def bins(self) -> int:
        return int(self.starts[-1] + self.widths[-1])

    def mean(self, values: Floats) -> Floats:
        means: Floats = np.add.reduceat(values, self.starts, axis=-1) / self.widths.astype(np.float32)
        return means

    def peak(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts, axis=-1)

    def holding(self, bins: Ints) -> Ints:
        """The group that each of these FFT bins is in."""
        return self._groups[bins]

    def spread(self, values: Floats) -> Floats:
        """Each group's value, repeated for each of its FFT bins. Values of a longer axis are cut short."""
        return values[..., : len(self.widths)].repeat(self.widths, axis=-1)

    def covering(self, bins: int) -> "LogBins":
        """The lowest groups, which hold so many FFT bins."""
        count = self.starts.searchsorted(bins)
        return LogBins(self.starts[:count], self.widths[:count])

    @cached_property
    def _groups(self) -> Ints:
        return np.arange(len(self.widths)).repeat(self.widths)


@cache
def log_bins(bins: int, per_e_fold: int) -> LogBins:
    """The whole log-frequency bins within `bins`. A longer axis begins with the same ones."""
    # Edge k lies at FFT bin n (exp(k / n) - 1), with n = per_e_fold.
    count = int(per_e_fold * np.log1p(bins / per_e_fold))
    edges = np.rint(per_e_fold * np.expm1(np.arange(count + 1) / per_e_fold)).astype(np.intp)
    return LogBins(edges[:-1], np.diff(edges))


def running_mean(past: Floats, latest: Floats, weight: Floats) -> Floats:
    """The exponential average: y + weight (x - y)."""
    mean = latest - past
    mean *= weight
    mean += past
    return mean


def split_window(level_db: Floats, reach: int, gap: int) -> Floats:
    """The background along the last axis, by the two-pass split window, or TPSW (Section 2.1.2).

    Each point gets the mean of those more than `gap` and at most `reach` away, so that a line does not lift its own
    background. The second pass leaves out the lines that the first one found.
    """
    first = _split_mean(level_db, reach, gap)
    return _split_mean(np.where(level_db > first + LINE_DB, first + LINE_DB / 2, level_db), reach, gap)


def contrast(level_db: Floats, background_db: Floats) -> Floats:
    """A level over its background, as the networks read it."""
    return np.arcsinh((level_db - background_db) / CONTRAST_DB)


def _split_mean(values: Floats, reach: int, gap: int) -> Floats:
    count = values.shape[-1]
    sums = np.zeros((*values.shape[:-1], count + 1))
    values.astype(float).cumsum(axis=-1, out=sums[..., 1:])
    limits, sizes = _windows(count, reach, gap)
    ends = sums.take(limits, axis=-1)
    means: Floats = (ends[..., 1, :] - ends[..., 0, :] + ends[..., 3, :] - ends[..., 2, :]) / sizes
    return means.astype(np.float32)


@cache
def _windows(count: int, reach: int, gap: int) -> tuple[Ints, Floats]:
    limits = np.add.outer([-reach, -gap, gap + 1, reach + 1], np.arange(count)).clip(0, count)
    return limits, np.maximum(limits[1] - limits[0] + limits[3] - limits[2], 1.0)
