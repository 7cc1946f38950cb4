"""The sounds on which models are scored: recordings as they are, and craft laid over recordings of the sea."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import soxr
from numpy.random import Generator

from halocline.arrays import Complexes, Floats
from halocline.picture import Label
from halocline.simulator import sources
from halocline.simulator.propagation import Channel, random_channel, through
from halocline_models.passive.electric import drive_alone
from halocline_models.passive.mixing import CLEAR, MixFormat, gain
from halocline_models.passive.recordings import LabelledFile
from halocline_models.passive.sources import LEAST_REAL_LINES

NARROW_HZ = 8000
"""The rate that small recorders use."""
LONGEST_S = 20
SEAS = 3
"""Each real craft is laid over so many backgrounds, at each level."""
MACHINE_DB = (0, 10)
FAINT_SHIP_DB = (-20, -14, -8, -2)
CARRIERS_HZ = (1000, 2000, 4000, 8000, 16_000, 20_000, 24_000, 32_000, 40_000)
SETS: dict[Label, str] = {"surface": "Real ships", "uncertain": "Real, no vessel", "underwater": "Real vehicles"}
MACHINE_SETS: dict[Label, str] = {"surface": "Real combustion engines", "underwater": "Real electric machines"}


@dataclass(frozen=True)
class Trial:
    group: str
    name: str
    truth: Label
    sound: Floats
    rate_hz: float

    def at_both_rates(self) -> list["Trial"]:
        narrow_hz = min(self.rate_hz, NARROW_HZ)
        narrow = soxr.resample(self.sound, self.rate_hz, narrow_hz)
        return [self, replace(self, group=f"{self.group}, 8 kHz", sound=narrow, rate_hz=narrow_hz)]


def recorded(recordings: Sequence[LabelledFile]) -> Iterator[Trial]:
    for each in recordings:
        if not each.in_air:
            yield from Trial(SETS[each.label], each.path.name, each.label, each.piece(), each.rate_hz).at_both_rates()


def machines(recordings: Sequence[LabelledFile]) -> Iterator[Trial]:
    """As they were recorded, room and all. An electric one counts only where it shows enough lines."""
    for each in recordings:
        if each.in_air:
            for trial, lines in _over_seas(each, recordings, MACHINE_SETS[each.label], MACHINE_DB):
                if each.label == "surface" or lines >= LEAST_REAL_LINES:
                    yield trial


def faint_ships(recordings: Sequence[LabelledFile]) -> Iterator[Trial]:
    for each in recordings:
        if each.label == "surface" and not each.in_air:
            yield from (trial for trial, _ in _over_seas(each, recordings, "Real ships, faint", FAINT_SHIP_DB))


def vehicles(
    recordings: Sequence[LabelledFile],
    family: str,
    group: str,
    repeats: int = 1,
    channel: Callable[[Generator, bool], Channel] = random_channel,
) -> Iterator[Trial]:
    """New vehicles at 0 dB over each background. None is left out, however faint its tones."""
    for sea in backgrounds(recordings):
        rng = _seeded(f"{family} {sea.path.name}")
        mix = MixFormat(round(sea.rate_hz), min(int(sea.duration_s), LONGEST_S))
        for _ in range(repeats):
            vehicle = sources.draw(family, rng).sound(mix.rate_hz, mix.seconds, rng)
            vehicle = through(vehicle, mix.rate_hz, channel(rng, True))
            sound = over(mix, vehicle, sea.piece()[: mix.count], 0.0)
            yield from Trial(group, f"{family} over {sea.path.name}", "underwater", sound, mix.rate_hz).at_both_rates()


def drives(seed: int, count: int) -> Iterator[Trial]:
    """A drive's carrier and sidebands alone, at 0 dB in simulated weather: no recording is wide enough."""
    for carrier_hz in CARRIERS_HZ:
        rng = _seeded(f"{seed} {carrier_hz}")
        mix = MixFormat(48_000 if carrier_hz <= 20_000 else 96_000, 8)
        for number in range(count):
            craft = drive_alone(rng, sources.draw("brushless", rng), carrier_hz * rng.uniform(0.97, 1.03))
            vehicle, sea = (each.sound(mix.rate_hz, mix.seconds, rng) for each in (craft, sources.draw("weather", rng)))
            group = f"Simulated drives at {carrier_hz // 1000:2} kHz"
            yield Trial(group, f"drive {number}", "underwater", over(mix, vehicle, sea, 0.0), mix.rate_hz)


def backgrounds(recordings: Sequence[LabelledFile]) -> list[LabelledFile]:
    """Those that have the whole band in which the ratio is defined."""
    return [each for each in recordings if each.label == "uncertain" and each.rate_hz >= NARROW_HZ]


def over(mix: MixFormat, target: Floats, background: Floats, snr_db: float) -> Floats:
    """Both sounds, with the target's median level over 300 to 3,000 Hz at `snr_db` above the background's."""
    return _levelled(mix, target) * gain(snr_db) + _levelled(mix, background)


def _over_seas(
    craft: LabelledFile, recordings: Sequence[LabelledFile], group: str, levels_db: Sequence[float]
) -> Iterator[tuple[Trial, int]]:
    """Each trial, and how many of the craft's lines are audible in it. Neither sound is looped."""
    rng = _seeded(craft.path.name)
    seas = backgrounds(recordings)
    for snr_db in levels_db:
        for sea in (seas[index] for index in rng.permutation(len(seas))[:SEAS]):
            seconds = int(min(craft.duration_s, sea.duration_s, LONGEST_S))
            mix = MixFormat(round(min(craft.rate_hz, sea.rate_hz)), seconds)
            own, rest = (_levelled(mix, _opening(mix, each)) for each in (craft, sea))
            own *= gain(snr_db)
            lines = mix.audible_lines(_tapered(mix, own), _tapered(mix, rest), mix.rate_hz / 2, CLEAR)
            name = f"{craft.path.name} at {snr_db} dB over {sea.path.name}"
            yield Trial(group, name, craft.label, own + rest, mix.rate_hz), lines


def _opening(mix: MixFormat, recording: LabelledFile) -> Floats:
    sound = recording.piece()[: round((mix.seconds + 1) * recording.rate_hz)]
    return np.resize(soxr.resample(sound, recording.rate_hz, mix.rate_hz), mix.count)


def _levelled(mix: MixFormat, sound: Floats) -> Floats:
    return sound / mix.level(_tapered(mix, sound))


def _tapered(mix: MixFormat, sound: Floats) -> Complexes:
    return mix.transform(sound * np.hanning(mix.count).astype(np.float32))


def _seeded(name: str) -> Generator:
    return np.random.default_rng(list(name.encode()))
