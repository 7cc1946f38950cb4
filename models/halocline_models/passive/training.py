"""Fits one network, an epoch at a time, and can take up again from the last one finished."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from halocline.arrays import Bools, Floats, Ints
from halocline.atomic import atomic_write
from halocline_models.passive.networks import NETWORKS, Ensemble

IGNORED = -100
"""The label that torch's cross-entropy passes over."""
RETUNED_CELLS = 6
"""5% of a high frequency, in LOFAR."""


@dataclass(frozen=True)
class Schedule:
    batch: int
    rate: float
    weight_decay: float
    smoothing: float
    augment: bool
    decay: Callable[[float, int], float]
    """The share of `rate` to use, given the epochs done (with a fraction) and the epochs in all."""


def _cosine(done: float, total: int) -> float:
    """Rises from 2% over the first quarter of an epoch, and falls to nothing along a cosine."""
    warm_up = min(4 * done + 0.02, 1)
    return warm_up * (1 + math.cos(math.pi * done / total)) / 2


def _stepped(done: float, total: int) -> float:
    """Falls by a quarter every four epochs (the paper's Section 3.3)."""
    return math.pow(0.75, done // 4)


SCHEDULES = {
    "cosine": Schedule(batch=256, rate=4e-3, weight_decay=0.05, smoothing=0.02, augment=True, decay=_cosine),
    "paper": Schedule(batch=35, rate=0.01, weight_decay=0.0, smoothing=0.0, augment=False, decay=_stepped),
}


@dataclass(frozen=True)
class PassiveRecipe:
    """Everything that decides the weights, but for the recordings."""

    scenes: int = 10_000
    epochs: int = 10
    seed: int = 0
    network: str = "compact"
    schedule: str = "cosine"


def fit(
    source: str,
    planes: Floats,
    labels: Ints,
    used: Bools,
    folds: Ints,
    recipe: PassiveRecipe,
    checkpoint: Path,
    device: str,
    advance: Callable[[], None],
) -> Ensemble:
    """Learns from the `used` examples. They are not copied out, as they may fill half of the memory.

    Of several members, each leaves out the examples of its own fold.
    """
    schedule = SCHEDULES[recipe.schedule]
    torch.manual_seed(recipe.seed)
    network = NETWORKS[recipe.network](source, *planes.shape[1:]).to(device)
    optimiser = torch.optim.AdamW(network.parameters(), schedule.rate, weight_decay=schedule.weight_decay, fused=True)
    done = 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint, device)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    left_out = (folds[:, None] == np.arange(network.members)) & (network.members > 1)
    by_member = np.where(left_out, IGNORED, labels[:, None])
    inputs, targets, chosen = map(torch.from_numpy, (planes, by_member, used.nonzero()[0]))
    for epoch in range(recipe.epochs):
        if epoch >= done:
            torch.manual_seed(recipe.seed * 1000 + epoch)  # so that a resumed run gives the same weights
            batches = chosen[torch.randperm(len(chosen))].tensor_split(math.ceil(len(chosen) / schedule.batch))
            for step, rows in enumerate(batches):
                share = schedule.decay(epoch + step / len(batches), recipe.epochs)
                optimiser.param_groups[0]["lr"] = schedule.rate * share
                batch = inputs[rows].to(device).float()
                scores = network.opinions(retuned(batch) if schedule.augment else batch)
                wanted = targets[rows].to(device)
                loss = nn.functional.cross_entropy(scores, wanted, label_smoothing=schedule.smoothing)
                optimiser.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimiser.step()
            with atomic_write(checkpoint) as draft:
                torch.save((epoch + 1, network.state_dict(), optimiser.state_dict()), draft)
        advance()
    return network.cpu().eval()


def retuned(planes: Tensor) -> Tensor:
    """Slides the planes a few cells along frequency, as if every machine ran a little faster or slower."""
    cells = planes.shape[-1]
    shift = int(torch.randint(-RETUNED_CELLS, RETUNED_CELLS + 1, ()))
    return planes[..., (torch.arange(cells, device=planes.device) + shift).clamp(0, cells - 1)]
