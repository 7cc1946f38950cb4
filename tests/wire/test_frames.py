import itertools
import subprocess
import sys
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halocline import events as ev
from halocline.wire import checks, frames
from halocline.wire import ingest_pb2 as pb
from halocline.wire.lines import cut_lines

ROOT = Path(__file__).parents[2]
NOISE = np.random.default_rng(0).normal(size=(20, 2)).astype(np.float32)
AT = {"time": 1.78e9, "source": "test"}
HEARD = ev.Observation(track="7", masses={"lofar": (0.5, 0.25, 0.25)}, bearing_deg=0.0, blades=4, tonals_hz=(50.0,))
LINE = ev.Line(frequency_hz=16000.25, level_db=0.0, wander_hz=0.125, age_s=0)
TONAL = ev.Observation(track="8", masses=HEARD.masses, bearing_deg=342.0, lobes_deg=(282.0, 0.0), lines=(LINE,) * 16)
TONAL.spectrum = ev.LineSpectrum(band_hz=3600.0, peaks_hz=(403.5,), levels_db=(12.0,), errors_hz=(0.25,))
TONAL.known_as = "Our AUV, nº 2"
TONAL.snr_db = 0.0
TONAL.received_db = 112.5
TONAL.geometry = ev.Geometry(range_m=410.5, range_sd_m=60.0, depth_m=45.0, speed_kn=3.5, cpa_m=0.0, cpa_time=1.78e9)
EVENTS = [
    ev.Platform(**AT, platform="alpha", elements_m=((0.6, 0.0, 0.0), (0.0, 0.35, -0.1)), mount_deg=45.0, mmsi=1),
    ev.Audio(**AT, platform="alpha", rate_hz=8000.0, samples=NOISE, sensitivity_db=176.0),
    ev.Beams(**AT, platform="b", rate_hz=8e3, samples=NOISE, bearings_deg=(0.0, 9.0), ranges_m=(None, 500.0)),
    ev.Pose(**AT, platform="alpha", lat=0.0, lon=0.0, heading_deg=0.0, moored=True),
    ev.Nmea(**AT, lines=b"$HEHDT,338.8,T*2F\r\n", platform="alpha"),
    ev.VesselReport(**AT, mmsi=316000101, lat=48.4, lon=-125.1, sog_kn=0.0, class_b=True),
    ev.VesselDetails(**AT, mmsi=316000101, name="ÅLESUND"),
    ev.AisHeard(**AT),
    ev.Packet(**AT, data=b"\0\1", serial=7),
    ev.Gap(**AT, platform="alpha", duration_s=2.5),
    ev.Fault(**AT, reason="bad_checksum", message="A line."),
    ev.Scan(**AT, platform="alpha", observations=[HEARD, TONAL], relative=True, calibrated=True),
    ev.Echo(**AT, platform="a", rate_hz=8e4, samples=NOISE[:, :1], bearing_deg=0.0, range_m=90.0, ping=NOISE[:5, 1:]),
]


def decode(data):
    return frames.decode(data, "sender", 1.79e9).events


def refusal(**event):
    (fault,) = decode(pb.Frame(events=[pb.Event(**event)]).SerializeToString())
    assert isinstance(fault, ev.Fault)
    return fault.message


def test_generated_code_is_fresh(tmp_path):
    subprocess.run([sys.executable, ROOT / "proto/generate.py", tmp_path], check=True)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert set(made) == {"ingest_pb2.py", "ingest_pb2.pyi"}
    for name, text in made.items():
        assert (ROOT / "service/halocline/wire" / name).read_text() == text, "run: python proto/generate.py"


@pytest.mark.parametrize("kind", [*frames.KINDS.values(), ev.Observation, ev.Line])
def test_each_message_has_the_fields_of_its_dataclass(kind):
    envelope = {"time", "source", "received", "serial"}
    assert set(getattr(pb, kind.__name__).DESCRIPTOR.fields_by_name) == {each.name for each in fields(kind)} - envelope


