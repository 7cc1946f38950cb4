"""A fixed fan of beams, turned into tracks with a bearing and a sound of their own."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from halocline.arrays import wrap_deg
from halocline.passive.beam_output import DEGREES, BeamOutput, observe
from halocline.passive.input import Second
from halocline.sonar import covariance, fan, levels
from halocline.sonar.tracker import Tracker


class FanInput:
    """A fixed fan of beams that a sonar has formed."""

    def __init__(self, band_hz: float, numbers: Iterator[int]) -> None:
        self.tracker = Tracker(numbers)
        self._bands = fan.bands_for(band_hz)

    def process(self, second: Second) -> BeamOutput:
        bearings_deg = second.bearings_deg
        second.predict(self.tracker)
        found, power_db, spacing_deg = fan.detect(covariance.spectrum(second.sound), self._bands, bearings_deg)
        found = replace(found, bearings_deg=found.bearings_deg - second.heading.deg)
        tracks = self.tracker.update(found, 2 * spacing_deg)
        tracks_deg = self.tracker.relative_deg(tracks) + second.heading.deg
        nearest = abs(wrap_deg(bearings_deg - tracks_deg[:, None])).argmin(axis=1)
        waterfall_db = np.interp(DEGREES, bearings_deg, power_db, period=360)
        waterfall_db[abs(wrap_deg(DEGREES[:, None] - bearings_deg)).min(axis=1) > spacing_deg] = 0
        observations = [observe(self.tracker, track, spacing_deg / 4, second.heading.known) for track in tracks]
        for observation, over_db in zip(observations, power_db[nearest].tolist(), strict=True):
            observation.snr_db = levels.snr_db(10 ** (over_db / 10) - 1)
        return BeamOutput(
            observations,
            second.frames(nearest),
            second.sound[nearest],
            2 * spacing_deg,
            waterfall_db,
            heading_deg=self.tracker.filter.heading_deg,
        )
