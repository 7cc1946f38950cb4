"""What recorders say in a file's header: when it starts, when it paused, and how it is calibrated."""

import math
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

from halocline.config import SENSITIVITIES_DB

OFFSET = r"[+-]\d\d?(?::?\d\d)?"
_STAMP = re.compile(rf"(\d{{4}})\D?(\d\d)\D?(\d\d)[T ]?(\d\d)\D?(\d\d)\D?(\d\d)(\.\d+)? ?(Z|UTC)?({OFFSET})?", re.ASCII)
_AUDIOMOTH = re.compile(rf"Recorded at ([\d:.]+) (\d\d)/(\d\d)/(\d{{4}})(?: \(UTC({OFFSET})?\))?")
_ICLISTEN = re.compile(r"(?<![\d.])(\d{1,3}(?:\.\d+)?) ?V pk, *(-\d{1,3}(?:\.\d+)?) ?dBV re 1 ?.Pa")
WAMD_TIMESTAMP = 5
MAX_WAMD_FIELDS = 256


class Burst(NamedTuple):
    """A stretch of a file that was recorded without a pause."""

    after_s: float
    """From the start of the file's first."""
    first_byte: int
    """Counted from the first sample."""


@dataclass(frozen=True, slots=True)
class Header:
    start: datetime | None = None
    """It has no zone if the recorder states none."""
    origin: str = ""
    """Where the start was found, for users to read."""
    sensitivity_db: float | None = None
    """Full scale, in dB re 1 µPa."""


def read_header(chunks: dict[bytes, bytes]) -> Header:
    """Of several starts, it takes the first in STARTS that has a zone."""
    found = []
    for name, origin, read in STARTS:
        with suppress(ValueError, struct.error):  # a damaged field is as good as none
            if name in chunks and (start := read(chunks[name])) and 1970 <= start.year < 2200:
                found.append((start, origin))
    start, origin = min(found, key=lambda each: each[0].tzinfo is None) if found else (None, "")
    return Header(start, origin, _sensitivity_db(_text(chunks.get(b"ICMT", b""))))


def offset_s(text: str) -> int:
    """Of a zone that matches OFFSET."""
    digits = text[1:].replace(":", "")
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
    return (int(hours) * 3600 + int(minutes) * 60) * (-1 if text[0] == "-" else 1)


def harp_bursts(chunks: dict[bytes, bytes]) -> tuple[list[Burst], int] | None:
    """A HARP's duty cycle and its true sample rate. None if the file has no such list, or a damaged one."""
    try:
        entries = _harp_entries(chunks[b"harp"])
        start, first_byte, rate_hz = entries[0]
    except (LookupError, ValueError, struct.error):
        return None
    bursts = [Burst((time - start).total_seconds(), byte - first_byte) for time, byte, _ in entries]
    return (bursts, rate_hz) if bursts == sorted(bursts, key=lambda burst: burst.first_byte) else None


def _harp_entries(body: bytes) -> list[tuple[datetime, int, int]]:
    """The start, place and rate of each raw file, as Triton's rdxwavhd.m reads them."""
    (count,) = struct.unpack_from("<H", body, 36)
    extra = (len(body) - 56 - 32 * count) // (count + 1) if body[0] == 2 else 0  # a float for each channel
    entries = []
    for index in range(count):
        at = 56 + extra + index * (32 + extra)
        year, month, day, hour, minute, second, ms, byte, _, _, rate_hz = struct.unpack_from("<6BH4I", body, at)
        start = datetime(2000 + year % 100, month, day, hour, minute, tzinfo=UTC)
        entries.append((start + timedelta(seconds=second, milliseconds=ms), byte, rate_hz))
    return entries


def _text(body: bytes) -> str:
    return body.decode(errors="replace").replace("\0", " ").strip()


def _stamp(text: str) -> datetime | None:
    """Recorders spell ISO 8601 loosely: `2020-10-17 13:05:00+1:00`."""
    if not (found := _STAMP.match(text)):
        return None
    year, month, day, hour, minute, second = map(int, found.groups()[:6])
    fraction, utc, offset = found.groups()[6:]
    zone = timezone(timedelta(seconds=offset_s(offset))) if offset else UTC if utc else None
    return datetime(year, month, day, hour, minute, second, int(float(fraction or 0) * 1e6), tzinfo=zone)


def _harp(body: bytes) -> datetime | None:
    return next((start for start, _, _ in _harp_entries(body)), None)


def _audiomoth(body: bytes) -> datetime | None:
    """The first firmware names no zone, and keeps UTC."""
    found = _AUDIOMOTH.search(_text(body))
    return _stamp(f"{found[4]}-{found[3]}-{found[2]}T{found[1]}{found[5] or 'Z'}") if found else None


def _guano(body: bytes) -> datetime | None:
    found = re.search(r"^[ \t]*Timestamp *: *(.*)", _text(body), re.MULTILINE)
    return _stamp(found[1]) if found else None


def _wamd(body: bytes) -> datetime | None:
    """Wildlife Acoustics' fields: a number, a length and a value each."""
    at = 0
    for _ in range(MAX_WAMD_FIELDS):
        number, size = struct.unpack_from("<HI", body, at)
        at += 6 + size
        if number == WAMD_TIMESTAMP:
            return _stamp(_text(body[at - size : at]))
    return None


def _broadcast(body: bytes) -> datetime | None:
    """OriginationDate and OriginationTime of EBU Tech 3285."""
    return _stamp(_text(body[320:338]))


STARTS: tuple[tuple[bytes, str, Callable[[bytes], datetime | None]], ...] = (
    (b"harp", "the HARP header", _harp),
    (b"guan", "the GUANO timestamp", _guano),
    (b"ICMT", "the AudioMoth comment", _audiomoth),
    (b"wamd", "the Wildlife Acoustics header", _wamd),
    (b"ICRD", "the header's creation time", lambda body: _stamp(_text(body))),  # icListen
    (b"bext", "the Broadcast WAV header", _broadcast),
)


def _sensitivity_db(comment: str) -> float | None:
    """An icListen states the volts at full scale, and its hydrophone's sensitivity."""
    found = _ICLISTEN.search(comment)
    if not found or not float(found[1]):
        return None
    level_db = 20 * math.log10(float(found[1])) - float(found[2])
    return level_db if SENSITIVITIES_DB[0] <= level_db <= SENSITIVITIES_DB[1] else None
