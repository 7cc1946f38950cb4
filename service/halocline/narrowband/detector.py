"""Finds lines by track-before-detect: a likelihood ratio for each bin and beam, carried on from second to second.

It is the Shiryaev-Roberts statistic Λ ← (TΛ + 1) L, where L is this second's likelihood ratio and T lets a line drift
to the next bin or beam. In noise a cell passes a threshold A at most once in A seconds, whatever the level of the sea.
A line is integrated for as long as it takes: a loud one for a second, and a faint one for minutes.
Bins are 1 Hz apart from 0 Hz, so a bin's number is its frequency.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from halocline.arrays import Bools, Floats, Ints
from halocline.narrowband.whitening import LOOKS, Whitened

FAINTEST = 0.45
"""The ratio is that for a line of this power over the noise in its beam, which takes about two minutes to confirm."""
THRESHOLD = 12.0
MOST_LOG_RATIO = 16.0
"""Of log Λ. A cell that passes the threshold starts a tentative line."""
LEAST_DRIFT = 0.005
DRIFT_PER_HZ = 1e-5
MOST_DRIFT = 0.3
"""The chance in each second that a line moves up a bin, and the same down."""
TURN = 0.01
"""The same, for the next beam to each side."""
LOWEST_HZ = 20
"""Below this lie swell, flow noise and the bend of a high-pass filter."""
SIDES = np.outer([-1, 1], np.arange(3, 8))
SIDE_SHARE = 0.5
"""The bins to each side of a line have at most this share of its excess. A hump or a loud line's skirt has more."""
LOUD = 4.0
"""A line of this energy is judged on one second, since it may sweep too fast to stand out of a mean."""


@dataclass(frozen=True)
class Powers:
    """One second's, over the noise. Column 0 is the energy of all elements, and the rest are beams."""

    whitened: Whitened
    beams: Floats
    """Shape (bins, beams), on true bearings. They reach up only so far in frequency."""

    @property
    def dimensions(self) -> Floats:
        """Of the noise that each column sums."""
        return np.append(self.whitened.elements, np.ones(self.beams.shape[1]))

    def at(self, bins: Ints) -> Floats:
        """Shape (bins, columns). A beam reads 0 where it does not reach."""
        beams = self.beams.take(bins, axis=0, mode="clip") * (bins < len(self.beams))[:, None]
        return np.column_stack([self.whitened.energy[bins], beams])

    def along(self, bins: Ints, columns: Ints) -> Floats:
        """Each row of `bins` in one column."""
        powers = self.whitened.energy.take(bins, mode="clip")
        rows = np.flatnonzero(columns)
        powers[rows] = self.beams[bins[rows].clip(0, len(self.beams) - 1), columns[rows, None] - 1]
        return powers


class Candidates(NamedTuple):
    bins: Ints
    columns: Ints
    scores: Floats


def log_ratio(powers: Floats, snr: Floats | float, dimensions: Floats | float) -> Floats:
    """Of a line against noise. A mean of n exponential powers has log L = n (x ρ / (1 + ρ) - log(1 + ρ))."""
    each = np.asarray(snr / dimensions, np.float32)
    looks = np.asarray(LOOKS * dimensions, np.float32)
    return np.asarray(powers * (looks * each / (1 + each)) - looks * np.log1p(each))


def faintest(dimensions: Floats | float) -> Floats:
    """The SNR at which a sum over so many dimensions gathers evidence as fast as a beam does at FAINTEST."""
    return np.asarray(FAINTEST * np.sqrt(dimensions))


class LineDetector:
    def __init__(self, bins: int, beam_bins: int, beams: int) -> None:
        self._by_energy: Floats = np.zeros((bins, 1), np.float32)
        self._by_beam: Floats = np.zeros((beam_bins, beams), np.float32)
        self._drift = np.minimum(LEAST_DRIFT + DRIFT_PER_HZ * np.arange(bins, dtype=np.float32), MOST_DRIFT)[:, None]

    def push(self, powers: Powers, taken: Ints, most: int) -> Candidates:
        """Up to `most` new lines, away from the bins that tracked lines have `taken`."""
        whitened = powers.whitened
        self._advance(self._by_energy, whitened.energy[:, None], whitened.elements, taken)
        self._advance(self._by_beam, powers.beams, 1, taken)
        best = self._by_energy[:, 0].copy()
        reach = len(self._by_beam)
        rows = np.flatnonzero(self._by_beam > np.float32(np.exp(THRESHOLD))) // max(self._by_beam.shape[1], 1)
        best[rows] = np.maximum(best[rows], self._by_beam[rows].max(axis=1, initial=0))

        bins = np.flatnonzero(best > np.exp(THRESHOLD))
        bins = bins[(bins >= LOWEST_HZ) & (bins < len(best) - 1)]
        loud = (whitened.energy[bins] > LOUD) & _is_narrow(whitened.energy, bins)
        bins = bins[loud | _is_narrow(whitened.mean_energy, bins)]
        # Loud lines all reach the most that Λ may be, so the energy says which bin holds the peak.
        height = np.zeros_like(best)
        height[bins] = np.log(best[bins]) * (whitened.energy[bins] + whitened.mean_energy[bins])
        bins = bins[height[bins] == maximum_filter1d(height, 2 * SIDES[1, 0] - 1)[bins]]
        bins = bins[np.argsort(-height[bins])[:most]]

        columns = np.zeros(len(bins), int)
        by_beam = (bins < reach) & (best[bins] > self._by_energy[bins, 0])
        if by_beam.any():
            columns[by_beam] = 1 + self._by_beam[bins[by_beam]].argmax(axis=1)
        return Candidates(bins, columns, np.log(best[bins]))

    def _advance(self, ratios: Floats, powers: Floats, dimensions: int, taken: Ints) -> None:
        if not ratios.size:
            return
        flow = np.diff(ratios, axis=0)
        flow *= self._drift[: len(flow)]
        ratios[:-1] += flow
        ratios[1:] -= flow
        if ratios.shape[1] > 1:
            flow = np.roll(ratios, -1, axis=1) - ratios
            flow *= TURN
            ratios += flow
            ratios -= np.roll(flow, 1, axis=1)
        ratios += 1
        latest = log_ratio(powers, faintest(dimensions), dimensions)
        ratios *= np.exp(np.minimum(latest, MOST_LOG_RATIO, out=latest), out=latest)
        np.minimum(ratios, np.float32(np.exp(MOST_LOG_RATIO)), out=ratios)
        ratios[taken[taken < len(ratios)]] = 0


def _is_narrow(energy: Floats, bins: Ints) -> Bools:
    sides = np.sort(energy.take(bins[:, None, None] + SIDES, mode="clip"))[..., SIDES.shape[1] // 2].max(axis=1)
    return np.asarray(sides - 1 < SIDE_SHARE * (energy[bins] - 1))
