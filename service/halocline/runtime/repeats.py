"""What a link delivers twice is taken once, across restarts too."""

import hashlib

from halocline.engine.gate import refuse
from halocline.errors import InputError
from halocline.events import Event, Packet
from halocline.store.database import Database
from halocline.wire import packets

MAX_REMEMBERED = 10_000  # in memory; the rest is looked up


class Repeats:
    """Its marks are stored in the same commit as the history and alarms that the events gave."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._marks: dict[str, int] = {}

    def screen(self, events: list[Event]) -> list[Event]:
        """A Fault stands in the place of each repeat."""
        moved: dict[str, int] = {}
        passed = []
        for event in events:
            if isinstance(event, Packet) and _readable(event):
                name, number = f"packet {hashlib.sha256(event.data.rstrip(bytes(1))).hexdigest()[:24]}", 1
            elif event.serial is not None:
                name, number = f"serial {getattr(event, 'platform', None)} {event.source}", event.serial
            else:
                passed.append(event)
                continue
            if name not in self._marks:
                self._marks[name] = self._database.counter(name) or 0
            if number > self._marks[name]:
                self._marks[name] = moved[name] = number
                passed.append(event)
            else:
                passed.append(refuse(event, "duplicate", f"{event.source} has sent again what was already taken."))
        for name, number in moved.items():
            self._database.set_counter(name, number)
        if len(self._marks) > MAX_REMEMBERED:
            self._marks = moved
        return passed


def _readable(packet: Packet) -> bool:
    """A damaged packet was never taken, so it is no repeat however often it comes."""
    try:
        packets.decode(packet.data)
    except InputError:
        return False
    return True
