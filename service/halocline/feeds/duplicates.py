"""One transmission, heard by several receivers, counts once."""

from collections.abc import Hashable

from halocline.events import Event, Fault, VesselReport

WINDOW_S = 5.0  # receivers' clocks and networks differ by less; a vessel at rest repeats itself no sooner than 10 s
REMEMBERED = 20_000  # a minute of a national network

MESSAGE = "The same AIS report came twice, as it does from several receivers."


class Duplicates:
    """Remembers the latest messages, in two generations so that forgetting costs nothing."""

    def __init__(self) -> None:
        self._new: dict[Hashable, float] = {}
        self._old: dict[Hashable, float] = {}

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
        if type(event) is VesselReport and self.seen((event.mmsi, event.lat, event.lon), event.time):
            return Fault(
                time=event.time, source=event.source, received=event.received, reason="duplicate", message=MESSAGE
            )
        return event
