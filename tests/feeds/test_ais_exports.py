"""The same traffic, as each publisher of AIS writes it."""

import gzip
import io
import json
import struct
import tarfile
import zipfile
from dataclasses import replace
from datetime import UTC, datetime
from math import radians

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from geographiclib.geodesic import Geodesic

from feeds.making import NOON, ais, configure, noise, only, reasons, record, report, written
from halocline.cli.ais import command
from halocline.config import Log
from halocline.errors import InputError
from halocline.events import AisHeard, Fault, VesselDetails, VesselReport
from halocline.feeds.check.report import check
from halocline.feeds.logs.ais import blocks
from halocline.feeds.logs.reader import read_log
from halocline.feeds.recorded import recorded

MMSI = 200_000_001
REPORT = VesselReport(time=NOON, mmsi=MMSI, lat=54.28, lon=7.44, sog_kn=8.5, cog_deg=10.0)
GO_TIME = "2026-06-01 12:00:00.000000023 +0000 UTC"
MOTION = {"sog": 8.5, "cog": 10.0}
GPSD = {"class": "AIS", "type": 1, "mmsi": MMSI, "scaled": True, "speed": 8.5, "lon": 7.44, "lat": 54.28, "course": 10}
AISSTREAM = {
    "Message": {"PositionReport": {"Cog": 10, "Latitude": 54.28, "Longitude": 7.44, "Sog": 8.5, "Timestamp": 0}},
    "MessageType": "PositionReport",
    "MetaData": {"MMSI": MMSI, "ShipName": "   ", "latitude": 54.28, "longitude": 7.44, "time_utc": GO_TIME},
}
FEATURE = {
    "mmsi": MMSI,
    "type": "Feature",
    "geometry": {"type": "Point", "coordinates": [7.44, 54.28]},
    "properties": {**MOTION, "navStat": 0, "timestamp": 58, "timestampExternal": int(NOON * 1000)},
}
CATCHER = {"rxtime": "20260601120000", "nmea": ais(mmsi=MMSI, lat=54.28, lon=7.44, speed=8.5, course=10)}


def lines(*messages):
    return "".join(json.dumps(each) + "\n" for each in messages)


def parquet(**columns):
    pyarrow.parquet.write_table(pa.table(columns), sink := io.BytesIO())
    return sink.getvalue()


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            data = content.encode() if isinstance(content, str) else content
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "export"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [replace(event, source="") for event in read_log(Log(source=str(path), **options))]

    return read


