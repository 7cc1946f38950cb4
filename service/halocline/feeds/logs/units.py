"""Units as tables and NetCDF files spell them. Pint does the arithmetic."""

import re
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any, NamedTuple

from dateutil import parser

from halocline.feeds.timestamps import ZONE, ZONES_H

MAX_CHARS = 80
SEAWATER_PA_M = 1025 * 9.81  # ρg

# What people write beside a unit, or in its place, that does not change its size.
REMARKS = (
    r"true|magnetic|magn?|enu|arc|decimal|dec|wgs[ _-]?84|epsg:? ?4326|0 ?(-|to) ?3(60|59)|\+?[ne] ?/ ?-?[sw]|^1$",
    r"gps|gnss|gyro|compass|imu|ins|ahrs|dvl|ctd|ais|loa|overall|filtered|measured|estimated|corrected|mean|avg",
    r"latitude|longitude|(vehicle )?(heading|depth|pitch|roll)",
    r"cw|clockwise|(from|re|rel\w*( to)?) (true |mag\w* )?n(orth)?",
    r"over ground|below( \w+){0,3}|positive|nose|bow|starboard|stbd|port|side|up|down",
)
# From the field's spellings to Pint's, in this order.
SPELLINGS = {
    rf"(?<![a-z])({'|'.join(REMARKS)})(?![a-z])|[()\[\],+]|(?<![\dd])\.(?!\w)": " ",
    r"_": " ",
    r"[°º]|(?<![a-z])(deg(ree)?s?(?=[nsewtm]?\b)|dd+(\.d+)?$|d\.d+$)": " deg ",
    r"(?<=deg ) *(n|e|t|m|north|east) *$|^ *(n|e|north|east) *$": "",
    r"^(.*deg +| *)(w|west|south) *$|^(.*deg +)s *$": "-1 deg",
    r"\b(kn|kts)\b": "knot",
    r"\b(kmh|km/h)\b": "kph",
    r"\bnm\b": "nmi",
    r"\bmils?\b": "0.05625 deg",  # NATO's, of 6,400 to the turn. Pint's is a tenth of it
    r"\bmsw\b": "m",  # of seawater
    r"(?<=[a-z]{4}) *[x*] *(10+) *$": r"/\1",  # MarineTraffic's "knots x10" counts tenths
    r"(?<=[a-z])[ .]+([a-z]+)\^?-1\b": r"/\1",  # the CF conventions write "m s-1"
    r"^ *- *(?=[a-z])": "-1 ",
}
_METRES_A_SECOND = ("ms", "m s", "ms-1")  # in a name that can hold no slash
_OTHER_EPOCH = re.compile(r"j2000|ntp|labview|gps[ _]?(s|sec\w*|ms|epoch)\b")
_UNIT = re.compile(r"(?:(-?\d[\d.]*(?:e-?\d\d?)?)(?:/(\d+))? *\*? *)?([a-zµ ]+(?:/ *\w+)?)")
_OFFSET = re.compile(r"(?:^|UTC|GMT| ) *([+-])(\d\d?)(?::?(\d\d))?$")


def bare(unit: str) -> str:
    """In Pint's spelling, without words such as "true" or "WGS84". Empty if it has only such words."""
    unit = unit.lower()[:MAX_CHARS]
    for spelling, meaning in SPELLINGS.items():
        unit = re.sub(spelling, meaning, unit)
    return " ".join(unit.split())


@cache
def _registry() -> Any:
    import pint  # takes half a second, and most tables have no need of it

    return pint.UnitRegistry()


@lru_cache(maxsize=256)
def factor(unit: str, wanted: str) -> float:
    """What turns `unit` into `wanted`, such as "m/s" or "0.1 kn" into "knot". A pressure gives a depth in seawater.

    A ValueError if the unit is unknown, or measures something else.
    """
    if bare(unit) == wanted:
        return 1.0
    found = _UNIT.fullmatch("m/s" if wanted == "knot" and bare(unit) in _METRES_A_SECOND else bare(unit))
    if not found:
        raise ValueError(unit)
    try:
        given = _registry().Quantity(found[3]) * float(found[1] or 1) / float(found[2] or 1)
    except Exception as error:  # Pint's parser lets many kinds through
        raise ValueError(unit) from error
    if wanted == "m" and given.check("[pressure]"):
        return float(given.m_as("Pa")) / SEAWATER_PA_M
    # An angle has no dimension, so Pint would also turn a percentage into degrees.
    if given.to_root_units().units != _registry().Quantity(wanted).to_root_units().units:
        raise ValueError(unit)
    return float(given.m_as(wanted))


class Epoch(NamedTuple):
    """A count of steps from an origin, which is in seconds since 1970."""

    step_s: float
    origin: float


def epoch(unit: str) -> Epoch | None:
    """Of a unit such as "days since 1950-01-01". None if it has no "since"; a ValueError if it cannot be read."""
    unit = unit.lower()[:MAX_CHARS]
    found = re.fullmatch(r"(.+?)[ _](?:since|from|after)[ _](.+)", unit)
    if not found:
        if _OTHER_EPOCH.search(unit):
            raise ValueError(unit)
        return None
    origin = re.sub(r"(THE )?(UNIX )?EPOCH", "1970", found[2].upper())
    origin = re.sub(r"(?:UTC|GMT) ?(?=[+-]\d)", "", origin)  # dateutil would reverse the sign of UTC+2
    zones = {name: hours * 3600 for name, hours in ZONES_H.items()}
    if not re.search(r"\d{4}", origin) or set(re.findall(ZONE, origin)) - set(zones):
        raise ValueError(unit)
    try:
        moment = parser.parse(origin, default=datetime(1970, 1, 1, tzinfo=UTC), tzinfos=zones)
    except OverflowError:
        raise ValueError(unit) from None
    return Epoch(factor(found[1], "s"), moment.timestamp())


def zone_s(unit: str) -> float:
    """How far ahead of UTC a unit such as "UTC+2" or "CEST" says that times are. A ValueError if it is in doubt."""
    unit = unit.upper().replace("\u2212", "-").strip()
    if found := _OFFSET.search(unit):
        return int(f"{found[1]}1") * (int(found[2]) * 3600 + int(found[3] or 0) * 60)
    if found := re.search(rf"(?<![A-Z]){ZONE}|LOCAL|^LT$|^TAI$|^[A-Z]{{5,}}/[A-Z_]{{3,}}$", unit):
        if found[0] not in ZONES_H:
            raise ValueError(unit)
        return ZONES_H[found[0]] * 3600
    return 0
