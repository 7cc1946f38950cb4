"""Integer PCM samples to float."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from halocline.arrays import Floats

WIDEST_PCM_BYTES = 4  # wider integers are plain numbers, as from a Python list


def to_float(samples: NDArray[Any]) -> Floats:
    """Float32 with full scale at 1. An integer of b bits becomes x / 2^(b-1), less 1 if it is unsigned."""
    with np.errstate(over="ignore", invalid="ignore"):  # the engine reports samples that are not numbers
        sound = samples.astype(np.float32)
    if samples.dtype.kind in "iu" and samples.itemsize <= WIDEST_PCM_BYTES:
        sound *= 2.0 ** (1 - 8 * samples.itemsize)
        if samples.dtype.kind == "u":
            sound -= 1
    return sound
