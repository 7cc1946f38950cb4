"""Navigation that is no table of text, against each format's own library."""

import gzip
import json
import locale
import struct
import warnings
from datetime import UTC, datetime
from pathlib import Path

import lz4.block
import numpy as np
import pytest

from feeds.making import NOON, configure, navigated, noise, only, record, rmc, run, sentence
from halocline.cli import check, nav
from halocline.errors import InputError
from halocline.events import Pose

with warnings.catch_warnings(action="ignore"):  # NumPy silences this one itself: "numpy.ndarray size changed"
    import netCDF4

SINCE_1970 = "seconds since 1970-01-01T00:00:00Z"
TRUE = {"variation_deg": 0}


@pytest.fixture
def dbdreader(tmp_path, monkeypatch):
    """Importing it sets the locale, and makes a folder at home."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(locale, "setlocale", lambda *_: None)
    return pytest.importorskip("dbdreader")


def column(poses, name):
    return np.array([getattr(pose, name) for pose in poses], float)


SENSORS = [("m_present_time", "timestamp", "d"), ("m_lat", "lat", "d"), ("m_lon", "lon", "d"), ("m_fin", "rad", "f")]
SENSORS += [("m_gps_status", "enum", "b"), ("m_heading", "rad", "f")]
CYCLES = [  # None is not measured, and ... is as before
    (NOON, 100.0, 100.0, 0, 0, 3),
    (NOON + 4, 5416.8, -726.4, 0.1, 2, 1.5),
    (NOON + 8, None, None, 0.2, None, ...),
    (NOON + 12, ..., ..., None, 1, None),
]
LISTED = "".join(
    f"s: T {n} {n} {struct.calcsize(code)} {name} {unit}\n" for n, (name, unit, code) in enumerate(SENSORS)
)


def slocum(order=">", factored=0, extension="sbd", cycles=CYCLES):
    tags = {"dbd_label": "DBD(dinkum_binary_data)file", "encoding_ver": 5, "num_ascii_tags": 9}
    tags |= {"filename_extension": extension, "total_num_sensors": 6, "sensors_per_cycle": 6}
    tags |= {"state_bytes_per_cycle": 2, "sensor_list_crc": "0A1B2C3D", "sensor_list_factored": factored}
    data = ("".join(f"{key}:    {value}\n" for key, value in tags.items()) + ("" if factored else LISTED)).encode()
    data += b"sa" + struct.pack(order + "hfd", 0x1234, 123.456, 123456789.12345)
    for cycle in cycles:
        states = "".join("00" if value is None else "01" if value is ... else "10" for value in cycle)
        new = [(code, value) for (*_, code), value in zip(SENSORS, cycle, strict=True) if value not in (None, ...)]
        data += b"d" + int(states + "0000", 2).to_bytes(2) + b"".join(struct.pack(order + c, v) for c, v in new)
    return data + b"X"


def packed(data):
    block = lz4.block.compress(data, store_size=False)
    return len(block).to_bytes(2) + block


def assert_agrees(poses, dbd):
    for sensor, name in (("m_lat", "lat"), ("m_lon", "lon"), ("m_heading", "heading_deg")):
        time, values = dbd.get(sensor)
        found = {pose.time: getattr(pose, name) for pose in poses if pose.dead_reckoned or name == "heading_deg"}
        found = found or {pose.time: getattr(pose, name) for pose in poses}
        wanted = dict(zip(time, np.degrees(values) if name == "heading_deg" else values, strict=True))
        found = {time: value for time, value in found.items() if value is not None}
        assert len(found) > 0.9 * len(wanted) > 0  # the rest have a fix in their place
        assert found == pytest.approx({time: wanted[time] for time in found})


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.sbd", slocum()), ("a.dbd", slocum("<")), ("a.scd", packed(slocum()))],
    ids=["big-endian", "little-endian", "LZ4"],
)
def test_a_slocums_binary_file_agrees_with_dbdreader(tmp_path, dbdreader, name, data):
    (tmp_path / name).write_bytes(data)
    poses = navigated(tmp_path / name, TRUE)
    assert [pose.lat for pose in poses] == [pytest.approx(54.28), None, pytest.approx(54.28)]
    assert_agrees(poses, dbdreader.DBD(str(tmp_path / name), cacheDir=str(tmp_path)))


def test_a_real_slocum_file_that_dbdreader_ships_agrees_with_it(tmp_path, dbdreader):
    path = Path(dbdreader.EXAMPLE_DATA_PATH, "ammonite-2008-028-01-000.mbd")
    assert_agrees(navigated(path, TRUE), dbdreader.DBD(str(path), cacheDir=str(tmp_path)))


@pytest.mark.parametrize(
    ("name", "data"),
    [("cache/0A1B2C3D.CAC", LISTED.encode()), ("0a1b2c3d.ccc", packed(LISTED.encode())), ("first.sbd", slocum())],
    ids=["cache", "packed cache", "the mission's first file"],
)
def test_a_slocums_list_of_sensors_is_found_or_named(tmp_path, name, data):
    (tmp_path / "cache").mkdir()
    (tmp_path / "a.sbd").write_bytes(slocum(factored=1))
    with pytest.raises(InputError, match=r"0a1b2c3d\.cac"):
        navigated(tmp_path / "a.sbd")
    (tmp_path / name).write_bytes(data)
    assert len(navigated(tmp_path / "a.sbd")) == 3


def test_a_slocums_folder_is_read_without_its_science_and_a_short_file_borrows_its_place(tmp_path):
    files = {"1.sbd": slocum(), "1.tbd": slocum(extension="tbd"), "0a1b2c3d.cac": LISTED.encode()}
    files["2.sbd"] = slocum(factored=1, cycles=[CYCLES[0], (NOON + 60, None, None, None, None, 1.5)])
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    poses = navigated(tmp_path)
    assert len(poses) == 4
    assert poses[-1].heading_deg == poses[0].heading_deg != np.degrees(1.5)


def test_a_slocum_file_cut_anywhere_gives_its_whole_cycles_or_a_message(tmp_path):
    counts = []
    for size in range(30, len(slocum()), 5):
        (tmp_path / "a.sbd").write_bytes(slocum()[:size])
        try:
            counts.append(len(only(Pose, navigated(tmp_path / "a.sbd", TRUE))))
        except InputError as error:
            counts.append(0 if "Slocum" in str(error) else None)
    assert counts == sorted(counts)
    assert {0, 1, 2} <= set(counts)


def netcdf(path, variables, form="NETCDF4"):
    """Each variable is its dimension, its values and its attributes."""
    with netCDF4.Dataset(path, "w", format=form) as dataset:
        for name, (dimension, values, attributes) in variables.items():
            if dimension and dimension not in dataset.dimensions:
                dataset.createDimension(dimension, len(values))
            variable = dataset.createVariable(name, "f8", (dimension,) if dimension else (), fill_value=-1.0)
            variable.setncatts(attributes)
            variable[...] = values
    return path


def along(dimension, **variables):
    return {name: (dimension, np.full(2, values), {"units": unit}) for name, (values, unit) in variables.items()}


TIMES = (NOON + np.arange(2), SINCE_1970)
NETCDF = {
    "IOOS": along("time", time=TIMES, lat=(54.5, "degrees_north"), lon=(7.25, "degrees_east"), depth=(30, "m"))
    | along("time", heading=(93, "degrees"))
    | {"profile_lat": (None, 55, {"standard_name": "latitude"}), "lat_uv": (None, 56, {"standard_name": "latitude"})},
    "OG1": along("N", TIME=((0, 1e9), "nanoseconds since 2026-06-01 12:00"), LATITUDE=(54.5, ""), LONGITUDE=(7.25, ""))
    | along("N", LATITUDE_GPS=(-1, ""), LONGITUDE_GPS=(-1, ""), PRES=(30.16, "decibar"), GLIDER_HEADING=(93, "deg")),
    "Seaglider": along("sg_data_point", time=TIMES, eng_head=(90, "degrees"), eng_depth=(3000, "cm"))
    | along("ctd_data_point", ctd_time=TIMES, latitude=(54.5, ""), longitude=(7.25, ""))
    | {"magnetic_variation": (None, 3, {})},
    "pyglider's Slocum": along("time", time=TIMES, latitude=(54.5, ""), longitude=(7.25, ""), depth=(30, "m"))
    | {"heading": ("time", [1.56, 1.56], {"units": "rad", "source": "m_heading"})},
    "standard names": along("obs", JULD=((27910.5, 27910.50001), "days since 1950-01-01"), lon=(7.25, ""))
    | along("obs", depth=(30, "m"))
    | {"lat": (None, 54.5, {}), "PSI": ("obs", [93, 93], {"standard_name": "platform_orientation"})},
}
NETCDF["standard names"]["JULD"][2]["standard_name"] = "time"


@pytest.mark.parametrize("kind", NETCDF)
def test_netcdf_is_read_by_its_names_and_units(tmp_path, kind):
    poses = navigated(netcdf(tmp_path / "track.nc", NETCDF[kind]))
    first = [pose for pose in poses if pose.time == NOON]
    found = [np.nanmean(column(first, name)) for name in ("lat", "lon", "depth_m")]
    assert found == pytest.approx([54.5, 7.25, 30], abs=0.01)
    assert np.nanmean(column(first, "heading_deg")) == pytest.approx(93, abs=0.3)


def described(tmp_path, name, values, **attributes):
    return navigated(netcdf(tmp_path / "a.nc", NETCDF["IOOS"] | {name: ("time", np.full(2, values), attributes)}))


@pytest.mark.parametrize(
    ("attributes", "heading_deg"),
    [
        ({"long_name": "tilt corrected magnetic heading"}, 93.4),  # the chart has 3.4° east
        ({"comment": "Magnetic. Add the declination to get the true heading"}, 93.4),
        ({"comment": "uncorrected for declination"}, 93.4),
        ({"reference": "magnetic north"}, 93.4),
        ({"comment": "m_heading, corrected for magnetic declination"}, 90),
        ({"comment": "From a magnetic compass, relative to true north"}, 90),
    ],
)
def test_a_headings_description_gives_its_north(tmp_path, attributes, heading_deg):
    pose = described(tmp_path, "heading", 90, units="degrees", **attributes)[0]
    assert pose.heading_deg == pytest.approx(heading_deg, abs=0.3)


def test_netcdf_may_count_depth_up_and_pitch_down(tmp_path):
    assert described(tmp_path, "depth", -0.5, units="m", positive="up")[0].depth_m == 0.5
    assert described(tmp_path, "tilt", 9, units="deg", standard_name="platform_pitch_fore_down")[0].pitch_deg == -9


def test_netcdf_times_are_in_the_files_own_calendar(tmp_path):
    unit = "days since 0001-01-01"
    noon = datetime.fromtimestamp(NOON, UTC).replace(tzinfo=None)
    for calendar in ("standard", "proleptic_gregorian"):
        days = netCDF4.date2num(noon, unit, calendar)
        assert described(tmp_path, "time", days, units=unit, calendar=calendar)[0].time == NOON
    with pytest.raises(InputError, match="noleap"):
        described(tmp_path, "time", days, units=unit, calendar="noleap")


def test_a_position_that_failed_a_test_which_it_names_is_left_out(tmp_path):
    flagged = along("time", qartod_location_test_flag=((1, 4), ""))
    flagged["lat"] = ("time", [54.5, 54.5], {"ancillary_variables": "platform qartod_location_test_flag"})
    assert [pose.lat for pose in navigated(netcdf(tmp_path / "a.nc", NETCDF["IOOS"] | flagged))] == [54.5, None]


def test_classic_and_packed_netcdf_is_read_without_values_that_are_flagged_bad(tmp_path):
    path = netcdf(tmp_path / "a.nc", NETCDF["IOOS"] | along("time", lat_qc=((1, 4), "")), "NETCDF3_CLASSIC")
    (tmp_path / "a.nc.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert [pose.lat for pose in navigated(tmp_path / "a.nc.gz")] == [54.5, None]


@pytest.mark.parametrize(
    ("name", "variables", "variation_deg"),
    [
        ("dfo-eva035-20190718.nc", "heading pitch roll", 0),
        ("p5420306.nc", "eng_head eng_pitchAng eng_rollAng", -25),
    ],
)
def test_real_netcdf_files_agree_with_the_netcdf_library(shared, name, variables, variation_deg):
    poses = navigated(shared / "data/nav/gliders" / name)
    fields = ("time", "lat", "lon", "depth_m", "heading_deg", "pitch_deg", "roll_deg")
    with warnings.catch_warnings(action="ignore"), netCDF4.Dataset(shared / "data/nav/gliders" / name) as dataset:
        wanted = [
            np.ma.filled(dataset[each][:], np.nan) for each in f"time latitude longitude depth {variables}".split()
        ]
    wanted[4] = (wanted[4] + variation_deg) % 360
    np.testing.assert_allclose([column(poses, field) for field in fields], wanted, rtol=1e-12)


def test_real_text_files_of_a_slocum_and_a_seaexplorer_agree_with_numpy(shared, dbdreader):
    path = shared / "data/nav/gliders/sea035.12.gli.sub.36"
    rows = np.genfromtxt(path, delimiter=";", names=True, usecols=range(1, 12))
    poses = navigated(path)
    np.testing.assert_allclose(column(poses, "lon"), dbdreader.toDec(rows["Lon"]))
    np.testing.assert_allclose(column(poses, "heading_deg"), rows["Heading"])
    path = shared / "data/nav/gliders/usf_bass_2016_252_1_10_sbd.dat"
    lines = path.read_text().splitlines()
    rows = np.genfromtxt([lines[14], *lines[17:]], names=True)
    poses = navigated(path)
    headed = rows[~np.isnan(rows["m_heading"])]
    found = [pose.heading_deg for pose in poses if pose.heading_deg is not None]
    np.testing.assert_allclose(found, np.degrees(headed["m_heading"]) - 6.9, atol=0.2)  # 7° west off Florida
    reckoned = {pose.time: pose.lat for pose in poses if pose.dead_reckoned}
    placed = rows[np.isin(rows["m_present_time"], list(reckoned)) & ~np.isnan(rows["m_lat"])]
    np.testing.assert_allclose(list(reckoned.values()), dbdreader.toDec(placed["m_lat"]))


def test_a_moos_log_gives_one_pose_for_postings_that_come_together(tmp_path):
    postings = ["0.100 NAV_LAT sim 54.28", "0.101 NAV_LONG sim 7.44", "0.101 NAV_HEADING sim 90", "0.102 LAT ais 12"]
    postings += [f"0.5 GPS_RAW gps {rmc(NOON)}", "1.1 NAV_PITCH sim -0.1", "1.1 NAV_LAT sim 54.28", "1.1 NAV_LO"]
    (tmp_path / "run.alog").write_text("\n".join(["%% LOG FILE: ./x.alog", f"%% LOGSTART {NOON}", *postings]))
    first, second = navigated(tmp_path / "run.alog")
    assert (first.time, first.lat, first.lon, first.heading_deg) == (
        pytest.approx(NOON + 0.1, abs=0.01),
        54.28,
        7.44,
        90,
    )
    assert (second.lat, second.pitch_deg) == (None, pytest.approx(-5.73, abs=0.01))


GPX = '<?xml version="1.0"?>\n<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{}</gpx>'


def test_gpx_gives_its_track_and_not_its_waypoints(tmp_path):
    point = '<{0} lat="{1}" lon="7.44"><ele>-3</ele><time>2026-06-01T14:00:0{2}+02:00</time></{0}>'
    track = "".join(point.format("trkpt", 54.28, second) for second in range(4))
    (tmp_path / "a.gpx").write_text(GPX.format(f"{point.format('wpt', 50, 0)}<trk><trkseg>{track}</trkseg></trk>"))
    found = [(pose.time - NOON, pose.lat, pose.depth_m) for pose in navigated(tmp_path / "a.gpx", clock_offset_s=1)]
    assert found == [(second + 1, 54.28, None) for second in range(4)]


REFUSED = {
    "ROS 1 bag": b"#ROSBAG V2.0\n" + rmc(NOON).encode(),
    "MCAP": b"\x89MCAP0\r\n",
    "Neptus": b"\x54\xfe\x5e\x01",
    "ulog2csv": b"ULog\x01\x12\x35",
    "MATLAB": b"MATLAB 5.0 MAT-file",
    "gpsbabel": b'<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2">',
    "gpspipe": b'{"class":"TPV","lat":54,"lon":7}',
    "Seaglider's .eng": b"%version: 66.11\n%glider: 542\n",
    "payload": b"PLD_REALTIMECLOCK;NAV_RESOURCE;NAV_LONGITUDE;NAV_LATITUDE;\n",
    "EstimatedState": b"timestamp (seconds since 01/01/1970), system, entity , lat (rad), lon (rad), z (m)\n",
    "HDF5 file that cannot be read": b"\x89HDF\r\n\x1a\n" + bytes(100),
    "GPX file that cannot be read": GPX.encode()[:-4],
    "no track with times": GPX.format('<rte><rtept lat="1" lon="2"/></rte>').encode(),
    "time warp": b"%% LOGSTART 17803152000.0\n0.1 NAV_LAT sim 54\n",
    "local grid": b"%% LOGSTART 1780315200.0\n0.1 NAV_X sim 54\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_well_known_file_that_is_not_read_is_named(tmp_path, cause):
    (tmp_path / "file").write_bytes(REFUSED[cause])
    with pytest.raises(InputError, match=cause):
        navigated(tmp_path / "file")


def test_nav_prints_a_line_for_each_pose_of_a_file_or_a_config(tmp_path):
    (tmp_path / "track.csv").write_text(f"time,lat,lon,heading\n{NOON},54.5,7.25,90")
    configure(tmp_path, 'nav = "track.csv"\nvariation_deg = 3')
    pose = {"time": "2026-06-01T12:00:00Z", "lat": 54.5, "lon": 7.25, "depth_m": None, "heading_deg": 90}
    pose |= {"pitch_deg": None, "roll_deg": None}
    assert json.loads(run(nav, tmp_path / "track.csv", "--json").stdout) == pose
    assert json.loads(run(nav, tmp_path / "mission.toml", "--json").stdout) == pose | {"heading_deg": 93}
    (tmp_path / "track.csv").write_text(f"time,lat,lon\n{NOON},5430,715")
    refused = run(nav, tmp_path)
    assert (refused.exit_code, "ddmm" in refused.stdout) == (1, True)


def test_check_lists_the_files_and_columns_that_it_used_or_left(tmp_path):
    record(tmp_path / "audio", NOON, noise(2))
    (tmp_path / "nav").mkdir()
    (tmp_path / "nav/a.csv").write_text(f"time,lat,lon,Depth (ft),heading_rad,volts\n{NOON},54.5,7.25,9,1,12")
    (tmp_path / "nav/a.tbd").write_bytes(slocum(extension="tbd"))
    (tmp_path / "nav/b.bag").write_bytes(REFUSED["ROS 1 bag"])
    (tmp_path / "compass.nmea").write_text(f"{rmc(NOON)}\n{sentence('$HEHDT,62.3,T')}\n")
    configure(tmp_path, 'audio = "audio"\nnav = ["nav", "compass.nmea"]')
    report = run(check, tmp_path).stdout
    wanted = ["Used a.csv", "depth: Depth (ft), in ft", "heading_rad, in rad, taken as true", "not used: volts"]
    wanted += ["Left a.tbd: it holds a Slocum's science", "Warning: 1 unreadable_file", "differ by 5.0°"]
    assert [line for line in wanted if line not in report] == []
