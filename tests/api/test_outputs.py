"""What other consoles get, read from real sockets by parsers that are not ours."""

import asyncio
import shutil
import socket
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pynmea2
import pytest
from geographiclib.geodesic import Geodesic
from scipy.stats import chi2

from api.tak import PASSWORD, accepting, atak, issue, read_cot, tak_server
from feeds.wiring import free_port, in_loop, until
from halocline import Client
from halocline.config import Config, TlsSettings
from halocline.engine.fuser import Fuser
from halocline.errors import InputError
from halocline.outputs import cot, sockets, tls
from halocline.outputs.tll import Targets
from live import SHIP, VEHICLE, eventually, hosted, scan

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


def markers():
    return cot.Markers({"alpha": (48.4, -125.1)}, time.time)


def summary(messages):
    """The type and uid of each event. A delete counts only in the form that ATAK obeys."""
    found = []
    for event, detail in map(read_cot, list(messages)):
        link = detail.find("link[@relation][@type]")
        obeyed = event.type == "t-x-d-d" and link is not None and detail.find("__forcedelete") is not None
        found.append(f"delete {link.get('uid')}" if obeyed else f"{event.type} {event.uid}")
    return found


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr(sockets, "EVERY_S", 0.2)
    monkeypatch.setattr(sockets, "RETRY_S", 0.05)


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
        targets, events = {}, {}
        while not {"SURF", "SUB "} <= set(targets):
            target = pynmea2.parse(next(lines).decode(), check=True)
            targets[target.target_name[:4]] = target
        ship, auv = targets["SURF"], targets["SUB "]
        while not {"a-u-S", "a-u-U", "b-m-p-s-p-loc"} <= set(events):
            event, _ = read_cot(udp.recv(2000))
            events[event.type] = event
        stream.settimeout(20)
        assert read_cot(stream.recv(4000).partition(b"</event>")[0] + b"</event>")[0].uid.startswith("halocline.alpha-")

    assert (ship.target_name, auv.target_name, auv.target_status) == ("SURF alpha-1", "SUB alpha-2", "T")
    place = pynmea2.dm_to_sd(auv.lat), -pynmea2.dm_to_sd(auv.lon)
    assert (auv.lat_dir, auv.lon_dir, auv.timestamp.hour) == ("N", "W", 12)
    assert place == pytest.approx((AUV["lat2"], AUV["lon2"]), abs=2e-6)
    assert (events["b-m-p-s-p-loc"].lat, events["b-m-p-s-p-loc"].uid) == (48.4, "halocline.alpha-3.bearing")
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
    targets, contacts = Targets(0, 99), fused()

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
    sentences = Targets(*Config().outputs.tll_numbers).sentences(fused(platform="p" * 64, ships=120))
    targets = [pynmea2.parse(each.decode(), check=True) for each in sentences]
    assert sorted(each.target_number for each in targets) == list(range(50, 100))  # a radar has those below
    assert len({each.target_name[:20] for each in targets}) == 50  # as OpenCPN shows them
    assert max(map(len, sentences)) <= 82
    assert any(b",SUB " in each for each in sentences)


def test_a_vessels_name_stays_text_in_cot_and_a_shared_fix_goes_once():
    ship, auv, _ = fused()
    ship["reason"] = '</remarks><point lat="0"/>\x00 & co'
    ship["position"]["platforms"] = ["alpha", "bravo"]
    (first, detail), (second, _) = map(read_cot, markers().events([ship, ship | {"id": "bravo-9"}, auv]))
    assert (first.lat, second.type) == (pytest.approx(ship["position"]["lat"]), "a-u-U")
    assert '</remarks><point lat="0"/> & co' in detail.findtext("remarks")


def test_cot_gives_one_sigma_whole_axes_metres_a_second_and_height():
    auv = fused()[1] | {"course_deg": 75.0, "speed_kn": 3.6, "depth_m": 40.0}
    auv["position"] |= {"major_m": 500.0, "minor_m": 50.0, "major_deg": 20.0}
    [(event, detail)] = map(read_cot, markers().events([auv]))
    assert event.ce == pytest.approx(500 / chi2.ppf(0.95, 2) ** 0.5, abs=0.1)
    assert [float(detail.find("shape/ellipse").get(name)) for name in ("major", "minor", "angle")] == [1000, 100, 20]
    assert (event.detail.track.course, event.detail.track.speed) == pytest.approx((75, 1.852), abs=0.01)
    assert (event.hae, "Depth 40 m" in detail.findtext("remarks")) == (-40, True)


