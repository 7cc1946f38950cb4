import time

import pytest

from halocline import Client, replay
from live import START, eventually, hosted
from thin import ais, dive, packets_of


@pytest.fixture(scope="module")
def packet():
    (packet,) = packets_of(dive())
    return packet


def test_an_upload_is_fused_dated_recorded_and_taken_once_across_a_restart(tmp_path, packet):
    with hosted(tmp_path / "data", service={"record": tmp_path / "tape"}) as server, Client(server.url) as client:
        client.send(ais())
        client.flush()
        assert server.http.post("/ingest/packet", content=packet).json()["faults"] == []
        shown = client.picture()["contacts"]
        (auv,) = client.picture(label="underwater")["contacts"]
        assert auv["packet"] == {"first_time": "2026-06-01T12:00:30Z", "lat": 48.4, "lon": -125.1}
        assert client.get(f"/contacts/{auv['id']}")["ais"]["state"] == "healthy"
        (platform,) = client.get("/platforms")["platforms"]
        assert platform["thin"]
        assert platform["age_s"] == pytest.approx(max(time.time() - START - 239, 0), abs=30)
        for _ in range(2):
            refused = server.http.post("/ingest/packet", content=packet[:-1])
            assert (refused.status_code, refused.json()["faults"][0]["reason"]) == (400, "bad_packet")
    assert list(replay(tmp_path / "tape"))[-1]["contacts"] == shown
    with hosted(tmp_path / "data") as server:
        again = server.http.post("/ingest/packet", content=packet + bytes(9))
        assert (again.status_code, again.json()["faults"][0]["reason"]) == (200, "duplicate")
        assert len(server.http.get("/history").json()["contacts"]) == 3


def test_a_watched_folder_outlasts_a_half_written_file_and_names_a_bad_one(tmp_path, packet):
    folder = tmp_path / "inbox"
    (folder / "300234010753370").mkdir(parents=True)
    file = folder / "300234010753370/000012.SBD"
    file.write_bytes(packet[:20])
    (folder / "notes.txt").write_text("Not a packet.")
    with hosted(tmp_path / "data", service={"inbox": folder}) as server:
        (feed,) = eventually(lambda: server.http.get("/platforms").json()["feeds"])
        eventually(lambda: "000012.SBD" in (server.http.get("/platforms").json()["feeds"][0]["last_reject"] or ""))
        file.write_bytes(packet)
        assert len(eventually(lambda: server.http.get("/contacts").json()["contacts"])) == 3
        (feed,) = server.http.get("/platforms").json()["feeds"]
        assert feed["rejects"] == {"bad_packet": 1}
