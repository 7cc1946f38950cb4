"""How sure it is that AIS would list a ship near a platform, judged in the data's own time."""

from typing import Literal, NamedTuple

import numpy as np

from halocline.ais.alignment import VesselGeometry
from halocline.ais.store import AisStore

State = Literal["healthy", "silent", "stale", "starting", "out of range", "no position", "no heading"]

USUAL_PAUSE_S = 900.0
"""A pause that came twice in this time is usual for the feed, and no outage."""
PAUSE_MARGIN = 1.5
"""A pause may be so many times the usual one, since reports do not come at even intervals."""
PAUSE_S = (30.0, 400.0)
"""Bounds on a usual pause: one class B interval, and two of a moored vessel."""
RECENT_S = 300.0
WARM_S = (60.0, 180.0)
"""How much of RECENT_S the feed was alive: a slow class B boat is sure to have reported only after three minutes."""
IN_RANGE_M = (30_000.0, 60_000.0)
"""A receiver hears about 20 miles. If the nearest vessel that it hears is much further off, it would miss one here."""


class Coverage(NamedTuple):
    share: float
    """From 0, when a missing vessel means nothing, to 1."""
    state: State
    """`healthy` from a half upwards, and below that the first cause."""


def coverage(store: AisStore, time: float, vessels: VesselGeometry) -> Coverage:
    """`vessels` are those around the platform at `time`."""
    alive = store.alive_seconds(time - USUAL_PAUSE_S, time)
    if not len(alive):
        return Coverage(0.0, "silent")
    pauses_s = np.diff(alive)
    usual_s = PAUSE_MARGIN * float(np.partition(pauses_s, -2)[-2]) if len(pauses_s) > 1 else 0.0
    pause_s = min(max(usual_s, PAUSE_S[0]), PAUSE_S[1])
    # Each message keeps the feed alive for one pause, or until the next message.
    alive_s = (np.minimum(alive + pause_s, np.append(alive[1:], time)) - np.maximum(alive, time - RECENT_S)).clip(0)

    ranges_m = vessels.range_m[vessels.age_s <= PAUSE_S[1]]
    if len(ranges_m):
        in_range = np.interp(ranges_m.min(), IN_RANGE_M, (1, 0))
    else:  # A receiver that hears only shore stations has an empty sea around it. One that hears vessels is elsewhere.
        in_range = np.float64(not store.has_vessels(time - PAUSE_S[1], time))
    shares: dict[State, float] = {
        "stale": float(np.interp(time - alive[-1], (pause_s, 2 * pause_s), (1, 0))),
        "starting": float(np.interp(alive_s.sum(), WARM_S, (0, 1))),
        "out of range": float(in_range),
    }
    state: State = next((cause for cause, share in shares.items() if share < 0.5), "healthy")
    return Coverage(min(shares.values()), state)
