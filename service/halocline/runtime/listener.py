"""The part of the front end that a worker process runs."""

from collections.abc import Iterable

from halocline.config import Config
from halocline.engine.frontend import FrontEnd, Heard
from halocline.events import Event, Platform, Pose, Sound
from halocline.localisation.ownship import OwnShip
from halocline.passive.processor import TrackSpectra
from halocline.runtime.pipeline import load_classifier, reuse_freed_memory


class Listener(FrontEnd):
    def __init__(self, config: Config) -> None:
        reuse_freed_memory()
        super().__init__(load_classifier(config))

    def adopt(self, platform: Platform, navigation: OwnShip) -> None:
        """Takes over a platform ahead of its first sound."""
        processor = self._processor(platform.platform)
        processor.navigation = navigation
        processor.describe(platform)

    def hear(self, events: Iterable[Event], display: bool) -> list[Heard]:
        """A Heard for each Sound. Of other events, only descriptions and poses count."""
        analysed: list[Event | TrackSpectra] = []
        for event in events:
            if isinstance(event, Sound):
                analysed.append(Heard.of(event, ()))
            if isinstance(event, Sound | Platform | Pose):
                analysed += self._analyse([event], display)
        heard = []
        made: list[Event] = []
        for event in self._classify(analysed, display):
            if isinstance(event, Heard):
                made = event.events = []
                heard.append(event)
            elif not isinstance(event, Platform | Pose):
                made.append(event)
        return heard
