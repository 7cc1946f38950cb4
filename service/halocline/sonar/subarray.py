"""The elements of a large array that are processed: a thinned array, which keeps its aperture and so its resolution.

The work of fitting a sound field grows as the cube of the elements. Its gain does not keep pace, since a band has only
so many snapshots in a second, and the diagonal loading grows with the elements.
"""

import numpy as np

from halocline.arrays import Bools, Floats

MOST_ELEMENTS = 32
JITTER = 0.5
"""Each element's distance from the others counts up to this share less. Even gaps would give a tone grating lobes."""


def thinned(elements_m: Floats, live: Bools) -> Bools:
    """Of the `live` elements, each next one is the farthest from those taken (farthest-point sampling)."""
    if live.sum() <= MOST_ELEMENTS:
        return live
    weights = np.random.default_rng(0).uniform(1 - JITTER, 1, len(live))
    taken = np.zeros_like(live)
    gaps_m = np.linalg.norm(elements_m - elements_m.mean(axis=0), axis=1)
    for _ in range(MOST_ELEMENTS):
        farthest = np.where(live & ~taken, gaps_m * weights, -1).argmax()
        apart_m = np.linalg.norm(elements_m - elements_m[farthest], axis=1)
        gaps_m = np.minimum(gaps_m, apart_m) if taken.any() else apart_m
        taken[farthest] = True
    return taken
