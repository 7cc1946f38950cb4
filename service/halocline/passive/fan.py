"""A fixed fan of beams, turned into tracks with a bearing and a sound of their own."""

from collections.abc import Iterator

import numpy as np

from halocline.arrays import wrap_deg
from halocline.passive.beam_output import DEGREES, BeamOutput, observe
from halocline.passive.input import Second
from halocline.sonar import covariance, fan
from halocline.sonar.tracker import Tracker


class FanInput:
    """A fixed fan of beams that a sonar has formed."""

    def __init__(self, band_hz: float, numbers: Iterator[int]) -> None:
        self.tracker = Tracker(numbers)
        self._bands = fan.bands_for(band_hz)

    def process(self, second: Second) -> BeamOutput:
        bearings_deg = second.bearings_deg
        second.catch_up(self.tracker)
        found, power_db, spacing_deg = fan.detect(covariance.spectrum(second.sound), self._bands, bearings_deg)
        self.tracker.predict()
        tracks = self.tracker.update(found, 2 * spacing_deg)
        nearest = [abs(wrap_deg(bearings_deg - track.bearing_deg)).argmin() for track in tracks]
        waterfall_db = np.interp(DEGREES, bearings_deg, power_db, period=360)
        waterfall_db[abs(wrap_deg(DEGREES[:, None] - bearings_deg)).min(axis=1) > spacing_deg] = 0
        observations = [observe(track, spacing_deg / 4) for track in tracks]
        return BeamOutput(observations, second.sound[nearest], 2 * spacing_deg, waterfall_db)
