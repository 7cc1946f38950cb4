"""One platform's sound: cut into seconds, checked, given to its kind of input, and turned into spectra."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from halocline.arrays import Bools, Floats, former_rows, reordered
from halocline.events import Beams, Fault, Platform, Scan, Sound
from halocline.localisation.ownship import OwnShip
from halocline.passive.array_fallback import ArrayWithFallback
from halocline.passive.beam_output import BeamOutput
from halocline.passive.fan import FanInput
from halocline.passive.heading import NORTH, Heading
from halocline.passive.hydrophone import HydrophoneInput, PlainChannel
from halocline.passive.input import Input, Second
from halocline.passive.tracked_beams import TrackedBeamsInput
from halocline.passive.wiring_monitor import WiringMonitor
from halocline.picture import stamp
from halocline.sonar import bandwidth, channels, fan, geometry, levels, mounting
from halocline.sonar.channels import MAX_SAMPLE
from halocline.sonar.framing import JOIN_S, Framer
from halocline.sonar.spectra import LOWEST_RATE_HZ, Features, Spectra, working_rate_hz

BRIDGE_S = 20
"""Tracks coast over a gap in the sound of up to this long."""
REPEAT_S = 10
"""Sound that steps back less than this has been sent twice. No track bridges a longer step."""
RETUNE_S = 60
"""The sound's true band is measured again this often."""


@dataclass(frozen=True)
class TrackSpectra:
    """One second of a platform's tracks, ready for the classifier."""

    scan: Scan
    """Its observations have no masses yet."""
    beams: BeamOutput
    features: Features
    first: bool
    """It does not follow on from the second before."""


@dataclass
class _Run:
    """The state of an unbroken stretch of sound in one form."""

    form: tuple[object, ...]
    framer: Framer
    spectra: Spectra
    input: Input
    tracks: dict[str, str] = field(default_factory=dict)
    """Our name for each of the sonar's own tracks. A sonar may use a name again; we may not."""
    last_second: int | None = None
    last_sound: Floats | None = None
    true_hz: float | None = None
    """The rate at which the sound was first sampled, once there has been any."""


