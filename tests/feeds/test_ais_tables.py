import bz2
import gzip
import io
import lzma
import zipfile
from dataclasses import replace

import pytest

from feeds.making import only, reasons
from halocline.config import Log, PlatformConfig
from halocline.errors import InputError
from halocline.events import AisHeard, VesselDetails, VesselReport
from halocline.feeds.logs.reader import read_log

TIME = 1655683204.0  # 2022-06-20T00:00:04Z
CLEAN = """\
MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading,VesselName,VesselType,Length,TransceiverClass
367752440,2022-06-20T00:00:04,43.07917,-70.75733,8.5,272.7,95,SAN JOSE,31,24,A
338000001,2022-06-20T00:00:09,43.1,-70.5,102.3,360.0,511,,,,B
"""
DANISH = """\
# Timestamp,Type of mobile,MMSI,Latitude,Longitude,Navigational status,ROT,SOG,COG,Heading,Name,Ship type,Length
01/02/2015 23:59:59,Class A,219000001,55.5,11.25,Under way using engine,0.0,10.5,45.0,44,ÆRØ,Tanker,90
01/02/2015 23:59:59,Base Station,2190064,56.7,11.5,Unknown value,,,,,,Undefined,
01/02/2015 23:59:59,Class B,219000002,91.0,0.0,Unknown value,,,,,,Undefined,
"""


@pytest.fixture
def table(tmp_path):
    def table(content, platform=None, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        owner = None if platform is None else PlatformConfig(id="alpha", **platform)
        return [replace(event, source="") for event in read_log(Log(source=str(path), **options), owner)]

    return table


def zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("AIS_2022_06_20.csv", data)
    return packed.getvalue()


def test_marinecadastre_is_read(table):
    assert table(CLEAN) == [
        VesselReport(time=TIME, mmsi=367752440, lat=43.07917, lon=-70.75733, sog_kn=8.5, cog_deg=272.7),
        VesselDetails(time=TIME, mmsi=367752440, name="SAN JOSE", ship_type=31, length_m=24),
        VesselReport(time=TIME + 5, mmsi=338000001, lat=43.1, lon=-70.5, class_b=True),
    ]


def test_the_newer_marinecadastre_has_longitude_first(table):
    [found] = table(
        "mmsi,base_date_time,longitude,latitude,sog,cog\n367752440,2022-06-20 00:00:04,-70.75733,43.07917,8.5,272.7"
    )
    assert found == table(CLEAN)[0]


def test_a_danish_export_is_day_first_and_its_base_stations_are_no_vessels(table):
    events = table(DANISH)
    [vessel], [details] = only(VesselReport, events), only(VesselDetails, events)
    assert (vessel.time, vessel.lat, vessel.lon) == (1422835199, 55.5, 11.25)
    assert (details.name, details.ship_type) == ("ÆRØ", 80)
    assert (len(only(AisHeard, events)), reasons(events)) == (2, {"no_position": 1})


def dated(spelling):
    return lambda text: text.replace("2022-06-20T00:00:0", spelling)


SAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "all quoted": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
    "lower case": lambda text: text.replace("MMSI,BaseDateTime,LAT,LON", "mmsi,basedatetime,Lat,Lon"),
    "units in the header": lambda text: text.replace("LAT,LON,SOG", "Latitude (deg),Longitude [°],SOG (kn)"),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,,,,,,,,\n"),
    "a title": lambda text: "AIS near the harbour, June 2022,,,\n\n" + text,
    "two exports joined": lambda text: text.replace("\n338", "\n" + text.partition("\n")[0] + "\n338"),
    "a negative course": lambda text: text.replace("272.7", "-136.9"),
    "US dates": dated("6/20/2022 0:00:0"),
    "European dates": dated("20/06/2022 00:00:0"),
    "dotted dates": dated("20.06.22 00:00:0"),
    "named months": dated("20-Jun-2022 00:00:0"),
    "slashes, year first": dated("2022/06/20 00:00:0"),
    "seconds since 1970": dated("165568320"),
    "a zone": lambda text: text.replace("T00:00:04", "T02:00:04+02:00"),
    "a zone's abbreviation": lambda text: text.replace("T00:00:04", " 02:00:04 CEST"),
    "a named zone": lambda text: text.replace("T00:00:04", " 02:00:04 UTC+2"),
    "date and time apart": lambda text: text.replace("BaseDateTime", "Date,Time").replace("20T", "20,"),
    "a spreadsheet's serial dates": lambda text: text.replace("2022-06-20T00:00:04", "44732.0000462963"),
    "thousands separators": lambda text: text.replace("367752440", '"367,752,440"'),
    "a no-break space": lambda text: text.replace("SAN ", "SAN\u00a0"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zip": zipped,
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_same_events(table, form):
    assert table(SAVED[form](CLEAN)) == table(CLEAN)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "UTF-16"),
        (dated("06/07/2022 00:00:0")(CLEAN), "line 2: .* day or the month first"),
        (CLEAN.replace("LAT", "Y"), "no column for lat, .* `columns"),
        (CLEAN.replace("367752440", "3.68E+08").replace("338000001", "3.38E+08"), "not an MMSI"),
        (CLEAN.replace("T00:00:04", "").replace("T00:00:09", ""), "not a date with a time of day"),
        (CLEAN.replace(".", ","), "decimal comma"),
        ("Dear all,\nhere is the log.\n", "neither NMEA nor a CSV"),
    ],
    ids=lambda value: value[:20],
)
def test_a_table_that_cannot_be_understood_says_why(table, content, cause):
    with pytest.raises(InputError, match=cause):
        table(content)


def test_the_order_of_a_date_comes_from_any_row_or_from_the_config(table):
    ambiguous = dated("06/07/2022 00:00:0")(CLEAN)
    july = TIME + 16 * 86_400
    assert table(ambiguous, day_first=True)[0].time == july
    assert table(ambiguous + "1,13/07/2022 00:00:00,1,1,,,,,,,\n")[0].time == july


def test_a_bad_row_costs_only_itself(table):
    events = table(CLEAN.replace("\n338", '\n1,2022-06-20T00:00:05,north,1,,,,,,,\n2,"cut\n338'))
    assert (len(only(VesselReport, events)), reasons(events)) == (2, {"malformed": 2})


def test_times_that_a_spreadsheet_cut_to_minutes_are_named(table):
    cut = CLEAN.replace("2022-06-20T00:00:04", "6/20/2022 0:00").replace("2022-06-20T00:00:09", "6/20/2022 0:00")
    assert reasons(table(cut)) == {"no_seconds": 1}
