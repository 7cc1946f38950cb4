"""A day of mission time through a service that stores and records: python benchmarks/soak.py [HOURS]

To be cheap, most of the day is scans and not sound: one platform holds 6 contacts, each for 5 to 40 minutes, among
150 AIS vessels that report every 10 s and stay about two hours. A second platform sends two minutes of simulated
array sound in each hour. One client follows the stream, and another asks for vessels and history.
"""

import logging
import random
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from serving import SHIP, START, VEHICLE, check, metric, scan, socket, spawned
from websockets.exceptions import ConnectionClosed

from halocline import Client
from halocline.events import Audio, Platform, VesselDetails, VesselReport
from halocline.simulator.mission import events
from halocline.simulator.scenarios import scenario

CONTACTS, VESSELS, REPORT_S = 6, 150, 10
DEG_PER_S = 10 / 60 / 3600  # of latitude, at 10 kn


def sea():
    """The events of each second, for ever."""
    rng, numbers, tracks, vessels = random.Random(0), count(1), {}, {}
    for second in count():
        now, news = START + second, []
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


def soak(folder, hours):
    simulated = events(scenario("open-sea", duration_s=120, start=int(START)))
    sound = [replace(each, platform="array") for each in simulated if isinstance(each, Audio | Platform)]
    seconds, memory_mb = sea(), []
    with spawned("serve", "--data", "data", "--record", "tape", cwd=folder) as server, Client(server.url) as client:
        threading.Thread(target=follow, args=(server,), daemon=True).start()
        for hour in range(hours):
            client.send(replace(each, time=each.time + 3600 * hour) for each in sound)
            client.send(each for _ in range(3600) for each in next(seconds))
            faults = client.flush()
            assert not faults, faults
            client.get("/vessels"), client.get("/history", limit=100)
            memory_mb.append(metric(server, "process_resident_memory_bytes") / 1e6)
            print(
                f"hour {hour + 1}: {memory_mb[-1]:.0f} MB, {metric(server, 'process_cpu_seconds_total'):.0f} s of CPU"
            )
        contacts = client.get("/history")["contacts"]
        client.close()
        server.process.terminate()
        server.process.wait()
    history_mb = (folder / "data/history.sqlite").stat().st_size / 1e6 * 24 / hours
    print(f"{len(contacts)} contacts. History takes {history_mb / CONTACTS:.1f} MB a day for each contact held.")
    return memory_mb


if __name__ == "__main__":
    logging.disable()
    with tempfile.TemporaryDirectory() as temporary:
        memory_mb = soak(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 24)
    check(
        max(memory_mb) <= 1.1 * memory_mb[0],
        f"memory grew {max(memory_mb) / memory_mb[0] - 1:.1%} after the first hour",
    )
    check(max(memory_mb) < 400, f"it reached {max(memory_mb):.0f} MB")
