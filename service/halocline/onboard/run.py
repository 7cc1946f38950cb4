"""`halocline listen`: a config's sources through the front end, into an outbox."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from pydantic import TypeAdapter

from halocline.config import Config, ServiceSettings, scheme
from halocline.engine.admission import AIS
from halocline.engine.frontend import is_run_up
from halocline.events import Event, Fault, Gap, Packet, Pose, Reset, Scan
from halocline.feeds.live import follow
from halocline.onboard.outbox import Outbox
from halocline.picture import serialise, stamp
from halocline.runtime.pipeline import Pipeline
from halocline.runtime.queue import EventQueue
from halocline.thinlink.aboard import BudgetState, Summariser, Waiting
from halocline.wire.checks import MAX_TEXT

GATHER_S = 0.5  # live events are gathered for this long: each step has a fixed cost, and each commit wears the flash
_BUDGET, _WAITING = TypeAdapter(BudgetState), TypeAdapter(Waiting)

log = logging.getLogger(__name__)


class OnboardRun:
    """Stores scans, or with a `[link]` packets: as files for a modem, unless they are `queued` for a service."""

    def __init__(self, config: Config, outbox: Outbox, queued: bool) -> None:
        self.counts: Counter[str] = Counter()
        """Of `scans`, of `packets`, and of the scans that were stored `before` this run."""
        self._config, self._outbox, self._queued = config, outbox, queued
        self._pipeline = Pipeline(config)
        self._before = outbox.notes()
        self._saved: dict[str, object] = {}
        self._faults: Counter[tuple[str, str]] = Counter()
        self._began: dict[str, int] = {}
        """Each platform's first scan. It prefixes tracks, which the front end numbers from 1 again in each run."""
        self._summarisers: dict[str, Summariser] = {}
        if config.link:
            self._summarisers = {p.id: Summariser(p.id, config.link, self._budget(p.id)) for p in config.platforms}

    def step(self, events: list[Event]) -> None:
        fresh, packets, notes = list[Event](), list[tuple[str, bytes]](), dict[str, bytes | None]()
        for event in self._pipeline.detect(events):
            if isinstance(event, Reset):
                self._log(Fault.of(event, "started_afresh", event.message))
                if summariser := self._summarisers.get(event.platform):
                    summariser.reset()
            if isinstance(event, Pose) and self._summarisers:
                packets += [(event.platform, packet) for packet in self._summarisers[event.platform].locate(event)]
            if not isinstance(event, (Scan, Gap, Fault, *AIS)):
                continue
            new = self._is_new(event, notes)
            if isinstance(event, Fault):
                self._log(event)
            if isinstance(event, Scan):
                self.counts["scans" if new else "before"] += 1
                began = self._began.setdefault(event.platform, int(event.time))
                event.observations = [replace(each, track=f"{began}.{each.track}") for each in event.observations]
                if summariser := self._summarisers.get(event.platform):
                    packets += [(event.platform, packet) for packet in summariser.add(event, new)]
            if new and not self._summarisers:
                fresh.append(event)
        self._store(fresh, packets, notes)

    def finish(self) -> None:
        self._store([], [(name, packet) for name, each in self._summarisers.items() for packet in each.finish()], {})

    def heard_until(self) -> dict[str, float]:
        """For each platform on a watched folder, the time of the last scan that an earlier run stored."""
        places = {each.id: _place(Scan, each.id, each.audio[0]) for each in self._config.platforms if each.audio}
        return {platform: float(self._before[name]) for platform, name in places.items() if name in self._before}

    def _is_new(self, event: Event, notes: dict[str, bytes | None]) -> bool:
        """After a restart, files and a folder's last seconds are read again. The outbox knows how far each had come."""
        if scheme(event.source) not in (None, "watch"):
            return True
        name = _place(type(event), getattr(event, "platform", None), event.source)
        until = float(self._before.get(name, "-inf"))
        # AIS messages share their seconds, and one that comes again changes nothing.
        read_before = event.time < until if isinstance(event, AIS) else event.time <= until
        if is_run_up(event, until) if scheme(event.source) else read_before:
            return False
        notes[name] = serialise(event.time)
        return True

    def _log(self, fault: Fault) -> None:
        fault.message = fault.message[:MAX_TEXT]
        self._faults[fault.source, fault.reason] += 1
        if self._faults[fault.source, fault.reason] == 1:
            log.warning(fault.message, extra={"source": fault.source, "reason": fault.reason})

    def _store(self, events: list[Event], packets: list[tuple[str, bytes]], notes: dict[str, bytes | None]) -> None:
        """Files go first: after a crash a packet may be made again, which does no harm, but none is lost."""
        for platform, data in packets:
            budget = self._summarisers[platform].budget
            budget.sent += 1
            self.counts["packets"] += 1
            name = f"{platform}-{stamp(int(budget.time)).replace(':', '').replace('-', '')}-{budget.sent:06d}.sbd"
            if self._queued:
                events.append(Packet(time=budget.time, data=data, name=name))
            else:
                self._outbox.file(name, data)
        state: dict[str, object] = {}
        for platform, summariser in self._summarisers.items():
            state[f"ledger {platform}"] = replace(summariser.budget, waiting={})
            state |= {f"waiting {platform} {name}": each for name, each in summariser.budget.waiting.items()}
        notes |= dict.fromkeys(self._saved.keys() - state.keys())
        notes |= {name: serialise(each) for name, each in state.items() if each != self._saved.get(name)}
        if events or notes:
            self._outbox.store(events, notes)
        self._saved = state

    def _budget(self, platform: str) -> BudgetState:
        budget = _BUDGET.validate_json(self._before.get(f"ledger {platform}", b"{}"))
        for name, note in self._before.items():
            if name.startswith(prefix := f"waiting {platform} "):
                self._saved[name] = budget.waiting[name.removeprefix(prefix)] = _WAITING.validate_json(note)
        return budget


def _place(kind: type[Event], platform: str | None, source: str) -> str:
    """The name of the note that says how far a source has been read."""
    return f"read {kind.__name__} {platform} {source}"


async def run_live(config: Config, run: OnboardRun, stopped: Callable[[], bool]) -> None:
    """Until it is stopped, or the standard input that brings the sound ends."""
    queue = EventQueue()
    ended = asyncio.Event()
    feeds_only = config.model_copy(update={"service": ServiceSettings()})
    sources = asyncio.create_task(follow(feeds_only, queue.emit, ended.set, run.heard_until()))
    while True:
        await asyncio.sleep(0 if queue.full else GATHER_S)
        if sources.done():
            sources.result()
        events = [event for batch in queue.take() for event in batch.events]
        last = ended.is_set() and not queue.weight
        if events:
            await asyncio.to_thread(run.step, events)
        if stopped() or last:
            break
    sources.cancel()
