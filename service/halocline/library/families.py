"""What ties a signature's lines together: harmonic series, and sidebands about a carrier."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln

from halocline.arrays import Bools, Floats, Ints
from halocline.library.peaks import LEAST_ERROR_HZ, Peaks
from halocline.narrowband.kinship import harmonic
from halocline.sonar.lofar import NOMINAL_MAINS_HZ

ANCHORS = 6
"""A series is looked for through each of so many lines, the strongest."""
LEAST_SPACING_HZ = 3.0
HIGHEST_ORDER = 150
LEAST_ODDS = 1.0
"""The log odds against chance at which lines are taken for a series."""
SIGMAS = 3.0
"""A line lies on a series within so many deviations."""
REACH = 0.3
"""Sidebands lie within this share of their carrier. At a third, a line and its octave would pass for a pair."""
LONE_PAIR = 0.04
"""Two lines with no others to bear them out are sidebands only within this share."""
CENTRES = 60
"""So many pairs are tried as the middle of a cluster."""
ISOLATED = 0.3
"""The lines around a cluster have less than this share of its strength. Else it is a stretch of a series."""
SAME_SPACING = 0.02
"""Clusters whose spacings agree to this share are one machine's."""
MAINS_SHARE = 0.004
"""A grid strays by up to this share of its frequency."""
MAINS_ORDERS = (3, 12, 60)
"""A line up to the first order is hum, even alone. Two up to the second make hum of all up to the third."""
MAINS_ERROR_HZ = 0.02
"""Of the fundamental that those two give."""


class Families(NamedTuple):
    """Each has an entry for each line."""

    numbers: Ints
    """The same for the lines of one machine, counted from 0."""
    parts: Ints
    """The same for the lines of one series, or of one carrier, counted from 0."""
    carriers_hz: Floats
    """The frequency about which it is a sideband, or zero."""


def families(peaks: Peaks) -> Families:
    """`peaks` has the strongest first."""
    # The lines of one machine wander together, so their ratios are sharper than their frequencies.
    errors_hz = np.maximum(peaks.errors_hz / 2, LEAST_ERROR_HZ)
    carriers_hz, spacings_hz = _sidebands(peaks.hz, peaks.strengths, errors_hz)
    parts = np.where(carriers_hz > 0, np.unique(carriers_hz, return_inverse=True)[1], -1 - np.arange(len(carriers_hz)))
    related = (carriers_hz > 0) & np.isclose(spacings_hz, spacings_hz[:, None], rtol=SAME_SPACING)
    left = np.arange(len(peaks.hz))
    while len(left) > 1:
        members = _series(peaks.hz[left], errors_hz[left])
        if members.sum() < 2:
            break
        rows = left[members]
        related[np.ix_(rows, rows)] = True
        parts[rows[carriers_hz[rows] == 0]] = -1 - rows[0]
        left = left[~members]
    return Families(connected_components(related)[1], np.unique(parts, return_inverse=True)[1], carriers_hz)


def is_hum(peaks: Peaks) -> Bools:
    """The lines of a 50 or 60 Hz supply. Every recorder and many craft have them, so they tell none apart."""
    hum = np.zeros(len(peaks.hz), bool)
    alone, telling, highest = MAINS_ORDERS
    for nominal_hz in NOMINAL_MAINS_HZ:
        orders = np.rint(peaks.hz / nominal_hz).clip(1)
        near = (abs(peaks.hz / orders - nominal_hz) < MAINS_SHARE * nominal_hz) & (orders <= highest)
        hum |= near & (orders <= alone)
        low = near & (orders <= telling)
        if low.sum() >= 2:
            mains_hz = peaks.hz[low].sum() / orders[low].sum()
            hum |= near & (abs(peaks.hz - orders * mains_hz) < SIGMAS * peaks.errors_hz + MAINS_ERROR_HZ * orders)
    return hum


def _series(hz: Floats, errors_hz: Floats) -> Bools:
    """The lines of the harmonic series that is least likely to be chance, if any is unlikely enough."""
    anchors, orders = np.nonzero(hz[:ANCHORS, None] >= LEAST_SPACING_HZ * np.arange(1, HIGHEST_ORDER + 1))
    fundamentals_hz = (hz[anchors] / (orders + 1))[:, None]
    off_hz = hz - fundamentals_hz * np.rint(hz / fundamentals_hz).clip(1)
    sd_hz = np.hypot(errors_hz, (errors_hz / hz)[anchors, None] * hz)
    # A line's density under the series, over its density if it could lie anywhere between two multiples.
    odds = np.log(np.minimum(fundamentals_hz, hz) / (np.sqrt(2 * np.pi) * sd_hz)) - np.square(off_hz / sd_hz) / 2
    odds[np.arange(len(anchors)), anchors] = -np.inf

    # The best m of the n other lines are chosen in C(n, m) ways, and the anchor's order k has the prior 1 / k².
    chosen = np.arange(1, len(hz))
    ways = gammaln(len(hz)) - gammaln(chosen + 1) - gammaln(len(hz) - chosen)
    totals = ((-np.sort(-odds))[:, :-1].cumsum(axis=1) - ways).max(axis=1) - 2 * np.log(orders + 1)
    if not len(totals) or totals.max() < LEAST_ODDS + np.log(min(len(hz), ANCHORS)):
        return np.zeros(len(hz), bool)
    best = totals.argmax()
    return np.asarray(abs(off_hz[best]) < SIGMAS * sd_hz[best])


def _sidebands(hz: Floats, strengths: Floats, errors_hz: Floats) -> tuple[Floats, Floats]:
    """Each line's carrier and spacing. Sidebands lie in pairs about a carrier, which may itself be silent."""
    carriers_hz = np.zeros(len(hz))
    spacings_hz = np.zeros(len(hz))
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
            spacings_hz[inside] = spacing_hz

    # A carrier's multiple is a carrier too, though its sidebands be too faint to show.
    found_hz = np.unique(carriers_hz[carriers_hz > 0])
    lone = (carriers_hz == 0) & (harmonic(hz, found_hz) & (hz[:, None] > found_hz)).any(axis=1)
    return np.where(lone, hz, carriers_hz), np.where(lone, hz, spacings_hz)
