"""Balanced ensemble transfer learning (BETL), for any network that is a body and a linear head.

Stage one fine-tunes all of it on the examples as they come. Stage two freezes the body, tunes a copy of the head on
each of T balanced subsets, and averages the weights of the heads that do best on validation data.

There are two departures from the paper.

- Its Section 3.2.1 gives stage one only as many examples as a balanced subset has (240 of 493). Here it takes all of
  them. Stage one is then the paper's DTL baseline itself, and a very rare class does not leave the body untrained.
- A body that is trained so fits its examples with almost no loss, which leaves a copy of its head no gradient. So each
  copy is first scaled down. That changes none of its answers, but makes it unsure enough to learn from the subset.
"""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor, nn

from halocline.arrays import Ints

Augment = Callable[[Tensor], Tensor]

MOMENTUM = 0.9
"""Of SGD: the usual value."""
WARM_UP_PARTS = 10
"""The rate rises over one part in this many of the steps."""
SHRINK = 0.3
"""The factor on the weights of each copy of the head. Anything from 0.1 to 0.3 scores alike on simulated echoes."""


class Network(nn.Module):
    def __init__(self, body: nn.Module, head: nn.Linear) -> None:
        super().__init__()
        self.body = body
        self.head = head

    def forward(self, inputs: Tensor) -> Tensor:
        scores: Tensor = self.head(self.body(inputs))
        return scores


class Labelled(NamedTuple):
    inputs: Tensor
    labels: Tensor

    def rows(self, rows: Ints | Tensor) -> "Labelled":
        return Labelled(self.inputs[rows], self.labels[rows])


@dataclass(frozen=True)
class Tuning:
    """The defaults are the paper's (Section 3.2.3), but for the cosine decay, of which it says nothing."""

    epochs: int = 5
    batch: int = 16
    body_rate: float = 0.01
    head_rate: float = 0.1
    balanced_epochs: int = 10
    """Twice the paper's, as the decay halves the mean rate."""
    balanced_rate: float = 0.01
    weight_decay: float = 0.001
    optimiser: Literal["sgd", "adamw"] = "sgd"
    """Of stage one. Stage two always uses SGD."""
    keep: float = 0.6
    """ρ, the share of the heads that is kept."""
    seed: int = 0


@dataclass(frozen=True)
class Pool:
    """The T + 1 heads, best first."""

    heads: list[nn.Linear]

    def kept(self, keep: float) -> int:
        """⌊ρ (T + 1)⌋ (Eq. 12), and at least one."""
        return max(math.floor(keep * len(self.heads) + 1e-9), 1)

    def averaged(self, keep: float) -> nn.Linear:
        """The mean of the kept heads' weights (Eq. 13)."""
        states = [head.state_dict() for head in self.heads[: self.kept(keep)]]
        head = copy.deepcopy(self.heads[0])
        head.load_state_dict({name: torch.stack([state[name] for state in states]).mean(0) for name in states[0]})
        return head


def betl(
    network: Network, train: Labelled, validation: Labelled, tuning: Tuning, augment: Augment | None = None
) -> Network:
    """Both stages. The network given is left as stage one made it; the one returned shares its body."""
    fine_tune(network, train, tuning, augment)
    return Network(network.body, balanced_heads(network, train, validation, tuning).averaged(tuning.keep)).eval()


def fine_tune(
    network: Network, train: Labelled, tuning: Tuning, augment: Augment | None = None, resample: bool = False
) -> None:
    """Stage one, which alone is the paper's DTL. With `resample` each class is drawn equally often: its DTL-RS."""
    torch.manual_seed(tuning.seed)
    groups = [
        {"params": network.body.parameters(), "lr": tuning.body_rate},
        {"params": network.head.parameters(), "lr": tuning.head_rate},
    ]
    optimiser = (
        torch.optim.SGD(groups, momentum=MOMENTUM, weight_decay=tuning.weight_decay, fused=True)
        if tuning.optimiser == "sgd"
        else torch.optim.AdamW(groups, weight_decay=tuning.weight_decay, fused=True)
    )
    count = len(train.labels)  # not the balanced subset's size: see the top of this file
    odds = 1 / train.labels.bincount()[train.labels]
    orders = [odds.multinomial(count, True) if resample else torch.randperm(count) for _ in range(tuning.epochs)]
    _descend(network, train, orders, tuning.batch, optimiser, augment)


