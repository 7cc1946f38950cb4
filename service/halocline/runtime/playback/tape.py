"""A mission's events, from a config's files or from a recording."""

import hashlib
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path

from halocline.config import Config, ConfigSource, config_file
from halocline.errors import InputError
from halocline.events import Echo, Event, Scan, Sound
from halocline.feeds.recorded import left_out, recorded, span
from halocline.picture import Profile
from halocline.runtime.inputs import sound_files
from halocline.runtime.replay import is_recording, load_mission, ticked, with_profile
from halocline.store import recording

LIVE_S = 60.0  # sound that was recorded further than this from its own time was not live
SAMPLE_BYTES = 4096  # of a file tell it from another of its name and size


@dataclass(frozen=True, slots=True)
class Run:
    """What one engine has processed, or would."""

    config: Config
    first_number: int
    events: Iterable[Event]
    """With Ticks."""


@dataclass(frozen=True, slots=True)
class Tape:
    name: str
    key: str
    """The same for the same first sound, wherever it lies, however it is processed and whatever is added after it."""
    config: Config
    start: int
    end: int
    runs: Callable[[], Iterable[Run]]
    recorded: Path | None = None
    """The recording, if it is one."""
    by_scans: bool = False
    """It is a recording of old data, so its seconds are those of the scans and not of their arrival."""


def open_tape(source: ConfigSource, profile: Profile | None = None) -> Tape:
    path = Path(source) if isinstance(source, str | PathLike) else None
    if path and is_recording(path):
        return _of_recording(path, profile)
    config = load_mission(source, profile)
    start, end = span(config)

    def runs() -> list[Run]:
        return [Run(config, 1, chain(left_out(config), ticked(recorded(config))))]

    name = _name(config_file(path)) if path else "mission"
    first = min(filter(Path.is_file, sound_files(config)), key=lambda file: (file.name, file), default=None)
    key = _digest(b"%d %b" % (start, _sample(first) if first else b""))
    return Tape(name, key, config, math.floor(start), math.ceil(end), runs)


def _of_recording(path: Path, profile: Profile | None) -> Tape:
    found = recording.runs(path)
    files = [file for _, each in found for file in each]
    configs = [with_profile(Config.model_validate_json(settings["config"]), profile) for settings, _ in found]

    def runs() -> Iterator[Run]:
        for config, (settings, own) in zip(configs, found, strict=True):
            yield Run(config, int(settings["first_number"]), chain.from_iterable(map(recording.read, own)))

    ends = _ends(files, lambda event: isinstance(event, Sound | Echo | Scan))
    by_scans = any(abs(event.time - (event.received or event.time)) > LIVE_S for event in ends)
    if by_scans:
        times = [event.end if isinstance(event, Sound) and event is ends[1] else event.time for event in ends]
    else:
        times = [event.received or 0 for event in _ends(files, lambda event: bool(event.received))]
    if not times:
        raise InputError(f"{path} holds no events.")
    key = _digest(found[0][0].get("run", files[0].name).encode())
    return Tape(_name(path), key, configs[-1], math.floor(times[0]), math.ceil(max(times)), runs, path, by_scans)


def _ends(files: list[Path], wanted: Callable[[Event], bool]) -> list[Event]:
    """The first and the last event that is wanted, or none."""
    first = next((event for file in files for event in recording.read(file) if wanted(event)), None)
    lasts = (deque(filter(wanted, recording.read(file)), maxlen=1) for file in reversed(files))
    return [first, next(filter(None, lasts))[0]] if first else []


def _name(path: Path) -> str:
    path = path.resolve()
    return (path.parent.name if path.name == "mission.toml" else path.stem) or "mission"


def _sample(path: Path) -> bytes:
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(size // 2)
        return b"%b %d %b" % (bytes(Path(path.name)), size, file.read(SAMPLE_BYTES))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]