EXPORTS = {
    "MarineTraffic": "MMSI, STATUS, SPEED, LON, LAT, COURSE, HEADING, TIMESTAMP, SHIP_ID\n"
    f"{MMSI},0,85,7.44,54.28,10,11,2026-06-01T12:00:00,11",
    "MarineTraffic's archive": f"MMSI;SPEED (KNOTSx10);LON;LAT;COURSE;TIMESTAMP UTC\n{MMSI};85;7,44;54,28;10;{NOON}",
    "its columns in knots": f"mmsi,status,speed,lon,lat,course,timestamp\n{MMSI},0,8.5,7.44,54.28,10,{NOON}",
    "Brest": "sourcemmsi,navigationalstatus,speedoverground,courseoverground,trueheading,lon,lat,t\n"
    f"{MMSI},0,8.5,10,11,7.44,54.28,{NOON:.0f}",
    "AISHub": '"MMSI","TSTAMP","LATITUDE","LONGITUDE","COG","SOG","NAVSTAT","TYPE","A","B"\n'
    f'{MMSI},"2026-06-01 12:00:00 GMT",54.28,7.44,10,8.5,0,0,0,0',
    "AISHub, as on the air": "MMSI,TSTAMP,LATITUDE,LONGITUDE,COG,SOG,NAVSTAT,TYPE,A,B\n"
    f"{MMSI},{NOON:.0f},32568000,4464000,100,85,0,0,0,0",
    "Kystverket": f"mmsi;date_time_utc;lon;lat;sog;cog;message_nr\n{MMSI};2026-06-01 12:00:00;7.44;54.28;8.5;10;3",
    "Spire": "mmsi,vessel_class,longitude,latitude,sog,cog,ts_pos_utc,dt_pos_utc,message_type\n"
    f"{MMSI},A,7.44,54.28,8.5,10,20260601120000,2026-06-01 12:00:00,1",
    "aisstream as CSV": f"MMSI,latitude,longitude,Sog,Cog,time_utc\n{MMSI},54.28,7.44,8.5,10,{GO_TIME}",
    "with the second of the fix": f"MMSI,lat,lon,Timestamp,Sog,Cog,time\n{MMSI},54.28,7.44,17,8.5,10,{GO_TIME}",
    "a GIS's CSV": f'WKT,mmsi,time,sog,cog\n"POINT (7.44 54.28)",{MMSI},2026/06/01 12:00:00+00,8.5,10',
    "with its sentences": "eta,mmsi,time,lat,lon,sog,cog,nmea\n"
    f'2026-06-03 08:00:00,{MMSI},{NOON},54.28,7.44,8.5,10,"{report()}"',
    "nanoseconds": f"mmsi,time,lat,lon,sog,cog\n{MMSI},{NOON:.0f}000000000,54.28,7.44,8.5,10",
    "a zone in the header": f"mmsi,time (UTC+2),lat,lon,sog,cog\n{MMSI},2026-06-01 14:00:00,54.28,7.44,8.5,10",
    "twelve hours": f"mmsi,time,lat,lon,sog,cog\n{MMSI},1 Jun 2026 12:00:00 PM,54.28,7.44,8.5,10",
    "Parquet": parquet(
        mmsi=[MMSI],
        base_date_time=pa.array([int(NOON)], pa.timestamp("s")).cast(pa.timestamp("ns")),
        longitude=[7.44],
        latitude=[54.28],
        sog=pa.array([8.5], pa.float32()),
        cog=[10],
    ),
    "GeoParquet": parquet(
        mmsi=[float(MMSI)],
        time=pa.array([datetime.fromtimestamp(NOON, UTC)], pa.timestamp("ms", "+02:00")),
        geometry=[struct.pack("<BIdd", 1, 1, 7.44, 54.28)],
        bbox=[{"xmin": 7.44}],
        sog=[8.5],
        cog=[10.0],
    ),
    "aisstream": lines(AISSTREAM),
    "aisstream, indented": json.dumps(AISSTREAM, indent=2),
    "gpsd with a GPS": lines({"class": "VERSION"}, {"class": "TPV", "time": written(NOON), "lat": 1, "lon": 1}, GPSD),
    "gpspipe": "2026-06-01T12:00:00Z: " + lines(GPSD),
    "gpsd, unscaled": f"{NOON}: "
    + lines(GPSD | {"scaled": False, "lat": 32_568_000, "lon": 4_464_000, "speed": 85, "course": 100}),
    "Digitraffic": json.dumps({"type": "FeatureCollection", "features": [FEATURE]}),
    "Digitraffic's MQTT": f"vessels-v2/{MMSI}/location " + lines({"time": NOON, **MOTION, "lon": 7.44, "lat": 54.28}),
    "AISHub's JSON": lines(
        [{"ERROR": False}, [{"MMSI": MMSI, "TIME": NOON, "LONGITUDE": 7.44, "LATITUDE": 54.28, "SOG": 8.5, "COG": 10}]]
    ),
    "JSON by MMSI": lines({"data": {str(MMSI): {"time": NOON, "lat": 54.28, "lon": 7.44, **MOTION}}}),
    "AIS-catcher": lines(CATCHER),
    "AIS-catcher's upload": lines({"protocol": "jsonaiscatcher", "msgs": [CATCHER]}),
    "AIS-catcher, in a list": lines({"data": [CATCHER]}),
    "AIS-catcher, indented": json.dumps([CATCHER], indent=1),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_gives_the_same_report(read, name):
    assert read(EXPORTS[name]) == [REPORT]


def test_the_type_of_message_tells_ships_from_other_stations_and_names_from_positions(read):
    events = read(
        "MMSI,Message_ID,Time,Vessel_Name,Ship_Type,Dimension_to_Bow,Dimension_to_stern,SOG,Longitude,Latitude,"
        "UTC_second\n"
        "200000001,1,20260601_120000,,,,,8.5,7.44,54.28,0\n"
        "200000001,5,20260601_120005,TEST ALPHA@@,70,90,30,,,,\n"
        "200000002,4,20260601_120006,,,,,,7.50,54.20,6\n"
        "200000003,21,20260601_120007,BUOY,,,,,7.46,54.29,61\n"
        "200000004,9,20260601_120008,,,,,95,7.40,54.30,8\n"
        "200000005,27,20260601_120009,,,,,63,7.6,54.35,\n"
        "200000006,18,20260601_120010,,,,,4,7.6,54.35,62\n"
    )
    assert only(VesselDetails, events) == [
        VesselDetails(time=NOON + 5, mmsi=MMSI, name="TEST ALPHA", ship_type=70, length_m=120)
    ]
    found = [(each.mmsi % 10, each.sog_kn, each.coarse, each.class_b) for each in only(VesselReport, events)]
    assert found == [(1, 8.5, False, False), (5, None, True, False), (6, 4, True, True)]
    assert (len(only(AisHeard, events)), reasons(events)) == (3, {})


def test_without_the_type_of_message_a_station_is_known_by_its_number_or_its_words(read):
    stations = [(972_000_001, ""), (992_111_001, ""), (111_211_501, ""), (2_111_240, ""), (MMSI, "Navigation Aid")]
    ships = [(MMSI + 1, "Buoy-Laying Vessel"), (982_111_001, "")]
    events = read("mmsi,shiptype,time,lat,lon\n" + "".join(f"{a},{b},{NOON},54,7\n" for a, b in stations + ships))
    assert [each.mmsi for each in only(VesselReport, events)] == [mmsi for mmsi, _ in ships]


def test_a_column_named_type_is_of_the_message_or_of_the_ship_by_its_values(read):
    def kinds(*types):
        rows = "".join(f"{MMSI + at},{kind},{NOON},54,7\n" for at, kind in enumerate(types))
        return [type(event) for event in read("mmsi,type,time,lat,lon\n" + rows)]

    assert kinds(1, 21) == [VesselReport, AisHeard]
    assert kinds(70, 21) == [VesselReport, VesselDetails] * 2
    assert kinds(7, 8, 9) == [VesselReport, VesselDetails] * 3


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("lat,N/S,lon,E/W,sog", "54.5,S,7.25,W,10"),
        ("lat,lon,Speed (over ground),Length (LOA)", "54°30.0'S,7°15.0'W,10,"),
        ("lat (ddmm),lon (ddmm),speed_ms", "-5430,-715,5.14444"),
        ("lat,lon,speed_mph", "-54.5,352.75,11.5078"),
    ],
)
def test_positions_and_units_may_be_spelled_as_in_a_track(read, header, cells):
    [vessel] = read(f"mmsi,time,{header}\n{MMSI},{NOON},{cells}")
    assert (vessel.lat, vessel.lon, vessel.sog_kn) == pytest.approx((-54.5, -7.25, 10), abs=1e-4)


