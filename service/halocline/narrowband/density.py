"""Densities over bearing, on a grid all round the compass. The last axis of each is BEARINGS_DEG."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from halocline.arrays import Floats, wrap_deg
from halocline.events import MAX_LOBES

STEP_DEG = 2.0
BEARINGS_DEG = np.arange(0, 360, STEP_DEG)
BLUR = (np.cos(2 * np.pi * fft.rfftfreq(len(BEARINGS_DEG))) - 1).astype(np.float32)
"""The discrete Gaussian has the transform exp(σ² BLUR). It does not ring, however narrow."""
LEAST_BLUR = -30.0
"""Of that exponent. Numbers near the least of single precision are slow."""
LEAST = 1e-3
"""Of a density whose mean is 1. So no bearing is ruled out for good."""
LOBE_SHARE = 0.05
"""A lobe is reported while it has this share of the best one's probability."""


class Lobes(NamedTuple):
    bearing_deg: float
    sd_deg: float
    """The mean and the deviation of the likeliest."""
    others_deg: tuple[float, ...]


def log(density: Floats) -> Floats:
    return np.asarray(np.log(density + np.float32(LEAST)))


def around(bearings_deg: Floats, sd_deg: float) -> Floats:
    """The probability of each bearing, for a source that lies on one of these."""
    apart_deg = wrap_deg(BEARINGS_DEG - bearings_deg[:, None])
    weights = np.exp(-np.square(apart_deg) / (2 * (sd_deg**2 + STEP_DEG**2))).sum(axis=0)
    return np.asarray(weights / weights.sum(), np.float32)


def blurred(densities: Floats, sd_deg: Floats | float) -> Floats:
    """With a further error in the bearing."""
    variances = np.square(sd_deg / STEP_DEG, dtype=np.float32)
    spectra = fft.rfft(densities)
    spectra *= np.exp(np.maximum(np.multiply.outer(variances, BLUR), LEAST_BLUR))
    return np.asarray(np.maximum(fft.irfft(spectra, overwrite_x=True), 0))


def turned(densities: Floats, turns_deg: Floats) -> Floats:
    """Each row moved clockwise, with linear interpolation."""
    whole, part = np.divmod(turns_deg / STEP_DEG, 1)
    windows = sliding_window_view(np.concatenate([densities, densities], axis=1), len(BEARINGS_DEG) + 1, axis=1)
    taken = windows[np.arange(len(densities)), (-1 - whole.astype(int)) % len(BEARINGS_DEG)]
    return np.asarray(taken[:, 1:] + part.astype(np.float32)[:, None] * (taken[:, :-1] - taken[:, 1:]))


def product(densities: Floats, powers: Floats, prior: Floats | float) -> Floats:
    """Of the prior and the rows, each raised to its power. Its mean is 1."""
    log_density = powers @ log(densities)
    density = prior * np.exp(log_density - log_density.max())
    return np.asarray(density / density.mean())


def lobes(density: Floats) -> Lobes:
    """A lobe runs from one minimum to the next."""
    start = int(density.argmin())
    ring = density.take(np.arange(start - 1, start + len(density) + 1), mode="wrap")
    density = ring[1:-1]
    bearings_deg = BEARINGS_DEG + BEARINGS_DEG[start]
    numbers = ((density < ring[:-2]) & (density <= ring[2:])).cumsum()
    shares = np.bincount(numbers, density) + 1e-30
    means_deg = np.bincount(numbers, density * bearings_deg) / shares
    best, *others = (-shares).argsort()[: 1 + MAX_LOBES].tolist()
    variance = np.square(bearings_deg - means_deg[best]) @ (density * (numbers == best)) / shares[best]
    others_deg = tuple(float(means_deg[lobe] % 360) for lobe in others if shares[lobe] > LOBE_SHARE * shares[best])
    return Lobes(float(means_deg[best] % 360), float(np.sqrt(variance + STEP_DEG**2 / 4)), others_deg)
