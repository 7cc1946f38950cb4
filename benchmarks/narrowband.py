"""Measures narrowband detection on simulated missions: python benchmarks/narrowband.py --help

`curve` is the share of vehicles found against the level of their lines, beside a detector that is told where to look
and beside an earlier commit. `missions` scores the families of tones. `ships` puts each recording alone on an array,
and `hydrophone` plays it as it is. `hum` counts contacts in noise and electrical lines.
`speed` times a four-element array at 48 kHz.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import release
import rough
from scipy import signal, stats
from threadpoolctl import threadpool_limits

from halocline.arrays import wrap_deg
from halocline.config import Config
from halocline.events import Audio
from halocline.feeds.audio.audio_file import SUFFIXES
from halocline.runtime.replay import play_events
from halocline.simulator import effects, folder, tones
from halocline.simulator.mission import events, truth
from halocline.simulator.motion import Route
from halocline.simulator.scenario_builder import CROSS, ScenarioBuilder, tetrahedron
from halocline.simulator.scenarios import scenario
from halocline.simulator.scene import Mission
from halocline_models.evaluation.scoring import GATE_DEG, SETTLE_S, by_second, figures, tally

PARTS = ("curve", "missions", "ships", "hydrophone", "hum", "speed")
CURVE_S = 120
"""A vehicle is found if a contact lies within the gate of it at the end of this time."""
FALSE_ALARMS_PER_HOUR = 0.1
LEVELS_DB = {"told": range(-16, -5, 2), "this": range(-8, 3, 2), "earlier": range(8, 29, 4)}
NEIGHBOURS_HZ = np.r_[-32:-4, 5:33]
FAMILIES = {"quiet-vehicle": 1, "high-carrier": 1, "one-tone": 1, "same-bearing": 3}
"""With the multiple of --missions that each gets."""
HUM_S = 600
SHIP_S = 120
HYDROPHONE_S = 60
LAST_PICTURE = """
import json, logging, sys, halocline
logging.disable()
for each in sys.argv[1:]:
    *_, last = halocline.replay(each)
    print(json.dumps(last))
