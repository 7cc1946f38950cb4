"""What `listen` costs on four live channels at 8 and 48 kHz: python benchmarks/listen.py [SECONDS]

A simulated glider's sound and navigation arrive in real time over TCP, and the scans go to a real service.
The start of the process is not timed. Linux only.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from serving import HALOCLINE, check, spawned

from halocline import Client
from halocline.events import Audio, Nmea
from halocline.simulator.mission import events
from halocline.simulator.scenarios import scenario

WARM_S = 15
PIECES = 10  # a second's sound comes in so many
CONFIG = """[[platform]]
id = "alpha"
audio = "tcp://127.0.0.1:{}"
nav = "tcp://127.0.0.1:{}"
pcm = {{ rate_hz = {}, format = "f32le" }}
elements_m = {}
"""


def cpu_s(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mb(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def measure(rate_hz, seconds, folder, server, hydrophones, gps):
    elements_m = np.array(scenario("open-sea").carrier.elements_m).tolist()
    ports = hydrophones.getsockname()[1], gps.getsockname()[1]
    (folder / "live.toml").write_text(CONFIG.format(*ports, rate_hz, elements_m))
    process = subprocess.Popen([HALOCLINE, "listen", "live.toml", "--to", server.url], cwd=folder)
    try:
        with hydrophones.accept()[0] as sound, gps.accept()[0] as navigation:
            mission = scenario("open-sea", start=int(time.time()) + 2, duration_s=WARM_S + seconds)
            for event in events(replace(mission, carrier=replace(mission.carrier, rate_hz=rate_hz))):
                if isinstance(event, Nmea) and event.platform:
                    navigation.sendall(event.lines)
                elif isinstance(event, Audio):
                    if event.time == mission.start + WARM_S:
                        before_s = cpu_s(process)
                    for number, piece in enumerate(np.split(event.samples.astype("<f4"), PIECES), 1):
                        time.sleep(max(event.time + number / PIECES - time.time(), 0))
                        sound.sendall(piece.tobytes())
            share, memory_mb = (cpu_s(process) - before_s) / seconds, peak_mb(process)
            with Client(server.url) as client:
                contacts = [each for each in client.picture()["contacts"] if not each["stale"]]
    finally:
        process.terminate()
        process.wait()
    cost = f"{1000 * share:.1f} ms of CPU time for a second of sound ({share:.2%} of a core), and {memory_mb:.0f} MB"
    print(f"{rate_hz // 1000} kHz: {cost}, over {seconds} s with {len(contacts)} contacts ashore", flush=True)
    return contacts and share <= 0.02 and memory_mb <= 200


def run(rate_hz, seconds):
    with (
        tempfile.TemporaryDirectory() as folder,
        spawned("serve", cwd=Path(folder)) as server,
        socket.create_server(("127.0.0.1", 0)) as hydrophones,
        socket.create_server(("127.0.0.1", 0)) as gps,
    ):
        return measure(rate_hz, seconds, Path(folder), server, hydrophones, gps)


if __name__ == "__main__":
    met = {rate_hz: run(rate_hz, int(sys.argv[1]) if sys.argv[1:] else 60) for rate_hz in (8000, 48_000)}
    check(met[8000], "at most 2% of a core and 200 MB at 8 kHz")
