"""Sends the picture to other consoles once a second. One that is slow or away misses seconds, and holds up nothing."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, suppress
from functools import partial
from itertools import count
from typing import Any, cast
from urllib.parse import urlsplit

from halocline.config import TlsSettings
from halocline.outputs import tls
from halocline.picture import Contact
from halocline.runtime.broadcast import Broadcast

EVERY_S = 1.0
RETRY_S = 2.0
CONNECT_S = 10.0
CLOSE_S = 1.0
SETTLED_SENDS = 3  # an outage ends after so many. A server may refuse a certificate after the handshake
MAX_READERS = 64
WRONG_NAME = (62, 64)  # OpenSSL's codes for a certificate that names another host, or another address

Encoder = Callable[[list[Contact]], list[bytes]]
Write = Callable[[list[bytes]], Awaitable[None]]

log = logging.getLogger(__name__)


async def send(address: str, encode: Encoder, broadcast: Broadcast, settings: TlsSettings) -> None:
    """Runs until it is cancelled, and then says that every contact has ended. Each outage is logged once."""
    outlet = _outlet(address, settings)
    down = False
    while True:
        try:
            async with outlet() as write:
                try:
                    for sends in count():
                        await write(encode(broadcast.picture["contacts"]))
                        down = down and sends < SETTLED_SENDS
                        await asyncio.sleep(EVERY_S)
                except asyncio.CancelledError:
                    with suppress(OSError):
                        await write(encode([]))
                    raise
        except (OSError, ValueError) as error:  # a host's name can be a ValueError
            if not down:
                log.warning("Nothing can be sent to %s: %s. Trying again.", address, _cause(error))
            down = True
        await asyncio.sleep(RETRY_S)


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        advice = "its name as `server_name`" if error.verify_code in WRONG_NAME else "its authority as `ca`"
        return f"its certificate is refused ({error.verify_message}). In `outputs.tls`, give {advice}"
    return str(error) or "no answer"


def _outlet(address: str, settings: TlsSettings) -> Callable[[], AbstractAsyncContextManager[Write]]:
    parts = urlsplit(address)
    place = str(parts.hostname), parts.port or 0
    if parts.scheme == "tls":
        return partial(_stream, *place, ssl=tls.context(settings), server_hostname=settings.server_name)
    return partial({"udp": _datagrams, "tcp": _stream, "listen": _server, "atak": _singly}[parts.scheme], *place)


class _Reader(asyncio.Protocol):
    """Whatever a console says back is ignored."""

    def __init__(self, readers: set["_Reader"]) -> None:
        self._readers = readers
        self._paused = False
        self.closed = asyncio.Event()
        self.error: Exception | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._readers.add(self)
        if len(self._readers) > MAX_READERS:
            transport.close()

    def connection_lost(self, error: Exception | None) -> None:
        self._readers.discard(self)
        self.error = error
        self.closed.set()

    def pause_writing(self) -> None:
        self._paused = True

    def resume_writing(self) -> None:
        self._paused = False

    def send(self, messages: list[bytes]) -> None:
        if not (self._paused or self.transport.is_closing()):
            self.transport.write(b"".join(messages))


@asynccontextmanager
async def _stream(host: str, port: int, **options: Any) -> AsyncIterator[Write]:
    async def write(messages: list[bytes]) -> None:
        if reader.closed.is_set():
            hint = ", perhaps for want of a `cert` in `outputs.tls` that it trusts" if options else ""
            raise ConnectionError(f"it closed the connection{hint} ({reader.error or 'no reason given'})")
        reader.send(messages)

    async with asyncio.timeout(CONNECT_S):
        transport, reader = await asyncio.get_running_loop().create_connection(
            lambda: _Reader(set()), host, port, **options
        )
    try:
        yield write
    finally:
        transport.close()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(CLOSE_S):
                    await reader.closed.wait()
        finally:
            if not reader.closed.is_set():
                transport.abort()


@asynccontextmanager
async def _singly(host: str, port: int) -> AsyncIterator[Write]:
    """ATAK's own TCP input parses what it has read, as one event, when the connection closes."""

    async def write(messages: list[bytes]) -> None:
        for message in messages:
            async with _stream(host, port) as write_one:
                await write_one([message])

    yield write


@asynccontextmanager
async def _server(host: str, port: int) -> AsyncIterator[Write]:
    async def write(messages: list[bytes]) -> None:
        for reader in readers.copy():
            reader.send(messages)

    readers = set[_Reader]()
    with closing(await asyncio.get_running_loop().create_server(partial(_Reader, readers), host, port)):
        try:
            yield write
        finally:
            for reader in readers.copy():
                reader.transport.close()


@asynccontextmanager
async def _datagrams(host: str, port: int) -> AsyncIterator[Write]:
    async def write(messages: list[bytes]) -> None:
        if not cast(asyncio.WriteTransport, transport).get_write_buffer_size():  # the last second has left
            for message in messages:
                transport.sendto(message)

    async with asyncio.timeout(CONNECT_S):
        transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(
            asyncio.DatagramProtocol, remote_addr=(host, port), allow_broadcast=True
        )
    with closing(transport):
        yield write
