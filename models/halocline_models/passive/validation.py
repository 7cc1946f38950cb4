"""Cross-validation: recordings scored as by `halocline classify`, with models that were not trained on their site."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from halocline.arrays import Floats
from halocline.classify.classifier import Classifier
from halocline.errors import InputError
from halocline.evidence.masses import VACUOUS
from halocline.offline.recording import Verdict, seconds
from halocline.picture import LABELS, Label
from halocline.simulator import bellhop, sources
from halocline_models.passive import trials
from halocline_models.passive.missions import missions, outcome
from halocline_models.passive.networks import FOLDS
from halocline_models.passive.recordings import LabelledFile
from halocline_models.passive.run import TrainingRun

LEFT_OUT_VEHICLES = 200
DRIVES = 10
"""At each carrier frequency, for each fold."""
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class ScoredRecording:
    group: str
    name: str
    truth: Label
    label: Label
    belief: Floats


def require_sites(folds: Sequence[Sequence[LabelledFile]]) -> None:
    """Machines are no sites: they are scored only over the sea's sound."""
    if not all(any(not each.in_air for each in fold) for fold in folds):
        raise InputError(f"Cross-validation needs sea sound from {FOLDS} sites or more. Give each site a sub-folder.")


def cross_validate(run: TrainingRun) -> list[ScoredRecording]:
    scored: list[ScoredRecording] = []
    for fold, recordings in enumerate(run.folds):
        classifier = run.classifier(fold)
        scored += score(classifier, fold_trials(fold, recordings))
        scored += score_on_arrays(classifier, recordings)
    for number, family in enumerate(sources.UNDERWATER):
        recordings = run.folds[number % FOLDS]
        repeats = math.ceil(LEFT_OUT_VEHICLES / max(len(trials.backgrounds(recordings)), 1))
        left_out = trials.vehicles(recordings, family, f"Left out: {family}", repeats)
        scored += score(run.classifier(number % FOLDS, family), left_out)
    return scored


def fold_trials(fold: int, recordings: Sequence[LabelledFile]) -> Iterator[trials.Trial]:
    yield from trials.recorded(recordings)
    yield from trials.machines(recordings)
    yield from trials.faint_ships(recordings)
    yield from trials.drives(fold, DRIVES)
    for family in sources.UNDERWATER:
        yield from trials.vehicles(recordings, family, "Simulated vehicles at 0 dB")
        if find_spec("pelagic"):
            group = "Simulated vehicles by BELLHOP"
            yield from trials.vehicles(recordings, family, group, channel=bellhop.random_channel)


def score(classifier: Classifier, sounds: Iterable[trials.Trial]) -> Iterator[ScoredRecording]:
    for trial in sounds:
        verdict = Verdict()
        for _, masses in seconds([trial.sound], trial.rate_hz, classifier):
            verdict.add(masses)
        yield ScoredRecording(trial.group, trial.name, trial.truth, verdict.label, verdict.belief)


def score_on_arrays(classifier: Classifier, recordings: Sequence[LabelledFile]) -> Iterator[ScoredRecording]:
    """A target that is not held counts as uncertain."""
    groups = {"surface": "On arrays: real ships", "underwater": "On arrays: simulated vehicles beside them"}
    for each in recordings:
        for mission in missions(each) if each.label == "surface" and not each.in_air else ():
            name = f"{each.path.name} at {mission.targets[0].snr_db} dB"
            for kind, contact in outcome(mission, classifier):
                belief = np.array([contact["belief"][label] for label in LABELS]) if contact else VACUOUS
                yield ScoredRecording(groups[kind], name, kind, contact["label"] if contact else "uncertain", belief)


def calibration_error(scored: Sequence[ScoredRecording]) -> float:
    """Expected calibration error: how far the largest mass is from the share of times that its class is right."""
    confidence = np.array([each.belief.max() for each in scored])
    right = np.array([LABELS[each.belief.argmax()] == each.truth for each in scored])
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(abs(np.bincount(bins, confidence - right)).sum() / len(scored))


def table(scored: Sequence[ScoredRecording]) -> str:
    lines = [f"{'':42}{'Trials':>7}" + "".join(f"{label:>12}" for label in LABELS)]
    for group in sorted({each.group for each in scored}):
        labels = [each.label for each in scored if each.group == group]
        lines.append(
            f"{group:42}{len(labels):7}" + "".join(f"{labels.count(label) / len(labels):12.1%}" for label in LABELS)
        )
    return "\n".join(lines)


def report(scored: Sequence[ScoredRecording]) -> str:
    real = [each for each in scored if each.group.startswith("Real")]
    seen = [each for each in scored if each.group.startswith(("Real", "Simulated vehicles at"))]
    listed = [each for each in real if each.label != each.truth]
    listed += [each for each in scored if each.group.startswith("On") and each.label == "underwater" != each.truth]
    wrong = [f"{each.group}: {each.name} is {each.label} {each.belief.round(2)}" for each in listed]
    calibration = f"{calibration_error(seen):.3f}, and {calibration_error(real):.3f} on real recordings alone"
    return "\n".join([table(scored), f"Expected calibration error: {calibration}", *sorted(wrong)])