def test_a_named_ship_with_half_a_position_is_a_fault(read):
    assert reasons(read(f"mmsi,time,lat,lon,name\n{MMSI},{NOON},,7,ANNA")) == {"no_position": 1}


def test_a_course_due_north_shows_no_unit(read):
    rows = "".join(f"{MMSI},{NOON + 10 * at},{54 + at * 4.6e-4},7,0.01\n" for at in range(20))
    assert reasons(read("mmsi,time,lat,lon,course (rad)\n" + rows)) == {}


def test_a_static_message_of_aisstream_names_a_ship_and_does_not_place_it(read):
    static = {"ShipStaticData": {"Name": "TEST ALPHA", "Type": 70, "Dimension": {"A": 90, "B": 30, "C": 5}}}
    events = read(lines(AISSTREAM, AISSTREAM | {"Message": static, "MessageType": "ShipStaticData"}))
    assert events == [REPORT, VesselDetails(time=NOON, mmsi=MMSI, name="TEST ALPHA", ship_type=70, length_m=120)]


def test_json_with_no_times_is_read_and_says_how_to_log_them(read):
    base_station = {"class": "AIS", "scaled": True, "type": 4, "mmsi": 2_111_240, "timestamp": "2007-05-14T19:57:39Z"}
    fault, position, _ = read(lines(GPSD, base_station))
    assert (np.isnan(position.time), position.lat) == (True, 54.28)
    assert "JSON from gpsd with no times. Log it with `gpspipe" in fault.message


