"""What `halocline feed` does: a config's recorded sound and logs, sent to a running service."""

from collections.abc import Iterator

from halocline.client import Client
from halocline.config import ConfigSource, load
from halocline.events import Event
from halocline.feeds.recorded import left_out, recorded, span
from halocline.runtime import pacing
from halocline.runtime.replay import Progress
from halocline.wire.receipt import Report, Tally


def feed(config: ConfigSource, to: Client, speed: float = 1.0, progress: Progress = lambda share: None) -> list[Report]:
    """Returns once the service has processed it all, with what was refused or left out.

    `speed` is in times real time, and 0 is as fast as the service takes it.
    """
    settings = load(config)
    start, end = span(settings)

    def groups() -> Iterator[list[Event]]:
        for moment, events in pacing.paced(recorded(settings), speed):
            yield events
            if moment:
                progress((moment - start) / max(end - start, 1))

    skipped = Tally()
    skipped.count(left_out(settings))
    return skipped.take() + to.deliver(groups())
