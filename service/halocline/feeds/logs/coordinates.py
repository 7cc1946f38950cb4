"""Latitudes and longitudes as tables write them, for navigation and AIS alike."""

import re
from math import radians, tau

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.feeds.logs.tables import number
from halocline.feeds.nmea.sentences import Reject

SIDE_NAMES = {
    "north_south": "ns latdir lathem lathemisphere latitudehemisphere",
    "east_west": "ew londir lonhem lonhemisphere longitudehemisphere",
}
"""The plain names of the columns that give a coordinate its sign."""
SIDES = {"n": 1, "north": 1, "e": 1, "east": 1, "s": -1, "south": -1, "w": -1, "west": -1}
MINUTES = re.compile(r"d?ddmm[.m]*|lat|lon|nmea|.*min.*")
"""The units that mean degrees with minutes."""
NO_PLACE_DEG = 1e20
NEAR_ORIGIN = 0.1  # a track so near 0, 0 is a simulated one, in degrees
OFF_AFRICA = 'could be radians ("rad") or lie off West Africa'

_PART = r"(\d+(?:[.,]\d+)?)"
_DEGREES = "°º\ufffd"  # the last is what becomes of a degree sign that is not UTF-8
_SEXAGESIMAL = re.compile(
    rf"([nsew-]?) *{_PART}(?:([-{_DEGREES}:dnsew ]+){_PART}(?:[-'′’:m ]+{_PART})?)?[{_DEGREES}'′’\"″” ]*([nsew]?)"
)


def coordinate(text: str) -> float | None:
    """Also 54.28N, 54°16.8′N, 54-16.8N, 54N16.8 and 54 16 48 N."""
    try:
        return number(text)
    except Reject:
        found = _SEXAGESIMAL.fullmatch(text.strip().lower())
        if not found:
            raise
    whole, minutes, seconds = (float((part or "0").replace(",", ".")) for part in found.group(2, 4, 5))
    negative = found[1] == "-" or re.search("[sw]", f"{found[1]}{found[3] or ''}{found[6]}")
    return (whole + minutes / 60 + seconds / 3600) * (-1 if negative else 1)


def side(text: str) -> float | None:
    return SIDES.get(text.strip().lower())


def on_side(values: Floats, sides: Floats) -> Floats:
    return np.where(sides < 0, -np.abs(values), values)


def from_minutes(values: Floats) -> Floats:
    """5416.8 is 54° 16.8′. Sixty minutes or more give a value beyond the earth."""
    whole, minutes = np.divmod(np.abs(values), 100)
    return np.copysign(np.where(minutes > 60, NO_PLACE_DEG, whole + minutes / 60), values)


def on_earth(lat: Floats, lon: Floats) -> Bools:
    """Longitudes may run to 360, as in ocean models. 181 is AIS's "not available"."""
    placed: Bools = (np.abs(lat) <= 90) & (lon >= -180) & (lon <= 360) & (lon != 181)
    return placed


def could_be_radians(lat: Floats, lon: Floats) -> bool:
    """A latitude of 91° is AIS's "not available"."""
    within = (np.abs(lat) < radians(92)) & (lon >= -tau / 2) & (lon <= tau)
    fractional = bool((lat % 1).any() or (lon % 1).any())
    return fractional and bool(within.all() and (np.hypot(lat, lon) > NEAR_ORIGIN).all())


def within_180(lon: Floats) -> Floats:
    return np.where(lon > 180, lon - 360, lon)
