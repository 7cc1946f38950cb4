"""Mission time through a service that stores and records: a day at full size, and else four hours.

To be cheap, most of it is scans and not sound: one platform holds 6 contacts, each for 5 to 40 minutes, among
150 AIS vessels that report every 10 s and stay about two hours. A second platform sends two minutes of simulated
array sound in each hour. One client follows the stream, and another asks for vessels and history.
"""

import random
import sqlite3
import threading
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count

import pytest
from websockets.exceptions import ConnectionClosed

from halocline import Client
from halocline.events import Audio, Platform, VesselDetails, VesselReport
from halocline.simulator.mission import events
from halocline.simulator.scenarios import scenario
from live import SHIP, START, VEHICLE, metric, scan, socket, spawned

CONTACTS = 6
VESSELS = 150
REPORT_S = 10
DEG_PER_S = 10 / 60 / 3600  # of latitude, at 10 kn


def sea():
    """The events of each second, for ever."""
    rng = random.Random(0)
    numbers = count(1)
    tracks = {}
    vessels = {}
    for second in count():
        now = START + second
        news = []
        tracks = {name: track for name, track in tracks.items() if track[0] > second}
        while len(tracks) < CONTACTS:
            mass = VEHICLE if rng.random() < 0.1 else SHIP
            tracks[str(next(numbers))] = second + rng.uniform(300, 2400), rng.uniform(0, 360), rng.gauss(0, 0.05), mass
        for slot in range(second % REPORT_S, VESSELS, REPORT_S):
            if slot not in vessels or rng.random() < REPORT_S / 7200:
                vessels[slot] = (
                    316_000_000 + next(numbers),
                    second,
                    rng.uniform(48.1, 48.5),
                    rng.uniform(-125.5, -124.7),
                )
                news.append(VesselDetails(time=now, mmsi=vessels[slot][0], name=f"VESSEL {vessels[slot][0]}"))
            mmsi, since, lat, lon = vessels[slot]
            news.append(
                VesselReport(time=now, mmsi=mmsi, lat=lat + (second - since) * DEG_PER_S, lon=lon, sog_kn=10, cog_deg=0)
            )
        held = {name: ((first + rate * second) % 360, mass) for name, (_, first, rate, mass) in tracks.items()}
        yield [*news, scan(second, **held)]


def follow(server):
    with suppress(ConnectionClosed), socket(server, "/stream", ping_interval=None) as stream:
        for _ in stream:
            pass


@pytest.mark.timeout(1800)
def test_memory_stays_level_once_the_service_is_warm(tmp_path, full_size):
    """The stream keeps the last 10 s of pictures, up to 32 MB. At this speed that buffer fills in the second hour."""
    hours = 24 if full_size else 4
    simulated = events(scenario("open-sea", duration_s=120, start=int(START)))
    sound = [replace(each, platform="array") for each in simulated if isinstance(each, Audio | Platform)]
    seconds = sea()
    memory_mb = []
    with spawned("serve", "--data", "data", "--record", "tape", cwd=tmp_path) as server:
        follower = threading.Thread(target=follow, args=(server,))
        follower.start()
        with Client(server.url) as client:
            for hour in range(hours):
                client.send(replace(each, time=each.time + 3600 * hour) for each in sound)
                client.send(each for _ in range(3600) for each in next(seconds))
                assert not client.flush()
                assert client.get("/vessels")
                assert client.get("/history", limit=100)["contacts"]
                memory_mb.append(metric(server, "process_resident_memory_bytes") / 1e6)
                print(f"Hour {hour + 1}: {memory_mb[-1]:.0f} MB")
        server.process.terminate()
        server.process.wait()
    follower.join()

    days = hours / 24
    history = tmp_path / "data/history.sqlite"
    whole_mb = history.stat().st_size / 1e6
    with closing(sqlite3.connect(history)) as database:
        database.executescript("DROP TABLE ais; VACUUM")
    history_mb = history.stat().st_size / 1e6
    print(f"History takes {history_mb / days / CONTACTS:.1f} MB a day for each contact held.")
    print(f"AIS takes {(whole_mb - history_mb) / days:.0f} MB a day.")
    assert max(memory_mb) <= 1.1 * memory_mb[1]
    assert max(memory_mb) < 400
