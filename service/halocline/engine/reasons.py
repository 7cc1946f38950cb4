"""One sentence on why a contact has its label."""

from functools import lru_cache

from halocline.ais.coverage import State
from halocline.evidence.sources import AIS_SOURCE
from halocline.picture import Label, Profile, VesselName

FAVOURS = 0.15
"""A source with less support than this is not worth a mention."""
CONFLICT = 0.5
"""From here the sentence says that the sources conflict."""

TITLES = {"echo": "the echo", "geometry": "its measured depth", "lines": "the pattern of its lines"}
NO_MATCH: dict[State, str] = {
    "healthy": "AIS is healthy, and no match is confirmed yet",
    "silent": "AIS is silent, so it abstains",
    "stale": "AIS has stopped, so its silence counts for little",
    "starting": "AIS has only just started, so its silence counts for little",
    "out of range": "AIS does not cover this area, so it abstains",
    "no position": "AIS cannot be matched without the platform's position",
    "no heading": "AIS cannot be matched without the platform's heading",
}
NEGATED = "AIS gives no match, which this profile counts towards underwater"
"""In `paper`, AIS never abstains."""
DEEP_ANIMAL = "It is below any keel, but does not sound like a machine"
AMBIGUOUS = "AIS abstains while the bearing is ambiguous"


def sound_clause(sources: list[str], supports: list[float], replaced: list[bool]) -> str:
    """Such as "LOFAR and DEMON favour surface". AIS has a clause of its own."""
    opinions = [
        (name, "surface" if support > 0 else "underwater", outvoted)
        for name, support, outvoted in zip(sources, supports, replaced, strict=True)
        if abs(support) >= FAVOURS and name != AIS_SOURCE
    ]
    return _worded(tuple(opinions))


@lru_cache(maxsize=256)
def _worded(opinions: tuple[tuple[str, str, bool], ...]) -> str:
    """Each opinion is a source's name, the kind that it favours, and whether it was outvoted."""
    parts = []
    for kind in ("underwater", "surface"):
        names = [
            TITLES.get(name, name.upper()) + " (outvoted)" * outvoted
            for name, favoured, outvoted in opinions
            if favoured == kind
        ]
        if names:
            parts.append(f"{' and '.join(names)} favour{'s' * (len(names) == 1)} {kind}")
    clause = ", but ".join(parts) or "the sound favours neither kind"
    return clause[0].upper() + clause[1:]


def misplaced_clause(vessel: VesselName, range_m: float) -> str:
    where = f"AIS puts it at another range, {range_m / 1000:.1f} km"
    return f"{title(vessel)} has followed this bearing, but {where}, so that is false or this is another craft"


def title(vessel: VesselName) -> str:
    return f"{vessel['name']} (MMSI {vessel['mmsi']})" if vessel["name"] else f"MMSI {vessel['mmsi']}"


def ais_clause(
    profile: Profile, state: State, vessel: VesselName | None, confirmed: bool, unexplained: bool, bearing: bool
) -> str:
    subject = title(vessel) if vessel else "a vessel on AIS, one of several close together,"
    if confirmed:
        return f"{subject} {'has followed this bearing' if bearing else 'is near enough to be what is heard'}"
    if unexplained:
        return f"AIS is healthy and no vessel {'has followed this bearing' if bearing else 'near enough fits'}"
    return NEGATED if profile == "paper" else NO_MATCH[state]


def reason(sound: str, ais: str | None, label: Label, conflict: float, hidden: bool) -> str:
    """`hidden` is for underwater sound on a confirmed vessel."""
    sentence = f"{sound}; {ais}" if ais else sound
    if conflict < CONFLICT:
        return sentence
    if hidden:
        return f"{sentence}, which is a conflict: something may be under or in line with it"
    return f"{sentence}; the sources conflict" if label == "uncertain" else sentence
