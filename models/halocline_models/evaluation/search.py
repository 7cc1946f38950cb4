"""The five-fold search for ε and γ (the paper's Section 3.4), the same for every method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from halocline.arrays import Floats
from halocline.evidence.method import FIELD, PAPER, Method
from halocline_models.evaluation.runner import Judge, Result, Runner
from halocline_models.evaluation.trials import Trial

FOLDS = 5
DEMPSTER = replace(PAPER, correct=False)
TUNED = {"D-S": DEMPSTER, "paper": PAPER, "field": FIELD}
SOUND = ("lofar", "demon")
SOUND_ALONE = replace(FIELD, sources=SOUND)


@dataclass(frozen=True)
class Grid:
    epsilons: tuple[float, ...]
    gammas: tuple[float, ...]

    def methods(self, method: Method) -> list[Method]:
        """The method as it ships is always a candidate. Dempster's rule reads no γ."""
        gammas = sorted({*self.gammas, method.gamma}) if method.correct else [method.gamma]
        return [replace(method, epsilon=e, gamma=g) for e in sorted({*self.epsilons, method.epsilon}) for g in gammas]


@dataclass(frozen=True)
class Search:
    epsilon: float
    gamma: float
    """The choice from all five folds."""
    surface: list[tuple[float, float, float]]
    """Each ε and γ that was tried, with its share of errors."""
    folds: list[tuple[float, float]]
    """The choice from each four."""
    held_out_error: float
    """The share of errors of those choices, each on its fifth fold."""


def tune(
    runner: Runner,
    title: str,
    judge: Judge[Result],
    count: Callable[[Result], tuple[float, float]],
    trials: Sequence[Trial],
    grid: Grid,
) -> dict[str, Search]:
    """`count` gives a result's errors, and its chances to err. Folds are by seed, so each has every family."""
    candidates = {name: grid.methods(method) for name, method in TUNED.items()}
    results = runner.run(title, judge, {repr(m): m for methods in candidates.values() for m in methods}, trials)
    fold = np.array([trial.seed % FOLDS for trial in trials])
    searches = {}
    for name, methods in candidates.items():
        counts = np.array([[count(result) for result in results[repr(method)]] for method in methods], float)
        by_fold = np.stack([counts[:, fold == number].sum(axis=1) for number in range(FOLDS)])
        searches[name] = search(methods, by_fold[..., 0], by_fold[:, 0, 1].sum(), TUNED[name])
    return searches


def search(methods: Sequence[Method], errors: Floats, chances: float, shipped: Method) -> Search:
    """`errors` has the shape (folds, methods). Among equals, the method nearest to the shipped one is chosen."""
    apart = np.array([abs(m.epsilon - shipped.epsilon) + abs(m.gamma - shipped.gamma) for m in methods])
    total = errors.sum(axis=0)
    chances = max(chances, 1)

    def fewest(counts: Floats) -> int:
        return int(np.lexsort((apart, counts))[0])

    best = fewest(total)
    picks = [fewest(total - held_out) for held_out in errors]
    return Search(
        epsilon=methods[best].epsilon,
        gamma=methods[best].gamma,
        surface=[(m.epsilon, m.gamma, float(wrong / chances)) for m, wrong in zip(methods, total, strict=True)],
        folds=[(methods[pick].epsilon, methods[pick].gamma) for pick in picks],
        held_out_error=float(errors[np.arange(len(errors)), picks].sum() / chances),
    )


def chosen(searches: dict[str, Search]) -> dict[str, Method]:
    return {name: replace(TUNED[name], epsilon=found.epsilon, gamma=found.gamma) for name, found in searches.items()}
