"""DVE-NDS (Eqs. 15 to 29), for any number of contacts and sources."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from halocline.arrays import Bools, Floats, Ints
from halocline.errors import InputError
from halocline.evidence.masses import (
    TINY,
    VACUOUS,
    dempster,
    deng_entropy,
    discount,
    jousselme_distance,
    lean,
    negation,
)
from halocline.evidence.method import Method, method_of
from halocline.picture import LABELS, Label, Profile

SURFACE, UNDERWATER, UNCERTAIN = range(3)

MAX_MASSES = 64
SUM_TOLERANCE = 0.02
"""Masses typed to two decimals may sum to 0.99 or 1.01."""
ROUNDING = 1e-9
"""A distance equal to the mean, within this, is kept. A mass so little below 0, as 1 - 0.8 - 0.2 is, counts as 0."""
MUTE = 0.9
"""A source with so much of its mass on uncertain has nothing to say."""
OPINION = 0.1
"""A source that leans less than this stands against nobody."""
DOUBT = (0.45, 1.0)
"""Between these conflicts the belief goes over to uncertain. Below, one side is weak and Dempster's rule is fair."""
WARY = 0.75
"""Such conflict also raises the bar for surface, by this share of itself: that label says there is nothing to see."""


@dataclass(frozen=True, slots=True)
class Fusion:
    """The working. Shapes are given for one contact; with many, their axes come first."""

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
    """In `paper`, K of Eq. 29. In `field`, the strongest lean to surface times the strongest to underwater."""
    belief: Floats

    @property
    def dempster(self) -> Floats:
        """The belief by Dempster's rule alone."""
        return dempster(self.masses)[0]

    def labels(self, before: Ints | int = UNCERTAIN) -> Ints:
        """Indices into `LABELS`. In `field` a label needs a margin, and a smaller one if it stood `before`."""
        method = self.method
        if method.profile == "paper":
            return np.asarray(self.belief.argmax(axis=-1))
        lead = lean(self.belief)
        side = np.where(lead > 0, SURFACE, UNDERWATER)
        surplus = np.minimum(np.abs(lead) - method.margin, self.belief[..., :UNCERTAIN].max(axis=-1) - method.majority)
        surplus = surplus - WARY * (side == SURFACE) * np.maximum(self.conflict - DOUBT[0], 0)
        return np.where(surplus >= -method.slack * (side == before), side, UNCERTAIN)

    @property
    def label(self) -> Label:
        """That of a single contact."""
        if self.conflict.size != 1:
            raise InputError(f"These are {self.conflict.size} contacts. Use `labels()` for an index of each.")
        return LABELS[int(self.labels().item())]


def fuse(masses: ArrayLike, profile: Profile | Method = "paper") -> Fusion:
    """Fuses one mass of (surface, underwater, uncertain) per source: shape (sources, 3), or (contacts, sources, 3)."""
    advice = "Give one mass per source, such as [(0.5, 0.3, 0.2), (0.6, 0.1, 0.3)]: surface, underwater, uncertain."
    try:
        given = np.asarray(masses, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The masses are not rows of three numbers. {advice}") from error
    if given.ndim < 2 or given.shape[-1] != 3 or not 1 <= given.shape[-2] <= MAX_MASSES:
        raise InputError(f"Expected 1 to {MAX_MASSES} rows of three numbers, not the shape {given.shape}. {advice}")
    valid = is_mass(given)
    if not valid.all():
        raise InputError(f"{given[~valid][0].tolist()} is no mass: its numbers must be at least 0 and sum to 1.")
    return dve_nds(normalised(given), valid, method_of(profile))


def is_mass(masses: Floats) -> Bools:
    return np.asarray((masses.min(axis=-1) >= -ROUNDING) & (np.abs(np.abs(masses).sum(axis=-1) - 1) <= SUM_TOLERANCE))


def normalised(masses: Floats) -> Floats:
    """Takes out what rounding has left in true masses."""
    return _shares(np.maximum(masses, 0))


def dve_nds(masses: Floats, present: Bools, method: Method, anchored: Bools | bool = False) -> Fusion:
    """Fuses the sources that are `present`. In `field`, one that is `anchored` is never replaced."""
    field = method.profile == "field"
    used = present & (masses[..., UNCERTAIN] < MUTE) if field else present

    own_entropy, negation_entropy = deng_entropy(masses), deng_entropy(negation(masses))
    uncertainty = method.gamma * np.exp(own_entropy) + (1 - method.gamma) * np.exp(negation_entropy)  # Eq. 17
    quality = _shares(used / uncertainty)  # Eq. 18
    similarity = 1 - jousselme_distance(masses[..., :, None, :], masses[..., None, :, :])  # Eq. 21
    support = np.vecdot(similarity, used[..., None, :]) - 1  # over the other sources
    consensus = _shares(used * np.maximum(support, ROUNDING))  # Eq. 22
    weights = _shares(quality * consensus)  # Eq. 23
    average = (weights[..., None, :] @ masses)[..., 0, :]  # Eq. 24
    distances = jousselme_distance(masses, average[..., None, :])
    mean_distance = np.vecdot(distances, _shares(used * 1.0))  # Eq. 26

    kept = np.where(used[..., None], masses, VACUOUS)
    replaced = used & (distances > mean_distance[..., None] + ROUNDING) & method.correct
    if field:
        replaced &= _outvoted(lean(kept), used) & np.logical_not(anchored)
    corrected = np.where(replaced[..., None], average[..., None, :], kept)  # Eq. 27
    belief, conflict = dempster(corrected)
    if field:
        conflict = _opposition(kept)
        belief = discount(belief, np.interp(_opposition(corrected) if replaced.any() else conflict, DOUBT, (1, 0)))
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


def _shares(values: Floats) -> Floats:
    return np.asarray(values / np.maximum(values.sum(axis=-1, keepdims=True), TINY))


def _outvoted(leans: Floats, used: Bools) -> Bools:
    """A real majority stands against a source: most of those that speak, and each nearly as sure as it is."""
    own, others = leans[..., :, None], leans[..., None, :]
    against = (own * others < 0) & (np.abs(others) >= np.maximum(OPINION, np.abs(own) - OPINION))
    return np.asarray(2 * against.sum(axis=-1) > used.sum(axis=-1, keepdims=True))


def _opposition(masses: Floats) -> Floats:
    """Unlike Dempster's K, it is 0 for sources that are merely unsure."""
    leans = lean(masses)
    return np.asarray(np.abs(leans.max(axis=-1, initial=0) * leans.min(axis=-1, initial=0)))
