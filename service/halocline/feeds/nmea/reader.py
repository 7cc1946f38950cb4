"""A stream of NMEA bytes to events."""

import re
from collections import defaultdict
from functools import cached_property
from math import isnan, nan
from typing import TYPE_CHECKING

from halocline.errors import InputError
from halocline.events import Event, Fault, Pose
from halocline.feeds.nmea import ais_catcher, navigation
from halocline.feeds.nmea.sentences import LINE, Prefixes, Reject, announcement, checksum
from halocline.feeds.nmea.trailers import Trailers
from halocline.feeds.timestamps import DAY_S, ROLLOVER_S, TimeWindow, ZoneError, rollovers
from halocline.feeds.variation import Locate, nowhere

if TYPE_CHECKING:
    from halocline.feeds.nmea.ais import AisDecoder

MAX_LINE_BYTES = 2048  # the standard allows 82, and loggers add a few hundred at most
MAX_FAULTS = 20  # of one reason in one read. The last stands for the rest, so junk takes no more room than it came in
STAMPS_FOLLOW_S = 600.0  # a stamp so near the last shows a running clock, which lines between stamps may borrow
DISAGREEMENTS = 3  # in a row, so that one damaged line blames no clock
UNSET_UNTIL = 1e9  # 2001. With no fix, a receiver may count from 1980 or 1999, and is then not believed
CLOCKS_AGREE_S = 30.0  # beyond this, a logger's clock is wrong and not merely late

_ANOTHER = re.compile(rb"\s*(?:\\[^\\]*\\)*[!$]")


