"""Follows bearings from second to second, and keeps each source's number through fades and crossings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats, wrap_deg
from halocline.sonar import clutter
from halocline.sonar.assignment import best_pairs
from halocline.sonar.bearing_filter import BearingFilter

CONFIRM_HITS = 4
CONFIRM_SCORE = 4.0
"""A track's score is the sum of its strengths, each less PAR. So a strong source is confirmed in a few seconds, and
one at the threshold only after a long time. A track ends when its score falls below zero."""
PAR = 0.95
MOST_STRENGTH = 2.5
MOST_SCORE = 8.0
MISS = 0.4
"""What a second of silence costs a track that is not yet established. A whale's outlasts the pauses in its calls."""
CLUTTER_MEMORY_S = 10
CONTINUUM_MEMORY_S = 6
"""Of a track's running means."""
BROADBAND_SHARE = 0.3
"""A track that has had broadband detections in less than this share of its last seconds is a narrowband one."""
SECTOR_SD_DEG = 5.0
"""How far the middle of a sector wanders."""
FADE_S = 20
"""The longest that a track outlives its sound. A younger one coasts for half as long as it was heard, and twice its
longest pause so far."""
SHADOW_S = 90
"""The longest that a track is kept while another, too close to tell apart, takes its sound."""
MIN_SHADOW_HITS = 10
APART_RESOLUTIONS = 2.0
DUPLICATE_S = 3
"""Two tracks that have never been so far apart may be on one source. One ends when only the other is heard so long."""
MIXED_SHARE = 0.2
"""A beam in which a neighbour has this share of the power no longer tells of its own source."""
JITTER_DEG = 0.3
"""Scatter from one second to the next that the detector cannot see, as from yaw within the second."""
GATE_SIGMAS = 4.0
GATE_S = 1.5
"""The gate is also as wide as the track moves in this time, and half the resolution."""
LEVEL_SD_DB = 4.0
LEVEL_MEMORY_S = 5
MOST_NIS = 16.0
"""No one measurement counts for more than this against a pairing or a side."""
TENTATIVE_COST = 100.0
"""Added for a track that is not confirmed, so that confirmed tracks choose first."""
UNPAIRED_COST = 200.0
SIDE_LOG_ODDS = 15.0
"""How much better one side of a line array must have fitted before the other is dropped."""
RATE_KEPT = 0.97
RATE_GAIN = 0.04
"""Of the rate of a track that its lines hold: the share that lasts a second, and that of its step which is added."""
MAX_SIDE_RATE_DEG_S = 0.7
"""A source seldom moves faster than this, while its mirror image swings at twice the platform's rate of turn."""


@dataclass(frozen=True)
class Detections:
    bearings_deg: Floats
    """From the bow."""
    sd_deg: Floats
    strength: Floats
    """1 or more starts or confirms a track. Less only keeps one."""
    level_db: Floats
    mirrors_deg: Floats | None = None
    """From a line array: the other bearing that fits each."""
    elevations_deg: Floats | None = None
    noise: Bools | None = None
    """Which are noise with a bearing, such as a wide sector. They are tracked, but are no contacts."""
    undecided: Bools | None = None
    """Which may yet turn out to be noise. They make no new contact."""
    clutter: Floats | None = None
    """Around each, from 0 to 1."""


class LineBearing(NamedTuple):
    """Where a source's lines put it. The bearings are true, and are already smoothed over time."""

    sides_deg: tuple[float, ...]
    lobes_deg: tuple[float, ...]
    sd_deg: float
    frequency_hz: float
    """Of the strongest line."""


@dataclass(slots=True)
class Side:
    """One hypothesis of a track's bearing."""

    row: int
    """In the tracker's filter."""
    cost: float = 0.0
    """Its negative log likelihood so far."""


