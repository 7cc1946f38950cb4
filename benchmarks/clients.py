"""200 stream clients, 20 of which never read: python benchmarks/clients.py

Scans of 100 contacts come at five times real time, each waiting for its acknowledgement: first with no client, then
with the crowd. The pictures add up to more than a socket buffers, so those who never read do block.
"""

import asyncio
import re
import socket
import statistics
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from serving import SHIP, check, metric, scan, spawned
from websockets.asyncio.client import connect

from halocline import Client

READERS, DEAF = 180, 20
PICTURES, RATE_HZ, CONTACTS = 200, 5, 100


def feed(url, first):
    """The median wait for an acknowledgement, and the rate that was kept."""
    waits, began = [], time.monotonic()
    with Client(url) as client:
        for number in range(PICTURES):
            sent = time.monotonic()
            client.send([scan(first + number, **{f"t{n}": (3.6 * n, SHIP) for n in range(CONTACTS)})])
            client.flush()
            waits.append(time.monotonic() - sent)
            time.sleep(max(began + (number + 1) / RATE_HZ - time.monotonic(), 0))
    return statistics.median(waits), PICTURES / (time.monotonic() - began)


async def read(stream, last):
    seen = []
    while seen[-1:] < [last]:
        seen += map(int, re.findall(rb'"sequence":(\d+)', (await stream.recv(decode=False))[:100]))
    return seen


async def crowd(server):
    url, port = f"ws{server.url[4:]}/stream", int(server.url.rpartition(":")[2])
    async with AsyncExitStack() as stack:
        for _ in range(DEAF):
            link = socket.socket()
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            link.connect(("127.0.0.1", port))
            deaf = await connect(url, sock=link, ping_interval=None)
            deaf.transport.pause_reading()
            stack.callback(deaf.transport.abort)
        streams = [await stack.enter_async_context(connect(url, proxy=None)) for _ in range(READERS)]
        first = Client(server.url).picture()["sequence"]
        readers = asyncio.gather(*(read(stream, first + PICTURES) for stream in streams))
        figures = await asyncio.to_thread(feed, server.url, PICTURES)
        seen = await asyncio.wait_for(readers, 30)
        return *figures, sum(each == list(range(first, first + PICTURES + 1)) for each in seen)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, spawned("serve", cwd=Path(folder)) as server:
        alone_s, alone_hz = feed(server.url, 0)
        cpu_s, memory = (metric(server, f"process_{name}") for name in ("cpu_seconds_total", "resident_memory_bytes"))
        crowded_s, crowded_hz, whole = asyncio.run(crowd(server))
        cpu_s = metric(server, "process_cpu_seconds_total") - cpu_s
        grown = metric(server, "process_resident_memory_bytes") - memory
    print(f"A scan is acknowledged in {1000 * alone_s:.1f} ms alone, and in {1000 * crowded_s:.1f} ms with the crowd.")
    print(f"With it a picture takes {1000 * cpu_s / PICTURES:.0f} ms of CPU, and memory grows {grown / 1e6:.0f} MB.")
    check(whole == READERS, f"{whole} of {READERS} readers got every picture")
    check(crowded_hz >= 0.98 * alone_hz, f"ingest kept {crowded_hz:.2f} scans a second, against {alone_hz:.2f} alone")
