"""What a folder of echoes tells of its sonar: the band, the sweep if it is linear, and how long an echo lasts.

It reads no labels, and is given only the echoes that are learnt from.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from halocline.arrays import Floats
from halocline.sonar.matched_filter import Ping, Settings, band_of, sweep
from halocline_models.echo.data import EchoRecord, clipped

SAMPLE = 120
"""So many records are looked at."""
BINS = 256
WINDOW_MARGIN = 1.4
SHORTEST_S = 0.01
CLEAR_POWER = 25
"""Over the noise's mean, a matched filter's output that noise alone does not reach: the chance is e^-25 a cell."""
CLEAR_SDS = 6
"""A smoothed level stands clear of the noise at this many of its deviations."""
LEAST_TIME_BANDWIDTH = 20
"""A sweep with a smaller product gains too little from matching to be told from a plain pulse."""
SHARPER = 2.0
"""A sweep that was found is used if matching it raises the typical peak by this factor."""


def estimate(records: Sequence[EchoRecord], ping: Ping | None, size: Settings) -> tuple[Settings, Ping | None]:
    """Settings with the rows and columns of `size`, and the ping to match: the one given, one found, or none."""
    rate_hz = min(record.rate_hz for record in records)
    records = records[:: math.ceil(len(records) / SAMPLE)]
    low_hz, high_hz = band_of(*ping) if ping else _band(records, rate_hz)
    whole_s = max(float(np.quantile([len(each.samples) / each.rate_hz for each in records], 0.9)), SHORTEST_S)
    whole = replace(size, band_hz=(round(low_hz), int(min(high_hz, rate_hz / 2))), window_s=round(whole_s, 4))
    ping = ping or _found_sweep(records, whole, rate_hz)
    extents = [_extent(abs(clipped(each, whole, ping)) ** 2, whole, ping is not None) for each in records]
    window_s = WINDOW_MARGIN * float(np.quantile([each for each in extents if each] or [whole_s], 0.95))
    return replace(whole, window_s=round(min(max(window_s, SHORTEST_S), whole_s), 4)), ping


def _band(records: Sequence[EchoRecord], rate_hz: float) -> tuple[float, float]:
    """Where the sound comes and goes, as steady noise of any colour does not. The whole band, if it does so nowhere."""
    step_hz = rate_hz / 2 / BINS
    powers, burstiness = np.zeros((2, BINS - 3))
    for record in records:
        size = round(record.rate_hz / step_hz)
        padded = np.pad(record.samples / record.samples.std(), (0, max(size - len(record.samples), 0)))
        frames = sliding_window_view(padded, size)[:: size // 2] * np.hanning(size)
        power = abs(fft.rfft(frames)[:, 2 : BINS - 1]) ** 2 + 1e-12
        powers += power.mean(axis=0)
        # Spectral kurtosis, E[P²] / E[P]², is 2 for steady Gaussian noise, and more for sound that comes and goes.
        kurtosis = (power**2).mean(axis=0) / power.mean(axis=0) ** 2
        burstiness += np.log(kurtosis / 2) / len(records)
    scatter = float(np.median(abs(np.diff(burstiness))))
    bursts = burstiness > max(CLEAR_SDS * scatter, burstiness.max() / 10)
    passing = powers * bursts * -np.expm1(-burstiness)
    inside = np.flatnonzero(passing > passing.max() / 30) + 2
    if len(inside) < 2:
        return 0.0, rate_hz / 2
    return (inside[0] - 1) * step_hz, (inside[-1] + 1) * step_hz


def _found_sweep(records: Sequence[EchoRecord], whole: Settings, rate_hz: float) -> Ping | None:
    """In a linear sweep, every highlight's upper frequencies come one and the same time after its lower ones.

    So the envelopes of the two halves of the band are alike at that lag, which is half the ping's length.
    """
    correlation = np.zeros(2 * whole.length)
    for record in records:
        received = clipped(record, whole, None)
        spectrum = fft.fft(received, len(correlation))
        half = round(whole.width_hz / 2 / whole.rate_hz * len(spectrum))
        # The cross-correlation of the upper half of the band with the lower, by way of their spectra.
        lags = abs(fft.ifft(spectrum[:half] * spectrum[-half:].conj(), len(correlation))) ** 2
        correlation += lags / max(lags.mean(), 1e-30)
    cell = whole.rate_hz / whole.width_hz
    correlation = ndimage.gaussian_filter1d(correlation, 4 * cell, mode="wrap")
    correlation -= ndimage.uniform_filter1d(correlation, round(400 * cell), mode="wrap")
    duration_s = 2 * fft.fftfreq(len(correlation), whole.rate_hz / len(correlation))[correlation.argmax()]
    if not LEAST_TIME_BANDWIDTH / whole.width_hz < abs(duration_s) <= WINDOW_MARGIN * whole.window_s:
        return None
    from_hz, to_hz = sorted(whole.band_hz, reverse=bool(duration_s < 0))
    ping = Ping(sweep(from_hz, to_hz, abs(duration_s), rate_hz), rate_hz)
    tried = slice(None, None, max(len(records) // 20, 1))
    clips = (
        [clipped(each, whole, ping) for each in records[tried]],
        [clipped(each, whole, None) for each in records[tried]],
    )
    matched, raw = (np.median([np.max(abs(each) ** 2) / np.mean(abs(each) ** 2) for each in some]) for some in clips)
    return ping if matched > SHARPER * raw else None


def _extent(power: Floats, whole: Settings, matched: bool) -> float:
    """Seconds from the first to the last of what stands clear of the noise. It is 0 if nothing does."""
    if matched:
        clear = np.flatnonzero(power > max(CLEAR_POWER, power.max() / 300))
    else:
        smooth = ndimage.uniform_filter1d(power, len(power) // 50)
        cells = whole.width_hz * whole.window_s / 50
        clear = np.flatnonzero(smooth > max(1 + CLEAR_SDS / math.sqrt(cells), smooth.max() / 100))
    return float(np.ptp(clear)) / whole.rate_hz if len(clear) else 0.0
