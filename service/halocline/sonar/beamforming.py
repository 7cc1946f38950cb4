"""Each source's own sound: a beam towards it, with a null towards every other."""

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats
from halocline.sonar.geometry import adjoint, spacings_m

FILTERS_PER_S = 16
"""The filters are a sixteenth of a second long, so a beam lags its array by half of that."""
LOADING = 3e-4
"""The least noise that each element is taken to have of its own, as a share of the sea's power."""
ELEMENT_NOISE_SHARE = 0.02
"""Only so much of the elements' own noise is counted. Nulls are then deeper than continuous sound calls for, and remove
tones too. It is a neighbour's tones that would mislead the classifier."""
DIFFUSE = 0.1
"""Sound from all round, as a share of the sea's power. It stands for every ray that the model lacks, and so keeps a
beam from amplifying other directions to make a null."""
LEAST_SOURCE = 0.05
"""A source is nulled as if it had at least this power. Its tones may be loud where its continuum is faint."""
MACHINE = (0.1, 10.0)
"""The least and the most power at which a machine is nulled."""


def diffuse_coherence(wavenumbers: Floats, elements_m: Floats) -> Floats:
    """sin kd / kd, shape (frequencies, elements, elements)."""
    return np.asarray(np.sinc(np.multiply.outer(wavenumbers / np.pi, spacings_m(elements_m))), np.float32)


def background(coherence: Floats, element_noise: Floats | float = 0.0) -> Floats:
    """The covariance of all sound that has no null. `element_noise` may differ with frequency."""
    loading = np.asarray(LOADING + ELEMENT_NOISE_SHARE * element_noise, np.float32)
    return np.asarray(DIFFUSE * coherence + np.multiply.outer(loading, np.eye(coherence.shape[1], dtype=np.float32)))


def weights(targets: Complexes, waves: Complexes, background: Floats) -> Complexes:
    """Shape (frequencies, beams, elements): a beam's spectrum is these times the channels' spectra.

    `targets` are the wavefronts a to pass. `waves` are all those in the sound, V, each scaled to its amplitude. Both
    have the shape (frequencies, elements, n). The weights are MVDR's over the background B, (B + VVᴴ)⁻¹ a scaled to
    unit gain. They come from the model and not from the sample covariance, so no source cancels itself.
    """
    nulling = np.linalg.solve(waves @ adjoint(waves) + background, targets)
    gains = np.vecdot(targets.mT, nulling.mT)
    return adjoint(nulling * (1 / gains)[:, None])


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
    responses = fft.rfft(filters, size)
    beams = fft.irfft(sum(responses[:, element, None] * its for element, its in enumerate(blocks)), size)
    joined: Floats = beams[..., taps:].reshape(response.shape[1], -1)[:, :rate_hz]
    return joined
