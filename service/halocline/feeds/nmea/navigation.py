"""A platform's own time, position and attitude, from NMEA sentences. Course is never taken for heading."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from math import isfinite
from typing import Any

import pynmea2

from halocline.feeds.nmea.compasses import Compasses, by_sentence
from halocline.feeds.nmea.sentences import Reject
from halocline.feeds.timestamps import DAY_S, EPOCH_S
from halocline.feeds.variation import Locate, model_variation_deg, nowhere

Reading = dict[str, Any]
"""Fields of a Pose."""

# Where a sentence keeps its roll, pitch and true heading. All count bow up and port side up as positive.
ATTITUDES = {"PASHR": (4, 5, 2), "PRDID": (2, 1, 3), "PSXN": (2, 3, 4)}
# By unit and name: the field of a Pose, and its greatest size.
TRANSDUCERS = {
    ("D", "PTCH"): ("pitch_deg", 90),
    ("D", "PITCH"): ("pitch_deg", 90),
    ("D", "TRIM"): ("pitch_deg", 90),
    ("D", "ROLL"): ("roll_deg", 180),
    ("D", "HEEL"): ("roll_deg", 180),
    ("M", "DEPTH"): ("depth_m", 11_000),
}
ANGLES = {("A", "D"), ("A", "R"), ("A", "")}  # by type and unit
TIME_FIELDS = {"RMC": 1, "ZDA": 1, "GGA": 1, "GNS": 1, "GLL": 5}
LEAST_FIELDS = {"RMC": 10, "ZDA": 5, "GGA": 7, "GNS": 7, "GLL": 7, "HDT": 3, "THS": 3, "HDG": 6, "HDM": 3, "XDR": 5}
LEAST_FIELDS |= {"PASHR": 6, "PRDID": 4, "PSXN": 5}
VOID_MODES = {"N", "V"}

_TRANSDUCER = re.compile(r"(?:[A-Z0-9]+_)?([A-Z]+)(?:#CAL|[#_]?[01])?")  # as in M5_PITCH, PTCH#CAL and HEEL#0
_OTHER_ANGLE = re.compile(r"RUD|YAW|LEEWAY|MAST|WIND|KEEL")


def kind_of(body: bytes) -> str | None:
    """The sentence's name without its talker, if it is one that tells time, position or attitude."""
    name, _, rest = body.decode("latin-1").partition(",")
    if (name == "PSXN" and not rest.startswith("23,")) or (name == "PASHR" and rest[:1].isalpha()):
        return None
    kind = name if name.startswith("P") else name[2:]
    return kind if kind in LEAST_FIELDS else None


def own_time(kind: str, fields: list[str], near: float) -> float | None:
    """The time that a sentence gives. One with no date takes the date that brings it nearest to `near`."""
    if kind not in TIME_FIELDS or not fields[TIME_FIELDS[kind]]:
        return None
    of_day = _time_of_day(fields[TIME_FIELDS[kind]])
    if kind == "RMC" and fields[9]:
        return _midnight(int(fields[9][4:]), int(fields[9][2:4]), int(fields[9][:2])) + of_day
    if kind == "ZDA" and fields[4]:
        return _midnight(int(fields[4]), int(fields[3]), int(fields[2])) + of_day
    return of_day + round((near - of_day) / DAY_S) * DAY_S if isfinite(near) else None


def _midnight(year: int, month: int, day: int) -> float:
    if year < 100:
        year += 1900 if year >= 80 else 2000  # GPS time began in 1980
    return _within(datetime(year, month, day, tzinfo=UTC).timestamp(), 0, EPOCH_S[1])


def _time_of_day(text: str) -> float:
    return _within(text[:2], 0, 23) * 3600 + _within(text[2:4], 0, 59) * 60 + _within(text[4:], 0, 61)


def _within(text: str | float, low: float, high: float) -> float:
    value = float(text)
    if not low <= value <= high:
        raise ValueError(f"{text} is out of range")
    return value


def _eastward(value: str, side: str) -> float:
    return _within(value, -180, 180) * (-1 if side == "W" else 1)


def is_dead_reckoned(kind: str, fields: list[str]) -> bool:
    """Mode E, estimated, is how a vehicle knows its place under water. NMEA 2.3 sets the status to V with it."""
    match kind:
        case "RMC":
            return fields[12:13] == ["E"]
        case "GLL":
            return fields[7:8] == ["E"]
        case "GGA":
            return fields[6] == "6"
        case "GNS":
            return set(fields[6]) - VOID_MODES == {"E"}
    return False


def is_void(kind: str, fields: list[str]) -> bool:
    """Whether the receiver says that it has no fix. pynmea2 misjudges NMEA 4.1, so the flags are read here."""
    if is_dead_reckoned(kind, fields):
        return False
    match kind:
        case "RMC":
            return fields[2] != "A" or not VOID_MODES.isdisjoint(fields[12:13])
        case "GLL":
            return fields[6] != "A" or not VOID_MODES.isdisjoint(fields[7:8])
        case "GGA":
            return fields[6] in ("", "0")
        case "GNS":
            return set(fields[6]) <= VOID_MODES
    return False


