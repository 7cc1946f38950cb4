"""A platform's recordings in stretches of time, each of which can be processed alone, anywhere."""

import gzip
import hashlib
import heapq
import math
import zlib
from collections.abc import Iterable, Iterator
from copy import copy, deepcopy
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, takewhile
from pathlib import Path
from typing import Annotated, Any, Self, cast

import numpy as np
from pydantic import ConfigDict, PlainSerializer, PlainValidator, TypeAdapter

import halocline
from halocline.classify.classifier import Classifier
from halocline.classify.model import located
from halocline.cluster.snapshots import Snapshot, close_looks, detected, snapshots
from halocline.config import Config, PlatformConfig
from halocline.errors import InputError
from halocline.events import Audio, Event, Fault, Gap, Platform, Pose, Scan
from halocline.feeds.audio.audio_file import AudioFile
from halocline.feeds.audio.catalogue import Segment, catalogue
from halocline.feeds.audio.sample_clock import SampleClock, describe
from halocline.feeds.clock_diagnosis import Span
from halocline.feeds.recorded import recorded
from halocline.library.file import Library
from halocline.library.recognition import Matcher
from halocline.passive.level_meter import LevelMeter, Minute
from halocline.runtime.pipeline import Pipeline, load_classifier

LEAD_S = 120
"""A chunk begins this long before its start: longer than a track coasts, or a spectrum remembers."""
ATTITUDE_S = 60
"""And it is given the poses of so long before that."""
ALL_TIME: Span = (0, 1 << 33)


def _listed(minute: Minute) -> dict[str, Any]:
    return {name: np.asarray(value).tolist() for name, value in asdict(minute).items()}


def _minute(fields: dict[str, Any]) -> Minute:
    arrays: dict[str, Any] = {name: np.array(value) for name, value in fields.items() if isinstance(value, list)}
    return Minute(**fields | arrays)


@dataclass(slots=True, kw_only=True)
class Levels(Event):
    platform: str
    minute: Annotated[Minute, PlainValidator(_minute), PlainSerializer(_listed)]

    @classmethod
    def of(cls, platform: str, minute: Minute) -> Self:
        return cls(time=float(minute.times[-1]), platform=platform, minute=minute)


@dataclass
class Made:
    """What comes of a chunk. The scans include those of its lead."""

    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    scans: list[Scan] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)
    levels: list[Levels] = field(default_factory=list)


_STORED = TypeAdapter(Made)


@dataclass
class Chunk:
    """Answers for the seconds that end after `start`, and up to `end`."""

    config: Config
    """With this platform alone."""
    start: int
    end: int
    clock: SampleClock
    """As one process would have it at the first sample of the first segment."""
    segments: list[Segment] = field(default_factory=list)
    navigation: list[Event] = field(default_factory=list)
    metered: bool = False
    """Its levels are measured too."""
    sampled: bool = False
    """It is one metered hydrophone's, and is heard by snapshots."""

    @property
    def described(self) -> Platform:
        return cast(Platform, self.navigation[0])

    @property
    def paths(self) -> list[Path]:
        return [file.path for segment in self.segments for file in segment.present if type(file) is AudioFile]

    def name(self, code: str) -> str:
        """Changes with anything that the scans depend on, so that no resumed replay uses stale ones."""
        stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, self.paths)]
        (platform,) = self.config.platforms
        inputs: tuple[object, ...] = code, platform, self.end, self.clock.end, self.segments, stamps, self.navigation
        inputs += self.metered, self.sampled
        return f"{platform.id}-{self.start}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}.json.gz"


def fingerprint(config: Config) -> str:
    """Of this machine's code and models. The version would not do, since code changes between releases."""
    digest = hashlib.sha256()
    for path in sorted(Path(halocline.__file__).parent.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_text("utf-8").encode())
    for name, own in ("lofar", config.models.lofar), ("demon", config.models.demon), ("lines", config.models.lines):
        digest.update(located(name, own).read_bytes())
    return digest.hexdigest()


