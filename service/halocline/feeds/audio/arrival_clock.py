"""Times for samples that come with none. They are counted, and the count is compared with the wall clock."""

from halocline.arrays import Floats
from halocline.events import Event
from halocline.feeds.audio.sample_clock import JOIN_S, SampleClock

CATCH_UP_S = 1.0  # after a stall, delayed sound comes within this time; if none does, it was lost
LONGEST_BUFFER_S = 30.0  # bounds what is buffered while that is decided
AHEAD_S = 10.0  # sound that stays so long at one lead is live with a wrong time, and not a file piped in flat out
STEADY_S = 0.5
LONGEST_CUT_S = 30.0  # a smaller lead is given up by leaving out sound; a greater one is a step of the clock


class ArrivalClock:
    """One connection's samples, on their way to a platform's sample clock."""

    def __init__(self, clock: SampleClock, rate_hz: int) -> None:
        self._clock = clock
        self._rate_hz = rate_hz
        self._buffered: list[Floats] = []
        self._buffered_s = 0.0
        self._began: float | None = None  # when the first buffered sample was taken, if the last was taken on arrival
        self._offset: tuple[float, float] | None = None  # since when the count has been off by how much

    def push(self, samples: Floats, arrival: float) -> list[Event]:
        clock = self._clock
        connected = self._began is not None
        self._buffered.append(samples)
        self._buffered_s += len(samples) / self._rate_hz
        began = self._began = arrival - self._buffered_s
        end = clock.end
        if end is None or not connected:
            return self._release(clock.restart(max(began, end or began), self._rate_hz))
        late_s = began - end
        if abs(late_s) <= JOIN_S:
            self._offset = None
            return self._release(clock.steer(began, self._rate_hz))
        if self._offset is None or abs(late_s - self._offset[1]) > STEADY_S:
            self._offset = (arrival, late_s)
        steady_s = arrival - self._offset[0]
        if late_s > 0:
            decided = steady_s >= CATCH_UP_S or self._buffered_s > LONGEST_BUFFER_S
            return self._release(clock.restart(began, self._rate_hz)) if decided else []
        if steady_s < AHEAD_S:
            return self._release([])
        if -late_s < LONGEST_CUT_S:
            return self._release(clock.steer(began, self._rate_hz))
        events = clock.restart(began, self._rate_hz)
        return self._release([*events, clock.fault("clock_step", f"The clock went back by {-late_s:.0f} s.")])

    def close(self) -> list[Event]:
        """What is still buffered when the connection ends."""
        events = (
            self._release(self._clock.restart(self._began, self._rate_hz)) if self._buffered and self._began else []
        )
        return events + self._clock.flush()

    def _release(self, events: list[Event]) -> list[Event]:
        for samples in self._buffered:
            events += self._clock.extend(samples)
        self._buffered = []
        self._buffered_s = 0.0
        return events
