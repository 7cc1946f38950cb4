"""History as CSV and GeoJSON, made piece by piece so that a month of it takes no memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from halocline.picture import serialise
from halocline.store.alarms import Alarm
from halocline.store.history import MOTION_COLUMNS, SOUND_COLUMNS, State, spaced
from halocline.wire import geojson, spreadsheet

_PIECE = 500
STATE_COLUMNS = (
    *("id", "platform", "time", "label", "surface", "underwater", "uncertain", "conflict"),
    *("bearing_deg", "bearing_relative", "mirror_deg", "range_m", "lat", "lon", "platform_lat", "platform_lon"),
    *("mmsi", "name", "dark", "shaft_hz", "blades", "reason", "operator_label", "operator_note", "operator_known"),
    "lobes_deg",
    *MOTION_COLUMNS,
    "known_as",
    *SOUND_COLUMNS,
)
CONTACT_COLUMNS = (*STATE_COLUMNS, "first_time", "same_as")
_ALARM_COLUMNS = ("id", "kind", "priority", "time", "ended", "platform", "contact", "count", "message", "acknowledged")


def alarms_as_csv(alarms: Iterable[Alarm]) -> Iterator[bytes]:
    yield spreadsheet.header(_ALARM_COLUMNS)
    for alarm in alarms:
        yield spreadsheet.lines([map(alarm.get, _ALARM_COLUMNS)])


def as_csv(states: Iterable[State], columns: Sequence[str] = STATE_COLUMNS) -> Iterator[bytes]:
    yield spreadsheet.header(columns)
    for piece in _pieces(states):
        yield spreadsheet.lines(_flat(state, columns).values() for state in piece)


def as_geojson(states: Iterable[State], columns: Sequence[str] = STATE_COLUMNS) -> Iterator[bytes]:
    yield b'{"type":"FeatureCollection","features":['
    for number, piece in enumerate(_pieces(states)):
        features = [
            {"type": "Feature", "geometry": _geometry(each), "properties": _flat(each, columns)} for each in piece
        ]
        yield (b"," if number else b"") + serialise(features)[1:-1]
    yield b"]}"


def _pieces(states: Iterable[State]) -> Iterator[list[State]]:
    rest = iter(states)
    return iter(lambda: list(islice(rest, _PIECE)), [])


def _flat(state: State, columns: Sequence[str]) -> dict[str, Any]:
    operator = {f"operator_{name}": value for name, value in (state["operator"] or {}).items()}
    merged = {**state, **state["belief"], **(state["vessel"] or {}), **operator}
    merged |= {"lobes_deg": spaced(state["lobes_deg"]), "tonals_hz": spaced(state["tonals_hz"])}
    return {name: merged.get(name) for name in columns}


def _geometry(state: State) -> dict[str, Any] | None:
    """A point where the position is known, else a line for each bearing that fits. It never invents a position."""
    if state["lat"] is not None and state["lon"] is not None:
        return geojson.point(state["lat"], state["lon"])
    lines = list(geojson.bearing_lines(state, state["platform_lat"], state["platform_lon"]).values())
    return {"type": "GeometryCollection", "geometries": lines} if len(lines) > 1 else next(iter(lines), None)
