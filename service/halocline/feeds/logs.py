"""Files of AIS or navigation, NMEA or CSV, packed or not. Events come in the order in which they were written."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import isnan, nan
from pathlib import Path
from typing import Any

from halocline.config import Config, Log, PlatformConfig
from halocline.errors import InputError
from halocline.events import Event, Fault
from halocline.feeds import audio
from halocline.feeds.exports import NAMES, Export
from halocline.feeds.nmea import NmeaReader
from halocline.feeds.paths import find_files
from halocline.feeds.tables import find_header
from halocline.feeds.times import Window

CHUNK_BYTES = 1 << 16
MAX_ROW_CHARS = 1 << 16  # a longer line is cut into rows that are refused
EARLY_EVENTS = 300  # so many may come just before a log's first time, and take it: two seconds of a national network
NOT_LOGS = audio.SUFFIXES | {".toml", ".md", ".xml", ".json", ".pdf", ".png", ".jpg", ".html", ".ini", ".db"}

PACKINGS: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
UNREAD = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is UTF-16 text. Save it with the encoding UTF-8.",
    (b"\x28\xb5\x2f\xfd",): "is packed with Zstandard. Unpack it with `zstd -d`.",
    (b"\xd0\xcf\x11\xe0",): "is a workbook. Save it as CSV.",
}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)

Opener = Callable[[], Any]
"""Opens a log afresh, as a binary file."""


def feeds(config: Config) -> list[tuple[Log, PlatformConfig | None]]:
    """Each source of AIS or navigation with the platform that it navigates, if any. One given as both comes once."""
    navs = [(log, platform) for platform in config.platforms for log in platform.nav]
    both = {log.source for log, _ in navs if not log.source.lower().endswith(".csv")}
    return [*((log, None) for log in dict.fromkeys(config.ais) if log.source not in both), *navs]


def new_reader(
    log: Log, platform: PlatformConfig | None, window: Window | None = None, near: float = nan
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
    log: Log, platform: PlatformConfig | None = None, window: Window | None = None, near: float = nan
) -> Iterator[Event]:
    """The events of a file or folder. One that has no time has NaN. Messages outside `window` may be left out.

    A file that cannot be read is a Fault, unless none can: that is an InputError.
    """
    paths = find_files(log.source, lambda path: path.suffix.lower() not in NOT_LOGS)
    if not paths:
        raise InputError(f"{log.source} holds no NMEA logs or CSV files.")
    errors = []
    for path in paths:
        time, message = nan, None
        try:
            for opener in _openers(path):
                for event in _read_file(opener, log, platform, window or Window(), near):
                    time = event.time
                    yield event
        except InputError as error:
            errors.append(message := f"{path} {error}")
        except DAMAGE as error:
            message = f"{path} cannot be read to its end: {error}."
            if isnan(time):
                errors.append(message)
        if len(errors) == len(paths):
            raise InputError(errors[0])
        if message:
            owner = platform.id if platform else None
            yield Fault(time=time, source=log.source, reason="unreadable_file", message=message, platform=owner)


def _openers(path: Path) -> list[Opener]:
    """One for a file, or one for each log in a zip archive."""
    if not path.is_file():
        raise InputError('is not a file. A serial port is given as "serial:///dev/ttyUSB0".')
    with path.open("rb") as file:
        magic = file.read(8)
    for start, unpack in PACKINGS.items():
        if magic.startswith(start):
            return [partial(unpack, path)]
    if not magic.startswith(b"PK\x03\x04"):
        return [partial(path.open, "rb")]
    with zipfile.ZipFile(path) as archive:
        members = [info for info in archive.infolist() if not info.is_dir() and "__MACOSX" not in info.filename]
    if any(info.flag_bits & 1 for info in members):
        raise InputError("is locked with a password. Unpack it first.")
    names = sorted(
        info.filename
        for info in members
        if Path(info.filename).suffix.lower() in ("", ".csv", ".txt", ".nmea", ".log", ".ais")
    )
    if not names:
        raise InputError("holds no NMEA logs or CSV files. Save a workbook as CSV.")
    return [partial(_member, path, name) for name in names]


@contextmanager
def _member(path: Path, name: str) -> Iterator[Any]:
    with zipfile.ZipFile(path) as archive, archive.open(name) as file:
        yield file


def _lines(opener: Opener) -> Iterator[str]:
    with opener() as file, io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace") as text:
        yield from iter(partial(text.readline, MAX_ROW_CHARS), "")


def _chunks(opener: Opener) -> Iterator[bytes]:
    with opener() as file:
        yield file.read1(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
        yield from iter(partial(file.read1, CHUNK_BYTES), b"")
    yield b"\n"


def _read_file(
    opener: Opener, log: Log, platform: PlatformConfig | None, window: Window, near: float
) -> Iterator[Event]:
    head = next(_chunks(opener))
    for starts, advice in UNREAD.items():
        if head.startswith(starts):
            raise InputError(advice)
    if b"VDM," not in head and (header := find_header(_lines(opener), NAMES)):
        return Export(partial(_lines, opener), header, log, platform, window).events()
    return _read_nmea(opener, new_reader(log, platform, window, nan if _has_dates(opener, near) else near))


def _has_dates(opener: Opener, near: float) -> bool:
    """A log that has dates of its own must not borrow the sound's, even for its first line."""
    return isnan(near) or any(
        b"RMC," in chunk or b"ZDA," in chunk for _, chunk in zip(range(4), _chunks(opener), strict=False)
    )


def _read_nmea(opener: Opener, reader: NmeaReader) -> Iterator[Event]:
    early: list[Event] | None = []
    for chunk in _chunks(opener):
        if early is None:
            yield from reader.read(chunk)
            continue
        for piece in chunk.splitlines(keepends=True):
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
    if reader.lines_refused and not reader.sentences:
        raise InputError("is neither NMEA nor a CSV file whose header names a time, a latitude and a longitude.")
