"""Own noise and sectors of noise are in every picture, and nowhere else."""

import json
from contextlib import closing
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import soundfile

from halocline import Client, replay
from halocline.cluster import chunks
from halocline.cluster.stitching import Stitcher
from halocline.config import load
from halocline.engine.frontend import FrontEnd
from halocline.events import Scan
from halocline.feeds.recorded import recorded
from halocline.onboard.forwarding import forward
from halocline.onboard.outbox import Outbox
from halocline.onboard.run import OnboardRun
from halocline.runtime.replay import play_events
from live import START, encounter, hosted, noisy, scan, socket

THRUSTER = {"kind": "own", "bearing_deg": 180.0, "width_deg": 0.0, "level_db": 21.0, "range_m": 1.9}
SHRIMP = {"kind": "sector", "bearing_deg": 350.0, "width_deg": 60.0, "level_db": None, "range_m": None}


def expected(platform, relative=False):
    return [{"platform": platform, "bearing_relative": relative, **each} for each in (THRUSTER, SHRIMP)]


def test_noise_is_the_same_by_request_in_the_stream_and_in_a_recording(tmp_path):
    both = expected("alpha") + expected("bravo", relative=True)
    with hosted(tmp_path / "data", service={"record": tmp_path / "record"}) as server, Client(server.url) as client:
        client.send([noisy(scan(0)), replace(noisy(scan(0, "bravo")), relative=True, heading_deg=None)])
        client.flush()
        assert client.picture()["noise"] == both
        assert client.picture(platform="alpha")["noise"] == expected("alpha")
        with socket(server, "/stream") as stream:
            assert json.loads(stream.recv(10))["noise"] == both
    assert list(replay(tmp_path / "record"))[-1]["noise"] == both


def test_own_noise_that_is_fitted_twice_in_one_place_is_listed_once():
    heard = noisy(scan(0, received=START))
    thruster, shrimp = heard.noise
    heard.noise = [replace(thruster, bearing_deg=180.3, level_db=3.7), thruster, shrimp]
    (picture,) = (picture for results in play_events([heard]) for picture in results.pictures)
    assert picture["noise"] == expected("alpha")


def test_noise_is_no_contact_and_goes_when_a_scan_no_longer_lists_it(tmp_path):
    with hosted(tmp_path, outputs={"geojson": True}) as server, Client(server.url) as client:
        client.send(noisy(scan(second)) for second in range(60))
        client.flush()
        assert client.picture()["contacts"] == []
        assert client.get("/alarms")["alarms"] == []
        assert client.get("/contacts.geojson")["features"] == []
        client.send(encounter(1, first=60))
        client.flush()
        assert client.picture()["noise"] == []


@pytest.fixture
def mission(tmp_path, monkeypatch):
    """Twelve seconds on one hydrophone, with a front end that finds the same noise in each."""
    step = FrontEnd.step
    monkeypatch.setattr(
        FrontEnd, "step", lambda *given: [noisy(each) if isinstance(each, Scan) else each for each in step(*given)]
    )
    soundfile.write(tmp_path / "20260601T120000Z.wav", np.random.default_rng(0).uniform(-0.1, 0.1, 48_000), 4000)
    (tmp_path / "mission.toml").write_text('[[platform]]\nid = "alpha"\naudio = "*.wav"\n')
    return tmp_path / "mission.toml"


def test_noise_survives_the_stored_chunks_of_a_cluster(mission, tmp_path, monkeypatch):
    whole = [picture["noise"] for picture in replay(mission)]
    config, stitcher, scans = load(mission), Stitcher(), []
    for chunk in chunks.navigated(chunks.cut(config, config.platforms[0], 10)):
        (tmp_path / "chunk").write_bytes(chunks.process(chunk, chunks.fingerprint(config)))
        scans += stitcher.join(chunks.read(tmp_path / "chunk").scans, chunk.start)
    monkeypatch.undo()
    assert [picture["noise"] for results in play_events(scans) for picture in results.pictures] == whole
    assert [each["kind"] for each in whole[-1]] == ["own", "sector"]


def test_noise_reaches_a_service_through_an_outbox(mission, tmp_path, monkeypatch, client):
    last = list(replay(mission))[-1]
    with closing(Outbox(tmp_path / "outbox")) as outbox:
        OnboardRun(load(mission), outbox, queued=True).step(list(recorded(load(mission))))
        monkeypatch.undo()
        forward(outbox, client, Event(), lambda: True)
    client.flush()
    assert client.picture()["noise"] == last["noise"] != []


def test_the_schema_requires_every_field_of_noise(server):
    schemas = server.http.get("/openapi.json").json()["components"]["schemas"]
    assert "noise" in schemas["Picture"]["required"]
    assert set(schemas["Noise"]["required"]) == set(expected("alpha")[0])
