"""Each source's own sound: a beam towards it, with a null towards every other."""

import math

import numpy as np

from halocline.arrays import Complexes, Floats, Ints
from halocline.sonar.geometry import adjoint, spacings_m

SPAN_HZ = 800
"""Below this a small array's weights change fast. Half of every working rate is a whole number of such spans."""
FINE_STEPS_HZ = (2, 4, 5, 8, 10, 16)
STEPS_HZ = (20, 25, 32, 40, 50, 80, 100)
"""Weights are worked out one of these apart. Each divides a span."""
STEP_RADIANS = 0.5
"""The most that an element's phase turns in a step. A straight line strays from that arc by φ² / 8, which is -30 dB."""
FINE_STEP_RADIANS = 1.1
"""The same, for a fine step. With more, a beam dips so far in each step that its continuum looks like a comb."""
MOST_FREQUENCIES = 5000
"""This bounds the work for a long array at a high rate."""
STEP_HZ_PER_ELEMENT = 12.5
"""With few elements, two sources look alike at some frequencies, and the weights swing quickly there."""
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


def frequencies_hz(rate_hz: int, fine_hz: float, elements_m: Floats, sound_speed_m_s: float) -> Ints:
    """Where `separate` needs weights: a fine step apart up to `fine_hz`, and then as coarse as the array allows."""
    radians_per_hz = 2 * np.pi * np.linalg.norm(elements_m, axis=1).max() / sound_speed_m_s
    top_hz = rate_hz // 2
    affordable_hz = [each for each in FINE_STEPS_HZ if top_hz / each <= MOST_FREQUENCIES]
    fine_step_hz = _longest(affordable_hz, FINE_STEP_RADIANS / radians_per_hz)
    coarsest_hz = min(STEP_RADIANS / radians_per_hz, STEP_HZ_PER_ELEMENT * len(elements_m))
    step_hz = _longest([fine_step_hz, *STEPS_HZ], coarsest_hz)
    knee_hz = min(SPAN_HZ * math.ceil(max(fine_hz, SPAN_HZ) / SPAN_HZ), top_hz)
    return np.append(np.arange(0, knee_hz, fine_step_hz), np.arange(knee_hz, top_hz + 1, step_hz))


def _longest(steps_hz: list[int], most_hz: float) -> int:
    """Of those within `most_hz`, or else the first."""
    return max((each for each in steps_hz if each <= most_hz), default=steps_hz[0])


def separate(spectra: Complexes, frequency_hz: Ints, response: Complexes) -> Complexes:
    """The beams' spectra from the channels', both of the shape (rows, frames, bins).

    `response` has the shape (frames, frequencies, beams, channels). It is joined by straight lines between its
    frequencies, so it is a short filter. Weighting short frames would put sidebands on every tone, as a motor has.
    """
    channels, frames, bins = spectra.shape
    count = response.shape[2]
    beams = np.empty((count, frames, bins), np.complex64)
    steps_hz = np.diff(frequency_hz)
    # Within a step, w(f) x = w₀ x + t (w₁ - w₀) x, where t runs from 0 to 1.
    pairs = np.concatenate([response[:, :-1], np.diff(response, axis=1)], axis=2)
    for step_hz in set(steps_hz.tolist()):
        cells = np.flatnonzero(steps_hz == step_hz)
        span = slice(frequency_hz[cells[0]], frequency_hz[cells[-1] + 1])
        outputs = np.empty((2 * count, frames, len(cells), step_hz), np.complex64)
        inputs = spectra[..., span].reshape(channels, frames, len(cells), step_hz)
        np.matmul(pairs[:, cells], np.moveaxis(inputs, 0, 2), out=np.moveaxis(outputs, 0, 2))
        starts, rises = outputs.reshape(2, count, frames, -1)
        rises *= np.tile(np.arange(step_hz, dtype=np.complex64) / step_hz, len(cells))
        np.add(starts, rises, out=beams[..., span])
    return beams
