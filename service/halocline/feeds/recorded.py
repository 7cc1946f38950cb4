"""A config's files, as one sequence of events in the order in which they would have come live."""

import heapq
from collections.abc import Callable, Iterator
from itertools import chain
from math import inf, isnan, nan
from typing import cast

from halocline.config import Config, Log, PlatformConfig, scheme
from halocline.errors import InputError
from halocline.events import Event, Fault, Pose
from halocline.feeds import echoes
from halocline.feeds.audio.catalogue import Problem, Segment, catalogue
from halocline.feeds.audio.sample_clock import SampleClock, describe
from halocline.feeds.clock_diagnosis import Span, apart, between, why_apart
from halocline.feeds.logs.external_sort import in_order
from halocline.feeds.logs.reader import feeds, read_log
from halocline.feeds.nmea.compasses import SourceCompasses
from halocline.feeds.timestamps import TimeWindow
from halocline.localisation.dead_reckoning import with_hindsight

LEAST_HISTORY_S = 3600.0  # however little AIS is kept, a replay needs the last fix and the vessels' names

SoundEvents = Callable[[PlatformConfig, list[Segment], list[Problem]], Iterator[Event]]
"""Gives the events that stand for a platform's recordings."""


def span(config: Config) -> Span:
    """When the recorded sound starts and ends."""
    segments = [segment for platform in config.platforms if platform.recorded for segment in catalogue(platform)[0]]
    if not (sound := _span(segments, [echoes.detections(platform) for platform in config.platforms])):
        raise InputError('The config names no recorded sound. Add a [[platform]] with `audio = "a file or folder"`.')
    return sound


def _span(segments: list[Segment], detections: list[list[echoes.Detection]]) -> Span | None:
    ends = [end for found in detections if found for end in (found[0].time, found[-1].time + 1)]
    ends += extent(segments) if segments else ()
    return (min(ends), max(ends)) if ends else None


def extent(segments: list[Segment]) -> Span:
    return min(segment.start for segment in segments), max(segment.end for segment in segments)


def recorded(config: Config, sound_events: SoundEvents | None = None, during: Span | None = None) -> Iterator[Event]:
    """Every event of the config's files, each with its `source` and `received`. Live sources are left to `follow`.

    Platforms come first, and sound last among ties. AIS and navigation run from `ais_keep_h` before the sound to its
    end, or to the end of `during`. The logs are read and the audio's headers checked before this returns, so a config
    that cannot work is an InputError here. After that, whatever is wrong is a Fault.

    One thing is known earlier than it would be live: positions by dead reckoning are corrected by the next fix.
    """
    platforms = [platform for platform in config.platforms if platform.recorded or platform.echoes]
    passive = [platform for platform in platforms if platform.recorded]
    catalogues = [catalogue(platform) for platform in passive]
    detections = [echoes.detections(platform) for platform in platforms]
    segments = [segment for found, _ in catalogues for segment in found]
    sound = _span(segments, detections)
    start, end, tracks_from = -inf, inf, -inf
    if sound and len(platforms) == len(config.platforms):  # other platforms' sound may be from any time
        start, end = during or sound
        tracks_from = start - LEAST_HISTORY_S
        start -= max(config.ais_keep_h * 3600, LEAST_HISTORY_S)
    logs = [(log, platform) for log, platform in feeds(config) if scheme(log.source) is None]
    timed = (_timed(log, owner, TimeWindow(start, end, tracks_from), sound) for log, owner in logs)
    logged = in_order(chain.from_iterable(timed))
    logged = with_hindsight(logged, lambda name: _positions(logs, name, start, sound))
    logged = SourceCompasses(config.platforms).screen(logged)
    sounds = [(sound_events or _sound)(platform, *found) for platform, found in zip(passive, catalogues, strict=True)]
    pings = map(echoes.play, platforms, detections)
    merged = heapq.merge(_received(logged), *pings, *sounds, key=lambda event: event.received or event.time)
    if (first := next(merged, None)) is None:
        return iter(())
    time = min(first.time, sound[0]) if sound else first.time
    return chain(_received(e for platform in platforms for e in describe(platform, time)), [first], merged)


