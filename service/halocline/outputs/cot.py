"""Contacts as Cursor-on-Target events, for TAK."""

from xml.etree.ElementTree import Element, SubElement, tostring

from halocline.picture import Contact, Position, stamp
from halocline.wire.geojson import placed

TYPES = {"surface": "a-u-S", "underwater": "a-u-U", "uncertain": "a-u"}  # of unknown side, on the sea or under it
LIFE_S = 10.0  # TAK lets a contact go so long after its last event
UNKNOWN = "9999999"


def events(contacts: list[Contact], now: float) -> list[bytes]:
    """Stamped with the wall time, as TAK drops what is older. A contact that has gone stale is left to expire."""
    current = placed(each for each in contacts if not each["stale"] or "packet" in each)
    return [_event(contact, position, now) for contact in current if (position := contact["position"])]


def _event(contact: Contact, position: Position, now: float) -> bytes:
    label, name = contact["label"], contact["id"]
    times = {"time": _time(now), "start": _time(now), "stale": _time(now + LIFE_S)}
    event = Element("event", times, version="2.0", uid=f"halocline.{name}", type=TYPES[label], how="m-f")
    where = {"lat": f"{position['lat']:.6f}", "lon": f"{position['lon']:.6f}", "ce": f"{position['major_m']:.0f}"}
    SubElement(event, "point", where, hae=UNKNOWN, le=UNKNOWN)
    detail = SubElement(event, "detail")
    SubElement(detail, "contact", callsign=f"{name} as of {contact['time']}" if "packet" in contact else name)
    remarks = f"{label.capitalize()} {contact['belief'][label]:.0%} at {contact['time']}. {contact['reason']}."
    SubElement(detail, "remarks").text = "".join(filter(str.isprintable, remarks))  # a vessel's name may hold anything
    return b'<?xml version="1.0" encoding="UTF-8"?>' + tostring(event, "unicode").encode()


def _time(time: float) -> str:
    return stamp(int(time)).replace("Z", ".000Z")
