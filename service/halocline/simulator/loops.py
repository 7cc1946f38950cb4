"""A source's sound as a loop, which is read at a moving delay.

Reading it so gives Doppler, a sweeping Lloyd's mirror and a machine's change of speed, with no formula for any.
"""

import numpy as np
from scipy import fft

from halocline.arrays import Floats
from halocline.simulator.frames import Frames
from halocline.simulator.synthesis import SNR_BAND_HZ

LOOP_S = 40
"""Longer than any window of the analysis, so that no repeat is seen."""
OVERSAMPLING = 4
"""Reading interpolates linearly between these finer samples, which keeps images 40 dB down at 3/4 of the band."""
MOST_OVER_MEDIAN = 10 ** (25 / 10)
"""A sound with next to no continuum is held to this much mean power in the band, over what its SNR implies."""


class Loop:
    def __init__(self, samples: Floats, frames: Frames) -> None:
        self._fine_rate_hz = OVERSAMPLING * frames.rate_hz
        self._length = OVERSAMPLING * len(samples)
        fine = fft.irfft(fft.rfft(samples, norm="forward"), self._length, norm="forward")
        self._fine = np.pad(fine, (0, 2 * OVERSAMPLING * frames.hop), "wrap")  # no hop has to wrap
        self._ramp = np.arange(frames.hop, dtype=np.float32) / frames.hop

    def read(self, emitted_s: Floats, gain: Floats) -> Floats:
        """y(t) = gain(t) x(emitted(t)), from the first knot to the last. Both are linear between knots."""
        position = emitted_s * self._fine_rate_hz
        start, fraction = np.divmod(position[:-1, None], 1)
        offset = fraction.astype(np.float32) + np.diff(position).astype(np.float32)[:, None] * self._ramp
        whole = np.floor(offset)
        index = whole.astype(np.intp)
        index += (start % self._length).astype(np.intp)
        before = self._fine.take(index)
        sound = before + (offset - whole) * (self._fine[1:].take(index) - before)
        gain = gain.astype(np.float32)
        sound *= gain[:-1, None] + np.diff(gain)[:, None] * self._ramp
        return np.asarray(sound.ravel())


def gain_for_snr(snr_db: float, power: Floats, noise_power: Floats, hz: Floats, of_mean: bool = False) -> np.float32:
    """The gain that gives a sound its SNR. `power` is what it has at each of `hz`, at unit gain."""
    band = (hz >= SNR_BAND_HZ[0]) & (hz <= min(SNR_BAND_HZ[1], 0.9 * hz[-1]))
    ratio = power[band] / noise_power[band]
    mean = float(ratio.mean())
    unscaled = mean if of_mean else max(float(np.median(ratio)), mean / MOST_OVER_MEDIAN)
    return np.float32(np.sqrt(10 ** (snr_db / 10) / unscaled) if unscaled else 0)
