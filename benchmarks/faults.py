"""Five mishaps against a real service, each held to what docs/operations.md says: python benchmarks/faults.py

The sound is simulated. The full disk is a limit on the size of the service's files (Linux), so writes fail as they
would on one, though with another error number. It takes a minute and a half, most of it waiting for contacts to end.
"""

import logging
import resource
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from mcap.reader import make_reader
from serving import HALOCLINE, START, check, encounter, eventually, spawned

import halocline
from halocline.events import Audio, Platform
from halocline.picture import stamp
from halocline.simulator.mission import events
from halocline.simulator.scenarios import scenario

MISSION = list(events(scenario("open-sea", duration_s=120, start=int(START))))
SOUND = [each for each in MISSION if isinstance(each, Audio)]


def play(client, sound):
    """Returns the reasons of the faults, and the contacts' ids."""
    client.send(sound)
    return {each["reason"] for each in client.flush()}, {each["id"] for each in client.picture()["contacts"]}


def alarms(client, kind):
    return [each for each in client.get("/alarms")["alarms"] if each["kind"] == kind]


def feed_cut(client):
    _, before = play(client, [*(each for each in MISSION if isinstance(each, Platform)), *SOUND[:20]])
    cut = time.monotonic()
    eventually(lambda: all(each["stale"] for each in client.picture()["contacts"]))
    stale = time.monotonic()
    check(before and stale - cut < 8, f"feed cut: {len(before)} contacts are stale after {stale - cut:.0f} s")
    eventually(lambda: not client.picture()["contacts"], 60)
    check(time.monotonic() - stale >= 30, f"feed cut: they end {time.monotonic() - stale:.0f} s later")
    check(len(alarms(client, "feed_dead")) == 1, "feed cut: one alarm")
    _, after = play(client, SOUND[65:80])
    check(after and not after & before, "feed restored: contacts return, with new ids")
    check(client.get("/platforms")["feeds"][0]["gap_s"] == 45, "feed restored: the gap is counted")


def clock_jump(client):
    _, before = play(client, [])
    reasons, after = play(client, [replace(SOUND[80], time=4e9), *SOUND[81:90]])
    check(reasons == {"absurd_time"} and after == before, "one absurd time: that frame is refused, and the ids hold")
    check(client.picture()["time"] == stamp(START + 90), "one absurd time: the picture keeps its time")
    reasons, after = play(client, SOUND[:20])
    check("started_afresh" in reasons and after and not after & before, "clock set back: it starts afresh, and says so")


def nan_samples(client):
    _, before = play(client, [])
    reasons, after = play(client, [replace(SOUND[20], samples=SOUND[20].samples * np.nan), *SOUND[21:30]])
    check("bad_samples" in reasons and after == before, "NaN samples: counted, and the ids hold")
    check(all(None not in each["belief"].values() for each in client.picture()["contacts"]), "NaN: beliefs are numbers")


def full_disk(client, server, folder):
    def limit(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    (tape,) = (folder / "tape").iterdir()
    limit(tape.stat().st_size + 50_000)
    play(client, SOUND[30:32])
    check(client.get("/health")["problems"] == ["recording_stopped"], "full disk: recording stops in mid-write")
    with tape.open("rb") as file:
        check(any(make_reader(file).iter_messages(log_time_order=False)), "full disk: its file is whole")
    limit(4096)
    _, ids = play(client, encounter(platform="bravo"))
    check(any(each.startswith("bravo") for each in ids), "full disk: the picture goes on")
    check(len(alarms(client, "disk_full")) == 2, "full disk: alarms for the recording and for the history")
    check(alarms(client, "underwater")[0]["platform"] == "bravo", "full disk: other alarms are still raised")
    try:
        refusal = str(client.request("PUT", f"/contacts/{min(ids)}/operator", {"note": "x"}))
    except ConnectionError as error:
        refusal = str(error)
    check("507" in refusal, "full disk: an operator's note is refused, not lost")
    limit(resource.RLIM_INFINITY)
    eventually(lambda: client.get("/health")["status"] == "ok")
    check(len(client.get("/history", platform="bravo")["contacts"]) == 2, "space again: the history catches up")


def corrupt_model(folder):
    whole = next(Path(halocline.__file__).parent.rglob("lofar.onnx")).read_bytes()
    (folder / "cut.onnx").write_bytes(whole[: len(whole) // 2])
    (folder / "cut.toml").write_text('models.lofar = "cut.onnx"')
    command = [HALOCLINE, "serve", "cut.toml", "--port", "0"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)
    refused = done.returncode == 1 and "cut.onnx" in done.stderr and "Traceback" not in done.stderr
    check(refused, f"corrupt model: {done.stderr.strip()}")


if __name__ == "__main__":
    logging.disable()
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        with spawned("serve", "--record", "tape", cwd=home) as service, halocline.Client(service.url) as sender:
            feed_cut(sender)
            clock_jump(sender)
            nan_samples(sender)
            full_disk(sender, service, home)
        corrupt_model(home)
