"""The report's figures of beliefs: entropy, the simplex, t-SNE, the flow of corrections and one contact's working."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import setp
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.manifold import TSNE

from halocline.arrays import Floats
from halocline.evidence.fusion import Fusion
from halocline.picture import LABELS
from halocline_models.evaluation import published
from halocline_models.evaluation.charts import COLOURS, panels, title
from halocline_models.evaluation.protocol import PROFILES, SOURCES, Decision, entropy

Decisions = dict[str, list[Decision]]

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
"""Of surface, underwater and uncertain, as in the paper's Figure 9."""
FATES = {"stays right": "#b5c3d1", "stays wrong": "#d9a03a", "corrected": "#0c7a4d", "spoilt": "#cc2a20"}
PERPLEXITY = 30
NODE_GAP = 0.07
"""Between the nodes of a flow, as a share of all samples."""


def fate(before: Decision, after: Decision) -> str:
    if before.label == before.truth:
        return "stays right" if after.label == after.truth else "spoilt"
    return "corrected" if after.label == after.truth else "stays wrong"


def entropies(decisions: Decisions) -> Figure:
    figure, (ax,) = panels(1, 3.0)
    for place, (name, each) in enumerate(decisions.items()):
        nats = entropy(each)
        setp(ax.violinplot([nats], [place], showextrema=False)["bodies"], facecolor=COLOURS[name])
        ax.plot(np.random.default_rng(0).normal(place, 0.025, len(nats)), nats, ".", color=COLOURS[name], markersize=2)
        ax.hlines(nats.mean(), place - 0.3, place + 0.3, color="black", label="" if place else "our mean")
        if name in published.ENTROPY:
            label = "" if place else "published mean, on other data"
            ax.hlines(published.ENTROPY[name], place - 0.3, place + 0.3, "black", "dashed", label=label)
    ax.set_xticks(range(len(decisions)), [title(name) for name in decisions])
    ax.set(ylabel="entropy of the belief, nats", ylim=(0, np.log(3) + 0.02))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def simplices(decisions: Decisions) -> Figure:
    figure, axes = panels(len(decisions), 3.5)
    for (name, each), ax in zip(decisions.items(), axes, strict=True):
        _triangle(ax, title(name))
        _marks(ax, _places(each), each)
    _legend_of_marks(figure)
    return figure


def transitions(decisions: Decisions) -> Figure:
    figure, axes = panels(len(PROFILES), 4.4)
    tails = _places(decisions["D-S"])
    for name, ax in zip(PROFILES, axes, strict=True):
        _triangle(ax, f"From D-S to {title(name)}")
        fates = np.array(list(map(fate, decisions["D-S"], decisions[name])))
        moves = _places(decisions[name]) - tails
        for which, colour in FATES.items():
            rows = fates == which
            ax.quiver(*tails[rows].T, *moves[rows].T, color=colour, angles="xy", scale_units="xy", scale=1, width=0.004)
    _legend_of_fates(figure)
    return figure


def embedding(decisions: Decisions) -> Figure:
    figure, axes = panels(len(decisions), 3.6)
    for (name, each), ax in zip(decisions.items(), axes, strict=True):
        features = np.array([np.ravel([*decision.masses, decision.belief]) for decision in each])
        tsne = TSNE(perplexity=min(PERPLEXITY, len(each) / 3), init="random", random_state=0)
        _marks(ax, tsne.fit_transform(features), each)
        ax.set(title=title(name), xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color="#ccd4dc")
    _legend_of_marks(figure)
    return figure


def flows(decisions: Decisions) -> Figure:
    figure, axes = panels(len(PROFILES), 4.2)
    for name, ax in zip(PROFILES, axes, strict=True):
        pairs = list(zip(decisions["D-S"], decisions[name], strict=True))
        routes = Counter((before.label, after.label, after.truth, fate(before, after)) for before, after in pairs)
        _sankey(ax, routes)
        ax.set_xticks(range(3), ["D-S", title(name), "truth"])
    _legend_of_fates(figure)
    return figure


