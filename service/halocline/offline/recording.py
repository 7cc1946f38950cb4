"""Sound alone: one recording, taken as a single contact on one hydrophone from start to end, in flat memory."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from halocline.arrays import Floats
from halocline.classify.classifier import SHORTEST_S, SOURCES, Classifier
from halocline.errors import InputError
from halocline.events import Audio, Beams, Fault, Platform
from halocline.evidence.discounts import discount_sound
from halocline.evidence.field import field_fusion
from halocline.evidence.fusion import Fusion
from halocline.evidence.masses import VACUOUS
from halocline.evidence.method import method_of
from halocline.passive.processor import PassiveProcessor, TrackSpectra
from halocline.picture import LABELS, Label
from halocline.sonar.bandwidth import true_rate_hz
from halocline.sonar.framing import lag_s
from halocline.sonar.spectra import LOWEST_RATE_HZ, MEMORY_S, Features, working_rate_hz

PLATFORM = "recording"
NEARLY_A_SECOND = 0.9
"""A last second that is this full is padded and used, so that a file cut a few samples short loses nothing."""

Masses = dict[str, Floats]
"""By the name of each source, shape (contacts, 3)."""


def spectra(blocks: Iterable[Floats], rate_hz: float) -> Iterator[Features]:
    """The service's own features after each second of one channel, given in blocks of any size."""
    return (second.features for second in tracks(blocks, rate_hz, lines=False))


def tracks(blocks: Iterable[Floats], rate_hz: float, lines: bool = True) -> Iterator[TrackSpectra]:
    """Each second of one channel as the front end gives it, with the tracked lines beside the features.

    Without `lines` the sound is given as a sonar's beam, which has the same features in under half the time.
    """
    if rate_hz < LOWEST_RATE_HZ:
        raise InputError(f"Sound sampled at {rate_hz:g} Hz cannot be classified: record at 4,000 Hz or more.")
    blocks = (np.nan_to_num(block, posinf=0, neginf=0) for block in blocks)
    silent_s, first = _opening(blocks, rate_hz)
    opening = first[: round(SHORTEST_S * rate_hz)]
    true_hz = true_rate_hz(opening - opening.sum() / max(len(opening), 1), rate_hz)
    processor = PassiveProcessor(Platform(time=0, platform=PLATFORM), true_hz)
    for audio in _audio(silent_s, chain([first], blocks), rate_hz):
        for item in processor.process(audio if lines else _as_beam(audio)):
            if not isinstance(item, Fault):
                yield item


def _as_beam(audio: Audio) -> Beams:
    return Beams(time=audio.time, platform=PLATFORM, rate_hz=audio.rate_hz, samples=audio.samples, bearings_deg=(0,))


def _audio(silent_s: int, blocks: Iterable[Floats], rate_hz: float) -> Iterator[Audio]:
    """Stamped early by the resampler's lag, so that each second holds the same sound at any sample rate."""
    working_hz = working_rate_hz(rate_hz)
    for second in range(silent_s):  # not through the resampler, which would ring into the last of them
        yield Audio(time=second, platform=PLATFORM, rate_hz=working_hz, samples=np.zeros((working_hz, 1), np.float32))
    early_s = lag_s(rate_hz, working_hz)
    time = silent_s - early_s
    for block in _padded(blocks, round((1 - NEARLY_A_SECOND + early_s) * rate_hz)):
        audio = Audio(time=time, platform=PLATFORM, rate_hz=rate_hz, samples=block[:, None].astype(np.float32))
        time = audio.end
        yield audio


def _padded(blocks: Iterable[Floats], count: int) -> Iterator[Floats]:
    """The blocks, and then a reflection of their last `count` samples."""
    tail: Floats = np.zeros(0, np.float32)
    for block in blocks:
        tail = np.concatenate([tail, block[-count - 1 :]])[-count - 1 :]
        yield block
    yield tail[-2::-1]


def _opening(blocks: Iterator[Floats], rate_hz: float) -> tuple[int, Floats]:
    """Reads the whole seconds of digital silence at the start, which it counts, and the first sound after them."""
    second = round(rate_hz)
    silent_s = 0
    first: Floats = np.zeros(0, np.float32)
    while len(first) < SHORTEST_S * second and (block := next(blocks, None)) is not None:
        first = np.concatenate([first, block])
        while len(first) >= second and not first[:second].any():
            first = first[second:]
            silent_s += 1
    return silent_s, first


def seconds(blocks: Iterable[Floats], rate_hz: float, classifier: Classifier) -> Iterator[tuple[Features, Masses]]:
    """The features after each second, with the masses that they give."""
    for features in spectra(blocks, rate_hz):
        yield features, classifier.masses([features])


def fuse_sound(masses: Masses) -> Fusion:
    """The `field` profile's rule for contacts that have been held for long, with no AIS."""
    stacked = np.stack(list(masses.values()), axis=1)
    present = np.ones(stacked.shape[:2], bool)
    discounted = discount_sound(stacked, np.full(present.shape, np.inf), list(masses))
    return field_fusion(discounted, present, method_of("field"))


class Verdict:
    """The belief in a whole recording, from each source's mean mass. A second counts by how much sound it rests on."""

    def __init__(self) -> None:
        self._mean: Masses = dict.fromkeys(SOURCES, VACUOUS[None])
        self._seconds = 0
        self._weight = 0.0

    def add(self, masses: Masses) -> None:
        self._seconds += 1
        weight = min(self._seconds - SHORTEST_S + 1, MEMORY_S)
        if weight > 0:
            self._weight += weight
            share = weight / self._weight
            self._mean = {source: mean + share * (masses[source] - mean) for source, mean in self._mean.items()}

    @property
    def belief(self) -> Floats:
        return np.asarray(fuse_sound(self._mean).belief[0])

    @property
    def label(self) -> Label:
        return LABELS[int(fuse_sound(self._mean).labels()[0])]
