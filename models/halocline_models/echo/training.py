"""From labelled echoes to a tested ONNX model and its report."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.metrics import confusion_matrix

from halocline.arrays import Ints
from halocline.classify.echo import description
from halocline.sonar.matched_filter import Ping, Settings
from halocline_models.betl import Labelled
from halocline_models.echo.data import NAMES, EchoSet, folds
from halocline_models.echo.ping_estimation import estimate
from halocline_models.echo.recipes import METHODS, EchoRecipe, Experiment, figures
from halocline_models.export import write_onnx

REPORT_FORMAT = 1
MODEL = "echo.onnx"
REPORT = "report.json"


def train(
    echoes: EchoSet,
    ping: Ping | None,
    size: Settings,
    recipe: EchoRecipe,
    quick: bool,
    out: Path,
    device: str,
    advance: Callable[[], None],
) -> dict[str, Any]:
    """Tests every method on five folds, and then trains the best on all the echoes.

    With `quick` there is one fold, and the model tested on it is the one written.
    """

    def learn(rows: Ints) -> tuple[Experiment, torch.Tensor, Settings, Ping | None]:
        settings, matched = estimate([echoes.records[row] for row in rows], ping, size)
        images = echoes.images(settings, matched)
        return (
            Experiment(Labelled(images, torch.from_numpy(echoes.truth)).rows(rows), recipe, device),
            images,
            settings,
            matched,
        )

    tested: list[int] = []
    guesses: dict[str, list[int]] = {method: [] for method in METHODS}
    for rows, test in folds(echoes.truth, recipe.tuning.seed)[: 1 if quick else None]:
        experiment, images, settings, matched = learn(rows)
        tested += test.tolist()
        for method in METHODS:
            guesses[method] += experiment.probabilities(method, images[test]).argmax(1).tolist()
            advance()
    if not quick:
        experiment, images, settings, matched = learn(np.arange(len(echoes.truth)))

    metadata = description(settings, matched, NAMES, echoes.classes, echoes.labels)
    shown = asdict(replace(recipe, backbone=Path(recipe.backbone).name))
    write_onnx(experiment.best.cpu(), images[:2].float(), metadata | {"training": shown}, out / MODEL)
    advance()
    truth = echoes.truth[tested]
    report = {
        "format": REPORT_FORMAT,
        "classes": dict(zip(echoes.classes, np.bincount(echoes.truth).tolist(), strict=True)),
        "tested": len(tested),
        **{
            method: figures(truth, np.array(found)) | {"confusion": confusion_matrix(truth, found).tolist()}
            for method, found in guesses.items()
        },
        "model": "best",
        "settings": asdict(settings),
        "ping_s": matched and len(matched.samples) / matched.rate_hz,
        "recipe": shown,
    }
    (out / REPORT).write_text(json.dumps(report, indent=2, ensure_ascii=False) + "\n", "utf-8")
    return report
