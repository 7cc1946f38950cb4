"""Sound and echoes in, scans out. It needs no AIS, so it can run aboard."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from halocline.active.detection import detect
from halocline.active.tracker import ActiveTracker
from halocline.classify.classifier import Classifier
from halocline.classify.held import HeldMasses, next_masses
from halocline.events import Echo, Event, Platform, Pose, Recall, Reset, Scan, Sound
from halocline.library.recognition import Recogniser
from halocline.passive.processor import REPEAT_S, PassiveProcessor, TrackSpectra
from halocline.passive.scans import ScanBuilder
from halocline.picture import stamp

RUN_UP_S = 30.0  # of a watched folder is heard again after a restart, so that its tracks have formed by the new sound


@dataclass(slots=True, kw_only=True)
class Heard(Sound):
    """Stands for sound that another process has listened to. It has the sound's times, and no channels."""

    events: Iterable[Event]
    """The scans, displays and faults that came of it."""

    @classmethod
    def of(cls, sound: Sound, events: Iterable[Event]) -> Self:
        return cls(
            time=sound.time,
            source=sound.source,
            received=sound.received,
            platform=sound.platform,
            rate_hz=sound.rate_hz,
            samples=sound.samples[:, :0].copy(),
            events=events,
        )


class FrontEnd:
    """Data flows one way: sound, tracks with beams, spectra, masses, scans, joined with echoes and named."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._processors: dict[str, PassiveProcessor] = {}
        self._masses: dict[str, HeldMasses] = {}
        self._builders: dict[str, ScanBuilder] = {}
        self._active = ActiveTracker()
        self.recogniser = Recogniser()
        self._scan_times: dict[str, float] = {}
        self._recalled: set[str] = set()
        """The platforms that have had no new scan since their last were recalled."""

    def step(self, events: Iterable[Event], display: bool = False) -> list[Event]:
        """Passes events on in order, with sound and echoes replaced by the scans, displays and faults they give."""
        analysed = list(self._analyse(events, display))
        classified = list(self._classify(analysed, display))  # first, as a Heard's events may have to be waited for
        heard = (each for event in classified for each in (event.events if isinstance(event, Heard) else [event]))
        return list(self.recogniser.follow(self._mark_resets(self._active.follow(heard))))

    def forget(self, platform: str) -> None:
        for state in (self._processors, self._masses, self._builders, self._scan_times):
            state.pop(platform, None)
        self._active.forget(platform)
        self.recogniser.forget(platform)

    def _analyse(self, events: Iterable[Event], display: bool) -> Iterator[Event | TrackSpectra]:
        for event in events:
            match event:
                case Heard():
                    self._processor(event.platform).navigation.forget_before(event.end)
                    yield event
                case Sound():
                    yield from self._processor(event.platform).process(event, display)
                case Echo():
                    processor = self._processor(event.platform)
                    yield from detect(event, self._classifier.echo, processor.platform, processor.navigation)
                case Platform():
                    self._processor(event.platform).describe(event)
                    yield event
                case Pose():
                    self._processor(event.platform).navigation.add(event)
                    yield event
                case _:
                    yield event

    def _classify(self, analysed: list[Event | TrackSpectra], display: bool) -> Iterator[Event]:
        """The networks run once for a second of all the platforms."""
        for items in _rounds(analysed):
            seconds = [item for item in items if isinstance(item, TrackSpectra)]
            given = [(self._masses[each.scan.platform], each.features, each.scan.time) for each in seconds]
            masses = iter(next_masses(self._classifier, given) if given else ())
            for item in items:
                if isinstance(item, TrackSpectra):
                    builder = self._builders[item.scan.platform]
                    yield from builder.build(item, next(masses), display, self.recogniser.wants_spectra)
                else:
                    yield item

    def _mark_resets(self, events: Iterable[Event]) -> Iterator[Event]:
        """The one place that decides that a platform's time went back: its scans rise, or a Reset comes first.

        Sound, echoes and scans from elsewhere all meet here, and Admission has refused the jumps that did not last.
        """
        for event in events:
            if isinstance(event, Recall) and event.platform:
                self._scan_times.pop(event.platform, None)
                if event.events:
                    self._scan_times[event.platform] = event.events[-1].time
                self._recalled.add(event.platform)
            if isinstance(event, Scan):
                platform = event.platform
                last = self._scan_times.get(platform)
                if platform in self._recalled and last is not None and is_run_up(event, last):
                    continue
                self._recalled.discard(platform)
                if last is not None and event.time <= last:
                    step = f"from {stamp(last)} to {stamp(event.time)}"
                    message = f"The time of {platform} went back {step}. It starts afresh."
                    yield Reset(
                        time=event.time,
                        source=event.source,
                        received=event.received,
                        platform=platform,
                        message=message,
                    )
                self._scan_times[platform] = event.time
            yield event

    def _processor(self, platform: str) -> PassiveProcessor:
        if platform not in self._processors:
            self._processors[platform] = PassiveProcessor(Platform(time=0, platform=platform))
            self._masses[platform] = HeldMasses()
            self._builders[platform] = ScanBuilder(self._classifier)
        return self._processors[platform]


def _rounds(analysed: list[Event | TrackSpectra]) -> Iterator[list[Event | TrackSpectra]]:
    """Cut into the longest runs in which no platform has two seconds."""
    first = 0
    platforms: set[str] = set()
    for index, item in enumerate(analysed):
        if isinstance(item, TrackSpectra):
            if item.scan.platform in platforms:
                yield analysed[first:index]
                first = index
                platforms.clear()
            platforms.add(item.scan.platform)
    yield analysed[first:]


def is_run_up(event: Event, heard_until: float) -> bool:
    """Whether it comes of sound that was heard before a restart, and is being heard again."""
    return 0 <= heard_until - event.time < REPEAT_S + (RUN_UP_S if event.source.startswith("watch:") else 0)
