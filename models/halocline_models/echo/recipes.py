"""The methods that are compared. All of them learn from the same rows, and rank and calibrate on the same others."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from scipy.optimize import minimize
from sklearn.metrics import f1_score
from torch import Tensor, nn

from halocline.arrays import Floats, Ints
from halocline.sonar.matched_filter import Settings
from halocline_models.betl import Labelled, Network, Pool, Tuning, balanced_heads, fine_tune, g_mean, outputs
from halocline_models.echo import compact, litinn, resnet
from halocline_models.echo.data import NAMES

METHODS = {"dtl": "DTL", "dtl_rs": "DTL-RS", "betl": "BETL", "best": "Best"}
FUSED = ("mel", "spwvd")
VALIDATION_EVERY = 7
"""Of each class's rows to learn from, one in so many is kept for ranking and calibration."""


@dataclass(frozen=True)
class EchoRecipe:
    backbone: str
    images: tuple[str, ...] = FUSED
    """One is read as it is, and more are fused."""
    coder: litinn.AutoEncoderSize = field(default_factory=litinn.AutoEncoderSize)
    tuning: Tuning = field(default_factory=Tuning)
    members: int = 3
    """Small networks that `best` adds to the paper's."""
    member_epochs: int = compact.TUNING.epochs


def scaled(scale: str, backbone: str, epochs: int, seed: int) -> tuple[Settings, EchoRecipe]:
    """The paper gives no sizes, so its scale is ImageNet's images, and a Restormer as wide as is usual for fusion."""
    recipe = EchoRecipe(backbone, tuning=Tuning(epochs=epochs, seed=seed))
    if scale == "small":
        return Settings(), recipe
    coder = litinn.AutoEncoderSize(width=64, heads=8, blocks=4, couplings=3, steps=500, batch=8, patch=64, rate=1e-3)
    return Settings(rows=224, columns=224), replace(recipe, coder=coder)


class View(nn.Module):
    """From all of an echo's images, what a ResNet is shown."""

    def __init__(self, names: tuple[str, ...], coder: litinn.LitInn | None) -> None:
        super().__init__()
        self.channels = [NAMES.index(name) for name in names]
        self.coder = coder

    def forward(self, images: Tensor) -> Tensor:
        chosen = torch.stack([images[:, channel] for channel in self.channels], 1)
        return self.coder(chosen) if self.coder else chosen


class ProfileEnsemble(nn.Module):
    """Small networks on the range profile, which is the last image, with their scores averaged."""

    def __init__(self, members: list[Network]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, images: Tensor) -> Tensor:
        traces = compact.trace(images[:, -1])
        return torch.stack([member(traces) for member in self.members]).mean(0)


class Blend(nn.Module):
    """Probabilities from the scores of several models, each weighted as far as it helps on validation data.

    Classes count alike there, so how many echoes of each were collected does not become a prior.
    """

    def __init__(self, models: list[nn.Module], validation: Labelled) -> None:
        super().__init__()
        self.models = nn.ModuleList(models)
        scores = torch.stack([outputs(model, validation.inputs, 4) for model in models], -1).double()
        odds = 1 / validation.labels.bincount().double()
        even = np.full(len(models), 1 / len(models))

        def loss(weights: Floats) -> float:
            """Balanced cross-entropy + |w - even|² / N. The second term keeps few examples from moving w far."""
            cross_entropy = nn.functional.cross_entropy(scores @ torch.from_numpy(weights), validation.labels, odds)
            ridge = np.sum((weights - even) ** 2) / len(scores)
            return float(cross_entropy) + float(ridge)

        self.weights: list[float] = minimize(loss, even, bounds=[(0, None)] * len(models)).x.tolist()

    def forward(self, images: Tensor) -> Tensor:
        parts = [weight * model(images) for weight, model in zip(self.weights, self.models, strict=True)]
        return torch.stack(parts).sum(0).softmax(1)


