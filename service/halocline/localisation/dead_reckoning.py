"""The error of a position by dead reckoning: as it grows through a dive, and as the next fix shows it afterwards."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from halocline.events import Event, Pose
from halocline.geodesy import inverse, offset

FIX_SD_M = 10.0
"""Of a satellite fix. Like the rest, it is for each of north and east."""
CURRENT_SD_M_S = 0.15
"""Of the current, which dead reckoning does not know of: 500 m in an hour."""
START_SD_M = 300.0
"""For a log that begins under water, some way into a dive."""
MOST_SD_M = 3000.0
"""Tides turn, so the error does not grow for ever."""
MOST_UNLOGGED_S = 600.0
"""A fix that comes later than this after the last reckoned position does not show that position's error."""


class PositionError:
    """Follows one platform's positions, in the order in which they come."""

    def __init__(self) -> None:
        self.since = math.inf
        """The time of the last fix or, with none, of the first position."""
        self.start_sd_m = START_SD_M

    def sd_m(self, pose: Pose) -> float:
        """Takes the next position, and gives its error: as it states it, or else as it has grown."""
        if not pose.dead_reckoned or pose.time < self.since - MOST_UNLOGGED_S:
            self.since = pose.time
            self.start_sd_m = START_SD_M if pose.dead_reckoned else FIX_SD_M
        if pose.position_sd_m is not None:
            return pose.position_sd_m
        return min(math.hypot(self.start_sd_m, CURRENT_SD_M_S * (pose.time - self.since)), MOST_SD_M)


@dataclass(frozen=True)
class Dive:
    """A stretch of dead reckoning that ended with a fix."""

    start: float
    end: float
    start_sd_m: float
    jump_m: complex
    """From the reckoned position to the fix, north + i east."""

    def corrected(self, pose: Pose) -> Pose:
        """The best estimate of the error e(t) = e₀ + current · t, given that e(T) is the jump.

        After a fix e₀ is next to nothing, and the jump is spread in proportion to time.
        """
        t = pose.time - self.start
        whole_s = self.end - self.start
        start_m2 = self.start_sd_m**2
        current_m2_s2 = CURRENT_SD_M_S**2
        end_m2 = start_m2 + current_m2_s2 * whole_s**2
        share = (start_m2 + current_m2_s2 * t * whole_s) / end_m2
        left_m2 = start_m2 * current_m2_s2 * (whole_s - t) ** 2 / end_m2
        # A current that changes leaves an error that is largest in the middle of the dive.
        unsteady_m = CURRENT_SD_M_S * t * (whole_s - t) / whole_s
        sd_m = min(math.sqrt(FIX_SD_M**2 + left_m2 + unsteady_m**2), MOST_SD_M)
        lat, lon = offset(np.array(pose.lat), np.array(pose.lon), np.array(share * self.jump_m))
        return replace(pose, lat=float(lat), lon=float(lon), position_sd_m=sd_m)


def dives(positions: Iterable[Pose]) -> Iterator[Dive]:
    """Of one platform's positions, in order of time."""
    error = PositionError()
    last: deque[Pose] = deque(maxlen=2)
    for pose in positions:
        surfaced = last and last[-1].dead_reckoned and not pose.dead_reckoned
        if surfaced and error.since < pose.time <= last[-1].time + MOST_UNLOGGED_S:
            velocity_m_s = _step_m(last[0], last[-1]) / max(last[-1].time - last[0].time, 1)
            jump_m = _step_m(last[-1], pose) - velocity_m_s * (pose.time - last[-1].time)
            yield Dive(error.since, pose.time, error.start_sd_m, jump_m)
        error.sd_m(pose)
        last.append(pose)


def with_hindsight(events: Iterable[Event], positions_of: Callable[[str], Iterable[Pose]]) -> Iterator[Event]:
    """Logged events in order of time, in which each reckoned position is corrected by the next fix, and has its error.

    `positions_of` reads a platform's positions again, ahead of the events. It is called only for one that reckons.
    """
    tracks: dict[str, _Hindsight] = {}
    for event in events:
        if isinstance(event, Pose) and event.lat is not None:
            if event.platform not in tracks:
                tracks[event.platform] = _Hindsight(event.platform, positions_of)
            yield tracks[event.platform].corrected(event)
        else:
            yield event


class _Hindsight:
    def __init__(self, platform: str, positions_of: Callable[[str], Iterable[Pose]]) -> None:
        def read() -> Iterator[Dive]:
            yield from dives(positions_of(platform))

        self._error = PositionError()
        self._dives = read()
        self._dive: Dive | None = Dive(-math.inf, -math.inf, 0, 0)

    def corrected(self, pose: Pose) -> Pose:
        sd_m = self._error.sd_m(pose)
        if not pose.dead_reckoned:
            return pose
        while self._dive and self._dive.end < pose.time:
            self._dive = next(self._dives, None)
        if self._dive and self._dive.start <= pose.time:
            return self._dive.corrected(pose)
        return replace(pose, position_sd_m=sd_m)


def _step_m(one: Pose, other: Pose) -> complex:
    range_m, bearing_deg = inverse(*np.array([one.lat, one.lon, other.lat, other.lon], float))
    return complex(range_m * np.exp(1j * np.radians(bearing_deg)))
