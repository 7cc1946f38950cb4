"""The lines of the platform's own machines, taken out of the contacts' spectra.

A null does not remove them all. It is shallow outside the bands in which a machine's wavefront is learnt, and a line
can stand 60 dB over the sea. What is left would pass for a vehicle's motor.
"""

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats

BLOCK_BINS = 50
"""The background is the median over so many bins."""
LINE_OVER_BACKGROUND = 3.0
"""In amplitude. One bin of noise in 500 stands so far over its median."""
LEAD = 1.2
"""A line is a machine's if it has this many times the amplitude in the machine's beam."""


class MachineLines:
    """`window` is that of the contacts' frames, which last a second and overlap by half."""

    def __init__(self, window: Floats) -> None:
        self._window = window
        self._tail: Floats = np.zeros((0, len(window) // 2), np.float32)

    def blank(self, spectra: Complexes, machines: Floats) -> None:
        """Lowers `spectra` (tracks, 2, bins) to their background at the lines of `machines` (beams, samples)."""
        half = len(self._window) // 2
        tail = self._tail if len(self._tail) == len(machines) else np.zeros_like(machines[:, half:])
        self._tail = machines[:, half:]
        if not len(machines):
            return
        frames = np.stack([np.hstack([tail, machines[:, :half]]), machines], axis=1)
        own = abs(fft.rfft(frames * self._window)[..., : spectra.shape[-1]])
        lines = (own * (own > LINE_OVER_BACKGROUND * _background(own))).max(axis=0)
        amplitude = abs(spectra)
        background = _background(amplitude)
        leaked = (lines > LEAD * amplitude) & (amplitude > background)
        spectra[leaked] *= background[leaked] / amplitude[leaked]


def _background(amplitude: Floats) -> Floats:
    bins = amplitude.shape[-1]
    padded = np.pad(amplitude, ((0, 0), (0, 0), (0, -bins % BLOCK_BINS)), "reflect")
    medians = np.sort(padded.reshape(*amplitude.shape[:2], -1, BLOCK_BINS))[..., BLOCK_BINS // 2]
    return np.repeat(medians, BLOCK_BINS, axis=-1)[..., :bins]
