"""From an active sonar's record to the echo alone: matched filtering over Doppler, and clipping."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy  # which loads `fft` at the first echo
import soxr

from halocline.arrays import Complexes, Floats
from halocline.errors import InputError

SOUND_SPEED_M_S = 1500.0
LONGEST_S = 2.0
"""Of a record: 1,500 m of range around one detection."""
FASTEST_M_S = 12.0
"""Closing and opening speeds up to this are searched."""
SPEED_STEP_M_S = 1200.0
"""Over the ping's time-bandwidth product, the step between speeds. Half a step off loses 0.6 dB."""
MAX_SPEEDS = 129
BAND_SHARE = 0.7
"""A ping must fill this share of the band that a model reads."""
DEPTH = 1e-4
"""The background is taken to be no lower than this share of the peak, so that clean data looks like very good data."""
NOTABLE = 5.0
CERTAIN = 11.0
"""Powers over the background. Noise passes the first in one cell of 150, and the second in one of 60,000."""
HIGHLIGHT_SPAN = 300
"""A highlight is at most this many times weaker than the peak (25 dB), which leaves out far range side lobes."""


@dataclass(frozen=True)
class Settings:
    """All that decides what a model sees. A model carries its own."""

    band_hz: tuple[float, float] = (15_000.0, 35_000.0)
    window_s: float = 0.0853
    """The length of a clip. This is 64 m of range, whatever the target, so that its length gives nothing away."""
    rows: int = 32
    columns: int = 128

    @property
    def width_hz(self) -> float:
        return self.band_hz[1] - self.band_hz[0]

    @property
    def length(self) -> int:
        """Samples in a clip: a whole number for each pixel, at no less than twice the band as the SPWVD needs."""
        pixels = self.rows * self.columns
        return pixels * math.ceil(2 * self.width_hz * self.window_s / pixels)

    @property
    def rate_hz(self) -> float:
        return self.length / self.window_s


class Clip(NamedTuple):
    signal: Complexes
    """Analytic, with the middle of the band moved to 0 Hz, and scaled so that the background has unit power."""
    closing_m_s: float | None
    """The speed at which the echo is sharpest. None without a ping."""


class Ping(NamedTuple):
    samples: Floats
    rate_hz: float

    def at(self, rate_hz: float) -> Floats:
        samples: Floats = (
            self.samples if rate_hz == self.rate_hz else soxr.resample(self.samples, self.rate_hz, rate_hz)
        )
        return samples


def sweep(from_hz: float, to_hz: float, duration_s: float, rate_hz: float) -> Floats:
    """A linear frequency-modulated ping."""
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    return np.sin(2 * np.pi * time_s * (from_hz + (to_hz - from_hz) * time_s / (2 * duration_s))).astype(np.float32)


