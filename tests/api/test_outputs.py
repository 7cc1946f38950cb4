"""What other consoles get, read from real sockets by parsers that are not ours."""

import socket
import time
from contextlib import ExitStack

import pynmea2
import pytest
import takproto
from geographiclib.geodesic import Geodesic

from feeds.wiring import free_port
from halocline import Client
from halocline.config import Config
from halocline.engine.fuser import Fuser
from halocline.outputs import cot
from halocline.outputs.tll import Targets
from live import SHIP, VEHICLE, hosted, scan

AUV = Geodesic.WGS84.Direct(48.4, -125.1, 200, 800)


def sea(second, platform="alpha", ships=1):
    """A vehicle and ships that have ranges, and a ship that has none."""
    ranged = {f"ship {n}": (40.0 + n, SHIP) for n in range(ships)} | {"auv": (200.0, VEHICLE)}
    each = scan(second, platform, **ranged, far=(300.0, SHIP))
    for observation in each.observations[:-1]:
        observation.range_m = 800.0
    return each


def fused(**more):
    fuser = Fuser()
    return [fuser.fuse(sea(second, **more)) for second in range(5)][-1]


def read_cot(message):
    return takproto.parse_proto(takproto.xml2proto(message.decode())).cotEvent


def test_a_plotter_tak_and_a_gis_get_points_only_for_positions(tmp_path):
    with ExitStack() as stack:
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        tak = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        port = free_port()
        outputs = {
            "geojson": True,
            "tll": f"listen://127.0.0.1:{port}",
            "cot": [f"udp://127.0.0.1:{udp.getsockname()[1]}", f"tcp://127.0.0.1:{tak.getsockname()[1]}"],
        }
        server = stack.enter_context(hosted(tmp_path, outputs=outputs))
        udp.settimeout(20), tak.settimeout(20)
        tak.accept()[0].close()  # a server that drops the connection is called again
        stream = stack.enter_context(tak.accept()[0])
        plotter = stack.enter_context(socket.create_connection(("127.0.0.1", port), 20))
        with Client(server.url) as client:
            client.send(map(sea, range(20)))

        features = server.http.get("/contacts.geojson").json()["features"]
        lines = stack.enter_context(plotter.makefile("rb"))
        ship, auv = sorted((pynmea2.parse(next(lines).decode(), check=True) for _ in "12"), key=lambda t: t.data[5])[
            ::-1
        ]
        events = {event.type: event for event in (read_cot(udp.recv(2000)) for _ in "12")}
        stream.settimeout(20)
        assert read_cot(stream.recv(4000).partition(b"</event>")[0] + b"</event>").uid.startswith("halocline.alpha-")

    assert (ship.target_name, auv.target_name, auv.target_status) == ("SURF alpha-1", "SUB alpha-2", "T")
    place = pynmea2.dm_to_sd(auv.lat), -pynmea2.dm_to_sd(auv.lon)
    assert (auv.lat_dir, auv.lon_dir, auv.timestamp.hour) == ("N", "W", 12)
    assert place == pytest.approx((AUV["lat2"], AUV["lon2"]), abs=2e-6)
    assert set(events) == {"a-u-S", "a-u-U"}
    assert (events["a-u-U"].lat, events["a-u-U"].lon) == pytest.approx(place, abs=2e-6)
    assert events["a-u-U"].detail.contact.callsign == "alpha-2"
    assert events["a-u-U"].staleTime - events["a-u-U"].sendTime == 10_000
    shapes = {(each["properties"]["id"], each["geometry"]["type"]): each["geometry"] for each in features}
    assert sorted(name for name, kind in shapes if kind == "Point") == ["alpha-1", "alpha-2"]
    assert shapes["alpha-2", "Point"]["coordinates"] == pytest.approx(place[::-1], abs=2e-6)
    (lon, lat), far = shapes["alpha-3", "LineString"]["coordinates"]
    assert Geodesic.WGS84.Inverse(lat, lon, *far[::-1])["azi1"] == pytest.approx(-60, abs=0.01)


def test_all_are_off_until_configured(server):
    assert Config().outputs.tll == Config().outputs.cot == ()
    answer = server.http.get("/contacts.geojson")
    assert (answer.status_code, "[outputs]" in answer.text) == (404, True)
    with pytest.raises(ValueError, match="should read udp://HOST:PORT"):
        Config.model_validate({"outputs": {"tll": "tcp://:10110"}})


def test_a_target_keeps_its_number_and_is_lost_once():
    targets, contacts = Targets(), fused()

    def told(contacts):
        return [
            (t.target_number, t.target_status)
            for t in map(pynmea2.parse, map(bytes.decode, targets.sentences(contacts)))
        ]

    assert told(contacts) == [(0, "T"), (1, "T")]
    assert told([contacts[0], contacts[1] | {"stale": True}]) == [(0, "L"), (1, "T")]
    assert told(contacts[:1]) == [(1, "T")]
    assert told([]) == [(1, "L")]
    assert told(contacts[1:]) == [(2, "T")]


def test_a_crowd_and_a_long_name_keep_to_the_standard_and_leave_the_vehicle_in():
    sentences = Targets().sentences(fused(platform="p" * 64, ships=120))
    assert len({pynmea2.parse(each.decode(), check=True).target_number for each in sentences}) == len(sentences) == 100
    assert max(map(len, sentences)) <= 82
    assert any(b",SUB " in each for each in sentences)


def test_a_vessels_name_stays_text_in_cot_and_a_shared_fix_goes_once():
    ship, auv, _ = fused()
    ship["reason"] = '</remarks><point lat="0"/>\x00 & co'
    ship["position"]["platforms"] = ["alpha", "bravo"]
    first, second = map(read_cot, cot.events([ship, ship | {"id": "bravo-9"}, auv], time.time()))
    assert (first.lat, second.type) == (pytest.approx(ship["position"]["lat"]), "a-u-U")
    assert "&lt;/remarks&gt;" in first.detail.xmlDetail
