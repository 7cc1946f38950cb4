"""When a recording starts, from its sidecar, its header and its name together."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import UTC

from halocline.config import PlatformConfig
from halocline.feeds.audio.audio_file import AudioFile
from halocline.feeds.audio.filename_times import Start, find_start
from halocline.feeds.timestamps import ZONE_STEP_S
from halocline.picture import stamp

AGREEMENT_S = 2.0  # a recorder reads its clock once for the name and once for the header
_SERIAL = re.compile(r"-\d{4}(?!\d)")


def channels_needed(platform: PlatformConfig) -> int:
    return max(platform.channels, default=platform.width - 1) + 1


def start_of(file: AudioFile, platform: PlatformConfig) -> Start | None:
    """A header gives a name its zone and its fraction of a second. If the two disagree, the name is taken.

    Programs that split or rename a file leave its header as it was.
    """
    numbered = file.channels < channels_needed(platform)
    named = find_start(file.path, platform.name_pattern, numbered)
    stated = file.header.start
    if stated is None or (named and named.by_sidecar):
        return named
    zone = stated.utcoffset()
    clock = stated.replace(tzinfo=UTC).timestamp()  # as the recorder showed it
    origin = file.header.origin
    if zone is not None:
        origin += f" ({stated.tzname()})"
    if named is None:
        if zone is not None:
            return Start(stated.timestamp(), origin, file.path.stem, 0)
        advice = "It is taken as UTC. If it is local time, set `clock_offset_s`."
        doubt = ("unknown_zone", f"{file.path} starts at {stamp(clock)[:-1]} by {origin}, in no stated zone. {advice}")
        return None if platform.start else Start(clock, origin, file.path.stem, doubt=doubt)

    name_clock = named.time - (named.zone_s or 0)
    # A clock with no zone is in the other's zone, or else in UTC.
    header_zones_s = [-round(zone.total_seconds())] if zone is not None else [named.zone_s or 0, 0]
    name_zones_s = [named.zone_s] if named.zone_s is not None else [header_zones_s[0], 0]
    for name_zone_s in name_zones_s:
        by_name = name_clock + name_zone_s
        for by_header in (clock + zone_s for zone_s in header_zones_s):
            if abs(by_name - by_header) > AGREEMENT_S:
                continue
            if zone is None:
                return named
            finer = by_name if by_name % 1 or numbered else by_header  # the channels' headers may differ a little
            return Start(finer, origin, named.series, name_zone_s)

    by_name = name_clock + name_zones_s[0]
    by_header = clock + header_zones_s[0]
    message = (
        f"{file.path} starts at {stamp(by_name)} by its name, but at {stamp(by_header)} by {origin}. They disagree, "
        f"and the name is taken. If the header is right, set `clock_offset_s = {by_header - by_name:.0f}`. "
        "If the name is, confirm it with a `name_pattern`."
    )
    zone_s = named.zone_s if zone is None else name_zones_s[0]
    mended = abs(by_name + platform.clock_offset_s - by_header) <= AGREEMENT_S
    return replace(named, time=by_name, zone_s=zone_s, doubt=None if mended else ("time_conflict", message))


class Zones:
    """What the files of one recorder tell of each other's zone."""

    def __init__(self, platform: PlatformConfig) -> None:
        self._platform = platform
        self._zones_s: dict[str, int] = {}
        self._counted: set[str] = set()  # series whose names end in a serial number
        self._numbered: defaultdict[str, dict[str, set[float]]] = defaultdict(dict)
        """By a series without its `number`, the times of each number."""

    def learn(self, start: Start) -> None:
        if start.number:
            self._times_by_number(start).setdefault(start.number, set()).add(start.time)
        if start.zone_s is not None and not start.zone_text:
            self._zones_s[start.series] = start.zone_s
        elif start.zone_s is None and _SERIAL.search(start.series):
            self._counted.add(_SERIAL.sub("", start.series))

    def settle(self, start: Start) -> Start:
        """The start to use, to which `clock_offset_s` is still to be added."""
        zone_s = self._zones_s.get(start.series)
        if zone_s and start.zone_s is None and not start.by_sidecar:  # the last file often lacks its header
            start = replace(start, time=start.time + zone_s, zone_s=zone_s)
            start = replace(start, origin="the name, in the zone of the other files")
        serial = start.series in self._counted and _SERIAL.fullmatch(start.zone_text)  # -0100, after -0099
        in_offset = abs(self._platform.clock_offset_s - (start.zone_s or 0)) < ZONE_STEP_S / 2
        if start.zone_s and (serial or in_offset):
            start = replace(start, time=start.time - start.zone_s, zone_s=0, origin="the name")
        in_doubt = start.doubt and start.doubt[0] == "unknown_zone"
        zone_given = abs(self._platform.clock_offset_s) >= ZONE_STEP_S / 2
        zone_known = in_doubt and (zone_given or zone_s is not None or self._is_numbered(start))
        return replace(start, doubt=None) if self._platform.start or zone_known else start

    def _times_by_number(self, start: Start) -> dict[str, set[float]]:
        return self._numbered[start.series.replace(start.number, "", 1)]

    def _is_numbered(self, start: Start) -> bool:
        """Whether its `number` is a channel's or a file's. A zone changes only for summer time."""
        times = list(self._times_by_number(start).values()) if start.number else []
        if len(times) != 2:
            return len(times) > 2
        return not times[0].isdisjoint(times[1]) or len(times[0]) == len(times[1]) == 1
