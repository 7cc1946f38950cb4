"""The sonar against its peers, in CPU time on one thread, on simulated sound: python benchmarks/sonar.py

uv fetches arlpy and Stone Soup into environments of their own.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tracking import glider, ring, spread

from halocline.simulator import folder, render
from halocline.simulator.scene import Carrier, Mission
from halocline.sonar import covariance, geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.array_model import ArrayModel
from halocline.sonar.tracker import Detections, Tracker

PEERS = Path(__file__).parent / "peers"
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
GRID_DEG = np.arange(360.0)
"""The bearings of the waterfall."""


def peer(script, **case):
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(path := Path(scratch, "case.npz"), **case)
        return json.loads(
            subprocess.check_output(["uv", "run", "-q", "--script", PEERS / script, path], env=ONE_THREAD)
        )


def report(work, ours_s, theirs_s, check=""):
    print(f"| {work} | {1000 * ours_s:,.2f} | {1000 * theirs_s:,.0f} | {theirs_s / ours_s:.3g} | {check} |", flush=True)


def beamforming(elements):
    rng = np.random.default_rng(elements)
    carrier = Carrier(elements_m=ring(elements, 0.25 * elements**0.5))
    mission = Mission(duration_s=4, carrier=carrier, targets=tuple(spread(rng, 1, (5, 5))))
    sound = np.array([second.T for second in render.sound(mission)])
    elements_m = np.array(carrier.elements_m)
    bands = covariance.bands_for(geometry.spacings_m(elements_m).max() / 1500, carrier.rate_hz / 2, len(elements_m))
    aperture = Aperture(elements_m, bands, 1500)
    model = ArrayModel(aperture)
    steering = aperture.steering(geometry.directions(GRID_DEG))  # arlpy's delays are worked out beforehand too
    began = time.process_time()
    for second in sound:
        power = model.mvdr_db(model.measure(covariance.snapshots(covariance.spectrum(second), bands)), steering)
    ours_s = (time.process_time() - began) / len(sound)
    band = bands.centres_hz[0], bands.centres_hz[-1], bands.width_hz
    case = {"sound": sound, "rate_hz": carrier.rate_hz, "band": band, "grid_deg": GRID_DEG}
    theirs = peer("arlpy_scan.py", elements_m=elements_m, **case)
    peaks = f"peaks at {GRID_DEG[power.argmax()]:.0f}° and {theirs['peak_deg']:.0f}°"
    report(f"MVDR scan, {elements} elements, against arlpy", ours_s, theirs["seconds"], peaks)


def tracking(contacts):
    rng = np.random.default_rng(contacts)
    true_deg = np.linspace(5, 355, contacts) + np.outer(np.arange(20), rng.normal(0, 0.02, contacts))
    scans = rng.normal(true_deg, 0.3)
    tracker = Tracker(count())
    ones = np.ones(contacts)
    began = time.process_time()
    for scan in scans:
        tracker.filter.predict(0.0)
        tracks = tracker.update(Detections(scan, 0.2 * ones, 5 * ones, 0 * ones), 1.0)
    ours_s = (time.process_time() - began) / len(scans)
    theirs = peer("stonesoup_track.py", scans=scans)
    ours_deg = np.sort(tracker.filter.bearings_deg[[track.row for track in tracks]])
    errors = [np.std(found - true_deg[-1]) for found in (ours_deg, theirs["bearings_deg"])]
    check = "errors of {:.2f}° and {:.2f}°".format(*errors)
    report(f"Tracking {contacts} contacts, against Stone Soup", ours_s, theirs["seconds"], check)


def command_s(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, env=ONE_THREAD, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def whole_replay(duration_s):
    rng = np.random.default_rng(12)
    mission = Mission(duration_s=duration_s, carrier=glider(rng, ring(12, 1.2)), targets=tuple(spread(rng, 3, (0, 10))))
    with tempfile.TemporaryDirectory() as scratch:
        folder.write(mission, where := Path(scratch, "mission"))
        ours_s = command_s(Path(sys.executable).with_name("halocline"), "replay", where / "mission.toml")
        theirs_s = command_s(sys.executable, PEERS / "scipy_mvdr.py", where)
    report(f"Whole replay of {duration_s} s, 12 elements, against a SciPy MVDR scan alone", ours_s, theirs_s)


if __name__ == "__main__":
    print("Each side is timed once, on the same input.")
    print("Scan: both use MVDR on the same band and bearings, ours in single precision and arlpy in double.")
    print("Ours also blanks snaps. It is the waterfall's scan: detection is timed only in the whole replay.")
    print("Tracking: both use Kalman filters and optimal assignment (global nearest neighbour).")
    print("Ours also estimates the heading, and starts and confirms its tracks. Stone Soup's are started for it.\n")
    print("| Work | Ours, ms | Peer, ms | Ratio | Check |\n| --- | --- | --- | --- | --- |")
    with threadpool_limits(1):
        for size in (4, 16):
            beamforming(size)
        for size in (10, 100):
            tracking(size)
        for size in (120, 600):
            whole_replay(size)
