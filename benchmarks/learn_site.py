"""Record, harvest and fine-tune at a simulated site: python benchmarks/learn_site.py FOLDER [OPTIONS OF train passive]

The site is a wind farm in 40 m of water, heard by four moored hydrophones. Two of its sounds are in no training scene:
battery-electric service vessels, and the turbines' gearboxes. Its other ships and its vehicles are of the usual kinds.

The new models are scored on later visits, with other ships, turbines and vehicles, which were never recorded. The
figure is the service's label for each target in each second, by sound alone (as for a dark ship) and with AIS.
Steps whose results are in FOLDER already are not run again.
"""

import logging
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from halocline.arrays import wrap_deg
from halocline.client import Client
from halocline.config import Config
from halocline.engine.fuser import Fuser
from halocline.feeds.audio.audio_file import open_audio
from halocline.offline.recording import Verdict, seconds
from halocline.runtime.pipeline import load_classifier
from halocline.runtime.replay import play_events
from halocline.simulator import machinery, sources
from halocline.simulator.mission import events, truth
from halocline.simulator.motion import Route
from halocline.simulator.propagation import Water
from halocline.simulator.scenario_builder import CROSS, ScenarioBuilder
from halocline.simulator.scene import NOON_S, Mission, Noise, Reception
from halocline.simulator.synthesis import GRID_HZ, Source, humps_db
from halocline_models.passive.recordings import find
from live import HALOCLINE, hosted

RECORDED, RECORDED_S, VEHICLE_EVERY = range(36), 45, 3
TESTED, TESTED_S = range(2000, 2080), 30
"""The recipe was settled on seeds 500 to 559 and 1000 to 1049."""
SETTLED_S = 15
"""Scoring starts when AIS can have been confirmed."""
NEAR_DEG = 8
REAL, REAL_S = Path(__file__).resolve().parents[2] / "shared" / "data", 15
"""The recordings that the bundled models learnt from. If they are there, they show what tuning has forgotten."""


def electric_vessel(rng):
    """No diesel: a drive's switching tones and a motor's whine, over a propeller that barely cavitates."""
    ship = sources.draw("tug", rng)
    switching_hz, motor_hz = rng.choice([1250, 1500, 2000, 2500]), ship.shaft_hz * rng.choice([12, 16, 24])
    lines = [
        machinery.sidebands(rng, [switching_hz, 2 * switching_hz], motor_hz, rng.uniform(18, 32)),
        machinery.series(rng, 6 * motor_hz, int(rng.integers(2, 6)), rng.uniform(15, 28), 5e-4),
        ship.lines[0],
    ]
    return replace(ship, lines=lines, beat=replace(ship.beat, depths=ship.beat.depths * rng.uniform(0.2, 0.7)))


def turbine(rng):
    """Two stages of gears, whose speed follows the wind."""
    mesh_hz = rng.uniform(120, 200)
    lines = [
        machinery.series(rng, mesh_hz, int(rng.integers(3, 8)), rng.uniform(18, 32), 2e-3),
        machinery.sidebands(rng, [4.3 * mesh_hz, 8.6 * mesh_hz], mesh_hz / 23, rng.uniform(14, 26)),
    ]
    continuum_db = 110 - 8 * np.log10(1 + (GRID_HZ / 300) ** 2) + humps_db(rng, 3, 3, (0.4, 1.5))
    return Source(kind="uncertain", continuum_db=continuum_db, lines=lines, depth_m=20)


def visit(seed, duration_s, vehicle):
    """An electric vessel; an ordinary ship or a turbine; and perhaps a vehicle."""
    builder = ScenarioBuilder(Mission(seed=seed, start=NOON_S + 3600 * seed, duration_s=duration_s), "wind farm")
    rng = builder.rng
    builder.mission = replace(
        builder.mission,
        origin=(54.0, 6.6),
        water=Water(depth_m=40, bounces=1),
        noise=Noise(wind_m_s=rng.uniform(5, 14), shipping=0.8, hum_db=15),
        reception=Reception(history_s=600),
    )
    builder.carry(CROSS, Route(depth_m=35))
    ship = builder.ship("tug")
    builder.amend(ship, replace(ship, voice=electric_vessel(rng)))
    if seed % 2:
        tower = turbine(rng)
        builder.hear(tower, builder.clear_route(tower, (300, 900)), rng.uniform(0, 8))
    else:
        builder.ship()
    if vehicle:
        builder.vehicle()
    builder.traffic(5)
    return builder.mission


