"""A platform's recordings, put in order: which files sound together, and from when."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from halocline.arrays import Floats
from halocline.config import PlatformConfig
from halocline.config.memory import PlatformInMemory
from halocline.errors import InputError
from halocline.feeds.audio import formats
from halocline.feeds.audio.audio_array import open_clip
from halocline.feeds.audio.audio_file import AudioFile, open_audio
from halocline.feeds.audio.filename_times import Problem as Problem
from halocline.feeds.audio.filename_times import Start
from halocline.feeds.audio.starts import Zones, channels_needed, start_of
from halocline.feeds.paths import find_files

TRIGGERED = re.compile(r"\d{8}_\d{6}T\.WAV$")


@dataclass(frozen=True, slots=True)
class Segment:
    """One file, or one for each channel. None stands for a channel whose file is missing."""

    start: float
    origin: str
    files: tuple[AudioFile | None, ...]

    @property
    def present(self) -> list[AudioFile]:
        return [file for file in self.files if file]

    @property
    def rate_hz(self) -> int:
        return self.present[0].rate_hz

    @property
    def channels(self) -> int:
        return sum((file or self.present[0]).channels for file in self.files)

    @property
    def frames(self) -> int:
        return max(file.frames for file in self.present)

    @property
    def end(self) -> float:
        return self.start + self.frames / self.rate_hz

    def blocks(self, skip: int = 0) -> Iterator[Floats]:
        """A second at a time. A channel whose file is missing or ends early is silent, like a dead one."""
        if len(self.files) == 1:
            yield from self.present[0].blocks(skip=skip)
            return
        edges = [0, *accumulate((file or self.present[0]).channels for file in self.files)]
        readers = {index: file.blocks(skip=skip) for index, file in enumerate(self.files) if file}
        for first in range(skip, self.frames, self.rate_hz):
            block = np.zeros((min(self.rate_hz, self.frames - first), edges[-1]), np.float32)
            for index, reader in readers.items():
                part = next(reader, None)
                if part is not None:
                    block[: len(part), edges[index] : edges[index + 1]] = part
            yield block


def check_channels(platform: PlatformConfig, name: object, channels: int) -> None:
    """Raises an InputError unless the platform can use sound with so many channels."""
    has = f'{name} has {channels} channel{"s" * (channels != 1)}, but platform "{platform.id}"'
    if platform.channels and max(platform.channels) >= channels:
        raise InputError(f"{has} picks channel {max(platform.channels)}. Channels are counted from 0.")
    if platform.channels or channels == platform.width:
        return
    things = "beams" if platform.beams_deg else "elements"
    lists = f"lists {platform.width} {things}" if platform.width > 1 else "is one hydrophone"
    if channels < platform.width:
        raise InputError(f"{has} {lists}.\nList one for each channel, in the order of the channels.")
    picks = list(range(platform.width))
    raise InputError(f"{has} {lists}.\nAdd the missing {things}, or pick channels with `channels = {picks}`.")


def no_start(path: Path) -> str:
    return (
        f"{path} has no start time in its name or header. Give the platform a `start = 2026-06-01T12:00:00Z`, "
        'or a `name_pattern` such as "%d%m%Y-%H%M%S".'
    )


def open_recording(path: Path) -> AudioFile:
    """An InputError unless its samples can be given times."""
    if TRIGGERED.search(path.name):
        raise InputError(
            f"{path} is a triggered AudioMoth recording, with its silences cut out. "
            "Expand it in the AudioMoth Configuration App first."
        )
    return open_audio(path)


def listed(platform: PlatformConfig) -> tuple[list[Path], list[Path]]:
    """The files that are read, and all the others. A file that is named itself is read, whatever its suffix."""
    if isinstance(platform, PlatformInMemory):
        return [], []
    paths = list(dict.fromkeys(path for source in platform.audio for path in find_files(source)))
    named = set(map(Path, platform.audio))
    read = {path: formats.is_audio(path) or path in named for path in paths}
    return [path for path in paths if read[path]], [path for path in paths if not read[path]]


def catalogue(platform: PlatformConfig) -> tuple[list[Segment], list[Problem]]:
    """The segments in order of time, and what was wrong with the other files. If none can be used, an InputError."""
    if isinstance(platform, PlatformInMemory):
        return _of_clips(platform), []
    paths, others = listed(platform)
    if not paths:
        raise InputError(formats.no_audio(", ".join(platform.audio), others))
    files = []
    problems = [("other_format", message) for message in formats.unconverted(others, paths).values()]
    for path in paths:
        try:
            file = open_recording(path)
            if not file.frames:
                raise InputError(f"{path} holds no samples.")
            files.append(file)
        except InputError as error:
            problems.append(("unreadable_file", str(error)))
    zones = Zones(platform)
    starts = [start_of(file, platform) for file in files]
    for start in filter(None, starts):
        zones.learn(start)
    starts = [start and zones.settle(start) for start in starts]
    if platform.start and files:
        starts = list(_from_given_start(platform, platform.start.timestamp(), files, starts))
    problems += [start.doubt for start in starts if start and start.doubt]
    problems += [("no_time", no_start(file.path)) for file, start in zip(files, starts, strict=True) if not start]
    segments = arrange(platform, [(start, file) for file, start in zip(files, starts, strict=True) if start], problems)
    if not segments:
        raise InputError(problems[-1][1])
    return segments, problems


def _of_clips(platform: PlatformInMemory) -> list[Segment]:
    problems: list[Problem] = []
    name = platform.audio[0]
    arrays = [(Start(start.timestamp(), "its `start`", ""), open_clip(clip, name)) for start, clip in platform.clips]
    segments = arrange(platform, [*arrays], problems)
    if problems:
        raise InputError(problems[0][1])
    return segments


def _from_given_start(
    platform: PlatformConfig, first: float, files: list[AudioFile], named: Sequence[Start | None]
) -> list[Start]:
    """Files keep the spacing of their names. With no times there, they are channels if they fit, else consecutive."""
    origin = "`start` in the config"
    known = [start for start in named if start]
    if len(known) == len(files):
        shift_s = first - min(start.time for start in known)
        return [replace(start, time=start.time + shift_s, origin=origin) for start in known]
    if files[0].channels < channels_needed(platform) <= sum(file.channels for file in files):
        return [Start(first, origin, file.path.stem) for file in files]
    return [Start(time, origin, "") for time in accumulate((f.duration_s for f in files[:-1]), initial=first)]


def arrange(platform: PlatformConfig, files: list[tuple[Start, AudioFile]], problems: list[Problem]) -> list[Segment]:
    """Files that start together are channels of one segment, in the order of their names or of the `audio` list."""
    together: dict[float, dict[str, AudioFile]] = defaultdict(dict)
    origins = {}
    parts = [
        (replace(start, time=start.time + after_s), part) for start, file in files for after_s, part in file.parts()
    ]
    for start, file in parts:
        series = str(file.path.parent / start.series)
        time = _shared_start(together, start.time, series, file) if file.channels < platform.width else start.time
        if other := together[time].get(series):
            problems.append(("duplicate_file", f"{file.path} starts when {other.path.name} does, and is left out."))
        else:
            together[time][series] = file
            origins[time] = start.origin
    usual = _usual_series(platform, list(together.values()))
    segments = []
    for time, group in sorted(together.items()):
        if set(group) > set(usual):
            strays = [group.pop(series).path for series in list(group) if series not in usual]
            problems += [
                ("duplicate_file", f"{path} starts when another file does, and is left out.") for path in strays
            ]
        order = usual if set(group) <= set(usual) else tuple(group)
        segment = Segment(time + platform.clock_offset_s, origins[time], tuple(group.get(series) for series in order))
        name = (
            segment.present[0].path if len(group) == 1 else f"{segment.present[0].path}, with those that start with it,"
        )
        try:
            if any(file.rate_hz != segment.rate_hz for file in segment.present):
                raise InputError(f"{name} has more than one sample rate. Give each recorder a platform of its own.")
            check_channels(platform, name, segment.channels)
        except InputError as error:
            problems.append(("wrong_channels", str(error)))
            continue
        if len(group) < len(order):
            problems.append(("missing_channel", f"{name} lacks the file of {len(order) - len(group)} channel(s)."))
        segments.append(segment)
    return segments


def _shared_start(together: dict[float, dict[str, AudioFile]], time: float, series: str, file: AudioFile) -> float:
    """A recorder names its channels' files one after another, so a second may turn between them."""
    for near in () if time in together or file.duration_s <= 1 else (time - 1, time + 1):
        group = together.get(near, {})
        if series not in group and {other.frames for other in group.values()} == {file.frames}:
            return near
    return time


def _usual_series(platform: PlatformConfig, groups: list[dict[str, AudioFile]]) -> tuple[str, ...]:
    """The files of a whole segment: the set that fits the platform, so that a lost file or a copy is ignored."""

    def merit(group: dict[str, AudioFile]) -> tuple[bool, int]:
        return sum(file.channels for file in group.values()) == platform.width and not platform.channels, len(group)

    return tuple(max(groups, key=merit)) if groups else ()
