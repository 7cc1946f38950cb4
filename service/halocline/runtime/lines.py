"""NMEA lines that came inside events, decoded ahead of the engine."""

from collections.abc import Iterable
from functools import lru_cache

from halocline.events import Event, Nmea
from halocline.feeds.nmea import NmeaReader

MAX_READERS = 256


class LineDecoder:
    """Keeps a reader for each feed, as the parts of one AIS message may come in different events."""

    def __init__(self) -> None:
        self._reader = lru_cache(MAX_READERS)(NmeaReader)

    def decode(self, events: Iterable[Event]) -> list[Event]:
        decoded: list[Event] = []
        for event in events:
            if not isinstance(event, Nmea):
                decoded.append(event)
                continue
            for each in self._reader(event.source, event.platform).read(event.lines + b"\n", event.time):
                each.received = event.received
                decoded.append(each)
        return decoded