@dataclass(slots=True, eq=False)
class BearingTrack:
    sides: list[Side]
    """The likelier first. There are two while a line array cannot tell left from right."""
    level_db: float
    """NaN until it has had a broadband detection."""
    detection: int | None
    """This second's, by its index."""
    score: float
    hits: int = 1
    missed_s: int = 0
    longest_pause_s: int = 0
    shadowed_s: int = 0
    established: bool = False
    number: int | None = None
    """Given once the track is established, unless it is noise."""
    noise: bool = False
    undecided: bool = False
    clutter: float = 0.0
    """The running mean of that around its detections."""
    contact_score: float = 0.0
    """As `score`, but against the threshold that its clutter calls for."""
    neighbours: list["BearingTrack"] = field(default_factory=list, repr=False)
    """Those from which it has never been apart."""
    mixed: bool = False
    """Its beam holds another track's sound too."""
    elevation_deg: float | None = None
    """As last detected."""
    by_lines: LineBearing | None = None
    """Set in a second in which it has no detection."""
    continuum: float = 1.0
    """The share of its last seconds in which it was heard by a broadband detection, and not by its lines alone."""
    located: bool = False
    """Broadband detections have borne out its bearing, which therefore lies on no false lobe."""
    lobes_deg: tuple[float, ...] = ()
    """Other true bearings that its lines fit."""

    @property
    def row(self) -> int:
        return self.sides[0].row

    @property
    def broadband(self) -> bool:
        return self.continuum > BROADBAND_SHARE

    @property
    def new(self) -> bool:
        return self.hits == 1 and self.detection is not None

    @property
    def heard(self) -> bool:
        """As a contact, in this second."""
        return self.number is not None and self.detection is not None

    def hit(self, strength: float, level_db: float) -> None:
        self.score = min(self.score + min(strength, MOST_STRENGTH) - PAR, MOST_SCORE)
        self.hits += 1
        self.longest_pause_s = max(self.longest_pause_s, self.missed_s)
        self.missed_s = self.shadowed_s = 0
        self.continuum += (1 - self.continuum) / CONTINUUM_MEMORY_S
        self.located |= self.broadband and self.hits >= MIN_SHADOW_HITS
        self.lobes_deg = () if self.broadband else self.lobes_deg
        if math.isnan(self.level_db):
            self.level_db = level_db
        if not self.mixed:
            self.level_db += (level_db - self.level_db) / LEVEL_MEMORY_S

    def weigh(self, strength: float, clutter_level: float) -> None:
        """Takes a detection into `contact_score`."""
        self.clutter += (clutter_level - self.clutter) / min(self.hits, CLUTTER_MEMORY_S)
        strength /= clutter.factor(self.clutter)
        score = self.contact_score + min(strength, MOST_STRENGTH) - PAR
        self.contact_score = min(max(score, -CONFIRM_SCORE), MOST_SCORE)

    def miss(self) -> None:
        self.missed_s += 1
        if not self.established:
            self.score -= MISS

    @property
    def ended(self) -> bool:
        if self.score < 0 or not self.established:
            return self.score < 0
        if self.missed_s + self.shadowed_s >= DUPLICATE_S and any(each.heard for each in self.neighbours):
            return True
        return self.missed_s > min(self.hits / 2 + 2 * self.longest_pause_s, FADE_S) or self.shadowed_s > SHADOW_S


