"""Takes out each hand-set rule of the `field` profile in turn: python benchmarks/rules.py --help

The front end runs once on each simulated mission, and its scans are then fused without each rule. Beside the `rough`
missions run a few of each family that some rule is meant for.
"""

import argparse
import os
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from halocline.classify.classifier import Classifier
from halocline.evidence import discounts
from halocline.evidence.method import FIELD
from halocline.runtime.pipeline import Pipeline
from halocline.simulator.mission import events, truth
from halocline.simulator.scenarios import scenario
from halocline_models.evaluation.scoring import by_second, figures, tally

FAMILIES = ("same-bearing", "spoofed-ais", "animals")
ROUGH_PER_OTHER = 6
SCORES = ("right", "underwater_found", "false_underwater")
WITHOUT = {
    "nothing": {},
    "a new contact's discount": {"NEW_CONTACT_TRUST": 1},
    "the discount of LOFAR and DEMON in agreement": {"CORRELATED_TRUST": 1},
    "the discount of DEMON alone": {"DEMON_ALONE_TRUST": 1},
    "sure sound overriding a match": {"CONTRADICTED_MATCH_TRUST": 1},
    "the discount of missing AIS": {"MISSING_AIS_TRUST": 1},
    "leaving out a source that abstains": {"ABSTAINING_MASS": 2},
    "the majority that replaces a source": {"outvoted": lambda support, used: np.ones_like(used)},
    "conflict moving belief to uncertain": {"discount_conflict": lambda belief, conflict: belief},
    "conflict raising the bar for surface": {"SURFACE_CAUTION": 0},
    "the sound's own support for underwater": {"UNDERWATER_SOUND_SUPPORT": -2},
}
"""What to put in `discounts`, so that a rule does nothing."""
METHODS = {
    "a label's margin": replace(FIELD, margin=0),
    "a label's majority": replace(FIELD, majority=0),
    "a label's slack": replace(FIELD, slack=0),
    "AIS": replace(FIELD, sources=("lofar", "demon", "lines", "geometry")),
}


def fused(detected, targets, classifier):
    """By the rule that was taken out, the sums that its scores are made of."""
    variants = {name: (changes, FIELD) for name, changes in WITHOUT.items()}
    variants |= {name: ({}, method) for name, method in METHODS.items()}
    sums = {}
    for name, (changes, method) in variants.items():
        with patch.dict(vars(discounts), changes):
            results = Pipeline(classifier=classifier, method=method).step(detected)
        sums[name] = tally(targets, by_second(results.pictures))
    return sums


def run(trial):
    mission = scenario(*trial)
    classifier = Classifier("cpu")
    return fused(list(Pipeline(classifier=classifier).detect(events(mission))), list(truth(mission)), classifier)


def report(families, rows):
    pooled = defaultdict(lambda: defaultdict(Counter))
    for family, row in zip(families, rows, strict=True):
        for name, sums in row.items():
            pooled[name]["rough" if family == "rough" else "others"].update(sums)
    print("Without | rough:", " / ".join(SCORES), "| the others: the same")
    for name, groups in pooled.items():
        cells = (" / ".join(f"{figures(sums)[score] or 0:.3f}" for score in SCORES) for sums in groups.values())
        print(name, *cells, sep=" | ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--missions", type=int, default=48, help="of the `rough` family (default: %(default)s)")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    counts = {"rough": options.missions} | dict.fromkeys(FAMILIES, options.missions // ROUGH_PER_OTHER)
    trials = [(family, options.first_seed + number) for family, count in counts.items() for number in range(count)]
    with ProcessPoolExecutor(options.jobs) as pool:
        report([family for family, _ in trials], pool.map(run, trials))
