"""Who exports AIS, and what each calls its columns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from halocline.ais.stations import NAMING_TYPES, NO_FIX_SECONDS, POSITION_TYPES
from halocline.config import Log
from halocline.feeds.logs.coordinates import SIDE_NAMES
from halocline.feeds.logs.header import Header, Names, plain
from halocline.feeds.logs.time_zones import ZONE_NAMES

LAST_MESSAGE_TYPE = 27
PLACED_TYPES = (*POSITION_TYPES, *NAMING_TYPES, 4, 9, 11, 17, 21)  # the messages to which a table may give a position


@dataclass(frozen=True)
class Export:
    """Names are plain, and parted by spaces. Any table may use any export's names."""

    title: str
    marks: str
    """The names that together tell it from the others."""
    names: dict[str, str] = field(default_factory=dict)
    counts: dict[str, str] = field(default_factory=dict)
    """The units of columns that state none, if they all hold whole numbers."""
    day_first: bool | None = None
    advice: str = ""
    """For a file that lacks the time or the MMSI."""


EXPORTS = (
    Export("MarineCadastre", "basedatetime", {"time": "basedatetime", "station": "transceiverclass transceiver"}),
    Export("the Danish Maritime Authority", "typeofmobile", {"station": "typeofmobile"}, day_first=True),
    Export(
        "AISHub",
        "navstat sog a b",
        {"time": "tstamp", "bow": "a", "stern": "b"},
        counts={"lat": "1/600000 deg", "lon": "1/600000 deg", "sog": "0.1 knot", "cog": "0.1 deg"},
    ),
    Export(
        "exactEarth",
        "messageid dimensiontobow",
        {"message_type": "messageid", "second": "utcsecond", "bow": "dimensiontobow", "stern": "dimensiontostern"},
    ),
    Export(
        "Spire",
        "dtposutc",
        {
            "time": "dtposutc positiontimestamp",
            "ship_type": "vesseltypecode shipandcargotype",
            "station": "vesselclass",
        },
    ),
    Export(
        "Kystverket", "datetimeutc", {"time": "datetimeutc", "message_type": "msgtype messagenr", "station": "aisclass"}
    ),
    Export("BarentsWatch", "msgtime", {"time": "msgtime", "length": "shiplength"}),
    Export(
        "HELCOM",
        "timestamppretty",
        {"message_type": "msgid", "station": "targettype", "bow": "dimbow", "stern": "dimstern"},
        day_first=True,
    ),
    Export("the Brest data set", "sourcemmsi", {"mmsi": "sourcemmsi"}),
    Export("Global Fishing Watch", "ssvid", {"mmsi": "ssvid"}),
    Export(
        "aisstream",
        "timeutc shipname",
        {
            "time": "timeutc",
            "mmsi": "userid",
            "message_type": "messagetype",
            "bow": "dimensiona",
            "stern": "dimensionb",
        },
    ),
    Export(
        "Digitraffic",
        "navstat sog lon",
        {"time": "timestampexternal", "bow": "referencepointa refa", "stern": "referencepointb refb"},
        advice="Its MQTT feed has the MMSI only in the topic, so log it with `mosquitto_sub -v`.",
    ),
    Export("AIS-catcher", "rxuxtime", {"time": "rxuxtime rxtime"}),
    Export(
        "gpsd",
        "class type mmsi",
        {"second": "second", "bow": "tobow", "stern": "tostern"},
        advice="Log it with `gpspipe -w -Z`, which writes a time before each line.",
    ),
    Export("MarineTraffic", "lat speed course status timestamp", counts={"sog": "0.1 knot"}),
    Export("MarineTraffic", "speed course shipid", counts={"sog": "0.1 knot"}),
)
USUAL = {
    "time": "timestamputc timestamp datetime time unix unixtime epoch utc isotime tagblocktimestamp ts t date",
    "date": "date",
    "am_pm": "ampm meridiem",
    "time_zone": ZONE_NAMES,
    "mmsi": "mmsi mmsinumber",
    "lat": "latitude lat",
    "lon": "longitude lon long lng",
    **SIDE_NAMES,
    "point": "geometry geom wkt position",
    "sog": "sog speedoverground speed",
    "cog": "cog courseoverground course",
    "name": "vesselname shipname name",
    "ship_type": "vesseltype shiptype typename",
    "length": "length",
    "station": "",
    "message_type": "",
    "second": "",
    "bow": "",
    "stern": "",
}


