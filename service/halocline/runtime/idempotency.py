"""What a link delivers twice is taken once, across restarts too."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from halocline.errors import InputError
from halocline.events import Event, Fault, Packet
from halocline.store.database import Database
from halocline.thinlink import codec

MAX_REMEMBERED = 10_000  # in memory; the rest is looked up


class SerialLog:
    """Its marks are stored in the same commit as the history and alarms that the events gave."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._marks: dict[str, int] = {}
        self._passed: dict[tuple[str, str | None], int] = {}
        """The marks that this batch would move, by name and platform."""

    def screen(self, events: list[Event]) -> list[Event]:
        """A Fault stands in the place of each repeat."""
        return list(map(self._screen, events))

    def mark(self, admitted: Callable[[str], bool]) -> None:
        """Ends a batch. What came from a platform that found no room was not taken, so it may come again."""
        if len(self._marks) > MAX_REMEMBERED:
            self._marks.clear()
        for (name, platform), number in self._passed.items():
            if platform is None or admitted(platform):
                self._marks[name] = number
                self._database.set_mark(name, number)
        self._passed.clear()

    def _screen(self, event: Event) -> Event:
        if not (numbered := _numbered(event)):
            return event
        name, platform, number = numbered
        if name in self._database.void and number <= self._marks.get(name, 0):
            self._database.void.remove(name)  # its sender has gone back for what a full disk lost
            del self._marks[name]
        if name not in self._marks:
            self._marks[name] = self._database.counter(name) or 0
        if number <= self._passed.get((name, platform), self._marks[name]):
            return Fault.of(event, "duplicate", f"{event.source} has sent again what was already taken.")
        self._passed[name, platform] = number
        return event


def _numbered(event: Event) -> tuple[str, str | None, int] | None:
    """The name of its mark, its platform and its number."""
    if isinstance(event, Packet):
        with suppress(InputError):  # a damaged packet was never taken, so it is no repeat however often it comes
            digest = hashlib.sha256(event.data.rstrip(bytes(1))).hexdigest()[:24]
            return f"packet {digest}", codec.decode(event.data)[0], 1
    platform = getattr(event, "platform", None)
    return None if event.serial is None else (f"serial {platform} {event.source}", platform, event.serial)
