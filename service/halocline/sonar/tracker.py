"""Follows bearings from second to second, and keeps each source's number through fades and crossings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from halocline.arrays import Floats, wrap_deg

CONFIRM_HITS = 4
TENTATIVE_MISSES = 2
FADE_S = 20
"""The longest that a track outlives its sound. A younger one coasts for half as long as it was heard."""
SHADOW_S = 90
"""The longest that a track is kept while another, too close to tell apart, takes its sound."""
MIN_SHADOW_HITS = 10
MIXED_SHARE = 0.2
"""A beam in which a neighbour has this share of the power no longer tells of its own source."""
JITTER_DEG = 0.5
"""Scatter from one second to the next that the detector cannot see: the compass, and yaw within the second."""
START_RATE_DEG_S = 2.0
DRIFT_DEG_S2 = 0.015
GATE_SIGMAS = 4.0
LEVEL_SD_DB = 4.0
SIDE_LOG_ODDS = 15.0
"""How much better one side of a line array must have fitted before the other is dropped."""
MAX_SIDE_RATE_DEG_S = 0.7
"""A source seldom moves faster than this, while its mirror image swings at twice the platform's rate of turn."""


@dataclass(frozen=True)
class Detections:
    bearings_deg: Floats
    sd_deg: Floats
    strength: Floats
    """1 or more starts or confirms a track. Less only keeps one."""
    level_db: Floats
    mirrors_deg: Floats | None = None
    """From a line array: the other bearing that fits each."""


@dataclass(slots=True)
class BearingFilter:
    """A Kalman filter on bearing and bearing rate, in steps of a second."""

    bearing_deg: float
    variance: float
    rate_deg_s: float = 0.0
    covariance: float = 0.0
    rate_variance: float = START_RATE_DEG_S**2
    misfit: float = 0.0

    def predict(self) -> None:
        # A straight pass turns its bearing with an acceleration of up to 1.3 times the rate squared, in radians.
        noise = (DRIFT_DEG_S2 + 1.3 * math.radians(min(self.rate_deg_s**2, 400))) ** 2
        self.bearing_deg = (self.bearing_deg + self.rate_deg_s) % 360
        self.variance += 2 * self.covariance + self.rate_variance + noise / 3
        self.covariance += self.rate_variance + noise / 2
        self.rate_variance += noise

    def correct(self, error_deg: float, noise: float) -> None:
        spread = self.variance + noise
        surprise = error_deg**2 / spread
        if surprise > 9:  # a manoeuvre: trust the past less
            self.variance, self.covariance = self.variance * surprise / 4, self.covariance * surprise / 4
            self.rate_variance *= surprise / 4
        gain, rate_gain = self.variance / (self.variance + noise), self.covariance / (self.variance + noise)
        self.bearing_deg = (self.bearing_deg + gain * error_deg) % 360
        self.rate_deg_s += rate_gain * error_deg
        self.rate_variance -= rate_gain * self.covariance
        self.variance, self.covariance = (1 - gain) * self.variance, (1 - gain) * self.covariance
        self.misfit += (min(surprise, 16) + min((self.rate_deg_s / MAX_SIDE_RATE_DEG_S) ** 2, 4)) / 2


@dataclass(slots=True)
class BearingTrack:
    paths: list[BearingFilter]
    """The likelier first. There are two while a line array cannot tell left from right."""
    level_db: float
    detection: int | None
    """This second's, by its index."""
    number: int | None = None
    """Given once the track is confirmed."""
    hits: int = 1
    missed_s: int = 0
    shadowed_s: int = 0
    mixed: bool = False
    """Its beam holds another track's sound too."""

    @property
    def bearing_deg(self) -> float:
        return self.paths[0].bearing_deg

    @property
    def ended(self) -> bool:
        if self.number is None:
            return self.missed_s >= TENTATIVE_MISSES
        return self.missed_s > min(self.hits / 2, FADE_S) or self.shadowed_s > SHADOW_S


