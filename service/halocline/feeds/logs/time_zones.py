"""A table's column of time zones: how far ahead of UTC each row's clock is."""

import re
from datetime import UTC, datetime
from functools import lru_cache

from dateutil import tz

from halocline.errors import InputError
from halocline.feeds.logs import units
from halocline.feeds.nmea.sentences import Reject
from halocline.feeds.timestamps import WIDEST_ZONE_S, ZONE, ZONE_STEP_S, ZONES_H

_CONTINENTS = "(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)"
ZONE_NAMES = "utcoffset gmtoffset tzoffset timezoneoffset zoneoffset offsetfromutc timezone tz timezonename tzname tzid"
"""Plain names. A column named `zone` is as often UTM's, so only its cells can tell."""
SURE_ZONE = rf"(?:UTC|GMT) ?[+-]\d\d?(?::?\d\d)?|[+-]\d\d:\d\d|{ZONE}|{_CONTINENTS}/[\w/-]+"
"""What can be nothing but a zone."""

_NO_OFFSET = ("", "Z", "ZULU", "COORDINATED UNIVERSAL TIME", "GREENWICH MEAN TIME")
_LEAP_SECONDS = re.compile(r"-?(1[6-8]|3[5-7])(\.0+)?")  # the `utc_offset` of a GPS receiver or a PTP clock
_PLACE = re.compile(r"[A-Za-z]+(?:/[\w+-]+){1,2}")
_OFFSET = re.compile(r"([+-]?)(\d\d?):(\d\d)(?::00)?|([+-])(\d\d)(\d\d)")
_NUMBER = re.compile(r"[+-]?\d{1,9}(?:[.,]\d+)?")
_AFTER_UTC = re.compile(r"\(?(?:UTC|GMT) ?([+-][\d:.,]+)(?:\).*)?")  # Windows writes (UTC+01:00) Amsterdam


def ahead_s(zone: str, clock: float, unit: str) -> float:
    """`clock` is the row's time, read as if it were UTC. A zone that cannot be read is an InputError."""
    place = _PLACE.fullmatch(zone) and tz.gettz(zone)
    if not place:
        return _fixed_s(zone, unit)
    moment = datetime.fromtimestamp(clock, UTC).replace(tzinfo=place)
    if tz.datetime_ambiguous(moment):
        raise Reject("bad_time", f"{moment:%Y-%m-%d %H:%M} comes twice in {zone}. Write the offset as its zone")
    return clock - moment.timestamp()


@lru_cache(maxsize=256)
def _fixed_s(zone: str, unit: str) -> float:
    text = zone.upper().replace("\u2212", "-").lstrip("'")
    if text in (*_NO_OFFSET, *ZONES_H) or (not unit and _LEAP_SECONDS.fullmatch(text)):
        return ZONES_H.get(text, 0) * 3600
    after_utc = _AFTER_UTC.fullmatch(text)
    text = after_utc[1] if after_utc else text
    offset = _OFFSET.fullmatch(text)
    seconds = None
    if _NUMBER.fullmatch(text) and (unit or not offset):
        # Minutes and seconds need their unit, since JavaScript and C count them westwards.
        seconds = float(text.replace(",", ".")) * (units.factor(unit, "s") if unit else 3600)
    elif offset:
        sign, hours, minutes = (part for part in offset.groups() if part is not None)
        seconds = int(f"{sign}1") * (int(hours) * 3600 + int(minutes) * 60)
    if seconds is None or abs(seconds) > WIDEST_ZONE_S or round(seconds) % ZONE_STEP_S:
        raise InputError(
            f'"{zone[:40]}" names more than one time zone, or none that is known. Write +02:00 or Europe/Berlin. '
            'For minutes east of Greenwich give the source `units = { time_zone = "min" }`, and for west "-min". '
            'If the times are UTC, give it `columns = { time_zone = "" }`.'
        )
    return round(seconds)
