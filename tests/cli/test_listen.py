"""`listen` as a process, through outages, lost acknowledgements and kills."""

import shutil
import signal
import socket
import subprocess
from contextlib import closing

import numpy as np
import pytest
import soundfile

from halocline import Client
from halocline.config import load
from halocline.events import Scan
from halocline.feeds.recorded import recorded
from halocline.runtime.backlog import batches
from halocline.runtime.listening import Listening
from halocline.runtime.replay import play
from halocline.store.outbox import Outbox
from halocline.wire.packets import decode
from live import HALOCLINE, SHIP, eventually, hosted, scan, write_mission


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
        listening = Listening(config, outbox, queued=False)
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
                server.service.watchers.append(lambda results: taken.extend(results.scans))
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
            Listening(config, outbox, queued=False).step([scan(second, one=(40.0, SHIP))])
            names.append(outbox.oldest(2)[-1].observations[0].track)
    assert names[0] != names[1]
