"""The whole evaluation, and the targets that it is held to."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np

from halocline.arrays import Ints
from halocline_models.evaluation.intervals import Estimate, ratio
from halocline_models.evaluation.missions import BASELINES, SHIPPED, Missions, Quiet, missions, noise
from halocline_models.evaluation.protocol import Protocol, protocol
from halocline_models.evaluation.runner import Runner, digest
from halocline_models.evaluation.settings import Settings

FORMAT = 1
LEAST_ACCURACY = {15: 0.97, 0: 0.90}
"""Of `field` on the paper's protocol, by SNR in dB."""
MOST_OF_PAPER = 0.5
"""The label errors of `field` over those of `paper`."""
MOST_CONTACTS_PER_HOUR = 1.0


@dataclass(frozen=True)
class Target:
    aim: str
    measured: str
    met: bool


@dataclass(frozen=True)
class Study:
    format: int
    version: str
    weights: dict[str, str]
    """How each model file's SHA-256 begins."""
    size: Settings
    targets: list[Target]
    protocol: Protocol
    missions: Missions
    noise: dict[str, Quiet]


def study(lab: Runner, size: Settings) -> Study:
    found = protocol(lab, size), missions(lab, size), noise(lab, size)
    weights = {source: digest([path]) for source, path in zip(("lofar", "demon"), lab.shelf.weights, strict=True)}
    return Study(FORMAT, version("halocline"), weights, size, targets(*found), *found)


def targets(samples: Protocol, whole: Missions, quiet: dict[str, Quiet]) -> list[Target]:
    """The searched ε and γ are judged. Where the shipped ones give something else, they are judged too."""
    searched, shipped = _fusion_targets("field", samples, whole), _fusion_targets(SHIPPED, samples, whole)
    listed = []
    for first, second in zip(searched, shipped, strict=True):
        listed += [first] if first.measured == second.measured else [first, second]
    for sensor, heard in quiet.items():
        aim = f"Noise on {sensor} gives no contact labelled underwater, and at most one contact an hour"
        measured = f"{heard.underwater} underwater, of {heard.contacts} contacts in {heard.hours:.3g} h"
        listed.append(
            Target(aim, measured, not heard.underwater and heard.contacts <= MOST_CONTACTS_PER_HOUR * heard.hours)
        )
    return listed


def _fusion_targets(field: str, samples: Protocol, whole: Missions) -> Iterator[Target]:
    for snr_db, least in LEAST_ACCURACY.items():
        accuracy = samples.levels[snr_db].metrics[field].accuracy
        aim = f"On the paper's protocol at {snr_db} dB, {field} is right at least {least:.0%} of the time"
        yield Target(aim, f"{accuracy:.1%}", accuracy.value >= least)

    wrong = whole.overall.wrong_s
    aim = f"Over all missions, {field} makes at most half the label errors of paper"
    halved = sum(wrong[field]) <= MOST_OF_PAPER * sum(wrong["paper"])
    yield Target(aim, f"{ratio(wrong[field], wrong['paper']):.2f} times as many", halved)

    worse = [
        f"{family} by {gap:+.1%} against {name}"
        for family, row in whole.families.items()
        for name in BASELINES
        if (gap := ratio(np.subtract(row.wrong_s[field], row.wrong_s[name]), row.held_s)).low > 0
    ]
    aim = f"In no family is {field} worse than sound alone, beyond a paired 95% interval"
    yield Target(aim, f"worse in {'; '.join(worse)}" if worse else "worse in none", not worse)


def on_craft(whole: Missions) -> tuple[dict[str, Ints], Ints]:
    """Each mission's wrong and held seconds, without the animals: D-S can hardly give their label, `uncertain`."""
    rows = [row for family, row in whole.families.items() if family != "animals"]
    wrong = {name: np.concatenate([row.wrong_s[name] for row in rows]) for name in whole.overall.wrong_s}
    return wrong, np.concatenate([row.held_s for row in rows])


def verdict(gain: Estimate, p_value: float = 0.0) -> str:
    """What a paired gain in accuracy allows one to say of a method, against another.

    A bootstrap is too bold when few samples differ, so an exact test must agree where there is one.
    """
    if p_value < 0.05 and (gain.low > 0 or gain.high < 0):
        return "beats" if gain.value > 0 else "is worse than"
    return "does not measurably beat"
