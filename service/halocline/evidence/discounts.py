"""The hand-set rules of the `field` profile, in the order in which they act between the networks and the label.

benchmarks/rules.py measures what each is worth. Rules of the same kind that are set elsewhere:
- A model file holds its own calibration (halocline_models.passive.calibration).
- The reliability of AIS, and a label's margin, majority and slack, are parameters of `Method`.
- When the line network is heeded, and when it makes a second contact, is in passive.separation.
- How long a match or its absence must last, and the share of dark ships, are in evidence.ais_mass.
- A contact with lobes has no evidence from AIS (engine.contact_state).
- A contact that several platforms hold is labelled in engine.crossfix.
"""

import math

import numpy as np

from halocline.arrays import Bools, Floats, Ints
from halocline.events import Mass
from halocline.evidence.masses import SURFACE, UNCERTAIN, UNDERWATER, discount, signed_support
from halocline.evidence.sources import DEMON_SOURCE, GEOMETRY_SOURCE, LOFAR_SOURCE

# On the acoustic sources.

LINE_CHANCE = 0.35
"""The line network's mass is its probability's excess over this, which is about what it gives to a line by chance."""
NEW_CONTACT_TRUST = 0.5
NEW_CONTACT_S = 6.0
"""A contact's first second has this trust, and the rest builds up with this time constant."""
CORRELATED_TRUST = 0.5
"""For the less sure of LOFAR and DEMON when they agree. They read the same sound, and often share a mistake."""
DEMON_ALONE_TRUST = 0.5
LOFAR_BACKING = (0.15, 0.5)
"""DEMON's "underwater" has this trust, which rises to 1 as LOFAR's mass on underwater goes through LOFAR_BACKING.
Animals make a beat with no tonals, and so do a ship's engines that run nearly in step."""
MEASURED_DEPTH = (0.01, 0.04)
"""A source that favours surface loses its trust as geometry's mass on underwater goes through this."""

# On AIS.

CERTAIN_MATCH_ODDS = 1000.0
"""The trust in a match grows with the logarithm of its odds, from none at epsilon to full at these."""
UNCONFIRMED_MATCH_TRUST = 0.5
"""The most that a match has until it is confirmed."""
CONFIRMED_MATCH_TRUST = 0.8
"""The least that it has afterwards. This outweighs weak sound."""
CONTRADICTED_MATCH_TRUST = 0.3
SURE_SOUND = (0.85, 0.97)
"""The trust in a match falls to this as the sound's support for underwater goes through SURE_SOUND.
A vessel on the same bearing, real or spoofed, is no proof that nothing else is there."""
MISSING_AIS_TRUST = 0.25
SUSPICIOUS_SOUND = (0.3, 0.55)
"""Missing AIS has this trust, which rises to 1 as the sound's mass on underwater goes through SUSPICIOUS_SOUND.
Whales and dark ships are missing from AIS too."""

# On the combination.

ABSTAINING_MASS = 0.9
"""A source with so much of its mass on uncertain is left out."""
VOTING_SUPPORT = 0.1
"""A source needs so much support to vote against another, and may be so much less sure than the other."""
DOUBTFUL_CONFLICT = (0.45, 1.0)
"""Between these conflicts the belief goes over to uncertain. Below, one side is weak and Dempster's rule is fair."""

# On the label.

SURFACE_CAUTION = 0.75
"""The margin for surface grows by this share of the doubtful conflict, as that label ends a search."""
UNDERWATER_SOUND_SUPPORT = 0.15
"""The sound alone must support underwater by so much for that label. Missing AIS is never enough."""


def lines_mass(probabilities: Floats) -> Mass:
    """Of some lines together, from each one's probabilities."""
    mean = probabilities.sum(axis=0) / max(len(probabilities), 1)
    surface, underwater = ((mean[[SURFACE, UNDERWATER]] - LINE_CHANCE) / (1 - LINE_CHANCE)).clip(0).tolist()
    return surface, underwater, 1 - surface - underwater


