"""The mass of a contact that is measurably below any keel.

Whales are as deep as vehicles, so depth supports underwater only as far as the sound is a machine's. Whether it is
a ship's or a vehicle's does not matter here.
"""

import numpy as np

from halocline.events import Mass, Observation
from halocline.evidence.masses import UNCERTAIN

DEEP_MACHINE = 0.9
"""It outweighs the networks. Against a confirmed match on AIS it makes a conflict, unless the sound agrees."""
STEADY_S = 20
"""No call holds a tone for so long."""
TONE_DB = 10.0
"""A fainter line may be a fringe of the reflection itself."""
RECOGNISED = (0.5, 0.8)
"""Without such a tone, the sound is a machine's as a network's mass on either kind of craft goes through this."""


def depth_mass(observation: Observation) -> Mass:
    steady = any(line.age_s >= STEADY_S and line.level_db >= TONE_DB for line in observation.lines)
    recognised = max((1 - mass[UNCERTAIN] for mass in observation.masses.values()), default=0.0)
    underwater = DEEP_MACHINE * (1.0 if steady else float(np.interp(recognised, RECOGNISED, (0, 1))))
    return 0.0, underwater, 1 - underwater
