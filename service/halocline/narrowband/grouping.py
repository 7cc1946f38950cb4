"""Gives each line to a source that is known, and groups the rest into new ones.

All figures are log odds against a line of a distant source whose bearing is not known. That a line lies on a given
bearing has the odds of its density there (the Savage-Dickey ratio).
"""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats, Ints, wrap_deg
from halocline.narrowband import direction
from halocline.narrowband.bearings import ALIKE, FAR, HULL, LEAST_DENSITY, MACHINE, LineBearings
from halocline.narrowband.direction import BEARINGS_DEG, STEP_DEG
from halocline.narrowband.tracker import SURE_SCORE, Lines
from halocline.sonar.aperture import Aperture

NOBODY = -1
PLATFORM = -2
"""Owners of a line, beside the rows of known sources."""
KNOWN = 1.0
STAYING = 2.0
KIN = 2.0
"""Prior odds for any known source, for the one that had the line a second ago, and for the one that has its kin."""
PICKUP = 2.0
FIXED = -4.0
"""Prior odds that a line is a known machine's or electrical, and that it is from some other place on the hull."""
ASTERN_DEG = 15.0
"""A line from so near the stern is the thruster's, unless it has stayed put while the platform turned."""
SEARCH = 12.0
"""The log of the number of cells searched, by which each line's score overstates the case for its group."""
CLUTTER = 6.0
"""The sea has faint lines of its own. So a line counts for at most this and its SNR, and one alone needs 6 dB."""
LEAST_FAR = -1.5
MOST_FAR = 6.0
"""A line that is less surely distant is in no group, and one that is more surely so counts no more."""
DISTANT = 4.0
APART = 6.0
"""A new group must be distant by these odds, and by these lie off the bearing of every known source."""
HOLD = 0.4
"""A contact is held by this share of all that a new one needs."""
LOCATED_LOBE = 3e-4
OTHER_LOBE = 1.0
"""The prior on other bearings, over that on its own: of a source that has had a broadband bearing, and of any other."""
NEAR_OCTAVES = 0.15
"""Lines that are closer meet the same errors of the array, and together count as one in finding a bearing."""
LOBE_SHARE = 0.05
MAX_LOBES = 3
"""Another bearing is given while it has this share of the best one's probability."""
LOBE_STEPS = 5
LEAST_PEAK = 6.0
"""A line's own bearing is taken over so many steps to each side, once its density is this high."""
WIDEST_DEG = 8.0
"""The most that the bearing of a group may deviate, within its lobe."""


class Group(NamedTuple):
    rows: Ints
    bearing_deg: float
    sd_deg: float
    lobes_deg: tuple[float, ...]


class Known(NamedTuple):
    """The sources that are tracked."""

    places: Floats
    """Shape (sources, BEARINGS_DEG): the probability of each bearing."""
    broadband: Bools
    """Which are heard by more than their lines."""
    located: Bools
    """Which have been so at some time, and so lie on no false lobe."""
    may_own: Bools
    """Shape (lines, sources). A sector of noise has lines only where it is loud."""
    machine_runs: bool


class Verdicts(NamedTuple):
    """What is known of each line, beside its owner."""

    bearings_deg: Floats
    """Of its likeliest lobe, or of the one on its source. NaN if it is the platform's, or too low to have one."""
    sd_deg: Floats
    maybe_aboard: Bools
    surely_aboard: Bools
    """Whether it is the platform's own."""
    settled: Bools
    """It is plainly the platform's or a broadband source's, and so could start no contact."""

    @classmethod
    def none(cls) -> "Verdicts":
        flags = np.zeros(0, bool)
        return cls(np.zeros(0), np.zeros(0), flags, flags, flags)


