"""`halocline replay --serve`, through its routes. The page's side of it is in tests/console."""

import socket
from dataclasses import replace

import httpx
import pytest

from halocline import Client
from halocline.picture import stamp
from live import START, encounter, eventually, hosted, spawned, write_mission


def test_a_live_service_has_nothing_to_control(server):
    assert server.http.get("/replay").json() is None
    refusal = server.http.patch("/replay", json={"paused": True})
    assert refusal.status_code == 409
    assert "--serve" in refusal.json()["detail"]


def test_a_recording_plays_to_its_end_and_again_without_the_first_runs_alarm_open(tmp_path):
    with hosted(tmp_path / "live", service={"record": tmp_path / "tape"}) as live, Client(live.url) as client:
        client.send(replace(each, serial=n) for n, each in enumerate(encounter(), 1))  # as an uplink numbers them
        client.flush()
        eventually(lambda: live.http.get("/platforms").json()["platforms"][0]["age_s"] > 2)
        client.send(encounter(1, first=40))
        client.flush()

    with (
        spawned("replay", tmp_path / "tape", "--serve", cwd=tmp_path) as replay,
        httpx.Client(base_url=replay.url, trust_env=False) as http,
    ):
        assert http.patch("/replay", json={"speed": 0}).status_code == 422
        start = http.patch("/replay", json={"speed": 100}).json()["start"]
        eventually(lambda: http.get("/replay").json()["ended"])
        picture = http.get("/contacts").json()
        assert picture["time"] == stamp(START + 40)
        assert [each["label"] for each in picture["contacts"]] == ["surface", "underwater"]

        http.patch("/replay", json={"time": start})
        eventually(lambda: len(http.get("/alarms").json()["alarms"]) == 2)
        assert [bool(each["acknowledged"]) for each in http.get("/alarms").json()["alarms"]] == [False, True]


def test_a_replay_sends_nothing_to_the_live_services_plotter(tmp_path):
    config = write_mission(tmp_path / "sea")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        plotter = probe.getsockname()
    config.write_text(f'{config.read_text()}\n[outputs]\ntll = "listen://127.0.0.1:{plotter[1]}"\n')
    with spawned("replay", config, "--serve", cwd=tmp_path) as replay:
        eventually(lambda: httpx.get(f"{replay.url}/contacts", trust_env=False).json()["time"])
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(plotter)
