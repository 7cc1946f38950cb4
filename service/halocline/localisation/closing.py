"""How close a source will pass, judged by its level and bearing alone, while its range is unknown.

A level that rises by ΔL means that the range has shrunk by the factor 10^(ΔL / SPREADING_DB). With the change of
bearing, that gives the source's relative motion but for its scale, which an assumed speed then supplies.
"""

import cmath
import math
from collections import deque
from statistics import median, median_low
from typing import NamedTuple

from halocline.geodesy import KNOT_M_S
from halocline.localisation.estimate import closest_after_s

SPREADING_DB = 17.0
"""For a tenfold range: between spherical spreading, 20, and the 15 of shallow water."""
SPEED_M_S = 8 * KNOT_M_S
"""That of a slow ship, so that the distance errs on the close side."""
STEP_S = 10.0
SPANS = (2, 4, 6, 9, 14)
"""Three spans of so many steps are compared. Short ones show a fast boat, and long ones a far ship."""
RISE_DB = 1.5
"""From each span to the next. One step, as when an engine starts, is no approach."""


class Approach(NamedTuple):
    distance_m: float
    after_s: float
    """Negative once it is past."""


class _Step(NamedTuple):
    time: float
    level_db: float
    direction: complex
    """The mean of unit vectors along its true bearings, and 0 without any."""


class Closing:
    """The levels and bearings of one contact."""

    def __init__(self) -> None:
        self._seconds: list[_Step] = []
        self._steps: deque[_Step] = deque(maxlen=3 * max(SPANS))
        self.approaches: list[Approach] = []
        """One for each length of span over which the level has risen steadily."""

    def add(self, time: float, level_db: float, bearing_deg: float | None) -> None:
        direction = 0 if bearing_deg is None else cmath.rect(1, math.radians(bearing_deg))
        if self._seconds and time // STEP_S != self._seconds[0].time // STEP_S:
            self._steps.append(_middle(self._seconds))
            self._seconds = []
            steps = list(self._steps)
            found = (_approach(steps[-3 * span :], time) for span in SPANS if len(steps) >= 3 * span)
            self.approaches = [each for each in found if each]
        self._seconds.append(_Step(time, level_db, direction))


def _middle(steps: list[_Step]) -> _Step:
    times, levels_db, directions = zip(*steps, strict=True)
    return _Step(median(times), median_low(levels_db), sum(directions) / len(steps))


def _approach(steps: list[_Step], now: float) -> Approach | None:
    span = len(steps) // 3
    first, middle, last = (_middle(steps[at : at + span]) for at in (0, span, 2 * span))
    if min(middle.level_db - first.level_db, last.level_db - middle.level_db) < RISE_DB:
        return None
    # With the last position as the unit, the first was at ratio · exp(-i turn), and the velocity is their difference
    # over the time. At its least, an offset of 1 + v t is |Im v| / |v|.
    ratio = 10 ** ((last.level_db - first.level_db) / SPREADING_DB)
    elapsed_s = last.time - first.time
    if first.direction and last.direction:
        velocity = (1 - cmath.rect(ratio, cmath.phase(first.direction / last.direction))) / elapsed_s
        distance_m = SPEED_M_S * abs(velocity.imag) / abs(velocity) ** 2
        return Approach(distance_m, closest_after_s(1, velocity) - (now - last.time))
    # With no bearing, the distance has a bound: the range of a pass at d never shrinks faster than by v / 2d of itself.
    time_constant_s = elapsed_s / math.log(ratio)
    return Approach(SPEED_M_S * time_constant_s / 2, elapsed_s / (ratio - 1) - (now - last.time))
