"""Commands, Python calls and routes on a small input and on ten times as much: python benchmarks/commands.py [PART...]

The parts are `commands`, `calls` and `routes`. All is in CPU time on one core, with simulated data. A command's time
includes its start, and a route's includes its client's. A growth well over ten is a defect.
"""

import json
import logging
import os
import sys
import tempfile
import time
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import soundfile
from serving import HALOCLINE, SHIP, START, scan

import halocline
from halocline.events import LineSpectrum
from halocline.library import file
from halocline.picture import stamp
from halocline.wire import frames
from live import comings, hosted, stop_clock
from sonar import command_s
from thin import packets_of

SOUND_S = 60
POSES = 10_000
CRAFT = 90
"""Of four signatures each."""
PASSAGES = 10
COAST_POINTS = 20_000
SIZES = (
    f"{SOUND_S} s of four elements, {POSES:,} poses, {CRAFT} craft, {PASSAGES} alarms, {COAST_POINTS:,} points of coast"
)


def inputs(folder, scale):
    rng = np.random.default_rng(scale)
    config = halocline.simulate("open-sea", folder / "mission", seconds=scale * SOUND_S)
    samples = np.concatenate([soundfile.read(each)[0] for each in sorted(config.parent.glob("audio/*"))])
    soundfile.write(folder / "sound.wav", samples[:, 0], 8000)
    poses = (f"{stamp(START + n)},{48 + n * 1e-6},-125,{n % 360}\n" for n in range(scale * POSES))
    (folder / "nav.csv").write_text("time,lat,lon,heading\n" + "".join(poses))
    with file.changing(folder / "library.json") as library:
        for number in range(4 * scale * CRAFT):
            lines = [(hz, 20.0, 0.2) for hz in rng.uniform(20, 3500, 12).tolist()]
            learnt = file.Signature(learnt=datetime.now(UTC), source="pass", band_hz=3600, lines=lines)
            library.add(f"craft {number // 4}", learnt)
    lats = np.linspace(48, 49, scale * COAST_POINTS)
    shore = np.column_stack([-125 + rng.normal(0, 1e-4, len(lats)).cumsum(), lats]).tolist()
    (folder / "coast.geojson").write_text(json.dumps({"type": "LineString", "coordinates": shore}))
    return SimpleNamespace(folder=folder, scale=scale, config=config, samples=samples)


def cpu_s(function):
    began = time.process_time()
    function()
    return time.process_time() - began


def commands(given):
    here = given.folder
    library = "--library", here / "library.json"
    lines = {
        "calibrate": ("calibrate", given.config, "--out", given.config.with_name("calibrated.toml")),
        "check": ("check", given.config),
        "nav --json": ("nav", here / "nav.csv", "--json"),
        "learn": ("learn", "new", here / "sound.wav", *library),
        "library --no-alarm": ("library", "--no-alarm", "new", *library),
        "report": ("report", given.config, "--out", here / "report"),
        "replay --out .csv": ("replay", given.config, "--out", here / "pictures.csv"),
        "replay --out .parquet": ("replay", given.config, "--out", here / "pictures.parquet"),
    }
    return {name: command_s(HALOCLINE, *arguments) for name, arguments in lines.items()}


def calls(given):
    here = given.folder
    elements_m = halocline.load_config(given.config).platforms[0].elements_m
    audio = {"samples": given.samples, "rate_hz": 8000, "start": stamp(START)}
    logs = {name: (given.config.parent / f"{name}.nmea").read_text().splitlines() for name in ("ais", "nav")}
    platform = {"id": "alpha", "elements_m": elements_m, "audio": audio, "nav": logs["nav"]}
    pictures = []
    functions = {
        "classify_audio": partial(halocline.classify_audio, given.samples, 8000),
        "classify_files": partial(halocline.classify_files, given.config.parent / "audio"),
        "learn": partial(halocline.learn, "newer", given.samples, rate_hz=8000, library=here / "library.json"),
        "known_craft": partial(halocline.known_craft, here / "library.json"),
        "read_ais": partial(halocline.read_ais, logs["ais"]),
        "read_nav": partial(halocline.read_nav, here / "nav.csv"),
        "replay": lambda: pictures.extend(halocline.replay({"ais": logs["ais"], "platform": platform})),
        "table": partial(halocline.table, pictures),
        "summary": partial(halocline.summary, pictures),
        "write": partial(halocline.write, pictures, here / "written.parquet"),
    }
    return {f"{name}()": cpu_s(function) for name, function in functions.items()}


def routes(given):
    here = given.folder
    scans = comings(given.scale * PASSAGES)
    held = scan(len(scans), ship=(40.0, SHIP))
    peaks = {"peaks_hz": (210.0, 333.0, 871.0), "levels_db": (20.0,) * 3, "errors_hz": (0.2,) * 3}
    held.observations[0].spectrum = LineSpectrum(band_hz=3600, **peaks)
    packet, *_ = packets_of(comings(1))
    spent_s = {}
    with hosted(here / "data", library=here / "library.json", coastline=here / "coast.geojson") as server:
        stop_clock(server)

        def ask(method, route, id="", **options):
            began = time.process_time()
            answer = server.http.request(method, route.format(id=id), **options).raise_for_status()
            spent_s[f"{method} {route}"] = time.process_time() - began
            return answer

        ask("GET", "/library")
        ask("POST", "/ingest", content=frames.encode([*scans, held]))
        contact = server.http.get("/contacts").json()["contacts"][0]["id"]
        ask("POST", "/contacts/{id}/learn", contact, json={"name": "ship"})
        ask("PATCH", "/library/{id}", "ship", json={"alarm": False})
        ask("DELETE", "/library/{id}", "ship")
        ask("PATCH", "/contacts/{id}/operator", contact, json={"note": "A ferry."})
        ask("GET", "/contacts/{id}/evidence", "alpha-1")
        alarm = ask("GET", "/history/alarms").json()["alarms"][0]["id"]
        ask("DELETE", "/alarms/{id}/acknowledge", alarm)
        ask("GET", "/coastline", params={"lat": 48.5, "lon": -125, "range_m": 100_000})
        ask("GET", "/report")
        ask("POST", "/ingest/packet", content=packet)
        server.service.worker.clock = lambda: time.time() + 60  # the platform falls silent
        server.http.post("/ingest/nmea", content="\n")
        ask("DELETE", "/platforms/{id}", "alpha")
    return spent_s


def main(scratch, names):
    small, large = (inputs(scratch / str(scale), scale) for scale in (1, 10))
    spare = inputs(scratch / "spare", 1)
    print(f"Small is {SIZES}.\n\n| Work | Small, ms | Ten times as much, ms | Growth |\n| --- | --- | --- | --- |")
    for part in (commands, calls, routes):
        if part.__name__ in names or not names:
            if part is not commands:
                part(spare)  # loads the libraries
            small_s, large_s = part(small), part(large)
            for name, seconds in small_s.items():
                cells = f"{1000 * seconds:,.0f} | {1000 * large_s[name]:,.0f} | {large_s[name] / seconds:.1f}"
                print(f"| `{name}` | {cells} |", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), sys.argv[1:])
