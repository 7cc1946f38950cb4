"""`listen` as a process, through outages, lost acknowledgements and kills."""

import re
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import chain
from threading import Event

import numpy as np
import pytest
import soundfile

from halocline import Client
from halocline.config import load
from halocline.engine import admission
from halocline.errors import InputError
from halocline.events import Fault, Scan
from halocline.feeds.recorded import recorded
from halocline.onboard import forwarding
from halocline.onboard.outbox import Outbox
from halocline.onboard.run import OnboardRun
from halocline.runtime.batching import batches
from halocline.runtime.replay import play
from halocline.store import database
from halocline.thinlink.codec import decode
from live import HALOCLINE, SHIP, START, encounter, eventually, fill_disk, hosted, scan, write_mission
from thin import dive, packets_of


@pytest.fixture(scope="module")
def mission(tmp_path_factory):
    return write_mission(tmp_path_factory.mktemp("mission"))


@pytest.fixture(scope="module")
def replayed(mission):
    return [(scan.time, contacts) for results in play(mission) for scan, contacts in results.scans]


def run(*arguments, **options):
    done = subprocess.run([HALOCLINE, *map(str, arguments)], capture_output=True, timeout=200, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def interrupted(config, folder, steps):
    """A listener that dies after some steps of five seconds each, or with None runs to the end."""
    with closing(Outbox(folder)) as outbox:
        listening = OnboardRun(config, outbox, queued=False)
        for batch in batches(recorded(config), 640_000):
            listening.step(batch)
            if steps and listening.counts["scans"] >= 5 * steps:
                return
        listening.finish()


def test_nothing_is_lost_or_doubled_by_a_crash_an_outage_or_a_lost_acknowledgement(tmp_path, mission, replayed):
    outbox, log, taken = tmp_path / "outbox", tmp_path / "log", []
    interrupted(load(mission), outbox, steps=2)
    shutil.copytree(outbox, tmp_path / "unacknowledged")
    with socket.socket() as away, log.open("w") as file:
        away.bind(("127.0.0.1", 0))
        port = away.getsockname()[1]
        command = [HALOCLINE, "listen", mission, "--outbox", outbox, "--to", f"http://127.0.0.1:{port}"]
        process = subprocess.Popen(command, stdout=file, stderr=file)
        try:
            eventually(lambda: "Cannot reach" in log.read_text() or process.poll() is not None, 120)
            process.send_signal(signal.SIGSTOP)  # until the service is watched
            away.close()
            with hosted(tmp_path / "data", port) as server:
                server.service.subscribers.append(lambda results: taken.extend(results.scans))
                process.send_signal(signal.SIGCONT)
                assert process.wait(120) == 0, log.read_text()
        finally:
            process.kill()
    assert "has it all" in log.read_text()
    assert [scan.time for scan, _ in taken] == [time for time, _ in replayed]
    assert taken[-1][1]
    for one, other in zip(taken[-1][1], replayed[-1][1], strict=True):
        rounded = {name: pytest.approx(other[name], abs=2e-4) for name in ("belief", "conflict")}
        assert one == other | rounded

    with hosted(tmp_path / "data") as server, Client(server.url) as client:
        run("forward", tmp_path / "unacknowledged", "--to", server.url)
        (feed,) = client.get("/platforms")["feeds"]
        assert (feed["events"], list(feed["rejects"])) == ({}, ["duplicate"])


def test_a_crash_behind_a_thin_link_changes_no_packet(tmp_path, mission):
    config = load(mission)
    config = config.model_copy(update={"link": type(config).model_validate({"link": {}}).link})
    interrupted(config, tmp_path / "whole", None)
    for steps in (4, None, None):
        interrupted(config, tmp_path / "broken", steps)
    (whole,), (broken,) = (
        [path.read_bytes() for path in tmp_path.glob(f"{name}/*.sbd")] for name in ("whole", "broken")
    )
    assert decode(broken) == decode(whole)
    assert decode(whole)[1]


def test_live_sound_is_heard_until_its_pipe_ends(tmp_path, mission):
    samples, rate_hz = soundfile.read(next(mission.parent.glob("audio/*")), frames=8000 * 12, dtype="int16")
    elements = np.array(load(mission).platforms[0].elements_m).tolist()
    lines = ["[[platform]]", 'id = "pipe"', 'audio = "-"', f"elements_m = {elements}", f"pcm.rate_hz = {rate_hz}"]
    (tmp_path / "live.toml").write_text("\n".join(lines))
    assert "waits in halocline-outbox" in run("listen", "live.toml", cwd=tmp_path, input=samples.tobytes())
    with closing(Outbox(tmp_path / "halocline-outbox")) as outbox:
        scans = [each for each in outbox.oldest(1000) if isinstance(each, Scan)]
    assert 11 <= len(scans) <= 12
    assert scans[-1].observations


def test_a_restart_from_another_folder_doubles_nothing_and_delivers_the_packet_files(tmp_path, mission):
    thin = mission.with_name("thin.toml")
    thin.write_text(mission.read_text() + "\n[link]\n")
    assert "Packets made: 1." in run("listen", thin.name, "--outbox", tmp_path / "outbox", cwd=thin.parent)
    with hosted(tmp_path / "data") as server:
        said = run("listen", thin, "--outbox", "outbox", "--to", server.url, cwd=tmp_path)
        assert server.http.get("/contacts").json()["contacts"]
    assert "Sound heard: 0 s. Packets made: 0." in said
    assert "has it all" in said


def test_a_run_on_later_files_names_its_tracks_apart(tmp_path, mission):
    config, names = load(mission), []
    with closing(Outbox(tmp_path)) as outbox:
        for second in 0, 1:
            OnboardRun(config, outbox, queued=False).step([scan(second, one=(40.0, SHIP))])
            names.append(outbox.oldest(2)[-1].observations[0].track)
    assert names[0] != names[1]


def filled(folder, events):
    with closing(Outbox(folder)) as outbox:
        outbox.store(events, {})
    return folder


def waiting(folder):
    with closing(Outbox(folder)) as outbox:
        return outbox.oldest(10_000)


def watched(server):
    """The platform and second of each scan that the service fuses, as they come."""
    taken = []
    server.service.subscribers.append(
        lambda results: taken.extend((each.platform, each.time - START) for each, held in results.scans if held)
    )
    return taken


@contextmanager
def forwarded(folder, server, events):
    """An outbox that is forwarded while its writer is at work."""
    stop = Event()
    with closing(Outbox(filled(folder, events))) as outbox, Client(server.url) as client, ThreadPoolExecutor() as pool:
        sending = pool.submit(forwarding.forward, outbox, client, stop, lambda: False)
        try:
            yield outbox
        finally:
            stop.set()
        sending.result()


def crowd(server, count):
    with Client(server.url) as client:
        client.send(scan(0, f"buoy{number}") for number in range(count))


def test_a_platform_with_no_room_waits_in_the_outbox_and_holds_up_no_other(tmp_path, monkeypatch):
    fault = Fault(time=START, platform="bravo", reason="clipped", message="Lower the gain.")
    pairs = zip(encounter(600), encounter(600, "bravo"), strict=True)
    outbox = filled(tmp_path / "outbox", [*chain(*pairs), fault])
    with hosted(tmp_path / "data") as server:
        crowd(server, 63)
        taken = watched(server)
        refused = subprocess.run([HALOCLINE, "forward", outbox, "--to", server.url], capture_output=True, text=True)
        assert [each.platform for each in waiting(outbox)] == ["bravo"] * 601
        assert (refused.returncode, refused.stdout) == (1, "")
        assert re.search("(?s)Error: .*no room for bravo.*64 platforms.*waits in", refused.stderr)
        monkeypatch.setattr(admission, "IDLE_S", 0)
        assert "has it all" in run("forward", outbox, "--to", server.url)
    assert taken == [(platform, second) for platform in ("alpha", "bravo") for second in range(600)]
    assert not waiting(outbox)


def test_a_place_that_falls_free_during_a_delivery_costs_no_scan(tmp_path, monkeypatch):
    monkeypatch.setattr(forwarding, "RETRY_S", (0.1, 0.1))
    with hosted(tmp_path / "data") as server:
        crowd(server, 64)
        taken = watched(server)
        server.service.subscribers.append(
            lambda results: results.faults and monkeypatch.setattr(admission, "IDLE_S", 0)
        )
        with forwarded(tmp_path / "outbox", server, encounter(400)):
            eventually(lambda: not waiting(tmp_path / "outbox"))
    assert taken == [("alpha", second) for second in range(400)]


def test_a_packet_file_that_finds_no_room_is_taken_later(tmp_path, monkeypatch):
    (filled(tmp_path / "outbox", []) / "dive.sbd").write_bytes(*packets_of(dive()))
    with hosted(tmp_path / "data") as server, Client(server.url) as client, closing(Outbox(tmp_path / "outbox")) as box:
        crowd(server, 64)
        with pytest.raises(InputError, match="no room for its packets"):
            forwarding.forward(box, client, Event(), lambda: True)
        monkeypatch.setattr(admission, "IDLE_S", 0)
        assert forwarding.forward(box, client, Event(), lambda: True) == 1
        assert len(client.picture()["contacts"]) == 3


@pytest.mark.parametrize("held", [50_000, 20], ids=["briefly", "beyond memory"])
def test_a_service_with_a_full_disk_shows_each_scan_and_none_is_lost(tmp_path, monkeypatch, held):
    monkeypatch.setattr(database, "RETRY_S", 0)
    monkeypatch.setattr(database, "MAX_UNSAVED", held)
    monkeypatch.setattr(forwarding, "BATCH", 10)
    with hosted(tmp_path / "data") as server:
        taken = watched(server)
        fill_disk(server)
        with forwarded(tmp_path / "outbox", server, encounter(100)) as outbox:
            eventually(lambda: len(taken) == 100)
            outbox.store(encounter(21, first=100), {})
            eventually(lambda: server.http.get("/contacts").json()["time"] == "2026-06-01T12:02:00Z")
            assert len(outbox.oldest(1000)) == 121
            fill_disk(server, False)
            eventually(lambda: not outbox.oldest(1))
        states = server.http.get("/history/states").json()["states"]
    seconds = sorted({datetime.fromisoformat(each["time"]).timestamp() - START for each in states})
    assert (seconds[0], max(np.diff([*seconds, 120]))) == (0, 10)
    assert len(taken) == (121 if held > 20 else 242)


def test_what_a_service_held_only_in_memory_reaches_it_again_after_a_restart(tmp_path):
    with hosted(tmp_path / "data") as server:
        taken = watched(server)
        fill_disk(server)
        with forwarded(tmp_path / "outbox", server, encounter()):
            eventually(lambda: len(taken) == 40)
    with hosted(tmp_path / "data") as server:
        run("forward", tmp_path / "outbox", "--to", server.url)
        assert [each["kind"] for each in server.http.get("/alarms").json()["alarms"]] == ["underwater", "disk_full"]