def left_out(config: Config) -> list[Fault]:
    """A Fault for each live source, for a run that reads only files."""
    sources = [log.source for log, _ in feeds(config)] + [s for platform in config.platforms for s in platform.audio]
    message = "It is live, so it is left out. `halocline serve` follows it."
    return [Fault(time=0, source=each, reason="live_source", message=message) for each in sources if scheme(each)]


def no_time(log: Log) -> str:
    return (
        f"{log.source} has no times, so it cannot be replayed. Log each line with a time, as a tag block or a prefix, "
        "or log the GPS's RMC or ZDA sentences in the same file."
    )


def _timed(log: Log, platform: PlatformConfig | None, window: TimeWindow, sound: Span | None) -> Iterator[Event]:
    """A log's events within the window, and Faults for what has no time and for a log that misses the sound."""
    untimed, posed = 0, False
    faults: dict[str, Fault] = {}
    for event in read_log(log, platform, window, sound[0] if sound else nan):
        posed = posed or type(event) is Pose
        if not isnan(event.time):
            if not window.excludes(event.time):
                yield event
        elif isinstance(event, Fault):
            faults.setdefault(event.message if event.reason == "unreadable_file" else event.reason, event)
        else:
            untimed += 1
    logged = (window.first, window.last)
    doubt = faults.get("ambiguous_date") or faults.get("unknown_zone") or faults.get("no_time")
    if (untimed or doubt) and window.first > window.last:
        raise InputError(f"{log.source}: {doubt.message}" if doubt else no_time(log))
    notes = {}
    if untimed:
        notes["no_time"] = f"{untimed} messages of {log.source} have no time, and are left out."
    if window.first > window.last:
        notes["no_data"] = f"{log.source} holds no {'navigation' if platform else 'AIS'}."
    elif sound and apart(logged, sound):
        runs = f"{log.source} runs from {between(logged)}, and the sound from {between(sound)}."
        notes["no_overlap"] = f"{runs} {why_apart(logged, sound)}"
    elif platform and not posed:
        notes["no_data"] = f"{log.source} holds no position or heading of the platform itself."
    owner = platform.id if platform else None
    for reason, message in notes.items():
        faults[reason] = Fault(time=nan, source=log.source, reason=reason, message=message, platform=owner)
    if (time := sound[0] if sound else window.first) < inf:
        for fault in faults.values():
            fault.time = time
            yield fault


def _positions(
    logs: list[tuple[Log, PlatformConfig | None]], platform: str, start: float, sound: Span | None
) -> Iterator[Pose]:
    """A platform's positions from `start` on, in order. The fix that ends a dive may come long after the sound."""
    events = chain.from_iterable(
        read_log(log, owner, TimeWindow(start, inf), sound[0] if sound else nan)
        for log, owner in logs
        if owner and owner.id == platform
    )
    positions = (each for each in events if isinstance(each, Pose) and each.lat is not None and each.time >= start)
    return cast(Iterator[Pose], in_order(positions))


def _received(events: Iterator[Event]) -> Iterator[Event]:
    for event in events:
        event.received = event.time
        yield event


def file_faults(platform: PlatformConfig, segments: list[Segment], problems: list[Problem]) -> Iterator[Event]:
    warnings = [("cut_header", file.warning) for segment in segments for file in segment.present if file.warning]
    for reason, message in problems + warnings:
        yield SampleClock(platform).fault(reason, message, segments[0].start)


def _sound(platform: PlatformConfig, segments: list[Segment], problems: list[Problem]) -> Iterator[Event]:
    yield from file_faults(platform, segments, problems)
    yield from sound_of(platform, segments)


def sound_of(platform: PlatformConfig, segments: list[Segment]) -> Iterator[Event]:
    clock = SampleClock(platform)
    for segment in segments:
        yield from clock.steer(segment.start, segment.rate_hz)
        yield from clock.play(segment)
    yield from clock.flush()
