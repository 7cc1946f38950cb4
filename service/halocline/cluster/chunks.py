"""A platform's recordings in stretches of time, each of which can be processed alone, anywhere."""

import gzip
import hashlib
import math
import zlib
from collections.abc import Iterator
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain, takewhile
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

import halocline
from halocline.classify.model import located
from halocline.config import Config, PlatformConfig
from halocline.errors import InputError
from halocline.events import Event, Fault, Gap, Pose, Scan
from halocline.feeds.audio.catalogue import Segment, catalogue
from halocline.feeds.audio.sample_clock import SampleClock, describe
from halocline.feeds.recorded import recorded
from halocline.library.file import Library
from halocline.library.recognition import Matcher
from halocline.runtime.pipeline import Pipeline

LEAD_S = 120
"""A chunk begins this long before its start: longer than a track coasts, or a spectrum remembers."""
ATTITUDE_S = 60
"""And it is given the poses of so long before that."""

_STORED = TypeAdapter(tuple[list[Scan], list[Fault]], config=ConfigDict(ser_json_inf_nan="constants"))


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

    @property
    def paths(self) -> list[Path]:
        return [file.path for segment in self.segments for file in segment.present]

    def name(self, code: str) -> str:
        """Changes with anything that the scans depend on, so that no resumed replay uses stale ones."""
        stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, self.paths)]
        (platform,) = self.config.platforms
        inputs = code, platform, self.end, self.clock.end, self.segments, stamps, self.navigation
        return f"{platform.id}-{self.start}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}.json.gz"


def fingerprint(config: Config) -> str:
    """Of this machine's code and models. The version would not do, since code changes between releases."""
    digest = hashlib.sha256()
    for path in sorted(Path(halocline.__file__).parent.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_text("utf-8").encode())
    for name, own in ("lofar", config.models.lofar), ("demon", config.models.demon), ("lines", config.models.lines):
        digest.update(located(name, own).read_bytes())
    return digest.hexdigest()


def cut(config: Config, platform: PlatformConfig, chunk_s: int) -> list[Chunk]:
    """The chunks that hold any sound, in order. They lack their navigation, which may be too much to hold at once."""
    config = config.model_copy(update={"ais": (), "platforms": (platform.model_copy(update={"echoes": None}),)})
    segments, clock = catalogue(platform)[0], SampleClock(platform)
    origin = math.floor(segments[0].start)
    chunks: dict[int, Chunk] = {}
    sounding: set[int] = set()
    for segment in segments:
        clock.steer(segment.start, segment.rate_hz)
        before = copy(clock)
        clock.skip(segment.frames)
        first_s, last_s = (before.end or 0) - origin, (clock.end or 0) - origin
        sounding.update(range(int(first_s // chunk_s), math.ceil(last_s / chunk_s)))
        for number in range(int(first_s // chunk_s), math.ceil((last_s + LEAD_S) / chunk_s)):
            start = origin + number * chunk_s
            chunks.setdefault(number, Chunk(config, start, start + chunk_s, before)).segments.append(segment)
    return [chunks[number] for number in sorted(sounding)]


def gaps(platform: PlatformConfig, segments: list[Segment]) -> Iterator[Gap]:
    """They lie between chunks as well as in them, so no worker sees them all."""
    clock = SampleClock(platform)
    for segment in segments:
        yield from (event for event in clock.steer(segment.start, segment.rate_hz) if isinstance(event, Gap))
        clock.skip(segment.frames)


def navigated(chunks: list[Chunk]) -> Iterator[Chunk]:
    """One platform's chunks, each with its poses. The logs are read once."""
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
    """The scans of a chunk and of its lead, and its faults, in their stored form. This is what a worker runs."""
    if missing := [path for path in chunk.paths if not path.is_file()]:
        raise InputError(f"A worker cannot find {missing[0]}. Every worker needs the recordings at the same path.")
    if fingerprint(chunk.config) != code:
        raise InputError("A worker has another release of Halocline, or other models. Install the same everywhere.")
    sound = takewhile(lambda event: (event.received or event.time) <= chunk.end, _sound(chunk))
    pipeline = Pipeline(chunk.config)
    pipeline.recognise_by(Matcher(Library()))  # scans are named where they are fused, by the library that is there
    detected = list(pipeline.detect(chain(chunk.navigation, sound)))
    scans = [event for event in detected if isinstance(event, Scan)]
    faults = [event for event in detected if isinstance(event, Fault) and (event.received or 0) > chunk.start]
    return gzip.compress(_STORED.dump_json((scans, faults), exclude_defaults=True), compresslevel=3)


def read(path: Path) -> tuple[list[Scan], list[Fault]]:
    try:
        return _STORED.validate_json(gzip.decompress(path.read_bytes()))
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged. Remove it and run the same command again.") from error


def _sound(chunk: Chunk) -> Iterator[Event]:
    clock, (first, *others) = deepcopy(chunk.clock), chunk.segments
    skip = min(max(round((chunk.start - LEAD_S - (clock.end or 0)) * first.rate_hz), 0), first.frames)
    clock.skip(skip)
    yield from clock.play(first, skip)
    for segment in others:
        yield from clock.steer(segment.start, segment.rate_hz)
        yield from clock.play(segment)
    yield from clock.flush()
