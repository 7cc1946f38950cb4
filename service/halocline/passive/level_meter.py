"""A platform's levels, minute by minute. No window reaches over a minute's end, so work can be split there."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from halocline.arrays import Floats
from halocline.events import Audio, Platform
from halocline.sonar import channels, levels
from halocline.sonar.framing import JOIN_S

PERCENTILES = (5, 25, 50, 75, 95)
CHECKED_SAMPLES = 1024
"""Of each frame, to tell which elements are alive."""


def unit_of(calibrated: bool) -> str:
    return "dB re 1 µPa" if calibrated else "dB re full scale"


@dataclass(frozen=True, slots=True)
class Minute:
    """The levels of one UTC minute. Bands are those of `levels.centres_hz`, as far as the sample rate allows."""

    time: float
    """Of its start."""
    duration_s: float
    """Of the sound that was measured."""
    calibrated: bool
    """Levels are re 1 µPa. Otherwise they are re full scale."""
    broadband_db: float
    """From 8.9 Hz to half the sample rate."""
    bands_db: Floats
    density_db: Floats
    """Per hertz, in each band of `levels.edges_hz`."""
    times: Floats
    """The middle of each window. They are a second apart."""
    seconds_db: Floats
    """The broadband level in each window."""

    @property
    def unit(self) -> str:
        return unit_of(self.calibrated)

    @property
    def percentiles_db(self) -> Floats:
        """The broadband levels that PERCENTILES of its seconds stay under."""
        return np.asarray(np.percentile(self.seconds_db, PERCENTILES))


class LevelMeter:
    """Measures the first live element. Silence, corrupt samples and runs shorter than a window are left out."""

    def __init__(self, platform: Platform, period_s: int = 60) -> None:
        """A shorter `period_s` takes the place of the minute, for a picture of a short mission."""
        self._platform = platform
        self._period_s = period_s
        self._form: tuple[float, int, float | None] = (math.nan, 0, None)  # the minute, the rate and the sensitivity
        self._run: list[Floats] = []  # the minute's sound since its last gap
        self._run_start = 0.0
        self._run_s = 0.0
        self._powers: list[Floats] = []
        self._times: list[float] = []

    def push(self, sound: Audio) -> list[Minute]:
        """The minutes that have ended before this sound does. A change of rate or sensitivity also ends one."""
        rate_hz = round(sound.rate_hz)
        sensitivity_db = self._platform.sensitivity_db or sound.sensitivity_db
        minutes = []
        at = 0
        while at < len(sound.samples):
            time = sound.time + at / sound.rate_hz
            minute = (time + 0.5 / rate_hz) // self._period_s * self._period_s
            if self._form != (minute, rate_hz, sensitivity_db):
                minutes += self.flush()
                self._form = (minute, rate_hz, sensitivity_db)
            count = max(round((minute + self._period_s - time) * sound.rate_hz), 1)
            self._extend(time, sound.samples[at : at + count], rate_hz)
            at += count
        return minutes

    def flush(self) -> list[Minute]:
        """The minute that is under way, if any of it could be measured."""
        self._measure()
        if not self._powers:
            return []
        minute, _, sensitivity_db = self._form
        powers = np.array(self._powers) * 10 ** ((sensitivity_db or 0) / 10)
        times = np.array(self._times)
        self._powers = []
        self._times = []
        mean = powers.mean(axis=0)
        return [
            Minute(
                time=minute,
                duration_s=float(np.diff(times).clip(max=levels.WINDOW_S).sum()) + levels.WINDOW_S,
                calibrated=sensitivity_db is not None,
                broadband_db=float(levels.decibels(mean.sum())),
                bands_db=levels.decibels(levels.decidecades(mean[None])[0]),
                density_db=levels.decibels(mean[:-1] / np.diff(levels.edges_hz(len(mean) - 1))).astype(np.float32),
                times=times,
                seconds_db=levels.decibels(powers.sum(axis=1)),
            )
        ]

    def _extend(self, time: float, samples: Floats, rate_hz: int) -> None:
        if not self._run or abs(time - self._run_start - self._run_s) > JOIN_S:
            self._measure()
            self._run_start = time
            self._run_s = 0.0
        self._run.append(self._element(samples))
        self._run_s += len(samples) / rate_hz

    def _element(self, samples: Floats) -> Floats:
        if samples.shape[1] == 1:
            return samples[:, 0]
        gains = np.resize(np.array(self._platform.gains or 1, np.float32), samples.shape[1])
        with np.errstate(all="ignore"):
            powers = np.nan_to_num(channels.power(samples[:CHECKED_SAMPLES].T) * gains**2, posinf=0)
            first = int(channels.dead(powers).argmin())
            return np.asarray(samples[:, first] * gains[first])

    def _measure(self) -> None:
        """Ends the run."""
        rate_hz = self._form[1]
        samples = np.concatenate(self._run or [np.zeros(0)])
        self._run = []
        if not samples.size or samples.size < levels.WINDOW_S * rate_hz:
            return
        with np.errstate(all="ignore"):
            powers = levels.centidecades(samples, rate_hz)
        totals = powers.sum(axis=1)
        sound = np.flatnonzero((totals > 0) & (totals < channels.MAX_SAMPLE**2))
        self._powers += list(powers[sound])
        self._times += (self._run_start + levels.WINDOW_S / 2 + sound).tolist()


def band_percentiles_db(minutes: Iterable[Minute]) -> Floats:
    """Shape (PERCENTILES, bands): over the minutes that have each band."""
    return np.asarray(np.nanpercentile(_padded([minute.bands_db for minute in minutes]), PERCENTILES, axis=0))


def long_term_average_db(minutes: Iterable[Minute], start: float, end: float, columns: int) -> Floats:
    """The mean density in equal steps of time. Shape (columns, bands), with NaN where there was no sound.

    The minutes are read twice.
    """
    shape = (columns, max(len(minute.density_db) for minute in minutes))
    energy = np.zeros(shape)
    heard_s = np.zeros(shape)
    for minute in minutes:
        owners = ((minute.times - start) / (end - start) * columns // 1).astype(int)
        owners, seconds = np.unique(owners[(owners >= 0) & (owners < columns)], return_counts=True)
        bands = slice(len(minute.density_db))
        energy[owners, bands] += np.outer(seconds, 10 ** (minute.density_db / 10))
        heard_s[owners, bands] += seconds[:, None]
    return levels.decibels(energy / np.where(heard_s, heard_s, np.nan))


def _padded(rows: list[Floats]) -> Floats:
    table = np.full((len(rows), max(map(len, rows))), np.nan)
    for row, values in zip(table, rows, strict=True):
        row[: len(values)] = values
    return table
