"""Sound alone: one recording, heard as a single contact from start to end, in flat memory."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import soxr

from halocline.arrays import Floats
from halocline.classify.classifier import SHORTEST_S, Classifier
from halocline.picture import LABELS, Label
from halocline.sonar.bandwidth import true_rate_hz
from halocline.sonar.spectra import MEMORY_S, Features, Spectra, working_rate_hz

NEARLY_A_SECOND = 0.9
"""A last second that is this full is padded and used, so that a file cut a few samples short loses nothing."""


def spectra(blocks: Iterable[Floats], rate_hz: float) -> Iterator[Features]:
    """The features after each second of one channel, given in blocks of any size.

    A file can be read ahead, so it is resampled with none of the lag of live `Seconds`: its rate then moves no frame.
    """
    blocks = (np.nan_to_num(block, posinf=0, neginf=0) for block in blocks)
    silent_s, first = _opening(blocks, rate_hz)
    opening = first[: round(SHORTEST_S * rate_hz)]
    offset = np.float32(opening.sum(dtype=float) / max(len(opening), 1))
    true_hz = true_rate_hz(opening - offset, rate_hz)
    working_hz = working_rate_hz(min(rate_hz, 1.1 * true_hz))  # the margin keeps our own filter off the band's edge
    analyser = Spectra(working_hz, true_hz / 2)
    resampler = soxr.ResampleStream(rate_hz, working_hz, 1)
    waiting = np.zeros(0, np.float32)
    for _ in range(silent_s):  # not through the resampler, which would ring into the last of them
        yield analyser.push(["recording"], np.zeros((1, working_hz), np.float32))
    for block in chain([first], blocks, [None]):
        samples = np.zeros(0, np.float32) if block is None else block - offset * block.any()  # silence stays silent
        resampled = resampler.resample_chunk(samples.astype(np.float32, copy=False), last=block is None)
        waiting = np.concatenate([waiting, resampled])
        if block is None and len(waiting) % working_hz >= NEARLY_A_SECOND * working_hz:
            waiting = np.pad(waiting, (0, -len(waiting) % working_hz), "reflect")
        while len(waiting) >= working_hz:
            yield analyser.push(["recording"], waiting[None, :working_hz])
            waiting = waiting[working_hz:]


def _opening(blocks: Iterator[Floats], rate_hz: float) -> tuple[int, Floats]:
    """Reads the whole seconds of digital silence at the start, which it counts, and the first sound after them."""
    second, silent_s = round(rate_hz), 0
    first: Floats = np.zeros(0, np.float32)
    while len(first) < SHORTEST_S * second and (block := next(blocks, None)) is not None:
        first = np.concatenate([first, block])
        while len(first) >= second and not first[:second].any():
            first, silent_s = first[second:], silent_s + 1
    return silent_s, first


def seconds(blocks: Iterable[Floats], rate_hz: float, classifier: Classifier) -> Iterator[tuple[Features, Floats]]:
    """The features after each second, with the masses that they give, shape (2, 3)."""
    for features in spectra(blocks, rate_hz):
        masses = classifier.masses([features])
        yield features, np.concatenate([masses["lofar"], masses["demon"]])


class Verdict:
    """The belief in a whole recording: the mean over its seconds, each weighed by how much sound it rests on."""

    def __init__(self) -> None:
        self._sum = np.zeros(3)
        self._seconds = 0

    def add(self, masses: Floats) -> Floats:
        """Takes one second's masses, shape (2, 3), and returns that second's belief."""
        lofar, demon = masses
        craft = lofar[:2] * demon[:2] + lofar[:2] * demon[2] + lofar[2] * demon[:2]
        joint = np.append(craft, max(1 - craft.sum(), 0))  # Yager's rule: where the two disagree, nothing is known
        self._seconds += 1
        self._sum += joint * np.clip(self._seconds - SHORTEST_S + 1, 0, MEMORY_S)
        return joint

    @property
    def belief(self) -> Floats:
        return self._sum / self._sum.sum() if self._sum.any() else np.array([0.0, 0.0, 1.0])

    @property
    def label(self) -> Label:
        """Surface or underwater only with more than half of the belief."""
        return LABELS[int(self.belief.argmax())] if self.belief.max() > 0.5 else "uncertain"
