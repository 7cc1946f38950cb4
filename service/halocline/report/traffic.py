"""The vessels that AIS shows around a platform, with hindsight: each one's way in and out again."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple, cast

import numpy as np
from scipy.signal import find_peaks

from halocline.ais.alignment import VesselGeometry
from halocline.ais.coverage import coverage
from halocline.ais.store import BUCKET_S, AisStore
from halocline.ais.tracks import VesselTrack, motion
from halocline.arrays import Bools, Complexes, Floats
from halocline.events import AisHeard, Event, VesselDetails, VesselReport
from halocline.evidence.ais_association import REACH_M
from halocline.evidence.detection_probability import length_and_level
from halocline.geodesy import inverse
from halocline.report.spans import Spans
from halocline.report.survey import PlatformLog
from halocline.store.ais import half_hour

STEP_S = 30.0
HEARING_M = 40_000.0
"""No vessel further off is taken to be heard."""
MARGIN_S = 3600.0
"""A closest approach may lie so long before a vessel is first heard, or after it is last heard."""
BRIDGED_S = 600.0
RECKONED_S = 60.0
"""A vessel is placed up to so long from a report when there is one on each side, and so long otherwise."""
TOLERANCE = 0.005
TOLERANCE_M = 5.0
"""A straight line stands for the positions that it misses by less than this share of the range, and so much more."""
RETURN = 2.0
"""A vessel that goes so many times further off and then comes as near again makes a new transit."""


class Closest(NamedTuple):
    range_m: float
    time: float


@dataclass(frozen=True, eq=False)
class Transit:
    """A vessel's way past a platform, in straight legs."""

    details: VesselDetails
    length_m: float
    """A usual one for its class, if AIS does not say."""
    points: Floats
    """Rows of time, metres north and east of the platform, latitude, longitude and speed in knots."""

    @property
    def first(self) -> float:
        return float(self.points[0, 0])

    @property
    def last(self) -> float:
        return float(self.points[0, -1])

    @cached_property
    def _offsets_m(self) -> Complexes:
        return np.asarray(self.points[1] + 1j * self.points[2])

    def offsets_m(self, times: Floats) -> Complexes:
        """North + i east."""
        return np.asarray(np.interp(times, self.points[0], self._offsets_m))

    def speeds_kn(self, times: Floats) -> Floats:
        return np.asarray(np.interp(times, self.points[0], self.points[5]))

    def between(self, first: float, last: float) -> Floats:
        """Its `points` within a time, and at both ends of that."""
        times = np.unique(self.points[0].clip(first, last).clip(self.first, self.last))
        return np.array([np.interp(times, self.points[0], row) for row in self.points])

    def closest(self, first: float, last: float) -> Closest:
        """On a leg from p by d, the nearest point is p + u d, with u = -(p · d) / |d|² kept between 0 and 1."""
        times, north_m, east_m, *_ = self.between(first, last)
        starts_m = north_m + 1j * east_m
        legs_m = np.diff(starts_m, append=starts_m[-1])
        shares = (-(starts_m * legs_m.conj()).real / np.maximum(abs(legs_m) ** 2, 1e-9)).clip(0, 1)
        ranges_m = abs(starts_m + shares * legs_m)
        leg = ranges_m.argmin()
        return Closest(float(ranges_m[leg]), float(times[leg] + shares[leg] * np.diff(times, append=times[-1])[leg]))


