"""A working folder in which models are built. Every step is kept there, so a run that is stopped can go on."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress

from halocline.classify import lines
from halocline.classify.classifier import SOURCES, Classifier
from halocline.classify.model import description
from halocline_models.cache import key
from halocline_models.device import choose
from halocline_models.export import write_onnx
from halocline_models.passive import line_network
from halocline_models.passive.calibration import CalibratedNetwork
from halocline_models.passive.examples import Examples, Render, Table, line_rows, rendered, spectrum_rows
from halocline_models.passive.networks import FOLDS
from halocline_models.passive.recordings import LabelledFile, folds
from halocline_models.passive.training import PassiveRecipe, fit

RUN_ROWS = 60
"""Neighbouring rows come from one scene, so they are set aside in runs of this many: a few scenes."""
CALIBRATION_EVERY = 24
"""One example in this many is kept from training, to fit the temperature."""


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
        data = [(each.path.name, each.label, each.in_air, each.site, each.path.stat().st_size) for each in recordings]
        self._examples_folder = folder / f"examples-{key(data, recipe.seed)}"
        self.folder = folder / f"models-{key(data, recipe)}"

    @cached_property
    def examples(self) -> Examples:
        table = self._rendered(spectrum_rows)
        return Examples(*(table[field.name] for field in fields(Examples)))

    @cached_property
    def line_examples(self) -> Table:
        return self._rendered(line_rows)

    def build(self, without_fold: int | None = None, without_family: str | None = None) -> dict[str, Path]:
        """The models, by source. None has learnt from that fold's sites, nor LOFAR and DEMON from that family."""
        name = "all" if without_fold is None else f"without-fold-{without_fold}"
        folder = self.folder / (f"{name}-{without_family}" if without_family else name)
        paths = {source: folder / f"{source}.onnx" for source in SOURCES}
        for source, path in paths.items():
            if not path.exists():
                self._build(source, without_fold, without_family, path)
        paths["lines"] = self.folder / name / "lines.onnx"
        if not paths["lines"].exists():
            self._build_lines(without_fold, paths["lines"])
        return paths

    def classifier(self, without_fold: int | None = None, without_family: str | None = None) -> Classifier:
        paths = self.build(without_fold, without_family)
        return Classifier("cpu", paths["lofar"], paths["demon"], lines=paths["lines"])

    def _rendered(self, render: Render) -> Table:
        scenes, seed = self.recipe.scenes, self.recipe.seed
        return rendered(render, self._examples_folder, self.folds, scenes, seed, self._jobs, self.progress)

    def _build(self, source: str, without_fold: int | None, without_family: str | None, path: Path) -> None:
        planes = getattr(self.examples, source)
        labels = self.examples.label
        row_folds = self.examples.shard % FOLDS
        rows = row_folds != without_fold
        if without_family:
            rows &= np.char.find(self.examples.families, without_family) < 0
        aside = np.arange(len(rows)) // RUN_ROWS % CALIBRATION_EVERY == 0

        # The whole compact network has a member that never heard the fold, so no other need be trained.
        reused = self.recipe.network == "compact" and not without_family
        checkpoint = (self.folder / "all" / path.name if reused else path).with_suffix(".pt")
        task = self.progress.add_task(f"Training {source} ({path.parent.name})", total=self.recipe.epochs)
        advance = partial(self.progress.advance, task)
        train = ~aside if reused else rows & ~aside
        network = fit(source, planes, labels, train, row_folds, self.recipe, checkpoint, self._device, advance)
        if without_fold is not None and network.members > 1:
            network = network.alone(without_fold)

        held = rows & aside
        metadata = description(source) | {"training": asdict(self.recipe) | {"recordings": len(self._recordings)}}
        sample = torch.from_numpy(planes[held][:64]).float()
        write_onnx(CalibratedNetwork(source, network, planes[held], labels[held]), sample, metadata, path)

    def _build_lines(self, without_fold: int | None, path: Path) -> None:
        table = self.line_examples[self.line_examples["shard"] % FOLDS != without_fold]
        inputs, labels = (np.ascontiguousarray(table[name]) for name in ("inputs", "labels"))
        network = line_network.fit(inputs, labels, 2 * self.recipe.epochs, self.recipe.seed, self._device)
        write_onnx(network, torch.from_numpy(inputs[:64]).float(), lines.DESCRIPTION, path)
