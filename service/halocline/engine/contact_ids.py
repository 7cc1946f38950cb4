"""The ids of one platform's contacts. A target that is lost and found again gets its old id back."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from halocline.arrays import apart_deg
from halocline.events import Scan
from halocline.evidence.likelihood import BEARING_SD_DEG
from halocline.evidence.track_to_track import association_score, without_leaks
from halocline.picture import Contact, VesselName, bearings_deg

REMEMBER_S = 3600.0
REMEMBER_SCANS = 300
"""A lost contact is remembered for so long, but for only so many scans. A recorder's pause thus costs it little."""
MAX_LOST = 64
"""Of lost contacts, and of the new tracks that are compared with them."""

GATE_SDS = 3.0
RATE_SD_DEG_S = 0.04
RATE_SHARE = 0.3
"""A bearing rate carried across a gap errs by so much, and by this share of itself as the range changes."""
UNKNOWN_RATE_DEG_S = 0.3
"""A ship at 12 knots and 1.2 km."""

MATCH_SCORE = 4.5
LEAD_SCORE = 2.0
"""A new track takes an old id with this score, and with so much more than any rival for either.
It takes three lines, two lines and the shaft rate, or the same vessel on AIS. Two craft often share less."""
UNLIKE_SCORE = -1.0
"""Below this, a new track is not the lost contact, and need wait no longer."""
HOLD_BACK_S = 9.0
"""The longest that a new track is kept from view. Most are decided within five seconds, by lines or by AIS."""
HAND_OVER_S = 3.0
"""Across a restart that loses no more sound than this, the bearing alone tells which contact a track is."""


@dataclass(slots=True, eq=False)
class _Track:
    born: float
    contact: Contact
    """As it was when it was last detected."""
    others: list[Contact]
    """All the contacts of that second."""
    heard: float
    id: str | None = None
    scans_lost: int = 0


