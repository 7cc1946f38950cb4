"""The one way to build and drive the stages: decode, admit, front end, engine."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from halocline.classify.classifier import Classifier
from halocline.classify.echo import EchoModel
from halocline.config import Config
from halocline.engine.admission import Admission
from halocline.engine.engine import Engine, Results
from halocline.engine.frontend import FrontEnd
from halocline.engine.fuser import Fuser
from halocline.events import Event
from halocline.evidence.method import Method
from halocline.feeds.nmea.ingest import LineDecoder
from halocline.library import file
from halocline.library.recognition import Matcher
from halocline.runtime.batching import batches
from halocline.thinlink.ashore import PacketContacts

BATCH_WEIGHT = 4 << 20  # about half a minute of a small array, over which the stages spread their overhead
REUSED_BYTES = 30 << 20  # glibc heeds no more than 32 MB

_thread_pools = cache(ThreadpoolController)


class Pipeline:
    """Synchronous, with no clock or socket of its own. How events are cut into steps changes no result."""

    def __init__(
        self,
        config: Config | None = None,
        classifier: Classifier | None = None,
        *,
        method: Method | None = None,
        first_number: int = 1,
        redraw: bool = True,
        front_end: FrontEnd | None = None,
    ) -> None:
        """`classifier` or a whole `front_end`, and `method`, replace the config's own. For `redraw`, see Engine.

        With no config it knows no craft, so that training and evaluation do not depend on the user's library.
        """
        reuse_freed_memory()
        library = file.read_or_empty(file.location(config.library)) if config else file.Library()
        config = config or Config()
        fuser = Fuser(method or config.profile, config.ais_keep_h * 3600, first_number)
        self.lines = LineDecoder(config.platforms)
        self.admission = Admission(self._forget)
        self.front_end = front_end or FrontEnd(classifier or load_classifier(config))
        self.thin_link = PacketContacts(fuser, self.admission.register)
        self.engine = Engine(fuser, self.thin_link, config.alarms, redraw)
        self.recognise_by(Matcher(library))

    def recognise_by(self, matcher: Matcher) -> None:
        """Takes up a library of known craft, or a change to it."""
        self.front_end.recogniser.matcher = matcher
        self.engine.contact_alarms.silenced = matcher.silenced

    def play(self, events: Iterable[Event], display: bool = False) -> Iterator[Results]:
        """Runs any number of events through every stage, a batch at a time."""
        for batch in batches(events, BATCH_WEIGHT):
            yield self.step(batch, display)

    def detect(self, events: Iterable[Event]) -> Iterator[Event]:
        """Stops before the engine: the events, with scans in the place of sound and echoes."""
        for batch in batches(events, BATCH_WEIGHT):
            yield from self.step_front_end(self.decode(batch), display=False)

    def step(self, events: Iterable[Event], display: bool = False) -> Results:
        """Runs one batch through every stage."""
        results = Results()
        self.step_engine(self.step_front_end(self.decode(events), display), results)
        return results

    def decode(self, events: Iterable[Event]) -> list[Event]:
        """The first part of a step. The live service records what it gives."""
        return self.lines.decode(events)

    def step_front_end(self, events: Iterable[Event], display: bool) -> list[Event]:
        """The second part."""
        admitted = [each for event in events for each in self.admission.admit(event)]
        with _thread_pools().limit(limits=1):  # the matrices are small: more threads only spin
            return self.front_end.step(admitted, display)

    def step_engine(self, events: Iterable[Event], results: Results) -> None:
        """The last part, which adds to `results`."""
        with _thread_pools().limit(limits=1):
            self.engine.step(events, results)

    def _forget(self, platform: str) -> None:
        self.front_end.forget(platform)
        self.engine.forget(platform)


def reuse_freed_memory() -> None:
    """Spares each second's arrays thousands of page faults.

    glibc gives large blocks back to the system as they are freed, until it has seen a larger one freed: mallopt(3).
    """
    np.empty(REUSED_BYTES, np.uint8)


def load_classifier(config: Config) -> Classifier:
    models = config.models
    echo = EchoModel(models.echo, models.echo_classes) if models.echo or models.echo_classes else None
    return Classifier(device=config.device, lofar=models.lofar, demon=models.demon, echo=echo, lines=models.lines)