def nearest(contacts, target):
    held = [each for each in contacts if each["bearing_deg"] is not None]
    apart = [abs(wrap_deg(each["bearing_deg"] - target.bearing_deg)) for each in held]
    return held[np.argmin(apart)] if apart and min(apart) <= NEAR_DEG else None


def record(folder):
    """The operator labels the vehicles and turbines, and a ship only if the service calls it underwater."""
    logging.disable(logging.WARNING)  # the service logs every alarm
    with hosted(folder / "data", service={"record": folder / "recording"}) as server, Client(server.url) as client:
        for seed in RECORDED:
            mission = visit(seed, RECORDED_S, seed % VEHICLE_EVERY == 0)
            client.send(list(events(mission)))
            client.flush()
            contacts = server.http.get("/contacts").json()["contacts"]
            for target in list(truth(mission))[-len(mission.targets) :]:
                contact = nearest(contacts, target)
                if contact and (target.kind != "surface" or contact["label"] == "underwater"):
                    path = f"/contacts/{contact['id']}/operator"
                    server.http.put(path, json={"label": target.kind}).raise_for_status()


def labels(config, mission, feeds):
    """The truth, and the labels by sound alone and with AIS, of each target in each second that it is held."""
    deaf, targets = Fuser(), defaultdict(list)
    for target in truth(mission):
        targets[target.time + 1].append(target)
    for results in play_events(feeds, config):
        for scan, contacts in results.scans:
            alone = deaf.fuse(scan)
            for target in targets[scan.time] if scan.time > mission.start + SETTLED_S else ():
                if contact := nearest(contacts, target):
                    yield target.kind, nearest(alone, target)["label"], contact["label"]


def both(folder):
    tuned = {source: folder / "models" / f"{source}.onnx" for source in ("lofar", "demon")}
    return {"bundled": Config(device="cpu"), "tuned": Config(device="cpu", models=tuned)}


def score(configs):
    rows = defaultdict(list)
    for seed in TESTED:
        mission = visit(seed, TESTED_S, vehicle=True)
        feeds = list(events(mission))
        for name, config in configs.items():
            rows[name] += labels(config, mission, feeds)
    heads = "errors", "ship recall", "underwater recall", "false underwater"
    print(f"\n{len(TESTED)} later visits  seconds" + "".join(f"{head:>19}" for head in heads))
    for column, evidence in enumerate(("sound", "with AIS"), 1):
        for name, found in rows.items():
            kind, said = np.array(found)[:, [0, column]].T
            wrong, called, vehicles = said != kind, said == "underwater", kind == "underwater"
            shares = wrong, ~wrong[kind == "surface"], called[vehicles], called[~vehicles]
            print(f"{evidence:9}{name:8}{len(kind):7}" + "".join(f"{each.mean():19.1%}" for each in shares))


def score_real(configs):
    for name, config in configs.items():
        classifier, counts = load_classifier(config), Counter()
        for each in find([REAL]):
            verdict, blocks = Verdict(), (block[:, 0] for block in open_audio(each.path).blocks())
            for _, masses in islice(seconds(blocks, each.rate_hz, classifier), REAL_S):
                verdict.add(masses)
            counts[f"{each.label} as {verdict.label}"] += 1
        print(f"real sound, {name}: {dict(sorted(counts.items()))}")


def models(*arguments):
    subprocess.run([HALOCLINE.with_name("halocline-models"), *arguments], check=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    if not (folder / "recording").exists():
        record(folder)
    if not (folder / "set").exists():
        models("harvest", folder / "recording", "--data", folder / "data", "--out", folder / "set")
    if not (folder / "models" / "report.json").exists():
        places = ["--from", folder / "set", "--out", folder / "models", "--work", folder / "work"]
        models("train", "passive", *places, *sys.argv[2:])
    score(both(folder))
    if REAL.exists():
        score_real(both(folder))
