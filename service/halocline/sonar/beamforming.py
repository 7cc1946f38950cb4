"""Each source's own sound: a beam towards it, with a null towards every other."""

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats
from halocline.sonar.geometry import adjoint

FILTERS_PER_S = 16
"""The filters are a sixteenth of a second long, so a beam lags its array by half of that."""
NULL_DEPTH = 100.0
"""The loudest source is nulled as if it stood this far above the noise, in power. A null that is deeper than
broadband levels call for also removes tones, and it is a neighbour's tones that would mislead the classifier."""
MIN_NULL_DEPTH = 10.0


def null_depths(level_db: Floats) -> Floats:
    """The power over the noise at which each source is nulled."""
    return np.asarray(np.maximum(NULL_DEPTH * 10 ** ((level_db - level_db.max()) / 20), MIN_NULL_DEPTH))


def weights(targets: Complexes, waves: Complexes) -> Complexes:
    """Shape (frequencies, beams, elements): a beam's spectrum is these times the channels' spectra.

    `targets` are the wavefronts a to pass. `waves` are all those in the sound, V, each scaled to its amplitude over
    the noise. Both have the shape (frequencies, elements, n). The weights are MVDR's in white noise, (I + VVᴴ)⁻¹ a
    scaled to unit gain. They come from the model and not from the sample covariance, so no source cancels itself.
    """
    _, elements, count = waves.shape
    if elements <= count:
        nulling = np.linalg.solve(waves @ adjoint(waves) + np.eye(elements, dtype=np.float32), targets)
    else:  # the same by Woodbury's identity, with the smaller matrix
        inner = adjoint(waves) @ waves + np.eye(count, dtype=np.float32)
        nulling = targets - waves @ np.linalg.solve(inner, adjoint(waves) @ targets)
    return adjoint(nulling / (targets.conj() * nulling).sum(axis=1, keepdims=True))


def frequencies_hz(rate_hz: int) -> Floats:
    """At which `separate` needs its weights."""
    return np.asarray(fft.rfftfreq(rate_hz // FILTERS_PER_S, 1 / rate_hz))


def separate(sound: Floats, rate_hz: int, response: Complexes) -> Floats:
    """Shape (beams, rate_hz), from a second of each channel that is led by 1/FILTERS_PER_S s of the one before.

    The weights are applied as plain FIR filters. Weighting short frames would put sidebands on every tone, which is
    what a motor looks like.
    """
    taps = rate_hz // FILTERS_PER_S
    window = np.sin(np.pi * np.arange(taps, dtype=np.float32) / taps)
    filters = fft.fftshift(fft.irfft(response.transpose(1, 2, 0), taps), axes=-1) * window
    size = fft.next_fast_len(4 * taps, real=True)
    hop = size - taps
    padded = np.pad(sound, ((0, 0), (0, -rate_hz % hop)))
    blocks = fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, size, axis=1)[:, ::hop])
    beams = fft.irfft(np.einsum("sef,ebf->sbf", fft.rfft(filters, size), blocks), size)
    joined: Floats = beams[..., taps:].reshape(response.shape[1], -1)[:, :rate_hz]
    return joined
