"""What should be heard from, and is not, raises an alarm."""

import socket
from contextlib import closing

import pyais
import pytest

from halocline import Client
from live import encounter, eventually, hosted

QUICK = {"sound_dead_s": 0.3}


def dead(server):
    return [each for each in server.http.get("/alarms").json()["alarms"] if each["kind"] == "feed_dead"]


def listed(server):
    return [each["id"] for each in server.http.get("/platforms").json()["platforms"]]


def test_a_platform_is_expected_across_restarts_until_it_is_retired(tmp_path):
    with hosted(tmp_path) as server, Client(server.url) as client:
        client.send(encounter(2))
        client.flush()
        assert server.http.delete("/platforms/alpha").status_code == 409
    with hosted(tmp_path, alarms=QUICK) as server:
        (alarm,) = eventually(lambda: dead(server))
        assert (alarm["platform"], listed(server)) == ("alpha", ["alpha"])
        assert [server.http.delete(f"/platforms/{name}").status_code for name in ("bravo", "alpha")] == [404, 204]
        assert dead(server)[0]["ended"]
    with hosted(tmp_path, alarms=QUICK) as server:
        assert server.http.get("/platforms").json() == {"platforms": [], "feeds": [], "missing": []}


@pytest.fixture
def port():
    """It refuses connections until it is told to listen."""
    with closing(socket.socket()) as bound:
        bound.bind(("127.0.0.1", 0))
        bound.settimeout(30)
        yield bound


def test_a_configured_source_that_never_connects_raises_an_alarm_which_ends_when_it_does(tmp_path, port):
    source = f"tcp://127.0.0.1:{port.getsockname()[1]}"
    with hosted(tmp_path, ais=source, alarms=QUICK) as server:
        (alarm,) = eventually(lambda: dead(server))
        assert alarm["message"].startswith(f"No AIS from {source} for")
        port.listen()
        with closing(port.accept()[0]) as receiver:
            (report,) = pyais.encode_dict({"type": 1, "mmsi": 316000101, "lat": 48, "lon": -125}, sentence_type="VDM")
            receiver.sendall(f"{report}\r\n".encode())
            eventually(lambda: dead(server)[0]["ended"])
            assert server.http.get("/platforms").json()["missing"] == []
