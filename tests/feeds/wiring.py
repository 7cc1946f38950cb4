"""Runs live sources inside a test."""

import asyncio
import os
import socket
import sys
from contextlib import asynccontextmanager, suppress
from functools import wraps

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


SOUNDDEVICE = """
import contextlib, json, pathlib

CARDS = {path.stem: path for path in pathlib.Path(__file__).parent.glob("*.card")}
PortAudioError = KeyError

@contextlib.contextmanager
def RawInputStream(callback, **settings):
    if settings["device"] not in CARDS:
        raise ValueError(f"No input device matching {settings['device']!r}")
    card = CARDS[settings["device"]]
    card.with_suffix(".json").write_text(json.dumps(settings))
    callback(card.read_bytes(), None, None, None)
    yield
"""


def sound_cards(folder, monkeypatch):
    """A stand-in for `sounddevice`. Like PortAudio it lists its cards once: each is a file of samples, NAME.card."""
    (folder / "sounddevice.py").write_text(SOUNDDEVICE)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(folder), *sys.path]))
