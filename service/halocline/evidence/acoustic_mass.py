"""The masses of a platform's acoustic sources, as they come and averaged over time."""

import math

import numpy as np

from halocline.arrays import Bools, Floats, Ints, reordered
from halocline.events import Observation
from halocline.evidence.discounts import discount_sound
from halocline.evidence.masses import UNCERTAIN, VACUOUS, is_mass, normalised
from halocline.evidence.method import Method
from halocline.evidence.sources import AIS_SOURCE, DEMON_SOURCE, LOFAR_SOURCE

MAX_ACOUSTIC_SOURCES = 8
"""A platform's further sources are ignored."""
SUMMARY_S = 15.0
"""The most seconds of sound that one scan stands for, as it does over a thin link."""


class AcousticMasses:
    """Every array has a row for each contact, and a column for each of `sources`."""

    def __init__(self, method: Method) -> None:
        self._method = method
        self.sources = [name for name in (LOFAR_SOURCE, DEMON_SOURCE) if method.counts(name)]
        self.given: Floats = np.empty((0, len(self.sources), 3))
        """The masses of the last scan. One that is missing or no mass is vacuous here, and not `present`."""
        self.present: Bools = np.empty((0, len(self.sources)), bool)
        self.mean: Floats = np.empty((0, len(self.sources), 3))
        self.heard_s: Floats = np.empty((0, len(self.sources)))
        """The seconds of sound that have gone into `mean`."""
        self._weight_s: Floats = np.empty((0, len(self.sources)))

    def reorder(self, rows: Ints) -> None:
        """Puts the contacts in a new order, in which -1 is a new one."""
        self.mean = reordered(self.mean, rows, VACUOUS)
        self.heard_s = reordered(self.heard_s, rows, 0)
        self._weight_s = reordered(self._weight_s, rows, 0)

    def read(self, observations: list[Observation]) -> None:
        for name in sorted({name for o in observations for name in o.masses}.difference(self.sources)):
            if name != AIS_SOURCE and self._method.counts(name) and len(self.sources) < MAX_ACOUSTIC_SOURCES:
                self._add_source(name)
        numbers = [x for o in observations for name in self.sources for x in o.masses.get(name, (0, 0, 0))]
        masses = np.array(numbers, float).reshape(len(observations), len(self.sources), 3)
        self.present = is_mass(masses)
        self.given = normalised(np.where(self.present[..., None], masses, VACUOUS))

    def average(self, coasting: Bools, elapsed_s: float, listened_s: float) -> Floats:
        """Adds the masses last read to the running mean, and gives that mean discounted. This is for `field`.

        Successive masses come from overlapping sound. A mean, unlike Dempster's rule, leaves a weak guess weak however
        often it is repeated. It begins with a contact's first mass that is not vacuous, and a source that drops out
        fades from it. Of the time since the last scan, this one stands for `listened_s`.
        """
        begun = self.heard_s > 0
        informative = (self.given[..., UNCERTAIN] < 1).any(axis=1)
        counted = np.where(begun.any(axis=1), ~coasting, informative)
        new_s = (counted[:, None] & (self.present | begun)) * listened_s

        # Exponential forgetting: W = exp(-elapsed / memory) W + w, and mean += (w / W) (mass - mean).
        kept = math.exp(-elapsed_s / self._method.memory_s)
        self._weight_s = np.where(new_s > 0, kept * self._weight_s + new_s, self._weight_s)
        share = new_s / np.maximum(self._weight_s, 1e-9)
        self.mean = self.mean + share[..., None] * (self.given - self.mean)
        self.heard_s += new_s
        return discount_sound(self.mean, self.heard_s, self.sources)

    def _add_source(self, name: str) -> None:
        column = len(self.sources)
        self.sources.append(name)
        self.mean = np.insert(self.mean, column, VACUOUS, axis=1)
        self.heard_s = np.insert(self.heard_s, column, 0, axis=1)
        self._weight_s = np.insert(self._weight_s, column, 0, axis=1)
