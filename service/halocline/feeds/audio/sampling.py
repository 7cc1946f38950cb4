"""Short stretches from all over a platform's recordings, in time that does not grow with their length."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats
from halocline.config import PlatformConfig
from halocline.errors import InputError
from halocline.events import Audio
from halocline.feeds.audio.catalogue import Segment
from halocline.sonar import bandwidth
from halocline.sonar.channels import MAX_SAMPLE


class Stretch(NamedTuple):
    segment: Segment
    skip_s: int
    seconds: int

    @property
    def start(self) -> float:
        return self.segment.start + self.skip_s


def spread(segments: list[Segment], count: int, seconds: int) -> list[Stretch]:
    """At most `count`, evenly spread and in order of time. None overlaps another."""
    edges = np.cumsum([0] + [segment.frames // (seconds * segment.rate_hz) for segment in segments])
    numbers = np.linspace(0, edges[-1], min(count, edges[-1]), endpoint=False).astype(int)
    owners = np.searchsorted(edges, numbers, side="right") - 1
    skips_s = (numbers - edges[owners]) * seconds
    return [Stretch(segments[owner], int(skip_s), seconds) for owner, skip_s in zip(owners, skips_s, strict=True)]


def read(platform: PlatformConfig, stretch: Stretch) -> Audio | None:
    """A channel for each element. None if the file is damaged there."""
    rate_hz = stretch.segment.rate_hz
    try:
        blocks = list(islice(stretch.segment.blocks(stretch.skip_s * rate_hz), stretch.seconds))
    except InputError:
        return None
    if sum(map(len, blocks)) < stretch.seconds * rate_hz:
        return None
    samples = np.concatenate(blocks)[:, platform.channels or range(platform.width)]
    if not abs(samples).max() < MAX_SAMPLE:
        return None
    return Audio(time=stretch.start, platform=platform.id, rate_hz=rate_hz, samples=samples)


def seconds_of(sound: Audio) -> Floats:
    """Shape (seconds, channels, samples)."""
    rate_hz = round(sound.rate_hz)
    whole = sound.samples[: len(sound.samples) // rate_hz * rate_hz]
    return np.ascontiguousarray(whole.reshape(-1, rate_hz, whole.shape[1]).swapaxes(1, 2))


def band_hz(sound: Audio) -> float:
    """The top of the band that the sound really has."""
    return bandwidth.true_rate_hz(sound.samples[:, sound.samples.std(axis=0).argmax()], sound.rate_hz) / 2
