"""A config's files, heard in chunks by several workers."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from halocline.cluster import chunks
from halocline.cluster.archive import Archive
from halocline.cluster.chunks import Chunk, Levels
from halocline.cluster.workers import Workers
from halocline.coastline import file as coastline_file
from halocline.config import Config, PlatformConfig
from halocline.events import Event
from halocline.feeds import recorded
from halocline.feeds.audio.catalogue import Segment
from halocline.feeds.clock_diagnosis import Span
from halocline.report.mission import Excerpt, Progress, Wanted
from halocline.report.survey import Survey
from halocline.report.traffic import MARGIN_S
from halocline.runtime.pipeline import Pipeline
from halocline.runtime.replay import ticked

CHUNK_S = 1800
SAMPLED_CHUNK_S = 4 * 3600
WHOLLY_HEARD_S = 600
"""One hydrophone with no more sound than this is not sampled: hearing it all takes seconds."""


class Files:
    def __init__(self, config: Config, span: Span, folder: Path, thorough: bool, workers: Workers) -> None:
        """`folder` holds each finished chunk, for a run that is interrupted."""
        self._config = config
        self._workers = workers
        self.coastline = coastline_file.read(config.coastline) if config.coastline else None
        self.archive = Archive([config], folder, partial(_cut, span=span, thorough=thorough))

    def read(self, survey: Survey, progress: Progress) -> Iterator[Event]:
        heard = recorded.span(self._config)
        start = max(heard[0], survey.span[0])
        end = min(heard[1], survey.span[1])
        if start >= end:
            return
        for _, platform, parts in self.archive.cuts:
            log = survey.log(platform.id)
            log.sampled = any(part.sampled for part in parts)
            log.segments = _segments(parts)
        survey.faults.count(recorded.left_out(self._config))
        self.archive.process(self._workers, partial(progress, "Listening"))
        progress("Reading the logs", 0)
        events = self.archive.events(self._config, (start - MARGIN_S, end + MARGIN_S))
        for event in survey.fuse(Pipeline(self._config, redraw=False), ticked(events)):
            yield event
            if event.time % 60 < 1:
                progress("Matching with AIS", min(max(event.time - start, 0) / (end - start), 1))

    def measure(self, survey: Survey, progress: Progress) -> None:
        """Gives the survey only levels and positions, which is much quicker."""
        for _, platform, parts in self.archive.cuts:
            survey.log(platform.id).segments = _segments(parts)
            for done, part in enumerate(chunks.navigated(parts)):
                progress("Measuring levels", done / len(parts))
                levels: list[Levels] = []
                heard = chunks.metered(part, chunks.events(part, [(part.start, part.end)]), levels)
                for event in chain(heard, levels):
                    survey.keep(event)

    def excerpts(self, wanted: list[Wanted]) -> Iterator[Excerpt]:
        for _, platform, parts in self.archive.cuts:
            own = [each for each in wanted if each.platform == platform.id and parts]
            own.sort(key=lambda each: each.span)
            for each, part in zip(own, chunks.navigated([_holding(parts, each.span) for each in own]), strict=True):
                yield Excerpt(each, part.config, partial(chunks.events, part, [each.span]))


def _segments(parts: list[Chunk]) -> list[Segment]:
    return list({id(each): each for part in parts for each in part.segments}.values())


def _holding(parts: list[Chunk], span: Span) -> Chunk:
    """A chunk of a span that is no longer than a chunk's lead."""
    part = parts[min(bisect_left(parts, span[1], key=lambda part: part.end), len(parts) - 1)]
    return replace(part, start=int(span[0]), end=int(span[1]))


def _cut(config: Config, platform: PlatformConfig, span: Span, thorough: bool) -> list[Chunk]:
    if platform.width == 1 and not (thorough or platform.beams_deg or platform.echoes):
        parts = chunks.cut(config, platform, SAMPLED_CHUNK_S, span)
        within_s = (min(each.end, part.end) - max(each.start, part.start) for part in parts for each in part.segments)
        if sum(max(seconds, 0) for seconds in within_s) > WHOLLY_HEARD_S:
            return [replace(part, metered=True, sampled=True) for part in parts]
    return [replace(part, metered=True) for part in chunks.cut(config, platform, CHUNK_S, span)]
