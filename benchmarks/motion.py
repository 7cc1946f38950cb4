"""Motion analysis on simulated sound, scored against the truth: python benchmarks/motion.py --help

The missions are those of motion_missions.py. uv fetches Stone Soup into an environment of its own.
"""

import argparse
import cmath
import math
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from geographiclib.geodesic import Geodesic
from motion_missions import DURATION_S, detected, draw
from threadpoolctl import threadpool_limits

from halocline.arrays import wrap_deg
from halocline.engine.fuser import Fuser
from halocline.events import Scan, VesselReport
from halocline.geodesy import KNOT_M_S
from halocline.localisation import motion
from halocline.simulator.motion import on_earth
from sonar import peer

HELD_DEG = 10.0
"""A contact is of the nearest target, if its bearing is within this."""
MEDIAN_SDS = 0.6745
"""The median size of a Gaussian error."""
AFTER_TURNS_S = 330
LIE = 2.5
"""False AIS puts a ship so many times as far off, on its true bearing."""


def offset_m(mission, route, second):
    return route.place_at(second) - mission.carrier.route.place_at(second)


def velocity_m_s(route, second):
    return route.place_at(second + 0.5) - route.place_at(second - 0.5)


def nearest(mission, route, second, bearings_deg):
    """The index of the bearing that is a target's, if any is."""
    true_deg = math.degrees(cmath.phase(offset_m(mission, route, second)))
    off_deg = [abs(wrap_deg(each - true_deg)) for each in bearings_deg]
    return int(np.argmin(off_deg)) if min(off_deg, default=180) < HELD_DEG else None


def held(mission, events):
    """Each tenth second, and each target with its contact."""
    fuser = Fuser()
    for event in events:
        if not isinstance(event, Scan):
            fuser.take(event)
            continue
        contacts = fuser.fuse(event)
        second = round(event.time - mission.start)
        for target in mission.targets if second % 10 == 5 or second == DURATION_S else ():
            index = nearest(mission, target.route, second, [each["bearing_deg"] for each in contacts])
            if index is not None:
                yield second, target, contacts[index]


def inside(position, mission, route, second):
    truth = on_earth(mission.origin, route.place_at(second))
    line = Geodesic.WGS84.Inverse(position["lat"], position["lon"], truth.lat, truth.lon)
    miss_m = cmath.rect(line["s12"], math.radians(line["azi1"] - position["major_deg"]))
    return math.hypot(miss_m.real / position["major_m"], miss_m.imag / position["minor_m"]) <= 1


def bound(evidence, row, place_m, velocity):
    """The Cramér-Rao bound on the range of a target that is known to go straight, as a share of it.

    The information is Σ JᵀC⁻¹J, with J by differences at the true track, and C the covariance of each series.
    Also gives the mean square of the true errors of the bearings after whitening by C, which is 1 if C is right.
    """

    def whitened(state):
        place, moving = complex(*state[:2]), complex(*state[2:])
        parts = []
        for series in filter(None, [evidence.bearings, evidence.range_rates]):
            offset = place + moving * series.time_s[row] - series.own_m[row]
            if series is evidence.bearings:
                miss = np.angle(offset * np.exp(-1j * series.value[row]))
            else:
                miss = ((moving - series.own_m_s[row]) * abs(offset) / offset).real - series.value[row]
            parts.append(series.whitening[row] @ miss)
        return np.concatenate(parts)

    truth = np.array([place_m.real, place_m.imag, velocity.real, velocity.imag])
    slopes = np.array([whitened(truth + step) - whitened(truth) for step in 1e-3 * np.eye(4)]) / 1e-3
    outward = np.r_[truth[:2], 0, 0] / abs(place_m) ** 2
    errors = whitened(truth)[: len(evidence.bearings.value[row])]
    return math.sqrt(outward @ np.linalg.solve(slopes @ slopes.T, outward)), errors @ errors / evidence.bearings.filled[
        row
    ]


