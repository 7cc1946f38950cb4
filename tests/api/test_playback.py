"""`halocline replay --serve`, through its routes. The page's side of it is in tests/console."""

import csv
import io
import socket as sockets
from dataclasses import replace
from zipfile import ZipFile

import httpx
import numpy as np
import pytest
import soundfile

import halocline
from halocline import Client
from halocline.picture import stamp
from halocline.report import charts, maps
from halocline.runtime.playback.tape import open_tape
from live import (
    SHIP,
    START,
    comings,
    encounter,
    eventually,
    fixed,
    hosted,
    receive,
    replayed,
    seek,
    socket,
    spawned,
    write_mission,
    write_recording,
)


def test_a_live_service_has_nothing_to_control(server):
    assert server.http.get("/replay").json() is None
    refusal = server.http.patch("/replay", json={"paused": True})
    assert refusal.status_code == 409
    assert "--serve" in refusal.json()["detail"]


def test_a_recording_of_old_data_plays_on_the_datas_clock_and_raises_its_alarm_once(tmp_path):
    with hosted(tmp_path / "live", service={"record": tmp_path / "tape"}) as live, Client(live.url) as client:
        client.send(replace(each, serial=n) for n, each in enumerate(encounter(41), 1))  # as an uplink numbers them
        client.flush()
        raised = live.http.get("/alarms").json()["alarms"]

    with replayed(tmp_path / "tape", tmp_path) as replay:
        assert replay.http.patch("/replay", json={"speed": 0}).status_code == 422
        assert replay.http.post("/ingest/nmea", content="").status_code == 409
        for _ in range(2):
            playback = replay.http.patch("/replay", json={"speed": 100, "paused": False, "time": stamp(START)}).json()
            assert (playback["start"], playback["end"]) == (stamp(START), stamp(START + 40))
            eventually(lambda: replay.http.get("/replay").json()["ended"])
            picture = replay.http.get("/contacts").json()
            assert picture["time"] == stamp(START + 40)
            assert [each["label"] for each in picture["contacts"]] == ["surface", "underwater"]
            assert replay.http.get("/alarms").json()["alarms"] == raised


def test_a_seek_gives_what_a_replay_to_a_file_gives_with_the_past_the_sound_and_a_report(tmp_path, monkeypatch):
    config = write_mission(tmp_path / "sea")
    pictures = {each["time"]: each["contacts"] for each in halocline.replay(config)}
    with replayed(config, tmp_path) as replay:
        for second in (29, 3, 20):
            seek(replay, second)
            picture = replay.http.get("/contacts").json()
            assert (picture["time"], picture["contacts"]) == (stamp(START + second), pictures[picture["time"]])
        contact = picture["contacts"][0]
        assert replay.http.get(f"/contacts/{contact['id']}").json()["sources"]
        assert replay.http.post(f"/contacts/{contact['id']}/learn", json={"name": "ferry"}).json()["name"] == "ferry"
        assert replay.http.get("/vessels").json()["time"] == stamp(START + 20)
        with (
            socket(replay, f"/display?platform={contact['platform']}") as waterfall,
            socket(replay, f"/display?contact={contact['id']}&sound=true") as ear,
        ):
            times = [stamp(receive(waterfall, "row")[0]["time"]) for _ in range(10)]
            assert times == sorted(filter(None, pictures))[:10]
            replay.http.patch("/replay", json={"paused": False, "speed": 10})
            header, pcm = receive(ear, "sound")
        assert (header["time"] > START + 20, np.frombuffer(pcm, "<i2").std()) == (True, pytest.approx(3277, rel=0.02))

        for module in charts, maps:
            monkeypatch.setattr(module, "image", lambda figure: b"")  # drawing takes most of a small report's time
        with ZipFile(io.BytesIO(replay.http.get("/report?format=zip").content)) as report:
            (minute,) = csv.DictReader(io.StringIO(report.read("levels.csv").decode("utf-8-sig")))
            assert (float(minute["duration_s"]), b"<audio" in report.read("report.html")) == (30, True)


