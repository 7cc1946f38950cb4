"""Training sound. Each scene draws a few sounds, and mixes them in several ways that differ in their label.

So one background and one neighbour lie under every class, and neither can become a cue.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from halocline.arrays import Complexes, Floats
from halocline.picture import Label
from halocline.simulator.synthesis import GRID_HZ, log_uniform, median_db, wander
from halocline_models.passive.arrays import passed
from halocline_models.passive.mixing import AUDIBLE, CLEAR, MixFormat, choose, colour_db, gain, recorder_db
from halocline_models.passive.recordings import LabelledFile
from halocline_models.passive.sources import CALLERS, SourceSampler, SourceSpectrum

SENSORS = {(8000, 4000): 0.44, (8000, 3000): 0.04, (8000, 2000): 0.11, (8000, 1500): 0.02, (8000, 1000): 0.02}
SENSORS |= {(16_000, 6000): 0.04, (16_000, 8000): 0.13, (32_000, 12_000): 0.03, (32_000, 16_000): 0.02}
SENSORS |= {(48_000, 22_050): 0.03, (48_000, 24_000): 0.085, (96_000, 32_000): 0.005, (96_000, 48_000): 0.03}
"""The share of scenes at each working rate and band, in Hz. Wide bands cost more to render."""
NARROW_S = (4, 4, 5, 5, 5, 6, 8, 10, 12, 16, 22)
WIDE_S = (4, 4, 4, 5, 5, 6, 9, 16)
"""The lengths of scenes at 8 kHz, and at higher rates."""
ARRAYS = 2
"""In each scene, besides its lone hydrophones."""
FAINT_SHIPS = 2
FAINT_SHIP_DB = ((-24, -13), (-13, -2))
"""A scene has so many further ships, each at two levels. A faint one shows a few lines, much as a vehicle does."""
SMOOTH_SHARE = 0.4
"""Of scenes, which also have a ship whose cavitation covers its lines."""
PASSING = ("whale", "moan", "fish", "shrimp", "bang", "pinger", "sonar", "self-noise", "recorded")
"""The families of natural sound that may be heard beside a craft, or have a beam of their own."""
PASSING_SHARE = 0.8
"""Of scenes, which have such a sound."""
TWINNED_SHARE = 0.06
"""Of platforms on which a second track follows one of the sources, as for a while after a crossing."""
DISTANT_DB = (-7, 4)
"""Between these levels a ship under other real sound goes from uncertain to surface. Whoever names a recording for its
whales passes over a distant ship."""
FAINT_DB = (-12, -4)
ENGINE_LINES = 8
"""Over plain noise it does so within FAINT_DB. One that shows ENGINE_LINES is surface at any level."""
SWAMPED_DB = 6
"""A target is lost under neighbours that leak so much over it."""

UNSEEN_DB = {"surface": (-20, -4), "underwater": (-22, -8), "uncertain": (-15, 0)}
"""The level of a source that has no beam of its own, over the target's. A louder one would have been the contact."""


@dataclass(frozen=True)
class BeamSound:
    sound: Floats
    label: Label | None
    """None where any label would be a guess."""
    families: tuple[str, ...]
    """Of the target, and of any neighbour."""


@dataclass(frozen=True)
class Scene:
    mix: MixFormat
    band_hz: float
    platforms: list[list[BeamSound]]
    """The beams of one platform are each other's neighbours."""


