"""When a recording starts, from its sidecar or its name. The file's own date is never used: copying changes it."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from halocline.errors import InputError
from halocline.feeds.audio.headers import OFFSET, offset_s
from halocline.feeds.timestamps import WIDEST_ZONE_S, ZONE_STEP_S, ZONES_H, day_comes_first, parse_time
from halocline.picture import stamp

Problem = tuple[str, str]
"""A Fault's reason and message."""

SIDECAR = ".log.xml"  # beside each file of a SoundTrap
SIDECAR_LAG_S = 60  # sampling starts some seconds after a file is named
MAX_SIDECAR_BYTES = 1 << 20  # the start is near the top

_DATE = r"(?P<Y>(?:19|20)\d\d)(?P<dash>[-_.]?)(?P<m>\d\d)(?P=dash)(?P<d>\d\d)"
_CLOCK = r"(?P<H>\d\d)(?P<colon>[-_.:]?)h?(?P<M>\d\d)(?P=colon)m?(?P<S>\d\d)"
# After an underscore others put a serial number, so a fraction is looked for there only at the name's end.
_FRACTION = r"(?:(?:\.|_(?=(?:\d{3}|\d{6})Z?$))(?P<f>\d{1,9}))?s?"
_SURE_FRACTION = re.compile(r"\.\d{3}|_[1-9]\d\d(?!\d)")  # the others may number a channel or its recorder
_WORDS = sorted(ZONES_H.keys() - {"WEST", "WET", "MET"})  # those three are likelier to name a site
_UNCLEAR_WORDS = ("PST", "CST", "CDT", "AST", "ADT", "IST")  # each names two zones or more
_ZONE = (
    rf"(?:[_ ]?\(?(?P<z>(?:UTC|GMT){OFFSET}|Z(?![A-Za-z])|\+(?:0\d|1[0-4])(?:[-_:]?(?:00|30|45))?"
    r"|-(?:0\d|1[0-2]):?(?:00|30)|(?<=[_(])-(?:0\d|1[0-2]))\)?"
    rf"|[-_ ]?(?P<w>(?-i:{'|'.join([*_WORDS, *_UNCLEAR_WORDS])}))(?![A-Za-z]))?"
)
_HOURS_OR_NUMBER = re.compile(r"-\d\d(?![\dA-Za-z])")
WESTMOST_H = 12
_SHORT_DATE = r"(?P<y>\d\d)(?P<m>\d\d)(?P<d>\d\d)[-_T]?"  # SoundTrap and HARP
NAMES = (
    re.compile(rf"(?<!\d){_DATE}[-_T .$]?{_CLOCK}{_FRACTION}{_ZONE}(?!\d)", re.IGNORECASE),
    re.compile(rf"(?<!\d){_SHORT_DATE}{_CLOCK}(?![-_.]\d{{6}}){_FRACTION}{_ZONE}(?!\d)"),  # after any serial number
    re.compile(rf"(?<!\d){_SHORT_DATE}{_CLOCK}{_FRACTION}{_ZONE}(?!\d)"),
)
# An early AudioMoth's: seconds since 1970, from 2016 on. Digits alone may be a serial number, but its .WAV is its own.
HEXADECIMAL = re.compile(r"(?i:(?=\d*[A-F])(?:5[7-9A-F]|[67][\dA-F])[\dA-F]{6}\.\w+)|(?:5[7-9]|[67]\d)\d{6}\.WAV")
CODES = {"Y": r"\d{4}", "j": r"\d{3}", "b": "[A-Za-z]{3}", "f": r"\d{1,9}", "s": r"\d{9,13}"}
CODES |= {"X": "[0-9A-Fa-f]{8}", "z": f"Z|{OFFSET}"}
_SIDECAR_START = re.compile(r'SamplingStartTime(UTC|Local)\s*=\s*"([^"]*)"')


@dataclass(frozen=True, slots=True)
class Start:
    time: float
    origin: str
    """Where the time was found, for users to read."""
    series: str
    """The name without its time, which the files of one channel share."""
    zone_s: int | None = None
    """What has been added to the time in the name, to make it UTC. None if no zone is known."""
    zone_text: str = ""
    """The zone as the name itself spells it."""
    number: str = ""
    """Such as the -03 that follows the time, which may be a zone in hours, a channel or a file's number."""
    by_sidecar: bool = False
    doubt: Problem | None = None