def working(fusion: Fusion, beliefs: dict[str, Sequence[float]]) -> Figure:
    """The paper's Figures 13 to 15, for one contact."""
    figure, (masses, weights, distances, ends) = panels(4, 3.0)
    sources = [source.upper() for source in SOURCES]
    shares = {"quality": fusion.quality_weights, "consensus": fusion.consensus_weights, "final": fusion.weights}
    _grouped(masses, "Masses", sources, dict(zip(LABELS, fusion.masses.T, strict=True)))
    _grouped(weights, "Weights", sources, shares, ("#b5c3d1", "#7c8794", "#16222e"))
    _grouped(ends, "Beliefs", list(beliefs), dict(zip(LABELS, np.transpose(list(beliefs.values())), strict=True)))
    bars = distances.bar(sources, fusion.distances, 0.6, color=np.where(fusion.replaced, FATES["spoilt"], "#b5c3d1"))
    distances.bar_label(bars, ["replaced" if replaced else "kept" for replaced in fusion.replaced], label_type="edge")
    distances.axhline(float(fusion.mean_distance), color="black", linestyle="--", linewidth=0.8, label="mean")
    distances.set(title="Distance to the average", ylim=(0, 1.45 * fusion.distances.max() + 0.01))
    distances.legend(frameon=False, loc="upper left", fontsize=8)
    return figure


def _grouped(ax: Axes, name: str, groups: list[str], series: dict[str, Floats], colours: Sequence[str] = ()) -> None:
    for place, (label, values) in enumerate(series.items()):
        colour = colours[place] if colours else COLOURS[label]
        ax.bar(np.arange(len(groups)) + 0.27 * (place - 1), values, 0.27, color=colour, label=label)
    ax.set_xticks(range(len(groups)), groups)
    top = max(values.max() for values in series.values())
    ax.set(title=name, ylim=(0, 1.45 * top), yticks=np.arange(0, min(top + 0.2, 1.01), 0.2))
    ax.legend(frameon=False, fontsize=8, loc="upper left", labelspacing=0.2)


def _sankey(ax: Axes, routes: Counter[tuple[int, int, int, str]]) -> None:
    """Each route is one ribbon, through a node of each of three stages."""
    total = routes.total()
    tops = dict[tuple[object, ...], list[float]]()
    for stage in range(3):
        reached = 0.0
        for node, label in enumerate(LABELS):
            start = reached
            for route in sorted(route for route in routes if route[stage] == node):
                tops.setdefault(route, []).append(reached)
                reached += routes[route]
            if reached > start:
                ax.bar(stage, reached - start, 0.05, bottom=start, color=COLOURS[label], zorder=3)
                ax.text(stage, start, f"{label} {reached - start:.0f}", ha="center", va="bottom", fontsize=8, zorder=4)
                reached += NODE_GAP * total
    across = np.linspace(0, 2, 81)
    eased = np.floor(across) + (1 - np.cos(np.pi * (across % 1))) / 2
    for route, count in routes.most_common():
        top = np.interp(eased, range(3), tops[route])
        ax.fill_between(across, top, top + count, color=FATES[route[3]], alpha=0.8, linewidth=0.3)
    ax.set(yticks=[], xlim=(-0.3, 2.3), ylim=(total * (1 + 2.2 * NODE_GAP), -NODE_GAP * total))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def _places(decisions: Sequence[Decision]) -> Floats:
    return np.asarray(np.array([decision.belief for decision in decisions]) @ CORNERS)


def _triangle(ax: Axes, name: str) -> None:
    ax.fill(*CORNERS.T, facecolor="#f5f8fa", edgecolor="#8493a4", linewidth=0.8, zorder=0)
    for (x, y), label in zip(CORNERS, LABELS, strict=True):
        ax.text(0.1 + 0.8 * x, y + (0.05 if y else -0.06), label, ha="center", va="center")
    ax.set(title=name, aspect="equal", xlim=(-0.05, 1.05), ylim=(-0.1, 0.97))
    ax.set_axis_off()


def _marks(ax: Axes, places: Floats, decisions: Sequence[Decision]) -> None:
    colours = np.array([COLOURS[LABELS[decision.label]] for decision in decisions])
    right = np.array([decision.label == decision.truth for decision in decisions])
    ax.scatter(places[right, 0], places[right, 1], 14, colours[right], alpha=0.45, linewidths=0)
    ax.scatter(places[~right, 0], places[~right, 1], 26, colours[~right], marker="x", linewidths=1.2)


def _legend_of_marks(figure: Figure) -> None:
    keys = [(f"labelled {label}", COLOURS[label], "o") for label in LABELS] + [("wrongly", "black", "x")]
    handles = [Line2D([], [], color=colour, marker=mark, linestyle="", label=label) for label, colour, mark in keys]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(keys), frameon=False)


def _legend_of_fates(figure: Figure) -> None:
    handles = [Line2D([], [], color=colour, linewidth=4, label=name) for name, colour in FATES.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(FATES), frameon=False)
