"""The networks. Each turns planes over frequency into an embedding, and that into three scores."""

import torch
from torch import Tensor, nn

from halocline.picture import LABELS
from halocline_models.betl import Network

EMBEDDING = 48


class _Compact(nn.Module):
    """Convolutions along frequency, pooled over the whole band so that a pattern counts wherever it lies.

    A learned offset at each place lets it still matter whether a line is at 60 Hz or at 6 kHz.
    """

    def __init__(self, planes: int, cells: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        stages = [
            nn.Sequential(nn.Conv2d(before, after, (1, 5), (1, 2), (0, 2), bias=False), nn.BatchNorm2d(after))
            for before, after in zip((planes, *widths), widths, strict=False)
        ]
        self.first, self.rest = stages[0], nn.ModuleList(stages[1:])
        self.place = nn.Parameter(torch.zeros(1, widths[0], 1, 16))
        self.cells = cells
        self.mix = nn.Sequential(nn.Dropout(0.15), nn.Linear(2 * widths[-1], EMBEDDING), nn.ReLU())

    def forward(self, planes: Tensor) -> Tensor:
        place = nn.functional.interpolate(self.place, (1, self.cells // 2), mode="bilinear")
        signal = (self.first(planes[:, :, None].contiguous(memory_format=torch.channels_last)) + place).relu()
        for stage in self.rest:
            signal = stage(signal).relu()
        embedding: Tensor = self.mix(torch.cat([signal.mean((2, 3)), signal.amax((2, 3))], 1))
        return embedding


def compact(source: str, planes: int, cells: int) -> Network:
    widths = (16, 32, 32, 48, 64) if source == "lofar" else (16, 16, 32, 32)
    return Network(_Compact(planes, cells, widths), nn.Linear(EMBEDDING, len(LABELS)))


def paper(source: str, planes: int, cells: int) -> Network:
    """Table 2. It reads the planes as one image in place of a rendered plot, and pads because that image is so low."""
    layers: list[nn.Module] = [nn.Unflatten(1, (1, planes))]
    for before, after in ((1, 32), (32, 64), (64, 128)):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2, ceil_mode=True)]
        planes, cells = (planes + 1) // 2, (cells + 1) // 2
    return Network(
        nn.Sequential(*layers, nn.Flatten(), nn.Linear(128 * planes * cells, 128), nn.ReLU()),
        nn.Linear(128, len(LABELS)),
    )


NETWORKS = {"compact": compact, "paper": paper}
