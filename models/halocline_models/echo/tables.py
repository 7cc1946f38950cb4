"""The evaluation's outcomes as the paper's tables and figures."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import (
    ConfusionMatrixDisplay,
    average_precision_score,
    calinski_harabasz_score,
    davies_bouldin_score,
    precision_recall_curve,
)

from halocline.arrays import Floats
from halocline.simulator.echoes import DESIGNS
from halocline_models.echo.evaluation import KEEPS, Predictions, Run
from halocline_models.echo.recipes import METHODS, figures

Row = dict[str, str | float]
PredictionsByRun = Mapping[Run, Predictions]


def table(name: str, outcomes: PredictionsByRun, out: Path) -> list[Row]:
    """The rows of one table. Its figures, if it has any, are drawn into `out`."""
    if name == "separability":
        return _separability(outcomes, out / "tsne.png")
    rows: list[Row] = []
    for run, outcome in outcomes.items():
        lead: Row = {"sea": run.sea, "IR": run.ratio}
        if name in ("methods", "imbalance"):
            rows += [lead | {"method": title} | _scores(outcome, method) for method, title in METHODS.items()]
            _draw_methods(outcome, out / f"{run.sea}-{run.ratio}.png")
        elif name == "rho":
            rows += [lead | {"rho": keep} | _scores(outcome, str(keep)) for keep in KEEPS]
        else:
            lead |= {"images": "+".join(run.images), "backbone": "deep" if run.deep else "standard"}
            rows += [lead | {"method": METHODS[method]} | _scores(outcome, method) for method in ("dtl", "betl")]
    return rows


def markdown(rows: list[Row]) -> str:
    cells = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row.values()] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in (rows[0], ["---"] * len(rows[0]), *cells))


def _scores(outcome: Predictions, method: str) -> Row:
    truth = outcome.truth
    probabilities = outcome.probabilities[method]
    precision = average_precision_score(np.eye(len(DESIGNS))[truth], probabilities)
    return {**figures(truth, probabilities.argmax(axis=1)), "average_precision": round(float(precision), 4)}


def _draw_methods(outcome: Predictions, path: Path) -> None:
    """Confusion matrices, and precision against recall for the rarest class and averaged over all."""
    figure = Figure((18, 9), layout="constrained")
    axes = figure.subplot_mosaic([list(METHODS), ["rarest", "rarest", "all", "all"]])
    truth = outcome.truth
    grid = np.linspace(0, 1, 201)
    rarest = int(np.bincount(truth).argmin())
    for method, title in METHODS.items():
        probabilities = outcome.probabilities[method]
        ConfusionMatrixDisplay.from_predictions(
            truth,
            probabilities.argmax(axis=1),
            normalize="true",
            display_labels=list(DESIGNS),
            cmap="Blues",
            colorbar=False,
            values_format=".2f",
            im_kw={"vmin": 0, "vmax": 1},
            ax=axes[method],
        )
        axes[method].set_title(title)
        curves = [precision_recall_curve(truth == label, scores) for label, scores in enumerate(probabilities.T)]
        precisions = np.array([np.interp(grid, recall[::-1], precision[::-1]) for precision, recall, _ in curves])
        areas = average_precision_score(np.eye(len(DESIGNS))[truth], probabilities, average=None)
        axes["rarest"].plot(grid, precisions[rarest], label=f"{title}, AP {areas[rarest]:.2f}")
        axes["all"].plot(grid, precisions.mean(axis=0), label=f"{title}, AP {areas.mean():.2f}")
    for key, title in (("rarest", f"The rarest class: {list(DESIGNS)[rarest]}"), ("all", "The mean over classes")):
        axes[key].set(title=title, xlabel="Recall", ylabel="Precision", ylim=(0, 1.02))
        axes[key].legend()
    figure.savefig(path, dpi=80)


def _separability(outcomes: PredictionsByRun, path: Path) -> list[Row]:
    """Calinski-Harabasz and Davies-Bouldin on each test fold's t-SNE, averaged. The first fold's is drawn."""
    figure = Figure((4 * len(outcomes), 4), layout="constrained")
    rows: list[Row] = []
    for axes, (run, outcome) in zip(figure.subplots(1, len(outcomes)), outcomes.items(), strict=True):
        maps = [
            (_tsne(outcome.features[outcome.fold == fold]), outcome.truth[outcome.fold == fold])
            for fold in np.unique(outcome.fold)
        ]
        for label, name in enumerate(DESIGNS):
            axes.scatter(*maps[0][0][maps[0][1] == label].T, s=14, label=name)
        axes.set(title=f"{'+'.join(run.images)}, IR {run.ratio}", xticks=[], yticks=[])
        axes.legend()
        row: Row = {"sea": run.sea, "IR": run.ratio, "images": "+".join(run.images)}
        for name, score in (("calinski_harabasz", calinski_harabasz_score), ("davies_bouldin", davies_bouldin_score)):
            row[name] = round(float(np.mean([score(*each) for each in maps])), 3)
        rows.append(row)
    figure.savefig(path, dpi=80)
    return rows


def _tsne(features: Floats) -> Floats:
    points: Floats = TSNE(perplexity=20, method="exact", random_state=0).fit_transform(features)
    return points
