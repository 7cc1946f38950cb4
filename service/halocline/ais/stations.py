"""Which AIS stations are ships, and which of their positions are precise. Only a ship can explain a sound."""

import numpy as np

from halocline.arrays import Bools, Ints

NOT_SHIPS = {
    "rescue aircraft": range(111_200_000, 111_800_000),  # 111MIDxxx, where a country's MID is from 200 to 799
    "SART, man-overboard, EPIRB and net beacons": range(970_000_000, 980_000_000),  # 970, 972, 974 and 979
    "aids to navigation": range(992_000_000, 998_000_000),  # 99MIDxxxx
}
"""By MMSI (ITU-R M.585). Beacons, many buoys and some aircraft send the very messages that ships do."""
COAST_STATIONS = range(2_000_000, 8_000_000)
"""00MIDxxxx. They send no ship's messages, and some ships have such a number by mistake: the message decides."""

POSITION_TYPES = (1, 2, 3, 18, 19, 27)
NAMING_TYPES = (5, 19, 24)
CLASS_B_TYPES = (18, 19)
LONG_RANGE_TYPE = 27
"""Of message (ITU-R M.1371). The rest come from other stations, or tell neither a position nor a name."""

NO_SPEED_KN = 102.3
NO_LONG_RANGE_SPEED_KN = 63
NO_FIX_SECONDS = (61, 62, 63)
"""In place of the second of a fix: the position is typed in, it is dead-reckoned, or the GNSS is out of order."""


def is_ship(mmsi: int) -> bool:
    """Ships are often set up with a number that is nobody's, such as 1193046, so any other counts as one."""
    return 200_000_000 <= mmsi < 800_000_000 or not any(mmsi in block for block in NOT_SHIPS.values())


def are_ships(mmsi: Ints, as_ships: Bools) -> Bools:
    """`as_ships` says which are known to have sent a ship's message."""
    within = {block: (mmsi >= block.start) & (mmsi < block.stop) for block in (COAST_STATIONS, *NOT_SHIPS.values())}
    within[COAST_STATIONS] &= ~as_ships
    ships: Bools = ~np.logical_or.reduce(list(within.values()))
    return ships
