"""One transmission, heard by several receivers, counts once."""

from collections.abc import Hashable

from halocline.events import Event, Fault, VesselReport

WINDOW_S = 5.0  # receivers' clocks and networks differ by less; a vessel at rest repeats itself no sooner than 10 s
REMEMBERED = 20_000  # a minute of a national network
GENERATION_S = 20.0  # copies arrive closer together than this; a log that is fed again later is not made of copies

MESSAGE = "The same AIS report came twice, as it does from several receivers."


class Duplicates:
    """Remembers the latest messages, in two generations so that forgetting costs nothing."""

    def __init__(self) -> None:
        self._new: dict[Hashable, float] = {}
        self._old: dict[Hashable, float] = {}
        self._turned = 0.0

    def seen(self, message: Hashable, time: float) -> bool:
        before = self._new.get(message) or self._old.get(message)
        if before is not None and abs(time - before) < WINDOW_S:
            return True
        if len(self._new) >= REMEMBERED:
            self._old, self._new = self._new, {}
        self._new[message] = time
        return False

    def screen(self, event: Event) -> Event:
        """The event, or a Fault in its place if it is a report that has come already."""
        if type(event) is not VesselReport:
            return event
        if event.received is not None and abs(event.received - self._turned) > GENERATION_S:
            self._old, self._new = self._new, {}
            self._turned = event.received
        if self.seen((event.mmsi, event.lat, event.lon), event.time):
            return Fault.of(event, "duplicate", MESSAGE)
        return event
