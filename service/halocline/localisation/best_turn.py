"""Which turn of the platform would settle a contact's range soonest.

A turn changes the bearing rate by Δv⊥ / range, where v⊥ is the platform's velocity across the line of sight (Ekelund).
That change is all that bearings tell of range. It is greatest for the course square to the bearing that reverses v⊥.
"""

import cmath
import math

import numpy as np
from typing_extensions import TypedDict

from halocline.arrays import wrap_deg
from halocline.localisation.own_path import OwnPath

LEG_S = 120.0
"""A leg needs so long to show its bearing rate through a compass's errors."""
UNDER_WAY_M_S = 0.1
UNDER_WAY_JITTER_M_S = 0.5
"""Positions that scatter add up to this to the speed that a buoy seems to have."""
NEW_LEG = 0.7
"""A leg began when v⊥ last differed from the present one by this share of the speed."""


class Turn(TypedDict):
    course_deg: float
    turn_deg: float
    """From the present course. Starboard is positive."""
    after_s: float
    """How long to hold the present course first."""


def best_turn(path: OwnPath, bearing_deg: float, held_s: float) -> Turn | None:
    """None for a platform that is not under way."""
    speed_m_s, course_rad = cmath.polar(path.present_m_s)
    if speed_m_s < UNDER_WAY_M_S + min(path.jitter_m_s, UNDER_WAY_JITTER_M_S):
        return None
    towards = cmath.rect(1, math.radians(bearing_deg))
    across_m_s = (path.present_m_s / towards).imag
    other_leg = abs((path.velocity_m_s / towards).imag - across_m_s) > NEW_LEG * speed_m_s
    leg_s = min(held_s, -float(np.max(path.time_s, where=other_leg, initial=-math.inf)))
    course_deg = round(bearing_deg - math.copysign(90, across_m_s), 0) % 360
    turn_deg = round(wrap_deg(course_deg - math.degrees(course_rad)), 0)
    return Turn(course_deg=course_deg, turn_deg=turn_deg, after_s=round(max(LEG_S - leg_s, 0.0), 0))
