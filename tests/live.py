"""A real service on a real socket, and scans to send to it."""

import json
import re
import struct
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from halocline.api.host import Host
from halocline.api.replay_host import ReplayHost
from halocline.config import Config
from halocline.engine.alarms import notice
from halocline.events import Audio, Display, NoiseSource, Observation, Platform, PlottedLine, Pose, Scan, Tick
from halocline.picture import stamp
from halocline.simulator.folder import write
from halocline.simulator.scenarios import scenario
from halocline.store.recording import Recorder

HALOCLINE = Path(sys.executable).with_name("halocline")
START = 1_780_315_200.0  # 2026-06-01T12:00:00Z
SHIP, VEHICLE = (0.9, 0.02, 0.08), (0.01, 0.95, 0.04)
RATE_HZ = 8000
ELEMENTS_M = tuple((0.5 * np.cos(angle), 0.5 * np.sin(angle), 0.0) for angle in np.arange(6) * np.pi / 3)


def scan(second, platform="alpha", received=None, **tracks):
    """Each track is (bearing, mass)."""
    observations = [
        Observation(track=track, bearing_deg=bearing_deg, bearing_sd_deg=1.0, masses={"lofar": mass, "demon": mass})
        for track, (bearing_deg, mass) in tracks.items()
    ]
    where = {"lat": 48.4, "lon": -125.1, "heading_deg": 0.0}
    return Scan(time=START + second, received=received, platform=platform, observations=observations, **where)


def encounter(seconds=40, platform="alpha", first=0):
    """A ship and an underwater vehicle, for long enough to raise the alarm."""
    return [scan(first + n, platform, ship=(40.0, SHIP), auv=(200.0, VEHICLE)) for n in range(seconds)]


def comings(times):
    """A vehicle that is heard for 20 s in every 30, under a new track each time."""
    return [scan(n, **{f"auv {n // 30}": (200.0, VEHICLE)} if n % 30 < 20 else {}) for n in range(30 * times)]


def fixed(seconds, mass, platforms=("alpha", "bravo")):
    """Bravo lies 1 km east of alpha, and their bearings cross 1 km south of alpha."""
    for second in seconds:
        for platform in platforms:
            heard = scan(second, platform, target=({"alpha": 180.0, "bravo": 225.0}[platform], mass))
            heard.lon += 0.0135 * (platform == "bravo")
            heard.observations[0].tonals_hz = (412.0, 824.0, 1236.0)
            yield heard


def ship(first, seconds, bearing_deg=70.0, tone_hz=437):
    """A plane wave of noise with one tone, on a moored ring."""
    rng, count = np.random.default_rng(first), seconds * RATE_HZ
    source = rng.normal(size=count) + 0.7 * np.sin(2 * np.pi * tone_hz * np.arange(count) / RATE_HZ)
    lead_s = np.array(ELEMENTS_M) @ [np.cos(np.radians(bearing_deg)), np.sin(np.radians(bearing_deg)), 0] / 1500
    turns = np.exp(2j * np.pi * np.outer(np.fft.rfftfreq(count, 1 / RATE_HZ), lead_s))
    samples = np.fft.irfft(np.fft.rfft(source)[:, None] * turns, axis=0) + rng.normal(size=(count, 6))
    return [
        Platform(time=START, platform="alpha", elements_m=ELEMENTS_M),
        Pose(time=START, platform="alpha", lat=48.4, lon=-125.1, heading_deg=0.0, moored=True),
        Audio(time=START + first, platform="alpha", rate_hz=RATE_HZ, samples=samples.astype(np.float32) / 20),
    ]


def raise_alarm(server, kind, message, contact=None):
    raised = notice(kind, START + 100, message, "alpha", contact)
    server.service._thread.submit(server.service.worker.alarms.add, raised).result()


def raise_lesser(server, count):
    """Raises alarms of the lowest priority."""
    for number in range(count):
        raise_alarm(server, "miswired", f"Channel {number} is reversed.")
    eventually(lambda: server.service.broadcast.alarm_cursor == server.service.worker.alarms.cursor)


