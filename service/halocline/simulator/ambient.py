"""Sound that is no craft: weather, animals, pingers, and what a platform and its wiring add."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import fft

from halocline.arrays import Floats
from halocline.simulator import machinery
from halocline.simulator.synthesis import (
    GRID_HZ,
    SUNK_DB,
    Beat,
    Source,
    Transients,
    coloured,
    humps_db,
    log_uniform,
    wander,
)

Range = tuple[float, float]


def wenz_db(hz: Floats, wind_m_s: float, shipping: float) -> Floats:
    """Turbulence, distant shipping (0 to 1) and wind, in dB re 1 µPa²/Hz."""
    khz = hz / 1000
    parts_db = (
        17 - 30 * np.log10(khz),
        40 + 20 * (shipping - 0.5) + 26 * np.log10(khz) - 60 * np.log10(khz + 0.03),
        50 + 7.5 * np.sqrt(wind_m_s) + 20 * np.log10(khz) - 40 * np.log10(khz + 0.4),
    )
    level_db: Floats = 10 * np.log10(sum(10 ** (part / 10) for part in parts_db))
    return level_db


def weather(rng: Generator) -> Source:
    """Wind, with breaking waves or rain."""
    level_db = wenz_db(GRID_HZ, rng.uniform(0, 18), rng.random()) + humps_db(rng, 4, rng.uniform(0, 4), (0.4, 1.5))
    if rng.random() < 0.3:  # the bubbles of raindrops ring near 14 kHz
        level_db += rng.uniform(5, 25) * np.exp(-0.5 * (np.log2(GRID_HZ / 14_000) / rng.uniform(0.5, 2.5)) ** 2)
    waves = Beat(log_uniform(rng, 0.08, 0.3), rng.uniform(0, 0.3, 2), 0.2, rng.uniform(0, 0.12))
    return Source(kind="uncertain", continuum_db=level_db, beat=waves if rng.random() < 0.5 else None)


def shrimp(rng: Generator) -> Source:
    snaps = partial(_pulses, per_s=log_uniform(rng, 3, 400), hz=log_uniform(rng, 2000, 9000), q=0.6, regular=False)
    return _over_weather(rng, snaps, (-8, 15))


def whale(rng: Generator) -> Source:
    """Song, moans, whistles, or a train of clicks or thumps as regular as a propeller."""
    sounds = (
        partial(_calls, hz=(80, 900), length_s=(0.4, 3), sweep=0.3, harmonics=8, duty=rng.uniform(0.2, 0.8)),
        partial(_calls, hz=(15, 90), length_s=(1, 18), sweep=0.04, harmonics=5, duty=rng.uniform(0.3, 0.9)),
        partial(_calls, hz=(700, 12_000), length_s=(0.2, 1.5), sweep=0.25, harmonics=5, duty=rng.uniform(0.2, 2)),
        partial(_pulses, per_s=log_uniform(rng, 0.7, 40), hz=log_uniform(rng, 1500, 15_000), q=1, regular=True),
        partial(_roars, hz=log_uniform(rng, 60, 600), length_s=log_uniform(rng, 0.5, 5)),
        partial(_pulses, per_s=log_uniform(rng, 0.5, 8), hz=log_uniform(rng, 20, 400), q=3, regular=True),
    )
    return _over_weather(rng, sounds[rng.integers(len(sounds))], (-8, 25))


def calling_whale(rng: Generator) -> Source:
    """Song with silence between its calls, and none of the weather that `whale` brings with it."""
    calls = partial(_calls, hz=(250, 900), length_s=(0.6, 3), sweep=0.2, harmonics=8, duty=rng.uniform(0.2, 0.6))
    return Source(
        kind="uncertain",
        continuum_db=np.zeros(len(GRID_HZ)),
        transients=calls,
        transients_db=SUNK_DB,
        depth_m=rng.uniform(10, 60),
        speed_kn=rng.uniform(0, 3),
    )


def fish(rng: Generator) -> Source:
    """A midshipman's steady hum, a toadfish's hoots, drumming, or a whole chorus."""
    if rng.random() < 0.3:
        hum = machinery.series(rng, rng.uniform(80, 140), int(rng.integers(2, 9)), rng.uniform(12, 38), 0)
        hum = replace(hum, over_db=hum.over_db - 2 * np.arange(len(hum.hz)), drift=log_uniform(rng, 2e-3, 1.5e-2))
        return replace(weather(rng), lines=[replace(hum, drift_s=log_uniform(rng, 0.3, 3))])
    sounds = (
        partial(_calls, hz=(100, 300), length_s=(0.2, 0.8), sweep=0.02, harmonics=7, duty=log_uniform(rng, 0.1, 8)),
        partial(
            _pulses, per_s=log_uniform(rng, 4, 60), hz=log_uniform(rng, 80, 700), q=rng.uniform(0.5, 3), regular=True
        ),
        partial(_pulses, per_s=log_uniform(rng, 5, 500), hz=log_uniform(rng, 100, 1200), q=2.5, regular=False),
    )
    return _over_weather(rng, sounds[rng.integers(len(sounds))], (-3, 25))


def bang(rng: Generator) -> Source:
    """A seal bomb, an air gun or breaking ice."""
    return _over_weather(
        rng, partial(_roars, hz=log_uniform(rng, 50, 3000), length_s=log_uniform(rng, 0.02, 0.5)), (0, 35)
    )


def pinger(rng: Generator) -> Source:
    """An echo sounder, a beacon or an active sonar."""
    if rng.random() < 0.5:
        hz = log_uniform(rng, 1000, 20_000)
        q = log_uniform(rng, 5, 200)
        return _over_weather(rng, partial(_pulses, per_s=log_uniform(rng, 0.3, 8), hz=hz, q=q, regular=True), (-5, 25))
    sweep = rng.choice([0, 0.03, 0.2])
    duty = rng.uniform(0.1, 0.6)
    pings = partial(_calls, hz=(300, 9000), length_s=(0.05, 2.5), sweep=sweep, harmonics=2, duty=duty)
    return _over_weather(rng, pings, (-8, 25))


def sonar(rng: Generator) -> Source:
    """Long pings, of tones and sweeps, one after another: a naval sonar, a modem or a tomography source."""
    pings = partial(
        _repeated,
        hz=log_uniform(rng, 150, 14_000),
        length_s=log_uniform(rng, 0.3, 10),
        notes=int(rng.integers(1, 7)),
        spread=log_uniform(rng, 0.01, 0.2),
        sweep=rng.choice([0, 0, log_uniform(rng, 0.005, 0.3)]),
        harmonics=int(rng.choice([1, 1, 2, 4])),
        duty=rng.uniform(0.15, 0.95),
    )
    return _over_weather(rng, pings, (-15, 30))


def moan(rng: Generator) -> Source:
    """Calls that hold their pitch and are repeated alike: a blue whale's, a humpback's phrase or a minke's boing."""
    hz = log_uniform(rng, 14, 2500)
    calls = partial(
        _repeated,
        hz=hz,
        length_s=log_uniform(rng, 0.5, 20 if hz < 120 else 5),
        notes=int(rng.integers(1, 4)),
        spread=log_uniform(rng, 0.01, 0.4),
        sweep=log_uniform(rng, 0.003, 0.08),
        harmonics=round(log_uniform(rng, 2, 16)),
        duty=rng.uniform(0.25, 0.9),
    )
    return _over_weather(rng, calls, (-10, 30))


