"""A contact's line spectrum: the peaks of its LOFAR spectrum, and the tracked lines that LOFAR cannot show."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from halocline.arrays import Bools, Floats, Ints
from halocline.events import MAX_PEAKS, LineSpectrum
from halocline.narrowband.tracker import Lines
from halocline.sonar import lofar
from halocline.sonar.spectra import MEMORY_S

STEP_S = 4
"""A contact's line spectrum is read this often."""
WIDTHS = (1, 5, 15, 45)
"""Peaks are looked for under averages of so many bins, since a machine whose speed wanders smears its high lines."""
WIDEST = 0.015
"""As a share of its frequency. Anything wider is a hump, which the sea's reflections make as well."""
SIGMAS = 5.5
LEAST_RATIO = 1.5
"""A peak's amplitude stands over its sides by so many deviations of the noise, and by this ratio at least."""
RAYLEIGH_SD = 0.38
"""Of one second's mean amplitude in noise, as a share of it."""
BINS_PER_LOOK = 2
"""Neighbouring bins share their noise under a Hann window."""
BLOCK = 256
"""The noise's deviation is measured over so many bins. A looped or a throbbing sound averages out slowly."""
QUARTILE_SD = 0.45
"""A quarter of the differences between two normal variables are under this many deviations of one."""
SIDES = np.outer([-1, 1], np.arange(2.5, 7.1, 0.75))
"""Where a peak's sides are read, in half widths."""
LEAST_ERROR_HZ = 0.15


class Peaks(NamedTuple):
    hz: Floats
    levels_db: Floats
    errors_hz: Floats

    @classmethod
    def of(cls, spectrum: LineSpectrum) -> "Peaks":
        return cls(np.array(spectrum.peaks_hz), np.array(spectrum.levels_db), np.array(spectrum.errors_hz))

    def at(self, rows: Ints | Bools) -> "Peaks":
        return Peaks(*(values[rows] for values in self))

    def joined(self, other: "Peaks") -> "Peaks":
        return Peaks(*map(np.concatenate, zip(self, other, strict=True)))

    def away_from(self, hz: Floats, reach_hz: Floats) -> "Peaks":
        return self.at((abs(self.hz[:, None] - hz) > reach_hz + 2 * self.errors_hz[:, None]).all(axis=1))


def line_spectrum(lofar_db: Floats | None, seconds: int, own: Lines, foreign: Lines, band_hz: float) -> LineSpectrum:
    """`lofar_db` is None for a contact whose beam is mostly another's. `foreign` lines have leaked into the beam."""
    found = Peaks(own.hz, own.level_db, np.hypot(LEAST_ERROR_HZ, own.wander_hz))
    if lofar_db is not None:
        in_beam = peaks(lofar_db, seconds).away_from(foreign.hz, foreign.reach_hz)
        found = in_beam.joined(found.away_from(in_beam.hz, 1 + 2 * in_beam.errors_hz))
    strongest = found.at(np.argsort(-found.levels_db)[:MAX_PEAKS])
    # Single precision is what a scan carries, so a contact matches alike aboard and ashore.
    hz, levels_db, errors_hz = (tuple(values.astype(np.float32).tolist()) for values in strongest)
    return LineSpectrum(band_hz=round(band_hz), peaks_hz=hz, levels_db=levels_db, errors_hz=errors_hz)


def peaks(lofar_db: Floats, seconds: int) -> Peaks:
    """`lofar_db` is the level over the background, averaged over the last of `seconds`. Narrow peaks come first."""
    amplitude = np.exp(lofar_db / lofar.DB_PER_NEPER)
    noise_sd = np.maximum(_measured_sd(lofar_db), RAYLEIGH_SD / np.sqrt(np.clip(seconds, 1, 2 * MEMORY_S)))
    found = _peaks_of_width(amplitude, noise_sd, WIDTHS[0])
    for width in WIDTHS[1:]:
        found = found.joined(_peaks_of_width(amplitude, noise_sd, width).away_from(found.hz, np.array(width)))
    return found


def _measured_sd(lofar_db: Floats) -> Floats:
    """For each bin, the noise's deviation as a share of its amplitude."""
    steps = abs(lofar_db - np.roll(lofar_db, 2 * BINS_PER_LOOK)) / lofar.DB_PER_NEPER
    blocks = np.pad(steps, (0, -len(steps) % BLOCK), "reflect").reshape(-1, BLOCK)
    return np.repeat(np.partition(blocks, BLOCK // 4)[:, BLOCK // 4], BLOCK)[: len(steps)] / QUARTILE_SD


def _peaks_of_width(amplitude: Floats, noise_sd: Floats, width: int) -> Peaks:
    smooth = uniform_filter1d(amplitude, width)
    half = max(width / 2, 1.2)
    least = np.maximum(1 + SIGMAS * noise_sd / np.sqrt(max(width / BINS_PER_LOOK, 1)), LEAST_RATIO)
    bins = np.flatnonzero((smooth > least) & (smooth == maximum_filter1d(smooth, 2 * width + 3)))
    bins = bins[(bins >= max(lofar.LOWEST_LINE_HZ, (width - 1) / WIDEST)) & (bins < len(smooth) - 4 * half)]

    # A line stands over both of its sides. The edge of a filter does not.
    sides = np.sort(smooth.take(bins[:, None, None] + np.rint(half * SIDES).astype(int), mode="clip"))
    floor = sides[..., SIDES.shape[1] // 2].max(axis=1)
    clear = smooth[bins] > least[bins] * floor
    bins = bins[clear]
    floor = floor[clear]

    # The frequency is the centroid of the power over the floor. Its spread, less the window's own, gives the error.
    steps = np.arange(-width - 1, width + 2)
    excess = (np.square(amplitude.take(bins[:, None] + steps, mode="clip") / floor[:, None]) - 1).clip(0)
    shares = excess / excess.sum(axis=1, keepdims=True)
    offsets = shares @ steps
    spread = np.sqrt((shares @ np.square(steps) - np.square(offsets) - 1 / 3).clip(0))
    levels_db = 10 * np.log10(np.square(smooth[bins]) - 1)
    return Peaks((bins + offsets) * lofar.STEP_HZ, levels_db + 5 * np.log10(width), np.hypot(LEAST_ERROR_HZ, spread))
