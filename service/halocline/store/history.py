"""Contacts as they were."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from math import ceil, inf, nextafter
from typing import Any, cast

from halocline.events import Scan
from halocline.picture import LABELS, Annotation, Belief, Contact, Label, LevelReference, Motion, VesselName, stamp
from halocline.store.database import Database

INTERVAL_S = 10.0
PRUNE_CONTACTS = 200  # at a time, which keeps the pause short
PRUNE_STATES = 10_000
PAGE = 500  # rows read at a time, so that an export which stalls has no read open
TABLES = ("states", "annotations", "links", "evidence", "grams", "contacts")
"""All that hold a contact by its `id`."""


class State(Motion):
    id: str
    platform: str
    time: str
    label: Label
    belief: Belief
    conflict: float | None
    bearing_deg: float | None
    bearing_relative: bool
    mirror_deg: float | None
    lobes_deg: list[float]
    lat: float | None
    lon: float | None
    major_m: float | None
    minor_m: float | None
    major_deg: float | None
    """The contact's own position, and its ellipse."""
    platform_lat: float | None
    platform_lon: float | None
    vessel: VesselName | None
    known_as: str | None
    dark: bool
    shaft_hz: float | None
    blades: int | None
    tonals_hz: list[float]
    snr_db: float | None
    level_db: float | None
    level_re: LevelReference | None
    reason: str
    operator: Annotation | None


class PastContact(State):
    """A contact's last stored state, and when it was first held."""

    first_time: str
    same_as: list[str]
    """Other platforms' contacts with which it has been cross-fixed."""


@dataclass(slots=True)
class Search:
    id: str | None = None
    platform: str | None = None
    label: Label | None = None
    text: str = ""
    """Words, each of which must be in the id, the note, a vessel's name or MMSI, or a learnt craft's name."""
    dark: bool = False
    remarked: bool = False
    since: float = 0.0
    until: float = float("inf")
    limit: int = -1
    offset: int = 0


@dataclass(slots=True)
class _Latest:
    scan: Scan
    contact: Contact
    stored_time: float


LISTS = ("lobes_deg", "tonals_hz")
SOUND_COLUMNS = ("tonals_hz", "snr_db", "level_db", "level_re")
MOTION_COLUMNS = (
    *("range_sd_m", "range_by", "course_deg", "speed_kn", "cpa_m", "cpa_time", "depth_m"),
    *("major_m", "minor_m", "major_deg"),
)
_STATE_COLUMNS = (
    *MOTION_COLUMNS,
    *("id", "time", "label", *LABELS, "conflict", "reason"),
    *("bearing_deg", "bearing_relative", "mirror_deg", "range_m", "lat", "lon", "platform_lat", "platform_lon"),
    *("mmsi", "name", "known_as", "dark", "shaft_hz", "blades", "lobes_deg", "stored"),
    *SOUND_COLUMNS,
)
_REPLACE_STATE = f"REPLACE INTO states ({', '.join(_STATE_COLUMNS)}) VALUES ({', '.join('?' * len(_STATE_COLUMNS))})"
_COLUMNS = """s.*, c.platform, c.first_time, a.label AS a_label, a.note AS a_note, a.known AS a_known, a.time AS a_time
    FROM contacts c CROSS JOIN states s ON s.id = c.id LEFT JOIN annotations a ON a.id = c.id"""

_IS_WANTED = "(:label IS NULL OR s.label = :label) AND (s.dark OR NOT :dark)"
_HAS_WORD = """(c.id GLOB {0} OR EXISTS (SELECT 1 FROM annotations WHERE id = c.id AND note GLOB {0})
    OR EXISTS (SELECT 1 FROM states WHERE id = c.id AND (name GLOB {0} OR mmsi GLOB {0} OR known_as GLOB {0})))"""


