"""How strongly a line spectrum says that it is of a given craft, and not of some other.

At a speed s times the learnt one, and with a Doppler factor d, a line that was learnt at g is heard at d c + s (g - c).
For a line that follows the shaft c = 0, for a pump's or a generator's c = g, and for a sideband c is its carrier.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from halocline.arrays import Bools, Floats, Ints
from halocline.library.spectrum import Spectrum

WAYS = np.array([0.6, 0.25, 0.5])
"""The prior odds that a line follows the shaft, that it stays, and that it keeps its carrier."""
SLACK = 6e-4
"""The share of its frequency by which one machine strays from another's speed. A fixed line strays a third as far."""
SIGMAS = 3.0
"""A line is looked for within so many deviations."""
WEIGHED = 3
"""So many pairs of speed and Doppler factor, those that place the lines best, are weighed in full."""
TILT_RIDGE = 4.0
"""In squared e-folds of frequency. It takes lines over a wide band to show that the gain has a tilt."""
LEVEL_DB = 5.5
"""A line whose level is nearer than this to the expected one speaks for the craft, and any other against it."""
WORST_LEVEL = 6.0
"""A line in a deep fade speaks against it by no more than so many that fit."""
LEVEL_SCALE = 3.0
"""Lines fade together, so they count in full up to about so many, and then by their logarithm."""
WIDTH_SD = 1.3
"""Of the logarithm of a line's width, between two passes."""
SURE_DB = 15.0
SURE_SD_DB = 3.0
"""A line of this level is seldom noise, and seldom fades away."""
HUM_TRUST = 0.7
"""Of a line that may be hum in one of the two passes. If it may be in both, it says nothing."""
TRUSTED_SHARE = 0.6
TRUSTED_SD = 0.08
"""Lines that have not moved may be the site's own. They count once this share of the signature is heard."""


class Evidence(NamedTuple):
    overlap: float
    """The share of the signature that is heard, of what could be, times the share of what is heard that it explains."""
    missing: float
    """The share of the signature's sure lines that are not heard. Sister craft differ in a few."""
    unexplained: float
    """The share of the sure lines heard that the signature lacks."""
    lines: float
    """The logarithm of one more than the number that both have."""
    levels: float
    """How well the lines keep their levels. Any harmonic series fits any other at some speed, but not in these."""
    speed_change: float
    """(log s)², as in a normal prior."""


WEIGHTS = Evidence(overlap=3.0, missing=-5.0, unexplained=-5.0, lines=1.7, levels=1.3, speed_change=-12.0)
"""Rounded from logistic regressions like that of `benchmarks/known_craft.py --fit`."""
BIAS = -3.2
"""It sets how many other craft are taken for a learnt one."""


class Fit(NamedTuple):
    evidence: Evidence
    rows: Ints
    """For each learnt line, its row among those heard, or -1."""
    foreign_lines: float = 0.0
    """How many of the sure lines heard the signature lacks."""

    @property
    def log_odds(self) -> float:
        return float(np.dot(WEIGHTS, self.evidence)) + BIAS


class _Placed(NamedTuple):
    """For each learnt line, the heard line that is nearest to where it is expected."""

    highest_hz: Floats
    """Where it would be by the way that puts it highest, and perhaps beyond the band."""
    rows: Ints
    sd_hz: Floats
    odds: Floats
    """The log ratio of that line's density there to its density by chance. Zero where none is near."""


def fit(learnt: Spectrum, heard: Spectrum, speeds: Floats, dopplers: Floats) -> Fit:
    """The best of the given pairs of speed and Doppler factor."""
    placed = _place(learnt, heard, speeds, dopplers)
    best = np.argsort(-placed.odds @ learnt.peaks.strengths, kind="stable")[:WEIGHED]
    fits = (_weigh(learnt, heard, _Placed(*(values[pair] for values in placed)), speeds[pair]) for pair in best)
    return max(fits, key=lambda each: each.log_odds)


