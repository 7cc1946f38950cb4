"""A platform whose compass, or second compass, is a source of its own."""

import pytest

from feeds.making import NOON, noise, only, reasons, record, replayed, sentence, written
from halocline.events import Pose


def navigate(folder, **logs):
    record(folder / "audio", NOON, noise(10))
    for name, lines in logs.items():
        (folder / name).write_text("\n".join(lines))
    events = replayed(folder, f'audio = "audio"\nnav = {list(logs)}')
    return [pose.heading_deg for pose in only(Pose, events) if pose.heading_deg is not None], reasons(events)


def compass(body, seconds):
    return [f"{written(NOON + second, '%FT%TZ')} {sentence(body)}" for second in seconds]


@pytest.mark.parametrize("lines", [compass("$HCHDM,90.0,M", [1]), ["time,hdm", f"{NOON + 1},90"]], ids=["NMEA", "CSV"])
def test_a_compass_takes_the_variation_at_the_place_that_another_source_gives(tmp_path, lines):
    headings, faults = navigate(tmp_path, compass=lines, gps=["time,lat,lon", f"{NOON},47.62,-122.35"])
    assert (headings, faults) == ([pytest.approx(105, abs=0.3)], {})  # the chart of Seattle has 15° east


def test_of_two_sources_that_disagree_the_first_gives_the_headings(tmp_path):
    gyro = compass("$HEHDT,50.0,T", range(-10, 10))
    spare = compass("$INHDT,55.0,T", range(-11, 10))
    headings, faults = navigate(tmp_path, gyro=gyro, spare=spare)
    assert (set(headings[-15:]), faults) == ({50}, {"two_compasses": 1})


def test_two_sources_that_agree_both_give_headings(tmp_path):
    headings, faults = navigate(tmp_path, a=compass("$HEHDT,50.0,T", range(5)), b=compass("$INHDT,50.5,T", range(5)))
    assert (headings, faults) == ([50, 50.5] * 5, {})
