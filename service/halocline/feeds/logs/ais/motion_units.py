"""The units of a table's speeds and courses, as its own positions show them."""

import numpy as np

from halocline.ais.stations import NO_SPEED_KN
from halocline.arrays import Floats, wrap_deg
from halocline.geodesy import KNOT_M_S, inverse

SPEED_UNITS_KN = {"knot": 1.0, "0.1 knot": 0.1, "m/s": 1 / KNOT_M_S, "km/h": 1 / 1.852}
COURSE_UNITS_DEG = {"deg": 1.0, "0.1 deg": 0.1, "rad": float(np.degrees(1))}

LEG_S = (5.0, 900.0)  # over a shorter one the times are too coarse, and over a longer one the vessel may have turned
UNDER_WAY_KN = (3.0, 60.0)
LEAST_LEGS = 10
AGREEING = 0.75  # of the legs
SPEED_WITHIN = 0.15  # of the speed made good
COURSE_WITHIN_DEG = 15.0


def by_tracks(mmsi: Floats, time: Floats, lat: Floats, lon: Floats, sog: Floats, cog: Floats) -> dict[str, str]:
    """For `sog` and `cog`, the unit in which they fit the legs between each vessel's positions, if one does."""
    order = np.lexsort((time, mmsi))
    start, end = order[:-1], order[1:]
    leg_s = time[end] - time[start]
    legs = (mmsi[start] == mmsi[end]) & (leg_s >= LEG_S[0]) & (leg_s <= LEG_S[1])
    start, end, leg_s = start[legs], end[legs], leg_s[legs]
    leg_m, track_deg = inverse(lat[start], lon[start], lat[end], lon[end])
    made_kn = leg_m / leg_s / KNOT_M_S
    moving = (made_kn > UNDER_WAY_KN[0]) & (made_kn < UNDER_WAY_KN[1])
    start, made_kn, track_deg = start[moving], made_kn[moving], track_deg[moving]
    misfits = {
        "sog": {unit: abs(sog[start] * size / made_kn - 1) / SPEED_WITHIN for unit, size in SPEED_UNITS_KN.items()},
        "cog": {
            unit: abs(wrap_deg(cog[start] * size - track_deg)) / COURSE_WITHIN_DEG
            for unit, size in COURSE_UNITS_DEG.items()
        },
    }
    fitting = {quantity: [unit for unit in units if _fits(units[unit])] for quantity, units in misfits.items()}
    return {quantity: units[0] for quantity, units in fitting.items() if units}


def _fits(misfit: Floats) -> bool:
    return bool((misfit < 1).sum() >= max(LEAST_LEGS, AGREEING * np.isfinite(misfit).sum()))


def by_size(sog: Floats, cog: Floats) -> dict[str, str]:
    """Whole numbers of which many are too large for knots or degrees are tenths, as AIS itself sends them."""
    speeds = sog[(sog > 0) & (sog < 10 * NO_SPEED_KN) & ~np.isin(sog, (63, 102))]  # those may stand for unknown
    courses = cog[(cog > 0) & (cog < 3600) & (cog != 511)]
    limits = {"sog": (speeds, UNDER_WAY_KN[1], "0.1 knot"), "cog": (courses, 360, "0.1 deg")}
    return {
        quantity: unit
        for quantity, (values, limit, unit) in limits.items()
        if are_whole(values) and (values > limit).mean() > 1 - AGREEING
    }


def are_whole(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and (known % 1 == 0).all())
