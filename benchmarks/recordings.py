"""What levels and a watched folder cost, and how levels compare: python benchmarks/recordings.py [FOLDER...]

The decidecades of each recording in the folders are compared with those of PyOctaveBand's IEC 61260 filter bank.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from pyoctaveband import octavefilter

from halocline.config import PlatformConfig
from halocline.events import Audio, Platform
from halocline.feeds.audio.audio_file import expanded, open_audio
from halocline.feeds.audio.folder import PATIENCE, GrowingFolder
from halocline.feeds.live import LOOK_S
from halocline.passive.level_meter import LevelMeter
from halocline.sonar import levels

MONTH_S = 144 * 3600  # of sound, at 2 minutes in 10
IN_AIR = Platform(time=0, platform="a", sensitivity_db=20 * np.log10(1 / 20e-6))  # the filter bank's reference


def level_speed(seconds=1200, rate_hz=48_000):
    meter = LevelMeter(IN_AIR)
    samples = np.random.default_rng(0).normal(size=(rate_hz, 1)).astype(np.float32)
    began = time.process_time()
    for second in range(seconds):
        meter.push(Audio(time=second, platform="a", rate_hz=rate_hz, samples=samples))
    meter.flush()
    speed = seconds / (time.process_time() - began)
    print(f"Levels: {speed:.0f} times real time at {rate_hz} Hz, or {MONTH_S / speed:.0f} core-seconds for 144 h")


def idle_watch(files=20_000, looks=400):
    with tempfile.TemporaryDirectory() as folder:
        for index in range(files):
            name = time.strftime("%Y%m%dT%H%M%SZ.wav", time.gmtime(1.78e9 + 600 * index))
            soundfile.write(Path(folder, name), np.zeros(100), 8000)
        watch = GrowingFolder(PlatformConfig(id="a", audio=f"watch:{folder}"))
        spent_s = []
        for count in PATIENCE + 2, looks:
            began = time.process_time()
            for _ in range(count):
                list(watch.look(0))
            spent_s.append(time.process_time() - began)
    print(f"{files} files: {spent_s[0]:.1f} s to start, and {spent_s[1] / (looks * LOOK_S):.2%} of a core when idle")


def against_filter_bank(paths, longest_s=30):
    errors_db = []
    for audio in map(open_audio, paths):
        seconds = min(int(audio.duration_s), longest_s)
        sound = next(audio.blocks(seconds * audio.rate_hz))[:, 0]
        sound = np.pad(sound - sound.mean(), audio.rate_hz)  # so that both methods weigh all of it alike
        meter = LevelMeter(IN_AIR)
        meter.push(Audio(time=0, platform="a", rate_hz=audio.rate_hz, samples=sound[:, None]))
        (minute,) = meter.flush()
        theirs_db, hz = octavefilter(sound, audio.rate_hz, fraction=3, order=12, limits=[50, audio.rate_hz / 4])
        ours_db = minute.bands_db[np.rint(10 * np.log10(hz)).astype(int) - levels.LOWEST_BAND]
        errors_db += list(abs(ours_db + 10 * np.log10(len(minute.times) / (seconds + 2)) - theirs_db))
    median_db, most_db = np.percentile(errors_db, [50, 95])
    print(f"{len(paths)} recordings, {len(errors_db)} bands: median {median_db:.2f} dB, 95% within {most_db:.2f} dB")


if __name__ == "__main__":
    level_speed()
    idle_watch()
    if recordings := list(expanded(list(map(Path, sys.argv[1:])))):
        against_filter_bank(recordings)
