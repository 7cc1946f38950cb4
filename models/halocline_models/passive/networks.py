"""The networks. Each turns planes over frequency into an embedding, and that into three scores."""

import copy
from itertools import pairwise

import torch
from torch import Tensor, nn

from halocline.picture import LABELS
from halocline_models.betl import Network

FOLDS = 4
"""A compact network has a member for each fold of the recordings, which learns from no label of that fold.

With so few recordings, each member learns quirks of its own about real sound. In their mean they cancel."""
WIDTHS = {"lofar": (48, 48, 64, 96, 128), "demon": (16, 24, 32, 48)}
"""Of a member's stages."""
EMBEDDING = 48
PLAIN_STAGES = 2
"""The first stages have the most cells, so a second convolution would cost the most there."""
CONTEXT_WIDTH = 96
"""In a stage so wide, each cell is also told of the whole band."""
PLACES = 16
"""The learned offset has so many knots along frequency."""
DROPOUT = 0.15


class Ensemble(Network):
    """The body is so many networks side by side, and the head takes the mean of their scores."""

    def __init__(self, body: nn.Module, width: int, members: int = 1) -> None:
        super().__init__(body, nn.Linear(members * width, len(LABELS), bias=False))
        self.members = members

    def opinions(self, planes: Tensor) -> Tensor:
        """Each member's own scores, shape (batch, 3, members). Trained on these, they stay independent."""
        embeddings, weights = (each.unflatten(1, (self.members, -1)) for each in (self.body(planes), self.head.weight))
        return self.members * torch.einsum("bme,cme->bcm", embeddings, weights)

    def alone(self, member: int) -> "Ensemble":
        """A copy whose scores are that one member's."""
        network = copy.deepcopy(self)
        shares = self.members * (torch.arange(self.members) == member)
        network.head.weight.data *= shares.repeat_interleave(self.head.in_features // self.members)
        return network


def _convolution(before: int, after: int, size: int, stride: int, groups: int) -> nn.Sequential:
    layer = nn.Conv2d(before, after, (1, size), (1, stride), (0, size // 2), groups=groups, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(after))


class _Residual(nn.Module):
    def __init__(self, width: int, groups: int) -> None:
        super().__init__()
        self.change = _convolution(width, width, 3, 1, groups)

    def forward(self, signal: Tensor) -> Tensor:
        changed: Tensor = signal + self.change(signal)
        return changed


class _Context(nn.Module):
    """Adds to every cell what the whole band holds: a tone means one thing alone, and another over an engine's comb."""

    def __init__(self, width: int, groups: int) -> None:
        super().__init__()
        self.summary = nn.Sequential(
            nn.Conv2d(2 * width, width, 1, groups=groups), nn.ReLU(), nn.Conv2d(width, width, 1, groups=groups)
        )

    def forward(self, signal: Tensor) -> Tensor:
        informed: Tensor = signal + self.summary(_pooled(signal))
        return informed


def _pooled(signal: Tensor) -> Tensor:
    """The mean and the greatest of each channel, side by side so that each stays in its member's group."""
    return torch.stack([signal.mean((2, 3)), signal.amax((2, 3))], 2).flatten(1)[..., None, None]


class _Compact(nn.Module):
    """Convolutions along frequency, pooled over the whole band so that a pattern counts wherever it lies.

    A learned offset at each place lets it still matter whether a line is at 60 Hz or at 6 kHz. Each member is one
    group of every convolution.
    """

    def __init__(self, planes: int, cells: int, members: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        widths = tuple(members * width for width in widths)
        self.first = _convolution(planes, widths[0], 5, 2, 1)
        self.rest = nn.ModuleList()
        for depth, (before, after) in enumerate(pairwise(widths), 1):
            self.rest.append(_convolution(before, after, 5, 2, members))
            if after >= members * CONTEXT_WIDTH:
                self.rest.append(_Context(after, members))
            if depth >= PLAIN_STAGES:
                self.rest.append(_Residual(after, members))
        self.place = nn.Parameter(torch.zeros(1, widths[0], 1, PLACES))
        self.cells = cells
        mix = nn.Conv2d(2 * widths[-1], members * EMBEDDING, 1, groups=members)
        self.mix = nn.Sequential(nn.Dropout(DROPOUT), mix, nn.ReLU(), nn.Flatten())

    def forward(self, planes: Tensor) -> Tensor:
        place = nn.functional.interpolate(self.place, (1, self.cells // 2), mode="bilinear")
        signal = (self.first(planes[:, :, None].contiguous(memory_format=torch.channels_last)) + place).relu()
        for stage in self.rest:
            signal = stage(signal).relu()
        embedding: Tensor = self.mix(_pooled(signal))
        return embedding


def compact(source: str, planes: int, cells: int) -> Ensemble:
    return Ensemble(_Compact(planes, cells, FOLDS, WIDTHS[source]), EMBEDDING, FOLDS)


def paper(source: str, planes: int, cells: int) -> Ensemble:
    """Table 2. It reads the planes as one image in place of a rendered plot, and pads because that image is so low."""
    layers: list[nn.Module] = [nn.Unflatten(1, (1, planes))]
    for before, after in ((1, 32), (32, 64), (64, 128)):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2, ceil_mode=True)]
        planes = (planes + 1) // 2
        cells = (cells + 1) // 2
    return Ensemble(nn.Sequential(*layers, nn.Flatten(), nn.Linear(128 * planes * cells, 128), nn.ReLU()), 128)


NETWORKS = {"compact": compact, "paper": paper}
