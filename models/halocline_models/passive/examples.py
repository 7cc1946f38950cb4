"""The networks' inputs for many scenes and missions, rendered once and kept on disk in shards."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from rich.progress import Progress
from threadpoolctl import threadpool_limits

from halocline.arrays import Bools, Floats, Ints
from halocline.atomic import atomic_write
from halocline.classify.classifier import SHORTEST_S
from halocline.narrowband.features import FEATURES, ROWS
from halocline.picture import LABELS, Label
from halocline.sonar import demon, lofar
from halocline.sonar.frames import each_second
from halocline.sonar.spectra import Spectra
from halocline_models.passive import line_scenes, rough_missions
from halocline_models.passive.recordings import LabelledFile
from halocline_models.passive.scenes import scene
from halocline_models.processes import processes

SHARD_SCENES = 100
SCENES_PER_MISSION = 17
"""A mission costs about as much to render as so many scenes."""
ROW = np.dtype(
    [
        ("lofar", np.float16, (len(lofar.FEATURE_CHANNELS), lofar.LOG_BINS)),
        ("demon", np.float16, (len(demon.FEATURE_CHANNELS), demon.LOG_BINS)),
        ("label", np.int64),
        ("families", "U80"),
        ("shard", np.int64),
    ],
    align=True,
)
LINE_SCENES_SHARE = 0.7
"""The line network's scenes, for each of the others'."""
LINE_ROW = np.dtype(
    [("inputs", np.float16, (ROWS, len(FEATURES) + ROWS)), ("labels", np.int64, ROWS), ("shard", np.int64)]
)

Table = NDArray[np.void]
Render = Callable[[Generator, Sequence[LabelledFile], int], Table]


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


def rendered(
    render: Render,
    folder: Path,
    folds: Sequence[Sequence[LabelledFile]],
    scenes: int,
    seed: int,
    jobs: int | None,
    progress: Progress,
) -> Table:
    """Renders the shards that `folder` lacks. Shard n takes its real sound from fold n modulo their number alone."""
    shards = range(math.ceil(scenes / SHARD_SCENES))
    with processes(jobs) as pool:
        paths = (pool.map if pool else map)(partial(_shard, render, folder, folds, seed), shards)
        parts = [np.load(path, "r") for path in progress.track(paths, len(shards), description="Rendering scenes")]
    return np.concatenate(parts)


def _shard(render: Render, folder: Path, folds: Sequence[Sequence[LabelledFile]], seed: int, shard: int) -> Path:
    path = folder / f"{render.__name__}-{shard:04}.npy"
    if not path.exists():
        with threadpool_limits(1):  # the matrices are small: more threads only spin
            table = render(np.random.default_rng([seed, shard]), folds[shard % len(folds)], shard)
        with atomic_write(path) as draft, draft.open("wb") as file:
            np.save(file, table)
    return path


def spectrum_rows(rng: Generator, recordings: Sequence[LabelledFile], shard: int) -> Table:
    """For LOFAR and DEMON."""
    drawn = [_scene_rows(rng, recordings) for _ in range(SHARD_SCENES)]
    missions = (rough_missions.draw(rng, recordings) for _ in range(SHARD_SCENES // SCENES_PER_MISSION))
    rows = chain(*drawn, *map(rough_missions.labelled, missions))
    return np.array([(lines, beats, LABELS.index(label), names, shard) for lines, beats, label, names in rows], ROW)


def line_rows(rng: Generator, recordings: Sequence[LabelledFile], shard: int) -> Table:
    """For the line network."""
    scenes = (line_scenes.scene(rng, recordings) for _ in range(math.ceil(LINE_SCENES_SHARE * SHARD_SCENES)))
    return np.array([(inputs, labels, shard) for scene in scenes for inputs, labels in scene], LINE_ROW)


def _scene_rows(rng: Generator, recordings: Sequence[LabelledFile]) -> Iterator[tuple[Floats, Floats, Label, str]]:
    """Each beam of a new scene as it stands at its end and, if it is long, often at an earlier second too."""
    drawn = scene(rng, recordings)
    rate_hz = drawn.mix.rate_hz
    seconds = drawn.mix.seconds
    beams = [beam for platform in drawn.platforms for beam in platform]
    platforms = np.split(np.arange(len(beams)), np.cumsum([len(platform) for platform in drawn.platforms[:-1]]))
    sound = np.stack([beam.sound for beam in beams])
    spectra = Spectra(rate_hz, drawn.band_hz)
    tracks = [str(row) for row in range(len(sound))]
    moments = {seconds, rng.integers(SHORTEST_S, seconds // 2 + 1) if seconds > rng.uniform(6, 16) else seconds}
    for second, frames in enumerate(each_second(sound, rate_hz), 1):
        features = spectra.push(tracks, frames)
        if second in moments:
            for rows, platform in zip(platforms, drawn.platforms, strict=True):
                for beam, lines, beats in zip(platform, *features.of(rows).network_inputs(), strict=True):
                    if beam.label:
                        yield lines, beats, beam.label, " ".join(beam.families)
