"""Cross-fixes in simulated two-platform missions, scored against the truth.

    python benchmarks/fixes.py [FIRST_SEED] [MISSIONS] [CACHE_FOLDER]

The thresholds were settled on seeds from 500. The published figures are of seeds from 1000.
"""

import cmath
import math
import pickle
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median

from geographiclib.geodesic import Geodesic

from halocline.classify.classifier import Classifier
from halocline.events import Scan
from halocline.picture import stamp
from halocline.runtime.replay import play_events
from halocline.simulator.motion import on_earth
from halocline.simulator.scenarios import COMPASS_SD_DEG
from halocline_models.evaluation.trials import Trial, scans_of

DURATION_S = 120
COMPASSES = 5
"""Compass errors decide most misses, and last a whole mission. Drawing more of them needs no more listening."""
HELD_DEG = 6.0
"""A contact is of the nearest target, if its bearing is within this."""


def kept_scans(trial, cache, classifier):
    path = cache and Path(cache, f"{trial.seed}.pickle")
    if path and path.exists():
        return pickle.loads(path.read_bytes())
    events = scans_of(trial, classifier).events
    if path:
        path.write_bytes(pickle.dumps(events))
    return events


def route_of(contact, mission, second):
    """That of the target which a contact follows. Both platforms' missions hold the same route for a shared target."""
    own = mission if contact["platform"] == mission.carrier.id else mission.partner
    here, way = own.carrier.route.place_at(second), cmath.rect(1, math.radians(contact["bearing_deg"] or 0))
    off = {each.route: abs(cmath.phase((each.route.place_at(second) - here) / way)) for each in own.targets}
    route = min(off, key=off.get)
    return route if math.degrees(off[route]) < HELD_DEG else None


def miss(position, truth):
    """In metres, and in radii of the ellipse."""
    line = Geodesic.WGS84.Inverse(position["lat"], position["lon"], truth.lat, truth.lon)
    step = cmath.rect(line["s12"], math.radians(line["azi1"] - position["major_deg"]))
    return line["s12"], math.hypot(step.real / position["major_m"], step.imag / position["minor_m"])


def score(mission, events, count, misses_m):
    seconds = {stamp(mission.start + second): second for second in range(mission.duration_s + 1)}
    routes_of, alarms = {}, Counter()
    for results in play_events(events):
        for picture in results.pictures:
            second = seconds[picture["time"]]
            routes = {each["id"]: route_of(each, mission, second) for each in picture["contacts"]}
            routes_of |= routes
            held = [{routes[c["id"]] for c in picture["contacts"] if c["platform"] == p} for p in ("alpha", "bravo")]
            count["held by both"] += len(held[0] & held[1] - {None})
            for contact in picture["contacts"]:
                if contact["platform"] == "alpha" and "same_as" in contact:
                    route = routes[contact["id"]]
                    count["fixes"] += 1
                    if route is None or route != routes[contact["same_as"][0]]:
                        count["false"] += 1
                        continue
                    miss_m, radii = miss(contact["position"], on_earth(mission.origin, route.place_at(second)))
                    count["inside"] += radii <= 1
                    misses_m.append(miss_m)
        for each in results.notices:
            if route := routes_of.get(each["contact"]):
                alarms[each["kind"], route] += 1
    shared = {each.route for each in mission.targets} & {each.route for each in mission.partner.targets}
    count["alarmed"] += sum(route in shared for _, route in alarms)
    count["alarms"] += sum(number for (_, route), number in alarms.items() if route in shared)


def recompassed(mission, events, rng):
    """The same scans, had each platform carried another compass. Its error turns all bearings alike."""
    carriers = mission.carrier, mission.partner.carrier
    turns_deg = {each.id: rng.normal(0, COMPASS_SD_DEG) - each.compass_error_deg for each in carriers}
    for event in events:
        if isinstance(event, Scan):
            turn_deg = turns_deg[event.platform]
            turned = [replace(each, bearing_deg=(each.bearing_deg + turn_deg) % 360) for each in event.observations]
            event = replace(event, observations=turned)
        yield event


def report(title, count, misses_m):
    print(f"{title}: {count['fixes']} fix-seconds")
    print(f"  truth inside the 95% ellipse  {count['inside'] / count['fixes']:.1%} (a false fix counts as outside)")
    print(f"  false fixes                   {count['false'] / count['fixes']:.2%}")
    print(f"  fixed, while held by both     {len(misses_m) / count['held by both']:.1%}")
    print(f"  median error                  {median(misses_m):.0f} m")
    print(f"  alarms on shared targets      {count['alarms']} for {count['alarmed']} causes")


def main(first="1000", missions="30", cache=None):
    classifier, drawn, redrawn = Classifier("cpu"), (Counter(), []), (Counter(), [])
    for seed in range(int(first), int(first) + int(missions)):
        trial = Trial("two-platforms", seed, DURATION_S)
        mission, events = trial.mission, kept_scans(trial, cache, classifier)
        score(mission, events, *drawn)
        for number in range(COMPASSES):
            score(mission, recompassed(mission, events, mission.rng("compass", number)), *redrawn)
    report(f"{missions} missions of {DURATION_S} s", *drawn)
    report(f"each with {COMPASSES} other pairs of compasses", *redrawn)


if __name__ == "__main__":
    main(*sys.argv[1:])
