"""A pass by one hydrophone, from the fall in frequency that the source's lines share.

A source at the speed v that is closest, d away, at t₀ shifts every line alike:

    c ln f(t) = c ln f₀ + v g(t),    g = -s / √(1 + s²),    s = (t - t₀) v / d.

Each line has its own f₀, and counts by how steady it is. The curve is linear in v, so only t₀ and d / v are searched.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats, Ints, reordered
from halocline.narrowband.tracker import Lines

STEP_S = 3
STEPS = 96
WINDOWS = 3
MERGED = 4
"""Each window holds STEPS steps, each MERGED of the steps of the window before: 5, 19 and 77 minutes in all."""
FIT_STEPS = 4
"""A window is fitted again after so many of its steps."""
WIDTHS = np.geomspace(1.5, STEPS, 36)
LEAST_WIDTH = 2.0
"""The values of d / v that are tried, in steps, and the least that steps resolve. A quicker fall may be a throttle."""
TIMES_PER_WIDTH = 8
LEAST_STEPS = 6
MOST_LINES = 40
"""Of the lines that have been heard for LEAST_STEPS, so many of the longest and steadiest are fitted."""
LEAST_SCATTER_HZ = 0.05
"""No line is followed better than this."""
MOVING = 4.0
"""The fit starts from the lines whose variance is so many times that from step to step."""
ROUNDS = 3
"""Of weighting each line by its misfit."""
MOST_CORRELATION = 0.97
SPEED_SD = 0.1
DISTANCE_SD = 0.2
"""A pass is given once its deviations are under these shares of its speed and distance."""
PAST_WIDTHS = 0.5
"""It must also have been heard for so many times d / v before and after, in which 45% of the fall happens."""
KEPT_WIDTHS = 5
LEAST_KEPT_S = 120
"""After so many times d / v the source is 14 dB fainter, and what is heard may be another."""
SPEEDS_M_S = (0.3, 25.0)
"""A smaller fall may be a machine's drift, and a greater one is its throttle."""
PATHS_SD = 0.15
"""Of a distance, by the longer paths of reflections. The fit cannot see this error."""


class Pass(NamedTuple):
    speed_m_s: float
    distance_m: float
    """In a straight line, so it includes the difference in depth."""
    time: float
    distance_sd: float
    """As a share."""

    @property
    def width_s(self) -> float:
        return self.distance_m / self.speed_m_s

    def range_m(self, time: float) -> tuple[float, float]:
        """With its deviation, if the source has held its course and speed."""
        range_m = math.hypot(self.distance_m, self.speed_m_s * (time - self.time))
        return range_m, range_m * math.hypot(self.distance_sd, PATHS_SD)


class PassFinder:
    """Follows one channel's lines."""

    def __init__(self, sound_speed_m_s: float) -> None:
        self.found: Pass | None = None
        """The latest pass."""
        self._sound_speed_m_s = sound_speed_m_s
        self._windows = [_Window() for _ in range(WINDOWS)]
        self._numbers: Ints = np.zeros(0, int)
        """Each line's, which no other has had."""
        self._next_number = 0
        self._seconds = 0

    def push(self, time: float, lines: Lines, former_rows: Ints, missed_s: int = 0) -> None:
        """Takes the lines of the second that ends at `time`."""
        fresh = self._next_number + np.arange(len(lines))
        self._next_number += len(lines)
        self._numbers = np.where(former_rows < 0, fresh, reordered(self._numbers, former_rows, -1))
        for late_s in reversed(range(missed_s + 1)):
            self._seconds += 1
            if self._seconds % STEP_S == 0:
                heard = lines.sure & lines.heard & (not missed_s)
                log_hz = np.log(lines.history_hz[heard, -STEP_S:].mean(axis=1))
                self._step(time - late_s, self._numbers[heard], log_hz)

    def _step(self, time: float, numbers: Ints, log_hz: Floats) -> None:
        for level, window in enumerate(self._windows):
            window.add(numbers, log_hz)
            if window.steps % FIT_STEPS == 0:
                found = fit(window.log_hz, time, STEP_S * MERGED**level, self._sound_speed_m_s)
                if found and _supersedes(found, self.found):
                    self.found = found
            if window.steps % MERGED:
                break
            numbers, log_hz = window.last_merged()
        if self.found and time - self.found.time > max(KEPT_WIDTHS * self.found.width_s, LEAST_KEPT_S):
            self.found = None


def _supersedes(new: Pass, old: Pass | None) -> bool:
    """It is a later pass, or the same one better measured."""
    if old is None:
        return True
    later = (new.time - old.time) / old.width_s
    return later > 1 or (later > -1 and new.distance_sd < old.distance_sd)


class _Window:
    def __init__(self) -> None:
        self.log_hz: Floats = np.zeros((0, STEPS))
        """A row for each line, the newest step last. NaN where it was not heard."""
        self.steps = 0
        self._numbers: Ints = np.zeros(0, int)

    def add(self, numbers: Ints, log_hz: Floats) -> None:
        heard = np.isfinite(self.log_hz)
        kept = (heard.sum(axis=1) >= LEAST_STEPS) | heard[:, -MERGED:].any(axis=1)
        all_numbers = np.union1d(self._numbers[kept], numbers)
        values = np.full((len(all_numbers), STEPS), np.nan)
        values[np.searchsorted(all_numbers, self._numbers[kept]), :-1] = self.log_hz[kept, 1:]
        values[np.searchsorted(all_numbers, numbers), -1] = log_hz
        self._numbers = all_numbers
        self.log_hz = values
        self.steps += 1

    def last_merged(self) -> tuple[Ints, Floats]:
        means = self.log_hz[:, -MERGED:].mean(axis=1)
        heard = np.isfinite(means)
        return self._numbers[heard], means[heard]


