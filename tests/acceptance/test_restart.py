"""What a service has been told outlasts it, and what it refuses stays with the sender."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import soundfile

from halocline import Client, replay
from halocline.config import load
from halocline.errors import InputError
from halocline.events import Audio, Platform, Pose, Scan, VesselDetails, VesselReport
from halocline.onboard import forwarding
from halocline.onboard.outbox import NAME, Outbox
from halocline.picture import stamp
from halocline.runtime.pipeline import Pipeline
from halocline.simulator.folder import write
from halocline.simulator.scenarios import scenario
from live import HALOCLINE, SHIP, START, VEHICLE, comings, encounter, eventually, fill_disk, hosted, scan
from thin import ais, dive, packets_of


def deliver(client, events):
    client.send(events)
    return {each["reason"] for each in client.flush()}


def kinds(client):
    return [each["kind"] for each in client.get("/alarms")["alarms"]]


def test_contacts_keep_their_ids_alarms_and_labels_and_the_recording_repeats_it(tmp_path):
    settings = {"service": {"record": tmp_path / "tape"}}
    with hosted(tmp_path, **settings) as server, Client(server.url) as client:
        deliver(client, encounter())
        client.request("PUT", "/contacts/alpha-1/operator", {"note": "The ferry"})
        client.request("POST", "/alarms/1/acknowledge")
    with hosted(tmp_path, **settings) as server, Client(server.url) as client:
        assert not client.picture()["contacts"]
        assert not deliver(client, encounter(30, first=40))
        shown = client.picture()["contacts"]
        assert shown[0].pop("operator")["note"] == "The ferry"
        assert [each["id"] for each in shown] == ["alpha-1", "alpha-2"]
        (alarm,) = client.get("/alarms")["alarms"]
        assert (alarm["contact"], alarm["count"], bool(alarm["acknowledged"])) == ("alpha-2", 1, True)
    assert list(replay(tmp_path / "tape"))[-1]["contacts"] == shown


def test_a_track_of_the_same_name_a_day_later_is_another_contact(tmp_path):
    for first, ids in ((0, ["alpha-1", "alpha-2"]), (86400, ["alpha-3", "alpha-4"])):
        with hosted(tmp_path) as server, Client(server.url) as client:
            deliver(client, encounter(first=first))
            assert [each["id"] for each in client.picture()["contacts"]] == ids


def test_a_held_scan_that_was_acknowledged_outlasts_a_crash(tmp_path, monkeypatch):
    scans = [replace(scan(at, **{str(at): (40.0, SHIP)}), source="buoy", serial=at + 1) for at in (0, 1, 901)]
    with hosted(tmp_path / "data") as server, Client(server.url) as client:
        assert not deliver(client, scans)
        assert client.picture()["time"] == stamp(START + 1)
        shutil.copytree(tmp_path / "data", tmp_path / "crashed")
    monkeypatch.setattr("halocline.engine.admission.HOLD_S", 0)
    with hosted(tmp_path / "crashed") as server, Client(server.url) as client:
        eventually(lambda: client.get("/history", since=stamp(START + 900))["contacts"], 10)
        assert deliver(client, scans) == {"duplicate"}


def test_an_absurd_time_that_was_held_at_a_restart_costs_no_id(tmp_path):
    with hosted(tmp_path) as server, Client(server.url) as client:
        deliver(client, [*encounter(), scan(-START)])
    with hosted(tmp_path) as server, Client(server.url) as client:
        client.flush()
        deliver(client, encounter(5, first=40))
        assert [each["id"] for each in client.picture()["contacts"]] == ["alpha-1", "alpha-2"]


def test_an_alarm_that_passed_to_a_new_contact_on_a_full_disk_is_not_raised_again(tmp_path):
    scans = [replace(each, source="buoy", serial=number) for number, each in enumerate(comings(2), 1)]
    with hosted(tmp_path) as server, Client(server.url) as client:
        deliver(client, scans[:18])
        fill_disk(server)
        deliver(client, scans[18:])
    with hosted(tmp_path) as server, Client(server.url) as client:
        deliver(client, scans[18:])
        assert kinds(client).count("underwater") == 1


def test_a_packet_meets_the_ais_from_before_a_restart_or_a_long_upload(tmp_path):
    (packet,) = packets_of(dive())
    month_old = [VesselReport(time=START - 30 * 86400 + n, mmsi=7, lat=0, lon=0) for n in range(0, 48 * 3600, 300)]

    def verdicts(server):
        server.http.post("/ingest/packet", content=packet)
        return [
            (each["label"], each["vessel"], each["dark"]) for each in server.http.get("/contacts").json()["contacts"]
        ]

    for name in ("plain", "restart", "upload"):
        with hosted(tmp_path / name) as server, Client(server.url) as client:
            deliver(client, ais())
            if name == "plain":
                vessels = client.get("/vessels")["vessels"]
                expected = verdicts(server)
            if name == "upload":
                deliver(client, month_old)
                assert verdicts(server) == expected
    with hosted(tmp_path / "restart") as server:
        assert eventually(lambda: server.http.get("/vessels").json()["vessels"], 5) == vessels
        assert verdicts(server) == expected
    assert any(vessel for _, vessel, _ in expected)


def test_stored_ais_is_pruned_but_for_the_newest_and_what_was_just_uploaded(tmp_path):
    def half_hours():
        with closing(sqlite3.connect(tmp_path / "history.sqlite")) as database:
            return [(time - START) / 1800 for (time,) in database.execute("SELECT time FROM ais WHERE mmsi = 7")]

    with hosted(tmp_path) as server, Client(server.url) as client:
        for number in range(6):
            at = {"time": START + 1800 * number, "source": str(number), "mmsi": 7}
            deliver(client, [VesselDetails(**at, name="COHO"), VesselReport(**at, lat=0, lon=0)])
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as database, database:
        database.execute("UPDATE ais_half_hours SET stored = 0 WHERE number > ?", [START // 1800])
    with hosted(tmp_path, ais_keep_h=1) as server, Client(server.url) as client:
        for _ in range(4):
            client.flush()
    assert half_hours() == [0, 3, 4, 5]


def test_of_two_senders_on_one_machine_the_second_is_refused_until_the_first_has_left(tmp_path):
    with hosted(tmp_path) as server, Client(server.url) as second:
        with Client(server.url) as first:
            for each in encounter():
                assert not deliver(first, [each])
                assert deliver(second, [scan(each.time - START + 0.5, other=(90.0, SHIP))]) == {"platform_in_use"}
        assert sorted(kinds(second)) == ["platform_in_use", "underwater"]
        assert len(second.get("/history")["contacts"]) == 2
        eventually(lambda: not deliver(second, encounter(1, first=40)), 5)


def test_a_sender_on_a_new_connection_goes_on_at_once(tmp_path):
    sound = np.random.default_rng(0).normal(size=(8000, 1)).astype(np.float32)
    with hosted(tmp_path) as server, Client(server.url) as dead, Client(server.url) as new:
        for second, client in enumerate((dead, dead, new, new)):
            assert not deliver(client, [Audio(time=START + second, platform="alpha", rate_hz=8000, samples=sound)])


def test_after_a_restart_the_backlog_of_a_refused_sender_does_not_take_the_platform(tmp_path):
    def forward(name, server, events):
        with closing(Outbox(tmp_path / name)) as outbox, Client(server.url) as client:
            outbox.store(events, {})
            forwarding.forward(outbox, client, Event(), lambda: True)

    with hosted(tmp_path / "data") as server:
        forward("first", server, encounter())
    with hosted(tmp_path / "data") as server:
        with pytest.raises(InputError, match="Two senders"):
            forward("second", server, encounter())
        forward("first", server, encounter(first=40))
        assert len(server.http.get("/history").json()["contacts"]) == 2


@pytest.mark.parametrize(("failures", "lost"), [(1, []), (99, [20])], ids=["once", "always"])
def test_a_scan_on_which_the_engine_fails_is_tried_again_and_costs_no_other(tmp_path, monkeypatch, failures, lost):
    fused = set()
    left = iter(range(failures))
    with hosted(tmp_path / "data") as server, Client(server.url) as client, closing(Outbox(tmp_path)) as outbox:
        fuser = server.service.worker.pipeline.engine.fuser
        fuse = fuser.fuse

        def failing(scan):
            if scan.time == START + 20 and next(left, None) is not None:
                raise MemoryError
            fused.add(scan.time - START)
            return fuse(scan)

        monkeypatch.setattr(fuser, "fuse", failing)
        outbox.store(encounter(), {})
        forwarding.forward(outbox, client, Event(), lambda: True)
        assert (len(client.get("/history")["contacts"]), kinds(client)) == (2, ["underwater"])
    assert sorted(set(range(40)) - fused) == lost


def test_alarms_raised_on_a_full_disk_outlast_a_stop_and_their_ids_are_not_used_again(tmp_path):
    with hosted(tmp_path) as server, Client(server.url) as client:
        fill_disk(server)
        deliver(client, encounter())
        raised = client.get("/alarms")["alarms"]
    with hosted(tmp_path) as server, Client(server.url) as client:
        deliver(client, encounter(platform="bravo"))
        new, *old = client.get("/alarms")["alarms"]
    assert [each["id"] for each in old] == [each["id"] for each in raised]
    assert (new["platform"], len(old)) == ("bravo", 2)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A simulated array's sound, its rate, and its table of a config."""
    folder = tmp_path_factory.mktemp("recorded")
    config = write(scenario("open-sea", duration_s=60, start=int(START)), folder)
    samples, rate_hz = soundfile.read(next(folder.glob("audio/*")), dtype="int16")
    platform = load(config).platforms[0]
    return samples, rate_hz, {"id": "alpha", "elements_m": platform.elements_m}


