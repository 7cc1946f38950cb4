"""How fast missions replay, in CPU time on one thread: python benchmarks/replay.py [CONFIG...]

Each is replayed by this code and by release 0.1.0, which is taken from git. Only reading its samples and transforming
each second once is timed too, as the floor that no engine could beat. With no CONFIG, the missions are simulated: a
glider among three craft, with arrays of each size.
"""

import json
import subprocess
import sys
import tempfile
import time
from operator import itemgetter
from pathlib import Path

import numpy as np
from release import TODAY, extracted
from scipy import fft
from tracking import GLIDER, glider, ring, spread

from halocline.config import load
from halocline.events import Sound
from halocline.feeds.recorded import recorded
from halocline.simulator import folder
from halocline.simulator.scene import Mission
from sonar import ONE_THREAD

ROUNDS = 3
"""The two take turns, and each one's least time counts, since a shared machine's speed wanders."""
ARRAYS = [  # elements, rate in Hz, and seconds
    (((0, 0, 0),), 48_000, 120),
    (GLIDER, 8000, 120),
    (GLIDER, 48_000, 120),
    (ring(12, 1.2), 8000, 120),
    (ring(16, 1.0), 48_000, 60),
    (ring(32, 1.4), 48_000, 60),
    (ring(64, 2.0), 8000, 60),
    (ring(128, 2.8), 8000, 60),
    (ring(256, 4.0), 8000, 3),
]
TIMED = """
import json, re, sys, time
from pathlib import Path
from halocline.runtime.replay import replay
list(replay(Path(sys.argv[1])))  # loads the libraries
began = time.process_time()
counts = [len(picture["contacts"]) for picture in replay(Path(sys.argv[2]))]
spent_s = time.process_time() - began
peak_kb = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
print(json.dumps({"spent_s": spent_s, "seconds": len(counts), "contacts": counts[-1], "mb": peak_kb // 1024}))
"""


def simulated(scratch, elements_m, rate_hz, duration_s):
    rng = np.random.default_rng(len(elements_m))
    carrier = glider(rng, elements_m, rate_hz=rate_hz)
    where = scratch / f"{len(elements_m)} at {rate_hz // 1000} kHz, {duration_s} s"
    folder.write(Mission(duration_s=duration_s, carrier=carrier, targets=tuple(spread(rng, 3, (0, 10)))), where)
    return where / "mission.toml"


def replayed(tree, warm_up, config):
    """By the code in `tree`, in a process of its own."""
    environment = ONE_THREAD | {"PYTHONPATH": str(tree)}
    command = [sys.executable, "-c", TIMED, warm_up, config]
    return json.loads(subprocess.run(command, env=environment, check=True, capture_output=True).stdout)


def floor_s(config):
    events = recorded(load(config))
    began = time.process_time()
    for event in events:
        if isinstance(event, Sound):
            fft.rfft(event.samples.T)
    return time.process_time() - began


def compare(scratch, configs):
    trees = TODAY, extracted(scratch)
    warm_up = simulated(scratch, GLIDER, 8000, 6)
    print("| Mission | Times real time | Times as fast as 0.1.0 | Times the floor's cost | MB; 0.1.0's | Contacts |")
    print("| --- " * 6 + "|")
    for config in configs:
        rounds = [[replayed(tree, warm_up, config) for tree in trees] for _ in range(ROUNDS)]
        ours, release = (min(runs, key=itemgetter("spent_s")) for runs in zip(*rounds, strict=True))
        least_s = min(floor_s(config) for _ in range(ROUNDS))
        ratios = np.array([ours["seconds"], release["spent_s"]]) / ours["spent_s"]
        cells = [f"{ratio:.3g}" for ratio in (*ratios, ours["spent_s"] / least_s)]
        cells += [f"{ours[key]:,}; {release[key]:,}" for key in ("mb", "contacts")]
        print(f"| {config.parent.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        given = [Path(path).resolve() for path in sys.argv[1:]]
        compare(Path(name), given or (simulated(Path(name), *each) for each in ARRAYS))
