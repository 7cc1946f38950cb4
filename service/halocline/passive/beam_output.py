"""What every kind of input gives for one second: tracks, each with its own sound."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from halocline.arrays import Floats
from halocline.events import Observation
from halocline.sonar.tracker import BearingTrack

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
    sound: Floats
    """Shape (observations, samples)."""
    resolution_deg: float | None = None
    waterfall_db: Floats | None = None
    detector: Detector | None = None
    """None for tracks, which are detected already."""


def observe(track: BearingTrack, bias_deg: float) -> Observation:
    """A track holds the mean bearing of its second; an observation, the bearing at the end."""
    bearing_deg, *mirror_deg = ((path.bearing_deg + path.rate_deg_s / 2) % 360 for path in track.paths)
    return Observation(
        track=str(track.number),
        masses={},
        bearing_deg=bearing_deg,
        bearing_sd_deg=(track.paths[0].variance + bias_deg**2) ** 0.5,
        mirror_deg=mirror_deg[0] if mirror_deg else None,
        coasting=track.detection is None or track.mixed,
    )
