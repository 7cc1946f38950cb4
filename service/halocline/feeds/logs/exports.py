"""Tables of a platform's track."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from math import copysign, degrees, nan, tau

from halocline.config import Log, PlatformConfig
from halocline.errors import InputError
from halocline.events import Event, Fault, Pose
from halocline.feeds.logs.tables import Header, number, rows, ungrouped
from halocline.feeds.nmea.sentences import Reject
from halocline.feeds.timestamps import NUMERIC_DATE, TimeWindow, day_comes_first

TIMES = ("basedatetime", "timestamp", "datetime", "precisetime", "time", "unix", "unixtime", "epoch", "utc", "isotime")
NAMES = {
    "time": (*TIMES, "mpresenttime", "scimpresenttime", "t", "date"),
    "date": ("date",),
    "latitude": ("lat", "latitude", "preciselat", "mlat", "mgpslat", "gpslat"),
    "longitude": ("lon", "longitude", "long", "lng", "preciselon", "mlon", "mgpslon", "gpslon"),
    "GPS latitude": ("mgpslat", "gpslat"),
    "GPS longitude": ("mgpslon", "gpslon"),
    "MMSI": ("mmsi",),
    "station": ("typeofmobile", "transceiverclass", "transceiver"),
    "heading": (
        "heading",
        "trueheading",
        "headingtrue",
        "hdg",
        "yaw",
        "mheading",
        "magneticheading",
        "headingmagnetic",
    ),
    "pitch": ("pitch", "mpitch"),
    "roll": ("roll", "mroll"),
    "depth": ("depth", "mdepth"),
}
SLOCUM = frozenset(("mheading", "mpitch", "mroll", "mlat", "mgpslat"))  # radians, and degrees with minutes
SLOCUM_NO_FIX = 69696969
MAGNETIC = frozenset(("mheading", "magneticheading", "headingmagnetic"))
ANGLE_LIMITS_DEG = {"heading": 360, "pitch": 90, "roll": 180}

NO_SECONDS = re.compile(r"[ T]\d\d?:\d\d(?![:\d])")

SAMPLE_ROWS = 1000  # looked at first, for how angles and dates are written
ENOUGH_ROWS = 20


@dataclass(slots=True)
class Export:
    """One table, which `lines` opens afresh at each call."""

    lines: Callable[[], Iterator[str]]
    header: Header
    log: Log
    platform: PlatformConfig
    window: TimeWindow

    def events(self) -> Iterator[Event]:
        """A table that cannot be understood is an InputError; a bad row is a Fault."""
        header = self.header
        header.require(NAMES, "time")
        read = self._track(self.platform)
        day_first = self._day_first()
        time = nan
        good = 0
        first_reject = None
        least = max(header.columns.values()) + 1
        for line, row in self._rows():
            try:
                if len(row) < least:
                    raise Reject("malformed", f"The row has {len(row)} cells, and the header {len(header.cells)}")
                if len(row) > len(header.cells) and any(row[len(header.cells) :]):
                    raise Reject("malformed", "The row has more cells than the header, as from a decimal comma")
                time = header.time(row, day_first) + self.log.clock_offset_s
                if not self.window.excludes(time):
                    yield from read(row, time)
                if not good and NO_SECONDS.search(header.when(row)):
                    message = "The times have no seconds, as after a spreadsheet has saved them. Use the original file."
                    yield self._fault(time, "no_seconds", message)
                good += 1
            except Reject as reject:
                reason = reject.args[0]
                message = f"line {line}: {reject.args[1]}."
                if reason in ("malformed", "bad_time"):
                    first_reject = first_reject or message
                yield self._fault(time, reason, message)
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
        if first_reject and not good:
            raise InputError(f"has no row that can be read; {first_reject}")

    def _fault(self, time: float, reason: str, message: str) -> Fault:
        return Fault(time=time, source=self.log.source, reason=reason, message=message, platform=self.platform.id)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Numbered from 1 as in an editor, without empty rows, notes, repeated headers and a row of units."""
        header = self.header
        clock = header.columns["time"]
        numbered = islice(enumerate(rows(self.lines(), header.delimiter), 1), header.line + 1, None)
        for line, row in numbered:
            if (len(row) > clock and row[clock][:1].isdigit()) or (
                "".join(row).strip(" \t\x1a")
                and not re.match(r"#(?![A-Z/0]+[!?]?$)", row[0])
                and row[1:] != header.cells[1:]
            ):
                yield line, row

    def _cells(self, quantity: str) -> list[float]:
        """The numbers at the top of a column."""
        values = []
        for _, row in islice(self._rows(), SAMPLE_ROWS):
            try:
                values.append(number(row[self.header.columns[quantity]]))
            except (Reject, LookupError):
                continue
        return [value for value in values if value is not None]

    def _day_first(self) -> bool | None:
        """As the config says, else as any date in the file shows, else as the Danish format has it."""
        if self.log.day_first is not None:
            return self.log.day_first
        danish = self.header.names.get("station") == "typeofmobile"
        width = max(self.header.columns.values())
        dates = (self.header.when(row) for _, row in self._rows() if len(row) > width)
        numeric = False
        for count, text in enumerate(dates):
            shown = day_comes_first(text)
            if shown is not None:
                return shown
            numeric = numeric or bool(NUMERIC_DATE.match(text))
            if count > SAMPLE_ROWS and (danish or not numeric):
                break
        return True if danish else None

    def _getters(self, *quantities: str) -> list[Callable[[list[str]], str]]:
        def getter(at: int | None) -> Callable[[list[str]], str]:
            return (lambda row: "") if at is None else (lambda row: row[at])

        return [getter(self.header.columns.get(quantity)) for quantity in quantities]

    def _track(self, platform: PlatformConfig) -> Callable[[list[str], float], Iterator[Event]]:
        header = self.header
        if "heading" not in header.columns or "latitude" in header.columns or "longitude" in header.columns:
            header.require(NAMES, "latitude", "longitude")
        depth_of, mmsi_of = self._getters("depth", "MMSI")
        if len(set(self._cells("MMSI"))) > 1 and platform.mmsi is None:
            raise InputError("holds several vessels. Give it as `ais`, or give the platform's own `mmsi`.")
        depths = self._cells("depth")
        depth_scale = (-1 if sum(depths) < -len(depths) else 1) * _metres(header.units.get("depth", ""))
        locate = self._locator()
        angles = {name: self._in_radians(name) for name in ANGLE_LIMITS_DEG if name in header.columns}
        variation_deg = platform.variation_deg if header.names.get("heading") in MAGNETIC else 0.0
        if variation_deg is None:
            raise InputError("has a magnetic heading. Give the platform's `variation_deg`, east positive.")

        def read(row: list[str], time: float) -> Iterator[Event]:
            if platform.mmsi and mmsi_of(row) and _mmsi(mmsi_of(row)) != platform.mmsi:
                return
            pose = Pose(time=time, source=self.log.source, platform=platform.id)
            for name, radians in angles.items():
                angle = number(row[header.columns[name]])
                if angle is not None:
                    angle = degrees(angle) if radians else angle
                    if abs(angle) <= ANGLE_LIMITS_DEG[name] + 0.01:  # fill values and 511 lie beyond
                        setattr(pose, f"{name}_deg", (angle + variation_deg) % 360 if name == "heading" else angle)
            depth = number(depth_of(row))
            if depth is not None and -100 < depth * depth_scale < 11_000:
                pose.depth_m = depth * depth_scale
            lat, lon, dead_reckoned = locate(row)
            if lat is not None and lon is not None and _on_earth(lat, lon):
                pose.lat = lat
                pose.lon = lon - 360 if lon > 180 else lon
                pose.dead_reckoned = dead_reckoned
            yield pose
            if pose.lat is None and (lat is not None or lon is not None):
                raise Reject("no_fix", f"{lat}, {lon} is not a position in decimal degrees")

        return read

    def _locator(self) -> Callable[[list[str]], tuple[float | None, float | None, bool]]:
        """Reads a row's position, and whether it is dead-reckoned.

        Where GPS has columns of its own, a new value in them is a fix, and the other columns are dead reckoning.
        """
        columns = self.header.columns
        position_of = self._coordinates("latitude", "longitude")
        if "GPS longitude" not in columns or columns.get("GPS latitude") in (None, columns.get("latitude")):
            return lambda row: (*position_of(row), False)
        fix_of = self._coordinates("GPS latitude", "GPS longitude")
        last_fix = None

        def locate(row: list[str]) -> tuple[float | None, float | None, bool]:
            nonlocal last_fix
            lat, lon = fix_of(row)
            if lat is None or lon is None or not _on_earth(lat, lon) or (lat, lon) == last_fix:
                return *position_of(row), True
            last_fix = lat, lon
            return lat, lon, False

        return locate

    def _coordinates(self, latitude: str, longitude: str) -> Callable[[list[str]], tuple[float | None, float | None]]:
        """Reads a pair of columns as decimal degrees."""
        lat_of, lon_of = self._getters(latitude, longitude)
        in_minutes = self.header.names.get(latitude) in SLOCUM and any(
            limit < abs(value) < SLOCUM_NO_FIX
            for quantity, limit in ((latitude, 90), (longitude, 360), ("latitude", 90), ("longitude", 360))
            for value in self._cells(quantity)
        )

        def read(row: list[str]) -> tuple[float | None, float | None]:
            lat = number(lat_of(row))
            lon = number(lon_of(row))
            if in_minutes and lat is not None and lon is not None:
                return _from_minutes(lat), _from_minutes(lon)
            return lat, lon

        return read

    def _in_radians(self, name: str) -> bool:
        """As the header says. With no unit it is degrees, unless the headings look like radians."""
        headings = self._cells("heading")  # reading rows also finds a row of units
        for quantity in (name, "heading"):
            unit = self.header.units.get(quantity, "")
            if unit.startswith(("rad", "deg", "°")):
                return unit.startswith("rad")
            if self.header.names.get(quantity) in SLOCUM:
                return True
        if len(headings) >= ENOUGH_ROWS and len(set(headings)) > 1 and max(map(abs, headings)) <= tau + 0.01:
            raise InputError("has headings that could be radians. Name the column heading_rad or heading_deg.")
        return False


def _mmsi(text: str) -> int:
    if len(text) <= 10 and text.isdecimal():
        return int(text)
    if found := re.fullmatch(r"'?(\d{1,10})(?:[.,]0*)?", ungrouped(text.strip())):
        return int(found[1])
    raise Reject("malformed", f'"{text[:40]}" is not an MMSI; a spreadsheet may have rounded it')


def _on_earth(lat: float, lon: float) -> bool:
    return -90 <= lat <= 90 and -180 <= lon <= 360


def _metres(unit: str) -> float:
    return 0.3048 if unit in ("ft", "feet") else 1.0


def _from_minutes(value: float) -> float:
    """5416.8 is 54° 16.8′."""
    whole, minutes = divmod(abs(value), 100)
    return copysign(whole + minutes / 60, value)
