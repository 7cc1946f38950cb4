"""A column of time zones, in navigation and in AIS."""

import pytest

from feeds.making import NOON, navigated, only, reasons
from halocline.config import Log
from halocline.errors import InputError
from halocline.events import Pose, VesselReport
from halocline.feeds.logs.reader import read_log


@pytest.fixture(params=["nav", "ais"])
def read(request, tmp_path):
    """The reports' times after noon UTC, and the faults."""

    def read(header, *rows, **source):
        path = tmp_path / "table.csv"
        path.write_text("\n".join([f"{header},mmsi,lat,lon", *(f"{row},200000001,54.5,7.25" for row in rows)]))
        is_nav = request.param == "nav"
        events = navigated(path, None, **source) if is_nav else list(read_log(Log(source=str(path), **source)))
        return [each.time - NOON for each in only(Pose if is_nav else VesselReport, events)], dict(reasons(events))

    return read


@pytest.mark.parametrize(
    ("header", "row", "source"),
    [
        ("time,timezone", "2026-06-01 14:00:00,Europe/Berlin", {}),
        ("time,Time Zone", "2026-06-01 14:00:00,CEST", {}),
        ("time,tz", "2026-06-01T09:00:00,-0300", {}),
        ("time,tz", "20260601090000,UTC-3", {}),
        ("timestamp,tz", "46174.625,(UTC+03:00) Nairobi", {}),
        ("date,time,utc_offset", "2026-06-01,17:30:00,5.5", {}),
        ("Time (local),utc_offset", "2026-06-01 08:30:00,-03:30", {}),
        ("time,Time Zone (UTC)", "2026-06-01 14:00:00,+2", {}),
        ("time,zone", "2026-06-01 14:00:00,CEST", {}),
        ("time,zone", "2026-06-01 12:00:00,32", {}),
        ("# Time zone: UTC+2\ntime", "2026-06-01 14:00:00", {}),
        ("All times are in CEST\ntime", "2026-06-01 14:00:00", {"clock_offset_s": -7200}),
        ("date,time,AM/PM,tz", "2026-06-01,2:00:00,PM,CEST", {}),
        ("time,AM/PM,tz", "2026-06-01 14:00:00,PM,CEST", {}),
        ("time,utc_offset_min", "2026-06-01 14:00:00,120", {}),
        ("time,timezoneOffset", "2026-06-01 14:00:00,-120", {"units": {"time_zone": "-min"}}),
        ("time,Zeitzone", "2026-06-01 14:00:00,MESZ", {"columns": {"time_zone": "Zeitzone"}}),
        ("time,tz", "2026-06-01 14:00:00,+02:00", {"clock_offset_s": -7200}),
        ("time,tz", "2026-06-01 12:00:00,CST", {"columns": {"time_zone": ""}}),
        ("time,tz", "2026-06-01T12:00:00Z,CEST", {}),
        ("time,tz", f"{NOON:.0f},CEST", {}),
        ("time,tz", "2026-06-01 12:00:00,", {}),
        ("time_utc,tz", "2026-06-01 12:00:00,CEST", {}),
        ("time,local_time,tz", "2026-06-01 12:00:00,14:00:00,CEST", {}),
    ],
)
def test_a_zone_in_its_own_column_is_applied_once_and_only_to_local_time(read, header, row, source):
    assert read(header, row, **source) == ([0], {})


@pytest.mark.parametrize("zone", ["CST", "120", "Mars/Olympus", "0.123"])
def test_a_zone_in_doubt_is_refused_with_the_settings(read, zone):
    with pytest.raises(InputError, match=f'line 2: "{zone}" names more than one time zone.*time_zone'):
        read("time,tz", f"2026-06-01 14:00:00,{zone}")


def test_summer_time_ends_and_its_repeated_hour_is_left_out(read):
    (before, after), faults = read("time,tz", *(f"2026-10-25 0{hour}:30:00,Europe/Berlin" for hour in (1, 2, 3)))
    assert (after - before, faults) == (3 * 3600, {"bad_time": 1})


def test_an_empty_cell_has_the_zone_above_it(read):
    assert read("time,tz", "2026-06-01 14:00:00,CEST", "2026-06-01 14:00:10,") == ([0, 10], {})
