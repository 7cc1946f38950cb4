"""Where a contact is and how it moves, in one form whatever told it."""

import cmath
import math
from dataclasses import dataclass, replace
from typing import Any, overload

from geographiclib.geodesic import Geodesic

from halocline.arrays import Complexes, Floats
from halocline.events import Observation, Scan
from halocline.evidence.likelihood import BEARING_SD_DEG, RANGE_SD
from halocline.evidence.masses import TINY
from halocline.picture import Position, RangeBy

SDS_IN_95 = math.sqrt(-2 * math.log(0.05))
"""So many standard deviations hold 95% of a Gaussian on the plane."""
KEEPING_STATION_M_S = 0.1
"""A contact that moves so slowly against the platform is as near now as it will come."""


@dataclass(frozen=True, slots=True)
class Range:
    m: float
    sd_m: float
    by: RangeBy


@dataclass(frozen=True, slots=True)
class Estimate:
    """Places and velocities are north + j east."""

    time: float
    offset_m: complex
    """From the platform."""
    range_sd_m: float
    by: RangeBy | None
    """None if it rests on measured ranges. Those then give the range, and this adds only the velocity."""
    speed_m_s: float | None = None
    course_rad: float | None = None
    """Both over the ground. A contact that is nearly at rest may have a speed and no course."""
    relative_m_s: complex | None = None
    """Its velocity less the platform's."""

    @property
    def range(self) -> Range | None:
        return Range(abs(self.offset_m), self.range_sd_m, self.by) if self.by else None

    def at(self, time: float) -> "Estimate":
        """A few seconds away."""
        return replace(self, time=time, offset_m=self.offset_m + (self.relative_m_s or 0) * (time - self.time))

    def closest_approach(self) -> tuple[float, float] | None:
        """Its distance and time, if both hold their course and speed."""
        if self.relative_m_s is None:
            return None
        if abs(self.relative_m_s) < KEEPING_STATION_M_S:
            return abs(self.offset_m), self.time
        after_s = closest_after_s(self.offset_m, self.relative_m_s)
        return abs(self.offset_m + self.relative_m_s * after_s), self.time + after_s


@overload
def closest_after_s(offset: complex, velocity: complex) -> float: ...
@overload
def closest_after_s(offset: Complexes, velocity: Complexes) -> Floats: ...
def closest_after_s(offset: Any, velocity: Any) -> Any:
    """The offset d + v t is least where it is square to v: t = -Re(d v*) / |v|². At rest that is now."""
    return -(offset * velocity.conjugate()).real / (abs(velocity) ** 2 + TINY)


def moving(estimate: Estimate, speed_m_s: float | None, course_rad: float | None, own_m_s: complex) -> Estimate:
    """With a speed, and perhaps a course. Without the course it is taken to be at rest."""
    if speed_m_s is None:
        return estimate
    velocity_m_s = 0 if course_rad is None else cmath.rect(speed_m_s, course_rad)
    return replace(estimate, speed_m_s=speed_m_s, course_rad=course_rad, relative_m_s=velocity_m_s - own_m_s)


def measured_range(observation: Observation) -> Range | None:
    range_m = observation.range_m
    if range_m is None or not math.isfinite(range_m):
        return None
    sd_m = RANGE_SD * range_m if observation.range_sd_m is None else observation.range_sd_m
    return Range(range_m, sd_m, "echo" if "echo" in observation.masses else "sonar")


def position_on_bearing(scan: Scan, observation: Observation, away: Range) -> Position | None:
    """None without the platform's position and a single true bearing."""
    bearing_deg = observation.bearing_deg
    if bearing_deg is None or len(observation.bearings_deg) > 1 or not math.isfinite(bearing_deg):
        return None
    if scan.lat is None or scan.lon is None or scan.relative:
        return None
    end = Geodesic.WGS84.Direct(scan.lat, scan.lon, bearing_deg, away.m)
    own_sd_m = scan.position_sd_m or 0
    along_m = math.hypot(away.sd_m, own_sd_m)
    across_m = math.hypot(math.radians(observation.bearing_sd_deg or BEARING_SD_DEG) * away.m, own_sd_m)
    major_deg = end["azi2"] + 90 * (across_m > along_m)
    return position(end["lat2"], end["lon2"], (along_m, across_m), major_deg, [scan.platform])


def range_of(fix: Position, lat: float, lon: float, own_sd_m: float) -> Range:
    """From a platform to a cross-fix. Its deviation is the ellipse's along the line of sight, and the platform's."""
    line = Geodesic.WGS84.Inverse(lat, lon, fix["lat"], fix["lon"])
    off_rad = math.radians(line["azi2"] - fix["major_deg"])
    along_m = math.hypot(fix["major_m"] * math.cos(off_rad), fix["minor_m"] * math.sin(off_rad)) / SDS_IN_95
    return Range(line["s12"], math.hypot(along_m, own_sd_m), "fix")


def position(lat: float, lon: float, sds_m: tuple[float, float], major_deg: float, platforms: list[str]) -> Position:
    """From the deviations along the two axes of its ellipse."""
    return Position(
        lat=round(lat, 6),
        lon=round(lon, 6),
        major_m=round(SDS_IN_95 * max(sds_m), 0),
        minor_m=round(SDS_IN_95 * min(sds_m), 0),
        major_deg=round(major_deg, 1) % 180,
        platforms=platforms,
    )
