import math

import numpy as np
import pytest
from geographiclib.geodesic import Geodesic

from feeds.making import NOON, navigated, only, reasons, written
from halocline.errors import InputError
from halocline.events import Pose
from halocline.feeds.navigation import text
from halocline.feeds.variation import model_variation_deg

T = f"{NOON:.0f}"


@pytest.fixture
def table(tmp_path):
    def table(*lines, platform=None, **source):
        (tmp_path / "track.csv").write_text("\n".join(lines), encoding="utf-8")
        return navigated(tmp_path / "track.csv", platform, **source)

    return table


SAME = {
    "plain": ("time,lat,lon,depth,heading,pitch,roll", "2026-06-01T12:00:00Z,54.5,-7.25,30,90,-25,5"),
    "dbdreader": ("unix_s,depth_m,lat,lon,heading_rad,pitch_rad,roll_rad", f"{T},30,54.5,-7.25,1.5708,-.43633,.08727"),
    "ERDDAP": (
        "time,latitude,longitude,depth,heading,pitch,roll",
        "UTC,degrees_north,degrees_east,m,rad,rad,rad",
        "2026-06-01T12:00:00Z,54.5,352.75,30,1.5708,-0.43633,0.08727",
    ),
    "a spreadsheet": (
        "Dive 7: time and latitude and longitude",
        "Time;Lat;Lon;Depth (m);Heading (°);Pitch (°);Roll (°)",
        "01.06.2026 12:00:00;54,5;-7,25;-30;90;-25;5",
    ),
    "seconds since 1900": (
        "time,lat,lon,depth,heading,pitch,roll,speed",
        "",
        "seconds\u00a0since 1900-01-01,degrees_north,degrees_east,m,degrees,degrees,degrees,m s-1",
        "3989304000,54.5,-7.25,30,90,-25,5,1",
    ),
    "days since 1950": ("time (days since 1950-01-01),lat,lon,depth,hdg,pitch,roll", "27910.5,54.5,-7.25,30,90,-25,5"),
    "a zone in the header": ("Time (UTC+2),lat,lon,depth,hdg,pitch,roll", "2026-06-01 14:00:00,54.5,-7.25,30,90,-25,5"),
    "a zone in both": ("time_cest,lat,lon,depth,hdg,pitch,roll", "2026-06-01 14:00:00+02:00,54.5,-7.25,30,90,-25,5"),
    "the order of the date in the header": (
        "Date (dd/mm/yyyy),Time,lat,lon,depth,hdg,pitch,roll",
        "01/06/2026,12:00:00,54.5,-7.25,30,90,-25,5",
    ),
    "other units": (
        "time,lat_rad,lon_rad,Depth [ft],Heading (0.1 deg),pitch,roll",
        f"{T},0.951204442,-0.126536371,98.4252,900,-25,5",
    ),
    "degrees west": ("time,Lat (°N),Lon (°W),depth_cm,hdg,pitch,roll", f"{T},54.5,7.25,3000,90,-25,5"),
    "sexagesimal": ("time,lat,lon,depth,hdg,pitch,roll", f"{T},54°30.0'N,007 15 00 W,30,90,-25,5"),
    "hemispheres apart": ("time,lat (ddmm.mm),N/S,lon,E/W,depth,hdg,pitch,roll", f"{T},5430,N,715,W,30,90,-25,5"),
    "units after hyphens": (
        "m_present_time-timestamp,m_lat-lat,m_lon-lon,m_depth-m,heading-deg,m_pitch-rad,roll",
        f"{T},5430,-715,30,90,-0.43633,5",
    ),
    "ROS": ("%time,field.latitude,field.longitude,depth,hdg,pitch,roll", f"{T}000000000,54.5,-7.25,30,90,-25,5"),
    "spaces": ("# time lat lon depth (m) heading pitch roll", f"{T}  54.5 -7.25   30 90 -25 5"),
    "a yaw from east": ("time,lat,lon,depth,yaw (deg ENU),pitch,roll", f"{T},54.5,-7.25,30,0,-25,5"),
    "a variation column": ("time,lat,lon,depth,hdm,mag_var,pitch,roll", f"{T},54.5,-7.25,30,93,3W,-25,5"),
    "remarks beside the units": (
        "time,Lat (+N/-S),Lon (DDD.dddd),Depth (m below surface),Heading (deg from north),pitch (deg nose up),roll",
        f"{T},54.5,-7.25,30,90,-25,5",
    ),
    "other senses": (
        "time;lat (dec. deg.);lon (EPSG:4326);depth (msw);heading (gyro);pitch (deg, positive down);roll (port down)",
        f"{T};54.5;-7.25;30;90;25;-5",
    ),
    "hemispheres under no name": ("time,lat,,lon,,depth,hdg,pitch,roll", f"{T},54.5,N,7.25,W,30,90,-25,5"),
    "minutes apart": ("time,lat_deg,lat_min,lon_deg,lon_min,depth,hdg,pitch,roll", f"{T},54,30,-7,15,30,90,-25,5"),
    "a navigator's log": ("time,lat,lon,vehicle_depth,heading_cdeg,pitch,roll", f"{T},54-30.0N,7W15.0,30,9000,-25,5"),
    "an Iver": (
        "Latitude;Longitude;Time;Date;GPS True Heading;C True Heading;Pitch Angle;Roll Angle;DFS Depth (m)",
        "54.5;-7.25;12:00:00.00;2026-06-01;0;90;-25;5;30",
    ),
    "a zone beside the date": (
        "Date (UTC+2),Time,lat,lon,depth,hdg,pitch,roll",
        "2026-06-01,14:00:00,54.5,-7.25,30,90,-25,5",
    ),
    "two clocks": (
        "Time (local),Time (UTC),lat,lon,depth,hdg,pitch,roll",
        "2026-06-01 14:00:00,2026-06-01 12:00:00,54.5,-7.25,30,90,-25,5",
    ),
    "mils": ("time,lat,lon,depth,heading (mil),pitch,roll", f"{T},54.5,-7.25,30,1600,-25,5"),
    "units in columns": (
        "time,lat,lon,depth,depth_unit,heading,heading_ref,variation,pitch,roll",
        f"{T},54.5,-7.25,98.4252,ft,93,M,-3,-25,5",
    ),
    "a heading to steer for": ("time,lat,lon,depth,heading,heading_ref,pitch,roll", f"{T},54.5,-7.25,30,90,95.0,-25,5"),
    "torques": ("time,lat,lon,depth,hdg,pitch,roll,tx,ty,tz", "2026-06-01 12:00:00,54.5,-7.25,30,90,-25,5,0,0,1.0"),
    "leap seconds": ("time,utc_offset,lat,lon,depth,hdg,pitch,roll", "2026-06-01 12:00:00,18,54.5,-7.25,30,90,-25,5"),
    "Zulu": ("time,timezone,lat,lon,depth,hdg,pitch,roll", "2026-06-01 12:00:00,Zulu,54.5,-7.25,30,90,-25,5"),
    "a title that names no zone": (
        "Dive 7, sometimes WEST of the buoy",
        "time,lat,lon,depth,hdg,pitch,roll",
        "2026-06-01 12:00:00,54.5,-7.25,30,90,-25,5",
    ),
    "an epoch under a title": (
        "Time zone: UTC",
        "time (s from 2000),lat,lon,depth,hdg,pitch,roll",
        "833630400,54.5,-7.25,30,90,-25,5",
    ),
    "seconds from 2000": ("time (s from 2000-01-01),lat,lon,depth,hdg,pitch,roll", "833630400,54.5,-7.25,30,90,-25,5"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_track_in_any_spelling_gives_the_same_pose(table, form):
    [pose] = table(*SAME[form])
    assert (pose.time, pose.lat, pose.lon) == pytest.approx((NOON, 54.5, -7.25), abs=1e-6, rel=0)
    assert (pose.depth_m, pose.heading_deg, pose.pitch_deg, pose.roll_deg) == pytest.approx((30, 90, -25, 5), abs=0.01)


def test_any_table_can_be_mapped(table):
    columns = {"time": "Zeit", "lat": "Breite", "lon": "Länge", "depth": "Druck", "pitch": "Nick", "heading": ""}
    units = {"time": "min since 2026-06-01 11:00", "lat": "1e-7 deg", "depth": "dbar", "pitch": "-rad"}
    [pose] = table(
        "Zeit,Breite,Länge,Druck,Nick,heading", "60,545000000,72500000,100,0.5,7", columns=columns, units=units
    )
    assert (pose.time, pose.lat, pose.lon, pose.heading_deg) == (NOON, pytest.approx(54.5), pytest.approx(7.25), None)
    assert (pose.depth_m, pose.pitch_deg) == pytest.approx((99.3, -28.65), rel=0.005)  # UNESCO gives 99.1 m at 54°


@pytest.mark.parametrize(
    ("lines", "source", "setting"),
    [
        (("time,Breite,Länge,depth", f"{T},54,7,5"), {}, "columns = { lat ="),
        (("time,lat,lon", f"{T},54,7"), {"columns": {"depth": "Tiefe"}}, 'no column "Tiefe"'),
        (("time,lat,lon", f"{T},0.9473,0.1298"), {}, "could be radians.*units = { lat ="),
        (("time,lat,lon", f"{T},5416.8,726.4"), {}, 'lat = "ddmm"'),
        (("time,lat,lon", f"{T},542800000,74400000"), {}, 'lat = "1e-7 deg"'),
        (("time,lat,lon,heading", f"{T},54,7,1.5708"), {}, "heading_rad or heading_deg"),
        (("time,lat,lon,heading", f"{T},54,7,900", f"{T},54,7,905"), {}, 'heading = "0.1 deg"'),
        (("time,lat,lon,pitch_rad", f"{T},54,7,25", f"{T},54,7,26"), {}, 'pitch = "deg"'),
        (("time,lat,lon,Depth (Faden)", f"{T},54,7,5"), {}, "units = { depth ="),
        (("time,lat,lon,pitch (%)", f"{T},54,7,5"), {}, "units = { pitch ="),
        (("time,lat,lon", "3989304000,54,7"), {}, "seconds since 1900"),
        (("time (GPS seconds),lat,lon", "1464350418,54,7"), {}, "units = { time ="),
        (("time,lat,lon", f"{T},-130.5,48.9"), {}, 'swapped.*lat = "lon", lon = "lat"'),
        (("time,glider,lat,lon", f"{T},ru29,54,7", f"{T},ru30,54.02,7"), {}, "ru29, ru30.*`id`"),
        (("time,lat,lon", "12.5,54,7"), {}, "units = { time ="),
        (("Time (local),lat,lon", "2026-06-01 14:00:00,54,7"), {}, 'time = "UTC\\+2"'),
        (("time,mmsi,lat,lon", f"{T},1,54,7", f"{T},2,54,7"), {}, "own `mmsi`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_nothing_settles_is_refused_by_the_name_of_its_setting(table, lines, source, setting):
    with pytest.raises(InputError, match=setting):
        table(*lines, **source)


@pytest.mark.parametrize(
    ("column", "variation_deg", "heading_deg"),
    [
        ("heading", None, 90),
        ("heading", 3, 93),
        ("Heading (true)", 3, 90),
        ("Heading (°T)", 3, 90),
        ("Heading (magnetic)", 3, 93),
        ("Heading (°M)", None, 105),  # the chart of Seattle has 15° east
        ("Heading (M)", None, 105),
        ("heading_mag_deg", None, 105),
    ],
)
def test_a_heading_is_made_true(table, column, variation_deg, heading_deg):
    [pose] = table(f"time,lat,lon,{column}", f"{T},47.62,-122.35,90", platform={"variation_deg": variation_deg})
    assert pose.heading_deg == pytest.approx(heading_deg, abs=0.3)


@pytest.mark.parametrize(("year", "lat", "lon", "variation_deg"), [(2025, 80, 0, 1.28), (2020, -80, -120, 69.36)])
def test_variation_agrees_with_the_test_values_that_noaa_publishes(year, lat, lon, variation_deg):
    assert model_variation_deg(lat, lon, (year - 1970) * 365.25 * 86_400) == pytest.approx(variation_deg, abs=0.01)


def test_a_magnetic_heading_with_no_position_needs_a_variation(table):
    assert reasons(table("time,hdm", f"{T},90")) == {"no_variation": 1}


def test_a_degree_sign_saved_on_windows_still_marks_a_heading_magnetic(tmp_path):
    (tmp_path / "track.csv").write_text(f"time,Lat (°),Lon,Heading (°M)\n{T},47°37.2'N,-122.35,90", encoding="cp1252")
    [pose] = navigated(tmp_path / "track.csv")
    assert (pose.lat, pose.heading_deg) == (pytest.approx(47.62), pytest.approx(105, abs=0.3))


@pytest.mark.parametrize("fill", ["999,999", "-99,-999", "888,888"])
def test_fill_values_may_outnumber_the_fixes(table, fill):
    events = table("time,lat,lon", f"{T},54.5,7.25", f"{NOON + 1},{fill}", f"{NOON + 2},{fill}")
    assert [(pose.lat, pose.lon) for pose in events] == [(54.5, 7.25)]


def test_under_water_a_track_may_hold_attitude_alone(table):
    [pose] = table("time,lat,lon,heading", f"{T},NaN,,90")
    assert (pose.lat, pose.heading_deg) == (None, 90)


def test_fill_values_and_a_zero_before_the_first_fix_are_unknown(table):
    cells = ["0,0,-9999,511", "54.28,7.44,5,90", "-999.0,-999.0,9.97e36,-999", "696969,696969,5,90", "54.28,7.44,5,90"]
    events = table("m_present_time,m_lat,m_lon,m_depth,hdg", *(f"{NOON + at},{row}" for at, row in enumerate(cells)))
    assert [(pose.lat, pose.depth_m) for pose in only(Pose, events)] == [(54.28, 5), (None, 5), (54.28, 5)]


def test_a_slocums_first_fix_may_come_late(table):
    rows = [f"{NOON + 4 * at},{'NaN,NaN' if at < 1100 else '5416.8,726.4'},5" for at in range(1110)]
    poses = table("m_present_time,m_gps_lat,m_gps_lon,m_depth", *rows)
    assert [(pose.lat, pose.lon) for pose in poses[1099:]] == [(None, None), *[pytest.approx((54.28, 7.44))] * 10]


def test_a_slocum_has_a_fix_only_where_its_gps_columns_are_new(table):
    gps = ["5430.0,-715.0", "5430.0,-715.0", "69696969,69696969", "NaN,NaN", "5436.0,-715.0"]
    rows = [f"{NOON + 600 * at},{fix},5433.0,-715.0" for at, fix in enumerate(gps)]
    poses = table("m_present_time,m_gps_lat,m_gps_lon,m_lat,m_lon", *rows)
    assert [pose.dead_reckoned for pose in poses] == [False, True, True, True, False]
    assert [pose.lat for pose in poses] == pytest.approx([54.5, 54.55, 54.55, 54.55, 54.6])


def test_dbd2asc_text_is_read_however_many_files_it_merged(table):
    tags = ["dbd_label: DBD_ASC(dinkum_binary_data_ascii)file", *(f"segment_filename_{n}: a-{n}" for n in range(200))]
    labels = ["m_present_time m_lat m_lon m_heading m_pitch m_depth ", "timestamp lat lon rad rad m ", "8 8 8 4 4 4 "]
    [pose] = table(*tags, *labels, f"{T}.5 5416.8 726.4 1.5708 -0.4538 5 ", platform={"variation_deg": 3})
    assert (pose.lat, pose.lon, pose.heading_deg, pose.pitch_deg) == pytest.approx((54.28, 7.44, 93, -26), abs=1e-3)


def seaexplorer(declination):
    places = ["0.000;0.000", "5416.800;726.400", "5416.800;726.400"]
    rows = [f"01/06/2026 12:00:{10 * at:02};116;100.5;{declination};10;1;0.4;{each};" for at, each in enumerate(places)]
    return "Timestamp;NavState;Heading;Declination;Pitch;Roll;Depth;Lat;Lon;", *rows


def test_a_seaexplorer_writes_the_day_first_and_repeats_its_last_fix(table):
    poses = table(*seaexplorer(3))
    assert [(pose.time - NOON, pose.dead_reckoned) for pose in poses] == [(0, False), (10, False), (20, True)]
    assert [(pose.lat, pose.lon) for pose in poses] == [(None, None), *[pytest.approx((54.28, 7.44))] * 2]


def test_a_column_may_flag_dead_reckoning(table):
    poses = table("time,lat,lon,DeadReckoning", f"{T},54,7,0", f"{T},54,7,1")
    assert [pose.dead_reckoned for pose in poses] == [False, True]


def test_a_seaexplorers_heading_gets_its_variation_once(table):
    assert table(*seaexplorer(3))[1].heading_deg == 100.5
    assert table(*seaexplorer(3), platform={"variation_deg": 4})[1].heading_deg == 101.5
    assert table(*seaexplorer(0))[1].heading_deg == pytest.approx(104, abs=0.6)


def test_a_profiles_precise_time_goes_with_its_precise_position(table):
    rows = [f"2026-06-01T12:30:00Z,54.285,7.44,5,{written(NOON + 120 * n)},{54.28 + n / 3000},7.44" for n in range(3)]
    poses = table("time,latitude,longitude,depth,precise_time,precise_lat,precise_lon", *rows)
    assert [(pose.time - NOON, round(pose.lat, 5)) for pose in poses] == [(0, 54.28), (120, 54.28033), (240, 54.28067)]
    poses = table("time,latitude,longitude,depth,precise_time,u,v", *rows)
    assert [pose.lat for pose in poses] == [None, 54.285, None]


def test_lsts_gives_radians_and_an_offset_from_an_origin_for_each_vehicle(table):
    header = "timestamp (seconds since 01/01/1970), system, entity , lat (rad), lon (rad), height (m), x (m), y (m), "
    header += "z (m), phi (rad), theta (rad), psi (rad), depth (m)"
    row = f"{T}, alpha, Navigation, 0.94736472, 0.12985250, 0, 300, -120, 5, 0.02, -0.1, -1.571, 5.0"
    [pose] = table(header, row, row.replace("alpha", "bravo"), platform={"variation_deg": 3})
    line = Geodesic.WGS84.Inverse(54.28, 7.44, pose.lat, pose.lon)
    assert (line["s12"], line["azi1"]) == pytest.approx((math.hypot(300, 120), -21.8), abs=0.1)
    assert (pose.heading_deg, pose.pitch_deg, pose.roll_deg) == pytest.approx((270, -5.7, 1.1), abs=0.05)


def test_a_long_table_is_read_in_blocks_and_a_bad_row_costs_only_itself(table, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_ROWS", 4)
    events = table("time,lat,lon", *(f"{NOON + at},{'north' if at == 5 else 54},7" for at in range(10)))
    assert [pose.time - NOON for pose in only(Pose, events)] == [0, 1, 2, 3, 4, 6, 7, 8, 9]
    assert reasons(events) == {"malformed": 1}


def survey(speed_m_s=1.0, current_m_s=0.0, heading=lambda deg: deg, pitch=lambda deg: deg):
    """A glider that flies a square of ten-minute legs, and dives or climbs on each."""
    seconds = np.arange(0, 2400, 10)
    heading_deg = 20 + 90 * (seconds // 600)
    pitch_deg = np.where(seconds // 600 % 2, 26, -26)
    step_m = np.cumsum(10 * (speed_m_s * np.exp(1j * np.radians(heading_deg)) + current_m_s))
    depth_m = -np.cumsum(2 * np.sign(pitch_deg))
    place = (54 + step_m.real / 111_300, 7 + step_m.imag / 65_570)
    rows = np.column_stack([NOON + seconds, *place, depth_m, heading(heading_deg) % 360, pitch(pitch_deg)])
    return ["time,lat,lon,depth,heading,pitch", *(",".join(map(str, row)) for row in rows)]


@pytest.mark.parametrize(
    ("flight", "doubts"),
    [
        ({}, []),
        ({"speed_m_s": 0.3, "current_m_s": 0.8}, []),
        ({"speed_m_s": 100}, ["too_fast"]),
        ({"heading": lambda deg: 90 - deg}, ["heading_off_track"]),
        ({"heading": lambda deg: deg + 180}, ["heading_off_track"]),
        ({"pitch": np.negative}, ["doubtful_pitch"]),
        ({"pitch": np.radians}, ["doubtful_pitch"]),
    ],
    ids=["right", "in a current", "too fast", "from east", "astern", "nose down", "radians"],
)
def test_a_track_is_checked_against_physics(table, flight, doubts):
    assert list(reasons(table(*survey(**flight)))) == doubts


@pytest.mark.parametrize("wild", [0, 2, 4])
def test_one_wild_position_is_left_out(table, wild):
    events = table("time,lat,lon", *(f"{NOON + at},{45 if at == wild else 54},7" for at in range(5)))
    assert ([pose.lat for pose in only(Pose, events)], reasons(events)) == ([54] * 4, {"position_jump": 1})


def test_a_track_that_jumps_for_good_is_kept_and_named(table):
    events = table("time,lat,lon", *(f"{NOON + 60 * at},{54 + at // 3},7" for at in range(6)))
    assert (len(only(Pose, events)), reasons(events)) == (6, {"position_jump": 1})


def test_crossing_the_date_line_is_no_jump(table):
    assert not reasons(table("time,lat,lon", *(f"{NOON + 10 * at},-17,{179.9998 + at / 1e4}" for at in range(6))))
