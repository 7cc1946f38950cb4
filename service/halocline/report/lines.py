"""Whether two stretches of sound have the same tonals, and which tonals are the site's own."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.evidence.track_to_track import DOPPLER

WANDER_HZ = 0.6
WANDER_SHARE = 0.003
"""Over minutes, a line is the same within the sum of these, once the Doppler shift of them all is taken out."""
SHIFTS = 1 + np.linspace(-DOPPLER, DOPPLER, 9)
LEAST_HOURS = 8
SITE_SHARE = 0.5
"""A line that is heard in so many hours, and in this share of those in which anything is, is no passing ship's."""


def shared_lines(some_hz: Collection[float], others_hz: Collection[float]) -> int:
    """How many of the first are among the others. Each list has only the strongest, which change as the paths do."""
    shifted_hz = np.outer(SHIFTS, list(some_hz))[..., None]
    return int(_same(shifted_hz, others_hz).any(axis=2).sum(axis=1).max())


def site_lines(by_hour: Collection[set[float]]) -> list[float]:
    """Such as mains hum, or a mooring's strum. They would make all ships sound alike."""
    hours = Counter(hz for lines_hz in by_hour for hz in {round(hz) for hz in lines_hz})
    return [hz for hz, count in hours.items() if count >= max(LEAST_HOURS, SITE_SHARE * len(by_hour))]


def without(lines_hz: list[float], others_hz: Collection[float]) -> list[float]:
    return [hz for hz in lines_hz if not _same(np.array(hz), others_hz).any()]


def _same(some_hz: Floats, others_hz: Collection[float]) -> Bools:
    return np.asarray(abs(some_hz - list(others_hz)) <= WANDER_HZ + WANDER_SHARE * some_hz)
