"""A contact's line spectrum: the peaks of its LOFAR spectrum, and the tracked lines that LOFAR cannot show."""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats, Ints
from halocline.events import MAX_PEAKS, LineSpectrum
from halocline.narrowband.detector import LOWEST_HZ
from halocline.narrowband.tracker import Lines
from halocline.sonar import lofar
from halocline.sonar.spectra import MEMORY_S

STEP_S = 4
"""A contact's line spectrum is read this often."""
WIDTHS = {1: 1.5, 5: 1.7, 15: 2.0, 45: 2.3}
"""Peaks are looked for under averages of so many bins, since a machine whose speed wanders smears its high lines.
Each has the least ratio of a peak's amplitude to its sides', which grows because the sea's reflections make humps."""
WIDEST = 0.015
"""As a share of its frequency."""
SIGMAS = 5.5
"""A peak also stands over its sides by so many deviations of the noise."""
RAYLEIGH_SD = 0.38
"""Of one second's mean amplitude in noise, as a share of it."""
BINS_PER_LOOK = 2
"""Neighbouring bins share their noise under a Hann window."""
HANN_VARIANCE = 1 / 3
"""Of a steady tone's power over the bins, in Hz²."""
SIDES = np.outer([-1, 1], np.arange(2.5, 7.1, 0.75))
"""Where a peak's sides are read, in half widths."""
EDGE = 0.35
"""A peak ends where its amplitude over the background has fallen to this share."""
BLOCK = 256
RIPPLE_SIGMAS = 2.0
"""Reflections ripple a loud continuum. Levels count from so many deviations of that, measured over BLOCK bins."""
TRACKED_CRESTS = 3.5
FAINTEST_TRACKED_DB = -4.0
"""The line tracker follows the ripple's crests too. Its lines count from this level, plus so many times a crest's."""
LEAST_ERROR_HZ = 0.15
"""The deviation of a steady line's frequency."""


class Peaks(NamedTuple):
    hz: Floats
    levels_db: Floats
    errors_hz: Floats

    @classmethod
    def none(cls) -> "Peaks":
        return cls(*np.zeros((3, 0)))

    @classmethod
    def of(cls, spectrum: LineSpectrum) -> "Peaks":
        hz, levels_db, errors_hz = np.array([spectrum.peaks_hz, spectrum.levels_db, spectrum.errors_hz], float)
        return cls(hz, levels_db, errors_hz.clip(LEAST_ERROR_HZ))

    @property
    def strengths(self) -> Floats:
        """How much each counts: nothing at the threshold, where most are noise, and then by its level in dB."""
        return np.asarray((self.levels_db - 2).clip(0.5))

    def at(self, rows: Ints | Bools) -> "Peaks":
        return Peaks(self.hz[rows], self.levels_db[rows], self.errors_hz[rows])

    def strongest(self) -> "Peaks":
        """As many as a line spectrum holds, the strongest first."""
        return self.at(np.argsort(-self.levels_db, kind="stable")[:MAX_PEAKS])

    def coincide(self, other: "Peaks") -> Bools:
        """Shape (these, others): whether two are within two deviations of each other."""
        return np.asarray(abs(self.hz[:, None] - other.hz) < 2 * np.hypot(self.errors_hz[:, None], other.errors_hz))

    def joined(self, other: "Peaks") -> "Peaks":
        return Peaks(*map(np.concatenate, zip(self, other, strict=True)))

    def away_from(self, hz: Floats, reach_hz: Floats) -> "Peaks":
        apart = abs(self.hz[:, None] - hz) > reach_hz + 2 * self.errors_hz[:, None]
        return self.at(np.flatnonzero(apart.all(axis=1)))


def line_spectrum(lofar_db: Floats | None, seconds: int, own: Lines, foreign: Lines, band_hz: float) -> LineSpectrum:
    """`lofar_db` is None for a contact whose beam is mostly another's. `foreign` lines have leaked into the beam."""
    found = Peaks(own.hz, own.level_db, np.hypot(LEAST_ERROR_HZ, own.wander_hz))
    if lofar_db is not None:
        noise_sd = RAYLEIGH_SD / math.sqrt(min(max(seconds, 1), 2 * MEMORY_S))
        ripple_db = _ripple_db(lofar_db, noise_sd)
        in_beam = _peaks(lofar_db, ripple_db, noise_sd).away_from(foreign.hz, foreign.reach_hz)
        under_db = _between_blocks(ripple_db, np.rint(found.hz / lofar.STEP_HZ).astype(int))
        least_db = FAINTEST_TRACKED_DB + TRACKED_CRESTS * under_db
        found = found._replace(levels_db=found.levels_db - under_db).at(found.levels_db > least_db)
        found = in_beam.joined(found.away_from(in_beam.hz, 1 + 2 * in_beam.errors_hz))
    # Single precision is what a scan carries, so a contact matches alike aboard and ashore.
    hz, levels_db, errors_hz = (tuple(values.astype(np.float32).tolist()) for values in found.strongest())
    return LineSpectrum(band_hz=round(band_hz), peaks_hz=hz, levels_db=levels_db, errors_hz=errors_hz)


