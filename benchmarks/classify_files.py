"""`halocline classify` on long files, and on other forms of real ones: python benchmarks/classify_files.py [FOLDER...]

For each recording in the folders, its first 10 s are saved in each form, at 8 kHz and at its own rate.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
import soxr
from release import TODAY, extracted
from serving import HALOCLINE

from halocline.classify.classifier import Classifier
from halocline.feeds.audio.audio_file import open_audio
from halocline.offline.classify_file import classify_file
from halocline.simulator import sources

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from forms import forms


def ferry(folder, rate_hz, minutes):
    rng, path = np.random.default_rng(0), folder / "long.wav"
    sound = sources.draw("ferry", rng).sound(rate_hz, 20, rng)
    with soundfile.SoundFile(path, "w", rate_hz, 1, "PCM_16") as file:
        for _ in range(3 * minutes):
            file.write(sound / abs(sound).max())
    return path


def command(folder):
    """With its start, and with as many threads as it takes by default. The best of three runs counts."""
    path = ferry(folder, 48_000, 10)
    for name, tree in {"0.1.0": extracted(folder), "today": TODAY}.items():
        runs = []
        for _ in range(3):
            before = os.times()
            environment = os.environ | {"PYTHONPATH": str(tree)}
            subprocess.run([HALOCLINE, "classify", path], env=environment, check=True, capture_output=True)
            _, _, user_s, system_s, clock_s = np.subtract(os.times(), before)
            runs.append((clock_s, user_s + system_s))
        clock_s, cpu_s = min(runs)
        print(f"The command, {name}, on 10 min at 48 kHz: {cpu_s:.1f} s of CPU time in {clock_s:.1f} s")


def speed(classifier, folder, rate_hz, minutes):
    path = ferry(folder, rate_hz, minutes)
    began_s = time.process_time()
    classify_file(open_audio(path), classifier)
    spent_s, peak_mb = time.process_time() - began_s, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{minutes:4} min at {rate_hz:6} Hz: {60 * minutes / spent_s:4.0f} times real time, peak {peak_mb:.0f} MB")


def sameness(classifier, folder, recordings):
    moved = defaultdict(list)
    for audio in map(open_audio, recordings):
        sound = next(audio.blocks(10 * audio.rate_hz))[:, 0]
        for rate_hz in {min(8000, audio.rate_hz), audio.rate_hz}:
            resampled = soxr.resample(sound - sound.mean(), audio.rate_hz, rate_hz)
            paths = forms(folder, 0.4 * resampled / abs(resampled).max(), rate_hz)
            plain, *beliefs = (classify_file(open_audio(path), classifier).belief for path in paths)
            for path, belief in zip(paths[1:], beliefs, strict=True):
                moved[path.name].append(abs(belief - plain).max())
    for name, changes in moved.items():
        over = sum(change > 0.05 for change in changes)
        print(f"{name:24}moves a belief by at most {max(changes):.3f}; by over 0.05 in {over} of {len(changes)}")


if __name__ == "__main__":
    classifier = Classifier("cpu")
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:]:
            sameness(
                classifier, Path(scratch), [path for name in sys.argv[1:] for path in sorted(Path(name).iterdir())]
            )
        else:
            for rate_hz, minutes in (8000, 2), (8000, 120), (48_000, 10):
                speed(classifier, Path(scratch), rate_hz, minutes)
            command(Path(scratch))
