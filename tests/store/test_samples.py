"""What version 0.1.0 wrote still opens whole. Never write these samples again: add new ones for a new format.

The JSON files hold what 0.1.0 itself read from the packets, and got from the models. The history, with its operator's
label, is opened in test_database.py, and the recording in test_recording.py.
"""

import json
import shutil
import struct
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from halocline import Client
from halocline.classify.echo import EchoModel
from halocline.classify.model import CPU, Model, feature_channels
from halocline.config import Config
from halocline.events import Audio, Packet, Platform, Pose, Scan, VesselDetails, VesselReport
from halocline.onboard.outbox import Outbox
from halocline.onboard.run import OnboardRun
from halocline.sonar.spectra import SETTINGS
from halocline.thinlink.codec import USUAL_SOURCES, Summary, decode, encode
from live import SHIP, START, VEHICLE, hosted, socket

SAMPLES = Path(__file__).parent / "samples"
PACKETS = json.loads((SAMPLES / "v1-packets.json").read_text())
MODELS = json.loads((SAMPLES / "v1-models.json").read_text())


@pytest.mark.parametrize("name", PACKETS)
def test_a_packet_of_format_1_gives_the_same_summaries_and_they_give_the_same_bytes(name):
    packet = (SAMPLES / name).read_bytes()
    expected = []
    for fields in map(dict, PACKETS[name]["summaries"]):
        heard = [source for source in USUAL_SOURCES if f"{source}_surface" in fields]
        masses = {source: (fields.pop(f"{source}_surface"), fields.pop(f"{source}_underwater")) for source in heard}
        expected.append(Summary(**fields, masses=masses))
    assert decode(packet) == (PACKETS[name]["platform"], expected)
    assert encode(PACKETS[name]["platform"], expected, 340) == (packet, len(expected))


def test_a_packet_of_format_8_gives_its_further_source_lobes_and_motion():
    packet = (SAMPLES / "v8-motion.sbd").read_bytes()
    platform, (summary,) = decode(packet)
    motion = {"analysed_m": 1500, "range_sd_m": 180, "course_deg": 135, "speed_kn": 3.2, "cpa_m": 400, "cpa_s": 300}
    assert {name: getattr(summary, name) for name in motion} == pytest.approx(motion, rel=0.02)
    assert summary.depth_m == pytest.approx(40, rel=0.03)
    assert summary.lobes_deg == (90, 270)
    assert summary.masses == {"lines": pytest.approx((0.1, 0.8), abs=0.008)}
    assert encode(platform, [summary], 340) == (packet, 1)


@pytest.fixture
def outbox(tmp_path):
    shutil.copy(SAMPLES / "v1-outbox.sqlite", tmp_path / "outbox.sqlite")
    with closing(Outbox(tmp_path)) as opened:
        yield opened


def test_an_outbox_of_format_1_keeps_its_events_and_its_name(outbox):
    events = outbox.oldest(100)
    assert list(map(type, events)) == [VesselDetails, VesselReport, VesselReport, Scan, Scan, Scan, Packet]
    assert [(each.source, each.serial) for each in events] == [("listen 5d84063a3984", n) for n in range(1, 8)]
    assert events[0].name == "FERRY"
    assert events[5].observations[1].masses == {"lofar": VEHICLE, "demon": VEHICLE}
    assert decode(events[6].data)[0] == "alpha"


def test_summaries_that_waited_in_an_outbox_of_format_1_are_sent_with_their_masses(outbox):
    config = Config.model_validate({"device": "cpu", "platform": [{"id": "alpha"}], "link": {}})
    OnboardRun(config, outbox, queued=True).finish()
    (packet,) = outbox.oldest(100, after=7)
    summaries = decode(packet.data)[1]
    assert packet.name.endswith("-000002.sbd")
    assert [round(each.bearing_deg) for each in summaries] == [200, 345, 120]
    for summary, mass in zip(summaries, (VEHICLE, SHIP, SHIP), strict=True):
        assert summary.masses == dict.fromkeys(("lofar", "demon"), pytest.approx(mass[:2], abs=0.008))


@pytest.mark.parametrize("source", ["lofar", "demon"])
def test_a_passive_model_of_format_1_gives_the_same_mass(source):
    values = [MODELS[source]["channels"].get(name, np.nan) for name in feature_channels(source)]
    features = np.outer(values, np.ones(SETTINGS[source]["cells"])).astype(np.float32)
    (mass,) = Model(source, SAMPLES / f"v1-{source}.onnx", CPU)(features[None])
    np.testing.assert_allclose(mass, MODELS[source]["mass"], atol=1e-5)


def test_an_echo_model_of_format_1_gives_the_same_probabilities():
    samples = np.random.default_rng(0).normal(size=60_000).astype(np.float32)
    found = EchoModel(SAMPLES / "v1-echo.onnx").probabilities(samples, MODELS["echo"]["rate_hz"], None)
    np.testing.assert_allclose(found, MODELS["echo"]["probabilities"], atol=1e-5)


def ship(first, seconds):
    """A plane wave of noise from 70°, on a ring of six elements."""
    angles = np.arange(6) * np.pi / 3
    rng = np.random.default_rng(first)
    lead_s = 0.5 * np.cos(angles - np.radians(70)) / 1500
    turns = np.exp(2j * np.pi * np.outer(np.fft.rfftfreq(8000 * seconds, 1 / 8000), lead_s))
    samples = np.fft.irfft(np.fft.rfft(rng.normal(size=8000 * seconds))[:, None] * turns, axis=0)
    samples += rng.normal(size=samples.shape)
    return [
        Platform(time=START, platform="alpha", elements_m=tuple((np.cos(a) / 2, np.sin(a) / 2, 0) for a in angles)),
        Pose(time=START, platform="alpha", lat=48.4, lon=-125.1, heading_deg=0.0, moored=True),
        Audio(time=START + first, platform="alpha", rate_hz=8000, samples=samples.astype(np.float32) / 20),
    ]


def parts(message):
    """A display message's version, header and body, read as the manual says."""
    version, length = struct.unpack_from("<II", message)
    return version, json.loads(message[8 : 8 + length]), message[8 + length :]


def has_form_of(new, old):
    """Objects may gain fields, and lists may gain entries."""
    if isinstance(old, dict):
        return all(name in new and has_form_of(new[name], old[name]) for name in old)
    if isinstance(old, list):
        return len(new) >= len(old) and all(map(has_form_of, new, old))
    return type(new) is type(old) or {type(new), type(old)} == {int, float}


def test_the_display_still_sends_all_that_its_messages_of_format_1_held(tmp_path):
    def check(stream, kind):
        old_version, old_header, old_body = parts((SAMPLES / f"v1-{kind}.display").read_bytes())
        messages = iter(lambda: parts(stream.recv(30)), None)
        of_kind = (each for each in messages if each[1]["type"] == kind)
        version, header, body = next(each for each in of_kind if each[1].get("contacts") != [])
        assert (version, len(body)) == (old_version, len(old_body))
        assert has_form_of(header, old_header), header

    with hosted(tmp_path) as server, Client(server.url) as client:
        client.send([VesselReport(time=START, lat=48.4, lon=-125.05, sog_kn=0, mmsi=316000001), *ship(0, 12)])
        client.flush()
        with socket(server, "/display?platform=alpha") as stream:
            for kind in ("wake", "row", "vessels"):
                check(stream, kind)
        with (
            socket(server, "/display?contact=alpha-1&sound=true") as sound,
            socket(server, "/display?contact=alpha-1") as spectra,
        ):
            check(spectra, "spectra")
            client.send(ship(12, 2))
            check(sound, "sound")
