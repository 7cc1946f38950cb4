"""Tables of text, as spreadsheets and exports write them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from math import isfinite, nan
from typing import TypeVar

from halocline.config import Log
from halocline.errors import InputError
from halocline.events import Fault
from halocline.feeds.logs.header import ABSENT, Header, Names, plain
from halocline.feeds.logs.time_zones import SURE_ZONE
from halocline.feeds.nmea.sentences import Reject
from halocline.feeds.timestamps import NUMERIC_DATE, day_comes_first

DELIMITERS = ",;\t|"
SPACES = " "  # the delimiter of columns that are parted by any white space
HEADER_WITHIN = 100  # lines of titles and notes that may come before it
SAMPLE_ROWS = 1000  # looked at first, for how dates are written
BYTE_SIZES = frozenset("1248")  # Slocum's dbd2asc writes a row of them under the units

NO_SECONDS = re.compile(r"[ T]\d\d?:\d\d(?![:\d])")
CUT_TO_MINUTES = "The times have no seconds, as after a spreadsheet has saved them. Use the original file."

_VALUE = re.compile(r"\s*[-+]?[\d.,]+(e[-+]?\d+)?\s*$|(?!.*since).*\d:\d\d:\d\d", re.IGNORECASE)
_TITLE_ZONE = re.compile(rf"(?i:time ?_?zone|\btz|utc.offset|\btimes(?: are)?(?: in)?)[\s:=,;\"(]+({SURE_ZONE})")
_NORTH = re.compile(r"[tm]|enu|.*(true|mag).*")

T = TypeVar("T")


def find_header(lines: Iterable[str], names: Names, log: Log | None = None) -> Header | None:
    """The line, among the first, that names the most quantities, if it names at least two.

    Spaces part columns only if nothing else does, since a title may name quantities too.
    """
    # dbd2asc lists every file that it merged.
    numbered = (each for each in enumerate(lines) if not each[1].startswith("segment_filename_"))
    top = dict(islice(numbered, HEADER_WITHIN))
    best = None
    for delimiters in (DELIMITERS, SPACES):
        for at, line in top.items():
            for delimiter in (each for each in delimiters if each in line):
                header = Header(_names(line, delimiter), delimiter=delimiter, line=at)
                header.choose(names, log)
                if len(set(header.columns.values())) > (len(set(best.columns.values())) if best else 1):
                    best = header
        if best:
            below = {at: line for at, line in top.items() if at > best.line and line.strip(DELIMITERS + " \r\n")}
            split = dict(zip(below, rows(below.values(), best.delimiter), strict=True))
            titles = [line for at, line in top.items() if at < best.line]
            _take_units(best, split)
            _take_sides(best, split.values())
            whole = [row for at, row in split.items() if at > best.line and len(row) >= len(best.cells)]
            _take_unit_columns(best, names, whole)
            _take_zone(best, titles, whole)
            best.choose(names, log)
            return best
    return None


def _names(line: str, delimiter: str) -> list[str]:
    if delimiter == SPACES:
        return re.split(r"\s+(?![\s(\[])", line.strip().lstrip("#% "))
    return next(rows([line], delimiter))


def _take_units(header: Header, below: dict[int, list[str]]) -> None:
    """The row under the names holds units if none of the columns that are used has a value in it."""
    numbered = iter(below.items())
    line, first = next(numbered, (0, []))
    next_line, second = next(numbered, (0, []))
    cells = [first[at] for at in header.columns.values() if at < len(first)]
    if len(cells) == len(header.columns) and not any(map(_VALUE.match, cells)):
        header.unit_cells = ["" if cell.strip().lower() in ABSENT else cell for cell in first]
        header.line = next_line if second and BYTE_SIZES.issuperset(filter(None, second)) else line


def _take_sides(header: Header, below: Iterable[list[str]]) -> None:
    """As in NMEA, N or S may follow the latitude and E or W the longitude, in columns of any name."""
    if "lat" not in header.columns or "lon" not in header.columns:
        return
    after = {"ns": header.columns["lat"] + 1, "ew": header.columns["lon"] + 1}
    for row in below:
        if all(at < len(row) and row[at].strip().lower() in tuple(letters) for letters, at in after.items()):
            header.aliases = after


def _take_unit_columns(header: Header, names: Names, below: list[list[str]]) -> None:
    """Such as `depth_unit`, and `heading_ref` with T or M. Several units in one column are no known unit."""
    spellings = header.spellings()

    def beside(known: Iterable[str], *endings: str) -> Iterator[list[str]]:
        """The different cells of each column that has such a name."""
        spelt = {name + ending for name in known for ending in endings}
        for column in sorted({spellings[name] for name in spelt & spellings.keys()}):
            yield sorted({row[column].strip().lower() for row in below} - ABSENT)

    for quantity, at in header.columns.items():
        known = (header.names[quantity], *names[quantity])
        stated = list(beside(known, "unit", "units", "uom"))
        if quantity == "heading":  # an autopilot's `heading_ref` is the heading that it steers for
            stated += [cells for cells in beside(known, "ref", "reference") if all(map(_NORTH.fullmatch, cells))]
        if any(stated):
            header.unit_cells += [""] * (len(header.cells) - len(header.unit_cells))
            header.unit_cells[at] = " ".join(map(" or ".join, stated))


def _take_zone(header: Header, titles: list[str], below: list[list[str]]) -> None:
    """From a title such as "Time zone: UTC+2", or a column of zones with a vague name."""
    if found := _TITLE_ZONE.search("".join(titles)):
        header.title_zone = found[1]
    for at, cell in enumerate(header.cells):
        is_vague = plain(cell) in ("zone", "offset", "timeoffset")
        if is_vague and below and all(re.fullmatch(SURE_ZONE, row[at].strip()) for row in below):
            header.aliases["tz"] = at


def rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """A row for each line, so that a stray quote costs one row and not the rest of the file."""
    for line in lines:
        line = line.rstrip("\r\n")
        if '"' in line:
            yield next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
        else:
            yield line.split(None if delimiter == SPACES else delimiter)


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


@dataclass(slots=True)
class Table:
    """One with a column of times. `lines` opens it afresh at each call."""

    lines: Callable[[], Iterator[str]]
    header: Header
    log: Log
    platform: str | None = None
    usually_day_first: bool | None = None
    """What the table's format says of dates such as 01/02/2024."""

    def read(self, take: Callable[[list[str], float], Iterable[T]]) -> Iterator[T | Fault]:
        """What `take` makes of each row and its time. A row that it rejects is a Fault.

        A table that cannot be understood is an InputError.
        """
        header = self.header
        day_first = self.day_first()
        time = nan
        good = 0
        first_reject = None
        least = max(header.columns.values()) + 1
        for line, row in self.rows():
            try:
                self.check_width(row, least)
                time = header.time(row, day_first) + self.log.clock_offset_s
                yield from take(row, time)
                if not good and NO_SECONDS.search(header.when(row)):
                    yield self.fault(time, "no_seconds", CUT_TO_MINUTES)
                good += 1
            except Reject as reject:
                reason = reject.args[0]
                message = f"line {line}: {reject.args[1]}."
                if reason in ("malformed", "bad_time"):
                    first_reject = first_reject or message
                yield self.fault(time, reason, message)
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
        if first_reject and not good:
            raise InputError(f"has no row that can be read; {first_reject}")

    def check_width(self, row: list[str], least: int) -> None:
        width = len(self.header.cells)
        if len(row) < least:
            raise Reject("malformed", f"The row has {len(row)} cells, and the header {width}")
        if len(row) > width and any(row[width:]):
            raise Reject("malformed", "The row has more cells than the header, as from a decimal comma")

    def fault(self, time: float, reason: str, message: str) -> Fault:
        return Fault(time=time, source=self.log.source, reason=reason, message=message, platform=self.platform)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Numbered from 1 as in an editor, without empty rows, notes and repeated headers."""
        header = self.header
        clock = header.columns["time"]
        for line, row in islice(enumerate(rows(self.lines(), header.delimiter), 1), header.line + 1, None):
            if (len(row) > clock and row[clock][:1].isdigit()) or (
                "".join(row).strip(" \t\x1a")
                and not re.match(r"#(?![A-Z/0]+[!?]?$)", row[0])
                and row[1:] not in (header.cells[1:], header.unit_cells[1:] or None)
            ):
                yield line, row

    def day_first(self) -> bool | None:
        """As the config says, else as any date in the file shows, else as its header or its format has it."""
        if self.log.day_first is not None:
            return self.log.day_first
        header = self.header
        pattern = re.match(r"(dd|mm)\W(dd|mm)\Wyy", header.units.get("date") or header.units["time"])
        usual = pattern[1] == "dd" if pattern else self.usually_day_first
        width = max(header.columns.values())
        numeric = False
        for count, text in enumerate(header.when(row) for _, row in self.rows() if len(row) > width):
            shown = day_comes_first(text)
            if shown is not None:
                return shown
            numeric = numeric or bool(NUMERIC_DATE.match(text))
            if count > SAMPLE_ROWS and (usual is not None or not numeric):
                break
        return usual