def discount_sound(masses: Floats, heard_s: Floats, sources: list[str]) -> Floats:
    """Masses of the shape (contacts, sources, 3), discounted for a contact's youth and for what the sources share."""
    trust = 1 - (1 - NEW_CONTACT_TRUST) * np.exp(heard_s / -NEW_CONTACT_S)
    if LOFAR_SOURCE in sources and DEMON_SOURCE in sources:
        lofar = sources.index(LOFAR_SOURCE)
        demon = sources.index(DEMON_SOURCE)
        support = signed_support(masses)
        agree = support[:, lofar] * support[:, demon] > 0
        lofar_surer = np.abs(support[:, lofar]) >= np.abs(support[:, demon])
        trust[agree & lofar_surer, demon] *= CORRELATED_TRUST
        trust[agree & ~lofar_surer, lofar] *= CORRELATED_TRUST
        backed = np.interp(masses[:, lofar, UNDERWATER], LOFAR_BACKING, (DEMON_ALONE_TRUST, 1))
        trust[:, demon] *= np.where(support[:, demon] < 0, backed, 1)
    if GEOMETRY_SOURCE in sources:
        credible = np.interp(masses[:, sources.index(GEOMETRY_SOURCE), UNDERWATER], MEASURED_DEPTH, (1, 0))
        trust *= np.where(signed_support(masses) > 0, credible[:, None], 1)
    return discount(masses, trust)


def match_trust(probability: Floats, confirmed: Bools, epsilon: float) -> Floats:
    """The trust in AIS, given the probability that a listed vessel is the source."""
    trust = np.interp(_log_odds(probability), (float(_log_odds(epsilon)), math.log(CERTAIN_MATCH_ODDS)), (0, 1))
    return np.where(confirmed, np.maximum(trust, CONFIRMED_MATCH_TRUST), np.minimum(trust, UNCONFIRMED_MATCH_TRUST))


def discount_ais(masses: Floats, sound: Floats) -> Floats:
    """A match gives way to sure sound. Missing AIS supports underwater only when the sound already suggests it."""
    for_match = np.interp(-signed_support(sound), SURE_SOUND, (1, CONTRADICTED_MATCH_TRUST))
    for_missing = np.interp(sound[:, UNDERWATER], SUSPICIOUS_SOUND, (MISSING_AIS_TRUST, 1))
    return discount(masses, np.where(signed_support(masses) > 0, for_match, for_missing))


def abstains(masses: Floats) -> Bools:
    return masses[..., UNCERTAIN] >= ABSTAINING_MASS


def outvoted(support: Floats, used: Bools) -> Bools:
    """Whether most of the sources that are used oppose a source, and each is nearly as sure as it is."""
    own = support[..., :, None]
    others = support[..., None, :]
    against = (own * others < 0) & (np.abs(others) >= np.maximum(VOTING_SUPPORT, np.abs(own) - VOTING_SUPPORT))
    return np.asarray(2 * against.sum(axis=-1) > used.sum(axis=-1, keepdims=True))


def discount_conflict(belief: Floats, conflict: Floats) -> Floats:
    return discount(belief, np.interp(conflict, DOUBTFUL_CONFLICT, (1, 0)))


def extra_margin(side: Ints, conflict: Floats) -> Floats:
    """What a label for `side` needs beyond the margin of `Method`."""
    return np.asarray(SURFACE_CAUTION * (side == SURFACE) * np.maximum(conflict - DOUBTFUL_CONFLICT[0], 0))


def backed_by_sound(labels: Ints, sound: Floats) -> Ints:
    """Underwater becomes uncertain where the sound alone does not support it."""
    unbacked = (labels == UNDERWATER) & (signed_support(sound) > -UNDERWATER_SOUND_SUPPORT)
    return np.where(unbacked, UNCERTAIN, labels)


def _log_odds(probability: Floats | float) -> Floats:
    bounded = np.clip(probability, 1e-9, 1 - 1e-9)
    return np.asarray(np.log(bounded / (1 - bounded)))
