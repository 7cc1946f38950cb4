"""The report's figures of scores: confusion, noise, searches, contributions and mission families."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from halocline.picture import LABELS
from halocline_models.evaluation import published
from halocline_models.evaluation.intervals import Estimate
from halocline_models.evaluation.missions import Missions
from halocline_models.evaluation.protocol import SOURCES, Contributions, Level, gains
from halocline_models.evaluation.search import Search

WIDTH_IN = 10.5
COLOURS = {
    "sound alone": "#b07a12",
    "D-S": "#7c8794",
    "paper": "#7a4fb5",
    "field": "#0c7a4d",
    "lofar": "#1f8fa8",
    "demon": "#d9a03a",
    "ais": "#55657a",
    "surface": "#0868b4",
    "underwater": "#cc2a20",
    "uncertain": "#8f8ab0",
}
COMPARED = ("sound alone", "D-S", "paper", "field")
STYLE = {"font.size": 9, "axes.titlesize": 10, "axes.spines.top": False, "axes.spines.right": False}


def title(method: str) -> str:
    return "DVE-NDS" if method == "paper" else method


def panels(columns: int, height_in: float, rows: int = 1, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH_IN, height_in), layout="constrained")
    return figure, list(figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat)


def confusions(level: Level) -> Figure:
    names = ("LOFAR", "DEMON", "AIS", "D-S", "paper", "field")
    figure, axes = panels(3, 4.4, rows=2)
    for name, ax in zip(names, axes, strict=True):
        counts = np.array(level.metrics[name].confusion)
        ax.imshow(counts, cmap="Blues", vmin=0, vmax=counts[0].sum(), aspect="auto")
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if count > counts[0].sum() / 2 else "black"
            ax.text(column, row, str(count), ha="center", va="center", color=colour, fontsize=11)
        ax.set(title=title(name), xticks=range(3), xticklabels=LABELS, yticks=range(2), yticklabels=LABELS[:2])
    figure.supxlabel("label given")
    figure.supylabel("truth")
    return figure


def degradation(levels: dict[int, Level]) -> Figure:
    figure, (ours, theirs) = panels(2, 3.6, sharey=True)
    for place, name in enumerate(COMPARED):
        values, bars = _bars([level.metrics[name].accuracy for level in levels.values()])
        snrs_db = np.array(list(levels)) - 0.18 * (place - 1.5)
        ours.errorbar(snrs_db, values, bars, marker="o", markersize=4, color=COLOURS[name], label=title(name))
    ours.plot(list(levels), [level.held for level in levels.values()], ":", color="black", label="held by the sonar")
    for name, points in published.ACCURACY.items():
        theirs.plot(list(points), list(points.values()), "s--", color=COLOURS[name])
    ours.set(title="Our simulation, with 95% intervals", ylabel="accuracy")
    theirs.set(title="As published, on other data")
    for ax in ours, theirs:
        ax.set(xlabel="SNR, dB", xticks=list(levels), xlim=(max(levels) + 1, min(levels) - 1))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.grid(axis="y", alpha=0.3)
    figure.legend(*ours.get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    return figure


def surfaces(searches: dict[str, Search]) -> Figure:
    figure, axes = panels(len(searches), 2.9, sharey=True)
    for (name, found), ax in zip(searches.items(), axes, strict=True):
        surface = np.array(found.surface)
        for gamma, style in zip(np.unique(surface[:, 1]), ("o-", "s--", "^:", "v-."), strict=False):
            epsilons, _, errors = surface[surface[:, 1] == gamma].T
            label = "reads no γ" if name == "D-S" else f"γ = {gamma:g}"
            ax.plot(epsilons, errors, style, color=COLOURS[name], markersize=4, fillstyle="none", label=label)
        ax.axvline(found.epsilon, color="black", linewidth=0.7)
        ax.set(title=title(name), xlabel="ε", xlim=(0, 1))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.grid(axis="y", alpha=0.3)
        ax.legend(frameon=False)
    axes[0].set(ylabel="label errors in validation", ylim=(0, 1.15 * axes[0].get_ylim()[1]))
    return figure


def orders(contributions: dict[str, Contributions]) -> Figure:
    figure, axes = panels(len(contributions), 3.5, sharey=True)
    for (name, found), ax in zip(contributions.items(), axes, strict=True):
        ways = list(permutations(SOURCES))
        for place, order in enumerate(ways):
            reached = 0.0
            for step, (source, gained) in enumerate(gains(found.accuracy, order).items()):
                at = place + 0.27 * (step - 1)
                label = None if place else source.upper()
                ax.bar(at, gained, 0.27, bottom=reached, color=COLOURS[source], label=label)
                reached += gained
                ax.plot([at - 0.135, at + 0.135], [reached] * 2, color="black", linewidth=0.9)
        ax.set_xticks(range(len(ways)), ["\n".join(order).upper() for order in ways])
        ax.set(title=title(name), ylim=(0, 1.03))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    axes[0].set_ylabel("accuracy as each source joins")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def families(missions: Missions) -> Figure:
    figure, (ax,) = panels(1, 3.8)
    rows = missions.families | {"all": missions.overall}
    for place, name in enumerate(COMPARED):
        values, bars = _bars([row.errors[name] for row in rows.values()])
        at = np.arange(len(rows)) + 0.2 * (place - 1.5)
        ax.bar(at, values, 0.2, yerr=bars, color=COLOURS[name], label=title(name), error_kw={"linewidth": 0.7})
    ax.set_xticks(range(len(rows)), [name.replace("-", "-\n") for name in rows])
    ax.set_ylabel("label errors, of held target-seconds")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.grid(axis="y", alpha=0.3)
    ax.set_axisbelow(True)
    figure.legend(loc="outside upper center", ncols=len(COMPARED), frameon=False)
    return figure


def reliabilities(missions: Missions) -> Figure:
    figure, axes = panels(len(COMPARED), 3.0, sharey=True)
    for name, ax in zip(COMPARED, axes, strict=True):
        found = missions.calibration[name]
        chance, share, seconds = np.reshape(found.curve, (-1, 3)).T
        ax.plot([0, 1], [0, 1], color="black", linewidth=0.6)
        ax.scatter(chance, share, 6 + 300 * seconds / seconds.sum(), COLOURS[name], clip_on=False, zorder=3)
        ax.set_title(f"{title(name)}\nBrier {found.brier:.3f}, mean gap {found.calibration_error:.3f}", pad=10)
        ax.set(xlabel="probability given", xlim=(-0.06, 1.06), ylim=(-0.06, 1.06))
    axes[0].set_ylabel("share that was under water")
    return figure


def _bars(estimates: Sequence[Estimate]) -> tuple[list[float], list[list[float]]]:
    below = [max(e.value - e.low, 0) for e in estimates]
    above = [max(e.high - e.value, 0) for e in estimates]
    return [estimate.value for estimate in estimates], [below, above]
