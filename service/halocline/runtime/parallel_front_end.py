"""The live service's front end, which listens to platforms side by side in worker processes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress

from halocline.classify.classifier import Classifier
from halocline.config import Config
from halocline.engine.frontend import FrontEnd, Heard
from halocline.errors import InputError
from halocline.events import Event, Fault, Platform, Pose, Reset, Sound
from halocline.runtime.listener import Listener
from halocline.runtime.processes import Process, WorkerDiedError, cores
from halocline.wire.receipt import INTERNAL_ERROR

MOST_PROCESSES = 4
"""By default. Each takes 150 MB, and fusing and storing, which stay here, keep up with about so many."""
ACTIVE_S = 60.0
"""A platform that has been silent for longer is no load on its process."""
HUNG_S = 120.0
"""Far more than a worker needs to start and to take a step. Every feed waits for it, so it is then ended."""

log = logging.getLogger(__name__)


class ParallelFrontEnd(FrontEnd):
    """Gives what a FrontEnd gives. A platform stays where its first sound went, so one alone starts no worker.

    Echoes are handled here, so descriptions and poses go to both places.
    """

    def __init__(self, config: Config, classifier: Classifier) -> None:
        super().__init__(classifier)
        self._config = config
        self._workers: list[Process] = []
        self._homes: dict[str, Process | None] = {}
        """For each platform that has sent sound. None is this process."""
        self._heard_at: dict[str, float] = {}

    @property
    def processes(self) -> int:
        return 1 + sum(not each.closed for each in self._workers)

    def step(self, events: Iterable[Event], display: bool = False) -> list[Event]:
        events = list(events)
        for event in events:
            if isinstance(event, Sound):
                self._place(event.platform, event.received or event.time)
        shares: dict[Process, list[Event]] = defaultdict(list)
        for event in events:
            if isinstance(event, Sound | Platform | Pose) and (worker := self._homes.get(event.platform)):
                shares[worker].append(event)
        stand_ins: dict[int, Event] = {}
        for worker, share in shares.items():
            answer = worker.call("hear", share, display)
            for row, sound in enumerate(each for each in share if isinstance(each, Sound)):
                stand_ins[id(sound)] = Heard.of(sound, self._awaited(worker, answer, row, sound))
        return super().step([stand_ins.get(id(event), event) for event in events], display)

    def forget(self, platform: str) -> None:
        super().forget(platform)
        self._heard_at.pop(platform, None)
        if worker := self._homes.pop(platform, None):
            worker.call("forget", platform)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _place(self, platform: str, now: float) -> None:
        if platform not in self._homes:
            worker = self._homes[platform] = self._least_busy(now)
            if worker:
                processor = self._processor(platform)
                worker.call("adopt", processor.platform, processor.navigation)
        self._heard_at[platform] = now

    def _least_busy(self, now: float) -> Process | None:
        """A worker that has died is not replaced: what killed it might kill each new one."""
        loads = Counter(self._homes[name] for name, time in self._heard_at.items() if abs(now - time) < ACTIVE_S)
        home = min([None, *(each for each in self._workers if not each.closed)], key=loads.__getitem__)
        if loads[home] and 1 + len(self._workers) < (self._config.service.workers or min(cores(), MOST_PROCESSES)):
            with suppress(OSError):  # the system has no room for another process
                home = Process(Listener, Config(device=self._config.device, models=self._config.models))
                self._workers.append(home)
        return home

    def _awaited(self, worker: Process, answer: Future[list[Heard]], row: int, sound: Sound) -> Iterator[Event]:
        """If the worker has died, hung or found no models, the platform is heard in this process from now on."""
        if not wait([answer], HUNG_S).done:
            worker.close()
        try:
            yield from answer.result()[row].events
        except (WorkerDiedError, InputError) as error:
            message = f'The sound of "{sound.platform}" was lost. {error}'
            yield Fault.of(sound, INTERNAL_ERROR, message)
            if self._homes[sound.platform]:
                log.error(message)
                worker.close()
                self._homes[sound.platform] = None
                message = f"The worker process of {sound.platform} has ended. It starts afresh."
                yield Reset(
                    time=sound.time,
                    source=sound.source,
                    received=sound.received,
                    platform=sound.platform,
                    message=message,
                )
