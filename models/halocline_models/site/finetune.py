"""Fine-tunes both networks on a harvested set with BETL. Standard examples are mixed in, so that none is forgotten."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress

from halocline.classify.classifier import SOURCES, Classifier
from halocline.classify.model import BUNDLED, description
from halocline.errors import InputError
from halocline.evidence.masses import UNDERWATER
from halocline.overwriting import refuse_overwriting
from halocline.picture import LABELS
from halocline_models.betl import Labelled, Network, Tuning, balanced_heads, fine_tune
from halocline_models.device import choose
from halocline_models.export import write_onnx
from halocline_models.passive.calibration import CalibratedNetwork
from halocline_models.passive.examples import Examples
from halocline_models.passive.recordings import LabelledFile, find
from halocline_models.passive.run import FOLDS, RUN_ROWS, TrainingRun
from halocline_models.passive.training import PassiveRecipe, retuned
from halocline_models.site import comparison, examples
from halocline_models.site.examples import TEST, TRAIN, VALIDATED_EVERY, VALIDATION
from halocline_models.site.neighbours import Neighbours
from halocline_models.site.weights import restore

SCENES = 800
EPOCHS = 10
STANDARD_SEED = 1 << 33
"""Beyond the seeds that training takes, so no model to start from has met the standard scenes."""
TUNING = Tuning(batch=64, body_rate=1e-3, head_rate=1e-3, balanced_rate=2e-3, optimiser="adamw")
"""Gentler than the paper's, whose network starts from photographs."""
CAUTION = {"lofar": 2.0, "demon": 1.0}
"""The odds on underwater are multiplied by these. A site's sound that is mistaken for a vehicle is like one, so
learning it costs some vehicles, and a miss is the worse error. DEMON would only report vehicles in silence."""
REHEARSED = 300
"""The fewest examples of each class that the balanced heads get besides the site's own."""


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
    networks = {source: restore(source, base / name) for source, name in names.items()}
    clips = find([site])
    inputs = [*(base / name for name in names.values()), *(each.path for each in (*clips, *recordings))]
    refuse_overwriting([out / "report.json"], inputs)
    parts = examples.split(clips)
    neighbours = Neighbours(recipe.seed)
    local = examples.harvested(clips, parts, neighbours, progress)
    planted = examples.planted(clips, parts, neighbours, recipe.seed, progress)
    standard = TrainingRun(work, recordings, replace(recipe, seed=STANDARD_SEED), device, progress).examples
    runs = np.arange(len(standard.shard)) // RUN_ROWS
    aside = [standard.shard % FOLDS == 0, runs % VALIDATED_EVERY == 0]
    standard = replace(standard, shard=np.select(aside, [TEST, VALIDATION], TRAIN))

    out.mkdir(parents=True, exist_ok=True)
    tuning = replace(TUNING, epochs=recipe.epochs, seed=recipe.seed)
    training = asdict(recipe) | {"clips": len(clips)}
    for source, network in progress.track(networks.items(), description="Fine-tuning"):
        others = [planted, standard] if source == "lofar" else [standard]  # to DEMON, a planted vehicle is its host
        masses = _tuned(source, network.to(choose(device)), local, others, tuning)
        sample = _labelled(source, VALIDATION, standard).inputs[:64].float()
        write_onnx(masses, sample, description(source) | {"training": training}, out / names[source])

    sets = {"held-out vessels": local, "planted vehicles": planted, "standard set": standard}
    rows = {name: comparison.compare(base, out, each[each.shard == TEST]) for name, each in sets.items()}
    objections = comparison.objections(rows)
    tested = sorted(f"{label}/{vessel}" for (label, vessel), part in parts.items() if part == TEST)
    report = {"format": 1, "held_out": tested, "scores": rows, "objections": objections}
    (out / "report.json").write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    paths = ", ".join(f"{source} = {json.dumps((out / name).resolve().as_posix())}" for source, name in names.items())
    caveat = "" if recordings else "With no --data, real sound from other sites is untested, and may fare worse.\n"
    return (
        f"{comparison.table(rows)}\n\nAgainst switching: {'; '.join(objections) or 'nothing'}.\n{caveat}"
        f"The service keeps its models until its config says:\nmodels = {{ {paths} }}"
    )


def _tuned(source: str, network: Network, local: Examples, others: list[Examples], tuning: Tuning) -> CalibratedNetwork:
    own = _labelled(source, TRAIN, local)
    other = _labelled(source, TRAIN, *others)
    validation = _labelled(source, VALIDATION, local, *others)
    # The site's own examples make up about a third of stage one, however few they are.
    repeats = max(round(len(other.labels) / len(own.labels) / 2), 1)
    fine_tune(network, _joined(other, *[own] * repeats), tuning, retuned)

    # All the other examples would hide the site's imbalance from stage two. They only make up what it lacks.
    other = other.rows(torch.randperm(len(other.labels)))
    counts = own.labels.bincount(minlength=len(LABELS)).tolist()
    fewest = max(counts[UNDERWATER], REHEARSED)
    added = [(other.labels == label).nonzero()[: max(2 * fewest - n, fewest), 0] for label, n in enumerate(counts)]
    head = balanced_heads(network, _joined(own, other.rows(torch.cat(added))), validation, tuning).averaged(tuning.keep)

    # The novelty gate must know all that was learnt; the temperature must not be fitted to it.
    network = Network(network.body, head).cpu().eval()
    known = _joined(own, other, validation)
    masses = CalibratedNetwork(source, network, known.inputs.numpy(), known.labels.numpy())
    masses.temperature = CalibratedNetwork(
        source, network, validation.inputs.numpy(), validation.labels.numpy()
    ).temperature
    masses.odds[UNDERWATER] *= CAUTION[source]
    return masses


def _labelled(source: str, part: int, *sets: Examples) -> Labelled:
    parts = (each[each.shard == part] for each in sets)
    return _joined(*(Labelled(torch.from_numpy(getattr(each, source)), torch.from_numpy(each.label)) for each in parts))


def _joined(*parts: Labelled) -> Labelled:
    return Labelled(*map(torch.cat, zip(*parts, strict=True)))
