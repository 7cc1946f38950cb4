"""A working folder in which models are built. Every step is kept there, so a run that is stopped can go on."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress

from halocline.arrays import Bools
from halocline.classify.classifier import SOURCES, Classifier
from halocline.classify.model import description
from halocline.sonar.spectra import SETTINGS
from halocline_models.device import choose
from halocline_models.export import write_onnx
from halocline_models.passive.calibration import Masses
from halocline_models.passive.examples import Examples, examples
from halocline_models.passive.recordings import Recording, folds
from halocline_models.passive.training import Recipe, fit

FOLDS = 4
CALIBRATION_EVERY = 12
"""One example in this many is kept from training, to fit the temperature and the novelty gate."""


class TrainingRun:
    def __init__(
        self,
        folder: Path,
        recordings: Sequence[Recording],
        recipe: Recipe,
        device: str,
        progress: Progress,
        jobs: int | None = 1,
    ) -> None:
        self._device, self._jobs = choose(device), jobs
        self._recordings, self.recipe, self.progress = recordings, recipe, progress
        self.folds = folds(recordings, FOLDS)
        # Named by all that decides their content, so that other data or settings never resume from them.
        data = [(each.path.name, each.label, each.site, each.path.stat().st_size) for each in recordings]
        self._examples_folder = folder / f"examples-{_digest(data, recipe.seed, SETTINGS, version('halocline'))}"
        self.folder = folder / f"models-{_digest(data, recipe, SETTINGS, version('halocline'))}"

    @cached_property
    def examples(self) -> Examples:
        recipe = self.recipe
        return examples(self._examples_folder, self.folds, recipe.scenes, recipe.seed, self._jobs, self.progress)

    def build(self, without_fold: int | None = None, without_family: str | None = None) -> dict[str, Path]:
        """Both models, by source, trained on all but one fold's sites and one family of source if those are given."""
        name = "all" if without_fold is None else f"without-fold-{without_fold}"
        folder = self.folder / (f"{name}-{without_family}" if without_family else name)
        folder.mkdir(parents=True, exist_ok=True)
        paths = {source: folder / f"{source}.onnx" for source in SOURCES}
        for source, path in paths.items():
            if not path.exists():
                rows: Bools = self.examples.shard % FOLDS != without_fold
                if without_family:
                    rows &= np.char.find(self.examples.families, without_family) < 0
                self._build(source, rows, path)
        return paths

    def classifier(self, without_fold: int | None = None, without_family: str | None = None) -> Classifier:
        paths = self.build(without_fold, without_family)
        return Classifier("cpu", paths["lofar"], paths["demon"])

    def _build(self, source: str, rows: Bools, path: Path) -> None:
        planes, labels = getattr(self.examples, source), self.examples.label
        # Neighbouring rows come from one scene, so they are set aside in runs.
        aside = np.arange(len(rows)) // 60 % CALIBRATION_EVERY == 0
        train, held = rows & ~aside, rows & aside
        task = self.progress.add_task(f"Training {source} ({path.parent.name})", total=self.recipe.epochs)
        advance = partial(self.progress.advance, task)
        network = fit(source, planes, labels, train, self.recipe, path.with_suffix(".pt"), self._device, advance)
        metadata = description(source) | {"training": asdict(self.recipe) | {"recordings": len(self._recordings)}}
        sample = torch.from_numpy(planes[held][:64]).float()
        write_onnx(Masses(source, network, planes[held], labels[held]), sample, metadata, path)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]
