"""Follows a config's live sources. Each reconnects by itself, and none can stop another."""

import asyncio
import re
import sys
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing
from functools import partial
from typing import NamedTuple

from tenacity import AsyncRetrying, retry_if_result, wait_exponential

from halocline.config import Config, Log, PlatformConfig, scheme
from halocline.events import Event, Fault, Pose
from halocline.feeds import transports
from halocline.feeds.audio.arrival_clock import ArrivalClock
from halocline.feeds.audio.folder import GrowingFolder
from halocline.feeds.audio.pcm import PcmDecoder
from halocline.feeds.audio.sample_clock import SampleClock, describe
from halocline.feeds.logs.reader import feeds, new_reader
from halocline.feeds.nmea.compasses import SourceCompasses
from halocline.feeds.nmea.reader import NmeaReader
from halocline.feeds.packet_inbox import Inbox

RETRY_S = (0.25, 5.0)  # the wait doubles from the first to the second
LOOK_S = 0.5  # between looks at a watched folder
INBOX_S = 1.0
MAX_SENDERS = 256  # to one UDP port, each with its own unfinished lines

_WHOLE_SENTENCE = re.compile(rb"[^\r\n!$]{0,500}[!$][^\r\n*]{1,500}\*[0-9A-Fa-f]{2}[^\r\n]*")

Emit = Callable[[list[Event]], Awaitable[object]]
Session = AsyncGenerator[list[Event], None]
"""The events of one connection."""
Places = dict[str, tuple[float, float]]
"""The last latitude and longitude of each platform."""


class _Ending(NamedTuple):
    """How a connection ended."""

    had_data: bool
    why: str


async def follow(
    config: Config, emit: Emit, sound_ended: Callable[[], object] = lambda: None, heard_until: Mapping[str, float] = {}
) -> None:
    """Runs until it is cancelled. Each event has its `source`, and the wall time as `received`.

    Files are left to `recorded`. While `emit` waits, so does the source whose events it was given.
    `sound_ended` is called when a source of sound ends for good, as only the standard input does.
    `heard_until` has, by platform, the time from which a watched folder goes on.
    """
    compasses = SourceCompasses(config.platforms)
    places: Places = {}

    async def deliver(events: list[Event]) -> None:
        now = time.time()
        events = list(compasses.screen(events))
        for event in events:
            event.received = now
            if type(event) is Pose and event.lat is not None and event.lon is not None:
                places[event.platform] = event.lat, event.lon
        if events:
            await emit(events)

    for platform in config.platforms:
        if not platform.recorded:
            await deliver(describe(platform, time.time()))
    async with asyncio.TaskGroup() as tasks:
        for log, owner in feeds(config):
            if scheme(log.source):
                tasks.create_task(_reconnect(log.source, owner, partial(_sentences, log, owner, places), deliver))
        for platform in config.platforms:
            if platform.audio and not platform.recorded:
                session = _sound(platform, heard_until.get(platform.id))
                sound = tasks.create_task(_reconnect(platform.audio[0], platform, session, deliver))
                sound.add_done_callback(lambda _: sound_ended())
        if folder := config.service.inbox:
            tasks.create_task(_reconnect(f"watch:{folder}", None, partial(_packets, Inbox(folder)), deliver))
        await asyncio.Future()


def _sound(platform: PlatformConfig, heard_until: float | None) -> Callable[[], Session]:
    """The place in a folder, or the clock of a stream, lasts from one connection to the next."""
    if scheme(platform.audio[0]) == "watch":
        return partial(_files, GrowingFolder(platform, heard_until))
    return partial(_samples, platform, SampleClock(platform))


async def _reconnect(
    source: str, platform: PlatformConfig | None, session: Callable[[], Session], deliver: Emit
) -> None:
    """Connects again whenever the connection ends. Each outage is one Fault, however many tries it takes."""

    async def connect() -> _Ending:
        had_data = False
        try:
            async with aclosing(session()) as batches:
                async for events in batches:
                    had_data = True
                    await deliver(events)
        except (OSError, ValueError) as error:  # a host's name can be a ValueError
            return _Ending(had_data, str(error) or "it fell silent")
        return _Ending(had_data, "it was closed")

    backoff = wait_exponential(2 * RETRY_S[0], max=RETRY_S[1])
    retrying = AsyncRetrying(retry=retry_if_result(lambda ending: not ending.had_data), wait=backoff)
    final = scheme(source) == "stdin"
    owner = platform.id if platform else None
    ending = await connect()
    while True:
        message = "Standard input has ended." if final else f"No connection to {source}: {ending.why}. Trying again."
        await deliver([Fault(time=time.time(), source=source, reason="disconnected", message=message, platform=owner)])
        if final:
            return
        await asyncio.sleep(RETRY_S[0])
        ending = await retrying(connect)


async def _sentences(log: Log, platform: PlatformConfig | None, places: Places) -> Session:
    readers: dict[str, NmeaReader] = {}
    async with aclosing(transports.connect(log.source, shared=True)) as connection:
        async for sender, data, shed in connection:
            if sender not in readers:
                if len(readers) >= MAX_SENDERS:
                    del readers[next(iter(readers))]
                readers[sender] = new_reader(log, platform, lambda _: places.get(platform.id) if platform else None)
            if sender and _WHOLE_SENTENCE.fullmatch(data):  # many send a sentence a datagram, with no line ending
                data += b"\n"
            yield [*_shed(log.source, shed), *readers[sender].read(data, time.time())]
    for reader in readers.values():
        if events := reader.read(b"\n", time.time()):
            yield events


async def _samples(platform: PlatformConfig, clock: SampleClock) -> Session:
    source, pcm = platform.audio[0], platform.pcm
    assert pcm, "the config is checked for it"
    channels = pcm.channels or platform.width
    if scheme(source) == "soundcard":
        connection = transports.sound_card(source, pcm.rate_hz, channels)
        decoder = PcmDecoder(f"f32{sys.byteorder[0]}e", channels)
    else:
        connection = transports.connect(source)
        decoder = PcmDecoder(pcm.format, channels)
    arrivals = ArrivalClock(clock, pcm.rate_hz)
    async with aclosing(connection):
        try:
            async for _, data, shed in connection:
                sound = arrivals.push(decoder.decode(data), time.time() + platform.clock_offset_s)
                yield [*_shed(source, shed), *sound]
        except OSError:
            if events := arrivals.close():
                yield events
            raise
    if events := arrivals.close():
        yield events


def _shed(source: str, count: int) -> list[Fault]:
    message = f"The service cannot keep up, and has shed {count} packets from {source}."
    return [Fault(time=time.time(), source=source, reason="shed", message=message)] if count else []


async def _packets(inbox: Inbox) -> Session:
    while True:
        yield await asyncio.to_thread(lambda: list(inbox.look()))
        await asyncio.sleep(INBOX_S)


async def _files(folder: GrowingFolder) -> Session:
    while True:
        events = folder.look(time.time())
        while event := await asyncio.to_thread(next, events, None):
            yield [event]
        await asyncio.sleep(LOOK_S)