def scene(rng: Generator, recordings: Sequence[LabelledFile]) -> Scene:
    rate_hz, band_hz = choose(rng, SENSORS)
    mix = MixFormat(rate_hz, int(rng.choice(NARROW_S if rate_hz == 8000 else WIDE_S)))
    sampler = SourceSampler(rng, mix, recordings)
    sea = sampler.sea()
    natural = sampler.natural()
    ships = [sampler.real_ship(), sampler.other_ship()]
    faint_ships = [sampler.any_ship() for _ in range(FAINT_SHIPS)]
    vehicles = [sampler.vehicle(), sampler.machine("underwater") if rng.random() < 0.75 else sampler.vehicle()]
    mixer = _Mixer(rng, mix, band_hz, sampler, sea)
    animal = sampler.simulated(choose(rng, CALLERS))
    passing = natural if natural.family in PASSING else animal
    animals = [passing] if rng.random() < PASSING_SHARE else []
    lone = [
        mixer.lone(sea if rng.random() < 0.95 else mixer.weather, rng.uniform(5, 35)),
        mixer.lone(natural, rng.uniform(-5, 25)),
        mixer.lone(animal, rng.uniform(-8, 20)),
        mixer.lone(ships[0], rng.uniform(-4, 10) if rng.random() < 0.4 else rng.uniform(10, 35), animals + vehicles),
        mixer.lone(ships[1], rng.uniform(-2, 25), animals + vehicles),
        mixer.lone(ships[rng.integers(2)], rng.uniform(-22, -2)),
        *(mixer.lone(ship, rng.uniform(*levels_db)) for ship in faint_ships for levels_db in FAINT_SHIP_DB),
        mixer.lone(sampler.smooth_ship(), rng.uniform(0, 30)) if rng.random() < SMOOTH_SHARE else None,
        mixer.lone(vehicles[0], rng.uniform(-22, -6) if rng.random() < 0.2 else rng.uniform(-6, 15), animals + ships),
        mixer.lone(vehicles[1], rng.uniform(-8, 22), animals + ships),
        mixer.lone(sampler.vehicle(), rng.uniform(-8, 12)),
    ]
    platforms = [[beam] for beam in lone if beam and beam.label]
    pool = [*ships, *vehicles, *animals, *[sea] * (rng.random() < 0.4)]
    for count in rng.choice([2, 2, 3, 3, 3, 4], ARRAYS):
        drawn = [pool[index] for index in rng.permutation(len(pool))]
        platforms.append(mixer.beams(drawn[:count], drawn[count : count + (rng.random() < 0.15)]))
    for beams in platforms:
        if rng.random() < TWINNED_SHARE:
            beams.append(BeamSound(beams[0].sound * gain(rng.uniform(-2, 1)), None, beams[0].families))
    return Scene(mix, band_hz, platforms)


