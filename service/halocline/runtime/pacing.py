"""Recorded events at the pace at which they would come live."""

import time
from collections.abc import Iterable, Iterator

from halocline.events import Event
from halocline.runtime.replay import moments

MAX_PAUSE_S = 3.0  # of the data's time: longer gaps in the sound are skipped


def paced(events: Iterable[Event], speed: float) -> Iterator[tuple[float | None, list[Event]]]:
    """`moments`, each held back until it is due at `speed` times real time. A speed of 0 is flat out."""
    last: float | None = None
    due = 0.0
    for moment, group in moments(events):
        if moment is not None and speed:
            now = time.monotonic()
            due = now if last is None else max(due + min(moment - last, MAX_PAUSE_S) / speed, now - 1)
            time.sleep(max(due - now, 0))
            last = moment
        yield moment, group
