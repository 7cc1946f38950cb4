"""A replay whose front end is spread over a Dask cluster. The scans are kept on disk, and fused here in order."""

import heapq
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from pathlib import Path

from distributed import Client, KilledWorker, as_completed
from distributed.comm.core import CommClosedError

from halocline.atomic import atomic_write
from halocline.cluster import chunks
from halocline.cluster.stitching import Stitcher
from halocline.config import Config, PlatformConfig
from halocline.errors import InputError
from halocline.events import Event
from halocline.feeds.audio.catalogue import Problem, Segment
from halocline.feeds.recorded import file_faults, recorded
from halocline.runtime.replay import Progress

log = logging.getLogger(__name__)

CONNECT_S = 10
AHEAD = 2
"""Chunks sent ahead for each of the cluster's threads, so that none waits and an archive is never all in memory."""


class Archive:
    """The scans of some missions: a file in `folder` for each chunk of each platform."""

    def __init__(self, configs: list[Config], folder: Path, chunk_s: int) -> None:
        self._folder = folder
        self._cuts = [
            (config, platform, chunks.cut(config, platform, chunk_s))
            for config in configs
            for platform in config.platforms
            if platform.recorded
        ]
        self._files: dict[tuple[int, str], list[tuple[int, Path]]] = defaultdict(list)
        self.total = sum(len(cut) for _, _, cut in self._cuts)
        self.resumed = 0
        """How many chunks an earlier run had left in the folder."""

    def process(self, address: str, progress: Progress) -> None:
        """Has the cluster make every file that is missing. Dask gives a lost worker's chunks to another."""
        try:
            client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            advice = "Start one with `dask scheduler`, and give its address, such as tcp://127.0.0.1:8786."
            raise InputError(f"No Dask scheduler answers at {address}. {advice}") from error
        with client:
            try:
                if not client.nthreads():
                    log.warning("The scheduler at %s has no workers yet. Waiting for one.", address)
                for done, _ in enumerate(self._spread(client), 1):
                    progress((done + self.resumed) / self.total)
            except (KilledWorker, CancelledError, CommClosedError) as error:
                kept = f"The finished slices are in {self._folder}: run the same command again to go on."
                raise InputError(f"The cluster gave up on a slice ({error}). {kept}") from error

    def events(self, config: Config) -> Iterator[Event]:
        """What `recorded` gives, with scans in the place of sound."""

        def scans(platform: PlatformConfig, segments: list[Segment], problems: list[Problem]) -> Iterator[Event]:
            yield from file_faults(platform, segments, problems)
            detected = _joined(self._files[id(config), platform.id])
            yield from heapq.merge(detected, chunks.gaps(platform, segments), key=_received)

        return recorded(config, scans)

    def remove(self) -> None:
        for files in self._files.values():
            for _, path in files:
                path.unlink(missing_ok=True)
        with suppress(OSError):  # it holds something else as well
            self._folder.rmdir()

    def _spread(self, client: Client) -> Iterator[None]:
        """Yields each time that a chunk has been stored."""
        missing, running = self._missing(), as_completed(loop=client.loop)
        paths: dict[object, Path] = {}
        while True:
            room = AHEAD * max(sum(client.nthreads().values()), 1) - len(paths)
            for part, code, path in islice(missing, max(room, 0)):
                future = client.submit(chunks.process, part, code, pure=False)
                paths[future] = path
                running.add(future)
            if not paths:
                return
            future = next(running)
            scans = future.result()
            with atomic_write(paths.pop(future)) as draft:
                draft.write_bytes(scans)
            yield

    def _missing(self) -> Iterator[tuple[chunks.Chunk, str, Path]]:
        for config, platform, cut in self._cuts:
            code = chunks.fingerprint(config)
            for part in chunks.navigated(cut):
                path = self._folder / part.name(code)
                self._files[id(config), platform.id].append((part.start, path))
                if path.exists():
                    self.resumed += 1
                else:
                    yield part, code, path


def _joined(files: Iterable[tuple[int, Path]]) -> Iterator[Event]:
    stitcher = Stitcher()
    for start, path in files:
        scans, faults = chunks.read(path)
        yield from heapq.merge(faults, stitcher.join(scans, start), key=_received)


def _received(event: Event) -> float:
    return event.received or event.time