def analyse(mission, scans, found):
    """Without AIS, so that every range is by motion analysis."""
    with patch.object(motion, "solve", wraps=motion.solve) as solve:
        rows = list(held(mission, scans))
    for second, target, contact in rows:
        route = target.route
        turned = bool(route.turns) and route.turns[0][0] < second
        kind = "turned" if turned else "straight"
        true_m = abs(offset_m(mission, route, second))
        error = math.inf if contact["range_m"] is None else abs(contact["range_m"] / true_m - 1)
        if second < mission.carrier.route.turns[0][0]:
            found["early"].append(contact["range_m"] is not None)
        if contact["position"]:
            holds = inside(contact["position"], mission, route, second)
            found[f"inside {kind}"].append(holds)
            found[f"inside {kind}, by satellite"] += [holds] * (mission.seed % 3 == 0)
            found[f"range within {kind}"].append(abs(contact["range_m"] - true_m) <= 2 * contact["range_sd_m"])
        if second == DURATION_S:
            found[f"error {kind}"].append(error)
            found[f"error {kind} line" if mission.seed % 5 == 4 else f"error {kind} compact"].append(error)
            if contact["course_deg"] is not None:
                speed_m_s, course_rad = cmath.polar(velocity_m_s(route, second))
                found[f"course {kind}"].append(abs(wrap_deg(contact["course_deg"] - math.degrees(course_rad))))
                found[f"speed {kind}"].append(abs(contact["speed_kn"] * KNOT_M_S / speed_m_s - 1))
            if not turned:
                against_bound(mission, route, solve.call_args, found)
                found["peer"].append((peer_track(mission, route, scans), true_m, error))


def against_bound(mission, route, last_call, found):
    """Takes the last solution, whether it was sure enough to be shown or not."""
    if last_call is None:
        return
    (evidence,) = last_call.args
    row = nearest(mission, route, DURATION_S, np.degrees(evidence.bearings.value[:, -1]))
    if row is not None:
        place_m = offset_m(mission, route, DURATION_S)
        least, whitened = bound(evidence, row, place_m, velocity_m_s(route, DURATION_S))
        found["solved"].append(abs(abs(motion.solve(evidence)[row].place_m / place_m) - 1))
        found["bound"].append(least)
        found["whitened"].append(whitened)


