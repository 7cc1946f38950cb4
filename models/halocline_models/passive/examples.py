"""The networks' inputs for many scenes, rendered once and kept on disk in shards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from halocline.arrays import Bools, Floats, Ints
from halocline.classify.classifier import SHORTEST_S
from halocline.picture import LABELS
from halocline.sonar.spectra import Spectra
from halocline_models.passive.recordings import Recording
from halocline_models.passive.scenes import scene

SHARD_SCENES = 100
Row = tuple[Floats, Floats, int, str]


@dataclass(frozen=True)
class Examples:
    lofar: Floats
    demon: Floats
    label: Ints
    families: NDArray[np.str_]
    """What is in each, separated by spaces, target first."""
    shard: Ints

    def __getitem__(self, rows: Bools) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))


def examples(
    folder: Path, folds: Sequence[Sequence[Recording]], shards: int, seed: int, advance: Callable[[], None]
) -> Examples:
    """Renders the shards that `folder` lacks. Shard n takes its real sound from fold n modulo their number alone."""
    folder.mkdir(parents=True, exist_ok=True)
    parts = []
    for shard in range(shards):
        path = folder / f"{shard:04}.npz"
        if not path.exists():
            render(path, folds[shard % len(folds)], shard, seed)
        with np.load(path) as arrays:
            parts.append(list(arrays.values()))
        advance()
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def render(path: Path, recordings: Sequence[Recording], shard: int, seed: int) -> None:
    rng = np.random.default_rng([seed, shard])
    rows = [row for _ in range(SHARD_SCENES) for row in _rows(rng, recordings)]
    draft = path.with_suffix(".part")
    with draft.open("wb") as file:
        np.savez(file, *map(np.array, zip(*rows, strict=True)), np.full(len(rows), shard))
    draft.replace(path)


def _rows(rng: np.random.Generator, recordings: Sequence[Recording]) -> list[Row]:
    """Each clip of a new scene as it stands at its end and, if it is long, at an earlier second too."""
    drawn = scene(rng, recordings)
    rate_hz, seconds = drawn.stage.rate_hz, drawn.stage.seconds
    sound = np.stack([clip.sound for clip in drawn.clips])
    spectra, tracks = Spectra(rate_hz, drawn.band_hz), [str(row) for row in range(len(sound))]
    moments = {seconds, rng.integers(SHORTEST_S, max(seconds // 2, SHORTEST_S) + 1) if seconds > 5 else seconds}
    rows = []
    for second in range(seconds):
        features = spectra.push(tracks, sound[:, second * rate_hz : (second + 1) * rate_hz])
        if second + 1 in moments:
            for clip, lofar, demon in zip(drawn.clips, *features.planes(), strict=True):
                rows.append(
                    (
                        lofar.astype(np.float16),
                        demon.astype(np.float16),
                        LABELS.index(clip.label),
                        " ".join(clip.families),
                    )
                )
    return rows
