"""The raw channels of an array, turned into tracks with a bearing and a sound of their own."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from halocline.arrays import Floats, wrap_deg
from halocline.events import Platform
from halocline.passive import array_noise
from halocline.passive.array_beams import ArrayBeams
from halocline.passive.array_depths import ArrayDepths
from halocline.passive.array_lines import ArrayLines
from halocline.passive.beam_output import DEGREES, BeamOutput, observe
from halocline.passive.input import Second
from halocline.sonar import broadband, clutter, covariance, geometry, levels, subarray
from halocline.sonar.aperture import Aperture
from halocline.sonar.array_model import ArrayModel, Measured
from halocline.sonar.frames import Frames
from halocline.sonar.machine_search import HullLock
from halocline.sonar.own_noise import Machine
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import Source, bearings_deg
from halocline.sonar.tracker import BearingTrack, Detections, Tracker

TURN_SIGMAS = 3.5
MAX_TURN_STEPS = 20
"""The platform's turn is looked for this far from what was expected, in steps of at most half the resolution."""
TURN_LOG_ODDS_DB = 10.0
"""What a decibel more in the sources' beams counts for against the expected turn."""
MAX_SWEEP_DEG = 20.0
"""A longer step in one second is an error of the prediction, and no turn."""
KEPT_MODELS = 3
"""For so many sets of live channels, so that a loose contact does not undo what has been learnt."""
CALIBRATION = 0.1
"""No bearing is known better than this share of the resolution, however loud its source."""
COASTING = 0.25
"""The same, for a track that coasts."""
CONE_DEG = 0.6
MOST_CONE_DEG = 7.5
"""A line measures a cone, so elevation passes for bearing: by about this at 45° from its axis, and this along it."""
LEAST_MACHINE = 0.1
"""A source is taken for a machine by its direction alone only if it has this much, in a quarter of the bands."""
UNRANGED_LENGTHS = 4
UNRANGED_M = 2.0
"""A machine that is known by its direction alone is put this far away at first."""
LEAST_CONTINUUM = 0.1
"""A track with less is left out of the fit, until the search finds a source on its bearing."""
LEAST_SEA = 0.001
"""Under a source that is louder still, the fit cannot measure the sea."""
LEAST_POWER = 0.01
"""Of a source in one band, for its level."""


