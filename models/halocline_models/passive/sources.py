"""The sounds that training scenes are mixed from: simulated, recorded, and such as only electronics make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from halocline.arrays import Complexes, Floats
from halocline.picture import Label
from halocline.simulator import machinery, sources
from halocline.simulator.propagation import random_channel
from halocline.simulator.synthesis import GRID_HZ, Lines, Source, humps_db, log_uniform
from halocline_models.passive import electric
from halocline_models.passive.mixing import MixFormat, choose, colour_db, gain
from halocline_models.passive.recordings import LabelledFile

NATURAL = {
    "weather": 0.5,
    "shrimp": 1,
    "whale": 4,
    "fish": 5,
    "bang": 1,
    "pinger": 1.5,
    "sonar": 3,
    "moan": 3.5,
    "hum": 4,
    "self-noise": 2,
    "hybrid": 0.4,
}
"""How often each family of sound that is no craft is drawn."""
CALLERS = {"whale": 4, "fish": 3, "moan": 3, "sonar": 1.5, "shrimp": 1}
"""Those that an array holds as a contact."""
TRAVELLED_SHARE = 0.6
LOCAL = ("weather", "hum", "self-noise", "shrimp")
"""That share of simulated sounds is sent through a sea, but for these, which have no one path to the sensor."""
SCATTERED_SHARE = 0.45
"""Of the sounds that are sent through a sea, in every class alike."""
PAIRED_SHARE = 0.3
"""Of recorded craft. There are few recordings, so some take part of their spectrum from another."""
LEAST_LINES = 2
"""A craft that does not cavitate is known by its tones, and one tone alone could be anything."""
LEAST_REAL_LINES = 3
"""A recorded vehicle needs more, as a room or a housing has resonances."""
FROZEN_SHARE = 0.15
"""Of looped recordings, in every class alike, which stay as a simulated mission would play them."""
SPEEDS: dict[Label, tuple[float, float]] = {"surface": (0.5, 2), "underwater": (0.5, 2.5), "uncertain": (0.5, 2.2)}
"""A recording is played at these speeds, and so stands for larger and smaller craft, or for other animals."""
LIFTED_SHARE = 0.45
LIFTED_SHIP_SHARE = 0.1
"""Of machines, and of real ships. A far ship on an array is its lines alone, too."""


@dataclass(frozen=True)
class SourceSpectrum:
    """One sound of a scene, at a level of 1."""

    spectrum: Complexes
    label: Label
    family: str
    needs_lines: int = 0
    """How many of its lines must be audible for its label to be fair."""


class SourceSampler:
    """Draws sounds for one mix: real ones from `recordings` where there are any, and simulated ones."""

    def __init__(self, rng: Generator, mix: MixFormat, recordings: Sequence[LabelledFile]) -> None:
        self._rng = rng
        self._mix = mix
        self._recordings = recordings

    def simulated(self, family: str) -> SourceSpectrum:
        rng = self._rng
        mix = self._mix
        source = sources.draw(family, rng)
        if source.kind == "underwater":
            source = electric.varied(rng, source, mix.rate_hz)
        sound = source.sound(mix.rate_hz, mix.seconds, rng)
        travelled = rng.random() < TRAVELLED_SHARE and family not in LOCAL
        channel = random_channel(rng, source.kind == "underwater") if travelled else None
        needs_lines = 0 if source.cavitating or source.kind == "uncertain" else LEAST_LINES
        spectrum = mix.spectrum(sound, channel)
        return SourceSpectrum(self._scattered(spectrum) if travelled else spectrum, source.kind, family, needs_lines)

    def _scattered(self, spectrum: Complexes) -> Complexes:
        return self._mix.scattered(self._rng, spectrum) if self._rng.random() < SCATTERED_SHARE else spectrum

    def any_simulated(self, label: Label) -> SourceSpectrum:
        shares = {"surface": dict.fromkeys(sources.SURFACE, 1), "underwater": dict.fromkeys(sources.UNDERWATER, 1)}
        return self.simulated(choose(self._rng, shares.get(label, NATURAL)))

    def real(self, label: Label, in_air: bool = False) -> SourceSpectrum:
        """A recording, at another speed and through another sea. With none of that label, a simulated sound."""
        rng = self._rng
        mix = self._mix
        recordings = [each for each in self._recordings if (each.label, each.in_air) == (label, in_air)]
        if not recordings:
            return self.simulated("weather") if label == "uncertain" else self.any_simulated(label)
        speed = log_uniform(rng, *SPEEDS[label]) if rng.random() < 0.75 else 1.0
        # A recording that is too short must be looped, so it is drawn less often.
        fits = {each: min(each.duration_s / (speed * mix.seconds), 1) for each in recordings}
        recording = choose(rng, fits)
        sound = recording.excerpt(rng, mix.rate_hz, mix.seconds, speed)[:: rng.choice([1, 1, 1, -1])]
        channel = random_channel(rng, label == "underwater") if rng.random() < (0.6 if in_air else 0.3) else None
        spectrum = mix.spectrum(sound, channel, speed * recording.rate_hz / 2)
        if fits[recording] < 0.85 and rng.random() > FROZEN_SHARE:
            spectrum = mix.unfrozen(rng, spectrum)
        if channel:
            spectrum = self._scattered(spectrum)
        return SourceSpectrum(spectrum, label, "recorded", LEAST_REAL_LINES * (label == "underwater"))

    def machine(self, label: Label) -> SourceSpectrum:
        """An electric machine as a vehicle, or an engine as a ship. Both are treated alike, so the room is no cue."""
        machine = self._paired(label, in_air=True)
        return self._lifted(machine) if self._rng.random() < LIFTED_SHARE else machine

    def real_ship(self) -> SourceSpectrum:
        ship = self._paired("surface", in_air=False)
        return self._lifted(ship) if self._rng.random() < LIFTED_SHIP_SHARE else ship

    def _paired(self, label: Label, in_air: bool) -> SourceSpectrum:
        rng = self._rng
        mix = self._mix
        first = self.real(label, in_air)
        if rng.random() > PAIRED_SHARE:
            return first
        spectrum = first.spectrum + mix.filtered(self.real(label, in_air).spectrum, colour_db(rng, 3))
        return replace(first, spectrum=spectrum / mix.level(spectrum))

    def _lifted(self, source: SourceSpectrum) -> SourceSpectrum:
        """Its lines, over the continuum of a simulated craft of its kind."""
        rng = self._rng
        mix = self._mix
        sunk_db = rng.uniform(3, 25)
        lines = mix.lifted(source.spectrum, rng.random(), sunk_db) * gain(rng.uniform(0, min(sunk_db, 15)))
        lines = mix.filtered(lines, humps_db(rng, 60, rng.uniform(0, 5), (0.02, 0.2)))  # another hull rings otherwise
        families = sources.SURFACE if source.label == "surface" else sources.UNDERWATER
        craft = replace(sources.draw(str(rng.choice(list(families))), rng), lines=[])
        continuum = mix.spectrum(craft.sound(mix.rate_hz, mix.seconds, rng))
        spectrum: Complexes = lines + continuum * gain(rng.uniform(-15, 3))
        return replace(source, spectrum=spectrum / mix.level(spectrum))

    def plain_noise(self) -> SourceSpectrum:
        """White to brown, as a noisy amplifier gives, and as the paper adds."""
        slope_db = -self._rng.choice([0, 0, 10, self._rng.uniform(0, 20)]) * np.log10(np.maximum(GRID_HZ, 20))
        return self._noise(slope_db)

    def rumble(self) -> SourceSpectrum:
        """A vehicle's flow noise with none of its tones, so that the shape of a spectrum alone names no craft."""
        return self._noise(sources.draw(str(self._rng.choice(list(sources.UNDERWATER))), self._rng).continuum_db)

    def _noise(self, level_db: Floats) -> SourceSpectrum:
        spectrum = self._mix.filtered(self._mix.noise(self._rng), level_db)
        return SourceSpectrum(spectrum / self._mix.level(spectrum), "uncertain", "noise")

    def natural(self) -> SourceSpectrum:
        lot = self._rng.random()
        if lot < 0.15:
            return self.real("uncertain")
        return self.artificial() if lot < 0.19 else self.rumble() if lot < 0.25 else self.any_simulated("uncertain")

    def sea(self) -> SourceSpectrum:
        """A recording with no craft, at times with the few faint, low lines that carry from beyond the horizon."""
        rng = self._rng
        mix = self._mix
        sea = self.real("uncertain")
        if rng.random() < 0.25:
            for _ in range(rng.integers(1, 7)):
                first = round(log_uniform(rng, 12, 300) * mix.seconds)
                sea.spectrum[first : first + mix.seconds] *= gain(rng.uniform(3, 10))
        return sea

    def artificial(self) -> SourceSpectrum:
        """A signal generator's square or sawtooth wave, steady or swept, with next to no noise."""
        rng = self._rng
        mix = self._mix
        hz = log_uniform(rng, 20, 2000) * np.geomspace(1, rng.choice([1, 1, log_uniform(rng, 0.1, 10)]), mix.count)
        saw = np.cumsum(hz.round(rng.integers(3))) / mix.rate_hz % 1 - 0.5
        wave = (np.sign(saw) if rng.random() < 0.5 else saw).astype(np.float32)
        wave += 1e-4 * rng.standard_normal(mix.count, np.float32)
        return SourceSpectrum(mix.spectrum(wave), "uncertain", "artificial")

    def other_ship(self) -> SourceSpectrum:
        return self.machine("surface") if self._rng.random() < 0.35 else self.any_simulated("surface")

    def any_ship(self) -> SourceSpectrum:
        return self.real_ship() if self._rng.random() < 0.4 else self.other_ship()

    def auxiliary(self) -> Complexes:
        """A ship's gears, or an electric machine aboard. A simulated drive beside a ship would be a vehicle's."""
        rng = self._rng
        mix = self._mix
        if any(each.in_air and each.label == "underwater" for each in self._recordings) and rng.random() < 0.6:
            return self.machine("underwater").spectrum
        return mix.spectrum(electric.gearbox(rng, sources.draw("geared", rng)).sound(mix.rate_hz, mix.seconds, rng))

    def smooth_ship(self) -> SourceSpectrum:
        """Many a large ship is a roar of cavitation, which covers its lines."""
        rng = self._rng
        mix = self._mix
        family = str(rng.choice(["merchant", "ferry", "tug"]))
        ship = sources.draw(family, rng)
        ship = replace(ship, lines=[each.raised(-rng.uniform(12, 35)) for each in ship.lines])
        sound = ship.sound(mix.rate_hz, mix.seconds, rng)
        return SourceSpectrum(mix.spectrum(sound, random_channel(rng, submerged=False)), "surface", family)

    def vehicle(self) -> SourceSpectrum:
        """A simulated one, or a real one where there are recordings of any."""
        return self.real("underwater") if self._rng.random() < 0.4 else self.any_simulated("underwater")

    def interference(self) -> Complexes:
        """Lines that a recorder adds, over a level of 1: mains hum, or the whistle of a switching supply."""
        rng = self._rng
        mix = self._mix
        lines = (
            [machinery.mains(rng, rng.uniform(10, 35), round(log_uniform(rng, 1, 40)))] if rng.random() < 0.2 else []
        )
        if mix.rate_hz > 8000 and rng.random() < 0.3:
            count = round(log_uniform(rng, 1, 12))
            spacing_hz = log_uniform(rng, 700, 5000)
            hz = log_uniform(rng, 4000, 40_000) + spacing_hz * np.arange(count)
            lines.append(Lines(hz, rng.uniform(-25, 15) + rng.normal(0, 4, count)))
        if not lines:
            return np.zeros(mix.count // 2 + 1, np.complex64)
        louder = [each.raised(60) for each in lines]
        source = Source(kind="uncertain", continuum_db=np.zeros(len(GRID_HZ)), lines=louder)
        return mix.spectrum(source.sound(mix.rate_hz, mix.seconds, rng)) * gain(-60)
