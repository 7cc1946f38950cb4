import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from halocline.errors import InputError
from halocline.store.sqlite import open_database, statements

FIRST = statements("CREATE TABLE ships (name TEXT)", "INSERT INTO ships VALUES ('FERRY')")
SECOND = statements("ALTER TABLE ships ADD COLUMN length_m REAL DEFAULT 100")
THIRD = statements("UPDATE ships SET length_m = length_m + 1")


def contents(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0], database.execute("SELECT * FROM ships").fetchall()


@pytest.fixture
def path(tmp_path):
    open_database(tmp_path / "ships.sqlite", [FIRST]).close()
    return tmp_path / "ships.sqlite"


def test_an_older_file_gets_each_missing_migration_once_and_in_order(path):
    with ThreadPoolExecutor(4) as threads:
        for connection in threads.map(lambda _: open_database(path, [FIRST, SECOND, THIRD]), range(4)):
            connection.close()
    assert contents(path) == (3, [("FERRY", 101)])


def test_a_migration_that_fails_leaves_the_file_as_it_was(path):
    broken = statements("DELETE FROM ships", "DROP TABLE missing")
    with pytest.raises(InputError, match="no such table: missing"):
        open_database(path, [FIRST, SECOND, broken])
    assert contents(path) == (1, [("FERRY",)])


def test_a_newer_file_is_refused_and_left_alone(path):
    open_database(path, [FIRST, SECOND]).close()
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"has format 2, and this Halocline reads 1\. Install a newer one"):
        open_database(path, [FIRST])
    assert path.read_bytes() == before
