"""Names for array types, and the arithmetic of angles."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Angle = TypeVar("Angle", float, Floats)


def wrap_deg(angle_deg: Angle) -> Angle:
    """A difference of angles, brought into [-180, 180)."""
    return (angle_deg + 180) % 360 - 180


def apart_deg(one: float | None, other: float | None) -> float:
    """The angle between two bearings. Two that are unknown agree, and one unknown is as far as can be from any."""
    if one is None or other is None:
        return 0.0 if one == other else 180.0
    return abs(wrap_deg(one - other))