def test_a_watched_folder_goes_on_where_it_stopped_with_the_same_contacts(tmp_path, recorded):
    samples, rate_hz, platform = recorded
    folder = tmp_path / "watched"
    folder.mkdir()

    def run(first, seconds, at=None):
        """Records more sound while the service is down, and gives what the next run makes of it."""
        at = first if at is None else at
        name = stamp(START + at).replace(":", "").replace("-", "")
        soundfile.write(folder / f"{name}.wav", samples[first * rate_hz :][: seconds * rate_hz], rate_hz)
        times = []
        with hosted(tmp_path / "data", platform=[{**platform, "audio": f"watch:{folder}"}]) as server:
            server.service.subscribers.append(lambda results: times.extend(s.time - START for s, _ in results.scans))
            eventually(lambda: server.http.get("/contacts").json()["time"] == stamp(START + at + seconds), 120)
            ids = {each["id"] for each in server.http.get("/contacts").json()["contacts"]}
            (feed,) = server.http.get("/platforms").json()["feeds"]
        return times, ids, feed["gap_s"]

    _, before, _ = run(0, 30)
    times, after, gap_s = run(30, 20)
    assert (times, gap_s) == (list(range(31, 51)), 0)
    assert after >= before != set()
    assert run(50, 5, at=590)[2] == 540


