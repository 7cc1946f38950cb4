"""How well contacts are held in hard conditions. All data is simulated: python benchmarks/tracking.py [CASE...]"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from halocline.arrays import wrap_deg
from halocline.events import Nmea, Platform, Pose, Sound
from halocline.feeds.nmea.reader import NmeaReader
from halocline.passive.processor import PassiveProcessor, TrackSpectra
from halocline.simulator import sources
from halocline.simulator.mission import events, truth
from halocline.simulator.motion import Route, polar
from halocline.simulator.scene import Carrier, Mission, Noise, Reception, Target

SETTLE_S, GATE_DEG = 15, 10
ID_S = 10
"""An id counts once it has held a target this long. At a crossing, the nearest is a toss-up for a few seconds."""
GLIDER = ((0.6, 0, 0), (0, 0.35, 0), (-0.6, 0, 0), (0, -0.35, 0))
TETRAHEDRON = ((0.3, 0, 0.1), (-0.15, 0.26, 0.1), (-0.15, -0.26, 0.1), (0, 0, -0.3))


def ring(count, radius_m):
    return tuple((radius_m * np.cos(a), radius_m * np.sin(a), 0) for a in np.arange(count) * 2 * np.pi / count)


def line(count, spacing_m):
    return tuple((spacing_m * i, 0, 0) for i in range(count))


def target(rng, bearing_deg, snr_db, families=(*sources.SURFACE, *sources.MISSION_VEHICLES), range_m=None, **route):
    source = sources.draw(str(rng.choice(families)), rng)
    route = {"course_deg": rng.uniform(0, 360), "speed_m_s": rng.uniform(1, 6), "depth_m": source.depth_m} | route
    place = polar(range_m or rng.uniform(2000, 5000), bearing_deg)
    return Target(voice=source, route=Route(place=place, **route), snr_db=snr_db)


def spread(rng, count, snr_db, **more):
    bearings = rng.uniform(0, 360) + (np.arange(count) + rng.uniform(-0.25, 0.25, count)) * 360 / count
    return [target(rng, bearing, rng.uniform(*snr_db), **more) for bearing in bearings]


def glider(rng, elements=GLIDER, turn_deg_s=None, **more):
    route = Route(
        course_deg=rng.uniform(0, 360),
        speed_m_s=0.4,
        turn_deg_s=rng.uniform(-1, 1) if turn_deg_s is None else turn_deg_s,
        depth_m=40,
        undulation_m=20,
        dive_phase_deg=rng.uniform(0, 360),
    )
    return Carrier(route=route, elements_m=elements, roll_deg=5, gain_sd_db=1, **more)


def crossing(rng):
    at = rng.uniform(0, 360)
    return [
        target(rng, at - side * 20, rng.uniform(0, 10), range_m=1000, course_deg=at + side * 90, speed_m_s=6)
        for side in (1, -1)
    ]


def fast_pass(rng):
    at = rng.uniform(0, 360)
    boat = target(rng, at, 0, ("small-craft",), range_m=700, course_deg=at + 172, speed_m_s=12)
    return [boat, target(rng, at + 120, 8)]


def fading(rng):
    (ship,) = spread(rng, 1, (0, 10))
    return [replace(ship, until_s=50), replace(ship, from_s=62)]


CASES = {
    "three sources": lambda rng: (glider(rng), spread(rng, 3, (-3, 12))),
    "five sources": lambda rng: (glider(rng), spread(rng, 5, (-3, 12))),
    "-10 dB": lambda rng: (glider(rng), spread(rng, 1, (-10, -10))),
    "-14 dB": lambda rng: (glider(rng), spread(rng, 1, (-14, -14))),
    "tones alone": lambda rng: (glider(rng), spread(rng, 1, (-20, -20), families=("auv", "thruster"))),
    "0 dB beside 20 dB": lambda rng: (glider(rng), [target(rng, 0, 20), target(rng, rng.uniform(40, 320), 0)]),
    "loud, misplaced": lambda rng: (glider(rng), spread(rng, 2, (15, 35))),
    "fast turn": lambda rng: (glider(rng, turn_deg_s=6), spread(rng, 2, (0, 20))),
    "crossing": lambda rng: (glider(rng), crossing(rng)),
    "fast pass": lambda rng: (glider(rng), fast_pass(rng)),
    "12 s fade": lambda rng: (glider(rng), fading(rng)),
    "tetrahedron": lambda rng: (glider(rng, TETRAHEDRON), spread(rng, 3, (-3, 12))),
    "three elements": lambda rng: (glider(rng, ring(3, 0.4)), spread(rng, 2, (-3, 12))),
    "ring of 12": lambda rng: (glider(rng, ring(12, 1.5)), spread(rng, 7, (-8, 15))),
    "ring, misplaced": lambda rng: (glider(rng, ring(8, 1)), spread(rng, 3, (5, 30))),
    "turning line": lambda rng: (glider(rng, line(8, 0.25), rng.choice([-0.7, 0.7])), spread(rng, 2, (-3, 12))),
    "48 kHz": lambda rng: (glider(rng, rate_hz=48000), spread(rng, 2, (-3, 12))),
    "4 kHz": lambda rng: (glider(rng, rate_hz=4000), spread(rng, 2, (-3, 12))),
    "noise": lambda rng: (glider(rng), []),
}


def scans(mission, misplaced_m=0.0):
    """What is tracked each second, when told of elements that are off by `misplaced_m` RMS on each axis."""
    reader = NmeaReader("nav", mission.carrier.id)
    for event in events(mission):
        if isinstance(event, Platform):
            told = mission.rng("survey").normal(event.elements_m, misplaced_m)
            processor = PassiveProcessor(replace(event, elements_m=tuple(map(tuple, told))))
        elif isinstance(event, Sound):
            yield from (heard.scan for heard in processor.process(event, False) if isinstance(heard, TrackSpectra))
        else:
            for pose in reader.read(event.lines, event.time) if isinstance(event, Nmea) else [event]:
                if isinstance(pose, Pose):
                    processor.navigation.add(pose)


def score(mission, scans, seen):
    rows, ids = defaultdict(list), defaultdict(Counter)
    for row in truth(mission):
        rows[row.time].append(row)
    for scan in scans:
        if not SETTLE_S <= scan.time - mission.start < mission.duration_s:
            continue
        targets = dict(enumerate(rows[scan.time]))
        contacts = dict(enumerate(o for o in scan.observations if o.bearing_deg is not None))
        gaps = [
            (abs(wrap_deg(t.bearing_deg - c.bearing_deg)), i, j)
            for i, t in targets.items()
            for j, c in contacts.items()
        ]
        for gap, i, j in sorted(gaps):
            if gap <= GATE_DEG and i in targets and j in contacts:
                row, contact = targets.pop(i), contacts.pop(j)
                ids[id(mission.targets[row.target - 1].voice)][contact.track] += 1
                seen["held"].append(1)
                seen["ghosts"].append(0)
                seen["squared"].append(gap**2)
        seen["held"] += [0] * len(targets)
        seen["ghosts"] += [1] * len(contacts)
    seen["ids"] += [sum(seconds >= ID_S for seconds in held.values()) for held in ids.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--first-seed", type=int, default=2000, help="the sonar was developed on seeds below 2000")
    parser.add_argument("--missions", type=int, default=10)
    arguments = parser.parse_args()
    print("| Case | Held | Ghosts | Bearing RMS | Ids per target |\n| --- | --- | --- | --- | --- |")
    for case in arguments.cases:
        seen = defaultdict(list)
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.missions):
            carrier, targets = CASES[case](np.random.default_rng(seed))
            mission = Mission(
                seed=seed,
                duration_s=120,
                carrier=carrier,
                targets=tuple(targets),
                noise=Noise(hum_db=25 if seed % 2 else None),
                reception=Reception(history_s=0),
            )
            score(mission, scans(mission, 0.01 * ("misplaced" in case)), seen)
        held, ghosts, squared, ids = (np.mean(seen[name] or [0]) for name in ("held", "ghosts", "squared", "ids"))
        print(f"| {case} | {held:.3f} | {ghosts:.3f} | {squared**0.5:.1f}° | {ids:.2f} |", flush=True)


if __name__ == "__main__":
    main()
