"""The live service under load, over real sockets, on simulated beams and AIS: python benchmarks/live_service.py

The sender and the readers run on the same machine as the service. It needs Linux, and a machine that is otherwise idle.
Release 0.1.0 serves each load too.
"""

import http.client
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from release import TODAY, extracted
from serving import eventually, socket, spawned
from update import START, beams, craft_sound, mooring, traffic

from halocline import Client
from halocline.picture import stamp

BARE = """
import sys, uvicorn
from fastapi import FastAPI, Response
app, body = FastAPI(), open(sys.argv[1], "rb").read()
@app.get("/contacts")
async def contacts():
    return Response(body, media_type="application/json")
uvicorn.run(app, port=0, access_log=False)
"""


def cpu_s(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_mb(server):
    """With its workers."""
    threads = Path(f"/proc/{server.process.pid}/task").iterdir()
    pids = [server.process.pid, *(pid for each in threads for pid in (each / "children").read_text().split())]
    return sum(int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) for pid in pids) / 1024


def prepare(client, platforms, vessels):
    client.send(mooring(platform) for platform in platforms)
    for second in range(-150, 0):
        client.send(traffic(vessels, second))
    client.flush()


def idle(server):
    time.sleep(1)
    before_s = cpu_s(server)
    time.sleep(10)
    print(f"Idle: {(cpu_s(server) - before_s) / 10:.1%} of a core")


def thousand_contacts(server, seconds=60):
    platforms, sound = "abcd", craft_sound(250)
    with Client(server.url) as client:
        prepare(client, platforms, 5000)
        began = time.monotonic()
        for second in range(seconds):
            client.send([*traffic(5000, second), *(beams(platform, sound, second) for platform in platforms)])
        refused = client.flush()
        rate = 1000 * seconds / (time.monotonic() - began)
        held = eventually(lambda: [c for c in client.picture()["contacts"] if c["time"] == stamp(START + seconds)])
    assert not refused, refused
    print(f"{len(held)} contacts, 5,000 vessels: {rate:,.0f} updates a second, {peak_mb(server):.0f} MB at most")


def latency(server, seconds=300):
    sound, delays_s = craft_sound(20), []
    with Client(server.url) as client, socket(server, "/stream") as stream:
        prepare(client, "a", 150)
        for second in range(seconds):
            client.send(traffic(150, second))
            time.sleep(0.12)
            began = time.monotonic()
            client.send([beams("a", sound, second)])
            while json.loads(stream.recv(30)).get("time") != stamp(START + second + 1):
                pass
            delays_s.append(time.monotonic() - began)
    median, p99 = 1000 * np.quantile(delays_s, [0.5, 0.99])
    print(f"Last sample in to picture out, 20 contacts: median {median:.0f} ms, p99 {p99:.0f} ms")


def gets_per_s(url, seconds=5):
    connection, count, until = http.client.HTTPConnection(urlsplit(url).netloc), 0, time.monotonic() + seconds
    while time.monotonic() < until:
        connection.request("GET", "/contacts")
        body, count = connection.getresponse().read(), count + 1
    return count / seconds, body


def reading(server):
    sound, done = craft_sound(20), threading.Event()

    def send():
        with Client(server.url) as client:
            prepare(client, "a", 150)
            for second in range(3600):
                client.send([*traffic(150, second), beams("a", sound, second)])
                if done.wait(1):
                    return

    (sender := threading.Thread(target=send)).start()
    time.sleep(5)
    ours, body = gets_per_s(server.url)
    done.set()
    sender.join()
    (saved := server.log.with_name("picture.json")).write_bytes(body)
    with subprocess.Popen([sys.executable, "-c", BARE, saved], stderr=subprocess.PIPE, text=True) as process:
        try:
            bare, _ = gets_per_s(next(word for line in process.stderr for word in line.split() if "http://" in word))
        finally:
            process.kill()
    print(f"GET /contacts during ingest, 20 contacts: {ours:,.0f} a second, {ours / bare:.2f} of bare FastAPI")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as earlier:
        trees = {"0.1.0": extracted(earlier), "Today": TODAY}
        for measure, (name, tree) in product((idle, latency, reading, thousand_contacts), trees.items()):
            os.environ["PYTHONPATH"] = str(tree)
            began = time.monotonic()
            with tempfile.TemporaryDirectory() as scratch, spawned("serve", cwd=Path(scratch)) as server:
                with Client(server.url) as client:
                    client.get("/health")
                print(f"{name}, ready in {time.monotonic() - began:.1f} s.", end=" ")
                measure(server)
