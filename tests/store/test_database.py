import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from halocline.engine.alarms import notice
from halocline.errors import InputError
from halocline.store import alarms, database
from halocline.store.alarms import AlarmLog
from halocline.store.database import Database, StoreError
from halocline.store.history import History, Search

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
    assert history.first_number == 3
    assert [(each["kind"], each["contact"]) for each in AlarmLog(stored).latest(10)] == [("underwater", "alpha-2")]


def test_a_later_format_or_a_damaged_file_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "history.sqlite"
    with closing(sqlite3.connect(path)) as later:
        later.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="has format 2"):
        Database(tmp_path)
    path.write_bytes(b"?" * 5000)
    with pytest.raises(InputError, match="backup"):
        Database(tmp_path)
    assert path.read_bytes() == b"?" * 5000


def test_two_services_cannot_share_a_folder(stored):
    with pytest.raises(InputError, match="Another service"):
        Database(stored.path.parent)


def test_retention_goes_by_when_it_was_stored_and_spares_open_alarms(stored):
    history, log = History(stored), AlarmLog(stored)
    for before, left in ((1e9, 2), (time.time() + 1e9, 0)):
        history.prune(before)
        log.prune(before)
        stored.commit()
        assert len(list(history.contacts(Search()))) == left
    assert not list(stored.rows("SELECT * FROM states"))
    assert len(log.latest(10)) == 1


def test_alarms_outlast_a_full_disk_and_an_acknowledgement_is_refused_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "RETRY_S", 0)
    monkeypatch.setattr(alarms, "RECENT", 5)
    with closing(Database(tmp_path)) as full:
        log = AlarmLog(full)
        full._writer.execute("PRAGMA max_page_count = 1")  # SQLite's own "disk is full"
        for _ in range(20):
            log.add(notice("dark", 0, "x" * 9000))
            full.commit()
        assert "full" in full.error
        with pytest.raises(StoreError):
            log.acknowledge(1)
        assert [(each["id"], each["acknowledged"]) for each in log.changes(0)] == [(n, None) for n in range(1, 21)]
        full._writer.execute("PRAGMA max_page_count = 1000000")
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
