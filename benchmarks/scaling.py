"""Commands and history queries at a usual size and at ten times it, on simulated data: python benchmarks/scaling.py

Commands are timed in CPU seconds, start-up included. Training needs the `train` extra.
"""

import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import httpx
import numpy as np
import soundfile
from serving import HALOCLINE, SHIP, VEHICLE, scan, spawned

from ais import SOUND_START, traffic
from halocline.engine.fuser import Fuser
from halocline.picture import stamp
from halocline.store.database import Database
from halocline.store.history import INTERVAL_S, History
from sonar import command_s

QUERIES = {
    "one contact's history": "/contacts/alpha-5/history",
    "past underwater contacts": "/history?label=underwater",
    "an hour of states": f"/history/states?since={stamp(SOUND_START + 3600)}&until={stamp(SOUND_START + 7200)}",
    "every state as CSV": "/history/states?format=csv",
}


def classify(folder, minutes):
    soundfile.write(folder / "sound.wav", np.random.default_rng(0).normal(0, 0.1, minutes * 60 * 8000), 8000)
    return {"`classify`": command_s(HALOCLINE, "classify", folder / "sound.wav")}


def ais(folder, lines):
    (folder / "ais.nmea").write_bytes(b"".join(islice(traffic(SOUND_START), lines)))
    return {"`ais`": command_s(HALOCLINE, "ais", folder / "ais.nmea")}


def simulate(folder, seconds):
    return {
        "`simulate`": command_s(HALOCLINE, "simulate", "open-sea", "--seconds", str(seconds), "--out", folder / "m")
    }


def train(folder, scenes):
    options = ["--scenes", str(scenes), "--epochs", "1", "--work", folder / "work", "--out", folder / "out"]
    return {
        "`train passive`, one epoch": command_s(HALOCLINE.with_name("halocline-models"), "train", "passive", *options)
    }


def history(folder, days):
    """Three contacts at a time, which last an hour each. Queries are timed by the clock, over HTTP."""
    store = History(database := Database(folder / "data"))
    tracks = {"a": (10.0, SHIP), "b": (100.0, SHIP), "c": (200.0, VEHICLE)}
    fuser, heard = Fuser(), scan(0, **tracks)
    contacts = fuser.fuse(heard)
    for second in range(0, days * 86_400, int(INTERVAL_S)):
        names = (f"alpha-{second // 3600 * 3 + n + 1}" for n in range(3))
        held = [
            {**each, "id": name, "time": stamp(SOUND_START + second)}
            for each, name in zip(contacts, names, strict=True)
        ]
        store.note(scan(second, **tracks), held)
        database.commit()
    database.close()
    spent_s = {}
    with spawned("serve", "--data", "data", cwd=folder) as server, httpx.Client(trust_env=False, timeout=300) as http:
        for name, query in QUERIES.items():
            began = time.monotonic()
            assert "alpha-" in http.get(server.url + query).raise_for_status().text
            spent_s[f"History: {name}"] = time.monotonic() - began
    return spent_s


WORK = {
    classify: (10, "min at 8 kHz"),
    ais: (100_000, "lines"),
    simulate: (180, "s"),
    history: (1, "day"),
    train: (400, "scenes"),
}

if __name__ == "__main__":
    print("| Work | Usual size | Seconds | At ten times the size |\n| --- | --- | --- | --- |")
    for work, (size, unit) in WORK.items():
        if work.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
                usual, tenfold = work(Path(first), size), work(Path(second), 10 * size)
            for name, seconds in usual.items():
                print(f"| {name} | {size:,} {unit} | {seconds:.3g} | {tenfold[name]:.3g} |", flush=True)
