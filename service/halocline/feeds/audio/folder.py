"""A folder that a recorder is still writing into."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

from halocline.config import PlatformConfig, target
from halocline.errors import InputError
from halocline.events import Event
from halocline.feeds.audio.audio_file import AudioFile, open_audio
from halocline.feeds.audio.catalogue import Problem, Segment, arrange, is_audio, no_start
from halocline.feeds.audio.filename_times import Start, find_start
from halocline.feeds.audio.sample_clock import SampleClock
from halocline.feeds.paths import find_files

BACKLOG_S = 300.0  # of what was recorded before the watch began; the rest is for a replay
LATE_TAKES = 2  # in a row, show a clock that was set back and not a file that was held up
PATIENCE = 5  # looks, before a file is called bad and not merely unfinished


@dataclass(slots=True)
class _Seen:
    start: Start | None
    looks: int = 0
    size: int = -1
    still: int = 0
    """For how many looks the size has not changed."""
    file: AudioFile | None = None
    error: str | None = None
    passed: bool = False
    """It is from before the recorder's clock was set back."""


class GrowingFolder:
    """WAV files are read as they grow. Others are read whenever they stop growing."""

    def __init__(self, platform: PlatformConfig) -> None:
        self._platform = platform
        self._folder = target(platform.audio[0])
        self._timeline = SampleClock(platform)
        self._seen: dict[Path, _Seen] = {}
        self._late: list[_Seen] = []  # since the last take that came in order
        self._said: set[Problem] = set()
        self._current = -inf  # the start of the take that is being read
        self._read = 0  # samples of it
        self._earliest: float | None = None  # of the sound that is wanted

    def look(self, now: float) -> Iterator[Event]:
        """Whatever has been written since the last look. A missing folder is an OSError."""
        if not Path(self._folder).is_dir():
            raise OSError("the folder does not exist")
        problems: list[Problem] = []
        pending = self._pending(problems)
        problems += [("unreadable_file", seen.error) for seen in pending if seen.error and seen.still >= PATIENCE]
        doubts: list[Problem] = []  # the files of one take do not all appear at once
        takes = arrange(self._platform, [(s.start, s.file) for s in pending if s.start and s.file], doubts)
        waited = all(seen.looks >= PATIENCE for seen in pending)
        for problem in problems + (doubts if waited else []):
            if problem not in self._said:
                self._said.add(problem)
                yield self._timeline.fault(*problem, now)
        if self._earliest is None:
            self._earliest = takes[-1].end - BACKLOG_S if takes else -inf
        for take in takes:
            if take is takes[-1] and any(seen.still < PATIENCE for seen in pending):
                if len(take.present) < len(take.files) and not waited:
                    return
                frames = min(file.frames for file in take.present)
                take = replace(take, files=tuple(file and replace(file, frames=frames) for file in take.files))
            yield from self._play(take, self._earliest)

    def _pending(self, problems: list[Problem]) -> list[_Seen]:
        """The files that may hold sound not yet read, with fresh headers."""
        paths, pattern, pending = find_files(self._folder, is_audio), self._platform.name_pattern, []
        self._seen = {path: self._seen.get(path) or _Seen(find_start(path, pattern)) for path in paths}
        if len({seen.start.time for seen in self._late if seen.start}) >= LATE_TAKES:
            self._start_afresh(problems)
        for path, seen in self._seen.items():
            seen.looks += 1
            if seen.start is None:
                problems.append(("no_time", no_start(path)))
            elif seen.passed:
                continue
            elif seen.start.time + self._platform.clock_offset_s >= self._current:
                self._refresh(path, seen)
                pending.append(seen)
            elif seen.looks == 1:
                self._late.append(seen)
                problems.append(("late_file", f"{path} is older than sound that has been played."))
        return pending

    def _start_afresh(self, problems: list[Problem]) -> None:
        """Only older files come now, so the recorder's clock has been set back."""
        for seen in self._seen.values():
            seen.passed = seen.looks > 0
        for seen in self._late:
            seen.passed = False
        problems.append(("clock_step", f"The times of the files in {self._folder} have gone back. Starting afresh."))
        self._timeline, self._current, self._earliest, self._late = SampleClock(self._platform), -inf, -inf, []

    def _refresh(self, path: Path, seen: _Seen) -> None:
        size = path.stat().st_size
        seen.size, seen.still = size, seen.still + 1 if size == seen.size else 0
        growing_wave = path.suffix.lower() == ".wav" and seen.still == 0
        if growing_wave or seen.still == 1 or self._earliest is None:
            try:
                file = open_audio(path)
                seen.file, seen.error = file if file.frames else None, None
            except InputError as error:
                seen.error = str(error)

    def _play(self, take: Segment, earliest: float) -> Iterator[Event]:
        if take.start > self._current:
            self._current, self._late = take.start, []
            self._read = round(max(earliest - take.start, 0) * take.rate_hz)
            if self._read < take.frames:
                yield from self._timeline.steer(take.start + self._read / take.rate_hz, take.rate_hz)
        if self._read < take.frames:
            skip, self._read = self._read, take.frames
            yield from self._timeline.play(take, skip)
