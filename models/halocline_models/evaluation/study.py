"""The whole evaluation, and the targets that it is held to."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np

from halocline.arrays import Ints
from halocline_models.cache import file_digest
from halocline_models.evaluation.intervals import Estimate, ratio
from halocline_models.evaluation.missions import (
    BASELINES,
    SHIPPED,
    WITH_ANIMALS,
    Missions,
    NoiseResult,
    missions,
    noise,
)
from halocline_models.evaluation.protocol import ProtocolResults, protocol
from halocline_models.evaluation.runner import Runner
from halocline_models.evaluation.settings import StudySize

FORMAT = 1
LEAST_ACCURACY = {15: 0.97, 0: 0.90}
"""Of `field` on the paper's protocol, by SNR in dB."""
MOST_OF_PAPER = 0.5
"""The label errors of `field` over those of `paper`."""
MOST_CONTACTS_PER_HOUR = 1.0


@dataclass(frozen=True)
class Goal:
    aim: str
    measured: str
    met: bool


@dataclass(frozen=True)
class Study:
    format: int
    version: str
    weights: dict[str, str]
    """How each model file's SHA-256 begins."""
    size: StudySize
    targets: list[Goal]
    protocol: ProtocolResults
    missions: Missions
    noise: dict[str, NoiseResult]


def study(runner: Runner, size: StudySize) -> Study:
    found = protocol(runner, size), missions(runner, size), noise(runner, size)
    weights = {source: file_digest(path) for source, path in zip(("lofar", "demon"), runner.cache.weights, strict=True)}
    return Study(FORMAT, version("halocline"), weights, size, targets(*found), *found)


def targets(samples: ProtocolResults, whole: Missions, on_noise: dict[str, NoiseResult]) -> list[Goal]:
    """The searched ε and γ are judged. Where the shipped ones give something else, they are judged too."""
    searched = _fusion_targets("field", samples, whole)
    shipped = _fusion_targets(SHIPPED, samples, whole)
    listed = []
    for first, second in zip(searched, shipped, strict=True):
        listed += [first] if first.measured == second.measured else [first, second]
    for sensor, result in on_noise.items():
        aim = f"Noise on {sensor} gives no contact labelled underwater, and at most one contact an hour"
        measured = f"{result.underwater} underwater, of {result.contacts} contacts in {result.hours:.3g} h"
        listed.append(
            Goal(aim, measured, not result.underwater and result.contacts <= MOST_CONTACTS_PER_HOUR * result.hours)
        )
    return listed


def _fusion_targets(field: str, samples: ProtocolResults, whole: Missions) -> Iterator[Goal]:
    for snr_db, least in LEAST_ACCURACY.items():
        accuracy = samples.levels[snr_db].metrics[field].accuracy
        aim = f"On the paper's protocol at {snr_db} dB, {field} is right at least {least:.0%} of the time"
        yield Goal(aim, f"{accuracy:.1%}", accuracy.value >= least)

    wrong = whole.overall.wrong_s
    aim = f"Over all missions, {field} makes at most half the label errors of paper"
    halved = sum(wrong[field]) <= MOST_OF_PAPER * sum(wrong["paper"])
    yield Goal(aim, f"{ratio(wrong[field], wrong['paper']):.2f} times as many", halved)

    worse = []
    for family, row in whole.families.items():
        for name in BASELINES:
            gap = ratio(np.subtract(row.wrong_s[field], row.wrong_s[name]), row.held_s)
            if gap.low > 0:
                worse.append(f"{family} by {gap:+.1%} against {name}")
    aim = f"In no family is {field} worse than sound alone, beyond a paired 95% interval"
    yield Goal(aim, f"worse in {'; '.join(worse)}" if worse else "worse in none", not worse)


def on_craft(whole: Missions) -> tuple[dict[str, Ints], Ints]:
    """Each mission's wrong and held seconds, in families with no animal: D-S hardly ever says `uncertain`."""
    rows = [row for family, row in whole.families.items() if family not in WITH_ANIMALS]
    wrong = {name: np.concatenate([row.wrong_s[name] for row in rows]) for name in whole.overall.wrong_s}
    return wrong, np.concatenate([row.held_s for row in rows])


def verdict(gain: Estimate, p_value: float = 0.0) -> str:
    """What a paired gain in accuracy allows one to say of a method, against another.

    A bootstrap is too bold when few samples differ, so an exact test must agree where there is one.
    """
    if p_value < 0.05 and (gain.low > 0 or gain.high < 0):
        return "beats" if gain.value > 0 else "is worse than"
    return "does not measurably beat"
