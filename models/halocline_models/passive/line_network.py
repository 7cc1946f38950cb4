"""The line network, which says of each of a contact's lines whether a ship or a vehicle makes it."""

import torch
from torch import Tensor, nn

from halocline.arrays import Floats, Ints
from halocline.narrowband.features import FEATURES
from halocline_models.passive.line_scenes import NO_LINE

WIDTH = 64
LAYERS = 3
BATCH = 128


class LineNetwork(nn.Module):
    """Each line's state is updated from its kin's, its neighbours' in frequency, and that of all the lines."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.Linear(len(FEATURES), WIDTH), nn.ReLU())
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(5 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)) for _ in range(LAYERS)
        )
        self.last = nn.Linear(WIDTH, 3)

    def logits(self, inputs: Tensor) -> Tensor:
        """Shape (contacts, lines, 3)."""
        features, kin = inputs[..., : len(FEATURES)], inputs[..., len(FEATURES) :]
        present = features[..., [FEATURES.index("present")]]
        octave = features[..., [FEATURES.index("octave")]]
        everyone = present.mT.expand_as(kin)
        near = everyone * torch.exp(-8 * abs(octave - octave.mT))
        means = [links / links.sum(dim=2, keepdim=True).clamp(min=1) for links in (kin, near, everyone)]
        state: Tensor = self.first(features)
        for layer in self.layers:
            most = (state.relu() * present).amax(dim=1, keepdim=True).expand_as(state)
            state = state + layer(torch.cat([state, most, *(mean @ state for mean in means)], dim=2))
        logits: Tensor = self.last(state)
        return logits

    def forward(self, inputs: Tensor) -> Tensor:
        return self.logits(inputs).softmax(dim=2)


def fit(inputs: Floats, labels: Ints, epochs: int, seed: int, device: str) -> LineNetwork:
    """From inputs (examples, lines, columns) and labels (examples, lines)."""
    torch.manual_seed(seed)
    network = LineNetwork().to(device)
    given, wanted = torch.from_numpy(inputs), torch.from_numpy(labels)
    counts = (wanted != NO_LINE).sum(dim=1)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=epochs * -(-len(counts) // BATCH))
    for _ in range(epochs):
        noisy_counts = counts * torch.exp(0.3 * torch.randn(len(counts)))
        batches = torch.split(torch.argsort(noisy_counts), BATCH)  # of like length, so that little padding is computed
        for number in torch.randperm(len(batches)).tolist():
            rows = batches[number]
            most = int(counts[rows].max())
            logits = network.logits(given[rows, :most, : len(FEATURES) + most].to(device).float())
            owners = wanted[rows, :most].to(device)
            losses = nn.functional.cross_entropy(logits.mT, owners, ignore_index=NO_LINE, reduction="none")
            optimiser.zero_grad()
            # A contact with many lines counts for more, but not in proportion.
            (losses.sum(dim=1) / counts[rows].to(device) ** 0.75).mean().backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            schedule.step()
    return network.cpu().eval()
