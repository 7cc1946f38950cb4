"""The short-time Fourier transform in which a mission's sound is put together."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from halocline.arrays import Complexes, Floats

HIGH_PASS_HZ = 15.0
"""Of the hydrophones. Without it, turbulence would take up the recorder's range."""


class Frames:
    """Sine windows two hops long. Applied on the way in and on the way out, they sum to one.

    Knots are the times between hops. A stretch of n + 2 knots holds n frames, which are centred on its inner knots.
    """

    def __init__(self, rate_hz: int, most_hops_per_s: int) -> None:
        self.rate_hz = rate_hz
        self.per_s = max(count for count in range(1, most_hops_per_s + 1) if rate_hz % count == 0)
        self.hop = rate_hz // self.per_s
        self.window = np.sin(np.pi * (np.arange(2 * self.hop) + 0.5) / (2 * self.hop)).astype(np.float32)
        self.hz: Floats = fft.rfftfreq(2 * self.hop, 1 / rate_hz).astype(np.float32)
        self.high_pass = self.hz**2 / np.hypot(self.hz**2, HIGH_PASS_HZ**2)

    def spectra(self, samples: Floats) -> Complexes:
        """Shape (..., samples) to (..., frames, bins)."""
        frames = sliding_window_view(samples, 2 * self.hop, axis=-1)[..., :: self.hop, :]
        return np.asarray(fft.rfft(frames * self.window, norm="ortho"))

    def power(self, samples: Floats) -> Floats:
        """The variance that white noise would have at each bin's level."""
        whole = np.resize(samples, max(len(samples), 2 * self.hop))
        return np.asarray(2 * (abs(self.spectra(whole)) ** 2).mean(axis=0))
