"""The simulated missions of motion.py: an AUV flies three legs among three craft, of which some turn."""

import pickle
from dataclasses import replace

import numpy as np

from halocline.config import Config
from halocline.engine.admission import AIS
from halocline.events import Scan
from halocline.runtime.pipeline import Pipeline
from halocline.simulator import effects, resolution, sources
from halocline.simulator.hardware import DeadReckoning
from halocline.simulator.mission import events
from halocline.simulator.motion import Route
from halocline.simulator.propagation import KNOT_M_S
from halocline.simulator.scenario_builder import CROSS, SHIP_TYPES, ScenarioBuilder, line, tetrahedron
from halocline.simulator.scene import Carrier, Mission

DURATION_S = 420
ARRAYS = [CROSS, tetrahedron(0.8), CROSS, tetrahedron(0.8), line(6, 0.3)]
TURNING_SHARE = 0.3
RANGE_M = (400, 4000)
"""Every target keeps within these."""


def draw(seed):
    builder = ScenarioBuilder(Mission(seed=seed, duration_s=DURATION_S), "motion")
    rng = builder.rng
    water = replace(builder.mission.water, depth_m=rng.uniform(40, 200), bounces=2)
    elements_m = ARRAYS[seed % len(ARRAYS)]
    carrier = Carrier(
        route=three_legs(rng, water.depth_m / 2),
        elements_m=elements_m,
        roll_deg=rng.uniform(0, 8),
        yaw=effects.yaw(rng, most_deg=8) if rng.random() < 0.3 else (),
        array_errors=effects.tolerances(rng, elements_m),
        compass=effects.compass(rng),
        dead_reckoning=navigation(rng, seed),
    )
    reception = replace(builder.mission.reception, history_s=600)
    builder.mission = replace(builder.mission, water=water, path_directions=True, carrier=carrier, reception=reception)
    add_target(builder, str(rng.choice(list(sources.SURFACE))), (1200, 3000), listed=True)
    add_target(builder, str(rng.choice(list(sources.SURFACE))), (1200, 3000), listed=False)
    add_target(builder, str(rng.choice(list(sources.UNDERWATER))), (600, 1500), listed=False)
    builder.traffic(5)
    return builder.mission


def three_legs(rng, depth_m):
    side = rng.choice([-1, 1])
    turns = []
    for middle_s, sign in [(rng.uniform(125, 155), side), (rng.uniform(265, 295), -side)]:
        rate_deg_s = rng.uniform(3, 6)
        half_s = rng.uniform(70, 150) / rate_deg_s / 2
        turns += [(middle_s - half_s, sign * rate_deg_s), (middle_s + half_s, 0.0)]
    speed_m_s = rng.uniform(3, 5) * KNOT_M_S
    return Route(course_deg=rng.uniform(0, 360), speed_m_s=speed_m_s, turns=tuple(turns), depth_m=depth_m)


def navigation(rng, seed):
    """A third have satellite fixes throughout, a third reckon throughout, and a third get a fix on the way."""
    reckoning = effects.dead_reckoning(rng, DURATION_S)
    fixed_from_s = int(rng.integers(100, 350))
    return [DeadReckoning(surfacing_s=-10), reckoning, replace(reckoning, surfacing_s=fixed_from_s)][seed % 3]


def add_target(builder, family, first_range_m, listed):
    """Its route is one that the array can tell from the others."""
    rng = builder.rng
    source = sources.draw(family, rng)
    source = replace(source, speed_kn=min(source.speed_kn, rng.uniform(8, 16)))
    turns = ()
    if rng.random() < TURNING_SHARE:
        start_s = rng.uniform(60, 360)
        rate_deg_s = rng.uniform(1, 3)
        turns = ((start_s, rng.choice([-1, 1]) * rate_deg_s), (start_s + rng.uniform(30, 120) / rate_deg_s, 0.0))

    def fitness(route):
        range_m = abs(builder.offsets(route))
        apart_deg = [
            abs(np.angle(builder.offsets(route) / builder.offsets(each.route), deg=True)).min()
            for each in builder.mission.targets
        ]
        clear = min(range_m.min() / RANGE_M[0], RANGE_M[1] / range_m.max(), min(apart_deg, default=180) / 25)
        return clear / 2 if clear < 1 else resolution.margin(builder.mission, route)

    routes = [
        Route(
            place=rng.uniform(*first_range_m) * np.exp(2j * np.pi * rng.random()),
            course_deg=rng.uniform(0, 360),
            speed_m_s=source.speed_kn * KNOT_M_S,
            turns=turns,
            depth_m=min(source.depth_m, 0.85 * builder.mission.water.depth_m),
        )
        for _ in range(100)
    ]
    route = next((each for each in routes if fitness(each) >= 1), None) or max(routes, key=fitness)
    mmsi = builder.vessel(route, SHIP_TYPES[family], source.length_m or 0).mmsi if listed else None
    builder.hear(source, route, rng.uniform(0, 10), mmsi)


def detected(mission, cache):
    """The scans that the front end makes of a mission's sound, and its AIS. They are kept in the folder `cache`."""
    path = cache / f"{mission.seed}.pickle"
    if not path.exists():
        found = Pipeline(Config(device="cpu")).detect(events(mission))
        path.write_bytes(pickle.dumps([each for each in found if isinstance(each, (Scan, *AIS))]))
    return pickle.loads(path.read_bytes())
