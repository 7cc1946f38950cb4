"""Which column holds each quantity, and in what unit: as the config says, or else as the file does."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from halocline.arrays import Floats
from halocline.config import Log
from halocline.errors import InputError
from halocline.feeds.logs import time_zones, units
from halocline.feeds.logs.inventory import listed
from halocline.feeds.logs.units import Epoch
from halocline.feeds.nmea.sentences import Reject
from halocline.feeds.timestamps import DAY_S, EPOCH_S, WIDEST_ZONE_S, ZONE, ZONE_STEP_S, ZONES_H, parse_time

DATED = ("basedatetime", "datetime", "timestamp")  # where 44947.5 is a spreadsheet's date, and not seconds elapsed
ABSENT = frozenset(("", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "unknown", "undefined"))
TWELVE_HOURS = r"(^| )(0?\d|1[0-2]):[\d:.]+$"  # a time that may be AM or PM
SERIAL_DAY_OF_1970 = 25_569
LATEST = 3.2e9  # 2071. Seconds since 1900 or 1904, taken as since 1970, lie beyond

_SERIAL_DAY = re.compile(r"[3-5]\d{4}([.,]\d+)?")
_GROUPED = re.compile(r"\d{1,3}([,.'\s])\d{3}(?:\1\d{3})+")
_COUNT = re.compile(r"-?\d+([.,]\d*)?([eE]\+?\d+)?")
_ZONED = re.compile(rf"(?::\d\d(?:[.,]\d+)? ?(?:[+-]\d\d?(?::?\d\d)?|Z)|{ZONE}(?:[+-][\d:]+)?)$")
_SUFFIXES = (
    r"c?deg\w*|°.?|rad(?:ians?)?|ms|s|[ck]?m|met(?:er|re)s|ft|feet|dbar|kn|knots|kts?|m[/_]s|mps|km/?h|[km]ph"
    r"|(?<=-)(?:lat|lon|timestamp)"  # Slocum's converters write m_lat-lat
    r"|(?<=offset.)(?:h|hours|min|minutes|sec|seconds)"
    rf"|(?:utc|gmt)(?: ?[+-][\d:]+)?|{'|'.join(ZONES_H).lower()}|[a-z]+[ _]since[ _].+"
)
_SUFFIXED = re.compile(rf"(.+?)[\s_]*(?<![a-z])({_SUFFIXES})")
_CAPITALS = re.compile(rf"\b{ZONE}|(?<=\d)[tz]", re.IGNORECASE)
_NAMES_A_ZONE = re.compile(rf"UTC|GMT|ZULU|SINCE| (FROM|AFTER) |(?<![A-Z]){ZONE}|[+-]\d")
_LOCAL_CLOCK = re.compile(r"local(date|time(?!zone))|(time|timestamp)local")
_BRACKETS = re.compile(r"(.+?)\s*[(\[](.*)[)\]]")

Names = Mapping[str, Sequence[str]]
"""For each quantity, the names of its column in order of preference: lower case, with only letters and digits.

