"""One hydrophone: a channel with no bearing."""

from dataclasses import replace

import numpy as np

from halocline.events import Observation
from halocline.narrowband.finder import LineFinder
from halocline.narrowband.heard import HeardLines
from halocline.passive.beam_output import BeamOutput, Detector
from halocline.passive.input import Second


class HydrophoneInput:
    def __init__(self, rate_hz: int, band_hz: float) -> None:
        self._band_hz = band_hz
        self._finder = LineFinder(rate_hz, band_hz)

    def process(self, second: Second) -> BeamOutput:
        beams = lone_channel(second, Detector.CLASS_OR_LEVEL)
        lines = self._finder.push(beams.sound, follows=not second.missed_s).lines
        lines = lines[lines.sure_rows]
        unknown = np.full(len(lines), np.nan)
        none = np.zeros(len(lines), bool)
        return replace(beams, lines=HeardLines(lines, none.astype(int), unknown, unknown, none, self._band_hz))


def lone_channel(second: Second, detector: Detector) -> BeamOutput:
    """Of several channels, it takes the first that is alive."""
    sound = second.sound[[int(second.live.argmax())]]
    return BeamOutput([Observation(track="hydrophone", masses={})], sound, detector=detector)