def test_every_event_survives_the_wire_with_zero_a_value_and_none_unknown():
    decoded = decode(frames.encode(EVENTS))
    assert list(map(type, decoded)) == list(map(type, EVENTS))
    np.testing.assert_equal(list(map(asdict, decoded)), list(map(asdict, EVENTS)))


def test_sixteen_bit_sound_takes_two_bytes_a_sample_and_loses_nothing():
    samples = np.arange(-(2**15), 2**15, dtype=np.float32).reshape(-1, 4) / 2**15
    data = frames.encode([ev.Audio(**AT, platform="a", rate_hz=8000, samples=samples)])
    assert len(data) < 2 * samples.size + 100
    np.testing.assert_array_equal(decode(data)[0].samples, samples)


def test_samples_are_interleaved_and_little_endian():
    samples = pb.Samples(
        channels=2, encoding=pb.Samples.INT32, data=bytes.fromhex("00000040 000000c0 00000020 00000000")
    )
    frame = pb.Frame(events=[pb.Event(time=1, audio=pb.Audio(platform="a", rate_hz=8000, samples=samples))])
    assert decode(frame.SerializeToString())[0].samples.tolist() == [[0.5, -0.5], [0.25, 0]]


ONE = {"channels": 1, "data": bytes(8)}


def silence(kind, channels, rate_hz, samples=1):
    sound = {"channels": channels, "data": bytes(4 * channels * samples)}
    beams = {"bearings_deg": [0]} if kind == "beams" else {}
    return {"time": 1, kind: {"platform": "a", "rate_hz": rate_hz, "samples": sound, **beams}}


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ({}, "no kind"),
        ({"tick": {}}, "Only the service"),
        ({"audio": {"platform": "a", "rate_hz": 8000, "samples": ONE}}, "`time` is missing"),
        ({"time": 1.78e12, "ais_heard": {}}, "`time` is 1.78e+12"),
        ({"time": 1, "audio": {"platform": "a", "samples": ONE}}, "`rate_hz` is missing"),
        ({"time": 1, "audio": {"platform": "a", "rate_hz": 8, "samples": ONE}}, "`rate_hz` is 8"),
        ({"time": 1, "audio": {"platform": "a", "rate_hz": 8000, "samples": ONE | {"channels": 3}}}, "3 channels"),
        (silence("beams", 513, 8e3), "513 channels, and the limit is 512"),
        (silence("audio", 513, 8e3), "513 channels, and the limit is 512"),
        (silence("audio", 64, 96e3), "4,194,304 samples a second"),
        (silence("audio", 17, 1e3, 11_000), "the limit is 10 s"),
        ({"platform": {"platform": "a", "elements_m": [{"forward": n} for n in range(513)]}}, "limit is 512"),
        ({"time": 1, "audio": {"platform": "a", "rate_hz": 1e3, "samples": ONE | {"data": bytes(10**6)}}}, "in parts"),
        ({"time": 1, "beams": {"platform": "a", "rate_hz": 8000, "samples": ONE, "bearings_deg": [1, 2]}}, "2 entries"),
        ({"pose": {"platform": "../a"}}, "letters"),
        ({"pose": {"platform": "a", "lat": 1}}, "both `lat` and `lon`"),
        ({"pose": {"platform": "a", "heading_deg": float("nan")}}, "`heading_deg` is nan"),
        ({"vessel_report": {"mmsi": 1, "lat": 91, "lon": 181}}, "`lat` is 91"),
        ({"time": 1, "scan": {"platform": "a", "observations": [{"track": "1", "masses": {"lofar": {}}}]}}, "sum to 1"),
        ({"time": 1, "scan": {"platform": "a", "observations": [{}] * 2000}}, "limit is 1024"),
    ],
)
def test_a_refusal_names_the_cause(event, cause):
    assert cause in refusal(**event)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"lines": (LINE,) * 17}, "`lines` has 17 entries, and the limit is 16"),
        ({"lines": (replace(LINE, wander_hz=-1),)}, "`wander_hz` is -1"),
        ({"lines": (replace(LINE, level_db=float("inf")),)}, "`level_db` is inf"),
        ({"lines": (replace(LINE, frequency_hz=None),)}, "`frequency_hz` is missing"),
        ({"lobes_deg": (1, 2, 3, 4)}, "`lobes_deg` has 4 entries, and the limit is 3"),
        ({"lobes_deg": (float("nan"),)}, "`lobes_deg` is nan"),
        ({"bearing_deg": None}, "Give the likeliest as `bearing_deg`"),
    ],
)
def test_lines_and_lobes_have_limits(changes, cause):
    (fault,) = decode(frames.encode([ev.Scan(**AT, platform="a", observations=[replace(TONAL, **changes)])]))
    assert cause in fault.message