class ArrayInput:
    """Raw channels of an array of any shape."""

    def __init__(self, platform: Platform, rate_hz: int, band_hz: float, numbers: Iterator[int]) -> None:
        self.tracker = Tracker(numbers)
        self._sound_speed_m_s = platform.sound_speed_m_s
        self._elements_m = np.array(platform.elements_m, float)
        crossing_s = geometry.spacings_m(self._elements_m).max() / platform.sound_speed_m_s
        self._thinned = lru_cache(maxsize=1)(lambda live: subarray.thinned(self._elements_m, np.array(live)))
        self._live = tuple(self._thinned((True,) * len(self._elements_m)).tolist())
        self._bands = covariance.bands_for(crossing_s, band_hz, sum(self._live))
        self._aperture = lru_cache(maxsize=1)(self._make_aperture)
        self._depths = ArrayDepths()
        self._machines_m = np.array(platform.machines_m, float).reshape(-1, 3)
        self._rate_hz = rate_hz
        self._band_hz = band_hz
        self._learnt_for = lru_cache(maxsize=KEPT_MODELS)(self._make_learnt)
        self._model, self.lines = self._learnt_for(self._live)
        self._beams = ArrayBeams(rate_hz, self._model)
        self._sources: dict[BearingTrack, Source] = {}
        self._locks: dict[BearingTrack, HullLock] = {}
        self._searched = False

    def process(self, second: Second) -> BeamOutput:
        second = replace(second, live=self._thinned(tuple(second.live.tolist())))
        self._use_channels(tuple(second.live.tolist()))
        tracker, model = self.tracker, self._model
        aperture = self._aperture(self._live, round(second.pitch_deg), round(second.roll_deg))
        measured = model.measure(covariance.snapshots(covariance.spectrum(second.sound[second.live]), self._bands))
        fit = self._track(second, measured, aperture)

        if measured.snapshots.any():  # digital silence teaches nothing
            model.learn(measured, fit)
            machine = model.find_near_machine(fit, self._searched) or self._machine_on_hull(second)
            if machine and model.add(machine):
                self._searched = True  # so the search rests until the machine's wavefront has been learnt once

        channels = second.frames(np.flatnonzero(second.live))
        self._track_lines(second, channels, aperture)

        contacts = [track for track in tracker.tracks if track.number is not None]
        noises = [self._sources[track] for track in tracker.tracks if track.established and track.number is None]
        heading_deg = tracker.filter.heading_deg
        waterfall_db = None
        if second.display:
            waterfall_db = model.mvdr_db(measured, aperture.steering(geometry.directions(DEGREES - heading_deg)))
            waterfall_db -= np.quantile(waterfall_db, 0.25)
        heard = {track: self._sources[track] for track in contacts}
        beams = self._beams.form(channels, heard, noises, fit)
        observations = [observe(tracker, each, self._bias_deg(each, aperture), second.heading.known) for each in heard]
        self._depths.update(second, heard, measured, model.gains, fit)
        for track, observation in zip(contacts, observations, strict=True):
            observation.geometry = self._depths.of(track, second.end)
            if track.detection is not None and not observation.narrowband:
                observation.snr_db = _snr_db(heard[track], fit)
        return BeamOutput(
            observations=observations,
            frames=beams,
            sound=self._beams.sound(second, contacts, beams),
            resolution_deg=aperture.resolution_deg,
            waterfall_db=waterfall_db,
            heading_deg=heading_deg,
            noise=array_noise.report(second, heading_deg, model.machines, noises, fit),
            lines=self.lines.heard(contacts),
            foreign=self.lines.foreign(contacts),
            machines=[each for each in model.machines if each.running],
        )

    def _make_aperture(self, live: tuple[bool, ...], pitch_deg: int, roll_deg: int) -> Aperture:
        return self._learnt_for(live)[0].hull.tilted(pitch_deg, roll_deg)

    def _make_learnt(self, live: tuple[bool, ...]) -> tuple[ArrayModel, ArrayLines]:
        elements_m = self._elements_m[list(live)]
        centre_m = elements_m.mean(axis=0)
        hull = Aperture(elements_m - centre_m, self._bands, self._sound_speed_m_s)
        model = ArrayModel(hull, self._machines_m - centre_m)
        return model, ArrayLines(self._band_hz, model)

    def _use_channels(self, live: tuple[bool, ...]) -> None:
        """With other channels it is another array. The tracks go on, but it has a model of its own."""
        if live == self._live:
            return
        self._live = live
        self._model, self.lines = self._learnt_for(live)
        self._beams = ArrayBeams(self._rate_hz, self._model)
        rays, leads_m = self._model.hull.rays, np.zeros(sum(live))
        for track, source in self._sources.items():
            self._sources[track] = replace(source, shape=rays.around(source.shape.strongest_deg), leads_m=leads_m)

    def _track(self, second: Second, measured: Measured, aperture: Aperture) -> FieldFit:
        """Detects this second's sources, and gives each track its own."""
        tracker = self.tracker
        before_deg = second.heading.deg if second.heading.returned else tracker.filter.heading_deg
        second.predict(tracker)
        offset_deg = self._offset_deg(measured, aperture)
        sweep_deg = abs(wrap_deg(tracker.filter.heading_deg - offset_deg - before_deg))
        # The search for new sources rests every other second, unless one has just been found or a contact is missed.
        missed = any(track.missed_s == 1 and track.number is not None for track in tracker.tracks)
        settled = not missed and not any(track.new for track in tracker.tracks)
        self._searched = not (settled and self._searched)
        expected = broadband.distinct(aperture, self._expected(offset_deg, aperture))
        fit = self._model.fit(measured, aperture, expected, self.lines.bands_with_lines())
        best = broadband.detect(fit, self._searched, sweep_deg)

        shares = zip(
            self._model.echo_shares(measured, best.fit), self._model.snap_shares(measured, best.fit), strict=True
        )
        sources = [source.with_shares(*its) for source, its in zip(best.carried_on(), shares, strict=True)]
        tracker.update(_detections(best, sources, measured, self._model.machines), aperture.resolution_deg, offset_deg)
        self._sources = {
            track: replace(self._sources[track], bearing_deg=bearing_deg)
            if track.detection is None
            else sources[track.detection]
            for track, bearing_deg in zip(tracker.tracks, tracker.relative_deg(tracker.tracks).tolist(), strict=True)
        }
        return best.fit

    def _track_lines(self, second: Second, channels: Frames, aperture: Aperture) -> None:
        tracker = self.tracker
        noises = {track: self._sources[track] for track in tracker.tracks if track.noise}
        self.lines.process(second, channels, aperture, tracker, noises)
        held = [track for track in tracker.tracks if track.by_lines]
        for track, bearing_deg in zip(held, tracker.relative_deg(held).tolist(), strict=True):
            source = self._sources[track] if track.continuum > LEAST_CONTINUUM else _plane_wave(aperture)
            self._sources[track] = replace(source, bearing_deg=bearing_deg)

    def _offset_deg(self, measured: Measured, aperture: Aperture) -> float:
        """How far all sources together lie from their predicted bearings, since the heading is uncertain."""
        heard = [track for track in self.tracker.tracks if track.detection is not None]
        sd_deg = min(self.tracker.filter.relative_variances[[track.row for track in heard]], default=0) ** 0.5
        if sd_deg < broadband.SETTLED * aperture.resolution_deg:
            return 0.0
        step_deg = min(aperture.resolution_deg / 2, 2 * sd_deg)
        steps = min(int(TURN_SIGMAS * sd_deg / step_deg), MAX_TURN_STEPS)
        offsets_deg = step_deg * np.arange(-steps, steps + 1)
        elevations_deg = np.array([self._sources[track].shape.strongest_deg for track in heard])
        towards = geometry.directions(self.tracker.relative_deg(heard) + offsets_deg[:, None], elevations_deg)
        power_db = self._model.mvdr_db(measured, aperture.steering(towards.reshape(-1, 3))).reshape(-1, len(heard))
        log_odds = TURN_LOG_ODDS_DB * power_db.sum(axis=1) - np.square(offsets_deg / sd_deg) / 2
        peak = int(log_odds.argmax())
        if abs(peak - steps) == steps:
            return float(offsets_deg[peak])
        before, top, after = log_odds[peak - 1 : peak + 2]  # a parabola through these has the peak between the steps
        return float(offsets_deg[peak] + step_deg * (after - before) / (2 * (2 * top - before - after)))

    def _expected(self, offset_deg: float, aperture: Aperture) -> list[Source]:
        """Each track's source on its predicted bearing, the surest first."""
        tracks = sorted(
            (track for track in self.tracker.tracks if track.continuum > LEAST_CONTINUUM),
            key=lambda each: (each.detection is None, not each.established, -each.level_db),
        )
        expected = []
        for track, bearing_deg in zip(tracks, (self.tracker.relative_deg(tracks) + offset_deg).tolist(), strict=True):
            source = self._sources[track]
            sides_deg = [bearing_deg] + ([] if aperture.axis_deg is None else [2 * aperture.axis_deg - bearing_deg])
            sweep_deg = min(MAX_SWEEP_DEG, *(abs(wrap_deg(side_deg - source.bearing_deg)) for side_deg in sides_deg))
            expected.append(replace(source, bearing_deg=bearing_deg, sweep_deg=sweep_deg))
        return expected

    def _machine_on_hull(self, second: Second) -> Machine | None:
        """Ends a track whose source has shown that it is fixed to the hull, and gives that as a machine."""
        hull = self._model.hull
        heard = [track for track in self.tracker.tracks if track.detection is not None and not second.moored]
        earlier = {} if second.heading.returned else self._locks
        self._locks = {track: earlier.get(track) or HullLock(hull) for track in heard}
        sources = [self._sources[track] for track in heard]
        level = geometry.directions(bearings_deg(sources), np.array([source.shape.elevation_deg for source in sources]))
        on_hull = level @ geometry.tilt(second.pitch_deg, second.roll_deg)
        for (track, lock), source, direction in zip(self._locks.items(), sources, on_hull, strict=True):
            lock.add(direction, self.tracker.filter.heading_deg)
            may_tow = hull.axis_deg is not None and direction[0] > 0  # and then its near wave may seem wide
            is_noise = source.is_echo or source.is_snaps if may_tow else source.is_noise
            if is_noise or not (lock.is_locked() or self._is_thruster(track, direction)):
                continue
            if hull.axis_deg is not None or np.quantile(source.powers, 0.75) >= LEAST_MACHINE:
                self.tracker.drop([track])
                if hull.axis_deg is not None:
                    direction = np.array([np.sign(direction[0]), 0, 0])
                return Machine(hull, direction * max(UNRANGED_M, UNRANGED_LENGTHS * hull.length_m), ranged=False)
        return None

    def _is_thruster(self, track: BearingTrack, direction: Floats) -> bool:
        if track.established:
            return False
        # Behind a known thruster it may be a craft that follows. A line has dimensions to spare for that end, and
        # a source at its other end is no second thruster.
        model = self._model
        known = any(each.lies_towards(direction) == (model.hull.axis_deg is None) for each in model.machines)
        return not known and self._locks[track].is_thruster()

    def _bias_deg(self, track: BearingTrack, aperture: Aperture) -> float:
        """The part of a bearing's error that averaging does not remove."""
        if track.by_lines:
            return CALIBRATION * aperture.resolution_deg
        if track.detection is None:
            return COASTING * aperture.resolution_deg
        source = self._sources[track]
        return float(
            np.linalg.norm([source.sd_deg, CALIBRATION * aperture.resolution_deg, _cone_deg(aperture, source)])
        )


