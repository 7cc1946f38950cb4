"""The depth of each contact of an array that has height, looked for as often as its cost allows."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from halocline.arrays import Complexes, Floats
from halocline.events import Geometry
from halocline.localisation.depth import Depth, DepthFit
from halocline.passive.input import Second
from halocline.sonar.array_model import Measured
from halocline.sonar.least_squares import combined
from halocline.sonar.ray_pairs import SMOOTHED_BANDS, PairFinder
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import Source, bearings_deg
from halocline.sonar.tracker import BearingTrack

LOOK_S = 8
"""A contact is looked at once in so many seconds on average. A look takes over a millisecond."""
LONGEST_GAP_S = 5
"""The looks of one fit are no farther apart, or its pairs of rays could not be told from each other."""
KEEP_S = 90
"""A depth stands for so long after it was last measured. Two pairs of rays may share a delay for a minute."""
CLOSING_M_S = 2.0
"""The error of a range that stands grows by a vehicle's speed."""


@dataclass
class _Gauge:
    due: float
    fit: DepthFit | None = None
    looked: float = 0.0
    depth: Depth | None = None
    measured: float = 0.0


class ArrayDepths:
    def __init__(self) -> None:
        self._gauges: dict[BearingTrack, _Gauge] = {}

    def update(
        self, second: Second, contacts: dict[BearingTrack, Source], measured: Measured, gains: Floats, fit: FieldFit
    ) -> None:
        now = second.end
        self._gauges = {track: self._gauges.get(track) or _Gauge(due=now) for track in contacts}
        due = [
            track
            for track, gauge in self._gauges.items()
            if track.detection is not None and (gauge.fit or now >= gauge.due)
        ]
        aperture = fit.aperture
        if not (due and second.depth_m and aperture.has_height):
            return
        finder = PairFinder(measured.focused * gains[:, None], _smooth_model(fit), aperture)
        for track in due:
            bearing_deg = contacts[track].bearing_deg
            others_deg = bearings_deg([source for other, source in contacts.items() if other is not track])
            rivals_deg = np.r_[others_deg, bearing_deg - aperture.resolution_deg, bearing_deg + aperture.resolution_deg]
            gauge = self._gauges[track]
            if gauge.fit is None or now - gauge.looked > LONGEST_GAP_S:
                gauge.fit = DepthFit(aperture.sound_speed_m_s)
            gauge.fit.add(finder.pairs(bearing_deg, rivals_deg), second.depth_m, now - gauge.looked)
            gauge.looked = now
            gauge.due = max(gauge.due, now) + LOOK_S
            if gauge.fit.depth:
                gauge.depth = gauge.fit.depth
                gauge.measured = now
            if gauge.fit.done:
                gauge.fit = None

    def of(self, track: BearingTrack, now: float) -> Geometry | None:
        gauge = self._gauges[track]
        age_s = now - gauge.measured
        if gauge.depth is None or age_s > KEEP_S:
            return None
        depth_m, range_m, sd_m = gauge.depth
        return Geometry(range_m=range_m, range_sd_m=float(np.hypot(sd_m, CLOSING_M_S * age_s)), depth_m=depth_m)


def _smooth_model(fit: FieldFit) -> Complexes:
    return combined(uniform_filter1d(fit.powers, SMOOTHED_BANDS, axis=0), fit.parts) + fit.aperture.loading
