"""Contacts of several platforms that are one target: their position, and the belief that they share."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.engine.explanation import DIGITS
from halocline.engine.reasons import CONFLICT
from halocline.events import Scan
from halocline.evidence.likelihood import BEARING_SD_DEG
from halocline.evidence.method import FIELD
from halocline.evidence.track_to_track import association_score, support_of
from halocline.geodesy import inverse
from halocline.localisation.estimate import position, range_of
from halocline.localisation.triangulation import REACH_M, BearingLine, cross
from halocline.picture import Belief, Contact, Position, bearings_deg

SKEW_S = 5.0
"""Scans further apart than this are not crossed."""
SPEED_M_S = 5.0
"""How fast the error of the older bearing grows."""
NEIGHBOURS = 4
"""A platform is compared with its nearest few, so that the cost grows as the network does."""
STEP_S = 2.0
CONFIRM_S = 4.0
"""Contacts are compared this often, and linked once they have matched for so long: sooner than any default alarm."""
MATCH_SCORE = 3.0
LEAD_SCORE = 2.0
HYSTERESIS = 2.0
"""A match needs MATCH_SCORE, and LEAD_SCORE more than any rival. A link that stands scores HYSTERESIS more."""


@dataclass(slots=True)
class _Pairing:
    """Of two platforms."""

    time: float
    since: dict[tuple[str, str], float] = field(default_factory=dict)
    """When each pair of contacts began to match."""

    @property
    def links(self) -> list[tuple[str, str]]:
        return [pair for pair, since in self.since.items() if self.time - since >= CONFIRM_S]


class CrossFixes:
    def __init__(self) -> None:
        self._scans: dict[str, Scan] = {}
        self._held: dict[str, list[Contact]] = {}
        self._contacts: dict[str, Contact] = {}
        self._pairings: dict[str, dict[str, _Pairing]] = defaultdict(dict)
        self._links: dict[str, set[str]] = defaultdict(set)
        self._shared: dict[str, Contact] = {}

    def take(self, scan: Scan, contacts: list[Contact]) -> list[Contact]:
        """Takes a platform's own contacts, and gives them as `shared` does."""
        platform = scan.platform
        last = self._scans.get(platform)
        self._hold(platform, contacts)
        self._scans[platform] = scan
        if len(self._scans) == 1:
            return contacts
        if last is None or scan.time // STEP_S != last.time // STEP_S:
            for other in self._neighbours(scan):
                self._compare(scan, other)
        for contact in contacts:
            if contact["id"] in self._links:
                self._fix(scan, contact["id"])
        return self.shared(contacts)

    def shared(self, contacts: list[Contact]) -> list[Contact]:
        """Each that is part of a fix, with the fix's position and belief."""
        if not self._shared:
            return contacts
        return [
            {**self._shared[each["id"]], "stale": each["stale"]} if each["id"] in self._shared else each
            for each in contacts
        ]

    def forget(self, platform: str) -> None:
        self._hold(platform, [])
        del self._held[platform]
        self._scans.pop(platform, None)
        for other in self._pairings.pop(platform, {}):
            del self._pairings[other][platform]

    def _hold(self, platform: str, contacts: list[Contact]) -> None:
        now = {contact["id"]: contact for contact in contacts}
        for name in (contact["id"] for contact in self._held.get(platform, ())):
            if was := self._shared.pop(name, None):
                for other in was["same_as"]:
                    self._shared.pop(other, None)
            if name not in now:
                del self._contacts[name]
                for other in self._links.pop(name, ()):
                    self._links[other].discard(name)
        self._held[platform] = contacts
        self._contacts |= now

    def _neighbours(self, scan: Scan) -> list[Scan]:
        """The nearest, and any whose links would else go unchecked."""
        if scan.lat is None or scan.lon is None:
            return []
        others = [
            each
            for each in self._scans.values()
            if each is not scan and each.lat is not None and each.lon is not None
            if abs(each.time - scan.time) <= SKEW_S
        ]
        if len(others) <= NEIGHBOURS:
            return others
        apart_m = inverse(scan.lat, scan.lon, *np.array([(each.lat, each.lon) for each in others], float).T)[0]
        farthest_m = min(np.sort(apart_m)[NEIGHBOURS - 1], 2 * REACH_M)
        pairings = self._pairings[scan.platform]
        return [
            each
            for each, range_m in zip(others, apart_m, strict=True)
            if range_m <= farthest_m or (each.platform in pairings and pairings[each.platform].since)
        ]

    def _compare(self, scan: Scan, other: Scan) -> None:
        before = self._pairings[scan.platform].get(other.platform, _Pairing(-np.inf))
        if before.time // STEP_S == scan.time // STEP_S:
            return
        ours, theirs = (self._held[platform] for platform in sorted([scan.platform, other.platform]))
        matches = self._matches(ours, theirs, scan.time) if ours and theirs else []
        pairing = _Pairing(scan.time, {pair: before.since.get(pair, scan.time) for pair in matches})
        self._pairings[scan.platform][other.platform] = self._pairings[other.platform][scan.platform] = pairing
        for one, two in before.links:
            self._links.get(one, set()).discard(two)
            self._links.get(two, set()).discard(one)
        for one, two in pairing.links:
            self._links[one].add(two)
            self._links[two].add(one)

    def _matches(self, ours: list[Contact], theirs: list[Contact], time: float) -> list[tuple[str, str]]:
        """The pairs that are alike, whose bearings cross, and of which neither fits another nearly as well."""
        score = association_score(ours, theirs)
        columns = {contact["id"]: column for column, contact in enumerate(theirs)}
        for row, contact in enumerate(ours):
            for name in self._links.get(contact["id"], ()):
                if name in columns and score[row, columns[name]] >= MATCH_SCORE - HYSTERESIS:
                    score[row, columns[name]] += HYSTERESIS
        matched = (score >= MATCH_SCORE) & _leads(score) & _leads(score.T).T
        pairs = [[ours[row], theirs[column]] for row, column in np.argwhere(matched)]
        return [(pair[0]["id"], pair[1]["id"]) for pair in pairs if self._position(pair, time)]

    def target(self, name: str) -> list[str]:
        """A contact, and all that are linked to it, directly or not."""
        found = [name]
        for each in found:
            found += self._links.get(each, set()).difference(found)
        return sorted(found)

    def _fix(self, scan: Scan, name: str) -> None:
        contacts = [self._contacts[each] for each in self.target(name)]
        contacts = [each for each in contacts if abs(self._scans[each["platform"]].time - scan.time) <= SKEW_S]
        one_per_platform = len(contacts) == len({each["platform"] for each in contacts})
        if len(contacts) < 2 or not one_per_platform:
            return
        place = self._position(contacts, scan.time)
        if place:
            ranged = [_with_range(self._scans[each["platform"]], each, place) for each in contacts]
            self._shared |= {each["id"]: each for each in _as_one(ranged, place)}

    def _position(self, contacts: list[Contact], time: float) -> Position | None:
        lines = [line for each in contacts if (line := _bearing_line(self._scans[each["platform"]], each, time))]
        found = cross(lines) if len(lines) == len(contacts) else None
        if found is None:
            return None
        sds_m = found.major_sd_m, found.minor_sd_m
        return position(found.lat, found.lon, sds_m, found.major_deg, [each["platform"] for each in contacts])


