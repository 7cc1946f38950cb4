"""Fits one network, an epoch at a time, and can take up again from the last one finished."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from halocline.arrays import Bools, Floats, Ints
from halocline_models.betl import Network
from halocline_models.passive.networks import NETWORKS


@dataclass(frozen=True)
class Schedule:
    batch: int
    rate: float
    weight_decay: float
    smoothing: float
    augment: bool
    decay: Callable[[float, int], float]
    """The share of `rate` to use, given the epochs done (with a fraction) and the epochs in all."""


SCHEDULES = {
    "cosine": Schedule(
        256,
        5e-3,
        0.05,
        0.02,
        True,
        lambda done, total: min(4 * done + 0.02, 1) * (1 + math.cos(math.pi * done / total)) / 2,
    ),
    "paper": Schedule(35, 0.01, 0.0, 0.0, False, lambda done, _: 0.75 ** (done // 4)),  # Section 3.3
}


@dataclass(frozen=True)
class Recipe:
    """Everything that decides the weights, but for the recordings."""

    scenes: int = 16_000
    epochs: int = 12
    seed: int = 0
    network: str = "compact"
    schedule: str = "cosine"


def fit(
    source: str,
    planes: Floats,
    labels: Ints,
    used: Bools,
    recipe: Recipe,
    checkpoint: Path,
    device: str,
    advance: Callable[[], None],
) -> Network:
    """Learns from the `used` examples. They are not copied out, as they may fill half of the memory."""
    schedule = SCHEDULES[recipe.schedule]
    torch.manual_seed(recipe.seed)
    network = NETWORKS[recipe.network](source, *planes.shape[1:]).to(device)
    optimiser = torch.optim.AdamW(network.parameters(), schedule.rate, weight_decay=schedule.weight_decay, fused=True)
    done = 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint, device)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    inputs, targets, chosen = map(torch.from_numpy, (planes, labels, used.nonzero()[0]))
    for epoch in range(recipe.epochs):
        if epoch >= done:
            torch.manual_seed(recipe.seed * 1000 + epoch)  # so that a resumed run gives the same weights
            batches = chosen[torch.randperm(len(chosen))].tensor_split(math.ceil(len(chosen) / schedule.batch))
            for step, rows in enumerate(batches):
                optimiser.param_groups[0]["lr"] = schedule.rate * schedule.decay(
                    epoch + step / len(batches), recipe.epochs
                )
                batch = inputs[rows].to(device).float()
                scores = network.opinions(retuned(batch) if schedule.augment else batch)
                wanted = targets[rows, None].to(device).expand(-1, network.members)
                loss = nn.functional.cross_entropy(scores, wanted, label_smoothing=schedule.smoothing)
                optimiser.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimiser.step()
            draft = checkpoint.with_suffix(".part")
            torch.save((epoch + 1, network.state_dict(), optimiser.state_dict()), draft)
            draft.replace(checkpoint)
        advance()
    return network.cpu().eval()


def retuned(planes: Tensor) -> Tensor:
    """Slides the planes a few cells along frequency, as if every machine ran a little faster or slower."""
    cells = planes.shape[-1]
    return planes[..., (torch.arange(cells) + int(torch.randint(-4, 5, ()))).clamp(0, cells - 1)]
