"""How fast missions are simulated, in CPU time: python benchmarks/simulator.py

The floor is what no simulator of diffuse noise can avoid: one Gaussian number for each sample, and one FFT of it.
"""

import time

import numpy as np
from scipy import fft

from halocline.events import Audio
from halocline.simulator.mission import events
from halocline.simulator.scenarios import scenario

CASES = [
    ("open-sea", 1, 180),
    ("open-sea", 1, 1800),
    ("150-vessels", 1, 180),
    ("one-hydrophone", 1, 180),
    ("demo", 0, 180),
    ("rough", 1, 180),
]


def floor_s(shape, seconds):
    rng, began_s = np.random.default_rng(0), time.process_time()
    for _ in range(seconds):
        fft.rfft(rng.standard_normal(shape[::-1], np.float32))
    return time.process_time() - began_s


if __name__ == "__main__":
    print("scenario        seconds  elements  targets  vessels  first sound  times real time  times the floor")
    for name, seed, seconds in CASES:
        began_s = time.process_time()
        mission = scenario(name, seed, duration_s=seconds)
        audio = (event.samples.shape for event in events(mission) if isinstance(event, Audio))
        shape, first_s = next(audio), time.process_time() - began_s
        assert 1 + len(list(audio)) == seconds
        spent_s = time.process_time() - began_s
        print(
            f"{name:15}{seconds:8}{shape[1]:10}{len(mission.targets):9}{len(mission.vessels):9}{first_s:11.2f} s"
            f"{seconds / spent_s:17.0f}{spent_s / floor_s(shape, seconds):17.1f}"
        )
