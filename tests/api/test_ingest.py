import json
import socket as sockets
import threading
import time

import numpy as np
import pyais
import pytest
from websockets.exceptions import ConnectionClosed

from halocline import Client
from halocline.events import Audio
from halocline.runtime import queue
from halocline.wire import checks, frames
from live import START, encounter, eventually, fill_disk, hosted, read_until, scan, socket

FERRY = {"mmsi": 316000101, "lat": 48.41, "lon": -125.1, "speed": 12, "course": 90}
SQUARE = [(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)]
NOISE = np.random.default_rng(0).normal(size=(24000, 4))


def ais(**fields):
    return pyais.encode_dict(fields, talker_id="AI", sentence_type="VDM")


def test_junk_is_counted_in_full_but_takes_less_room_in_a_recording_than_it_came_in(tmp_path):
    junk = b"x\n$GPRMC,1*00\n" * 20_000
    with hosted(tmp_path, service={"record": tmp_path / "recording"}) as server:
        receipt = server.http.post("/ingest/nmea", content=junk).json()
        counts = {"not_nmea": 20_000, "bad_checksum": 20_000}
        assert {each["reason"]: each["count"] for each in receipt["faults"]} == counts
        assert server.http.get("/platforms").json()["feeds"][0]["rejects"] == counts
    assert sum(each.stat().st_size for each in (tmp_path / "recording").iterdir()) < len(junk)


def test_a_posted_frame_is_in_the_picture_when_the_answer_comes(server):
    answer = server.http.post("/ingest", content=frames.encode(encounter(5)))
    assert (answer.status_code, answer.json()["faults"]) == (200, [])
    assert server.http.get("/contacts").json()["time"] == "2026-06-01T12:00:04Z"


def test_posted_nmea_becomes_vessels_and_a_bad_line_costs_only_itself(server):
    first, second = ais(type=5, mmsi=FERRY["mmsi"], shipname="COHO")
    lines = ["!AIVDM,1,1,,A,14eG7IgP2FG3TFNKeC6Wl?v3P000,0*00", *ais(type=1, **FERRY), first]
    faults = server.http.post("/ingest/nmea?source=mast", content="\n".join(lines)).json()["faults"]
    server.http.post("/ingest/nmea?source=mast", content=second)
    assert [(each["reason"], each["count"]) for each in faults] == [("bad_checksum", 1)]
    (vessel,) = server.http.get("/vessels").json()["vessels"]
    assert (vessel["mmsi"], vessel["name"], vessel["lat"]) == (FERRY["mmsi"], "COHO", pytest.approx(48.41, abs=1e-3))
    (feed,) = server.http.get("/platforms").json()["feeds"]
    assert (feed["source"], feed["rejects"], feed["events"]["vessel_report"]) == ("mast", {"bad_checksum": 1}, 1)


def test_what_is_no_frame_is_refused_and_the_socket_goes_on(server):
    answer = server.http.post("/ingest", content=b'{"hello": 1}')
    assert (answer.status_code, answer.json()["faults"][0]["reason"]) == (400, "bad_frame")
    with socket(server, "/ingest") as sender:
        sender.send(b"\xff\xff")
        assert json.loads(sender.recv(10))["faults"][0]["reason"] == "bad_frame"
        sender.send("text")
        sender.send(frames.encode(encounter(1), acknowledge=True))
        assert read_until(sender, lambda receipt: receipt["type"] == "ack")[-1]["frame"] == 3
    assert len(server.http.get("/contacts").json()["contacts"]) == 2


def test_a_sender_that_leaves_at_once_loses_nothing(server):
    with socket(server, "/ingest") as sender:
        for each in encounter(300):
            sender.send(frames.encode([each], acknowledge=each.time % 100 == 0))
    eventually(lambda: server.http.get("/contacts").json()["sequence"] == 300)


def test_a_wrong_channel_count_is_told_to_its_sender_alone(server, client, caplog):
    with Client(server.url) as other:
        client.platform("alpha", SQUARE)
        client.audio("alpha", NOISE[:, :3], 8000, START)
        other.audio("bravo", NOISE[:, 0], 8000, START)
        assert other.flush() == []
    assert [each["reason"] for each in client.flush()] == ["wrong_channels"]
    assert any(record.name == "halocline.client" for record in caplog.records)
    assert [each["id"] for each in client.get("/platforms")["platforms"] if each["time"]] == ["bravo"]


def test_an_oversized_frame_is_refused_and_the_client_never_makes_one(server, client):
    assert server.http.post("/ingest", content=bytes(checks.MAX_FRAME_BYTES + 1)).status_code == 413
    assert server.http.post("/session", content=iter([bytes(60_000)] * 2)).status_code == 413
    with socket(server, "/ingest") as sender, pytest.raises(ConnectionClosed):
        sender.send(bytes(checks.MAX_FRAME_BYTES + 1)), sender.recv(10)
    client.audio("alpha", np.random.default_rng(0).normal(size=12 * 384_000), 384_000, START)
    assert client.flush() == []
    assert client.picture()["sequence"] >= 11


def test_a_gap_and_the_clock_offset_show_on_platforms(client):
    now = int(time.time())
    client.audio("alpha", NOISE[:, 0], 8000, now - 3609)
    client.audio("alpha", NOISE[:, 1], 8000, now - 3603)
    client.flush()
    status = client.get("/platforms")
    ((platform,), (feed,)) = status["platforms"], status["feeds"]
    assert (platform["id"], platform["stale"], platform["feeds"]) == ("alpha", False, [feed["source"]])
    assert (feed["gaps"], feed["gap_s"], feed["events"]) == (1, 3, {"audio": 2})
    assert feed["clock_offset_s"] == pytest.approx(-3600, abs=30)


