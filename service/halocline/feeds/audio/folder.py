"""A folder that a recorder is still writing into."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

from halocline.config import PlatformConfig, target
from halocline.engine.frontend import RUN_UP_S
from halocline.errors import InputError
from halocline.events import Event
from halocline.feeds.audio import formats
from halocline.feeds.audio.audio_file import AudioFile
from halocline.feeds.audio.catalogue import Segment, arrange, no_start, open_recording
from halocline.feeds.audio.filename_times import Problem, Start
from halocline.feeds.audio.sample_clock import JOIN_S, SampleClock
from halocline.feeds.audio.starts import Zones, start_of
from halocline.feeds.listing import Listing

BACKLOG_S = 300.0  # of what was recorded before the first look; the rest is for a replay
CATCH_UP_S = 6 * 3600.0  # of what was recorded since the last run. More would keep the live sound waiting too long
LATE_SEGMENTS = 2  # in a row, show a clock that was set back and not a file that was held up
PATIENCE = 5  # looks, before a file is called bad and not merely unfinished
MAX_UNUSABLE = 16  # files that are looked at again, in case their writer has only paused


@dataclass(slots=True)
class _Seen:
    start: Start | None = None
    """It is fixed once the file holds sound, though a header may come later."""
    looks: int = 0
    size: int = -1
    still: int = 0
    """For how many looks the size has not changed."""
    file: AudioFile | None = None
    error: str | None = None
    in_order: bool = False
    """It was no older than the sound that had been played when its start became known."""

    @property
    def last_start(self) -> float:
        """Of its last burst, by the recorder's clock."""
        return self.start.time + self.file.bursts[-1][0] if self.start and self.file else inf


class GrowingFolder:
    """WAV files are read as they grow. Others are read whenever they stop growing."""

    def __init__(self, platform: PlatformConfig, resume: float | None = None) -> None:
        """`resume` is the time up to which an earlier run has heard the folder."""
        self._platform = platform
        self._resume = resume
        self._folder = target(platform.audio[0])
        self._clock = SampleClock(platform)
        self._listing = Listing(Path(self._folder))
        self._zones = Zones(platform)
        self._seen: dict[Path, _Seen] = {}  # the files that may hold sound not yet read
        self._late: dict[Path, _Seen] = {}  # since the last segment that came in order
        self._other_suffixes: set[str] = set()
        self._reported: set[Problem] = set()
        self._current = -inf  # the start of the segment that is being read
        self._read = 0  # samples of it
        self._earliest: float | None = None  # of the sound that is wanted

    def look(self, now: float) -> Iterator[Event]:
        """Whatever has been written since the last look. A missing folder is an OSError."""
        problems: list[Problem] = []
        pending = self._pending(problems)
        provisional: list[Problem] = []  # the files of one segment do not all appear at once
        segments = arrange(self._platform, [(s.start, s.file) for s in pending if s.start and s.file], provisional)
        waited = all(seen.looks >= PATIENCE for seen in pending)
        for problem in problems + (provisional if waited else []):
            if problem not in self._reported:
                self._reported.add(problem)
                yield self._clock.fault(*problem, now)
        if waited:
            self._drop_unusable()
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
        added, removed = self._listing.changes()
        for path in removed:
            self._seen.pop(path, None)
        self._seen |= {path: _Seen() for path in added if formats.is_audio(path)}
        problems += self._unconverted(added)
        if len({seen.last_start for seen in self._late.values()}) >= LATE_SEGMENTS:
            self._start_afresh(problems)
        for path, seen in self._seen.items():
            self._refresh(path, seen)
        for path, seen in list(self._seen.items()):
            if seen.file and seen.start:
                problems += self._place(path, seen, seen.start)
            elif seen.file and seen.looks >= PATIENCE:
                problems.append(("no_time", no_start(path)))
            elif seen.error and seen.still >= PATIENCE:
                problems.append(("unreadable_file", seen.error))
        return [seen for seen in self._seen.values() if seen.in_order or seen.still < PATIENCE]

    def _unconverted(self, added: list[Path]) -> list[Problem]:
        """Each format is named once, since its recorder will go on writing it."""
        others = [path for path in added if path.suffix.lower() not in self._other_suffixes]
        found = formats.unconverted(others, self._seen)
        self._other_suffixes |= found.keys()
        return [("other_format", message) for message in found.values()]

    def _place(self, path: Path, seen: _Seen, start: Start) -> list[Problem]:
        """Lets go of a file that is behind the sound being read."""
        problems: list[Problem] = []
        if not seen.in_order:
            seen.start = self._zones.settle(start)
            problems += filter(None, [seen.start.doubt])
        if seen.last_start + self._platform.clock_offset_s >= self._current:
            seen.in_order = True
            return problems
        del self._seen[path]
        if not seen.in_order:
            seen.in_order = True
            self._late[path] = seen
            problems.append(("late_file", f"{path} is older than sound that has been played."))
        return problems

    def _drop_unusable(self) -> None:
        """Of the finished files that have not been played, only the last to come are kept in view."""
        offset_s = self._platform.clock_offset_s
        unusable = [
            path
            for path, seen in self._seen.items()
            if seen.still >= PATIENCE and seen.last_start + offset_s > self._current + JOIN_S
        ]
        for path in unusable[:-MAX_UNUSABLE]:
            del self._seen[path]

    def _start_afresh(self, problems: list[Problem]) -> None:
        """Only older files come now, so the recorder's clock has been set back."""
        self._seen = self._late | {path: seen for path, seen in self._seen.items() if not seen.in_order}
        problems.append(("clock_step", f"The times of the files in {self._folder} have gone back. Starting afresh."))
        self._clock = SampleClock(self._platform)
        self._current = -inf
        self._earliest = -inf
        self._late = {}

    def _refresh(self, path: Path, seen: _Seen) -> None:
        seen.looks += 1
        try:
            size = path.stat().st_size
        except OSError:  # opening it will say why
            size = 0
        seen.still = seen.still + 1 if size == seen.size else 0
        seen.size = size
        growing = seen.still == 0 and (path.suffix.lower() == ".wav" or self._earliest is None)
        if not (growing or seen.still == 1):
            return
        try:
            file = open_recording(path)
        except InputError as error:
            seen.error = str(error)
            return
        seen.error = None
        seen.file = file if file.frames else None
        if file.frames and (start := start_of(file, self._platform)):
            self._zones.learn(start)
            seen.start = seen.start or start

    def _play(self, segment: Segment, earliest: float) -> Iterator[Event]:
        if segment.start < self._current:  # an earlier burst of the same file
            return
        if segment.start > self._current:
            self._current = segment.start
            self._late = {}
            self._read = round(max(earliest - segment.start, 0) * segment.rate_hz)
            if self._read < segment.frames:
                yield from self._clock.steer(segment.start + self._read / segment.rate_hz, segment.rate_hz)
        if self._read < segment.frames:
            skip = self._read
            self._read = segment.frames
            yield from self._clock.play(segment, skip)
