"""One platform's sound, second by second, as contacts with their spectra."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from halocline.arrays import Bools, Floats, wrap_deg
from halocline.events import Beams, Display, Fault, Observation, Platform, Scan, Sound
from halocline.localisation.ownship import OwnShip
from halocline.passive.array import ArrayInput, Attitude
from halocline.passive.beam_output import BeamOutput
from halocline.passive.fan import FanInput
from halocline.passive.hydrophone import Presence
from halocline.picture import stamp
from halocline.sonar import bandwidth, channels, fan, geometry
from halocline.sonar.framing import JOIN_S, Framer
from halocline.sonar.spectra import LOWEST_RATE_HZ, Features, Spectra, working_rate_hz

BRIDGE_S = 20
"""Tracks coast over a gap in the sound of up to this long."""
REPEAT_S = 10
"""Sound that steps back less than this has been sent twice. Further, and the platform starts afresh."""
RETUNE_S = 60
MAX_SAMPLE = 1e12
"""Louder samples are corrupt, in any unit, and their squares would overflow."""


@dataclass
class Heard:
    """A scan that waits for its masses."""

    scan: Scan
    features: Features
    presences: list[Presence]
    """One for each observation that comes from a lone channel."""
    display: Display | None

    def complete(self, masses: dict[str, Floats]) -> Iterator[Scan | Display]:
        """Takes each source's masses, shape (observations, 3)."""
        observations = self.scan.observations
        for row, (observation, signature) in enumerate(zip(observations, self.features.signatures(), strict=True)):
            observation.masses = {source: tuple(rows[row].tolist()) for source, rows in masses.items()}
            observation.shaft_hz, observation.blades, observation.tonals_hz = signature
        if self.presences:
            pairs = zip(observations, self.presences, strict=True)
            self.scan.observations = [observation for observation, presence in pairs if presence.admit(observation)]
        yield self.scan
        if self.display:
            self.display.tracks = tuple(observation.track for observation in observations)
            yield self.display


@dataclass
class _Run:
    """The state of a stretch of sound in one form."""

    form: tuple[object, ...]
    seconds: Framer
    spectra: Spectra
    ear: ArrayInput | FanInput | None
    tracks: dict[str, str] = field(default_factory=dict)
    """Our name for each of the sonar's own tracks. A sonar may use a name again; we may not."""
    presences: list[Presence] = field(default_factory=list)
    last_second: int | None = None
    true_hz: float | None = None
    """The rate at which the sound was first sampled, once there has been any."""