@dataclass
class Tracker:
    numbers: Iterator[int]
    tracks: list[BearingTrack] = field(default_factory=list)
    """Oldest first."""
    filter: BearingFilter = field(default_factory=BearingFilter)

    def relative_deg(self, tracks: list[BearingTrack]) -> Floats:
        """Where tracks are expected, from the bow."""
        return self.filter.bearings_deg[[track.row for track in tracks]] - self.filter.heading_deg

    def drop(self, tracks: list[BearingTrack]) -> None:
        self.tracks = [track for track in self.tracks if track not in tracks]

    def update(self, found: Detections, resolution_deg: float, offset_deg: float = 0.0) -> list[BearingTrack]:
        """Takes the detections of the second last predicted, and returns the confirmed tracks.

        `offset_deg` is how far all sources together seem to lie from where they were expected.
        """
        sides_deg = np.stack([found.bearings_deg] + ([] if found.mirrors_deg is None else [found.mirrors_deg]))
        noise = np.zeros(len(found.sd_deg), bool) if found.noise is None else found.noise
        variance = np.square(found.sd_deg) + JITTER_DEG**2 + SECTOR_SD_DEG**2 * noise
        free = set(range(len(variance)))
        if self.tracks and free:
            free -= self._associate(found, sides_deg, variance, noise, resolution_deg, offset_deg)
        else:
            for track in self.tracks:
                track.detection = None
                track.mixed = False
                track.miss()

        self.filter.observe_compass()
        self.tracks = [track for track in self.tracks if not track.ended]
        for index in sorted(free):
            if found.strength[index] >= 1:
                sides = [self._side(side_deg, float(variance[index])) for side_deg in sides_deg[:, index].tolist()]
                score = min(float(found.strength[index]), MOST_STRENGTH) - PAR
                self.tracks.append(BearingTrack(sides, float(found.level_db[index]), index, score))
        for track in self.tracks:
            track.by_lines = None
            if track.detection is not None:
                track.noise = bool(noise[track.detection])
                track.elevation_deg = _at(found.elevations_deg, track.detection)
                track.undecided = found.undecided is not None and bool(found.undecided[track.detection])
                track.weigh(float(found.strength[track.detection]), _at(found.clutter, track.detection) or 0.0)
            self._number(track)
        self._renumber_rows()
        self._note_neighbours(APART_RESOLUTIONS * resolution_deg)
        return [track for track in self.tracks if track.number is not None]

    def start(self, by_lines: LineBearing) -> BearingTrack:
        """A contact that is heard by its lines alone."""
        track = BearingTrack([], math.nan, None, 0)
        self.tracks.append(track)
        self.confirm(track)
        self.hold(track, by_lines)
        return track

    def confirm(self, track: BearingTrack) -> None:
        """Makes or keeps it a contact on the evidence of its lines, however faint its continuum."""
        if not track.established and track.detection is None:
            track.continuum = 0
        track.established = True
        track.score = track.contact_score = MOST_SCORE
        track.number = track.number or next(self.numbers)

    def hold(self, track: BearingTrack, by_lines: LineBearing) -> None:
        """Puts a track that has no detection where its lines are."""
        state = self.filter
        before = [side.row for side in track.sides]
        track.sides = [self._side(side_deg - state.heading_deg, by_lines.sd_deg**2) for side_deg in by_lines.sides_deg]
        for side, row in product(track.sides, before):
            step_deg = wrap_deg(float(state.bearings_deg[side.row] - state.bearings_deg[row]))
            if abs(step_deg) < GATE_SIGMAS * by_lines.sd_deg:  # and else it has jumped to another lobe
                state.rates_deg_s[side.row] = RATE_KEPT * state.rates_deg_s[row] + RATE_GAIN * step_deg
        self._renumber_rows()
        track.by_lines = by_lines
        track.lobes_deg = by_lines.lobes_deg
        track.continuum -= track.continuum / CONTINUUM_MEMORY_S
        track.hits += 1
        track.missed_s = track.shadowed_s = 0

    def _number(self, track: BearingTrack) -> None:
        track.established |= track.hits >= CONFIRM_HITS and track.score >= CONFIRM_SCORE
        if track.noise or track.contact_score < 0:
            track.number = None
        elif track.established and track.contact_score >= CONFIRM_SCORE and not track.undecided:
            track.number = track.number or next(self.numbers)

    def _note_neighbours(self, apart_deg: float) -> None:
        bearings_deg = self.relative_deg(self.tracks)
        for track, near in zip(
            self.tracks, abs(wrap_deg(bearings_deg - bearings_deg[:, None])) < apart_deg, strict=True
        ):
            others = [other for other in compress(self.tracks, near) if other is not track]
            track.neighbours = [other for other in others if other in track.neighbours or track.new or other.new]

    def _side(self, relative_deg: float, variance: float, cost: float = 0.0) -> Side:
        self.filter.add(relative_deg, variance)
        return Side(len(self.filter.variances) - 1, cost)

    def _renumber_rows(self) -> None:
        sides = [side for track in self.tracks for side in track.sides]
        rows = [side.row for side in sides]
        if rows == list(range(len(self.filter.variances))):
            return
        self.filter.keep(np.array(rows, int))
        for row, side in enumerate(sides):
            side.row = row

    def _associate(
        self,
        found: Detections,
        sides_deg: Floats,
        variance: Floats,
        noise: Bools,
        resolution_deg: float,
        offset_deg: float,
    ) -> set[int]:
        """Gives each track its detection, or lets it coast. Returns the detections that were taken."""
        rows = np.array([(track.sides[0].row, track.sides[-1].row) for track in self.tracks])
        expected_deg = self.filter.bearings_deg[rows] - self.filter.heading_deg
        errors_deg = wrap_deg(sides_deg[:, None, None] - expected_deg[..., None] - offset_deg)
        nearer = abs(errors_deg).argmin(axis=0)  # this and the next: (tracks, sides, detections)
        apart_deg = abs(errors_deg).min(axis=0)
        spread = self.filter.relative_variances[rows][..., None] + variance
        nis = np.square(apart_deg) / spread
        reach_deg = resolution_deg / 2 + GATE_S * abs(self.filter.rates_deg_s[rows])[..., None]
        gated = (nis < GATE_SIGMAS**2) | (apart_deg < reach_deg)

        levels_db = np.array([track.level_db for track in self.tracks])
        cost = np.where(gated, np.minimum(nis, MOST_NIS) + np.log(spread), np.inf).min(axis=1)
        cost += np.fmin(np.square((found.level_db - levels_db[:, None]) / LEVEL_SD_DB), MOST_NIS)
        cost[[not track.established for track in self.tracks]] += TENTATIVE_COST
        cost += MOST_NIS * (noise != [[track.noise] for track in self.tracks])
        gains = {
            (int(row), int(index)): UNPAIRED_COST - cost[row, index] for row, index in np.argwhere(cost < UNPAIRED_COST)
        }
        chosen = best_pairs(gains)

        # A neighbour that is hardly resolved pulls a bearing towards itself, the more so the louder it is.
        near = (apart_deg.min(axis=1) < resolution_deg) & [
            [track.hits >= MIN_SHADOW_HITS and track.number is not None] for track in self.tracks
        ]
        near &= ~noise
        near[list(chosen), list(chosen.values())] = False
        shares = np.fmax(np.minimum(10 ** ((levels_db[:, None] - found.level_db) / 10), 1), 0) * near
        variance = variance + np.square(resolution_deg * shares.max(axis=0))
        for row, track in enumerate(self.tracks):
            track.detection = chosen.get(row)
            track.mixed = track.detection is not None and bool(shares[:, track.detection].max() > MIXED_SHARE)
            if track.detection is None and near[row, list(chosen.values())].any():
                track.shadowed_s += 1
            elif track.detection is None:
                track.miss()

        if len(sides_deg) == 1:  # a line's bearings may be mirrored, and then turn the other way
            sure = {row: index for row, index in chosen.items() if self.tracks[row].number is not None}
            self.filter.doubt_heading(errors_deg[0, list(sure), 0, list(sure.values())] + offset_deg)

        # The surest tracks go first, and so settle the heading for the rest.
        for row in sorted(chosen, key=lambda row: cost[row, chosen[row]]):
            track, index = self.tracks[row], chosen[row]
            alone = track.number is None or len(track.sides) > 1
            taken = nearer[row, :, index]
            for side, nearest in zip(track.sides, taken, strict=False):
                side_nis = self.filter.observe(side.row, sides_deg[nearest, index], variance[index], alone)
                haste = (self.filter.rates_deg_s[side.row] / MAX_SIDE_RATE_DEG_S) ** 2
                side.cost += (min(side_nis, MOST_NIS) + min(haste, MOST_NIS / 4)) / 2
            self._choose_side(track, sides_deg[:, index], variance[index], resolution_deg, taken[0] == taken[1])
            track.hit(float(found.strength[index]), float(found.level_db[index]))
        return set(chosen.values())

    def _choose_side(
        self, track: BearingTrack, sides_deg: Floats, variance: float, resolution_deg: float, together: bool
    ) -> None:
        """Drops the mirror image once a turn has shown it up, and takes it back where the two sides meet.

        `together` says that the track's sides took the same bearing. Two that stayed so could never be told apart,
        so the less likely one goes back to the mirror image.
        """
        track.sides.sort(key=lambda side: side.cost)
        first, last = track.sides[0], track.sides[-1]
        if len(sides_deg) == 1 or last.cost - first.cost > SIDE_LOG_ODDS:
            track.sides = [first]
            return
        at_endfire = abs(wrap_deg(sides_deg[0] - sides_deg[1])) < 2 * _endfire_deg(resolution_deg)
        if together and (at_endfire or first is not last):
            other_deg = sides_deg[abs(wrap_deg(sides_deg - self.relative_deg([track]))).argmax()]
            track.sides = [first, self._side(other_deg, variance, last.cost)]


def _endfire_deg(resolution_deg: float) -> float:
    """How far from its axis a line's two sides are one. There it measures 1 - θ² / 2, so θ = √(2 × resolution)."""
    return float(np.degrees(np.sqrt(2 * np.radians(resolution_deg))))


def _at(values: Floats | None, index: int) -> float | None:
    return None if values is None else float(values[index])
