"""JSON of any size and layout: a message on each line, a list of them, or GeoJSON. Each message is a row."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from halocline.ais.stations import LONG_RANGE_TYPE
from halocline.config import Log
from halocline.errors import InputError
from halocline.feeds.logs.ais import exports
from halocline.feeds.logs.ais.cells import texts
from halocline.feeds.logs.ais.table import Block, Cells
from halocline.feeds.logs.compression import CHUNK_BYTES, LogFile
from halocline.feeds.logs.header import Header, Names, plain
from halocline.feeds.nmea.sentences import Reject, written_time

Record = dict[str, Any]
"""A message's values by their keys, at whatever depth. A damaged one is empty."""

BLOCK_RECORDS = 5000
MAX_DEPTH = 8
MAX_RECORD_CHARS = CHUNK_BYTES  # an object that is longer is taken for a list of messages
MESSAGE_KEYS = frozenset(("mmsi", "MMSI", "MetaData", "class", "nmea"))  # one that has any is a message itself
GEOJSON_TYPES = ("Feature", "Point")

_OBJECT = re.compile(r'\{\s*"')
_TOPIC = re.compile(r"vessels[\w-]*/(\d{1,9})/")  # of Digitraffic's MQTT feed
_DECODER = json.JSONDecoder()


def objects(file: LogFile) -> Iterator[tuple[str, Record]]:
    """Each message, after what its line has before it. A list of messages is entered, so it is never held whole."""
    chunks = codecs.iterdecode(file.chunks(), "utf-8", "replace")
    text = ""
    at = entered = 0
    while True:
        while len(text) - at < MAX_RECORD_CHARS and (chunk := next(chunks, None)) is not None:
            text = text[at:] + chunk
            at = 0
        found = _OBJECT.search(text, at)
        if not found or (found.start() - at) > MAX_RECORD_CHARS // 2:
            if len(text) - at < MAX_RECORD_CHARS and not found:
                return
            at += MAX_RECORD_CHARS // 2
            continue
        before = text[at : found.start()].rpartition("\n")[2]
        try:
            message, at = _DECODER.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            stop = getattr(error, "pos", len(text))
            if stop - found.start() > MAX_RECORD_CHARS // 4 or text.find("\n", found.start()) < 0:
                entered += 1
                if entered > MAX_DEPTH:
                    raise InputError(f"is JSON that is damaged, or nested more than {MAX_DEPTH} deep.") from None
                at = found.end()
            else:
                at = text.find("\n", found.start()) + 1
                yield "", {}
            continue
        entered = 0
        yield from ((before, each) for each in _listed(message, MAX_DEPTH) or [message])


def _listed(value: Record, depth: int) -> list[Record]:
    """The messages that an object holds, in lists or under their MMSIs."""
    found: list[Record] = []
    for key, inner in value.items() if depth and MESSAGE_KEYS.isdisjoint(value) else ():
        if type(inner) is list:
            found += (each for item in inner if type(item) is dict for each in _listed(item, depth - 1) or [item])
        elif type(inner) is dict:
            found += [{"mmsi": key, **inner}] if len(key) == 9 and key.isdecimal() else _listed(inner, depth - 1)
    return found


def _flatten(message: Record, record: Record, parent: str = "", depth: int = MAX_DEPTH) -> None:
    for key, value in message.items():
        if type(value) is dict:
            if depth:
                _flatten(value, record, key, depth - 1)
        elif key == "coordinates" and type(value) is list and len(value) >= 2:
            record["lon"], record["lat"] = value[:2]
        elif type(value) in (int, float, bool) or (type(value) is str and value.strip() not in ("", *GEOJSON_TYPES)):
            record.setdefault(parent + key if len(key) == 1 and parent == "Dimension" else key, value)


def _records(file: LogFile, day_first: bool | None) -> Iterator[Record]:
    clock = None
    for before, message in objects(file):
        if message.get("class", "AIS") != "AIS" and "mmsi" not in message:  # gpsd's other reports have the GPS's time
            clock = message.get("time", clock)
            continue
        record: Record = {}
        _flatten(message, record)
        if topic := _TOPIC.search(f"{before} {record.get('topic')}"):
            record.setdefault("mmsi", topic[1])
        if "class" in message and "scaled" in message:
            record.pop("timestamp", None)  # to gpsd, what a base station's clock says
        if record.get("scaled") is False:
            _scale(record)
        if logged := (written_time(before.encode(), day_first) if len(before) > 9 else None) or clock:
            record["logged"] = logged
        yield record


def _scale(record: Record) -> None:
    """gpsd's numbers as they are on the air (ITU-R M.1371)."""
    long_range = record.get("type") == LONG_RANGE_TYPE
    steps = {"lat": 600, "lon": 600} if long_range else {"lat": 600_000, "lon": 600_000, "speed": 10, "course": 10}
    record.update({key: record[key] / step for key, step in steps.items() if type(record.get(key)) is int})


def from_json(file: LogFile, log: Log) -> Cells:
    records = _records(file, log.day_first)
    top = list(islice(records, BLOCK_RECORDS))
    keys = list(dict.fromkeys(chain.from_iterable(top)))

    def sample(name: str) -> list[str]:
        return [str(record[key]) for key in keys if plain(key) == name for record in top if key in record]

    names = dict(exports.names_for(sample))
    names["time"] = (*names["time"], "logged")
    header = Header(keys)
    header.choose(names, log)
    return Cells(header, _blocks(chain(top, records), names, log), "message", exports.day_first(header, log))


def _blocks(records: Iterator[Record], names: Names, log: Log) -> Iterator[Block]:
    """Messages of each kind have keys of their own. One with neither an MMSI nor a position is a heading."""

    @lru_cache(maxsize=256)
    def keys_of(keys: tuple[str, ...]) -> dict[str, str]:
        header = Header(list(keys))
        header.choose(names, log)
        return {quantity: keys[at] for quantity, at in header.columns.items()}

    first = 1
    while batch := list(islice(records, BLOCK_RECORDS)):
        keyed = [(number, record, keys_of(tuple(record))) for number, record in enumerate(batch, first)]
        keyed = [
            (number, record, keys) for number, record, keys in keyed if not record or keys.keys() & {"mmsi", "lat"}
        ]
        cells = {}
        for quantity in set().union(*(keys for _, _, keys in keyed)):
            column = [str(record[keys[quantity]]) if quantity in keys else "" for _, record, keys in keyed]
            cells[quantity] = texts(pa.array([text.encode(errors="replace") for text in column], pa.string()))
        damaged = Reject("malformed", "The JSON is damaged")
        rejects = {index: damaged for index, (_, record, _) in enumerate(keyed) if not record}
        yield Block(cells, np.array([number for number, _, _ in keyed], int), rejects)
        first += len(batch)
