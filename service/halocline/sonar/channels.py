"""The health and gain of a sensor's channels."""

import numpy as np

from halocline.arrays import Bools, Floats

MAX_SAMPLE = 1e12
"""Louder samples are corrupt, in any unit, and their squares would overflow."""
DEAD_POWER = 0.01
"""Elements of one array hear the same sea. One that is 20 dB under the others hears only its amplifier."""
CLIPPED_SHARE = 0.01
MIN_CLIPPED_STEPS = 50
"""Very quiet integer samples also pile up on their extreme values."""


def power(sound: Floats) -> Floats:
    """Each channel's, tilted by 6 dB an octave so that DC, hum and flow noise on one element do not count."""
    tilted = np.diff(sound)
    total: Floats = np.einsum("cs,cs->c", tilted, tilted)
    return total


def dead(powers: Floats) -> Bools:
    usual = np.sort(powers)[len(powers) // 2]
    silent: Bools = powers <= DEAD_POWER * usual
    return silent


def corrupt_and_clipped(sound: Floats) -> tuple[Bools, Bools]:
    """Which channels (channels, samples) hold what is absurd or no number, and which are clipped.

    A clipped one spends more than CLIPPED_SHARE of its time at its extreme values.
    """
    top = sound.max(axis=1)
    bottom = sound.min(axis=1)
    corrupt = ~(np.maximum(top, -bottom) < MAX_SAMPLE)
    at_extreme = sound == top[:, None]
    at_extreme |= sound == bottom[:, None]
    # Along an axis, NumPy would count ten times as slowly.
    piled = np.array([np.count_nonzero(row) for row in at_extreme]) > CLIPPED_SHARE * sound.shape[1]
    for channel in np.flatnonzero(piled):
        piled[channel] = len(np.unique(sound[channel])) > MIN_CLIPPED_STEPS
    return corrupt, piled
