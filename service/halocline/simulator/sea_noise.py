"""The sea's diffuse noise, and the mains hum and other lines that the wiring picks up."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from halocline.arrays import Complexes, Floats
from halocline.simulator import machinery
from halocline.simulator.ambient import wenz_db
from halocline.simulator.frames import Frames
from halocline.simulator.loops import LOOP_S
from halocline.simulator.scene import Mission
from halocline.simulator.synthesis import GRID_HZ, Lines, Source

NOISE_RMS = 0.0005
"""Of full scale, which leaves over 60 dB for a close pass."""
SENSOR_NOISE = 0.02
"""The share of noise power that each element has to itself."""
GUST_TERMS = 6
"""The sinusoids that make up the gusts."""


class SeaNoise:
    """Sound from all around: elements d apart have a coherence of sin(kd) / kd."""

    def __init__(self, mission: Mission, frames: Frames, elements_m: Floats) -> None:
        noise = mission.noise
        self._frames = frames
        self._gusts_db = noise.gusts_db
        self._rng = mission.rng("noise")
        sea_db = wenz_db(np.maximum(frames.hz, 1), noise.wind_m_s, noise.shipping)
        power = frames.high_pass**2 * (1.0 if noise.white else 10 ** (sea_db / 10))
        self.power: Floats = power * NOISE_RMS**2 / power.mean()
        """The variance that white noise would have at each bin's level."""
        apart_m = np.linalg.norm(elements_m[:, None] - elements_m, axis=-1)
        coherence = np.sinc(2 * frames.hz[:, None, None] * apart_m / mission.water.sound_speed_m_s)
        independent = 1.0 if noise.white else SENSOR_NOISE
        # With C = L Lᵀ, L times independent noise has the coherence C.
        mixing = np.linalg.cholesky((1 - independent) * coherence + independent * np.eye(len(elements_m)))
        self._mixing = (mixing * np.sqrt(self.power / 2)[:, None, None]).astype(np.float32)
        self._gust_hz = self._rng.uniform(0.005, 0.1, GUST_TERMS)
        self._gust_turns = self._rng.random(GUST_TERMS)
        self.hum = np.zeros(1, np.float32) if noise.hum_db is None else self.mains(self._rng, noise.hum_db)
        """A loop that is alike on every channel."""
        if noise.pickup:
            self.hum = self.hum + self._over_noise(self._rng, noise.pickup)

    def spectra(self, knots_s: Floats) -> Complexes:
        """Shape (elements, frames, bins)."""
        time_s = knots_s[1:-1]
        bins, elements, _ = self._mixing.shape
        white = self._rng.standard_normal((bins, elements, 2 * len(time_s)), np.float32)
        gust = np.sin(2 * np.pi * (np.outer(time_s, self._gust_hz) + self._gust_turns)).sum(axis=1)
        swell = (10 ** (self._gusts_db * gust / np.sqrt(GUST_TERMS / 2) / 20)).astype(np.float32)
        return np.ascontiguousarray(((self._mixing @ white).view(np.complex64) * swell).transpose(1, 2, 0))

    def mains(self, rng: Generator, over_db: float) -> Floats:
        """A loop of hum, whose strongest lines stand `over_db` above the noise in 1 Hz."""
        return self._over_noise(rng, [machinery.mains(rng, over_db, int(rng.integers(3, 20)))])

    def _over_noise(self, rng: Generator, lines: Sequence[Lines]) -> Floats:
        frames = self._frames
        noise_db = 10 * np.log10(np.interp(GRID_HZ, frames.hz[1:], self.power[1:]) / (frames.rate_hz / 2))
        picked_up = Source(kind="uncertain", continuum_db=noise_db, lines=lines)
        return picked_up.lines_alone().sound(frames.rate_hz, LOOP_S, rng)
