"""CPU time of the spectra and of both networks, for each contact and second, beside SciPy's spectrogram alone.

python benchmarks/acoustics.py
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import signal

from halocline.classify.classifier import SOURCES
from halocline.classify.model import CPU, Model
from halocline.sonar.frames import each_second
from halocline.sonar.spectra import Spectra

REPEATS = 40


def cpu_ms(work: Callable[[], object]) -> float:
    """The best of five runs, since other processes disturb the cache."""
    runs_s = []
    for _ in range(5):
        start_s = time.process_time()
        for _ in range(REPEATS):
            work()
        runs_s.append(time.process_time() - start_s)
    return 1000 * min(runs_s) / REPEATS


def main() -> None:
    models = [Model(source, None, CPU) for source in SOURCES]
    print("rate_hz contacts  spectra   planes both CNNs   scipy STFT of 10 s   (ms for each contact)")
    for rate_hz in (8000, 48_000):
        for contacts in (1, 4, 16):
            sound = np.random.default_rng(0).standard_normal((contacts, 10 * rate_hz), np.float32)
            push = partial(first_second, Spectra(rate_hz, rate_hz / 2), sound, rate_hz)
            features = push()
            networks_ms = sum(
                cpu_ms(partial(model, x)) for model, x in zip(models, features.network_inputs(), strict=True)
            )
            stft_ms = cpu_ms(partial(signal.spectrogram, sound, rate_hz, "hann", rate_hz, rate_hz // 2, detrend=False))
            times_ms = np.array([cpu_ms(push), cpu_ms(features.network_inputs), networks_ms, stft_ms]) / contacts
            print(f"{rate_hz:7} {contacts:8}", *(f"{each:8.3f}" for each in times_ms))


def first_second(spectra, sound, rate_hz):
    return spectra.push(list(map(str, range(len(sound)))), next(each_second(sound, rate_hz)))


if __name__ == "__main__":
    main()
