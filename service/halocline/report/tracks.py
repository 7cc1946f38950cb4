"""Where the platforms went and the craft passed, as GeoJSON (RFC 7946)."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from halocline.arrays import Floats, wrap_deg
from halocline.atomic import atomic_write
from halocline.picture import serialise, stamp
from halocline.report.findings import Findings, Unheard, approach
from halocline.report.passage import Passage
from halocline.report.survey import PlatformLog
from halocline.report.tables import passage_row, unheard_row
from halocline.wire import geojson

OWN_POINTS = 5000
UNHEARD_S = 1800.0
"""A vessel that was not heard is drawn for so long on each side of its closest approach."""


def own_track(log: PlatformLog) -> Floats:
    """Rows of time, latitude and longitude, as the other tracks are."""
    count = 1 if log.path.moored else int(np.clip((log.last - log.first) / 10, 2, OWN_POINTS))
    times = np.linspace(log.first, log.last, count)
    return np.array([times, *log.path.at(times)])


def passage_track(passage: Passage) -> Floats:
    """A named vessel's AIS while it was heard, and on to its closest approach. Otherwise the contact's positions."""
    nearest = approach(passage)
    if nearest and passage.vessel and passage.transit:
        time = nearest.closest.time
        return passage.transit.between(min(passage.first, time), max(passage.last, time))[[0, 3, 4]]
    return (
        np.array([(each.time, each.lat, each.lon) for each in passage.track if each.lat is not None]).reshape(-1, 3).T
    )


def unheard_track(unheard: Unheard, log: PlatformLog) -> Floats:
    time = unheard.closest.time
    return unheard.transit.between(max(time - UNHEARD_S, log.first), min(time + UNHEARD_S, log.last))[[0, 3, 4]]


def write_tracks(path: Path, found: list[Findings], near_m: float) -> None:
    features = [feature for each in found for feature in _features(each, near_m)]
    with atomic_write(path) as draft:
        draft.write_bytes(serialise({"type": "FeatureCollection", "features": features}))


def _features(found: Findings, near_m: float) -> Iterator[geojson.Json]:
    log = found.log
    if log.path:
        times = {"first_time": stamp(round(log.first)), "last_time": stamp(round(log.last))}
        yield _feature("platform", _geometry(own_track(log)), {"platform": log.platform, **times})
    for passage in found.passages:
        geometry = _geometry(passage_track(passage))
        shows = "track" if geometry else "nothing"
        if not geometry and passage.bearings and log.path:
            geometry, shows = _bearing_lines(passage, log), "bearings"
        yield _feature(shows, geometry, passage_row(passage, found))
    for unheard in found.unheard:
        if unheard.closest.range_m <= near_m:
            yield _feature("unheard", _geometry(unheard_track(unheard, log)), unheard_row(unheard, log.platform))


def _feature(shows: str, geometry: geojson.Json | None, row: Mapping[str, Any]) -> geojson.Json:
    """A GIS shows plain columns, and no lists."""
    plain = {name: " ".join(map(str, value)) if isinstance(value, list) else value for name, value in row.items()}
    return {"type": "Feature", "geometry": geometry, "properties": {"shows": shows, **plain}}


def _geometry(track: Floats) -> geojson.Json | None:
    places = list(zip(*track[1:].tolist(), strict=True))
    return (
        geojson.path(places)
        if len(places) > 1
        else geojson.point(places[0][0], wrap_deg(places[0][1]))
        if places
        else None
    )


def _bearing_lines(passage: Passage, log: PlatformLog) -> geojson.Json:
    """The first and the last."""
    times, bearings_deg = np.array([passage.bearings[0], passage.bearings[-1]]).T
    starts = np.array([*log.path.at(times), bearings_deg]).T.tolist()
    lines = [geojson.line(lat, lon, bearing_deg, geojson.BEARING_LINE_M) for lat, lon, bearing_deg in starts]
    parts = [[each["coordinates"]] if each["type"] == "LineString" else each["coordinates"] for each in lines]
    return {"type": "MultiLineString", "coordinates": [part for each in parts for part in each]}
