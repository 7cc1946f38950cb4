"""Contacts as Cursor-on-Target events, for TAK. What is said of ATAK here is from the source of ATAK-CIV."""

from collections.abc import Callable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from geographiclib.geodesic import Geodesic

from halocline.geodesy import KNOT_M_S
from halocline.localisation.estimate import SDS_IN_95
from halocline.picture import Contact, Position, stamp
from halocline.wire.geojson import BEARING_LINE_M, Places, heard_from, placed, true_bearings_deg

TYPES = {"surface": "a-u-S", "underwater": "a-u-U", "uncertain": "a-u"}  # of unknown side, on the sea or under it
SENSOR_TYPE = "b-m-p-s-p-loc"
DELETE_TYPE = "t-x-d-d"
COLOURS = {"surface": "#FF00FFFF", "underwater": "#FFFF0000", "uncertain": "#FFFFFF00"}  # alpha, red, green, blue
LIFE_S = 10.0  # an event is stale after so long
UNKNOWN = "9999999"
GEOID_SD_M = 30  # CoT's heights are above the ellipsoid, and this is the sea's root mean square distance from that
WEDGE_SDS = 2 * 1.96  # the width that holds a bearing 95 times in 100


class _Marker(NamedTuple):
    uid: str
    lasting: set[str]
    """What ATAK goes on showing when a later event leaves it out."""


class Markers:
    """What one address has been sent, so that whatever has ended can be deleted there."""

    def __init__(self, platforms: Places, clock: Callable[[], float]) -> None:
        self._platforms = platforms
        self._clock = clock
        self._markers: dict[str, _Marker] = {}
        self._uids: set[str] = set()

    def events(self, contacts: list[Contact]) -> list[bytes]:
        """Stamped with the wall time. A stale contact is not sent, so TAK greys it out, and is deleted when it ends."""
        now = self._clock()
        points = placed(sorted(contacts, key=lambda each: each["stale"]))
        self._markers = {each["id"]: self._marker(each, now) for each in points}
        drawn = [(each, _point(each, self._markers[each["id"]].uid, now)) for each in points]
        drawn += [(each, line) for each in contacts for line in _lines(each, self._platforms, now)]

        uids = {event.attrib["uid"] for _, event in drawn}
        events = [_delete(uid, now) for uid in sorted(self._uids - uids)]
        events += [event for contact, event in drawn if not contact["stale"] or "packet" in contact]
        self._uids = uids
        return [b'<?xml version="1.0" encoding="UTF-8"?>' + tostring(each, "unicode").encode() for each in events]

    def _marker(self, contact: Contact, now: float) -> _Marker:
        """A contact that loses its icon or its course gets a new marker. That holds even if the delete is lost."""
        shown = {"icon": contact["label"] != "uncertain", "course": _track(contact)}
        lasting = {name for name, value in shown.items() if value}
        uid = f"halocline.{contact['id']}"
        if earlier := self._markers.get(contact["id"]):
            uid = earlier.uid if earlier.lasting <= lasting else f"{uid}.{now:.0f}"
        return _Marker(uid, lasting)


def _point(contact: Contact, uid: str, now: float) -> Element:
    position = contact["position"]
    assert position, "only placed contacts are points"
    place = _degrees(position["lat"], position["lon"]) | {"ce": f"{position['major_m'] / SDS_IN_95:.1f}"}
    if contact["depth_m"] is not None:
        place |= {"hae": f"{-contact['depth_m']:.1f}", "le": str(GEOID_SD_M)}
    event, detail = _event(uid, TYPES[contact["label"]], now, place)
    _describe(detail, contact, contact["id"])
    SubElement(SubElement(detail, "shape"), "ellipse", _ellipse(position), color=COLOURS[contact["label"]])
    if track := _track(contact):
        SubElement(detail, "track", track)
    return event


