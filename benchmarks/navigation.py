"""Compass bias, drift and lost contacts, on simulated missions: python benchmarks/navigation.py [FIRST_SEED]

The first part makes scans from the truth, so that it can afford many missions and measures fusion alone.
The second renders the sound and runs every stage.
"""

import math
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import count, product

import numpy as np

from halocline.arrays import wrap_deg
from halocline.engine.contact_ids import HOLD_BACK_S, ContactIds
from halocline.engine.engine import Results
from halocline.events import Nmea, Observation, Platform, Pose, Scan
from halocline.geodesy import inverse
from halocline.localisation.ownship import OwnShip
from halocline.runtime.pipeline import Pipeline
from halocline.runtime.replay import play_events, ticked
from halocline.simulator import mission as simulated
from halocline.simulator import navigation, rough, traffic
from halocline.simulator.hardware import DeadReckoning
from halocline.simulator.motion import on_earth
from halocline.simulator.scenarios import scenario
from halocline_models.evaluation.scoring import by_second, figures, pair, scored_seconds, tally

FROM_TRUTH = 50
FROM_SOUND = 12
"""Missions in each case."""
TRACK_SD_DEG = 0.7
TRACK_MEMORY_S = 10.0
"""A tracker's own error, and how long that lasts."""
MASSES = {"surface": (0.85, 0.05, 0.1), "underwater": (0.05, 0.85, 0.1), "uncertain": (0.05, 0.05, 0.9)}


def scans_from_truth(mission, with_ais=True):
    """The events that a front end would give, if its tracker had taken out the compass's jitter and lag."""
    carrier = mission.carrier
    lines = [
        Nmea(time=time, received=time, source="nav", platform=carrier.id, lines=text)
        for time, text in navigation.messages(mission)
    ]
    if with_ais:
        lines += [Nmea(time=time, received=time, source="ais", lines=text) for time, text in traffic.messages(mission)]
    events = Pipeline().decode(sorted(lines, key=lambda event: event.time))
    own = OwnShip()
    for event in events:
        if isinstance(event, Pose):
            own.add(event)

    rng = np.random.default_rng(mission.seed)
    kept = math.exp(-1 / TRACK_MEMORY_S)
    errors_deg = rng.normal(0, TRACK_SD_DEG, len(mission.targets) + 1)
    heading_sd_deg = Platform(time=0, platform="").heading_sd_deg
    for time, targets in by_time(simulated.truth(mission)).items():
        errors_deg = kept * errors_deg + rng.normal(0, TRACK_SD_DEG * math.sqrt(1 - kept**2), len(errors_deg))
        heading_deg = float(carrier.headings_deg(np.array(float(time - mission.start))))
        h = math.radians(heading_deg)
        bias_deg = -np.dot(carrier.compass.deviation_deg, [1, np.sin(h), np.cos(h), np.sin(2 * h), np.cos(2 * h)])
        observations = [
            Observation(
                track=str(target.target),
                masses=dict.fromkeys(("lofar", "demon"), MASSES[target.kind]),
                bearing_deg=float(target.bearing_deg + bias_deg + errors_deg[target.target]) % 360,
                bearing_sd_deg=math.hypot(TRACK_SD_DEG, heading_sd_deg),
            )
            for target in targets
        ]
        fix = own.fix(time)
        scan = Scan(time=time, received=time, platform=carrier.id, observations=observations, lat=fix.lat, lon=fix.lon)
        heading_deg = float(heading_deg + bias_deg) % 360
        events.append(replace(scan, position_sd_m=fix.sd_m, heading_deg=heading_deg, heading_sd_deg=heading_sd_deg))
    return sorted(events, key=lambda event: event.time)


def by_time(truth):
    seconds = defaultdict(list)
    for row in truth:
        seconds[row.time].append(row)
    return seconds


def fused(events):
    results = Results()
    Pipeline(redraw=False).engine.step(ticked(events), results)
    return results


def heard(mission):
    results = Results()
    for each in play_events(simulated.events(mission)):
        results.pictures += each.pictures
        results.scans += each.scans
        results.notices += each.notices
    return results