def peer_track(mission, route, scans):
    """The same bearings as motion analysis takes. The peer is told the true side, and the platform's true track."""
    track = np.full((DURATION_S // 5, 4), np.nan)
    for scan in scans:
        second = round(scan.time - mission.start)
        sides_deg = [side for each in scan.observations if each.followed for side in each.bearings_deg]
        index = None if second % 5 else nearest(mission, route, second, sides_deg)
        if index is not None:
            own_m = mission.carrier.route.place_at(second)
            track[second // 5 - 1] = second, own_m.real, own_m.imag, math.radians(sides_deg[index])
    return track


def falsified(mission, event):
    route = mission.targets[0].route
    if not isinstance(event, VesselReport) or event.mmsi != mission.targets[0].mmsi:
        return event
    own = mission.carrier.route
    second = event.time - mission.start
    place = on_earth(mission.origin, own.place_at(second) + LIE * offset_m(mission, route, second))
    speed_m_s, course_rad = cmath.polar(LIE * velocity_m_s(route, second) - (LIE - 1) * velocity_m_s(own, second))
    moved = {"lat": place.lat, "lon": place.lon, "sog_kn": speed_m_s / KNOT_M_S}
    return replace(event, **moved, cog_deg=math.degrees(course_rad) % 360)


def match(mission, events, found):
    for name, told in [("true", events), ("false", [falsified(mission, event) for event in events])]:
        for second, target, contact in held(mission, told):
            if target.mmsi and second > 30:
                when = "before" if second < 110 else "after" if second > AFTER_TURNS_S else "between"
                found[f"named {name} {when}"].append(bool(contact["vessel"]))
                found[f"doubted {name} {when}"].append("another range" in contact["reason"])


def cost(scans, spent):
    analysis = motion.MotionAnalysis()
    tracks = []
    for scan in scans:
        now = [each.track for each in scan.observations]
        if now != tracks:
            analysis.reorder(np.array([tracks.index(each) if each in tracks else -1 for each in now], int))
            tracks = now
        began = time.process_time()
        analysis.update(scan)
        if scan.time - scans[0].time > AFTER_TURNS_S:
            spent.update(seconds=time.process_time() - began, contacts=len(now))


def report(found):
    def share(name):
        return f"{np.mean(found[name]):.1%} of {len(found[name])}"

    for name in ("straight", "straight compact", "straight line", "turned"):
        errors = np.array(found[f"error {name}"])
        given = errors[np.isfinite(errors)]
        print(f"At the end, {name}: {len(given)} of {len(errors)} have a range, with a median error of", end=" ")
        print(f"{np.median(given):.1%}. Counting the rest as misses: {np.median(errors):.1%}.")
    for kind in ("straight", "turned"):
        course_deg, speed = (np.median(found[f"{each} {kind}"]) for each in ("course", "speed"))
        print(f"{kind}: median errors of {course_deg:.0f}° in course and {speed:.0%} in speed.")
        print(
            f"  Inside the ellipse: {share(f'inside {kind}')}; by satellite: {share(f'inside {kind}, by satellite')}."
        )
        print(f"  Range within two deviations: {share(f'range within {kind}')}.")
    print(f"A range before the first turn: {share('early')}.")
    solved, least = np.array(found["solved"]), MEDIAN_SDS * np.array(found["bound"])
    print(f"All {len(solved)} solutions, shown or not: median error {np.median(solved):.1%}.", end=" ")
    print(f"The bound's: {np.median(least):.1%}. Median ratio: {np.median(solved / least):.2f}.")
    print(f"Whitened bearing errors have a median mean square of {np.median(found['whitened']):.2f}.")
    for name in sorted(each for each in found if each.startswith(("named", "doubted"))):
        print(f"AIS {name}: {share(name)}")


def report_peers(cases):
    tracks, true_m, ours = map(np.array, zip(*cases, strict=True))
    print(f"On {len(cases)} straight targets, Halocline's median error is {np.median(ours):.1%}, with no range a miss.")
    for result in peer("stonesoup_bearings.py", tracks=tracks):
        range_m, sd_m = np.array(result["ranges_m"]).T
        miss_m = abs(range_m - true_m)
        print(f"{result['name']} at {result['sd_deg']}°: {np.median(miss_m / true_m):.1%},", end=" ")
        print(f"within two deviations {np.mean(miss_m <= 2 * sd_m):.0%},", end=" ")
        print(f"{1000 * result['seconds'] / len(cases) / DURATION_S:.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--missions", type=int, default=100, help="(default: %(default)s)")
    parser.add_argument("--first-seed", type=int, default=1000, help="tune only below 1000 (default: %(default)s)")
    parser.add_argument("--with-ais", type=int, default=30, help="missions run with AIS too (default: %(default)s)")
    parser.add_argument("--peers", type=int, default=50, help="targets for Stone Soup (default: %(default)s)")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the scans, which take 10 s a mission")
    options = parser.parse_args()
    found = defaultdict(list)
    spent = {"three contacts": Counter(), "one contact": Counter()}
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        for number in range(options.missions):
            mission = draw(options.first_seed + number)
            events = detected(mission, options.cache or Path(scratch))
            scans = [event for event in events if isinstance(event, Scan)]
            analyse(mission, scans, found)
            if number < options.with_ais:
                match(mission, events, found)
            if number < 4:
                cost(scans, spent["three contacts"])
                cost([replace(each, observations=each.observations[:1]) for each in scans], spent["one contact"])
    report(found)
    for name, each in spent.items():
        print(f"With {name}, after two turns: {1000 * each['seconds'] / each['contacts']:.2f} ms a contact and second.")
    if options.peers:
        report_peers(found["peer"][: options.peers])


if __name__ == "__main__":
    main()
