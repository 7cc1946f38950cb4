from dataclasses import replace

import pytest

from halocline.config import Log, PlatformConfig
from halocline.errors import InputError
from halocline.events import Pose
from halocline.feeds.logs.reader import read_log

TIME = 1655683204.0  # 2022-06-20T00:00:04Z


@pytest.fixture
def table(tmp_path):
    def table(content, platform=None, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        owner = None if platform is None else PlatformConfig(id="alpha", **platform)
        return [replace(event, source="") for event in read_log(Log(source=str(path), **options), owner)]

    return table


@pytest.mark.parametrize(
    "text",
    [
        "time,lat,lon,depth,heading,pitch,roll\n2022-06-20T00:00:04Z,54.5,-7.25,30,90,-25,5",
        "unix_s,depth_m,lat,lon,heading_rad,pitch_rad,roll_rad\n1655683204.0,30,54.5,-7.25,1.5708,-0.43633,0.08727",
        "m_present_time,m_depth,m_lat,m_lon,m_heading,m_pitch,m_roll\n1655683204,30,5430.0,-715.0,1.5359,-0.43633,0.08727",
        "time,latitude,longitude,depth,heading,pitch,roll\nUTC,degrees_north,degrees_east,m,rad,rad,rad\n"
        "2022-06-20T00:00:04Z,54.5,352.75,30,1.5708,-0.43633,0.08727",
        "Time;Lat;Lon;Depth (m);Heading (°);Pitch (°);Roll (°)\n20.06.2022 00:00:04;54,5;-7,25;-30;90;-25;5",
    ],
    ids=["plain", "dbdreader", "Slocum", "ERDDAP", "spreadsheet"],
)
def test_a_track_as_gliders_export_it(table, text):
    [pose] = table(text, {"variation_deg": 2})
    assert (pose.time, pose.lat, pose.lon, pose.depth_m) == (TIME, 54.5, -7.25, 30)
    assert (pose.heading_deg, pose.pitch_deg, pose.roll_deg) == pytest.approx((90, -25, 5), abs=0.01)


def test_a_slocum_has_a_fix_only_where_its_gps_columns_are_new(table):
    gps = ["5430.0,-715.0", "5430.0,-715.0", "69696969,69696969", "NaN,NaN", "5436.0,-715.0"]
    rows = [f"{TIME + second},{fix},5433.0,-715.0" for second, fix in enumerate(gps)]
    poses = table("\n".join(["m_present_time,m_gps_lat,m_gps_lon,m_lat,m_lon", *rows]), {})
    assert [pose.dead_reckoned for pose in poses] == [False, True, True, True, False]
    assert [pose.lat for pose in poses] == pytest.approx([54.5, 54.55, 54.55, 54.55, 54.6])


def test_under_water_a_track_may_hold_attitude_alone(table):
    assert table("time,lat,lon,heading\n1655683204,NaN,,90", {}) == [Pose(time=TIME, platform="alpha", heading_deg=90)]


def test_headings_that_could_be_radians_are_not_guessed_at(table):
    rows = "".join(f"{TIME + second},54,7,{second / 10}\n" for second in range(60))
    with pytest.raises(InputError, match="heading_rad or heading_deg"):
        table("time,lat,lon,heading\n" + rows, {})
