"""Global nearest neighbour assignment."""

from collections.abc import Hashable, Mapping
from typing import TypeVar

import numpy as np
from scipy.optimize import linear_sum_assignment

A = TypeVar("A", bound=Hashable)
B = TypeVar("B", bound=Hashable)


def best_pairs(gains: Mapping[tuple[A, B], float]) -> dict[A, B]:
    """The one-to-one pairs with the greatest total gain. A pair that is not listed, or gains nothing, is not made."""
    rows = list(dict.fromkeys(row for row, _ in gains))
    columns = list(dict.fromkeys(column for _, column in gains))
    matrix = np.array([[gains.get((row, column), 0) for column in columns] for row in rows])
    matrix = matrix.reshape(len(rows), len(columns)).clip(min=0)
    chosen = zip(*linear_sum_assignment(matrix, maximize=True), strict=True)
    return {rows[row]: columns[column] for row, column in chosen if matrix[row, column] > 0}