A quantity goes by its key in a source's `columns` and `units`.
"""
T = TypeVar("T")


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def ungrouped(text: str) -> str:
    """Without thousands separators. It takes two of them to tell them from a decimal mark."""
    found = _GROUPED.match(text)
    return text.replace(found[1], "") if found else text


def _tidy(cell: str) -> str:
    """A degree sign that is not in UTF-8, as from a spreadsheet on Windows, has become U+FFFD."""
    return unicodedata.normalize("NFKC", re.sub("[º\ufffd]", "°", cell[:120])).strip().lower()


def _split(cell: str) -> tuple[str, str]:
    """A plain name, and the unit that is written after it."""
    cell = _tidy(cell)
    found = _BRACKETS.fullmatch(cell) or _SUFFIXED.fullmatch(cell)
    return (plain(found[1]), found[2].strip()) if found else (plain(cell), "")


@dataclass(slots=True)
class Header:
    cells: list[str]
    unit_cells: list[str] = field(default_factory=list)
    """A row of units, as ERDDAP writes under the names."""
    delimiter: str = ","
    line: int = 0
    """The last that belongs to the header, counted from 0."""
    columns: dict[str, int] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    """In lower case. Empty where nothing states one."""
    aliases: dict[str, int] = field(default_factory=dict)
    """Plain names for columns that were known by their cells."""
    title_zone: str = ""
    """The time zone that a line above the names states."""
    _epoch: Epoch | None = None
    _zone_s: float | None = None
    _last_zone: str = ""

    def spellings(self) -> dict[str, int]:
        """The column of each plain name, with and without its unit. Of two times, that in UTC is taken."""
        found: dict[str, int] = {}
        for index, cell in enumerate(self.cells):
            found.setdefault(plain(cell), index)
        for index, cell in sorted(enumerate(self.cells), key=lambda each: not each[1].lower().endswith("utc)")):
            found.setdefault(_split(cell)[0], index)
        return found | self.aliases

    def choose(self, names: Names, log: Log | None = None) -> None:
        """Finds each quantity's column and unit. `require` tells of one that the config names and the file lacks."""
        spellings = self.spellings()
        mapped = log.columns.given() if log else {}
        stated = log.units.given() if log else {}
        claimed = {spellings.get(plain(name)) for name in mapped.values()}
        self.columns, self.names, self.units = {}, {}, {}
        self._zone_s = None
        for quantity, known in names.items():
            if quantity in mapped:
                found = [name for name in [plain(mapped[quantity])] if name and name in spellings]
            else:
                found = [name for name in known if name in spellings and spellings[name] not in claimed]
            if found:
                self.names[quantity] = found[0]
                self.columns[quantity] = spellings[found[0]]
                said = (stated.get(quantity, "").lower(), *self.said(quantity))
                self.units[quantity] = next((unit for unit in said if units.bare(unit)), "")
        if "time_zone" in self.columns:
            self.units["time_zone"] = re.sub("utc|gmt", "", self.units["time_zone"]).strip()
            is_axis = self.names["time_zone"] == "tz" and "ty" in spellings  # of a torque or a translation
            if "time_zone" not in mapped and (is_axis or self._has_other_zone(log)):
                del self.columns["time_zone"], self.names["time_zone"], self.units["time_zone"]
        elif self.title_zone and "time" in self.columns and not self._has_other_zone(log):
            self.units["time"] = self.title_zone.lower()

    def _has_other_zone(self, log: Log | None) -> bool:
        """Whether the header or the config gives the times a zone, or a local time has a column of its own."""
        clocks = [quantity for quantity in ("time", "date") if quantity in self.columns]
        said = " ".join(f"{self.name(each)} {self.units[each]}" for each in clocks).upper()
        beside_local = "LOCAL" not in said and any(_LOCAL_CLOCK.search(plain(cell)) for cell in self.cells)
        by_offset = log and ZONE_STEP_S <= abs(log.clock_offset_s) <= WIDEST_ZONE_S
        return bool(_NAMES_A_ZONE.search(said) or beside_local or by_offset)

    def said(self, quantity: str) -> tuple[str, str]:
        """The units in a column's name and under it."""
        at = self.columns[quantity]
        name, unit = _split(self.cells[at])
        below = self.unit_cells[at] if at < len(self.unit_cells) else ""
        return unit if name else "", _tidy(below).strip("()[] ")

    def name(self, quantity: str) -> str:
        """As the file spells it."""
        return self.cells[self.columns[quantity]].strip()[:80]

    def require(self, names: Names, *quantities: str, log: Log | None = None) -> None:
        found = ", ".join(map(str.strip, self.cells))[:300]
        for quantity, name in (log.columns.given() if log else {}).items():
            if name and quantity in names and quantity not in self.columns:
                raise InputError(f'has no column "{name}", which `columns` names. Its header is: {found}')
        for quantity in quantities:
            if quantity not in self.columns:
                setting = f' Name it with `columns = {{ {quantity} = "..." }}` on the source.' if log else ""
                usual = next((f", such as {name}" for name in names[quantity] if name != quantity), "")
                raise InputError(f"has no column for {quantity}{usual}.{setting} Its header is: {found}")

    def scale(self, quantity: str, wanted: str, unit: str = "") -> float:
        """What turns a column's numbers into `wanted`: "deg", "m" or "knot". It is 1 if no unit is stated or given."""
        unit = unit or self.units.get(quantity, "") or wanted
        return self._understood(quantity, lambda _: units.factor(unit, wanted), wanted)

    def _understood(self, quantity: str, read: Callable[[str], T], example: str) -> T:
        unit = self.units.get(quantity, "")
        try:
            return read(unit)
        except InputError:
            raise
        except ValueError:
            raise InputError(
                f'gives {self.name(quantity)} in "{unit[:80]}", which is no known unit of {quantity}. '
                f'State the unit on the source, as in `units = {{ {quantity} = "{example}" }}`.'
            ) from None

    def epoch(self) -> Epoch | None:
        """What the times count from, if their unit says."""
        return self._understood("time", units.epoch, "seconds since 2026-06-01T12:00:00Z")

    def doubt(self, quantity: str, finding: str, example: str) -> InputError:
        setting = f'`units = {{ {quantity} = "{example}" }}`'
        return InputError(f"has {self.name(quantity)}, which {finding}. State its unit, as in {setting}.")

    def check_epoch(self, times: Floats) -> None:
        if (times > LATEST).any() and not (times <= LATEST).any() and not self.epoch():
            raise self.doubt("time", "lies after 2070 as seconds since 1970", "seconds since 1900-01-01")

    def when(self, row: Sequence[str]) -> str:
        """A row's time as text, also if the date has a column of its own."""
        text = row[self.columns["time"]].strip()
        if "am_pm" in self.columns and re.search(TWELVE_HOURS, text):
            text += f" {row[self.columns['am_pm']].strip()}"
        if "date" in self.columns and self.columns["date"] != self.columns["time"] and text[1:3].count(":"):
            return f"{row[self.columns['date']].strip()} {text}"
        return text

    def time(self, row: Sequence[str], day_first: bool | None) -> float:
        zone = row[self.columns["time_zone"]].strip() if "time_zone" in self.columns else ""
        return self.seconds(self.when(row), day_first, zone)

    def seconds(self, text: str, day_first: bool | None, zone: str) -> float:
        """UTC, of a cell in the column of times and the one in that of zones."""
        if self._zone_s is None:
            self._epoch = self.epoch()
            zoned = "date" if "date" in self.units and not self.units["time"] else "time"
            is_settled = self._epoch or "time_zone" in self.columns
            self._zone_s = 0 if is_settled else self._understood(zoned, units.zone_s, "UTC+2")
        if self._epoch and _COUNT.fullmatch(ungrouped(text)):
            time: float | None = self._epoch.origin + self._epoch.step_s * float(ungrouped(text).replace(",", "."))
            if time and EPOCH_S[0] <= time < EPOCH_S[1]:
                return time
            raise Reject("bad_time", f"{text[:40]} {self.units['time']} is no time of this age")
        time = parse_time(text, day_first) or parse_time(ungrouped(text), day_first)
        if time is not None:
            may_be_local = self._zone_s or "time_zone" in self.columns
            local = may_be_local and not _ZONED.search(text) and (len(text) == 14 or not _COUNT.fullmatch(text))
            return self._utc(time, zone) if local else time
        if self.names["time"] in DATED and _SERIAL_DAY.fullmatch(text):
            return self._utc(round((float(text.replace(",", ".")) - SERIAL_DAY_OF_1970) * DAY_S, 2), zone)
        message = f'"{text[:40]}" is not a date with a time of day, nor seconds since 1970'
        if _COUNT.fullmatch(text):
            message += '. Say what it counts, as in `units = { time = "seconds since 2026-06-01T12:00:00Z" }`'
        raise Reject("bad_time", message)

    def _utc(self, clock: float, zone: str) -> float:
        """An empty cell has the zone above it, as in a spreadsheet's merged cells."""
        if "time_zone" not in self.columns:
            return clock - (self._zone_s or 0)
        self._last_zone = self._last_zone if zone.lower() in ABSENT else zone
        return clock - self._understood("time_zone", partial(time_zones.ahead_s, self._last_zone, clock), "min")

    def notes(self, taken: Mapping[str, str]) -> Iterator[str]:
        """A line for each column used, and one for the rest. `taken` has the units that the reader settled itself."""
        used = set()
        for quantity, at in self.columns.items():
            unit = taken.get(quantity) or self.units[quantity]
            if quantity == "time":
                unit = _CAPITALS.sub(lambda found: found[0].upper(), unit.removesuffix("timestamp"))
                unit = unit or ("" if "time_zone" in self.columns else "UTC")
            if at not in used:
                yield f"{quantity}: {self.name(quantity)}" + (f", in {unit}" if unit else "")
            used.add(at)
        if left := [cell.strip()[:80] for at, cell in enumerate(self.cells) if at not in used and cell.strip()]:
            yield f"not used: {listed(left)}"
