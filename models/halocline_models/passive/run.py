"""A working folder in which models are built. Every step is kept there, so a run that is stopped can go on."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress

from halocline.arrays import Bools
from halocline.classify.classifier import SOURCES, Classifier
from halocline.classify.model import description
from halocline_models.cache import key
from halocline_models.device import choose
from halocline_models.export import write_onnx
from halocline_models.passive.calibration import CalibratedNetwork
from halocline_models.passive.examples import Examples, examples
from halocline_models.passive.recordings import LabelledFile, folds
from halocline_models.passive.training import PassiveRecipe, fit

FOLDS = 4
RUN_ROWS = 60
"""Neighbouring rows come from one scene, so they are set aside in runs of this many: about four scenes."""
CALIBRATION_EVERY = 12
"""One example in this many is kept from training, to fit the temperature and the novelty gate."""


class TrainingRun:
    def __init__(
        self,
        folder: Path,
        recordings: Sequence[LabelledFile],
        recipe: PassiveRecipe,
        device: str,
        progress: Progress,
        jobs: int | None = 1,
    ) -> None:
        self._device = choose(device)
        self._jobs = jobs
        self._recordings = recordings
        self.recipe = recipe
        self.progress = progress
        self.folds = folds(recordings, FOLDS)
        data = [(each.path.name, each.label, each.site, each.path.stat().st_size) for each in recordings]
        self._examples_folder = folder / f"examples-{key(data, recipe.seed)}"
        self.folder = folder / f"models-{key(data, recipe)}"

    @cached_property
    def examples(self) -> Examples:
        recipe = self.recipe
        return examples(self._examples_folder, self.folds, recipe.scenes, recipe.seed, self._jobs, self.progress)

    def build(self, without_fold: int | None = None, without_family: str | None = None) -> dict[str, Path]:
        """Both models, by source, trained on all but one fold's sites and one family of source if those are given."""
        name = "all" if without_fold is None else f"without-fold-{without_fold}"
        folder = self.folder / (f"{name}-{without_family}" if without_family else name)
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
        planes = getattr(self.examples, source)
        labels = self.examples.label
        aside = np.arange(len(rows)) // RUN_ROWS % CALIBRATION_EVERY == 0
        train = rows & ~aside
        held = rows & aside
        task = self.progress.add_task(f"Training {source} ({path.parent.name})", total=self.recipe.epochs)
        advance = partial(self.progress.advance, task)
        network = fit(source, planes, labels, train, self.recipe, path.with_suffix(".pt"), self._device, advance)
        metadata = description(source) | {"training": asdict(self.recipe) | {"recordings": len(self._recordings)}}
        sample = torch.from_numpy(planes[held][:64]).float()
        write_onnx(CalibratedNetwork(source, network, planes[held], labels[held]), sample, metadata, path)
