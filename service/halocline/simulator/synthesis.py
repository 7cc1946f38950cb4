"""Turns a description of a sound into samples: a continuum, lines that stand on it, and a propeller's beat.

Sound is built in the frequency domain, so nothing aliases at any rate and a clip loops with no click.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import fft

from halocline.arrays import Bools, Complexes, Floats
from halocline.picture import Label

GRID_HZ: Floats = np.geomspace(2, 48_000, 400)
"""Where a continuum is tabulated: fine enough for a hull resonance."""

SNR_BAND_HZ = (300, 3000)
"""A signal-to-noise ratio compares median spectrum levels over this band, so tones stand above it."""

BEAT_RATE_HZ = 2000
"""How finely a modulation is drawn: several points for each pass of the fastest blade."""

SUNK_DB = 60
"""Lines stand on a continuum. To have them alone, it is put this far down."""

Transients = Callable[[Generator, int, int], Floats]
"""Makes calls, clicks or pings from a generator, a rate and a number of samples, at any level."""


@dataclass(frozen=True)
class Lines:
    """Tones of one machine, which rise and fall together with its speed."""

    hz: Floats
    over_db: Floats
    """Each tone's power over that of the continuum in 1 Hz."""
    drift: float = 0.0
    """The standard deviation of the machine's speed, as a share of it."""
    drift_s: float = 5.0
    fading_db: float = 1.0
    throb_hz: float = 0.0
    """The tones swell at this rate, as a singing propeller does once a turn."""
    fixed_hz: Floats | float = 0.0
    """The part of each frequency that does not follow the speed: a drive's carrier comes from a crystal."""

    def only(self, kept: Bools) -> "Lines":
        fixed_hz = np.broadcast_to(self.fixed_hz, self.hz.shape)
        return replace(self, hz=self.hz[kept], over_db=self.over_db[kept], fixed_hz=fixed_hz[kept])

    def raised(self, by_db: Floats | float) -> "Lines":
        return replace(self, over_db=self.over_db + by_db)


@dataclass(frozen=True)
class Beat:
    """How cavitation noise swells as each blade passes through the wake. No two blades are alike."""

    shaft_hz: float
    depths: Floats
    """Depth of modulation at 1, 2, 3... times the shaft rate."""
    drift: float
    crackle: float
    """The standard deviation of the log of the amplitude, from bubbles that collapse in bursts."""