def _snr_db(source: Source, fit: FieldFit) -> float:
    """Over the diffuse noise at one element, with each band weighted alike."""
    sea = fit.powers[:, : fit.aperture.noise.shape[1]].sum(axis=1)
    return levels.snr_db(source.powers / max(sea.mean(), LEAST_SEA))


def _plane_wave(aperture: Aperture) -> Source:
    """Stands for a source of which only lines are heard."""
    leads_m = np.zeros(len(aperture.elements_m))
    return Source(0, aperture.rays.around(0), np.zeros(aperture.bands.count), leads_m, sweep_deg=0)


def _behind_machine(aperture: Aperture, source: Source, machines: list[Machine]) -> bool:
    """A line resolves little towards its ends, so a craft there cannot be told from a machine's near echoes."""
    towards = geometry.directions(source.bearing_deg)
    return aperture.axis_deg is not None and any(each.running and each.lies_towards(towards) for each in machines)


def _cone_deg(aperture: Aperture, source: Source) -> float:
    if aperture.axis_deg is None:
        return 0.0
    slope = abs(np.tan(np.radians(source.bearing_deg - aperture.axis_deg)))
    return float(CONE_DEG / max(slope**1.5, CONE_DEG / MOST_CONE_DEG))


def _detections(
    best: broadband.Hypothesis, sources: list[Source], measured: Measured, machines: list[Machine]
) -> Detections:
    fit, aperture = best.fit, best.fit.aperture
    powers = (fit.powers[:, fit.kinds :] + LEAST_POWER) * measured.scale[:, None]
    level_db = 10 * np.log10(powers).mean(axis=0)
    undecided = [source.is_undecided or _behind_machine(aperture, source, machines) for source in sources]
    return Detections(
        bearings_deg=bearings_deg(sources),
        sd_deg=np.hypot(best.turn.sd_deg, [_cone_deg(aperture, source) for source in sources]),
        strength=best.strengths,
        level_db=level_db,
        mirrors_deg=None if aperture.axis_deg is None else 2 * aperture.axis_deg - bearings_deg(sources),
        elevations_deg=np.array([source.shape.strongest_deg for source in sources]) if aperture.has_height else None,
        noise=np.array([source.is_noise for source in sources], bool),
        undecided=np.array(undecided, bool),
        clutter=clutter.levels(sources, best.strengths, level_db, aperture.axis_deg is not None),
    )
