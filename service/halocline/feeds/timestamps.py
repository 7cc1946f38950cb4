"""Times as loggers and spreadsheets spell them, and the usual ways in which they are wrong."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from math import inf

import numpy as np
from dateutil import parser

from halocline.arrays import Bools, Floats
from halocline.errors import InputError

DAY_S = 86_400
ROLLOVER_S = 1024 * 7 * DAY_S  # GPS counts weeks in ten bits
EPOCH_S = (3e8, 5e9)  # 1979 to 2128: a number outside is no count of seconds since 1970
ZONE_STEP_S = 900  # every time zone is a whole number of quarter hours from UTC
WIDEST_ZONE_S = 14 * 3600

# Hours east, of the names that have one meaning in today's time zone database. PST is also Manila's, and CST China's.
ZONES_H = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3}
ZONES_H |= {"MET": 1, "MEST": 2, "MEZ": 1, "MESZ": 2, "SAST": 2, "HKT": 8, "JST": 9, "KST": 9, "NZST": 12, "NZDT": 13}
ZONES_H |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10}
ZONES_H |= {"AWST": 8, "AEST": 10, "AEDT": 11}
_NO_ZONES = "BOAT|EAST|HOST|INPUT|MAST|NET|OCT|OUT|PORT|SAT|SEPT|TEST|TEXT|UART"  # what else a logger may write there
ZONE = rf"(?!(?:{_NO_ZONES})\b)(?:[A-Z]{{2,4}}T|{'|'.join(ZONES_H)}|ChST|MSD|WIB|WITA)(?![A-Za-z\d])"
"""Whatever looks like the name of a zone, known or not."""

NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(?:\d{4}|\d{2})(?!\d)")
_PLAIN_CLOCK = re.compile(r"(\S{6,12})[ T]([01]?\d|2[0-3]):([0-5]\d):([0-5]\d(?:\.\d+)?)Z?")
_GO_ZONE = re.compile(r" ([+-]\d{4}) (?:[A-Z]{2,5}|[+-]\d+)(?: m=\S+)?$")  # Go names the zone after its offset
_DOTTED_CLOCK = re.compile(r"(?<=[ T_])(\d{1,2})[.-](\d\d)[.-](\d\d)")


class ZoneError(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f'"{name}" names more than one time zone, or none that is known. Write its offset in its place, '
            "such as -06:00, or take it out if it is no zone."
        )


def from_epoch(count: float) -> float | None:
    """Seconds, from a count of seconds, milliseconds, microseconds or nanoseconds since 1970."""
    for _ in range(4):
        if EPOCH_S[0] <= count < EPOCH_S[1]:
            return count
        count /= 1000
    return None


def seconds(moment: datetime) -> float:
    """A time with no zone is taken as UTC."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def day_comes_first(text: str) -> bool | None:
    """What a date such as 31/12/2015 shows of its own order. None if it shows nothing."""
    found = NUMERIC_DATE.match(text)
    if not found:
        return None
    if int(found[3]) > 12:
        return False
    return True if int(found[1]) > 12 or found[2] == "." else None


@lru_cache(maxsize=4096)
def parse_time(text: str, day_first: bool | None = None) -> float | None:
    """UTC seconds, or None if the text is not a date with a time of day. A date or zone in doubt is an InputError."""
    text = _GO_ZONE.sub(r"\1", text.strip())
    found = _PLAIN_CLOCK.fullmatch(text)
    if found and text[-9:] != " 00:00:00":  # the date is slow, so it is read once
        midnight = parse_time(f"{found[1]} 00:00:00", day_first)
        return None if midnight is None else midnight + int(found[2]) * 3600 + int(found[3]) * 60 + float(found[4])
    try:
        if re.fullmatch(r"(19|20)\d{12}", text):
            text = f"{text[:8]}T{text[8:]}"
        elif re.fullmatch(r"\d+([.,]\d*)?([eE]\+?\d+)?", text):
            return from_epoch(float(text.replace(",", ".")))
        time = seconds(datetime.fromisoformat(text) if len(text) > len("2024-02-01") else _parse_spelled(text, None))
    except ValueError:
        try:
            time = seconds(_parse_spelled(text, day_first))
        except InputError:
            raise
        except (ValueError, ArithmeticError):
            return None
    return time if 0 <= time < EPOCH_S[1] else None


def _parse_spelled(text: str, day_first: bool | None) -> datetime:
    text = _DOTTED_CLOCK.sub(r"\1:\2:\3", text)
    if ":" not in text or len(text) > 64:
        raise ValueError("no time of day")
    numeric = NUMERIC_DATE.match(text)
    if numeric and (shown := day_comes_first(text)) is not None:
        day_first = shown
    if numeric and day_first is None and int(numeric[1]) != int(numeric[3]):
        raise InputError(
            f'"{numeric[0]}" could have the day or the month first. Write dates as 2024-02-01, or say which: '
            '`{ source = "...", day_first = true }` in the config, --day-first or --month-first for `halocline ais`.'
        )
    # dateutil reads UTC+2 by the POSIX rule, as two hours behind; people mean two hours ahead.
    text = re.sub(rf"(?:UTC|GMT) ?(?=[+-]\d)|(?<![A-Z]){ZONE} ?(?=[+-]\d\d:?\d\d$)", "", text)
    if found := re.search(
        rf"(?<![A-Z]){ZONE} ?[+-][\d:]+$", text
    ):  # CET+1 is one hour ahead to some, and two to others
        raise ZoneError(found[0])
    absent = datetime.min.replace(tzinfo=UTC)
    moment = parser.parse(text, default=absent, dayfirst=bool(numeric and day_first), tzinfos=_zone)
    if moment.year == absent.year:
        raise ValueError("no date")
    return moment


def _zone(name: str | None, offset_s: int | None) -> int:
    if not name or offset_s is not None:
        return offset_s or 0
    if name in ZONES_H:
        return ZONES_H[name] * 3600
    raise ZoneError(name) if re.fullmatch(ZONE, name) else ValueError("a word that is no zone")


def rollovers(behind_s: float, within_s: float = DAY_S) -> int:
    """How many GPS week rollovers explain a clock that is so far behind. 0 if none do."""
    count = round(behind_s / ROLLOVER_S)
    return count if abs(behind_s - count * ROLLOVER_S) <= within_s else 0


class TimeWindow:
    """The times that a replay needs. It notes the first and last that it was asked about, to explain a miss."""

    def __init__(self, start: float = -inf, end: float = inf, tracks_from: float = -inf) -> None:
        self.start = start
        self.end = end
        self.tracks_from = tracks_from
        """Before it, vessels' names are needed but not their positions."""
        self.first = inf
        self.last = -inf

    def excludes(self, time: float) -> bool:
        """An unknown time is not excluded."""
        if time < self.first:
            self.first = time
        if time > self.last:
            self.last = time
        return time < self.start or time > self.end

    def includes(self, times: Floats) -> Bools:
        """Of many times at once."""
        self.first = float(np.fmin.reduce(times, initial=self.first))
        self.last = float(np.fmax.reduce(times, initial=self.last))
        return ~((times < self.start) | (times > self.end))
