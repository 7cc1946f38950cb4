"""AIS vessels at the times of a platform's own track, in the sonar's polar frame (Eqs. 1 and 3)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from halocline.ais.tracks import VesselTrack, motion
from halocline.arrays import Bools, Floats, Ints, wrap_deg
from halocline.contact_history import OwnTrack
from halocline.geodesy import inverse


class VesselGeometry(NamedTuple):
    """Vessels as seen from a platform (Eq. 1). The last axis, if there is one beside the vessels', is time."""

    bearing_deg: Floats
    range_m: Floats
    sog_kn: Floats
    line_of_sight_deg: Floats
    """From the bearing to the vessel's course: 0 as it goes straight away, and ±180 as it comes straight on."""
    sd_m: Floats
    age_s: Floats

    def pick(self, index: Ints | Bools | tuple[object, ...]) -> "VesselGeometry":
        return VesselGeometry._make(values[index] for values in self)  # type: ignore[index]


def align(tracks: Sequence[VesselTrack], own: OwnTrack, horizon: float) -> VesselGeometry:
    """Shape (tracks, steps), from no report after `horizon`. The error of a position includes the platform's own."""
    if not tracks:
        return VesselGeometry._make(np.empty((len(VesselGeometry._fields), 0, len(own.time))))
    vessels = motion(tracks, own.time, horizon)
    range_m, bearing_deg = inverse(own.lat, own.lon, vessels.lat, vessels.lon)
    line_of_sight_deg = wrap_deg(vessels.cog_deg - bearing_deg)
    sd_m = np.hypot(vessels.sd_m, own.sd_m)
    return VesselGeometry(bearing_deg, range_m, vessels.sog_kn, line_of_sight_deg, sd_m, vessels.age_s)
