"""Measures the wiring test and the calibration on simulated missions: python benchmarks/calibration.py [RUNS [SCENES]]

Wiring: 18 s of a `rough` mission, as the service would test it, first as built and then with each fault put in.
Calibration: `miswired` missions with a poor compass and reflections; every other one has own noise too, and every
third is well built. Seeds run from 1000.
"""

import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from halocline.calibration.fit import calibrate
from halocline.config import load
from halocline.passive.wiring_monitor import BLOCKS
from halocline.simulator import effects, folder, render, rough
from halocline.simulator.hardware import Compass
from halocline.simulator.scenarios import scenario
from halocline.sonar import symmetry, wiring

FIRST_SEED = 1000


def outcome(elements_m, seconds, order=None, signs=None):
    """Channel c carries element order[c], with the sign signs[c]."""
    count = len(elements_m)
    order = np.arange(count) if order is None else order
    signs = np.ones(count, int) if signs is None else signs
    test = wiring.WiringTest(elements_m, np.arange(count), 1500, seconds.shape[2] / 2)
    for second in seconds:
        test.add(second[order] * np.where(signs < 0, -1, 1).astype(np.float32)[:, None])
    verdict = test.verdict()
    if not verdict.miswired:
        return "passed" if verdict.order_known else "cannot tell"
    for each in (verdict.wiring, *verdict.twins):
        if (order[list(each.order)] == np.arange(count)).all() and (each.channel_signs == signs).all():
            return "named"
    return "misnamed"


def wiring_trials(seed):
    mission = rough.draw(seed, array=rough.ARRAYS[seed % len(rough.ARRAYS)])
    elements_m = np.array(mission.carrier.elements_m)
    seconds = np.array([second.T for second in islice(render.sound(mission), BLOCKS * wiring.BLOCK_S)])
    one, other = np.random.default_rng(seed).permutation(len(elements_m))[:2]
    chosen = np.arange(len(elements_m)) == one
    yield "none", outcome(elements_m, seconds)
    yield "reversed", outcome(elements_m, seconds, signs=np.where(chosen, -1, 1))
    swap = np.array(wiring.Wiring.stated(len(elements_m)).swapped(one, other).order)
    hidden = any((order == swap).all() for order, _ in symmetry.symmetries(elements_m))
    yield "swapped", "hidden by symmetry" if hidden else outcome(elements_m, seconds, swap)
    seconds[:, one] = np.roll(seconds[:, one], len(seconds) // 2, axis=0)  # as loud as before, and unrelated
    yield "unconnected", outcome(elements_m, seconds, signs=np.where(chosen, 0, 1))


def calibration_run(seed):
    mission = scenario("miswired", seed)
    carrier = mission.carrier
    rng = np.random.default_rng(seed)
    loudest_db = max(target.snr_db for target in mission.targets)
    thruster = effects.thruster(rng, carrier.elements_m, loudest_db + rng.uniform(0, 20), towing=False)
    carrier = replace(carrier, compass=effects.compass(rng), machines=(thruster,) * (seed % 2))
    if seed % 3 == 0:
        errors = effects.tolerances(rng, carrier.elements_m)
        carrier = replace(carrier, array_errors=errors, compass=Compass(jitter_deg=carrier.compass.jitter_deg))
    return replace(mission, carrier=carrier, path_directions=True)


def truth(mission):
    errors = mission.carrier.array_errors
    deviation_deg = mission.carrier.compass.deviation_deg
    right = wiring.Wiring.stated(len(mission.carrier.elements_m))
    for pair in errors.swapped:
        right = right.swapped(*pair)
    signs = [0 if channel in errors.unconnected else -1 if channel in errors.reversed else 1 for channel in right.order]
    gains_db = np.array(errors.gains_db)
    return right._replace(signs=tuple(signs)), {
        "mount_deg": errors.mount_deg + deviation_deg[0],
        "mount_pitch_deg": errors.mount_pitch_deg,
        "mount_roll_deg": errors.mount_roll_deg,
        "sound_speed_m_s": mission.water.sound_speed_m_s,
        "gains": gains_db - gains_db[np.flatnonzero(signs)].mean(),
        "deviation_deg": deviation_deg,
    }


def measure_wiring(scenes):
    counts = defaultdict(Counter)
    for seed in range(FIRST_SEED, FIRST_SEED + scenes):
        for fault, result in wiring_trials(seed):
            counts[fault]["accused" if fault == "none" and "named" in result else result] += 1
    for fault, results in counts.items():
        print(f"Fault {fault:12}", ", ".join(f"{count} {result}" for result, count in results.most_common()))


def measure_calibration(runs):
    counts = Counter()
    misses = defaultdict(list)
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        mission = calibration_run(seed)
        with TemporaryDirectory() as name:
            config = load(folder.write(mission, Path(name)))
            start = time.process_time()
            result = calibrate(config, config.platforms[0])
            counts["seconds of CPU"] += round(time.process_time() - start, 1)
        right, values = truth(mission)
        counts["matched to ships"] += bool(result.heard)
        kind = "miswired" if right.faulty else "well built"
        counts[kind] += 1
        counts[f"{kind}, wiring right"] += result.wiring == right
        counts[f"{len(mission.carrier.machines)} machine(s), {len(result.machines)} found"] += 1
        changed = result.changes().keys() - {"machines_m"}
        counts.update(f"well built, {key} changed" for key in changed if not right.faulty)
        for key, each in result.estimates.items():
            told = np.atleast_1d(each.sd) > 0
            misses[key].append((np.atleast_1d(each.value - values[key])[told], np.atleast_1d(each.sd)[told]))
    print(f"Of {runs} runs:", "; ".join(f"{name}: {count:g}" for name, count in sorted(counts.items())))
    print(f"{'':16} fitted  rms error  rms stated  within 2 sd")
    for key, each in sorted(misses.items()):
        errors, sds = np.concatenate(each, axis=1)
        rms_error, rms_sd = np.sqrt(np.mean(np.square([errors, sds]), axis=1))
        print(f"{key:16} {len(each):6} {rms_error:10.2f} {rms_sd:11.2f} {np.mean(abs(errors) < 2 * sds):12.0%}")


if __name__ == "__main__":
    measure_wiring(int(sys.argv[2]) if len(sys.argv) > 2 else 100)
    measure_calibration(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
