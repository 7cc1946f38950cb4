"""A real ship as the service meets one: faint, on an array, through the detector, its beams and the `field` profile."""

from collections.abc import Iterator
from dataclasses import replace
from zlib import crc32

from halocline.classify.classifier import Classifier
from halocline.picture import Contact, Label
from halocline.runtime.pipeline import Pipeline
from halocline.simulator import scene
from halocline.simulator.mission import events, truth
from halocline.simulator.scenario_builder import ScenarioBuilder
from halocline_models.evaluation.scoring import pair
from halocline_models.passive.recordings import LabelledFile

SNRS_DB = (-3, 0, 4, 10)
DURATION_S = 40


def missions(ship: LabelledFile) -> Iterator[scene.Mission]:
    """At each level, once alone and once beside a simulated vehicle. There is no AIS, so sound alone must decide."""
    source = scene.Recording(ship.piece(), ship.rate_hz)
    for snr_db in SNRS_DB:
        for beside in (False, True):
            seed = crc32(f"{ship.path.name} {snr_db} {beside}".encode())
            builder = ScenarioBuilder(scene.Mission(seed=seed, duration_s=DURATION_S), "real ship", [source])
            builder.any_array()
            target = builder.ship(dark=True)
            builder.amend(target, replace(target, snr_db=snr_db))
            if beside:
                builder.vehicle()
            yield builder.mission


def outcome(mission: scene.Mission, classifier: Classifier) -> Iterator[tuple[Label, Contact | None]]:
    """Each target's kind, and the contact that holds it at the end."""
    _, contacts = Pipeline(classifier=classifier).step(events(mission)).scans[-1]
    targets = list(truth(mission))[-len(mission.targets) :]
    held = {target: contacts[index] for index, target in pair(targets, contacts).items()}
    return ((target.kind, held.get(target)) for target in targets)
