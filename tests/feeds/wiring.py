"""Runs live sources inside a test."""

import asyncio
import socket
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import wraps
from types import SimpleNamespace

from halocline.feeds import live


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@asynccontextmanager
async def following(config):
    events = []

    async def emit(batch):
        events.extend(batch)

    task = asyncio.create_task(live.follow(config, emit))
    await asyncio.sleep(0.1)
    try:
        yield events
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def until(condition, nudge=lambda: None):
    async with asyncio.timeout(20):
        while not condition():
            nudge()
            await asyncio.sleep(0.02)


def in_loop(test):
    @wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    return run


def sound_card(data, busy=0):
    """A stand-in for `sounddevice`, which fails to open `busy` times and then gives `data`."""
    opened = []

    @contextmanager
    def stream(callback, **settings):
        opened.append(settings)
        if len(opened) <= busy:
            raise ValueError("No input device matching 'UMC'")
        callback(data, None, None, None)
        yield

    return SimpleNamespace(RawInputStream=stream, PortAudioError=KeyError, opened=opened)
