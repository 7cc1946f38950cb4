"""Scores the whole product on simulated missions of a real vehicle: python benchmarks/rough.py --help

Each `rough` mission draws own noise, yaw, a poor compass, drift, reflections and sectors of noise at random. Beside
them run a sixth as many `follower` and `coast` missions, and some hours of `empty-sea`. No sound is written to disk.
As in the live service, the fix after a dive is not used. In the Markdown tables, a star marks a missed limit.
"""

import argparse
import json
import math
import os
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from halocline.arrays import wrap_deg
from halocline.config import Config
from halocline.feeds.audio.audio_file import open_audio
from halocline.runtime.replay import play_events
from halocline.simulator.mission import events, truth
from halocline.simulator.scenario_builder import CROSS
from halocline.simulator.scenarios import scenario
from halocline.simulator.scene import Recording
from halocline_models.evaluation.scoring import SETTLE_S, by_second, figures, scored_seconds, tally

AT_LEAST = {"held": 0.90, "right": 0.90, "underwater_found": 0.85, "identified": 0.80}
AT_MOST = {"ghosts": 0.05, "false_underwater": 0.01, "misidentified": 0.02, "ids_per_target": 1.5}
SCORES = [*AT_LEAST, *AT_MOST]
ROUGH_PER_OTHER = 6
"""`rough` missions for each `follower` and each `coast`."""
EMPTY_S = 600
"""Of one `empty-sea` mission."""
THRUSTER_GATE_DEG = 25.0
"""Own noise that is listed this near the thruster's true bearing is the thruster."""
RECORDING_S = 120
"""Of a ship's recording, this much is looped."""
RECORDINGS = 4
"""Offered to one mission, which has no more ships than this."""


def run(ships, trial):
    """One mission's row."""
    family, seed = trial
    duration_s = EMPTY_S if family == "empty-sea" else None
    picked = np.random.default_rng(seed).permutation(len(ships))[:RECORDINGS]
    mission = scenario(family, seed, duration_s=duration_s, ships=[recording(ships[index]) for index in picked])
    pictures = []
    notices = []
    with threadpool_limits(1):
        for results in play_events(events(mission), Config(device="cpu")):
            pictures += results.pictures
            notices += results.notices

    targets = list(truth(mission))
    contacts_at = by_second(pictures)
    sums = tally(targets, contacts_at)
    sums.update(errors_and_whales(targets, contacts_at, notices))
    sums.update(thruster_listed(mission, pictures))
    sums.update(f"{notice['kind']}_alarms" for notice in notices)
    sums["seconds"] = mission.duration_s
    sums["contacts"] = len({contact["id"] for picture in pictures for contact in picture["contacts"]})
    return {
        "family": family,
        "seed": seed,
        "array": kind_of(mission.carrier.elements_m),
        "rate_hz": mission.carrier.rate_hz,
        "attitude_s": mission.carrier.compass.interval_s,
        "scores": figures(sums),
        "sums": dict(sums),
        "either_side": dict(tally(targets, on_nearer_side(targets, contacts_at))),
    }


@cache
def recording(path):
    audio = open_audio(path)
    return Recording(np.concatenate([block[:, 0] for block in islice(audio.blocks(), RECORDING_S)]), audio.rate_hz)


def kind_of(elements_m):
    if elements_m == CROSS:
        return "cross"
    axes = np.count_nonzero(np.ptp(elements_m, axis=0))
    return {1: "towed line", 2: "ring", 3: "tetrahedron"}[axes]


def errors_and_whales(targets, contacts_at, notices):
    """How often a stated error holds, and the dark alarms of contacts that were mostly on a whale."""
    sums = Counter(whales=len({row.target for row in targets if row.kind == "uncertain"}))
    kinds = defaultdict(Counter)
    for _, contacts, pairs in scored_seconds(targets, contacts_at):
        for index, target in pairs.items():
            contact = contacts[index]
            off_deg = abs(wrap_deg(contact["bearing_deg"] - target.bearing_deg))
            sums["within"] += int(off_deg <= 2 * contact["bearing_sd_deg"])
            kinds[contact["id"]][target.kind] += 1
    whales = {name for name, seconds in kinds.items() if seconds.most_common(1)[0][0] == "uncertain"}
    sums.update(f"whale_{notice['kind']}_alarms" for notice in notices if notice["contact"] in whales)
    return sums


def thruster_listed(mission, pictures):
    sums = Counter()
    if not mission.carrier.machines:
        return sums
    forward_m, starboard_m, _ = mission.carrier.machines[0].position_m
    noise_at = by_second({**picture, "contacts": picture["noise"]} for picture in pictures)
    for second in range(SETTLE_S, mission.duration_s):
        heading_deg = float(mission.carrier.headings_deg(np.array(float(second))))
        true_deg = heading_deg + math.degrees(math.atan2(starboard_m, forward_m))
        own_deg = [each["bearing_deg"] for each in noise_at.get(mission.start + second, ()) if each["kind"] == "own"]
        sums["thruster"] += 1
        sums["thruster_listed"] += any(abs(wrap_deg(each - true_deg)) <= THRUSTER_GATE_DEG for each in own_deg)
    return sums


