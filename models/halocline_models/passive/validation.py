"""Cross-validation: recordings scored as by `halocline classify`, with models that were not trained on their site."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
import soxr
from numpy.random import Generator

from halocline.arrays import Floats
from halocline.classify.classifier import Classifier
from halocline.errors import InputError
from halocline.evidence.masses import VACUOUS
from halocline.offline.recording import Verdict, seconds
from halocline.picture import LABELS, Label
from halocline.simulator import bellhop, sources
from halocline.simulator.propagation import Channel, random_channel, through
from halocline_models.passive.missions import missions, outcome
from halocline_models.passive.mixing import MixFormat, gain
from halocline_models.passive.recordings import LabelledFile
from halocline_models.passive.run import FOLDS, TrainingRun

NARROW_HZ = 8000
"""Each recording is also tried at this rate, which small recorders use."""
VEHICLE_S = 20
LEFT_OUT_VEHICLES = 200
CALIBRATION_BINS = 10
SETS: dict[Label, str] = {"surface": "Real ships", "uncertain": "Real, no vessel", "underwater": "Real vehicles"}


@dataclass(frozen=True)
class ScoredRecording:
    group: str
    name: str
    truth: Label
    label: Label
    belief: Floats


def require_sites(folds: Sequence[Sequence[LabelledFile]]) -> None:
    if not all(folds):
        raise InputError(f"Cross-validation needs recordings from {FOLDS} sites or more. Give each site a sub-folder.")


def cross_validate(run: TrainingRun) -> list[ScoredRecording]:
    scored: list[ScoredRecording] = []
    for fold, recordings in enumerate(run.folds):
        classifier = run.classifier(fold)
        scored += score_real(classifier, recordings)
        scored += score_on_arrays(classifier, recordings)
        for family in sources.UNDERWATER:
            scored += score_vehicles(classifier, recordings, family, "Simulated vehicles at 0 dB")
            if find_spec("pelagic"):
                group = "Simulated vehicles by BELLHOP"
                scored += score_vehicles(classifier, recordings, family, group, channel=bellhop.random_channel)
    for fold, family in enumerate(sources.UNDERWATER):
        classifier = run.classifier(fold, family)
        recordings = run.folds[fold]
        repeats = math.ceil(LEFT_OUT_VEHICLES / max(len(_backgrounds(recordings)), 1))
        scored += score_vehicles(classifier, recordings, family, f"Left out: {family}", repeats)
    return scored


def score_real(classifier: Classifier, recordings: Sequence[LabelledFile]) -> Iterator[ScoredRecording]:
    for each in recordings:
        yield from _score_at_both_rates(
            classifier, each.piece(), each.rate_hz, SETS[each.label], each.path.name, each.label
        )


def score_on_arrays(classifier: Classifier, recordings: Sequence[LabelledFile]) -> Iterator[ScoredRecording]:
    """A target that is not held counts as uncertain."""
    groups = {"surface": "On arrays: real ships", "underwater": "On arrays: simulated vehicles beside them"}
    for each in recordings:
        for mission in missions(each) if each.label == "surface" else ():
            name = f"{each.path.name} at {mission.targets[0].snr_db} dB"
            for kind, contact in outcome(mission, classifier):
                belief = np.array([contact["belief"][label] for label in LABELS]) if contact else VACUOUS
                yield ScoredRecording(groups[kind], name, kind, contact["label"] if contact else "uncertain", belief)


def score_vehicles(
    classifier: Classifier,
    recordings: Sequence[LabelledFile],
    family: str,
    group: str,
    repeats: int = 1,
    channel: Callable[[Generator, bool], Channel] = random_channel,
) -> Iterator[ScoredRecording]:
    """New vehicles over each background. None is left out, however faint its tones."""
    for each in _backgrounds(recordings):
        rng = np.random.default_rng(list(f"{family} {each.path.name}".encode()))
        mix = MixFormat(round(each.rate_hz), min(int(each.duration_s), VEHICLE_S))
        for _ in range(repeats):
            vehicle = sources.draw(family, rng).sound(mix.rate_hz, mix.seconds, rng)
            vehicle = through(vehicle, mix.rate_hz, channel(rng, True))
            sound = over(mix, vehicle, each.piece()[: mix.count], 0.0)
            yield from _score_at_both_rates(
                classifier, sound, each.rate_hz, group, f"{family} over {each.path.name}", "underwater"
            )


def _backgrounds(recordings: Sequence[LabelledFile]) -> list[LabelledFile]:
    """Those that have the whole band in which the ratio is defined."""
    return [each for each in recordings if each.label == "uncertain" and each.rate_hz >= NARROW_HZ]


def over(mix: MixFormat, target: Floats, background: Floats, snr_db: float) -> Floats:
    """Both sounds, with the target's median level over 300 to 3,000 Hz at `snr_db` above the background's."""
    taper = np.hanning(mix.count).astype(np.float32)
    target_level, background_level = (mix.level(mix.transform(each * taper)) for each in (target, background))
    return target * (gain(snr_db) / target_level) + background / background_level


def _score_at_both_rates(
    classifier: Classifier, sound: Floats, rate_hz: float, group: str, name: str, truth: Label
) -> list[ScoredRecording]:
    narrow_hz = min(rate_hz, NARROW_HZ)
    return [
        score(classifier, sound, rate_hz, group, name, truth),
        score(classifier, soxr.resample(sound, rate_hz, narrow_hz), narrow_hz, f"{group}, 8 kHz", name, truth),
    ]


def score(
    classifier: Classifier, sound: Floats, rate_hz: float, group: str, name: str, truth: Label
) -> ScoredRecording:
    verdict = Verdict()
    for _, masses in seconds([sound], rate_hz, classifier):
        verdict.add(masses)
    return ScoredRecording(group, name, truth, verdict.label, verdict.belief)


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
