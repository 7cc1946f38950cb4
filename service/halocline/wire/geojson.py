"""Contacts as GeoJSON (RFC 7946): a bearing is a line, and only a position is a point."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from geographiclib.geodesic import Geodesic

from halocline.arrays import wrap_deg
from halocline.picture import Contact

BEARING_LINE_M = 5000.0  # only a length to draw: the contact may lie nearer or farther

Json = dict[str, Any]
Places = Mapping[str, tuple[float | None, float | None]]
"""The latitude and longitude of each platform's last scan."""


def point(lat: float, lon: float) -> Json:
    return {"type": "Point", "coordinates": [round(lon, 6), round(lat, 6)]}


def path(places: Iterable[tuple[float, float]]) -> Json:
    """Through two or more latitudes and longitudes. It is cut at the date line."""
    points = [[round(lon if abs(lon) <= 180 else wrap_deg(lon), 6), round(lat, 6)] for lat, lon in places]
    parts = [points[:1]]
    for (lon, lat), far in pairwise(points):
        if abs(far[0] - lon) > 180:
            edge = 180.0 if lon > 0 else -180.0
            crossing = lat + (far[1] - lat) * (edge - lon) / (far[0] + 2 * edge - lon or 1)
            parts[-1].append([edge, crossing])
            parts.append([[-edge, crossing]])
        parts[-1].append(far)
    if len(parts) == 1:
        return {"type": "LineString", "coordinates": points}
    return {"type": "MultiLineString", "coordinates": parts}


def line(lat: float, lon: float, bearing_deg: float, length_m: float) -> Json:
    end = Geodesic.WGS84.Direct(lat, lon, bearing_deg, length_m)
    return path([(lat, lon), (end["lat2"], end["lon2"])])


def true_bearings_deg(contact: Mapping[str, Any]) -> dict[str, float]:
    """The `bearing`, `mirror` and `lobe 1` to `lobe 3` of a contact or a stored state, if they are true bearings."""
    if contact["bearing_relative"]:
        return {}
    bearings_deg = {"bearing": contact["bearing_deg"], "mirror": contact["mirror_deg"]}
    bearings_deg |= {f"lobe {number}": deg for number, deg in enumerate(contact["lobes_deg"], 1)}
    return {name: deg for name, deg in bearings_deg.items() if deg is not None}


def bearing_lines(contact: Mapping[str, Any], lat: float | None, lon: float | None) -> dict[str, Json]:
    if lat is None or lon is None:
        return {}
    length_m = contact["range_m"] or BEARING_LINE_M
    return {name: line(lat, lon, deg, length_m) for name, deg in true_bearings_deg(contact).items()}


def heard_from(contact: Contact, platforms: Places) -> tuple[float | None, float | None]:
    """Where the contact's bearings start."""
    origin = contact.get("packet")
    return (origin["lat"], origin["lon"]) if origin else platforms.get(contact["platform"], (None, None))


def placed(contacts: Iterable[Contact]) -> list[Contact]:
    """Those that go out as points. Platforms that share a fix have one between them."""
    first: dict[object, Contact] = {}
    for contact in contacts:
        if position := contact["position"]:
            shared = len(position["platforms"]) > 1
            first.setdefault((position["lat"], position["lon"]) if shared else contact["id"], contact)
    return list(first.values())


def collection(contacts: list[Contact], platforms: Places) -> Json:
    points = {contact["id"] for contact in placed(contacts)}
    features = []
    for contact in contacts:
        shapes: Json = bearing_lines(contact, *heard_from(contact, platforms))
        position = contact["position"]
        if position and contact["id"] in points:
            shapes = {"position": point(position["lat"], position["lon"]), **shapes}
        for shows, shape in (shapes or {"nothing": None}).items():
            feature = {"type": "Feature", "id": f"{contact['id']} {shows}", "geometry": shape}
            features.append({**feature, "properties": {"shows": shows, **_flat(contact)}})
    return {"type": "FeatureCollection", "features": features}


def _flat(contact: Contact) -> Json:
    """A GIS shows and styles by plain columns, and not by nested objects."""
    merged: Json = {**contact, **contact["belief"], **(contact["vessel"] or {}), **(contact["position"] or {})}
    names = ("id", "platform", "time", "stale", "label", "surface", "underwater", "uncertain", "conflict", "dark")
    more = ("bearing_deg", "bearing_sd_deg", "range_m", "major_m", "minor_m", "major_deg", "mmsi", "name", "reason")
    motion = ("range_sd_m", "range_by", "course_deg", "speed_kn", "depth_m", "cpa_m", "cpa_time")
    return {name: merged.get(name) for name in names + more + motion}