class PassiveProcessor:
    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        self.navigation = OwnShip()
        self._numbers = count(1)
        self._run: _Run | None = None
        self._heading_deg = 0.0
        self._relative = True

    def describe(self, platform: Platform) -> None:
        if _sensor(platform) != _sensor(self.platform):
            self._run = None
        self.platform = platform

    def hear(self, sound: Sound, display: bool) -> Iterator[Heard | Fault]:
        if refusal := self._refusal(sound):
            yield self._fault(sound, *refusal)
            return
        run = self._run
        if run and run.form == _form(sound) and abs(jump_s := sound.time - run.seconds.end) > JOIN_S:
            run.seconds = _seconds(sound)
            if not -REPEAT_S < jump_s < BRIDGE_S:
                run = None
            if jump_s <= -REPEAT_S:
                yield self._fault(sound, "time_jump", f"time went back to {stamp(sound.time)}, so it starts afresh")
        if not run or run.form != _form(sound):
            run = self._run = _Run(_form(sound), _seconds(sound), *self._stages(sound, sound.rate_hz))
        if isinstance(sound, Beams) and not run.ear:
            self._follow(run, sound)

        for end, raw, second in run.seconds.push(sound.samples):
            if run.last_second is not None and end <= run.last_second:
                yield self._fault(sound, "overlap", f"the second before {stamp(end)} came twice; the first was kept")
                continue
            live, faults = self._check(sound, raw, second, isinstance(run.ear, ArrayInput))
            yield from faults
            if not run.true_hz or end % RETUNE_S == 0:
                self._tune(run, sound, raw[live][:1].ravel())
            yield self._second(run, sound, end, second, live, display)

    def _refusal(self, sound: Sound) -> tuple[str, str] | None:
        given, elements = sound.samples.shape[1], len(self.platform.elements_m)
        if sound.rate_hz < LOWEST_RATE_HZ:
            return "low_rate", f"sound at {sound.rate_hz:g} Hz cannot be classified. Record at 4,000 Hz or more"
        if isinstance(sound, Beams):
            if len(sound.bearings_deg) != given or {len(sound.tracks), len(sound.ranges_m)} - {0, given}:
                return "wrong_channels", f"{given} beams need one bearing each, and one track and range each if any"
            if len(set(sound.tracks)) < len(sound.tracks):
                return "wrong_channels", "two beams of one frame have the same track"
        elif given != max(elements, 1):
            return "wrong_channels", (
                f"its sound has {given} channels, but it lists {elements or 'no'} elements. "
                "Describe the platform with an element for each channel, or send only the channels of its elements"
            )
        return None

    def _stages(self, sound: Sound, true_hz: float) -> tuple[Spectra, ArrayInput | FanInput | None]:
        rate_hz = working_rate_hz(sound.rate_hz)
        band_hz = min(true_hz, rate_hz) / 2
        ear: ArrayInput | FanInput | None = None
        if isinstance(sound, Beams):
            if not sound.tracks and len(sound.bearings_deg) >= fan.MIN_BEAMS:
                ear = FanInput(band_hz, self._numbers)
        elif geometry.has_bearing(np.array(self.platform.elements_m)):
            ear = ArrayInput(self.platform, rate_hz, band_hz, self._numbers)
        return Spectra(rate_hz, band_hz), ear

    def _tune(self, run: _Run, sound: Sound, channel: Floats) -> None:
        """Keeps to the band that the sound really has, which is narrow if a sound card has upsampled it.

        The first sound settles that. The band may widen later, should that sound have misled, but never narrows.
        """
        if not 0 < abs(channel).max(initial=0) < MAX_SAMPLE:
            return
        true_hz = bandwidth.true_rate_hz(channel, sound.rate_hz)
        if run.true_hz is None or true_hz > 1.5 * run.true_hz:
            if true_hz != (run.true_hz or sound.rate_hz):
                run.spectra, run.ear = self._stages(sound, true_hz)
            run.true_hz = true_hz

    def _follow(self, run: _Run, sound: Beams) -> None:
        """Keeps up with a sonar that opens and closes beams as its own tracks come and go."""
        if sound.tracks != tuple(run.tracks):
            columns = {track: column for column, track in enumerate(run.tracks)}
            run.seconds.select([columns.get(track, -1) for track in sound.tracks])
            run.tracks = {track: run.tracks.get(track) or str(next(self._numbers)) for track in sound.tracks}

    def _check(self, sound: Sound, raw: Floats, second: Floats, array: bool) -> tuple[Bools, list[Fault]]:
        """The channels that can be used, and what is wrong with any."""
        powers = channels.power(second)
        corrupt = ~(abs(raw).max(axis=1, initial=0) < MAX_SAMPLE)
        second[~(powers < MAX_SAMPLE**2 * second.shape[1])] = 0
        dead = channels.dead(np.where(corrupt, 0, powers)) if array else powers == 0
        troubles = [
            ("bad_samples", corrupt, "holds samples that are not numbers, or are absurdly large"),
            ("dead_channel", dead & ~corrupt, "is silent, and is left out"),
            ("clipped", channels.clipped(raw), "is clipped. Lower the gain"),
        ]
        faults = [
            self._fault(sound, reason, f"channel {', '.join(map(str, np.flatnonzero(which)[:8]))} {trouble}")
            for reason, which, trouble in troubles
            if which.any()
        ]
        return ~dead | dead.all(), faults  # when all fall silent, the array stays an array and its tracks coast

    def _second(self, run: _Run, sound: Sound, end: int, second: Floats, live: Bools, display: bool) -> Heard:
        heading = self.navigation.heading(end)
        needs_heading = not isinstance(sound, Beams) or sound.relative
        if run.ear:
            if heading and self._relative and needs_heading:
                run.ear.tracker.turn(wrap_deg(heading[0] - self._heading_deg))
            for _ in range(end - 1 - (run.last_second or end)):
                run.ear.tracker.predict()
        run.last_second = end
        # Without a heading, tracks go on in the frame of the last one, so that they keep their ids when it returns.
        self._heading_deg, self._relative = heading[0] if heading else self._heading_deg, heading is None

        held, lone = self._hold(run, sound, end, second, live, display)
        relative = self._relative and needs_heading
        heading_sd_deg = math.hypot(self.platform.heading_sd_deg, heading[1]) if heading and needs_heading else 0.0
        _place(held, -self._heading_deg if relative else 0.0, heading_sd_deg)
        fix = self.navigation.fix(end)
        self.navigation.forget_before(end)
        scan = Scan(
            time=end,
            source=sound.source,
            received=sound.received,
            platform=sound.platform,
            observations=held.observations,
            lat=fix.lat if fix else None,
            lon=fix.lon if fix else None,
            position_sd_m=fix.sd_m if fix else None,
            heading_deg=heading[0] if heading else None,
            relative=relative and any(observation.bearing_deg is not None for observation in held.observations),
            resolution_deg=held.resolution_deg,
            mmsi=self.platform.mmsi,
        )
        features = run.spectra.push([observation.track for observation in held.observations], held.sound)
        run.presences = run.presences[:lone] or [Presence(self._numbers, by_level=not run.ear) for _ in range(lone)]
        return Heard(scan, features, run.presences, _display(scan, held, features) if display else None)

    def _hold(
        self, run: _Run, sound: Sound, end: int, second: Floats, live: Bools, display: bool
    ) -> tuple[BeamOutput, int]:
        """The contacts of a second, and how many are lone channels in which nothing may be heard."""
        if isinstance(sound, Beams):
            turn_deg = self._heading_deg + self.platform.mount_deg if sound.relative else 0.0
            bearings_deg = (np.array(sound.bearings_deg) + turn_deg) % 360
            if isinstance(run.ear, FanInput):
                return run.ear.hear(second, bearings_deg), 0
            names = run.tracks.values() or [f"beam {index}" for index in range(len(second))]
            observations = [
                Observation(track=name, masses={}, bearing_deg=bearing_deg, bearing_sd_deg=1.0, range_m=range_m)
                for name, bearing_deg, range_m in zip(
                    names, bearings_deg.tolist(), sound.ranges_m or [None] * len(second), strict=True
                )
            ]
            return BeamOutput(observations, second), 0 if sound.tracks else len(second)
        lone = BeamOutput([Observation(track="hydrophone", masses={})], second[[int(live.argmax())]])
        if isinstance(run.ear, ArrayInput):
            if not geometry.has_bearing(np.array(self.platform.elements_m)[live]):
                run.ear.tracker.tracks.clear()
                return lone, 1
            held = run.ear.hear(second, live, Attitude(self._heading_deg, *self.navigation.tilt(end)), display)
            if held.observations:
                return held, 0
            # A few low tones give a small array no bearing. While it holds nothing, it listens as one hydrophone.
            lone = replace(lone, waterfall_db=held.waterfall_db)
        return lone, 1

    def _fault(self, sound: Sound, reason: str, message: str) -> Fault:
        return Fault(
            time=sound.time,
            source=sound.source,
            received=sound.received,
            platform=sound.platform,
            reason=reason,
            message=f'Platform "{sound.platform}": {message}.',
        )


