"""A config's sources, from their sockets to the page."""

import socket
from contextlib import suppress
from datetime import datetime

import pyais
from geographiclib.geodesic import Geodesic
from playwright.sync_api import expect
from pyais.exceptions import AISBaseException

from browser import look
from halocline import Client
from halocline.events import Scan
from live import encounter, eventually, hosted

HARLINGEN = 53.175, 5.41


def decoded(path):
    """By pyais alone: each vessel's last position report, and its name."""
    reports, names = {}, {}
    with pyais.FileReaderStream(str(path)) as stream:
        for sentence in stream:
            with suppress(AISBaseException):
                message = sentence.decode()
                if message.msg_type in (1, 2, 3, 18) and abs(message.lat) <= 90:
                    reports[message.mmsi] = message
                elif getattr(message, "shipname", None):
                    names[message.mmsi] = message.shipname
    return reports, names


def test_a_real_ais_log_comes_from_a_socket_to_the_list_of_ships(page, shared, tmp_path):
    log = shared / "data/ais/signalk-gofree-merrimac.log"
    reports, names = decoded(log)
    lines = {mmsi: Geodesic.WGS84.Inverse(*HARLINGEN, each.lat, each.lon) for mmsi, each in reports.items()}
    nearest = min(lines, key=lambda mmsi: lines[mmsi]["s12"])
    with (
        socket.create_server(("127.0.0.1", 0)) as receiver,
        hosted(tmp_path, ais=f"tcp://127.0.0.1:{receiver.getsockname()[1]}") as server,
        receiver.accept()[0] as line,
        Client(server.url) as client,
    ):
        page.goto(server.url)
        line.sendall(log.read_bytes())
        eventually(lambda: len(server.http.get("/vessels").json()["vessels"]) >= len(reports))
        time = datetime.fromisoformat(server.http.get("/vessels").json()["time"]).timestamp()
        client.send([Scan(time=time, platform="alpha", lat=HARLINGEN[0], lon=HARLINGEN[1], heading_deg=0.0)])
        first = page.locator("#vessels li").first
        expect(first).to_contain_text(names.get(nearest, str(nearest)))
        expect(first).to_contain_text(f"{round(lines[nearest]['azi1']) % 360:03}°")
        eventually(lambda: set(look(page, "state.vessels.map((each) => each.mmsi)")) == set(reports))
        shown = dict(look(page, "state.vessels.map((each) => [each.mmsi, each.name])"))
        assert shown == {mmsi: names.get(mmsi) for mmsi in reports}


def test_a_source_that_refuses_is_named_and_alarms_on_the_wall_clock_are_marked(page, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        source = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        platform = {
            "id": "mooring",
            "audio": source,
            "pcm": {"rate_hz": 8000},
            "position": {"lat": 48.4, "lon": -125.1},
        }
        with hosted(tmp_path, platform=[platform]) as server, Client(server.url) as client:
            page.goto(server.url)
            expect(page.locator("#link")).to_have_text("Cannot connect")
            expect(page.locator("#banner")).to_contain_text(f"No connection to {source}")
            expect(page.locator("#welcome")).to_be_hidden()
            page.keyboard.press("f")
            expect(page.locator("#feed-rows")).to_contain_text("never")
            expect(page.locator("#feed-rows")).not_to_contain_text("ago")
            page.keyboard.press("Escape")

            later = server.service.worker.clock() + 20
            server.service.worker.clock = lambda: later
            client.send(encounter())  # of another day
            expect(page.locator("#clock-date")).to_contain_text("Data time")
            page.keyboard.press("h")
            page.locator("#history").get_by_role("button", name="Alarms").click()
            expect(page.locator("#history-alarms tr", has_text="Feed lost")).to_contain_text("wall clock")
            expect(page.locator("#history-alarms tr", has_text="Underwater")).not_to_contain_text("wall clock")
