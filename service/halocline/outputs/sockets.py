"""Sends the picture to other consoles once a second. One that is slow or away misses seconds, and holds up nothing."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import cast
from urllib.parse import urlsplit

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_fixed

from halocline.picture import Contact
from halocline.runtime.broadcast import Broadcast

EVERY_S = 1.0
RETRY_S = 2.0
CONNECT_S = 10.0
MAX_READERS = 64

Encoder = Callable[[list[Contact]], list[bytes]]

log = logging.getLogger(__name__)


class _Reader(asyncio.Protocol, asyncio.DatagramProtocol):
    """Whatever a console says back is ignored."""

    def __init__(self, readers: set["_Reader"]) -> None:
        self._readers, self._paused = readers, False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = transport
        self._readers.add(self)
        if len(self._readers) > MAX_READERS:
            transport.close()

    def connection_lost(self, error: Exception | None) -> None:
        self._readers.discard(self)

    def pause_writing(self) -> None:
        self._paused = True

    def resume_writing(self) -> None:
        self._paused = False

    def send(self, messages: list[bytes], datagrams: bool) -> None:
        if self._paused or self.transport.is_closing():
            return
        if datagrams:
            for message in messages:
                cast(asyncio.DatagramTransport, self.transport).sendto(message)
        else:
            cast(asyncio.Transport, self.transport).write(b"".join(messages))


async def send(address: str, encode: Encoder, broadcast: Broadcast) -> None:
    def warn_once(state: RetryCallState) -> None:
        if state.attempt_number == 1 and state.outcome:
            why = str(state.outcome.exception()) or "no answer"
            log.warning("Nothing can be sent to %s: %s. Trying again.", address, why)

    failed = retry_if_exception_type((OSError, ValueError))  # a host's name can be a ValueError
    retrying = AsyncRetrying(retry=failed, wait=wait_fixed(RETRY_S), before_sleep=warn_once)
    readers = set[_Reader]()
    server: asyncio.Server | None = None
    try:
        while True:
            if not (readers or server):
                server = await retrying(_open, address, partial(_Reader, readers))
            messages = encode(broadcast.picture["contacts"]) if readers else []
            for reader in readers.copy():
                reader.send(messages, datagrams=urlsplit(address).scheme == "udp")
            await asyncio.sleep(EVERY_S)
    finally:
        for reader in readers:
            reader.transport.close()
        if server:
            server.close()


async def _open(address: str, reader: Callable[[], _Reader]) -> asyncio.Server | None:
    loop, parts = asyncio.get_running_loop(), urlsplit(address)
    place = str(parts.hostname), parts.port or 0
    async with asyncio.timeout(CONNECT_S):
        if parts.scheme == "listen":
            return await loop.create_server(reader, *place)
        if parts.scheme == "tcp":
            await loop.create_connection(reader, *place)
        else:
            await loop.create_datagram_endpoint(reader, remote_addr=place, allow_broadcast=True)
    return None
