"""Training clips. Each scene casts a few sounds, and mixes them in several ways that differ in their label.

So one background, one recorder and one neighbour lie under every class, and none of them can become a cue.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from halocline.arrays import Complexes, Floats
from halocline.picture import Label
from halocline.simulator import machinery, sources
from halocline.simulator.propagation import random_channel
from halocline.simulator.synthesis import GRID_HZ, Lines, Source, coloured, log_uniform, median_db, wander
from halocline_models.passive.mixing import Stage, beam_db, colour_db, gain, recorder_db
from halocline_models.passive.recordings import Recording

SENSORS = {(8000, 4000): 0.76, (8000, 2000): 0.06, (8000, 1000): 0.02, (16_000, 6000): 0.01, (16_000, 8000): 0.05}
SENSORS |= {(32_000, 11_025): 0.01, (32_000, 16_000): 0.02, (48_000, 22_050): 0.03, (48_000, 24_000): 0.04}
"""The share of scenes at each working rate and band, in Hz. Wide bands cost more to render."""

NATURAL = {
    "weather": 0.5,
    "shrimp": 1,
    "whale": 4,
    "fish": 4,
    "bang": 1,
    "pinger": 2,
    "hum": 3,
    "self-noise": 2,
    "hybrid": 0.4,
}
"""How often each family of sound that is no craft is drawn."""

BEAM_SHARE = 0.45
NEIGHBOUR_DB = {"surface": (-8, 15), "underwater": (-15, 5)}
"""A neighbour's level at an element, over the target's."""
LOUDEST_LEAK_DB = {"surface": 0, "underwater": -12}

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Voice:
    """One sound of a scene, at a level of 1."""

    spectrum: Complexes
    label: Label
    family: str
    needs_lines: int = 0
    """How many of its lines must be heard for its label to be fair."""


@dataclass(frozen=True)
class Clip:
    sound: Floats
    label: Label
    families: tuple[str, ...]
    """Of the target, and of any neighbour."""


@dataclass(frozen=True)
class Scene:
    stage: Stage
    band_hz: float
    clips: list[Clip]


class Cast:
    """Draws sounds for one stage: real ones from `recordings` where there are any, and simulated ones."""

    def __init__(self, rng: Generator, stage: Stage, recordings: Sequence[Recording]) -> None:
        self._rng, self._stage, self._recordings = rng, stage, recordings

    def simulated(self, family: str) -> Voice:
        rng, stage = self._rng, self._stage
        source = sources.draw(family, rng)
        sound = source.sound(stage.rate_hz, stage.seconds, rng)
        travelled = rng.random() < {"weather": 0, "hum": 0, "self-noise": 0, "shrimp": 0}.get(family, 0.6)
        channel = random_channel(rng, source.kind == "underwater") if travelled else None
        needs_lines = {"surface": 0 if source.cavitating else 6, "underwater": 2, "uncertain": 0}[source.kind]
        return Voice(stage.spectrum(sound, channel), source.kind, family, needs_lines)

    def any_simulated(self, label: Label) -> Voice:
        shares = {"surface": dict.fromkeys(sources.SURFACE, 1), "underwater": dict.fromkeys(sources.UNDERWATER, 1)}
        return self.simulated(choose(self._rng, shares.get(label, NATURAL)))

    def real(self, label: Label) -> Voice:
        """A recording, at another speed and through another sea. With none of that label, a simulated sound."""
        rng, stage = self._rng, self._stage
        recordings = [each for each in self._recordings if each.label == label]
        if not recordings:
            return self.simulated("weather") if label == "uncertain" else self.any_simulated(label)
        speed = log_uniform(rng, 0.6, 1.7) if rng.random() < 0.75 else 1.0
        # Looped noise never averages out, and its peaks pass for lines: a recording that is too short is rarely drawn.
        fits = {each: min(each.duration_s / (speed * stage.seconds), 1) ** 3 for each in recordings}
        recording = choose(rng, fits)
        sound = recording.clip(rng, stage.rate_hz, stage.seconds, speed)[:: rng.choice([1, 1, 1, -1])]
        channel = random_channel(rng, label == "underwater") if rng.random() < 0.3 else None
        return Voice(stage.spectrum(sound, channel, speed * recording.rate_hz / 2), label, "recorded")

    def plain_noise(self) -> Voice:
        """White to brown, as a noisy amplifier gives, and as the paper adds."""
        slope_db = -self._rng.choice([0, 0, 10, self._rng.uniform(0, 20)]) * np.log10(np.maximum(GRID_HZ, 20))
        sound = coloured(self._rng, slope_db, self._stage.rate_hz, self._stage.count)
        return Voice(self._stage.spectrum(sound), "uncertain", "noise")

    def artificial(self) -> Voice:
        """A signal generator's square or sawtooth wave, steady or swept, with next to no noise."""
        rng, stage = self._rng, self._stage
        hz = log_uniform(rng, 20, 2000) * np.geomspace(1, rng.choice([1, 1, log_uniform(rng, 0.1, 10)]), stage.count)
        saw = np.cumsum(hz.round(rng.integers(3))) / stage.rate_hz % 1 - 0.5
        wave = (np.sign(saw) if rng.random() < 0.5 else saw).astype(np.float32)
        wave += 1e-4 * rng.standard_normal(stage.count, np.float32)
        return Voice(stage.spectrum(wave), "uncertain", "artificial")

    def vehicle(self) -> Voice:
        recorded = any(each.label == "underwater" for each in self._recordings) and self._rng.random() < 0.4
        return self.real("underwater") if recorded else self.any_simulated("underwater")

    def interference(self) -> Complexes:
        """Lines that a recorder adds, over a level of 1: mains hum, or the whistle of a switching supply."""
        rng, stage = self._rng, self._stage
        lines = (
            [machinery.mains(rng, rng.uniform(10, 35), round(log_uniform(rng, 1, 40)))] if rng.random() < 0.2 else []
        )
        if stage.rate_hz > 8000 and rng.random() < 0.3:
            count, spacing_hz = round(log_uniform(rng, 1, 12)), log_uniform(rng, 700, 5000)
            hz = log_uniform(rng, 4000, 20_000) + spacing_hz * np.arange(count)
            lines.append(Lines(hz, rng.uniform(-25, 15) + rng.normal(0, 4, count)))
        if not lines:
            return np.zeros(stage.count // 2 + 1, np.complex64)
        louder = [replace(each, over_db=each.over_db + 60) for each in lines]
        source = Source(kind="uncertain", continuum_db=np.zeros(len(GRID_HZ)), lines=louder)
        return stage.spectrum(source.sound(stage.rate_hz, stage.seconds, rng)) * gain(-60)


def choose(rng: Generator, shares: Mapping[Choice, float]) -> Choice:
    weights = np.array(list(shares.values()), float)
    return list(shares)[rng.choice(len(shares), p=weights / weights.sum())]


def scene(rng: Generator, recordings: Sequence[Recording]) -> Scene:
    rate_hz, band_hz = choose(rng, SENSORS)
    stage = Stage(
        rate_hz, int(rng.choice([4, 4, 5, 5, 5, 6, 8, 10, 12, 16, 20] if rate_hz == 8000 else [4, 4, 5, 5, 8, 14]))
    )
    cast = Cast(rng, stage, recordings)
    weather = cast.simulated("weather") if rng.random() < 0.6 else cast.plain_noise()
    natural = cast.any_simulated("uncertain") if rng.random() < 0.97 else cast.artificial()
    sea = cast.real("uncertain")
    real_background = sea.spectrum + weather.spectrum * gain(rng.uniform(-40, -5))
    ships, vehicles = [cast.real("surface"), cast.any_simulated("surface")], [cast.vehicle(), cast.vehicle()]
    interference = cast.interference()

    def mix(target: Voice, snr_db: float, others: Sequence[Voice] = ()) -> Clip | None:
        rest = (real_background if rng.random() < 0.75 else weather.spectrum) + interference
        if (
            target.label != "uncertain"
            and natural.family not in ("hybrid", "hum", "artificial")
            and rng.random() < 0.12
        ):
            rest = rest + natural.spectrum * gain(rng.uniform(-15, 0))
        neighbours: list[Voice] = []
        if rng.random() < BEAM_SHARE:
            neighbours = [voice for voice in others if rng.random() < 0.6]
            rest = _in_beam(rng, stage, rest, neighbours, snr_db)
        heard = stage.filtered(target.spectrum, colour_db(rng, 0.6) + snr_db)
        if target.needs_lines and stage.lines_heard(heard, rest, band_hz) < target.needs_lines:
            return None
        sound = _mishandled(rng, stage.sound(stage.filtered(heard + rest, recorder_db(rng))), rate_hz)
        return Clip(sound, target.label, (target.family, *(each.family for each in neighbours)))

    clips = [
        mix(sea if rng.random() < 0.95 else weather, rng.uniform(5, 35)),
        mix(natural, rng.uniform(-5, 25)),
        mix(ships[0], rng.uniform(0, 35), [ships[1], vehicles[0]]),
        mix(ships[1], rng.uniform(-2, 25), [ships[0], vehicles[1]]),
        mix(vehicles[0], rng.uniform(-25, -8) if rng.random() < 0.15 else rng.uniform(-8, 15), ships[:1]),
        mix(vehicles[1], rng.uniform(-5, 20), ships),
    ]
    return Scene(stage, band_hz, [clip for clip in clips if clip])


def _in_beam(rng: Generator, stage: Stage, noise: Complexes, neighbours: Sequence[Voice], snr_db: float) -> Complexes:
    """The noise and the neighbours as they come through the beam of a target at `snr_db`."""
    over_db = [rng.uniform(*NEIGHBOUR_DB[voice.label]) for voice in neighbours]
    unheard_db = rng.uniform(-10, 10, rng.integers(0, 3))  # nulls towards contacts that leak too little to mix in
    noise_db, leaks_db = beam_db(rng, np.r_[0, over_db, unheard_db])
    rest = stage.filtered(noise, noise_db)
    for voice, level_db, leak_db in zip(neighbours, over_db, leaks_db, strict=False):
        # A neighbour that outshouts the target in its own beam would have been the contact.
        level_db = min(level_db, LOUDEST_LEAK_DB[voice.label] - median_db(leak_db))
        rest += stage.filtered(voice.spectrum, leak_db + level_db + snr_db)
    return rest


def _mishandled(rng: Generator, sound: Floats, rate_hz: int) -> Floats:
    """Now and then a clip swells and fades, is clipped, is coarsely quantised, or has a stretch of digital silence."""
    if rng.random() < 0.25:
        sound *= np.exp(
            rng.uniform(0, 0.6) * wander(rng, len(sound), len(sound) / rate_hz / log_uniform(rng, 2, 10))[0]
        )
    fault = rng.random()
    if fault < 0.02:
        limit = rng.uniform(1.5, 3) * sound.std()
        return sound.clip(-limit, limit)
    if fault < 0.04:
        step = sound.std() / log_uniform(rng, 10, 300)
        return np.asarray(np.rint(sound / step) * step)
    if fault < 0.07:
        start = 0 if rng.random() < 0.5 else rng.integers(len(sound))
        sound[start : start + int(log_uniform(rng, 0.02, 1.5) * rate_hz)] = 0
    return sound
