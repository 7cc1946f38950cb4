"""A replay whose front end is spread over workers. The scans are kept on disk, and fused here in order."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from halocline.atomic import atomic_write
from halocline.cluster import chunks
from halocline.cluster.chunks import Chunk
from halocline.cluster.stitching import Stitcher
from halocline.cluster.workers import Workers, spread
from halocline.config import Config, PlatformConfig
from halocline.events import Event
from halocline.feeds.audio.catalogue import Problem, Segment
from halocline.feeds.clock_diagnosis import Span
from halocline.feeds.recorded import file_faults, recorded
from halocline.runtime.replay import Progress

Cut = Callable[[Config, PlatformConfig], list[Chunk]]


class Archive:
    """The scans of some missions: a file in `folder` for each chunk of each platform."""

    def __init__(self, configs: list[Config], folder: Path, cut: Cut) -> None:
        self._folder = folder
        self.cuts = [
            (config, platform, cut(config, platform))
            for config in configs
            for platform in config.platforms
            if platform.recorded
        ]
        self._files: dict[tuple[int, str], list[tuple[int, Path]]] = defaultdict(list)
        self.total = sum(len(parts) for _, _, parts in self.cuts)
        self.resumed = 0
        """How many chunks an earlier run had left in the folder."""

    def process(self, workers: Workers, progress: Progress) -> None:
        """Has the workers make every file that is missing."""
        with closing(spread(_processed, self._missing(), self.total, workers)) as results:
            for done, (name, stored) in enumerate(results, 1):
                with atomic_write(self._folder / name) as draft:
                    draft.write_bytes(stored)
                progress((done + self.resumed) / self.total)

    def events(self, config: Config, during: Span | None = None) -> Iterator[Event]:
        """What `recorded` gives, with what the workers have made in the place of sound."""

        def scans(platform: PlatformConfig, segments: list[Segment], problems: list[Problem]) -> Iterator[Event]:
            yield from file_faults(platform, segments, problems)
            detected = _joined(self._files[id(config), platform.id])
            yield from heapq.merge(detected, chunks.gaps(platform, segments), key=chunks.arrival)

        return recorded(config, scans, during)

    def remove(self) -> None:
        for files in self._files.values():
            for _, path in files:
                path.unlink(missing_ok=True)
        with suppress(OSError):  # it holds something else as well
            self._folder.rmdir()

    def _missing(self) -> Iterator[tuple[str, Chunk, str]]:
        for config, platform, parts in self.cuts:
            code = chunks.fingerprint(config)
            for part in chunks.navigated(parts):
                name = part.name(code)
                self._files[id(config), platform.id].append((part.start, self._folder / name))
                if (self._folder / name).exists():
                    self.resumed += 1
                else:
                    yield name, part, code


def _processed(task: tuple[str, Chunk, str]) -> tuple[str, bytes]:
    name, chunk, code = task
    return name, chunks.process(chunk, code)


def _joined(files: Iterable[tuple[int, Path]]) -> Iterator[Event]:
    stitcher = Stitcher()
    for start, path in files:
        made = chunks.read(path)
        scans = stitcher.join(made.scans, start)
        yield from heapq.merge(made.faults, scans, made.snapshots, made.levels, key=chunks.arrival)
