"""From the pressure at each element to the channels that the recorder stores."""

import numpy as np

from halocline.arrays import Complexes, Floats
from halocline.simulator.frames import Frames
from halocline.simulator.scene import Mission
from halocline.simulator.sea_noise import SeaNoise

OPEN_INPUT_HUM_DB = 30.0
"""An open input is an aerial for the mains: its hum stands this far over its noise in 1 Hz."""


class Wiring:
    def __init__(self, mission: Mission, frames: Frames, noise: SeaNoise, channels: int) -> None:
        self._errors = errors = mission.carrier.array_errors
        self._rate_hz = frames.rate_hz
        self._hum = noise.hum
        self._recorder_gain = 10 ** (mission.carrier.gain_db / 20)
        gains_db = mission.rng("gains").normal(0, mission.carrier.gain_sd_db, channels) + np.array(errors.gains_db or 0)
        self._elements = np.arange(channels)
        for first, second in errors.swapped:
            self._elements[[first, second]] = self._elements[[second, first]]
        self._gains = (10 ** (gains_db / 20)).astype(np.float32)[self._elements]
        self._gains[list(errors.reversed)] *= -1
        self._rng = mission.rng("amplifier")
        self._open_rms = np.sqrt(np.interp(1000, frames.hz, noise.power) * 10 ** (errors.unconnected_db / 10))
        open_hum_db = errors.unconnected_db + OPEN_INPUT_HUM_DB
        self._open_hums = {channel: noise.mains(self._rng, open_hum_db) for channel in errors.unconnected}

    def shift_phases(self, spectra: Complexes) -> None:
        """In place, on shape (elements, frames, bins)."""
        if self._errors.phases_deg:
            spectra *= np.exp(1j * np.radians(self._errors.phases_deg)).astype(np.complex64)[:, None, None]

    def channels(self, pressure: Floats, first_s: int) -> Floats:
        """Shape (elements, samples) to (channels, samples), clipped at full scale."""
        samples = first_s * self._rate_hz + np.arange(pressure.shape[1])
        channels = (pressure[self._elements] + self._hum.take(samples % len(self._hum))) * self._gains[:, None]
        for channel, hum in self._open_hums.items():
            channels[channel] = self._rng.normal(hum.take(samples % len(hum)), self._open_rms)
        return np.asarray((self._recorder_gain * channels).clip(-1, 1))
