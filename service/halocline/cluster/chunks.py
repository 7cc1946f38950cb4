"""A platform's recordings in stretches of time, each of which can be listened to alone, anywhere."""

import gzip
import hashlib
import math
import zlib
from collections.abc import Iterator
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from importlib.resources import files
from itertools import chain, takewhile
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from halocline.config import Config, PlatformConfig
from halocline.errors import InputError
from halocline.events import Event, Fault, Gap, Pose, Scan
from halocline.feeds.audio.catalogue import Segment, catalogue
from halocline.feeds.audio.sample_clock import SampleClock, describe
from halocline.feeds.recorded import recorded
from halocline.runtime.pipeline import Pipeline

FORMAT = 1
"""Of the stored scans. It is part of each file's name."""
LEAD_S = 120
"""A slice listens so long before its start: longer than a track is kept unheard, or a spectrum remembers."""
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
    timeline: SampleClock
    """As one process would have it at the first sample of the first take."""
    takes: list[Segment] = field(default_factory=list)
    navigation: list[Event] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        return [file.path for take in self.takes for file in take.present]

    def name(self, listener: str) -> str:
        """Changes with anything that the scans depend on, so that no resumed replay takes stale ones."""
        stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, self.paths)]
        (platform,) = self.config.platforms
        inputs = FORMAT, listener, platform, self.end, self.timeline.end, self.takes, stamps, self.navigation
        return f"{platform.id}-{self.start}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}.json.gz"


def fingerprint(config: Config) -> str:
    """Of this machine's release and models."""
    digest = hashlib.sha256(version("halocline").encode())
    for name, own in ("lofar", config.models.lofar), ("demon", config.models.demon):
        digest.update((own or files("halocline.classify") / "weights" / f"{name}.onnx").read_bytes())
    return digest.hexdigest()


def cut(config: Config, platform: PlatformConfig, slice_s: int) -> list[Chunk]:
    """The slices that hold any sound, in order. They lack their navigation, which may be too much to hold at once."""
    config = config.model_copy(update={"ais": (), "platforms": (platform.model_copy(update={"echoes": None}),)})
    takes, timeline = catalogue(platform)[0], SampleClock(platform)
    origin = math.floor(takes[0].start)
    slices: dict[int, Chunk] = {}
    sounding: set[int] = set()
    for take in takes:
        timeline.steer(take.start, take.rate_hz)
        before = copy(timeline)
        timeline.skip(take.frames)
        first_s, last_s = (before.end or 0) - origin, (timeline.end or 0) - origin
        sounding.update(range(int(first_s // slice_s), math.ceil(last_s / slice_s)))
        for number in range(int(first_s // slice_s), math.ceil((last_s + LEAD_S) / slice_s)):
            start = origin + number * slice_s
            slices.setdefault(number, Chunk(config, start, start + slice_s, before)).takes.append(take)
    return [slices[number] for number in sorted(sounding)]


def gaps(platform: PlatformConfig, takes: list[Segment]) -> Iterator[Gap]:
    """They lie between slices as well as in them, so no worker sees them all."""
    timeline = SampleClock(platform)
    for take in takes:
        yield from (event for event in timeline.steer(take.start, take.rate_hz) if isinstance(event, Gap))
        timeline.skip(take.frames)


def navigated(slices: list[Chunk]) -> Iterator[Chunk]:
    """One platform's slices, each with its poses. The logs are read once."""
    config = slices[0].config
    poses = (each for each in recorded(config, lambda *_: iter(())) if isinstance(each, Pose) and not each.moored)
    kept: list[Pose] = []
    for each in slices:
        while (not kept or kept[-1].time <= each.end) and (pose := next(poses, None)):
            kept.append(pose)
        since = each.start - LEAD_S - ATTITUDE_S
        last_fix = [pose for pose in kept if pose.time < since and pose.lat is not None][-1:]  # it may be hours old
        kept = last_fix + [pose for pose in kept if pose.time >= since]
        yield replace(each, navigation=[*describe(config.platforms[0], since), *kept])


def listen(part: Chunk, listener: str) -> bytes:
    """The scans of a slice and of its lead, and its faults, in their stored form. This is what a worker runs."""
    if missing := [path for path in part.paths if not path.is_file()]:
        raise InputError(f"A worker cannot find {missing[0]}. Every worker needs the recordings at the same path.")
    if fingerprint(part.config) != listener:
        raise InputError("A worker has another release of Halocline, or other models. Install the same everywhere.")
    sound = takewhile(lambda event: (event.received or event.time) <= part.end, _sound(part))
    heard = list(Pipeline(part.config).detect(chain(part.navigation, sound)))
    scans = [event for event in heard if isinstance(event, Scan)]
    faults = [event for event in heard if isinstance(event, Fault) and (event.received or 0) > part.start]
    return gzip.compress(_STORED.dump_json((scans, faults), exclude_defaults=True), compresslevel=3)


def read(path: Path) -> tuple[list[Scan], list[Fault]]:
    try:
        return _STORED.validate_json(gzip.decompress(path.read_bytes()))
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged. Remove it and run the same command again.") from error


def _sound(part: Chunk) -> Iterator[Event]:
    timeline, (first, *others) = deepcopy(part.timeline), part.takes
    skip = min(max(round((part.start - LEAD_S - (timeline.end or 0)) * first.rate_hz), 0), first.frames)
    timeline.skip(skip)
    yield from timeline.play(first, skip)
    for take in others:
        yield from timeline.steer(take.start, take.rate_hz)
        yield from timeline.play(take)
    yield from timeline.flush()