def test_a_list_of_any_length_is_read_and_a_damaged_line_costs_only_itself(read):
    features = [FEATURE | {"mmsi": MMSI + number} for number in range(1000)]
    assert len(read(json.dumps({"type": "FeatureCollection", "features": features}))) == 1000
    events = read(lines(features[0]) + lines(features[1])[:90] + "\n" + lines(features[2]))
    assert ([each.mmsi - MMSI for each in only(VesselReport, events)], reasons(events)) == ([0, 2], {"malformed": 1})


def test_gpsds_greeting_before_nmea_does_not_make_a_log_json(read):
    assert len(only(VesselReport, read(lines({"class": "WATCH", "nmea": True}) + report(NOON)))) == 1


def tracks(speed_header, knot, degree=1.0, arc=1.0, origin=(54, 7)):
    """Three ships for five minutes, with a knot, a degree of course and one of arc of the given sizes."""
    rows = [f"mmsi,time,lat,lon,{speed_header},course"]
    for second in range(0, 300, 30):
        for number, (sog_kn, cog_deg) in enumerate([(4.0, 40), (4.5, 130), (5.5, 250)]):
            at = Geodesic.WGS84.Direct(*origin, cog_deg, sog_kn * 1852 / 3600 * second)
            place = f"{at['lat2'] * arc},{at['lon2'] * arc}"
            rows.append(f"{MMSI + number},{NOON + second},{place},{sog_kn * knot},{cog_deg * degree}")
    return "\n".join(rows)


@pytest.mark.parametrize(
    ("content", "units", "doubts"),
    [
        (tracks("speed", 1), {}, 0),
        (tracks("speed (m/s)", 1852 / 3600), {}, 0),
        (tracks("speed", 1.852), {"sog": "km/h"}, 0),
        (tracks("speed", 10, 10), {}, 2),
        (tracks("speed", 1.852), {}, 1),
        (tracks("speed", 1852 / 3600, radians(1)), {}, 2),
    ],
    ids=["knots", "stated", "set", "tenths", "km/h", "SI"],
)
def test_speeds_and_courses_have_the_units_that_are_stated_or_that_the_tracks_show(read, content, units, doubts):
    events = read(content, units=units)
    motion = [(each.sog_kn, each.cog_deg) for each in only(VesselReport, events)[:3]]
    assert np.allclose(motion, [(4, 40), (4.5, 130), (5.5, 250)])
    assert reasons(events)["doubtful_unit"] == doubts


@pytest.mark.parametrize(("origin", "arc", "doubts"), [((54, 7), radians(1), 1), ((1.2, 2.5), 1, 0)])
def test_small_positions_are_radians_or_off_west_africa_as_the_speeds_show(read, origin, arc, doubts):
    events = read(tracks("speed", 1, arc=arc, origin=origin))
    first = only(VesselReport, events)[0]
    assert (first.lat, first.lon) == pytest.approx(origin)
    assert reasons(events)["doubtful_unit"] == doubts


@pytest.mark.parametrize(
    ("header", "course", "units"),
    [
        ("lat_rad,lon_rad,cog_rad", "-1.5708", {}),
        ("Lat (radians),Lon,COG", "4.7124", {}),
        ("lat,lon,cog", "-90", {"lat": "rad"}),
    ],
)
def test_one_row_in_radians_is_read_by_its_stated_units(read, header, course, units):
    [found] = only(VesselReport, read(f"mmsi,time,{header}\n{MMSI},{NOON},0.9424778,0.122173,{course}", units=units))
    assert (found.lat, found.lon, found.cog_deg) == pytest.approx((54, 7, 270), abs=0.01)