class History:
    """A contact is stored when it starts, when its label, names or darkness change, every 10 s, and as it ends."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._latest: dict[str, dict[str, _Latest]] = {}
        self.first_number = database.counter("next_contact") or 1
        self.reserve(self.first_number)

    def note(self, scan: Scan, contacts: list[Contact]) -> None:
        before = self._latest.pop(scan.platform, {})
        now = {}
        for contact in contacts:
            last = before.pop(contact["id"], None)
            latest = now[contact["id"]] = _Latest(scan, contact, last.stored_time if last else 0.0)
            # On the clock's tens of seconds, so that scans which are fused a second time give the same rows.
            due = scan.time // INTERVAL_S != latest.stored_time // INTERVAL_S
            if not last or due or _verdict(contact) != _verdict(last.contact):
                self._store(latest)
        for ended in before.values():
            self._store(ended)
        if now:
            self._latest[scan.platform] = now

    def resume(self, scan: Scan, contacts: list[Contact]) -> None:
        """Goes on from a scan that was noted before."""
        self._latest[scan.platform] = {contact["id"]: _Latest(scan, contact, scan.time) for contact in contacts}

    def add(self, scan: Scan, contact: Contact) -> None:
        """One moment of a contact's past, in any order."""
        self._store(_Latest(scan, contact, scan.time))

    def reserve(self, next_number: int) -> None:
        self._database.count_ids("next_contact", next_number)

    def finish(self) -> None:
        """Stores every contact's last state."""
        for contacts in self._latest.values():
            for latest in contacts.values():
                self._store(latest)
        self._latest.clear()

    def _store(self, latest: _Latest) -> None:
        scan, contact = latest.scan, latest.contact
        latest.stored_time = scan.time
        now = time.time()
        self._database.queue(
            "INSERT INTO contacts VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
            " SET first_time = min(first_time, excluded.first_time), last_time = max(last_time, excluded.last_time),"
            " stored = excluded.stored",
            (contact["id"], scan.platform, scan.time, scan.time, now),
        )
        row: dict[str, Any] = {**contact, **contact["belief"], **(contact["vessel"] or {})}
        row |= contact["position"] or {}
        row |= {"time": scan.time, "platform_lat": scan.lat, "platform_lon": scan.lon, "stored": ceil(now)}
        row |= {name: spaced(row[name]) for name in LISTS}
        self._database.queue(_REPLACE_STATE, [row.get(name) for name in _STATE_COLUMNS])
        for other in contact.get("same_as", ()):
            self._database.queue("INSERT OR IGNORE INTO links VALUES (?, ?)", (contact["id"], other))

    def prune(self, before: float) -> bool:
        """Deletes some of what was stored before a wall time, and says whether there was any.

        The data's own time may be far older. A contact goes with its last state.
        """
        states = f"SELECT id, time FROM states WHERE stored < ? LIMIT {PRUNE_STATES}"
        if self._database.recall(f"SELECT 1 FROM ({states}) LIMIT 1", [before]):
            self._database.queue(f"DELETE FROM states WHERE (id, time) IN ({states})", [before])
            return True
        contacts = f"SELECT id FROM contacts WHERE stored < ? ORDER BY rowid LIMIT {PRUNE_CONTACTS}"
        if not self._database.recall(contacts, [before]):
            return False
        for table in TABLES:
            self._database.queue(f"DELETE FROM {table} WHERE id IN ({contacts})", [before])
        return True

    def knows(self, contact_id: str) -> bool:
        return any(self._database.rows("SELECT 1 FROM contacts WHERE id = ?", [contact_id]))

    def partners(self, contact_id: str) -> list[str]:
        """Other platforms' contacts with which it has been cross-fixed."""
        return [row["other"] for row in self._database.rows("SELECT other FROM links WHERE id = ?", [contact_id])]

    def states(self, search: Search) -> Iterator[State]:
        """Each stored state that fits, contact by contact, oldest first."""
        sql = f"""SELECT c.rowid AS row, {_COLUMNS} WHERE {_where(search)} AND c.rowid >= :row
            AND s.time BETWEEN CASE c.rowid WHEN :row THEN :resume ELSE :since END AND :until
            AND {_IS_WANTED} ORDER BY c.rowid, s.time LIMIT :limit OFFSET :offset"""
        values = _values(search) | {"row": 0, "resume": 0}
        left = inf if search.limit < 0 else search.limit
        while page := self._database.rows(sql, values | {"limit": min(left, PAGE)}):
            yield from map(_state, page)
            left -= len(page)
            values |= {"row": page[-1]["row"], "resume": nextafter(page[-1]["time"], inf), "offset": 0}

    def contacts(self, search: Search) -> Iterator[PastContact]:
        """Contacts that were held in the span, newest first; with a label, those that had it at some time in it."""
        sql = f"""SELECT id FROM contacts c WHERE {_where(search)} AND ((:label IS NULL AND NOT :dark) OR EXISTS
            (SELECT 1 FROM states s WHERE s.id = c.id AND s.time BETWEEN :since AND :until AND {_IS_WANTED}))
            ORDER BY c.last_time DESC, c.rowid DESC LIMIT :limit OFFSET :offset"""
        ids = [row["id"] for row in self._database.rows(sql, _values(search))]  # first, as live ones change their order
        for at in range(0, len(ids), PAGE):
            page = ids[at : at + PAGE]
            sql = f"""SELECT (SELECT group_concat(other, ' ') FROM links WHERE id = c.id) AS same_as, {_COLUMNS}
                WHERE c.id IN ({", ".join("?" * len(page))}) AND s.time = c.last_time"""
            rows = {row["id"]: row for row in self._database.rows(sql, page)}
            for row in filter(None, map(rows.get, page)):
                same_as = (row["same_as"] or "").split()
                yield PastContact(**_state(row), first_time=stamp(row["first_time"]), same_as=same_as)


