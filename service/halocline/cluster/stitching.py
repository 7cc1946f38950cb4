"""Joins the scans of overlapping slices of time, so that a track goes on under one name."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from halocline.arrays import apart_deg, wrap_deg
from halocline.events import Observation, Scan

COMPARED_S = 10
"""Two slices' tracks are compared over this much of the time that both heard."""
SAME_DEG = 4.0
"""Tracks of one source lie closer than this even while they coast."""


class Stitcher:
    """One platform's. Each slice names its tracks afresh, and begins early enough to hold what the last one held."""

    def __init__(self) -> None:
        self._tail: list[Scan] = []
        self._slices = 0

    def join(self, scans: list[Scan], start: float) -> Iterator[Scan]:
        """The next slice's scans after `start`, with their tracks renamed."""
        self._slices += 1
        heirs = self._heirs(scans)
        sides = {new: old.bearing_deg for new, old in heirs.items() if old.mirror_deg is None}
        own = [scan for scan in scans if scan.time > start]
        for scan in own:
            for each in scan.observations:
                if (side_deg := sides.pop(each.track, None)) is not None and _keep_side(each, side_deg, scan):
                    sides[each.track] = each.bearing_deg
                each.track = heirs[each.track].track if each.track in heirs else f"{self._slices}.{each.track}"
        self._tail = own[-COMPARED_S:]
        return iter(own)

    def _heirs(self, scans: list[Scan]) -> dict[str, Observation]:
        """For each new track that continues an old one, the last observation of that. The closest pair first."""
        again = {scan.time: scan.observations for scan in scans}
        apart_deg: dict[tuple[str, str], list[float]] = defaultdict(list)
        for scan in self._tail:
            for old in scan.observations:
                for new in again.get(scan.time, ()):
                    apart_deg[new.track, old.track].append(_apart_deg(new, old))
        held = {old.track: old for scan in self._tail[-1:] for old in scan.observations}
        heirs: dict[str, Observation] = {}
        for mean_deg, (heir, track) in sorted((fmean(each), pair) for pair, each in apart_deg.items()):
            if mean_deg < SAME_DEG and heir not in heirs and track in held:
                heirs[heir] = held.pop(track)
        return heirs


def _apart_deg(new: Observation, old: Observation) -> float:
    sides = [new.bearing_deg] if new.mirror_deg is None else [new.bearing_deg, new.mirror_deg]
    return min(apart_deg(side, old.bearing_deg) for side in sides)


def _keep_side(heard: Observation, side_deg: float, scan: Scan) -> bool:
    """A line array may have told left from right long before this slice. That holds until the two sides meet."""
    if heard.bearing_deg is None or heard.mirror_deg is None:
        return False
    if abs(wrap_deg(heard.bearing_deg - heard.mirror_deg)) < 2 * (scan.resolution_deg or 0):
        return False
    heard.bearing_deg = min(heard.bearing_deg, heard.mirror_deg, key=lambda each: abs(wrap_deg(each - side_deg)))
    heard.mirror_deg = None
    return True
