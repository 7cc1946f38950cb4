"""Recorded events, given out as if they were happening."""

import time
from collections.abc import Iterable, Iterator

from halocline.events import Echo, Event, Scan, Sound

MAX_GROUP = 1000  # a day of AIS may come ahead of the first sound
MAX_PAUSE_S = 3.0  # of the data's time: longer gaps in the sound are skipped


def moments(events: Iterable[Event]) -> Iterator[tuple[float | None, list[Event]]]:
    """Groups that end with all the sound received at one moment, each with that moment; None if it has no sound."""
    moment: float | None = None
    group: list[Event] = []
    for event in events:
        if len(group) >= MAX_GROUP if moment is None else (event.received or event.time) > moment:
            yield moment, group
            moment, group = None, []
        group.append(event)
        if isinstance(event, Sound | Echo):
            moment = event.received or event.time + len(event.samples) / event.rate_hz
        elif isinstance(event, Scan):  # sound that was listened to elsewhere
            moment = event.received or event.time
    if group:
        yield moment, group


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
