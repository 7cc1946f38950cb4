"""Sound in frames of any length, as whole UTC seconds at the working rate."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import soxr

from halocline.arrays import Floats

JOIN_S = 0.25
"""A frame that starts this close to the end of the last one follows on from it. Sockets and file names jitter."""
MARGIN_S = 1 / 40
"""The resampler's reach on each side of a second, and so the time by which resampled sound lags."""
CACHED_SAMPLES = 8192
"""So many fit in a processor's nearest cache."""
LEAST_RUN = 32
"""Of one channel's samples that are copied together."""


def lag_s(rate_hz: float, working_rate_hz: int) -> float:
    """How far a framed second lags the samples' own time. A live resampler cannot read ahead."""
    return _margin(rate_hz, working_rate_hz) / rate_hz


def _margin(rate_hz: float, working_rate_hz: int) -> int:
    return 0 if rate_hz == working_rate_hz else round(MARGIN_S * rate_hz)


class Framer:
    """Counts samples from the first one, so that how the sound was cut into frames changes nothing."""

    def __init__(self, start: float, rate_hz: float, channels: int, working_rate_hz: int) -> None:
        self.rate_hz, self.working_rate_hz = rate_hz, working_rate_hz
        self._start = start
        self._next = math.ceil(start - 0.5 / rate_hz)
        self._margin = _margin(rate_hz, working_rate_hz)
        self._frames: list[Floats] = [np.full((2 * self._margin, channels), np.nan, np.float32)]  # before the start
        self._offsets = np.full(channels, np.nan, np.float32)  # each channel's DC, once it has been heard
        self._dropped = -2 * self._margin
        self._counted = 0

    @property
    def end(self) -> float:
        return self._start + self._counted / self.rate_hz

    def select(self, columns: Sequence[int]) -> None:
        """Rearranges the channels of what is waiting. Column -1 is a new one, silent so far."""
        self._frames = [np.pad(np.concatenate(self._frames), ((0, 0), (0, 1)))[:, columns]]
        self._offsets = np.append(self._offsets, np.float32("nan"))[list(columns)]

    def push(self, samples: Floats) -> Iterator[tuple[int, Floats, Floats]]:
        """Yields the end of each second completed, its samples as they came, and at the working rate.

        Both have the shape (channels, samples). The second has no DC, and is zero where samples were not finite.
        """
        if not len(self._frames[-1]):
            self._frames.pop()  # a frame that holds whole seconds then needs no joining
        self._frames.append(samples)
        self._counted += len(samples)
        while self._index(self._next + 1) <= self._counted:
            waiting = np.concatenate(self._frames) if len(self._frames) > 1 else self._frames[0]
            first, last = self._index(self._next) - self._dropped, self._index(self._next + 1) - self._dropped
            block = waiting[first - 2 * self._margin : last]
            missing = 2 * self._margin - self._index(self._next)
            if missing > 0:  # the resampler reaches back before the first sample, where silence would make a click
                block[:missing] = block[missing : 2 * missing][::-1]
            self._frames = [waiting[last - 2 * self._margin :]]
            self._dropped += last - 2 * self._margin
            self._next += 1
            raw = _by_channel(block[2 * self._margin :])
            dc = self._dc(raw)
            if raw.shape[1] == self.working_rate_hz:
                yield self._next, raw, _finite(raw - dc[:, None] if dc.any() else raw)
            else:
                yield self._next, raw, self._resampled(block - dc if dc.any() else block)

    def _dc(self, raw: Floats) -> Floats:
        """What to take off each channel: the mean of its first sound, if that is stronger than the sound itself.

        Beams whose weights change would turn it into noise. It is held, since a step each second would be a click.
        """
        flat = raw[:, 0] == raw[:, -1]
        flat[flat] = (raw[flat] == raw[flat, :1]).all(axis=1)
        for channel in np.flatnonzero(np.isnan(self._offsets) & ~flat):
            if np.isfinite(sound := raw[channel].astype(np.float64)).all():
                self._offsets[channel] = sound.mean() if abs(sound.mean()) > sound.std() else 0
        return _finite(np.where(flat, raw[:, 0], self._offsets))

    def _index(self, time: int) -> int:
        return round((time - self._start) * self.rate_hz)

    def _resampled(self, block: Floats) -> Floats:
        count = len(block) - 2 * self._margin
        lead = round(self._margin * self.working_rate_hz / count)
        sound: Floats = soxr.resample(_finite(block), count, self.working_rate_hz)[lead : lead + self.working_rate_hz]
        return _by_channel(sound)


def _by_channel(samples: Floats) -> Floats:
    """A transposed copy, made a little at a time: at once, every sample of a large array would miss the cache."""
    transposed = np.empty(samples.shape[::-1], np.float32)
    step = max(CACHED_SAMPLES // max(samples.shape[1], 1), LEAST_RUN)
    for first in range(0, len(samples), step):
        transposed[:, first : first + step] = samples[first : first + step].T
    return transposed


def _finite(samples: Floats) -> Floats:
    return samples if np.isfinite(samples).all() else np.nan_to_num(samples, posinf=0, neginf=0)
