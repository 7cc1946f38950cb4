"""Recorded files through the engine, flat out."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

from halocline.active.tracker import KEEP_S
from halocline.config import Config, ConfigSource, load, name_of
from halocline.engine.engine import Results
from halocline.errors import InputError
from halocline.events import Echo, Event, Fault, Scan, Sound, Tick
from halocline.feeds.recorded import left_out, recorded, span
from halocline.picture import Picture, Profile, stamp
from halocline.runtime.pipeline import Pipeline
from halocline.wire.receipt import Tally

MAX_GROUP = 1000  # a day of AIS may come ahead of the first sound
ECHO_S = int(KEEP_S) + 2  # ticks go on after an echo until its contact has ended

Progress = Callable[[float], None]
"""Is told the share that is done."""

log = logging.getLogger(__name__)


def replay(path: ConfigSource, profile: Profile | None = None) -> Iterator[Picture]:
    """`halocline.replay`, on one thread."""
    return pictures_of(play(path, profile))


def pictures_of(played: Iterable[Results]) -> Iterator[Picture]:
    """The first fault of each kind is logged."""
    said = Tally()
    for results in played:
        for fault in said.count(troubles(results)):
            log.warning("%s in %s: %s", fault.reason, fault.source, fault.message)
        yield from results.pictures


def troubles(results: Results) -> list[Fault]:
    """The faults, and one for each gap."""
    return results.faults + [
        Fault(
            time=gap.time,
            source=gap.source,
            platform=gap.platform,
            reason="gap",
            message=f"{gap.duration_s:.1f} s of sound is missing from {stamp(gap.time)}.",
        )
        for gap in results.gaps
    ]


def play(
    path: ConfigSource, profile: Profile | None = None, progress: Progress = lambda share: None
) -> Iterator[Results]:
    """A replay with all that came of it: pictures, alarms and faults."""
    if isinstance(path, str | PathLike) and is_recording(Path(path)):
        yield from _play_recording(Path(path), profile, progress)
    else:
        config = load_mission(path, profile)
        yield from play_mission(config, recorded(config), progress)


def is_recording(path: Path) -> bool:
    return path.suffix == ".mcap" or any(path.glob("*.mcap"))


def load_mission(path: ConfigSource, profile: Profile | None) -> Config:
    config = load(path)
    if not config.platforms:
        raise InputError(f"{name_of(path)} names no sound to replay. Add a [[platform]] with its `audio`.")
    return with_profile(config, profile)


def play_mission(config: Config, events: Iterable[Event], progress: Progress) -> Iterator[Results]:
    return with_progress(config, play_events(events, config), progress)


def with_progress(config: Config, played: Iterable[Results], progress: Progress) -> Iterator[Results]:
    """A mission's results, after the faults of the sources that it leaves out."""
    start, end = span(config)
    yield Results(faults=left_out(config))
    for results in played:
        if results.scans:
            progress((results.scans[-1][0].time - start) / max(end - start, 1))
        yield results


def play_events(events: Iterable[Event], config: Config | None = None) -> Iterator[Results]:
    """Replays events from anywhere, such as the simulator's, in the order and with the stamps of recorded ones."""
    yield from pipeline_for(config).play(ticked(events))


def pipeline_for(config: Config | None) -> Pipeline:
    """A replay's, which draws each moment once and learns no craft."""
    pipeline = Pipeline(config, redraw=False)
    pipeline.front_end.recogniser.may_learn = False
    return pipeline


def with_profile(config: Config, profile: Profile | None) -> Config:
    return config.model_copy(update={"profile": profile}) if profile else config


def ticked(events: Iterable[Event]) -> Iterator[Event]:
    """Recorded events, with the Ticks that a clock would have brought."""
    return _between_echoes(_after_sound(events))


def moments(events: Iterable[Event]) -> Iterator[tuple[float | None, list[Event]]]:
    """Groups that end with all the sound received at one moment, each with that moment; None if it has no sound."""
    moment: float | None = None
    group: list[Event] = []
    for event in events:
        if len(group) >= MAX_GROUP if moment is None else (event.received or event.time) > moment:
            yield moment, group
            moment, group = None, []
        group.append(event)
        if isinstance(event, Sound | Echo):
            moment = event.received or event.time + len(event.samples) / event.rate_hz
        elif isinstance(event, Scan):  # sound that was processed elsewhere
            moment = event.received or event.time
    if group:
        yield moment, group


def _after_sound(events: Iterable[Event]) -> Iterator[Event]:
    """Follows the sound of each moment with a Tick, so that one picture shows every platform."""
    for moment, group in moments(events):
        yield from group
        if moment is not None:
            yield Tick(time=moment, received=moment)


def _between_echoes(events: Iterable[Event]) -> Iterator[Event]:
    """Adds a Tick for each second after an echo, when there may be no sound to bring one."""
    seconds = range(0)
    for event in events:
        while seconds and seconds[0] < (event.received or event.time):
            yield Tick(time=seconds[0], received=seconds[0])
            seconds = seconds[1:]
        yield event
        if isinstance(event, Echo):
            first = int(event.received or event.time) + 1
            seconds = range(first, first + ECHO_S)


def _play_recording(path: Path, profile: Profile | None, progress: Progress) -> Iterator[Results]:
    from halocline.store import recording  # MCAP and Protobuf are slow to load

    runs = recording.runs(path)
    total, done = sum(len(files) for _, files in runs), 0

    def read(file: Path) -> Iterator[Event]:
        nonlocal done
        yield from recording.read(file)
        progress((done := done + 1) / total)

    for settings, files in runs:
        config = with_profile(Config.model_validate_json(settings["config"]), profile)
        pipeline = Pipeline(config, first_number=int(settings["first_number"]))
        yield from pipeline.play(chain.from_iterable(map(read, files)))
