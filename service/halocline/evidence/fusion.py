"""DVE-NDS as published (Eqs. 15 to 29), for any number of contacts and sources. field.py builds on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from halocline.arrays import Bools, Floats, Ints
from halocline.errors import InputError
from halocline.evidence.masses import (
    ROUNDING,
    UNCERTAIN,
    VACUOUS,
    dempster,
    deng_entropy,
    jousselme_distance,
    negation,
    shares,
)
from halocline.evidence.method import Method
from halocline.picture import LABELS, Label


@dataclass(frozen=True, repr=False)
class Fusion:
    """The belief, and each step on the way, which is worked out when it is first asked for.

    Shapes are given for one contact; with many, their axes come first. A step has an entry for each source.
    """

    method: Method
    masses: Floats
    """Shape (sources, 3)."""
    used: Bools
    replaceable: Bools | bool = True

    def __repr__(self) -> str:
        return f"Fusion(belief={self.belief!r}, conflict={self.conflict!r}, replaced={self.replaced!r})"

    @cached_property
    def deng_entropy(self) -> Floats:
        """Eq. 15."""
        return deng_entropy(self.masses)

    @cached_property
    def negation_entropy(self) -> Floats:
        """Eq. 16."""
        return deng_entropy(negation(self.masses))

    @cached_property
    def quality_weights(self) -> Floats:
        """Eqs. 17 and 18."""
        gamma = self.method.gamma
        uncertainty = gamma * np.exp(self.deng_entropy) + (1 - gamma) * np.exp(self.negation_entropy)
        return shares(self.used / uncertainty)

    @cached_property
    def consensus_weights(self) -> Floats:
        """By agreement with the others (Eqs. 21 and 22). A source's similarity to itself is 1, and is taken out."""
        similarity = 1 - jousselme_distance(self.masses[..., :, None, :], self.masses[..., None, :, :])
        agreement = np.vecdot(similarity, self.used[..., None, :]) - 1
        return shares(self.used * np.maximum(agreement, ROUNDING))

    @cached_property
    def weights(self) -> Floats:
        """Eq. 23."""
        return shares(self.quality_weights * self.consensus_weights)

    @cached_property
    def average(self) -> Floats:
        """One mass (Eq. 24)."""
        return (self.weights[..., None, :] @ self.masses)[..., 0, :]

    @cached_property
    def distances(self) -> Floats:
        return jousselme_distance(self.masses, self.average[..., None, :])

    @cached_property
    def mean_distance(self) -> Floats:
        """One number (Eq. 26)."""
        mean: Floats = np.vecdot(self.distances, shares(self.used * 1.0))
        return mean

    @cached_property
    def replaced(self) -> Bools:
        """A source that lies further from the average than the sources do on the mean is replaced by it."""
        candidates: Bools = self.used & self.replaceable & self.method.correct
        if not candidates.any():
            return candidates
        return candidates & (self.distances > self.mean_distance[..., None] + ROUNDING)

    @cached_property
    def corrected(self) -> Floats:
        """Eq. 27. A source that is not used is vacuous, and so changes nothing in Dempster's rule."""
        masses = np.where(self.used[..., None], self.masses, VACUOUS)
        if not self.replaced.any():
            return masses
        return np.where(self.replaced[..., None], self.average[..., None, :], masses)

    @cached_property
    def _combined(self) -> tuple[Floats, Floats]:
        return dempster(self.corrected)

    @cached_property
    def belief(self) -> Floats:
        """Eq. 28."""
        return self._combined[0]

    @cached_property
    def conflict(self) -> Floats:
        """K of Eq. 29."""
        return self._combined[1]

    @property
    def dempster(self) -> Floats:
        """The belief by Dempster's rule alone."""
        return dempster(self.masses)[0]

    def labels(self, before: Ints | int = UNCERTAIN) -> Ints:
        """Indices into `LABELS`: the largest mass. The paper's label does not depend on the one `before`."""
        return np.asarray(self.belief.argmax(axis=-1))

    @property
    def label(self) -> Label:
        """That of a single contact."""
        if self.conflict.size != 1:
            raise InputError(f"These are {self.conflict.size} contacts. Use `labels()` for an index of each.")
        return LABELS[int(self.labels().item())]


def dve_nds(masses: Floats, used: Bools, method: Method) -> Fusion:
    """Fuses the sources that are `used`. `masses` has the shape (..., sources, 3)."""
    return Fusion(method, masses, used)
