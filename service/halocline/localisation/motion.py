"""Motion analysis of one platform's contacts: what is kept for it, when it runs, and what it has shown."""

import cmath
import math
from dataclasses import dataclass, field, replace

import numpy as np

from halocline.arrays import Bools, Ints
from halocline.contact_history import ContactHistory, Measurements, has_position
from halocline.events import Observation, Scan
from halocline.evidence.navigation_error import stated_heading_sd_deg
from halocline.localisation.best_turn import Turn, best_turn
from halocline.localisation.estimate import Estimate, Range, measured_range, moving
from halocline.localisation.line_shift import LineShift
from halocline.localisation.motion_fit import Solution, solve
from halocline.localisation.motion_series import evidence
from halocline.localisation.own_path import own_path

STEP_S = 5.0
STEPS = 180
"""A quarter of an hour is kept. Few craft hold a course for longer, and a glider needs no less."""
VELOCITY_STEPS = 30
"""The platform's present velocity is read from so many, which hold two positions even if they come once a minute."""
SOLVE_EVERY_S = 20.0
BATCH = 16
"""Contacts that are solved together. More would no longer fit in a processor's cache."""

LEAST_MANOEUVRE_M = 10.0
LEAST_STEPS = 12
"""Bearings alone tell range only once the platform has strayed so far from a steady course, over so many steps."""
MANOEUVRE_SCATTERS = 3.0
"""It must also have strayed so many times as far as its positions scatter."""
LEAST_RANGES = 7
"""With measured ranges, a velocity needs so many steps."""
RANGE_SHARES = (0.33, 0.4)
VELOCITY_SHARES = (0.5, 0.6)
"""An estimate is given once its deviation is the first share of it, and until that is the second.
Beyond 0.4, the 95% ellipse would reach the platform."""
AT_REST_M_S = 0.7
"""A speed with this deviation is given however low it is."""
TURNED = 0.9
"""A turn that is this probable is reported."""
MISFIT = 2.5
FORGET_SHARE = 0.3
"""When no hypothesis fits, the target has turned twice or the track has changed its source.
This share of its past is then forgotten, at each solution until one fits."""


@dataclass(slots=True)
class _Track:
    lines: LineShift = field(default_factory=LineShift)
    since: float = -math.inf
    fix: Range | None = None
    """From a cross-fix since the last step."""
    estimate: Estimate | None = None
    turned_time: float | None = None


