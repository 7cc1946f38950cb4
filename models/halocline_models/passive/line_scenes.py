"""Examples for the line network, which says of each of a contact's lines whether a ship or a vehicle makes it.

A scene is one channel of a ship, a vehicle, both or neither, in noise. The service's own finder tracks its lines, and
each takes the label of the part that stands out most at its frequency.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import signal

from halocline.arrays import Complexes, Floats, Ints
from halocline.evidence.masses import SURFACE, UNCERTAIN, UNDERWATER
from halocline.narrowband import kinship
from halocline.narrowband.features import ROWS, network_input
from halocline.narrowband.finder import LineFinder
from halocline.simulator import ambient, machinery, sources
from halocline.simulator.synthesis import Lines, Source, log_uniform
from halocline.sonar.frames import each_second
from halocline_models.passive.electric import ELECTRICAL_HZ
from halocline_models.passive.mixing import MixFormat, choose, gain
from halocline_models.passive.recordings import LabelledFile
from halocline_models.passive.sources import SourceSampler

READ_AT_S = (8, 13, 20, 30)
RATES_HZ = {8000: 0.7, 16_000: 0.15, 48_000: 0.125, 96_000: 0.025}
CRAFT = {(True, False): 0.46, (True, True): 0.18, (False, True): 0.28, (False, False): 0.08}
"""The share of scenes with a ship, and with a vehicle."""
FAINT_SHARE = 0.6
CONTINUUM_DB = -12.0
"""That share of lone craft has a continuum under this SNR, where an array hears their lines alone."""
REAL_SHARE = 0.45
"""Of ships and of backgrounds, which are recordings."""
MACHINE_SHARE = 0.3
"""Of lone vehicles, which are a real electric machine."""
AUXILIARY_SHARE = 0.3
AUXILIARY_DB = (-20, -3)
"""So many ships have gears or an electric machine of their own, at this level under theirs."""
BARE_CARRIER_SHARE = 0.35
"""Of loud carriers, which have no sidebands."""
OWNER_S = 3
OWNER_BINS = 12
"""A line's owner is judged over the last so many seconds, against so many bins to each side."""
NO_LINE = -1
"""The label of a row that holds none."""


def scene(rng: Generator, recordings: Sequence[LabelledFile]) -> list[tuple[Floats, Ints]]:
    """Inputs (lines, columns) and labels (lines,), at each of a few moments."""
    mix = MixFormat(choose(rng, RATES_HZ), READ_AT_S[-1])
    sampler = SourceSampler(rng, mix, recordings)
    has_ship, has_vehicle = choose(rng, CRAFT)
    faint = rng.random() < FAINT_SHARE * (has_ship != has_vehicle)
    parts = np.zeros((3, mix.count), np.float32)
    parts[UNCERTAIN] = mix.sound(_noise(rng, mix, sampler, plain=faint))
    if has_ship:
        snr_db = rng.uniform(-28, CONTINUUM_DB) if faint else rng.uniform(CONTINUUM_DB, 25)
        parts[SURFACE] = mix.sound(_ship(rng, sampler)) * gain(snr_db)
    if has_vehicle:
        snr_db = rng.uniform(-28, CONTINUUM_DB) if faint else rng.uniform(CONTINUUM_DB, 15)
        if not has_ship and rng.random() < MACHINE_SHARE:
            vehicle = sampler.machine("underwater").spectrum
        else:
            vehicle = mix.spectrum(_vehicle(rng, mix.rate_hz, has_ship).sound(mix.rate_hz, mix.seconds, rng))
        parts[UNDERWATER] = mix.sound(vehicle) * gain(snr_db)
    continuum = not faint or rng.random() < 0.15  # one hydrophone cannot tell

    finder = LineFinder(mix.rate_hz / 2)
    seconds = parts.reshape(3, -1, mix.rate_hz)
    found = []
    for second, frames in enumerate(each_second(parts.sum(axis=0, keepdims=True), mix.rate_hz), 1):
        lines = finder.push(frames).lines
        if second in READ_AT_S and lines.sure.any():
            lines = lines[lines.sure_rows[:ROWS]]
            labels = np.full(ROWS, NO_LINE)
            labels[: len(lines)] = _owners(seconds[:, second - OWNER_S : second], lines.bins)
            found.append((network_input(lines, kinship.ties(lines), continuum, mix.rate_hz / 2), labels))
    return found


def _noise(rng: Generator, mix: MixFormat, sampler: SourceSampler, plain: bool) -> Complexes:
    """A `plain` one has no hum, as an array takes that out."""
    if rng.random() < REAL_SHARE:
        return sampler.real("uncertain").spectrum + mix.noise(rng) * gain(rng.uniform(-40, -10))
    families = ["weather"] * 7 + ["whale", "fish", "moan", "sonar"] + ([] if plain else ["hum", "hum"])
    source = sources.draw(str(rng.choice(families)), rng)
    if not plain and rng.random() < 0.15:
        supply = machinery.series(rng, log_uniform(rng, 500, mix.rate_hz / 2), 3, rng.uniform(5, 35), 1e-5)
        source = replace(source, lines=[*source.lines, supply])
    return mix.spectrum(source.sound(mix.rate_hz, mix.seconds, rng))


def _ship(rng: Generator, sampler: SourceSampler) -> Complexes:
    ship = sampler.real_ship() if rng.random() < REAL_SHARE else sampler.other_ship()
    if rng.random() > AUXILIARY_SHARE:
        return ship.spectrum
    return ship.spectrum + sampler.auxiliary() * gain(rng.uniform(*AUXILIARY_DB))


def _vehicle(rng: Generator, rate_hz: int, beside_ship: bool) -> Source:
    """Its continuum may have the sea's colour, which lifts its high lines. Some have a bare carrier, or a few tones."""
    families = [family for family in sources.UNDERWATER if not (beside_ship and family == "geared")]  # a ship has gears
    source = sources.draw(str(rng.choice(families)), rng)
    lines = list(source.lines)
    if rng.random() < (0.5 if rate_hz > 16_000 else 0.2):
        lines = [_loud_carrier(rng, rate_hz), *lines[1 : rng.integers(1, 3)]]
    # Reflections raise some lines and sink others.
    lines = [each.raised(rng.normal(0, 3, len(each.hz))) for each in lines]
    continuum_db = ambient.weather(rng).continuum_db if rng.random() < 0.3 else source.continuum_db
    return replace(source, lines=lines, continuum_db=continuum_db)


def _loud_carrier(rng: Generator, rate_hz: int) -> Lines:
    """Louder than `electric.drive_alone`'s and with no multiples, as an array shows one whose continuum is unheard."""
    carrier_hz = log_uniform(rng, rate_hz / 6, 0.44 * rate_hz)
    drive = machinery.sidebands(rng, [carrier_hz], log_uniform(rng, *ELECTRICAL_HZ), rng.uniform(25, 60))
    return drive.only(abs(drive.hz - carrier_hz) < 1) if rng.random() < BARE_CARRIER_SHARE else drive


def _owners(seconds: Floats, bins: Ints) -> Ints:
    """From parts (3, seconds, samples), the one that stands furthest over its own background at each bin."""
    power = signal.periodogram(seconds, window="hann", detrend=False)[1].mean(axis=1)
    around = power.take(bins[:, None] + np.arange(-OWNER_BINS, OWNER_BINS + 1), axis=1, mode="clip")
    on_line = around[..., OWNER_BINS - 1 : OWNER_BINS + 2]
    return np.asarray((on_line.mean(axis=2) - np.median(around, axis=2)).argmax(axis=0))
