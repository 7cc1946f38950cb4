"""Files of AIS or navigation, in any format. Events come in the order in which they were written."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from io import BytesIO
from itertools import chain, islice
from math import isnan, nan
from pathlib import Path

from halocline.config import Config, Log, PlatformConfig, scheme
from halocline.config.memory import LogInMemory
from halocline.errors import InputError
from halocline.events import Event, Fault, Pose
from halocline.feeds.audio import audio_file
from halocline.feeds.logs.ais.rows import one_by_one
from halocline.feeds.logs.compression import LogFile, open_logs
from halocline.feeds.logs.inventory import Inventory, Irrelevant, listed
from halocline.feeds.navigation.reader import NavigationReader
from halocline.feeds.nmea import ais_catcher
from halocline.feeds.nmea.reader import NmeaReader
from halocline.feeds.paths import find_files
from halocline.feeds.timestamps import TimeWindow
from halocline.feeds.variation import MODEL_EVERY_S, Locate, nowhere

HEAD_CHUNKS = 4  # looked at to see what kind of log it is
EARLY_EVENTS = 300  # so many may come just before a log's first time, and take it: two seconds of a national network
NOT_LOGS = audio_file.SUFFIXES | {".toml", ".md", ".xml", ".pdf", ".png", ".jpg", ".html", ".ini", ".db"}
NO_LOG = "is no log, by its name."

_SENTENCE = re.compile(rb"[!$][A-Z0-9]{4,6},[^\r\n*]{0,200}\*[0-9A-Fa-f]{2}")
_AIS_TABLE = re.compile(rb"PAR1|(?i:(?=.*mmsi)(?=.*lat)(?=.*time))[^\n!${#]*\n")  # it may have a column of sentences


def feeds(config: Config) -> list[tuple[Log, PlatformConfig | None]]:
    """Each source of AIS or navigation with the platform that it navigates, if any. One given as both comes once."""
    navs = [(log, platform) for platform in config.platforms for log in platform.nav]
    both = {log.source for log, _ in navs if not re.search(r"\.(csv|tsv|parquet)(\.\w+)?$", log.source.lower())}
    return [*((log, None) for log in dict.fromkeys(config.ais) if log.source not in both), *navs]


def is_log(path: Path) -> bool:
    return path.suffix.lower() not in NOT_LOGS


def new_reader(
    log: Log, platform: PlatformConfig | None, locate: Locate, window: TimeWindow | None = None, near: float = nan
) -> NmeaReader:
    return NmeaReader(
        log.source,
        platform.id if platform else None,
        variation_deg=platform.variation_deg if platform else None,
        compass=log.columns.heading,
        locate=locate,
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
    return one_by_one(read_in_bulk(log, platform, window, near, inventory))


def read_in_bulk(
    log: Log,
    platform: PlatformConfig | None = None,
    window: TimeWindow | None = None,
    near: float = nan,
    inventory: Inventory | None = None,
) -> Iterator[Event]:
    """As `read_log`, but a table of AIS comes as `AisRows`, thousands of rows to an event."""
    inventory = inventory or Inventory()
    owner = platform.id if platform else None
    window = window or TimeWindow()
    locate = _by_other_files(log, platform, near) if platform else nowhere
    navigation = NavigationReader(log, platform, window, locate) if platform else None
    used = False
    troubles: list[Fault] = []
    others = []
    for file in _files(log):
        time = nan
        found = False
        trouble = None
        try:
            if not is_log(Path(file.member or file.path)) and (file.member or file.path != Path(log.source)):
                raise Irrelevant(NO_LOG)
            for event in _read_file(file, log, platform, window, near, navigation, locate):
                time = event.time
                found = found or type(event) is not Fault
                yield event
            trouble = file.damage
        except Irrelevant as error:
            inventory.leave(file.name, str(error))
            others.append((file, str(error)))
            continue
        except InputError as error:
            trouble = str(error)
            found = False
        if found or not trouble:
            inventory.use(file.name, file.notes)
            used = True
        else:
            inventory.leave(file.name, trouble)
        if trouble:
            message = f"{file} {trouble}"
            troubles.append(
                Fault(time=time, source=log.source, reason="unreadable_file", message=message, platform=owner)
            )
    if not used:
        causes = [fault.message for fault in troubles] + [f"{file} {why}" for file, why in others if why != NO_LOG]
        only = f", only {listed([file.member or file.name for file, _ in others])}" if others else ""
        raise InputError(causes[0] if causes else f"{log.source} holds no NMEA logs or CSV files{only}.")
    yield from troubles


def _by_other_files(log: Log, platform: PlatformConfig, near: float) -> Locate:
    """They are read only if a compass asks."""

    @cache
    def track() -> list[tuple[float, float, float]]:
        hourly = {}
        for other in (each for each in platform.nav if each.source != log.source and not scheme(each.source)):
            with suppress(InputError):  # it is told when that source is read for itself
                for pose in read_log(other, platform.model_copy(update={"nav": (other,)}), near=near):
                    if type(pose) is Pose and pose.lat is not None and pose.lon is not None and not isnan(pose.time):
                        hourly[pose.time // MODEL_EVERY_S] = pose.time, pose.lat, pose.lon
        return sorted(hourly.values())

    return lambda time: track()[min(bisect(track(), (time,)), len(track()) - 1)][1:] if track() else None


def _files(log: Log) -> Iterator[LogFile]:
    """Each file of a folder and member of an archive. One that cannot be opened says so when it is read."""
    if isinstance(log, LogInMemory):
        yield LogFile(partial(BytesIO, log.content), Path(log.source))
        return
    for path in find_files(log.source, lambda _: True):
        try:
            yield from open_logs(path)
        except InputError as error:
            yield LogFile(partial(_raise, error), path)


def _raise(error: InputError) -> None:
    raise error


def _read_file(
    file: LogFile,
    log: Log,
    platform: PlatformConfig | None,
    window: TimeWindow,
    near: float,
    navigation: NavigationReader | None,
    locate: Locate,
) -> Iterator[Event]:
    head = b"".join(islice(file.chunks(), HEAD_CHUNKS))
    sentences = _SENTENCE.search(head) and (platform or not _AIS_TABLE.match(head))
    chunks = file.chunks()
    if navigation and (poses := navigation.events(file, head, bool(sentences))):
        yield from poses
        return
    file.notes = ["JSON from AIS-catcher" if ais_catcher.MARK.search(head) else "NMEA" if head.strip() else "empty"]
    if not platform and head.strip() and (not sentences or ais_catcher.is_document(head)):
        from halocline.feeds.logs.ais import formats, json_records  # Arrow is slow to load

        if sentences:
            chunks = (line + b"\n" for _, each in json_records.objects(file) for line in ais_catcher.unwrap(each))
        elif events := formats.read(file, head, log, window):
            yield from events
            return
    dated = b"RMC," in head or b"ZDA," in head  # then not even its first line may borrow the sound's date
    reader = new_reader(log, platform, locate, window, nan if dated else near)
    events = read_nmea(chunks, reader)
    first = list(islice(events, EARLY_EVENTS))
    if reader.sentences or len(first) == EARLY_EVENTS:  # a short note is one fault, and not one for each line
        yield from chain(first, events)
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