def clip(samples: Floats, rate_hz: float, ping: Floats | None, settings: Settings) -> Clip:
    """Takes one channel at any rate and gain. Raises InputError for one that cannot be read with these settings."""
    samples = _checked("echo", samples, rate_hz)
    if rate_hz < 2 * settings.band_hz[1]:
        raise InputError(
            f"the echo is sampled at {rate_hz:,.0f} Hz, too low for a band up to {settings.band_hz[1]:,.0f} Hz"
        )
    ping = _checked("ping", ping, rate_hz) if ping is not None else None
    window = math.ceil(settings.window_s * rate_hz)
    # The matched filter is circular, so that its noise is even. Without one, silence keeps the two ends apart.
    least = len(samples) + window if ping is None else max(len(samples), len(ping), window)
    size = scipy.fft.next_fast_len(least, real=True)
    first, last = (round(hz * size / rate_hz) for hz in settings.band_hz)
    spectrum = scipy.fft.rfft(samples, size)[first:last]
    closing_m_s = None
    if ping is not None:
        speeds_m_s, filters = _filters(ping.tobytes(), rate_hz, size, first, last)
        best = _sharpest(spectrum * filters, settings.window_s * rate_hz / size)
        spectrum = spectrum * filters[best]
        closing_m_s = float(speeds_m_s[best])

    padded = np.zeros(round(size / rate_hz * settings.rate_hz), np.complex64)
    padded[: len(spectrum)] = spectrum
    signal = scipy.fft.ifft(np.roll(padded, -(len(spectrum) // 2)))
    power = abs(signal[: math.ceil(len(signal) * len(samples) / size)]) ** 2
    background = _background(power)
    centre = (_strongest_stretch if ping is None else _amid_highlights)(power / background, settings.length)
    taken = signal.take(np.arange(settings.length) + centre - settings.length // 2, mode="wrap")
    return Clip(taken / np.float32(math.sqrt(background)), closing_m_s)


def _checked(name: str, samples: Floats, rate_hz: float) -> Floats:
    if len(samples) > LONGEST_S * rate_hz:
        raise InputError(f"the {name} lasts {len(samples) / rate_hz:.1f} s, and the limit is {LONGEST_S:g} s")
    peak = abs(samples).max(initial=0)
    if not np.isfinite(peak):
        raise InputError(f"the {name} holds samples that are not numbers")
    if not peak or not np.ptp(samples / peak):
        raise InputError(f"the {name} is silent")
    scaled: Floats = (samples / peak).astype(np.float32)
    scaled -= scaled.mean()
    return scaled


@lru_cache(maxsize=4)
def _filters(ping: bytes, rate_hz: float, size: int, first: int, last: int) -> tuple[Floats, Complexes]:
    """Speeds, and for each the matched filter on the bins from `first` to `last`. Doppler stretches the spectrum."""
    sent = np.frombuffer(ping, np.float32)
    fine = scipy.fft.next_fast_len(8 * len(sent), real=True)  # about its middle, the phase then turns slowly enough
    spectrum = scipy.fft.rfft(np.roll(np.pad(sent, (0, fine - len(sent))), -(len(sent) // 2)))
    fine_hz = scipy.fft.rfftfreq(fine, 1 / rate_hz)
    hz = np.arange(first, last) * rate_hz / size

    low_hz, high_hz = band_of(sent, rate_hz)
    if min(high_hz, hz[-1]) - max(low_hz, hz[0]) < BAND_SHARE * (hz[-1] - hz[0]):
        raise InputError(
            f"the ping spans {low_hz:,.0f} to {high_hz:,.0f} Hz, but the model reads {hz[0]:,.0f} to {hz[-1]:,.0f} Hz"
        )
    steps = math.ceil(FASTEST_M_S / SPEED_STEP_M_S * (hz[-1] - hz[0]) * len(sent) / rate_hz)
    speeds_m_s = np.linspace(-FASTEST_M_S, FASTEST_M_S, min(2 * steps + 1, MAX_SPEEDS))
    # Two-way Doppler: the echo at f was sent at f (c - v) / (c + v). The matched filter is its conjugate.
    stretches = (SOUND_SPEED_M_S - speeds_m_s) / (SOUND_SPEED_M_S + speeds_m_s)
    return speeds_m_s, np.array([np.interp(hz * each, fine_hz, spectrum).conj() for each in stretches], np.complex64)


def band_of(ping: Floats, rate_hz: float) -> tuple[float, float]:
    """The band that holds all but a hundredth of a ping's energy."""
    energy = np.cumsum(abs(scipy.fft.rfft(ping - ping.mean())) ** 2, dtype=float)
    low, high = np.searchsorted(energy, np.array([0.005, 0.995]) * energy[-1]) * rate_hz / len(ping)
    return float(low), float(high)


def _background(power: Floats) -> float:
    """The mean power of the noise, from its median, which highlights hardly move."""
    return max(float(np.median(power[::3])) / math.log(2), DEPTH * float(power.max()), 1e-30)


def _sharpest(spectra: Complexes, window_share: float) -> int:
    """The row in which the most stands out of the noise within one window."""
    blocks = scipy.fft.next_fast_len(round(4 / window_share))
    signals = scipy.fft.ifft(spectra, blocks * scipy.fft.next_fast_len(math.ceil(1.3 * spectra.shape[1] / blocks)))
    power = signals.real**2 + signals.imag**2
    excess = np.maximum(power / np.float32(_background(power[len(power) // 2])) - NOTABLE, 0) ** 2
    sums = excess.reshape(len(power), blocks, -1).sum(axis=2)
    return int(np.sum([np.roll(sums, shift, axis=1) for shift in range(4)], axis=0).max(axis=1).argmax())


def _amid_highlights(power: Floats, length: int) -> int:
    """Halfway between the first and the last sure highlight near the strongest."""
    peak = int(power.argmax())
    reach = length * 4 // 5
    near = np.arange(peak - reach, peak + reach)
    sure = near[power.take(near, mode="wrap") > max(CERTAIN, power[peak] / HIGHLIGHT_SPAN)]
    return int(sure[0] + sure[-1]) // 2 if len(sure) else peak


def _strongest_stretch(power: Floats, length: int) -> int:
    """The middle of the energy that stands over the background, which an echo that is not compressed spreads out."""
    step = max(length // 128, 1)
    excess = np.add.reduceat(power - 1, np.arange(0, len(power), step))
    return step * int(np.convolve(excess, 1 - np.linspace(-1, 1, 129) ** 2)[64:-64].argmax())
