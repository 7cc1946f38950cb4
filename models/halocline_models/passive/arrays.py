"""What the service's own beams let through, on a random array that is never quite as it is believed to be."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from halocline.arrays import Complexes, Floats
from halocline.simulator.propagation import SOUND_SPEED_M_S
from halocline.simulator.scenario_builder import line, tetrahedron
from halocline.simulator.synthesis import GRID_HZ, humps_db, log_uniform, median_db
from halocline.sonar import beamforming, geometry
from halocline.sonar.geometry import adjoint, power

APART_DEG = 15
WAVENUMBERS = 2 * np.pi * GRID_HZ / SOUND_SPEED_M_S
REFLECTED_SHARE = 0.6
MACHINE_SHARE = 0.5
SECTOR_SHARE = 0.4
"""Of arrays: those that hear reflections from their own directions, a machine on the hull, and a sector of noise."""
RAYS = 4
SECTOR_RAYS = 12


class Passed(NamedTuple):
    """Gains in dB. The last axis is GRID_HZ."""

    sources_db: Floats
    """Shape (beams, sources, frequencies)."""
    noises_db: Floats
    """Shape (beams, beams, frequencies): of independent noises, whose sums are as alike as the beams' own would be."""

    @property
    def noise_db(self) -> Floats:
        """Shape (beams, frequencies): of the sea's noise, with any sector's and any machine's."""
        total_db: Floats = 10 * np.log10((10 ** (self.noises_db / 10)).sum(axis=1))
        return total_db


class _Noise(NamedTuple):
    """Waves of shape (frequencies, elements, n), each scaled to its amplitude over the sea's."""

    true: Complexes
    believed: Complexes


def passed(rng: Generator, levels_db: Floats, rate_hz: int, unseen: int = 0) -> Passed:
    """There is a beam on each source that has a level. The `unseen` sources follow those, and are not nulled."""
    beams = len(levels_db)
    sources = beams + unseen
    elements_m = _elements_m(rng, beams + 1, rate_hz)
    count = len(elements_m)
    span_deg = 360 if geometry.line_axis_deg(elements_m) is None else 180  # a line's two sides sound alike
    gaps_deg = APART_DEG + rng.dirichlet(np.ones(sources)) * (span_deg - sources * APART_DEG)
    bearings_deg = rng.uniform(0, 360) * (span_deg == 360) + rng.permutation(gaps_deg.cumsum())
    believed_deg = bearings_deg[:beams] + rng.normal(0, log_uniform(rng, 0.2, 4), beams)
    errors = rng.normal(1, log_uniform(rng, 0.01, 0.12), (count, 1)) * np.exp(0.05j * rng.normal(size=(count, 1)))

    # The service counts power in shares of all that an element hears, but for its own machines.
    total = 1 + np.sum(10 ** (levels_db / 10))
    noises = [_machine(rng, elements_m)] if rng.random() < MACHINE_SHARE else []
    noises += [_sector(rng, elements_m)] if rng.random() < SECTOR_SHARE else []
    believed = geometry.steering(WAVENUMBERS, elements_m, geometry.directions(believed_deg))
    nulled = [believed * np.sqrt(np.maximum(10 ** (levels_db / 10) / total, beamforming.LEAST_SOURCE))]
    nulled += [noise.believed / np.sqrt(total) for noise in noises]
    coherence = beamforming.diffuse_coherence(WAVENUMBERS, elements_m)
    element_noise = log_uniform(rng, 0.003, 1)
    background = beamforming.background(coherence, element_noise / total)
    weights = beamforming.weights(believed, np.concatenate(nulled, axis=2), background)

    # A source's rays add in power. The ripple that their delays make is in its sound already.
    elevations_deg, shares = _rays(rng, sources)
    towards = geometry.directions(bearings_deg[:, None], elevations_deg).reshape(-1, 3)
    by_ray = power(weights @ (geometry.steering(WAVENUMBERS, elements_m, towards) * errors))
    gains = np.sqrt((by_ray.reshape(-1, beams, *shares.shape) * shares).sum(axis=-1))
    gains = np.maximum(gains, 0.5 * np.eye(beams, sources))  # a beam so far off would have lost its source

    sea = coherence + element_noise * np.eye(count)
    covariance = sea + sum(noise.true @ adjoint(noise.true) for noise in noises)
    mixing = abs(np.linalg.cholesky(weights @ covariance @ adjoint(weights) + 1e-5 * np.eye(beams)))
    through = Passed(*(20 * np.log10(each.transpose(1, 2, 0) + 0.003) for each in (gains, mixing)))
    # Under noise much louder than the sea's, no source would have been detected.
    excess_db = max(min(map(median_db, through.noise_db)), 0)
    return through._replace(noises_db=through.noises_db - excess_db)


