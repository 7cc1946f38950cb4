"""LOFAR and DEMON for every contact of a platform, a second at a time. Training runs this same code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from halocline.arrays import Bools, Floats, Ints, former_rows, reordered
from halocline.errors import InputError
from halocline.sonar import demon, lofar
from halocline.sonar.frames import Frames
from halocline.sonar.interference import Interferers, interferers
from halocline.sonar.normalisation import LogBins
from halocline.sonar.propeller import ENVELOPE_S
from halocline.sonar.signature import Signature, Signatures

WORKING_RATES_HZ = (8000, 16_000, 32_000, 48_000, 96_000)
"""The top one holds the highest tones that a vehicle's drive is known to make."""
RATE_SLACK = 1.05
"""A rate so little over a working rate loses only its filter's skirt there."""
LOWEST_RATE_HZ = 500
USABLE_BAND = 0.9
"""The rest of a sensor's band is the skirt of its anti-alias filter."""
MEMORY_S = 10
"""The time constant of the running averages. A younger track averages all that it has."""
YOUNGEST_S = 3
"""The `age` feature is √(YOUNGEST_S / seconds), at most 1: the noise in an average falls like this."""
LINE_OVER_BACKGROUND = 2.2
"""Bins whose mean amplitude is this many times the background are held down before demodulation."""

SETTINGS = {
    "revision": 2,  # raised by any change to what the feature channels hold
    "memory_s": MEMORY_S,
    "lofar": {"step_hz": lofar.STEP_HZ, "cells": lofar.LOG_BINS, "planes": list(lofar.FEATURE_CHANNELS)},
    "demon": {"step_hz": demon.STEP_HZ, "cells": demon.LOG_BINS, "planes": list(demon.FEATURE_CHANNELS)},
}
"""What a model must have been trained on."""

State = TypeVar("State", lofar.Lofar, demon.Demon)


def working_rate_hz(rate_hz: float) -> int:
    """The rate to resample to: the lowest that loses nothing of use."""
    return next((working for working in WORKING_RATES_HZ if rate_hz <= RATE_SLACK * working), WORKING_RATES_HZ[-1])


@dataclass(frozen=True)
class Features:
    """The spectra of each track as they stood after one second. Each view is worked out when first asked for."""

    lofar_step_hz = lofar.STEP_HZ
    demon_step_hz = demon.STEP_HZ

    seconds: Ints
    """How many seconds of sound each track has had. Digital silence does not count."""
    sounding: Bools
    """Whether the last second held any. A silent track's spectra stand still, and are no longer a neighbour's."""
    lofar: lofar.Lofar
    demon: demon.Demon
    grid: LogBins
    tracks: Sequence[str]
    readings: Signatures
    envelopes: Sequence[Floats] = ()
    """Of each of the last seconds, the newest last: shape (tracks, bands heard, demon.ENVELOPE_HZ)."""

    @cached_property
    def lofar_db(self) -> Floats:
        """Shape (tracks, bins): level over the background, from 0 Hz."""
        return self.lofar_db_of(slice(None))

    def lofar_db_of(self, rows: int | slice) -> Floats:
        """Those rows of `lofar_db`, without the cost of the others."""
        over_db = lofar.mean_db(self.lofar, rows) - self.grid.spread(self.lofar.background_db[rows])
        over_db[self.seconds[rows] == 0] = 0
        return over_db

    @cached_property
    def peaks_db(self) -> Floats:
        """Shape (tracks, log bins): the mean of each second's peak level. It is a cheap sketch of the spectrum."""
        return self.lofar.peaks_db[:, 0] + self.lofar.background_db

    @cached_property
    def demon_db(self) -> Floats:
        """Shape (tracks, bins): the envelope's level over the background, from 0 Hz."""
        level_db, background_db = demon.equalised(self.demon.power[:, self._best_band])
        return level_db - demon.GRID.spread(background_db)

    def envelopes_of(self, row: int) -> Floats:
        """Shape (bands heard, samples): up to ENVELOPE_S, and zero before the track began."""
        return np.concatenate([second[row] for second in self.envelopes], axis=1)

    def network_inputs(self) -> tuple[Floats, Floats]:
        """The inputs of the LOFAR and the DEMON network. Each track's also describe its loudest neighbours."""
        age = np.sqrt(YOUNGEST_S / self.seconds.clip(YOUNGEST_S, 2 * MEMORY_S))[:, None]
        others = self._interferers
        beats = demon.network_input(self.demon, age, others)
        return lofar.network_input(self.lofar, age, self.grid, others, demon.per_hz(beats)), beats

    def network_inputs_of(self, rows: Ints) -> tuple[Floats, Floats]:
        """Those rows of `network_inputs`, at the cost of only them and their neighbours."""
        needed = np.union1d(rows, self._interferers.rows[rows])
        lines, beats = (self if len(needed) == len(self.seconds) else self.of(needed)).network_inputs()
        picked = needed.searchsorted(rows)
        return lines[picked], beats[picked]

    def of(self, rows: Ints) -> "Features":
        """These tracks as the networks would read them, if there were no others."""
        return replace(
            self,
            seconds=self.seconds[rows],
            sounding=self.sounding[rows],
            lofar=lofar.Lofar._make(array[rows] for array in self.lofar),
            demon=demon.Demon._make(array[rows] for array in self.demon),
            tracks=[self.tracks[row] for row in rows],
            envelopes=(),
        )

    def without(self, hz: Floats, reach_hz: Floats, foreign: Bools) -> "Features":
        """With lines taken out of the LOFAR spectra. `foreign` has the shape (tracks, lines), and says which."""
        return (
            replace(self, lofar=lofar.without(self.lofar, self.grid, hz, reach_hz, foreign)) if foreign.any() else self
        )

    def signatures(self) -> list[Signature]:
        """Shaft rate, blade count and the strongest tonals of each track."""
        return self.readings.read(self.tracks, self.seconds, self.envelopes_of, self.lofar_db_of)

    @cached_property
    def _interferers(self) -> Interferers:
        return interferers(lofar.reference_db(self.lofar, self.grid), self.sounding)

    @property
    def _best_band(self) -> int:
        """The high band, if the sensor hears it."""
        return int(demon.bands_heard(self.grid.bins) > 1)


