"""Tunes both networks to a harvested set. They stay frozen, and each gets a correction for sound like the site's."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import onnx
from rich.progress import Progress

from halocline.atomic import atomic_write
from halocline.classify.classifier import SOURCES, Classifier
from halocline.classify.model import BUNDLED, CPU, METADATA_KEY, Model, feature_channels
from halocline.errors import InputError
from halocline.evidence.masses import UNCERTAIN, UNDERWATER
from halocline.overwriting import refuse_overwriting
from halocline.picture import LABELS
from halocline_models.passive.examples import Examples
from halocline_models.passive.networks import FOLDS
from halocline_models.passive.recordings import LabelledFile, find
from halocline_models.passive.run import TrainingRun
from halocline_models.passive.training import PassiveRecipe
from halocline_models.site import comparison, correction, examples
from halocline_models.site.examples import TEST, TRAIN
from halocline_models.site.neighbours import Neighbours

SCENES = 400
EPOCHS = 100
STANDARD_SEED = 1 << 33
"""Beyond the seeds that training takes, so no model to start from has met the standard scenes."""
OWN, PLANTED, STANDARD = range(3)
IMPORTANCE = (1.0, 0.3, 2.0)
"""How much the site's own examples, the planted vehicles and the standard set each count in all."""
CAUTION = 3.0
"""A vehicle at the site counts this many times. A site's sound that is mistaken for a vehicle is like one, so learning
it costs some vehicles, and a miss is the worse error."""


def learn(
    site: Path,
    base: Path | None,
    recordings: Sequence[LabelledFile],
    out: Path,
    work: Path,
    recipe: PassiveRecipe,
    device: str,
    progress: Progress,
) -> str:
    """Writes both models and report.json, and says how they compare. `recordings` go into the standard set."""
    base = base or BUNDLED
    names = {source: f"{source}.onnx" for source in SOURCES}
    if any((out / name).resolve().exists() for name in names.values()):
        raise InputError(f"{out} already holds models, which may be in use. Name a new folder with --out.")
    Classifier("cpu", base / names["lofar"], base / names["demon"])  # refuses what the service would
    clips = find([site])
    inputs = [*(base / name for name in names.values()), *(each.path for each in (*clips, *recordings))]
    refuse_overwriting([out / "report.json"], inputs)
    parts = examples.split(clips)
    neighbours = Neighbours(recipe.seed)
    local = examples.harvested(clips, parts, neighbours, progress)
    planted = examples.planted(clips, parts, neighbours, recipe.seed, progress)
    standard = TrainingRun(work, recordings, replace(recipe, seed=STANDARD_SEED), device, progress).examples
    standard = replace(standard, shard=np.where(standard.shard % FOLDS, TRAIN, TEST))

    out.mkdir(parents=True, exist_ok=True)
    for source, name in progress.track(names.items(), description="Tuning"):
        tuned = _tuned(source, base / name, [local, planted, standard], recipe, len(clips))
        with atomic_write(out / name) as draft:
            draft.write_bytes(tuned.SerializeToString())

    sets = {"held-out vessels": local, "planted vehicles": planted, "standard set": standard}
    rows = {name: comparison.compare(base, out, each[each.shard == TEST]) for name, each in sets.items()}
    objections = comparison.objections(rows)
    tested = sorted(f"{label}/{vessel}" for (label, vessel), part in parts.items() if part == TEST)
    report = {"format": 1, "held_out": tested, "scores": rows, "objections": objections}
    (out / "report.json").write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    paths = ", ".join(f"{source} = {json.dumps((out / name).resolve().as_posix())}" for source, name in names.items())
    return (
        f"{comparison.table(rows)}\n\nAgainst switching: {'; '.join(objections) or 'nothing'}.\n"
        f"The service keeps its models until its config says:\nmodels = {{ {paths} }}"
    )


def _tuned(source: str, base: Path, sets: list[Examples], recipe: PassiveRecipe, clips: int) -> onnx.ModelProto:
    """`sets` are the site's own examples, the planted vehicles and the standard set."""
    model = onnx.load(base)
    frozen = correction.FrozenModel(model)
    channels = [feature_channels(source).index(name) for name in Model(source, base, CPU).channels]
    sets = [each[each.shard == TRAIN] for each in sets]
    answers = (frozen(getattr(each, source)[:, channels]) for each in sets)
    masses, features = map(np.concatenate, zip(*answers, strict=True))
    labels = np.concatenate([each.label for each in sets])
    counts = [len(each.label) for each in sets]
    kinds = np.repeat([OWN, PLANTED, STANDARD], counts)
    at_site = kinds != STANDARD
    importance = np.divide(IMPORTANCE, counts)[kinds] * np.where(at_site & (labels == UNDERWATER), CAUTION, 1)

    wanted = np.eye(len(LABELS))[labels]
    if source == "demon":  # many craft show no beat, so DEMON only learns to withhold the wrong class
        wanted = wanted * masses
        wanted[:, UNCERTAIN] += 1 - wanted.sum(axis=1)
    # Away from the site the model's own answers are wanted. So are DEMON's for a planted vehicle: it hears the host.
    taught = at_site if source == "lofar" else kinds == OWN
    wanted = np.where(taught[:, None], wanted, masses)
    tuned = frozen.corrected(correction.fit(masses, features, wanted, importance, at_site, recipe.epochs, recipe.seed))

    (described,) = (json.loads(each.value) for each in model.metadata_props if each.key == METADATA_KEY)
    onnx.helper.set_model_props(
        tuned, {METADATA_KEY: json.dumps(described | {"site": asdict(recipe) | {"clips": clips}})}
    )
    return tuned
