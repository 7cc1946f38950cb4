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
