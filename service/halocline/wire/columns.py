"""Pictures as one flat table, with a row for each contact in each picture. CSV, Parquet and Python share it."""

from collections.abc import Iterator
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from typing_extensions import is_typeddict

from halocline.picture import Belief, Contact, Picture

_FIRST = ("picture_time", "sequence", "id", "platform", "time", "stale", "label", *Belief.__annotations__)
_PREFIXES = {"packet": "packet_"}  # its latitude and longitude are the platform's
_LIVE_ONLY = ("operator",)


def _plain(hint: Any) -> Any:
    """A field's type without None. A choice of words is text."""
    if get_origin(hint) in (Union, UnionType):
        return _plain(next(each for each in get_args(hint) if each is not NoneType))
    return str if get_origin(hint) is Literal else hint


def _fields(typed: type) -> dict[str, Any]:
    return {name: _plain(hint) for name, hint in get_type_hints(typed).items() if name not in _LIVE_ONLY}


_NESTED = {name: kind for name, kind in _fields(Contact).items() if is_typeddict(kind)}


def _prefixed(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {_PREFIXES.get(name, "") + field: value for field, value in fields.items()}


def _types() -> dict[str, Any]:
    types: dict[str, Any] = dict.fromkeys(_FIRST) | {"sequence": int}
    for name, kind in _fields(Contact).items():
        types |= _prefixed(name, _fields(kind)) if name in _NESTED else {name: kind}
    return {name: datetime if name.split("_")[-1] == "time" else kind for name, kind in types.items()}


COLUMNS = _types()
"""Every field of a contact, with the fields of a nested one in its place. Each has its type, and may be None."""


def rows(picture: Picture) -> Iterator[list[Any]]:
    """The values of COLUMNS. Times are still text."""
    for contact in picture["contacts"]:
        flat: dict[str, Any] = {"picture_time": picture["time"], "sequence": picture["sequence"], **contact}
        for name in _NESTED:
            flat |= _prefixed(name, flat.get(name) or {})
        yield list(map(flat.get, COLUMNS))


def by_column(rows: list[list[Any]]) -> dict[str, list[Any]]:
    """Each column's values, with times as datetimes. With no rows it still has every column."""
    columns = {name: [row[index] for row in rows] for index, name in enumerate(COLUMNS)}
    for name in (name for name, kind in COLUMNS.items() if kind is datetime):
        columns[name] = [text and datetime.fromisoformat(text) for text in columns[name]]
    return columns