class PassiveProcessor:
    def __init__(self, platform: Platform, true_hz: float | None = None, find_lines: bool = True) -> None:
        """`true_hz` is the rate at which the sound was first sampled. Without it, that is measured as sound comes."""
        self.platform = platform
        self._true_hz = true_hz
        self._find_lines = find_lines
        self.navigation = OwnShip(platform.deviation_deg)
        self._numbers = count(1)
        self._run: _Run | None = None
        self._heading = Heading()
        self._wiring = WiringMonitor(platform)

    def describe(self, platform: Platform) -> None:
        if _sensor(platform) != _sensor(self.platform):
            self._run = None
            self._wiring = WiringMonitor(platform)
        self.platform = platform
        self.navigation.deviation_deg = platform.deviation_deg

    def process(self, sound: Sound, display: bool = False) -> Iterator[TrackSpectra | Fault]:
        """Each second that this sound completes, after its faults. `display` asks for a waterfall and beam sound."""
        if refusal := self._refusal(sound):
            yield _fault(sound, *refusal)
            return
        run = self._run = self._run_for(sound)
        if isinstance(sound, Beams):
            self._follow(run, sound)
        for end, raw, samples in run.framer.push(sound.samples):
            if run.last_second is not None and end <= run.last_second:
                yield _fault(sound, "overlap", f"the second before {stamp(end)} came twice; the first was kept")
                continue
            used = np.ones(len(samples), bool)
            if self.platform.gains and not isinstance(sound, Beams):
                gains = np.array(self.platform.gains, np.float32)
                samples = samples * gains[:, None]
                used = gains != 0
            live, faults = _check(sound, raw, samples, used, array=isinstance(run.input, ArrayWithFallback))
            yield from faults
            if not self._true_hz and (not run.true_hz or end % RETUNE_S == 0):
                self._tune(run, sound, raw[live][:1].ravel())
            if run.true_hz and not isinstance(sound, Beams):
                yield from self._test_wiring(sound, samples, min(run.true_hz, samples.shape[1]) / 2)
            yield self._second(run, sound, end, samples, live, display)
            run.last_second = end
            run.last_sound = samples if live.all() else samples * live[:, None]

    def _run_for(self, sound: Sound) -> _Run:
        """The current run if the sound can go on with it, and else a new one."""
        run = self._run
        if run and run.form == _form(sound):
            jump_s = sound.time - run.framer.end
            if abs(jump_s) > JOIN_S:
                run.framer = _framer(sound)
            if -REPEAT_S < jump_s < BRIDGE_S:
                return run
        self._heading = Heading()
        return _Run(_form(sound), _framer(sound), *self._stages(sound, self._true_hz or sound.rate_hz))

    def _refusal(self, sound: Sound) -> tuple[str, str] | None:
        given, elements = sound.samples.shape[1], len(self.platform.elements_m)
        if sound.rate_hz < LOWEST_RATE_HZ:
            return "low_rate", f"sound at {sound.rate_hz:g} Hz cannot be classified. Record at 4,000 Hz or more"
        if isinstance(sound, Beams):
            if len(sound.bearings_deg) != given or {len(sound.tracks), len(sound.ranges_m)} - {0, given}:
                return "wrong_channels", f"{given} beams need one bearing each, and one track and range each if any"
            if len(set(sound.tracks)) < len(sound.tracks):
                return "wrong_channels", "two beams of one frame have the same track"
        elif len(self.platform.gains) not in (0, elements):
            return "wrong_channels", f"it lists {elements} elements, but {len(self.platform.gains)} gains"
        elif given != max(elements, 1):
            return "wrong_channels", (
                f"its sound has {given} channels, but it lists {elements or 'no'} elements. "
                "Describe the platform with an element for each channel, or send only the channels of its elements"
            )
        return None

    def _stages(self, sound: Sound, true_hz: float) -> tuple[Spectra, Input]:
        rate_hz = working_rate_hz(sound.rate_hz)
        band_hz = min(true_hz, rate_hz) / 2
        return Spectra(rate_hz, band_hz), self._input(sound, rate_hz, band_hz)

    def _input(self, sound: Sound, rate_hz: int, band_hz: float) -> Input:
        if isinstance(sound, Beams):
            if sound.tracks or len(sound.bearings_deg) < fan.MIN_BEAMS:
                return TrackedBeamsInput()
            return FanInput(band_hz, self._numbers)
        platform = mounting.mounted(self.platform)
        if geometry.has_bearing(np.array(platform.elements_m)):
            return ArrayWithFallback(platform, rate_hz, band_hz, self._numbers)
        return HydrophoneInput(band_hz, platform.sound_speed_m_s) if self._find_lines else PlainChannel()

    def _tune(self, run: _Run, sound: Sound, channel: Floats) -> None:
        """Keeps to the band that the sound really has, which is narrow if a sound card has upsampled it.

        The first sound settles that. The band may widen later, should that sound have misled, but never narrows.
        """
        if not 0 < abs(channel).max(initial=0) < MAX_SAMPLE:
            return
        true_hz = bandwidth.true_rate_hz(channel, sound.rate_hz)
        if run.true_hz is None or true_hz > 1.5 * run.true_hz:
            if true_hz != (run.true_hz or sound.rate_hz):
                run.spectra, run.input = self._stages(sound, true_hz)
            run.true_hz = true_hz

    def _test_wiring(self, sound: Sound, samples: Floats, band_hz: float) -> Iterator[Fault]:
        if finding := self._wiring.add(samples, band_hz):
            advice = "Mend the cables, or run `halocline calibrate` on its recordings"
            yield _fault(sound, "miswired", f"its array is miswired. {finding} {advice}")

    def _follow(self, run: _Run, sound: Beams) -> None:
        """Keeps up with a sonar that opens and closes beams as its own tracks come and go."""
        if sound.tracks != tuple(run.tracks):
            rows = former_rows(list(run.tracks), sound.tracks)
            run.framer.select(rows.tolist())
            if run.last_sound is not None:
                run.last_sound = reordered(run.last_sound, rows, 0)
            run.tracks = {track: run.tracks.get(track) or str(next(self._numbers)) for track in sound.tracks}

    def _second(self, run: _Run, sound: Sound, end: int, samples: Floats, live: Bools, display: bool) -> TrackSpectra:
        self._heading = self._heading.next(self.navigation.heading(end), self.platform.heading_sd_deg)
        formed = sound if isinstance(sound, Beams) else None
        heading = NORTH if formed and not formed.relative else self._heading
        bearings_deg = np.array(formed.bearings_deg if formed else ())
        if formed and formed.relative:
            bearings_deg = heading.deg + mounting.bearings_deg(self.platform, bearings_deg) + 360
        pitch_deg, roll_deg = self.navigation.tilt(end)
        missed_s = 0 if run.last_second is None else end - 1 - run.last_second
        second = Second(
            end=end,
            sound=samples,
            before=run.last_sound if run.last_sound is not None and not missed_s else np.zeros_like(samples),
            live=live,
            heading=heading,
            pitch_deg=pitch_deg,
            roll_deg=roll_deg,
            depth_m=self.navigation.depth_m(end),
            moored=self.navigation.moored,
            missed_s=missed_s,
            display=display,
            bearings_deg=bearings_deg % 360,
            tracks=tuple(run.tracks.values()),
            ranges_m=formed.ranges_m if formed else (),
        )
        beams = run.input.process(second)
        heading.report(beams)
        sensitivity_db = self.platform.sensitivity_db or sound.sensitivity_db
        powers = levels.of_contacts(beams.frames).tolist()
        for observation, (tilted, flat) in zip(beams.observations, powers, strict=True):
            observation.level_db = 10 * math.log10(tilted) if tilted > 0 else None
            observation.received_db = 10 * math.log10(flat) + (sensitivity_db or 0) if flat > 0 else None

        fix = self.navigation.fix(end)
        self.navigation.forget_before(end)
        scan = Scan(
            time=end,
            source=sound.source,
            received=sound.received,
            platform=sound.platform,
            observations=beams.observations,
            noise=beams.noise,
            lat=fix.lat if fix else None,
            lon=fix.lon if fix else None,
            position_sd_m=fix.sd_m if fix else None,
            heading_deg=self._heading.deg if self._heading.known else None,
            heading_sd_deg=None if heading is NORTH else self.platform.heading_sd_deg,
            relative=not heading.known and any(each.bearing_deg is not None for each in beams.observations),
            resolution_deg=beams.resolution_deg,
            mmsi=self.platform.mmsi,
            moored=second.moored,
            calibrated=sensitivity_db is not None,
        )
        tracks = [observation.track for observation in beams.observations]
        features = run.spectra.push(tracks, beams.frames)
        if beams.foreign:
            features = features.without(beams.foreign.lines.hz, beams.foreign.lines.reach_hz, beams.foreign.mask)
        return TrackSpectra(scan, beams, features, first=run.last_second is None)