def test_positions_that_nothing_tells_from_radians_are_refused(read):
    with pytest.raises(InputError, match=r"could be radians.*units = \{ lat ="):
        read(f"mmsi,time,lat,lon\n{MMSI},{NOON},0.9424778,0.122173")


def test_speeds_that_no_ship_makes_are_tenths_unless_aircraft_make_them(read):
    def speeds(mmsi):
        rows = [f"{who + at},{NOON},54,7,{sog}" for at, (who, sog) in enumerate([(MMSI, 12), (mmsi, 95), (mmsi, 140)])]
        return [each.sog_kn for each in only(VesselReport, read("\n".join(["mmsi,time,lat,lon,sog", *rows])))]

    assert (speeds(MMSI), speeds(111_211_501)) == ([1.2, 9.5, 14], [12])


def test_a_ship_at_anchor_shows_no_unit(read):
    events = read("mmsi,time,lat,lon,sog\n" + "".join(f"{MMSI},{NOON + 60 * at},54,7,0\n" for at in range(20)))
    assert [each.sog_kn for each in events] == [0] * 20


def test_a_stated_unit_is_kept_and_doubted_when_the_tracks_do_not_fit_it(read):
    doubt, first, *_ = read(tracks("speed (kn)", 1.852))
    assert first.sog_kn == 4 * 1.852
    assert '`units = { sog = "km/h" }`' in doubt.message


