"""Columns of text to arrays. Arrow reads the usual spellings; any other is read as a cell of any table, once."""

import re
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from math import nan
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halocline.arrays import Floats
from halocline.errors import InputError
from halocline.feeds.logs.header import Header, ungrouped
from halocline.feeds.logs.tables import number
from halocline.feeds.nmea.sentences import Reject
from halocline.feeds.timestamps import EPOCH_S

Column = Any
"""An Arrow array of text, in which an empty cell is null. One for `numbers` or `points` may be Parquet's own."""
Rejects = dict[int, Reject]
"""The first thing that is wrong with a row, by its index."""

MAX_NAME_CHARS = 100  # AIS itself carries 20
IN_DOUBT = "in_doubt"  # the reason of a time whose zone, or order of day and month, is not known
PROBED = 50  # cells that are cast first, as a cast that fails is slow

_CLOCK = r"^(?P<hour>.*?[ T_]\d\d?)[:.]?(?P<minute>[0-5]\d)[:.]?(?P<second>[0-5]\d(?:\.\d+)?)(?P<zone>[^\d.:].*|)$"
_POINT = r"(?i)POINT ?Z? ?\( ?(?P<lon>[^ )]+) (?P<lat>[^ )]+)"
_WKB_POINTS = {b"\1\1\0\0\0": "<dd", b"\0\0\0\0\1": ">dd"}


def texts(column: Column) -> Column:
    """Of any type, without the spaces around them."""
    if pa.types.is_timestamp(column.type) and column.type.tz:
        column = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
        return pc.binary_join_element_wise(column, "Z", "")
    column = pc.utf8_trim(column.cast(pa.string()), " \t")
    return pc.if_else(pc.equal(column, ""), None, column)


def each(column: Column, read: Callable[[str], Any], dtype: Any = float, rejects: Rejects | None = None) -> Any:
    """Reads each distinct text. One that is rejected is NaN, and its rows are added to `rejects`."""
    coded = column.dictionary_encode()
    indices = coded.indices.fill_null(len(coded.dictionary)).to_numpy()
    values = []
    refused = {}
    for index, text in enumerate([*coded.dictionary.to_pylist(), ""]):
        try:
            values.append(read(text))
        except Reject as reject:
            values.append(nan)
            refused[index] = Reject(*reject.args)  # without the frames that it was raised in
    if refused and rejects is not None:
        for row in np.flatnonzero(np.isin(indices, list(refused))).tolist():
            rejects.setdefault(row, refused[indices[row]])
    return np.array(values, dtype)[indices]


def _cast(column: Column, kind: Any = None) -> Floats | None:
    with suppress(pa.ArrowInvalid):
        column[:PROBED].cast(kind or pa.float64())
        return np.array(column.cast(kind or pa.float64()).to_numpy(zero_copy_only=False), float)
    return None


def numbers(column: Column, rejects: Rejects | None = None, read: Callable[[str], float | None] = number) -> Floats:
    """NaN where there is none. `read` is for other spellings than Arrow's."""
    values = _cast(column)
    if values is None:
        values = _cast(pc.replace_substring(column, ",", "."))
    if values is None:
        values = each(column, read, float, rejects)
    return np.where(np.isfinite(values), values, nan)


def mmsis(column: Column, rejects: Rejects) -> Floats:
    values = _cast(column, pa.uint32())
    return each(column, _mmsi, float, rejects) if values is None or column.null_count else values


def _mmsi(text: str) -> int:
    if found := re.fullmatch(r"'?(\d{1,10})(?:[.,]0*)?", ungrouped(text)):
        return int(found[1])
    raise Reject("malformed", f'"{text[:40]}" is not an MMSI' + ("; a spreadsheet may have rounded it" * bool(text)))


def times(column: Column, zones: Column, header: Header, day_first: bool | None, rejects: Rejects) -> Floats:
    """UTC seconds."""

    def seconds(joined: str) -> float:
        text, _, zone = joined.partition("\0")
        try:
            return header.seconds(text, day_first, zone)
        except InputError as error:
            raise Reject(IN_DOUBT, str(error)) from None

    counts = _cast(column)
    if counts is not None:
        time = _from_counts(counts, header)
    else:  # However many times a block holds, it has few hours, and only those need a calendar and a zone.
        hour, minute, second, zone = pc.extract_regex(column, _CLOCK).flatten()
        hours = pc.binary_join_element_wise(hour, zone, ":00:00")
        time = each(_with_zones(hours, zones), seconds) + numbers(minute) * 60 + numbers(second)
    odd = np.flatnonzero(np.isnan(time))
    refused: Rejects = {}
    time[odd] = each(_with_zones(column.take(odd), zones.take(odd)), seconds, float, refused)
    rejects.update((int(odd[index]), reject) for index, reject in refused.items())
    return time


def _with_zones(clocks: Column, zones: Column) -> Column:
    return clocks if zones.null_count == len(zones) else pc.binary_join_element_wise(clocks, zones.fill_null(""), "\0")


def _from_counts(counts: Floats, header: Header) -> Floats:
    """NaN for one that is not plainly a count from the table's epoch, or from 1970."""
    if epoch := header.epoch():
        time = epoch.origin + epoch.step_s * counts
    else:  # The steps shrink by thousands. YYYYMMDDhhmmss fits none of them.
        time = counts / np.select([counts > 1e17, counts > 1e14, counts > 1e11], [1e9, 1e6, 1e3], 1)
    return np.where((time >= EPOCH_S[0]) & (time < EPOCH_S[1]), time, nan)


def points(column: Column, rejects: Rejects) -> tuple[Floats, Floats]:
    """Latitude and longitude, from well-known text or binary, as GIS programs and GeoParquet write them."""
    if pa.types.is_string(column.type):
        lon, lat = pc.extract_regex(column, _POINT).flatten()
        return numbers(lat, rejects), numbers(lon, rejects)
    lon, lat = np.array([_wkb_point(cell or b"") for cell in column.to_pylist()]).reshape(-1, 2).T
    return lat, lon


def _wkb_point(cell: bytes) -> tuple[float, ...]:
    layout = _WKB_POINTS.get(cell[:5])
    return struct.unpack_from(layout, cell, 5) if layout and len(cell) == 21 else (nan, nan)


@lru_cache(maxsize=100_000)
def name(text: str) -> str | None:
    """AIS pads a name with @."""
    text = " ".join(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text).split()).rstrip("@ ")
    return None if text.lower() in ("", "unknown", "nan", "null", "none", "na") else text[:MAX_NAME_CHARS]
