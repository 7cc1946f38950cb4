"""Real logs, against gpsd's expected values and against pyais on its own."""

import gzip
import json
import re
from contextlib import suppress

import numpy as np
import pyais
import pytest

from feeds.making import only, reasons
from halocline.config import Log, PlatformConfig
from halocline.events import Pose, VesselDetails, VesselReport
from halocline.feeds.logs.reader import read_log

VESSEL_TYPES = (1, 2, 3, 18, 19, 27)
NMEA_LOGS = [
    "amsa-ais.txt.gz",
    "amsa-nmea-timestamped.txt",
    "dma_aislib-stream_example.txt",
    "gpsd-ais-18-27.log",
    "gpsd-sample.aivdm",
    "libais-tagblock.nmea",
    "noaadata-test.ais",
    "signalk-gofree-merrimac.log",
]


def events_of(path, platform=None):
    return list(read_log(Log(source=str(path)), platform and PlatformConfig(id=platform)))


@pytest.mark.parametrize(
    ("log", "expected"),
    [("gpsd-sample.aivdm", "gpsd-sample.aivdm.js.chk"), ("gpsd-ais-18-27.log", "gpsd-ais-18-27.log.chk")],
)
def test_positions_agree_with_gpsd(shared, log, expected):
    lines = (shared / "data/ais" / expected).read_text().splitlines()
    messages = [json.loads(line) for line in lines if line.startswith("{")]
    wanted = []
    for message in (message for message in messages if message["type"] in VESSEL_TYPES):
        scale = 1 if message["scaled"] else 600 if message["type"] == 27 else 600_000
        wanted.append((message["mmsi"], message["lat"] / scale, message["lon"] / scale))
    found = [(each.mmsi, each.lat, each.lon) for each in only(VesselReport, events_of(shared / "data/ais" / log))]
    assert len(found) > 10
    error_deg = np.abs(np.subtract(found, wanted)).max(axis=1)
    coarse = [message["type"] == 27 for message in messages if message["type"] in VESSEL_TYPES]
    assert (error_deg <= np.where(coarse, 5e-5, 1e-6)).all()  # gpsd prints type 27 to four decimals


@pytest.mark.parametrize("name", NMEA_LOGS)
def test_no_position_that_pyais_finds_is_lost_without_a_counted_reason(shared, name):
    path = shared / "data/ais" / name
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    decoded = []
    for line in re.findall(rb"(?m)^(?!#).*?(!..VDM,1,[^*\n]*\*..)", data):
        with suppress(Exception):
            message = pyais.decode(line, error_if_checksum_invalid=True)
            if message.msg_type in VESSEL_TYPES and abs(message.lat) <= 90 and abs(message.lon) <= 180:
                decoded.append((message.mmsi, message.lat, message.lon))
    events = events_of(path)
    reports = [(each.mmsi, each.lat, each.lon) for each in only(VesselReport, events)]
    assert reports
    assert set(decoded) <= set(reports)
    assert len(decoded) - len(reports) <= reasons(events)["duplicate"]


@pytest.mark.parametrize("name", [name for name in NMEA_LOGS if not name.startswith("gpsd")])
def test_every_report_of_a_timed_log_has_a_time_within_a_few_hours(shared, name):
    times = [event.time for event in only(VesselReport, events_of(shared / "data/ais" / name))]
    assert np.ptp(times) < 3 * 3600


def test_a_marinecadastre_export_is_read_whole(shared):
    reports = only(VesselReport, events_of(shared / "data/ais/marinecadastre-20230111.csv"))
    assert len(reports) == 1000
    assert (reports[0].mmsi, reports[0].time, reports[0].lat, reports[0].cog_deg) == (
        367752440,
        1673395200,
        43.07917,
        None,
    )


def test_a_research_ships_two_compasses_agree(shared):
    gyro, inertial = (events_of(shared / f"data/nav/NBP1406_{name}-2014-08-01", "ship") for name in ("gyr1", "s330"))
    assert (len(only(Pose, gyro)), reasons(gyro + inertial)) == (5000, {})
    times, headings = np.array([(pose.time, pose.heading_deg) for pose in inertial if pose.heading_deg]).T
    assert np.abs(np.interp(times, [p.time for p in gyro], [p.heading_deg for p in gyro]) - headings).max() < 1.5
    assert (inertial[0].lat, inertial[0].lon) == pytest.approx((-(22 + 0.110899 / 60), -(17 + 56.359432 / 60)))


def test_a_real_glider_flies_at_about_25_degrees(shared):
    track = events_of(shared / "data/nav/sebastian_track.csv", "glider")
    assert not reasons(track)
    assert track[0].heading_deg == pytest.approx(20.6, abs=0.01)
    assert 20 < np.median([abs(pose.pitch_deg) for pose in track if pose.depth_m > 5]) < 30


def test_names_types_and_lengths_agree_with_gpsd(shared):
    messages = map(json.loads, (shared / "data/ais/gpsd-sample.aivdm.js.chk").read_text().splitlines())
    wanted = {
        (each["mmsi"], each["shipname"], each["shiptype"], each["to_bow"] + each["to_stern"])
        for each in messages
        if each["type"] in (5, 19)
    }
    details = only(VesselDetails, events_of(shared / "data/ais/gpsd-sample.aivdm"))
    assert len(wanted) > 2
    assert wanted <= {(each.mmsi, each.name or "", each.ship_type or 0, each.length_m or 0) for each in details}


def test_gpsds_json_gives_the_reports_of_the_sentences_that_it_was_made_from(shared):
    sentences, decoded = (events_of(shared / f"data/ais/gpsd-sample.aivdm{end}") for end in ("", ".js.chk"))
    wanted, found = (
        np.array(
            [(e.mmsi, e.lat, e.lon, e.sog_kn, e.cog_deg, e.class_b, e.coarse) for e in only(VesselReport, each)], float
        )
        for each in (sentences, decoded)
    )
    assert len(found) > 10
    assert found == pytest.approx(wanted, abs=5e-5, rel=0, nan_ok=True)
