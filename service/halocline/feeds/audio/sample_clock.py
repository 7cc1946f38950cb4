"""Gives samples their times by counting them. Names and arrival times only steer the count."""

from collections.abc import Iterator

import numpy as np

from halocline.arrays import Floats
from halocline.config import PlatformConfig
from halocline.errors import InputError
from halocline.events import Audio, Beams, Event, Fault, Gap, Platform, Pose
from halocline.feeds.audio.catalogue import Segment

JOIN_S = 1.5  # names jitter by a second; real gaps are two or more
WORST_DRIFT = 50e-6  # of a cheap crystal in cold water, which widens the tolerance after a long file
SMOOTHING_S = 3600.0  # jitter averages out over this long, and drift does not
MAX_WEIGHT = 0.25  # of any one name, however long its file
SLIP_S = 0.25  # drift is taken up in steps of this size: about twice a day, at 0.4 s a day


def tolerance_s(elapsed_s: float) -> float:
    """How far a time may be from the count and still continue it, `elapsed_s` after the last time that did."""
    return JOIN_S + WORST_DRIFT * elapsed_s


def describe(platform: PlatformConfig, time: float) -> list[Event]:
    """What the config says of a platform, as the events that go ahead of its sound."""
    source = ", ".join(platform.audio) or "config"
    events: list[Event] = [
        Platform(
            time=time,
            source=source,
            platform=platform.id,
            elements_m=platform.elements_m,
            sound_speed_m_s=platform.sound_speed_m_s,
            mount_deg=platform.mount_deg,
            mount_pitch_deg=platform.mount_pitch_deg,
            mount_roll_deg=platform.mount_roll_deg,
            gains=platform.gains,
            deviation_deg=platform.deviation_deg,
            machines_m=platform.machines_m,
            heading_sd_deg=platform.heading_sd_deg,
            mmsi=platform.mmsi,
            sensitivity_db=platform.sensitivity_db,
        )
    ]
    if at := platform.position:
        events.append(
            Pose(
                time=time,
                source=source,
                platform=platform.id,
                lat=at.lat,
                lon=at.lon - 360 if at.lon > 180 else at.lon,
                heading_deg=None if at.heading_deg is None else at.heading_deg % 360,
                depth_m=at.depth_m,
                moored=True,
            )
        )
    return events


class SampleClock:
    """One platform's sound, in frames that end on whole UTC seconds, with a Gap wherever sound is missing.

    Within a run, each frame starts exactly where the last one ended. A recorder's drift against its names is taken up
    by leaving out or repeating a fraction of a second, rarely.
    """

    def __init__(self, platform: PlatformConfig) -> None:
        self._platform = platform
        self._source = ", ".join(platform.audio)
        self._rate_hz = 0
        self._next = 0  # the number of the next sample, counted from 1970
        self._frame: list[Floats] = []
        self._steered = 0  # the number of the sample that last came with a time
        self._sensitivity_db: float | None = None  # as the file that is being played states it
        self._drift_s = 0.0
        self._slip = 0  # samples to repeat or, if negative, to leave out

    @property
    def end(self) -> float | None:
        """The time at which the next sample is expected."""
        return (self._next + self._slip) / self._rate_hz if self._rate_hz else None

    def steer(self, time: float, rate_hz: int) -> list[Event]:
        """Notes that the next sample is said to be from `time`."""
        end = self.end
        if end is None:
            return self.restart(time, rate_hz)
        error_s = time - end
        elapsed_s = max(self._next - self._steered, 0) / self._rate_hz
        self._steered = self._next
        if abs(error_s) <= tolerance_s(elapsed_s):
            if rate_hz != self._rate_hz:
                return self.restart(end, rate_hz)
            self._drift_s += (error_s - self._drift_s) * min(elapsed_s / SMOOTHING_S, MAX_WEIGHT)
            if abs(self._drift_s) > SLIP_S:
                self._slip += round(self._drift_s * rate_hz)
                self._drift_s = 0.0
            return []
        if error_s > 0:
            return self.restart(time, rate_hz)
        events = self.restart(self._next / self._rate_hz, rate_hz)
        self._slip = round(time * rate_hz) - self._next
        return [*events, self.fault("overlap", f"{-error_s:.1f} s of sound came twice; the second is left out.")]

    def restart(self, time: float, rate_hz: int) -> list[Event]:
        """Begins a new run at `time`."""
        events = self.flush()
        end = self._next / self._rate_hz if self._rate_hz else time
        if time - end > 1 / rate_hz:
            gap = Gap(time=end, received=time, source=self._source, platform=self._platform.id, duration_s=time - end)
            events.append(gap)
        self._rate_hz = rate_hz
        self._drift_s = 0.0
        self._slip = 0
        self._next = self._steered = round(time * rate_hz)
        return events

    def extend(self, samples: Floats) -> list[Event]:
        """The frames that these samples complete."""
        if self._platform.channels:
            samples = samples[:, list(self._platform.channels)]
        if self._slip:
            slip = max(-len(samples), min(self._slip, len(samples)))
            samples = np.concatenate([samples[:slip], samples]) if slip > 0 else samples[-slip:]
            self._slip -= slip
        events: list[Event] = []
        while len(samples):
            room = self._rate_hz - self._next % self._rate_hz
            self._frame.append(samples[:room])
            self._next += len(self._frame[-1])
            if len(samples) >= room:
                events += self.flush()
            samples = samples[room:]
        return events

    def skip(self, count: int) -> None:
        """Counts samples as `extend` would, without having them. No frame may be under way."""
        slip = max(-count, min(self._slip, count))
        self._next = self._next + count + slip
        self._slip = self._slip - slip

    def flush(self) -> list[Event]:
        """The frame that is under way, however short."""
        if not self._frame:
            return []
        samples = np.ascontiguousarray(self._frame[0]) if len(self._frame) == 1 else np.concatenate(self._frame)
        self._frame = []
        platform = self._platform
        time = (self._next - len(samples)) / self._rate_hz
        sound: Audio | Beams
        if platform.beams_deg:
            sound = Beams(
                time=time,
                platform=platform.id,
                rate_hz=self._rate_hz,
                samples=samples,
                bearings_deg=tuple(bearing % 360 for bearing in platform.beams_deg),
                relative=platform.beams_relative,
            )
        else:
            sound = Audio(time=time, platform=platform.id, rate_hz=self._rate_hz, samples=samples)
        sound.source = self._source
        sound.sensitivity_db = self._sensitivity_db
        sound.received = self._next / self._rate_hz
        return [sound]

    def fault(self, reason: str, message: str, time: float | None = None) -> Fault:
        time = self._next / self._rate_hz if time is None else time
        return Fault(
            time=time, received=time, source=self._source, platform=self._platform.id, reason=reason, message=message
        )

    def play(self, segment: Segment, skip: int = 0) -> Iterator[Event]:
        """A segment's sound from sample `skip` on. Damage costs the rest of that segment."""
        if (sensitivity_db := segment.present[0].header.sensitivity_db) != self._sensitivity_db:
            yield from self.flush()
            self._sensitivity_db = sensitivity_db
        try:
            for block in segment.blocks(skip):
                yield from self.extend(block)
        except (InputError, OSError) as error:
            yield from self.flush()
            yield self.fault("unreadable_file", str(error))