def _elements_m(rng: Generator, least: int, rate_hz: int) -> Floats:
    """A tetrahedron, a line or an uneven ring. The smallest tetrahedra are of use only at a high rate."""
    lot = rng.random()
    if lot < 0.3 and least <= 4:
        return np.array(tetrahedron(log_uniform(rng, 0.3 if rate_hz == 8000 else 0.1, 1)))
    if lot > 0.9:
        return np.array(line(int(rng.choice([8, 12, 16])), rng.uniform(0.2, 0.4)))
    count = max(rng.choice([4, 4, 4, 5, 6, 6, 8, 8, 12]), least)
    angles = 2 * np.pi * (np.arange(count) + rng.normal(0, 0.1, count)) / count
    shape = np.stack([np.cos(angles), np.sin(angles) * rng.uniform(0.3, 1), rng.normal(0, 0.05, count)], axis=1)
    return np.asarray(shape * log_uniform(rng, 0.25, 1.5 if rng.random() < 0.9 else 20))


def _rays(rng: Generator, sources: int) -> tuple[Floats, Floats]:
    """The elevation and the share of power of each source's rays, shape (sources, RAYS). The first is the direct."""
    if rng.random() > REFLECTED_SHARE:
        return np.zeros((sources, 1)), np.ones((sources, 1))
    elevations_deg = rng.normal(0, rng.uniform(2, 18, (sources, 1)) * np.linspace(0.3, 1.5, RAYS))
    shares = rng.uniform(0.3, 0.9, (sources, 1)) ** np.arange(RAYS)
    return elevations_deg, shares / shares.sum(axis=1, keepdims=True)


def _machine(rng: Generator, elements_m: Floats) -> _Noise:
    """Its continuum, with echoes from the hull. Those are learnt only within a band, and not fully.

    The service blanks a machine's lines. What that leaves of them is in the examples from missions.
    """
    place_m = np.array([elements_m[:, 0].min() - rng.uniform(0.3, 3), *rng.normal(0, 0.1, 2)])
    places_m = place_m + np.vstack([np.zeros(3), rng.normal(0, 0.5, (3, 3))])
    waves = geometry.near_steering(WAVENUMBERS, elements_m, places_m)
    echoes = waves[..., 1:] @ rng.uniform(-0.4, 0.4, (3, 1))
    wavelengths = WAVENUMBERS * geometry.spacings_m(elements_m).max() / (2 * np.pi)
    learnt = (wavelengths > 0.15) & ((wavelengths < 8) | (GRID_HZ < 4000))
    known = learnt[:, None, None] * (1 - log_uniform(rng, 0.03, 0.3))
    level_db = rng.uniform(0, 28)
    amplitudes = 10 ** ((level_db + humps_db(rng, 4, 4, (0.5, 2))) / 20)
    direct = waves[..., :1]
    return _Noise((direct + echoes) * amplitudes[:, None, None], (direct + known * echoes) * 10 ** (level_db / 20))


def _sector(rng: Generator, elements_m: Floats) -> _Noise:
    """Shrimp, surf or a far lane: noise about one frequency, from a fan of bearings. Half of them are nulled."""
    bearings_deg = rng.uniform(0, 360) + rng.uniform(20, 120) * np.linspace(0, 1, SECTOR_RAYS)
    towards = geometry.directions(bearings_deg, rng.uniform(-10, 10, SECTOR_RAYS))
    octaves = np.log2(GRID_HZ / log_uniform(rng, 150, 6000))
    powers = 10 ** (rng.uniform(0, 12) / 10) * np.exp(-0.5 * (octaves / 1.4) ** 2) / SECTOR_RAYS
    waves = geometry.steering(WAVENUMBERS, elements_m, towards) * np.sqrt(powers)[:, None, None]
    return _Noise(waves, waves * (rng.random() < 0.5))
