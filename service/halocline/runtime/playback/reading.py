"""Runs a tape through the stages, flat out, and stops the engine after each second to note how things stand."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from halocline.ais.store import COAST_S
from halocline.engine.admission import AIS
from halocline.engine.engine import Results
from halocline.engine.explanation import Working
from halocline.events import AisHeard, Event, Reset, Scan, Tick, VesselDetails, VesselReport
from halocline.picture import Picture
from halocline.runtime.batching import batches
from halocline.runtime.health import Health
from halocline.runtime.pipeline import BATCH_WEIGHT, Pipeline
from halocline.runtime.playback.tape import Tape
from halocline.runtime.situation import EngineSituation, Places, Platforms, Vessels

TRAFFIC_STEP_S = 5  # the vessels are noted this often, in which a ship moves less than its length


@dataclass(frozen=True, slots=True)
class Snapshot:
    picture: Picture
    workings: dict[str, Working]
    platforms: Platforms
    places: Places
    shift_s: int = 0
    """From the data's time to the tape's seconds, which go on when that goes back."""


@dataclass(frozen=True, slots=True)
class Second:
    number: int
    """Since 1970."""
    results: Results
    snapshot: Snapshot
    traffic: Vessels | None
    ais: list[VesselReport | VesselDetails | AisHeard]
    next_contact: int


class _Clock:
    """Gives each event its second of the tape."""

    def __init__(self, tape: Tape) -> None:
        self._by_scans = tape.by_scans
        self._second = tape.start
        self.shift_s = 0

    def second(self, event: Event) -> int:
        if not self._by_scans:
            self._second = max(self._second, math.floor(event.received or 0))
        elif isinstance(event, Reset):
            self.shift_s = self._second + 1 - math.floor(event.time)
        elif isinstance(event, Scan):
            self._second = max(self._second, math.floor(event.time) + self.shift_s)
        return self._second


class Reading:
    """It takes the library of known craft as it is at the start, so that no second depends on when it was read."""

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._clock = _Clock(tape)
        self._health = Health()
        self._uncounted: deque[Event] = deque()
        """Input that the front end has taken, which runs a batch ahead of the engine."""
        self._ais: list[VesselReport | VesselDetails | AisHeard] = []
        self._now = 0.0
        self._ticked = False
        self._traffic_step: int | None = None

    def seconds(self) -> Iterator[Second]:
        """Those in which the clock ticked, which leaves out the pauses of a recorder."""
        next_contact = 1
        for run in self._tape.runs():
            pipeline = Pipeline(run.config, first_number=max(run.first_number, next_contact))
            results = Results()
            for number, events in groupby(self._detected(pipeline, run.events), self._clock.second):
                shift_s = self._clock.shift_s
                pipeline.step_engine(self._counted(events), results)
                if results.scans and pipeline.engine.changed:
                    pipeline.step_engine(self._counted([Tick(time=self._now, received=self._now)]), results)
                if self._ticked:
                    yield self._second(number, shift_s, pipeline, results)
                    results = Results()
            next_contact = pipeline.engine.fuser.next_number

    def _detected(self, pipeline: Pipeline, events: Iterable[Event]) -> Iterator[Event]:
        for batch in batches(events, BATCH_WEIGHT):
            decoded = pipeline.decode(batch)
            self._uncounted += decoded
            yield from pipeline.step_front_end(decoded, display=True)

    def _counted(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            self._now = event.received or self._now
            self._ticked |= isinstance(event, Tick)
            if isinstance(event, AIS) and (isinstance(event, VesselDetails) or event.time > self._tape.start - COAST_S):
                self._ais.append(event)
            while self._uncounted and (self._uncounted[0].received or 0) <= self._now:
                self._health.count([self._uncounted.popleft()], self._now)
            yield event

    def _second(self, number: int, shift_s: int, pipeline: Pipeline, results: Results) -> Second:
        self._ticked = False
        self._health.count_troubles(results, self._now)
        situation = EngineSituation(pipeline, self._health, self._now)
        picture = pipeline.engine.picture
        workings = {each["id"]: found for each in picture["contacts"] if (found := situation.working(each["id"]))}
        snapshot = Snapshot(picture, workings, situation.platforms(Counter()), situation.places(), shift_s)
        traffic = None if number // TRAFFIC_STEP_S == self._traffic_step else situation.traffic(None)
        self._traffic_step = number // TRAFFIC_STEP_S
        ais = self._ais
        self._ais = []
        return Second(number, results, snapshot, traffic, ais, pipeline.engine.fuser.next_number)