def hum(rng: Generator) -> Source:
    """Mains pick-up, or a recorder's calibration tone."""
    if rng.random() < 0.2:
        hz = rng.choice([250, 440, 1000, log_uniform(rng, 30, 20_000), log_uniform(rng, 30, 4000)])
        return replace(weather(rng), lines=[machinery.series(rng, hz, 1, rng.uniform(10, 60), 0)])
    return replace(weather(rng), lines=[machinery.mains(rng, rng.uniform(10, 45), round(log_uniform(rng, 1, 70)))])


def self_noise(rng: Generator) -> Source:
    """Flow over the hydrophone and a strumming cable, with a glider's pump or the knocks of its rudder."""
    pump = partial(_calls, hz=(60, 700), length_s=(0.8, 4), sweep=0.05, harmonics=20, duty=rng.uniform(0.2, 0.7))
    knocks = partial(_pulses, per_s=log_uniform(rng, 0.3, 4), hz=log_uniform(rng, 100, 3000), q=8, regular=False)
    source = _over_weather(rng, pump if rng.random() < 0.5 else knocks, (-5, 20))
    flow_db = 10 * np.log10(1 + (log_uniform(rng, 30, 400) / GRID_HZ) ** rng.uniform(2, 4))
    strum = machinery.series(rng, log_uniform(rng, 4, 30), int(rng.integers(1, 4)), rng.uniform(0, 20), 0.02)
    return replace(source, continuum_db=source.continuum_db + flow_db, lines=[strum])


def _over_weather(rng: Generator, transients: Transients, over_db: Range) -> Source:
    return replace(weather(rng), transients=transients, transients_db=rng.uniform(*over_db))


def _pulses(rng: Generator, rate_hz: int, count: int, per_s: float, hz: float, q: float, regular: bool) -> Floats:
    """Impulses that ring at `hz`: in bouts at an even pace, or each at a random moment."""
    seconds = count / rate_hz
    number = max(4, round(per_s * seconds))
    if regular:
        gaps = np.exp(log_uniform(rng, 0.001, 0.2) * wander(rng, number, number / rng.uniform(1, 20))[0]) / per_s
        times_s = np.cumsum(gaps) - rng.random() / per_s
        heights = (wander(rng, number, seconds / 3)[0] + rng.uniform(-0.3, 2)).clip(0, 1)
    else:
        times_s = rng.uniform(0, seconds, number)
        heights = rng.lognormal(0, 1, number)
    inside = (times_s >= 0) & (times_s < seconds)
    train = np.bincount((times_s[inside] * rate_hz).astype(int), heights[inside], count)[:count].astype(np.float32)
    ratio = (fft.rfftfreq(count, 1 / rate_hz) / hz).astype(np.float32)
    pulses: Floats = fft.irfft(fft.rfft(train) * (1j * ratio / (q * (1 - ratio**2) + 1j * ratio)) ** 2, count)
    return pulses


