"""What an array reports as noise: the platform's own machines, their echoes, and wide sectors."""

import numpy as np

from halocline.events import NoiseSource
from halocline.passive.input import Second
from halocline.sonar import geometry, levels
from halocline.sonar.own_noise import Machine
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import Source


def report(
    second: Second, heading_deg: float, machines: list[Machine], noises: list[Source], fit: FieldFit
) -> list[NoiseSource]:
    """Bearings are in the frame of the tracks."""
    tilt = geometry.tilt(second.pitch_deg, second.roll_deg)
    own = [
        NoiseSource(
            kind="own",
            bearing_deg=heading_deg + float(geometry.bearings_deg(tilt @ machine.place_m)),
            level_db=levels.snr_db(machine.power / fit.floor) if machine.age_s else None,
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
            level_db=levels.snr_db(source.powers / fit.floor),
        )
        for source in noises
    ]
