"""Remarks from earlier replays of a mission.

Another config, model or version may number the contacts differently. So each remark goes to the contact that is at its
time and bearing, and not to its id.
"""

from collections import defaultdict
from typing import Any, cast

from halocline.arrays import wrap_deg
from halocline.events import Scan
from halocline.picture import Annotation, Contact
from halocline.store.database import Database
from halocline.store.history import TABLES
from halocline.store.remarks import Remarks

NEAR_DEG = 3.0  # about a bearing's error

_CARRY = """INSERT INTO carried SELECT c.platform, s.time, s.bearing_deg, a.id, a.label, a.note, a.known, a.time
    FROM annotations a JOIN contacts c ON c.id = a.id JOIN states s ON s.id = a.id"""


class CarriedRemarks:
    def __init__(self, database: Database) -> None:
        """Empties the history, which the replay writes again."""
        self._database = database
        database.write((_CARRY, []), *((f"DELETE FROM {table}", []) for table in TABLES))
        self._states: dict[tuple[str, float], list[dict[str, Any]]] = defaultdict(list)
        """By platform and time: where the contacts with a remark were."""
        self._waiting: dict[tuple[str, str], Annotation] = {}
        """By the contact's id then, and the time of the remark."""
        for row in database.rows("SELECT * FROM carried"):
            self._states[row["platform"], row["time"]].append(row)
            remark = {"label": row["label"], "note": row["note"], "known": bool(row["known"]), "time": row["said"]}
            self._waiting[row["id"], row["said"]] = cast(Annotation, remark)

    def place(self, scan: Scan, contacts: list[Contact], remarks: Remarks) -> None:
        for state in self._states.get((scan.platform, scan.time), ()):
            key = state["id"], state["said"]
            if key in self._waiting and (contact := _same(state, contacts)):
                remarks.add(contact["id"], self._waiting.pop(key))
                self._database.queue("DELETE FROM carried WHERE id = ? AND said = ?", key)

    def unplaced(self) -> list[tuple[str, Annotation]]:
        return [(contact_id, remark) for (contact_id, _), remark in self._waiting.items()]


def _same(state: dict[str, Any], contacts: list[Contact]) -> Contact | None:
    """The very same contact, or else the only one near."""
    near = [each for each in contacts if _is_near(each, state["bearing_deg"])]
    exact = [each for each in near if (each["id"], each["bearing_deg"]) == (state["id"], state["bearing_deg"])]
    found = exact or near
    return found[0] if len(found) == 1 else None


def _is_near(contact: Contact, bearing_deg: float | None) -> bool:
    """On either side of a line array."""
    sides_deg = [each for each in (contact["bearing_deg"], contact["mirror_deg"]) if each is not None]
    if bearing_deg is None:
        return not sides_deg
    return any(abs(wrap_deg(each - bearing_deg)) <= NEAR_DEG for each in sides_deg)