def _check(sound: Sound, raw: Floats, samples: Floats, used: Bools, array: bool) -> tuple[Bools, list[Fault]]:
    """The channels that can be used, and what is wrong with any."""
    powers = channels.power(samples)
    corrupt, clipped = channels.corrupt_and_clipped(raw)
    samples[~(powers < MAX_SAMPLE**2 * samples.shape[1])] = 0
    dead = ~used
    dead[used] = channels.dead(np.where(corrupt, 0, powers)[used]) if array else powers[used] == 0
    troubles = [
        ("bad_samples", corrupt, "holds samples that are not numbers, or are absurdly large"),
        ("dead_channel", dead & ~corrupt, "is silent, and is left out"),
        ("clipped", clipped, "is clipped. Lower the gain"),
    ]
    faults = [
        _fault(sound, reason, f"channel {', '.join(map(str, np.flatnonzero(which & used)[:8]))} {trouble}")
        for reason, which, trouble in troubles
        if (which & used).any()
    ]
    return used if dead.all() else ~dead, faults  # when all fall silent, the array stays an array and its tracks coast


def _fault(sound: Sound, reason: str, message: str) -> Fault:
    return Fault.of(sound, reason, f'Platform "{sound.platform}": {message}.')


def _sensor(platform: Platform) -> tuple[object, ...]:
    mounted = mounting.mounted(platform)
    return mounted.elements_m, mounted.machines_m, platform.sound_speed_m_s, platform.mount_deg, platform.gains


def _form(sound: Sound) -> tuple[object, ...]:
    """What may not change within a run."""
    if isinstance(sound, Beams):
        tracked = bool(sound.tracks) or not sound.bearings_deg
        return sound.rate_hz, sound.relative, "tracks" if tracked else len(sound.bearings_deg)
    return (sound.rate_hz,)


def _framer(sound: Sound) -> Framer:
    return Framer(sound.time, sound.rate_hz, sound.samples.shape[1], working_rate_hz(sound.rate_hz))
