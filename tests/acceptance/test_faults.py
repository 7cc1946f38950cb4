"""Five mishaps against a real service, each held to what the manual says of it. The sound is simulated."""

import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from mcap.reader import make_reader

from halocline import Client
from halocline.classify.model import BUNDLED
from halocline.engine import engine
from halocline.events import Audio, Nmea, Platform
from halocline.picture import stamp
from halocline.simulator.mission import events
from halocline.simulator.scenarios import scenario
from live import HALOCLINE, START, encounter, eventually, hosted, spawned


@pytest.fixture(scope="module")
def mission():
    return list(events(scenario("open-sea", duration_s=80, start=int(START))))


@pytest.fixture(scope="module")
def sound(mission):
    """A frame for each second."""
    return [each for each in mission if isinstance(each, Audio)]


@pytest.fixture
def opening(mission, sound):
    """The platform and its first 20 s, which is enough for contacts to form."""
    return [*(each for each in mission if isinstance(each, Platform)), *sound[:20]]


@pytest.fixture
def navigated(mission, opening, sound):
    """With the glider's attitude, without which a ship's lines may start a contact on a false lobe."""
    platform, *first = opening
    navigation = [each for each in mission if isinstance(each, Nmea) and each.platform and each.time <= sound[30].time]
    return [platform, *navigation, *first]


@pytest.fixture
def client(tmp_path):
    with hosted(tmp_path) as server, Client(server.url) as client:
        yield client


def play(client, frames):
    """Returns the reasons of the faults, and the contacts' ids."""
    client.send(frames)
    return {each["reason"] for each in client.flush()}, {each["id"] for each in client.picture()["contacts"]}


def alarms(client, kind):
    return [each for each in client.get("/alarms")["alarms"] if each["kind"] == kind]


def test_contacts_of_a_cut_feed_go_stale_then_end_and_are_recognised_on_their_return(
    tmp_path, opening, sound, monkeypatch, full_size
):
    end_s = 45 if full_size else 9
    if not full_size:
        monkeypatch.setattr(engine, "END_S", end_s)
    with hosted(tmp_path, alarms={"sound_dead_s": end_s / 3}) as server, Client(server.url) as client:
        _, before = play(client, opening)
        cut = time.monotonic()
        assert before
        eventually(lambda: all(each["stale"] for each in client.picture()["contacts"]))
        assert time.monotonic() - cut < 8
        assert {each["id"] for each in client.picture()["contacts"]} == before
        eventually(lambda: not client.picture()["contacts"], end_s + 15)
        assert time.monotonic() - cut > end_s - 2
        assert len(alarms(client, "feed_dead")) == 1

        _, after = play(client, sound[65:80])
        assert len(after) == len(before)
        assert after & before  # those with clear lines keep their ids
        assert client.get("/platforms")["feeds"][0]["gap_s"] == 45


def test_one_absurd_time_is_refused_and_the_ids_hold(client, navigated, sound):
    _, before = play(client, navigated)
    reasons, after = play(client, [replace(sound[20], time=4e9), *sound[21:30]])
    assert reasons == {"absurd_time"}
    assert after == before != set()
    assert client.picture()["time"] == stamp(START + 30)


def test_a_clock_that_is_set_back_starts_afresh_and_says_so(client, opening, sound):
    _, before = play(client, [*opening, *sound[20:]])
    reasons, after = play(client, sound[:20])
    assert "started_afresh" in reasons
    assert before
    assert after
    assert not after & before


def test_nan_samples_are_counted_and_spoil_no_contact(client, navigated, sound):
    _, before = play(client, navigated)
    reasons, after = play(client, [replace(sound[20], samples=sound[20].samples * np.nan), *sound[21:30]])
    assert "bad_samples" in reasons
    assert after == before != set()
    assert all(None not in each["belief"].values() for each in client.picture()["contacts"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_full_disk_stops_the_writes_but_not_the_picture(tmp_path, opening, sound):
    """A limit on the size of the service's files fails its writes as a full disk would, with another error number."""
    import resource

    def limit(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with spawned("serve", "--record", "tape", cwd=tmp_path) as server, Client(server.url) as client:
        play(client, opening)
        (tape,) = (tmp_path / "tape").iterdir()
        limit(tape.stat().st_size + 50_000)
        play(client, sound[20:22])
        assert client.get("/health")["problems"] == ["recording_stopped"]
        with tape.open("rb") as file:
            assert any(make_reader(file).iter_messages(log_time_order=False))

        limit(4096)
        _, ids = play(client, encounter(platform="bravo"))
        assert any(each.startswith("bravo") for each in ids)
        assert len(alarms(client, "disk_full")) == 2  # for the recording and for the history
        assert alarms(client, "underwater")[0]["platform"] == "bravo"
        with pytest.raises(ConnectionError, match="507"):
            client.request("PUT", f"/contacts/{min(ids)}/operator", {"note": "x"})

        limit(resource.RLIM_INFINITY)
        eventually(lambda: client.get("/health")["status"] == "ok")
        assert len(client.get("/history", platform="bravo")["contacts"]) == 2


def test_a_corrupt_model_is_named_and_the_service_does_not_start(tmp_path):
    whole = (BUNDLED / "lofar.onnx").read_bytes()
    (tmp_path / "cut.onnx").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "cut.toml").write_text('models.lofar = "cut.onnx"')
    command = [HALOCLINE, "serve", "cut.toml", "--port", "0"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "cut.onnx" in done.stderr
    assert "Traceback" not in done.stderr