class ContactIds:
    def __init__(self, numbers: Iterator[int], remember: bool, known: Mapping[str, str] | None = None) -> None:
        """`known` has the ids that tracks were given when they were first fused."""
        self._known = dict(known or {})
        self._numbers = numbers
        self._remember = remember
        self._tracks: dict[str, _Track] = {}
        self._lost: list[_Track] = []

    @property
    def ids(self) -> list[str | None]:
        """For each observation of the last scan. None for one that is held back."""
        return [track.id for track in self._tracks.values()]

    @property
    def lost_ids(self) -> list[str]:
        """Those that may come back."""
        return [track.id for track in self._lost if track.id]

    def assign(self, scan: Scan, contacts: list[Contact], vessel_of: Callable[[int], VesselName | None]) -> list[int]:
        """Takes a contact for each observation, whatever its id, and gives the rows that have taken an old id.

        `vessel_of` gives the vessel that a row fits, which may be too new to be named yet.
        """
        handed = self._hand_over(scan, contacts)
        self._known |= handed
        self._follow(scan, contacts)
        waiting = {row: track for row, track in enumerate(self._tracks.values()) if track.id is None}
        gated: set[int] = set()
        found: dict[int, _Track] = {}
        if waiting and self._lost:
            new = {row: without_leaks(contacts[row], contacts) for row in list(waiting)[:MAX_LOST]}
            gated, found = self._recognise(scan, {row: {**new[row], "vessel": vessel_of(row)} for row in new})
        resumed = []
        for row, track in waiting.items():
            name = scan.observations[row].track
            if row in found or name in handed or row not in gated or scan.time - track.born >= HOLD_BACK_S:
                old_ids = (self._known.pop(name, None), found[row].id if row in found else None)
                old_id = next((each for each in old_ids if each and each not in self.ids), None)
                track.id = old_id or f"{scan.platform}-{next(self._numbers)}"
                if old_id in self.lost_ids or name in handed:
                    self._lost = [each for each in self._lost if each.id != old_id]
                    resumed.append(row)
        return resumed

    def _hand_over(self, scan: Scan, contacts: list[Contact]) -> dict[str, str]:
        """The ids that new tracks take over from a front end which has started again. Its tracks are named by id."""
        old = [each for name, each in self._tracks.items() if name == each.id and scan.time - each.heard <= HAND_OVER_S]
        if not old:
            return {}
        new = [pair for pair in zip(scan.observations, contacts, strict=True) if pair[0].track not in self._tracks]
        fits = [
            (observation.track, track.contact["id"])
            for track in old
            for observation, contact in new
            if motion_agrees(track.contact, contact, scan.time - track.heard)
        ]
        counts = Counter(chain(*fits))
        return {name: contact_id for name, contact_id in fits if counts[name] == counts[contact_id] == 1}

    def _follow(self, scan: Scan, contacts: list[Contact]) -> None:
        before = self._tracks
        self._tracks = {}
        for observation, contact in zip(scan.observations, contacts, strict=True):
            track = before.pop(observation.track, None) or _Track(scan.time, contact, contacts, scan.time)
            self._tracks[observation.track] = track
            if not observation.coasting:
                track.contact = contact
                track.others = contacts
                track.heard = scan.time
        for track in list(before.values())[:MAX_LOST] if self._remember else ():
            track.contact = without_leaks(track.contact, track.others)
            track.others = []
            if track.id and _is_recognisable(track.contact):
                self._lose(track)
        for track in self._lost:
            track.scans_lost += 1
        self._lost = [
            track
            for track in self._lost[-MAX_LOST:]
            if track.scans_lost <= REMEMBER_SCANS and scan.time - track.heard <= REMEMBER_S
        ]

    def _lose(self, track: _Track) -> None:
        """A vessel returns to its last id. Were two lost contacts named for it, they would be rivals at each return."""
        for earlier in self._lost:
            if earlier.contact["vessel"] == track.contact["vessel"] and earlier.heard < track.born:
                earlier.contact = {**earlier.contact, "vessel": None}
        self._lost.append(track)

    def _recognise(self, scan: Scan, new: dict[int, Contact]) -> tuple[set[int], dict[int, _Track]]:
        """The rows that may be a lost contact, and for those that surely are, which.

        Motion only admits a pair, since another craft may lie on the same bearing. The score is that of the sound.
        """
        score = association_score(list(new.values()), [track.contact for track in self._lost])
        for place, contact in enumerate(new.values()):
            for column, lost in enumerate(self._lost):
                same_vessel = contact["vessel"] and contact["vessel"] == lost.contact["vessel"]
                if not (same_vessel or motion_agrees(lost.contact, contact, scan.time - lost.heard)):
                    score[place, column] = -math.inf
        found = {}
        for place, row in enumerate(new):
            column = int(score[place].argmax())
            close = score[place, column] - LEAD_SCORE
            unrivalled = (score[place] > close).sum() == (score[:, column] > close).sum() == 1
            if score[place, column] >= MATCH_SCORE and unrivalled:
                found[row] = self._lost[column]
        return {row for place, row in enumerate(new) if score[place].max() >= UNLIKE_SCORE}, found


def _is_recognisable(contact: Contact) -> bool:
    return bool(contact["vessel"] or len(contact["tonals_hz"]) > 1)


def motion_agrees(lost: Contact, new: Contact, gap_s: float) -> bool:
    """Whether any bearing of the new contact lies where the lost contact should be by now."""
    if lost["bearing_deg"] is None or new["bearing_deg"] is None:
        return lost["bearing_deg"] == new["bearing_deg"]
    rate_deg_s = lost["bearing_rate_deg_s"]
    # On a straight course past its closest point, a target's bearing turns by atan(rate · time).
    turn_deg = math.degrees(math.atan(math.radians((rate_deg_s or 0) * gap_s)))
    sd_deg = math.hypot(
        lost["bearing_sd_deg"] or BEARING_SD_DEG,
        new["bearing_sd_deg"] or BEARING_SD_DEG,
        gap_s * (UNKNOWN_RATE_DEG_S if rate_deg_s is None else RATE_SD_DEG_S),
        RATE_SHARE * turn_deg,
    )
    expected_deg = [lost["bearing_deg"] + turn_deg, *lost["lobes_deg"]]
    if lost["mirror_deg"] is not None:
        expected_deg.append(lost["mirror_deg"] - turn_deg)
    sides_deg = bearings_deg(new)
    return any(apart_deg(side, expected) <= GATE_SDS * sd_deg for side in sides_deg for expected in expected_deg)
