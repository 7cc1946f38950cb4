"""One hydrophone: a channel with no bearing."""

from dataclasses import replace

import numpy as np

from halocline.events import Geometry, Observation
from halocline.geodesy import KNOT_M_S
from halocline.localisation.doppler import Pass, PassFinder
from halocline.narrowband.finder import LineFinder
from halocline.narrowband.heard import HeardLines
from halocline.passive.beam_output import BeamOutput, Detector
from halocline.passive.input import Second


class HydrophoneInput:
    def __init__(self, band_hz: float, sound_speed_m_s: float) -> None:
        self._band_hz = band_hz
        self._finder = LineFinder(band_hz)
        self._passes = PassFinder(sound_speed_m_s)

    def process(self, second: Second) -> BeamOutput:
        beams = lone_channel(second, Detector.CLASS_OR_LEVEL)
        lines, former_rows, _ = self._finder.push(beams.frames)
        self._passes.push(second.end, lines, former_rows, second.missed_s)
        if self._passes.found:
            beams.observations[0].geometry = _geometry(self._passes.found, second.end)
        lines = lines[lines.sure_rows]
        unknown = np.full(len(lines), np.nan)
        none = np.zeros(len(lines), bool)
        return replace(beams, lines=HeardLines(lines, none.astype(int), unknown, unknown, none, self._band_hz))


class PlainChannel:
    """For a few seconds of sound, which are too few to follow lines in."""

    def process(self, second: Second) -> BeamOutput:
        return lone_channel(second, Detector.CLASS_OR_LEVEL)


def _geometry(found: Pass, now: float) -> Geometry:
    range_m, sd_m = found.range_m(now)
    speed_kn = found.speed_m_s / KNOT_M_S
    return Geometry(range_m=range_m, range_sd_m=sd_m, speed_kn=speed_kn, cpa_m=found.distance_m, cpa_time=found.time)


def lone_channel(second: Second, detector: Detector) -> BeamOutput:
    """Of several channels, it takes the first that is alive."""
    rows = [int(second.live.argmax())]
    observation = Observation(track="hydrophone", masses={})
    return BeamOutput([observation], second.frames(rows), second.sound[rows], detector=detector)