def balanced_heads(network: Network, train: Labelled, validation: Labelled, tuning: Tuning) -> Pool:
    """Stage two. The heads are ranked by the mean of their places in G-mean and in accuracy on `validation`."""
    torch.manual_seed(tuning.seed)
    features = Labelled(outputs(network.body, train.inputs), train.labels)
    heads = []
    for subset in balanced_subsets(train.labels):
        head = copy.deepcopy(network.head)
        head.load_state_dict({name: SHRINK * value for name, value in head.state_dict().items()})
        optimiser = torch.optim.SGD(head.parameters(), tuning.balanced_rate, MOMENTUM, weight_decay=tuning.weight_decay)
        orders = [subset[torch.randperm(len(subset))] for _ in range(tuning.balanced_epochs)]
        _descend(head, features, orders, tuning.batch, optimiser, None)
        heads.append(head)
    heads.append(network.head)  # last, so that it loses a tie

    held = outputs(network.body, validation.inputs)
    truth = validation.labels.numpy()
    guesses = [outputs(head, held).argmax(1).numpy() for head in heads]
    scores = np.array([[g_mean(truth, guess), np.mean(truth == guess)] for guess in guesses])
    places = rankdata(-scores, axis=0).mean(axis=1)
    return Pool([heads[index] for index in np.argsort(places, kind="stable")])


def balanced_subsets(labels: Tensor) -> Iterator[Tensor]:
    """T = ⌊IR⌋ sets of rows (Eq. 21), each with as many of every class as the rarest has.

    No row is used again until the rest of its class has been.
    """
    classes = [(labels == label).nonzero()[:, 0] for label in torch.arange(int(labels.max()) + 1)]
    classes = [rows[torch.randperm(len(rows))] for rows in classes if len(rows)]
    fewest = min(map(len, classes))
    for turn in range(max(map(len, classes)) // fewest):
        yield torch.cat([rows[(turn * fewest + torch.arange(fewest)) % len(rows)] for rows in classes])


def g_mean(truth: Ints, guesses: Ints) -> float:
    """The geometric mean of each class's recall, which is Eq. 14 for two classes."""
    recalls = [np.mean(guesses[truth == label] == label) for label in np.unique(truth)]
    return float(np.prod(recalls) ** (1 / len(recalls)))


@torch.no_grad()
def outputs(module: nn.Module, inputs: Tensor, batch: int = 32) -> Tensor:
    """Runs a module in evaluation mode, on its own device, and brings the result back."""
    device = next(module.eval().parameters()).device
    return torch.cat([module(part.to(device).float()).cpu() for part in torch.split(inputs, batch)])


def _descend(
    module: nn.Module,
    data: Labelled,
    orders: list[Tensor],
    batch: int,
    optimiser: torch.optim.Optimizer,
    augment: Augment | None,
) -> None:
    batches = [rows for order in orders for rows in order.tensor_split(max(round(len(order) / batch), 1))]
    schedule = cosine(optimiser, len(batches))
    device = next(module.train().parameters()).device
    for rows in batches:
        inputs, labels = data.rows(rows)
        inputs = augment(inputs.float()) if augment else inputs.float()
        loss = nn.functional.cross_entropy(module(inputs.to(device)), labels.to(device))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
    module.eval()


def cosine(optimiser: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LRScheduler:
    """Rises over the first tenth of the steps, and falls to nothing along a cosine."""

    def share(step: int) -> float:
        warm_up = min(WARM_UP_PARTS * (step + 1) / steps, 1)
        return warm_up * (1 + math.cos(math.pi * step / steps)) / 2

    return torch.optim.lr_scheduler.LambdaLR(optimiser, share)
