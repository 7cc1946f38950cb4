"""Many stream clients, of which some never read: 200 and 20 at full size.

Scans of 100 contacts come faster than real time, each waiting for its acknowledgement.
"""

import asyncio
import json
import re
import socket
import statistics
import time
from contextlib import AsyncExitStack

from websockets.asyncio.client import connect

from halocline import Client
from live import SHIP, metric, scan, spawned

CONTACTS = 100
SOCKET_BUFFER_BYTES = 4 << 20
"""The most that Linux buffers for a socket by default. The pictures must add up to more, or no client blocks."""


def feed(url, pictures, rate_hz):
    """The median wait for an acknowledgement, and the rate that was kept."""
    waits_s = []
    with Client(url) as client:
        began = time.monotonic()
        for number in range(pictures):
            sent = time.monotonic()
            client.send([scan(number, **{f"t{n}": (3.6 * n, SHIP) for n in range(CONTACTS)})])
            client.flush()
            waits_s.append(time.monotonic() - sent)
            time.sleep(max(began + (number + 1) / rate_hz - time.monotonic(), 0))
        kept_hz = pictures / (time.monotonic() - began)
        assert pictures * len(json.dumps(client.picture(), separators=(",", ":"))) > SOCKET_BUFFER_BYTES
    return statistics.median(waits_s), kept_hz


async def sequence_numbers(stream, last):
    seen = []
    while seen[-1:] < [last]:
        seen += map(int, re.findall(rb'"sequence":(\d+)', (await stream.recv(decode=False))[:100]))
    return seen


async def stalled_stream(url):
    """A client with a small buffer, which has stopped reading."""
    link = socket.socket()
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    link.connect(("127.0.0.1", int(re.search(r":(\d+)/", url)[1])))
    stream = await connect(url, sock=link, ping_interval=None, compression=None)
    stream.transport.pause_reading()
    return stream


async def feed_to_clients(server, readers, stalled, pictures, rate_hz):
    url = f"ws{server.url[4:]}/stream"
    with Client(server.url) as client:
        first = client.picture()["sequence"]
    expected = list(range(first, first + pictures + 1))
    async with AsyncExitStack() as stack:
        for _ in range(stalled):
            stalled_client = await stalled_stream(url)
            stack.callback(stalled_client.transport.abort)
        streams = [await stack.enter_async_context(connect(url, proxy=None)) for _ in range(readers)]
        reading = asyncio.gather(*(sequence_numbers(stream, expected[-1]) for stream in streams))
        wait_s, kept_hz = await asyncio.to_thread(feed, server.url, pictures, rate_hz)
        print(f"A scan is acknowledged in {1000 * wait_s:.1f} ms, and ingest keeps {kept_hz:.2f} scans a second.")
        assert await asyncio.wait_for(reading, 30) == [expected] * readers
        assert kept_hz >= 0.98 * rate_hz


def test_clients_that_never_read_hold_up_neither_the_others_nor_ingest(tmp_path, full_size):
    size = (180, 20, 200, 5) if full_size else (9, 3, 130, 10)
    with spawned("serve", cwd=tmp_path) as server:
        before = metric(server, "process_resident_memory_bytes")
        asyncio.run(feed_to_clients(server, *size))
        print(f"Memory grows by {(metric(server, 'process_resident_memory_bytes') - before) / 1e6:.0f} MB.")
