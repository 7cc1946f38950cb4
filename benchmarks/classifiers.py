"""Scores the bundled networks on real sound, and on ships of every level: python benchmarks/classifiers.py --help

`sound` takes a folder as `halocline-models train passive --data` does. Give it one that the networks never heard.
A vehicle/ folder in it is played at several speeds. `alarms` runs lone ships with no AIS through the whole service.
"""

import argparse
import os
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from halocline.classify.classifier import Classifier
from halocline.config import Config
from halocline.runtime.replay import play_events
from halocline.simulator.mission import events
from halocline.simulator.scenario_builder import ScenarioBuilder
from halocline.simulator.scene import Mission, Recording
from halocline_models.passive import recordings, trials, validation

SPEEDS = (0.85, 1, 1.2, 1.45, 1.7)
LEVELS_DB = (-26, -20, -14, -8, 0, 10)
DURATION_S = 45
"""Long enough for faint lines to be found, and for an alarm after that."""
HYDROPHONE_SHARE = 0.3
WIDE_SHARE = 0.1
"""Of missions, which have one hydrophone; and which are at 48 kHz."""


def sound(options):
    found = recordings.find([options.folder])
    vehicles = [recordings.read(path, "underwater", "") for path in sorted(options.folder.glob("vehicle/*.flac"))]
    replayed = (
        trials.Trial(f"Real vehicle at speed {speed}", each.path.name, "underwater", each.piece(), speed * each.rate_hz)
        for each in vehicles
        for speed in SPEEDS
    )
    sounds = chain(trials.recorded(found), trials.machines(found), trials.faint_ships(found), replayed)
    print(validation.report(list(validation.score(Classifier("cpu"), sounds))))


def lone_ship(seed, ships):
    """Odd seeds take a recording, if there are any. The level goes by the seed too."""
    ship = ships[seed // (2 * len(LEVELS_DB)) % len(ships)] if ships and seed % 2 else None
    voices = [Recording(ship.piece(), ship.rate_hz)] if ship else []
    builder = ScenarioBuilder(Mission(seed=seed, duration_s=DURATION_S), "lone ship", voices)
    if builder.rng.random() < HYDROPHONE_SHARE:
        builder.moor(())
    else:
        builder.any_array()
    if builder.rng.random() < WIDE_SHARE:
        builder.equip(rate_hz=48_000)
    target = builder.ship(dark=True)
    builder.amend(target, replace(target, snr_db=LEVELS_DB[seed // 2 % len(LEVELS_DB)]))
    return builder.mission


def outcome(ships, seed):
    mission = lone_ship(seed, ships)
    results = list(play_events(events(mission), Config(device="cpu")))
    last = [picture for each in results for picture in each.pictures][-1]["contacts"]
    alarmed = any(notice["kind"] == "underwater" for each in results for notice in each.notices)
    (target,) = mission.targets
    voice = "real" if isinstance(target.voice, Recording) else "simulated"
    counts = {"runs": 1, "held": bool(last), "surface": any(each["label"] == "surface" for each in last)}
    return (voice, target.snr_db), counts | {"underwater alarm": alarmed}


def alarms(options):
    found = recordings.find([options.ships]) if options.ships else []
    ships = [each for each in found if each.label == "surface" and not each.in_air]
    sums = defaultdict(Counter)
    with ProcessPoolExecutor(options.jobs) as pool:
        seeds = range(options.first_seed, options.first_seed + options.runs)
        for seed, (kind, counts) in zip(seeds, pool.map(partial(outcome, ships), seeds), strict=True):
            sums[kind].update({name: int(count) for name, count in counts.items()})
            if counts["underwater alarm"]:
                print(f"Seed {seed}: an underwater alarm")
    for (voice, snr_db), counts in sorted(sums.items()):
        print(f"{voice:10}{snr_db:4} dB ", ", ".join(f"{name} {count}" for name, count in counts.items()))
    print("In all:", np.sum([[each["underwater alarm"], each["runs"]] for each in sums.values()], axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("sound")
    command.add_argument("folder", type=Path)
    command.set_defaults(run=sound)
    command = commands.add_parser("alarms")
    command.add_argument("--ships", type=Path, help="a folder with ships/, whose recordings half of the runs take")
    command.add_argument("--runs", type=int, default=504)
    command.add_argument("--first-seed", type=int, default=6000, help="tune only below 6000 (default: %(default)s)")
    command.add_argument("--jobs", type=int, default=os.cpu_count())
    command.set_defaults(run=alarms)
    options = parser.parse_args()
    options.run(options)