class NmeaReader:
    """Reads one source. It takes any cut of the byte stream, and a bad line costs only that line.

    Own position and attitude are read only if the source belongs to a `platform`. `clock_offset_s` is added to every
    time that the source gives. `near` is a time within twelve hours, for a log whose sentences have no date. AIS
    outside `window` is passed over without being decoded.
    """

    def __init__(
        self,
        source: str,
        platform: str | None = None,
        *,
        variation_deg: float | None = None,
        compass: str | None = None,
        locate: Locate = nowhere,
        clock_offset_s: float = 0.0,
        day_first: bool | None = None,
        near: float = nan,
        window: TimeWindow | None = None,
    ) -> None:
        self.sentences = 0
        self.lines_refused = 0
        self._source = source
        self._window = window
        self._platform = platform
        self._offset_s = clock_offset_s
        self._near = near
        self._navigator = navigation.Navigator(variation_deg, compass, locate)
        self._prefixes = Prefixes(day_first)
        self._trailers = Trailers(day_first)
        self._rest = b""
        self._stamped = nan  # the latest time that a logger wrote
        self._running = nan  # the latest that followed on from the one before
        self._gps = nan  # the latest time that a receiver's own sentence gave
        self._announced: tuple[float, bytes] | None = None  # by $PGHP: the next sentence's time and checksum
        self._checksums = False
        self._disagreements = 0
        self._said: set[str] = set()
        self._faults: defaultdict[str, list[Fault]] = defaultdict(list)  # of the present read, by reason

    def read(self, data: bytes, arrival: float | None = None) -> list[Event]:
        """The events of the lines that `data` completes. A line is complete at its CR or LF.

        A line with no time of its own takes `arrival`, else the latest time in the stream, else NaN.
        """
        data = self._rest + data
        lines = data.replace(b"\r", b"\n").split(b"\n")
        self._rest = lines.pop()[: MAX_LINE_BYTES + 1]
        events: list[Event] = []
        self._faults.clear()
        self._read_lines(lines, arrival, events, wrapped=bool(ais_catcher.MARK.search(data)))
        return events

    def _read_lines(self, lines: list[bytes], arrival: float | None, events: list[Event], wrapped: bool) -> None:
        """`wrapped` says that some may be AIS-catcher's JSON."""
        for line in lines:
            try:
                if wrapped and len(line) <= MAX_LINE_BYTES and ais_catcher.MARK.search(line):
                    self._read_lines(ais_catcher.unwrap_line(line), arrival, events, wrapped=False)
                    continue
                while line:
                    line = self._read_sentence(line, arrival, events)
            except Reject as reject:
                reason, message = reject.args
                self.lines_refused += 1
                self._fault(reason, message, self._now(arrival), events, line)

    @property
    def clock(self) -> float:
        """The latest time in the stream, or NaN."""
        return self._running if isnan(self._gps) else self._gps

    @cached_property
    def _ais(self) -> "AisDecoder":
        from halocline.feeds.nmea.ais import AisDecoder  # pyais is slow to load, and many a vehicle has no AIS

        return AisDecoder(self._source, self._platform)

    def _now(self, arrival: float | None) -> float:
        return self.clock if arrival is None else arrival

    def _fault(self, reason: str, message: str, time: float, events: list[Event], line: bytes = b"") -> None:
        earlier = self._faults[reason]
        if len(earlier) == MAX_FAULTS:
            earlier[-1].repeats += 1
            return
        if line:
            message += f": {repr(line[:120])[1:]}"
        earlier.append(Fault(time=time, source=self._source, reason=reason, message=message, platform=self._platform))
        events.append(earlier[-1])

    def _say_once(self, reason: str, message: str, time: float, events: list[Event]) -> None:
        if reason not in self._said:
            self._said.add(reason)
            self._fault(reason, message, time, events)

    def _read_sentence(self, line: bytes, arrival: float | None, events: list[Event]) -> bytes:
        """Adds the events of the line's first sentence. Returns the next one, if a line ending was lost."""
        if len(line) > MAX_LINE_BYTES:
            raise Reject("long_line", f"A line is over {MAX_LINE_BYTES} bytes long")
        found = LINE.match(line)
        if line[0] == 35 or not found:  # 35 is the # of a comment
            if line[0] == 123:  # {
                raise Reject("not_nmea", "The line is JSON with no sentence in it. Have the receiver send NMEA")
            if line[0] != 35 and line.strip(b" \t\0\x1a"):
                raise Reject("not_nmea", "The line holds no NMEA sentence")
            return b""
        prefix, body, given, trailer = found.groups()
        rest = b""
        if trailer and trailer[:1] != b"," and _ANOTHER.match(trailer):
            rest = trailer
            trailer = b""
        is_ais = body[2:6] in (b"VDM,", b"VDO,")
        if not is_ais and body.startswith(b"PGHP,1,") and (given is None or int(given, 16) == checksum(body)):
            time, following = announcement(body)
            self._announced = self._note_stamp(time + self._offset_s), following
            return rest
        kind = None if is_ais else navigation.kind_of(body)
        if not is_ais and kind is None:
            self.sentences += given is not None
            if b"g:" in prefix:  # the first line of a group has the time of all
                self._stamp(prefix, body, b"")
            return rest or _resumed(found)
        self.sentences += 1
        stamp = self._stamp(prefix, body, trailer) if prefix or trailer else None
        if stamp and trailer and self._trailers.doubt:
            self._say_once("two_times", self._trailers.doubt, stamp, events)
        # Where feeds are spliced, another's line may come between. With a GPS in the stream, it has a better time.
        if self._announced and (isnan(self._gps) or self._announced[1] == given):
            stamp = stamp or self._announced[0]
            self._announced = None
        time = stamp or self._now(arrival)
        if is_ais and self._window and self._window.excludes(time):
            return rest
        if given is None:
            if is_ais or self._checksums:  # some old instruments never send one; otherwise the line was cut
                raise Reject("no_checksum", "The sentence ends before its checksum")
        elif int(given, 16) != checksum(body):
            if rest := _resumed(found):
                self._fault("no_checksum", "A sentence was cut short by the next.", time, events)
                return rest
            raise Reject("bad_checksum", "The checksum is wrong")
        if kind is None:
            self._ais.decode(body, prefix, trailer, time, events)
            return rest
        self._checksums = given is not None
        try:
            self._navigate(kind, body.decode("latin-1").split(","), stamp, arrival, events)
        except (ValueError, OverflowError):
            raise Reject("malformed", f"A field of the {kind} sentence is missing or out of range") from None
        return rest

    def _stamp(self, prefix: bytes, body: bytes, trailer: bytes) -> float | None:
        """The time that a logger wrote around the sentence."""
        try:
            time = self._prefixes.time(prefix) if prefix else None
            if time is None and trailer:
                time = self._trailers.time(trailer, body)
        except InputError as error:
            reason = "unknown_zone" if isinstance(error, ZoneError) else "ambiguous_date"
            raise Reject(reason, str(error).rstrip(".")) from None
        return None if time is None else self._note_stamp(time + self._offset_s)

    def _note_stamp(self, time: float) -> float:
        if abs(time - self._stamped) < STAMPS_FOLLOW_S:
            self._running = time
        self._stamped = time
        return time

    def _navigate(
        self, kind: str, fields: list[str], stamp: float | None, arrival: float | None, events: list[Event]
    ) -> None:
        if len(fields) < navigation.LEAST_FIELDS[kind]:
            raise ValueError("too few fields")
        now = stamp or self._now(arrival)
        told = navigation.own_time(kind, fields, (self._near if isnan(now) else now) - self._offset_s)
        if told is not None:
            told += self._offset_s
            if stamp is not None:
                self._compare_clocks(kind, fields, stamp, told, events)
            elif not navigation.is_void(kind, fields) or (
                told > UNSET_UNTIL if isnan(now) else abs(told - now) < DAY_S
            ):
                now = self._gps = told if arrival is None else self._unroll(told, arrival, events)
        if self._platform is not None and (reading := self._navigator.read(kind, fields, now)):
            events.append(
                Pose(time=now, source=self._source, platform=self._platform, moored=False, serial=None, **reading)
            )
        while self._navigator.warnings:
            self._say_once(*self._navigator.warnings.popitem(), now, events)

    def _unroll(self, told: float, arrival: float, events: list[Event]) -> float:
        count = rollovers(arrival - told)
        if count > 0:
            message = "The GPS receiver's date is 1,024 weeks behind (a week rollover), and has been put right."
            self._say_once("week_rollover", message, arrival, events)
        return told + max(count, 0) * ROLLOVER_S

    def _compare_clocks(self, kind: str, fields: list[str], stamp: float, told: float, events: list[Event]) -> None:
        behind_s = told - self._offset_s - stamp
        behind_s -= rollovers(behind_s) * ROLLOVER_S
        if kind != "RMC" or navigation.is_void(kind, fields):
            return
        self._disagreements = self._disagreements + 1 if abs(behind_s) > CLOCKS_AGREE_S else 0
        if self._disagreements == DISAGREEMENTS:
            message = (
                f"The logger's times are {abs(behind_s):.0f} s {'behind' if behind_s > 0 else 'ahead of'} the GPS in "
                f"the same log. If GPS is right, give this source `clock_offset_s = {self._offset_s + behind_s:.0f}`."
            )
            self._say_once("logger_clock", message, stamp, events)


def _resumed(found: re.Match[bytes]) -> bytes:
    """The sentence that starts inside another, as when bytes were lost on the wire. Empty if none does."""
    body = found[2]
    start = max(body.rfind(b"!"), body.rfind(b"$"))
    if start < 0 or b"\\" in body:  # its tag block is in pieces, and it would be given a wrong time
        return b""
    return found.string[found.start(2) + start :]
