"""Whether a track can be a vehicle's: its speed and jumps, heading against course, and pitch against depth."""

from collections.abc import Iterator
from math import pi

import numpy as np

from halocline.arrays import Bools, Floats, Ints, wrap_deg
from halocline.feeds.navigation.columns import Series
from halocline.geodesy import KNOT_M_S, inverse
from halocline.picture import stamp

Doubt = tuple[str, str]
"""A fault's reason and message."""

FASTEST_M_S = 30.0  # no platform that listens goes faster
SPIKE_M = 500.0  # beyond any receiver's noise
JUMP_M = 20_000.0  # beyond what a fix corrects after a dive
LEG_S = 120.0
LEG_M = 20.0  # over less, a course is the receiver's noise
ENOUGH = 5  # legs, or steps in depth
CURRENT_M_S = 1.5  # the course of a slower vehicle may be the current's
ASKEW_DEG = 40.0
STEADY = 0.9  # the length of the mean of unit vectors that agree to some 25°
CLIMB_M_S = 0.05
TILTED_DEG = 5.0


def _steps_m(time: Floats, lat: Floats, lon: Floats, stride: int = 1) -> tuple[Floats, Floats]:
    """How far each position is from the one `stride` later, and how far the fastest platform could have gone."""
    range_m, _ = inverse(lat[:-stride], lon[:-stride], lat[stride:], lon[stride:])
    return range_m, FASTEST_M_S * (time[stride:] - time[:-stride])


def _placed(time: Floats, lat: Floats) -> Ints:
    """The rows that have a position, in order of time."""
    rows = np.flatnonzero(~np.isnan(lat))
    return rows[np.argsort(time[rows], kind="stable")]


def spikes(time: Floats, lat: Floats, lon: Floats) -> Bools:
    """Single positions that are out of reach of their neighbours, while those agree with each other."""
    rows = _placed(time, lat)
    flags = np.zeros(len(time), bool)
    if len(rows) < 3:
        return flags
    step_m = np.subtract(*_steps_m(time[rows], lat[rows], lon[rows]))
    bridge_m = np.subtract(*_steps_m(time[rows], lat[rows], lon[rows], 2))
    flags[rows[1:-1]] = (step_m[:-1] > SPIKE_M) & (step_m[1:] > SPIKE_M) & (bridge_m < SPIKE_M)
    for end, inner in ((0, 1), (-1, -2)):
        flags[rows[end]] = step_m[end] > JUMP_M and step_m[inner] < SPIKE_M
    return flags


def doubts(track: Series, pitch_has_unit: bool) -> Iterator[Doubt]:
    """Of a track with true headings."""
    rows = _placed(track["time"], track["lat"])
    yield from _motion(track["time"][rows], track["lat"][rows], track["lon"][rows])
    yield from _heading(track, rows)
    yield from _pitch(track, pitch_has_unit)


def _motion(time: Floats, lat: Floats, lon: Floats) -> Iterator[Doubt]:
    if len(time) < 2:
        return
    step_m, reach_m = _steps_m(time, lat, lon)
    _, seconds = np.unique(np.floor(time / 10), return_index=True)  # so that noise at a high rate is no speed
    coarse_m, coarse_reach_m = _steps_m(time[seconds], lat[seconds], lon[seconds])
    fast = coarse_m > coarse_reach_m + LEG_M
    if fast.any() and fast.mean() > 0.5:
        speed_kn = np.median(coarse_m / coarse_reach_m) * FASTEST_M_S / KNOT_M_S
        advice = "Check the units of time and position, and that the file holds one vehicle."
        yield "too_fast", f"The track runs at {speed_kn:,.0f} kn. {advice}"
    elif (jumps := step_m - reach_m > JUMP_M).any():
        at = np.argmax(jumps)
        jump = f"{step_m[at] / 1000:,.0f} km at {stamp(time[at + 1])}"
        yield "position_jump", f"The track jumps {jumps.sum()} time(s), first by {jump}. Is it one vehicle's?"


def _heading(track: Series, rows: Ints) -> Iterator[Doubt]:
    """Compares the course over legs of two minutes or more with the mean heading on each."""
    _, first = np.unique(np.floor(track["time"][rows] / LEG_S), return_index=True)
    time, lat, lon = (track[quantity][rows[first]] for quantity in ("time", "lat", "lon"))
    if len(time) <= ENOUGH:
        return
    range_m, course_deg = inverse(lat[:-1], lon[:-1], lat[1:], lon[1:])
    headed = ~np.isnan(track["heading"])
    leg = np.searchsorted(time, track["time"][headed], side="right")
    heading = np.zeros(len(time) + 1, complex)
    np.add.at(heading, leg, np.exp(1j * np.radians(track["heading"][headed])))
    heading = (heading / np.maximum(np.bincount(leg, minlength=len(time) + 1), 1))[1:-1]
    speed_m_s = range_m / np.diff(time)
    straight = (np.abs(heading) > STEADY) & (range_m > LEG_M) & (speed_m_s < FASTEST_M_S)
    if straight.sum() < ENOUGH:
        return
    heading = heading[straight] / np.abs(heading[straight])
    course = np.exp(1j * np.radians(course_deg[straight]))
    error_deg = float(np.median(np.abs(np.angle(course / heading, deg=True))))
    turns = abs(np.mean(heading**2)) < STEADY or abs(heading.mean()) < STEADY
    # A current adds the same to each leg, so on varied headings it is neither a rotation nor a mirror image.
    rotated = turns and abs(np.mean(course / heading)) > STEADY and abs(heading.mean()) < 0.5
    mirror = np.mean(course * heading)
    from_east = turns and abs(mirror) > STEADY and abs(wrap_deg(np.angle(mirror, deg=True) - 90)) < ASKEW_DEG / 2
    if error_deg > ASKEW_DEG and (rotated or from_east or np.median(speed_m_s[straight]) > CURRENT_M_S):
        advice = "Check its column and its unit."
        if from_east:
            advice = 'It seems to run anticlockwise from east. If so, add "enu" to its unit in `units`.'
        yield "heading_off_track", f"The heading is {error_deg:.0f}° from the course over ground. {advice}"


def _pitch(track: Series, has_unit: bool) -> Iterator[Doubt]:
    """A vehicle that climbs has its nose up, by some degrees."""
    known = np.flatnonzero(~np.isnan(track["pitch"]) & ~np.isnan(track["depth"]))
    _, first = np.unique(np.floor(track["time"][known] / 10), return_index=True)
    time, depth_m, pitch_deg = (track[quantity][known[first]] for quantity in ("time", "depth", "pitch"))
    climb_m_s = -np.diff(depth_m) / np.diff(time)
    moving = (np.abs(climb_m_s) > CLIMB_M_S) & (np.abs(np.diff(depth_m)) > 1)
    nose_up_deg = (pitch_deg[1:] * np.sign(climb_m_s))[moving]
    if min((climb_m_s[moving] > 0).sum(), (climb_m_s[moving] < 0).sum()) < ENOUGH:
        return
    if np.mean(nose_up_deg < -TILTED_DEG) > STEADY:
        yield "doubtful_pitch", 'The nose is up in dives. If pitch counts down, give `units = { pitch = "-deg" }`.'
    elif not has_unit and np.abs(pitch_deg).max() <= pi / 2 and np.mean(nose_up_deg > np.radians(TILTED_DEG)) > STEADY:
        yield (
            "doubtful_pitch",
            'The pitch follows the dives, but is under 2°. Give `units = { pitch = "rad" }` or "deg".',
        )
