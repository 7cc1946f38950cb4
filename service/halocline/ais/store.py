"""AIS reports, indexed by time and place."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from halocline.ais.stations import is_ship
from halocline.ais.tracks import DEGREE_M, ReportedPosition, VesselTrack
from halocline.arrays import Floats
from halocline.events import AisHeard, Fault, VesselDetails, VesselReport

MAX_VESSELS = 50_000
"""Held at once. The busiest national feeds carry a fifth of that in a day."""
MAX_FIXES = 4_000_000
"""About 220 MB, or a day of 5,000 vessels. Past it, the oldest half hours go early."""
TRACKS_PER_MMSI = 4
"""Several ships may share one MMSI, and a false position starts a track too."""

COAST_S = 1200.0
"""A vessel is dead-reckoned for so long, by when it may be miles from there."""
LATE_S = 120.0
"""Sonar data that the AIS has passed by so much is an upload, and may use reports from after its time."""
BUCKET_S = 1800.0
CELL_DEG = 0.5
"""The index is by half hour and half degree."""
LON_CELLS = round(360 / CELL_DEG)

Cell = tuple[float, float]


@dataclass(slots=True)
class TimeBucket:
    """Half an hour of data time."""

    alive: "array[float]" = field(default_factory=lambda: array("d"))
    """The whole seconds by which something was decoded, in order."""
    cells: defaultdict[Cell, dict[VesselTrack, None]] = field(default_factory=lambda: defaultdict(dict))
    """The tracks seen in each cell. Unlike a set, a dict gives them in the same order in every run."""
    written: int = 0


class AisStore:
    """Keeps `keep_s` of AIS. What was written longest ago goes first, so a report from a bad clock flushes nothing."""

    def __init__(self, keep_s: float) -> None:
        self.details: dict[int, VesselDetails] = {}
        self.evicted: set[int] = set()
        """The half hours that have made room for others, by their numbers from 1970."""
        self._max_buckets = math.ceil(keep_s / BUCKET_S) + 2
        self._tracks: dict[int, list[VesselTrack]] = {}
        self._buckets: dict[int, TimeBucket] = {}
        self._writes = 0
        self._newest = math.nan, TimeBucket()

    def take(self, event: VesselReport | VesselDetails | AisHeard) -> Fault | None:
        """Stores an event, or says why not. A station that is no ship only shows that the feed is alive."""
        time, bucket = self._newest
        if event.time != time:
            if not math.isfinite(event.time):
                return _fault(event, "bad_time", "An AIS message has no usable time.")
            bucket = self._mark_alive(event.time)
            self._newest = event.time, bucket
        if isinstance(event, AisHeard) or not is_ship(event.mmsi):
            return None
        if isinstance(event, VesselReport):
            return self._add_position(event, bucket)
        self._add_details(event)
        return None

    def horizon(self, time: float) -> float:
        """The newest report time that sonar data of `time` may use."""
        return time + COAST_S if len(self.alive_seconds(time + LATE_S, time + COAST_S)) else time

    def alive_seconds(self, start: float, end: float) -> Floats:
        """The seconds in which the feed was alive."""
        seconds = array("d")
        for bucket in self._between(start - 1, end):
            seconds += bucket.alive[bisect_left(bucket.alive, start) : bisect_right(bucket.alive, end)]
        return np.frombuffer(seconds)

    def has_vessels(self, start: float, end: float) -> bool:
        """Whether any vessel, anywhere, reported between two times."""
        tracks = (track for bucket in self._between(start, end) for group in bucket.cells.values() for track in group)
        return any(bisect_left(track.times, start) < bisect_right(track.times, end) for track in tracks)

    def everywhere(self, time: float, horizon: float) -> list[VesselTrack]:
        """The tracks that place a vessel at `time`."""
        buckets = self._between(time - COAST_S, horizon)
        return self._current((tracks for bucket in buckets for tracks in bucket.cells.values()), time, horizon)

    def near(self, lat: float, lon: float, reach_m: float, time: float, horizon: float) -> list[VesselTrack]:
        """Those within reach of a point, and some beyond."""
        north_deg = 1.01 * reach_m / DEGREE_M  # the sphere's degree is too long by up to 0.7%
        east_deg = min(180.0, north_deg / math.cos(math.radians(min(90.0, abs(lat) + north_deg))))
        rows, columns = (
            range(int((middle - half) // CELL_DEG), int((middle + half) // CELL_DEG) + 1)
            for middle, half in ((lat, north_deg), (lon, east_deg))
        )
        cells = list(product(rows, (column % LON_CELLS for column in columns)))
        buckets = self._between(time - COAST_S, horizon)
        return self._current((b.cells[cell] for b in buckets for cell in cells if cell in b.cells), time, horizon)

    def _between(self, start: float, end: float) -> Iterator[TimeBucket]:
        numbers = range(int(start // BUCKET_S), int(end // BUCKET_S) + 1)
        return (self._buckets[number] for number in numbers if number in self._buckets)

    def _current(self, groups: Iterable[dict[VesselTrack, None]], time: float, horizon: float) -> list[VesselTrack]:
        seen: dict[VesselTrack, None] = {}
        for group in groups:
            seen |= group
        current = []
        for track in seen:
            known = bisect_right(track.times, horizon)
            if known and track.times[known - 1] >= time - COAST_S and (known > 1 or not self._is_jump(track)):
                current.append(track)
        return current

    def _is_jump(self, track: VesselTrack) -> bool:
        """A lone fix far from the rest of its MMSI's is an error, until a second one bears it out."""
        return track is not max(self._tracks[track.mmsi], key=len)

    def _mark_alive(self, time: float) -> TimeBucket:
        number = int(time // BUCKET_S)
        bucket = self._buckets.get(number)
        if bucket is None:
            self._make_room()
            bucket = self._buckets[number] = TimeBucket()
        self._writes += 1
        bucket.written = self._writes
        second = math.ceil(time)
        index = bisect_left(bucket.alive, second)
        if index == len(bucket.alive) or bucket.alive[index] != second:
            bucket.alive.insert(index, second)
        return bucket

    def _add_position(self, report: VesselReport, bucket: TimeBucket) -> Fault | None:
        if not (abs(report.lat) <= 90 and abs(report.lon) <= 180):
            return _fault(report, "bad_position", f"MMSI {report.mmsi} reports {report.lat}, {report.lon}.")
        tracks = self._tracks.get(report.mmsi)
        if tracks is None:
            if len(self._tracks) >= MAX_VESSELS:
                message = f"{MAX_VESSELS:,} vessels are held. Narrow the AIS feed to your area, or lower `ais_keep_h`."
                return _fault(report, "too_many_vessels", message)
            tracks = self._tracks[report.mmsi] = []
        track = tracks[0] if len(tracks) == 1 and tracks[0].append(report) else _sort_in(report, tracks)
        track.class_b = report.class_b
        bucket.cells[report.lat // CELL_DEG, report.lon // CELL_DEG % LON_CELLS][track] = None
        return None

    def _add_details(self, details: VesselDetails) -> None:
        """Merges what comes in parts. At the limit, the vessel described longest ago makes room."""
        known = self.details.pop(details.mmsi, details)
        self.details[details.mmsi] = replace(
            details,
            name=details.name or known.name,
            ship_type=details.ship_type or known.ship_type,
            length_m=details.length_m or known.length_m,
        )
        if len(self.details) > MAX_VESSELS:
            del self.details[next(iter(self.details))]

    def _make_room(self) -> None:
        """Nearly empty buckets, as a bad clock makes, go first, then the bucket that was written to longest ago."""
        buckets = self._buckets
        while len(buckets) >= self._max_buckets or (len(buckets) > 2 and self._at_capacity()):
            number = min(buckets, key=lambda number: (len(buckets[number].alive) > 2, buckets[number].written))
            self.evicted.add(number)
            for track in {track for group in buckets.pop(number).cells.values() for track in group}:
                track.erase(number * BUCKET_S, (number + 1) * BUCKET_S)
                siblings = self._tracks.get(track.mmsi, [])
                if not track and track in siblings:
                    siblings.remove(track)
                    if not siblings:
                        del self._tracks[track.mmsi]
                        self.details.pop(track.mmsi, None)

    def _at_capacity(self) -> bool:
        fixes = sum(len(track) for tracks in self._tracks.values() for track in tracks)
        return fixes > MAX_FIXES or len(self._tracks) > 0.9 * MAX_VESSELS


def _sort_in(report: VesselReport, tracks: list[VesselTrack]) -> VesselTrack:
    """Adds a report to that one of its MMSI's tracks which it fits best, or starts another."""
    fix = ReportedPosition.of(report)
    fitting = [(track, nearest) for track in tracks if (nearest := track.nearest(fix.time)).reaches(fix)]
    if fitting:
        track, nearest = min(fitting, key=lambda pair: pair[1].miss_m(fix))
        track.add(fix, nearest)
        return track
    if len(tracks) == TRACKS_PER_MMSI:
        track = min(tracks, key=lambda track: (len(track), track.times[-1]))
        track.erase(-math.inf, math.inf)
    else:
        track = VesselTrack(report.mmsi)
        tracks.append(track)
    track.add(fix, None)
    return track


def _fault(event: VesselReport | VesselDetails | AisHeard, reason: str, message: str) -> Fault:
    return Fault(time=event.time, source=event.source, reason=reason, message=message)