def _roars(rng: Generator, rate_hz: int, count: int, hz: float, length_s: float) -> Floats:
    """A few bursts of rough noise about `hz`, each dying away."""
    shape_db = humps_db(rng, 80, rng.uniform(0, 5), (0.02, 0.15)) - rng.uniform(4, 12) * abs(np.log2(GRID_HZ / hz))
    ages = (np.arange(count, dtype=np.float32) - rng.integers(count, size=(1 + count // rate_hz // 6, 1))) % count
    envelope = np.exp(-np.minimum(ages * (3 / length_s / rate_hz), 30)).sum(axis=0, dtype=np.float32)
    roars: Floats = coloured(rng, shape_db, rate_hz, count) * envelope
    return roars


def _calls(
    rng: Generator, rate_hz: int, count: int, hz: Range, length_s: Range, sweep: float, harmonics: int, duty: float
) -> Floats:
    """Calls that glide in pitch, with their reverberation. `duty` of them sound at once, on average."""
    sound = np.zeros(count, np.float32)
    pitch_hz = log_uniform(rng, *hz)
    usual_s = log_uniform(rng, *length_s)
    weights = rng.lognormal(0, 0.7, rng.integers(1, harmonics + 1))
    weights /= np.arange(1, len(weights) + 1) ** rng.uniform(0.3, 2)
    for _ in range(max(1, round(duty * count / rate_hz / usual_s))):
        length = min(int(usual_s * rng.uniform(0.7, 1.3) * rate_hz), count)
        along = np.linspace(-1, 1, length, dtype=np.float32)
        offset, slope, bend = (sweep * rng.normal(0, 0.7, 3)).tolist()
        glide_hz = pitch_hz * np.exp(offset + slope * along + bend * along**2)
        phase = (2 * np.pi * (np.cumsum(glide_hz, dtype=float) / rate_hz % 1)).astype(np.float32)
        envelope = np.minimum(8 * (1 - abs(along)), 1) * rng.lognormal(0, 0.5)
        start = rng.integers(count - length + 1)
        for order, weight in enumerate(weights.tolist(), 1):
            sound[start : start + length] += (
                weight * envelope * np.sin(order * phase) * (order * glide_hz < rate_hz / 2)
            )
    return _reverberant(rng, sound, rate_hz)


def _repeated(
    rng: Generator,
    rate_hz: int,
    count: int,
    hz: float,
    length_s: float,
    notes: int,
    spread: float,
    sweep: float,
    harmonics: int,
    duty: float,
) -> Floats:
    """A phrase of `notes` about `hz`, which lasts `length_s` and sounds for a share `duty` of the time."""
    time_s = np.arange(count, dtype=np.float32) / rate_hz + rng.uniform(0, length_s)
    note, along = np.divmod(time_s % (length_s / duty) * (notes / length_s), 1)
    pitches = np.exp(spread * rng.normal(size=notes) + np.log(hz)).astype(np.float32)
    slopes = (sweep * rng.normal(size=notes)).astype(np.float32)
    sounding = np.flatnonzero(note < notes)
    note, along = note[sounding].astype(int), along[sounding]
    glide_hz = pitches[note] * np.exp(slopes[note] * (along - 0.5))
    phase = (2 * np.pi * (np.cumsum(glide_hz, dtype=float) / rate_hz % 1)).astype(np.float32)
    weights = rng.lognormal(0, 0.8, harmonics) / np.arange(1, harmonics + 1) ** rng.uniform(0.3, 2.5)
    orders = enumerate(weights.tolist(), 1)
    wave = sum(weight * np.sin(order * phase) * (order * glide_hz < rate_hz / 2) for order, weight in orders)
    sound = np.zeros(count, np.float32)
    sound[sounding] = wave * np.minimum(log_uniform(rng, 4, 40) * np.minimum(along, 1 - along), 1)
    return _reverberant(rng, sound, rate_hz, longest_s=2)


def _reverberant(rng: Generator, sound: Floats, rate_hz: int, longest_s: float = 0.3) -> Floats:
    count = len(sound)
    tail = coloured(rng, np.zeros(len(GRID_HZ)), rate_hz, count)
    tail *= np.exp(-np.minimum(np.arange(count, dtype=np.float32) / (rate_hz * log_uniform(rng, 0.02, longest_s)), 30))
    tail *= log_uniform(rng, 0.05, 1) / np.linalg.norm(tail)
    echoed: Floats = fft.irfft(fft.rfft(sound) * (1 + fft.rfft(tail)), count)
    return echoed
