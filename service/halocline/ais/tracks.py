"""One vessel's AIS positions, and where they put it at any time."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats, wrap_deg
from halocline.events import VesselReport
from halocline.geodesy import EQUATOR_M, KNOT_M_S, degree_m, offset

PRECISE_SD_M = 10.0
"""A ship's GNSS, and a second or so of doubt in the report's time."""
COARSE_SD_M = 150.0
"""Type 27 is cut to a tenth of a minute of arc, 185 m. A position with no GNSS fix behind it is no better."""
PRECISE_FOR_S = 360.0
"""For so long, dead reckoning from a precise fix makes a coarse one needless."""
REPEAT_S = 30.0
"""The same report can come by another receiver so much later."""
TOP_SPEED_M_S = 30.0
"""About 60 knots. A vessel that reports more is believed."""
JUMP_M = 300.0
"""What a coarse fix, or a few seconds of error in a report's time, can add to a step."""

SETTLE_S = 600.0
"""Every fix is kept for so long. After that, only those that add to the track."""
SPARSE_S = 120.0
SPARSE_M = 15.0
"""Of old fixes, one in SPARSE_S stays where dead reckoning comes so close to the rest."""

COURSE_SD_RAD = 0.03
TURN_SD_RAD_S = 0.001
"""Dead reckoning errs by the course, and by a turn that it does not know of: 330 m after five minutes at 12 knots."""
BOAT_TURN_SD_RAD_S = 0.01
"""For class B. Small craft weave, and report only twice a minute."""
DRIFT_M_S = 0.1
UNKNOWN_SPEED_M_S = 5.0
"""How fast the error grows for a vessel that lies still, and for one whose motion is unknown."""


class ReportedPosition(NamedTuple):
    """An unknown speed or course is NaN."""

    time: float
    lat: float
    lon: float
    sog_kn: float
    cog_deg: float
    sd_m: float

    @classmethod
    def of(cls, report: VesselReport) -> "ReportedPosition":
        return cls._make(_numbers(report))

    def step_m(self, other: "ReportedPosition") -> complex:
        """North and east to a fix nearby, on a sphere: good enough for gates."""
        east_deg = wrap_deg(other.lon - self.lon) * math.cos(math.radians(self.lat))
        return complex(other.lat - self.lat, east_deg) * DEGREE_M

    def miss_m(self, other: "ReportedPosition") -> float:
        """How far dead reckoning lands from another fix."""
        run_m = self.sog_kn * KNOT_M_S * (other.time - self.time)
        course = math.radians(self.cog_deg)
        reckoned = 0 if math.isnan(run_m + course) else complex(math.cos(course), math.sin(course)) * run_m
        return abs(self.step_m(other) - reckoned)

    def reaches(self, other: "ReportedPosition") -> bool:
        """Whether one vessel could have made both fixes."""
        speed_m_s = max(TOP_SPEED_M_S, 1.5 * self.sog_kn * KNOT_M_S)
        return abs(self.step_m(other)) <= JUMP_M + speed_m_s * abs(other.time - self.time)


WIDTH = len(ReportedPosition._fields)
DEGREE_M = EQUATOR_M * math.pi / 180


def _numbers(report: VesselReport) -> list[float]:
    sog_kn = math.nan if report.sog_kn is None else report.sog_kn
    cog_deg = math.nan if report.cog_deg is None else report.cog_deg
    return [report.time, report.lat, report.lon, sog_kn, cog_deg, COARSE_SD_M if report.coarse else PRECISE_SD_M]


class VesselTrack:
    """Fixes in order of time, whatever order they came in, at 56 bytes each."""

    __slots__ = ("_thinned", "class_b", "fixes", "mmsi", "times")

    def __init__(self, mmsi: int) -> None:
        self.mmsi = mmsi
        self.class_b = False
        self.times = array("d")
        self.fixes = array("d")
        self._thinned = -math.inf

    def __len__(self) -> int:
        return len(self.times)

    def fix(self, index: int) -> ReportedPosition:
        return ReportedPosition._make(self.fixes[index * WIDTH : (index + 1) * WIDTH])

    def nearest(self, time: float) -> ReportedPosition:
        index = bisect_left(self.times, time, hi=len(self.times) - 1)
        return self.fix(index - 1 if index and time - self.times[index - 1] < self.times[index] - time else index)

    def append(self, report: VesselReport) -> bool:
        """The quick way for the usual report: the newest, precise, and plainly in reach. False for any other."""
        time, lat, lon, _, _, sd_m = self.fixes[-WIDTH:]
        at_most_m = (abs(report.lat - lat) + abs(report.lon - lon)) * DEGREE_M
        if report.coarse or sd_m != PRECISE_SD_M or report.time <= time or (not at_most_m and report.sog_kn):
            return False
        if at_most_m > JUMP_M + TOP_SPEED_M_S * (report.time - time):
            return False
        self.times.append(report.time)
        self.fixes.fromlist(_numbers(report))
        if not 0 <= report.time - self._thinned < SPARSE_S:
            self._thin(report.time)
        return True

    def add(self, fix: ReportedPosition, nearest: ReportedPosition | None) -> None:
        """Puts a fix in its place, unless the nearest one makes it needless."""
        if nearest is not None:
            apart_s = abs(fix.time - nearest.time)
            if nearest.sd_m > fix.sd_m and apart_s < PRECISE_FOR_S:
                self.erase(nearest.time, math.nextafter(nearest.time, math.inf))
            elif (
                apart_s == 0
                or (nearest.sd_m < fix.sd_m and apart_s < PRECISE_FOR_S)
                or (apart_s < REPEAT_S and fix.sog_kn > 1 and fix[1:3] == nearest[1:3])
            ):
                return
        index = bisect_right(self.times, fix.time)
        self.times.insert(index, fix.time)
        self.fixes[index * WIDTH : index * WIDTH] = array("d", fix)
        if not 0 <= fix.time - self._thinned < SPARSE_S:
            self._thin(fix.time)

    def erase(self, start: float, end: float) -> None:
        """Drops the fixes from `start` up to `end`."""
        self._delete(bisect_left(self.times, start), bisect_left(self.times, end))

    def _delete(self, first: int, stop: int) -> None:
        del self.times[first:stop], self.fixes[first * WIDTH : stop * WIDTH]

    def _thin(self, now: float) -> None:
        """Thins the stretch that has just grown old."""
        self._thinned = now
        until = now - SETTLE_S
        self._straighten(bisect_left(self.times, until - SPARSE_S), bisect_right(self.times, until) - 1)

    def _straighten(self, first: int, last: int) -> None:
        """Drops the fixes between two, or tries each half if the vessel has not held its course."""
        if last - first < 2:
            return
        middle = (first + last) // 2
        start = self.fix(first)
        if start.miss_m(self.fix(last)) < SPARSE_M and start.miss_m(self.fix(middle)) < SPARSE_M:
            self._delete(first + 1, last)
        else:
            self._straighten(middle, last)
            self._straighten(first, middle)


