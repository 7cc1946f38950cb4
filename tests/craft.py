"""Craft as lists of tones, at any speed: as line spectra, and as sound."""

from datetime import UTC, datetime

import numpy as np

from halocline.events import LineSpectrum
from halocline.library.file import Library
from halocline.library.learning import signature
from live import VEHICLE, scan

SITE = {137.3: 12, 411.9: 15, 893.1: 11, 1733.7: 13}
HUM = {50.0: 25, 150.0: 20, 250.0: 14, 350.0: 12}


def auv(speed=1.0, doppler=1.0, carrier_hz=2450.0, shaft_hz=21.3):
    """Each tone's level by its frequency: a motor's whine, a drive whose carrier stays, and a pump."""
    whine = {7 * order * shaft_hz * speed: db for order, db in ((1, 22), (2, 14), (3, 18))}
    drive = {carrier_hz + 4 * side * shaft_hz * speed: db for side, db in enumerate((12, 19, 27, 20, 13), -2)}
    return {hz * doppler: db for hz, db in (whine | drive | {carrier_hz * 0.297: 15}).items()}


def spectrum(tones, gain_db=0):
    heard = {hz: db + gain_db for hz, db in tones.items() if db + gain_db > 3}
    return LineSpectrum(
        band_hz=3600, peaks_hz=tuple(heard), levels_db=tuple(heard.values()), errors_hz=(0.2,) * len(heard)
    )


def library(**craft):
    held = Library()
    for name, tones in craft.items():
        held.add(name, signature([spectrum(tones)], "test", datetime(2026, 6, 1, tzinfo=UTC)))
    return held


def scans(tones, seconds, first=0, track="auv"):
    """Of a vehicle, as `listen` sends them."""
    each = [scan(first + second, **{track: (200.0, VEHICLE)}) for second in range(seconds)]
    for one in each:
        one.observations[0].spectrum = None if one.time % 4 else spectrum(tones)
    return each


def sound(tones, seconds, rng, rate_hz=8000):
    """In white noise, over which each tone stands by its level in 1 Hz."""
    time = np.arange(seconds * rate_hz) / rate_hz
    waves = (10 ** (db / 20) * np.sin(2 * np.pi * (hz * time + rng.random())) for hz, db in tones.items())
    return ((rng.standard_normal(len(time)) + 2 / rate_hz**0.5 * sum(waves)) / 50).astype(np.float32)