def score(mission, results):
    truth = list(simulated.truth(mission))
    contacts_at = by_second(results.pictures)
    sums = tally(truth, contacts_at)
    targets_of = defaultdict(Counter)
    for _, contacts, pairs in scored_seconds(truth, contacts_at):
        for index, target in pairs.items():
            contact = contacts[index]
            targets_of[contact["id"]][target.target, target.mmsi] += 1
            sums["within"] += (
                abs(wrap_deg(contact["bearing_deg"] - target.bearing_deg)) <= 2 * contact["bearing_sd_deg"]
            )
            if target.kind == "surface" and not target.mmsi:
                sums.update(unlisted=1, dark=int(contact["dark"]))
    for notice in results.notices:
        for (_, mmsi), _ in targets_of[notice["contact"]].most_common(1):
            sums["false_dark_alarms"] += notice["kind"] == "dark" and bool(mmsi)
    scan = results.scans[-1][0]
    own = on_earth(mission.origin, mission.carrier.route.place_at(scan.time - mission.start))
    off_m = float(inverse(own.lat, own.lon, scan.lat, scan.lon)[0])
    sums.update(missions=1, position_m2=off_m**2, placed=int(off_m <= 2.45 * scan.position_sd_m))
    return sums


def report(case, sums):
    found = figures(sums)
    print(
        f"{case:30} held {found['held']:.3f}  identified {found['identified']:.3f}",
        f"misidentified {found['misidentified']:.3f}  ids {found['ids_per_target']:.2f}",
        f"bearing {found['bearing_rms_deg']:.2f}°, {sums['within'] / sums['held']:.1%} within 2 sd",
        f"position {math.sqrt(sums['position_m2'] / sums['missions']):.0f} m,"
        f" {sums['placed'] / sums['missions']:.0%} within its 95% circle",
        f"dark ships called dark {sums['dark'] / max(sums['unlisted'], 1):.3f}",
        f"dark alarms on AIS ships {sums['false_dark_alarms']}",
        sep="  ",
        flush=True,
    )


def from_truth(seeds):
    cases = defaultdict(Counter)
    for seed in seeds:
        both = rough.draw(seed, ["compass", "drift", "yaw"])
        carrier = both.carrier
        by_gps = replace(carrier, dead_reckoning=DeadReckoning(fix_s=0, surfacing_s=0))
        good = replace(by_gps, compass=replace(carrier.compass, deviation_deg=(0, 0, 0, 0, 0)))
        drifting = scenario("drift", seed)
        for case, mission, with_ais in (
            ("deviation and drift, no AIS", both, False),
            ("deviation and drift", both, True),
            ("deviation, GPS", replace(both, carrier=by_gps), True),
            ("good compass, GPS", replace(both, carrier=good), True),
            ("drift", drifting, True),
        ):
            cases[case] += score(mission, fused(scans_from_truth(mission, with_ais)))
    for case, sums in cases.items():
        report(case, sums)


def impostors(passages):
    """Puts the first seconds of each target where each other target was lost, with the same bearing and no AIS."""
    taken = trials = 0
    for lost, new in product(passages, repeat=2):
        if lost is not new:
            ids = ContactIds(count(1), remember=True)
            for time, (name, (row, contacts)) in enumerate([("lost", lost[-1]), *(("new", each) for each in new[:-1])]):
                contacts = [{**each, "vessel": None, "bearing_deg": None} for each in contacts]
                tracks = [name if index == row else f"{name} {index}" for index in range(len(contacts))]
                observations = [Observation(track=track, masses={}) for track in tracks]
                ids.assign(Scan(time=time, platform="", observations=observations), contacts, lambda _: None)
                if name == "lost":
                    old_id = ids.ids[row]
            trials += 1
            taken += ids.ids[row] == old_id
    print(f"Another craft on the same bearing takes the id in {taken} of {trials} trials.")


def passages_of(mission, results):
    """For each target: its row and all the contacts, in the first seconds of its first track and then in the last."""
    truth = by_time(simulated.truth(mission))
    seconds = defaultdict(list)
    for scan, contacts in results.scans:
        if scan.time - mission.start < mission.carrier.duty_cycle_s[0]:
            for row, target in pair(truth.get(scan.time, []), contacts).items():
                seconds[target.target].append((row, contacts))
    return [each[: int(HOLD_BACK_S) + 1] + each[-1:] for each in seconds.values()]


def from_sound(seeds):
    passages = []
    for family in ("drift", "duty-cycle"):
        sums = Counter()
        for seed in seeds:
            mission = scenario(family, seed)
            results = heard(mission)
            sums += score(mission, results)
            if family == "duty-cycle":
                passages += passages_of(mission, results)
        report(f"{family}, from sound", sums)
    impostors(passages)


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else 1000
    from_truth(range(first, first + FROM_TRUTH))
    from_sound(range(first, first + FROM_SOUND))
