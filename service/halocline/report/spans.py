"""Stretches of time, such as those in which a recorder ran."""

from functools import cached_property

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.feeds.clock_diagnosis import Span

JOIN_S = 1.5
"""Stretches that are closer than this are one."""


class Spans:
    """Add them in any order, and all before asking anything."""

    def __init__(self) -> None:
        self._added: list[Span] = []

    def add(self, start: float, end: float) -> None:
        _extend(self._added, start, end)

    def __bool__(self) -> bool:
        return bool(self._added)

    @cached_property
    def edges(self) -> Floats:
        """Shape (stretches, 2): each start and end, in order."""
        merged: list[Span] = []
        for start, end in sorted(self._added):
            _extend(merged, start, end)
        return np.array(merged, float).reshape(-1, 2)

    @cached_property
    def _elapsed_s(self) -> Floats:
        """At each edge."""
        return np.append(0, np.diff(self.edges).cumsum()).repeat(2)[1:-1]

    def seconds(self, start: float, end: float) -> float:
        """How much of the time between lies in a stretch."""
        if not self or end <= start:
            return 0.0
        before_s, by_end_s = np.interp([start, end], self.edges.ravel(), self._elapsed_s)
        return float(by_end_s - before_s)

    def holds(self, times: Floats) -> Bools:
        return np.asarray(np.searchsorted(self.edges.ravel(), times, side="right") % 2 == 1)

    def gaps(self, start: float, end: float) -> Floats:
        """Shape (gaps, 2): the rest of the time between."""
        gaps = np.concatenate([[start], self.edges.ravel().clip(start, end), [end]]).reshape(-1, 2)
        return np.asarray(gaps[gaps[:, 1] - gaps[:, 0] > JOIN_S])


def _extend(spans: list[Span], start: float, end: float) -> None:
    if spans and start <= spans[-1][1] + JOIN_S and end >= spans[-1][0] - JOIN_S:
        spans[-1] = min(start, spans[-1][0]), max(end, spans[-1][1])
    else:
        spans.append((start, end))
