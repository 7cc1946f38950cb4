"""The raw channels of an array, turned into tracks with a bearing and a sound of their own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.events import Platform
from halocline.passive.beam_output import DEGREES, BeamOutput, observe
from halocline.sonar import beamforming, broadband, covariance, geometry
from halocline.sonar.tracker import BearingTrack, Detections, Tracker

GAIN_MEMORY_S = 10


@dataclass(frozen=True)
class Attitude:
    heading_deg: float = 0.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0


class ArrayInput:
    """Raw channels of an array of any shape."""

    def __init__(self, platform: Platform, rate_hz: int, band_hz: float, numbers: Iterator[int]) -> None:
        self.tracker = Tracker(numbers)
        self._platform, self._rate_hz = platform, rate_hz
        self._elements_m = np.array(platform.elements_m, float)
        self._bands = covariance.bands_for(
            geometry.spacings_m(self._elements_m).max() / platform.sound_speed_m_s, band_hz
        )
        self._aperture = lru_cache(maxsize=1)(self._make_aperture)
        self._tail: Floats = np.zeros((len(self._elements_m), rate_hz // beamforming.FILTERS_PER_S), np.float32)
        self._gain_db = np.zeros(len(self._elements_m))
        self._gain_s = np.zeros(len(self._elements_m))
        self._searched = False
        self._last: Floats = np.empty((0, 3))

    def hear(self, sound: Floats, live: Bools, attitude: Attitude, display: bool) -> BeamOutput:
        """Takes a second of every channel (channels, samples). Only the `live` ones are used."""
        aperture = self._aperture(tuple(live), round(attitude.pitch_deg), round(attitude.roll_deg))
        led = np.concatenate([self._tail, sound], axis=1)
        self._tail = sound[:, -self._tail.shape[1] :]
        matrices = covariance.covariances(covariance.spectrum(sound[live]), self._bands)
        gains = self._gains(np.einsum("bii->bi", matrices).real, live)
        field = broadband.WhitenedCovariance(aperture, matrices * np.outer(gains, gains))

        self.tracker.predict()
        # The search for new sources is half the work, so it rests every other second while all is as expected.
        settled = all(track.number is not None and track.detection is not None for track in self.tracker.tracks)
        self._searched = not (settled and self._searched)
        sources = broadband.detect(field, self._expected(attitude.heading_deg), self._searched)
        self._last = sources.directions
        relative_deg = geometry.bearings_deg(sources.directions)
        mirrors_deg = None
        if aperture.axis_deg is not None:
            mirrors_deg = (attitude.heading_deg + 2 * aperture.axis_deg - relative_deg) % 360
        bearings_deg = (attitude.heading_deg + relative_deg) % 360
        found = Detections(bearings_deg, sources.sd_deg, sources.strength, sources.level_db, mirrors_deg)
        resolution_deg = float(np.degrees(aperture.resolution_rad))
        tracks = self.tracker.update(found, resolution_deg)

        own = sound[:0]
        if tracks:
            directions, level_db, rows = _aim(tracks, sources, aperture, attitude.heading_deg)
            own = beamforming.separate(
                led[live] * gains[:, None],
                self._rate_hz,
                aperture.elements_m,
                self._platform.sound_speed_m_s,
                directions,
                level_db,
            )[rows]
        waterfall_db = None
        if display:
            waterfall_db = np.interp(
                DEGREES, aperture.grid_deg + attitude.heading_deg, field.waterfall_db(), period=360
            )
        biases_deg = [
            resolution_deg / 4 if t.detection is None else float(sources.bias_deg[t.detection]) for t in tracks
        ]
        return BeamOutput(list(map(observe, tracks, biases_deg)), own, resolution_deg, waterfall_db)

    def _make_aperture(self, live: tuple[bool, ...], pitch_deg: int, roll_deg: int) -> broadband.Aperture:
        elements_m = geometry.level(self._elements_m[list(live)], self._platform.mount_deg, pitch_deg, roll_deg)
        return broadband.Aperture(elements_m, self._bands, self._platform.sound_speed_m_s)

    def _gains(self, powers: Floats, live: Bools) -> Floats:
        """Factors that match the live channels, since a plane wave is equally loud on each."""
        level_db = 10 * np.log10(powers + 1e-30)
        over_db = np.median(level_db - level_db.mean(axis=1, keepdims=True), axis=0)
        self._gain_s[live] = np.minimum(self._gain_s[live] + 1, GAIN_MEMORY_S)
        self._gain_db[live] += (over_db - self._gain_db[live]) / self._gain_s[live]
        return (10 ** (-self._gain_db[live] / 20)).astype(np.float32)

    def _expected(self, heading_deg: float) -> Floats:
        """Where the tracks should be: on their predicted bearings, as far from the horizon as they last were."""
        tracks = sorted(self.tracker.tracks, key=lambda track: (track.detection is None, -track.level_db))
        expected = geometry.directions(np.array([track.bearing_deg for track in tracks]) - heading_deg)
        for direction, track in zip(expected, tracks, strict=True):
            if track.detection is not None:
                forward, starboard, down = self._last[track.detection]
                direction *= np.hypot(forward, starboard)
                direction[2] = down
        return expected


def _aim(
    tracks: list[BearingTrack], sources: broadband.Sources, aperture: broadband.Aperture, heading_deg: float
) -> tuple[Floats, Floats, list[int]]:
    """The directions and levels to separate, and each track's row among them.

    A coasting track gets a beam of its own, unless it is too close to another to be nulled against it.
    """
    kept = sorted(
        {*np.flatnonzero(sources.strength >= 1).tolist(), *(t.detection for t in tracks if t.detection is not None)}
    )
    directions, level_db, rows = sources.directions[kept], sources.level_db[kept], []
    for track in tracks:
        if track.detection is not None:
            row = kept.index(track.detection)
        else:
            predicted = geometry.directions(np.array([track.bearing_deg - heading_deg]))
            likeness = aperture.likeness(predicted, directions)[0]
            if likeness.max(initial=0) > broadband.RESOLVED:
                row = int(likeness.argmax())
            else:
                row = len(directions)
                directions, level_db = np.concatenate([directions, predicted]), np.append(level_db, track.level_db - 20)
        rows.append(row)
    return directions, level_db, rows