def find_start(path: Path, pattern: str | None = None, numbered: bool = False) -> Start | None:
    """`numbered` says that each channel has a file, so that a `.1` after the time is no fraction of a second."""
    named = _from_name(path, pattern or ("%X" if HEXADECIMAL.fullmatch(path.name) else None), numbered)
    sidecar = path.with_suffix(SIDECAR)
    if sidecar.is_file() and (time := _from_sidecar(sidecar, named)) is not None:
        start = Start(time, "SamplingStartTimeUTC in the .log.xml", path.stem, by_sidecar=True)
        if named is None:
            return start
        zone_s = round((time - named.time) / ZONE_STEP_S) * ZONE_STEP_S
        if abs(time - named.time - zone_s) <= SIDECAR_LAG_S and abs(zone_s) <= WIDEST_ZONE_S:
            return replace(start, series=named.series, zone_s=zone_s)
        message = f"{path} disagrees with its {SIDECAR} by more than a zone. The {SIDECAR}'s {stamp(time)} is taken."
        return replace(start, series=named.series, doubt=("sidecar_conflict", message))
    return named


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    def field(code: re.Match[str]) -> str:
        return "(?P<{}>{})".format(code[1], CODES.get(code[1], r"\d\d"))

    pattern = re.sub(r"\.[A-Za-z]\w{1,3}$", "", pattern)  # names are matched without their suffix
    return re.compile(r"(?<!\d)" + re.sub("%(.)", field, re.escape(pattern)).replace(r"\*", ".*?"))


def _from_name(path: Path, pattern: str | None, numbered: bool) -> Start | None:
    stem = path.stem
    for expression in [_compile(pattern)] if pattern else NAMES:
        at = 0
        while found := expression.search(stem, at):
            fields = {code: text for code, text in found.groupdict().items() if len(code) == 1 and text}
            zone = fields.pop("z", "") or fields.pop("w", "")
            doubtful = numbered and "f" in fields and not (pattern or zone)
            is_number = doubtful and not _SURE_FRACTION.match(stem, found.start("f") - 1)
            number = fields.pop("f") if is_number else ""
            clock = _from_fields(fields)
            if clock is not None:
                series = stem[: found.start()] + number + stem[found.end() :]
                if not (pattern or zone) and (after := _HOURS_OR_NUMBER.match(stem, found.end())):
                    return _with_number(path, clock, after[0], series)
                return _in_zone(path, clock, "UTC" if fields.keys() & {"s", "X"} else zone, series)
            at = found.start() + 1
    return None


def _from_fields(fields: dict[str, str]) -> float | None:
    fraction = fields.pop("f", "0")
    if "X" in fields:
        return int(fields["X"], 16)
    if "s" in fields:
        return parse_time(f"{fields['s']}.{fraction}")
    try:
        moment = datetime.strptime(" ".join(fields.values()), " ".join(f"%{code}" for code in fields))  # noqa: DTZ007
    except ValueError:
        return None
    return moment.replace(tzinfo=UTC).timestamp() + float(f"0.{fraction}")


def _with_number(path: Path, clock: float, number: str, series: str) -> Start:
    start = Start(clock, "the name", series, number=number)
    behind_h = -int(number)
    if not 0 < behind_h <= WESTMOST_H:
        return start
    message = (
        f"{path} is taken as UTC, since {number} may number the file or its channel. If it is the zone, set "
        f"`clock_offset_s = {behind_h * 3600}`. If not, confirm the time with a `name_pattern`."
    )
    return replace(start, doubt=("unknown_zone", message))


def _in_zone(path: Path, clock: float, zone: str, series: str) -> Start:
    if not zone:
        return Start(clock, "the name", series)
    if zone in _UNCLEAR_WORDS:
        message = f"{path} is taken as UTC, since {zone} names more than one zone. Set `clock_offset_s`."
        return Start(clock, "the name", series, doubt=("unknown_zone", message))
    offset = re.search(r"[+-].*", zone)
    ahead_s = offset_s(offset[0][0] + re.sub(r"\D", "", offset[0])) if offset else ZONES_H.get(zone, 0) * 3600
    return Start(clock - ahead_s, f"the name ({zone})" if ahead_s else "the name", series, -ahead_s, zone)


def _from_sidecar(path: Path, named: Start | None) -> float | None:
    """SoundTrap Host writes dates as the computer's locale does, so the name settles the order of day and month."""
    with path.open(encoding="utf-8", errors="replace") as file:
        text = dict(_SIDECAR_START.findall(file.read(MAX_SIDECAR_BYTES))[::-1]).get("UTC", "")
    text = re.sub(r"([ap])\.\s?m\.", r"\1m", text)
    if named is None or day_comes_first(text) is not None:
        try:
            return parse_time(text)
        except InputError:
            return None
    readings = [time for order in (True, False) if (time := parse_time(text, order)) is not None]
    return min(readings, key=lambda time: abs(time - named.time), default=None)
