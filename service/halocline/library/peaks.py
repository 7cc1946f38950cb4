"""A contact's line spectrum: the peaks of its LOFAR spectrum, and the tracked lines that LOFAR cannot show."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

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
        return Peaks(*(values[rows] for values in self))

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
        noise_sd = RAYLEIGH_SD / np.sqrt(np.clip(seconds, 1, 2 * MEMORY_S))
        ripple_db = _ripple_db(lofar_db, noise_sd)
        in_beam = _peaks(lofar_db, ripple_db, noise_sd).away_from(foreign.hz, foreign.reach_hz)
        under_db = ripple_db.take(np.rint(found.hz / lofar.STEP_HZ).astype(int), mode="clip")
        least_db = FAINTEST_TRACKED_DB + TRACKED_CRESTS * under_db
        found = found._replace(levels_db=found.levels_db - under_db).at(np.flatnonzero(found.levels_db > least_db))
        found = in_beam.joined(found.away_from(in_beam.hz, 1 + 2 * in_beam.errors_hz))
    # Single precision is what a scan carries, so a contact matches alike aboard and ashore.
    hz, levels_db, errors_hz = (tuple(values.astype(np.float32).tolist()) for values in found.strongest())
    return LineSpectrum(band_hz=round(band_hz), peaks_hz=hz, levels_db=levels_db, errors_hz=errors_hz)


def _ripple_db(lofar_db: Floats, noise_sd: float) -> Floats:
    """How high the continuum's own crests stand at each bin: the lesser of two estimates.

    The depth of the troughs is too much where reflections cancel, and the upper quartile where lines crowd.
    """
    blocks = np.sort(np.pad(lofar_db, (0, -len(lofar_db) % BLOCK), "reflect").reshape(-1, BLOCK))
    sd_db = blocks[:, BLOCK // 2] - blocks[:, BLOCK // 6]  # a normal variable's median less its 16th percentile
    by_troughs_db = RIPPLE_SIGMAS * (sd_db - lofar.DB_PER_NEPER * noise_sd)
    crests_db = np.minimum(by_troughs_db, blocks[:, 3 * BLOCK // 4]).clip(0)
    middles = BLOCK * (np.arange(len(blocks)) + 0.5)
    return np.asarray(np.interp(np.arange(len(lofar_db)), middles, crests_db))


def _peaks(lofar_db: Floats, ripple_db: Floats, noise_sd: float) -> Peaks:
    """A peak that lies within a stronger one, or on a narrower one, is a part of it."""
    amplitude = np.exp(lofar_db / lofar.DB_PER_NEPER)
    ripple = np.exp(ripple_db / lofar.DB_PER_NEPER)
    found = Peaks.none()
    for width, least_ratio in WIDTHS.items():
        least = max(1 + SIGMAS * noise_sd / np.sqrt(max(width / BINS_PER_LOOK, 1)), least_ratio)
        found = found.joined(_peaks_of_width(amplitude, ripple, least, width).away_from(found.hz, np.array(width)))
    within = abs(found.hz[:, None] - found.hz) < np.maximum(found.errors_hz[:, None], found.errors_hz) * 2
    return found.at(np.flatnonzero(~(within & (found.levels_db > found.levels_db[:, None])).any(axis=1)))


def _peaks_of_width(amplitude: Floats, ripple: Floats, least: float, width: int) -> Peaks:
    smooth = uniform_filter1d(amplitude, width)
    half = max(width / 2, 1.2)
    bins = np.flatnonzero((smooth > least * ripple) & (smooth == maximum_filter1d(smooth, 2 * width + 3)))
    bins = bins[(bins >= max(LOWEST_HZ, (width - 1) / WIDEST)) & (bins < len(smooth) - 4 * half)]

    # A line stands over both of its sides. The edge of a filter does not.
    sides = np.sort(smooth.take(bins[:, None, None] + np.rint(half * SIDES).astype(int), mode="clip"))
    bins = bins[smooth[bins] > least * sides[..., SIDES.shape[1] // 2].max(axis=1)]

    # The frequency is the centroid of the power, out to where it has fallen to EDGE. Its spread gives the error.
    reach = 3 * width + 12
    steps = np.arange(-reach, reach + 1)
    around = bins[:, None] + steps
    low = smooth.take(around, mode="clip") < (1 + EDGE * (smooth[bins, None] - 1))
    ends = low.cumsum(axis=1)
    inside = (ends == ends[:, [reach]]) | ((ends == ends[:, [reach]] + 1) & low)
    power = (np.square(amplitude.take(around, mode="clip")) - 1).clip(0) * inside
    shares = power / power.sum(axis=1, keepdims=True)
    offsets = shares @ steps
    spread = np.sqrt((shares @ np.square(steps) - np.square(offsets) - HANN_VARIANCE).clip(0))
    levels_db = 10 * np.log10(np.square(smooth[bins] / ripple[bins]) - 1)
    return Peaks((bins + offsets) * lofar.STEP_HZ, levels_db, np.hypot(LEAST_ERROR_HZ, spread))