class _Mixer:
    """Lays sources over one scene's sea, weather and electrical interference."""

    def __init__(
        self, rng: Generator, mix: MixFormat, band_hz: float, sampler: SourceSampler, sea: SourceSpectrum
    ) -> None:
        self._rng = rng
        self._mix = mix
        self._band_hz = band_hz
        self._sea = sea
        self.weather = sampler.simulated("weather") if rng.random() < 0.6 else sampler.plain_noise()
        self._interference = sampler.interference()

    def lone(self, target: SourceSpectrum, snr_db: float, others: Sequence[SourceSpectrum] = ()) -> BeamSound:
        """On one hydrophone, or in an array's only beam. One of the `others` may be faintly audible too."""
        rng = self._rng
        mix = self._mix
        rest = self.weather.spectrum
        least_db = rng.uniform(*FAINT_DB)
        if rng.random() < 0.7:
            rest = self._sea.spectrum + rest * gain(rng.uniform(-40, -5))
            least_db = rng.uniform(*DISTANT_DB)
        rest = rest + self._interference
        if rng.random() < 0.25:
            rest = mix.filtered(rest, passed(rng, np.array([snr_db]), mix.rate_hz).noise_db[0])
        faint = [others[int(rng.integers(len(others)))]] if others and rng.random() < 0.2 else []
        for source in faint:
            rest += source.spectrum * gain(snr_db + rng.uniform(*UNSEEN_DB[source.label]))
        own = mix.filtered(target.spectrum, colour_db(rng, 0.6) + snr_db)
        if rng.random() < 0.15:  # a recorder's own noise, which hides all but the loudest part of the spectrum
            rest += mix.noise(rng) * own.std() * gain(rng.uniform(-25, 0))
        distant = target.label == "surface" and snr_db < least_db
        if distant and mix.audible_lines(own, rest, self._band_hz) < ENGINE_LINES:
            target = replace(target, label="uncertain", needs_lines=0)
        return self._beam(target, faint, own, rest, recorder_db(rng), if_inaudible=None)

    def beams(self, targets: Sequence[SourceSpectrum], unseen: Sequence[SourceSpectrum]) -> list[BeamSound]:
        """A beam on each target, into which the others leak.

        One that shows nothing of its own target is uncertain. Left out, it would make a weak beam a cue for a vehicle.
        """
        rng = self._rng
        mix = self._mix
        sources = [*targets, *unseen]
        levels_db = rng.uniform(-5 if rng.random() < 0.8 else -14, 10 if rng.random() < 0.7 else 25, len(targets))
        levels_db += [0 if source.label == "underwater" else 3 for source in targets]
        through = passed(rng, levels_db, mix.rate_hz, len(unseen))
        levels_db = np.r_[levels_db, [levels_db.min() + rng.uniform(*UNSEEN_DB[source.label]) for source in unseen]]
        colours_db = [colour_db(rng, 0.6) + level_db for level_db in levels_db]
        noises = [mix.noise(rng) for _ in targets]
        slope_db = -rng.uniform(-2, 10) * np.log10(1 + (GRID_HZ / log_uniform(rng, 50, 600)) ** 2)
        ambient_db = slope_db - median_db(slope_db)
        sensor_db = recorder_db(rng)
        common = self._interference + self._sea.spectrum * gain(rng.uniform(-25, 0))
        beams = []
        for row, target in enumerate(targets):
            gains_db = through.sources_db[row] + colours_db
            leaks = [mix.filtered(source.spectrum, gain_db) for source, gain_db in zip(sources, gains_db, strict=True)]
            own = leaks.pop(row)
            rest = mix.filtered(common, through.noise_db[row])
            for noise, gain_db in zip(noises[: row + 1], through.noises_db[row], strict=False):
                rest += mix.filtered(noise, gain_db + ambient_db)
            leak = np.sum(leaks, axis=0)
            swamped = not target.needs_lines and mix.level(leak) > mix.level(own) * gain(SWAMPED_DB)
            agc_db = rng.uniform(-20, 20) * (rng.random() < 0.05)  # a sonar may give each beam a gain of its own
            others = [source for source in sources if source is not target]
            beam = self._beam(target, others, own, rest + leak, sensor_db + agc_db, if_inaudible="uncertain")
            beams.append(replace(beam, label="uncertain") if swamped else beam)
        return beams

    def _beam(
        self,
        target: SourceSpectrum,
        others: Sequence[SourceSpectrum],
        own: Complexes,
        rest: Complexes,
        sensor_db: Floats,
        if_inaudible: Label | None,
    ) -> BeamSound:
        """`if_inaudible` labels a simulated target that needs lines and shows none. With too few it has no label."""
        mix = self._mix
        least = CLEAR if target.family == "recorded" else AUDIBLE
        lines = mix.audible_lines(own, rest, self._band_hz, least) if target.needs_lines else 0
        # A recorded machine with no clear line is a roar that could be anything.
        if_too_few = None if lines or target.family == "recorded" else if_inaudible
        label = target.label if lines >= target.needs_lines else if_too_few
        sound = _mishandled(self._rng, mix.sound(mix.filtered(own + rest, sensor_db)), mix.rate_hz)
        return BeamSound(sound, label, tuple(source.family for source in (target, *others)))


def _mishandled(rng: Generator, sound: Floats, rate_hz: int) -> Floats:
    """Now and then the sound swells and fades, is clipped, is coarsely quantised, or has a gap of digital silence."""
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
