"""The masses of a platform's tracks, held between readings of the networks.

The spectra remember 10 s, so a steady sound gives nearly the same masses from one second to the next.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.classify.classifier import SOURCES, Classifier
from halocline.sonar.spectra import Features

STEP_S = 4
"""Every track is read at least this often. They are all read in the same second, because a batch costs less."""
YOUNG_S = 6
"""Up to this age a track is read each second, since each adds much to its spectra."""
SETTLED = 0.1
"""A track is also read each second until no mass moves by more than this. So a passing fluke is not held."""
RISE_DB = 4.0
"""A track is read at once when the mean peak of any log bin has risen so far, as it does when a machine starts."""


class _Reading(NamedTuple):
    time: float
    masses: Floats
    """Shape (SOURCES, 3)."""
    peaks_db: Floats
    settled: bool

    def stands(self, time: float, peaks_db: Floats) -> bool:
        fresh = time // STEP_S == self.time // STEP_S
        return bool(self.settled and fresh and (peaks_db - self.peaks_db).max() <= RISE_DB)


class HeldMasses:
    """One platform's."""

    def __init__(self) -> None:
        self._readings: dict[str, _Reading] = {}

    def due(self, features: Features, time: float) -> Bools:
        """The tracks that the networks must read in the second that ends at `time`."""
        due = features.seconds <= YOUNG_S
        for row in np.flatnonzero(~due).tolist():
            last = self._readings.get(features.tracks[row])
            due[row] = last is None or not last.stands(time, features.peaks_db[row])
        return due

    def update(self, features: Features, time: float, read: Bools, masses: Floats) -> dict[str, Floats]:
        """Takes `masses`, shape (tracks, SOURCES, 3), for the tracks that were `read`. Gives each source's for all."""
        before = self._readings
        self._readings = {}
        for row, track in enumerate(features.tracks):
            if read[row]:
                settled = track in before and abs(masses[row] - before[track].masses).max() <= SETTLED
                self._readings[track] = _Reading(time, masses[row], features.peaks_db[row], settled)
            else:
                self._readings[track] = before[track]
        held = np.array([reading.masses for reading in self._readings.values()]).reshape(masses.shape)
        return dict(zip(SOURCES, held.swapaxes(0, 1), strict=True))


def next_masses(
    classifier: Classifier, seconds: Sequence[tuple[HeldMasses, Features, float]]
) -> list[dict[str, Floats]]:
    """Each source's masses, shape (tracks, 3), for one more second of each platform. The networks run once for all."""
    due = [held.due(features, time) for held, features, time in seconds]
    by_source = classifier.masses([features for _, features, _ in seconds], due)
    fresh = np.stack([by_source[source] for source in SOURCES], axis=1)
    masses = []
    for (held, features, time), read in zip(seconds, due, strict=True):
        masses.append(held.update(features, time, read, fresh[: len(read)]))
        fresh = fresh[len(read) :]
    return masses