@dataclass(frozen=True, kw_only=True)
class Source:
    """One thing that sounds, with its truth."""

    kind: Label
    continuum_db: Floats
    """Spectrum level on GRID_HZ, in dB re 1 µPa²/Hz: at 1 m for a craft, and as received for the sea's own sound."""
    lines: Sequence[Lines] = ()
    beat: Beat | None = None
    transients: Transients | None = None
    transients_db: float = 0.0
    """Their power over that of the continuum within SNR_BAND_HZ."""
    shaft_hz: float | None = None
    blades: int | None = None
    depth_m: float = 5.0
    speed_kn: float = 0.0
    length_m: float | None = None

    @property
    def cavitating(self) -> bool:
        return self.kind == "surface" and self.beat is not None

    @property
    def level_db(self) -> float:
        return median_db(self.continuum_db)

    def lines_alone(self, under_hz: float = np.inf) -> "Source":
        kept = [(lines, lines.hz < under_hz) for lines in self.lines]
        raised = [lines.only(low).raised(SUNK_DB) for lines, low in kept]
        return Source(kind=self.kind, continuum_db=self.continuum_db - SUNK_DB, lines=raised)

    def sound(self, rate_hz: int, seconds: float, rng: Generator) -> Floats:
        """Pressure in µPa, as float32. Each call gives another stretch of the same source."""
        count = round(seconds * rate_hz)
        sound = coloured(rng, self.continuum_db, rate_hz, count)
        if self.beat:
            sound *= _swell(rng, self.beat, rate_hz, count)
        if self.lines:
            spectrum = np.zeros(count // 2 + 1, np.complex64)
            for lines in self.lines:
                _add_lines(rng, spectrum, lines, self.continuum_db, count / rate_hz)
            sound += fft.irfft(spectrum, count, norm="forward")
        if self.transients:
            events = self.transients(rng, rate_hz, count)
            power = 10 ** ((self.level_db + self.transients_db) / 10) * np.ptp(SNR_BAND_HZ)
            sound += events * np.float32(np.sqrt(power) / (events.std() or 1))
        return sound


def median_db(level_db: Floats) -> float:
    """The median over SNR_BAND_HZ of a level on GRID_HZ."""
    return float(np.median(np.interp(np.linspace(*SNR_BAND_HZ), GRID_HZ, level_db)))


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def humps_db(rng: Generator, count: int, height_db: float, octaves: tuple[float, float]) -> Floats:
    """Resonances and dips on GRID_HZ, of random place, sign and width."""
    centres = rng.uniform(np.log2(15), np.log2(20_000), (count, 1))
    shapes = np.exp(-0.5 * ((np.log2(GRID_HZ) - centres) / rng.uniform(*octaves, (count, 1))) ** 2)
    return rng.normal(0, height_db, count) @ shapes


def gains(level_db: Floats, rate_hz: int, count: int) -> Floats:
    """A level on GRID_HZ, as an amplitude for each bin of the real FFT of `count` samples."""
    bins, run = count // 2 + 1, max(count // rate_hz, 1)  # the bins within 1 Hz share a gain, which is quicker
    hz = (np.arange(0, bins, run) + run / 2) * (rate_hz / count)
    return np.repeat(np.interp(hz, GRID_HZ, 10 ** (level_db / 20)).astype(np.float32), run)[:bins]


def coloured(rng: Generator, level_db: Floats, rate_hz: int, count: int) -> Floats:
    """Gaussian noise with the given spectrum level."""
    white = rng.standard_normal(2 * (count // 2 + 1), np.float32).view(np.complex64)
    white[0] = 0
    noise: Floats = fft.irfft(white * gains(level_db + 10 * np.log10(rate_hz / 4), rate_hz, count), count, norm="ortho")
    return noise


def wander(rng: Generator, count: int, turns: float, rows: int = 1) -> Floats:
    """Smooth random curves of zero mean and unit variance, shape (rows, count), that turn about `turns` times."""
    terms = max(1, min(int(2 * turns) + 1, count // 2 - 1))
    weights = np.exp(-0.5 * (np.arange(terms) / max(turns, 0.5)) ** 2)
    spectrum = np.zeros((rows, terms + 1), np.complex64)
    spectrum[:, 1:] = rng.standard_normal((rows, 2 * terms)).view(complex) * weights / (2 * np.linalg.norm(weights))
    curves: Floats = fft.irfft(spectrum, count, norm="forward")
    return curves


def _swell(rng: Generator, beat: Beat, rate_hz: int, count: int) -> Floats:
    seconds = count / rate_hz
    points = int(np.ceil(seconds * BEAT_RATE_HZ))
    turns = (
        np.cumsum(1.0 + beat.drift * wander(rng, points, seconds / 10)[0], dtype=float) * beat.shaft_hz / BEAT_RATE_HZ
    )
    phases = np.exp(2j * np.pi * rng.random(len(beat.depths)))
    one_turn = fft.irfft(np.r_[1, beat.depths * phases / 2], 1024, norm="forward").clip(0.05)
    swell = one_turn[(turns * 1024).astype(int) % 1024]
    swell *= np.exp(beat.crackle * wander(rng, points, seconds * log_uniform(rng, 3, 200))[0])
    swell /= np.sqrt(np.mean(swell**2))
    return np.asarray(np.interp(np.arange(count) * (BEAT_RATE_HZ / rate_hz), np.arange(points), swell), np.float32)


def _add_lines(rng: Generator, spectrum: Complexes, lines: Lines, continuum_db: Floats, seconds: float) -> None:
    """Draws each tone at baseband, where a few dozen samples a second hold it, and moves it to its place."""
    lines = lines.only((lines.hz > 0) & (lines.hz * seconds < len(spectrum)))
    hz = lines.hz
    if not len(hz):
        return
    moving_hz = hz - lines.fixed_hz
    width_hz = min(8 + 8 * lines.drift * abs(moving_hz).max() + 10 * lines.throb_hz, 512)
    points = fft.next_fast_len(int(width_hz * seconds) + 4)
    time = np.arange(points) * (seconds / points)
    lead_s = np.cumsum(wander(rng, points, seconds / lines.drift_s)[0]) * (lines.drift * seconds / points)
    phase = (2 * np.pi * (np.outer(moving_hz, lead_s) + rng.random((len(hz), 1)))).astype(np.float32)
    level_db = (np.interp(hz, GRID_HZ, continuum_db) + lines.over_db).astype(np.float32)
    level_db = level_db[:, None] + lines.fading_db * wander(rng, points, seconds / 4, len(hz))
    amplitude = np.exp(level_db * np.float32(np.log(10) / 20)) * np.float32(np.sqrt(0.5))
    if lines.throb_hz:
        amplitude *= np.exp(rng.uniform(0.5, 2) * (np.cos(2 * np.pi * lines.throb_hz * time) - 0.5))
    baseband = fft.fft(amplitude * np.cos(phase) + 1j * amplitude * np.sin(phase), norm="forward")
    bins = np.rint(hz[:, None] * seconds + fft.fftfreq(points, 1 / points)).astype(int)
    inside = (bins > 0) & (bins < len(spectrum))
    np.add.at(spectrum, bins[inside], baseband[inside])
