"""The mass of AIS in the `field` profile, the vessel that it names, and whether it leaves a contact unexplained."""

import math

import numpy as np

from halocline.ais.tracks import VesselTrack
from halocline.arrays import Bools, Floats
from halocline.evidence.ais_evidence import AisEvidence, Association
from halocline.evidence.discounts import match_trust
from halocline.evidence.fuzzy import confirmation
from halocline.evidence.masses import VACUOUS, discount
from halocline.evidence.method import Method

SETTLE_S = 14.0
"""A contact is neither named nor called dark before it has been detected for so long: three steps of the window.
Coasting does not count, so a few calls of a whale make no dark ship."""
HOLD = 0.3
"""A confirmed match stands until it is less probable than this."""
DARK_BELOW = 0.25
"""A contact that is this improbably any listed vessel is unexplained, until that probability reaches epsilon."""

DARK_PRIOR = 0.2
DARK_PRIOR_S = 240.0
"""The share of ships taken to be dark at first, and how many seconds of contacts that guess is worth."""
DARK_MEMORY_S = 3600.0
"""The time constant with which that share follows the traffic."""


def field_evidence(
    association: Association,
    before: AisEvidence,
    method: Method,
    detected_s: Floats,
    coasting: Bools,
    dark_share: float,
) -> AisEvidence:
    """A contact that is coasting has no new measurement, and keeps the evidence that it had `before`."""
    degree = association.degree.sum(axis=1)
    identity = association.identity.sum(axis=1)
    settled = detected_s >= SETTLE_S
    matched = np.where(before.confirmed, identity >= HOLD, (identity >= method.confirm) & settled)
    confirmed = np.where(coasting, before.confirmed, matched)
    named = [
        _name(association, row, track, method) if matched[row] and not coasting[row] else None
        for row, track in enumerate(before.named)
    ]
    taken = set(named)
    for row in np.flatnonzero(coasting):
        named[row] = None if before.named[row] in taken else before.named[row]

    # A match is Eq. 12 at full degree, discounted.
    trust = match_trust(degree, confirmed, method.epsilon)
    with_match = discount(confirmation(np.ones(1), method.alpha), trust)
    # Without one, mass moves from uncertain to underwater, as far as a ship here would have been listed.
    missing = np.interp(degree, (0, method.epsilon), (1, 0)) * association.coverage.share * (1 - dark_share)
    without_match = VACUOUS + (method.negation * missing)[:, None] * np.array([0, 1, -1])
    masses = np.where((trust > 0)[:, None], with_match, without_match)

    possible = association.possible.sum(axis=1)
    unexplained = (possible < np.where(before.unexplained, method.epsilon, DARK_BELOW)) & settled & ~confirmed
    return AisEvidence(
        association,
        np.where(coasting[:, None], before.masses, masses),
        named,
        confirmed,
        np.where(coasting, before.unexplained, unexplained) & (association.coverage.state == "healthy"),
    )


def _name(association: Association, row: int, before: VesselTrack | None, method: Method) -> VesselTrack | None:
    for index, identity in zip(association.candidates[row].tolist(), association.identity[row].tolist(), strict=True):
        if identity >= (HOLD if association.tracks[index] is before else method.confirm):
            return association.tracks[int(index)]
    return None


class DarkShare:
    """Of the time spent tracking ships under healthy AIS, the share in which AIS did not list them."""

    def __init__(self) -> None:
        self.dark_s = self.total_s = 0.0

    @property
    def value(self) -> float:
        return (self.dark_s + DARK_PRIOR * DARK_PRIOR_S) / (self.total_s + DARK_PRIOR_S)

    def count(self, listed: int, dark: int, elapsed_s: float) -> None:
        kept = math.exp(-elapsed_s / DARK_MEMORY_S)
        self.dark_s = kept * self.dark_s + dark * elapsed_s
        self.total_s = kept * self.total_s + (listed + dark) * elapsed_s
