"""One signature from the line spectra of one pass."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
from scipy.ndimage import median_filter

from halocline.arrays import Bools
from halocline.errors import InputError
from halocline.events import LineSpectrum
from halocline.library.file import Signature
from halocline.library.peaks import STEP_S, Peaks
from halocline.library.search import Index
from halocline.library.spectrum import Spectrum, is_hum

LEAST_LINES = 3
"""One line fits any other at some speed, and many craft have a line with its second harmonic."""
LEARNT_S = 120
"""So much of a pass is averaged, about the moment at which its lines are strongest."""
SMOOTHED = 5
"""That moment is found by a median over so many spectra, which a call or a ping does not fill."""
LEAST_STRENGTH = 0.4
"""Of a spectrum that is averaged, as a share of the strongest one's."""
LEAST_ALIKE = 0.25
"""It must also have this share of the strongest one's lines."""
LEAST_SEEN = 0.4
"""A line is kept if it is in this share of those spectra. Calls and the sea's reflections come and go."""
ALWAYS = 0.75
"""A line of the background is in this share of all the spectra, at one frequency."""
GONE = 0.35
"""The craft is away while the other lines have less than this share of their usual strength."""
STEADY_DB = 2.5
"""A line of the background is then weaker by less than this."""


def signature(spectra: Sequence[LineSpectrum], source: str, learnt: datetime) -> Signature:
    """Raises for sound that has too few lines. `source` names the file or the contact."""
    lines = _lines([Spectrum(each) for each in spectra]) if spectra else Peaks.none()
    count = np.count_nonzero(~is_hum(lines))
    if count < LEAST_LINES:
        raise InputError(
            f"{source} has {count} steady line(s) besides mains hum, and {LEAST_LINES} are needed to tell "
            "a craft from others. Learn it from a closer or a longer pass, at a steady speed."
        )
    band_hz = max(each.band_hz for each in spectra)
    return Signature(learnt=learnt, source=source, band_hz=band_hz, lines=np.column_stack(lines).round(2).tolist())


def _lines(heard: list[Spectrum]) -> Peaks:
    """At the speed at which the craft is heard best, and at their mean levels, without the background's."""
    strengths = np.array([each.peaks.strengths[~each.hum].sum() for each in heard])
    middle = int(np.lexsort([strengths, median_filter(strengths, SMOOTHED, mode="mirror")])[-1])
    best = heard[middle]
    if best.hum.all():
        return best.peaks
    near = abs(np.arange(len(heard)) - middle) * STEP_S <= LEARNT_S / 2
    index = Index([best])
    strong = np.flatnonzero(near & (strengths >= LEAST_STRENGTH * strengths[middle]))
    aligned = [each for row in strong if (each := _aligned(index, heard[row])) is not None]
    lines = _merged(aligned or [best.peaks])
    return lines.at(~_is_background(lines, heard)).strongest()


def _aligned(index: Index, heard: Spectrum) -> Peaks | None:
    """As they would be at the speed and the level of the index's one signature. None if they are another craft's."""
    best = index.signatures[0].peaks
    rows = index.fits(heard)[0].rows
    found = rows >= 0
    if best.strengths[found].sum() < LEAST_ALIKE * best.strengths[~index.signatures[0].hum].sum():
        return None
    hz, levels_db, errors_hz = heard.peaks
    # A line moves as does the nearest one that both have.
    nearest = abs(hz[:, None] - hz[rows[found]]).argmin(axis=1)
    factors = (best.hz[found] / hz[rows[found]])[nearest]
    gain_db = np.median(best.levels_db[found] - levels_db[rows[found]])
    return Peaks(hz * factors, levels_db + gain_db, errors_hz)


def _merged(aligned: list[Peaks]) -> Peaks:
    """Peaks at one frequency are one line. Its amplitude is their mean, with zero for each spectrum that lacks it."""
    every = Peaks(*map(np.concatenate, zip(*aligned, strict=True)))
    together = every.coincide(every)
    left = np.ones(len(every.hz), bool)
    lines = []
    for row in np.argsort(-together.sum(axis=1), kind="stable"):
        same = together[row] & left
        if left[row] and same.sum() >= LEAST_SEEN * len(aligned):
            hz, levels_db, errors_hz = every.at(same)
            level_db = 20 * np.log10(np.sum(10 ** (levels_db / 20)) / max(len(aligned), len(hz)))
            lines.append((np.median(hz), level_db, np.median(errors_hz)))
            left &= ~same
    return Peaks(*np.array(lines).reshape(-1, 3).T)


def _is_background(lines: Peaks, heard: list[Spectrum]) -> Bools:
    """Lines that keep their place and their level while the craft is away, before or after its pass."""
    heard = heard[1:]  # the first is too short an average to compare
    if not heard:
        return np.zeros(len(lines.hz), bool)
    same = [lines.coincide(each.peaks) for each in heard]
    steady = np.mean([each.any(axis=1) for each in same], axis=0) > ALWAYS
    pairs = list(zip(heard, same, strict=True))
    rest = np.array([each.peaks.strengths[~rows[steady].any(axis=0)].sum() for each, rows in pairs])
    away = rest < GONE * np.percentile(rest, 75)
    if away.sum() < 2 or lines.strengths[~steady].sum() < LEAST_ALIKE * lines.strengths[~is_hum(lines)].sum():
        return np.zeros(len(steady), bool)
    levels_db = np.array([np.max(rows * each.peaks.levels_db, axis=1, initial=0) for each, rows in pairs])
    return np.asarray(steady & (levels_db[away].mean(axis=0) > levels_db[~away].mean(axis=0) - STEADY_DB))
