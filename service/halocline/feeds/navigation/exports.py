"""The known exports of navigation: what each calls its columns, and what it leaves unsaid about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from halocline.config import Log
from halocline.feeds.logs.coordinates import SIDE_NAMES
from halocline.feeds.logs.header import Header, Names
from halocline.feeds.logs.time_zones import ZONE_NAMES

DEGREES_OR_MINUTES = "deg or ddmm"  # the vehicle writes 5416.8 for 54° 16.8′, and some converters make degrees of it


@dataclass(frozen=True)
class Export:
    name: str
    columns: Mapping[str, str]
    """For each quantity, its plain names in order of preference, parted by spaces."""
    units: Mapping[str, str] = field(default_factory=dict)
    """They hold where neither the config nor the file states one."""
    marks: str = ""
    """A file must have all these columns to be this export. Names that are unmistakable need none."""
    day_first: bool | None = None


IMC_ATTITUDE = {"roll": "phi", "pitch": "theta", "heading": "psi"}
IMC_UNITS = {"lat": "rad", "lon": "rad", "roll": "rad", "pitch": "rad", "heading": "rad true"}

LSTS = Export(
    "LSTS",
    # Latitude and longitude are an origin, which the vehicle may be kilometres from.
    {"vehicle": "system", "lat": "lat", "lon": "lon", "north": "x", "east": "y", **IMC_ATTITUDE},
    IMC_UNITS,
    marks="lat lon height x y z phi theta psi",
)
SEAEXPLORER = Export(
    "SeaExplorer",
    # Under water it repeats its last fix, so the same columns are both the fix and the estimate.
    {"lat": "lat", "lon": "lon", "gps_lat": "lat", "gps_lon": "lon", "heading": "heading", "applied": "declination"},
    {"lat": DEGREES_OR_MINUTES, "lon": DEGREES_OR_MINUTES, "heading": "deg"}
    | {"gps_lat": DEGREES_OR_MINUTES, "gps_lon": DEGREES_OR_MINUTES},
    marks="navstate lat lon",
    day_first=True,
)
ERDDAP = Export(
    "IOOS glider profiles",
    # Its `time`, `latitude` and `longitude` are those of the middle of the profile.
    {"time": "precisetime", "lat": "preciselat", "lon": "preciselon"},
    marks="precisetime",
)
AIS = Export("AIS", {"mmsi": "mmsi", "heading": "heading"}, {"heading": "deg true"}, marks="mmsi")
DANISH = Export("Danish Maritime Authority", {"time": "timestamp"}, marks="typeofmobile", day_first=True)
TRUE = Export(
    "", {"heading": "trueheading headingtrue hdgtrue hdt ctrueheading compasstrueheading"}, {"heading": "true"}
)
PLAIN = Export(
    "",
    {
        "time": "timestamp basedatetime datetime time unix unixtime epoch utc isotime utctime timeutc",
        "date": "date",
        "am_pm": "ampm meridiem",
        "time_zone": ZONE_NAMES,
        "lat": "lat latitude preciselat latdd",
        "lon": "lon longitude long lng preciselon londd",
        "lat_minutes": "latmin latminutes latitudemin latitudeminutes",
        "lon_minutes": "lonmin lonminutes longmin longitudemin longitudeminutes",
        **SIDE_NAMES,
        "vehicle": "vehicle vehicleid vehiclename glider gliderid glidername",
        "dead_reckoned": "deadreckoning deadreckoned",
        "depth": "depth vehicledepth depthofvehicle depthfromsurface dfsdepth",
        "heading": "heading hdg yaw",
        "pitch": "pitch pitchangle",
        "roll": "roll rollangle",
        "variation": "magneticvariation variation magvar magneticdeclination declination",
    },
)
GPS = Export("", {"gps_lat": "gpslat gpslatitude", "gps_lon": "gpslon gpslongitude"})
MAGNETIC = Export(
    "",
    {"heading": "magneticheading headingmagnetic magheading headingmag hdgmag hdm compassheading"},
    {"heading": "magnetic"},
)
SLOCUM = Export(
    "Slocum",
    {"time": "mpresenttime scimpresenttime", "lat": "mlat", "lon": "mlon", "gps_lat": "mgpslat", "gps_lon": "mgpslon"}
    | {"depth": "mdepth", "heading": "mheading", "pitch": "mpitch", "roll": "mroll"},
    dict.fromkeys(("lat", "lon", "gps_lat", "gps_lon"), DEGREES_OR_MINUTES)
    | {"heading": "rad magnetic", "pitch": "rad", "roll": "rad"},
)
SEAGLIDER = Export(
    "Seaglider",
    {"depth": "engdepth", "heading": "enghead", "pitch": "engpitchang", "roll": "engrollang"},
    {"depth": "cm", "heading": "deg magnetic", "pitch": "deg", "roll": "deg"},
)
OG1 = Export(
    "OG1",
    {"lat": "latitudegps", "lon": "longitudegps", "depth": "gliderdepth pres"}
    | {"heading": "gliderheading", "pitch": "gliderpitch", "roll": "gliderroll"},
    marks="time latitudegps",
)
MOOS = Export(
    "MOOS",
    {"lat": "navlat", "lon": "navlong navlon", "depth": "navdepth"}
    | {"heading": "navheading", "pitch": "navpitch", "roll": "navroll"},
    {"lat": "deg", "lon": "deg", "heading": "deg true", "pitch": "rad", "roll": "rad"},
)
ROS = Export("ROS", {"lat": "fieldlatitude", "lon": "fieldlongitude"}, {"lat": "deg", "lon": "deg"})
LAST_RESORT = Export("", {"time": "t date"})

EXPORTS = (
    LSTS,
    SEAEXPLORER,
    ERDDAP,
    DANISH,
    TRUE,
    AIS,
    PLAIN,
    GPS,
    MAGNETIC,
    SLOCUM,
    SEAGLIDER,
    OG1,
    MOOS,
    ROS,
    LAST_RESORT,
)
"""In order of preference."""


def names_of(exports: tuple[Export, ...]) -> Names:
    names: dict[str, list[str]] = {quantity: [] for quantity in PLAIN.columns}
    for export in exports:
        for quantity, known in export.columns.items():
            names.setdefault(quantity, []).extend(known.split())
    return {"mmsi": [], **names}


NAMES = names_of((PLAIN, *EXPORTS))


def recognise(header: Header, log: Log, *more: Export) -> dict[str, Export]:
    """Chooses a header's columns, and gives the export by which each was known. `more` are tried last."""
    spellings = header.spellings().keys()
    exports = (*(export for export in EXPORTS if spellings >= set(export.marks.split())), *more)
    names = names_of(exports)
    header.choose(names, log)
    header.require(NAMES, "time", log=log)
    return {
        quantity: next((export for export in exports if name in export.columns.get(quantity, "").split()), PLAIN)
        for quantity, name in header.names.items()
    }
