"""Files of AIS or navigation, NMEA or CSV. Events come in the order in which they were written."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from math import isnan, nan
from pathlib import Path

from halocline.config import Config, Log, PlatformConfig
from halocline.errors import InputError
from halocline.events import Event, Fault
from halocline.feeds.audio import audio_file
from halocline.feeds.logs import ais_table, exports
from halocline.feeds.logs.compression import LogFile, open_logs
from halocline.feeds.logs.inventory import Inventory
from halocline.feeds.logs.tables import find_header
from halocline.feeds.nmea.reader import NmeaReader
from halocline.feeds.paths import find_files
from halocline.feeds.timestamps import TimeWindow

HEAD_CHUNKS = 4  # looked at to see what kind of log it is
EARLY_EVENTS = 300  # so many may come just before a log's first time, and take it: two seconds of a national network
NOT_LOGS = audio_file.SUFFIXES | {".toml", ".md", ".xml", ".json", ".pdf", ".png", ".jpg", ".html", ".ini", ".db"}

_SENTENCE = re.compile(rb"[!$][A-Z0-9]{4,6},[^\r\n*]{0,200}\*[0-9A-Fa-f]{2}")


def feeds(config: Config) -> list[tuple[Log, PlatformConfig | None]]:
    """Each source of AIS or navigation with the platform that it navigates, if any. One given as both comes once."""
    navs = [(log, platform) for platform in config.platforms for log in platform.nav]
    both = {log.source for log, _ in navs if not log.source.lower().endswith(".csv")}
    return [*((log, None) for log in dict.fromkeys(config.ais) if log.source not in both), *navs]


def is_log(path: Path) -> bool:
    return path.suffix.lower() not in NOT_LOGS


def new_reader(
    log: Log, platform: PlatformConfig | None, window: TimeWindow | None = None, near: float = nan
) -> NmeaReader:
    return NmeaReader(
        log.source,
        platform.id if platform else None,
        variation_deg=platform.variation_deg if platform else None,
        clock_offset_s=log.clock_offset_s,
        day_first=log.day_first,
        near=near,
        window=window,
    )


def read_log(
    log: Log,
    platform: PlatformConfig | None = None,
    window: TimeWindow | None = None,
    near: float = nan,
    inventory: Inventory | None = None,
) -> Iterator[Event]:
    """The events of a file or folder. One that has no time has NaN. Messages outside `window` may be left out.

    A file that cannot be read is a Fault, unless none can: that is an InputError.
    """
    paths = find_files(log.source, is_log)
    if not paths:
        raise InputError(f"{log.source} holds no NMEA logs or CSV files.")
    inventory = inventory or Inventory()
    errors = []
    for path in paths:
        time = nan
        found = False
        trouble = None
        try:
            for file in open_logs(path):
                for event in _read_file(file, log, platform, window or TimeWindow(), near):
                    time = event.time
                    found = True
                    yield event
                inventory.use(path.name, file.notes)
                trouble = trouble or file.damage
        except InputError as error:
            trouble = str(error)
            found = False
        if trouble:
            if not found:
                errors.append(f"{path} {trouble}")
            if len(errors) == len(paths):
                raise InputError(errors[0])
            owner = platform.id if platform else None
            yield Fault(
                time=time, source=log.source, reason="unreadable_file", message=f"{path} {trouble}", platform=owner
            )


def _read_file(
    file: LogFile, log: Log, platform: PlatformConfig | None, window: TimeWindow, near: float
) -> Iterator[Event]:
    head = b"".join(islice(file.chunks(), HEAD_CHUNKS))
    if not _SENTENCE.search(head):
        if platform and (header := find_header(file.lines(), exports.NAMES)):
            yield from exports.Export(file.lines, header, log, platform, window).events()
            return
        if not platform and (header := find_header(file.lines(), ais_table.NAMES)):
            yield from ais_table.AisTable(file.lines, header, log, window).events()
            return
    file.notes = ["NMEA"]
    dated = b"RMC," in head or b"ZDA," in head  # then not even its first line may borrow the sound's date
    reader = new_reader(log, platform, window, nan if dated else near)
    yield from read_nmea(file.chunks(), reader)
    if reader.lines_refused and not reader.sentences:
        raise InputError("is neither NMEA nor a CSV file whose header names a time, a latitude and a longitude.")


def read_nmea(chunks: Iterable[bytes], reader: NmeaReader) -> Iterator[Event]:
    """A log's events, on its own clock. Those just before its first time take that."""
    early: list[Event] | None = []
    for chunk in chunks:
        for piece in [chunk] if early is None else chunk.splitlines(keepends=True):
            if early is None:
                yield from reader.read(piece)
                continue
            early += reader.read(piece)
            if not isnan(reader.clock) or len(early) > EARLY_EVENTS:
                for event in early:
                    event.time = reader.clock if isnan(event.time) else event.time
                yield from early
                early = None
    yield from early or ()
