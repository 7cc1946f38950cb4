from datetime import UTC, datetime

import numpy as np
import pytest

from halocline import Client
from halocline.errors import InputError
from live import START, hosted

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
