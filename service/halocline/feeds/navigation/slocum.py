"""Slocum's binary files: .dbd, .mbd and .sbd, and .dcd, .mcd and .scd, which are the same packed with LZ4.

A file has lines of tags, a list of its sensors unless that is "factored" out into a cache file, and then cycles. A
cycle has two bits for each sensor, followed by the values of those that are new. The tests compare with dbdreader,
which the service cannot import: it is under the GPL, and sets the locale of the whole process.
"""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from math import nan
from pathlib import Path
from typing import NamedTuple

import lz4.block
import numpy as np

from halocline.config import Log
from halocline.errors import InputError
from halocline.feeds.logs.compression import LogFile
from halocline.feeds.logs.header import Header
from halocline.feeds.logs.inventory import Irrelevant
from halocline.feeds.navigation.columns import Columns, Series
from halocline.feeds.navigation.contents import MAX_BYTES, TOO_LARGE, contents

SIGNATURE = rb"(...?.?)?dbd_label: +DBD\("
ENCODING = "5"
SCIENCE = ("ebd", "nbd", "tbd", "ecd", "ncd", "tcd")
CACHE_FOLDERS = (".", "cache", "cac", "../cache", "../cac", "../state/cache", "../STATE/CACHE")
DBDREADER_CACHES = (".local/share/dbdreader", ".dbdreader")  # in the home folder
BLOCK_BYTES = 1 << 15  # unpacked
KNOWN_CYCLE_BYTES = 16  # it holds 0x1234 among other constants, to show the byte order
SAME, NEW = 1, 2
CODES = {1: "b", 2: "h", 4: "f", 8: "d"}

_STATES = (np.arange(256)[:, None] >> [6, 4, 2, 0]) & 3
_SENSOR = re.compile(rb"s: +T +\d+ +\d+ +([1248]) +(\S+) +(\S+)")


class Sensor(NamedTuple):
    size: int
    name: str
    unit: str


def read(file: LogFile, log: Log, lists: dict[str, list[Sensor]]) -> tuple[Columns, Series]:
    """`lists` keeps the lists of sensors that were met, by their checksum."""
    data = io.BytesIO(_unpacked(contents(file)))
    tags = _tags(data)
    if tags.get("filename_extension", "").lower() in SCIENCE:
        raise Irrelevant("holds a Slocum's science data. Its navigation is in the .sbd, .mbd or .dbd file.")
    if tags.get("encoding_ver") != ENCODING or not re.fullmatch(r"[0-9a-fA-F]{8}", tags.get("sensor_list_crc", "")):
        raise InputError("is a Slocum file that is damaged, or not of encoding 5. Convert it with `dbd2asc`.")
    crc = tags["sensor_list_crc"].lower()
    factored = tags.get("sensor_list_factored") == "1"
    sensors = (lists.get(crc) or _cached(file.path, crc)) if factored else _sensors(data)
    if str(len(sensors)) != tags.get("sensors_per_cycle"):
        raise InputError(f"is a Slocum file whose list of sensors, {crc}, is damaged or cut short.")
    lists[crc] = sensors
    columns = Columns(Header([each.name for each in sensors], [each.unit for each in sensors]), log)
    wanted = columns.header.columns
    # The first cycle repeats what was last known, however long ago.
    values = np.array(list(_cycles(file, data.read(), sensors, list(wanted.values())))[1:]).reshape(-1, len(wanted))
    return columns, dict(zip(wanted, values.T, strict=True))


def _unpacked(data: bytes) -> bytes:
    """Packed blocks each follow their length. One that is damaged ends the file."""
    if data.startswith((b"dbd_label", b"s:")):
        return data
    packed = io.BytesIO(data)
    whole = bytearray()
    with suppress(lz4.block.LZ4BlockError):
        while size := int.from_bytes(packed.read(2)):
            whole += lz4.block.decompress(packed.read(size), BLOCK_BYTES)
            if len(whole) > MAX_BYTES:
                raise InputError(TOO_LARGE)
    return bytes(whole)


def _tags(data: io.BytesIO) -> dict[str, str]:
    tags: dict[str, str] = {}
    while str(len(tags)) != tags.get("num_ascii_tags") and (found := re.match(rb"(\w+): *(\S*)", data.readline(200))):
        tags[found[1].decode()] = found[2].decode("latin-1")
    return tags


def _sensors(data: io.BytesIO) -> list[Sensor]:
    """Those that the cycles hold. It reads on as long as lines list sensors."""
    sensors = []
    while (line := data.readline(200)).startswith(b"s:"):
        if found := _SENSOR.match(line):
            sensors.append(Sensor(int(found[1]), found[2].decode("latin-1"), found[3].decode("latin-1")))
    data.seek(-len(line), io.SEEK_CUR)
    return sensors


def _cached(path: Path, crc: str) -> list[Sensor]:
    """From a cache file, or else from the file that began the mission, which has the list within it."""
    folders = [*(path.parent / name for name in CACHE_FOLDERS), *(Path.home() / name for name in DBDREADER_CACHES)]
    names = [spelled(f"{crc}.{suffix}") for suffix in ("cac", "ccc") for spelled in (str.lower, str.upper)]
    for cache in (folder / name for folder in folders for name in names):
        if cache.is_file():
            return _sensors(io.BytesIO(_unpacked(_start(cache, MAX_BYTES))))
    for sibling in sorted(path.parent.glob("*.[dmsDMS][bcBC][dD]")):
        tags = _tags(io.BytesIO(_unpacked(_start(sibling, BLOCK_BYTES))))
        if tags.get("sensor_list_crc", "").lower() == crc and tags.get("sensor_list_factored") == "0":
            data = io.BytesIO(_unpacked(_start(sibling, MAX_BYTES)))
            _tags(data)
            return _sensors(data)
    raise InputError(
        f"is a Slocum file whose list of sensors is in {crc}.cac. Copy that from the glider's or the dockserver's "
        "cache, and put it beside the file or in a folder `cache` there, outside any archive."
    )


def _start(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def _cycles(file: LogFile, data: bytes, sensors: list[Sensor], wanted: list[int]) -> Iterator[list[float]]:
    """The wanted sensors' values, with NaN for those that were not measured in a cycle."""
    order = "<" if data[2:4] == b"\x34\x12" else ">"
    sizes = np.array([sensor.size for sensor in sensors])
    formats = [struct.Struct(order + CODES[sensors[index].size]) for index in wanted]
    state_bytes = -(-len(sensors) // 4)
    last = [nan] * len(wanted)
    at = KNOWN_CYCLE_BYTES
    while data[at : at + 1] == b"d" and (first := at + 1 + state_bytes) <= len(data):
        states = _STATES[np.frombuffer(data, np.uint8, state_bytes, at + 1)].ravel()[: len(sensors)]
        ends = first + np.cumsum(sizes * (states == NEW))
        if ends[-1] > len(data):
            break
        for slot, index in enumerate(wanted):
            if states[index] == NEW:
                (last[slot],) = formats[slot].unpack_from(data, ends[index] - sizes[index])
        yield [value if states[index] in (SAME, NEW) else nan for value, index in zip(last, wanted, strict=True)]
        at = int(ends[-1])
    if data[at : at + 1] not in (b"X", b""):
        file.damage = "is a Slocum file that is damaged or cut short. The cycles before that are used."
