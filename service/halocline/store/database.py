"""The SQLite file in the data folder. One thread writes to it; any may read."""

import sqlite3
import time
from collections import deque
from collections.abc import Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from halocline.errors import InputError
from halocline.store.spare import SpareFile
from halocline.store.sqlite import SqliteFile, StoreError, statements

RETRY_S = 5.0  # between tries to write to a full disk
MAX_UNSAVED = 50_000  # statements of history and AIS held through a full disk: some 25 MB
RESERVED_IDS = 100_000  # are written down ahead of use, so that even a crash on a full disk repeats none

_FORMAT_1 = statements(
    "CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL)",
    """CREATE TABLE contacts (
        id TEXT PRIMARY KEY, platform TEXT NOT NULL, first_time REAL NOT NULL, last_time REAL NOT NULL,
        stored REAL NOT NULL
    )""",
    "CREATE INDEX contacts_by_time ON contacts (last_time)",
    """CREATE TABLE states (
        id TEXT NOT NULL, time REAL NOT NULL, label TEXT NOT NULL,
        surface REAL, underwater REAL, uncertain REAL, conflict REAL,
        bearing_deg REAL, bearing_relative INTEGER NOT NULL, range_m REAL, platform_lat REAL, platform_lon REAL,
        mmsi INTEGER, name TEXT, dark INTEGER NOT NULL, shaft_hz REAL, blades INTEGER, reason TEXT NOT NULL,
        mirror_deg REAL, lat REAL, lon REAL,
        PRIMARY KEY (id, time)
    ) WITHOUT ROWID""",
    """CREATE TABLE annotations (
        id TEXT PRIMARY KEY, label TEXT, note TEXT NOT NULL, known INTEGER NOT NULL, time TEXT NOT NULL
    )""",
    """CREATE TABLE alarms (
        id INTEGER PRIMARY KEY, cursor INTEGER NOT NULL UNIQUE, kind TEXT NOT NULL, time TEXT NOT NULL,
        message TEXT NOT NULL, platform TEXT, contact TEXT, acknowledged TEXT, stored REAL NOT NULL
    )""",
)
_FORMAT_2 = statements(
    "ALTER TABLE states ADD COLUMN lobes_deg TEXT",  # with spaces between them
    *(f"ALTER TABLE states ADD COLUMN {name} TEXT" for name in ("range_by", "cpa_time", "known_as")),
    *(
        f"ALTER TABLE states ADD COLUMN {name} REAL"
        for name in ("range_sd_m", "course_deg", "speed_kn", "cpa_m", "depth_m", "major_m", "minor_m", "major_deg")
    ),
    "ALTER TABLE alarms ADD COLUMN count INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE alarms ADD COLUMN updated TEXT",
    "ALTER TABLE alarms ADD COLUMN ended TEXT",
    "ALTER TABLE states ADD COLUMN stored INTEGER",  # a state of format 1 has none, and goes with its contact
    "CREATE INDEX states_by_age ON states (stored) WHERE stored IS NOT NULL",
    """CREATE TABLE ais (
        time REAL NOT NULL, mmsi INTEGER NOT NULL, lat REAL, lon REAL, sog_kn REAL, cog_deg REAL,
        class_b INTEGER, coarse INTEGER, PRIMARY KEY (time, mmsi)
    ) WITHOUT ROWID""",
    "CREATE TABLE ais_half_hours (number INTEGER PRIMARY KEY, stored REAL NOT NULL)",
    """CREATE TABLE vessels (
        mmsi INTEGER PRIMARY KEY, name TEXT, ship_type INTEGER, length_m REAL, stored REAL NOT NULL
    )""",
    """CREATE TABLE scans (
        platform TEXT NOT NULL, slot INTEGER NOT NULL, event BLOB NOT NULL, ids TEXT NOT NULL, stored REAL NOT NULL,
        UNIQUE (platform, slot)
    )""",
    """CREATE TABLE new_tracks (
        platform TEXT NOT NULL, source TEXT NOT NULL, track TEXT NOT NULL, id TEXT NOT NULL,
        PRIMARY KEY (platform, source, track)
    ) WITHOUT ROWID""",
    "CREATE TABLE learnt (platform TEXT PRIMARY KEY, sensor INTEGER NOT NULL, numbers TEXT NOT NULL)",
    "CREATE TABLE held (event BLOB NOT NULL)",
    "CREATE TABLE platforms (id TEXT PRIMARY KEY, thin INTEGER NOT NULL) WITHOUT ROWID",
)
_FORMAT_3 = statements(
    "CREATE TABLE links (id TEXT NOT NULL, other TEXT NOT NULL, PRIMARY KEY (id, other)) WITHOUT ROWID",
    "CREATE TABLE evidence (id TEXT PRIMARY KEY, time REAL NOT NULL, working TEXT NOT NULL)",
    "CREATE TABLE grams (id TEXT PRIMARY KEY, layout TEXT NOT NULL, cells BLOB NOT NULL)",
    "CREATE TABLE acknowledgements (key TEXT PRIMARY KEY, time TEXT NOT NULL)",  # of a replay's alarms
    """CREATE TABLE carried (
        platform TEXT NOT NULL, time REAL NOT NULL, bearing_deg REAL, id TEXT NOT NULL,
        label TEXT, note TEXT NOT NULL, known INTEGER NOT NULL, said TEXT NOT NULL
    )""",
    *(f"ALTER TABLE states ADD COLUMN {name}" for name in ("tonals_hz TEXT", "level_re TEXT")),
    *(f"ALTER TABLE states ADD COLUMN {name} REAL" for name in ("snr_db", "level_db")),
)
MIGRATIONS = [_FORMAT_1, _FORMAT_2, _FORMAT_3]

