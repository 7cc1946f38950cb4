"""Tables of AIS, as MarineCadastre and the Danish Maritime Authority export them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from math import nan

from halocline.ais.stations import NO_SPEED_KN
from halocline.config import Log
from halocline.errors import InputError
from halocline.events import AisHeard, Event, Fault, VesselDetails, VesselReport
from halocline.feeds.duplicates import Duplicates
from halocline.feeds.logs.tables import Header, number, rows, ungrouped
from halocline.feeds.nmea.sentences import Reject
from halocline.feeds.timestamps import NUMERIC_DATE, TimeWindow, day_comes_first

TIMES = ("basedatetime", "timestamp", "datetime", "precisetime", "time", "unix", "unixtime", "epoch", "utc", "isotime")
NAMES = {
    "time": (*TIMES, "mpresenttime", "scimpresenttime", "t", "date"),
    "date": ("date",),
    "latitude": ("lat", "latitude", "preciselat", "mlat", "mgpslat", "gpslat"),
    "longitude": ("lon", "longitude", "long", "lng", "preciselon", "mlon", "mgpslon", "gpslon"),
    "MMSI": ("mmsi",),
    "speed": ("sog", "speedoverground", "speed"),
    "course": ("cog", "courseoverground", "course"),
    "name": ("vesselname", "shipname", "name"),
    "type": ("vesseltype", "shiptype"),
    "length": ("length",),
    "station": ("typeofmobile", "transceiverclass", "transceiver"),
}

NO_SECONDS = re.compile(r"[ T]\d\d?:\d\d(?![:\d])")

COURSE_WRAP_DEG = 409.6  # old MarineCadastre files read the twelve bits of the course as signed
SAMPLE_ROWS = 1000  # looked at first, for how angles and dates are written
DETAILS_HOLD_S = 360.0  # each row repeats the name; on the air it comes every six minutes
MAX_NAME_CHARS = 100  # AIS itself carries 20
MAX_NAMED = 100_000  # vessels whose details are remembered: more than are at sea
# The Danish files give the type of ship in words.
SHIP_TYPES = {"fishing": 30, "towing": 31, "dredging": 33, "diving": 34, "military": 35, "sailing": 36, "pleasure": 37}
SHIP_TYPES |= {"hsc": 40, "pilot": 50, "sar": 51, "tug": 52, "passenger": 60, "cargo": 70, "tanker": 80, "other": 90}


@dataclass(slots=True)
class AisTable:
    """One table, which `lines` opens afresh at each call."""

    lines: Callable[[], Iterator[str]]
    header: Header
    log: Log
    window: TimeWindow

    def events(self) -> Iterator[Event]:
        """A table that cannot be understood is an InputError; a bad row is a Fault."""
        header = self.header
        header.require(NAMES, "time")
        read = self._vessels()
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
        return Fault(time=time, source=self.log.source, reason=reason, message=message)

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

    def _vessels(self) -> Callable[[list[str], float], Iterator[Event]]:
        self.header.require(NAMES, "MMSI", "latitude", "longitude")
        source = self.log.source
        duplicates = Duplicates()
        mmsi_of, lat_of, lon_of, speed_of, course_of = self._getters("MMSI", "latitude", "longitude", "speed", "course")
        station_of, name_of, type_of, length_of = self._getters("station", "name", "type", "length")
        named: dict[int, tuple[tuple[str, str, str], float]] = {}

        def read(row: list[str], time: float) -> Iterator[Event]:
            mmsi = _mmsi(mmsi_of(row))
            station = station_of(row).strip().lower().removeprefix("class ")
            if station not in ("a", "b", "", "undefined", "unknown"):
                yield AisHeard(time=time, source=source)
                return
            lat, lon = number(lat_of(row)), number(lon_of(row))
            if lat is None or lon is None or not (-90 <= lat <= 90 and -180 <= lon <= 180):
                yield AisHeard(time=time, source=source)
                raise Reject("no_position", f"Vessel {mmsi} has no position")
            speed = number(speed_of(row))
            course = number(course_of(row))
            if course is not None and course < 0:
                course = round(course + COURSE_WRAP_DEG, 1)
            report = VesselReport(
                time=time,
                source=source,
                mmsi=mmsi,
                lat=lat,
                lon=lon,
                sog_kn=speed if speed is not None and 0 <= speed < NO_SPEED_KN else None,
                cog_deg=course if course is not None and 0 <= course < 360 else None,
                class_b=station == "b",
            )
            yield duplicates.screen(report)
            details = (name_of(row).strip(), type_of(row).strip(), length_of(row).strip())
            known, since = named.get(mmsi, (("", "", ""), time))
            if any(details) and (details != known or not 0 <= time - since < DETAILS_HOLD_S):
                if len(named) >= MAX_NAMED:
                    named.clear()
                named[mmsi] = (details, time)
                yield _details(report, *details)

        return read


def _mmsi(text: str) -> int:
    if len(text) <= 10 and text.isdecimal():
        return int(text)
    if found := re.fullmatch(r"'?(\d{1,10})(?:[.,]0*)?", ungrouped(text.strip())):
        return int(found[1])
    raise Reject("malformed", f'"{text[:40]}" is not an MMSI; a spreadsheet may have rounded it')


def _details(report: VesselReport, name: str, ship_type: str, length: str) -> VesselDetails:
    """Details are a courtesy, so one that cannot be read is unknown."""

    name = " ".join(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", name).split())

    def size(text: str) -> float | None:
        try:
            value = number(text) or 0
            return value if 0 < value < 10_000 else None
        except Reject:
            return None

    return VesselDetails(
        time=report.time,
        source=report.source,
        mmsi=report.mmsi,
        name=None if name.lower() in ("", "unknown") else name[:MAX_NAME_CHARS],
        ship_type=SHIP_TYPES.get(ship_type.lower()) or int(size(ship_type) or 0) or None,
        length_m=size(length),
    )