class Motion(NamedTuple):
    """Each array has the shape (tracks, times). An unknown speed or course is NaN."""

    lat: Floats
    lon: Floats
    sog_kn: Floats
    cog_deg: Floats
    sd_m: Floats
    age_s: Floats
    """The time to the nearest fix."""


def motion(tracks: Sequence[VesselTrack], times: Floats, horizon: float = math.inf) -> Motion:
    """Cubic Hermite splines between fixes, and dead reckoning beyond them, at rising `times`.

    Fixes after `horizon` are not used. Each track needs one at or before it.
    """
    start = float(times[0])
    end = float(times[-1])
    packed = array("d")
    counts = []
    for track in tracks:
        stop = min(bisect_right(track.times, end) + 1, bisect_right(track.times, horizon))
        first = max(min(bisect_right(track.times, start), stop) - 2, 0)
        packed += track.fixes[first * WIDTH : stop * WIDTH]
        counts.append(stop - first)
    time, lat, lon, sog_kn, cog_deg, sd_m = np.frombuffer(packed).reshape(-1, WIDTH).T
    owner = np.repeat(np.arange(len(tracks)), counts)
    stops = np.cumsum(counts, dtype=int)[:, None]
    firsts = stops - np.array(counts, int)[:, None]

    # Vectors are north + i east. A fix that tells no velocity takes that of the leg which ends at it.
    north_m, east_m = degree_m(lat)
    before = np.maximum(np.arange(len(time)) - 1, firsts[owner, 0])
    leg_m = (lat - lat[before]) * north_m + 1j * wrap_deg(lon - lon[before]) * east_m
    leg_s = time - time[before]
    reported = np.where(sog_kn == 0, 0, sog_kn * KNOT_M_S * np.exp(1j * np.radians(cog_deg)))
    guessed = np.isnan(reported)
    velocity = np.where(guessed, leg_m / np.maximum(leg_s, 1), reported)
    unknown = guessed & (leg_s == 0)

    # Complex numbers sort by their real part first, so one search serves all tracks.
    after = np.searchsorted(owner + 1j * time, np.arange(len(tracks))[:, None] + 1j * times, side="right")
    a = np.maximum(after - 1, firsts)
    b = np.minimum(after, stops - 1)

    # Between fixes a and b, which are T apart, with u = (t - t_a) / T:
    #   p(t) = p_a + v_a (t - t_a) + u² ((3 - 2u) (p_b - p_a) + T ((u - 2) v_a + (u - 1) v_b)).
    # Beyond the ends a = b and u = 0, which leaves dead reckoning.
    since_s = times - time[a]
    span_s = time[b] - time[a]
    u = np.divide(since_s, span_s, out=np.zeros_like(span_s), where=a < b)
    va = np.where(unknown[a], velocity[b], velocity[a])
    vb = velocity[b]
    bend_m = (3 - 2 * u) * leg_m[b] + span_s * ((u - 2) * va + (u - 1) * vb)
    now = va + u * (vb - va)

    age_s = np.minimum(np.abs(since_s), np.abs(times - time[b]))
    speed_m_s = np.abs(now)
    doubt_m_s = np.where(unknown[b], UNKNOWN_SPEED_M_S, DRIFT_M_S + guessed[b] * sd_m[b] / np.maximum(leg_s[b], 1))
    # A vessel that turned on its last leg may turn as fast again.
    turned_rad_s = abs(np.angle(velocity * velocity[before].conj())) / np.maximum(leg_s, REPEAT_S)
    usual_rad_s = np.array([BOAT_TURN_SD_RAD_S if track.class_b else TURN_SD_RAD_S for track in tracks])
    course_sd_rad = COURSE_SD_RAD + np.hypot(usual_rad_s[:, None], turned_rad_s[b]) / 2 * age_s
    growth_m_s = doubt_m_s + speed_m_s * np.minimum(course_sd_rad, 1)
    return Motion(
        *offset(lat[a], lon[a], va * since_s + u * u * bend_m),
        sog_kn=np.where(unknown[b], sog_kn[b], speed_m_s / KNOT_M_S),
        cog_deg=np.where(speed_m_s > 0, (np.angle(now, deg=True) + 360) % 360, np.nan),
        sd_m=np.hypot(sd_m[a] + u * (sd_m[b] - sd_m[a]), growth_m_s * age_s),
        age_s=age_s,
    )