_PLATFORM_OF_ID = "substr(id, 1, length(rtrim(id, '0123456789')) - 1)"
_MEND = statements(
    # A contact is what its states say, and no counter is behind the ids that are in use.
    f"""INSERT INTO contacts SELECT id, {_PLATFORM_OF_ID}, min(time), max(time), strftime('%s') FROM states GROUP BY id
        ON CONFLICT (id) DO UPDATE SET last_time = excluded.last_time""",
    """INSERT INTO counters SELECT * FROM (
            SELECT 'next_contact', max(CAST(substr(id, length(platform) + 2) AS INTEGER)) + 1 AS value FROM contacts
            UNION SELECT 'alarm', max(id) FROM alarms UNION SELECT 'alarm_cursor', max(cursor) FROM alarms
        ) WHERE value IS NOT NULL ON CONFLICT (name) DO UPDATE SET value = max(value, excluded.value)""",
    "INSERT OR IGNORE INTO ais_half_hours SELECT DISTINCT CAST(time / 1800 AS INTEGER), strftime('%s') FROM ais",
)

_SET_COUNTER = "REPLACE INTO counters VALUES (?, ?)"

Statement = tuple[str, Sequence[Any]]


class FolderInUseError(InputError):
    """Another service holds the data folder."""


class Database:
    """What waits for the next commit is of three kinds, which a full disk treats differently.

    What is queued is dropped, oldest first, when memory is full. What vouches for it is then dropped too. What is to
    be kept goes into a spare file, and from there into the next run.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.error: str | None = None
        """Why the last commit failed."""
        self.dropped = 0
        """How many queued statements have been dropped."""
        self.void: set[str] = set()
        """Marks that are not being stored, since history that they would vouch for was lost."""
        self._queued: deque[Statement] = deque(maxlen=MAX_UNSAVED)
        self._vouching: dict[str | None, dict[Hashable, Statement]] = {}
        self._kept: dict[tuple[str, Hashable], Sequence[Any]] = {}
        self._used: dict[str, int] = {}
        self._reserved: dict[str, int] = {}
        self._retry_at = 0.0
        self._lock = FileLock(folder / "lock", blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise FolderInUseError(f"Another service is using {folder}. Give this one its own with --data.") from None
        except OSError as error:
            raise InputError(f"The data folder {folder} cannot be used: {error}. Name another with --data.") from None
        try:
            self.file = SqliteFile(folder / "history.sqlite", MIGRATIONS, _MEND)
        except BaseException:
            self._lock.release()
            raise
        self._spare = SpareFile(folder / "spare")
        self._reserved_before: dict[str, int] = self._spare.content.get("reserved", {})
        for sql, key, values in self._spare.content.get("kept", []):
            self.keep(sql, values, key)

    def queue(self, sql: str, values: Sequence[Any]) -> None:
        if len(self._queued) == MAX_UNSAVED:
            self.dropped += 1
            for mark in filter(None, list(self._vouching)):
                self.make_void(mark)
        self._queued.append((sql, values))

    def keep(self, sql: str, values: Sequence[Any], key: str | int | None = None) -> None:
        """It takes the place of one that waits with the same SQL and `key`. The values must fit into JSON."""
        name = sql, repr(list(values)) if key is None else key
        self._kept.pop(name, None)
        self._kept[name] = values

    def waiting(self, sql: str) -> list[Sequence[Any]]:
        """The values of each statement of this SQL that is to be kept, and is not yet stored."""
        return [values for (each, _), values in self._kept.items() if each == sql]

    def vouch(self, mark: str | None, key: Hashable, statement: Statement) -> None:
        """It is stored with all that is queued, or, if it has a `mark`, not at all. It replaces one of the same key."""
        if mark not in self.void:
            waiting = self._vouching.setdefault(mark, {})
            waiting.pop(key, None)
            waiting[key] = statement

    def set_mark(self, name: str, value: int) -> None:
        """Sets a counter that says how far the history is complete."""
        self.vouch(name, name, (_SET_COUNTER, [name, value]))

    def make_void(self, mark: str) -> None:
        self.void.add(mark)
        self._vouching.pop(mark, None)

    @property
    def unsaved(self) -> bool:
        return bool(self._kept or self._queued or self._vouching)

    def commit(self) -> None:
        """Stores what waits, or sets `error` and tries again later."""
        if self.unsaved and time.monotonic() >= self._retry_at:
            with suppress(StoreError):
                self.write()
        self._write_spare()

    def write(self, *statements: Statement) -> None:
        """Stores what waits and then these, or raises. All but plain history is flushed through to the disk."""

        def execute(writer: sqlite3.Connection) -> None:
            kept = ((sql, values) for (sql, _), values in self._kept.items())
            vouching = (statement for each in self._vouching.values() for statement in each.values())
            for sql, values in (*kept, *self._queued, *statements, *vouching):
                writer.execute(sql, values)

        try:
            self.file.write(execute, flush=bool(statements or self._kept or any(self._vouching)))
        except StoreError as error:
            self.error = str(error)
            self._retry_at = time.monotonic() + RETRY_S
            raise
        self._kept.clear()
        self._queued.clear()
        self._vouching.clear()
        self.error = None
        self._retry_at = 0.0
        self._write_spare()

    def _write_spare(self) -> None:
        """It holds the ids in use too, so that none is repeated though the database is lost or restored."""
        kept = [[sql, key, list(values)] for (sql, key), values in self._kept.items()]
        self._spare.write({"reserved": self._reserved_before | self._reserved, "kept": kept})

    def rows(self, sql: str, values: Sequence[Any] | dict[str, Any] = ()) -> list[dict[str, Any]]:
        """Raises StoreError if the file cannot be read."""
        return self.file.rows(sql, values)

    def recall(self, sql: str, values: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """For what the service can go on without: a file that cannot be read gives no rows."""
        try:
            return self.file.rows(sql, values)
        except StoreError:
            return []

    def counter(self, name: str) -> int | None:
        stored = [row["value"] for row in self.recall("SELECT value FROM counters WHERE name = ?", [name])]
        others = [self._kept.get((_SET_COUNTER, name), [None])[-1], self._reserved_before.get(name)]
        return max((each for each in (*stored, *others) if each is not None), default=None)

    def set_counter(self, name: str, value: int) -> None:
        self.keep(_SET_COUNTER, [name, value], name)

    def count_ids(self, name: str, value: int) -> None:
        """Notes how far a counter of ids has come. The next run reads this value, or after a crash a greater one."""
        self._used[name] = value
        if value + RESERVED_IDS // 2 > self._reserved.get(name, 0):
            self._reserved[name] = value + RESERVED_IDS
            self.set_counter(name, self._reserved[name])

    def close(self) -> None:
        self._reserved = self._used
        for name, value in self._used.items():
            self.set_counter(name, value)
        self._retry_at = 0.0
        self.commit()
        self.file.close()
        self._lock.release()
