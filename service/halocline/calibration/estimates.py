"""Which quantities the data determine, and which of those differ enough from the config's to be changed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats, wrap_deg
from halocline.calibration.alignment import (
    DEVIATION,
    PITCH,
    ROLL,
    SPEED,
    YAW,
    Alignment,
    Solution,
    stated_deviation_deg,
)
from halocline.config import PlatformConfig
from halocline.sonar import mounting

SIGNIFICANT = 3.0
"""Standard deviations by which a value must differ from the stated one, to replace it."""


class Rule(NamedTuple):
    widest_sd: float
    """A quantity that is known less well is not determined."""
    least_change: float
    """A smaller one matters to no contact."""

    def changes(self, change: float, sd: float) -> bool:
        return bool(abs(change) > max(SIGNIFICANT * sd, self.least_change))


TILT_DEG = Rule(3.0, 1.5)
SCALARS = {
    "mount_deg": (YAW, Rule(5.0, 0.5)),
    "mount_pitch_deg": (PITCH, TILT_DEG),
    "mount_roll_deg": (ROLL, TILT_DEG),
    "sound_speed_m_s": (SPEED, Rule(1.5, 0.5)),  # in percent
}
DEVIATION_DEG = Rule(1.5, 1.0)
"""For its largest value over all headings."""
GAIN_DB = Rule(1.5, 1.0)


@dataclass(frozen=True)
class Estimate:
    """Of one config key, which may hold several numbers."""

    value: Floats
    sd: Floats
    changed: bool


@dataclass(frozen=True)
class Aligned:
    solution: Solution
    estimates: dict[str, Estimate]
    """By config key. One that is missing is not determined."""
    bearing_sd_deg: float
    """Of the yaw and the compass together, on the headings that were steered."""


def align(alignment: Alignment, platform: PlatformConfig) -> Aligned | None:
    # A tilt changes a flat array's arrivals only in the second order, where it would fit reflections as well.
    held = [PITCH, ROLL] if alignment.flat else []
    full = alignment.solve(held)
    if full and held != (untold := [each for each in held if full.sd()[each] > TILT_DEG.widest_sd]):
        held = untold
        full = alignment.solve(held)
    if full is None:
        return None
    deviation = _deviation(full, platform)
    estimates = {"deviation_deg": deviation} if deviation else {}

    # A deviation that is left as it was goes into the yaw, which is then right for the headings of this mission.
    left = [] if deviation and deviation.changed else DEVIATION
    solution = alignment.solve(held + left) if left else full
    if solution is None:
        return None
    sd = solution.sd(left)
    for key, (index, rule) in SCALARS.items():
        if index not in held and sd[index] < rule.widest_sd:
            stated = getattr(platform, key)
            unit = stated / 100 if index == SPEED else 1
            value = stated + unit * solution.change[index]
            changed = rule.changes(solution.change[index], sd[index])
            value = value if index == SPEED else wrap_deg(value)
            estimates[key] = Estimate(np.array(value), np.array(unit * full.sd()[index]), changed)
    return Aligned(solution, estimates, float(sd[YAW]))


def _deviation(solution: Solution, platform: PlatformConfig) -> Estimate | None:
    terms = mounting.deviation_terms(np.arange(0.0, 360, 10))[:, 1:]
    curve_deg = terms @ solution.change[DEVIATION]
    sd_deg = np.sqrt(np.einsum("hi,ij,hj->h", terms, solution.covariance[np.ix_(DEVIATION, DEVIATION)], terms))
    if sd_deg.max() > DEVIATION_DEG.widest_sd:
        return None
    value = stated_deviation_deg(platform) + np.r_[0, solution.change[DEVIATION]]
    return Estimate(value, np.r_[0, solution.sd()[DEVIATION]], any(map(DEVIATION_DEG.changes, curve_deg, sd_deg)))


def gains(level_db: Floats, sd_db: Floats) -> Estimate | None:
    """Each sensitivity is relative to the others, so the worst known one decides."""
    if not sd_db.max() < GAIN_DB.widest_sd:
        return None
    return Estimate(level_db, sd_db, GAIN_DB.changes(abs(level_db).max(), sd_db.max()))
