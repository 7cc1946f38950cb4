"""The whole evaluation, and the targets that it is held to."""

from dataclasses import dataclass
from importlib.metadata import version

from halocline_models.evaluation.intervals import Estimate
from halocline_models.evaluation.lab import Lab, digest
from halocline_models.evaluation.missions import BASELINES, Missions, Quiet, missions, noise
from halocline_models.evaluation.protocol import Protocol, protocol
from halocline_models.evaluation.size import Size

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
    size: Size
    targets: list[Target]
    protocol: Protocol
    missions: Missions
    noise: dict[str, Quiet]


def study(lab: Lab, size: Size) -> Study:
    found = protocol(lab, size), missions(lab, size), noise(lab, size)
    weights = {source: digest([path]) for source, path in zip(("lofar", "demon"), lab.shelf.weights, strict=True)}
    return Study(FORMAT, version("halocline"), weights, size, targets(*found), *found)


def targets(samples: Protocol, whole: Missions, quiet: dict[str, Quiet]) -> list[Target]:
    listed = []
    for snr_db, least in LEAST_ACCURACY.items():
        accuracy = samples.levels[snr_db].metrics["field"].accuracy
        aim = f"On the paper's protocol at {snr_db} dB, field is right at least {least:.0%} of the time"
        listed.append(Target(aim, f"{accuracy:.1%}", accuracy.value >= least))

    ratio = whole.overall.field_over_paper
    aim = "Over all missions, field makes at most half the label errors of paper"
    halved = sum(whole.overall.wrong_s["field"]) <= MOST_OF_PAPER * sum(whole.overall.wrong_s["paper"])
    listed.append(Target(aim, f"{ratio:.2f} times as many", halved))
    worse = [
        f"{family} by {gap:+.1%} against {name}"
        for family, comparison in whole.families.items()
        for name, gap in comparison.field_minus.items()
        if name in BASELINES and gap.low > 0
    ]
    aim = "In no family is field worse than sound alone, beyond a paired 95% interval"
    listed.append(Target(aim, f"worse in {'; '.join(worse)}" if worse else "worse in none", not worse))

    for sensor, heard in quiet.items():
        aim = f"Noise on {sensor} gives no contact labelled underwater, and at most one contact an hour"
        measured = f"{heard.underwater} underwater, of {heard.contacts} contacts in {heard.hours:.3g} h"
        listed.append(
            Target(aim, measured, not heard.underwater and heard.contacts <= MOST_CONTACTS_PER_HOUR * heard.hours)
        )
    return listed


def verdict(gain: Estimate, p_value: float = 0.0) -> str:
    """What a paired gain in accuracy allows one to say of a method, against another.

    A bootstrap is too bold when few samples differ, so an exact test must agree where there is one.
    """
    if p_value < 0.05 and (gain.low > 0 or gain.high < 0):
        return "beats" if gain.value > 0 else "is worse than"
    return "does not measurably beat"
