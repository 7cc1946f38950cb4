"""The paper's experiments on simulated echoes. Each fold of each run is kept, so a stopped evaluation goes on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import torch

from halocline.arrays import Floats, Ints
from halocline.simulator.echoes import Conditions
from halocline.sonar.matched_filter import Settings
from halocline_models.betl import Labelled, outputs
from halocline_models.cache import cached, key
from halocline_models.echo import data
from halocline_models.echo.recipes import FUSED, EchoRecipe, Experiment

SEAS = {
    "paper": Conditions(),
    "coloured": Conditions(noise="sea"),
    "clear": Conditions(snr_db=-10, srr_db=5),
}
"""The paper's levels in white noise; the same in the sea's own noise; and white noise with both 15 dB lower."""
KEEPS = (0.2, 0.4, 0.6, 0.8, 1.0)
SINGLES = ("stft", "cwt", "mel", "spwvd")


class Run(NamedTuple):
    sea: str
    ratio: str = "4.04"
    images: tuple[str, ...] = FUSED
    deep: bool = False
    """With the deeper backbone."""


@dataclass(frozen=True)
class Predictions:
    """A run's test folds, joined."""

    truth: Ints
    fold: Ints
    features: Floats
    """What the head reads. Each fold has a network of its own, so they compare only within a fold."""
    probabilities: dict[str, Floats]
    """By method, and for BETL also by ρ."""


def runs(sea: str) -> dict[str, list[Run]]:
    """What each table needs. All but the first are made in the one sea."""
    return {
        "methods": [Run(each) for each in SEAS],
        "imbalance": [Run(sea), Run(sea, "5.38")],
        "rho": [Run(sea)],
        "transforms": [*(Run(sea, images=(name,)) for name in SINGLES), Run(sea)],
        "separability": [Run(sea, ratio, images) for ratio in data.COUNTS for images in (("mel",), FUSED)],
        "depth": [Run(sea, images=("mel",)), Run(sea, images=("mel",), deep=True)],
    }


@dataclass(frozen=True)
class EchoEvaluation:
    work: Path
    recipe: EchoRecipe
    deep_backbone: str
    settings: Settings
    device: str
    folds: int = data.FOLDS
    """Only so many of the five are run."""

    def outcome(self, run: Run, advance: Callable[[], None]) -> Predictions:
        backbone = self.deep_backbone if run.deep else self.recipe.backbone
        recipe = replace(self.recipe, images=run.images, backbone=backbone)
        name = f"{run.sea}-{run.ratio}-{'-'.join(run.images)}-{key(run, recipe, self.settings)}"
        parts = []
        for fold in range(self.folds):
            parts.append(cached(self.work / f"{name}-{fold}.pickle", partial(self._fold, run, recipe, fold)))
            advance()
        joined = {name: torch.cat([part[name] for part in parts]).numpy() for name in parts[0]}
        return Predictions(joined.pop("truth"), joined.pop("fold"), joined.pop("features"), joined)

    def _fold(self, run: Run, recipe: EchoRecipe, fold: int) -> dict[str, torch.Tensor]:
        """The experiment is handed no row of the test fold, so nothing can be fitted on it."""
        echoes = _echoes(run.sea, run.ratio, self.settings, recipe.tuning.seed)
        rows, test = (echoes.rows(each) for each in data.folds(echoes.labels.numpy(), recipe.tuning.seed)[fold])
        experiment = Experiment(rows, recipe, self.device)
        features = outputs(experiment.stage_one.body, experiment.shown(test.inputs))
        heads = {"dtl": experiment.stage_one.head, "betl": experiment.pool.averaged(recipe.tuning.keep)}
        heads |= {str(keep): experiment.pool.averaged(keep) for keep in KEEPS}
        found = {name: outputs(head, features).softmax(1) for name, head in heads.items()}
        if run.images == FUSED:
            found |= {method: experiment.probabilities(method, test.inputs) for method in ("dtl_rs", "best")}
        return found | {"truth": test.labels, "fold": torch.full_like(test.labels, fold), "features": features}


@lru_cache(maxsize=2)
def _echoes(sea: str, ratio: str, settings: Settings, seed: int) -> Labelled:
    echoes = data.simulated(data.COUNTS[ratio], SEAS[sea], seed)
    return Labelled(echoes.images(settings, data.PAPER_PING), torch.from_numpy(echoes.truth))
