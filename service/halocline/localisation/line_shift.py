"""The Doppler shift that all of a contact's lines share, followed as lines come and go."""

import math
from dataclasses import dataclass

from halocline.events import Line

STEADY_S = 10
"""A younger line has not shown how much it wanders."""
LEAST_WANDER_HZ = 0.1
"""Frequencies are given to this."""
SAME_LINE = 2.5e-3
"""A line that began in the same second, and is within this share of where it is expected, is the same line."""
LEAD = 4.0
"""A line that wanders this many times more than the steadiest is left out."""
SETTLED_STEPS = 12
"""A line's own frequency is the mean of its first so many steps. Its weight grows over them."""
REMEMBER_S = 120.0
FRESH_START = 0.1
"""With no known line left, the shift moves on by this much, which no Doppler can. So the break shows in the series."""


@dataclass(slots=True)
class _Known:
    born: float
    heard: float
    log_hz: float
    """With the shift taken out."""
    steps: int = 0


class LineShift:
    """One contact's. The shift is log(heard / emitted frequency), less an unknown constant."""

    def __init__(self) -> None:
        self._known: list[_Known] = []
        self._shift = 0.0

    def follow(self, time: float, lines: tuple[Line, ...]) -> float | None:
        """The weighted mean of the shifts of the lines. None without a steady line."""
        wanders = [(_wander(line), line) for line in lines if line.age_s >= STEADY_S and line.frequency_hz > 0]
        if not wanders:
            return None
        least = min(wander for wander, _ in wanders)
        self._known = [each for each in self._known if time - each.heard <= REMEMBER_S]
        heard = [
            (wander, math.log(line.frequency_hz), time - line.age_s, self._find(time, line))
            for wander, line in wanders
            if wander <= LEAD * least
        ]
        shifts = [(known.steps / wander**2, log_hz - known.log_hz) for wander, log_hz, _, known in heard if known]
        if shifts:
            self._shift = sum(weight * shift for weight, shift in shifts) / sum(weight for weight, _ in shifts)
        else:
            self._known = []
            self._shift = (self._shift + FRESH_START) % 1
        for _, log_hz, born, known in heard:
            if known is None:
                self._known.append(_Known(born, time, log_hz - self._shift, 1))
                continue
            known.heard = time
            if known.steps < SETTLED_STEPS:
                known.steps += 1
                known.log_hz += (log_hz - self._shift - known.log_hz) / known.steps
        return self._shift

    def _find(self, time: float, line: Line) -> _Known | None:
        log_hz = math.log(line.frequency_hz) - self._shift
        coeval = [each for each in self._known if abs(time - line.age_s - each.born) <= 1]
        nearest = min(coeval, key=lambda each: abs(each.log_hz - log_hz), default=None)
        return nearest if nearest and abs(nearest.log_hz - log_hz) <= SAME_LINE else None


def _wander(line: Line) -> float:
    return math.hypot(line.wander_hz, LEAST_WANDER_HZ) / line.frequency_hz
