"""What each platform heard and where it was, gathered in one pass over a mission."""

import heapq
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from math import inf, nan
from pathlib import Path
from typing import cast

import numpy as np

from halocline.arrays import Floats, wrap_deg
from halocline.cluster.chunks import Levels
from halocline.cluster.snapshots import Snapshot
from halocline.engine.admission import AIS
from halocline.engine.engine import Results
from halocline.events import Event, Mass, Platform, Pose, Scan
from halocline.evidence.acoustic_mass import SUMMARY_S
from halocline.feeds.audio.catalogue import Segment
from halocline.feeds.clock_diagnosis import Span
from halocline.passive.level_meter import Minute
from halocline.picture import Contact
from halocline.report.spans import JOIN_S, Spans
from halocline.report.spool import Spool
from halocline.runtime.pipeline import Pipeline
from halocline.runtime.replay import troubles
from halocline.sonar.levels import WINDOW_S
from halocline.store.history import INTERVAL_S
from halocline.wire.receipt import Tally

SNAPSHOT_ID = "snapshot"


@dataclass(slots=True)
class Sighting:
    """A contact over some seconds, as it stood at their end."""

    first: float
    last: float
    contact: Contact
    masses: dict[str, Mass] = field(default_factory=dict)
    """By acoustic source."""
    excess_db: float | None = None
    """Its minute's level over the background, if hindsight has judged by that."""

    @property
    def minute(self) -> int:
        """Its number, from 1970."""
        return int((self.first + self.last) / 2 // 60)


class OwnPath:
    """A platform's positions, one in every INTERVAL_S at most."""

    def __init__(self) -> None:
        self._fixes = array("d")
        self._depth_m = nan
        self.moored = False

    def add(self, time: float, lat: float | None, lon: float | None, depth_m: float | None = None) -> None:
        self._depth_m = self._depth_m if depth_m is None else depth_m
        if lat is not None and lon is not None and (not self._fixes or time >= self._fixes[-4] + INTERVAL_S):
            self._fixes.extend((time, lat, lon, self._depth_m))

    def __bool__(self) -> bool:
        return bool(self._fixes)

    @cached_property
    def fixes(self) -> Floats:
        """Rows of time, latitude, longitude and depth. The longitude runs on past the date line."""
        fixes = np.array(self._fixes).reshape(-1, 4).T.copy()
        fixes[2] = np.unwrap(fixes[2], period=360)
        return fixes

    @property
    def known(self) -> Span:
        return (-inf, inf) if self.moored else (self.fixes[0, 0] - INTERVAL_S, self.fixes[0, -1] + INTERVAL_S)

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        fixed, lat, lon, _ = self.fixes
        return np.interp(times, fixed, lat), wrap_deg(np.interp(times, fixed, lon))

    def depth_m(self, time: float) -> float:
        """0 where it is unknown."""
        return float(np.nan_to_num(np.interp(time, self.fixes[0], self.fixes[3])))


class PlatformLog:
    def __init__(self, platform: str, folder: Path) -> None:
        self.platform = platform
        self.mmsi: int | None = None
        self.sampled = False
        """It was heard by snapshots."""
        self.sightings: Spool[Sighting] = Spool(folder)
        self._by_calibration: dict[bool, Spool[Minute]] = {False: Spool(folder), True: Spool(folder)}
        self.segments: list[Segment] = []
        """Its audio files, if it has any."""
        self.path = OwnPath()
        self.sound = Spans()
        """When it listened. A service's history does not say."""
        self.has_bearings = False
        self.first = inf
        self.last = -inf
        self._open: dict[str, Sighting] = {}

    @property
    def calibrated(self) -> bool:
        return len(self._by_calibration[True]) > len(self._by_calibration[False])

    @property
    def minutes(self) -> Spool[Minute]:
        """Those that can be compared. If only some files have a calibration, they are of the kind that most are."""
        return self._by_calibration[self.calibrated]

    @property
    def all_minutes(self) -> Iterator[Minute]:
        return heapq.merge(*self._by_calibration.values(), key=lambda minute: minute.time)

    def add_minute(self, minute: Minute) -> None:
        self._by_calibration[minute.calibrated].append(minute)
        for run in np.split(minute.times, np.flatnonzero(np.diff(minute.times) > JOIN_S) + 1):
            self._add_sound(run[0] - WINDOW_S / 2, run[-1] + WINDOW_S / 2)

    def add_sighting(self, sighting: Sighting) -> None:
        self.sightings.append(sighting)
        self.has_bearings |= sighting.contact["bearing_deg"] is not None
        self._cover(sighting.first, sighting.last)

    def add_scan(self, scan: Scan, contacts: list[Contact]) -> None:
        """A sighting ends on the clock's tens of seconds, and when the verdict on its contact changes."""
        self._add_sound(scan.time - 1, scan.time)
        before = self._open
        self._open = {}
        for observation, contact in zip(scan.observations, contacts, strict=False):
            sighting = Sighting(scan.time - 1, scan.time, contact, observation.masses)
            last = before.get(contact["id"])
            goes_on = last and last.first // INTERVAL_S == sighting.first // INTERVAL_S
            if last and goes_on and _verdict(last.contact) == _verdict(contact):
                sighting.first = before.pop(contact["id"]).first
            self._open[contact["id"]] = sighting
        for ended in before.values():
            self.add_sighting(ended)

    def finish(self) -> None:
        for sighting in self._open.values():
            self.add_sighting(sighting)
        self._open = {}

    def _add_sound(self, start: float, end: float) -> None:
        self.sound.add(start, end)
        self._cover(start, end)

    def _cover(self, start: float, end: float) -> None:
        self.first = min(self.first, start)
        self.last = max(self.last, end)


class Survey:
    def __init__(self, span: Span, folder: Path) -> None:
        """Nothing heard outside `span` is kept. `folder` is a temporary one."""
        self.span = span
        self.faults = Tally()
        self._folder = folder
        self._logs: dict[str, PlatformLog] = {}

    def log(self, platform: str) -> PlatformLog:
        if platform not in self._logs:
            self._logs[platform] = PlatformLog(platform, self._folder)
        return self._logs[platform]

    @property
    def logs(self) -> list[PlatformLog]:
        """Of the platforms that listened within the span."""
        return [log for log in self._logs.values() if log.first < log.last]

    def fuse(self, pipeline: Pipeline, events: Iterable[Event]) -> Iterator[Event]:
        """Runs the events through the pipeline, and gives back their AIS."""
        for are_snapshots, run in groupby(filter(self.keep, events), lambda event: isinstance(event, Snapshot)):
            if are_snapshots:
                for snapshot in cast(Iterator[Snapshot], run):
                    self._add_snapshot(pipeline, snapshot)
                continue
            ais: list[Event] = []
            for results in pipeline.play(_noting(run, ais)):
                self._add_results(results)
                yield from ais
                ais.clear()
        for log in self._logs.values():
            log.finish()

    def keep(self, event: Event) -> bool:
        """Notes positions and levels. Says whether the event is one for the pipeline."""
        match event:
            case Platform():
                self.log(event.platform).mmsi = event.mmsi
            case Pose() | Scan():
                path = self.log(event.platform).path
                path.add(event.time, event.lat, event.lon, getattr(event, "depth_m", None))
                path.moored = path.moored if event.moored is None or event.lat is None else event.moored
            case Levels():
                self.log(event.platform).add_minute(event.minute)
                return False
        return True

    def _add_results(self, results: Results) -> None:
        self.faults.count([fault for fault in troubles(results) if fault.reason != "gap"])
        for scan, contacts in results.scans:
            if self.span[0] < scan.time <= self.span[1]:
                self.log(scan.platform).add_scan(scan, contacts)
        for scan, contact in results.summaries:
            log = self.log(scan.platform)
            log.path.add(scan.time, scan.lat, scan.lon)
            if self.span[0] < scan.time <= self.span[1]:
                log.add_sighting(Sighting(scan.time - SUMMARY_S, scan.time, contact))

    def _add_snapshot(self, pipeline: Pipeline, snapshot: Snapshot) -> None:
        """It is fused as a thin link's summary is: after an empty scan, which says for how long it stands."""
        scan = snapshot.scan
        before = Scan(time=scan.time - SUMMARY_S, platform=scan.platform)
        contact, _ = pipeline.engine.fuser.recount([before, scan], f"{SNAPSHOT_ID} {scan.time}", None)
        sighting = Sighting(snapshot.since, snapshot.time, contact, scan.observations[0].masses)
        self.log(scan.platform).add_sighting(sighting)


def _noting(events: Iterable[Event], ais: list[Event]) -> Iterator[Event]:
    for event in events:
        if isinstance(event, AIS):
            ais.append(event)
        yield event


def _verdict(contact: Contact) -> object:
    return contact["label"], contact["vessel"], contact["dark"]
