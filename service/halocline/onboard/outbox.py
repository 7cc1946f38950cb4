"""What `listen` has heard and not yet delivered. When `store` returns, all of it is on the disk."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from halocline.atomic import atomic_write
from halocline.errors import InputError
from halocline.events import Event
from halocline.store.sqlite import open_database, statements
from halocline.wire import ingest_pb2 as pb
from halocline.wire.frames import pack, unpack

NAME = "outbox.sqlite"

_FORMAT_1 = statements(
    "CREATE TABLE events (serial INTEGER PRIMARY KEY AUTOINCREMENT, platform TEXT NOT NULL, event BLOB NOT NULL)",
    "CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID",
    "INSERT INTO notes VALUES ('source', CAST('listen ' || lower(hex(randomblob(6))) AS BLOB))",
)


def _name_the_sources(database: sqlite3.Connection) -> None:
    """Format 2: a summary that waits for a packet has `masses` by source, in place of six fixed fields."""
    for name, note in database.execute("SELECT name, value FROM notes WHERE name GLOB 'waiting *'").fetchall():
        rank, summary = json.loads(note)
        summary["masses"] = {}
        for source in ("lofar", "demon", "echo"):
            mass = [summary.pop(f"{source}_surface"), summary.pop(f"{source}_underwater")]
            if None not in mass:
                summary["masses"][source] = mass
        database.execute("UPDATE notes SET value = ? WHERE name = ?", [json.dumps([rank, summary]).encode(), name])


MIGRATIONS = [_FORMAT_1, _name_the_sources]


def platform_of(event: Event) -> str:
    """Empty for AIS and for packets."""
    return getattr(event, "platform", None) or ""


class Outbox:
    """Any thread may call it, and other processes may have it open."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._lock = Lock()
        self._database = open_database(folder / NAME, MIGRATIONS)
        self._database.execute("PRAGMA synchronous = FULL")
        self.source = self.notes()["source"].decode()
        """Its name to a service, which remembers the last serial that it took from it."""

    def store(self, events: Iterable[Event], notes: Mapping[str, bytes | None]) -> None:
        """Adds events, and sets the onboard run's notes of how far it has come. None deletes a note."""
        rows = [(platform_of(event), pack(event).SerializeToString()) for event in events]
        with self._explained(), self._database as database:
            database.executemany("INSERT INTO events (platform, event) VALUES (?, ?)", rows)
            database.executemany("REPLACE INTO notes VALUES (?, ?)", (each for each in notes.items() if each[1]))
            database.executemany("DELETE FROM notes WHERE name = ?", ([name] for name in notes if not notes[name]))

    def notes(self) -> dict[str, bytes]:
        with self._explained():
            return dict(self._database.execute("SELECT name, value FROM notes"))

    def oldest(self, count: int, but: Collection[str] = (), after: int = 0) -> list[Event]:
        """`but` names platforms to pass over, and `after` is a serial."""
        where = f"serial > ? AND platform NOT IN ({', '.join('?' * len(but))})"
        sql = f"SELECT serial, event FROM events WHERE {where} ORDER BY serial LIMIT ?"
        with self._explained():
            rows = self._database.execute(sql, [after, *but, count])
            numbered = [(serial, unpack(pb.Event.FromString(packed))) for serial, packed in rows]
        for serial, event in numbered:
            event.source = self.source
            event.serial = serial
        return [event for _, event in numbered]

    def discard(self, events: Iterable[Event]) -> None:
        with self._explained(), self._database as database:
            database.executemany("DELETE FROM events WHERE serial = ?", ([each.serial] for each in events))

    def file(self, name: str, data: bytes) -> None:
        """Puts a file into the folder, where a modem's script never sees a part of it."""
        with atomic_write(self.folder / name) as draft:
            draft.write_bytes(data)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            advice = "Check the free space and its permissions, or name another with --outbox"
            raise InputError(f"The outbox {self.folder} cannot be used: {error}. {advice}.") from None
