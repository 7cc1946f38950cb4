"""A folder that a recorder is still writing into."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

from halocline.config import PlatformConfig, target
from halocline.engine.frontend import RUN_UP_S
from halocline.errors import InputError
from halocline.events import Event
from halocline.feeds.audio.audio_file import AudioFile, open_audio
from halocline.feeds.audio.catalogue import Problem, Segment, arrange, is_audio, no_start
from halocline.feeds.audio.filename_times import Start, find_start
from halocline.feeds.audio.sample_clock import JOIN_S, SampleClock
from halocline.feeds.paths import find_files

BACKLOG_S = 300.0  # of what was recorded before the first look; the rest is for a replay
CATCH_UP_S = 6 * 3600.0  # of what was recorded since the last run. More would keep the live sound waiting too long
LATE_SEGMENTS = 2  # in a row, show a clock that was set back and not a file that was held up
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

    def __init__(self, platform: PlatformConfig, resume: float | None = None) -> None:
        """`resume` is the time up to which an earlier run has heard the folder."""
        self._platform = platform
        self._resume = resume
        self._folder = target(platform.audio[0])
        self._clock = SampleClock(platform)
        self._seen: dict[Path, _Seen] = {}
        self._late: list[_Seen] = []  # since the last segment that came in order
        self._reported: set[Problem] = set()
        self._current = -inf  # the start of the segment that is being read
        self._read = 0  # samples of it
        self._earliest: float | None = None  # of the sound that is wanted

    def look(self, now: float) -> Iterator[Event]:
        """Whatever has been written since the last look. A missing folder is an OSError."""
        if not Path(self._folder).is_dir():
            raise OSError("the folder does not exist")
        problems: list[Problem] = []
        pending = self._pending(problems)
        problems += [("unreadable_file", seen.error) for seen in pending if seen.error and seen.still >= PATIENCE]
        provisional: list[Problem] = []  # the files of one segment do not all appear at once
        segments = arrange(self._platform, [(s.start, s.file) for s in pending if s.start and s.file], provisional)
        waited = all(seen.looks >= PATIENCE for seen in pending)
        for problem in problems + (provisional if waited else []):
            if problem not in self._reported:
                self._reported.add(problem)
                yield self._clock.fault(*problem, now)
        if self._earliest is None:
            if self._resume is not None and not segments:  # as on a drive that is not yet mounted
                return
            self._earliest = self._begin(segments)
        for segment in segments:
            if segment is segments[-1] and any(seen.still < PATIENCE for seen in pending):
                if len(segment.present) < len(segment.files) and not waited:
                    return
                frames = min(file.frames for file in segment.present)
                segment = replace(segment, files=tuple(file and replace(file, frames=frames) for file in segment.files))
            yield from self._play(segment, self._earliest)

    def _begin(self, segments: list[Segment]) -> float:
        """The time of the first sound to read. A place beyond all the files is from before their clock was set back."""
        newest = segments[-1].end if segments else -inf
        if self._resume is None or self._resume > newest + JOIN_S:
            return newest - BACKLOG_S
        earliest = max(self._resume - RUN_UP_S, newest - CATCH_UP_S)
        first = next(segment for segment in segments if segment.end > earliest)
        if max(earliest, first.start) > self._resume:
            self._clock.restart(self._resume, first.rate_hz)  # so that what is missing is a Gap
        return earliest

    def _pending(self, problems: list[Problem]) -> list[_Seen]:
        """The files that may hold sound not yet read, with fresh headers."""
        paths = find_files(self._folder, is_audio)
        pattern = self._platform.name_pattern
        pending = []
        self._seen = {path: self._seen.get(path) or _Seen(find_start(path, pattern)) for path in paths}
        if len({seen.start.time for seen in self._late if seen.start}) >= LATE_SEGMENTS:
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
        self._clock = SampleClock(self._platform)
        self._current = -inf
        self._earliest = -inf
        self._late = []

    def _refresh(self, path: Path, seen: _Seen) -> None:
        size = path.stat().st_size
        seen.still = seen.still + 1 if size == seen.size else 0
        seen.size = size
        growing_wave = path.suffix.lower() == ".wav" and seen.still == 0
        if growing_wave or seen.still == 1 or self._earliest is None:
            try:
                file = open_audio(path)
                seen.file = file if file.frames else None
                seen.error = None
            except InputError as error:
                seen.error = str(error)

    def _play(self, segment: Segment, earliest: float) -> Iterator[Event]:
        if segment.start > self._current:
            self._current = segment.start
            self._late = []
            self._read = round(max(earliest - segment.start, 0) * segment.rate_hz)
            if self._read < segment.frames:
                yield from self._clock.steer(segment.start + self._read / segment.rate_hz, segment.rate_hz)
        if self._read < segment.frames:
            skip = self._read
            self._read = segment.frames
            yield from self._clock.play(segment, skip)
