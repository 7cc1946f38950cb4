"""A coastline in memory, and the part of it that one plan shows."""

from collections.abc import Sequence
from math import cos, radians

import numpy as np
from typing_extensions import TypedDict

from halocline.arrays import Floats, Ints

DEGREE_M = 111_195.0  # of latitude, on a sphere
CELLS = (1024, 512, 256, 128, 64, 32)
"""From the middle of a view to its edge. The first is finer than a plan's pixels, and the rest are for rough coasts."""
MAX_VIEW_POINTS = 20_000


class Shape(TypedDict):
    land: bool
    """Its parts are the rings of a polygon, and a ring within another is a hole. Otherwise they are lines."""
    parts: list[list[list[float]]]
    """Floats as longitude and latitude."""


class Coastline:
    def __init__(self, shapes: Sequence[tuple[bool, list[Floats]]]) -> None:
        """Each shape is whether it is land, and its parts. A part's rows are longitude and latitude."""
        parts = [part for _, each in shapes for part in each]
        self._land = [land for land, _ in shapes]
        self._shape_of = np.repeat(np.arange(len(shapes)), [len(each) for _, each in shapes])
        self._sizes = np.array([len(part) for part in parts])
        starts = np.cumsum(self._sizes) - self._sizes
        self.points: Floats = np.concatenate(parts)
        self.points[:, 0] += 360 * _turns(self.points[:, 0], starts, self._sizes)
        self._low = np.minimum.reduceat(self.points, starts)
        self._high = np.maximum.reduceat(self.points, starts)

    def around(self, lat: float, lon: float, range_m: float) -> list[Shape]:
        """What lies in the square that reaches so far from a place, thinned to at most MAX_VIEW_POINTS."""
        middle = np.array([lon, lat])
        half = np.minimum(range_m / DEGREE_M / np.array([cos(radians(lat)), 1]), 180)
        points, parts = self._near(middle, half)
        points, parts = _clipped(points / half, parts)
        for cells in CELLS:
            points, parts = _thinned(np.round(points * cells) / cells, parts)
            if len(points) <= MAX_VIEW_POINTS:
                break
        return self._shapes((middle + half * points[:MAX_VIEW_POINTS]).round(6), parts[:MAX_VIEW_POINTS])

    def _shapes(self, points: Floats, parts: Ints) -> list[Shape]:
        shapes: dict[int, Shape] = {}
        starts = np.flatnonzero(np.diff(parts, prepend=-1))
        for part, line in zip(parts[starts], np.split(points, starts[1:]), strict=False):
            number = self._shape_of[part % len(self._sizes)]
            shapes.setdefault(number, Shape(land=self._land[number], parts=[]))["parts"].append(line.tolist())
        return list(shapes.values())

    def _near(self, middle: Floats, half: Floats) -> tuple[Floats, Ints]:
        """The points of the parts whose bounds meet a box, from its middle, and the number of each one's part."""
        points, parts = [], []
        for copy, shift_deg in enumerate((-360, 0, 360)):  # the box may lie across the date line
            origin = middle + np.array([shift_deg, 0])
            meets = ((self._low <= origin + half) & (self._high >= origin - half)).all(axis=1)
            points.append(self.points[np.repeat(meets, self._sizes)] - origin)
            parts.append(np.repeat(np.flatnonzero(meets) + copy * len(meets), self._sizes[meets]))
        return np.concatenate(points), np.concatenate(parts)


def _turns(lon: Floats, starts: Ints, sizes: Ints) -> Ints:
    """How often each point's part has crossed the date line. A step from edge to edge runs round a pole."""
    steps = np.diff(lon, prepend=lon[0])
    turns = np.cumsum(np.where((abs(steps) > 180) & (abs(steps) < 360), -np.sign(steps), 0).astype(np.intp))
    return np.subtract(turns, np.repeat(turns[starts], sizes))


def _clipped(points: Floats, parts: Ints) -> tuple[Floats, Ints]:
    """Cuts each segment where it meets an edge of the square ±1, and presses what is outside onto the edges."""
    for axis, edge in ((0, -1), (0, 1), (1, -1), (1, 1)):
        beyond = points[:, axis] - edge
        cut = np.flatnonzero((beyond[:-1] * beyond[1:] < 0) & (parts[:-1] == parts[1:]))
        share = beyond[cut] / (beyond[cut] - beyond[cut + 1])
        crossings = points[cut] + share[:, None] * (points[cut + 1] - points[cut])
        points = np.insert(points, cut + 1, crossings, axis=0)
        parts = np.insert(parts, cut + 1, parts[cut])
    return points.clip(-1, 1), parts


def _thinned(points: Floats, parts: Ints) -> tuple[Floats, Ints]:
    """Drops repeated points, those on the way along an edge, and parts that are left with one point."""
    if not len(points):
        return points, parts
    moves = np.r_[True, (np.diff(parts) != 0) | np.diff(points, axis=0).any(axis=1)]
    points = points[moves]
    parts = parts[moves]
    joined = np.diff(parts) == 0
    slides = joined[:, None] & (np.diff(points, axis=0) == 0) & (abs(points[1:]) == 1)
    passing = np.r_[False, (slides[:-1] & slides[1:]).any(axis=1), False][: len(points)]
    kept = ~passing & (np.r_[joined, False] | np.r_[False, joined])
    return points[kept], parts[kept]
