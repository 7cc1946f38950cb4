"""A line spectrum made ready for matching, be it a craft's signature or what a contact sounds like now."""

from functools import cached_property

import numpy as np
from scipy.special import expit

from halocline.arrays import Floats, Ints
from halocline.events import MAX_PEAKS, LineSpectrum
from halocline.library.families import Families, families, is_hum
from halocline.library.peaks import Peaks

FAINTEST_DB = 3.0
"""A line of this level is among the peaks half the time."""
FADING_DB = 3.5
"""The scale of the logistic law by which the sea's reflections raise and lower a line."""
NEIGHBOURS = 0.25
RIVAL_DB = 6.0
"""A line could be mistaken for those within this share of its frequency, unless they are weaker by more than this."""
LEAST_DENSITY = 0.3
"""Lines for each e-fold of frequency, of a craft that has a few only."""


class Spectrum:
    """Its peaks have the strongest first, and hum is left out."""

    def __init__(self, spectrum: LineSpectrum) -> None:
        given = Peaks.of(spectrum).strongest()
        self.peaks = given.at(~is_hum(given))
        self.band_hz = spectrum.band_hz
        self._faintest_db = max(FAINTEST_DB, given.levels_db[-1]) if len(given.hz) == MAX_PEAKS else FAINTEST_DB
        self._by_hz = np.argsort(self.peaks.hz)

    def __len__(self) -> int:
        return len(self.peaks.hz)

    @cached_property
    def families(self) -> Families:
        return families(self.peaks)

    @cached_property
    def per_hz(self) -> Floats:
        """How densely its rivals lie about each line."""
        hz, levels_db, _ = self.peaks
        rivals = expit((levels_db - levels_db[:, None] + RIVAL_DB) / 2) * (1 - np.eye(len(self)))
        return np.asarray(((normal(np.log(hz / hz[:, None]), NEIGHBOURS) * rivals).sum(axis=1) + LEAST_DENSITY) / hz)

    def nearest(self, hz: Floats) -> Ints:
        """The row of the line nearest to each frequency."""
        ordered_hz = self.peaks.hz[self._by_hz]
        return self._by_hz[np.searchsorted((ordered_hz[1:] + ordered_hz[:-1]) / 2, hz)]

    def audible(self, hz: Floats, levels_db: Floats) -> Floats:
        """The probability that such a line would be among the peaks."""
        return np.asarray(expit((levels_db - self._faintest_db) / FADING_DB) * (hz < self.band_hz))


def normal(x: Floats, sd: Floats | float) -> Floats:
    """The density of a normal variable of zero mean."""
    return np.asarray(np.exp(-np.square(x / sd) / 2) / (np.sqrt(2 * np.pi) * sd))
