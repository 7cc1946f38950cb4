"""A simulated glider's three-hour dive, heard once and kept for the benchmarks of the thin link."""

import pickle
from dataclasses import replace
from pathlib import Path

from halocline.classify.classifier import Classifier
from halocline.runtime.pipeline import Pipeline
from halocline.simulator import mission, sources
from halocline.simulator.motion import passing, polar
from halocline.simulator.propagation import KNOT_M_S
from halocline.simulator.scenario_builder import ScenarioBuilder
from halocline.simulator.scene import Mission

DIVE_S = 3 * 3600
PASSES = {"ship": 16, "dark ship": 4, "vehicle": 6, "animal": 4}


def draw(seed):
    """Thirty sources pass at random times, each heard for 3 to 12 minutes, among 15 vessels that are not heard."""
    builder = ScenarioBuilder(Mission(seed=seed, duration_s=DIVE_S), "dive")
    builder.glider()
    rng = builder.rng
    for kind in (kind for kind, count in PASSES.items() for _ in range(count)):
        families = {"vehicle": sources.MISSION_VEHICLES, "animal": ("whale", "fish")}.get(kind, sources.SURFACE)
        source = sources.draw(str(rng.choice(list(families))), rng)
        half_s, middle_s, bearing_deg = rng.uniform(90, 360), rng.uniform(100, DIVE_S - 100), rng.uniform(0, 360)
        range_m = rng.uniform(1000, 4000) if "ship" in kind else rng.uniform(400, 1500)
        closest = builder.mission.carrier.route.place_at(middle_s) + polar(range_m, bearing_deg)
        velocity = polar(max(source.speed_kn, 0.5) * KNOT_M_S, bearing_deg + rng.choice([-90, 90]))
        route = passing(closest, middle_s, velocity, min(source.depth_m, 0.85 * builder.mission.water.depth_m))
        mmsi = builder.vessel(route, 70, source.length_m).mmsi if kind == "ship" else None
        target = builder.hear(source, route, rng.uniform(0, 10), mmsi)
        builder.amend(target, replace(target, from_s=middle_s - half_s, until_s=middle_s + half_s, snr_at_s=middle_s))
    builder.traffic(len(builder.mission.vessels) + 15)
    return builder.mission


def kept_scans(seed, cache: Path):
    """The dive's scans and the shore's AIS, in order. Delete the cache when the models or the front end change."""
    path = cache / f"dive-{seed}.pickle"
    if not path.exists():
        events = list(Pipeline(classifier=Classifier("cpu")).detect(mission.events(draw(seed))))
        cache.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(events))
    return pickle.loads(path.read_bytes())
