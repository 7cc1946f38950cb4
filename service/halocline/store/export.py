"""History as CSV and GeoJSON, made piece by piece so that a month of it takes no memory."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from halocline.picture import serialise
from halocline.store.history import MOTION_COLUMNS, State, spaced
from halocline.wire import geojson, spreadsheet

_PIECE = 500
_COLUMNS = (
    *("id", "platform", "time", "label", "surface", "underwater", "uncertain", "conflict"),
    *("bearing_deg", "bearing_relative", "mirror_deg", "range_m", "lat", "lon", "platform_lat", "platform_lon"),
    *("mmsi", "name", "dark", "shaft_hz", "blades", "reason", "operator_label", "operator_note", "operator_known"),
    "lobes_deg",
    *MOTION_COLUMNS,
    "known_as",
)


def as_csv(states: Iterable[State]) -> Iterator[bytes]:
    yield spreadsheet.header(_COLUMNS)
    for piece in _pieces(states):
        yield spreadsheet.lines(_flat(state).values() for state in piece)


def as_geojson(states: Iterable[State]) -> Iterator[bytes]:
    yield b'{"type":"FeatureCollection","features":['
    for number, piece in enumerate(_pieces(states)):
        features = [{"type": "Feature", "geometry": _geometry(each), "properties": _flat(each)} for each in piece]
        yield (b"," if number else b"") + serialise(features)[1:-1]
    yield b"]}"


def _pieces(states: Iterable[State]) -> Iterator[list[State]]:
    rest = iter(states)
    return iter(lambda: list(islice(rest, _PIECE)), [])


def _flat(state: State) -> dict[str, Any]:
    operator = {f"operator_{name}": value for name, value in (state["operator"] or {}).items()}
    merged = {**state, **state["belief"], **(state["vessel"] or {}), **operator}
    merged["lobes_deg"] = spaced(state["lobes_deg"])
    return {name: merged.get(name) for name in _COLUMNS}


def _geometry(state: State) -> dict[str, Any] | None:
    """A point where the position is known, else a line for each bearing that fits. It never invents a position."""
    if state["lat"] is not None and state["lon"] is not None:
        return geojson.point(state["lat"], state["lon"])
    lines = list(geojson.bearing_lines(state, state["platform_lat"], state["platform_lon"]).values())
    return {"type": "GeometryCollection", "geometries": lines} if len(lines) > 1 else next(iter(lines), None)
