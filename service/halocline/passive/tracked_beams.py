"""Beams that a sonar steers at its own tracks, or too few fixed beams to search across."""

from halocline.events import Observation
from halocline.passive.beam_output import BeamOutput, Detector
from halocline.passive.input import Second

BEARING_SD_DEG = 1.0
"""Assumed, since a frame of beams does not give it."""


class TrackedBeamsInput:
    """Each beam is one contact. A beam that follows no track may be empty, so it still needs a detector."""

    def process(self, second: Second) -> BeamOutput:
        count = len(second.sound)
        names = second.tracks or [f"beam {index}" for index in range(count)]
        ranges_m = second.ranges_m or [None] * count
        observations = [
            Observation(track=name, masses={}, bearing_deg=bearing_deg, bearing_sd_deg=BEARING_SD_DEG, range_m=range_m)
            for name, bearing_deg, range_m in zip(names, second.bearings_deg.tolist(), ranges_m, strict=True)
        ]
        detector = None if second.tracks else Detector.CLASS_OR_LEVEL
        return BeamOutput(observations, second.frames(range(count)), second.sound, detector=detector)