def test_each_true_bearing_of_a_contact_with_no_position_is_a_line_from_where_it_was_heard():
    far = fused()[2] | {"mirror_deg": 60.0}
    packet = far | {"id": "glider-1", "stale": True, "packet": {"lat": -10.0, "lon": 179.99}}
    undrawn = [far | {"id": "alpha-8", "bearing_relative": True}, far | {"id": "lost-1", "platform": "lost"}]
    lines = []
    for event, detail in map(read_cot, markers().events([far, packet, *undrawn])):
        start, end = ([float(each.get("lat")), float(each.get("lon"))] for each in detail.iter("vertex"))
        bearing_deg = round(Geodesic.WGS84.Inverse(*start, *end)["azi1"] % 360)
        assert ([event.lat, event.lon], float(detail.find("sensor").get("azimuth"))) == (start, bearing_deg)
        assert not event.type.startswith("a-")  # it would pass for a target on top of the platform
        lines.append((start[0], bearing_deg))
    assert lines == [(48.4, 300), (48.4, 60), (-10, 300), (-10, 60)]


def test_what_ends_is_deleted_once_and_what_is_stale_is_only_left_to_go_grey():
    ship, auv, far = fused()
    tak = markers()
    assert summary(tak.events([auv, far])) == ["a-u-U halocline.alpha-2", "b-m-p-s-p-loc halocline.alpha-3.bearing"]
    ranged = far | {"position": ship["position"]}
    assert summary(tak.events([auv | {"stale": True}, ranged])) == [
        "delete halocline.alpha-3.bearing",
        "a-u-S halocline.alpha-3",
    ]
    assert summary(tak.events([])) == ["delete halocline.alpha-2", "delete halocline.alpha-3"]
    assert tak.events([]) == []


@pytest.mark.parametrize("loss", [{"label": "uncertain"}, {"course_deg": None}])
def test_a_contact_that_loses_its_icon_or_course_gets_a_new_marker(loss):
    auv = fused()[1] | {"course_deg": 75.0, "speed_kn": 3.6}
    tak = markers()
    [before], [gained], [deleted, after], [later] = (
        summary(tak.events([each])) for each in (auv | loss, auv, auv | loss, auv | loss)
    )
    assert before.split()[1] == gained.split()[1] == "halocline.alpha-2"
    assert deleted == "delete halocline.alpha-2"
    assert before != after == later


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    folder = tmp_path_factory.mktemp("certificates")
    issue(folder)
    return folder


def tls_settings(folder, **given):
    """`given` replaces the keys that work."""
    keys = {"cert": "user.pem", "key": "user.key", "password": PASSWORD, "server_name": "takserver"} | given
    return TlsSettings.model_validate(keys, context={"folder": folder})


@pytest.mark.parametrize("files", [{}, {"cert": "user.p12"}, {"cert": "user.p12", "ca": "truststore-root.p12"}])
def test_tak_server_and_atak_get_each_event_and_the_deletes_of_a_service_that_stops(tmp_path, certificates, files):
    if files:
        pytest.importorskip("cryptography")
    with accepting(tak_server(certificates)) as (port, streamed), accepting(atak) as (direct, single):
        addresses = [f"tls://127.0.0.1:{port}", f"atak://127.0.0.1:{direct}"]
        with hosted(tmp_path, outputs={"cot": addresses, "tls": tls_settings(certificates, **files)}) as server:
            with Client(server.url) as client:
                client.send(map(sea, range(5)))
            eventually(lambda: all("a-u-U halocline.alpha-2" in summary(each) for each in (streamed, single)))
        for heard in streamed, single:
            eventually(lambda: "delete halocline.alpha-3.bearing" in summary(heard))  # noqa: B023


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        ({"server_name": None}, "`server_name`"),
        ({"ca": "stranger.pem"}, "`ca`"),
        ({"cert": "stranger.pem", "key": "stranger.key", "ca": "ca.pem"}, "`cert`"),
    ],
)
@in_loop
async def test_a_refused_certificate_is_logged_once_with_its_remedy(certificates, caplog, mistake, advice):
    picture = SimpleNamespace(picture={"contacts": fused()})
    tries = []

    def serve(connection, heard):
        tries.append(connection)
        tak_server(certificates)(connection, heard)

    with accepting(serve) as (port, heard):
        settings = tls_settings(certificates, **mistake)
        sending = asyncio.create_task(sockets.send(f"tls://127.0.0.1:{port}", markers().events, picture, settings))
        await until(lambda: len(tries) > 2)
        sending.cancel()
        await asyncio.wait([sending])
    [warning] = (each.message for each in caplog.records if each.name == sockets.__name__)
    assert (advice in warning, heard) == (True, [])


@pytest.mark.parametrize(
    "mistake", [{"password": "hunter2"}, {"cert": "user.p12", "password": "hunter2"}, {"key": None}]
)
def test_a_certificate_that_cannot_be_opened_is_named_and_its_password_is_not(certificates, mistake):
    with pytest.raises(InputError, match=r"user\.p") as error:
        tls.context(tls_settings(certificates, **mistake))
    assert "hunter2" not in str(error.value)
