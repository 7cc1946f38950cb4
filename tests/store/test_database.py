import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from halocline.engine.alarms import notice
from halocline.engine.fuser import Fuser
from halocline.errors import InputError
from halocline.picture import stamp
from halocline.store import alarms, database
from halocline.store.alarm_search import find_alarms
from halocline.store.alarms import AlarmLog
from halocline.store.database import Database
from halocline.store.history import History, Search
from halocline.store.remarks import Remarks
from halocline.store.sqlite import StoreError
from live import SHIP, START, scan

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def stored(tmp_path):
    shutil.copy(SAMPLES / "v1.sqlite", tmp_path / "history.sqlite")
    with closing(Database(tmp_path)) as opened:
        yield opened


def test_a_history_of_format_1_still_opens(stored):
    history = History(stored)
    (vehicle,) = history.contacts(Search(label="underwater"))
    assert (vehicle["id"], vehicle["bearing_deg"], vehicle["operator"]["note"]) == ("alpha-2", 200, "Our own AUV")
    assert (vehicle["lobes_deg"], vehicle["range_by"]) == ([], None)
    assert history.first_number == 3
    assert [each["id"] for each in history.contacts(Search(text="own auv"))] == ["alpha-2"]
    assert Remarks(stored).of(["alpha-2"]) == vehicle["operator"]
    assert [each["contact"] for each in find_alarms(stored, Search(text="own auv"))] == ["alpha-2"]
    with closing(sqlite3.connect(f"{(SAMPLES / 'v1.sqlite').as_uri()}?immutable=1", uri=True)) as sample:
        assert len(list(history.states(Search()))) == sample.execute("SELECT count(*) FROM states").fetchone()[0]
    assert [(each["kind"], each["contact"]) for each in AlarmLog(stored).latest(10)] == [("underwater", "alpha-2")]


def test_a_later_format_is_refused_and_a_file_of_junk_is_set_aside(tmp_path):
    path = tmp_path / "history.sqlite"
    with closing(sqlite3.connect(path)) as later:
        later.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="has format 99"):
        Database(tmp_path)
    path.write_bytes(b"?" * 5000)
    Database(tmp_path).close()
    assert (tmp_path / "history.sqlite.damaged-1").read_bytes() == b"?" * 5000


def test_two_services_cannot_share_a_folder(stored):
    with pytest.raises(InputError, match="Another service"):
        Database(stored.file.path.parent)


def test_retention_goes_by_when_it_was_stored_and_spares_open_alarms(stored):
    history, log = History(stored), AlarmLog(stored)
    for before, left in ((1e9, 2), (time.time() + 1e9, 0)):
        while history.prune(before):
            stored.commit()
        log.prune(before)
        stored.commit()
        assert len(list(history.contacts(Search()))) == left
    assert not list(stored.rows("SELECT * FROM states"))
    assert len(log.latest(10)) == 1


def limit_pages(opened, count):
    """Beyond them, SQLite gives its own "disk is full"."""
    opened.file.write(lambda writer: writer.execute(f"PRAGMA max_page_count = {count}").fetchall())


def test_alarms_outlast_a_full_disk_and_an_acknowledgement_is_refused_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "RETRY_S", 0)
    monkeypatch.setattr(alarms, "RECENT", 5)
    with closing(Database(tmp_path)) as full:
        log = AlarmLog(full)
        limit_pages(full, 1)
        for _ in range(20):
            log.add(notice("dark", 0, "x" * 9000))
            full.commit()
        assert "full" in full.error
        with pytest.raises(StoreError):
            log.acknowledge(1)
        assert [(each["id"], each["acknowledged"]) for each in log.changes(0)] == [(n, None) for n in range(1, 21)]
        limit_pages(full, 1_000_000)
    with closing(Database(tmp_path)) as mended:
        assert len(AlarmLog(mended).latest(100, acknowledged=False)) == 20


def test_a_cursor_older_than_memory_still_gets_every_change_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(alarms, "RECENT", 5)
    with closing(Database(tmp_path)) as opened:
        log, seen, cursor = AlarmLog(opened), [], 0
        for _ in range(30):
            log.add(notice("dark", 0, ""))
        opened.commit()
        log.acknowledge(2)
        while changes := log.changes(cursor):
            seen, cursor = seen + [each["id"] for each in changes], changes[-1]["cursor"]
    assert seen == [1, *range(3, 31), 2]


def fill(opened, first, seconds, tracks):
    """So many seconds, ten apart, of some ships."""
    history, fuser = History(opened), Fuser(first_number=first)
    for second in range(0, 10 * seconds, 10):
        heard = scan(second, **{f"ship{n}": (float(n), SHIP) for n in range(tracks)})
        history.note(heard, fuser.fuse(heard))
    opened.commit()
    return history


def test_retention_trims_a_contact_that_is_still_held_and_keeps_up_with_many(tmp_path, monkeypatch):
    with closing(Database(tmp_path)) as opened:
        with monkeypatch.context() as past:
            past.setattr(time, "time", lambda: 1e9)
            history = fill(opened, 1, 2, 500)
        heard = scan(20, ship0=(0.0, SHIP))
        History(opened).note(heard, Fuser().fuse(heard))
        opened.commit()
        steps = 0
        while history.prune(1.1e9):
            opened.commit()
            steps += 1
        assert [(each["id"], each["time"]) for each in history.states(Search())] == [("alpha-1", stamp(START + 20))]
        assert len(opened.rows("SELECT id FROM contacts")) == 1
    assert steps <= 4  # the service takes one at least each second


@pytest.mark.parametrize("lost", ["history.sqlite", "spare"])
def test_no_id_is_used_again_after_a_crash_on_a_full_disk_though_a_file_is_lost(tmp_path, lost):
    (tmp_path / "crashed").mkdir()
    with closing(Database(tmp_path / "running")) as full:
        log = AlarmLog(full)
        full.commit()
        limit_pages(full, 1)
        last = [log.add(notice("dark", 0, "x" * 9000)) for _ in range(5)][-1]
        full.commit()
        for path in (tmp_path / "running").iterdir():
            if not path.name.startswith(lost):
                shutil.copy(path, tmp_path / "crashed")
    with closing(Database(tmp_path / "crashed")) as again:
        new = AlarmLog(again).add(notice("dark", 0, ""))
    assert new["id"] > last["id"]
    assert new["cursor"] > last["cursor"]


@pytest.mark.parametrize("what", ["states", "contacts"])
def test_an_export_that_stalls_does_not_make_the_write_ahead_log_grow(tmp_path, what):
    with closing(Database(tmp_path)) as opened:
        next(export := getattr(fill(opened, 1, 3, 5), what)(Search()))
        for _ in range(200):
            opened.write(("REPLACE INTO annotations VALUES ('x', NULL, hex(randomblob(50000)), 0, '')", []))
        assert (tmp_path / "history.sqlite-wal").stat().st_size < 5e6  # of 20 MB written
        assert len(list(export)) == {"states": 14, "contacts": 4}[what]


@pytest.mark.parametrize("search", [Search(), Search(offset=4, limit=7), Search(since=START + 10, until=START + 40)])
def test_an_export_is_the_same_however_it_is_paged(tmp_path, monkeypatch, search):
    with closing(Database(tmp_path)) as opened:
        fill(opened, 1, 7, 4)
        history = fill(opened, 5, 2, 8)
        whole = list(history.states(search)), list(history.contacts(search))
        monkeypatch.setattr("halocline.store.history.PAGE", 3)
        assert (list(history.states(search)), list(history.contacts(search))) == whole
        assert min(map(len, whole)) > 6
