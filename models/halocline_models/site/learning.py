"""Fine-tunes both networks on a harvested set with BETL. Standard examples are rehearsed, lest the rest be lost."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress

from halocline.classify.classifier import SHORTEST_S, SOURCES, Classifier
from halocline.classify.model import BUNDLED, description
from halocline.engine.recording import spectra
from halocline.errors import InputError
from halocline.feeds.audio import open_audio
from halocline.picture import LABELS
from halocline_models.betl import Labelled, Network, Tuning, balanced_heads, fine_tune
from halocline_models.device import choose
from halocline_models.export import write_onnx
from halocline_models.passive.calibration import Masses
from halocline_models.passive.examples import Examples
from halocline_models.passive.recordings import Recording, find
from halocline_models.passive.training import Recipe, retuned
from halocline_models.passive.workshop import FOLDS, Workshop
from halocline_models.site import comparison
from halocline_models.site.weights import restore

SCENES, EPOCHS = 800, 5
STANDARD_SEED = 1 << 33
"""Beyond the seeds that training takes, so no model to start from has met the standard scenes."""
TUNING = Tuning(batch=64, body_rate=5e-4, head_rate=1e-3, balanced_rate=2e-3, optimiser="adamw")
"""Gentler than the paper's, whose network starts from photographs."""
TESTED_SHARE = 0.25
VALIDATED_EVERY = 6
"""Of the vessels that are not tested on, and of the standard scenes, one in this many ranks the heads."""
FEWEST_VESSELS = 4
EVERY_S = 2
"""The spectra are running averages, so neighbouring seconds say much the same."""
REHEARSED = 100
"""The fewest standard examples of each class that the balanced heads get."""
TRAIN, VALIDATION, TEST = range(3)


def learn(
    site: Path,
    base: Path | None,
    recordings: Sequence[Recording],
    out: Path,
    work: Path,
    recipe: Recipe,
    device: str,
    progress: Progress,
) -> str:
    """Writes both models and report.json, and says how they compare. `recordings` go into the standard set."""
    base, names = base or BUNDLED, {source: f"{source}.onnx" for source in SOURCES}
    if any((out / name).exists() for name in names.values()):
        raise InputError(f"{out} already holds models, which may be in use. Name a new folder with --out.")
    Classifier("cpu", *(base / name for name in names.values()))  # refuses what the service would
    networks = {source: restore(source, base / name) for source, name in names.items()}
    clips = find([site])
    parts = split(clips)
    local = _examples(clips, parts, progress)
    standard = Workshop(work, recordings, replace(recipe, seed=STANDARD_SEED), device, progress).examples
    runs = np.arange(len(standard.shard)) // 60  # neighbouring rows come from one scene
    aside = [standard.shard % FOLDS == 0, runs % VALIDATED_EVERY == 0]
    standard = replace(standard, shard=np.select(aside, [TEST, VALIDATION], TRAIN))

    out.mkdir(parents=True, exist_ok=True)
    tuning, training = replace(TUNING, epochs=recipe.epochs, seed=recipe.seed), asdict(recipe) | {"clips": len(clips)}
    for source, network in progress.track(networks.items(), description="Fine-tuning"):
        masses = _tuned(source, network.to(choose(device)), local, standard, tuning)
        sample = _labelled(source, standard, VALIDATION).inputs[:64].float()
        write_onnx(masses, sample, description(source) | {"training": training}, out / names[source])

    held, usual = (comparison.compare(base, out, each[each.shard == TEST]) for each in (local, standard))
    objections = comparison.objections(held, usual)
    tested = sorted(f"{label}/{vessel}" for (label, vessel), part in parts.items() if part == TEST)
    report = {"format": 1, "held_out": tested, "site": held, "standard": usual, "objections": objections}
    (out / "report.json").write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    paths = ", ".join(f"{source} = {json.dumps((out / name).resolve().as_posix())}" for source, name in names.items())
    advice = f"Keep the old models: {'; '.join(objections)}." if objections else "The new models are better."
    table = comparison.table({f"{len(tested)} held-out vessels": held, "standard set": usual})
    return f"{table}\n\n{advice}\nNothing has changed yet. To switch, put this in the config:\nmodels = {{ {paths} }}"