def test_a_stage_that_fails_on_one_feed_tells_its_sender_and_then_spares_the_others(server, client, monkeypatch):
    fuser = server.service.worker.pipeline.engine.fuser
    fuse = fuser.fuse
    monkeypatch.setattr(fuser, "fuse", lambda scan: 1 / 0 if scan.platform == "alpha" else fuse(scan))
    client.send(encounter(1))
    assert [each["reason"] for each in client.flush()] == ["internal_error"]
    for second in range(1, 21):
        client.send(encounter(1, first=second))
        client.send(encounter(1, "bravo", second))
    client.flush()
    assert (client.picture()["sequence"], len(client.picture()["contacts"])) == (20, 2)


def test_a_platform_shows_where_it_is_before_any_sound(client):
    client.nmea("$GPRMC,115955.00,A,4823.99896,N,12505.99943,W,0.8,338.8,010626,,,E*48", "alpha")
    client.flush()
    (platform,) = client.get("/platforms")["platforms"]
    assert (platform["id"], platform["stale"], platform["lat"]) == ("alpha", True, pytest.approx(48.39998))


def test_a_sender_that_is_made_to_wait_and_grows_late_raises_the_alarm(server):
    worker = server.service.worker

    def lag(worker):
        for second in range(30):  # each second of data takes two
            worker.clock = lambda: START + 2 * second  # noqa: B023
            worker.process([encounter(1, first=second)], True, busy=True)

    server.service._thread.submit(lag, worker).result()
    assert [each["kind"] for each in worker.alarms.latest(9)].count("falling_behind") == 1


def test_a_flood_that_cannot_wait_is_shed_counted_and_alarmed(tmp_path, monkeypatch):
    monkeypatch.setattr(queue, "SHED_WEIGHT", 100_000)

    async def flood(config, emit, **_):
        for n in range(20):
            await emit(
                [
                    Audio(
                        time=START + n,
                        source="udp://:9",
                        platform="a",
                        rate_hz=8000,
                        samples=NOISE[:8000, :1].astype("f4"),
                    )
                ]
            )

    monkeypatch.setattr("halocline.api.host.follow", flood)
    with hosted(tmp_path) as server:
        (alarm,) = eventually(lambda: server.http.get("/alarms").json()["alarms"])
        (feed,) = server.http.get("/platforms").json()["feeds"]
        assert (alarm["kind"], server.http.get("/health").json()["status"]) == ("falling_behind", "degraded")
        assert (feed["shed"], feed["events"]["audio"], feed["gaps"]) == (17, 3, 1)


def test_a_configs_live_source_reaches_the_picture(tmp_path):
    with sockets.create_server(("127.0.0.1", 0)) as receiver:
        source = f"tcp://127.0.0.1:{receiver.getsockname()[1]}"
        with hosted(tmp_path, ais=[source]) as server, receiver.accept()[0] as link:
            link.sendall(ais(type=1, **FERRY)[0].encode() + b"\r\n")
            assert eventually(lambda: server.http.get("/vessels").json()["vessels"])[0]["mmsi"] == FERRY["mmsi"]


def test_a_fault_is_told_once_however_many_frames_share_its_batch(server):
    frames_sent = [*encounter(10), scan(9), *encounter(10, first=10)]
    with socket(server, "/ingest") as sender:
        held = threading.Event()
        server.service._thread.submit(held.wait, 30)  # so that the frames gather
        for each in frames_sent:
            sender.send(frames.encode([each], acknowledge=each is frames_sent[-1]))
        time.sleep(0.2)
        held.set()
        receipts = read_until(sender, lambda receipt: receipt["type"] == "ack")
    assert [(each["reason"], each["count"]) for receipt in receipts for each in receipt["faults"]] == [
        ("out_of_order", 1)
    ]


def test_a_service_that_stops_while_frames_wait_logs_no_traceback(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("halocline.api.host.GRACE_S", 0.1)
    with hosted(tmp_path) as server, socket(server, "/ingest") as sender:
        held = threading.Event()
        server.service._thread.submit(held.wait, 30)
        sender.send(frames.encode([scan(0)], acknowledge=True))
        sender.ping().wait(30)
        server.stop()
        eventually(lambda: "timeout graceful shutdown" in caplog.text)
        held.set()
    assert not any(record.exc_info for record in caplog.records)


def test_a_full_disk_acknowledges_nothing_and_the_picture_goes_on(server, client):
    fill_disk(server)
    with socket(server, "/ingest") as sender:
        answer = server.http.post("/ingest", content=frames.encode(encounter(5)))
        assert (answer.status_code, answer.json()["type"]) == (507, "unstored")
        sender.send(frames.encode(encounter(5, first=5), acknowledge=True))
        assert json.loads(sender.recv(10))["type"] == "unstored"
        client.send(encounter(5, first=10))
        assert [each["reason"] for each in client.flush()] == ["not_stored"]
        assert client.picture()["time"] == "2026-06-01T12:00:14Z"
        fill_disk(server, False)
        client.request("PUT", "/contacts/alpha-1/operator", {"note": "This write succeeds before the next retry."})
        client.send(encounter(1, "bravo"))
        assert client.flush() == []
        assert len(client.get("/history")["contacts"]) == 4
