"""Training clips. Each scene casts a few sounds, and mixes them in several ways that differ in their label.

So one background, one recorder and one neighbour lie under every class, and none of them can become a cue.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from halocline.arrays import Complexes, Floats
from halocline.picture import Label
from halocline.simulator import ambient, machinery, sources
from halocline.simulator.propagation import random_channel
from halocline.simulator.synthesis import log_uniform
from halocline_models.passive.mixing import Stage, colour_db, gain, leak_db, recorder_db
from halocline_models.passive.recordings import Recording

SENSORS = {(8000, 4000): 0.72, (8000, 2000): 0.06, (8000, 1000): 0.02, (16_000, 6000): 0.01, (16_000, 8000): 0.05}
SENSORS |= {(32_000, 11_025): 0.02, (32_000, 16_000): 0.02, (48_000, 22_050): 0.04, (48_000, 24_000): 0.06}
"""The share of scenes at each working rate and band, in Hz. Wide bands cost more to render."""

NATURAL = {"weather": 1, "shrimp": 1, "whale": 4, "fish": 4, "pinger": 2, "hum": 3, "self-noise": 2, "hybrid": 0.3}
"""How often each family of sound that is no craft is drawn."""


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
        travelled = source.kind != "uncertain" and rng.random() < 0.7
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
        recording = recordings[rng.integers(len(recordings))]
        speed = log_uniform(rng, 0.65, 1.5) if rng.random() < 0.75 else 1.0
        sound = recording.clip(rng, stage.rate_hz, stage.seconds, speed)[:: rng.choice([1, 1, 1, -1])]
        channel = random_channel(rng, label == "underwater") if rng.random() < 0.3 else None
        return Voice(stage.spectrum(sound, channel, speed * recording.rate_hz / 2), label, "recorded")

    def vehicle(self) -> Voice:
        recorded = any(each.label == "underwater" for each in self._recordings) and self._rng.random() < 0.4
        return self.real("underwater") if recorded else self.any_simulated("underwater")

    def hum(self) -> Complexes:
        """Mains lines alone, up to 35 dB over a level of 1."""
        rng, stage = self._rng, self._stage
        lines = machinery.mains(rng, rng.uniform(10, 35), round(log_uniform(rng, 1, 40)))
        faint = ambient.weather(rng)
        source = replace(faint, continuum_db=0 * faint.continuum_db, lines=[replace(lines, over_db=lines.over_db + 30)])
        return stage.spectrum(source.sound(stage.rate_hz, stage.seconds, rng)) * gain(-30)


def choose(rng: Generator, shares: dict):  # type: ignore
    weights = np.array(list(shares.values()), float)
    return list(shares)[rng.choice(len(shares), p=weights / weights.sum())]


def scene(rng: Generator, recordings: Sequence[Recording]) -> Scene:
    rate_hz, band_hz = choose(rng, SENSORS)
    stage = Stage(rate_hz, int(rng.choice([4, 5, 5, 6, 8, 10, 12, 16, 20] if rate_hz == 8000 else [4, 5, 5, 8, 12])))
    cast = Cast(rng, stage, recordings)
    weather, natural = cast.simulated("weather"), cast.any_simulated("uncertain")
    sea = cast.real("uncertain")
    background = sea.spectrum + weather.spectrum * gain(rng.uniform(-40, -5))
    ships = [cast.real("surface"), cast.any_simulated("surface")]
    vehicles = [cast.vehicle(), cast.vehicle()]
    extras = cast.hum() if rng.random() < 0.2 else np.zeros_like(background)

    def mix(target: Voice, snr_db: float, neighbours: Sequence[Voice] = ()) -> Clip | None:
        rest = background if rng.random() < 0.75 else weather.spectrum
        rest = rest + extras
        if target.label != "uncertain" and natural.family not in ("hybrid", "hum") and rng.random() < 0.12:
            rest = rest + natural.spectrum * gain(rng.uniform(-15, 0))
        for neighbour in neighbours:
            over_db = rng.uniform(-20, 0) if neighbour.label == "underwater" else rng.uniform(-8, 15)
            rest = rest + stage.filtered(neighbour.spectrum, leak_db(rng) + snr_db + over_db)
        heard = stage.filtered(target.spectrum, colour_db(rng, 0.6) + snr_db)
        if target.needs_lines and stage.lines_heard(heard, rest, band_hz) < target.needs_lines:
            return None
        sound = stage.sound(stage.filtered(heard + rest, recorder_db(rng)))
        return Clip(
            _mishandled(rng, sound, rate_hz), target.label, (target.family, *(each.family for each in neighbours))
        )

    def some(voices: Sequence[Voice], chance: float) -> list[Voice]:
        return [voice for voice in voices if rng.random() < chance]

    clips = [
        mix(sea, rng.uniform(5, 35)),
        mix(natural, rng.uniform(-5, 25)),
        mix(ships[0], rng.uniform(3, 35), some([ships[1], vehicles[0]], 0.2)),
        mix(ships[1], rng.uniform(-2, 25), some([ships[0], vehicles[1]], 0.2)),
        mix(vehicles[0], rng.uniform(-8, 15)),
        mix(vehicles[1], rng.uniform(-5, 20), some(ships, 0.35)),
    ]
    return Scene(stage, band_hz, [clip for clip in clips if clip])


def _mishandled(rng: Generator, sound: Floats, rate_hz: int) -> Floats:
    """Now and then a clip is clipped, coarsely quantised, or has a stretch of digital silence."""
    fault = rng.random()
    if fault < 0.02:
        limit = rng.uniform(1.5, 3) * sound.std()
        return sound.clip(-limit, limit)
    if fault < 0.04:
        step = sound.std() / log_uniform(rng, 10, 300)
        return np.rint(sound / step) * step
    if fault < 0.07:
        start = rng.choice([0, rng.integers(len(sound))])
        sound[start : start + int(log_uniform(rng, 0.02, 1.5) * rate_hz)] = 0
    return sound