def _leads(score: Floats) -> Bools:
    """Where a score is LEAD_SCORE over every other of its row."""
    close = score > score.max(axis=1, keepdims=True) - LEAD_SCORE
    return np.asarray(close & (close.sum(axis=1, keepdims=True) == 1))


def _bearing_line(scan: Scan, contact: Contact, time: float) -> BearingLine | None:
    """None without the platform's position and a single true bearing."""
    bearing_deg = contact["bearing_deg"]
    if scan.lat is None or scan.lon is None or scan.relative or bearing_deg is None or len(bearings_deg(contact)) > 1:
        return None
    sd_m = float(np.hypot(scan.position_sd_m or 1, SPEED_M_S * (time - scan.time)))
    sd_deg = contact["bearing_sd_deg"] or BEARING_SD_DEG
    # A range from AIS is left out, so that the fix stays a check on AIS.
    range_m = None if contact["range_by"] == "ais" else contact["range_m"]
    return BearingLine(scan.lat, scan.lon, sd_m, bearing_deg, sd_deg, range_m, contact["range_sd_m"] or 0)


def _with_range(scan: Scan, contact: Contact, place: Position) -> Contact:
    """The fix holds all that motion analysis knew, so it gives the range unless that is measured or from AIS."""
    if contact["range_by"] not in (None, "motion", "reflection") or scan.lat is None or scan.lon is None:
        return contact
    away = range_of(place, scan.lat, scan.lon, scan.position_sd_m or 0)
    return {**contact, "range_m": round(away.m, 0), "range_sd_m": round(away.sd_m, 0), "range_by": away.by}


def _as_one(contacts: list[Contact], place: Position) -> list[Contact]:
    """All take the belief of the surest, discounted by the strongest support against it.

    This is not Dempster's rule, because the platforms share their AIS and their networks, and so their mistakes.
    """
    surest = max(contacts, key=lambda each: (each["label"] != "uncertain", abs(support_of(each))))
    against = max(0.0, *(-support_of(each) * (1 if support_of(surest) > 0 else -1) for each in contacts))
    surface, underwater = (round((1 - against) * surest["belief"][kind], DIGITS) for kind in ("surface", "underwater"))
    belief = Belief(surface=surface, underwater=underwater, uncertain=round(max(1 - surface - underwater, 0), DIGITS))
    opposed = {"surface", "underwater"} <= {each["label"] for each in contacts}
    doubted = against > 0 and belief[surest["label"]] < FIELD.majority - FIELD.slack
    label = "uncertain" if opposed or doubted else surest["label"]
    conflict = max(round(against * abs(support_of(surest)), DIGITS), CONFLICT * opposed, surest["conflict"])
    vessel = next((each["vessel"] for each in contacts if each["vessel"]), None)
    names = [each["id"] for each in contacts]
    verdict = "but they disagree on its kind" if opposed else f"heard best by {surest['platform']}"
    return [
        {
            **each,
            "position": place,
            "same_as": [name for name in names if name != each["id"]],
            "label": label,
            "belief": belief,
            "conflict": conflict,
            "vessel": surest["vessel"] if label == "underwater" else vessel,
            "dark": label == "surface" and not vessel and any(other["dark"] for other in contacts),
            "reason": f"{surest['reason']}; {' and '.join(names)} are one target, {verdict}",
        }
        for each in contacts
    ]