class Navigator:
    """Keeps what one source's sentences need of each other: the variation, the place, and the compasses.

    `compass` names the only sentence to take headings from, such as HCHDG. An empty name takes none.
    """

    def __init__(self, variation_deg: float | None, compass: str | None = None, locate: Locate = nowhere) -> None:
        self.warnings: dict[str, str] = {}
        """By reason. They cost no sentence."""
        self._compass = compass and compass.upper().lstrip("$")
        self._compasses = Compasses(by_sentence, 'give the source `columns = { heading = "NAME" }`')
        self._locate = locate
        self._place: tuple[float, float] | None = None
        self._given_variation_deg = variation_deg
        self._variation_deg: float | None = None
        self._readers: dict[str, Callable[[str, list[str], float], Reading]] = {
            **dict.fromkeys(("RMC", "GGA", "GNS", "GLL"), self._position),
            **dict.fromkeys(("HDT", "THS"), self._true_heading),
            **dict.fromkeys(("HDG", "HDM"), self._magnetic_heading),
            **dict.fromkeys(ATTITUDES, self._attitude),
            "XDR": self._transducers,
        }

    def read(self, kind: str, fields: list[str], time: float) -> Reading:
        return self._readers[kind](kind, fields, time) if kind in self._readers else {}

    def _position(self, kind: str, fields: list[str], time: float) -> Reading:
        if is_void(kind, fields):
            raise Reject("no_fix", "The receiver has no fix")
        if kind == "RMC" and len(fields) > 11 and fields[10]:
            self._variation_deg = _eastward(fields[10], fields[11])
        fix = getattr(pynmea2, kind)(fields[0][:2], kind, fields[1:])
        if not (fix.lat and fix.lon and fix.lat_dir in ("N", "S") and fix.lon_dir in ("E", "W")):
            raise Reject("no_fix", "The receiver gives no position")
        lat, lon = self._place = _within(fix.latitude, -90, 90), _within(fix.longitude, -180, 180)
        return {"lat": lat, "lon": lon, "dead_reckoned": is_dead_reckoned(kind, fields)}

    def _true_heading(self, kind: str, fields: list[str], time: float) -> Reading:
        if not fields[1] or fields[2] in VOID_MODES:
            return self._no_heading(time, "no_heading", "The compass has no heading")
        return self._heading(fields[0], _within(fields[1], 0, 360), time)

    def _magnetic_heading(self, kind: str, fields: list[str], time: float) -> Reading:
        if not fields[1]:
            return self._no_heading(time, "no_heading", "The compass has no heading")
        heading_deg = _within(fields[1], 0, 360)
        if kind == "HDG" and fields[2]:
            heading_deg += _eastward(fields[2], fields[3])
        if kind == "HDG" and fields[4]:
            self._variation_deg = _eastward(fields[4], fields[5])
        variation_deg = self._variation_deg if self._given_variation_deg is None else self._given_variation_deg
        if variation_deg is None and isfinite(time) and (place := self._place or self._locate(time)):
            variation_deg = model_variation_deg(*place, time)
        if variation_deg is None:
            message = "The heading is magnetic, and no position tells the variation. Give `variation_deg`"
            return self._no_heading(time, "no_variation", message)
        return self._heading(fields[0], heading_deg + variation_deg, time)

    def _heading(self, compass: str, heading_deg: float, time: float) -> Reading:
        if self._compass is not None and self._compass not in (compass, compass[2:]):
            return {}
        used, warning = self._compasses.hear(compass, heading_deg, time)
        if warning:
            self.warnings["two_compasses"] = warning
        return {"heading_deg": heading_deg % 360} if used else {}

    def _no_heading(self, time: float, reason: str, message: str) -> Reading:
        """It is no fault while another compass speaks."""
        if self._compasses.chosen(time) or self._compass == "":
            return {}
        raise Reject(reason, message)

    def _attitude(self, kind: str, fields: list[str], time: float) -> Reading:
        roll, pitch, heading = (fields[index] for index in ATTITUDES[kind])
        reading = self._heading(kind, _within(heading, 0, 360), time) if heading else {}
        if roll and pitch:
            reading |= {"roll_deg": _within(roll, -180, 180), "pitch_deg": _within(pitch, -90, 90)}
        return reading

    def _transducers(self, kind: str, fields: list[str], time: float) -> Reading:
        """Readings come in fours: type, value, unit, name."""
        reading = {}
        for sort, value, unit, name in zip(fields[1:], fields[2:], fields[3:], fields[4:], strict=False):
            found = _TRANSDUCER.fullmatch(name.strip().upper())
            if value and found and (known := TRANSDUCERS.get((unit, found[1]))):
                reading[known[0]] = _within(value, -known[1], known[1])
            elif value and (sort, unit) in ANGLES and not _OTHER_ANGLE.search(name.upper()):
                self.warnings["unknown_angle"] = (
                    f'XDR gives the angle "{name[:20]}" in "{unit}", which is left out. Pitch is read from PTCH, '
                    "PITCH or TRIM, and roll from ROLL or HEEL, in degrees."
                )
        return reading
