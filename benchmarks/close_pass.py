"""How early a ship with no AIS raises `close_pass`, and how often one that stays clear does. All is simulated.

python benchmarks/close_pass.py [--first SEED] [--missions N] [--cache DIR]
"""

import argparse
import pickle
import tempfile
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from halocline.config import Config
from halocline.engine.engine import Results
from halocline.events import Scan
from halocline.runtime.pipeline import Pipeline
from halocline.simulator import effects, sources
from halocline.simulator.mission import events
from halocline.simulator.motion import passing, polar
from halocline.simulator.propagation import KNOT_M_S
from halocline.simulator.scenario_builder import ScenarioBuilder
from halocline.simulator.scene import Mission, Target

PASS_S = 420
CLOSE_M = (20, 400)
CLEAR_M = (1000, 2500)
SNR_DB = (0, 12)
"""At 2 km."""


def draw(seed):
    """A glider among reflections, one time in three with one hydrophone. Half the ships are close."""
    builder = ScenarioBuilder(Mission(seed=seed, duration_s=PASS_S), "close pass")
    rng = builder.rng
    builder.glider()
    builder.equip(compass=effects.compass(rng), **({} if seed % 3 else {"elements_m": ()}))
    source = sources.draw(str(rng.choice(list(sources.SURFACE))), rng)
    speed_m_s = source.speed_kn * KNOT_M_S
    course_deg = rng.uniform(0, 360)
    closest_m = rng.uniform(*(CLEAR_M if seed % 2 else CLOSE_M))
    place = builder.mission.carrier.route.places(np.array([PASS_S]))[0] + polar(closest_m, course_deg + 90)
    route = passing(place, PASS_S, polar(speed_m_s, course_deg), source.depth_m)
    at_s = max(PASS_S - np.sqrt(max(2000**2 - closest_m**2, 0)) / speed_m_s, 0)
    target = Target(voice=source, route=route, snr_db=rng.uniform(*SNR_DB), snr_at_s=at_s)
    water = replace(builder.mission.water, depth_m=max(builder.mission.water.depth_m, 40), bounces=2)
    return replace(builder.mission, water=water, path_directions=True, targets=(target,))


def scans(seed, cache):
    path = cache / f"{seed}.pickle"
    if not path.exists():
        detected = Pipeline(Config(device="cpu")).detect(events(draw(seed)))
        path.write_bytes(pickle.dumps([each for each in detected if isinstance(each, Scan)]))
    return pickle.loads(path.read_bytes())


def warnings_s(heard):
    """How long before the closest approach each alarm came."""
    results = Results()
    Pipeline(Config(device="cpu")).engine.step(heard, results)
    times = [each["time"] for each in results.notices if each["kind"] == "close_pass"]
    return [heard[-1].time - datetime.fromisoformat(time).timestamp() for time in times]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=100)
    parser.add_argument("--missions", type=int, default=12)
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    groups = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.missions):
            group = "array" if seed % 3 else "one hydrophone", "clear" if seed % 2 else "close"
            groups[group].append(warnings_s(scans(seed, options.cache or Path(folder))))
    for (sensor, kind), missions in sorted(groups.items()):
        first_s = sorted(round(each[0]) for each in missions if each)
        alarms = sum(map(len, missions))
        print(f"{sensor}, {kind}: {len(first_s)} of {len(missions)} ships, {alarms} alarms, seconds ahead {first_s}")


if __name__ == "__main__":
    main()
