"""Where a platform was and how it lay, from whatever poses have come so far."""

import math
from bisect import bisect_right, insort
from dataclasses import dataclass
from operator import itemgetter

from halocline.arrays import wrap_deg
from halocline.events import Pose
from halocline.localisation.dead_reckoning import PositionError
from halocline.sonar.bearing_filter import YAW_DEG_S
from halocline.sonar.mounting import true_heading_deg

ATTITUDE_KEEP_S = 130.0
"""An older heading says nothing of a platform that can turn. Gliders log theirs as seldom as once a minute."""
TURN_AHEAD_S = 3.0
FRESH_S = 1.0
"""A heading no older than this has no error from its age."""
DEPTH_KEEP_S = 10.0
"""A glider sinks by up to 3 m in this time."""
DRIFT_M_S = 0.5
"""How fast the error of a held position grows: a glider's speed, or a current's."""
MAX_SAMPLES = 100_000
"""Of each quantity, waiting for their sound: a day at one a second."""

_time = itemgetter(0)


@dataclass(frozen=True)
class OwnPosition:
    lat: float
    lon: float
    sd_m: float


class _Series:
    """Samples of one quantity in order of time: (time, value, whether it never grows old)."""

    def __init__(self) -> None:
        self._samples: list[tuple[float, float, bool]] = []

    def add(self, pose: Pose, value: float | None) -> None:
        if value is not None:
            insort(self._samples, (pose.time, value, pose.moored), key=_time)
            if len(self._samples) > MAX_SAMPLES:
                del self._samples[: MAX_SAMPLES // 10]

    def last(self, time: float) -> tuple[float, float] | None:
        """The latest value at `time`, and its age. A mooring's holds at any time."""
        index = bisect_right(self._samples, time, key=_time)
        if not self._samples or not (index or self._samples[0][2]):
            return None
        taken, value, moored = self._samples[max(index - 1, 0)]
        return value, 0.0 if moored else time - taken

    def angle(self, time: float, known_until: float) -> tuple[float, float] | None:
        """The angle at `time` and its age, along the line through two samples from no later than `known_until`."""
        last = self.last(known_until)
        if last is None or last[1] > ATTITUDE_KEEP_S:
            return None
        value, age_s = last
        earlier = self.last(known_until - age_s - 0.9)
        if earlier is None or earlier[1] > ATTITUDE_KEEP_S:
            return last
        rate = wrap_deg(value - earlier[0]) / (earlier[1] + 0.9)
        return value + rate * min(time - known_until + age_s, TURN_AHEAD_S), age_s

    def forget_before(self, time: float) -> None:
        del self._samples[: max(bisect_right(self._samples, time, key=_time) - 1, 0)]


class OwnShip:
    """Answers for the second that ends at a given time, from poses no later than that.

    So the answer does not depend on how far the navigation has run ahead of the sound.
    """

    def __init__(self, deviation_deg: tuple[float, ...] = ()) -> None:
        self.deviation_deg = deviation_deg
        self._all = [_Series() for _ in range(7)]
        self._lat, self._lon, self._sd, self._heading, self._pitch, self._roll, self._depth = self._all
        self._error = PositionError()
        self.moored = False

    def add(self, pose: Pose) -> None:
        self.moored = pose.moored
        if pose.lat is not None and pose.lon is not None:
            self._lat.add(pose, pose.lat)
            self._lon.add(pose, pose.lon)
            self._sd.add(pose, self._error.sd_m(pose))
        self._heading.add(pose, pose.heading_deg)
        self._pitch.add(pose, pose.pitch_deg)
        self._roll.add(pose, pose.roll_deg)
        self._depth.add(pose, pose.depth_m)

    def fix(self, end: float) -> OwnPosition | None:
        lat, lon, sd = self._lat.last(end), self._lon.last(end), self._sd.last(end)
        return OwnPosition(lat[0], lon[0], math.hypot(sd[0], DRIFT_M_S * sd[1])) if lat and lon and sd else None

    def heading(self, end: float) -> tuple[float, float] | None:
        """In the middle of the second, with the error that its age adds, in degrees."""
        heading = self._heading.angle(end - 0.5, end)
        return (
            (true_heading_deg(heading[0], self.deviation_deg), YAW_DEG_S * max(heading[1] - FRESH_S, 0) ** 0.5)
            if heading
            else None
        )

    def tilt(self, end: float) -> tuple[float, float]:
        """Pitch and roll in the middle of the second. A platform that reports none is level."""
        pitch, roll = self._pitch.angle(end - 0.5, end), self._roll.angle(end - 0.5, end)
        return pitch[0] if pitch else 0.0, roll[0] if roll else 0.0

    def depth_m(self, end: float) -> float | None:
        """None unless depth, pitch and roll are all fresh. A mooring that reports no tilt is level."""
        depth = self._depth.last(end)
        tilts = [self._pitch.last(end), self._roll.last(end)]
        tilt_known = all(tilt[1] <= TURN_AHEAD_S if tilt else self.moored for tilt in tilts)
        return depth[0] if depth and depth[1] <= DEPTH_KEEP_S and tilt_known else None

    def forget_before(self, end: float) -> None:
        for series in self._all:
            series.forget_before(end - 2 * ATTITUDE_KEEP_S)