class Grouping:
    """One second's."""

    def __init__(self, lines: Lines, bearings: LineBearings, aperture: Aperture, known: Known) -> None:
        self._lines = lines
        self._known = known
        self._bias_deg = direction.bias_deg(aperture, lines.hz)
        self._density = bearings.blurred(self._bias_deg)
        self._trust = direction.lobe_trust(aperture, lines.hz)
        self._far = bearings.evidence[:, FAR]
        self._support = np.where(known.may_own, _log(self._density @ known.places.T), -np.inf)
        self._rival_support = self._support[:, known.broadband].max(axis=1, initial=-np.inf)
        astern = abs(wrap_deg(BEARINGS_DEG - 180)) < ASTERN_DEG
        thruster = KNOWN + _log(bearings.hull_density @ astern / len(astern))
        evidence = bearings.evidence
        fixed = evidence[:, HULL] + np.maximum(FIXED, thruster)
        pickup = evidence[:, [MACHINE, ALIKE]].max(axis=1) + PICKUP
        self._surely_aboard = np.maximum(pickup, fixed) - self._far.clip(0) > PICKUP + DISTANT
        # A line that fits no model comes from whatever is loudest around it, and a running machine most often is.
        misfit = np.where(known.machine_runs & (self._far < 0), PICKUP, -np.inf)
        self._aboard = np.max([pickup - self._far.clip(0), fixed - self._far, misfit], axis=0)

    def owners(self, before: Ints, kin: Bools) -> Ints:
        """The row of each line's source, or NOBODY or PLATFORM."""
        choices = np.r_[PLATFORM, NOBODY, np.arange(self._support.shape[1])]
        had = before[:, None] == choices
        had[:, 1] = False
        votes = kin @ had.astype(np.float32)
        odds = np.column_stack([self._aboard, np.zeros(len(before)), self._support + KNOWN])
        odds += STAYING * had * (choices >= 0) + KIN * votes / (votes.sum(axis=1, keepdims=True) + 0.5)
        return np.asarray(choices[odds.argmax(axis=1)])

    def verdicts(self, owners: Ints) -> Verdicts:
        places = np.vstack([self._known.places, np.ones((2, len(BEARINGS_DEG)))])
        peaks = (self._density * places[owners]).argmax(axis=1)
        steps = np.arange(-LOBE_STEPS, LOBE_STEPS + 1)
        lobes = np.take_along_axis(self._density, (peaks[:, None] + steps) % len(BEARINGS_DEG), axis=1) + 1e-9
        lobes /= lobes.sum(axis=1, keepdims=True)
        mean = lobes @ steps
        placed = (owners != PLATFORM) & (self._density.max(axis=1) > LEAST_PEAK)
        return Verdicts(
            bearings_deg=np.where(placed, STEP_DEG * (peaks + mean) % 360, np.nan),
            sd_deg=STEP_DEG * np.sqrt(lobes @ steps**2 - mean**2 + 0.25),
            maybe_aboard=self._aboard > 0,
            surely_aboard=self._surely_aboard,
            settled=self._surely_aboard | (self._rival_support > KIN) | (self._far < -DISTANT),
        )

    def held(self, source: int, owners: Ints, is_contact: bool) -> Group | None:
        """The lines of a known source as a group, if they are enough to keep it a contact, or to make it one."""
        rows = np.flatnonzero((owners == source) & self._usable)
        place = self._known.places[source]
        prior = place / place.max() + (LOCATED_LOBE if self._known.located[source] else OTHER_LOBE)
        return self._group(rows, prior, HOLD if is_contact else 1, source) if len(rows) else None

    def new(self, owners: Ints, kin: Bools) -> Group | None:
        """The best group among the lines that are nobody's. Each line in turn joins if it fits the bearings so far."""
        placed = (owners >= 0) & (self._support.max(axis=1, initial=0) > KIN)
        free = np.flatnonzero((owners == NOBODY) & self._usable & (self._rival_support < -KNOWN) & ~(kin @ placed))
        free = free[np.argsort(-self._lines.score[free] - self._far[free].clip(max=MOST_FAR))]
        while len(free) and self._lines.score[free[0]] > SEARCH:
            rows = [free[0]]
            density = self._density[free[0]]
            for row in free[1:]:
                joint = density * self._density[row]
                if joint.mean() > 1:
                    rows.append(row)
                    density = joint / joint.mean()
            if group := self._group(np.array(rows), np.ones(len(density)), strictness=1):
                return group
            free = free[~np.isin(free, rows)]
        return None

    @property
    def _usable(self) -> Bools:
        lines = self._lines
        return np.asarray(lines.steady & (lines.trend > -0.5) & (self._far > LEAST_FAR) & (self._aboard < 0))

    def _group(self, rows: Ints, prior: Floats, strictness: float, source: int = NOBODY) -> Group | None:
        octaves = np.log2(self._lines.hz[rows])
        alike = (abs(octaves - octaves[:, None]) < NEAR_OCTAVES) @ (1 - self._trust[rows])
        density = self._joint(rows, self._trust[rows] / np.maximum(alike, 1), prior)
        heard = (self._lines.score[rows] - SEARCH).clip(0, CLUTTER + self._lines.snr[rows]).sum() / (
            SURE_SCORE - SEARCH
        )
        distant = np.minimum(self._far, PICKUP - self._aboard)[rows].clip(max=MOST_FAR).sum() / DISTANT
        known = self._known
        rivals = known.places[
            known.broadband & known.may_own[rows].all(axis=0) & (np.arange(len(known.places)) != source)
        ]
        apart = -np.log((rivals @ self._joint(rows, self._trust[rows], prior)).max(initial=0) + 1e-30) / APART
        if min(heard, distant, apart) < strictness:
            return None
        bearing_deg, sd_deg, lobes_deg = _lobes(density)
        sd_deg = max(sd_deg, float(self._bias_deg[rows].min()))  # all of the lines share it
        return Group(rows, bearing_deg, sd_deg, lobes_deg) if strictness * sd_deg < WIDEST_DEG else None

    def _joint(self, rows: Ints, weights: Floats, prior: Floats) -> Floats:
        """The product of the prior and these lines' densities, each raised to its weight."""
        log_density = weights @ _log(self._density[rows])
        density = prior * np.exp(log_density - log_density.max())
        return np.asarray(density / density.mean())


