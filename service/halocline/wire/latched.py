"""Events that are said once and then hold, so that a new connection or file has to repeat them."""

from collections.abc import Iterator

from halocline.events import Event, Platform, Pose


class LatchedEvents:
    """Each platform's description, and its mooring until it reports a position of its own."""

    def __init__(self) -> None:
        self._events: dict[tuple[type, str], Event] = {}

    def __iter__(self) -> Iterator[Event]:
        return iter(self._events.values())

    def note(self, event: Event) -> None:
        if isinstance(event, Platform) or (isinstance(event, Pose) and event.moored):
            self._events[type(event), event.platform] = event
        elif isinstance(event, Pose) and event.lat is not None:
            self._events.pop((Pose, event.platform), None)
