"""Estimates with their 95% intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

RESAMPLES = 10_000


@dataclass(frozen=True)
class Estimate:
    """All three are NaN when there is nothing to count."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return "none" if np.isnan(self.value) else f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def share(hits: int, total: int) -> Estimate:
    """Wilson's interval, for independent samples."""
    low, high = stats.binomtest(hits, total).proportion_ci(method="wilson")
    return Estimate(hits / total, float(low), float(high))


def ratio(parts: ArrayLike, wholes: ArrayLike = 1) -> Estimate:
    """sum(parts) / sum(wholes), by a percentile bootstrap over whole trials: the seconds of one are not independent.

    With the differences between two methods as the parts, the interval is a paired one.
    """
    pairs = np.column_stack(np.broadcast_arrays(parts, wholes)).astype(float)
    part, whole = pairs.sum(axis=0)
    if not whole:
        return Estimate(np.nan, np.nan, np.nan)
    drawn = np.random.default_rng(0).multinomial(len(pairs), np.full(len(pairs), 1 / len(pairs)), RESAMPLES) @ pairs
    drawn = drawn[drawn[:, 1] > 0]
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], (0.025, 0.975))
    return Estimate(float(part / whole), float(low), float(high))


def rate(count: int, exposure: float) -> Estimate:
    """Garwood's exact interval, for events that come independently."""
    low = stats.gamma.ppf(0.025, count) if count else 0
    return Estimate(count / exposure, float(low / exposure), float(stats.gamma.ppf(0.975, count + 1) / exposure))
