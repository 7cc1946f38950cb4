"""Which lines come from one machine: they are harmonics or sidebands, or they wander together."""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats, Ints
from halocline.narrowband.tracker import Lines

HIGHEST_ORDER = 6
HARMONIC_HZ = 0.15
"""A harmonic lies within this much, times its order, of a whole multiple."""
NEAR_OCTAVES = 0.15
"""Lines that are closer meet the same errors of an array."""
SIDEBAND_HZ = 0.5
"""Two sidebands lie evenly about their carrier to within so much."""
LEAST_WANDER_S = 10
WANDER_OVER_NOISE = 3.0
"""Two lines are compared once they have so long in common, and vary by so many times their measuring noise."""
UNSHARED = 0.08
"""The most of their wander, in variance, that two lines of one machine do not share."""


class Ties(NamedTuple):
    """Each has the shape (lines, lines)."""

    harmonic: Bools
    together: Bools

    @property
    def kin(self) -> Bools:
        return self.harmonic | self.together


def ties(lines: Lines) -> Ties:
    return Ties(harmonic(lines.hz, lines.hz), wander_together(lines.history_hz))


def kin(lines: Lines) -> Bools:
    """Shape (lines, lines). No line is its own kin, and only sure lines have any."""
    (rows,) = lines.sure.nonzero()
    return _among(rows, ties(lines[rows]).kin, len(lines))


def near(hz: Floats, others_hz: Floats) -> Bools:
    return np.asarray(abs(np.log2(hz)[:, None] - np.log2(others_hz)) < NEAR_OCTAVES)


def harmonic(hz: Floats, others_hz: Floats) -> Bools:
    """Shape (hz, others_hz): whether either is a whole multiple of the other."""
    hz = hz.astype(np.float32)
    others_hz = others_hz.astype(np.float32)
    lower_hz = np.minimum.outer(hz, others_hz)
    higher_hz = np.maximum.outer(hz, others_hz)
    orders = np.rint(higher_hz / lower_hz)
    return np.asarray((orders > 1) & (orders <= HIGHEST_ORDER) & (abs(higher_hz / orders - lower_hz) < HARMONIC_HZ))


def sidebands(hz: Floats, reach: float) -> Bools:
    """Whether line j is a sideband of line i: it lies within `reach` of it, as a share, opposite another."""
    mirrored_hz = 2 * hz[:, None] - hz
    ordered_hz = np.sort(hz)
    above = np.searchsorted(ordered_hz, mirrored_hz - SIDEBAND_HZ).clip(max=len(hz) - 1)
    apart_hz = abs(hz[:, None] - hz)
    paired = abs(ordered_hz[above] - mirrored_hz) < SIDEBAND_HZ
    return np.asarray(paired & (apart_hz > 0) & (apart_hz < reach * hz[:, None]))


def wander_together(history_hz: Floats) -> Bools:
    """A change of speed, or a Doppler shift, moves all of a machine's lines by the same share u of their frequency."""
    shares = (history_hz / history_hz[:, -1:] - 1).astype(np.float32)
    # Noise is what a line does from one second to the next: a second difference has 6 times its variance.
    bends = shares[:, 2:] - 2 * shares[:, 1:-1] + shares[:, :-2]
    known = np.isfinite(shares)
    shares[~known] = 0
    bends[~known[:, :-2]] = 0
    counts = known.sum(axis=1, dtype=np.float32)
    least_variances = WANDER_OVER_NOISE**2 * np.vecdot(bends, bends) / (6 * counts)
    # Most lines move too little in their whole history to do so in any part of it.
    squares = np.vecdot(shares, shares) - np.square(shares.sum(axis=1)) / counts
    (rows,) = ((counts >= LEAST_WANDER_S) & (squares > LEAST_WANDER_S * least_variances)).nonzero()
    shares = shares[rows]
    known = known[rows].astype(np.float32)

    # Over the seconds that each pair has in common: var uᵢ, and cov(uᵢ, uⱼ).
    seconds = known @ known.T
    means = shares @ known.T / seconds
    variances = np.square(shares) @ known.T / seconds - np.square(means)
    covariances = shares @ shares.T / seconds - means * means.T
    wanders = variances > least_variances[rows, None]
    np.fill_diagonal(wanders, False)
    both = variances + variances.T
    return _among(rows, wanders & wanders.T & (both - 2 * covariances < UNSHARED * both), len(history_hz))


def _among(rows: Ints, pairs: Bools, lines: int) -> Bools:
    """Pairs of some rows, as pairs of all the lines."""
    firsts, seconds = pairs.nonzero()
    related = np.zeros((lines, lines), bool)
    related[rows[firsts], rows[seconds]] = True
    return related
