"""The live service: one sequencer that orders every feed's events and hands them to the worker's thread."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

from halocline.config import Config
from halocline.engine.engine import Results
from halocline.events import Event, Fault
from halocline.picture import serialise
from halocline.runtime.batching import batches
from halocline.runtime.broadcast import Broadcast
from halocline.runtime.claims import Connection
from halocline.runtime.display_buffer import DisplayBuffer
from halocline.runtime.queue import Batch, EventQueue
from halocline.runtime.worker import Worker

TICK_S = 1.0
PICTURE_S = 0.1  # the most that a new scan waits for its picture, so that a fleet's scans share one
DRAIN_S = 5.0
STALLED_S = 15.0  # without one step finished, where even an idle service finishes one a second

T = TypeVar("T")

log = logging.getLogger(__name__)


class Service:
    """Call it from the event loop. Whatever touches the engine or writes to a store goes through `call`."""

    def __init__(self, config: Config, data: Path, worker: type[Worker] = Worker) -> None:
        self.config = config
        self.worker = worker(config, data)
        self.queue = EventQueue()
        self.broadcast = Broadcast(self.worker.picture, self.worker.alarms)
        self.display = DisplayBuffer()
        """Kept from the start, so that a console opens on a full waterfall."""
        self.stepped = time.monotonic()
        """When the last step ended."""
        self.busy_s = 0.0
        self.subscribers: list[Callable[[Results], None]] = []
        """Each is shown every step's results, on the event loop."""
        self._thread = ThreadPoolExecutor(1, "engine")

    async def submit(
        self,
        events: Iterable[Event],
        on_faults: Callable[[list[Fault]], object] | None = None,
        connection: Connection | None = None,
    ) -> None:
        """Queues events, waiting while the queue is full."""
        for batch in batches(events):
            await self.queue.put(Batch(batch, on_faults, connection=connection))

    async def settle(self) -> str | None:
        """Returns once everything submitted so far is processed and published: None if it is stored, else why not."""
        done: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        await self.queue.put(Batch([], done=done))
        return await done

    async def call(self, function: Callable[[Worker], T]) -> T:
        """Runs a function between two steps."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, self.worker)

    async def change(self, function: Callable[[Worker], T]) -> T:
        """A `call` that may change the picture or an alarm."""
        result, picture = await self.call(lambda worker: (function(worker), worker.picture))
        if picture["sequence"] == self.broadcast.picture["sequence"]:
            self.broadcast.publish(picture, [] if picture is self.broadcast.picture else [serialise(picture).decode()])
        return result

    async def reset(self) -> None:
        """Forgets every platform and vessel."""
        await self.settle()
        await self.call(Worker.reset)
        await self.settle()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[asyncio.Task[None]]:
        """Gives the sequencer's task. On the way out, what is queued is processed and the stores are closed."""
        sequencer = asyncio.create_task(self._sequence())
        try:
            yield sequencer
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.settle(), DRAIN_S)
            sequencer.cancel()
            await self.call(lambda worker: worker.close())
            self._thread.shutdown()

    async def _sequence(self) -> None:
        ticked, unshown = 0.0, False
        while True:
            busy = self.queue.filled.is_set()
            if not busy:
                with suppress(TimeoutError):
                    async with asyncio.timeout(ticked + (PICTURE_S if unshown else TICK_S) - time.monotonic()):
                        await self.queue.filled.wait()
            taken, now = self.queue.take(), time.monotonic()
            due = now - ticked >= (PICTURE_S if unshown else TICK_S)
            tick = due or not taken or any(batch.done for batch in taken)
            ticked = now if tick else ticked
            unshown = await self._step(taken, tick, busy)
            self.queue.processes = self.worker.front_end.processes
            self.stepped = time.monotonic()
            self.busy_s += self.stepped - now

    async def _step(self, taken: list[Batch], tick: bool, busy: bool) -> bool:
        """Says whether a scan now waits for its picture."""
        events = [batch.events for batch in taken]
        connections = [batch.connection for batch in taken]
        watchdog = asyncio.get_running_loop().call_later(STALLED_S, self._show_stalled)
        try:
            outcome = await self.call(lambda worker: worker.process(events, tick, busy, connections))
        finally:
            watchdog.cancel()
        told: set[tuple[object, int]] = set()  # one fault may fit several batches of its sender
        for batch, faults in zip(taken, outcome.faults, strict=True):
            if batch.on_faults and (news := [each for each in faults if (batch.on_faults, id(each)) not in told]):
                told.update((batch.on_faults, id(each)) for each in news)
                batch.on_faults(news)
            if batch.done and not batch.done.done():
                batch.done.set_result(outcome.unstored)
        self.broadcast.publish(outcome.picture, outcome.texts)  # after that, so that senders wake before readers
        for subscriber in (self._display, *self.subscribers):
            try:
                subscriber(outcome.results)
            except Exception:
                log.exception("A subscriber failed.")
        return outcome.unshown

    def _display(self, results: Results) -> None:
        self.display.take(results)
        self.display.keep(set(self.worker.pipeline.engine.stations.copy()))

    def _show_stalled(self) -> None:
        """The engine cannot mark its own picture stale while it hangs, as it may on a failing disk."""
        log.error("The engine has been busy with one step for %.0f s.", STALLED_S)
        picture = self.broadcast.picture.copy()
        picture["contacts"] = [{**contact, "stale": True} for contact in picture["contacts"]]
        self.broadcast.publish(picture, [serialise(picture).decode()])
