import numpy as np

from halocline import Client, replay
from halocline.simulator import echoes
from live import START, hosted


def test_a_recording_replays_with_the_echo_classes_that_were_served(tmp_path):
    samples = echoes.encounter("uuv", 140, echoes.Conditions(0, 15), np.random.default_rng(4)).samples
    settings = {"service": {"record": tmp_path / "tape"}, "models": {"echo_classes": {"uuv": "surface"}}}
    with hosted(tmp_path / "data", **settings) as server, Client(server.url) as client:
        client.echo("alpha", samples, rate_hz=echoes.RATE_HZ, time=START, bearing_deg=114.0, range_m=400.0)
        client.flush()
        (live,) = client.picture()["contacts"]
    (again,) = next(each["contacts"] for each in replay(tmp_path / "tape") if each["contacts"])
    for contact in live, again:
        assert contact["range_m"] == 400
        assert contact["belief"]["surface"] > contact["belief"]["underwater"]
