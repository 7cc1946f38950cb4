"""A recording from `serve --record`, heard again in one process."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from halocline.cluster.chunks import LEAD_S, Levels
from halocline.coastline.outline import Coastline
from halocline.config import Config
from halocline.events import Audio, Event, Platform, Pose, Sound
from halocline.feeds.clock_diagnosis import Span
from halocline.passive.level_meter import LevelMeter
from halocline.report.mission import Excerpt, Progress, Wanted
from halocline.report.survey import Survey
from halocline.runtime.pipeline import Pipeline
from halocline.store import recording


class Recording:
    coastline: Coastline | None = None

    def __init__(self, path: Path) -> None:
        self._runs = recording.runs(path)

    def read(self, survey: Survey, progress: Progress) -> Iterator[Event]:
        for config, first_number, events in self._played(survey.span, progress):
            yield from survey.fuse(Pipeline(config, first_number=first_number), events)

    def measure(self, survey: Survey, progress: Progress) -> None:
        """Gives the survey only levels and positions, which is much quicker."""
        for *_, events in self._played(survey.span, progress):
            for event in events:
                survey.keep(event)

    def excerpts(self, wanted: list[Wanted]) -> Iterator[Excerpt]:
        waiting = set(wanted)
        for settings, files in self._runs:
            config = Config.model_validate_json(settings["config"])
            described: dict[tuple[str, type], Event] = {}
            gathered: dict[Wanted, list[Event]] = defaultdict(list)
            for event in (each for file in files if waiting for each in recording.read(file)):
                if isinstance(event, Platform) or (isinstance(event, Pose) and event.moored):
                    described[event.platform, type(event)] = event
                elif isinstance(event, Sound | Pose):
                    for each in [each for each in waiting if each.platform == event.platform]:
                        if each.span[0] <= event.time < each.span[1]:
                            gathered[each].append(event)
                        elif isinstance(event, Sound) and event.time >= each.span[1] and each in gathered:
                            waiting.remove(each)
                            yield Excerpt(each, config, partial(list, [*described.values(), *gathered.pop(each)]))
            for each, events in gathered.items():
                waiting.remove(each)
                yield Excerpt(each, config, partial(list, [*described.values(), *events]))

    def _played(self, span: Span, progress: Progress) -> Iterator[tuple[Config, int, Iterator[Event]]]:
        """Each run of the service, with its first contact number."""
        files = [file for _, own in self._runs for file in own]

        def read(own: list[Path]) -> Iterator[Event]:
            for file in own:
                progress("Reading the recording", files.index(file) / len(files))
                yield from recording.read(file)

        for settings, own in self._runs:
            config = Config.model_validate_json(settings["config"])
            yield config, int(settings["first_number"]), _metered(read(own), span)


def _metered(events: Iterable[Event], span: Span) -> Iterator[Event]:
    """With the levels of the span, and without the sound that lies far from it."""
    meters: dict[str, LevelMeter] = {}
    described: dict[str, Platform] = {}
    for event in events:
        if isinstance(event, Platform):
            described[event.platform] = event
        elif isinstance(event, Audio) and span[0] <= event.time < span[1]:
            name = event.platform
            if name in described or name not in meters:
                yield from _flushed(meters, [name])
                meters[name] = LevelMeter(described.pop(name, Platform(time=event.time, platform=name)))
            yield from (Levels.of(name, minute) for minute in meters[name].push(event))
        if not isinstance(event, Sound) or span[0] - LEAD_S <= event.time < span[1]:
            yield event
    yield from _flushed(meters, meters)


def _flushed(meters: dict[str, LevelMeter], platforms: Iterable[str]) -> Iterator[Levels]:
    return (Levels.of(name, minute) for name in platforms if name in meters for minute in meters[name].flush())
