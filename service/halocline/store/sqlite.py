"""Opens a SQLite file, and brings it to this version's format."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from halocline.errors import InputError

WAL_BYTES = 4 << 20  # the write-ahead log is cut back to this after a checkpoint

Migration = Callable[[sqlite3.Connection], None]
"""Takes a file from one format to the next, and must not commit. A released one never changes: add another."""


def statements(*sql: str) -> Migration:
    """A migration that is only SQL."""

    def migration(connection: sqlite3.Connection) -> None:
        for statement in sql:
            connection.execute(statement)

    return migration


def open_database(path: Path, migrations: Sequence[Migration]) -> sqlite3.Connection:
    """A connection that any thread may use, one at a time.

    A file's format is its `user_version`: the number of `migrations` that it has had. The rest are applied in one
    transaction, so a file that cannot be migrated stays as it was.
    """
    try:
        connection = sqlite3.connect(path, check_same_thread=False)
        try:
            _migrate(connection, path, migrations)
            connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = {WAL_BYTES}")
        except BaseException:
            connection.close()
            raise
    except sqlite3.OperationalError as error:
        raise InputError(f"{path} cannot be opened: {error}. Check its permissions and the free space.") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} cannot be opened: {error}. Restore it from a backup, or move it away.") from None
    return connection


def _migrate(connection: sqlite3.Connection, path: Path, migrations: Sequence[Migration]) -> None:
    latest = len(migrations)
    with connection:
        connection.execute("BEGIN IMMEDIATE")  # before the version is read, as another process may be opening it too
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if not 0 <= version <= latest:
            raise InputError(f"{path} has format {version}, and this Halocline reads {latest}. Install a newer one.")
        for number, migration in enumerate(migrations[version:], version + 1):
            migration(connection)
            connection.execute(f"PRAGMA user_version = {number}")
