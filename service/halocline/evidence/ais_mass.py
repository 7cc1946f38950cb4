"""What AIS says of each contact: its mass, the vessel that it names, and whether it leaves the contact unexplained."""

import math
from dataclasses import dataclass

import numpy as np

from halocline.ais.alignment import moved
from halocline.ais.tracks import VesselTrack
from halocline.arrays import Bools, Floats, Ints
from halocline.evidence.ais_association import Association
from halocline.evidence.fuzzy import ais_mass, confirmation
from halocline.evidence.masses import VACUOUS, discount, lean
from halocline.evidence.method import Method

SETTLE_S = 14.0
"""A contact is neither named nor called dark before it has been held so long: three steps of the window."""
HOLD = 0.3
"""A confirmed match stands until it is less probable than this."""
SURE_ODDS = 1000.0
"""The trust in a match grows with the logarithm of its odds, from none at epsilon to full at these."""
UNCONFIRMED = 0.5
CONFIRMED = 0.8
"""It is at most the first until the match is confirmed, and then at least the second, which outweighs weak sound."""
SURE_SOUND = (0.85, 0.97)
COVER = 0.3
"""As sound's lean to underwater goes through SURE_SOUND, the trust in a match falls to COVER. A vessel in line, real
or made up, is no proof that nothing else is there."""
SUSPICIOUS_SOUND = (0.3, 0.55)
UNSECONDED = 0.25
"""As sound's mass on underwater goes through SUSPICIOUS_SOUND, the trust in silence rises from UNSECONDED to full.
Whales and dark ships are missing from AIS too."""
DARK_BELOW = 0.25
"""A contact that is this improbably any listed vessel is unexplained, until that probability reaches epsilon."""

DARK_PRIOR = 0.2
DARK_PRIOR_S = 240.0
"""The share of ships taken to be dark at first, and how many seconds of contacts that guess is worth."""
DARK_MEMORY_S = 3600.0


@dataclass(frozen=True, slots=True)
class AisEvidence:
    """Each has an entry for every contact."""

    association: Association
    masses: Floats
    named: list[VesselTrack | None]
    confirmed: Bools
    """A listed vessel is the source, though it may be any of several that the sonar cannot tell apart."""
    unexplained: Bools
    """AIS is healthy, and lists no such vessel."""

    def arranged(self, rows: Ints) -> "AisEvidence":
        """For the contacts in a new order, in which -1 is a new one. The association is left as it was."""
        return AisEvidence(
            self.association,
            moved(self.masses, rows, VACUOUS),
            [self.named[row] if row >= 0 else None for row in rows.tolist()],
            moved(self.confirmed, rows, False),
            moved(self.unexplained, rows, False),
        )


def published(found: Association, method: Method) -> AisEvidence:
    """The best vessel's degree, or 0 with none, through Eq. 12 or 14."""
    degree = found.degree.max(axis=1, initial=0)
    matched = (degree >= method.epsilon) & bool(found.tracks)
    named = [_best(found, row) if match else None for row, match in enumerate(matched.tolist())]
    return AisEvidence(found, ais_mass(degree, method), named, matched, ~matched & (found.coverage.state == "healthy"))


def weighed(
    found: Association, before: AisEvidence, method: Method, held_s: Floats, coasting: Bools, dark_share: float
) -> AisEvidence:
    """The `field` profile's. A contact that is coasting brings no news, and keeps what was said of it `before`."""
    degree, identity = found.degree.sum(axis=1), found.identity.sum(axis=1)
    earned = np.where(before.confirmed, identity >= HOLD, (identity >= method.confirm) & (held_s >= SETTLE_S))
    confirmed = np.where(coasting, before.confirmed, earned)
    named = [
        _name(found, row, track, method) if earned[row] and not coasting[row] else None
        for row, track in enumerate(before.named)
    ]
    taken = set(named)
    for row in np.flatnonzero(coasting):
        named[row] = None if before.named[row] in taken else before.named[row]

    worth = np.interp(_log_odds(degree), (float(_log_odds(method.epsilon)), math.log(SURE_ODDS)), (0, 1))
    match = np.where(confirmed, np.maximum(worth, CONFIRMED), np.minimum(worth, UNCONFIRMED))
    silence = np.interp(degree, (0, method.epsilon), (1, 0)) * found.coverage.share * (1 - dark_share)
    against = VACUOUS + (method.negation * silence)[:, None] * np.array([0, 1, -1])
    masses = np.where((match > 0)[:, None], discount(confirmation(np.ones(1), method.alpha), match), against)
    unexplained = (
        (degree < np.where(before.unexplained, method.epsilon, DARK_BELOW)) & (held_s >= SETTLE_S) & ~confirmed
    )
    return AisEvidence(
        found,
        np.where(coasting[:, None], before.masses, masses),
        named,
        confirmed,
        np.where(coasting, before.unexplained, unexplained) & (found.coverage.state == "healthy"),
    )


def beside_sound(masses: Floats, sound: Floats) -> Floats:
    """The masses of AIS, which cannot see under water: a match yields to sure sound, and silence only seconds it."""
    for_match = np.interp(-lean(sound), SURE_SOUND, (1, COVER))
    for_silence = np.interp(sound[:, 1], SUSPICIOUS_SOUND, (UNSECONDED, 1))
    return discount(masses, np.where(lean(masses) > 0, for_match, for_silence))


def _log_odds(probability: Floats | float) -> Floats:
    bounded = np.clip(probability, 1e-9, 1 - 1e-9)
    return np.asarray(np.log(bounded / (1 - bounded)))


def _best(found: Association, row: int) -> VesselTrack:
    return found.tracks[int(found.candidates[row, found.identity[row].argmax()])]


def _name(found: Association, row: int, before: VesselTrack | None, method: Method) -> VesselTrack | None:
    for index, identity in zip(found.candidates[row].tolist(), found.identity[row].tolist(), strict=True):
        if identity >= (HOLD if found.tracks[index] is before else method.confirm):
            return found.tracks[int(index)]
    return None


class DarkShare:
    """Of the time spent hearing ships under healthy AIS, the share in which AIS did not list them."""

    def __init__(self) -> None:
        self._dark_s = self._heard_s = 0.0

    @property
    def value(self) -> float:
        return (self._dark_s + DARK_PRIOR * DARK_PRIOR_S) / (self._heard_s + DARK_PRIOR_S)

    def count(self, listed: int, dark: int, elapsed_s: float) -> None:
        kept = math.exp(-elapsed_s / DARK_MEMORY_S)
        self._dark_s = kept * self._dark_s + dark * elapsed_s
        self._heard_s = kept * self._heard_s + (listed + dark) * elapsed_s
