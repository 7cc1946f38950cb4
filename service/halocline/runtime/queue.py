"""The queue ahead of the engine. A sender that can wait is slowed; of one that cannot, the oldest is shed."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from halocline.events import Event, Fault, Gap, Platform, Pose, Sound
from halocline.runtime.batching import BATCH_WEIGHT, batches, weight, work
from halocline.runtime.claims import Connection

ROOM_WEIGHT = 4 << 20
"""For each process. Sound that ends no second may fill COPIES_PER_WORK times as much, which is SHED_WEIGHT."""
SHED_WEIGHT = 64 << 20
SHED_AGE_S = 10.0
LOSSY = ("udp:", "serial:", "soundcard")  # sources that lose data unseen when they are not read


@dataclass(slots=True)
class Batch:
    events: list[Event]
    on_faults: Callable[[list[Fault]], object] | None = None
    done: asyncio.Future[str | None] | None = None
    """Set once the events are processed and published: to None, or to why they could not be stored."""
    connection: Connection | None = None
    since: float = field(default_factory=time.monotonic)
    weight: int = 0
    work: int = 0
    """One process does it all, so it counts for no more than one's room."""

    def __post_init__(self) -> None:
        self.weight = 100 + sum(map(weight, self.events))
        self.work = min(100 + sum(map(work, self.events)), ROOM_WEIGHT)


class _Lane:
    def __init__(self) -> None:
        self.batches: deque[Batch] = deque()
        self.weight = 0
        self.work = 0

    def push(self, batch: Batch) -> None:
        self.batches.append(batch)
        self.weight += batch.weight
        self.work += batch.work

    def pop(self) -> Batch:
        self.weight -= self.batches[0].weight
        self.work -= self.batches[0].work
        return self.batches.popleft()

    def take(self, processes: int) -> Iterator[Batch]:
        for _ in range(processes):
            least = max(self.work - BATCH_WEIGHT, 0)
            while self.work > least:
                yield self.pop()


class EventQueue:
    def __init__(self) -> None:
        self.shed: Counter[str] = Counter()
        """Events shed so far, by source."""
        self.filled = asyncio.Event()
        self.processes = 1
        """How many share a step. It holds work for each, so that whole seconds of two platforms go side by side."""
        self._blocking, self._lossy = _Lane(), _Lane()
        self._turn, self._room = asyncio.Lock(), asyncio.Event()
        self._remains: dict[tuple[type, str], Event] = {}

    @property
    def weight(self) -> int:
        return self._blocking.weight + self._lossy.weight

    @property
    def full(self) -> bool:
        return self.weight >= BATCH_WEIGHT

    async def emit(self, events: list[Event]) -> None:
        """Takes the events of a config's live sources."""
        lossy = [event for event in events if event.source.startswith(LOSSY)]
        if lossy:
            self.offer(lossy)
        for batch in batches(event for event in events if not event.source.startswith(LOSSY)):
            await self.put(Batch(batch))

    async def put(self, batch: Batch) -> None:
        """Waits for room. Senders get it in turn."""
        async with self._turn:
            while min(self._blocking.work, self._blocking.weight) >= ROOM_WEIGHT * self.processes:
                self._room.clear()
                await self._room.wait()
            self._blocking.push(batch)
            self.filled.set()

    def offer(self, events: list[Event]) -> None:
        """Never waits."""
        self._lossy.push(Batch(events))
        too_old = time.monotonic() - SHED_AGE_S
        while len(self._lossy.batches) > 1 and (
            self._lossy.weight > SHED_WEIGHT or self._lossy.batches[0].since < too_old
        ):
            for event in self._lossy.pop().events:
                self._shed(event)
        self.filled.set()

    def _shed(self, event: Event) -> None:
        """What remains is a Fault for each source, a Gap for each platform, and whatever would not be said again."""
        if isinstance(event, Platform) or (isinstance(event, Pose) and event.moored):
            self._remains[type(event), event.platform] = event
            return
        self.shed[event.source] += 1
        message = f"The service cannot keep up, and has shed {self.shed[event.source]} events from {event.source}."
        self._remains[Fault, event.source] = Fault(time=event.time, source=event.source, reason="shed", message=message)
        if isinstance(event, Sound):
            start = self._remains.get((Gap, event.platform), event).time
            gap = Gap(time=start, source=event.source, platform=event.platform, duration_s=event.end - start)
            self._remains[Gap, event.platform] = gap

    def take(self) -> list[Batch]:
        remains = [Batch(list(self._remains.values()))] if self._remains else []
        taken = [*self._blocking.take(self.processes), *remains, *self._lossy.take(self.processes)]
        self._remains.clear()
        self._room.set()
        if not self.weight:
            self.filled.clear()
        return taken