def _ripple_db(lofar_db: Floats, noise_sd: float) -> Floats:
    """How high the continuum's own crests stand in each BLOCK: the lesser of two estimates.

    The depth of the troughs is too much where reflections cancel, and the upper quartile where lines crowd.
    """
    blocks = np.sort(np.pad(lofar_db, (0, -len(lofar_db) % BLOCK), "reflect").reshape(-1, BLOCK))
    sd_db = blocks[:, BLOCK // 2] - blocks[:, BLOCK // 6]  # a normal variable's median less its 16th percentile
    by_troughs_db = RIPPLE_SIGMAS * (sd_db - lofar.DB_PER_NEPER * noise_sd)
    return np.asarray(np.minimum(by_troughs_db, blocks[:, 3 * BLOCK // 4]).clip(0))


def _between_blocks(values: Floats, bins: Ints) -> Floats:
    """At each bin, from a value for the middle of each BLOCK."""
    return np.asarray(np.interp(bins, BLOCK * (np.arange(len(values)) + 0.5), values))


def _peaks(lofar_db: Floats, ripple_db: Floats, noise_sd: float) -> Peaks:
    """A peak that lies within a stronger one, or on a narrower one, is a part of it."""
    amplitude = np.exp(lofar_db * (1 / lofar.DB_PER_NEPER))
    found = Peaks.none()
    for (width, least_ratio), smooth in zip(WIDTHS.items(), _averages(amplitude), strict=True):
        least = max(1 + SIGMAS * noise_sd / math.sqrt(max(width / BINS_PER_LOOK, 1)), least_ratio)
        bins = _crests(smooth, least, width)
        # Most wide crests are narrower peaks again, and are not worth measuring.
        bins = bins[(abs(bins[:, None] * lofar.STEP_HZ - found.hz) > width / 2 + 1).all(axis=1)]
        if not len(bins):
            continue
        ripple = np.exp(_between_blocks(ripple_db, bins) / lofar.DB_PER_NEPER)
        lines = _are_lines(smooth, bins, ripple, least, width)
        if lines.any():
            latest = _measured(amplitude, smooth, bins[lines], ripple[lines], width)
            found = found.joined(latest.away_from(found.hz, np.array(width)))
    within = abs(found.hz[:, None] - found.hz) < np.maximum(found.errors_hz[:, None], found.errors_hz) * 2
    return found.at(np.flatnonzero(~(within & (found.levels_db > found.levels_db[:, None])).any(axis=1)))


def _averages(amplitude: Floats) -> Iterator[Floats]:
    """The moving average over each of WIDTHS. Each is a mean of a few shifted copies of the one before."""
    margin = max(WIDTHS) // 2
    smooth = np.concatenate([amplitude[:margin][::-1], amplitude, amplitude[::-1][:margin]])
    yield amplitude
    for narrower, width in pairwise(WIDTHS):
        length = len(smooth) - (width - narrower)
        smooth = reduce(np.add, (smooth[at : at + length] for at in range(0, width, narrower))) * (narrower / width)
        yield smooth[margin - width // 2 :][: len(amplitude)]


def _crests(smooth: Floats, least: float, width: int) -> Ints:
    """The bins in which `smooth` is at least `least`, and the highest within a little more than its width."""
    first = math.ceil(max(LOWEST_HZ, (width - 1) / WIDEST))
    searched = smooth[first - 1 : math.ceil(len(smooth) - 4 * _half(width)) + 1]
    bins = first + np.flatnonzero(searched[1:-1] >= np.maximum(np.maximum(searched[:-2], searched[2:]), least))
    nearby = smooth.take(np.arange(-width - 1, width + 2)[:, None] + bins, mode="clip").max(axis=0)
    return np.asarray(bins[smooth[bins] == nearby])


def _are_lines(smooth: Floats, bins: Ints, ripple: Floats, least: float, width: int) -> Bools:
    """A line stands `least` times over the ripple, and over both of its sides. The edge of a filter does not."""
    sides = np.sort(smooth.take(np.rint(_half(width) * SIDES[:, None]).astype(int) + bins[:, None], mode="clip"))
    return np.asarray(smooth[bins] > least * np.maximum(sides[..., SIDES.shape[1] // 2].max(axis=0), ripple))


def _half(width: int) -> float:
    """In bins. A Hann window makes no peak narrower."""
    return max(width / 2, 1.2)


def _measured(amplitude: Floats, smooth: Floats, bins: Ints, ripple: Floats, width: int) -> Peaks:
    """The frequency is the centroid of the power, out to where it has fallen to EDGE. Its spread gives the error."""
    reach = 3 * width + 12
    steps = np.arange(-reach, reach + 1)
    around = bins[:, None] + steps
    low = smooth.take(around, mode="clip") < (1 + EDGE * (smooth[bins, None] - 1))
    ends = low.cumsum(axis=1, dtype=np.int16)
    ends -= ends[:, reach, None]
    inside = (ends == 0) | ((ends == 1) & low)
    power = np.maximum(np.square(amplitude.take(around, mode="clip")) - 1, 0) * inside
    shares = power / power.sum(axis=1, keepdims=True)
    offsets = shares @ steps
    spread = np.sqrt(np.maximum(shares @ np.square(steps) - np.square(offsets) - HANN_VARIANCE, 0))
    levels_db = 10 * np.log10(np.square(smooth[bins] / ripple) - 1)
    return Peaks((bins + offsets) * lofar.STEP_HZ, levels_db, np.hypot(LEAST_ERROR_HZ, spread))
