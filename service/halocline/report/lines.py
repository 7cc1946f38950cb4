"""Whether two stretches of sound have the same tonals."""

from collections.abc import Collection

import numpy as np

from halocline.evidence.track_to_track import DOPPLER

WANDER_HZ = 0.6
WANDER_SHARE = 0.003
"""Over minutes, a line is the same within the sum of these, once the Doppler shift of them all is taken out."""
SHIFTS = 1 + np.linspace(-DOPPLER, DOPPLER, 9)


def shared_lines(some_hz: Collection[float], others_hz: Collection[float]) -> int:
    """How many of the first are among the others. Each list has only the strongest, which change as the paths do."""
    shifted_hz = np.outer(SHIFTS, list(some_hz))[..., None]
    same = abs(shifted_hz - list(others_hz)) <= WANDER_HZ + WANDER_SHARE * shifted_hz
    return int(same.any(axis=2).sum(axis=1).max())
