"""How `field` reads the acoustic sources, whose masses overlap in time and repeat each other."""

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.evidence.masses import discount, lean

NEWCOMER = 0.5
TRUSTED_S = 6.0
"""A contact's first second is trusted by half, and the rest of the trust builds up with this time constant."""
ECHOED = 0.5
"""The trust in a source that agrees with a surer one. They hear the same sound, and often share a mistake."""


def averaged(mean: Floats, weight_s: Floats, masses: Floats, news_s: Floats, kept: float) -> tuple[Floats, Floats]:
    """A running mean and its weight, after `news_s` more of `masses`.

    It is a mean and not Dempster's rule, so that a weak guess stays weak however often it is repeated.
    """
    weight_s = np.where(news_s > 0, kept * weight_s + news_s, weight_s)
    return mean + (news_s / np.maximum(weight_s, 1e-9))[..., None] * (masses - mean), weight_s


def trusted(masses: Floats, heard_s: Floats, acoustic: Bools) -> Floats:
    """Masses of the shape (contacts, sources, 3), discounted for youth and, among the `acoustic`, for repetition."""
    leans = lean(masses) * acoustic
    sides = np.sign(leans)[..., None] * leans[..., None, :]  # how far each other source leans this one's way
    repeats = acoustic & (sides.argmax(axis=-1) != np.arange(len(acoustic))) & (leans != 0)
    return discount(masses, (1 - NEWCOMER * np.exp(heard_s / -TRUSTED_S)) * np.where(repeats, ECHOED, 1))
