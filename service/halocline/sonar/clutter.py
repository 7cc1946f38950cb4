"""How far the threshold for a contact rises in clutter, so that its false-alarm rate stays that of an open sea.

No model of a sector, or of a loud ship on an imperfect array, is exact. What it leaves is fitted as faint sources in
and beside the sector, or on the ship's side lobes. So faint sources nearby are the measure of clutter, as the
neighbouring cells are in a CFAR detector.
"""

import numpy as np

from halocline.arrays import Floats, wrap_deg
from halocline.sonar.source import Source, bearings_deg

MOST_FACTOR = 2.6
FAINT = (2.0, 3.5)
"""A source counts as clutter in full up to the first strength, and not at all from the second."""
NOISE_LUMPS = 1.5
"""A source that is known to be noise counts as so many."""
NEARBY_DEG = 35.0
"""The deviation of the window over bearing."""
ALIASED = 0.7
"""The least weight on a line array, whose grating lobes put a sector's remainder on any bearing."""
UNDER_LOUDEST_DB = (9.0, 14.0)
"""A source that is so far under the loudest begins to be, and is, as doubtful as one in a sector."""
SNAP_SHARES = (0.12, 0.3)
"""The same, for one with this share of snaps."""
STEEP_DEG = (25.0, 40.0)
"""The same, for one that is so far from the horizon. A craft there would be close, and loud."""


def levels(sources: list[Source], strengths: Floats, levels_db: Floats, on_line: bool) -> Floats:
    """For each source, from 0 in an open sea to 1."""
    apart_deg = wrap_deg(np.subtract.outer(bearings_deg(sources), bearings_deg(sources)))
    nearby = np.exp(np.square(apart_deg / NEARBY_DEG) / -2)
    nearby = np.maximum(nearby, ALIASED * on_line)
    np.fill_diagonal(nearby, 0)
    lumps = nearby @ np.where([source.is_noise for source in sources], NOISE_LUMPS, np.interp(strengths, FAINT, (1, 0)))
    side_lobes = np.interp(levels_db.max(initial=-np.inf) - levels_db, UNDER_LOUDEST_DB, (0, 1))
    snaps = np.interp([source.snap_share for source in sources], SNAP_SHARES, (0, 1))
    steep = np.interp([abs(source.shape.strongest_deg) for source in sources], STEEP_DEG, (0, 1))
    return np.asarray(np.minimum(lumps + side_lobes + snaps + steep, 1))


def factor(level: float) -> float:
    return 1 + (MOST_FACTOR - 1) * level
