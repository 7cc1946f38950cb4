"""A config's files, as one sequence of events in the order in which they would have come live."""

import heapq
from collections.abc import Iterator
from itertools import chain
from math import inf, isnan

from halocline.config import Config, Log, PlatformConfig, scheme
from halocline.errors import InputError
from halocline.events import Event, Sound
from halocline.feeds.duplicates import Duplicates
from halocline.feeds.logs import read_log
from halocline.feeds.ordering import in_order
from halocline.feeds.takes import Problem, Take, catalogue
from halocline.feeds.timeline import Timeline, describe


def span(config: Config) -> tuple[float, float]:
    """When the recorded sound starts and ends."""
    takes = [take for platform in config.platforms if platform.recorded for take in catalogue(platform)[0]]
    if not takes:
        raise InputError('The config names no recorded sound. Add a [[platform]] with `audio = "a file or folder"`.')
    return min(take.start for take in takes), max(take.end for take in takes)


def recorded(config: Config) -> Iterator[Event]:
    platforms = [platform for platform in config.platforms if platform.recorded]
    start, end = span(config)
    sounds = [_sound(platform, *catalogue(platform)) for platform in platforms]
    logs = [(log, None) for log in config.ais] + [(log, p) for p in config.platforms for log in p.nav]
    logged = in_order(e for log, p in logs for e in read_log(log, p) if e.time <= end)

    def stamped():
        for e in logged:
            e.received = e.time
            yield e

    merged = heapq.merge(stamped(), *sounds, key=lambda event: event.received)
    first = next(merged)
    ahead = [event for platform in platforms for event in describe(platform, min(first.time, start))]
    for event in ahead:
        event.received = event.time
    return chain(ahead, [first], merged)


def _sound(platform: PlatformConfig, takes: list[Take], problems: list[Problem]) -> Iterator[Event]:
    timeline = Timeline(platform)
    for take in takes:
        yield from timeline.play(take)
    yield from timeline.flush()
