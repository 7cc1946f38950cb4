"""Recorded echoes: a CSV with a row for each detection, which names its WAV file."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats
from halocline.config import PlatformConfig
from halocline.errors import InputError
from halocline.events import Echo, Fault
from halocline.feeds.audio.audio_file import open_audio
from halocline.feeds.logs.compression import open_logs
from halocline.feeds.logs.header import Header
from halocline.feeds.logs.tables import find_header, number, rows
from halocline.feeds.nmea.sentences import Reject
from halocline.sonar.matched_filter import LONGEST_S, Ping

NAMES = {
    "time": ("time", "timestamp", "datetime"),
    "file": ("file", "path", "filename"),
    "bearing": ("bearingdeg", "bearing"),
    "relative": ("relativebearingdeg", "relativebearing"),
    "sd": ("bearingsddeg", "bearingsd"),
    "range": ("rangem", "range"),
    "ping": ("ping",),
}
UNITS = {"bearing": ("", "deg", "degrees", "°"), "relative": ("", "deg", "degrees", "°"), "range": ("", "m")}


class Detection(NamedTuple):
    time: float
    file: Path
    ping: Path | None
    place: dict[str, float]
    relative: bool


def detections(platform: PlatformConfig) -> list[Detection]:
    """The rows of a platform's table, in order of time. A row that cannot be read is an InputError that names it."""
    path = platform.echoes
    if not path:
        return []
    found = []
    line = 0
    try:
        lines = [text for file in open_logs(path) for text in file.lines()]
        header = find_header(lines, NAMES)
        if header is None:
            raise InputError("has no header. It needs the columns time, file, bearing_deg and range_m")
        header.require(NAMES, "time", "file", "range", "relative" if "relative" in header.columns else "bearing")
        for quantity, units in UNITS.items():
            if header.units.get(quantity, "") not in units:
                raise InputError(f"gives the {quantity} in {header.units[quantity]}, but it must be in {units[1]}")
        for line, row in enumerate(rows(lines[header.line + 1 :], header.delimiter), header.line + 2):  # noqa: B007
            if any(cell.strip() for cell in row):
                found.append(_detection(header, row + [""] * len(header.cells), path.parent, platform.clock_offset_s))
    except (InputError, Reject) as error:
        raise InputError(f"{path}{f', line {line}:' if line else ''} {error.args[-1].rstrip('.')}.") from None
    return sorted(found, key=lambda each: each.time)


def play(platform: PlatformConfig, found: list[Detection]) -> Iterator[Echo | Fault]:
    """Each is received as its record ends. A file that cannot be read is a Fault."""
    source = str(platform.echoes)
    received = 0.0
    ping_of = lru_cache(maxsize=16)(read_echo)
    for each in found:
        try:
            samples, rate_hz = read_echo(each.file)
            ping = Ping(*ping_of(each.ping)).at(rate_hz) if each.ping else None
        except InputError as error:
            received = max(received, each.time)
            yield Fault(
                time=each.time,
                source=source,
                received=received,
                platform=platform.id,
                reason="unreadable_file",
                message=str(error),
            )
            continue
        received = max(received, each.time + len(samples) / rate_hz)
        yield Echo(
            time=each.time,
            source=source,
            received=received,
            platform=platform.id,
            rate_hz=rate_hz,
            samples=samples,
            ping=ping,
            relative=each.relative,
            serial=None,
            **each.place,
        )


def _detection(header: Header, row: list[str], folder: Path, offset_s: float) -> Detection:
    cells = {quantity: row[column].strip() for quantity, column in header.columns.items()}
    bearing_deg = number(cells.get("bearing", ""))
    range_m = number(cells["range"])
    if relative := bearing_deg is None:
        bearing_deg = number(cells.get("relative", ""))
    if bearing_deg is None or range_m is None or range_m < 0 or not cells["file"]:
        raise InputError("an echo needs a file, a bearing and a range")
    place = {"bearing_deg": bearing_deg % 360, "range_m": range_m}
    if sd_deg := number(cells.get("sd", "")):
        place["bearing_sd_deg"] = abs(sd_deg)
    file, ping = (cells.get(name, "").replace("\\", "/") for name in ("file", "ping"))
    return Detection(header.time(row, None) + offset_s, folder / file, folder / ping if ping else None, place, relative)


def read_echo(path: Path) -> tuple[Floats, float]:
    """The first channel of a file, shape (samples, 1), and its rate."""
    audio = open_audio(path)
    if not 0 < audio.duration_s <= LONGEST_S:
        raise InputError(f"{path} lasts {audio.duration_s:.1f} s. Cut it to one echo, of at most {LONGEST_S:g} s.")
    return np.concatenate(list(audio.blocks()))[:, :1].copy(), audio.rate_hz