class Experiment:
    """One recipe on the rows that it may learn from. Each step is taken when it is first needed, and once."""

    def __init__(self, data: Labelled, recipe: EchoRecipe, device: str = "cpu") -> None:
        self.recipe = recipe
        self._device = device
        self._classes = int(data.labels.max()) + 1
        order = torch.randperm(len(data.labels), generator=torch.Generator().manual_seed(recipe.tuning.seed))
        aside = torch.zeros(len(order), dtype=torch.bool)
        for label in range(self._classes):
            aside[order[data.labels[order] == label][::VALIDATION_EVERY]] = True
        self._data = data
        self._aside = aside

    @cached_property
    def view(self) -> View:
        view = View(self.recipe.images, None)
        if len(view.channels) > 1:
            singles = view(self._data.inputs[~self._aside]).flatten(0, 1)
            view.coder = litinn.fit(singles, self.recipe.coder, self._resnet(), self.recipe.tuning.seed)
        return view

    def shown(self, images: Tensor) -> Tensor:
        return outputs(self.view, images, 4) if self.view.coder else self.view.forward(images)

    @cached_property
    def stage_one(self) -> Network:
        return self._tuned(resample=False)

    @cached_property
    def resampled(self) -> Network:
        return self._tuned(resample=True)

    @cached_property
    def pool(self) -> Pool:
        return balanced_heads(self.stage_one, *self._split(self._viewed), self.recipe.tuning)

    @cached_property
    def best(self) -> Blend:
        """The paper's BETL, beside small networks that learn from the range profile, stretched and shifted."""
        traces = self._split(compact.trace(self._data.inputs[:, -1]))[0]
        members = []
        for number in range(self.recipe.members):
            tuning = replace(
                compact.TUNING, epochs=self.recipe.member_epochs, seed=100 * self.recipe.tuning.seed + number
            )
            members.append(compact.compact(self._classes, tuning.seed).to(self._device))
            fine_tune(members[-1], traces, tuning, compact.varied, resample=True)
        return Blend([self.model("betl"), ProfileEnsemble(members)], self._data.rows(self._aside))

    def model(self, method: str) -> nn.Module:
        """One of METHODS, from all of an echo's images to a score for each class."""
        if method == "best":
            return self.best
        if method == "betl":
            return nn.Sequential(self.view, self.stage_one.body, self.pool.averaged(self.recipe.tuning.keep))
        return nn.Sequential(self.view, self.stage_one if method == "dtl" else self.resampled)

    def probabilities(self, method: str, images: Tensor) -> Tensor:
        found = outputs(self.model(method), images, 8)
        return found if method == "best" else found.softmax(1)

    @cached_property
    def _viewed(self) -> Tensor:
        return self.shown(self._data.inputs)

    @cached_property
    def _weights(self) -> resnet.Weights:
        return resnet.weights(self.recipe.backbone)

    def _resnet(self) -> resnet.ResNet:
        return resnet.ResNet(self._weights).to(self._device)

    def _split(self, inputs: Tensor) -> tuple[Labelled, Labelled]:
        data = Labelled(inputs, self._data.labels)
        return data.rows(~self._aside), data.rows(self._aside)

    def _tuned(self, resample: bool) -> Network:
        train = self._split(self._viewed)[0]
        body = self._resnet()
        torch.manual_seed(self.recipe.tuning.seed)
        network = Network(body, nn.Linear(body.width, self._classes)).to(self._device)
        fine_tune(network, train, self.recipe.tuning, resample=resample)
        return network


def figures(truth: Ints, guesses: Ints) -> dict[str, float]:
    """Section 3.1."""
    return {
        "macro_f1": round(float(f1_score(truth, guesses, average="macro", zero_division=0)), 4),
        "g_mean": round(g_mean(truth, guesses), 4),
        "accuracy": round(float(np.mean(truth == guesses)), 4),
        "errors": int(np.sum(truth != guesses)),
    }
