"""Where a contact is, when its platform has measured a range."""

import math

from geographiclib.geodesic import Geodesic

from halocline.events import Observation, Scan
from halocline.evidence.likelihood import BEARING_SD_DEG, RANGE_SD
from halocline.picture import Position

SDS_IN_95 = math.sqrt(-2 * math.log(0.05))
"""So many standard deviations hold 95% of a Gaussian on the plane."""


def by_range(scan: Scan, observation: Observation) -> Position | None:
    """None without a range, the platform's position and a single true bearing."""
    if observation.range_m is None or observation.bearing_deg is None or len(observation.bearings_deg) > 1:
        return None
    if (
        scan.lat is None
        or scan.lon is None
        or scan.relative
        or not math.isfinite(observation.range_m + observation.bearing_deg)
    ):
        return None
    end = Geodesic.WGS84.Direct(scan.lat, scan.lon, observation.bearing_deg, observation.range_m)
    along_m, across_m = (
        SDS_IN_95 * math.hypot(share * observation.range_m, scan.position_sd_m or 0)
        for share in (RANGE_SD, math.radians(observation.bearing_sd_deg or BEARING_SD_DEG))
    )
    return Position(
        lat=round(end["lat2"], 6),
        lon=round(end["lon2"], 6),
        major_m=round(max(along_m, across_m), 0),
        minor_m=round(min(along_m, across_m), 0),
        major_deg=round(end["azi2"] + 90 * (across_m > along_m), 1) % 180,
        platforms=[scan.platform],
    )
