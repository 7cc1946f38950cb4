"""CSV as spreadsheets and exports write it. Columns are found by their names."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import isfinite

from halocline.errors import InputError
from halocline.feeds.nmea.sentences import Reject
from halocline.feeds.timestamps import DAY_S, parse_time

DELIMITERS = ",;\t|"
HEADER_WITHIN = 100  # lines of titles and notes that may come before it
ABSENT = frozenset(("", "nan", "na", "n/a", "#n/a", "null", "none", "-", "unknown", "undefined"))

DATED = ("basedatetime", "datetime", "timestamp")  # where 44947.5 is a spreadsheet's date, and not seconds elapsed
SERIAL_DAY_OF_1970 = 25_569

_SERIAL_DAY = re.compile(r"[3-5]\d{4}([.,]\d+)?")
_GROUPED = re.compile(r"\d{1,3}([,.'\s])\d{3}(?:\1\d{3})+")
_UNIT = re.compile(r"(.+?)[\s_]*[(\[]?(?<![a-z])(deg(?:rees?)?\w*|°|rad(?:ians?)?|utc|gmt|ms|s|m|kn|knots|kts?)[)\]]?")
_BRACKETS = re.compile(r"(.+?)\s*[(\[](.*)[)\]]")

Names = Mapping[str, Sequence[str]]
"""For each quantity, the names of its column in order of preference: lower case, with only letters and digits."""


@dataclass(slots=True)
class Header:
    line: int
    delimiter: str
    cells: list[str]
    columns: dict[str, int] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)

    def require(self, names: Names, *quantities: str) -> None:
        for quantity in quantities:
            if quantity not in self.columns:
                found = ", ".join(self.cells)[:300]
                raise InputError(f"has no column for {quantity}, such as {names[quantity][0]}. Its header is: {found}")

    def note_units(self, row: list[str]) -> None:
        """A row of units, as ERDDAP writes under the names, speaks for the columns whose names do not."""
        for quantity, at in self.columns.items():
            self.units[quantity] = self.units[quantity] or row[at].strip("()[] ").lower()

    def when(self, row: list[str]) -> str:
        """A row's time as text, also if the date has a column of its own."""
        text = row[self.columns["time"]].strip()
        if "date" in self.columns and self.columns["date"] != self.columns["time"] and text[1:3].count(":"):
            return f"{row[self.columns['date']].strip()} {text}"
        return text

    def time(self, row: list[str], day_first: bool | None) -> float:
        text = self.when(row)
        time = parse_time(text, day_first) or parse_time(ungrouped(text), day_first)
        if time is not None:
            return time
        if self.names["time"] in DATED and _SERIAL_DAY.fullmatch(text):
            return round((float(text.replace(",", ".")) - SERIAL_DAY_OF_1970) * DAY_S, 2)
        raise Reject("bad_time", f'"{text[:40]}" is not a date with a time of day, nor seconds since 1970')


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name)


def find_header(lines: Iterable[str], names: Names) -> Header | None:
    """The line, among the first, that names the most quantities, if it names at least two."""
    best = None
    for number, line in enumerate(islice(lines, HEADER_WITHIN)):
        for delimiter in DELIMITERS:
            if delimiter not in line:
                continue
            header = Header(number, delimiter, next(rows([line], delimiter)))
            spellings = {}
            for index, cell in reversed(list(enumerate(header.cells))):
                cell = cell.strip().lower()[:80]
                if split := _BRACKETS.fullmatch(cell) or _UNIT.fullmatch(cell):
                    spellings[_plain(split[1])] = (index, split[2])
                spellings[_plain(cell)] = (index, "")
            for quantity, known in names.items():
                if name := next((name for name in known if name in spellings), None):
                    header.names[quantity] = name
                    header.columns[quantity], header.units[quantity] = spellings[name]
            if len(set(header.columns.values())) > (len(set(best.columns.values())) if best else 1):
                best = header
    return best


def rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """A row for each line, so that a stray quote costs one row and not the rest of the file."""
    for line in lines:
        line = line.rstrip("\r\n")
        yield (
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if '"' in line
            else line.split(delimiter)
        )


def ungrouped(text: str) -> str:
    """Without thousands separators. It takes two of them to tell them from a decimal mark."""
    found = _GROUPED.match(text)
    return text.replace(found[1], "") if found else text


def number(text: str) -> float | None:
    """None for an empty cell. These quantities need no thousands separator, so a comma is a decimal comma."""
    try:
        value = float(text)
    except ValueError:
        text = text.strip().lower()
        if text in ABSENT:
            return None
        try:
            value = float(text.replace(",", ".").replace("\u2212", "-").strip("'°"))
        except ValueError:
            raise Reject("malformed", f'"{text[:40]}" is not a number') from None
    return value if isfinite(value) else None
