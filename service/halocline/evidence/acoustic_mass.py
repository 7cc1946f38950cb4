"""How `field` reads the acoustic sources, whose masses overlap in time and repeat each other."""

import numpy as np

from halocline.arrays import Floats
from halocline.evidence.masses import discount, lean

PASSIVE = ("lofar", "demon")
NEWCOMER = 0.5
TRUSTED_S = 6.0
"""A contact's first second is trusted by half, and the rest of the trust builds up with this time constant."""
ECHOED = 0.5
"""The trust in a source that agrees with a surer one. They hear the same sound, and often share a mistake."""
HINTED = (0.15, 0.5)
RHYTHM = 0.5
"""As LOFAR's underwater goes through HINTED, the trust in DEMON's rises from RHYTHM to full. A beat with no vehicle's
tones behind it is what animals make, and the engines of a ship that run nearly in step."""


def averaged(mean: Floats, weight_s: Floats, masses: Floats, news_s: Floats, kept: float) -> tuple[Floats, Floats]:
    """A running mean and its weight, after `news_s` more of `masses`.

    It is a mean and not Dempster's rule, so that a weak guess stays weak however often it is repeated.
    """
    weight_s = np.where(news_s > 0, kept * weight_s + news_s, weight_s)
    return mean + (news_s / np.maximum(weight_s, 1e-9))[..., None] * (masses - mean), weight_s


def trusted(masses: Floats, heard_s: Floats, sources: list[str]) -> Floats:
    """Masses of the shape (contacts, sources, 3), discounted for youth, and for what LOFAR and DEMON share."""
    trust = 1 - NEWCOMER * np.exp(heard_s / -TRUSTED_S)
    if tuple(sources[:2]) == PASSIVE:
        lofar, demon = lean(masses[:, :2]).T
        agree, lofar_leads = lofar * demon > 0, np.abs(lofar) >= np.abs(demon)
        trust[agree & lofar_leads, 1] *= ECHOED
        trust[agree & ~lofar_leads, 0] *= ECHOED
        trust[:, 1] *= np.where(demon < 0, np.interp(masses[:, 0, 1], HINTED, (RHYTHM, 1)), 1)
    return discount(masses, trust)