class _Curves(NamedTuple):
    """The candidates for g. Times and widths are in steps."""

    times: Floats
    widths: Floats
    values: Floats
    """Shape (STEPS, candidates)."""
    squares: Floats


@cache
def _curves() -> _Curves:
    each = [np.arange(0, STEPS + width, max(width / TIMES_PER_WIDTH, 0.7)) for width in WIDTHS]
    times = np.concatenate(each)
    widths = np.repeat(WIDTHS, [len(its) for its in each])
    past = (np.arange(STEPS)[:, None] + 0.5 - times) / widths
    values = (-past / np.hypot(1, past)).astype(np.float32)
    return _Curves(times, widths, values, np.square(values))


def fit(log_hz: Floats, end: float, step_s: float, sound_speed_m_s: float) -> Pass | None:
    """`log_hz` has the shape (lines, STEPS), and is NaN where a line was not heard. None unless it shows a pass."""
    heard, shifts_m_s, scatters, floors = _steadiest(log_hz, sound_speed_m_s)
    counts = heard.sum(axis=1)
    yy = np.square(shifts_m_s).sum(axis=1) + floors * counts
    # A line that is fitted as well by a steady frequency is hum, or another source's.
    moving = yy > MOVING * scatters * counts
    if not moving.any():
        return None

    # v = Σ w Σgy / Σ w Σg², over the lines and their steps, with each line's means taken out of g and its shifts y.
    curves = _curves()
    mean_squares = np.square(heard @ curves.values) / counts[:, None]
    misfits = yy
    for _ in range(ROUNDS):
        weights = counts / misfits * moving
        if not weights.any():
            return None
        information = np.maximum(weights @ heard @ curves.squares - weights @ mean_squares, 1e-4 * weights.sum())
        speeds_m_s = (weights @ shifts_m_s @ curves.values).clip(1e-6) / information
        best = int((np.square(speeds_m_s) * information).argmax())
        curve = curves.values[:, best]
        residuals = shifts_m_s - speeds_m_s[best] * heard * (curve - (heard @ curve / counts)[:, None])
        misfits = np.square(residuals).sum(axis=1) + floors * counts
        moving = misfits < yy

    steps = np.flatnonzero(weights @ heard)
    information /= _inflation((weights @ residuals)[steps] / np.sqrt(weights @ heard[:, steps]))
    log_likelihood = np.square(speeds_m_s) * information / 2
    posterior = np.exp(log_likelihood - log_likelihood.max())
    posterior /= posterior.sum()
    logs = np.log([speeds_m_s, speeds_m_s * curves.widths * step_s])
    means = logs @ posterior
    speed_sd, distance_sd = np.sqrt(np.square(logs - means[:, None]) @ posterior + 1 / (2 * log_likelihood[best]))
    speed_m_s, distance_m = np.exp(means).tolist()
    closest = float(curves.times @ posterior)

    resolved = LEAST_WIDTH < curves.widths[best] < min(closest - steps[0], steps[-1] + 1 - closest) / PAST_WIDTHS
    if resolved and speed_sd < SPEED_SD and distance_sd < DISTANCE_SD and SPEEDS_M_S[0] < speed_m_s < SPEEDS_M_S[1]:
        return Pass(speed_m_s, distance_m, end + (closest - STEPS) * step_s, float(distance_sd))
    return None


def _steadiest(log_hz: Floats, sound_speed_m_s: float) -> list[Floats]:
    """For each line to be fitted: 1 where it was heard, and its shifts c ln f from its mean. Then their variance from
    step to step, and the least that it can be."""
    log_hz = log_hz[np.isfinite(log_hz).sum(axis=1) >= LEAST_STEPS]
    heard = np.isfinite(log_hz)
    counts = heard.sum(axis=1)
    means = log_hz.sum(axis=1, where=heard) / counts
    shifts_m_s = sound_speed_m_s * (log_hz - means[:, None])
    floors = np.square(sound_speed_m_s * LEAST_SCATTER_HZ / np.exp(means))
    # Second differences have six times the variance of the scatter, and next to none of the curve.
    scatters = np.nansum(np.square(np.diff(shifts_m_s, 2)), axis=1) / counts / 6 + floors
    rows = np.argsort(scatters / counts**2)[:MOST_LINES]
    return [each[rows].astype(np.float32) for each in (heard, np.nan_to_num(shifts_m_s), scatters, floors)]


def _inflation(residuals: Floats) -> float:
    """By how much the errors' variance exceeds that of independent ones, from the mean residual of each step.

    The lines of one machine wander together, and for longer than a step.
    """
    squares = float(residuals @ residuals) + 1e-12
    correlation = float(np.clip(residuals[1:] @ residuals[:-1] / squares, 0, MOST_CORRELATION))
    return squares / len(residuals) * (1 + correlation) / (1 - correlation)
