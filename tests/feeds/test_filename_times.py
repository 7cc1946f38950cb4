from datetime import datetime
from pathlib import Path

import pytest

from halocline.feeds.audio.filename_times import find_start


def start(name, pattern=None):
    found = find_start(Path(name), pattern)
    return found and found.time


def utc(text):
    return datetime.fromisoformat(text + "Z").timestamp()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("67416073.210610033655.wav", "2021-06-10T03:36:55"),
        ("201105121.210610033655.wav", "2021-06-10T03:36:55"),
        ("20110512.210610033655.wav", "2021-06-10T03:36:55"),
        ("AMAR613.20190604T182000Z.wav", "2019-06-04T18:20:00"),
        ("AMAR173.1.20190920T163858Z.wav", "2019-09-20T16:38:58"),
        ("ICLISTENHF1251_20130615T062356.061Z.wav", "2013-06-15T06:23:56.061"),
        ("SBW1712_20200522_080500.wav", "2020-05-22T08:05:00"),
        ("channelA_2021-10-11_13-11-09.wav", "2021-10-11T13:11:09"),
        ("MARS-20210601T000000Z-2kHz.wav", "2021-06-01T00:00:00"),
        ("PAM_20200522_080500_250.wav", "2020-05-22T08:05:00.250"),
        ("SanctSound_CI01_01_671379494_20181101080448.flac", "2018-11-01T08:04:48"),
        ("SOCAL_H_65_190115_083000.x.wav", "2019-01-15T08:30:00"),
        ("rec_20200522T100500+0200.wav", "2020-05-22T08:05:00"),
        ("2020-05-22 08.05.00.wav", "2020-05-22T08:05:00"),
        ("rec_20200522T050500-0300.wav", "2020-05-22T08:05:00"),
        ("rec_2020-05-22T10:05:00+02:00.wav", "2020-05-22T08:05:00"),
        ("rec_2020-05-22T13-35-00+05-30.wav", "2020-05-22T08:05:00"),
        ("rec_20200522_090500_+0100.wav", "2020-05-22T08:05:00"),
        ("Swift_20200522_030500(-0500).wav", "2020-05-22T08:05:00"),
        ("rec_20200522_043500_UTC-3:30.wav", "2020-05-22T08:05:00"),
        ("rec_200522_100500.25+02.wav", "2020-05-22T08:05:00.25"),
        ("rpi_lab_2020_05_22_01_05_00_PDT.wav", "2020-05-22T08:05:00"),
        ("rec_20200522_080500_WEST.wav", "2020-05-22T08:05:00"),
        ("rec_20200522_080500-03.wav", "2020-05-22T08:05:00"),
        ("rec_20200522_080500-0007.wav", "2020-05-22T08:05:00"),
        ("rec_20200522T080500-20200522T090500.wav", "2020-05-22T08:05:00"),
        ("glider_260601-120000.938.wav", "2026-06-01T12:00:00.938"),
        ("glider_260601_120000_900000.wav", "2026-06-01T12:00:00.9"),
        ("buoy_20260601120000_900000.wav", "2026-06-01T12:00:00.9"),
        ("buoy_20260601T120000.5.wav", "2026-06-01T12:00:00.5"),
        ("OO-TEST--YDH-2026-06-01T12:00:00.015000Z.wav", "2026-06-01T12:00:00.015"),
        ("6A1D7440.WAV", "2026-06-01T12:00:00"),
        ("60000000.WAV", "2021-01-14T08:25:36"),
    ],
)
def test_recorders_names_are_read(name, expected):
    assert start(name) == pytest.approx(utc(expected), abs=1e-6, rel=0)


@pytest.mark.parametrize("name", ["REC_0007.wav", "20210601.wav", "20211301T000000Z.wav", "67416073.wav"])
def test_a_name_with_no_time_gives_none(name):
    assert start(name) is None


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("dive7_01062026-120000.wav", "%d%m%Y-%H%M%S"),
        ("dive7_01062026-120000.wav", "dive*_%d%m%Y-%H%M%S.wav"),
        ("2026.152.12.00.wav", "%Y.%j.%H.%M"),
        ("01Jun26_1200.wav", "%d%b%y_%H%M"),
        ("h_1780315200.wav", "h_%s"),
        ("h_6a1d7440.wav", "h_%X"),
        ("01062026-0900-03.wav", "%d%m%Y-%H%M%z"),
    ],
)
def test_a_pattern_reads_other_names(name, pattern):
    assert start(name, pattern) == utc("2026-06-01T12:00:00")


@pytest.mark.parametrize("spelled", ["2021-06-09T17:36:55", "6/9/2021 5:36:55 PM", "9/06/2021 5:36:55 p.m."])
def test_a_soundtraps_sidecar_beats_its_name_in_local_time(tmp_path, spelled):
    handlers = [("Local", "2021-06-10T03:36:55"), ("UTC", spelled)]
    text = "".join(f'<WavFileHandler SamplingStartTime{kind}="{value}"/>\n' for kind, value in handlers)
    (tmp_path / "67416073.210610033655.log.xml").write_text(f"<ST><PROC_EVENT>{text}</PROC_EVENT></ST>")
    found = find_start(tmp_path / "67416073.210610033655.wav")
    assert found.time == utc("2021-06-09T17:36:55")
    assert "SamplingStartTimeUTC" in found.origin
