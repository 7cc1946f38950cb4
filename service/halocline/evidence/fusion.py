"""DVE-NDS as published (Eqs. 15 to 29), for any number of contacts and sources. field.py builds on it."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Fusion:
    """The belief, and each step on the way. Shapes are given for one contact; with many, their axes come first."""

    method: Method
    masses: Floats
    """Shape (sources, 3). The next eight have the shape (sources,)."""
    used: Bools
    deng_entropy: Floats
    negation_entropy: Floats
    quality_weights: Floats
    consensus_weights: Floats
    weights: Floats
    distances: Floats
    replaced: Bools
    average: Floats
    mean_distance: Floats
    conflict: Floats
    """K of Eq. 29."""
    belief: Floats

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


def dve_nds(masses: Floats, used: Bools, method: Method, replaceable: Bools | bool = True) -> Fusion:
    """Fuses the sources that are `used`. `masses` has the shape (..., sources, 3)."""
    # Each source's weight by its own quality.
    own_entropy = deng_entropy(masses)  # Eq. 15
    negation_entropy = deng_entropy(negation(masses))  # Eq. 16
    uncertainty = method.gamma * np.exp(own_entropy) + (1 - method.gamma) * np.exp(negation_entropy)  # Eq. 17
    quality = shares(used / uncertainty)  # Eq. 18

    # Its weight by its agreement with the others. A source's similarity to itself is 1, and is taken out.
    similarity = 1 - jousselme_distance(masses[..., :, None, :], masses[..., None, :, :])  # Eq. 21
    agreement = np.vecdot(similarity, used[..., None, :]) - 1
    consensus = shares(used * np.maximum(agreement, ROUNDING))  # Eq. 22

    # A source that lies further from the weighted average than the sources do on the mean is replaced by it.
    weights = shares(quality * consensus)  # Eq. 23
    average = (weights[..., None, :] @ masses)[..., 0, :]  # Eq. 24
    distances = jousselme_distance(masses, average[..., None, :])
    mean_distance = np.vecdot(distances, shares(used * 1.0))  # Eq. 26
    replaced = used & (distances > mean_distance[..., None] + ROUNDING) & replaceable & method.correct

    belief, conflict = dempster(corrected(masses, used, replaced, average))  # Eqs. 28 and 29
    return Fusion(
        method=method,
        masses=masses,
        used=used,
        deng_entropy=own_entropy,
        negation_entropy=negation_entropy,
        quality_weights=quality,
        consensus_weights=consensus,
        weights=weights,
        distances=distances,
        replaced=replaced,
        average=average,
        mean_distance=mean_distance,
        conflict=conflict,
        belief=belief,
    )


def corrected(masses: Floats, used: Bools, replaced: Bools, average: Floats) -> Floats:
    """Eq. 27. A source that is not used is vacuous, and so changes nothing in Dempster's rule."""
    kept = np.where(used[..., None], masses, VACUOUS)
    return np.where(replaced[..., None], average[..., None, :], kept)
