"""Both networks on a GPU against one CPU thread, by the clock: python benchmarks/devices.py

It needs an NVIDIA GPU and the `cuda` extra.
"""

import timeit

import numpy as np

from halocline.classify.classifier import SHORTEST_S, SOURCES, Classifier
from halocline.classify.model import CPU, Model
from halocline.sonar.frames import each_second
from halocline.sonar.spectra import Spectra

RATE_HZ, REPEATS = 8000, 30


def run(models, planes):
    return np.stack([model(each) for model, each in zip(models, planes, strict=True)])


def clock_ms(models, planes):
    return 1000 * min(timeit.repeat(lambda: run(models, planes), number=REPEATS, repeat=3)) / REPEATS


def main():
    cpu, gpu = ([Model(source, None, each) for source in SOURCES] for each in (CPU, Classifier("cuda").provider))
    rng = np.random.default_rng(0)
    print("contacts  CPU, ms each  GPU, ms each  times faster  largest difference")
    for contacts in (1, 4, 16, 64):
        spectra, tracks = Spectra(RATE_HZ, RATE_HZ / 2), list(map(str, range(contacts)))
        tones = np.sin(2 * np.pi * rng.integers(50, 3000, (contacts, 3, 1)) * np.arange(RATE_HZ) / RATE_HZ).sum(axis=1)
        for frames in each_second(rng.normal(np.tile(tones, SHORTEST_S), 5), RATE_HZ):
            planes = spectra.push(tracks, frames).network_inputs()
        cpu_ms, gpu_ms = (clock_ms(models, planes) / contacts for models in (cpu, gpu))
        difference = abs(run(cpu, planes) - run(gpu, planes)).max()
        print(f"{contacts:8}{cpu_ms:14.3f}{gpu_ms:14.3f}{cpu_ms / gpu_ms:14.1f}{difference:20.1e}")


if __name__ == "__main__":
    main()
