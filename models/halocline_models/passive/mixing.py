"""Sound held as its spectrum, where levels are set, filters applied and sources summed at little cost."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import maximum_filter1d

from halocline.arrays import Complexes, Floats
from halocline.simulator.propagation import Channel, phasors, response
from halocline.simulator.synthesis import GRID_HZ, SNR_BAND_HZ, gains, humps_db, log_uniform
from halocline.sonar import lofar
from halocline.sonar.normalisation import split_window

AUDIBLE = 5.0
"""A line is audible when its power in 2 Hz is this many times that of all else."""
CLEAR = 8.0
"""That of a recording needs more, as the resonances of a room or a housing reach AUDIBLE."""
LOWEST_HZ = 30
"""Below this, the slope of the spectrum passes for a line."""
UNFREEZING_HZ = 4
"""The most by which the noise of a looped recording is moved."""
LINE_DB = (4.5, 8)
"""Between these levels over the background, a bin goes from noise to line."""
DEEPEST_DIP_DB = 20
"""Flattening raises nothing by more than this, so that it does not make sound of an empty band."""
FADES_PER_S = (1, 2, 2, 4, 4, 5, 8, 10)
"""How often scattered sound takes a new phase. A line is about so many Hz wide."""

Choice = TypeVar("Choice")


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

    def lifted(self, spectrum: Complexes, flattened: float, sunk_db: float) -> Complexes:
        """A machine's lines, lifted off its room.

        The share `flattened` of the background's shape is taken out, and all that is no line sinks by `sunk_db`.
        """
        background_db, is_line = self._lines(spectrum)
        gain_db = -flattened * np.maximum(background_db, -DEEPEST_DIP_DB) - sunk_db * (1 - is_line)
        return spectrum * self._by_bin(10 ** (gain_db / 20))

    def unfrozen(self, rng: Generator, spectrum: Complexes) -> Complexes:
        """A looped recording whose noise averages out as the sea's does. Left frozen, its peaks pass for lines.

        All that is no line is moved in frequency by a few Hz, and by another few each second. That keeps its envelope.
        """
        lines = spectrum * self._by_bin(self._lines(spectrum)[1])
        analytic = fft.ifft(2 * (spectrum - lines), self.count, norm="ortho")
        shift_hz = rng.uniform(-UNFREEZING_HZ, UNFREEZING_HZ, self.seconds)
        turns = (np.cumsum(shift_hz) - shift_hz)[:, None] + np.outer(shift_hz, np.arange(self.rate_hz) / self.rate_hz)
        return lines + self.transform((analytic * phasors(2 * np.pi * turns.ravel())).real)

    def scattered(self, rng: Generator, spectrum: Complexes) -> Complexes:
        """Waves and the craft's own motion spread each line, and make it fade: a Rician channel.

        In each cell of time and frequency the gain is √(1 - s) + √s exp(jφ), with a random φ and the scattered share s.
        """
        hop = self.rate_hz // int(rng.choice(FADES_PER_S))
        window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
        halves = self.sound(spectrum).reshape(-1, hop)
        cells = fft.rfft(np.hstack([halves, np.roll(halves, -1, axis=0)]) * window)
        frames = fft.irfft(cells * phasors(2 * np.pi * rng.random(cells.shape, np.float32))) * window
        diffuse = self.transform((frames[:, :hop] + np.roll(frames[:, hop:], 1, axis=0)).ravel())
        share = min(rng.uniform(0.3, 1.3), 1)
        # Frames of random phase add as powers, and so lose half.
        return spectrum * np.float32(np.sqrt(1 - share)) + diffuse * np.float32(np.sqrt(2 * share))

    def _lines(self, spectrum: Complexes) -> tuple[Floats, Floats]:
        """For each Hz: the background in dB, and from 0 to 1 how surely a line stands on it."""
        grid = lofar.axis(self.rate_hz / 2)
        used = spectrum[: grid.bins * self.seconds].reshape(grid.bins, self.seconds)
        level_db = 10 * np.log10((used.real**2 + used.imag**2).mean(axis=1) + lofar.TINY)
        background_db = grid.spread(split_window(grid.mean(level_db), lofar.BACKGROUND_REACH, gap=1))
        return background_db, maximum_filter1d(np.interp(level_db - background_db, LINE_DB, (0, 1)), 3)

    def _by_bin(self, each_hz: Floats) -> Floats:
        """Zero above the last that is given."""
        by_bin = np.repeat(each_hz.astype(np.float32), self.seconds)
        return np.pad(by_bin, (0, self.count // 2 + 1 - len(by_bin)))

    def audible_lines(self, target: Complexes, rest: Complexes, band_hz: float, least: float = AUDIBLE) -> int:
        """How many of the target's lines stand over its own continuum and all other sound."""
        width = 2 * self.seconds
        bins = int(0.9 * band_hz) // 2 // 25 * 25
        own, other = ((abs(each[: bins * width]) ** 2).reshape(-1, 25, width).mean(axis=-1) for each in (target, rest))
        audible = (own > least * (other + np.median(own, axis=-1, keepdims=True))).ravel()[LOWEST_HZ // 2 :]
        return int(np.sum(audible[1:] & ~audible[:-1]))


def choose(rng: Generator, shares: Mapping[Choice, float]) -> Choice:
    weights = np.array(list(shares.values()), float)
    return list(shares)[rng.choice(len(shares), p=weights / weights.sum())]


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
