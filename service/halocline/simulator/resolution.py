"""Whether an array can tell a target from the others and from its own noise, by geometry alone.

The overlap of two sources with steering vectors a and b is |aᴴb|² / (|a|² |b|²), averaged over the band. It is the
power that a conventional beam on one takes from the other, and the share of one that is lost in a null on the other.
It is 1 for a line array's mirror bearing.
"""

import numpy as np

from halocline.arrays import Complexes, Floats
from halocline.simulator.hydrophones import in_hull_frame, true_elements_m
from halocline.simulator.motion import Route
from halocline.simulator.own_noise import near_field
from halocline.simulator.scene import Mission

TARGET_OVERLAP = 0.5
"""Each target lies outside the half-power beam of every other."""
OWN_NOISE_OVERLAP = 0.75
"""A null on a machine that never stops costs a target at most 6 dB."""
SHARE_OF_TIME = 0.9
"""For which both must hold."""
BAND_HZ = (300, 12_000)
"""Over this, absorption leaves little of a target a few kilometres off."""
USABLE_SHARE_OF_RATE = 0.45


def margin(mission: Mission, route: Route) -> float:
    """1 or more if a new target on `route` can be resolved, and less the worse it is."""
    carrier = mission.carrier
    time_s = np.linspace(0, mission.duration_s, 40)
    hz = np.linspace(BAND_HZ[0], min(BAND_HZ[1], USABLE_SHARE_OF_RATE * carrier.rate_hz), 24)
    elements_m = true_elements_m(carrier)
    speed_m_s = mission.water.sound_speed_m_s

    def steering(of: Route) -> Complexes:
        offset_m = of.places(time_s) - carrier.route.places(time_s)
        towards = in_hull_frame(carrier, offset_m, of.depths_m(time_s) - carrier.route.depths_m(time_s), time_s)
        return np.asarray(np.exp(2j * np.pi * (towards @ elements_m.T / speed_m_s)[..., None] * hz))

    new = steering(route)
    others = [(steering(target.route), TARGET_OVERLAP) for target in mission.targets]
    steady = [machine for machine in carrier.machines if np.isinf(machine.burst_s)]
    others += [(near_field(machine, elements_m, hz, speed_m_s), OWN_NOISE_OVERLAP) for machine in steady]
    return min((most / float(np.quantile(_overlap(new, other), SHARE_OF_TIME)) for other, most in others), default=1.0)


def _overlap(a: Complexes, b: Complexes) -> Floats:
    """Shapes (..., elements, bins) to (...)."""
    shared = abs((a.conj() * b).sum(axis=-2)) ** 2
    return np.asarray((shared / (abs(a) ** 2).sum(axis=-2) / (abs(b) ** 2).sum(axis=-2)).mean(axis=-1))
