"""A line spectrum made ready for matching, be it a craft's signature or what a contact sounds like now."""

from functools import cached_property

import numpy as np
from scipy.special import expit

from halocline.arrays import Bools, Floats, Ints
from halocline.events import MAX_PEAKS, LineSpectrum
from halocline.library.peaks import Peaks
from halocline.library.sidebands import carriers
from halocline.sonar.lofar import NOMINAL_MAINS_HZ

FAINTEST_DB = 3.0
"""A line of this level is among the peaks half the time."""
FADING_DB = 3.5
"""The scale of the logistic law by which the sea's reflections raise and lower a line."""
NEIGHBOURS = 0.25
RIVAL_DB = 6.0
"""A line could be mistaken for those within this share of its frequency, unless they are weaker by more than this."""
LEAST_DENSITY = 0.3
"""Lines for each e-fold of frequency, of a craft that has a few only."""
MAINS_SHARE = 0.004
"""A grid strays by up to this share of its frequency."""
MAINS_ORDERS = (3, 12, 60)
"""A line up to the first order is hum, even alone. Two up to the second make hum of all up to the third."""
MAINS_ERROR_HZ = 0.02
"""Of the fundamental that those two give."""


class Spectrum:
    """Its peaks have the strongest first."""

    def __init__(self, spectrum: LineSpectrum) -> None:
        self.peaks = Peaks.of(spectrum).strongest()
        self.hum = is_hum(self.peaks)
        self.band_hz = spectrum.band_hz
        self._faintest_db = max(FAINTEST_DB, self.peaks.levels_db[-1]) if len(self) == MAX_PEAKS else FAINTEST_DB
        self._by_hz = np.argsort(self.peaks.hz)

    def __len__(self) -> int:
        return len(self.peaks.hz)

    @cached_property
    def carriers_hz(self) -> Floats:
        return carriers(self.peaks)

    @cached_property
    def per_hz(self) -> Floats:
        """How densely its rivals lie about each line."""
        hz, levels_db, _ = self.peaks
        rivals = expit((levels_db - levels_db[:, None] + RIVAL_DB) / 2) * (1 - np.eye(len(self)))
        near = np.exp(-np.square(np.log(hz / hz[:, None]) / NEIGHBOURS) / 2) / (np.sqrt(2 * np.pi) * NEIGHBOURS)
        return np.asarray(((near * rivals).sum(axis=1) + LEAST_DENSITY) / hz)

    def nearest(self, hz: Floats) -> Ints:
        """The row of the line nearest to each frequency."""
        ordered_hz = self.peaks.hz[self._by_hz]
        return self._by_hz[np.searchsorted((ordered_hz[1:] + ordered_hz[:-1]) / 2, hz)]

    def audible(self, hz: Floats, levels_db: Floats) -> Floats:
        """The probability that such a line would be among the peaks."""
        return np.asarray(expit((levels_db - self._faintest_db) / FADING_DB) * (hz < self.band_hz))


def is_hum(peaks: Peaks) -> Bools:
    """The lines that may be a 50 or 60 Hz supply's, which every recorder and many craft have."""
    hum = np.zeros(len(peaks.hz), bool)
    alone, telling, highest = MAINS_ORDERS
    for nominal_hz in NOMINAL_MAINS_HZ:
        orders = np.rint(peaks.hz / nominal_hz).clip(1)
        near = (abs(peaks.hz / orders - nominal_hz) < MAINS_SHARE * nominal_hz) & (orders <= highest)
        hum |= near & (orders <= alone)
        low = near & (orders <= telling)
        if low.sum() >= 2:
            mains_hz = peaks.hz[low].sum() / orders[low].sum()
            hum |= near & (abs(peaks.hz - orders * mains_hz) < 3 * peaks.errors_hz + MAINS_ERROR_HZ * orders)
    return hum