def test_alarms_are_as_they_stood_at_a_second_however_it_was_reached(tmp_path):
    def alarms_at(second):
        seek(replay, second)
        return [{**each, "cursor": None} for each in replay.http.get("/alarms").json()["alarms"]]

    with replayed(write_recording(tmp_path / "tape", comings(6)), tmp_path) as replay:
        first = {second: alarms_at(second) for second in (170, 2, 25, 75)}
        assert [[(each["count"], bool(each["ended"])) for each in first[second]] for second in (2, 25, 75, 170)] == [
            [],
            [(1, True)],
            [(3, False)],
            [(6, True)],
        ]
        assert {second: alarms_at(second) for second in (25, 170, 75, 2)} == first
        assert replay.http.get("/history/alarms").json()["alarms"][0]["count"] == 6

        seek(replay, 25)
        replay.http.post("/alarms/1/acknowledge").raise_for_status()
        assert [bool(each["acknowledged"]) for each in alarms_at(2) + alarms_at(75)] == [True]
        replay.http.delete("/alarms/1/acknowledge").raise_for_status()
        assert alarms_at(75) == first[75]
        replay.http.patch(f"/contacts/{first[170][0]['contact']}/operator", json={"known": True}).raise_for_status()
        assert alarms_at(75)[0]["acknowledged"]


def test_a_recording_whose_time_goes_back_plays_both_parts_in_turn(tmp_path):
    scans = [*encounter(20, first=1000), *encounter(30), *encounter(2, first=30)]
    with replayed(write_recording(tmp_path / "tape", scans), tmp_path) as replay:
        shown = []
        for second in (1010, 1030):
            seek(replay, second)
            shown.append(replay.http.get("/contacts").json()["time"])
    assert shown == [stamp(START + 1010), stamp(START + 10)]


def test_a_remark_follows_its_target_when_a_later_replay_numbers_the_contacts_differently(tmp_path):
    tape = write_recording(tmp_path / "tape", encounter())
    with replayed(tape, tmp_path) as replay:
        replay.http.put("/contacts/alpha-2/operator", json={"note": "ours"}).raise_for_status()
    (file,) = tape.iterdir()
    file.write_bytes(file.read_bytes().replace(b"first_number\1\0\0\0001", b"first_number\1\0\0\0002"))
    with replayed(tape, tmp_path) as replay:
        seek(replay, 30)
        contacts = replay.http.get("/contacts").json()["contacts"]
    assert [(each["id"], each["bearing_deg"], each.get("operator", {}).get("note")) for each in contacts] == [
        ("alpha-2", 40, None),
        ("alpha-3", 200, "ours"),
    ]


def test_a_remark_made_before_a_cross_fix_covers_the_whole_target(tmp_path):
    with replayed(write_recording(tmp_path / "tape", fixed(range(20), SHIP)), tmp_path) as replay:
        seek(replay, 1)
        assert ["same_as" in each for each in replay.http.get("/contacts").json()["contacts"]] == [False, False]
        replay.http.patch("/contacts/alpha-1/operator", json={"note": "ours"}).raise_for_status()
        assert len(replay.http.get("/history?q=ours").json()["contacts"]) == 2


def test_a_mission_keeps_its_key_when_it_is_moved_and_later_sound_is_added(tmp_path):
    def key(folder, **sounds):
        folder.mkdir()
        for name, seed in sounds.items():
            soundfile.write(folder / f"{name}.wav", np.random.default_rng(seed).uniform(-0.1, 0.1, 8000), 8000)
        return open_tape({"platform": [{"id": "alpha", "audio": folder}]}).key

    first = key(tmp_path / "first", REC_20260601T120000Z=0)
    assert key(tmp_path / "longer", REC_20260601T120000Z=0, REC_20260601T120001Z=1) == first
    assert key(tmp_path / "other", REC_20260601T120000Z=1) != first


def test_a_replay_on_a_small_disk_says_once_what_it_leaves_out_and_leaves_no_file(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("halocline.runtime.playback.seconds.RESERVE_BYTES", 1 << 60)
    with replayed(write_recording(tmp_path / "tape", encounter()), tmp_path) as replay:
        seek(replay, 30)
        assert len(replay.http.get("/contacts").json()["contacts"]) == 2
        assert not list(replay.data.glob("tmp*")), "the file has no name, so it goes even if the process is killed"
    assert caplog.text.count("from 2026-06-01T12:00:00Z the replay has no LOFAR") == 1


def test_a_replay_sends_nothing_to_the_live_services_plotter(tmp_path):
    config = write_mission(tmp_path / "sea")
    with sockets.create_server(("127.0.0.1", 0)) as probe:
        plotter = probe.getsockname()
    config.write_text(f'{config.read_text()}\n[outputs]\ntll = "listen://127.0.0.1:{plotter[1]}"\n')
    with spawned("replay", config, "--serve", cwd=tmp_path) as replay:
        eventually(lambda: httpx.get(f"{replay.url}/contacts", trust_env=False).json()["time"])
        with pytest.raises(ConnectionRefusedError):
            sockets.create_connection(plotter)
