"""Joins the scans of overlapping chunks of time, so that a track goes on under one name."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from statistics import fmean

from halocline.arrays import apart_deg
from halocline.events import Observation, Scan
from halocline.sonar.assignment import best_pairs

COMPARED_S = 10
"""Two chunks' tracks are compared over this much of the time that both cover."""
SAME_DEG = 4.0
"""Tracks of one source lie closer than this even while they coast."""


class Stitcher:
    """One platform's. Each chunk names its tracks afresh, and begins early enough to hold what the last one held."""

    def __init__(self) -> None:
        self._tail: list[Scan] = []
        self._chunks = 0

    def join(self, scans: list[Scan], start: float) -> Iterator[Scan]:
        """The next chunk's scans after `start`, with their tracks renamed."""
        self._chunks += 1
        continued = self._continuations(scans)
        sides = {new: old.bearing_deg for new, old in continued.items() if len(old.bearings_deg) == 1}
        own = [scan for scan in scans if scan.time > start]
        for scan in own:
            for each in scan.observations:
                if (side_deg := sides.pop(each.track, None)) is not None and _keep_side(each, side_deg, scan):
                    sides[each.track] = each.bearing_deg
                each.track = continued[each.track].track if each.track in continued else f"{self._chunks}.{each.track}"
        self._tail = own[-COMPARED_S:]
        return iter(own)

    def _continuations(self, scans: list[Scan]) -> dict[str, Observation]:
        """For each new track that continues an old one, the last observation of that."""
        again = {scan.time: scan.observations for scan in scans}
        fits: dict[tuple[str, str], list[float]] = defaultdict(list)
        for scan in self._tail:
            for old in scan.observations:
                for new in again.get(scan.time, ()):
                    fits[new.track, old.track].append((SAME_DEG - _apart_deg(new, old)) * _likeness(new, old))
        held = {old.track: old for scan in self._tail[-1:] for old in scan.observations}
        gains = {pair: fmean(each) for pair, each in fits.items() if pair[1] in held}
        return {new: held[old] for new, old in best_pairs(gains).items()}


def _apart_deg(new: Observation, old: Observation) -> float:
    pairs = product([new.bearing_deg, *new.bearings_deg], [old.bearing_deg, *old.lobes_deg])
    return min(apart_deg(*pair) for pair in pairs)


def _likeness(new: Observation, old: Observation) -> float:
    """1 for two that sound alike, and 1/2 for opposites. It tells apart contacts that share a bearing."""
    shared = new.masses.keys() & old.masses.keys()
    return 1 - max((abs(new.masses[each][1] - old.masses[each][1]) for each in shared), default=0) / 2


def _keep_side(observation: Observation, side_deg: float, scan: Scan) -> bool:
    """A line array may have told left from right long before this chunk. That holds until the two sides meet."""
    if observation.bearing_deg is None or observation.mirror_deg is None or observation.lobes_deg:
        return False
    if apart_deg(observation.bearing_deg, observation.mirror_deg) < 2 * (scan.resolution_deg or 0):
        return False
    if apart_deg(observation.mirror_deg, side_deg) < apart_deg(observation.bearing_deg, side_deg):
        observation.bearing_deg = observation.mirror_deg
    observation.mirror_deg = None
    return True
