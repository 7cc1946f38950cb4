"""What is sampled of a minute of one hydrophone."""

import numpy as np
import pytest

from halocline.classify.classifier import Classifier
from halocline.cluster.snapshots import snapshots
from halocline.events import Audio, Platform
from live import START

RATE_HZ = 4000


@pytest.mark.parametrize(("amplitude", "spans_s"), [(0, [(0, 60)]), (0.004, [(20, 30), (0, 60)])])
def test_a_vehicle_that_comes_and_goes_within_a_minute_gets_a_snapshot_of_its_own(amplitude, spans_s):
    time_s = np.arange(60 * RATE_HZ) / RATE_HZ
    tones = np.sin(2 * np.pi * np.outer(time_s, [430, 860, 1290, 1720])).sum(axis=1)
    samples = np.random.default_rng(0).normal(0, 0.01, len(time_s)) + amplitude * tones * (abs(time_s - 25) < 8)
    frames = [
        Audio(time=START + second, received=START + second + 1, platform="a", rate_hz=RATE_HZ, samples=each)
        for second, each in enumerate(samples.astype(np.float32).reshape(60, -1, 1))
    ]
    taken = snapshots(Platform(time=START, platform="a"), frames, Classifier("cpu"))
    assert [(each.since - START, each.time - START) for each in taken] == spans_s