def test_a_line_takes_twenty_bytes():
    old = replace(TONAL, lines=(replace(LINE, age_s=3600),) * 16)
    full, bare = (ev.Scan(**AT, platform="a", observations=[each]) for each in (old, replace(old, lines=())))
    assert len(frames.encode([full])) - len(frames.encode([bare])) <= 16 * 20 + 4  # and four lengths may grow a byte


def test_a_bad_event_costs_no_other():
    frame = pb.Frame(events=[frames.pack(EVENTS[3]), pb.Event(), frames.pack(EVENTS[5])])
    assert list(map(type, decode(frame.SerializeToString()))) == [ev.Pose, ev.Fault, ev.VesselReport]


@pytest.mark.parametrize(
    "frame",
    [
        lambda count: pb.Frame(events=[{}]).SerializeToString() * count,
        lambda count: pb.Frame(events=[{"scan": {"observations": [{}] * (count - 2)}}]).SerializeToString(),
        lambda count: pb.Frame(events=[{"time": 1, "beams": {"tracks": ["a"] * (count - 3)}}]).SerializeToString(),
    ],
)
def test_fields_are_counted_at_any_depth_before_a_frame_is_built(frame, monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAME_FIELDS", 300)
    assert "fields" not in decode(frame(300))[0].message
    monkeypatch.setattr(pb.Frame, "FromString", None)
    (fault,) = decode(frame(301))
    assert (fault.reason, "300 fields" in fault.message) == ("too_large", True)


def test_too_many_events_are_refused_whole():
    (fault,) = decode(frames.encode([EVENTS[7]] * (checks.MAX_FRAME_EVENTS + 1)))
    assert fault.reason == "too_large"


@settings(max_examples=500)
@given(st.binary(min_size=1))
def test_any_bytes_give_events_or_a_fault(data):
    frame = frames.decode(data, "sender", 1.0)
    assert frame.events or frame.acknowledge


@settings(max_examples=1000)
@given(
    st.sampled_from(EVENTS), st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), max_size=4), st.booleans()
)
def test_a_damaged_frame_gives_only_events_that_would_pass_again(event, flips, cut):
    data = bytearray(frames.encode([event]))
    for place, byte in flips:
        data[place % len(data)] = byte
    decoded = decode(bytes(data[:-3] if cut else data))
    assert list(map(type, decode(frames.encode(decoded)))) == list(map(type, decoded))


@given(st.sets(st.integers(1, len(EVENTS) - 1)))
def test_cutting_events_into_frames_anywhere_changes_nothing(cuts):
    edges = [0, *sorted(cuts), len(EVENTS)]
    parts = [frames.encode(EVENTS[start:end]) for start, end in itertools.pairwise(edges)]
    np.testing.assert_equal([asdict(each) for part in parts for each in decode(part)], list(map(asdict, EVENTS)))


@given(st.binary(), st.integers(1, 9))
def test_lines_are_cut_only_between_lines(data, size):
    parts = [each.lines for each in cut_lines(ev.Nmea(time=0, lines=data.replace(b"\0", b"\n")), size)]
    assert b"".join(parts) == data.replace(b"\0", b"\n")
    assert all(part.endswith(b"\n") for part in parts[:-1])
