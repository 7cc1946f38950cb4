"""Gives each line to a source that is known, or to the platform.

All odds are logarithms, against a line of a distant source whose bearing is not known. That a line lies on a given
bearing has the odds of its density there (the Savage-Dickey ratio).
"""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats, Ints
from halocline.narrowband import density, direction
from halocline.narrowband.bearings import COMMON_MODE, FAR, HULL, MACHINE, LineBearings
from halocline.narrowband.density import BEARINGS_DEG, STEP_DEG
from halocline.narrowband.tracker import Lines
from halocline.sonar.aperture import Aperture

NOBODY = -1
PLATFORM = -2
"""Owners of a line, beside the rows of known sources. They index the two entries that `by_owner` adds."""
SOURCE_ODDS = 1.0
STAYING_ODDS = 2.0
KIN_ODDS = 2.0
"""Prior odds for any known source, for the one that had the line a second ago, and for the one that has its kin."""
PLATFORM_ODDS = 2.0
HULL_ODDS = -4.0
"""Prior odds that a line is a known machine's or electrical, and that it is from some other place on the hull."""
ON_SOURCE_ODDS = 2.0
SURE_ODDS = 4.0
"""With the first, a line lies on a source's bearing. The second settles any question."""
COMMON_MODE_SHARE = 0.8
"""A wave from a line array's broadside is the same on every channel too. So where a craft is known to be there, only
this share of the evidence for common-mode pickup counts."""
BIAS_MARGIN = 2.0
"""An array's errors have long tails, and a ship's lines share them. So the bias is taken as this much larger."""
LOBE_STEPS = 5
LEAST_PEAK = 6.0
"""A line's own bearing is taken over so many steps to each side, once its density is this high."""


class Known(NamedTuple):
    """The sources that are tracked."""

    places: Floats
    """Shape (sources, BEARINGS_DEG): the probability of each bearing."""
    broadband: Bools
    """Which are heard by more than their lines."""
    located: Bools
    """Which have been so for long enough to lie on no false lobe."""
    may_own: Bools
    """Shape (lines, sources). A sector of noise has lines only where it is loud."""
    machine_runs: bool


class Verdicts(NamedTuple):
    """What is known of each line, beside its owner."""

    bearings_deg: Floats
    """Of its likeliest lobe, or of the one on its source. NaN if it is the platform's, or has none."""
    sd_deg: Floats
    maybe_own_noise: Bools
    surely_own_noise: Bools
    settled: Bools
    """It is plainly the platform's or a broadband source's, and so could start no contact."""

    @classmethod
    def none(cls) -> "Verdicts":
        flags = np.zeros(0, bool)
        return cls(np.zeros(0), np.zeros(0), flags, flags, flags)


def by_owner(of_sources: Floats | Ints | Bools, of_platform: float, of_nobody: float) -> Floats | Ints:
    """Values that owners index."""
    return np.array([*of_sources.tolist(), of_platform, of_nobody])


class Ownership:
    """The odds at one time. Every array has a row for each line."""

    def __init__(self, lines: Lines, bearings: LineBearings, aperture: Aperture, known: Known) -> None:
        self.known = known
        self.bias_deg = direction.bias_deg(aperture, lines.hz)
        self.density = density.blurred(bearings.density, BIAS_MARGIN * self.bias_deg)
        self._placeable = direction.has_direction(aperture, lines.hz)
        self.on_source = np.where(known.may_own, density.log(self.density @ known.places.T), -np.inf)
        """The odds that it lies on each source's bearing."""
        self.on_broadband = self.on_source[:, known.broadband].max(axis=1, initial=-np.inf)

        evidence = bearings.evidence
        self.far = evidence[:, FAR]
        self.turned_with_hull = evidence[:, HULL] - self.far
        # A loud source's line fits no model as well as it fits the sound around it, whose evidence is 0.
        best_in_sea = self.far.clip(0)
        common_mode = evidence[:, COMMON_MODE] * np.where(self.on_broadband > ON_SOURCE_ODDS, COMMON_MODE_SHARE, 1)
        pickup = np.maximum(evidence[:, MACHINE], common_mode) - best_in_sea
        self._surely_own = np.maximum(pickup, evidence[:, HULL] - best_in_sea + HULL_ODDS) > SURE_ODDS
        # While a machine runs, it is most often what is loudest around such a line.
        pickup = np.maximum(pickup, np.where(known.machine_runs & (self.far < 0), 0, -np.inf))
        self.own_noise = np.maximum(pickup + PLATFORM_ODDS, self.turned_with_hull + HULL_ODDS)
        """The odds that it is the platform's."""

    def owners(self, before: Ints, kin: Bools) -> Ints:
        """The row of each line's source, or NOBODY or PLATFORM. A line with no direction goes only with its kin."""
        choices = np.array([*range(len(self.known.places)), PLATFORM, NOBODY])
        odds = np.column_stack([self.on_source + SOURCE_ODDS, self.own_noise, np.zeros(len(before))])
        odds[~self._placeable, :NOBODY] = -KIN_ODDS / 2
        had = (before[:, None] == choices) & (choices != NOBODY)
        votes = kin @ had.astype(np.float32)
        odds += STAYING_ODDS * had * (choices >= 0) + KIN_ODDS * votes / (votes.sum(axis=1, keepdims=True) + 0.5)
        return np.asarray(choices[odds.argmax(axis=1)])

    def verdicts(self, owners: Ints) -> Verdicts:
        anywhere = np.ones((2, len(BEARINGS_DEG)), np.float32)  # for PLATFORM and NOBODY
        peaks = (self.density * np.concatenate([self.known.places, anywhere])[owners]).argmax(axis=1)
        steps = np.arange(-LOBE_STEPS, LOBE_STEPS + 1)
        lobes = self.density[np.arange(len(peaks))[:, None], (peaks[:, None] + steps) % len(BEARINGS_DEG)] + 1e-9
        lobes /= lobes.sum(axis=1, keepdims=True)
        mean = lobes @ steps
        placed = (owners != PLATFORM) & (self.density.max(axis=1) > LEAST_PEAK)
        return Verdicts(
            bearings_deg=np.where(placed, STEP_DEG * (peaks + mean) % 360, np.nan),
            sd_deg=STEP_DEG * np.sqrt(lobes @ steps**2 - mean**2 + 0.25),
            maybe_own_noise=self.own_noise > 0,
            surely_own_noise=self._surely_own,
            settled=self._surely_own | (self.on_broadband > ON_SOURCE_ODDS) | (self.far < -SURE_ODDS),
        )
