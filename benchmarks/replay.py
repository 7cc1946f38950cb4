"""How fast missions replay, in CPU time: python benchmarks/replay.py CONFIG...

Reading and decoding the files is timed alone too, as the floor that no engine could beat.
"""

import sys
import time
from collections import deque

from halocline.config import load
from halocline.feeds.recorded import recorded
from halocline.picture import serialise
from halocline.runtime.replay import replay

ROUNDS = 3


def best_s(work):
    times = []
    for _ in range(ROUNDS):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def measure(path):
    counts = [len(picture["contacts"]) for picture in replay(path)]
    whole_s = best_s(lambda: deque(map(serialise, replay(path)), 0))
    reading_s = best_s(lambda: deque(recorded(load(path)), 0))
    print(
        f"{path}: {len(counts) / whole_s:.0f} times real time, {1000 * whole_s / max(sum(counts), 1):.2f} ms for each"
        f" of {sum(counts)} contact updates; reading the files is {reading_s / whole_s:.0%} of that"
    )


if __name__ == "__main__":
    for config in sys.argv[1:] or sys.exit(__doc__):
        measure(config)
