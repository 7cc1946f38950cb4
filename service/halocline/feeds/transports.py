"""Live sources as streams of bytes. Each stream is one connection, and ends or raises OSError when that is lost."""

import asyncio
import ipaddress
import os
import socket
import sys
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import closing, suppress
from subprocess import DEVNULL, PIPE
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import serial

from halocline.config import scheme, target
from halocline.feeds.audio import capture

CHUNK_BYTES = 1 << 16
CONNECT_S = 5.0
QUEUED_PACKETS = 4096  # seconds of the fastest source; beyond it, packets are shed
UDP_BUFFER_BYTES = 1 << 22
SHARE_PORT = socket.SO_REUSEPORT if sys.platform == "darwin" else socket.SO_REUSEADDR
# A pulled cable closes nothing, and a quiet receiver sends nothing, so only probes tell them apart: within 25 s.
KEEPALIVE = {"TCP_KEEPALIVE" if sys.platform == "darwin" else "TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}
SERIAL_BAUD = 38_400  # of AIS receivers, by IEC 61162-2
SERIAL_WAIT_S = 0.2


class Received(NamedTuple):
    sender: str
    """Where a source can have several."""
    data: bytes
    shed: int = 0
    """How many packets have found no room since the last was read."""


Connection = AsyncGenerator[Received, None]


def connect(source: str, shared: bool = False) -> Connection:
    """Other programs, such as a chart plotter, may listen on a UDP port that is `shared`."""
    if scheme(source) == "udp":
        return _udp(source, shared)
    return {"tcp": _tcp, "serial": _serial, "stdin": _stdin}[scheme(source) or ""](source)


async def _tcp(source: str) -> Connection:
    url = urlsplit(source)
    if url.query == "listen" or not url.hostname:
        reader, writer = await _accept(url.hostname, url.port)
    else:
        async with asyncio.timeout(CONNECT_S):
            reader, writer = await asyncio.open_connection(url.hostname, url.port)
    with closing(writer):
        connection = writer.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in KEEPALIVE.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
        while data := await reader.read(CHUNK_BYTES):
            yield Received("", data)


async def _accept(host: str | None, port: int | None) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Waits for one sender."""
    accepted: asyncio.Future[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = asyncio.Future()

    def on_client(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if accepted.done():
            writer.close()
        else:
            accepted.set_result((reader, writer))

    with closing(await asyncio.start_server(on_client, host, port)):
        return await accepted


class _Datagrams(asyncio.DatagramProtocol):
    def __init__(self) -> None:
        self._queue: asyncio.Queue[tuple[str, bytes]] = asyncio.Queue(QUEUED_PACKETS)
        self._shed = 0

    def datagram_received(self, data: bytes, addr: tuple[Any, ...]) -> None:
        try:
            self._queue.put_nowait((addr[0], data))
        except asyncio.QueueFull:
            self._shed += 1

    async def next(self) -> Received:
        received = Received(*await self._queue.get(), self._shed)
        self._shed = 0
        return received


async def _udp(source: str, shared: bool) -> Connection:
    url = urlsplit(source)
    loop = asyncio.get_running_loop()
    family, *_, address = (await loop.getaddrinfo(url.hostname or "0.0.0.0", url.port, type=socket.SOCK_DGRAM))[0]
    with socket.socket(family, socket.SOCK_DGRAM) as udp:
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, UDP_BUFFER_BYTES)
        if family == socket.AF_INET and (group := ipaddress.IPv4Address(address[0])).is_multicast:
            udp.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group.packed + bytes(4))
            address = ("", url.port or 0)
            shared = True
        udp.setsockopt(socket.SOL_SOCKET, SHARE_PORT, shared)
        udp.bind(address)
        transport, datagrams = await loop.create_datagram_endpoint(_Datagrams, sock=udp)
        with closing(transport):
            while True:
                yield await datagrams.next()


async def _serial(source: str) -> Connection:
    device, _, baud = target(source).partition("?baud=")
    try:
        port = serial.Serial(device, int(baud or SERIAL_BAUD), timeout=SERIAL_WAIT_S)
    except ValueError as error:
        raise OSError(error) from None
    async for packet in _from_thread(lambda: port.read(port.in_waiting or 1), port.close):
        yield packet


def _stdin(source: str) -> Connection:
    return _from_thread(lambda: os.read(0, CHUNK_BYTES) or None, lambda: None)


async def _from_thread(read: Callable[[], bytes | None], close: Callable[[], None]) -> Connection:
    """Calls a blocking `read` until it gives None. The thread is a daemon, so a silent source holds up no exit."""
    loop = asyncio.get_running_loop()
    queue: asyncio.Queue[bytes | Exception | None] = asyncio.Queue()
    room = threading.Semaphore(64)
    stopped = threading.Event()

    def pump() -> None:
        last: Exception | None = None
        with suppress(RuntimeError):  # the loop has closed
            try:
                while not stopped.is_set() and (data := read()) is not None:
                    if data and room.acquire():
                        loop.call_soon_threadsafe(queue.put_nowait, data)
            except Exception as error:  # the reader raises it, and would else wait for ever
                last = error
            with suppress(OSError):
                close()
            loop.call_soon_threadsafe(queue.put_nowait, last)

    threading.Thread(target=pump, daemon=True).start()
    try:
        while isinstance(item := await queue.get(), bytes):
            room.release()
            yield Received("", item)
        if item:
            raise item
    finally:
        stopped.set()
        room.release()


async def sound_card(source: str, rate_hz: int, channels: int) -> Connection:
    """Native float32 from the card that `soundcard:NAME` or `soundcard:NUMBER` names, or from the default one."""
    program = [sys.executable, "-P", "-m", capture.__name__, target(source), str(rate_hz), str(channels)]
    process = await asyncio.create_subprocess_exec(*program, stdin=DEVNULL, stdout=PIPE, stderr=PIPE)
    assert process.stdout
    assert process.stderr
    cause = asyncio.create_task(_last_line(process.stderr))
    try:
        while True:
            async with asyncio.timeout(2 * capture.SILENT_S):  # PortAudio can hang on a card that was unplugged
                data = await process.stdout.read(CHUNK_BYTES)
            if not data:
                await process.wait()
                raise OSError(await cause)
            yield Received("", data)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.stdout.read()
        await process.wait()


async def _last_line(stream: asyncio.StreamReader) -> str:
    last = b""
    async for line in stream:
        last = line
    return last.decode(errors="replace").strip()
