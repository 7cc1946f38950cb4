"""A SQLite file that is brought to this version's format, outlasts a full disk, and is salvaged when damaged."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from threading import Lock, Semaphore
from typing import Any, TypeVar

from halocline.atomic import aside, atomic_write
from halocline.errors import InputError
from halocline.store.salvage import DamagedFile

MAX_READERS = 64  # more than the API has threads
SALVAGE_REST = 10  # after a salvage that found no room, the next waits so many times as long as that took
WAL_BYTES = 4 << 20  # the write-ahead log is cut back to this after a checkpoint

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

T = TypeVar("T")
Migration = Callable[[sqlite3.Connection], None]
"""Takes a file from one format to the next, and must not commit. A released one never changes: add another."""


class StoreError(Exception):
    """The disk took no more, or gave nothing back."""


def statements(*sql: str) -> Migration:
    """A migration that is only SQL."""

    def migration(connection: sqlite3.Connection) -> None:
        for statement in sql:
            connection.execute(statement)

    return migration


class SqliteFile:
    """Any thread may call it, and other processes may have the file open."""

    def __init__(self, path: Path, migrations: Sequence[Migration], mend: Migration = lambda _: None) -> None:
        """A file's format is its `user_version`: the number of `migrations` that it has had.

        `mend` makes the tables agree with each other again, after a salvage has lost rows.
        """
        self.path = path
        self.damage: list[str] = []
        """A message for each salvage, for the owner to take and pass on."""
        self._migrations = migrations
        self._mend = mend
        self._salvaged = path.with_name(f"{path.name}.salvaged")
        self._salvage_at = 0.0
        self._writer: sqlite3.Connection | None = None
        self._inode = 0
        self._writing = Lock()
        self._readers = Semaphore(MAX_READERS)
        try:
            with self._writing:
                self._salvaging(self._open)
        except (sqlite3.DatabaseError, OSError) as error:
            if _code(error) not in (*_NO_ROOM, None):
                raise InputError(f"{path} cannot be opened: {error}. Check its permissions.") from None

    def write(self, work: Callable[[sqlite3.Connection], T], flush: bool = True) -> T:
        """Runs one transaction, or raises StoreError. With `flush` it outlasts a power cut, and else only a crash."""

        def transaction() -> T:
            writer = self._open()
            writer.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
            with writer:
                return work(writer)

        try:
            with self._writing:
                return self._salvaging(transaction)
        except (sqlite3.DatabaseError, OSError) as error:
            raise StoreError(f"{self.path} cannot be written: {error}.") from error

    def rows(self, sql: str, values: Sequence[Any] | dict[str, Any] = ()) -> list[dict[str, Any]]:
        """Reads on a connection of its own, and all at once: while a read is open, the write-ahead log only grows."""

        def read() -> list[dict[str, Any]]:
            with self._readers, closing(sqlite3.connect(self.path)) as reader:
                if self._writer is None:  # on a full disk, only this mode reads without making a file
                    reader.execute("PRAGMA locking_mode = EXCLUSIVE")
                reader.row_factory = sqlite3.Row
                return list(map(dict, reader.execute(sql, values)))

        if self._writer:
            with suppress(sqlite3.DatabaseError):
                return read()
        try:
            with self._writing:
                return self._salvaging(read)
        except (sqlite3.DatabaseError, OSError) as error:
            raise StoreError(f"{self.path} cannot be read: {error}.") from error

    def close(self) -> None:
        with self._writing:
            self._close()

    def _close(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = None

    def _open(self) -> sqlite3.Connection:
        """Opens the file again if another process has salvaged it."""
        if not self.path.exists() and self._salvaged.exists():  # a crash came between the last two steps of a salvage
            self._salvaged.replace(self.path)
        if self._writer and self.path.exists() and self.path.stat().st_ino == self._inode:
            return self._writer
        self._close()
        with ExitStack() as undo:
            writer = undo.enter_context(closing(sqlite3.connect(self.path, check_same_thread=False)))
            writer.execute("PRAGMA fullfsync = ON")  # without it, macOS leaves a commit in the drive's cache
            _migrate(writer, self.path, self._migrations)
            writer.executescript(f"PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = {WAL_BYTES}")
            writer.execute("PRAGMA user_version")  # a read makes the log's index, which readers need on a full disk
            undo.pop_all()
        self._inode = self.path.stat().st_ino
        self._writer = writer
        return writer

    def _salvaging(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except sqlite3.DatabaseError as error:
            if _code(error) not in _DAMAGE and "Could not decode" not in str(error):
                raise
        began = time.monotonic()
        if began < self._salvage_at:
            raise OSError("it is damaged, and there is no room to salvage it")
        try:
            with self._alone():
                self._salvage()
        except (sqlite3.DatabaseError, OSError) as error:
            self._salvage_at = time.monotonic() + SALVAGE_REST * (time.monotonic() - began)
            raise OSError(f"it is damaged, and could not be salvaged: {error}") from error
        self._open()
        return work()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with ExitStack() as held:
            for _ in range(MAX_READERS):
                held.enter_context(self._readers)
            yield

    def _salvage(self) -> None:
        """Puts a new file, with every row that can be read, in the place of the damaged one."""
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(self.path)) as damaged:
            damaged.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the newest rows are in the write-ahead log
        self._close()
        with (
            self.path.open("rb") as file,
            mmap(file.fileno(), 0, access=ACCESS_READ) as data,
            atomic_write(self._salvaged) as draft,
            closing(sqlite3.connect(draft)) as fresh,
        ):
            remains = DamagedFile(data)
            _migrate(fresh, self.path, self._migrations[: remains.version or None])
            with fresh:
                incomplete = remains.copy_into(fresh)
            _migrate(fresh, self.path, self._migrations)
            with fresh:
                self._mend(fresh)
        kept = aside(self.path)
        for suffix in ("-shm", "-wal", ""):
            with suppress(FileNotFoundError):
                Path(f"{self.path}{suffix}").rename(f"{kept}{suffix}")
        self._salvaged.replace(self.path)
        lost = f"Rows may be lost from: {', '.join(incomplete)}." if incomplete else "No row was lost."
        message = f"{self.path} was damaged, and has been salvaged. {lost} The damaged file is kept as {kept.name}."
        self.damage.append(message)


def _code(error: Exception) -> int | None:
    """SQLite's primary result code."""
    extended = getattr(error, "sqlite_errorcode", None)
    return extended and extended & 0xFF


def _migrate(connection: sqlite3.Connection, path: Path, migrations: Sequence[Migration]) -> None:
    """Applies those that it lacks in one transaction, so a file that cannot be migrated stays as it was."""
    latest = len(migrations)
    with connection:
        connection.execute("BEGIN IMMEDIATE")  # before the version is read, as another process may be opening it too
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if not 0 <= version <= latest:
            raise InputError(f"{path} has format {version}, and this Halocline reads {latest}. Install a newer one.")
        for number, migration in enumerate(migrations[version:], version + 1):
            migration(connection)
            connection.execute(f"PRAGMA user_version = {number}")
