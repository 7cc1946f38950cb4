"""The display socket, read as docs/reference/formats.md describes it."""

import numpy as np
import pytest
from websockets.exceptions import InvalidStatus

from halocline.events import VesselReport
from live import RATE_HZ, START, encounter, receive, scan, ship, socket


def test_a_late_client_gets_the_past_with_its_peak_on_the_ships_bearing(server, client):
    client.send(ship(0, 12))
    client.flush()
    with socket(server, "/display?platform=alpha") as stream:
        rows = [receive(stream, "row") for _ in range(10)]
    assert np.diff([header["time"] for header, _ in rows]).tolist() == [1] * 9
    header, body = rows[-1]
    level_db = header["floor_db"] + header["step_db"] * np.frombuffer(body, np.uint8)
    assert level_db.shape == (360,)
    assert abs(level_db.argmax() - 70) <= 3
    assert abs(np.quantile(level_db, 0.25)) < 0.5
    assert header["contacts"][0][:2] == ["alpha-1", pytest.approx(70, abs=2)]


def test_a_contacts_tone_is_in_its_spectra_and_its_sound(server, client):
    client.send(ship(0, 12))
    client.flush()
    with (
        socket(server, "/display?contact=alpha-1&sound=true") as ear,
        socket(server, "/display?contact=alpha-1&fine=true") as eye,
    ):
        header, body = receive(eye, "spectra")
        client.send(ship(12, 2))
        heard, pcm = receive(ear, "sound")
    parts = np.split(np.frombuffer(body, np.uint8), np.cumsum([part["cells"] for part in header["parts"]]))
    assert [part["name"] for part in header["parts"]] == ["lofar", "lofar_low", "demon", "lofar_fine"]
    for part, cells in zip(header["parts"][:2], parts, strict=False):
        assert 0 <= 437 - cells.argmax() * part["step_hz"] < part["step_hz"]
    assert heard["time"] >= START + 12
    assert heard["rate_hz"] == RATE_HZ
    assert abs(np.fft.rfft(np.frombuffer(pcm, "<i2"))).argmax() == 437


def test_vessels_within_earshot_come_as_bearings(server, client):
    east, far = ({"mmsi": 316000001, "lon": -125.05}, {"mmsi": 316000002, "lon": -124.0})
    client.send([VesselReport(time=START, lat=48.4, sog_kn=0, **each) for each in (east, far)] + encounter(3))
    client.flush()
    with socket(server, "/display?platform=alpha") as stream:
        header, _ = receive(stream, "vessels")
    assert header["vessels"] == [[316000001, pytest.approx(90, abs=0.1), pytest.approx(3702, abs=5)]]


def test_when_time_goes_back_the_rows_that_lay_ahead_are_gone(server, client):
    client.send(encounter(5, first=1000) + encounter(3))
    client.flush()
    with socket(server, "/display?platform=alpha") as stream:
        assert [receive(stream, "row")[0]["time"] - START for _ in range(3)] == [0, 1, 2]


def test_only_a_quarter_of_an_hour_is_kept_and_only_the_platform_asked_for_is_sent(server, client):
    client.send([scan(0, "bravo"), *(scan(second) for second in range(1000))])
    client.flush()
    with socket(server, "/display?platform=alpha") as stream:
        header, _ = receive(stream, "row")
    assert (header["platform"], header["time"]) == ("alpha", START + 100)


@pytest.mark.parametrize("query", ["", "?platform=a&contact=a-1", "?platform=a&sound=true"])
def test_a_client_must_ask_for_one_thing(server, query):
    with pytest.raises(InvalidStatus) as refusal:
        socket(server, f"/display{query}")
    assert refusal.value.response.status_code == 400
    assert b"?platform=ID" in refusal.value.response.body
