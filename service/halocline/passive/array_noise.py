"""What an array reports as noise: the platform's own machines, their echoes, and wide sectors."""

import numpy as np

from halocline.arrays import Floats
from halocline.events import NoiseSource
from halocline.passive.input import Second
from halocline.sonar import geometry
from halocline.sonar.own_noise import Machine
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import Source

FAINTEST = 0.01
"""No level is given as lower than this share of the diffuse noise."""


def report(
    second: Second, heading_deg: float, machines: list[Machine], noises: list[Source], fit: FieldFit
) -> list[NoiseSource]:
    """Bearings are in the frame of the tracks."""
    tilt = geometry.tilt(second.pitch_deg, second.roll_deg)
    own = [
        NoiseSource(
            kind="own",
            bearing_deg=heading_deg + float(geometry.bearings_deg(tilt @ machine.place_m)),
            level_db=_level_db(machine.power / fit.floor) if machine.age_s else None,
            range_m=float(np.linalg.norm(machine.place_m)) if machine.ranged else None,
        )
        for machine in machines
        if machine.running
    ]
    return own + [
        NoiseSource(
            kind="own" if source.is_echo else "sector",
            bearing_deg=heading_deg + source.bearing_deg,
            width_deg=0.0 if source.is_echo else max(source.shape.width_deg, fit.aperture.resolution_deg),
            level_db=_level_db(source.powers / fit.floor),
        )
        for source in noises
    ]


def _level_db(over_floor: Floats) -> float:
    return float(10 * np.log10(max(float(np.mean(over_floor)), FAINTEST)))