def spaced(numbers: list[float]) -> str | None:
    """A list as one column of a table."""
    return " ".join(map(str, numbers)) or None


def _where(search: Search) -> str:
    chosen = "c.id = :id" if search.id is not None else "(:platform IS NULL OR c.platform = :platform)"
    remarked = ["c.id IN (SELECT id FROM annotations)"] if search.remarked else []
    words = [_HAS_WORD.format(f":{name}") for name in word_patterns(search.text)]
    return " AND ".join([chosen, "c.last_time >= :since AND c.first_time <= :until", *remarked, *words])


def _values(search: Search) -> dict[str, Any]:
    return asdict(search) | word_patterns(search.text)


def word_patterns(text: str) -> dict[str, str]:
    """For each word, a named GLOB pattern that finds it in either case. LIKE knows the cases of ASCII only."""

    def either(letter: str) -> str:
        cases = "".join(sorted({letter, *(each for each in (letter.lower(), letter.upper()) if len(each) == 1)}))
        return f"[{cases}]" if len(cases) > 1 or letter in "*?[" else letter

    return {f"word_{number}": f"*{''.join(map(either, word))}*" for number, word in enumerate(text.split())}


def _verdict(contact: Contact) -> object:
    return contact["label"], contact["vessel"], contact["known_as"], contact["dark"], contact.get("same_as")


def _state(row: dict[str, Any]) -> State:
    operator = {"label": row["a_label"], "note": row["a_note"], "known": bool(row["a_known"]), "time": row["a_time"]}
    row = row | {
        "time": stamp(row["time"]),
        "belief": {label: row[label] for label in LABELS},
        "bearing_relative": bool(row["bearing_relative"]),
        **{name: list(map(float, (row.get(name) or "").split())) for name in LISTS},
        "vessel": None if row["mmsi"] is None else {"mmsi": row["mmsi"], "name": row["name"]},
        "dark": bool(row["dark"]),
        "operator": operator if row["a_time"] else None,
    }
    return cast(State, {name: row.get(name) for name in State.__annotations__})
