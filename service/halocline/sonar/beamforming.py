"""Each source's own sound: a beam towards it, with a null towards every other."""

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats
from halocline.sonar import geometry
from halocline.sonar.geometry import adjoint

FILTERS_PER_S = 16
"""The filters are a sixteenth of a second long, so a beam lags its array by half of that."""
NULL_DEPTH = 100.0
"""The loudest source is nulled as if it stood this far above the noise, in power. A null that is deeper than
broadband levels call for also removes tones, and it is a neighbour's tones that would mislead the classifier."""
MIN_NULL_DEPTH = 10.0


def weights(
    frequency_hz: Floats, elements_m: Floats, sound_speed_m_s: float, directions: Floats, level_db: Floats
) -> Complexes:
    """Shape (frequencies, directions, elements): a beam's spectrum is these times the channels' spectra.

    They are MVDR's for plane waves in white noise, (AᴴA + P⁻¹)⁻¹ Aᴴ scaled to unit gain. They come from the
    directions and not from the sample covariance, so a source never cancels itself.
    """
    waves = geometry.steering(2 * np.pi * frequency_hz / sound_speed_m_s, elements_m, directions)
    depth = np.maximum(NULL_DEPTH * 10 ** ((level_db - level_db.max()) / 20), MIN_NULL_DEPTH)
    nulling = np.linalg.solve(adjoint(waves) @ waves + np.diag(1 / depth).astype(np.float32), adjoint(waves))
    unit_gain: Complexes = nulling / np.einsum("fse,fes->fs", nulling, waves)[..., None]
    return unit_gain


def separate(
    sound: Floats, rate_hz: int, elements_m: Floats, sound_speed_m_s: float, directions: Floats, level_db: Floats
) -> Floats:
    """Shape (directions, rate_hz), from a second of each channel that is led by 1/FILTERS_PER_S s of the one before.

    The weights are applied as plain FIR filters. Weighting short frames would put sidebands on every tone, which is
    what a motor looks like.
    """
    taps = rate_hz // FILTERS_PER_S
    response = weights(fft.rfftfreq(taps, 1 / rate_hz), elements_m, sound_speed_m_s, directions, level_db)
    window = np.sin(np.pi * np.arange(taps, dtype=np.float32) / taps)
    filters = fft.fftshift(fft.irfft(response.transpose(1, 2, 0), taps), axes=-1) * window
    size = fft.next_fast_len(4 * taps, real=True)
    hop = size - taps
    padded = np.pad(sound, ((0, 0), (0, -rate_hz % hop)))
    blocks = fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, size, axis=1)[:, ::hop])
    beams = fft.irfft(np.einsum("sef,ebf->sbf", fft.rfft(filters, size), blocks), size)
    joined: Floats = beams[..., taps:].reshape(len(directions), -1)[:, :rate_hz]
    return joined