def _sensor(platform: Platform) -> tuple[object, ...]:
    return platform.elements_m, platform.sound_speed_m_s, platform.mount_deg


def _form(sound: Sound) -> tuple[object, ...]:
    """What may not change within a run."""
    if isinstance(sound, Beams):
        tracked = bool(sound.tracks) or not sound.bearings_deg
        return sound.rate_hz, sound.relative, "tracks" if tracked else len(sound.bearings_deg)
    return (sound.rate_hz,)


def _seconds(sound: Sound) -> Framer:
    return Framer(sound.time, sound.rate_hz, sound.samples.shape[1], working_rate_hz(sound.rate_hz))


def _place(held: BeamOutput, turn_deg: float, heading_sd_deg: float) -> None:
    """Turns bearings into the frame in which they are reported, and adds each contact's level."""
    powers = channels.power(held.sound) / held.sound.shape[1]
    for observation, power in zip(held.observations, powers.tolist(), strict=True):
        observation.level_db = 10 * math.log10(power) if power > 0 else None
        if observation.bearing_deg is not None:
            observation.bearing_deg = (observation.bearing_deg + turn_deg + 360) % 360
            observation.bearing_sd_deg = math.hypot(observation.bearing_sd_deg or 0, heading_sd_deg)
        if observation.mirror_deg is not None:
            observation.mirror_deg = (observation.mirror_deg + turn_deg + 360) % 360
    if held.waterfall_db is not None:
        held.waterfall_db[:] = np.roll(held.waterfall_db, round(turn_deg))


def _display(scan: Scan, held: BeamOutput, features: Features) -> Display:
    return Display(
        time=scan.time,
        platform=scan.platform,
        waterfall_db=held.waterfall_db,
        tracks=(),
        lofar_db=features.lofar_db,
        lofar_step_hz=features.lofar_step_hz,
        demon_db=features.demon_db,
        demon_step_hz=features.demon_step_hz,
        sound=held.sound,
    )
