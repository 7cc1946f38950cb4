"""Which of a signature's lines are sidebands, and of what carrier."""

import numpy as np

from halocline.arrays import Floats
from halocline.library.peaks import LEAST_ERROR_HZ, Peaks

SIGMAS = 3.0
"""A line lies on a comb within so many deviations."""
REACH = 0.3
"""Sidebands lie within this share of their carrier. At a third, a line and its octave would pass for a pair."""
LONE_PAIR = 0.04
"""Two lines with no others to bear them out are sidebands only within this share."""
CENTRES = 60
"""So many pairs are tried as the middle of a cluster."""
ISOLATED = 0.3
"""The lines around a cluster have less than this share of its strength. Else it is a stretch of a series."""


def carriers(peaks: Peaks) -> Floats:
    """Each line's carrier in Hz, or zero. Sidebands lie in pairs about a carrier, which may itself be silent."""
    hz = peaks.hz
    strengths = peaks.strengths
    # The lines of one machine wander together, so their distances are sharper than their frequencies.
    errors_hz = np.maximum(peaks.errors_hz / 2, LEAST_ERROR_HZ)
    carriers_hz = np.zeros(len(hz))
    lows, highs = np.nonzero((hz >= hz[:, None]) & (hz - hz[:, None] < REACH * (hz + hz[:, None])))
    centres_hz = (hz[lows] + hz[highs]) / 2  # a line paired with itself is a carrier
    sd_hz = np.hypot(errors_hz[lows], errors_hz[highs]) / 2
    alike = abs(centres_hz - centres_hz[:, None]) < 2 * (sd_hz + sd_hz[:, None])
    # Sidebands are about as strong as their partners, and the nearer ones say more.
    evenness = np.minimum(strengths[lows], strengths[highs]) - abs(strengths[lows] - strengths[highs]) / 2
    scores = alike @ (evenness.clip(0) * np.where(lows == highs, 1, 2))
    for pair in np.argsort(-scores, kind="stable")[:CENTRES]:
        rows = np.union1d(lows[alike[pair]], highs[alike[pair]])
        centre_hz = centres_hz[pair]
        offsets_hz = abs(hz - centre_hz)
        reach_hz = offsets_hz[rows].max()
        if carriers_hz[rows].any() or len(rows) < 2 + (reach_hz > LONE_PAIR * centre_hz):
            continue
        spacing_hz = np.diff(np.sort(hz[rows])).min()
        if spacing_hz < 2 * SIGMAS * errors_hz[rows].min():
            continue

        # A sideband whose partner has faded still lies on the same comb.
        off_hz = (hz - hz[rows[0]] + spacing_hz / 2) % spacing_hz - spacing_hz / 2
        inside = abs(off_hz) < 2 * SIGMAS * errors_hz
        inside &= offsets_hz < min(reach_hz + 1.5 * spacing_hz, REACH * centre_hz)
        inside[rows] = True
        around = ~inside & (offsets_hz < 2 * reach_hz + errors_hz)
        if strengths[around].sum() < ISOLATED * strengths[inside].sum():
            inside |= (offsets_hz < reach_hz + spacing_hz) & (carriers_hz == 0)
            carriers_hz[inside] = centre_hz
    return carriers_hz
