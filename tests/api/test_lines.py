"""Lines and lobes, from a sender to each interface."""

import csv
import io
import json
import struct

import pytest
from geographiclib.geodesic import Geodesic

from halocline.events import Line
from live import SHIP, VEHICLE, hosted, scan, socket


@pytest.fixture
def server(tmp_path):
    with hosted(tmp_path, outputs={"geojson": True}) as server:
        yield server


@pytest.fixture(autouse=True)
def sent(client):
    heard = scan(0, ship=(40.0, SHIP), auv=(342.0, VEHICLE))
    heard.observations[1].lobes_deg = (282.004, -10.0)
    heard.observations[1].lines = (
        Line(frequency_hz=16000.3, level_db=37.1, wander_hz=0.07, age_s=95),
        Line(frequency_hz=32000.6, level_db=12.0, wander_hz=0.14, age_s=4),
    )
    client.send([heard])
    client.flush()


def test_lobes_are_in_the_picture_and_the_history(server, client):
    for listed in (client.picture()["contacts"], client.get("/history/states")["states"]):
        assert [each["lobes_deg"] for each in listed] == [[], [282, 350]]
    text = server.http.get("/history/states", params={"format": "csv"}).content.decode("utf-8-sig")
    assert [row["lobes_deg"] for row in csv.DictReader(io.StringIO(text))] == ["", "282.0 350.0"]


def test_each_lobe_is_a_line_for_a_gis(client):
    features = client.get("/contacts.geojson")["features"][1:]
    assert [each["properties"]["shows"] for each in features] == ["bearing", "lobe 1", "lobe 2"]
    lines = [each["geometry"] for each in features]
    ends = [line["coordinates"][1] for line in lines]
    found_deg = [Geodesic.WGS84.Inverse(48.4, -125.1, lat, lon)["azi1"] % 360 for lon, lat in ends]
    assert found_deg == pytest.approx([342, 282, 350], abs=0.01)
    assert client.get("/history/states", format="geojson")["features"][1]["geometry"]["geometries"] == lines


def test_the_working_lists_the_lines(client):
    assert client.get("/contacts/alpha-1")["lines"] == []
    assert client.get("/contacts/alpha-2")["lines"] == [
        {"frequency_hz": 16000.3, "level_db": 37.1, "wander_hz": 0.07, "age_s": 95},
        {"frequency_hz": 32000.6, "level_db": 12.0, "wander_hz": 0.14, "age_s": 4},
    ]


def test_a_platform_that_sends_scans_has_its_contacts_lines_on_the_display(server):
    with socket(server, "/display?platform=alpha&lines=true") as stream:
        message = stream.recv(30)
    _, length = struct.unpack_from("<II", message)
    header = json.loads(message[8 : 8 + length])
    assert (header["type"], header["relative"]) == ("lines", False)
    assert header["lines"] == [[16000.3, 37.1, 342, "alpha-2"], [32000.6, 12, 342, "alpha-2"]]
