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
from halocline_models.echo.data import Record, clipped

SAMPLE = 120
"""So many records are looked at."""
BINS = 256
WINDOW_MARGIN = 1.4
SHORTEST_S = 0.01
SHARPER = 2.0
"""A sweep that was found is used if matching it raises the typical peak by this factor."""


def survey(records: Sequence[Record], ping: Ping | None, size: Settings) -> tuple[Settings, Ping | None]:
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


def _band(records: Sequence[Record], rate_hz: float) -> tuple[float, float]:
    """Where the sound comes and goes, as steady noise of any colour does not. The whole band, if it does so nowhere."""
    step_hz = rate_hz / 2 / BINS
    powers, burstiness = np.zeros((2, BINS - 3))
    for record in records:
        size = round(record.rate_hz / step_hz)
        padded = np.pad(record.samples / record.samples.std(), (0, max(size - len(record.samples), 0)))
        frames = sliding_window_view(padded, size)[:: size // 2] * np.hanning(size)
        power = abs(fft.rfft(frames)[:, 2 : BINS - 1]) ** 2 + 1e-12
        powers += power.mean(axis=0)
        burstiness += np.log((power**2).mean(axis=0) / power.mean(axis=0) ** 2 / 2) / len(records)  # 0 for noise
    scatter = float(np.median(abs(np.diff(burstiness))))
    bursts = burstiness > max(6 * scatter, burstiness.max() / 10)
    passing = powers * bursts * -np.expm1(-burstiness)
    inside = np.flatnonzero(passing > passing.max() / 30) + 2
    if len(inside) < 2:
        return 0.0, rate_hz / 2
    return (inside[0] - 1) * step_hz, (inside[-1] + 1) * step_hz


def _found_sweep(records: Sequence[Record], whole: Settings, rate_hz: float) -> Ping | None:
    """In a linear sweep, every highlight's upper frequencies come one and the same time after its lower ones.

    So the envelopes of the two halves of the band are alike at that lag, which is half the ping's length.
    """
    likeness = np.zeros(2 * whole.length)
    for record in records:
        heard = clipped(record, whole, None)
        spectrum = fft.fft(heard, len(likeness))
        half = round(whole.width_hz / 2 / whole.rate_hz * len(spectrum))
        lags = abs(fft.ifft(spectrum[:half] * spectrum[-half:].conj(), len(likeness))) ** 2
        likeness += lags / max(lags.mean(), 1e-30)
    cell = whole.rate_hz / whole.width_hz
    likeness = ndimage.gaussian_filter1d(likeness, 4 * cell, mode="wrap")
    likeness -= ndimage.uniform_filter1d(likeness, round(400 * cell), mode="wrap")
    duration_s = 2 * fft.fftfreq(len(likeness), whole.rate_hz / len(likeness))[likeness.argmax()]
    if not 20 / whole.width_hz < abs(duration_s) <= WINDOW_MARGIN * whole.window_s:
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
        clear = np.flatnonzero(power > max(25, power.max() / 300))
    else:
        smooth = ndimage.uniform_filter1d(power, len(power) // 50)
        cells = whole.width_hz * whole.window_s / 50
        clear = np.flatnonzero(smooth > max(1 + 6 / math.sqrt(cells), smooth.max() / 100))
    return float(np.ptp(clear)) / whole.rate_hz if len(clear) else 0.0
