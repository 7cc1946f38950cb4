"""From a fitted network's scores to masses that can be trusted."""

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor, nn

from halocline.arrays import Floats, Ints
from halocline_models.betl import Network

CHANCE = {"lofar": (0.0, 0.0), "demon": (0.5, 0.9)}
"""Surface and underwater get mass only for their probability above this.

Many ships show no beat, so a flat DEMON must say nothing, although most flat ones in training are vehicles. An
engine's lines beat against each other as a motor's do, so DEMON must be very sure to say underwater."""
ODDS = {"lofar": (4.0, 2.0, 1.0), "demon": (1.0, 1.0, 1.0)}
"""Training has much sound that is faint or no craft's, and a contact is likelier a craft, most of all a ship.

Only one source may count that. Cross-validation chose these, to miss about as many ships as it invents."""

TEMPERATURES = (0.3, 5.0)
"""The bounds of the fit. Examples that are all classed right would drive it to zero."""


class CalibratedNetwork(nn.Module):
    """A network with its temperature and the prior odds of the classes."""

    def __init__(self, source: str, network: Network, planes: Floats, labels: Ints) -> None:
        super().__init__()
        self.network = network
        self.chance = nn.Buffer(torch.tensor(CHANCE[source]))
        self.odds = nn.Buffer(torch.tensor(ODDS[source]))
        with torch.no_grad():
            scores = torch.cat([network(part.float()) for part in torch.split(torch.from_numpy(planes), 256)])

        # Temperature scaling (Guo et al. 2017): T minimises the cross-entropy of softmax(scores / T).
        def loss(temperature: float) -> float:
            return float(nn.functional.cross_entropy(scores / temperature, torch.from_numpy(labels)))

        self.temperature = float(minimize_scalar(loss, bounds=TEMPERATURES).x)

    def forward(self, planes: Tensor) -> Tensor:
        probability = (self.network(planes) / self.temperature + self.odds.log()).softmax(1)
        # m(class) = max(p - CHANCE, 0) / (1 - CHANCE). The rest of the mass is uncertain.
        craft = (probability[:, :2] - self.chance).relu() / (1 - self.chance)
        return torch.cat([craft, (1 - craft.sum(1, keepdim=True)).relu()], 1)
