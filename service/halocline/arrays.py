"""Names for array types, the reordering of rows, a quick median, and the arithmetic of angles."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Angle = TypeVar("Angle", float, Floats)
Array = TypeVar("Array", bound=NDArray[Any])


def former_rows(before: Sequence[Hashable], now: Sequence[Hashable]) -> Ints:
    """For each name in `now`, its index in `before`, or -1 if it is new."""
    rows = {name: row for row, name in enumerate(before)}
    return np.array([rows.get(name, -1) for name in now], int)


def reordered(values: Array, rows: Ints, new: object) -> Array:
    """The given rows of `values`, with `new` for row -1."""
    new_row = np.full((1, *values.shape[1:]), new, values.dtype)
    return np.concatenate([values, new_row])[rows]  # type: ignore[return-value]


def median(values: Floats) -> Floats:
    """Along the last axis. On short rows, sorting is several times as quick as `np.median`."""
    ranked = np.sort(values)
    count = values.shape[-1]
    return np.asarray((ranked[..., (count - 1) // 2] + ranked[..., count // 2]) / 2)


def wrap_deg(angle_deg: Angle) -> Angle:
    """A difference of angles, brought into [-180, 180)."""
    return (angle_deg + 180) % 360 - 180


def apart_deg(one: float | None, other: float | None) -> float:
    """The angle between two bearings. Two that are unknown agree, and one unknown is as far as can be from any."""
    if one is None or other is None:
        return 0.0 if one == other else 180.0
    return abs(wrap_deg(one - other))