def split(clips: Sequence[Recording]) -> dict[tuple[str, str], int]:
    """The part of each label and vessel. Those first heard last are tested on, as new arrivals would be.

    That also keeps on one side most of the contacts that one unnamed vehicle leaves as its track breaks.
    """
    vessels = list(dict.fromkeys((clip.label, clip.site) for clip in sorted(clips, key=lambda clip: clip.path.name)))
    parts: dict[tuple[str, str], int] = {}
    for label in LABELS:
        own = [vessel for vessel in vessels if vessel[0] == label]
        learnt = max(math.floor(len(own) * (1 - TESTED_SHARE)), 1)
        for number, vessel in enumerate(own, 1):
            parts[vessel] = TEST if number > learnt else TRAIN if number % VALIDATED_EVERY else VALIDATION
    if len(vessels) < FEWEST_VESSELS:
        raise InputError(
            f"The set has {len(vessels)} vessels. To learn from some and test on others takes {FEWEST_VESSELS}. "
            "Harvest more recordings."
        )
    return parts


def _examples(clips: Sequence[Recording], parts: dict[tuple[str, str], int], progress: Progress) -> Examples:
    """Their `shard` is their part of the split."""
    rows = []
    for clip in progress.track(clips, description="Reading clips"):
        blocks = (block[:, 0] for block in open_audio(clip.path).blocks())
        for second, features in enumerate(spectra(blocks, clip.rate_hz), 1):
            if second >= SHORTEST_S and (second - SHORTEST_S) % EVERY_S == 0:
                lofar, demon = (planes[0].astype(np.float16) for planes in features.planes())
                rows.append((lofar, demon, LABELS.index(clip.label), clip.site, parts[clip.label, clip.site]))
    return Examples(*map(np.array, zip(*rows, strict=True)))


def _tuned(source: str, network: Network, local: Examples, standard: Examples, tuning: Tuning) -> Masses:
    own, usual = _labelled(source, local, TRAIN), _labelled(source, standard, TRAIN)
    validation = _joined(_labelled(source, local, VALIDATION), _labelled(source, standard, VALIDATION))
    # The site makes up about a third of stage one, however little of it there is.
    repeats = max(round(len(usual.labels) / len(own.labels) / 2), 1)
    fine_tune(network, _joined(usual, *[own] * repeats), tuning, retuned)

    # All the standard examples would hide the site's imbalance from stage two. They only make up what it lacks.
    counts = own.labels.bincount(minlength=len(LABELS)).tolist()
    fewest = max(counts[LABELS.index("underwater")], REHEARSED)
    added = [(usual.labels == label).nonzero()[: max(2 * fewest - n, fewest), 0] for label, n in enumerate(counts)]
    head = balanced_heads(network, _joined(own, usual.rows(torch.cat(added))), validation, tuning).averaged(tuning.keep)

    # The novelty gate must know all that was learnt; the temperature must not be fitted to it.
    network, known = Network(network.body, head).cpu().eval(), _joined(own, usual, validation)
    masses = Masses(source, network, known.inputs.numpy(), known.labels.numpy())
    masses.temperature = Masses(source, network, validation.inputs.numpy(), validation.labels.numpy()).temperature
    return masses


def _labelled(source: str, examples: Examples, part: int) -> Labelled:
    rows = examples.shard == part
    return Labelled(torch.from_numpy(getattr(examples, source)[rows]), torch.from_numpy(examples.label[rows]))


def _joined(*parts: Labelled) -> Labelled:
    return Labelled(*map(torch.cat, zip(*parts, strict=True)))
