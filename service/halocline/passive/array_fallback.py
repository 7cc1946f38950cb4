"""An array, which works as one hydrophone while it has no bearing to give."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from halocline.events import Platform
from halocline.passive.array import ArrayInput
from halocline.passive.array_lines import SORTING_S
from halocline.passive.beam_output import BeamOutput, Detector
from halocline.passive.hydrophone import lone_channel
from halocline.passive.input import Second
from halocline.sonar import geometry
from halocline.sonar.tracker import FADE_S


class ArrayWithFallback:
    """Too many elements may be dead, and a few low tones give a small array no bearing."""

    def __init__(self, platform: Platform, rate_hz: int, band_hz: float, numbers: Iterator[int]) -> None:
        self._array = ArrayInput(platform, rate_hz, band_hz, numbers)
        self._elements_m = np.array(platform.elements_m)
        self._skipped_s = 0
        self._heard_s = 0

    def process(self, second: Second) -> BeamOutput:
        if not geometry.has_bearing(self._elements_m[second.live]):
            self._skipped_s += 1 + second.missed_s
            return lone_channel(second, Detector.CLASS)
        if self._skipped_s > FADE_S:
            self._array.tracker.tracks.clear()
        beams = self._array.process(replace(second, missed_s=second.missed_s + min(self._skipped_s, FADE_S)))
        self._skipped_s = 0
        self._heard_s += 1
        if self._array.tracker.tracks or beams.noise or self._heard_s < SORTING_S:
            return beams
        return replace(
            lone_channel(second, Detector.CLASS),
            waterfall_db=beams.waterfall_db,
            lines=beams.lines and beams.lines.on_one_channel(),
            foreign=self._array.lines.not_from_the_sea(),
        )
