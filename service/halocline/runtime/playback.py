"""Recorded events played into a live service, with pause, speed and seek. The service runs on the data's clock."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from halocline.config import Config, load
from halocline.errors import InputError
from halocline.events import Echo, Event, Gap, Recall, Scan, Sound, Tick
from halocline.feeds.recorded import recorded, span
from halocline.runtime.replay import MAX_GROUP, is_recording, moments
from halocline.runtime.service import Service
from halocline.runtime.worker import Worker
from halocline.store import recording

MAX_PAUSE_S = 3.0  # of the data's time: longer gaps in the sound are skipped
RUN_UP_S = 300.0  # of sound is played flat out before the point sought, for tracks and beliefs to form


@dataclass(frozen=True, slots=True)
class Tape:
    config: Config
    start: float
    end: float
    events: Callable[[], Iterable[Event]]
    """From the beginning, each time that it is called."""


def open_tape(path: Path) -> Tape:
    """A config's files, or a recording."""
    if not is_recording(path):
        config = load(path)
        return Tape(config, *span(config), lambda: recorded(config))
    runs = recording.runs(path)
    files = [file for _, each in runs for file in each]

    def times(files: Iterable[Path]) -> Iterator[float]:
        return (event.received for file in files for event in recording.read(file) if event.received)

    start = next(times(files), None)
    if start is None:
        raise InputError(f"{path} holds no events.")
    end = next(last[0] for file in reversed(files) if (last := deque(times([file]), maxlen=1)))
    config = Config.model_validate_json(runs[-1][0]["config"])
    return Tape(config, math.floor(start), math.ceil(end), lambda: chain.from_iterable(map(recording.read, files)))


def paced(events: Iterable[Event], speed: float) -> Iterator[tuple[float | None, list[Event]]]:
    """`moments`, each held back until it is due at `speed` times real time. A speed of 0 is flat out."""
    last: float | None = None
    due = 0.0
    for moment, group in moments(events):
        if moment is not None and speed:
            now = time.monotonic()
            due = now if last is None else max(due + min(moment - last, MAX_PAUSE_S) / speed, now - 1)
            time.sleep(max(due - now, 0))
            last = moment
        yield moment, group


class Player:
    """Call it from the event loop."""

    def __init__(self, tape: Tape, service: Service) -> None:
        self.tape, self._service = tape, service
        self.time = tape.start
        self.speed, self.paused, self.ended = 1.0, False, False
        self.target: float | None = None
        """The point that is being sought."""
        self._touched = asyncio.Event()
        service.worker.live = False
        service.worker.clock = lambda: self.time

    def set(self, paused: bool | None, speed: float | None, time: float | None) -> None:
        """None leaves a thing as it is."""
        self.paused, self.speed = self.paused if paused is None else paused, speed or self.speed
        if time is not None:
            self.target = math.floor(min(max(time, self.tape.start + 1), self.tape.end))
        self._touched.set()

    async def run(self) -> None:
        while True:
            await self._rewind()
            await self._play()

    async def _rewind(self) -> None:
        await self._service.reset()
        await self._service.change(_acknowledge_all)  # they tell of a time that is no longer shown
        self.time, self.ended = max((self.target or 0) - RUN_UP_S, self.tape.start), False

    async def _play(self) -> None:
        """Returns when a point is sought that cannot be reached by playing on."""
        seconds = _seconds(await asyncio.to_thread(self.tape.events), self.time)
        began = time.monotonic()
        while found := await asyncio.to_thread(next, seconds, None):
            second, events = found
            began = await self._wait(began, min(second - self.time, MAX_PAUSE_S), second)
            if self.target is not None and not self.time <= self.target <= self.time + RUN_UP_S + MAX_PAUSE_S:
                return
            self.time = second
            await self._service.submit(events)
            await self._service.settle()
        self.ended = True
        while self.target is None or self.target >= self.time:
            self.target = None
            await self._touch(None)

    async def _wait(self, began: float, data_s: float, second: float) -> float:
        """Until the next second is due or sought. Returns when that was, on the wall clock."""
        while data_s:
            if self.target is not None and not self.time <= self.target < second:
                break
            self.target, due = None, began + data_s / self.speed
            if not self.paused and due <= time.monotonic():
                return max(due, time.monotonic() - data_s / self.speed)
            await self._touch(None if self.paused else due - time.monotonic())
        return time.monotonic()

    async def _touch(self, timeout_s: float | None) -> None:
        self._touched.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._touched.wait(), timeout_s)


def _seconds(events: Iterable[Event], first: float) -> Iterator[tuple[float, list[Event]]]:
    """Events by the whole second in which they came. Of what came before the first, the sound is left out."""
    second = first
    group: list[Event] = []
    for event in events:
        came = math.ceil(event.received or first)
        if isinstance(event, Tick) or (came < first and isinstance(event, Sound | Echo | Scan | Gap)):
            continue
        if isinstance(event, Recall) and event.platform:  # the player has gone on through the restart, with its own ids
            continue
        if group and (came > second or len(group) >= MAX_GROUP):
            yield second, group
            group = []
        second = max(second, came)
        group.append(event)
    if group:
        yield second, group


def _acknowledge_all(worker: Worker) -> None:
    for alarm in worker.alarms.latest(worker.alarms.last_id, acknowledged=False):
        worker.alarms.acknowledge(alarm["id"])
