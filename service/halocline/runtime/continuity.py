"""Stores what the stages would forget at a restart, and brings it back when an event needs it.

It comes back as a `Recall` event, ahead of the event that needs it, so that a recording repeats it too.
"""

import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from halocline.config import Config
from halocline.engine.admission import AIS
from halocline.engine.engine import Results, end_s
from halocline.engine.frontend import is_run_up
from halocline.engine.fuser import Fuser
from halocline.errors import InputError
from halocline.events import Echo, Event, Packet, Platform, Recall, Scan, Sound
from halocline.runtime.idempotency import mark_of
from halocline.runtime.pipeline import Pipeline
from halocline.store.ais import AisLog, half_hour
from halocline.store.database import Database
from halocline.store.scans import SPARSE_STEP_S, KeptScan, ScanLog
from halocline.thinlink import codec
from halocline.wire.latched import LatchedEvents

RECALL_EVENTS = 10_000  # of AIS in one event
RECALL_REST = 20  # a half hour that does not stay in memory waits so many times as long as it took to read
MAX_REMEMBERED = 10_000  # half hours or platforms


class Continuity:
    def __init__(self, database: Database, config: Config) -> None:
        self.ais = AisLog(database, config.ais_keep_h * 3600)
        self.scans = ScanLog(database)
        self._end_s = end_s(config.alarms)
        self._wanted = set(self.ais.last_written())
        """Half hours of AIS to recall at the next step."""
        self._recalled: set[int] = set()
        """Those of which the engine has all that is stored."""
        self._recall_at: dict[int, float] = {}
        self._ids: dict[str, dict[str, str]] = {}
        """For each platform that has been taken up in this run: the ids of its last scan, by track."""
        self._steps: dict[str, float] = {}
        """For each platform, the number of the SPARSE_STEP_S in which its last scan lay."""
        self._latched = LatchedEvents()
        self._held = self.scans.held()
        self._unfinished = list(self._held)

    def last_scan(self, platform: str) -> Scan | None:
        return next((each.scan for each in self.scans.last(platform, 1)), None)

    def forget(self, platform: str) -> None:
        """The platform's next event goes on from what is stored of it."""
        self._ids.pop(platform, None)

    def lead(self, events: list[Event], now: float) -> list[Event]:
        """What has to go ahead of these events: recalls, and at first the events that the last run left held."""
        unfinished = self._unfinished
        self._unfinished = []
        heard: dict[str, list[Sound | Echo | Scan]] = {}
        for event in (*unfinished, *events):
            self._latched.note(event)
            self._wanted.update(map(half_hour, _times(event)))
            if isinstance(event, Sound | Echo | Scan) and event.platform not in self._ids:
                heard.setdefault(event.platform, []).append(event)
        lead = [*self._recall_ais(now), *filter(None, map(self._recall_platform, heard.values())), *unfinished]
        for event in lead:
            event.received = now
        return lead

    def _recall_ais(self, now: float) -> Iterator[Recall]:
        """The half hour on either side is needed too, since a vessel is placed by reports of up to 20 minutes away."""
        numbers = {number + step for number in self._wanted for step in (-1, 0, 1)} - self._recalled
        self._wanted.clear()
        if len(self._recall_at) > MAX_REMEMBERED:
            self._recall_at.clear()
            self._recalled.clear()
        for number in sorted(numbers):
            began = time.monotonic()
            if began >= self._recall_at.get(number, 0):
                events = self.ais.read(number)
                self._recalled.add(number)
                self._recall_at[number] = began + RECALL_REST * (time.monotonic() - began)
                for at in range(0, len(events), RECALL_EVENTS):
                    yield Recall(time=now, events=events[at : at + RECALL_EVENTS])

    def _recall_platform(self, heard: list[Sound | Echo | Scan]) -> Recall | None:
        first = heard[0]
        kept = self.scans.last(first.platform)
        until = kept[-1].scan.time if kept else 0.0
        onward = [event.time for event in heard if event.time > until or is_run_up(event, until)]
        if any(first is each for each in self._held):  # its time is in doubt, and is judged by these scans again
            onward = [until]
        learnt = self.scans.learnt(first.platform, self._sensor(first.platform))
        if not onward:  # as when the same files are sent again
            kept = []
        elif learnt is None:  # its bearings have moved, as after a calibration
            kept = [KeptScan(replace(each.scan, observations=[]), {}) for each in kept[-1:]]
        elif min(onward) - until > self._end_s:
            kept = list(map(_ended, kept))
        self._ids[first.platform] = kept[-1].ids if kept else {}
        ids = {track: contact_id for each in kept for track, contact_id in each.ids.items()}
        ids |= self.scans.new_tracks(first.platform, first.source)
        if not (kept or ids):
            return None
        scans: list[Event] = [each.scan for each in kept]
        return Recall(time=first.time, platform=first.platform, events=scans, ids=ids, learnt=learnt or ())

    def _sensor(self, platform: str) -> int:
        """A digest of its description."""
        described = (each for each in self._latched if isinstance(each, Platform) and each.platform == platform)
        bare = [replace(each, time=0, source="", received=None, serial=None) for each in described]
        return zlib.crc32(repr(bare).encode())

    def note(self, given: list[Event], detected: list[Event], results: Results, pipeline: Pipeline) -> None:
        """Ends a step: `given` went into the front end, and `detected` came out."""
        self.ais.add(event for event in detected if isinstance(event, AIS))
        fuser = pipeline.engine.fuser
        self._recalled -= fuser.evicted_ais()
        sent = {(each.platform, each.time) for each in (*given, *self._held) if isinstance(each, Scan)}
        shown = {(scan.platform, scan.time): (scan, contacts) for scan, contacts in reversed(results.scans)}
        for scan in detected:
            if isinstance(scan, Scan) and (key := (scan.platform, scan.time)) in shown:
                tracks = (each.track for each in shown[key][0].observations)
                kept = KeptScan(scan, {track: each["id"] for track, each in zip(tracks, shown[key][1], strict=False)})
                self._keep(kept if key in sent else _ended(kept), fuser)
        if len(self._ids) > MAX_REMEMBERED:
            self._ids = {platform: ids for platform, ids in self._ids.items() if pipeline.admission.holds(platform)}
            self._steps.clear()
        held = pipeline.admission.held
        if list(map(id, held)) != list(map(id, self._held)):
            self._held = held
            described = {event.platform for event in held if isinstance(event, Sound | Echo)}
            latched = (each for each in self._latched if getattr(each, "platform", None) in described)
            self.scans.set_held([*latched, *held])

    def _keep(self, kept: KeptScan, fuser: Fuser) -> None:
        scan = kept.scan
        if scan.serial:
            for track, contact_id in kept.ids.items() - self._ids.get(scan.platform, {}).items():
                self.scans.add_track(scan, track, contact_id)
        self._ids[scan.platform] = kept.ids
        sparse = self._steps.get(scan.platform) != scan.time // SPARSE_STEP_S
        self._steps[scan.platform] = scan.time // SPARSE_STEP_S
        self.scans.add(kept, sparse, mark_of(scan))
        if sparse and (learnt := fuser.learnt(scan.platform)):
            self.scans.set_learnt(scan, self._sensor(scan.platform), learnt, mark_of(scan))


def _ended(kept: KeptScan) -> KeptScan:
    """With each track named by its contact's id, so that no new track goes on with it by having the same name.

    The service's own front end numbers its tracks afresh in each run. Their contacts return as after any pause.
    """
    named = (each for each in kept.scan.observations if each.track in kept.ids)
    observations = [replace(each, track=kept.ids[each.track]) for each in named]
    return KeptScan(replace(kept.scan, observations=observations), {each: each for each in kept.ids.values()})


def _times(event: Event) -> list[float]:
    """Those for which the engine needs AIS, or adds to it."""
    if isinstance(event, Packet):
        with suppress(InputError):
            return [summary.time for summary in codec.decode(event.data)[1]]
    return [event.time] if isinstance(event, (Sound, Echo, Scan, *AIS)) else []
