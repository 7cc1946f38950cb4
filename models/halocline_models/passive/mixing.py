"""Sound held as its spectrum, where levels are set, filters applied and sources summed at little cost."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from halocline.arrays import Complexes, Floats
from halocline.simulator.propagation import Channel, response
from halocline.simulator.synthesis import GRID_HZ, SNR_BAND_HZ, gains, humps_db, log_uniform

AUDIBLE = 5.0
"""A line is audible when its power in 2 Hz is this many times that of all else."""


@dataclass(frozen=True)
class MixFormat:
    """The rate and length that all the sounds of one mix share."""

    rate_hz: int
    seconds: int

    @property
    def count(self) -> int:
        return self.rate_hz * self.seconds

    def transform(self, sound: Floats) -> Complexes:
        spectrum: Complexes = fft.rfft(sound, norm="ortho")
        return spectrum

    def level(self, spectrum: Complexes, band_hz: float = np.inf) -> np.float32:
        """The median amplitude over as much of SNR_BAND_HZ as the sound has."""
        high_hz = int(min(SNR_BAND_HZ[1], 0.9 * band_hz))
        band = spectrum[min(SNR_BAND_HZ[0], high_hz // 2) * self.seconds : high_hz * self.seconds : self.seconds]
        return np.float32(np.median(abs(band)) or 1)

    def spectrum(self, sound: Floats, channel: Channel | None = None, band_hz: float = np.inf) -> Complexes:
        """The sound after `channel`, scaled to a level of 1."""
        spectrum = self.transform(sound)
        if channel:
            each_hz = response(channel.arrivals, np.arange(self.rate_hz // 2 + 1.0))
            spectrum *= np.repeat(each_hz, self.seconds)[: len(spectrum)]
        return spectrum / self.level(spectrum, band_hz)

    def noise(self, rng: Generator) -> Complexes:
        """White, at about a level of 1."""
        return rng.standard_normal(2 * (self.count // 2 + 1), np.float32).view(np.complex64) * np.float32(0.85)

    def filtered(self, spectrum: Complexes, gain_db: Floats) -> Complexes:
        return spectrum * gains(gain_db, self.rate_hz, self.count)

    def sound(self, spectrum: Complexes) -> Floats:
        sound: Floats = fft.irfft(spectrum, self.count, norm="ortho")
        return sound

    def audible_lines(self, target: Complexes, rest: Complexes, band_hz: float) -> int:
        """How many of the target's lines stand over its own continuum and all other sound."""
        width = 2 * self.seconds
        bins = int(0.9 * band_hz) // 2 // 25 * 25
        own, other = ((abs(each[: bins * width]) ** 2).reshape(-1, 25, width).mean(axis=-1) for each in (target, rest))
        audible = (own > AUDIBLE * (other + np.median(own, axis=-1, keepdims=True))).ravel()
        return int(np.sum(audible[1:] & ~audible[:-1]))


def gain(level_db: float) -> np.float32:
    return np.float32(10 ** (level_db / 20))


def colour_db(rng: Generator, strength: float = 1.0) -> Floats:
    """A tilt and a few broad humps, as another hydrophone, sea or beam would give."""
    tilt_db = rng.normal(0, 1.2) * np.log2(GRID_HZ / 1000)
    return strength * (tilt_db + humps_db(rng, 5, 3, (0.3, 1.5)))


def recorder_db(rng: Generator) -> Floats:
    """A sensor's response: its colour, often a high-pass filter, and at times its housing's ring or a codec's cliff."""
    gain_db = colour_db(rng)
    if rng.random() < 0.3:
        gain_db += humps_db(rng, 60, rng.uniform(0, 2.5), (0.03, 0.2))
    if rng.random() < 0.4:
        gain_db -= 10 * np.log10(1 + (log_uniform(rng, 8, 200) / GRID_HZ) ** rng.choice([2, 4, 8]))
    if rng.random() < 0.2:
        cliff_hz = rng.choice([log_uniform(rng, 1800, 20_000), rng.uniform(3300, 3900)])
        gain_db -= np.clip(np.log2(GRID_HZ / cliff_hz) * log_uniform(rng, 60, 1000), 0, rng.uniform(30, 100))
    return gain_db
