"""How strongly a line spectrum says that it is of a given craft, and not of some other.

At a speed s times the learnt one, and with a Doppler factor d, a line that was learnt at g is heard at d c + s (g - c).
For a line that follows the shaft c = 0, for a pump's or a generator's c = g, and for a sideband c is its carrier.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from halocline.arrays import Bools, Floats, Ints
from halocline.library.spectrum import Spectrum, normal

WAYS = np.array([0.6, 0.25, 0.5])
"""The prior odds that a series or a cluster follows the shaft, that it stays, and that it keeps its carriers."""
STRAY_ODDS = 3.0
"""The log odds against a line going another way than its part."""
SLACK = 6e-4
"""The share of its frequency by which one machine strays from another's speed. A fixed line strays a third as far."""
SIGMAS = 3.0
"""A line is looked for within so many deviations."""
DOPPLER_SD = 0.004
"""Of d: 12 knots between the rates at which the range closed in two passes."""
SPEED_SDS = np.array([0.16, 0.01])
SPEED_SHARES = np.array([0.7, 0.3])
"""The prior of log s: a craft runs at any speed, or at its usual one."""
SERIES_SPAN = 4.0
"""Other craft's series have their fundamentals within about so many e-folds of frequency."""
SPACING_ODDS = 3.5
"""The log odds that sidebands add by their spacing, beyond their carrier's place."""
WEIGHED = 3
"""So many pairs of speed and Doppler factor, those that place the lines best, are weighed in full."""
GAIN_REACH = 0.7
"""The gain between two passes changes smoothly, over so many e-folds of frequency."""
CORRELATIONS = np.array([0.3, 0.6, 0.85, 0.96])
"""Of the lines' levels between two passes, from the deepest fading to next to none. They are equally likely."""
LEVEL_SD_DB = 5.0
LEVEL_SD_WEIGHT = 3
"""The spread of a craft's levels is drawn towards this, as if so many more lines had shown it."""
TRUSTED_SHARE = 0.6
TRUSTED_SD = 0.08
"""Lines that have not moved may be the site's own. They count once this share of the signature is heard."""
PLACE_SCALE = 6.0
"""The log ratio of places counts in full up to about this, and then by its logarithm: no model holds to 1 in 10⁹."""


class Evidence(NamedTuple):
    places: float
    """The log likelihood ratio of the frequencies. A family counts once, since any series fits any other."""
    levels: float
    """The log likelihood ratio of the pattern of levels."""
    overlap: float
    """The share of the signature that is heard, of what could be, times the share of what is heard that it explains."""
    misfit: float
    """The lines' distance from their places, in deviations."""


WEIGHTS = Evidence(places=0.3, levels=0.55, overlap=4.9, misfit=-0.5)
"""From a logistic regression, which `benchmarks/known_craft.py --fit` repeats. `places` has twice its fitted weight,
since it is what tells apart two craft of one design."""
BIAS = -3.3
"""It sets how many other craft are taken for a learnt one."""
LEAST_OVERLAP = 0.35
SHORTFALL_WEIGHT = 6.0
"""Two craft may share a part, such as a drive. An overlap under LEAST_OVERLAP costs this much more."""
NO_EVIDENCE = Evidence(0, 0, 0, 0)


class Fit(NamedTuple):
    evidence: Evidence
    rows: Ints
    """For each learnt line, its row among those heard, or -1."""

    @property
    def log_odds(self) -> float:
        shortfall = max(LEAST_OVERLAP - self.evidence.overlap, 0)
        return float(np.dot(WEIGHTS, self.evidence)) - SHORTFALL_WEIGHT * shortfall + BIAS


class _Placed(NamedTuple):
    """Where each learnt line is expected, and the heard line that is nearest there."""

    expected_hz: Floats
    fixed_hz: Floats
    rows: Ints
    sd_hz: Floats
    odds: Floats
    """The log ratio of that line's density there to its density by chance. Zero where none is near."""


def fit(learnt: Spectrum, heard: Spectrum, speeds: Floats, dopplers: Floats) -> Fit:
    """The best of the given pairs of speed and Doppler factor."""
    hz, _, errors_hz = learnt.peaks
    _, parts, carriers_hz = learnt.families

    # The shape is (pairs, ways, lines).
    fixed_hz = np.stack([np.zeros_like(hz), hz, carriers_hz]) + np.zeros((len(speeds), 1, 1))
    moving_hz = speeds[:, None, None] * (hz - fixed_hz)
    expected_hz = (dopplers[:, None, None] * fixed_hz + moving_hz).clip(1)
    rows = heard.nearest(expected_hz)
    slack_hz = SLACK * (abs(moving_hz) + fixed_hz / 3)
    sd_hz = np.sqrt(errors_hz**2 + heard.peaks.errors_hz[rows] ** 2 + slack_hz**2)
    sigmas = abs(heard.peaks.hz[rows] - expected_hz) / sd_hz
    by_chance = np.sqrt(2 * np.pi) * sd_hz * np.maximum(heard.per_hz[rows], learnt.per_hz)
    odds = (-np.square(sigmas) / 2 - np.log(by_chance)).clip(0) * (sigmas < SIGMAS)
    placed = _Placed(expected_hz, fixed_hz, rows, sd_hz, odds)

    # Each part goes the way that places it best. A line that is in it by chance may go another, at a price.
    by_way = odds @ (parts[:, None] == np.unique(parts)) + np.log(WAYS)[:, None]
    strays = np.arange(len(WAYS))[:, None] != by_way.argmax(axis=1)[:, None, parts]
    priced = odds - STRAY_ODDS * strays
    ways = priced.argmax(axis=1)
    fits = []
    for pair in np.argsort(-priced.max(axis=1).sum(axis=1), kind="stable")[:WEIGHED]:
        chosen = _Placed(*(values[pair, ways[pair], np.arange(len(hz))] for values in placed))
        fits.append(_weighed(learnt, heard, chosen, speeds[pair], dopplers[pair]))
    return max(fits, key=lambda each: each.log_odds)


