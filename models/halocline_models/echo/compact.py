"""A small network that reads the power along range, and the changes to an echo that keep its class."""

import torch
from torch import Tensor, nn

from halocline_models.betl import Network, Tuning

CELLS = 4
"""Range cells kept for each column of the images: 12 cm each, by default."""
NOISE = 0.45
"""On the images' scale, the level that the strongest noise in a cell seldom passes."""
STRETCH, SHIFT = 0.2, 0.1
"""As shares of the clip. Another aspect or another size stretches an echo."""
FLUTTER = 0.04
TUNING = Tuning(epochs=60, batch=32, body_rate=5e-3, head_rate=5e-3, weight_decay=0.05, optimiser="adamw")


def trace(profile: Tensor) -> Tensor:
    """From the `profile` image (..., rows, columns), the strongest power in each range cell."""
    return torch.unflatten(profile, -2, (CELLS, -1)).amax(-2).mT.flatten(-2)


def varied(traces: Tensor) -> Tensor:
    """Stretches and shifts each trace. Cells are moved and not interpolated, so that every highlight stays sharp."""
    count, cells = traces.shape
    stretch, shift = 2 * torch.rand(2, count, 1) - 1
    places = (torch.arange(cells) - cells / 2) * (1 + STRETCH * stretch) + cells * (0.5 + SHIFT * shift)
    levels = traces + FLUTTER * torch.randn_like(traces)
    return torch.zeros_like(traces).scatter_reduce(1, places.long() % cells, levels, "amax")


class _Body(nn.Module):
    """Convolutions along range, pooled over the whole clip so that a pattern counts wherever it lies."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = [1, width, width, 2 * width, 2 * width, 3 * width, 3 * width]
        taps = [7, 5, 5, 5, 7, 7]
        self.stages = nn.Sequential()
        for before, after, size, stride in zip(widths, widths[1:], taps, [2, 2, 2, 2, 2, 1], strict=False):
            convolution = nn.Conv2d(before, after, (1, size), (1, stride), (0, size // 2), bias=False)
            self.stages.extend([convolution, nn.BatchNorm2d(after), nn.ReLU()])
        self.drop = nn.Dropout(0.2)

    def forward(self, traces: Tensor) -> Tensor:
        maps = self.stages((traces[:, None, None] - NOISE).relu())
        features: Tensor = self.drop(torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], 1))
        return features


def compact(classes: int, seed: int, width: int = 16) -> Network:
    torch.manual_seed(seed)
    return Network(_Body(width), nn.Linear(6 * width, classes))
