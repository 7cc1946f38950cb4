"""What the service's own beams let through, on a random array that is never quite as it is believed to be."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from halocline.arrays import Floats
from halocline.simulator.propagation import SOUND_SPEED_M_S
from halocline.simulator.synthesis import GRID_HZ, log_uniform
from halocline.sonar import beamforming, geometry

APART_DEG = 15


class Passed(NamedTuple):
    """Gains in dB. The last axis is GRID_HZ."""

    sources_db: Floats
    """Shape (beams, sources, frequencies)."""
    noises_db: Floats
    """Shape (beams, beams, frequencies): of independent noises, whose sums are as alike as the beams' own would be."""

    @property
    def noise_db(self) -> Floats:
        """Shape (beams, frequencies): of diffuse noise."""
        total_db: Floats = 10 * np.log10((10 ** (self.noises_db / 10)).sum(axis=1))
        return total_db


def passed(rng: Generator, levels_db: Floats, unseen: int = 0) -> Passed:
    """There is a beam on each source that has a level. The `unseen` sources follow those, and are not nulled."""
    count = max(rng.choice([4, 4, 4, 4, 5, 6, 8, 8, 12]), len(levels_db) + 1)
    angles = 2 * np.pi * (np.arange(count) + rng.normal(0, 0.1, count)) / count
    shape = np.stack([np.cos(angles), np.sin(angles) * rng.uniform(0.3, 1), rng.normal(0, 0.05, count)], axis=1)
    elements_m = shape * log_uniform(rng, 0.25, 1.5 if rng.random() < 0.9 else 20)
    sources = len(levels_db) + unseen
    gaps_deg = APART_DEG + rng.dirichlet(np.ones(sources)) * (360 - sources * APART_DEG)
    bearings_deg = rng.uniform(0, 360) + rng.permutation(gaps_deg.cumsum())
    believed_deg = bearings_deg[: len(levels_db)] + rng.normal(0, log_uniform(rng, 0.2, 2.5), len(levels_db))

    wavenumbers = 2 * np.pi * GRID_HZ / SOUND_SPEED_M_S
    believed = geometry.steering(wavenumbers, elements_m, geometry.directions(believed_deg))
    weights = beamforming.weights(believed, believed * np.sqrt(beamforming.null_depths(levels_db)))
    waves = geometry.steering(wavenumbers, elements_m, geometry.directions(bearings_deg))
    gains = abs(weights @ (waves * rng.normal(1, log_uniform(rng, 0.01, 0.12), (count, 1))))
    gains = np.maximum(gains, 0.5 * np.eye(*gains.shape[1:]))  # a beam so far off would have lost its source
    coherence = np.sinc(wavenumbers[:, None, None] * geometry.spacings_m(elements_m) / np.pi)
    noise = weights @ (coherence + log_uniform(rng, 0.003, 1) * np.eye(count)) @ geometry.adjoint(weights)
    mixing = abs(np.linalg.cholesky(noise + 1e-6 * np.eye(len(levels_db))))
    return Passed(*(20 * np.log10(each.transpose(1, 2, 0) + 0.003) for each in (gains, mixing)))
