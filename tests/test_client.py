import threading
from contextlib import ExitStack
from datetime import UTC, datetime

import numpy as np
import pytest

from feeds.making import configure, record
from feeds.wiring import free_port
from halocline import Client
from halocline.cli import demo, feed
from halocline.errors import InputError
from halocline.events import Scan
from halocline.store import recording
from live import START, encounter, hosted

NOISE = np.random.default_rng(0).integers(-3000, 3000, (24_000, 2), dtype=np.int16)


def test_a_sonars_own_beams_become_contacts(tmp_path):
    with hosted(tmp_path) as server, Client(server.url.removeprefix("http://")) as client:
        when = datetime.fromtimestamp(START, UTC)
        client.beams("sonar", NOISE, 8000, when, np.array([10, 250]), tracks=["a", "b"], ranges_m=[None, 900])
        assert client.flush() == []
        picture = next(client.pictures())
    assert picture["time"] == "2026-06-01T12:00:03Z"
    assert [(each["bearing_deg"], each["range_m"]) for each in picture["contacts"]] == [(10, None), (250, 900)]


def test_after_a_restart_the_client_describes_its_array_again(tmp_path):
    with hosted(tmp_path) as server:
        client = Client(server.url)
        client.platform("alpha", [(0.5, 0, 0), (-0.5, 0, 0)])
        client.flush()
    with pytest.raises(ConnectionError, match="lost"):
        client.flush()
    with pytest.raises(ConnectionError, match="Cannot reach"):
        client.flush()
    with hosted(tmp_path, int(server.url.rpartition(":")[2])), client:
        client.audio("alpha", NOISE, 8000, START)
        assert (client.flush(), client.picture()["time"]) == ([], "2026-06-01T12:00:03Z")


def test_mistakes_are_named_before_anything_is_sent():
    client = Client()
    with pytest.raises(InputError, match="time zone"):
        client.audio("alpha", NOISE, 8000, datetime(2026, 6, 1))  # noqa: DTZ001
    with pytest.raises(InputError, match="shape"):
        client.audio("alpha", NOISE[None], 8000, START)
    with pytest.raises(InputError, match="three numbers"):
        client.platform("alpha", [(1, 0), (0, 1)])
    with pytest.raises(InputError, match="address"):
        Client("ftp://127.0.0.1")


@pytest.mark.parametrize("given", [("http://me:hunter2@shore",), ("shore/?token=hunter2",), ("shore", "hunter2\nmore")])
def test_a_secret_in_the_wrong_place_is_refused_and_not_shown(given):
    with pytest.raises(InputError, match="token") as error:
        Client(*given)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("command", ["feed", "demo"])
def test_a_feeder_waits_for_a_service_that_restarts_and_no_second_is_lost(tmp_path, monkeypatch, command):
    """The service stops as second 3 is made, and is back half a second later."""
    monkeypatch.setattr("halocline.client.RECONNECT_S", 0.1)
    monkeypatch.setattr("halocline.client.CONFIRM_S", 0.0 if command == "demo" else 60.0)
    monkeypatch.setattr("halocline.runtime.logging_setup.configure", lambda: None)
    port = free_port()
    services = ExitStack()
    away = threading.Timer(0.5, lambda: start())

    def start():
        services.enter_context(hosted(tmp_path / "data", port, service={"record": tmp_path / "tape"}))

    def paced(events, speed):
        for second, each in enumerate(encounter(6)):
            if second == 3:
                services.close()
                away.start()
            yield None, [each]
        if command == "demo":  # which never ends by itself
            raise KeyboardInterrupt

    monkeypatch.setattr("halocline.runtime.pacing.paced", paced)
    record(tmp_path, "audio/20260601T120000Z.wav", NOISE[:, 0])
    configure(tmp_path)
    start()
    with services:
        if command == "feed":
            feed.command(tmp_path, f"127.0.0.1:{port}")
        else:
            with pytest.raises(KeyboardInterrupt):
                demo.command(to=f"127.0.0.1:{port}")
        away.join()
    events = (event for file in (tmp_path / "tape").glob("*.mcap") for event in recording.read(file))
    assert {event.time - START for event in events if isinstance(event, Scan)} == set(range(6))
