"""Sound from a wide sector of the horizon: shrimp along a shore, surf, or a far shipping lane."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from halocline.arrays import Complexes, Floats
from halocline.simulator.frames import Frames
from halocline.simulator.hydrophones import Hydrophones
from halocline.simulator.propagation import phasors
from halocline.simulator.scene import Mission, Sector


class Spectrum(NamedTuple):
    """Power over the sea's noise, as a Gaussian in the logarithm of frequency."""

    peak_hz: float
    sd_octaves: float
    swell_db: float = 0.0
    """How far the level rises and falls with the waves."""


SPECTRA = {"shrimp": Spectrum(6000, 1.2), "surf": Spectrum(600, 1.4, swell_db=3), "lane": Spectrum(150, 1.5)}
SWELL_PERIOD_S = 9.0
DIRECTIONS = 256
"""A steady sector is this many plane waves, evenly spaced in bearing."""
SNAPS_PER_S = 200
SNAP_SD = 0.8
"""Of the natural logarithm of a snap's pressure: a few near shrimp stand far above the crackle."""
SINC_REACH = 12
"""A snap is placed between samples by a windowed sinc, which reaches this many samples to each side."""


class SectorSound:
    def __init__(self, mission: Mission, number: int, frames: Frames, array: Hydrophones, noise_power: Floats) -> None:
        self._sector = sector = mission.sectors[number]
        self._frames = frames
        self._array = array
        self._rng = mission.rng("sector", number)
        self._snap_seed = int(self._rng.integers(1 << 62))
        self._directions = _directions(sector, (np.arange(DIRECTIONS) + 0.5) / DIRECTIONS, self._rng)
        spectrum = SPECTRA[sector.kind]
        octaves = np.log2(np.maximum(frames.hz, 1) / spectrum.peak_hz)
        power = noise_power * 10 ** (sector.snr_db / 10) * np.exp(-0.5 * (octaves / spectrum.sd_octaves) ** 2)
        self._amplitude = np.sqrt(power).astype(np.float32)

    def spectra(self, knots_s: Floats) -> Complexes:
        """Shape (elements, frames, bins)."""
        white = self._frames.spectra(self._snaps(knots_s)) if self._sector.kind == "shrimp" else self._steady(knots_s)
        white *= self._amplitude
        return white

    def _steady(self, knots_s: Floats) -> Complexes:
        """Each bin of each frame comes from one direction at random, so its covariance is the mean over the sector."""
        time_s = knots_s[1:-1]
        level, below = self._directions
        leads_s = self._array.leads_s(level[:, None], below[:, None], time_s)
        shape = len(time_s), len(self._frames.hz)
        chosen = self._rng.integers(DIRECTIONS, size=shape) * len(time_s) + np.arange(len(time_s))[:, None]
        swell = 10 ** (SPECTRA[self._sector.kind].swell_db / 20 * np.sin(2 * np.pi * time_s / SWELL_PERIOD_S))
        white = self._rng.standard_normal((shape[0], 2 * shape[1]), np.float32).view(np.complex64)
        white *= (swell / np.sqrt(2)).astype(np.float32)[:, None]
        chosen_leads_s = leads_s.reshape(len(leads_s), -1).take(chosen, axis=1)
        return phasors(chosen_leads_s * (2 * np.pi * self._frames.hz)) * white

    def _snaps(self, knots_s: Floats) -> Floats:
        """Impulses of unit mean power, each from a direction of its own. Shape (elements, samples)."""
        rate_hz = self._frames.rate_hz
        count = (len(knots_s) - 1) * self._frames.hop
        seconds = range(int(np.floor(knots_s[0])) - 1, int(np.ceil(knots_s[-1])) + 1)
        time_s, height, level, below = map(np.concatenate, zip(*map(self._snaps_in, seconds), strict=True))
        position = (time_s - knots_s[0] - self._array.leads_s(level, below, time_s))[..., None] * rate_hz
        index = np.floor(position).astype(int) + np.arange(1 - SINC_REACH, SINC_REACH + 1)
        apart = (index - position).astype(np.float32)
        pulses = height[:, None] * np.sinc(apart) * np.cos(np.pi / 2 * apart / SINC_REACH) ** 2
        pulses *= (index >= 0) & (index < count)
        trains = [np.bincount(at.ravel(), each.ravel(), count) for at, each in zip(index % count, pulses, strict=True)]
        return np.array(trains, np.float32)

    def _snaps_in(self, second: int) -> tuple[Floats, Floats, Complexes, Floats]:
        """Times, heights and directions. They depend only on the second, since neighbouring blocks overlap."""
        rng = np.random.default_rng([self._snap_seed, second % (1 << 32)])
        count = rng.poisson(SNAPS_PER_S)
        # The mean square of this lognormal is 1.
        height = rng.lognormal(-(SNAP_SD**2), SNAP_SD, count) * np.sqrt(self._frames.rate_hz / SNAPS_PER_S)
        return second + rng.random(count), height, *_directions(self._sector, rng.random(count), rng)


def _directions(sector: Sector, across: Floats, rng: Generator) -> tuple[Complexes, Floats]:
    """North + j east, and down, at shares of the way across the sector and at random elevations."""
    bearing = np.radians(sector.bearing_deg + sector.width_deg * (across - 0.5))
    elevation = np.radians(sector.elevation_deg * rng.uniform(-1, 1, len(across)))
    return np.exp(1j * bearing), -np.tan(elevation)
