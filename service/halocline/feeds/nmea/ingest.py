"""The pipeline's first stage: decodes lines that came inside events, and drops the AIS reports that came twice."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from math import isnan, nan

from halocline.config import PlatformConfig
from halocline.events import Event, Fault, Nmea
from halocline.feeds.duplicates import Duplicates
from halocline.feeds.logs.reader import read_nmea
from halocline.feeds.nmea.reader import CLOCKS_AGREE_S, NmeaReader
from halocline.feeds.timestamps import rollovers

MAX_READERS = 256

_DATED = re.compile(rb"\$..(?:RMC,[^,\r\n]*,A|ZDA),[^\r\n*]*(?:\*..)?")


@dataclass(slots=True, kw_only=True)
class PostedNmea(Nmea):
    """Lines with the settings that a config would give their source."""

    variation_deg: float | None = None
    clock_offset_s: float = 0.0


class LineDecoder:
    """Keeps a reader for each feed, as the parts of one AIS message may come in different events.

    The reports of every socket, body and file pass here, so one receiver can be seen to repeat another.
    """

    def __init__(self, platforms: Iterable[PlatformConfig] = ()) -> None:
        self._variations_deg: dict[str | None, float | None] = {each.id: each.variation_deg for each in platforms}
        self._feed = lru_cache(MAX_READERS)(_Feed)
        self._duplicates = Duplicates()

    def decode(self, events: Iterable[Event]) -> list[Event]:
        decoded = (each for event in events for each in (self._read(event) if isinstance(event, Nmea) else [event]))
        return list(map(self._duplicates.screen, decoded))

    def forget_reports(self) -> None:
        """Those that were lost before they were stored may then come again."""
        self._duplicates = Duplicates()

    def _read(self, nmea: Nmea) -> Iterator[Event]:
        variation_deg = self._variations_deg.get(nmea.platform)
        clock_offset_s = 0.0
        if isinstance(nmea, PostedNmea):
            variation_deg = variation_deg if nmea.variation_deg is None else nmea.variation_deg
            clock_offset_s = nmea.clock_offset_s
        for event in self._feed(nmea.source, nmea.platform, variation_deg, clock_offset_s).read(nmea):
            event.received = nmea.received
            yield event


class _Feed:
    """Reads lines as live, but a log as its file would be read. The parts of one log share their time of arrival."""

    def __init__(self, source: str, platform: str | None, variation_deg: float | None, clock_offset_s: float) -> None:
        self._new_reader = partial(
            NmeaReader, source, platform, variation_deg=variation_deg, clock_offset_s=clock_offset_s
        )
        self._live = self._log = self._new_reader()
        self._log_arrival = nan

    def read(self, nmea: Nmea) -> Iterator[Event]:
        if nmea.time != self._log_arrival:
            if not _is_log(nmea, self._new_reader):
                yield from self._live.read(nmea.lines + b"\n", nmea.time)
                return
            self._log = self._new_reader()
            self._log_arrival = nmea.time
        for event in read_nmea([nmea.lines + b"\n"], self._log):
            if not isnan(event.time):
                yield event
            elif isinstance(event, Fault):
                yield replace(event, time=nmea.time)
            else:
                yield Fault.of(nmea, "no_time", "A line comes long before its log's first time, and is left out.")


def _is_log(nmea: Nmea, new_reader: Callable[[], NmeaReader]) -> bool:
    """Its GPS clock starts well before its arrival, and runs. A frozen or rolled-over clock is a live receiver's."""
    sentences = _DATED.findall(nmea.lines)
    if len(sentences) < 2:
        return False
    gps = new_reader()
    first = nan
    for sentence in sentences:
        gps.read(sentence + b"\n")
        if gps.clock > first:
            return nmea.time - first > CLOCKS_AGREE_S and not rollovers(nmea.time - first)
        first = gps.clock
    return False