def _ellipse(position: Position) -> dict[str, str]:
    """CoT gives whole axes."""
    axes = {"major": 2 * position["major_m"], "minor": 2 * position["minor_m"], "angle": position["major_deg"]}
    return {name: f"{value:.1f}" for name, value in axes.items()}


def _track(contact: Contact) -> dict[str, str] | None:
    if contact["course_deg"] is None or contact["speed_kn"] is None:
        return None
    return {"course": f"{contact['course_deg']:.1f}", "speed": f"{contact['speed_kn'] * KNOT_M_S:.2f}"}


def _lines(contact: Contact, platforms: Places, now: float) -> Iterator[Element]:
    """Each bearing of a contact with no position, as a sensor's marker on the platform that owns a line and a wedge.

    ATAK removes such a marker, with both, once it is stale. A drawing would stay for ever if its delete were lost.
    """
    lat, lon = heard_from(contact, platforms)
    if contact["position"] or lat is None or lon is None:
        return
    length_m = contact["range_m"] or BEARING_LINE_M
    width_deg = min(max(WEDGE_SDS * (contact["bearing_sd_deg"] or 0), 1), 180)
    bearings_deg = true_bearings_deg(contact)
    doubt = "?" if len(bearings_deg) > 1 else ""
    for name, bearing_deg in bearings_deg.items():
        uid = f"halocline.{contact['id']}.{name.replace(' ', '')}"
        event, detail = _event(uid, SENSOR_TYPE, now, _degrees(lat, lon))
        _describe(detail, contact, f"{contact['id']} {contact['label']} {round(bearing_deg) % 360:03d}°{doubt}")
        wedge = {"azimuth": f"{round(bearing_deg, 1) % 360:.1f}", "fov": f"{width_deg:.1f}", "range": f"{length_m:.0f}"}
        SubElement(detail, "sensor", wedge, fovAlpha="0.1")
        end = Geodesic.WGS84.Direct(lat, lon, bearing_deg, length_m)
        line = SubElement(SubElement(detail, "shape"), "polyline", closed="false", color=COLOURS[contact["label"]])
        SubElement(line, "vertex", _degrees(lat, lon))
        SubElement(line, "vertex", _degrees(end["lat2"], end["lon2"]))
        yield event


def _delete(uid: str, now: float) -> Element:
    """ATAK ignores a link that lacks any of the three, and without `__forcedelete` only greys the marker out."""
    event, detail = _event(f"{uid}.delete", DELETE_TYPE, now, _degrees(0, 0))
    SubElement(detail, "link", uid=uid, relation="none", type="none")
    SubElement(detail, "__forcedelete")
    return event


def _event(uid: str, kind: str, now: float, place: dict[str, str]) -> tuple[Element, Element]:
    """An event, and its empty detail."""
    times = {"time": _time(now), "start": _time(now), "stale": _time(now + LIFE_S)}
    event = Element("event", times, version="2.0", uid=uid, type=kind, how="m-f")
    SubElement(event, "point", {"hae": UNKNOWN, "ce": UNKNOWN, "le": UNKNOWN} | place)
    return event, SubElement(event, "detail")


def _describe(detail: Element, contact: Contact, name: str) -> None:
    SubElement(detail, "contact", callsign=f"{name} as of {contact['time']}" if "packet" in contact else name)
    label = contact["label"]
    remarks = f"{label.capitalize()} {contact['belief'][label]:.0%} at {contact['time']}. {contact['reason']}."
    if contact["depth_m"] is not None:
        remarks += f" Depth {contact['depth_m']:.0f} m."
    if contact["cpa_m"] is not None:
        remarks += f" Closest to {contact['platform']}: {contact['cpa_m']:.0f} m at {contact['cpa_time']}."
    SubElement(detail, "remarks").text = "".join(filter(str.isprintable, remarks))  # a vessel's name may hold anything


def _degrees(lat: float, lon: float) -> dict[str, str]:
    return {"lat": f"{lat:.6f}", "lon": f"{lon:.6f}"}


def _time(time: float) -> str:
    return stamp(int(time)).replace("Z", ".000Z")
