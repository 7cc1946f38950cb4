"""The arithmetic of masses over surface, underwater and uncertain: the last axis of every array here."""

import numpy as np

from halocline.arrays import Bools, Floats

SURFACE, UNDERWATER, UNCERTAIN = range(3)

VACUOUS = np.array([0.0, 0.0, 1.0])
"""The mass of a source that knows nothing."""
SUBSETS = np.array([1.0, 1.0, 3.0])
"""2^|A| - 1 for each focal element A."""
JACCARD = np.array([[1.0, 0.0, 0.5], [0.0, 1.0, 0.5], [0.5, 0.5, 1.0]])
"""Eq. 20."""
COMMONALITY = np.array([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 1.0]])
"""Turns masses into commonalities, which Dempster's rule multiplies."""
FROM_COMMONALITY = np.linalg.inv(COMMONALITY)
TINY = 1e-300
"""Stands in for 0 under a logarithm or a division."""
SUM_TOLERANCE = 0.02
"""Masses typed to two decimals may sum to 0.99 or 1.01."""
ROUNDING = 1e-9
"""Numbers this close count as equal. For example, 1 - 0.8 - 0.2 is a little below 0."""


def is_mass(masses: Floats) -> Bools:
    return np.asarray((masses.min(axis=-1) >= -ROUNDING) & (np.abs(np.abs(masses).sum(axis=-1) - 1) <= SUM_TOLERANCE))


def shares(values: Floats) -> Floats:
    """Scaled to sum to 1, unless all are 0."""
    return np.asarray(values / np.maximum(values.sum(axis=-1, keepdims=True), TINY))


def normalised(masses: Floats) -> Floats:
    """Takes out what rounding has left in true masses."""
    return shares(np.maximum(masses, 0))


def negation(mass: Floats) -> Floats:
    """Yager's negation over the three focal elements (Eq. 11)."""
    return (1 - mass) / 2


def deng_entropy(mass: Floats) -> Floats:
    """Eq. 15, in bits. Of a negation, it is the negation belief entropy of Eq. 16."""
    return np.asarray(np.vecdot(-mass, np.log2(np.maximum(mass, TINY) / SUBSETS)))


def jousselme_distance(one: Floats, other: Floats) -> Floats:
    """Eq. 19."""
    difference = one - other
    return np.asarray(np.sqrt(np.vecdot(difference @ JACCARD, difference) / 2))


def dempster(masses: Floats) -> tuple[Floats, Floats]:
    """Dempster's rule over the sources of (..., sources, 3): the mass, and the conflict K (Eqs. 28 and 29).

    The rule is undefined under total conflict, where the answer here is that nothing is known.
    """
    joint = (masses @ COMMONALITY).prod(axis=-2) @ FROM_COMMONALITY
    agreed = joint.sum(axis=-1, keepdims=True)
    return np.where(agreed > 0, joint / np.maximum(agreed, TINY), VACUOUS), np.maximum(1 - agreed[..., 0], 0)


def discount(mass: Floats, trust: Floats | float) -> Floats:
    """Shafer's discounting: the share that is not trusted goes to uncertain."""
    return np.asarray(VACUOUS + np.asarray(trust)[..., None] * (mass - VACUOUS))


def signed_support(mass: Floats) -> Floats:
    """m(surface) - m(underwater): from -1, surely underwater, to 1, surely surface."""
    return mass[..., SURFACE] - mass[..., UNDERWATER]
