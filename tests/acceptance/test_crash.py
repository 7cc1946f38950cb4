"""Kills the service under load, again and again, and counts what is lost.

The load is noise on four channels at 48 kHz and scans, each at 20 times real time, while an operator writes notes
and acknowledges alarms. Each scan opens a new contact, so each must show in the history. Files are opened before
the next start could mend them.
"""

import random
import sqlite3
import threading
import time
from contextlib import closing, suppress
from itertools import count

import numpy as np
from mcap.reader import make_reader

from halocline import Client
from halocline.events import Scan
from halocline.store import recording
from live import SHIP, START, VEHICLE, eventually, scan, spawned

SPEED = 20
NOISE = np.random.default_rng(0).normal(size=(48_000, 4)).astype(np.float32)


def send(url, seconds, sent, flushed):
    with suppress(ConnectionError), Client(url) as client:
        client.platform("array", [(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
        for second in seconds:
            client.audio("array", NOISE, 48_000, START + second)
            client.send([scan(second, **{f"s{second}": (40.0, SHIP), f"u{second // 15}": (200.0, VEHICLE)})])
            sent[START + second] = time.monotonic()
            if second % SPEED == 0:
                client.flush()
                flushed.update(sent)
            time.sleep(1 / SPEED)


def operate(url, notes, acknowledged):
    with suppress(ConnectionError), Client(url) as client:
        while True:
            for contact in client.picture()["contacts"][:1]:
                client.request("PUT", f"/contacts/{contact['id']}/operator", {"note": contact["id"]})
                notes.add(contact["id"])
            for alarm in client.get("/alarms", acknowledged=False)["alarms"]:
                acknowledged.add(client.request("POST", f"/alarms/{alarm['id']}/acknowledge")["id"])
            time.sleep(0.05)


def kill_once(folder, delay_s, seconds, notes, acknowledged):
    """The age at the kill of the oldest scan that was lost, and how many acknowledged writes were lost."""
    sent, flushed = {}, set()
    with spawned("serve", "--data", "data", "--record", "tape", cwd=folder) as server:
        threads = [
            threading.Thread(target=send, args=(server.url, seconds, sent, flushed)),
            threading.Thread(target=operate, args=(server.url, notes, acknowledged)),
        ]
        for thread in threads:
            thread.start()
        eventually(lambda: len(flushed) > SPEED and acknowledged)
        time.sleep(delay_s)
        server.process.kill()
        killed = time.monotonic()
    for thread in threads:
        thread.join()

    recorded = set()
    for path in (folder / "tape").glob("*.mcap"):
        with path.open("rb") as file:
            sum(1 for _ in make_reader(file, validate_crcs=True).iter_messages(log_time_order=False))
        recorded |= {event.time for event in recording.read(path) if isinstance(event, Scan)}
        path.unlink()
    with closing(sqlite3.connect(f"file:{folder}/data/history.sqlite?mode=ro", uri=True)) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        stored, noted, closed, reused = (
            {value for (value,) in database.execute(sql)}
            for sql in (
                "SELECT first_time FROM contacts",
                "SELECT note FROM annotations",
                "SELECT id FROM alarms WHERE acknowledged IS NOT NULL",
                "SELECT id FROM contacts WHERE platform = 'alpha' AND last_time - first_time > 15",
            )
        )
    assert not reused, "an id was used again"
    lost = sent.keys() - (recorded & stored)
    broken = len(lost & flushed) + len(notes - noted) + len(acknowledged - closed)
    return max((killed - sent[each] for each in lost), default=0), broken


def test_a_kill_loses_at_most_a_second_and_nothing_that_was_acknowledged(tmp_path, full_size):
    rng = random.Random(0)
    seconds = count()
    notes = set()
    acknowledged = set()
    for _ in range(20 if full_size else 3):
        age_s, broken = kill_once(tmp_path, rng.uniform(0, 3 if full_size else 1), seconds, notes, acknowledged)
        print(f"The oldest event lost was sent {age_s:.2f} s before the kill.")
        assert age_s <= 1
        assert not broken
    assert notes