def cut(config: Config, platform: PlatformConfig, chunk_s: int, span: Span = ALL_TIME) -> list[Chunk]:
    """The chunks that hold any sound, in order. They lack their navigation, which may be too much to hold at once."""
    config = config.model_copy(update={"ais": (), "platforms": (platform.model_copy(update={"echoes": None}),)})
    segments, clock = catalogue(platform)[0], SampleClock(platform)
    origin = math.floor(segments[0].start / 60) * 60  # levels are measured by the minute
    chunks: dict[int, Chunk] = {}
    sounding: set[int] = set()
    for segment in segments:
        clock.steer(segment.start, segment.rate_hz)
        before = copy(clock)
        clock.skip(segment.frames)
        first, last = before.end or 0, clock.end or 0
        for number in range(int((first - origin) // chunk_s), math.ceil((last - origin + LEAD_S) / chunk_s)):
            start = max(origin + number * chunk_s, math.floor(span[0]))
            end = min(origin + (number + 1) * chunk_s, math.ceil(span[1]))
            if max(start, first) < min(end, last + LEAD_S):
                chunks.setdefault(number, Chunk(config, start, end, before)).segments.append(segment)
            if max(start, first) < min(end, last):
                sounding.add(number)
    return [chunks[number] for number in sorted(sounding)]


def gaps(platform: PlatformConfig, segments: list[Segment]) -> Iterator[Gap]:
    """They lie between chunks as well as in them, so no worker sees them all."""
    clock = SampleClock(platform)
    for segment in segments:
        yield from (event for event in clock.steer(segment.start, segment.rate_hz) if isinstance(event, Gap))
        clock.skip(segment.frames)


def navigated(chunks: list[Chunk]) -> Iterator[Chunk]:
    """One platform's chunks, each with its poses. The logs are read once."""
    if not chunks:
        return
    config = chunks[0].config
    poses = (each for each in recorded(config, lambda *_: iter(())) if isinstance(each, Pose) and not each.moored)
    kept: list[Pose] = []
    for each in chunks:
        while (not kept or kept[-1].time <= each.end) and (pose := next(poses, None)):
            kept.append(pose)
        since = each.start - LEAD_S - ATTITUDE_S
        last_fix = [pose for pose in kept if pose.time < since and pose.lat is not None][-1:]  # it may be hours old
        kept = last_fix + [pose for pose in kept if pose.time >= since]
        yield replace(each, navigation=[*describe(config.platforms[0], since), *kept])


def process(chunk: Chunk, code: str) -> bytes:
    """What a worker makes of a chunk, in its stored form."""
    if missing := [path for path in chunk.paths if not path.is_file()]:
        raise InputError(f"A worker cannot find {missing[0]}. Every worker needs the recordings at the same path.")
    if fingerprint(chunk.config) != code:
        raise InputError("A worker has another release of Halocline, or other models. Install the same everywhere.")
    made = Made()
    classifier = load_classifier(chunk.config)
    heard = events(chunk, [(chunk.start - (0 if chunk.sampled else LEAD_S), chunk.end)])
    if chunk.metered:
        heard = metered(chunk, heard, made.levels)
    if chunk.sampled:
        heard = _sampled(chunk, heard, classifier, made)
    pipeline = Pipeline(chunk.config, classifier)
    pipeline.recognise_by(Matcher(Library()))  # scans are named where they are fused, by the library that is there
    for event in pipeline.detect(heard):
        if isinstance(event, Scan):
            made.scans.append(event)
        elif isinstance(event, Fault) and (event.received or 0) > chunk.start and not chunk.sampled:
            made.faults.append(event)
    return gzip.compress(_STORED.dump_json(made, exclude_defaults=True), compresslevel=3)


def read(path: Path) -> Made:
    try:
        return _STORED.validate_json(gzip.decompress(path.read_bytes()))
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged. Remove it and run the same command again.") from error


def events(chunk: Chunk, spans: list[Span]) -> Iterator[Event]:
    """The chunk's navigation, with its sound within some spans."""
    sound = chain.from_iterable(
        takewhile(lambda event, end=end: arrival(event) <= end, _sound(chunk, start))  # type: ignore[misc]
        for start, end in spans
    )
    return heapq.merge(chunk.navigation, sound, key=arrival)


def arrival(event: Event) -> float:
    return event.received or event.time


def _sound(chunk: Chunk, start: float) -> Iterator[Event]:
    clock = deepcopy(chunk.clock)
    for number, segment in enumerate(chunk.segments):
        if number:
            yield from clock.steer(segment.start, segment.rate_hz)
        skip = min(max(round((start - (clock.end or 0)) * segment.rate_hz), 0), segment.frames)
        clock.skip(skip)
        if skip < segment.frames:
            yield from clock.play(segment, skip)
    yield from clock.flush()


def metered(chunk: Chunk, heard: Iterable[Event], levels: list[Levels]) -> Iterator[Event]:
    """The same events. The levels of their sound are added to `levels`."""
    meter = LevelMeter(chunk.described)
    platform = chunk.described.platform
    for event in heard:
        if isinstance(event, Audio) and arrival(event) > chunk.start:
            levels += (Levels.of(platform, minute) for minute in meter.push(event))
        yield event
    levels += (Levels.of(platform, minute) for minute in meter.flush())


def _sampled(chunk: Chunk, heard: Iterable[Event], classifier: Classifier, made: Made) -> Iterator[Event]:
    """Takes the snapshots, and gives the sound that is worth a close look."""
    taken = list(snapshots(chunk.described, heard, classifier))
    made.faults += (each for each in taken if isinstance(each, Fault) and arrival(each) > chunk.start)
    found = detected([each for each in taken if isinstance(each, Snapshot)], [each.minute for each in made.levels])
    made.snapshots += (snapshot for snapshot, _ in found)
    return events(chunk, close_looks(found))
