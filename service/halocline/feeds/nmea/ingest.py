"""NMEA lines that came inside events, decoded ahead of the engine."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import isnan, nan

from halocline.events import Event, Fault, Nmea
from halocline.feeds.logs.reader import read_nmea
from halocline.feeds.nmea.reader import CLOCKS_AGREE_S, NmeaReader
from halocline.feeds.timestamps import rollovers

MAX_READERS = 256

_DATED = re.compile(rb"\$..(?:RMC,[^,\r\n]*,A|ZDA),[^\r\n*]*(?:\*..)?")


class LineDecoder:
    """Keeps a reader for each feed, as the parts of one AIS message may come in different events."""

    def __init__(self) -> None:
        self._feed = lru_cache(MAX_READERS)(_Feed)

    def decode(self, events: Iterable[Event]) -> list[Event]:
        decoded: list[Event] = []
        for event in events:
            if not isinstance(event, Nmea):
                decoded.append(event)
                continue
            for each in self._feed(event.source, event.platform).read(event):
                each.received = event.received
                decoded.append(each)
        return decoded


class _Feed:
    """Reads lines as live, but a log as its file would be read. The parts of one log share their time of arrival."""

    def __init__(self, source: str, platform: str | None) -> None:
        self._live = self._log = NmeaReader(source, platform)
        self._log_arrival = nan

    def read(self, nmea: Nmea) -> Iterator[Event]:
        if nmea.time != self._log_arrival:
            if not _is_log(nmea):
                yield from self._live.read(nmea.lines + b"\n", nmea.time)
                return
            self._log, self._log_arrival = NmeaReader(nmea.source, nmea.platform), nmea.time
        for event in read_nmea([nmea.lines + b"\n"], self._log):
            if not isnan(event.time):
                yield event
            elif isinstance(event, Fault):
                yield Fault.of(nmea, event.reason, event.message)
            else:
                yield Fault.of(nmea, "no_time", "A line comes long before its log's first time, and is left out.")


def _is_log(nmea: Nmea) -> bool:
    """Its GPS clock starts well before its arrival, and runs. A frozen or rolled-over clock is a live receiver's."""
    if len(sentences := _DATED.findall(nmea.lines)) < 2:
        return False
    gps, first = NmeaReader(nmea.source), nan
    for sentence in sentences:
        gps.read(sentence + b"\n")
        if gps.clock > first:
            return nmea.time - first > CLOCKS_AGREE_S and not rollovers(nmea.time - first)
        first = gps.clock
    return False