"""


def pictures_of(mission):
    with threadpool_limits(1):
        return [picture for each in play_events(events(mission), Config(device="cpu")) for picture in each.pictures]


def four_tones(seed, level_db):
    """A level cross that turns as a glider does, in open water so that the lines keep their level."""
    builder = ScenarioBuilder(Mission(seed=seed, duration_s=CURVE_S), "curve")
    mission = builder.mission
    water = replace(mission.water, bounces=0, surface_reflection=0)
    builder.mission = replace(mission, water=water, noise=replace(mission.noise, hum_db=None))
    turn_deg_s = builder.rng.uniform(-1, 1)
    builder.carry(
        CROSS, Route(course_deg=builder.rng.uniform(0, 360), speed_m_s=0.4, turn_deg_s=turn_deg_s, depth_m=30)
    )
    tones.four_tones(builder, level_db)
    return builder.mission


def is_found(mission, picture):
    true_deg = list(truth(mission))[-1].bearing_deg
    bearings_deg = [each["bearing_deg"] for each in picture["contacts"] if each["bearing_deg"] is not None]
    return any(abs(wrap_deg(each - true_deg)) <= GATE_DEG for each in bearings_deg)


def found_by_this(level_db, seeds):
    missions = [four_tones(seed, level_db) for seed in seeds]
    return [is_found(mission, pictures_of(mission)[-1]) for mission in missions]


def found_by_earlier(source, level_db, seeds):
    missions = [four_tones(seed, level_db) for seed in seeds]
    with tempfile.TemporaryDirectory() as root:
        paths = [Path(root, str(seed)) for seed in seeds]
        for mission, path in zip(missions, paths, strict=True):
            folder.write(mission, path)
        environment = os.environ | {"PYTHONPATH": source, "OMP_NUM_THREADS": "1"}
        printed = subprocess.check_output([sys.executable, "-c", LAST_PICTURE, *paths], env=environment, cwd=root)
    return list(map(is_found, missions, map(json.loads, printed.splitlines())))


def found_by_told(level_db, seeds):
    return [told_chance(four_tones(seed, level_db)) < FALSE_ALARMS_PER_HOUR * CURVE_S / 3600 for seed in seeds]


def told_chance(mission):
    """The chance that noise alone gives as much power as an MVDR beam has on the true bearing and frequencies.

    It uses the same frames of one second, follows the Doppler shift exactly, and sums all lines over the whole mission.
    The neighbouring frequencies give it the noise's covariance, and the distribution of the sum in noise.
    """
    carrier, (target,) = mission.carrier, mission.targets
    sound = np.concatenate([event.samples for event in events(mission) if isinstance(event, Audio)]).T
    rate_hz, speed_m_s = carrier.rate_hz, mission.water.sound_speed_m_s
    time_s = np.arange(sound.shape[1]) / rate_hz
    range_m = abs(target.route.places(time_s[::rate_hz]) - carrier.route.places(time_s[::rate_hz]))
    emitted_s = time_s - np.polyval(np.polyfit(time_s[::rate_hz], range_m, 5), time_s) / speed_m_s
    window = signal.windows.hann(rate_hz, sym=False)
    middles_s = np.arange(0.5, mission.duration_s - 0.25, 0.5)
    offsets = target.route.places(middles_s) - carrier.route.places(middles_s)
    from_bow = np.angle(offsets) - np.radians(carrier.headings_deg(middles_s))
    leads_m = np.column_stack([np.cos(from_bow), np.sin(from_bow)]) @ np.array(carrier.elements_m)[:, :2].T
    bins = np.r_[0, NEIGHBOURS_HZ]
    transform = (window[:, None] * np.exp(-2j * np.pi * np.outer(time_s[:rate_hz], bins))).astype(np.complex64)
    powers = np.zeros((len(middles_s), len(bins)))
    for hz in target.voice.lines[0].hz:
        baseband = sound * np.exp(-2j * np.pi * hz * emitted_s).astype(np.complex64)
        frames = np.lib.stride_tricks.sliding_window_view(baseband, rate_hz, axis=1)[:, :: rate_hz // 2]
        spectra = (np.ascontiguousarray(frames) @ transform).transpose(1, 0, 2)
        spectra /= np.sqrt(np.mean(abs(spectra[..., 1:]) ** 2, axis=(1, 2), keepdims=True))  # gusts
        covariance = np.einsum("tib,tjb->ij", spectra[..., 1:], spectra[..., 1:].conj())
        steering = np.exp(2j * np.pi * hz * leads_m / speed_m_s)
        weights = np.linalg.solve(covariance, steering.T).T
        beam = abs(np.einsum("ti,tib->tb", weights.conj(), spectra)) ** 2
        powers += beam / beam[:, 1:].mean()
    # Half-overlapped Hann frames have a power correlation of 1/36, so n of them are worth 18 n / 19.
    looks = len(target.voice.lines[0].hz) * len(powers) * 18 / 19
    return stats.gamma.sf(powers[:, 0].sum() / powers[:, 1:].sum(axis=0).mean() * looks, looks)


def curve(pool, seeds, earlier):
    detectors = {"told": found_by_told, "this": found_by_this}
    with tempfile.TemporaryDirectory() as root:
        if earlier:
            detectors["earlier"] = partial(found_by_earlier, str(release.extracted(root, earlier)))
        lines = []
        for name, detector in detectors.items():
            levels_db = LEVELS_DB[name]
            shares = [np.mean(each) for each in pool.map(partial(detector, seeds=seeds), levels_db)]
            points = ", ".join(f"{level_db} dB {share:.0%}" for level_db, share in zip(levels_db, shares, strict=True))
            lines.append([name, points, level_for(0.9, levels_db, shares)])
    rough.table(
        "Found, against each line's level over the noise in 1 Hz at one element", ["", "found", "90% at"], lines
    )


def level_for(wanted, levels_db, shares):
    """Between the highest level that falls short and the next."""
    short = [index for index, share in enumerate(shares) if share < wanted]
    if not short or short[-1] == len(shares) - 1:
        return "outside these levels"
    around = slice(short[-1], short[-1] + 2)
    return f"{np.interp(wanted, shares[around], levels_db[around]):.1f} dB"


def mission_sums(trial):
    """The usual scores pair by bearing alone, which is a toss-up for two craft on one. So vehicles are counted too."""
    mission = scenario(*trial)
    targets = list(truth(mission))
    contacts_at = by_second(pictures_of(mission))
    sums = Counter(tally(targets, contacts_at))
    for target in targets:
        if target.kind == "underwater" and target.time >= mission.start + SETTLE_S:
            called = [each for each in contacts_at.get(target.time, ()) if each["label"] == "underwater"]
            off_deg = [
                [abs(wrap_deg(deg - target.bearing_deg)) for deg in (each["bearing_deg"], *each["lobes_deg"])]
                for each in called
                if each["bearing_deg"] is not None
            ]
            sums["vehicle_s"] += 1
            sums["on_bearing"] += any(each[0] <= GATE_DEG for each in off_deg)
            sums["on_a_lobe"] += any(min(each) <= GATE_DEG for each in off_deg)
    return sums


def missions(pool, first_seed, count):
    scores = ["held", "underwater_found", "ghosts", "false_underwater"]
    lines = []
    for family, times in FAMILIES.items():
        trials = [(family, first_seed + number) for number in range(count * times)]
        sums = sum(pool.map(mission_sums, trials), Counter())
        cells = ["-" if figures(sums)[each] is None else f"{figures(sums)[each]:.3f}" for each in scores]
        found = [rough.share(sums[each], sums["vehicle_s"]) for each in ("on_bearing", "on_a_lobe")]
        lines.append([family, len(trials), *cells, *found])
    rough.table("Families", ["", "missions", *scores, "underwater on its bearing", "or on a stated lobe"], lines)


def contacts_of(mission):
    """The number of contacts, and of those that were ever labelled underwater."""
    contacts = [contact for picture in pictures_of(mission) for contact in picture["contacts"]]
    underwater = {contact["id"] for contact in contacts if contact["label"] == "underwater"}
    return len({contact["id"] for contact in contacts}), len(underwater)


def ship_alone(seed, path):
    """Every third is on a small tetrahedron at 48 kHz. Every other one has reflections and an imperfect array."""
    rough_sea = seed % 2 == 1
    recording = replace(rough.recording(path), multipath=rough_sea)
    builder = ScenarioBuilder(Mission(seed=seed, duration_s=SHIP_S, path_directions=rough_sea), "alone", [recording])
    builder.any_array()
    if seed % 3 == 0:
        builder.equip(elements_m=tetrahedron(0.3), rate_hz=48_000)
    if rough_sea:
        builder.equip(array_errors=effects.tolerances(builder.rng, builder.mission.carrier.elements_m))
    ship = builder.ship()
    builder.amend(ship, replace(ship, snr_db=builder.rng.uniform(0, 20)))
    return contacts_of(builder.mission)


def ships(pool, first_seed, folders):
    lines = []
    for each in folders:
        paths = sorted(each.iterdir())
        counts = list(pool.map(ship_alone, range(first_seed, first_seed + len(paths)), paths))
        others = [f"{path.stem}: {count}" for path, count in zip(paths, counts, strict=True) if count != (1, 0)]
        lines.append([each, len(paths), len(paths) - len(others), "; ".join(others)])
    rough.table("Real ships, each alone", ["", "ships", "one contact", "others (contacts, underwater)"], lines)


def on_one_hydrophone(path):
    """Whether the recording, looped, was ever two contacts, and whether it was ever labelled underwater."""
    recording = rough.recording(path)
    rate_hz = round(recording.rate_hz)
    samples = np.resize(recording.loop(rate_hz), HYDROPHONE_S * rate_hz).astype(np.float32)
    seconds = enumerate(samples.reshape(-1, rate_hz, 1))
    sounds = [Audio(time=at, received=at + 1, platform="alpha", rate_hz=rate_hz, samples=each) for at, each in seconds]
    with threadpool_limits(1):
        held = [picture["contacts"] for each in play_events(sounds, Config(device="cpu")) for picture in each.pictures]
    return max(map(len, held)) > 1, any(contact["label"] == "underwater" for each in held for contact in each)


def hydrophone(pool, folders):
    lines = []
    for each in folders:
        paths = sorted(path for path in each.iterdir() if path.suffix.lower() in SUFFIXES)
        found = np.array(list(pool.map(on_one_hydrophone, paths)))
        named = [f"{flags.sum()}: {', '.join(path.stem for path in compress(paths, flags))}" for flags in found.T]
        lines.append([each, len(paths), *named])
    rough.table("Real recordings on one hydrophone", ["", "files", "ever two contacts", "ever underwater"], lines)


def hum_contacts(seed):
    return contacts_of(scenario("hum", seed, duration_s=HUM_S))


def hum(pool, first_seed, hours):
    counts = list(pool.map(hum_contacts, range(first_seed, first_seed + math.ceil(hours * 3600 / HUM_S))))
    line = [f"{len(counts) * HUM_S / 3600:.1f}", *np.sum(counts, axis=0)]
    rough.table("Noise and hum", ["hours", "contacts", "underwater"], [line])


def speed(first_seed):
    lines = []
    for family in ("high-carrier", "one-tone"):
        recorded = [list(events(scenario(family, first_seed + number, duration_s=60))) for number in range(4)]
        started_s = time.process_time()
        with threadpool_limits(1):
            seconds = sum(len(each.pictures) for one in recorded for each in play_events(one, Config(device="cpu")))
        lines.append([family, f"{seconds / (time.process_time() - started_s):.0f}"])
    rough.table("Four elements at 48 kHz, on one core", ["", "times real time"], lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes (default: all cores)")
    parser.add_argument("--first-seed", type=int, default=3000, help="tune only below 1000 (default: %(default)s)")
    parser.add_argument("--missions", type=int, default=20, help="for each level and family (default: %(default)s)")
    parser.add_argument("--hours", type=float, default=10, help="of noise and hum (default: %(default)s)")
    parser.add_argument("--earlier", help="a commit whose curve to measure too")
    parser.add_argument("--ships", type=Path, nargs="*", default=[], help="folders of recordings of ships")
    parser.add_argument("--others", type=Path, nargs="*", default=[], help="folders of other recordings")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"There is no part {min(unknown)}. The parts are: {', '.join(PARTS)}.")
    seed = options.first_seed
    with ProcessPoolExecutor(options.jobs) as pool:
        parts = {
            "curve": partial(curve, pool, range(seed, seed + options.missions), options.earlier),
            "missions": partial(missions, pool, seed, options.missions),
            "ships": partial(ships, pool, seed, options.ships),
            "hydrophone": partial(hydrophone, pool, options.ships + options.others),
            "hum": partial(hum, pool, seed, options.hours),
            "speed": partial(speed, seed),
        }
        for name in options.parts or PARTS:
            parts[name]()
            sys.stdout.flush()


if __name__ == "__main__":
    main()