def test_any_table_can_be_mapped(read, tmp_path, capsys):
    table = f"craft,seen,Y,X,v,dir\n{MMSI},{NOON},54.28,7.44,85,10"
    columns = {"mmsi": "craft", "time": "seen", "lat": "Y", "lon": "X", "sog": "v", "cog": "dir"}
    assert read(table, columns=columns, units={"sog": "0.1 kn"}) == [REPORT]
    command(tmp_path / "export", column=[f"{key}={name}" for key, name in columns.items()], unit=["sog=0.1 kn"])
    assert "sog: v, in 0.1 kn" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"lon,lat,timestamp,speed,course,seg_id\n7.44,54.28,{NOON},8.5,10,1", "no column for mmsi"),
        (lines({"time": NOON, **MOTION, "navStat": 0, "lon": 7, "lat": 54}), "JSON from Digitraffic.*mosquitto_sub -v"),
        (f"mmsi,time,lat,lon\n{MMSI},{NOON},6015000,398000", "not a latitude and a longitude.*`units`"),
        (f"mmsi,time,lat,lon\n{MMSI},{NOON},1,1\n{MMSI},2026-06-01 12:00:00 CST,1,1", 'line 3: "CST"'),
        (lines({"threshold": 3}), "JSON that holds no AIS"),
        ('{"a":' * 5000, "nested more than"),
        (EXPORTS["Parquet"][:-20], "Parquet, but cannot be read"),
        (str(AISSTREAM), "json.dumps"),
        (zipped({"day.tgz": tarred({"day.nmea": ""})}), "tar archive inside"),
        ('{"mmsi":{"0":1},"lat":{"0":54}}', "pandas.*records"),
        (f"mmsi,time,lat,lon\n{MMSI},3989304000,54,7", "seconds since 1900"),
        (zipped({"xl/workbook.xml": ""}), "workbook"),
        (zipped({"AIS.gdb/a00000001.gdbtable": ""}), "geodatabase.*ogr2ogr"),
        (zipped({"notes.pdf": ""}), "only notes.pdf"),
        (b"\0\0\x27\x0a" + bytes(96), "shapefile.*ogr2ogr"),
        (b"SQLite format 3\0" + bytes(84), "sqlite3 -csv"),
        ("<!DOCTYPE html><title>404</title>", "web page"),
        ("2026-06-01-12:00:00.000,4,129038,43,255,28,01,c1,ea", "NMEA 2000"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named_with_what_to_do(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize("packed", [zipped, tarred])
def test_each_member_of_an_archive_is_read_and_a_note_costs_only_itself(read, packed):
    members = {
        "README.txt": "Positions of vessels.\nTimes are UTC.\n",
        "a.nm4": report(NOON),
        "b.nmea.gz": gzip.compress(report(NOON + 10).encode()),
        "c.parquet": EXPORTS["Parquet"],
        "d.json": EXPORTS["Digitraffic"],
        "__MACOSX/._a.nm4": b"\0\5",
    }
    events = read(packed(members))
    [fault] = only(Fault, events)
    assert (len(only(VesselReport, events)), fault.message.split()[:2]) == (4, ["README.txt", "in"])


def test_check_lists_each_file_and_column_that_it_used_or_left(tmp_path):
    (tmp_path / "ais").mkdir()
    for name, text in {"a.csv": EXPORTS["MarineTraffic"], "b.json": EXPORTS["aisstream"], "map.png": ""}.items():
        (tmp_path / "ais" / name).write_text(text)
    said = "\n".join(line for _, line in check(configure(tmp_path, None, 'ais = "ais"')))
    for part in ("a.csv: CSV from MarineTraffic", "SPEED, in 0.1 knot", "not used: STATUS", "b.json", "Left map.png"):
        assert part in said
    assert "2 position reports of 1 vessels" in said


def test_a_table_gives_the_same_wherever_its_blocks_are_cut(read, monkeypatch):
    rows = [f'{MMSI + n % 50},{written(NOON + n)},54.{n},7,"SHIP, {n % 50}"' for n in range(4000)]
    rows[3000] = rows[3000][:-1].replace("54.", "north")
    table = "A title\r\nmmsi,time,lat,lon,name\r\n" + "\r\n".join(rows)
    whole = read(table)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1000)
    cut = read(table)
    assert len(only(VesselReport, whole)) == 3999
    for kind in (VesselReport, VesselDetails, Fault):
        assert only(kind, cut) == only(kind, whole)
    assert only(Fault, cut)[0].message.startswith("line 3003: ")


@pytest.mark.parametrize("space", ["", " "])
def test_a_name_keeps_its_own_quotes(read, space):
    events = read(f'mmsi,time,lat,lon,name\n{MMSI},{NOON},54,7,{space}"ANNA ""K"""')
    assert only(VesselDetails, events)[0].name == 'ANNA "K"'


def test_a_very_long_line_costs_only_itself(read):
    events = read(f'mmsi,time,lat,lon\n{MMSI},{NOON},54,7\n"{"x" * 200_000}\n')
    assert (len(only(VesselReport, events)), reasons(events)) == (1, {"malformed": 1})


def test_a_report_that_two_receivers_logged_counts_once_and_one_a_second_later_counts(read):
    events = read("mmsi,time,lat,lon\n" + "".join(f"{MMSI},{NOON + second},54,7\n" for second in (0, 1, 0, 2)))
    assert ([each.time - NOON for each in only(VesselReport, events)], reasons(events)) == ([0, 1, 2], {"duplicate": 1})


def test_a_replay_takes_from_the_hours_before_its_sound_only_the_names(tmp_path):
    record(tmp_path / "audio", NOON, noise(2))
    rows = [f"{MMSI},1,{NOON - minute * 60},54,7,," for minute in range(600)]
    rows += [f"{MMSI},24,{NOON - 20_000},,,TEST ALPHA,", f"{MMSI},24,{NOON - 19_000},,,,37"]
    (tmp_path / "ais.csv").write_text("\n".join(["mmsi,msg_type,time,lat,lon,name,ship_type", *rows]))
    events = list(recorded(configure(tmp_path, top='ais = "ais.csv"')))
    assert len(only(VesselReport, events)) == 61
    assert [(each.name, each.ship_type) for each in only(VesselDetails, events)] == [("TEST ALPHA", None), (None, 37)]
