"""The strongest tonals of a LOFAR spectrum."""

import numpy as np

from halocline.arrays import Floats
from halocline.sonar import lofar

SHORTEST_S = 3
"""In a shorter average, noise peaks are as high as lines."""
MAX_TONALS = 5
LOWEST_HZ = 8
"""Below this lie the recorder's offset and the swell."""
LEAST_DB = 6.0
"""The threshold over the background, however long the average."""
NOISE_PEAK = 3.0
"""Six standard deviations of a Rayleigh amplitude, as a share of its mean. Averaging divides it by √seconds."""
APART_BINS = 4
"""A tonal is the highest of so many bins to each side."""

_SIDES = np.outer([-1, 1], np.arange(APART_BINS, 40, 2))
"""The bins below and above a peak that it is compared with."""


def tonals(lofar_db: Floats, seconds: int) -> tuple[float, ...]:
    """In Hz, the strongest first. `lofar_db` is the level over the background, averaged over `seconds` of sound."""
    if seconds < SHORTEST_S:
        return ()
    threshold_db = max(LEAST_DB, 20 * np.log10(1 + NOISE_PEAK / np.sqrt(seconds)))
    first = round(LOWEST_HZ / lofar.STEP_HZ)
    bins = first + np.flatnonzero(lofar_db[first:-APART_BINS] > threshold_db)
    around = lofar_db[bins[:, None] + np.arange(-APART_BINS, APART_BINS + 1)]
    bins = bins[around.argmax(axis=1) == APART_BINS]

    # A line stands over both of its sides. The edge of a filter, which also tops a smoothed background, does not.
    sides_db = np.sort(lofar_db.take(abs(_SIDES[:, None] + bins[:, None]), mode="clip"))
    middle = _SIDES.shape[1] // 2
    medians_db = (sides_db[..., middle - 1] + sides_db[..., middle]) / 2
    bins = bins[lofar_db[bins] > medians_db.max(axis=0) + threshold_db]
    bins = bins[np.argsort(-lofar_db[bins])[:MAX_TONALS]]

    # The vertex of the parabola through three bins: k + (y₊ - y₋) / (2 (2 y₀ - y₋ - y₊)).
    below, peak, above = lofar_db[bins + np.array([[-1], [0], [1]])]
    vertices = bins + (above - below) / (2 * (2 * peak - below - above))
    return tuple((vertices * lofar.STEP_HZ).round(1).tolist())