def on_nearer_side(targets, contacts_at):
    """Each contact that has two bearings, on the one that lies nearer a target."""
    true_deg = defaultdict(list)
    for row in targets:
        true_deg[row.time].append(row.bearing_deg)

    def turned(contact, second):
        if contact["mirror_deg"] is None or not true_deg[second]:
            return contact
        sides_deg = contact["bearing_deg"], contact["mirror_deg"]
        nearer_deg = min(sides_deg, key=lambda side_deg: abs(wrap_deg(side_deg - np.array(true_deg[second]))).min())
        return {**contact, "bearing_deg": nearer_deg}

    return {second: [turned(contact, second) for contact in contacts] for second, contacts in contacts_at.items()}


def meets(name, value):
    """A score with nothing to count meets its limit."""
    return value is None or AT_LEAST.get(name, 0) <= value <= AT_MOST.get(name, math.inf)


def pooled(rows, key="sums"):
    return sum((Counter(row[key]) for row in rows), Counter())


def share(part, whole):
    return f"{part / whole:.1%}" if whole else "-"


def table(title, header, lines):
    print(f"\n### {title}\n")
    for cells in [header, ["---"] * len(header), *lines]:
        print("|", " | ".join(map(str, cells)), "|")


def score_line(name, rows, key="sums"):
    found = figures(pooled(rows, key))
    cells = [
        "-" if found[each] is None else f"{found[each]:.3f}" + "*" * (not meets(each, found[each])) for each in SCORES
    ]
    passed = sum(all(meets(each, figures(Counter(row[key]))[each]) for each in SCORES) for row in rows)
    return [name, len(rows), *cells, share(passed, len(rows))]


def report(rows):
    families = defaultdict(list)
    for row in rows:
        families[row["family"]].append(row)
    rough = families["rough"]
    groups = {"all `rough`": rough}
    for kind in sorted({row["array"] for row in rough}):
        groups[kind] = [row for row in rough if row["array"] == kind]
    for rate_hz in sorted({row["rate_hz"] for row in rough}):
        groups[f"{rate_hz // 1000} kHz"] = [row for row in rough if row["rate_hz"] == rate_hz]
    groups["attitude each second"] = [row for row in rough if row["attitude_s"] == 1]
    groups["attitude every 2 to 60 s"] = [row for row in rough if row["attitude_s"] > 1]
    groups["`follower`"] = families["follower"]
    groups["`coast`"] = families["coast"]

    limits = [*(f"≥ {limit}" for limit in AT_LEAST.values()), *(f"≤ {limit}" for limit in AT_MOST.values())]
    lines = [["limit", "", *limits, ""], *(score_line(name, each) for name, each in groups.items())]
    lines.append(score_line("towed line, either bearing", groups.get("towed line", []), "either_side"))
    table("Scores, pooled over all seconds", ["", "missions", *SCORES, "missions that meet all eight"], lines)

    lines = []
    for name, each in (groups | {"`empty-sea`": families["empty-sea"]}).items():
        sums = pooled(each)
        rms_deg = figures(sums)["bearing_rms_deg"]
        errors = ["-" if rms_deg is None else f"{rms_deg:.2f}°", share(sums["within"], sums["held"])]
        lines.append([name, *errors, share(sums["thruster_listed"], sums["thruster"])])
    header = ["", "bearing error, RMS", "within two stated deviations", "seconds with the thruster under `noise`"]
    table("Stated errors and own noise", header, lines)

    sums = pooled(families["empty-sea"])
    hours = sums["seconds"] / 3600
    per_hour = f"{sums['contacts'] / hours:.2f}" if hours else "-"
    line = [f"{hours:.1f}", sums["contacts"], per_hour, sums["underwater_alarms"], sums["dark_alarms"]]
    table("`empty-sea`", ["hours", "contacts", "an hour", "underwater alarms", "dark alarms"], [line])

    sums = pooled(rows)
    line = [sums["whales"], sums["whale_dark_alarms"], sums["whale_underwater_alarms"]]
    table("Whales, in `rough` and `coast`", ["whales", "dark alarms", "underwater alarms"], [line])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes (default: all cores)")
    parser.add_argument("--missions", type=int, default=120, help="of the `rough` family (default: %(default)s)")
    parser.add_argument("--first-seed", type=int, default=1000, help="tune only below 1000 (default: %(default)s)")
    parser.add_argument("--hours", type=float, default=10, help="of the `empty-sea` family (default: %(default)s)")
    parser.add_argument("--ships", type=Path, help="a folder of WAV or FLAC recordings, to use as the ships' sound")
    parser.add_argument("--json", type=Path, help="a file for each mission's row")
    options = parser.parse_args()

    ships = []
    if options.ships:
        ships = sorted(path for path in options.ships.rglob("*") if path.suffix.lower() in (".wav", ".flac"))
        if not ships:
            parser.error(f"{options.ships} holds no WAV or FLAC file. Name a folder of recordings of ships.")
    others = options.missions // ROUGH_PER_OTHER
    counts = {  # the longest come first, so that the processes end together
        "empty-sea": math.ceil(options.hours * 3600 / EMPTY_S),
        "rough": options.missions,
        "follower": others,
        "coast": others,
    }
    trials = [(family, options.first_seed + number) for family, count in counts.items() for number in range(count)]
    rows = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for row in pool.map(partial(run, ships), trials):
            rows.append(row)
            print(f"{len(rows)} of {len(trials)} missions", end="\r", file=sys.stderr)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1) + "\n")
    voices = f"{len(ships)} real recordings" if ships else "synthetic sound"
    print(f"\nSimulated, with seeds from {options.first_seed}, and {voices} for the ships.")
    report(rows)


if __name__ == "__main__":
    main()
