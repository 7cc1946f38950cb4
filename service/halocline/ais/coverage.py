"""How far AIS could have spoken of a ship near a platform, judged in the data's own time."""

from typing import Literal, NamedTuple

import numpy as np

from halocline.ais.alignment import VesselGeometry
from halocline.ais.store import AisStore

State = Literal["healthy", "silent", "stale", "starting", "out of range", "no position", "no heading"]

HABIT_S = 900.0
"""A pause that came twice in this time is the feed's habit, and no outage."""
PAUSE_S = (30.0, 400.0)
"""Bounds on a habitual pause: one class B interval, and two of a moored vessel."""
RECENT_S = 300.0
WARM_S = (60.0, 180.0)
"""How much of RECENT_S the feed was alive: a slow class B boat is sure to have reported only after three minutes."""
IN_RANGE_M = (30_000.0, 60_000.0)
"""A receiver hears about 20 miles. If the nearest vessel that it hears is much further off, it would miss one here."""


class Coverage(NamedTuple):
    share: float
    """From 0, when silence means nothing, to 1."""
    state: State
    """`healthy` from a half upwards, and below that the first cause."""


def coverage(traffic: AisStore, time: float, vessels: VesselGeometry) -> Coverage:
    """`vessels` are those around the platform at `time`."""
    heard = traffic.heard(time - HABIT_S, time)
    if not len(heard):
        return Coverage(0.0, "silent")
    pauses_s = np.diff(heard)
    habit_s = 1.5 * float(np.partition(pauses_s, -2)[-2]) if len(pauses_s) > 1 else 0.0
    pause_s = min(max(habit_s, PAUSE_S[0]), PAUSE_S[1])
    alive_s = (np.minimum(heard + pause_s, np.append(heard[1:], time)) - np.maximum(heard, time - RECENT_S)).clip(0)

    ranges_m = vessels.range_m[vessels.age_s <= PAUSE_S[1]]
    if len(ranges_m):
        in_range = np.interp(ranges_m.min(), IN_RANGE_M, (1, 0))
    else:  # A receiver that hears only shore stations has an empty sea around it. One that hears vessels is elsewhere.
        in_range = np.float64(not traffic.has_vessels(time - PAUSE_S[1], time))
    shares: dict[State, float] = {
        "stale": float(np.interp(time - heard[-1], (pause_s, 2 * pause_s), (1, 0))),
        "starting": float(np.interp(alive_s.sum(), WARM_S, (0, 1))),
        "out of range": float(in_range),
    }
    state: State = next((cause for cause, share in shares.items() if share < 0.5), "healthy")
    return Coverage(min(shares.values()), state)
