"""From a fitted network's scores to masses that can be trusted."""

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor, nn

from halocline.arrays import Floats, Ints
from halocline_models.betl import Network

FAMILIAR_SHARE = 0.999
"""Belief starts to move to uncertain where this share of the calibration examples lie nearer to their class."""
CHANCE = {"lofar": (0.0, 0.0), "demon": (0.5, 0.65)}
"""Surface and underwater get mass only for their probability above these.

Many ships show no beat, so a flat DEMON must say nothing, although most flat ones in training are vehicles."""
MOST = {"lofar": (1.0, 1.0), "demon": (1.0, 0.4)}
"""The largest masses. What DEMON knows of a vehicle's beat is all simulated, and a real diesel's can look the same."""
ODDS = {"lofar": (2.0, 1.0, 1.0), "demon": (1.0, 1.0, 1.0)}
"""The classes are equally common in training, and ships are the commonest at sea. Only one source may count that."""

TEMPERATURES = (0.3, 5.0)
"""The bounds of the fit. Examples that are all classed right would drive it to zero."""
RIDGE = 0.01
"""This share of the mean variance is added on every axis, so that an axis with none cannot rule the distance."""


class CalibratedNetwork(nn.Module):
    """A network with its temperature, and a gate that sends sound unlike any in training to uncertain.

    The gate is the Mahalanobis distance from the embedding to the nearest class.
    """

    def __init__(self, source: str, network: Network, planes: Floats, labels: Ints) -> None:
        super().__init__()
        self.network = network
        self.chance, self.most, self.odds = (nn.Buffer(torch.tensor(each[source])) for each in (CHANCE, MOST, ODDS))
        targets = torch.from_numpy(labels)
        with torch.no_grad():
            embedding = torch.cat([network.body(part.float()) for part in torch.split(torch.from_numpy(planes), 256)])
            scores = network.head(embedding)

        # Temperature scaling (Guo et al. 2017): T minimises the cross-entropy of softmax(scores / T).
        def loss(temperature: float) -> float:
            return float(nn.functional.cross_entropy(scores / temperature, targets))

        self.temperature = float(minimize_scalar(loss, bounds=TEMPERATURES).x)

        # With the covariance within classes Σ = V Λ Vᵀ, W = V Λ^-½ makes |(x - μ) W| the Mahalanobis distance.
        centres = torch.stack([embedding[targets == label].mean(0) for label in range(scores.shape[1])])
        scatter = (embedding - centres[targets]).T.cov().double()  # in single precision, dead units can stall eigh
        variances, axes = (each.float() for each in torch.linalg.eigh(scatter))
        variances = variances.clamp(min=0) + RIDGE * variances.mean() + 1e-9
        self.whiten = nn.Buffer(axes / variances.sqrt())
        self.centres = nn.Buffer(centres @ self.whiten)
        self.familiar = float(self._distance(embedding).quantile(FAMILIAR_SHARE)) + 1e-6

    def forward(self, planes: Tensor) -> Tensor:
        embedding = self.network.body(planes)
        probability = (self.network.head(embedding) / self.temperature + self.odds.log()).softmax(1)
        # Trust is 1 up to the familiar squared distance, and falls along a line to 0 at twice that.
        trust = (2 - self._distance(embedding) / self.familiar).clamp(0, 1)
        # m(class) = trust · MOST · max(p - CHANCE, 0) / (1 - CHANCE). The rest of the mass is uncertain.
        craft = trust[:, None] * self.most * (probability[:, :2] - self.chance).relu() / (1 - self.chance)
        return torch.cat([craft, (1 - craft.sum(1, keepdim=True)).relu()], 1)

    def _distance(self, embedding: Tensor) -> Tensor:
        """The squared Mahalanobis distance to the nearest class."""
        return ((embedding @ self.whiten)[:, None] - self.centres).square().sum(2).amin(1)