class Traffic:
    """One platform's."""

    def __init__(self, log: PlatformLog) -> None:
        self.transits: list[Transit] = []
        self.covered = Spans()
        """When AIS would have listed a ship there."""
        self._log = log
        self._legs: dict[VesselTrack, list[Floats]] = {}
        self._details: dict[int, VesselDetails] = {}
        self._by_mmsi: dict[int, list[Transit]] = {}

    def transit(self, mmsi: int, time: float) -> Transit | None:
        """Of two ships that share an MMSI, the nearer."""
        then = [each for each in self._by_mmsi.get(mmsi, ()) if each.first - BRIDGED_S <= time <= each.last + BRIDGED_S]
        return min(then, key=lambda each: (not each.first <= time <= each.last, each.closest(time, time)), default=None)

    def follow(self, store: AisStore, start: float) -> None:
        """Takes the half hour from `start`. The store must hold the one before and the one after as well."""
        log = self._log
        if not log.path:
            return
        first = max(start, log.first - MARGIN_S, log.path.known[0])
        last = min(start + BUCKET_S, log.last + MARGIN_S, log.path.known[1])
        if first >= last:
            return
        times = np.append(np.arange(first, last, STEP_S), last)
        own_lat, own_lon = log.path.at(times)
        nearby = store.near(own_lat[0], own_lon[0], REACH_M, first, last + BRIDGED_S)
        tracks = [track for track in nearby if track.mmsi != log.mmsi]
        vessels = motion(tracks, times)
        range_m, bearing_deg = inverse(own_lat, own_lon, vessels.lat, vessels.lon)
        self._note_coverage(store, times, VesselGeometry(bearing_deg, range_m, *vessels[2:]))

        offsets_m = range_m * np.exp(1j * np.radians(bearing_deg))
        columns = np.broadcast_arrays(times, offsets_m.real, offsets_m.imag, vessels.lat, vessels.lon, vessels.sog_kn)
        legs = {}
        for track, points, age_s in zip(tracks, np.stack(columns, axis=1), vessels.age_s, strict=True):
            between = (times >= track.times[0]) & (times <= track.times[-1])
            placed = (age_s <= np.where(between, BRIDGED_S, RECKONED_S)) & (np.hypot(*points[1:3]) <= HEARING_M)
            if placed.any():
                legs[track] = [*self._legs.pop(track, ()), _thinned(points[:, placed])]
                if details := store.details.get(track.mmsi):
                    self._details[track.mmsi] = details
        self.finish()
        self._legs = legs

    def finish(self) -> None:
        """Ends the transits of the vessels that are being followed."""
        for track, legs in self._legs.items():
            details = self._details.get(track.mmsi) or VesselDetails(time=0, mmsi=track.mmsi)
            points = np.hstack(legs)
            points[4] = np.unwrap(points[4], period=360)
            transits = list(_transits(Transit(details, length_and_level(track, details)[0], points)))
            self.transits += transits
            self._by_mmsi.setdefault(track.mmsi, []).extend(transits)
        self._legs = {}

    def _note_coverage(self, store: AisStore, times: Floats, vessels: VesselGeometry) -> None:
        for step in range(0, len(times) - 1, 2):
            end = min(step + 2, len(times) - 1)
            if coverage(store, times[end], vessels.pick((..., end))).state == "healthy":
                self.covered.add(times[step], times[end])


def follow_traffic(ais: Iterable[Event], logs: list[PlatformLog]) -> dict[str, Traffic]:
    """By platform. `ais` is in order of time."""
    traffic = {log.platform: Traffic(log) for log in logs}
    store = AisStore(keep_s=4 * BUCKET_S)
    waiting: deque[int] = deque()

    def follow(up_to: float) -> None:
        while waiting and waiting[0] <= up_to:
            number = waiting.popleft()
            for each in traffic.values():
                each.follow(store, number * BUCKET_S)
                if not waiting or waiting[0] > number + 1:
                    each.finish()

    for number, events in groupby(ais, lambda event: half_hour(event.time)):
        waiting.append(number)
        follow(number - 2)
        for event in events:
            store.take(cast(VesselReport | VesselDetails | AisHeard, event))
    follow(np.inf)
    return traffic


def _thinned(points: Floats) -> Floats:
    """By Douglas and Peucker's rule, with time as the measure along a leg."""
    times = points[0]
    offsets_m = points[1] + 1j * points[2]
    allowed_m = TOLERANCE_M + TOLERANCE * abs(offsets_m)
    kept: Bools = np.isin(np.arange(len(times)), (0, len(times) - 1))
    while (misses := abs(np.interp(times, times[kept], offsets_m[kept]) - offsets_m) / allowed_m).max() > 1:
        kept[misses.argmax()] = True
    return points[:, kept]


def _transits(whole: Transit) -> Iterator[Transit]:
    """Cut where the vessel is furthest between two approaches."""
    times = np.arange(whole.first, whole.last, STEP_S)
    turns, _ = find_peaks(np.log(abs(whole.offsets_m(times)) + 10 * TOLERANCE_M), prominence=np.log(RETURN))
    for first, last in pairwise([whole.first, *times[turns], whole.last]):
        yield Transit(whole.details, whole.length_m, whole.between(first, last))
