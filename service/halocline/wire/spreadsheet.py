"""CSV that a spreadsheet opens as it is meant, and pictures in that form."""

import csv
import io
import math
from collections.abc import Iterable
from typing import Any

from halocline.picture import Belief, Contact, Origin, Picture, Position, VesselName

_FIRST = ("picture_time", "sequence", "id", "platform", "time", "stale", "label", *Belief.__annotations__)
_NESTED = {"belief": Belief, "position": Position, "vessel": VesselName, "packet": Origin}
_PREFIXES = {"packet": "packet_"}  # its latitude and longitude are the platform's
_LIVE_ONLY = ("operator",)


def header(columns: Iterable[str]) -> bytes:
    return ",".join(columns).encode("utf-8-sig") + b"\r\n"  # the mark tells Excel that this is UTF-8


def lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, list):
        value = " ".join(map(str, value))
    # A spreadsheet runs text that starts like a formula, and anyone can name a vessel.
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _prefixed(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {_PREFIXES.get(name, "") + field: value for field, value in fields.items()}


def _picture_columns() -> tuple[str, ...]:
    """Every field of a contact, with the fields of a nested one in its place."""
    columns = list(_FIRST)
    for name in Contact.__annotations__:
        columns += _prefixed(name, _NESTED[name].__annotations__) if name in _NESTED else [name]
    return tuple(name for name in dict.fromkeys(columns) if name not in _LIVE_ONLY)


PICTURE_COLUMNS = _picture_columns()


def picture_lines(picture: Picture) -> bytes:
    """A row of PICTURE_COLUMNS for each contact."""
    rows = []
    for contact in picture["contacts"]:
        flat: dict[str, Any] = {"picture_time": picture["time"], "sequence": picture["sequence"], **contact}
        for name in _NESTED:
            flat |= _prefixed(name, flat.get(name) or {})
        rows.append([flat.get(name) for name in PICTURE_COLUMNS])
    return lines(rows)
