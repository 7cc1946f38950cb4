"""When a recording starts, from its sidecar or its name. The file's own date is never used: copying changes it."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from halocline.errors import InputError
from halocline.feeds.timestamps import ZONE_STEP_S, day_comes_first, parse_time

SIDECAR = ".log.xml"  # beside each file of a SoundTrap
MAX_SIDECAR_BYTES = 1 << 20  # the start is near the top

_DATE = r"(?P<Y>(?:19|20)\d\d)(?P<dash>[-_.]?)(?P<m>\d\d)(?P=dash)(?P<d>\d\d)"
_CLOCK = r"(?P<H>\d\d)(?P<colon>[-_.:]?)h?(?P<M>\d\d)(?P=colon)m?(?P<S>\d\d)"
# PAMGuard puts milliseconds after an underscore, where others put a serial number; so only as the name's end.
_FRACTION = r"(?:(?:\.|_(?=\d{3}Z?$))(?P<f>\d{3}(?:\d{3})?|\d+(?=Z)))?"
_ZONE = r"(?P<z>[+](?:0\d|1[0-4])(?:00|30|45))?"
NAMES = (
    re.compile(rf"(?<!\d){_DATE}[-_T .$]?{_CLOCK}{_FRACTION}{_ZONE}(?!\d)", re.IGNORECASE),
    re.compile(rf"(?<!\d)(?P<y>\d\d)(?P<m>\d\d)(?P<d>\d\d)[-_T]?{_CLOCK}(?!\d)(?![-_.]\d{{6}})"),  # SoundTrap, HARP
)
CODES = {"Y": r"\d{4}", "j": r"\d{3}", "b": "[A-Za-z]{3}", "f": r"\d{1,6}", "s": r"\d{9,13}"}
_SIDECAR_START = re.compile(r'SamplingStartTime(UTC|Local)\s*=\s*"([^"]*)"')


@dataclass(frozen=True, slots=True)
class Start:
    time: float
    origin: str
    """Where the time was found, for users to read."""
    series: str
    """The name without its time, which the files of one channel share."""
    zone_s: int | None = None
    """What a sidecar adds to the time in the name."""


def find_start(path: Path, pattern: str | None = None) -> Start | None:
    named = _from_name(path.stem, pattern)
    sidecar = path.with_suffix(SIDECAR)
    if sidecar.is_file() and (time := _from_sidecar(sidecar, named)) is not None:
        zone_s = round((time - named.time) / ZONE_STEP_S) * ZONE_STEP_S if named else None
        return Start(time, "SamplingStartTimeUTC in the .log.xml", named.series if named else path.stem, zone_s)
    return named


def share_zones(starts: list[Start | None]) -> list[Start | None]:
    """A file whose sidecar is missing, as the last often is, is in the same zone as the others of its recorder."""
    zones = {start.series: start.zone_s for start in starts if start and start.zone_s}
    return [
        replace(start, time=start.time + zones[start.series], origin="the name, in the zone of the other files")
        if start and start.zone_s is None and start.series in zones
        else start
        for start in starts
    ]


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    def field(code: re.Match[str]) -> str:
        return "(?P<{}>{})".format(code[1], CODES.get(code[1], r"\d\d"))

    pattern = re.sub(r"\.[A-Za-z]\w{1,3}$", "", pattern)  # names are matched without their suffix
    return re.compile(r"(?<!\d)" + re.sub("%(.)", field, re.escape(pattern)).replace(r"\*", ".*?"))


def _from_name(stem: str, pattern: str | None) -> Start | None:
    for expression in [_compile(pattern)] if pattern else NAMES:
        at = 0
        while found := expression.search(stem, at):
            fields = {code: text for code, text in found.groupdict().items() if len(code) == 1 and text}
            time = _from_fields(fields)
            if time is not None:
                return Start(time, "the name", stem[: found.start()] + stem[found.end() :])
            at = found.start() + 1
    return None


def _from_fields(fields: dict[str, str]) -> float | None:
    if "s" in fields:
        return parse_time(f"{fields['s']}.{fields.get('f', '')}")
    fields.setdefault("z", "+0000")
    try:
        moment = datetime.strptime(" ".join(fields.values()), " ".join(f"%{code}" for code in fields))  # noqa: DTZ007
    except ValueError:
        return None
    return moment.astimezone(UTC).timestamp()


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
