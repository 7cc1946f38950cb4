"""What the stages are shielded from: lone events with absurd times, and more platforms than fit."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from halocline.events import (
    AisHeard,
    Echo,
    Event,
    Fault,
    Gap,
    Platform,
    Pose,
    Recall,
    Scan,
    Sound,
    Tick,
    VesselDetails,
    VesselReport,
)
from halocline.picture import stamp
from halocline.sonar.framing import JOIN_S

MAX_PLATFORMS = 64
MAX_CLOCKS = 1024
IDLE_S = 3600.0  # a platform that has been silent this long gives its place to a new one
SOUND_JUMP_S = 10.0  # far beyond the jitter of any recorder's stamps
REPORT_JUMP_S = 600.0  # AIS, fixes and scans may be minutes apart
HOLD_S = 5.0  # with no next event for this long, a jump forward to a time that has come is believed

AT_CAPACITY = "too_many_platforms", f"The limit is {MAX_PLATFORMS} platforms heard in an hour."

AIS = (VesselReport, VesselDetails, AisHeard)


@dataclass(slots=True)
class _Clock:
    time: float
    received: float
    started: bool = False
    held: Event | None = None


class Admission:
    """Each stream has a clock. An event that jumps is held until the next shows whether the jump lasts."""

    def __init__(self, evict: Callable[[str], None]) -> None:
        self._evict = evict
        self._clocks: OrderedDict[tuple[str, str], _Clock] = OrderedDict()
        self._platforms: OrderedDict[str, float] = OrderedDict()

    def admit(self, event: Event) -> list[Event]:
        """The events that may now go on, with a Fault in the place of each that may not."""
        now = event.time if event.received is None else event.received
        if isinstance(event, AIS):
            return self._time(("ais", event.source), event, now)
        if isinstance(event, Tick):
            return [*self._release(now), event]
        if isinstance(event, Recall) and event.platform:
            self._resume(event.platform, event.events)
        if not isinstance(event, Platform | Sound | Echo | Pose | Scan | Gap):
            return [event]
        if not self.register(event.platform, now):
            return [Fault.of(event, *AT_CAPACITY)]
        if isinstance(event, Gap):
            self._clocks.pop(("sound", event.platform), None)
        if isinstance(event, Platform | Gap) or (isinstance(event, Pose) and event.moored):
            return [event]
        return self._time(("sound" if isinstance(event, Sound) else type(event).__name__, event.platform), event, now)

    @property
    def held(self) -> list[Event]:
        return [clock.held for clock in self._clocks.values() if clock.held]

    def _release(self, now: float) -> list[Event]:
        passed = []
        for clock in self._clocks.values():
            held = clock.held
            if held and clock.time < held.time <= now and now - (held.received or now) >= HOLD_S:
                clock.held = None
                held.received = now
                passed += _advance(clock, held, now)
        return passed

    def _resume(self, platform: str, scans: list[Event]) -> None:
        """The platform's clocks go on from its last scan, so that sound which is missing since then is a Gap."""
        for kind in ("sound", "Scan"):
            self._clocks.pop((kind, platform), None)
            for last in scans[-1:]:
                self._clocks[kind, platform] = _Clock(last.time, last.received or last.time, started=True)

    def holds(self, platform: str) -> bool:
        return platform in self._platforms

    def register(self, platform: str, now: float) -> bool:
        """Notes that a platform is active. False if it is new and there is no room."""
        if platform not in self._platforms and len(self._platforms) >= MAX_PLATFORMS:
            if now - next(iter(self._platforms.values())) < IDLE_S:
                return False
            self._evict(self._platforms.popitem(last=False)[0])
        self._platforms[platform] = now
        self._platforms.move_to_end(platform)
        return True

    def _time(self, stream: tuple[str, str], event: Event, now: float) -> list[Event]:
        clock = self._clocks.get(stream)
        if clock is None:
            if len(self._clocks) >= MAX_CLOCKS:
                self._clocks.popitem(last=False)
            # Old data is usual, so a stream may start at any time but the future.
            clock = self._clocks[stream] = _Clock(min(event.time - 1, now), now)
        self._clocks.move_to_end(stream)

        held, clock.held = clock.held, None
        passed: list[Event] = []
        if held:
            held.received = event.received
        if held and abs(event.time - held.time) < abs(event.time - clock.time):
            passed += _advance(clock, held, now)
        elif held:
            message = f"One event is stamped {stamp(held.time)} in a stream that is at {stamp(clock.time)}."
            passed.append(Fault.of(held, "absurd_time", message))

        step_s = event.time - clock.time
        jump_s = SOUND_JUMP_S if isinstance(event, Sound) else REPORT_JUMP_S
        back_s = SOUND_JUMP_S if isinstance(event, Scan) else jump_s
        if isinstance(event, AIS) and step_s <= 0:
            passed.append(event)  # late AIS is usual, and does no harm
        elif step_s > max(now - clock.received, 0) + jump_s or step_s < -back_s:
            clock.held = event
        elif isinstance(event, Scan) and step_s <= 0:
            passed.append(Fault.of(event, "out_of_order", f"The scan of {stamp(event.time)} follows a later one."))
        else:
            passed += _advance(clock, event, now)
        return passed


def _advance(clock: _Clock, event: Event, now: float) -> list[Event]:
    """The event, after a Gap if sound is missing that no feed has told of."""
    passed = [event]
    if isinstance(event, Sound) and clock.started and (missing_s := event.time - clock.time) > JOIN_S:
        passed.insert(0, Gap(time=clock.time, source=event.source, platform=event.platform, duration_s=missing_s))
    clock.time, clock.received, clock.started = event.end if isinstance(event, Sound) else event.time, now, True
    return passed