@dataclass
class Tracker:
    numbers: Iterator[int]
    tracks: list[BearingTrack] = field(default_factory=list)
    """Oldest first."""

    def predict(self) -> None:
        for track in self.tracks:
            for path in track.paths:
                path.predict()

    def turn(self, angle_deg: float) -> None:
        """The frame of the bearings has shifted, as when a heading first arrives."""
        for track in self.tracks:
            for path in track.paths:
                path.bearing_deg = (path.bearing_deg + angle_deg) % 360

    def update(self, found: Detections, resolution_deg: float) -> list[BearingTrack]:
        """Takes the detections of the second last predicted. Returns the confirmed tracks."""
        sides = np.stack([found.bearings_deg, found.bearings_deg if found.mirrors_deg is None else found.mirrors_deg])
        noise = np.square(found.sd_deg) + JITTER_DEG**2
        free = set(range(len(noise)))
        if self.tracks and free:
            free -= self._associate(found, sides, noise, resolution_deg)
        else:
            for track in self.tracks:
                track.detection, track.mixed = None, False
                track.missed_s += 1

        self.tracks = [track for track in self.tracks if not track.ended]
        for index in sorted(free):
            if found.strength[index] >= 1:
                starts = sides[: 1 if found.mirrors_deg is None else 2, index].tolist()
                paths = [BearingFilter(bearing, float(noise[index])) for bearing in starts]
                self.tracks.append(BearingTrack(paths, float(found.level_db[index]), index))
        for track in self.tracks:
            if track.number is None and track.hits >= CONFIRM_HITS:
                track.number = next(self.numbers)
        return [track for track in self.tracks if track.number is not None]

    def _associate(self, found: Detections, sides: Floats, noise: Floats, resolution_deg: float) -> set[int]:
        """Gives each track its detection, or lets it coast. Returns the detections that were taken."""
        ends = [(track.paths[0], track.paths[-1]) for track in self.tracks]
        predicted = np.array([[path.bearing_deg for path in pair] for pair in ends])
        spread = np.array([[path.variance for path in pair] for pair in ends])[..., None] + noise
        errors = wrap_deg(sides[:, None, None] - predicted[..., None])
        errors = np.where(abs(errors[0]) <= abs(errors[1]), *errors)  # (tracks, paths, detections)

        rates = np.array([abs(track.paths[0].rate_deg_s) for track in self.tracks])
        misfit = np.square(errors) / spread
        inside = (misfit < GATE_SIGMAS**2) | (abs(errors) < resolution_deg / 2 + 1.5 * rates[:, None, None])
        cost = np.where(inside, np.minimum(misfit, 25) + np.log(spread), np.inf).min(axis=1)
        levels_db = np.array([track.level_db for track in self.tracks])
        cost += np.minimum(np.square((found.level_db - levels_db[:, None]) / LEVEL_SD_DB), 36)
        cost[[track.number is None for track in self.tracks]] += 100  # confirmed tracks choose first
        chosen = _cheapest_pairs(cost)

        owners = set(chosen.values())
        apart_deg = abs(errors).min(axis=1)
        # A neighbour that is hardly resolved pulls a bearing towards itself, the more so the louder it is.
        near = (apart_deg < resolution_deg) & [[track.hits >= MIN_SHADOW_HITS] for track in self.tracks]
        near[list(chosen), list(chosen.values())] = False
        shares = np.minimum(10 ** ((levels_db[:, None] - found.level_db) / 10), 1) * near
        pull = np.square(resolution_deg * shares.max(axis=0))
        for row, track in enumerate(self.tracks):
            track.detection = chosen.get(row)
            track.mixed = track.detection is not None and bool(shares[:, track.detection].max() > MIXED_SHARE)
            if track.detection is None and near[row, list(owners)].any():
                track.shadowed_s += 1
            elif track.detection is None:
                track.missed_s += 1

        for row, index in chosen.items():
            track = self.tracks[row]
            for path, error_deg in zip(track.paths, errors[row, :, index].tolist(), strict=False):
                path.correct(error_deg, float(noise[index] + pull[index]))
            _choose_side(track, sides[:, index] if found.mirrors_deg is not None else None, resolution_deg)
            if track.number is None and found.strength[index] < 1:
                track.missed_s += 1
                continue
            track.hits, track.missed_s, track.shadowed_s = track.hits + 1, 0, 0
            if not track.mixed:
                track.level_db += 0.2 * (float(found.level_db[index]) - track.level_db)
        return owners


def _cheapest_pairs(cost: Floats) -> dict[int, int]:
    """Pairs rows with columns one to one, cheapest first, leaving out infinite costs."""
    rows, columns = np.nonzero(np.isfinite(cost))
    order = np.argsort(cost[rows, columns], kind="stable")
    pairs: dict[int, int] = {}
    taken = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return pairs


def _choose_side(track: BearingTrack, sides_deg: Floats | None, resolution_deg: float) -> None:
    """Drops the mirror image once a turn has shown it up, and takes it back where the two sides meet."""
    first, last = track.paths[0], track.paths[-1]
    if sides_deg is None or abs(last.misfit - first.misfit) > SIDE_LOG_ODDS:
        track.paths = [first if first.misfit <= last.misfit else last]
    elif first is last and abs(wrap_deg(float(sides_deg[0] - sides_deg[1]))) < 2 * resolution_deg:
        other_deg = max(sides_deg.tolist(), key=lambda side: abs(wrap_deg(side - first.bearing_deg)))
        track.paths.append(BearingFilter(other_deg, first.variance, misfit=first.misfit))
