"""Renders small missions, and measures their sound with SciPy alone."""

import numpy as np
from scipy import signal

from halocline.simulator import render
from halocline.simulator.scene import Mission, Noise
from halocline.simulator.synthesis import GRID_HZ, Source

HISS = Source(kind="surface", continuum_db=np.full(len(GRID_HZ), 100.0))
CALM = Noise(gusts_db=0)


def heard(*targets, seconds=8, noise=CALM, **parts):
    return np.concatenate(list(render.sound(Mission(targets=targets, duration_s=seconds, noise=noise, **parts))))


def correlation(first, second, lags_s, rate_hz=8000, segment=1024):
    """The whitened cross-correlation, where `second` hears the sound `lags_s` later."""
    hz, cross = signal.csd(first, second, rate_hz, nperseg=segment)
    band = (hz > 300) & (hz < 0.4 * rate_hz)
    return np.exp(2j * np.pi * np.outer(lags_s, hz[band])) @ (cross / abs(cross))[band] / band.sum()


def lag_s(first, second, rate_hz=8000, segment=1024):
    lags_s = np.arange(-1.2e-3, 1.2e-3, 1e-6)
    return lags_s[correlation(first, second, lags_s, rate_hz, segment).real.argmax()]


def over_db(sound, noise, band_hz=(300, 3000)):
    """The median over a band of one spectrum over another."""
    hz, (power, noise_power) = signal.welch(np.array([sound, noise]), 8000, nperseg=500)
    return 10 * np.log10(np.median((power / noise_power)[(hz >= band_hz[0]) & (hz <= band_hz[1])]))
