"""The commands as users run them, in processes of their own."""

import json
import signal
import subprocess
from contextlib import closing
from datetime import datetime

import pytest

import halocline
from halocline import Client
from live import HALOCLINE, encounter, eventually, read_until, socket, spawned, write_mission


@pytest.fixture(scope="module")
def short_mission(tmp_path_factory):
    return write_mission(tmp_path_factory.mktemp("mission"))


def run(*arguments, **options):
    return subprocess.run([HALOCLINE, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)


def test_feed_into_serve_shows_what_the_replay_does_and_so_does_its_recording(short_mission, tmp_path):
    done = run("replay", short_mission, "--out", tmp_path / "pictures.jsonl")
    replayed = list(map(json.loads, (tmp_path / "pictures.jsonl").read_text().splitlines()))
    assert replayed[-1]["contacts"][0]["id"] in done.stdout

    with spawned("serve", "--record", "tape", cwd=tmp_path) as server, socket(server, "/stream") as stream:
        assert run("feed", short_mission, "--to", server.url, "--speed", 0).returncode == 0
        with Client(server.url) as client:
            current = client.picture()
        messages = read_until(stream, lambda message: message.get("sequence") == current["sequence"])
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(20) == 0
    streamed = [each for each in messages if each.get("sequence")]
    assert streamed[-1] == current
    fresh = [each for each in streamed if not any(contact["stale"] for contact in each["contacts"])]
    assert_same(
        {each["time"]: each["contacts"] for each in fresh}, {each["time"]: each["contacts"] for each in replayed}
    )
    assert_same(list(halocline.replay(tmp_path / "tape"))[: len(streamed)], streamed)
    assert json.loads(server.log.read_text().splitlines()[-1])["message"] == "Halocline has stopped."


def assert_same(got, wanted):
    """Networks that run in other batches may round the last digit otherwise."""
    if isinstance(wanted, dict):
        assert list(got) == list(wanted)
        got, wanted = list(got.values()), list(wanted.values())
    if isinstance(wanted, list):
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair)
    else:
        assert got == (pytest.approx(wanted, abs=1.01e-4) if isinstance(wanted, float) else wanted)


def test_a_killed_service_has_kept_what_it_acknowledged_and_repeats_no_id(tmp_path):
    with spawned("serve", cwd=tmp_path) as server, closing(Client(server.url)) as client:
        client.send(encounter())
        client.flush()
        client.request("POST", "/alarms/1/acknowledge")
        server.process.kill()
        with pytest.raises(ConnectionError, match="lost"):
            client.flush()
    with spawned("serve", cwd=tmp_path) as server, Client(server.url) as client:
        assert client.get("/alarms")["alarms"][0]["acknowledged"]
        client.send(encounter(1))
        client.flush()
        assert len({each["id"] for each in client.get("/history")["contacts"]}) == 4


def test_the_demo_runs_two_platforms_on_one_clock_and_stops_on_ctrl_c(tmp_path):
    options = "--scenario", "two-platforms", "--speed", "4"
    with spawned("demo", *options, cwd=tmp_path) as server, Client(server.url) as client:
        eventually(lambda: sum(bool(each["time"]) for each in client.get("/platforms")["platforms"]) == 2, 60)
        alpha, bravo = (datetime.fromisoformat(each["time"]) for each in client.get("/platforms")["platforms"])
        assert abs(alpha - bravo).total_seconds() < 60
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(20) == 0
    assert "Traceback" not in server.log.read_text()
    assert list(tmp_path.iterdir()) == [server.log]


def test_mistakes_get_a_message_and_cost_nothing(short_mission, server, tmp_path):
    (tmp_path / "earlier.jsonl").write_text("kept")
    (tmp_path / "bad.onnx").write_text("not a model")
    (tmp_path / "bad.toml").write_text('models.lofar = "bad.onnx"')
    for arguments, cause in [
        (["replay", "missing.toml", "--out", "earlier.jsonl"], "missing.toml does not exist"),
        (["serve", "--port", server.url.rpartition(":")[2]], "already in use"),
        (["serve", "bad.toml", "--port", 0], "bad.onnx"),
        (["feed", short_mission, "--to", f"{server.url}/wrong"], "answered 40"),
    ]:
        done = run(*arguments, cwd=tmp_path)
        assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (1, True, False), done.stderr
    assert (tmp_path / "earlier.jsonl").read_text() == "kept"
