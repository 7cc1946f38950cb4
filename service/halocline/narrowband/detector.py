"""Finds lines by track-before-detect: a likelihood ratio for each bin and beam, carried on from second to second.

It is the Shiryaev-Roberts statistic Λ ← (TΛ + 1) L, where L is this second's likelihood ratio and T lets a line drift
to the next bin or beam. In noise a cell passes a threshold A at most once in A seconds, whatever the level of the sea.
A line is integrated for as long as it takes: a loud one for a second, and a faint one for minutes.
Bins are 1 Hz apart from 0 Hz, so a bin's number is its frequency.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats, Ints
from halocline.narrowband.whitening import LOOKS, Whitened

FAINTEST = 0.45
"""The ratio is that for a line of this power over the noise in its beam, which takes about two minutes to confirm."""
THRESHOLD = np.exp(np.float32(12))
MOST_RATIO = np.exp(np.float32(16))
"""Of Λ. A cell that passes the threshold starts a tentative line."""
LEAST_DRIFT = 0.005
DRIFT_PER_HZ = 1e-5
MOST_DRIFT = 0.3
"""The chance in each second that a line moves up a bin, and the same down."""
TURN = 0.01
"""The same, for the next beam to each side."""
MOVE_S = 4
"""In the beams, T is applied this often, for all those seconds. The lines that need a beam are low, and move slowly."""
LOWEST_HZ = 20
"""Below this lie swell, flow noise and the bend of a high-pass filter."""
PEAK = np.arange(-2, 3)
"""The bins about a line that a Hann window spreads it over."""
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

    @cached_property
    def dimensions(self) -> Floats:
        """Of the noise that each column sums."""
        dimensions = np.ones(1 + self.beams.shape[1], np.float32)
        dimensions[0] = self.whitened.elements
        return dimensions

    def at(self, bins: Ints) -> Floats:
        """Shape (bins, columns). A beam reads 0 where it does not reach."""
        powers = np.zeros((len(bins), len(self.dimensions)), np.float32)
        powers[:, 0] = self.whitened.energy[bins]
        reached = bins < len(self.beams)
        powers[reached, 1:] = self.beams[bins[reached]]
        return powers

    def along(self, bins: Ints, columns: Ints) -> Floats:
        """`bins` has the shape (count, lines), and each line has its column."""
        powers = self.whitened.energy.take(bins, mode="clip")
        (lines,) = columns.nonzero()
        if len(lines):
            powers[:, lines] = self.beams[bins[:, lines].clip(0, len(self.beams) - 1), columns[lines] - 1]
        return powers


class Candidates(NamedTuple):
    bins: Ints
    columns: Ints
    scores: Floats


def log_ratio_terms(snr: Floats, dimensions: Floats | float) -> tuple[Floats, Floats]:
    """a and b of log L = a x - b, for a line against noise.

    A mean x of n exponential powers, each with the SNR ρ, has a = n ρ / (1 + ρ) and b = n log(1 + ρ).
    """
    each = snr / dimensions
    looks = LOOKS * dimensions
    return looks * each / (1 + each), looks * np.log1p(each)


def faintest(dimensions: Floats | float) -> Floats:
    """The SNR at which a sum over so many dimensions gathers evidence as fast as a beam does at FAINTEST."""
    return np.asarray(FAINTEST * np.sqrt(dimensions, dtype=np.float32))


class LineDetector:
    def __init__(self, bins: int, beam_bins: int, beams: int) -> None:
        drift = LEAST_DRIFT + DRIFT_PER_HZ * np.arange(bins, dtype=np.float32)
        self._by_energy = _Cells(drift, columns=1, move_s=1)
        self._by_beam = _Cells(drift[:beam_bins], beams, MOVE_S)

    def push(self, powers: Powers, taken: Ints, most: int) -> Candidates:
        """Up to `most` new lines, away from the bins that tracked lines have `taken`."""
        whitened = powers.whitened
        energy = whitened.energy
        bins = self._by_energy.advance(energy[:, None], whitened.elements, taken)
        beam_bins = self._by_beam.advance(powers.beams, 1, taken)
        best = self._by_energy.ratios[:, 0]
        if len(beam_bins):
            best = best.copy()
            best[beam_bins] = np.maximum(best[beam_bins], self._by_beam.ratios[beam_bins].max(axis=1))
            (bins,) = (best > THRESHOLD).nonzero()
        bins = bins[(bins >= LOWEST_HZ) & (bins < len(best) - 1)]
        if len(bins):
            loud = (energy[bins] > LOUD) & _is_narrow(energy, bins)
            bins = bins[loud | _is_narrow(whitened.mean_energy, bins)]
        if not len(bins):
            return Candidates(bins, bins, np.zeros(0))

        # Loud lines all reach the most that Λ may be, so the energy says which bin holds the peak.
        height = np.zeros(len(best), np.float32)
        height[bins] = np.log(best[bins]) * (energy[bins] + whitened.mean_energy[bins])
        bins = bins[height[bins] == height.take(bins + PEAK[:, None], mode="clip").max(axis=0)]
        bins = bins[np.argsort(-height[bins])[:most]]

        columns = np.zeros(len(bins), int)
        by_beam = best[bins] > self._by_energy.ratios[bins, 0]
        if by_beam.any():
            columns[by_beam] = 1 + self._by_beam.ratios[bins[by_beam]].argmax(axis=1)
        return Candidates(bins, columns, np.log(best[bins]))


class _Cells:
    """Λ, with the shape (bins, columns). There are many cells, so all is done in place."""

    def __init__(self, drift: Floats, columns: int, move_s: int) -> None:
        self.ratios: Floats = np.zeros((len(drift), columns), np.float32)
        self._scratch = np.empty_like(self.ratios)
        self._drift = np.minimum(move_s * drift, MOST_DRIFT)[:, None]
        self._move_s = move_s
        self._seconds = 0

    def advance(self, powers: Floats, dimensions: int, taken: Ints) -> Ints:
        """Gives the bin of each cell that is over the threshold."""
        ratios = self.ratios
        if not ratios.size:
            return np.zeros(0, int)
        self._seconds += 1
        if self._seconds % self._move_s == 0:
            self._move()
        ratios += 1
        slope, offset = log_ratio_terms(faintest(dimensions), dimensions)
        latest = np.multiply(powers, slope, out=self._scratch)
        latest -= offset
        with np.errstate(over="ignore"):  # what is infinite is over the threshold, and is cut down below
            ratios *= np.exp(latest, out=latest)
        ratios[taken[taken < len(ratios)]] = 0
        cells = ratios.ravel()
        (over,) = (cells > THRESHOLD).nonzero()
        cells[over] = np.minimum(cells[over], MOST_RATIO)
        return np.asarray(over // ratios.shape[1])

    def _move(self) -> None:
        """T: between each two neighbouring cells flows a share of their difference."""
        ratios = self.ratios
        flow = np.subtract(ratios[1:], ratios[:-1], out=self._scratch[1:])
        flow *= self._drift[:-1]
        ratios[:-1] += flow
        ratios[1:] -= flow
        if ratios.shape[1] > 1:
            flow = np.subtract(np.roll(ratios, -1, axis=1), ratios, out=self._scratch)
            flow *= self._move_s * TURN
            ratios += flow
            ratios -= np.roll(flow, 1, axis=1)


def _is_narrow(energy: Floats, bins: Ints) -> Bools:
    sides = energy.take(bins[:, None, None] + SIDES, mode="clip")
    sides.sort()
    below, above = sides[..., SIDES.shape[1] // 2].T
    return np.asarray(np.maximum(below, above) - 1 < SIDE_SHARE * (energy[bins] - 1))
