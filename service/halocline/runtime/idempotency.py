"""What a link delivers twice is taken once, across restarts too. What was not taken may come again."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress

from halocline.errors import InputError
from halocline.events import Event, Fault, Packet
from halocline.store.database import Database
from halocline.thinlink import codec
from halocline.wire.receipt import IN_USE, INTERNAL_ERROR

MAX_REMEMBERED = 10_000  # in memory; the rest is looked up


class SerialLog:
    """Its marks are stored in the same commit as the history and alarms that the events gave."""

    def __init__(self, database: Database, went_back: Callable[[str | None], object]) -> None:
        """`went_back` is told the platform, if any, whose sender is sending again what was processed, but then lost."""
        self._database = database
        self._went_back = went_back
        self._marks: dict[str, int] = {}
        self._passed: dict[str, tuple[str, str | None, int]] = {}
        """The marks that this step would move, each with its source, platform and number."""
        self._second_tries: dict[str, int] = {}
        """By mark: the number up to which events have failed once already."""

    def screen(self, event: Event) -> Event:
        """The event, or a Fault in its place if it is a repeat."""
        if not (numbered := _numbered(event)):
            return event
        name, platform, number = numbered
        if name in self._database.void and number <= self._marks.get(name, 0):
            self._database.void.remove(name)
            self._marks.pop(name)
            if not isinstance(event, Packet):
                self._went_back(platform)
        if name not in self._marks:
            self._marks[name] = self._database.counter(name) or 0
        if number <= (self._passed[name][2] if name in self._passed else self._marks[name]):
            return Fault.of(event, "duplicate", f"{event.source} has sent again what was already taken.")
        self._passed[name] = event.source, platform, number
        return event

    def mark(self, faults: Iterable[Fault], admitted: Callable[[str], bool]) -> None:
        """Ends a step. A platform that found no room, or is another sender's, was not taken.

        Nor is a step in which a stage failed, the first time. The second time, only the failing event is lost.
        """
        if len(self._marks) > MAX_REMEMBERED:
            self._marks = {name: each for name, each in self._marks.items() if name in self._database.void}
        faults = list(faults)
        refused = {(fault.source, fault.platform) for fault in faults if fault.reason == IN_USE}
        failed = {fault.source for fault in faults if fault.reason == INTERNAL_ERROR}
        for name, (source, platform, number) in self._passed.items():
            if (source, platform) in refused or not (platform is None or admitted(platform)):
                continue
            if source in failed and self._marks.get(name, 0) >= self._second_tries.get(name, 0):
                self._second_tries[name] = number
                self._database.make_void(name)
            self._marks[name] = number
            self._database.set_mark(name, number)
        self._passed.clear()


def mark_of(event: Event) -> str | None:
    """The name under which its sender's last serial is stored."""
    return None if event.serial is None else f"serial {getattr(event, 'platform', None)} {event.source}"


def _numbered(event: Event) -> tuple[str, str | None, int] | None:
    """The name of its mark, its platform and its number."""
    if isinstance(event, Packet):
        with suppress(InputError):  # a damaged packet was never taken, so it is no repeat however often it comes
            digest = hashlib.sha256(event.data.rstrip(bytes(1))).hexdigest()[:24]
            return f"packet {digest}", codec.decode(event.data)[0], 1
    name = mark_of(event)
    return (name, getattr(event, "platform", None), event.serial) if name and event.serial else None
