"""A contact's range, course, speed, closest approach and position, each from the best that is known.

A measured range comes first, then the named vessel's AIS, then motion analysis, and then the paths of the sound.
Cross-fixes follow in crossfix.py.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from halocline.ais.tracks import VesselTrack, motion
from halocline.arrays import wrap_deg
from halocline.contact_history import has_position
from halocline.events import Geometry, Observation, Scan
from halocline.geodesy import KNOT_M_S, inverse
from halocline.localisation.estimate import Estimate, Range, measured_range, moving, position, position_on_bearing
from halocline.picture import NO_MOTION, Motion, Position, stamp

OWN_SPEED_SHARE = 0.15
"""A speed against the platform passes for one over the ground while the platform's own is under this share of it."""


class Reported(NamedTuple):
    """What a named vessel's AIS says."""

    estimate: Estimate
    position: Position


def reported(scan: Scan, named: list[VesselTrack | None], horizon: float, own_m_s: complex) -> dict[int, Reported]:
    """By row, from no report after `horizon`."""
    tracks = {row: track for row, track in enumerate(named) if track}
    if not tracks or scan.lat is None or scan.lon is None or not has_position(scan):
        return {}
    vessels = motion(list(tracks.values()), np.array([scan.time]), horizon)
    columns = np.hstack([*inverse(scan.lat, scan.lon, vessels.lat, vessels.lon), *vessels]).tolist()
    found = {}
    for row, (range_m, bearing_deg, lat, lon, sog_kn, cog_deg, sd_m, _) in zip(tracks, columns, strict=True):
        offset_m = cmath.rect(range_m, math.radians(bearing_deg))
        placed = Estimate(scan.time, offset_m, math.hypot(sd_m, scan.position_sd_m or 0), "ais")
        speed_m_s = None if math.isnan(sog_kn) else sog_kn * KNOT_M_S
        course_rad = None if math.isnan(cog_deg) else math.radians(cog_deg)
        estimate = moving(placed, speed_m_s, course_rad, own_m_s)
        found[row] = Reported(estimate, position(lat, lon, (sd_m, sd_m), 0.0, [scan.platform]))
    return found


def facing(observation: Observation, by_ais: Reported | None) -> Observation:
    """Of a line array's two bearings, that of the named vessel comes first."""
    bearing_deg, mirror_deg = observation.bearing_deg, observation.mirror_deg
    if by_ais is None or bearing_deg is None or mirror_deg is None:
        return observation
    vessel_deg = math.degrees(cmath.phase(by_ais.estimate.offset_m))
    if abs(wrap_deg(bearing_deg - vessel_deg)) <= abs(wrap_deg(mirror_deg - vessel_deg)):
        return observation
    return replace(observation, bearing_deg=mirror_deg, mirror_deg=bearing_deg)


def kinematics(
    scan: Scan,
    observation: Observation,
    analysed: Estimate | None,
    by_ais: Reported | None,
    own_m_s: Callable[[], complex],
) -> tuple[Motion, Position | None]:
    """`scan` and its observation are corrected for navigation error."""
    measured = measured_range(observation)
    estimate = by_ais.estimate if by_ais else analysed
    away = measured or (estimate.range if estimate else None) or _geometric_range(observation.geometry)
    fields = _by_geometry(observation.geometry, own_m_s)
    place = by_ais.position if by_ais else None
    if away:
        fields["range_m"] = round(away.m, 0)
        fields["range_sd_m"] = round(away.sd_m, 0)
        fields["range_by"] = away.by
        if away.by != "ais":
            place = position_on_bearing(scan, observation, away) or place
    if estimate and estimate.speed_m_s is not None:
        fields["speed_kn"] = round(estimate.speed_m_s / KNOT_M_S, 1)
    if estimate and estimate.course_rad is not None:
        fields["course_deg"] = round(math.degrees(estimate.course_rad), 1) % 360
    if estimate and measured:
        estimate = replace(estimate, offset_m=cmath.rect(measured.m, cmath.phase(estimate.offset_m)))
    closest = estimate.closest_approach() if estimate else None
    if closest:
        fields["cpa_m"] = round(closest[0], 0)
        fields["cpa_time"] = stamp(round(closest[1]))
    return fields, place


def _geometric_range(geometry: Geometry | None) -> Range | None:
    if geometry is None:
        return None
    return Range(geometry.range_m, geometry.range_sd_m, "doppler" if geometry.depth_m is None else "reflection")


def _by_geometry(geometry: Geometry | None, own_m_s: Callable[[], complex]) -> Motion:
    fields = NO_MOTION.copy()
    if geometry is None:
        return fields
    if geometry.depth_m is not None:
        fields["depth_m"] = round(geometry.depth_m, 0)
    if geometry.speed_kn and abs(own_m_s()) < OWN_SPEED_SHARE * geometry.speed_kn * KNOT_M_S:
        fields["speed_kn"] = round(geometry.speed_kn, 1)
    if geometry.cpa_m is not None and geometry.cpa_time is not None:
        fields["cpa_m"] = round(geometry.cpa_m, 0)
        fields["cpa_time"] = stamp(round(geometry.cpa_time))
    return fields