class Spectra:
    """Keeps the running averages of the tracks that it was last given."""

    def __init__(self, rate_hz: int, band_hz: float) -> None:
        if band_hz < LOWEST_RATE_HZ / 2:
            raise InputError(f"Sound sampled at {2 * band_hz:g} Hz cannot be classified: record at 4,000 Hz or more.")
        self._grid = lofar.axis(min(USABLE_BAND * min(band_hz, rate_hz / 2), lofar.HIGHEST_HZ))
        self._tracks: list[str] = []
        self._readings = Signatures()
        self._seconds: Ints = np.zeros(0, int)
        self._lofar = lofar.start(0, self._grid)
        self._demon = demon.start(0, self._grid.bins)
        self._envelopes: list[Floats] = []

    def push(self, tracks: Sequence[str], frames: Frames) -> Features:
        """Takes the next second of each track. Tracks that are not listed are forgotten."""
        if list(tracks) != self._tracks:
            self._follow(tracks)
        grid = self._grid
        spectra = frames.spectra[..., : grid.bins]
        amplitude = np.abs(spectra)
        amplitude[frames.cut, 0] = amplitude[frames.cut, 1]
        sounding = amplitude[:, 1].max(axis=1) > 0
        self._seconds = self._seconds + sounding
        weight = (sounding / self._seconds.clip(1, MEMORY_S)).astype(np.float32)[:, None]

        self._lofar = lofar.advance(self._lofar, amplitude, weight, grid)
        carriers = grid.covering(demon.EDGES_HZ[-1])
        background = carriers.spread(np.exp(self._lofar.background_db / lofar.DB_PER_NEPER))
        scale = np.maximum(background, self._lofar.mean[:, : carriers.bins] / LINE_OVER_BACKGROUND)
        self._demon = demon.advance(self._demon, spectra, scale, weight)
        latest = self._demon.envelope[:, : demon.bands_heard(grid.bins), -demon.ENVELOPE_HZ :].copy()
        self._envelopes = [*self._envelopes, latest][-ENVELOPE_S:]
        return Features(
            self._seconds, sounding, self._lofar, self._demon, grid, self._tracks, self._readings, self._envelopes
        )

    def _follow(self, tracks: Sequence[str]) -> None:
        rows = former_rows(self._tracks, tracks)
        self._seconds = reordered(self._seconds, rows, 0)
        self._lofar = _reordered(self._lofar, rows)
        self._demon = _reordered(self._demon, rows)
        self._envelopes = [reordered(second, rows, 0) for second in self._envelopes]
        self._tracks = list(tracks)


def _reordered(state: State, rows: Ints) -> State:
    """A new track starts from zeros."""
    arrays: list[Any] = [reordered(array, rows, 0) for array in state]
    return type(state)(*arrays)
