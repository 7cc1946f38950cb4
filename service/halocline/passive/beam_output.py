"""What every kind of input gives for one second: tracks, each with its own sound."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from halocline.arrays import Floats
from halocline.events import NoiseSource, Observation
from halocline.narrowband.heard import ForeignLines, HeardLines
from halocline.sonar.frames import Frames
from halocline.sonar.own_noise import Machine
from halocline.sonar.tracker import BearingTrack, Tracker

DEGREES = np.arange(360.0)


class Detector(Enum):
    """How to tell whether a lone channel holds a contact."""

    CLASS = auto()
    """A network must recognise it. On an array, a loud sound with no bearing is weather."""
    CLASS_OR_LEVEL = auto()


@dataclass(frozen=True)
class BeamOutput:
    """The contacts of one second. Their observations have no masses yet."""

    observations: list[Observation]
    frames: Frames
    sound: Floats
    """Shape (observations, samples). An array's has no samples unless a display is wanted."""
    resolution_deg: float | None = None
    waterfall_db: Floats | None = None
    detector: Detector | None = None
    """None for tracks, which are detected already."""
    heading_deg: float | None = None
    """As a tracker has estimated it. The stated errors then include the heading's, but for the compass's bias."""
    noise: list[NoiseSource] = field(default_factory=list)
    machines: list[Machine] = field(default_factory=list)
    """The platform's own that are running. They are also the first entries of `noise`."""
    lines: HeardLines | None = None
    """None for beams that a sonar has formed."""
    foreign: ForeignLines | None = None


def observe(tracker: Tracker, track: BearingTrack, bias_deg: float, true: bool) -> Observation:
    """A track holds the mean bearing of its second; an observation, the bearing at the end."""
    state, rows = tracker.filter, [side.row for side in track.sides]
    bearing_deg, *mirror_deg = ((state.bearings_deg + state.rates_deg_s / 2)[rows] % 360).tolist()
    variance = (state.variances if true else state.relative_variances)[track.row]
    return Observation(
        track=str(track.number),
        masses={},
        bearing_deg=bearing_deg,
        bearing_sd_deg=float(variance + bias_deg**2) ** 0.5,
        mirror_deg=mirror_deg[0] if mirror_deg else None,
        elevation_deg=track.elevation_deg,
        lobes_deg=track.lobes_deg,
        frequency_hz=track.by_lines.frequency_hz if track.by_lines and not track.broadband else None,
        coasting=(track.detection is None and track.by_lines is None) or track.mixed,
    )