def noisy(scan):
    """The scan with a thruster astern, and shrimp on both sides of north."""
    thruster = NoiseSource(kind="own", bearing_deg=180.0, level_db=21.04, range_m=1.9)
    shrimp = NoiseSource(kind="sector", bearing_deg=-10.0, width_deg=60.0)
    return replace(scan, noise=[thruster, shrimp])


def plotted(second, *lines):
    """A display of nothing but lines, each of which is (frequency, level, bearing, track)."""
    empty = np.empty((0, 0), np.float32)
    spectra = {"lofar_db": empty, "lofar_step_hz": 1.0, "demon_db": empty, "demon_step_hz": 1.0, "sound": empty}
    marks = tuple(
        PlottedLine(frequency_hz=hz, level_db=db, bearing_deg=deg, track=track) for hz, db, deg, track in lines
    )
    return Display(time=START + second, platform="alpha", waterfall_db=None, tracks=(), lines=marks, **spectra)


def write_mission(folder):
    """Half a minute of a simulated glider among ships, as files. Returns its config."""
    return write(scenario("open-sea", duration_s=30), folder)


def write_recording(folder, scans):
    """What `serve --record` makes of old scans that are sent flat out."""
    with closing(Recorder(folder, {"config": "{}", "first_number": "1"})) as recorder:
        now = time.time()
        recorder.write([*(replace(each, received=now) for each in scans), Tick(time=now, received=now)])
    return folder


def hosted(data, port=0, **config):
    """Runs a service in a thread. `.http` is a client for it."""
    config["service"] = {"data": data, **config.get("service", {})}
    return _running(Host(Config.model_validate({"device": "cpu", **config}), port=port))


@contextmanager
def replayed(mission, data, port=0, patience_s=120):
    """Runs a replay in a thread. It is paused at its start, and has been read to its end."""
    host = ReplayHost(mission, port=port, data=data)
    host.player.paused = True
    with _running(host) as server:
        eventually(lambda: host.player.is_read, patience_s)
        yield server


def seek(server, second):
    server.http.patch("/replay", json={"time": stamp(START + second)}).raise_for_status()
    eventually(lambda: not server.http.get("/replay").json()["seeking"])


@contextmanager
def _running(server):
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        eventually(lambda: server.server.started)
        with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as server.http:
            yield server
    finally:
        server.stop()
        thread.join()


def stop_clock(server):
    """So that nothing goes stale."""
    now = server.service.worker.clock()
    server.service.worker.clock = lambda: now


@contextmanager
def spawned(*arguments, cwd, port=0):
    """Runs a command that serves, in a process of its own."""
    log = cwd / "service.log"
    with log.open("w") as file:
        command = [HALOCLINE, *map(str, arguments), "--port", str(port)]
        process = subprocess.Popen(command, cwd=cwd, stdout=file, stderr=file)
    try:
        found = eventually(lambda: re.search(r'"url":"(.+?)"', log.read_text()) or process.poll() is not None, 120)
        assert process.poll() is None, log.read_text()
        yield SimpleNamespace(url=found[1], process=process, log=log)
    finally:
        process.kill()
        process.wait()


def fill_disk(server, full=True):
    """Makes every write to a hosted service's history fail, or work again."""
    server.service.worker.database.file.write(lambda writer: writer.execute(f"PRAGMA query_only = {full}"))


def metric(server, name):
    families = text_string_to_metric_families(httpx.get(f"{server.url}/metrics", trust_env=False).text)
    return next(sample.value for family in families for sample in family.samples if sample.name == name)


def socket(server, path, **options):
    return connect(server.url.replace("http", "ws", 1) + path, proxy=None, max_queue=None, **options)


def receive(stream, kind):
    """The header and body of the display socket's next message of a kind."""
    while True:
        data = stream.recv(30)
        version, length = struct.unpack_from("<II", data)
        assert (version, length % 4) == (1, 0)
        header = json.loads(data[8 : 8 + length])
        if header["type"] == kind:
            return header, data[8 + length :]


def read_until(stream, wanted, timeout_s=30):
    """Every message up to the first that is wanted."""
    messages = []
    while not messages or not wanted(messages[-1]):
        messages.append(json.loads(stream.recv(timeout_s)))
    return messages


def eventually(look, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found
