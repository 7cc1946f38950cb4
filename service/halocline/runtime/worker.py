"""The live service's heavy half, on one thread of its own: decode, record, run the engine, store."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from halocline.config import Config
from halocline.engine.alarms import Incident, Kind, Notice, notice
from halocline.engine.engine import CLOCK_STEP, Results
from halocline.engine.explanation import Working
from halocline.events import Event, Fault, Tick
from halocline.picture import Annotation, Contact, Picture, serialise
from halocline.runtime.claims import Claims, Connection
from halocline.runtime.continuity import Continuity
from halocline.runtime.evidence import EvidenceGatherer
from halocline.runtime.health import Health
from halocline.runtime.idempotency import SerialLog
from halocline.runtime.parallel_front_end import ParallelFrontEnd
from halocline.runtime.pipeline import Pipeline, load_classifier
from halocline.runtime.roster import Roster
from halocline.runtime.situation import EngineSituation, Situation
from halocline.store.alarms import AlarmLog
from halocline.store.database import Database
from halocline.store.evidence import EvidenceLog
from halocline.store.history import History
from halocline.store.recording import Recorder
from halocline.store.remarks import Remarks
from halocline.wire.receipt import DAMAGED, IN_USE, INTERNAL_ERROR

BEHIND_S = 20.0  # of delay gained on a platform's data in one unbroken stretch of work
CLEAR_S = 60.0  # trouble that stays away this long has ended
AGAIN_S = 3600.0  # and it raises a new alarm if it comes back after this long
PRUNE_S = 60.0
CLOCK_STEP_S = 2.0  # a clock that is being steered moves far less between two steps
TRUST_CLOCK_S = 3600.0  # nothing is pruned for so long after a step, which may be a mistake
ALARMING: dict[str, Kind] = {"shed": "falling_behind", IN_USE: "platform_in_use", DAMAGED: "damaged"}
"""The alarm that each of these faults raises."""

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
        self.classifier = load_classifier(config)
        self.database = Database(data)
        self.history, self.alarms, self.health = History(self.database), AlarmLog(self.database), Health()
        self.remarks = Remarks(self.database)
        self.evidence = EvidenceGatherer(EvidenceLog(self.database))
        self._build_pipeline(self.history.first_number)
        self._roster = Roster(self.database)
        self._roster.announce(config, self.pipeline)
        self.recorder: Recorder | None = None
        if config.service.record:
            settings = {"config": _replayable(config), "first_number": str(self.history.first_number)}
            self.recorder = Recorder(config.service.record, settings)
        self.picture = self.pipeline.engine.picture
        """The engine's last, with what operators have said."""
        self._continuity = Continuity(self.database, config)
        self._serials = SerialLog(self.database, went_back=self._go_back)
        self._claims = Claims(self._continuity.last_scan)
        self.heard_until = {
            each.id: scan.time
            for each in config.platforms
            if (scan := self._continuity.last_scan(each.id)) and scan.source in each.audio
        }
        """For each platform of the config, how far the last run had come in its sound."""
        self._least_delay_s: dict[str, float] = {}
        self._troubles: dict[str, float] = {}
        self._incidents: dict[str, Incident] = {}
        self._failed_at = self._prune_at = 0.0
        self._dropped = 0
        self._clock_offset_s = time.time() - time.monotonic()
        self.database.commit()  # the ids that this run may use

    def _build_pipeline(self, first_number: int) -> None:
        self.front_end = ParallelFrontEnd(self.config, self.classifier)
        self.pipeline = Pipeline(self.config, first_number=first_number, front_end=self.front_end)

    @property
    def situation(self) -> Situation:
        return EngineSituation(self.pipeline, self.health, self.clock())

    def process(
        self, batches: list[list[Event]], tick: bool, busy: bool, connections: Sequence[Connection | None] = ()
    ) -> Outcome:
        """`busy` says that more work was already waiting when the last step ended. Each batch may have a connection."""
        now = self.clock()
        for event in chain(*batches):
            event.received = now
        batches = [self._decode(batch, connection, now) for batch, connection in zip_longest(batches, connections)]
        self.health.count(chain(*batches), now)
        lead = [*self._clock_step(now), *self._continuity.lead(list(chain(*batches)), now)]
        ticks: list[Event] = [Tick(time=now, received=now)] if tick else []
        events = list(chain(lead, *batches, ticks))
        if self.recorder:
            self.recorder.write(events)
        results = Results()
        detected = self._step([lead, *batches], ticks, now, results)
        self._serials.mark(results.faults, self.pipeline.admission.holds)
        self._continuity.note(events, detected, results, self.pipeline)
        self.health.count_troubles(results, now)
        self._check_delay(results, busy, now)
        self._store(results, now)

        results.pictures = [self.remarks.shown(picture) for picture in results.pictures]
        if results.pictures:
            self.picture = results.pictures[-1]
        given = {id(event) for event in events}
        made = [fault for fault in results.faults if id(fault) not in given]
        texts = [serialise(picture).decode() for picture in results.pictures]
        faults = [_faults_of(each, made) for each in batches]
        unstored = self.database.error if self.database.unsaved else None
        return Outcome(results, self.picture, self.pipeline.engine.changed, texts, faults, unstored)

    def _decode(self, events: list[Event], connection: Connection | None, now: float) -> list[Event]:
        try:
            events = [self._claims.screen(self._serials.screen(event), connection) for event in events]
            return self.pipeline.decode(events)
        except Exception:
            return [*_failed(events, now)]

    def _go_back(self, platform: str | None) -> None:
        self.pipeline.lines.forget_reports()
        if platform:
            self._continuity.forget(platform)

    def _clock_step(self, now: float) -> list[Fault]:
        offset_s = time.time() - time.monotonic()
        step_s = offset_s - self._clock_offset_s
        self._clock_offset_s = offset_s
        if abs(step_s) < CLOCK_STEP_S:
            return []
        self._prune_at = time.monotonic() + TRUST_CLOCK_S
        self._least_delay_s.clear()
        self._troubles = {name: seen + step_s for name, seen in self._troubles.items()}
        message = f"The service's clock has stepped by {step_s:+.0f} s."
        return [Fault(time=now, received=now, source=CLOCK_STEP[0], reason=CLOCK_STEP[1], message=message)]

    def _step(self, batches: list[list[Event]], ticks: list[Event], now: float, results: Results) -> list[Event]:
        """Gives what the front end gave.

        A bug of ours must not end a month's run. After one, batches go singly, so its feed harms no other.
        """
        detected = []
        careful = abs(now - self._failed_at) < CLEAR_S
        for events in (*batches, ticks) if careful else (list(chain(*batches)), ticks):
            try:
                detected += self.pipeline.step_front_end(events, display=True)
            except Exception:
                self._failed_at = now
                results.faults += _failed(events, now)
        self._fuse(detected, now, results)
        return detected

    def _fuse(self, events: list[Event], now: float, results: Results) -> None:
        """An event on which the engine fails costs no other."""
        begun: list[Event] = []

        def rest() -> Iterator[Event]:
            for event in events[len(begun) :]:
                begun.append(event)
                fused = len(results.scans)
                yield event
                if len(results.scans) > fused:  # only until the next scan can the engine explain this one
                    self.evidence.take_working(*results.scans[-1], self.situation.working)

        while len(begun) < len(events):
            try:
                self.pipeline.step_engine(rest(), results)
            except Exception:
                results.faults += _failed(begun[-1:], now)

    def _check_delay(self, results: Results, busy: bool, now: float) -> None:
        """A sender that is made to wait loses nothing, but its contacts grow late."""
        if not busy or results.resets:
            self._least_delay_s.clear()
        for platform, delay_s in {scan.platform: now - scan.time for scan, _ in results.scans}.items():
            least_s = self._least_delay_s[platform] = min(self._least_delay_s.get(platform, delay_s), delay_s)
            if delay_s - least_s > BEHIND_S:
                message = f"The service cannot keep up: {platform} has fallen {delay_s - least_s:.0f} s behind."
                self._trouble("falling_behind", "falling_behind", message, now)

    def _store_contacts(self, results: Results, working: Callable[[str], Working | None], next_number: int) -> None:
        for recalled in results.recalled:
            if recalled.scan:
                self.history.resume(recalled.scan, recalled.contacts)
        for scan, contacts in results.scans:
            self.history.note(scan, contacts)
            self.remarks.share(contacts)
        for scan, contact in results.summaries:
            self.history.add(scan, contact)
            if found := working(contact["id"]):
                self.evidence.log.keep_working(contact["id"], scan.time, found)
        self.evidence.take_spectra(results)
        self.history.reserve(next_number)

    def _finish_contacts(self) -> None:
        self.history.finish()
        self.evidence.finish()

    def _store(self, results: Results, now: float) -> None:
        self._store_contacts(results, self.situation.working, self.pipeline.engine.fuser.next_number)
        for recalled in results.recalled:
            self._tell(self.alarms.resume(recalled.platform, recalled.time, recalled.alarms.values()))
        self._roster.store(self.pipeline)
        self._tell(results.alarms)
        for fault in results.faults:
            if kind := ALARMING.get(fault.reason):
                self._trouble(kind, kind, fault.message, now, fault.platform)
        for name, seen in self._troubles.items():
            if abs(now - seen) > CLEAR_S:
                self._tell(self._incidents[name].release(name, seen))
        if time.monotonic() >= self._prune_at:
            self._prune_at = time.monotonic() + (0 if self._prune(now) else PRUNE_S)
        self.database.commit()
        cursor = self.alarms.cursor
        self._check_stores(now)
        if self.alarms.cursor != cursor:
            self.database.commit()

    def _prune(self, now: float) -> bool:
        """Does a part of the work, and says whether there may be more."""
        keep_days = self.config.service.keep_days
        before = now - keep_days * 86400 if keep_days else 0.0
        if self.recorder and keep_days:  # first, as only this makes room on a full disk
            self.recorder.prune(before)
        if self.database.error:
            return False
        if self._continuity.ais.prune(now):
            return True
        if not keep_days:
            return False
        if self.history.prune(before):
            return True
        self.alarms.prune(before)
        self._continuity.scans.prune(before)
        return False

    def _check_stores(self, now: float) -> None:
        if self.recorder and self.recorder.error:
            self._trouble("recording_stopped", "disk_full", self.recorder.error, now)
        if self.database.error:
            self._trouble("history_stopped", "disk_full", self.database.error, now)
        if self.database.dropped > self._dropped:
            self._dropped = self.database.dropped
            message = "The disk has been full for so long that history is being lost, but for what is sent again."
            self._trouble("history_lost", "disk_full", message, now)
        for messages in (self.database.file.damage, self.recorder.damage if self.recorder else None):
            while messages:
                self._tell([notice("damaged", now, messages.pop())], logging.ERROR)

    def _trouble(self, name: str, kind: Kind, message: str, now: float, platform: str | None = None) -> None:
        if name not in self._troubles or abs(now - self._troubles[name]) > AGAIN_S:
            self._incidents[name] = Incident(kind)
        self._troubles[name] = now
        self._tell(self._incidents[name].hold(name, now, message, platform), logging.ERROR)

    def _tell(self, notices: list[Notice], level: int = logging.WARNING) -> None:
        """An alarm that was withheld from a known contact is raised once its target is no longer marked as known."""
        for each in notices:
            if not (self.alarms.update(each) or each["ended"] or self.remarks.known_since(each["contact"])):
                log.log(level, each["message"], extra={"alarm": self.alarms.add(each)["id"], "kind": each["kind"]})

    def problems(self, within_s: float) -> list[str]:
        return [name for name, seen in self._troubles.copy().items() if abs(self.clock() - seen) <= within_s]

    def contact(self, contact_id: str) -> Contact | None:
        return next((each for each in self.picture["contacts"] if each["id"] == contact_id), None)

    def annotate(self, contact_id: str, edit: Callable[[Annotation | None], Annotation | None]) -> Annotation | None:
        """Changes the remark on a contact's whole target. Raises KeyError if there never was such a contact."""
        if not self.contact(contact_id) and not self.history.knows(contact_id):
            raise KeyError(contact_id)
        target = [contact_id, *self._partners(contact_id)]
        annotation = edit(self.remarks.of(target))
        self.remarks.put(target, annotation)
        self.picture = self.remarks.shown(self.picture)
        return annotation

    def _partners(self, contact_id: str) -> list[str]:
        """The other contacts of its target. A former partner that is held apart from it now is another target."""
        former = self.history.partners(contact_id)
        if contact := self.contact(contact_id):
            return [*contact.get("same_as", ()), *(each for each in former if not self.contact(each))]
        return former

    def reset(self) -> None:
        """Forgets every platform and vessel. The pictures' sequence goes on."""
        first_number = self.pipeline.engine.fuser.next_number
        self._finish_contacts()
        self.front_end.close()
        self._build_pipeline(first_number)
        self.pipeline.engine.picture["sequence"], self.pipeline.engine.changed = self.picture["sequence"], True

    def close(self) -> None:
        self.front_end.close()
        self._finish_contacts()
        self.database.close()
        if self.recorder:
            self.recorder.close()


def _replayable(config: Config) -> str:
    """The settings that shape pictures and alarms. Addresses stay out, as a recording gets passed around."""
    kept = config.model_dump(include={"profile", "ais_keep_h", "alarms"}, exclude={"alarms": {"webhook"}})
    models = {name: each.resolve() if isinstance(each, Path) else each for name, each in config.models if each}
    library = config.library.resolve() if config.library else None
    return serialise({**kept, "models": models, "library": library}).decode()


def _failed(events: list[Event], now: float) -> list[Fault]:
    log.exception("A batch of %d events was lost to an internal error.", len(events))
    message = "The service failed on this input, and lost the events that came with it. Its log has the cause."
    sources = {event.source for event in events if not isinstance(event, Tick)}
    return [Fault(time=now, received=now, source=source, reason=INTERNAL_ERROR, message=message) for source in sources]


def _faults_of(batch: list[Event], made: list[Fault]) -> list[Fault]:
    """Those in the batch itself, and those that the engine made of its feeds."""
    own = [event for event in batch if isinstance(event, Fault)]
    if not made:
        return own
    feeds = {(event.source, platform) for event in batch for platform in (getattr(event, "platform", None), None)}
    return own + [fault for fault in made if (fault.source, fault.platform) in feeds]
