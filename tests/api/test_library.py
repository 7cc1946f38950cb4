import csv
import io

import pytest

from craft import auv, library, scans
from halocline import Client
from live import encounter, eventually, hosted


@pytest.fixture
def server(tmp_path):
    with hosted(tmp_path, library=tmp_path / "craft.json") as server, Client(server.url) as client:
        server.send = lambda scans: (client.send(scans), client.flush())
        yield server


def shown(server):
    return [(each["id"], each["known_as"]) for each in server.http.get("/contacts").json()["contacts"]]


def alarmed(server):
    return [each["contact"] for each in server.http.get("/alarms").json()["alarms"] if each["kind"] == "underwater"]


def test_a_learnt_contact_is_known_when_it_returns_and_only_a_stranger_raises_an_alarm(server):
    server.send(scans(auv(), 8))
    learnt = server.http.post("/contacts/alpha-1/learn", json={"name": "Our/AUV", "alarm": False})
    assert (learnt.json()["alarm"], learnt.json()["signatures"][0]["lines"]) == (False, 9)

    server.send(scans(auv(0.85), 40, first=8, track="again"))
    assert [name for _, name in shown(server)] == ["Our/AUV"]
    assert alarmed(server) == []

    server.send(scans(auv(carrier_hz=1900, shaft_hz=12), 40, first=48, track="stranger"))
    ((stranger, name),) = shown(server)
    assert (name, alarmed(server)) == (None, [stranger])

    assert server.http.patch("/library/Our%2FAUV", json={"alarm": True}).json()["alarm"]
    assert server.http.delete("/library/Our%2FAUV").status_code == 204
    assert server.http.delete("/library/Our%2FAUV").status_code == 404
    assert server.http.get("/library").json() == {"craft": []}


def test_history_has_a_name_from_the_second_in_which_it_was_given(server):
    server.send(scans(auv(), 4))
    server.http.post("/contacts/alpha-1/learn", json={"name": "=ours"}).raise_for_status()
    server.send(scans(auv(), 4, first=4))

    def names():
        text = server.http.get("/history/states?format=csv").content.decode("utf-8-sig")
        return [row["known_as"] for row in csv.DictReader(io.StringIO(text))]

    eventually(lambda: "'=ours" in names())
    assert names()[0] == ""
    assert server.http.get("/history").json()["contacts"][0]["known_as"] == "=ours"


def test_a_contact_with_no_spectrum_is_refused(server):
    server.send(encounter(5))
    assert server.http.post("/contacts/alpha-1/learn", json={"name": "x"}).status_code == 409
    assert server.http.post("/contacts/alpha-9/learn", json={"name": "x"}).status_code == 404


def test_a_file_that_is_copied_in_is_taken_up(server, tmp_path):
    (tmp_path / "craft.json").write_text(library(ours=auv()).model_dump_json())
    eventually(lambda: server.http.get("/library").json()["craft"])
    server.send(scans(auv(1.15), 8))
    assert shown(server) == [("alpha-1", "ours")]
