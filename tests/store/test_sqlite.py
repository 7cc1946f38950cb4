import random
import sqlite3
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from halocline.errors import InputError
from halocline.store.sqlite import SqliteFile, statements

FIRST = statements("CREATE TABLE ships (name TEXT)", "INSERT INTO ships VALUES ('FERRY')")
SECOND = statements("ALTER TABLE ships ADD COLUMN length_m REAL DEFAULT 100")
THIRD = statements("UPDATE ships SET length_m = length_m + 1")


def contents(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0], database.execute("SELECT * FROM ships").fetchall()


@pytest.fixture
def path(tmp_path):
    SqliteFile(tmp_path / "ships.sqlite", [FIRST]).close()
    return tmp_path / "ships.sqlite"


def test_an_older_file_gets_each_missing_migration_once_and_in_order(path):
    with ThreadPoolExecutor(4) as threads:
        for connection in threads.map(lambda _: SqliteFile(path, [FIRST, SECOND, THIRD]), range(4)):
            connection.close()
    assert contents(path) == (3, [("FERRY", 101)])


def test_a_migration_that_fails_leaves_the_file_as_it_was(path):
    broken = statements("DELETE FROM ships", "DROP TABLE missing")
    with pytest.raises(InputError, match="no such table: missing"):
        SqliteFile(path, [FIRST, SECOND, broken])
    assert contents(path) == (1, [("FERRY",)])


def test_a_newer_file_is_refused_and_left_alone(path):
    SqliteFile(path, [FIRST, SECOND]).close()
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"has format 2, and this Halocline reads 1\. Install a newer one"):
        SqliteFile(path, [FIRST])
    assert path.read_bytes() == before


def test_commits_go_through_the_drives_cache_on_macos(path):
    with closing(SqliteFile(path, [FIRST])) as file:
        assert file.write(lambda writer: writer.execute("PRAGMA fullfsync").fetchone()) == (1,)


TABLES = statements(
    "CREATE TABLE logs (serial INTEGER PRIMARY KEY, text TEXT NOT NULL, data BLOB)",
    "CREATE INDEX logs_by_text ON logs (text)",
    """CREATE TABLE fixes (
        lat REAL, ship TEXT NOT NULL, time REAL NOT NULL, mmsi INTEGER, PRIMARY KEY (ship, time)
    ) WITHOUT ROWID""",
)
PAGE = 4096


def everything(file):
    return {tuple(row.values()) for table in ("logs", "fixes") for row in file.rows(f"SELECT * FROM {table}")}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A file with branches, overflow pages and free pages, and its rows."""
    rng = random.Random(0)
    path = tmp_path_factory.mktemp("whole") / "file.sqlite"
    logs = [(n, f"é{n}", rng.randbytes(rng.choice([0, 90, 90, 90, 5000]))) for n in range(1, 60)]
    fixes = [(rng.random(), f"ship {n % 7}", n / 2, rng.choice([None, 0, 1, -n, n << 24])) for n in range(500)]

    def add(writer):
        writer.execute("PRAGMA secure_delete = OFF")
        writer.executemany("INSERT INTO logs VALUES (?, ?, ?)", logs)
        writer.executemany("INSERT INTO fixes VALUES (?, ?, ?, ?)", fixes)
        writer.execute("DELETE FROM logs WHERE serial > 40")

    with closing(SqliteFile(path, [TABLES])) as file:
        file.write(add)
        rows = everything(file)
    return path.read_bytes(), rows


@pytest.mark.parametrize("junk", [bytes(PAGE), random.Random(1).randbytes(PAGE)], ids=["zeros", "noise"])
def test_a_bad_page_costs_only_the_rows_on_it_and_the_file_is_kept(tmp_path, whole, junk):
    data, rows = whole
    salvaged = 0
    for start in range(0, len(data), PAGE):
        path = tmp_path / f"{start}.sqlite"
        path.write_bytes(damaged := data[:start] + junk + data[start + PAGE :])
        with closing(SqliteFile(path, [TABLES])) as file:
            left = everything(file)
        if file.damage:
            salvaged += 1
            assert path.with_name(f"{path.name}.damaged-1").read_bytes() == damaged
            page = data[start : start + PAGE]
            for row in rows - left:
                if len(row) == 4:
                    assert struct.pack(">d", row[0]) in page
                else:
                    assert row[1].encode() in page or page[4:20] in row[2]
            assert left <= rows or start == 0  # with the first page goes the list of the free ones
    assert salvaged > 8


def test_a_file_that_another_process_has_salvaged_is_opened_again(tmp_path, whole):
    path = tmp_path / "file.sqlite"
    path.write_bytes(whole[0][:PAGE] + bytes(PAGE) + whole[0][2 * PAGE :])
    with closing(SqliteFile(path, [TABLES])) as writer, closing(SqliteFile(path, [TABLES])) as reader:
        everything(reader)
        writer.write(lambda database: database.execute("INSERT INTO logs VALUES (99, 'new', NULL)"))
        assert (99, "new", None) in everything(reader)
    assert (len(reader.damage), writer.damage) == (1, [])


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_file_that_is_new_or_just_salvaged_can_be_read_once_the_disk_is_full(tmp_path):
    program = """if True:
        import pathlib, resource
        from halocline.store.sqlite import SqliteFile, statements
        file = SqliteFile(pathlib.Path("new.sqlite"), [statements("CREATE TABLE ships AS SELECT 'FERRY' AS name")])
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))
        assert file.rows("SELECT * FROM ships") == [{"name": "FERRY"}]
    """
    subprocess.run([sys.executable, "-B", "-c", program], cwd=tmp_path, check=True)
