"""Whether a contact is a target that has raised an alarm before.

It asks for less proof than a contact's id does, since many sources have one line or none. But nothing may speak
against it: a second alarm costs an operator a key press, and a missing one may cost a target.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from halocline.arrays import apart_deg
from halocline.engine.contact_ids import GATE_SDS, RATE_SD_DEG_S, RATE_SHARE
from halocline.evidence.likelihood import BEARING_SD_DEG
from halocline.evidence.track_to_track import SAME_SHAFT, SHARED_LINES, association_score, without_leaks
from halocline.picture import Contact, bearings_deg

PLAIN_GATE_DEG = 10.0
LINES_GATE_DEG = 30.0
"""However long the gap, a target must be this near its expected bearing: without lines or a shaft rate, and with."""
PLAIN_LEVEL_DB = 8.0
"""With nothing else to judge the sound by, a level that differs by more is another target's."""
BLIND_GAP_S = 300.0
"""The longest gap that is bridged with neither bearing nor lines."""
TAKE_OVER_S = 60.0
RANGE_SHARE = 0.3
SPEED_M_S = 5.0
"""Two ranges agree within this share, and what a target runs at this speed."""


@dataclass(frozen=True)
class Sighting:
    """A contact in one second."""

    time: float
    contact: Contact
    others: Sequence[Contact]
    """All the contacts of its platform in that second."""
    level_db: float | None

    @cached_property
    def own(self) -> Contact:
        """The contact with only the lines and the shaft rate that are its own."""
        return without_leaks(self.contact, self.others)


def miss_deg(first: Sighting, last: Sighting, new: Sighting) -> float | None:
    """How far `new` is from where a lost target should be. None if it is another target.

    The sound may be that of the target's `first` sighting or its `last`, as lines come and go with the level.
    """
    ours = new.own
    gap_s = new.time - last.time
    if _is_plain(ours) and ours["bearing_deg"] is None and abs(gap_s) > BLIND_GAP_S:
        return None
    if not _range_agrees(last.contact, ours, gap_s):
        return None
    miss = _bearing_miss_deg(last.contact, ours, gap_s, PLAIN_GATE_DEG if _is_plain(ours) else LINES_GATE_DEG)
    if miss is None or not any(_sound_agrees(old, ours, new.level_db) for old in (first, last)):
        return None
    return miss


def takes_over(last: Sighting, new: Sighting) -> bool:
    """Whether a contact is where one was lost a moment ago, whatever it sounds like. Close ships change tracks."""
    pairs = product(bearings_deg(last.contact), bearings_deg(new.contact))
    is_near = min((apart_deg(*pair) for pair in pairs), default=0) <= LINES_GATE_DEG
    return bool(is_near and new.time - last.time <= TAKE_OVER_S)


def sounds_different(first: Sighting, last: Sighting, new: Sighting) -> bool:
    """Whether a target had lines or a shaft rate, and now has others in their place."""
    theirs = [each.own for each in (first, last) if not _is_plain(each.own)]
    return bool(theirs and not _is_plain(new.own) and association_score([new.own], theirs).max() <= 0)


def _is_plain(contact: Contact) -> bool:
    return not (contact["tonals_hz"] or contact["shaft_hz"] or contact["vessel"])


def _sound_agrees(old: Sighting, ours: Contact, level_db: float | None) -> bool:
    """It takes two shared lines, the shaft rate or the vessel, or the only line that one of them has."""
    theirs = old.own
    if _is_plain(ours) and _is_plain(theirs):
        return level_db is None or old.level_db is None or abs(level_db - old.level_db) <= PLAIN_LEVEL_DB
    one_line = min(len(ours["tonals_hz"]), len(theirs["tonals_hz"])) == 1
    return bool(association_score([ours], [theirs]).item() >= (SHARED_LINES[1] if one_line else SAME_SHAFT))


def _range_agrees(old: Contact, new: Contact, gap_s: float) -> bool:
    if old["range_m"] is None or new["range_m"] is None:
        return True
    slack_m = RANGE_SHARE * max(old["range_m"], new["range_m"]) + SPEED_M_S * abs(gap_s)
    return abs(old["range_m"] - new["range_m"]) <= slack_m


def _bearing_miss_deg(old: Contact, new: Contact, gap_s: float, widest_deg: float) -> float | None:
    """None outside the gate. A bearing rate within the noise may be that of a source that lies still."""
    if old["bearing_deg"] is None or new["bearing_deg"] is None:
        return 0.0 if old["bearing_deg"] == new["bearing_deg"] else None
    rate_deg_s = old["bearing_rate_deg_s"] or 0.0
    # On a straight course past its closest point, a target's bearing turns by atan(rate · time).
    turn_deg = math.degrees(math.atan(math.radians(rate_deg_s * gap_s)))
    expected_deg = [old["bearing_deg"] + turn_deg, *old["lobes_deg"]]
    if old["mirror_deg"] is not None:
        expected_deg.append(old["mirror_deg"] - turn_deg)
    if abs(rate_deg_s) <= GATE_SDS * RATE_SD_DEG_S:
        expected_deg += bearings_deg(old)
    measured_deg = math.hypot(old["bearing_sd_deg"] or BEARING_SD_DEG, new["bearing_sd_deg"] or BEARING_SD_DEG)
    carried_deg = math.hypot(measured_deg, gap_s * RATE_SD_DEG_S, RATE_SHARE * turn_deg)
    gate_deg = max(GATE_SDS * measured_deg, min(GATE_SDS * carried_deg, widest_deg))
    miss = min(float(apart_deg(side, expected)) for side in bearings_deg(new) for expected in expected_deg)
    return miss if miss <= gate_deg else None
