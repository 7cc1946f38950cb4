"""The SQLite file in the data folder. One thread writes to it; any may read."""

import sqlite3
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from halocline.errors import InputError
from halocline.store.sqlite import open_database, statements

RETRY_S = 5.0  # between tries to write to a full disk
MAX_UNSAVED = 50_000  # statements of history held through a full disk: some 25 MB, or hours of a few contacts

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
    "ALTER TABLE alarms ADD COLUMN count INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE alarms ADD COLUMN updated TEXT",
    "ALTER TABLE alarms ADD COLUMN ended TEXT",
)
MIGRATIONS = [_FORMAT_1, _FORMAT_2]

_SET_COUNTER = "REPLACE INTO counters VALUES (?, ?)"

Statement = tuple[str, Sequence[Any]]


class FolderInUseError(InputError):
    """Another service holds the data folder."""


class StoreError(Exception):
    """The disk took no more. The service goes on without it."""


class Database:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / "history.sqlite"
        self.error: str | None = None
        """Why the last commit failed."""
        self.void: set[str] = set()
        """Marks that are not being stored, since history that they would vouch for was dropped."""
        self._marks: dict[str, int] = {}
        self._kept: list[Statement] = []
        self._queued: deque[Statement] = deque(maxlen=MAX_UNSAVED)
        self._retry_at = 0.0
        self._lock = FileLock(folder / "lock", blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise FolderInUseError(f"Another service is using {folder}. Give this one its own with --data.") from None
        except OSError as error:
            raise InputError(f"The data folder {folder} cannot be used: {error}. Name another with --data.") from None
        try:
            self._writer = open_database(self.path, MIGRATIONS)
        except BaseException:
            self._lock.release()
            raise

    def queue(self, sql: str, values: Sequence[Any], keep: bool = False) -> None:
        """Writes at the next commit. While the disk is full the oldest are dropped, but never those to `keep`."""
        if not keep and len(self._queued) == MAX_UNSAVED:
            self.void.update(self._marks)
            self._marks.clear()
        (self._kept if keep else self._queued).append((sql, values))

    @property
    def unsaved(self) -> bool:
        return bool(self._kept or self._queued or self._marks)

    def commit(self) -> None:
        """Stores what is queued, or sets `error` and tries again later."""
        if self.unsaved and time.monotonic() >= self._retry_at:
            try:
                self.write()
            except StoreError:
                self._retry_at = time.monotonic() + RETRY_S

    def write(self, *statements: Statement) -> None:
        """Stores what is queued and then these, or raises. All but plain history is flushed through to the disk."""
        try:
            flushed = statements or self._kept or self._marks
            self._writer.execute(f"PRAGMA synchronous = {'FULL' if flushed else 'NORMAL'}")
            with self._writer:
                for sql, values in (*self._kept, *self._queued, *statements):
                    self._writer.execute(sql, values)
                self._writer.executemany(_SET_COUNTER, self._marks.items())
        except sqlite3.DatabaseError as error:
            self.error = f"{self.path} cannot be written: {error}."
            raise StoreError(self.error) from error
        self._kept.clear()
        self._queued.clear()
        self._marks.clear()
        self.error = None
        self._retry_at = 0.0

    def rows(self, sql: str, values: Sequence[Any] | dict[str, Any] = ()) -> list[dict[str, Any]]:
        """Reads on a connection of its own, and all at once: while a read is open, the write-ahead log only grows."""
        with closing(sqlite3.connect(self.path)) as reader:
            reader.row_factory = sqlite3.Row
            return list(map(dict, reader.execute(sql, values)))

    def counter(self, name: str) -> int | None:
        return next((row["value"] for row in self.rows("SELECT value FROM counters WHERE name = ?", [name])), None)

    def set_counter(self, name: str, value: int) -> None:
        self.queue(_SET_COUNTER, [name, value], keep=True)

    def set_mark(self, name: str, value: int) -> None:
        """Sets a counter that says how far the history is complete. It is stored with all of that, or not at all."""
        if name not in self.void:
            self._marks[name] = value

    def close(self) -> None:
        self._retry_at = 0.0
        self.commit()
        self._writer.close()
        self._lock.release()
