"""What `listen` has heard and not yet delivered. When `store` returns, all of it is on the disk."""

import json
import logging
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from google.protobuf.message import DecodeError

from halocline.atomic import aside, atomic_write
from halocline.errors import InputError
from halocline.events import Event, Fault
from halocline.store.sqlite import SqliteFile, StoreError, statements
from halocline.wire import ingest_pb2 as pb
from halocline.wire.frames import pack, unpack
from halocline.wire.receipt import DAMAGED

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

log = logging.getLogger(__name__)


def _skip_serials(database: sqlite3.Connection) -> None:
    """Serials go on from the clock's milliseconds, so that a salvaged or restored outbox uses none again."""
    rows = database.execute("SELECT seq FROM sqlite_sequence WHERE name = 'events'").fetchall()
    database.execute("DELETE FROM sqlite_sequence WHERE name = 'events'")
    last = max([int(time.time() * 1000), *(seq for (seq,) in rows)])
    database.execute("INSERT INTO sqlite_sequence VALUES ('events', ?)", [last])


def platform_of(event: Event) -> str:
    """Empty for AIS and for packets."""
    return getattr(event, "platform", None) or ""


class Outbox:
    """Any thread may call it, and other processes may have it open."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._file = SqliteFile(folder / NAME, MIGRATIONS, _skip_serials)
        self._has_stored = False
        self.source = self.notes()["source"].decode()
        """Its name to a service, which remembers the last serial that it took from it."""
        self._tell_damage()

    def store(self, events: Iterable[Event], notes: Mapping[str, bytes | None]) -> None:
        """Adds events, and sets the onboard run's notes of how far it has come. None deletes a note."""
        rows = [(platform_of(event), pack(event).SerializeToString()) for event in events]

        def add(database: sqlite3.Connection) -> None:
            if not self._has_stored:
                _skip_serials(database)
            database.executemany("INSERT INTO events (platform, event) VALUES (?, ?)", rows)
            database.executemany("REPLACE INTO notes VALUES (?, ?)", (each for each in notes.items() if each[1]))
            database.executemany("DELETE FROM notes WHERE name = ?", ([name] for name in notes if not notes[name]))

        with self._explained():
            self._file.write(add)
        self._has_stored = True
        self._tell_damage()

    def notes(self) -> dict[str, bytes]:
        with self._explained():
            return {row["name"]: row["value"] for row in self._file.rows("SELECT name, value FROM notes")}

    def oldest(self, count: int, but: Collection[str] = (), after: int = 0) -> list[Event]:
        """`but` names platforms to pass over, and `after` is a serial. Damage is sent on as a Fault."""
        where = f"serial > ? AND platform NOT IN ({', '.join('?' * len(but))})"
        sql = f"SELECT serial, platform, event FROM events WHERE {where} ORDER BY serial LIMIT ?"
        with self._explained():
            events = [self._event(**row) for row in self._file.rows(sql, [after, *but, count])]
        self._tell_damage()
        return events

    def _tell_damage(self) -> None:
        with suppress(IndexError):  # there is none, or another thread has taken it
            self.store([_damage(self._file.damage.pop())], {})

    def _event(self, serial: int, platform: str, event: bytes) -> Event:
        try:
            whole = unpack(pb.Event.FromString(event))
        except (DecodeError, InputError, TypeError):
            kept = aside(self.folder / f"event-{serial}")
            self.file(kept.name, event if isinstance(event, bytes) else str(event).encode())
            whole = _damage(f"An event in {self._file.path} was damaged. It is kept as {kept.name}.", platform)
            values = [pack(whole).SerializeToString(), serial]
            self._file.write(lambda database: database.execute("UPDATE events SET event = ? WHERE serial = ?", values))
        whole.source = self.source
        whole.serial = serial
        return whole

    def discard(self, events: Iterable[Event]) -> None:
        serials = [[each.serial] for each in events]
        with self._explained():
            self._file.write(lambda database: database.executemany("DELETE FROM events WHERE serial = ?", serials))
        self._tell_damage()

    def file(self, name: str, data: bytes) -> None:
        """Puts a file into the folder, where a modem's script never sees a part of it."""
        with atomic_write(self.folder / name) as draft:
            draft.write_bytes(data)

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (StoreError, OSError) as error:
            advice = "Check the free space and its permissions, or name another with --outbox"
            raise InputError(f"The outbox cannot be used. {str(error).rstrip('.')}. {advice}.") from None


def _damage(message: str, platform: str = "") -> Fault:
    log.error(message)
    return Fault(time=time.time(), platform=platform or None, reason=DAMAGED, message=message)
