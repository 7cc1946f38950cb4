"""Labelled folders of real sound, and their split by site."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator

from halocline.arrays import Floats
from halocline.classify.classifier import SHORTEST_S
from halocline.errors import InputError
from halocline.feeds.audio.audio_file import SUFFIXES, open_audio
from halocline.picture import Label

FOLDERS: dict[str, Label] = {
    "surface": "surface",
    "ships": "surface",
    "underwater": "underwater",
    "uncertain": "uncertain",
    "no-vessel": "uncertain",
}
MACHINE_FOLDERS: dict[str, Label] = {"electric": "underwater", "combustion": "surface"}
"""Machines that were recorded out of the sea, and the craft that each stands for. They may lie under machines/."""
PIECE_S = 120
"""Long files are read a piece at a time, and the last CACHED_PIECES are kept."""
CACHED_PIECES = 128
FADE_S = 0.2
"""A looped excerpt's end fades into its start over so long."""


@dataclass(frozen=True)
class LabelledFile:
    path: Path
    label: Label
    site: str
    rate_hz: float
    duration_s: float
    in_air: bool = False

    def piece(self, index: int = 0) -> Floats:
        """The first channel, from `index` times PIECE_S on."""
        return _piece(self.path, round(index * PIECE_S * self.rate_hz), round((PIECE_S + SHORTEST_S) * self.rate_hz))

    def excerpt(self, rng: Generator, rate_hz: int, seconds: int, speed: float) -> Floats:
        """A random stretch, played at `speed`. It is looped if the recording is too short, and joins its own start."""
        sound = self.piece(int(rng.integers(1 + int(self.duration_s - SHORTEST_S) // PIECE_S)))
        length = min(int((seconds + FADE_S + 0.01) * self.rate_hz * speed), len(sound))
        start = rng.integers(len(sound) - length + 1)
        clip = soxr.resample(sound[start : start + length], self.rate_hz * speed, rate_hz)
        fade = round(FADE_S * rate_hz)
        clip = clip[: seconds * rate_hz + fade] - clip.mean()
        turn = np.linspace(0, np.pi / 2, fade)
        clip[:fade] = clip[:fade] * np.sin(turn) + clip[-fade:] * np.cos(turn)
        return np.resize(clip[:-fade], seconds * rate_hz)


@lru_cache(maxsize=CACHED_PIECES)
def _piece(path: Path, start: int, frames: int) -> Floats:
    sound = next(open_audio(path).blocks(frames, start), None)
    if sound is None:
        raise InputError(f"{path} has less sound than its length implies. Save it again, or take it out of the folder.")
    first: Floats = np.nan_to_num(sound[:, 0], posinf=0, neginf=0)
    return first


def find(roots: Iterable[Path]) -> list[LabelledFile]:
    """Every recording under the labelled folders of each root. Other folders are passed over."""
    recordings = []
    for root in roots:
        if not root.is_dir():
            raise InputError(f"{root} is not a folder.")
        labels = FOLDERS | MACHINE_FOLDERS
        paths = [*root.iterdir(), *root.glob("[Mm]achines/*")]
        folders = [(folder, folder.name.lower()) for folder in sorted(paths)]
        found = [
            read(path, labels[name], site(path.relative_to(folder)), in_air=name in MACHINE_FOLDERS)
            for folder, name in folders
            if name in labels
            for path in sorted(folder.rglob("[!.]*"))
            if path.suffix.lower() in SUFFIXES
        ]
        if not found:
            raise InputError(f"{root} holds no labelled sound. Put audio files in folders named {', '.join(labels)}.")
        recordings += found
    return recordings


def read(path: Path, label: Label, site: str, in_air: bool = False) -> LabelledFile:
    audio = open_audio(path)
    if audio.duration_s < SHORTEST_S:
        raise InputError(f"{path} lasts {audio.duration_s:.1f} s, and training needs {SHORTEST_S} s. Take it out.")
    if label != "uncertain" and not any(np.ptp(block[:, 0]) > 0 for block in audio.blocks()):
        raise InputError(f"{path} has a silent first channel, which would be learnt as {label}. Take it out.")
    return LabelledFile(path, label, site, audio.rate_hz, audio.duration_s, in_air)


def site(path: Path) -> str:
    """The file's sub-folder. With none, its name's first word, and the letters of a station code that follows it."""
    if len(path.parts) > 1:
        return path.parts[0]
    match = re.match(r"[^_. ]+(_[A-Z]+(?=\d))?", path.name)
    return match.group() if match else path.stem


def folds(recordings: Sequence[LabelledFile], count: int) -> list[list[LabelledFile]]:
    """Splits whole sites, and whole machines of each kind, into groups with about as many craft each."""
    kinds = [[each for each in recordings if each.in_air and each.label == label] for label in MACHINE_FOLDERS.values()]
    kinds.append([each for each in recordings if not each.in_air])
    return [list(chain(*parts)) for parts in zip(*(_balanced(kind, count) for kind in kinds), strict=True)]


def _balanced(recordings: Sequence[LabelledFile], count: int) -> list[list[LabelledFile]]:
    craft = Counter(each.site for each in recordings if each.label != "uncertain")
    files = Counter(each.site for each in recordings)
    groups: list[list[LabelledFile]] = [[] for _ in range(count)]
    for name in sorted(files, key=lambda name: (-craft[name], -files[name], name)):
        emptiest = min(groups, key=lambda group: (sum(each.label != "uncertain" for each in group), len(group)))
        emptiest += [each for each in recordings if each.site == name]
    return groups
