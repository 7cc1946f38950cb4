"""Global nearest neighbour assignment, by shortest augmenting paths (Jonker and Volgenant, Computing 38, 1987).

It visits only the pairs that have passed a gate. SciPy's needs a full matrix, and loads all of `scipy.optimize`.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import TypeVar, cast

A = TypeVar("A", bound=Hashable)
B = TypeVar("B", bound=Hashable)


def best_pairs(gains: Mapping[tuple[A, B], float]) -> dict[A, B]:
    """The one-to-one pairs with the greatest total gain. A pair that is not listed, or gains nothing, is not made."""
    # Each row also has a column of its own, which gains nothing and stands for going without.
    offers: dict[Hashable, dict[Hashable, float]] = defaultdict(lambda: {object(): 0.0})
    for (row, column), gain in gains.items():
        if gain > 0:
            offers[row][column] = gain
    assignment = _Assignment(offers)
    for each in offers:
        assignment.add(each)
    return cast(dict[A, B], dict(pair for pair in assignment.columns.items() if pair in gains))


class _Assignment:
    """Columns have prices, such that each row holds the column with the most gain less price. That is optimal."""

    def __init__(self, offers: Mapping[Hashable, Mapping[Hashable, float]]) -> None:
        self.columns: dict[Hashable, Hashable] = {}
        self._offers = offers
        self._holders: dict[Hashable, Hashable] = {}
        self._prices: dict[Hashable, float] = defaultdict(float)

    def add(self, row: Hashable) -> None:
        """Dijkstra's search for the cheapest chain of rows, each taking the next one's column, to a free column."""
        costs: dict[Hashable, float] = {}
        settled: dict[Hashable, float] = {}
        takers: dict[Hashable, Hashable] = {}
        cost_so_far = 0.0
        while True:
            for column, gain in self._offers[row].items():
                cost = cost_so_far + self._prices[column] - gain
                if column not in settled and cost < costs.get(column, math.inf):
                    costs[column] = cost
                    takers[column] = row
            column = min(costs, key=costs.__getitem__)
            settled[column] = costs.pop(column)
            if column not in self._holders:
                break
            row = self._holders[column]
            cost_so_far = settled[column] + self._offers[row][column] - self._prices[column]

        for each, cost in settled.items():
            self._prices[each] += settled[column] - cost
        while column in takers:
            row = self._holders[column] = takers[column]
            given_up = self.columns.get(row, object())
            self.columns[row] = column
            column = given_up