def _weighed(learnt: Spectrum, heard: Spectrum, placed: _Placed, speed: float, doppler: float) -> Fit:
    found = _one_to_one(placed)
    if not found.any():
        return Fit(NO_EVIDENCE, np.full(len(learnt), -1))
    hz, levels_db, _ = learnt.peaks
    heard_hz, heard_db, _ = heard.peaks.at(placed.rows)

    # The gain at each line is the mean of those found near it, drawn towards the mean of all.
    gains_db = (heard_db - levels_db)[found]
    near = np.exp(-np.square(np.log(hz[:, None] / hz[found]) / GAIN_REACH) / 2)
    gain_db = (near @ gains_db + gains_db.mean()) / (near.sum(axis=1) + 1)
    expected = learnt.peaks.strengths**2 * np.maximum(heard.audible(placed.expected_hz, levels_db + gain_db), found / 2)
    recall = expected[found].sum() / expected.sum()

    moved = abs(heard_hz - hz) > SIGMAS * placed.sd_hz
    trust = np.where(moved, 1.0, expit((recall - TRUSTED_SHARE) / TRUSTED_SD)) * found
    # A heard line counts against the craft only if it would have been learnt.
    as_learnt_db = heard.peaks.levels_db - gains_db.mean()
    present = heard.peaks.strengths**2 * learnt.audible(heard.peaks.hz / min(speed, 1), as_learnt_db)
    present[placed.rows[found]] = (trust * heard.peaks.strengths[placed.rows] ** 2)[found]
    explained = present[placed.rows[found]].sum()

    places = _by_family(learnt, placed, trust) + _cost(placed, found, speed, doppler)
    evidence = Evidence(
        places=PLACE_SCALE * float(np.arcsinh(places / PLACE_SCALE)),
        levels=_level_odds(np.log(hz), levels_db, heard_db, trust > 0.5),
        overlap=float(expected @ trust / expected.sum() * explained / (present.sum() + 1)),
        misfit=float(np.sqrt(np.mean(np.square((heard_hz - placed.expected_hz) / placed.sd_hz)[found]))),
    )
    return Fit(evidence, np.where(found, placed.rows, -1))


def _one_to_one(placed: _Placed) -> Bools:
    """The learnt lines that are heard. Of two that claim one heard line, the likelier has it."""
    claims = np.argsort(-placed.odds)[: np.count_nonzero(placed.odds)]
    found = np.zeros(len(placed.rows), bool)
    found[claims[np.unique(placed.rows[claims], return_index=True)[1]]] = True
    return found


def _by_family(learnt: Spectrum, placed: _Placed, trust: Floats) -> float:
    """A family says no more than that another craft is unlikely to have one with just its fundamental, or carrier."""
    numbers, _, carriers_hz = learnt.families
    members = (numbers == np.unique(numbers)[:, None]) * trust
    sharpest = np.where(members > 0, placed.sd_hz / placed.expected_hz, 1).min(axis=1)
    has_sidebands = members @ (carriers_hz > 0) > 1
    most = np.log(SERIES_SPAN / (np.sqrt(2 * np.pi) * sharpest)) + SPACING_ODDS * has_sidebands
    return float(np.minimum(members @ placed.odds, most * members.max(axis=1)).sum())


def _cost(placed: _Placed, found: Bools, speed: float, doppler: float) -> float:
    """The two factors were fitted. Each costs the logarithm of the share of its prior that fits as well."""
    moving_hz = abs(placed.expected_hz - doppler * placed.fixed_hz)
    speed_density = SPEED_SHARES @ normal(np.log([speed]), SPEED_SDS)
    doppler_density = normal(np.array(doppler - 1), DOPPLER_SD)
    cost = 0.0
    for part_hz, density in ((moving_hz, speed_density), (placed.fixed_hz, doppler_density)):
        precision = (part_hz / placed.sd_hz)[found].max()
        if precision > 1:
            cost += min(np.log(density * np.sqrt(2 * np.pi) / precision), 0)
    return cost


def _level_odds(log_hz: Floats, learnt_db: Floats, heard_db: Floats, used: Bools) -> float:
    """Of levels that are correlated against levels that are not, once each pass has lost its gain and its tilt.

    For standardised levels x and y: log L(ρ) = y² / 2 - (y - ρ x)² / (2 (1 - ρ²)) - log(1 - ρ²) / 2, for each line.
    """
    if used.sum() < 2:
        return 0.0
    slope = log_hz[used] - log_hz[used].mean()
    slope /= np.sqrt(slope @ slope + 0.5)  # lines that lie close together show no tilt
    levels = np.stack([learnt_db[used], heard_db[used]])
    levels -= levels.mean(axis=1, keepdims=True) + np.outer(levels @ slope, slope)
    free = used.sum() - 1 - slope @ slope
    variances = (np.square(levels).sum(axis=1) + LEVEL_SD_WEIGHT * LEVEL_SD_DB**2) / (free + LEVEL_SD_WEIGHT)
    x, y = levels / np.sqrt(variances)[:, None]
    unshared = 1 - CORRELATIONS**2
    odds = (y @ y - np.square(y - CORRELATIONS[:, None] * x).sum(axis=1) / unshared - free * np.log(unshared)) / 2
    return float(np.logaddexp.reduce(odds) - np.log(len(odds)))
