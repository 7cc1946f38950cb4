"""The shape of a source: a column of rays above and below its bearing, and fans of rays along the horizon.

A craft with its reflections is a column. Shrimp, surf and a far shipping lane are fans. A new source is fitted as a
mixture of both. If it needs fans, it is tried as a column and a sector, and split if each earns its place.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.sonar import geometry

STEP_RESOLUTIONS = 1.1
RISE_DEG = (3.0, 12.0)
STEP_DEG = (5.0, 9.0)
"""Rays lie so many resolutions apart, within these bounds: up the column, and along the horizon."""
STEEPEST_DEG = 52.0
"""Steeper rays lose most of their power in the bottom."""
ELEVATION_SD_DEG = 12.0
"""Of the rays of a source that is not known better."""
FANS = 6
"""The fans are even, and reach from one step to so many to either side."""
FAN_HEIGHT_DEG = 5.0
"""A fan's rays lie alternately so far above and below the horizon, since a sector of noise has some height."""
FAN_SD = 0.3
"""The prior deviation of a fan's share of the power."""
CRAFT_FAN_SHARE = 0.2
SECTOR_FAN_SHARE = 0.6
"""A craft with more of its power in fans, or a sector with less, may be both."""
LEAST_WEIGHT = 0.004
"""A ray with less of a source's power is left out."""


@dataclass(frozen=True, eq=False)
class Rays:
    """Those that an array's sources are made of, and the patterns in which they are weighted."""

    rise_deg: float
    offsets_deg: Floats
    """Of each ray, from the source's bearing."""
    elevations_deg: Floats
    patterns: Floats
    """Shape (rays, patterns): each ray of the column alone, and then the fans. Each sums to 1."""
    usual: Floats
    sd: Floats
    """The usual weight of each pattern, and its deviation."""
    is_fan: Bools

    def around(self, elevation_deg: float) -> "Shape":
        """For a new source that was found at this elevation."""
        nearest = abs(self.elevations_deg @ self.patterns - elevation_deg).argmin()
        return Shape(self, self.usual + (np.arange(len(self.usual)) == nearest))


class Shape:
    """A source's share of power in each pattern. All rays are raised by `lift_deg`, so the strongest is hit exactly."""

    def __init__(self, rays: Rays, weights: Floats, lift_deg: float = 0.0, wide: bool = False) -> None:
        self.wide = wide
        """It is taken for a sector of noise, and not for a craft."""
        self._rays = rays
        self.weights = weights / weights.sum()
        self.lift_deg = min(max(lift_deg, -rays.rise_deg), rays.rise_deg)
        self._by_ray = rays.patterns @ self.weights
        self._greatest = float(self._by_ray.max())
        self._elevations_deg = rays.elevations_deg + self.lift_deg

        self.fan_share = float(self.weights[rays.is_fan].sum())
        self.mixed = self.fan_share < SECTOR_FAN_SHARE if wide else self.fan_share > CRAFT_FAN_SHARE
        self.strongest_deg = float(self._elevations_deg[self._by_ray.argmax()])
        """The elevation of the strongest ray."""
        self.elevation_deg = float(self._elevations_deg @ self._by_ray**2 / (self._by_ray @ self._by_ray))
        """The mean elevation, in which strong rays count most."""

    @property
    def smear_deg(self) -> float:
        """Each ray of a sector stands for all the bearings up to the next."""
        return float(abs(self._rays.offsets_deg[-FANS])) * self.wide

    @property
    def width_deg(self) -> float:
        """Of an even sector with the same spread in bearing, whose variance is its width squared over 12."""
        return float(np.sqrt(12 * self._by_ray @ np.square(self._rays.offsets_deg)))

    def all_directions(self, bearing_deg: float) -> Floats:
        return geometry.directions(bearing_deg + self._rays.offsets_deg, self._elevations_deg)

    def directions(self, bearing_deg: float, least: float = LEAST_WEIGHT) -> tuple[Floats, Floats]:
        """Of the rays with at least this weight, or a quarter of the greatest; and their weights."""
        used = self._by_ray >= min(least, self._greatest / 4)
        towards = geometry.directions(bearing_deg + self._rays.offsets_deg[used], self._elevations_deg[used])
        return towards, self._by_ray[used]

    def taken_as(self, wide: bool) -> "Shape":
        return Shape(self._rays, self.weights, self.lift_deg, wide)

    def part(self, wide: bool) -> "Shape":
        """Its fans alone, or its column alone."""
        return Shape(self._rays, self.weights * (self._rays.is_fan == wide), self.lift_deg, wide)

    @property
    def expected(self) -> Floats:
        """The prior mean of its next weights. A craft is expected to have no fans, and a sector to keep its own."""
        if not self.wide:
            return self._rays.usual
        return np.where(self._rays.is_fan, self.weights, self._rays.usual * (1 - self.fan_share))

    def towards(self, other: "Shape", share: float) -> "Shape":
        weights = self.weights + share * (other.weights - self.weights)
        return Shape(self._rays, weights, self.lift_deg + share * (other.lift_deg - self.lift_deg), self.wide)


@lru_cache(maxsize=16)
def rays_for(across_deg: float, upward_deg: float) -> Rays:
    """For an array with these resolutions in bearing and in elevation."""
    rise_deg = float(np.clip(STEP_RESOLUTIONS * upward_deg, *RISE_DEG))
    rises = int(STEEPEST_DEG / rise_deg)
    column_deg = rise_deg * np.arange(-rises, rises + 1)
    side = np.arange(1, FANS + 1)
    steps = np.r_[np.zeros(len(column_deg)), side, -side]
    heights_deg = FAN_HEIGHT_DEG * (-1.0) ** side

    # A fan has the rays to the side and the column's level one.
    in_fan = np.r_[column_deg == 0, np.ones(2 * len(side))]
    fans = in_fan[:, None] * (abs(steps)[:, None] <= side)
    # Student's t has long tails: most power arrives near the horizon, but a close source may be steep.
    usual = (1 + np.square(column_deg / ELEVATION_SD_DEG)) ** -2
    usual /= usual.sum()
    return Rays(
        rise_deg=rise_deg,
        offsets_deg=steps * np.clip(STEP_RESOLUTIONS * across_deg, *STEP_DEG),
        elevations_deg=np.r_[column_deg, heights_deg, -heights_deg],
        patterns=np.hstack([np.eye(len(steps), len(column_deg)), fans / fans.sum(axis=0)]).astype(np.float32),
        usual=np.pad(usual, (0, FANS)),
        sd=np.r_[np.sqrt(usual / 2), np.full(FANS, FAN_SD)],
        is_fan=np.arange(len(usual) + FANS) >= len(usual),
    )
