"""The band that a recording really has, which is less than its sample rate says once it is upsampled or compressed."""

import numpy as np

from halocline.arrays import Floats

USUAL_RATES_HZ = (2000, 4000, 6000, 8000, 10_000, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
FRAME_S = 0.05
KEPT = (0.6, 0.85)
"""The shares of a Nyquist frequency between which every resampler leaves the sound alone."""
EMPTIED = (1.17, 1.6)
"""Between these even a short filter leaves nothing. Higher up lie its images of loud, low sound."""
CLIFF = 10 ** (30 / 10)
"""Nothing in the sea falls this steeply and stays down."""
EDGE = 30
"""The band is taken to end where the power has fallen by this factor, which is 15 dB."""
IMAGE = 10 ** (-50 / 10)
"""The most that a resampler repeats of the loudest sound, above its band."""


def true_rate_hz(sound: Floats, rate_hz: float) -> float:
    """The usual rate whose anti-alias filter shows in a few seconds of `sound`, or else `rate_hz`."""
    size = round(FRAME_S * rate_hz)
    frames = sound[: len(sound) // size * size].reshape(-1, size)
    frames = frames[frames.any(axis=1)]
    if not len(frames):
        return rate_hz
    power = abs(np.fft.rfft(frames * np.blackman(size))) ** 2
    usual = np.median(power, axis=0)
    hz = np.fft.rfftfreq(size, 1 / rate_hz)
    cut_hz = [lower_hz for lower_hz in USUAL_RATES_HZ if _is_cut(usual, hz / (lower_hz / 2))]
    if not cut_hz:
        return rate_hz
    # Neighbouring rates may all fit: take the one whose band ends nearest to the measured edge.
    share = hz / (cut_hz[0] / 2)
    edge_hz = hz[(usual > _kept(usual, share) / EDGE) & (share < EMPTIED[0])].max()
    return min(cut_hz, key=lambda lower_hz: abs(lower_hz / 2 - edge_hz))


def _is_cut(power: Floats, share: Floats) -> bool:
    """Whether the spectrum ends where `share` is 1. A tone beyond that shows that it does not."""
    if share[-1] <= EMPTIED[0]:
        return False
    kept = _kept(power, share)
    beyond = share > EMPTIED[0]
    emptied = kept > CLIFF * np.quantile(power[beyond & (share < EMPTIED[1])], 0.9)
    return bool(emptied and power[beyond].max() < max(kept, IMAGE * power[~beyond].max()))


def _kept(power: Floats, share: Floats) -> float:
    return float(np.median(power[(share > KEPT[0]) & (share < KEPT[1])]))
