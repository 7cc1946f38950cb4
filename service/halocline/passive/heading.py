"""The frame of a platform's bearings: true north while there is a heading, and the bow while there is none."""

import math
from dataclasses import dataclass

import numpy as np

from halocline.passive.beam_output import BeamOutput


@dataclass(frozen=True)
class Heading:
    """Without a heading, tracks go on in the frame of the last one, so that they keep their ids when it returns."""

    deg: float = 0.0
    bias_sd_deg: float = 0.0
    age_sd_deg: float = 0.0
    known: bool = False
    fresh: bool = False
    """It is a reading that the tracker has not had yet."""
    returned: bool = False
    """It was unknown a second ago."""

    def next(self, measured: tuple[float, float] | None, bias_sd_deg: float) -> "Heading":
        """Takes a heading with the error that its age adds, or None."""
        if measured is None:
            return Heading(self.deg)
        deg, age_sd_deg = measured
        return Heading(deg, bias_sd_deg, age_sd_deg, True, age_sd_deg == 0 or not self.known, not self.known)

    def report(self, beams: BeamOutput) -> None:
        """Turns bearings from the frame of the tracks into that of the scan, and adds the heading's error."""
        tracked = beams.heading_deg is not None
        turn_deg = 0.0 if self.known else -(self.deg if beams.heading_deg is None else beams.heading_deg)
        sd_deg = math.hypot(self.bias_sd_deg, 0 if tracked else self.age_sd_deg)
        for observation in beams.observations:
            if observation.bearing_deg is not None:
                observation.bearing_deg = (observation.bearing_deg + turn_deg + 360) % 360
                observation.bearing_sd_deg = math.hypot(observation.bearing_sd_deg or 0, sd_deg)
            if observation.mirror_deg is not None:
                observation.mirror_deg = (observation.mirror_deg + turn_deg + 360) % 360
            observation.lobes_deg = tuple((lobe_deg + turn_deg + 360) % 360 for lobe_deg in observation.lobes_deg)
        for noise in beams.noise:
            noise.bearing_deg = (noise.bearing_deg + turn_deg + 360) % 360
        if beams.lines is not None:
            beams.lines.bearings_deg[:] = (beams.lines.bearings_deg + turn_deg) % 360
        if beams.waterfall_db is not None:
            beams.waterfall_db[:] = np.roll(beams.waterfall_db, round(turn_deg))


NORTH = Heading(known=True, fresh=True)
"""For a sonar whose bearings already run from true north."""
