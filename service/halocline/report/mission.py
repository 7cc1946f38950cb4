"""What a report is made from."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

from halocline.coastline.outline import Coastline
from halocline.config import Config
from halocline.events import Event
from halocline.feeds.clock_diagnosis import Span
from halocline.report.survey import Survey

Progress = Callable[[str, float], None]
"""Is told what is being done, and the share of that which is done."""


class Wanted(NamedTuple):
    """Some of a platform's sound, for a passage."""

    number: int
    platform: str
    span: Span


class Excerpt(NamedTuple):
    wanted: Wanted
    config: Config
    events: Callable[[], Iterable[Event]]
    """Gives the sound with the platform's description and poses. A worker may call it."""


class Mission(Protocol):
    """A config's files, a recording, or a service's data folder."""

    coastline: Coastline | None

    def read(self, survey: Survey, progress: Progress) -> Iterator[Event]:
        """Fills the survey, and gives the AIS."""

    def excerpts(self, wanted: list[Wanted]) -> Iterator[Excerpt]:
        """Those of which it has the sound."""
