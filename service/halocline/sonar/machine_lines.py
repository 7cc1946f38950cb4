"""The lines of the platform's own machines, taken out of the contacts' spectra.

A null does not remove them all. It is shallow outside the bands in which a machine's wavefront is learnt, and a line
can stand 60 dB over the sea. What is left would pass for a vehicle's motor.
"""

from typing import cast

import numpy as np

from halocline.arrays import Array, Complexes, Floats

BLOCK_BINS = 50
"""The background is the median over so many bins. Half of every working rate is a whole number of blocks."""
LINE_OVER_BACKGROUND = 3.0
"""In amplitude. One bin of noise in 500 stands so far over its median."""
LEAD = 1.2
"""A line is a machine's if it has this many times the amplitude in the machine's beam."""


def blank(contacts: Complexes, machines: Complexes) -> None:
    """Lowers the contacts' beams to their background at the lines in the machines'. Shape (beams, frames, bins)."""
    if not len(machines):
        return
    own = _in_blocks(abs(machines))
    lines = (own * (own > LINE_OVER_BACKGROUND * _medians(own)[..., None])).max(axis=0)
    frames, bins = np.divmod(np.flatnonzero(lines > 0), contacts.shape[2])
    background = _medians(abs(_in_blocks(contacts)[:, frames, bins // BLOCK_BINS]))
    amplitude = abs(contacts[:, frames, bins])
    leaked = (lines[lines > 0] > LEAD * amplitude) & (amplitude > background)
    contacts[:, frames, bins] *= np.divide(background, amplitude, out=np.ones_like(amplitude), where=leaked)


def _in_blocks(values: Array) -> Array:
    return cast(Array, values.reshape(*values.shape[:-1], -1, BLOCK_BINS))


def _medians(blocks: Floats) -> Floats:
    return np.sort(blocks)[..., BLOCK_BINS // 2]
