"""The NMEA sentence, and what loggers wrap around it."""

import re
from datetime import UTC, datetime
from functools import lru_cache, reduce
from operator import xor

from halocline.feeds.timestamps import ZONE, from_epoch, parse_time

PLAUSIBLE_S = 10.0  # a time so near the last is right enough, whatever its tag block's checksum
MAX_GROUPS = 1000  # of tag blocks, whose time is remembered for their later lines

# A line is: whatever comes first, tag blocks included; the sentence; its checksum; whatever comes after.
LINE = re.compile(rb"([^!$\\]*(?:\\[^\\]*\\[^!$\\]*)*)[!$]([^*]*)(?:\*([0-9A-Fa-f]{2}))?(.*)", re.DOTALL)

_TAG_BLOCK = re.compile(rb"\\([^\\*]*)(?:\*([^\\]*))?\\")
_TAG_TIME = re.compile(rb"(?:^|,)c:(\d+(?:\.\d+)?)")
_TAG_GROUP = re.compile(rb"(?:^|,)(?:g:\d+-\d+-|\d+G\d+:)(\d+)")
_TAG_STATION = re.compile(rb"(?:^|,)s:([^,]*)")
_STATION = re.compile(rb",([rb][^,]+)")
# Seconds since 1970 to nanoseconds, or YYYYMMDDhhmmss, and its label if it has one. Nine digits are an MMSI.
_EPOCH = re.compile(
    rb"(?:^|[\s,;\[(\"]|(?<![\w-])([A-Za-z_]+)\"? ?[:=] ?\"?)((?:\d{10}(?:\d{3}){0,3}|\d{14})(?:\.\d+)?)"
    rb"(?=$|[\s,;:\])}\"])"
)
_NO_TIME = re.compile(rb"(?i).*(?:mmsi|id|imo|seq|serial|station|count|block|ipv4|phone|index|idx|number)")
_ISO = re.compile(rb"((?:19[7-9]|20\d)\d-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?)Z?[\s,;]*")
_DATE_AND_TIME = re.compile(
    rb"(?<!\d)(?P<date>\d{4}[-/.]?\d\d[-/.]?\d\d|\d\d?[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{2,4})[T _,;\t]+"
    rb"(?P<clock>\d\d?[:.-]?\d\d[:.-]?\d\d(?:\.\d+|,\d{1,6}(?!\d))?(?: ?[AP]M(?![A-Z]*T))?)"
    rb"(?P<offset>Z|(?: ?UTC| ?GMT| )?[+-]\d\d:?\d\d|(?: ?UTC| ?GMT)?[+-][01]?\d(?::\d\d)?(?!\d))?"
)
_NAMED_ZONE = re.compile(rb"[ _,;\t]*[(\[]?(%b(?: ?[+-]\d\d:?\d\d| ?[+-][01]?\d(?::\d\d)?(?!\d))?)" % ZONE.encode())


class Reject(Exception):
    """A line that is of no use: a reason in snake case, and a message."""


def checksum(body: bytes) -> int:
    return reduce(xor, body, 0)


def written_time(text: bytes, day_first: bool | None) -> float | None:
    """The time in what a logger wrote before or after a sentence: a date and time, or a count since 1970."""
    # The two usual forms come first, for speed.
    if found := _ISO.fullmatch(text):
        try:
            return datetime.fromisoformat(found[1].decode() + "Z").timestamp()
        except ValueError:
            return None
    last = text.rpartition(b",")[2].strip()
    if last.isdigit() and len(last) in (10, 13):
        return from_epoch(int(last))
    if found := _DATE_AND_TIME.search(text):
        spelled = found.expand(rb"\g<date> \g<clock>\g<offset>")
        if not found["offset"] and (zone := _NAMED_ZONE.match(text, found.end())):
            spelled += b" " + zone[1].upper()
        time = parse_time(spelled.decode(), day_first)
        if time is not None:
            return time
    for label, count in reversed(_EPOCH.findall(text)):
        time = None if _NO_TIME.fullmatch(label) else parse_time(count.decode())
        if time is not None:
            return time
    return None


def announcement(body: bytes) -> tuple[float, bytes]:
    """The time and the checksum that a Gatehouse `$PGHP,1` sentence gives for the one after it."""
    fields = body.split(b",", 9)
    try:
        time = _second(tuple(fields[2:8])) + int(fields[8][:3]) / 1000
    except (ValueError, IndexError, OverflowError):
        raise Reject("malformed", "The PGHP sentence holds no date and time") from None
    return time, body[-2:]


@lru_cache(maxsize=256)
def _second(fields: tuple[bytes, ...]) -> float:
    year, month, day, hour, minute, second = map(int, fields)
    if not (1970 <= year < 2100 and 0 <= second <= 60):
        raise ValueError("out of range")
    return datetime(year, month, day, hour, minute, tzinfo=UTC).timestamp() + second


def station(prefix: bytes, trailer: bytes) -> bytes:
    """What tells one receiver's fragments from another's on a shared feed."""
    for pattern in (_TAG_GROUP, _TAG_STATION) if prefix else ():
        for tags, _ in _TAG_BLOCK.findall(prefix):
            if found := pattern.search(tags):
                return found[1]
    found = _STATION.search(trailer)
    return found[1] if found else b""


class Prefixes:
    """Reads the time before a sentence: in tag blocks, or as a logger wrote it."""

    def __init__(self, day_first: bool | None) -> None:
        self._day_first = day_first
        self._checked = 0  # right checksums less wrong ones: some loggers write placeholders
        self._groups: dict[bytes, float] = {}
        self._last: tuple[bytes, float | None] = (b"", None)

    def time(self, prefix: bytes) -> float | None:
        if prefix != self._last[0]:  # a busy feed has many lines a second
            self._last = prefix, self._read(prefix)
        return self._last[1]

    def _read(self, prefix: bytes) -> float | None:
        if b"\\" not in prefix:
            return written_time(prefix, self._day_first)
        time = None
        group = None
        damaged = False
        for tags, given in _TAG_BLOCK.findall(prefix):
            if given and given != b"00":
                damaged |= self._is_damaged(tags, given)
            if found := _TAG_TIME.search(tags):  # of stacked blocks, the last is the nearest to the receiver
                time = from_epoch(float(found[1])) or time
            if b"," in tags or not found:
                group = found[1] if (found := _TAG_GROUP.search(tags)) else group
        if damaged and time and abs(time - (self._last[1] or 0)) > PLAUSIBLE_S:
            raise Reject("bad_tag_checksum", "The tag block is damaged, so its time is not to be trusted")
        if group is not None:
            if time is None:
                time = self._groups.get(group)
            else:
                if len(self._groups) > MAX_GROUPS:
                    del self._groups[next(iter(self._groups))]
                self._groups[group] = time
        return time or written_time(_TAG_BLOCK.sub(b" ", prefix), self._day_first)

    def _is_damaged(self, tags: bytes, given: bytes) -> bool:
        right = given.upper() == b"%02X" % checksum(tags)
        self._checked += 1 if right else -1
        return not right and self._checked > 0