def test_a_zeroed_page_of_an_outbox_is_reported_and_the_rest_is_delivered(tmp_path):
    with closing(Outbox(tmp_path)) as outbox:
        outbox.store(encounter(200), {})
    with (tmp_path / NAME).open("r+b") as file:
        file.seek(7 * 4096)
        file.write(bytes(4096))
    with hosted(tmp_path / "data") as server, Client(server.url) as client, closing(Outbox(tmp_path)) as outbox:
        forwarding.forward(outbox, client, Event(), lambda: True)
        assert "damaged" in kinds(client)
        assert 170 < client.get("/platforms")["feeds"][0]["events"]["scan"] < 200


def test_a_restored_outbox_uses_no_serial_again(tmp_path):
    def listen(first):
        with closing(Outbox(tmp_path / "outbox")) as outbox, Client(server.url) as client:
            outbox.store(encounter(5, first=first), {})
            forwarding.forward(outbox, client, Event(), lambda: True)
            return client.picture()["time"]

    with hosted(tmp_path / "data") as server:
        listen(0)
        shutil.copy(tmp_path / "outbox" / NAME, tmp_path)
        listen(5)
        shutil.copy(tmp_path / NAME, tmp_path / "outbox")
        assert listen(10) == stamp(START + 14)


def test_a_live_listener_whose_sender_fails_stops_and_says_why(tmp_path):
    (tmp_path / "live.toml").write_text('[[platform]]\nid = "pipe"\naudio = "-"\npcm.rate_hz = 8000')
    (tmp_path / "outbox/unreadable.sbd").mkdir(parents=True)
    command = [HALOCLINE, "listen", "live.toml", "--outbox", "outbox"]
    with hosted(tmp_path / "data") as server:
        options = {"cwd": tmp_path, "stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "--to", server.url], **options) as process:
            assert process.wait(60) == 1
            assert "unreadable.sbd" in process.stderr.read()


def test_old_recordings_are_pruned_while_the_disk_is_too_full_for_history(tmp_path, monkeypatch):
    monkeypatch.setattr("halocline.runtime.worker.PRUNE_S", 0)
    settings = {"service": {"record": tmp_path / "tape", "keep_days": 1}}
    with hosted(tmp_path, **settings) as server, Client(server.url) as client:
        deliver(client, encounter(1))
    (old,) = (tmp_path / "tape").iterdir()
    with hosted(tmp_path, **settings) as server, Client(server.url) as client:
        fill_disk(server)
        assert "not_stored" in deliver(client, encounter(1, first=1))
        os.utime(old, (0, 0))
        client.flush()
        assert not old.exists()


@pytest.mark.parametrize("restart_s", [75, 115])
def test_two_vehicles_in_turn_on_one_hydrophone_keep_their_own_alarms_over_a_restart(tmp_path, restart_s):
    scans = [scan(n, hydrophone=(None, VEHICLE)) for n in range(130)]
    for second, each in enumerate(scans):
        each.observations[0].tonals_hz = (470.0, 820.0) if 40 <= second < 80 else (110.0, 330.0)
    for part in (scans[:restart_s], scans[restart_s:]):
        with hosted(tmp_path) as server, Client(server.url) as client:
            deliver(client, part)
            alarms = client.get("/alarms")["alarms"]
    assert [(each["id"], each["count"], bool(each["ended"])) for each in alarms] == [(2, 1, True), (1, 2, False)]


def test_the_scans_of_a_mooring_say_so_and_it_raises_no_close_pass_though_no_pose_is_sent(tmp_path):
    def close_passes(moored):
        sound = np.random.default_rng(0).normal(0, 0.01, (25 * 8000, 1)).astype(np.float32)
        aboard = [
            Platform(time=START, platform="alpha"),
            Pose(time=START, platform="alpha", lat=48.4, lon=-125.1, moored=moored),
            Audio(time=START, platform="alpha", rate_hz=8000, samples=sound),
        ]
        ship = VesselReport(time=START, mmsi=316_000_001, lat=48.41, lon=-125.1, sog_kn=10, cog_deg=180)
        with hosted(tmp_path / str(moored)) as server, Client(server.url) as client:
            deliver(client, [ship, *(each for each in Pipeline().detect(aboard) if isinstance(each, Scan))])
            return kinds(client).count("close_pass")

    assert (close_passes(moored=True), close_passes(moored=False)) == (0, 1)


def test_an_old_alarm_counts_each_return_once_though_a_full_disk_lost_some_scans(tmp_path, monkeypatch):
    monkeypatch.setattr("halocline.store.scans.SPARSE_S", 50)  # so that a restart recalls only the last returns
    scans = [replace(each, source="buoy", serial=number) for number, each in enumerate(comings(6), 1)]
    with hosted(tmp_path) as server, Client(server.url) as client:
        deliver(client, scans[:108])
        fill_disk(server)
        deliver(client, scans[108:140])
    with hosted(tmp_path) as server, Client(server.url) as client:
        deliver(client, scans[108:])
        assert [each["count"] for each in client.get("/alarms")["alarms"] if each["contact"]] == [6]
