"""The live service's heavy half, on one thread of its own: decode, record, run the engine, store."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from halocline.config import Config
from halocline.engine.alarms import Incident, Kind, Notice
from halocline.engine.engine import Results
from halocline.events import Event, Fault, Tick
from halocline.picture import Annotation, Contact, Picture, serialise
from halocline.runtime.health import Health
from halocline.runtime.idempotency import SerialLog
from halocline.runtime.pipeline import Pipeline, load_classifier
from halocline.store.alarms import AlarmLog
from halocline.store.database import Database
from halocline.store.history import History
from halocline.store.recording import Recorder

BEHIND_S = 20.0  # of delay gained on a platform's data in one unbroken stretch of work
CLEAR_S = 60.0  # trouble that stays away this long has ended
AGAIN_S = 3600.0  # and it raises a new alarm if it comes back after this long
PRUNE_S = 60.0

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Outcome:
    results: Results
    picture: Picture
    """The current one."""
    unshown: bool
    """A scan is waiting for the next Tick to show it."""
    texts: list[str]
    """Each picture as JSON."""
    faults: list[list[Fault]]
    """For each batch, those that its sender should be told of."""
    unstored: str | None
    """Why what came of these events, or of earlier ones, is held only in memory."""


class Worker:
    def __init__(self, config: Config, data: Path) -> None:
        self.config = config
        self.clock: Callable[[], float] = time.time
        """A replay that can be paused puts its own here."""
        self.classifier = load_classifier(config)
        self.database = Database(data)
        self.history, self.alarms, self.health = History(self.database), AlarmLog(self.database), Health()
        self.pipeline = Pipeline(config, self.classifier, first_number=self.history.first_number)
        self.history.reserve(self.history.first_number)
        self.recorder: Recorder | None = None
        if config.service.record:
            settings = {"config": _replayable(config), "first_number": str(self.history.first_number)}
            self.recorder = Recorder(config.service.record, settings)
        self.picture = self.pipeline.engine.picture
        """The engine's last, with what operators have said."""
        self.serials: SerialLog | None = SerialLog(self.database)
        """A replay, which goes over the same events again, has none."""
        self._annotations: dict[str, Annotation] = {}
        self._least_delay_s: dict[str, float] = {}
        self._troubles: dict[str, float] = {}
        self._incidents: dict[str, Incident] = {}
        self._pruned = self._failed_at = 0.0

    def process(self, batches: list[list[Event]], tick: bool, busy: bool) -> Outcome:
        """`busy` says that more work was already waiting when the last step ended."""
        now = self.clock()
        for event in chain(*batches):
            event.received = now
        batches = [self._decode(batch, now) for batch in batches]
        ticks: list[Event] = [Tick(time=now, received=now)] if tick else []
        events = list(chain(*batches, ticks))
        self.health.count(events, now)
        if self.recorder:
            self.recorder.write(events)
        results = self._step(batches, ticks, now)
        if self.serials:
            self.serials.mark(self.pipeline.admission.holds)
        self.health.count_troubles(results, now)
        self._check_delay(results, busy, now)
        self._store(results, now)

        results.pictures = [self._annotated(picture) for picture in results.pictures]
        if results.pictures:
            self.picture = results.pictures[-1]
            engine = self.pipeline.engine
            live = [contact["id"] for contact in self.picture["contacts"]]
            live += [name for platform in engine.stations for name in engine.fuser.lost_ids(platform)]
            self._annotations = {key: self._annotations[key] for key in live if key in self._annotations}
        given = {id(event) for event in events}
        made = [fault for fault in results.faults if id(fault) not in given]
        texts = [serialise(picture).decode() for picture in results.pictures]
        faults = [_faults_of(each, made) for each in batches]
        unstored = self.database.error if self.database.unsaved else None
        return Outcome(results, self.picture, self.pipeline.engine.changed, texts, faults, unstored)

    def _decode(self, events: list[Event], now: float) -> list[Event]:
        try:
            return self.pipeline.decode(self.serials.screen(events) if self.serials else events)
        except Exception:
            return [*_failed(events, now)]

    def _step(self, batches: list[list[Event]], ticks: list[Event], now: float) -> Results:
        """A bug of ours must not end a month's run. After one, batches go singly, so its feed harms no other."""
        results = Results()
        careful = abs(now - self._failed_at) < CLEAR_S
        for events in (*batches, ticks) if careful else (list(chain(*batches)), ticks):
            try:
                self.pipeline.step_decoded(events, display=True, results=results)
            except Exception:
                self._failed_at = now
                results.faults += _failed(events, now)
        return results

    def _check_delay(self, results: Results, busy: bool, now: float) -> None:
        """A sender that is made to wait loses nothing, but its contacts grow late."""
        if not busy or results.resets:
            self._least_delay_s.clear()
        for platform, delay_s in {scan.platform: now - scan.time for scan, _ in results.scans}.items():
            least_s = self._least_delay_s[platform] = min(self._least_delay_s.get(platform, delay_s), delay_s)
            if delay_s - least_s > BEHIND_S:
                message = f"The service cannot keep up: {platform} has fallen {delay_s - least_s:.0f} s behind."
                self._trouble("falling_behind", "falling_behind", message, now)
        for fault in results.faults:
            if fault.reason == "shed":
                self._trouble("falling_behind", "falling_behind", fault.message, now)

    def _store(self, results: Results, now: float) -> None:
        for scan, contacts in results.scans:
            self.history.note(scan, contacts)
        for scan, contact in results.summaries:
            self.history.add(scan, contact)
        self.history.reserve(self.pipeline.engine.fuser.next_number)
        self._tell(results.alarms)
        for name, seen in self._troubles.items():
            if abs(now - seen) > CLEAR_S:
                self._tell(self._incidents[name].release(name, seen))
        if self.config.service.keep_days and abs(now - self._pruned) >= PRUNE_S:
            self._pruned = now
            for store in (self.history, self.alarms, self.recorder):
                if store:
                    store.prune(now - self.config.service.keep_days * 86400)
        if self.recorder and self.recorder.error:
            self._trouble("recording_stopped", "disk_full", self.recorder.error, now)
        self.database.commit()
        if self.database.error:
            self._trouble("history_stopped", "disk_full", self.database.error, now)

    def _trouble(self, name: str, kind: Kind, message: str, now: float) -> None:
        if name not in self._troubles or abs(now - self._troubles[name]) > AGAIN_S:
            self._incidents[name] = Incident(kind)
        self._troubles[name] = now
        self._tell(self._incidents[name].hold(name, now, message), logging.ERROR)

    def _tell(self, notices: list[Notice], level: int = logging.WARNING) -> None:
        """An alarm that was withheld from a known contact is raised once its target is no longer marked as known."""
        for each in notices:
            annotation = self._annotations.get(each["contact"] or "")
            if not (self.alarms.update(each) or each["ended"] or (annotation and annotation["known"])):
                log.log(level, each["message"], extra={"alarm": self.alarms.add(each)["id"], "kind": each["kind"]})

    def problems(self, within_s: float) -> list[str]:
        return [name for name, seen in self._troubles.copy().items() if abs(self.clock() - seen) <= within_s]

    def _annotated(self, picture: Picture) -> Picture:
        if not self._annotations:
            return picture
        said = self._annotations
        contacts: list[Contact] = [
            {**each, "operator": said[each["id"]]} if each["id"] in said else each for each in picture["contacts"]
        ]
        return {**picture, "contacts": contacts}

    def contact(self, contact_id: str) -> Contact | None:
        return next((each for each in self.picture["contacts"] if each["id"] == contact_id), None)

    def annotate(self, contact_id: str, annotation: Annotation | None) -> bool:
        """False if there never was such a contact."""
        if not self.contact(contact_id) and not self.history.knows(contact_id):
            return False
        self.history.annotate(contact_id, annotation)
        self._annotations.pop(contact_id, None)
        may_return = contact_id in self.pipeline.engine.fuser.lost_ids(contact_id.rpartition("-")[0])
        if annotation and (may_return or self.contact(contact_id)):
            self._annotations[contact_id] = annotation
        self.picture = self._annotated(self.pipeline.engine.picture)
        return True

    def reset(self) -> None:
        """Forgets every platform and vessel. The pictures' sequence goes on."""
        first_number = self.pipeline.engine.fuser.next_number
        self.history.finish(first_number)
        self.pipeline = Pipeline(self.config, self.classifier, first_number=first_number)
        self.pipeline.engine.picture["sequence"], self.pipeline.engine.changed = self.picture["sequence"], True
        self._annotations.clear()

    def close(self) -> None:
        self.history.finish(self.pipeline.engine.fuser.next_number)
        self.database.close()
        if self.recorder:
            self.recorder.close()


def _replayable(config: Config) -> str:
    """The settings that shape pictures and alarms. Addresses stay out, as a recording gets passed around."""
    kept = config.model_dump(include={"profile", "ais_keep_h", "alarms"}, exclude={"alarms": {"webhook"}})
    models = {name: each.resolve() if isinstance(each, Path) else each for name, each in config.models if each}
    return serialise({**kept, "models": models}).decode()


def _failed(events: list[Event], now: float) -> list[Fault]:
    log.exception("A batch of %d events was lost to an internal error.", len(events))
    message = "The service failed on this input, and lost the events that came with it. Its log has the cause."
    sources = {event.source for event in events if not isinstance(event, Tick)}
    return [
        Fault(time=now, received=now, source=source, reason="internal_error", message=message) for source in sources
    ]


def _faults_of(batch: list[Event], made: list[Fault]) -> list[Fault]:
    """Those in the batch itself, and those that the engine made of its feeds."""
    own = [event for event in batch if isinstance(event, Fault)]
    if not made:
        return own
    feeds = {(event.source, platform) for event in batch for platform in (getattr(event, "platform", None), None)}
    return own + [fault for fault in made if (fault.source, fault.platform) in feeds]
