"""The heavy half of the engine: sound in, scans out. It needs no AIS, so it can run aboard."""

from collections.abc import Iterable

from halocline.active import tracker
from halocline.classify.classifier import Classifier
from halocline.events import Echo, Event, Platform, Pose, Sound
from halocline.passive.processor import Heard, PassiveProcessor


class FrontEnd:
    """A Listener for each platform, and one classifier for them all."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier
        self._listeners: dict[str, PassiveProcessor] = {}
        self._echoes = tracker.ActiveTracker()

    def step(self, events: Iterable[Event], display: bool = False) -> list[Event]:
        """Passes events on in order, with sound and echoes replaced by the scans, displays and faults that they give.

        Everything heard in one call is classified in one batch.
        """
        flow: list[Event | Heard] = []
        for event in events:
            match event:
                case Sound():
                    flow.extend(self._listener(event.platform).hear(event, display))
                    continue
                case Echo():
                    listener = self._listener(event.platform)
                    flow.extend(tracker.read(event, self.classifier.echo, listener.platform, listener.navigation))
                    continue
                case Platform():
                    self._listener(event.platform).describe(event)
                case Pose():
                    self._listener(event.platform).navigation.add(event)
            flow.append(event)

        masses = self.classifier.masses([item.features for item in flow if isinstance(item, Heard)])
        done: list[Event] = []
        for item in flow:
            if isinstance(item, Heard):
                count = len(item.scan.observations)
                done.extend(item.complete({source: rows[:count] for source, rows in masses.items()}))
                masses = {source: rows[count:] for source, rows in masses.items()}
            else:
                done.append(item)
        return list(self._echoes.follow(done))

    def forget(self, platform: str) -> None:
        self._listeners.pop(platform, None)
        self._echoes.forget(platform)

    def _listener(self, platform: str) -> PassiveProcessor:
        if platform not in self._listeners:
            self._listeners[platform] = PassiveProcessor(Platform(time=0, platform=platform))
        return self._listeners[platform]
