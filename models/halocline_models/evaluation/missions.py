"""Whole missions through the engine, family by family, and hours of noise alone."""

from dataclasses import dataclass, replace

import numpy as np

from halocline.arrays import Floats
from halocline.engine.fuser import Fuser
from halocline.evidence.method import FIELD
from halocline_models.evaluation import reliability, scoring
from halocline_models.evaluation.intervals import Estimate, rate, ratio
from halocline_models.evaluation.runner import Runner
from halocline_models.evaluation.scoring import ContactsBySecond, Tally
from halocline_models.evaluation.search import DEMPSTER, SOUND, SOUND_ALONE, Search, chosen, tune
from halocline_models.evaluation.settings import TEST_SEED, VALIDATION_SEED, StudySize
from halocline_models.evaluation.trials import LONE_NOISE, Trial, TrialScans

FAMILIES = (
    "open-sea",
    "40-vessels",
    "150-vessels",
    "dark-ships",
    "ais-outage",
    "spoofed-ais",
    "same-bearing",
    "animals",
    "one-hydrophone",
    "own-noise",
    "compass",
    "coast",
    "rough",
)
WITH_ANIMALS = ("animals", "coast", "rough")
BASELINES = {"sound alone": SOUND_ALONE, "sound, each second": replace(DEMPSTER, sources=SOUND)}
"""`field` without AIS; and Dempster's rule on the two networks, which is never held back by a margin."""
SHIPPED = "field as shipped"
SENSORS = {"arrays": "noise", "one hydrophone": LONE_NOISE}


@dataclass(frozen=True)
class Comparison:
    """Of one family, or of all. Dictionaries are by method."""

    missions: int
    errors: dict[str, Estimate]
    """The share of held target-seconds whose label is not the target's kind."""
    field_minus: dict[str, Estimate]
    """The errors of `field` less those of another method, paired by mission."""
    field_over_paper: Estimate
    paper_gain: Estimate
    """The errors of D-S less those of `paper`."""
    figures: dict[str, dict[str, float | None]]
    wrong_s: dict[str, list[int]]
    held_s: list[int]
    """These two are by mission, in the order of the seeds."""


@dataclass(frozen=True)
class Missions:
    searches: dict[str, Search]
    families: dict[str, Comparison]
    overall: Comparison
    calibration: dict[str, reliability.Reliability]


@dataclass(frozen=True)
class NoiseResult:
    """What `field`, as it ships, makes of noise alone."""

    hours: float
    contacts: int
    underwater: int
    """Contacts that had that label for a second or more."""
    contacts_per_hour: Estimate


def missions(runner: Runner, size: StudySize) -> Missions:
    def trials(first_seed: int, count: int) -> list[Trial]:
        return [Trial(family, first_seed + number, size.mission_s) for family in FAMILIES for number in range(count)]

    validation = trials(VALIDATION_SEED, size.validation_missions)
    searches = tune(
        runner, "Tuning on missions", tally, lambda sums: (sums["wrong"], sums["held"]), validation, size.grid
    )
    methods = BASELINES | chosen(searches) | {SHIPPED: FIELD}
    tallies = runner.run("Missions", tally, methods, trials(TEST_SEED, size.missions))
    families = {
        family: compare({name: each[at * size.missions :][: size.missions] for name, each in tallies.items()})
        for at, family in enumerate(FAMILIES)
    }
    calibration = {name: reliability.reliability(sum(each, Tally())) for name, each in tallies.items()}
    return Missions(searches, families, compare(tallies), calibration)


def compare(tallies: dict[str, list[Tally]]) -> Comparison:
    held: Floats = np.array([sums["held"] for sums in tallies["field"]])
    wrong = {name: np.array([sums["wrong"] for sums in each]) for name, each in tallies.items()}
    return Comparison(
        missions=len(held),
        errors={name: ratio(seconds, held) for name, seconds in wrong.items()},
        field_minus={name: ratio(wrong["field"] - seconds, held) for name, seconds in wrong.items() if name != "field"},
        field_over_paper=ratio(wrong["field"], wrong["paper"]),
        paper_gain=ratio(wrong["D-S"] - wrong["paper"], held),
        figures={name: scoring.figures(sum(each, Tally())) for name, each in tallies.items()},
        wrong_s={name: seconds.tolist() for name, seconds in wrong.items()},
        held_s=held.tolist(),
    )


def noise(runner: Runner, size: StudySize) -> dict[str, NoiseResult]:
    hours = size.noises * size.noise_s / 3600
    found = {}
    for sensor, family in SENSORS.items():
        trials = [Trial(family, TEST_SEED + number, size.noise_s) for number in range(size.noises)]
        counts = runner.run(f"Noise on {sensor}", false_contacts, {SHIPPED: FIELD}, trials)[SHIPPED]
        contacts, underwater = np.sum(counts, axis=0).tolist()
        found[sensor] = NoiseResult(hours, contacts, underwater, rate(contacts, hours))
    return found


def tally(scans: TrialScans, contacts_at: ContactsBySecond, fuser: Fuser) -> Tally:
    return scoring.tally(scans.truth, contacts_at) + reliability.tally(scans.truth, contacts_at)


def false_contacts(scans: TrialScans, contacts_at: ContactsBySecond, fuser: Fuser) -> tuple[int, int]:
    """How many there were, and how many of them were ever labelled underwater."""
    contacts = [contact for each in contacts_at.values() for contact in each]
    return len({c["id"] for c in contacts}), len({c["id"] for c in contacts if c["label"] == "underwater"})
