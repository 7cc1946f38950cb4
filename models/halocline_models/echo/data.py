"""Labelled echoes, simulated or from a folder, and their images."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from sklearn.model_selection import StratifiedKFold
from torch import Tensor

from halocline.arrays import Complexes, Floats, Ints
from halocline.errors import InputError
from halocline.feeds.audio.audio_file import SUFFIXES
from halocline.feeds.echoes import read_echo
from halocline.picture import LABELS, Label
from halocline.simulator import echoes
from halocline.sonar.echo_images import TRANSFORMS, images
from halocline.sonar.matched_filter import Ping, Settings, clip

NAMES = tuple(TRANSFORMS)
"""The order of the images of one echo."""
COUNTS = {"4.04": (80, 323, 90), "5.38": (60, 323, 85)}
"""The paper's echoes of each class, by imbalance ratio (Tables 8 and 9)."""
PAPER_PING = Ping(echoes.ping(), echoes.RATE_HZ)
FOLDS = 5
MAX_ECHOES = 20_000
"""They are held in memory: 5 GB at the paper's length."""


class EchoRecord(NamedTuple):
    samples: Floats
    rate_hz: float
    origin: str


@dataclass(frozen=True)
class EchoSet:
    records: list[EchoRecord]
    truth: Ints
    classes: list[str]
    labels: Mapping[str, Label] = field(default_factory=dict)
    """What those classes are of which it is known."""

    def images(self, settings: Settings, ping: Ping | None) -> Tensor:
        """Shape (echoes, NAMES, rows, columns)."""
        found = np.empty((len(self.records), len(NAMES), settings.rows, settings.columns), np.float16)
        with ThreadPoolExecutor() as pool:
            drawn = pool.map(lambda record: images(clipped(record, settings, ping), NAMES, settings), self.records)
            for row, each in enumerate(drawn):
                found[row] = each
        return torch.from_numpy(found)


def clipped(record: EchoRecord, settings: Settings, ping: Ping | None) -> Complexes:
    try:
        return clip(record.samples, record.rate_hz, ping.at(record.rate_hz) if ping else None, settings).signal
    except InputError as error:
        raise InputError(f"{record.origin}: {error}.") from None


def simulated(counts: Sequence[int], conditions: echoes.Conditions, seed: int) -> EchoSet:
    """Each class at as many of the 361 whole degrees as `counts` says. A smaller count gives a subset."""
    records = []
    for number, (name, count) in enumerate(zip(echoes.DESIGNS, counts, strict=True)):
        for aspect_deg in np.random.default_rng([seed, number]).permutation(361)[:count].tolist():
            parts = echoes.encounter(
                name, aspect_deg, conditions, np.random.default_rng([seed, number, aspect_deg + 1])
            )
            records.append(EchoRecord(parts.samples, echoes.RATE_HZ, f"{name} at {aspect_deg}°"))
    labels = {name: design.kind for name, design in echoes.DESIGNS.items()}
    return EchoSet(records, np.repeat(np.arange(len(counts)), counts), list(labels), labels)


def read(folder: Path) -> EchoSet:
    """A subfolder for each class, with a file for each echo at any depth below it."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    found = {each.name: paths for each in sorted(folder.iterdir()) if (paths := audio_in(each))}
    if len(found) < 2:
        raise InputError(
            f"{folder} needs a subfolder of WAV files for each of two or more classes, but has {len(found)}."
        )
    total = sum(map(len, found.values()))
    if total > MAX_ECHOES:
        raise InputError(f"{folder} holds {total:,} echoes, and the limit is {MAX_ECHOES:,}.")
    for name, paths in found.items():
        if len(paths) < FOLDS:
            raise InputError(f"{folder / name} has {len(paths)} echoes, but it takes {FOLDS} to train, rank and test.")
    records = [read_record(path) for paths in found.values() for path in paths]
    truth = np.repeat(np.arange(len(found)), [len(paths) for paths in found.values()])
    return EchoSet(
        records, truth, list(found), {name: each for name in found for each in LABELS if name.lower() == each}
    )


def read_record(path: Path) -> EchoRecord:
    samples, rate_hz = read_echo(path)
    if not np.isfinite(samples).all() or not np.ptp(samples):
        raise InputError(f"{path} is silent, or holds samples that are not numbers.")
    return EchoRecord(samples[:, 0], rate_hz, str(path))


def folds(truth: Ints, seed: int) -> list[tuple[Ints, Ints]]:
    """The rows to learn from and the rows to test on, each class dealt out evenly (Table 3)."""
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(truth, truth))


def audio_in(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
    return sorted(path for path in paths if not any(part[0] == "." for part in path.relative_to(folder.parent).parts))