def _names(quantity: str) -> tuple[str, ...]:
    """An export's own name for the time is the more exact. Of the rest, the usual names come first."""
    own = " ".join(export.names.get(quantity, "") for export in EXPORTS)
    return tuple(
        (f"{own} {USUAL[quantity]}" if quantity in ("time", "ship_type") else f"{USUAL[quantity]} {own}").split()
    )


NAMES: Names = {quantity: _names(quantity) for quantity in USUAL}

# Where words stand for numbers, by the start of the plain word.
SHIP_TYPES = {"fishing": 30, "towing": 31, "dredg": 33, "diving": 34, "military": 35, "sailing": 36, "pleasure": 37}
SHIP_TYPES |= {"hsc": 40, "highspeed": 40, "pilot": 50, "sar": 51, "searchandrescue": 51, "tug": 52, "porttender": 53}
SHIP_TYPES |= {"lawenforce": 55, "passenger": 60, "cargo": 70, "tanker": 80, "other": 90}
MESSAGE_TYPES = {"position": 1, "basestation": 4, "shipstatic": 5, "static": 24, "standardsearch": 9, "longrange": 27}
MESSAGE_TYPES |= {"standardclassb": 18, "extendedclassb": 19, "aidstonavigation": 21, "aton": 21}
_NO_SHIP = re.compile(
    r"^(bs|mob|aton|sart|aissart)$|basestation|navigationaid|aids?tonavigation|airborne|aircraft|rescuetransponder"
    r"|overboard|pirb|^beacon|buoy$"
)


def is_no_ship(text: str) -> bool:
    """Of the words for a kind of station or of ship."""
    return bool(_NO_SHIP.search(plain(text)))


def code(text: str, words: dict[str, int]) -> int:
    """A type, from its number or its word. 0 if it is unknown."""
    number = text.partition(".")[0].partition(",")[0].strip()
    if number.isdecimal() and len(number) <= 4:
        return int(number)
    return next((value for word, value in words.items() if plain(text).startswith(word)), 0)


def identify(header: Header) -> Export:
    names = header.spellings()
    return next((each for each in EXPORTS if all(mark in names for mark in each.marks.split())), Export("", ""))


def day_first(header: Header, log: Log) -> bool | None:
    return identify(header).day_first if log.day_first is None else log.day_first


def names_for(sample: Callable[[str], Sequence[str]]) -> Names:
    """NAMES, with the two that mean different things in different exports. `sample` gives the top of a column."""
    names = dict(NAMES)
    if any(text.isdecimal() and len(text) <= 2 and int(text) <= max(NO_FIX_SECONDS) for text in sample("timestamp")):
        names["time"] = (*(name for name in NAMES["time"] if name != "timestamp"), "timestamp")
        names["second"] = (*NAMES["second"], "timestamp")
    types = [code(text, MESSAGE_TYPES) for text in sample("type") if text]
    in_range = types and all(0 < each <= LAST_MESSAGE_TYPE for each in types)
    # Some providers number the kinds of ship by one digit, as 7 for cargo. Messages 6 to 8 have no position.
    placed = sum(bool(text) for name in NAMES["lat"] for text in sample(name))
    explained = 2 * sum(each in PLACED_TYPES for each in types) >= placed
    meaning = "message_type" if in_range and explained else "ship_type"
    names[meaning] = (*NAMES[meaning], "type")
    return names
