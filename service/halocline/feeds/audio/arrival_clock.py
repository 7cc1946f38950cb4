"""Times for samples that come with none. They are counted, and the count is held against the wall clock."""

from halocline.arrays import Floats
from halocline.events import Event
from halocline.feeds.audio.sample_clock import JOIN_S, SampleClock

CATCH_UP_S = 1.0  # after a stall, a backlog comes faster than this; if none does, the sound was lost
LONGEST_BACKLOG_S = 30.0  # bounds what is held while that is decided
AHEAD_S = 10.0  # sound that stays so long at one lead is live with a wrong time, and not a file piped in flat out
STEADY_S = 0.5
LONGEST_CUT_S = 30.0  # a smaller lead is given up by leaving out sound; a greater one is a step of the clock


class ArrivalClock:
    """One connection's samples, on their way to a platform's timeline."""

    def __init__(self, timeline: SampleClock, rate_hz: int) -> None:
        self._timeline = timeline
        self._rate_hz = rate_hz
        self._held: list[Floats] = []
        self._held_s = 0.0
        self._began: float | None = None  # when the first held sample was taken, if the last was taken on arrival
        self._astray: tuple[float, float] | None = None  # since when the count has been off by how much

    def push(self, samples: Floats, arrival: float) -> list[Event]:
        timeline, connected = self._timeline, self._began is not None
        self._held.append(samples)
        self._held_s += len(samples) / self._rate_hz
        began = self._began = arrival - self._held_s
        if (end := timeline.end) is None or not connected:
            return self._release(timeline.restart(max(began, end or began), self._rate_hz))
        if abs(late_s := began - end) <= JOIN_S:
            self._astray = None
            return self._release(timeline.steer(began, self._rate_hz))
        if self._astray is None or abs(late_s - self._astray[1]) > STEADY_S:
            self._astray = (arrival, late_s)
        steady_s = arrival - self._astray[0]
        if late_s > 0:
            decided = steady_s >= CATCH_UP_S or self._held_s > LONGEST_BACKLOG_S
            return self._release(timeline.restart(began, self._rate_hz)) if decided else []
        if steady_s < AHEAD_S:
            return self._release([])
        if -late_s < LONGEST_CUT_S:
            return self._release(timeline.steer(began, self._rate_hz))
        events = timeline.restart(began, self._rate_hz)
        return self._release([*events, timeline.fault("clock_step", f"The clock went back by {-late_s:.0f} s.")])

    def close(self) -> list[Event]:
        """What is still held when the connection ends."""
        events = self._release(self._timeline.restart(self._began, self._rate_hz)) if self._held and self._began else []
        return events + self._timeline.flush()

    def _release(self, events: list[Event]) -> list[Event]:
        for samples in self._held:
            events += self._timeline.extend(samples)
        self._held, self._held_s = [], 0.0
        return events