def place(bearings_deg: Floats, sd_deg: float) -> Floats:
    """The probability of each of BEARINGS_DEG, for a source that lies on one of these bearings."""
    apart_deg = wrap_deg(BEARINGS_DEG - bearings_deg[:, None])
    weights = np.exp(-np.square(apart_deg) / (2 * (sd_deg**2 + STEP_DEG**2))).sum(axis=0)
    return np.asarray(weights / weights.sum(), np.float32)


def _lobes(density: Floats) -> tuple[float, float, tuple[float, ...]]:
    """The mean and deviation of the likeliest lobe, and the peaks of others that are not ruled out."""
    start = int(density.argmin())
    density = np.roll(density, -start)
    bearings_deg = BEARINGS_DEG + BEARINGS_DEG[start]
    valleys = (density < np.roll(density, 1)) & (density <= np.roll(density, -1))
    lobes = np.cumsum(valleys)
    shares = np.bincount(lobes, density) + 1e-30
    means_deg = np.bincount(lobes, density * bearings_deg) / shares
    best, *others = np.argsort(-shares)[: 1 + MAX_LOBES]
    variance = np.average(np.square(bearings_deg - means_deg[best]), weights=density * (lobes == best))
    lobes_deg = tuple(float(means_deg[lobe] % 360) for lobe in others if shares[lobe] > LOBE_SHARE * shares[best])
    return float(means_deg[best] % 360), float(np.sqrt(variance + STEP_DEG**2 / 4)), lobes_deg


def _log(density: Floats) -> Floats:
    return np.asarray(np.log(density + np.float32(LEAST_DENSITY)))