class MotionAnalysis:
    """Has a row for each observation of the last scan."""

    def __init__(self) -> None:
        self._own_m_s: complex | None = 0j
        self._history = ContactHistory(STEP_S)
        self._tracks: list[_Track] = []
        self._step_time = -math.inf

    def reorder(self, rows: Ints) -> None:
        """Puts the contacts in a new order, in which -1 is a new one."""
        self._history.reorder(rows)
        self._tracks = [self._tracks[row] if row >= 0 else _Track() for row in rows.tolist()]

    def take_fix(self, row: int, fix: Range) -> None:
        self._tracks[row].fix = fix

    def update(self, scan: Scan) -> list[Estimate | None]:
        if not has_position(scan):
            return [None] * len(self._tracks)
        last = self._step_time
        if scan.time // STEP_S != last // STEP_S:
            self._step_time = scan.time
            observations = [self._step(scan, *pair) for pair in zip(self._tracks, scan.observations, strict=True)]
            self._history.add(replace(scan, observations=observations))
            if self._tracks:
                self._follow_platform(scan.time)
                if scan.time // SOLVE_EVERY_S != last // SOLVE_EVERY_S:
                    self._solve(scan)
        return [track.estimate and track.estimate.at(scan.time) for track in self._tracks]

    def own_m_s(self) -> complex:
        """The platform's velocity at the last step, north + j east. It is worked out only if it is asked for."""
        if self._own_m_s is None:
            self._own_m_s = own_path(self._history.located(VELOCITY_STEPS, need_heading=False).own).present_m_s
        return self._own_m_s

    def turned_time(self, row: int) -> float | None:
        """When the contact turned, if it surely did."""
        return self._tracks[row].turned_time

    def best_turn(self, row: int, bearing_deg: float) -> Turn | None:
        if self._step_time == -math.inf:
            return None
        window = self._history.located(STEPS, need_heading=False)
        held_s = STEP_S * float(window.measured.detected[row].sum())
        return best_turn(own_path(window.own), bearing_deg, held_s)

    def _step(self, scan: Scan, track: _Track, observation: Observation) -> Observation:
        """With the error of its bearing less the compass's, its best range, and one frequency for all its lines."""
        shift = track.lines.follow(scan.time, observation.lines)
        away = min(filter(None, [measured_range(observation), track.fix]), key=lambda each: each.sd_m, default=None)
        track.fix = None
        sd_deg = observation.bearing_sd_deg
        return replace(
            observation,
            bearing_sd_deg=sd_deg and math.sqrt(max(sd_deg * sd_deg - (scan.heading_sd_deg or 0) ** 2, 0)),
            frequency_hz=None if shift is None else math.exp(shift),
            range_m=away.m if away else None,
            range_sd_m=away.sd_m if away else None,
        )

    def _follow_platform(self, time: float) -> None:
        self._own_m_s = None
        for track in self._tracks:
            if before := track.estimate:
                track.estimate = moving(before.at(time), before.speed_m_s, before.course_rad, self.own_m_s())

    def _solve(self, scan: Scan) -> None:
        window = own, measured = self._history.located(STEPS, need_heading=False)
        path = own_path(own)
        since = np.array([track.since for track in self._tracks])
        valid: Bools = (measured.detected > 0) & ~np.isnan(measured.bearing_deg) & (own.time >= since[:, None])
        ranged = (measured.range_m[:, -1] > 0) & ((valid & (measured.range_m > 0)).sum(axis=1) >= LEAST_RANGES)
        least_m = max(LEAST_MANOEUVRE_M, MANOEUVRE_SCATTERS * path.jitter_m_s * STEP_S)
        manoeuvred = (valid.sum(axis=1) >= LEAST_STEPS) & (path.manoeuvre_m(valid) >= least_m)
        # A line array's contact is solved on its likelier side. The wrong side of a turn fits no steady course.
        has_bearing = [each.bearing_deg is not None and not each.lobes_deg for each in scan.observations]
        solvable = (ranged | manoeuvred) & has_bearing & (not scan.relative)
        for row in np.flatnonzero(~solvable):
            self._tracks[row].estimate = None
            self._tracks[row].turned_time = None
        rows = np.flatnonzero(solvable)
        for first in range(0, len(rows), BATCH):
            batch = rows[first : first + BATCH]
            part = window._replace(measured=Measurements(*(values[batch] for values in measured)))
            solutions = solve(evidence(part, path, valid[batch], stated_heading_sd_deg(scan)))
            for row, solution in zip(batch, solutions, strict=True):
                self._conclude(self._tracks[row], solution, bool(ranged[row]))
                if solution.misfit > MISFIT and scan.observations[row].mirror_deg is None:
                    first_time = own.time[valid[row].argmax()]
                    self._tracks[row].since = first_time + FORGET_SHARE * (scan.time - first_time)

    def _conclude(self, track: _Track, solution: Solution, ranged: bool) -> None:
        """Keeps what the solution supports."""
        now = self._step_time
        before = track.estimate
        track.estimate = None
        track.turned_time = now + min(solution.turn_s, 0) if solution.turned >= TURNED else None
        widest_m = RANGE_SHARES[before is not None] * abs(solution.place_m)
        if solution.misfit <= MISFIT and solution.range_sd_m <= widest_m:
            speed_m_s, course_rad = cmath.polar(solution.velocity_m_s)
            had_course = before is not None and before.course_rad is not None
            has_course = solution.velocity_sd_m_s <= VELOCITY_SHARES[had_course] * speed_m_s
            has_speed = has_course or solution.velocity_sd_m_s <= AT_REST_M_S
            placed = Estimate(now, solution.place_m, solution.range_sd_m, None if ranged else "motion")
            track.estimate = moving(
                placed, speed_m_s if has_speed else None, course_rad if has_course else None, self.own_m_s()
            )
