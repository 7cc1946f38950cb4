"""The mass of a contact that is measurably below any keel.

Whales are as deep as vehicles, so depth supports underwater only if the sound is a machine's: it has a steady tone, or
a propeller's beat. LOFAR's opinion does not count, since it may take the fringes of the reflection for a ship.
"""

from halocline.events import Mass, Observation
from halocline.evidence.masses import UNCERTAIN
from halocline.evidence.sources import DEMON_SOURCE

DEEP_MACHINE = 0.9
"""On underwater. Against a confirmed match on AIS it makes a conflict, unless the sound agrees."""
DEEP_SOUND = 0.05
"""For any other sound. It is too little for a label, but rules out surface (discounts.MEASURED_DEPTH)."""
STEADY_S = 20
TONE_DB = 7.0
"""No call holds a tone for so long, and no fringe is so loud."""
LOWEST_TONE_HZ = 200
"""A small array cannot tell whose a lower tone is, so it may be a ship's."""
BEAT = 0.7
"""DEMON has found a propeller if it has so much mass on either kind of craft."""


def depth_mass(observation: Observation) -> Mass:
    placed = [line for line in observation.lines if line.frequency_hz >= LOWEST_TONE_HZ]
    has_tone = any(line.age_s >= STEADY_S and line.level_db >= TONE_DB for line in placed)
    demon = observation.masses.get(DEMON_SOURCE)
    has_beat = demon is not None and 1 - demon[UNCERTAIN] >= BEAT
    underwater = DEEP_MACHINE if has_tone or has_beat else DEEP_SOUND
    return 0.0, underwater, 1 - underwater