def _place(learnt: Spectrum, heard: Spectrum, speeds: Floats, dopplers: Floats) -> _Placed:
    """Each line goes the way that places it best. Arrays have the shape (pairs, lines, ways), and lose the last."""
    hz, _, errors_hz = (values[:, None] for values in learnt.peaks)
    fixed_hz = np.column_stack([np.zeros_like(hz), hz, learnt.carriers_hz])
    moving_hz = speeds[:, None, None] * (hz - fixed_hz)
    expected_hz = (dopplers[:, None, None] * fixed_hz + moving_hz).clip(1)
    rows = heard.nearest(expected_hz)
    slack_hz = SLACK * (abs(moving_hz) + fixed_hz / 3)
    sd_hz = np.sqrt(errors_hz**2 + heard.peaks.errors_hz[rows] ** 2 + slack_hz**2)
    sigmas = abs(heard.peaks.hz[rows] - expected_hz) / sd_hz
    by_chance = np.sqrt(2 * np.pi) * sd_hz * np.maximum(heard.per_hz[rows], learnt.per_hz[:, None])
    odds = (-np.square(sigmas) / 2 - np.log(by_chance)).clip(0) * (sigmas < SIGMAS)
    odds *= ~(learnt.hum[:, None] & heard.hum[rows])
    ways = (odds + np.log(WAYS)).argmax(axis=2)
    chosen = *np.indices(ways.shape, sparse=True), ways
    return _Placed(expected_hz.max(axis=2), rows[chosen], sd_hz[chosen], odds[chosen])


def _weigh(learnt: Spectrum, heard: Spectrum, placed: _Placed, speed: float) -> Fit:
    found = _one_to_one(placed)
    if not found.any():
        return Fit(Evidence(0, 0, 0, 0, 0, 0), np.full(len(learnt), -1))
    rows = placed.rows[found]
    then = learnt.peaks.at(found)
    now = heard.peaks.at(rows)
    gain_db = float(np.mean(now.levels_db - then.levels_db))

    # A line that only one pass has counts against the craft if the other should have had it too.
    due = heard.audible(placed.highest_hz, learnt.peaks.levels_db + gain_db) * ~learnt.hum
    due[found] = due[found].clip(0.5)
    present = learnt.audible(heard.peaks.hz / min(speed, 1), heard.peaks.levels_db - gain_db) * ~heard.hum
    learnt_shares = _shares(due * learnt.peaks.strengths**2)[found]

    moved = abs(now.hz - then.hz) > SIGMAS * placed.sd_hz[found]
    trust = np.where(moved, 1, expit((learnt_shares.sum() - TRUSTED_SHARE) / TRUSTED_SD))
    trust *= np.where(learnt.hum[found] | heard.hum[rows], HUM_TRUST, 1)
    present[rows] = trust
    heard_shares = _shares(present * heard.peaks.strengths**2)[rows]

    alike = np.exp(-np.square(np.log(now.errors_hz / then.errors_hz) / WIDTH_SD) / 2)
    off_db = _without_tilt(now.levels_db - then.levels_db - gain_db, then.hz)
    agreement = trust @ (1 - np.square(off_db / LEVEL_DB).clip(max=WORST_LEVEL))
    sure_learnt = _sure(due, learnt.peaks.levels_db + min(gain_db, 0))
    sure_heard = _sure(present, heard.peaks.levels_db - max(gain_db, 0))
    foreign_lines = float(np.delete(sure_heard, rows).sum())
    evidence = Evidence(
        overlap=float((learnt_shares * trust) @ alike * (heard_shares @ alike)),
        missing=float(sure_learnt[~found].sum() / (sure_learnt.sum() + 1)),
        unexplained=float(foreign_lines / (sure_heard.sum() + 1)),
        lines=float(np.log1p(trust.sum())),
        levels=float(np.arcsinh(agreement / LEVEL_SCALE)),
        speed_change=float(np.log(speed) ** 2),
    )
    return Fit(evidence, np.where(found, placed.rows, -1), foreign_lines)


def _one_to_one(placed: _Placed) -> Bools:
    """The learnt lines that are heard. Of two that claim one heard line, the likelier has it."""
    claims = np.argsort(-placed.odds)[: np.count_nonzero(placed.odds)]
    found = np.zeros(len(placed.rows), bool)
    found[claims[np.unique(placed.rows[claims], return_index=True)[1]]] = True
    return found


def _shares(weights: Floats) -> Floats:
    """One line fits any other at some speed, so the heaviest counts no more than the next."""
    capped = weights.clip(max=np.sort(np.r_[0, weights])[-2])
    return np.asarray(capped / (capped.sum() + 1))


def _sure(audible: Floats, levels_db: Floats) -> Floats:
    """From 0 to 1, how surely both passes should have each line. `levels_db` are as in the fainter pass."""
    return np.asarray(audible * expit((levels_db - SURE_DB) / SURE_SD_DB))


def _without_tilt(off_db: Floats, hz: Floats) -> Floats:
    """Ridge regression on log frequency: the sea's noise has another colour in each pass."""
    x = np.log(hz) - np.log(hz).mean()
    return np.asarray(off_db - x * (x @ off_db) / (x @ x + TILT_RIDGE))
