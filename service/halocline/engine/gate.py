"""What the stages are shielded from: lone events with absurd times, and more platforms or vessels than fit."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from halocline.events import AisHeard, Event, Fault, Gap, Platform, Pose, Scan, Sound, VesselDetails, VesselReport
from halocline.picture import stamp

MAX_PLATFORMS = 64
MAX_VESSELS = 100_000  # a national archive has a fifth of this in a day
MAX_CLOCKS = 1024
IDLE_S = 3600.0  # a platform or vessel that has been silent this long gives its place to a new one
SOUND_JUMP_S = 10.0  # far beyond the jitter of any recorder's stamps
REPORT_JUMP_S = 600.0  # AIS, fixes and scans over a thin link are minutes apart

AIS = (VesselReport, VesselDetails, AisHeard)


@dataclass(slots=True)
class _Clock:
    time: float
    received: float
    held: Event | None = None


class Gate:
    """Each stream has a clock. An event that jumps is held until the next shows whether the jump lasts."""

    def __init__(self, evict: Callable[[str], None]) -> None:
        self._evict = evict
        self._clocks: OrderedDict[tuple[str, str], _Clock] = OrderedDict()
        self._platforms: OrderedDict[str, float] = OrderedDict()
        self._vessels: OrderedDict[int, float] = OrderedDict()

    def admit(self, event: Event) -> list[Event]:
        """The events that may now go on, with a Fault in the place of each that may not."""
        now = event.time if event.received is None else event.received
        if isinstance(event, AIS):
            if not isinstance(event, AisHeard) and not self._seat_vessel(event.mmsi, now):
                return [refuse(event, "too_many_vessels", f"The limit is {MAX_VESSELS} vessels heard in an hour.")]
            return self._time(("ais", event.source), event, now)
        if not isinstance(event, Platform | Sound | Pose | Scan | Gap):
            return [event]
        if not self._seat_platform(event.platform, now):
            return [refuse(event, "too_many_platforms", f"The limit is {MAX_PLATFORMS} platforms heard in an hour.")]
        if isinstance(event, Gap):
            self._clocks.pop(("sound", event.platform), None)
        if isinstance(event, Platform | Gap) or (isinstance(event, Pose) and event.moored):
            return [event]
        return self._time(("sound" if isinstance(event, Sound) else type(event).__name__, event.platform), event, now)

    def _seat_platform(self, platform: str, now: float) -> bool:
        if platform not in self._platforms and len(self._platforms) >= MAX_PLATFORMS:
            if now - next(iter(self._platforms.values())) < IDLE_S:
                return False
            self._evict(self._platforms.popitem(last=False)[0])
        self._platforms[platform] = now
        self._platforms.move_to_end(platform)
        return True

    def _seat_vessel(self, mmsi: int, now: float) -> bool:
        while self._vessels and now - next(iter(self._vessels.values())) > IDLE_S:
            self._vessels.popitem(last=False)
        if mmsi not in self._vessels and len(self._vessels) >= MAX_VESSELS:
            return False
        self._vessels[mmsi] = now
        self._vessels.move_to_end(mmsi)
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
            passed.append(held)
            _advance(clock, held, now)
        elif held:
            message = f"One event is stamped {stamp(held.time)} in a stream that is at {stamp(clock.time)}."
            passed.append(refuse(held, "absurd_time", message))

        step_s = event.time - clock.time
        jump_s = SOUND_JUMP_S if isinstance(event, Sound) else REPORT_JUMP_S
        back_s = SOUND_JUMP_S if isinstance(event, Scan) else jump_s
        if isinstance(event, AIS) and step_s <= 0:
            passed.append(event)  # late AIS is usual, and does no harm
        elif step_s > max(now - clock.received, 0) + jump_s or step_s < -back_s:
            clock.held = event
        elif isinstance(event, Scan) and step_s <= 0:
            passed.append(refuse(event, "out_of_order", f"The scan of {stamp(event.time)} follows a later one."))
        else:
            passed.append(event)
            _advance(clock, event, now)
        return passed


def _advance(clock: _Clock, event: Event, now: float) -> None:
    clock.time, clock.received = event.end if isinstance(event, Sound) else event.time, now


def refuse(event: Event, reason: str, message: str) -> Fault:
    platform = getattr(event, "platform", None)
    return Fault(
        time=event.time, source=event.source, received=event.received, platform=platform, reason=reason, message=message
    )
