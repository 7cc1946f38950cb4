"""Well-known files that are not read as navigation, each with the way to one that is."""

import re

from halocline.errors import InputError
from halocline.feeds.logs.inventory import Irrelevant

TO_GPX = "Convert it with `gpsbabel -t -i {} -f FILE -o gpx -F track.gpx`."
TO_CSV = "Export its time, position and attitude as CSV"

OTHER_DATA = {
    rb"s: +[TF] +\d+ +-?\d+ +[1248] |...?.?s: [TF] ": "is a Slocum's list of sensors. Give its .sbd or .dbd files.",
    rb"dbd_label: +DBD_ASC(?![\s\S]*\sm_present_time)": "holds a Slocum's science data. Convert its .sbd or .dbd file.",
    rb"(...?.?)?the8x3_filename:": "is a Slocum's mission log. Give its .sbd, .mbd or .dbd file.",
    rb"PLD_REALTIMECLOCK;": "is a SeaExplorer's payload file. Give its .gli files.",
    rb"%version: [^\n]*\n%glider:": "is a Seaglider's .eng file. Give the .nc file that the basestation makes.",
    rb"version: [^\n]*\nglider:": "is a Seaglider's .log or .asc file. Give the .nc file that the basestation makes.",
    rb"%%[\s\S]{0,2000}%% TIME\b": "is a MOOS .slog. Give the .alog.",
    rb"timestamp[^\n,]*, ?system, ?entity(?![^\n]*(, ?x\b[^\n]*psi|validity))": (
        "holds another LSTS message. Give EstimatedState.csv."
    ),
}
"""By their first bytes. They lie in a vehicle's folder beside its navigation."""
BINARY = {
    rb"#ROSBAG": f"is a ROS 1 bag. {TO_CSV}, with `rostopic echo -p -b FILE TOPIC`.",
    rb"\x89MCAP": f"is an MCAP file, such as a ROS 2 bag. {TO_CSV}, with Foxglove or PlotJuggler.",
    rb"SQLite format 3": f"is an SQLite database, such as a ROS 2 bag. {TO_CSV}.",
    rb"\x54\xfe|\xfe\x54": "is an LSTS log of IMC messages. Export CSV in Neptus, and give EstimatedState.csv.",
    rb"ULog": f"is a PX4 log. {TO_CSV}, with `ulog2csv`.",
    rb"\xa3\x95\x80": "is an ArduPilot log. Convert it with `mavtogpx.py FILE`.",
    rb"\x00[\x04-\x07].{6}[\xfd\xfe]": "is a MAVLink telemetry log. Convert it with `mavtogpx.py FILE`.",
    rb"MATLAB \d": f"is a MATLAB file. {TO_CSV}, with `writetable`.",
    rb".{8}\.FIT": f"is a Garmin FIT file. {TO_GPX.format('garmin_fit')}",
    rb"\xeb\x90": f"is a REMUS .rlf log. {TO_CSV}, in the Vehicle Interface Program.",
    rb"\x00\x00\x27\x0a": f"is a shapefile. {TO_CSV}, with `ogr2ogr -lco GEOMETRY=AS_XY track.csv FILE`.",
    rb"PAR1": f"is a Parquet file, which is read only for AIS. {TO_CSV}.",
}
TEXT = {
    rb"\s*<[\s\S]{0,2000}?kml\b": f"is a KML file. {TO_GPX.format('kml')}",
    rb"\s*<[\s\S]{0,2000}?TrainingCenterDatabase": f"is a Garmin TCX file. {TO_GPX.format('gtrnctr')}",
    rb'\s*\{[\s\S]{0,2000}?"(Feature(Collection)?|LineString)"': f"is GeoJSON. {TO_CSV}, with `ogr2ogr`.",
    rb'[\s\S]{0,2000}?"class": ?"(TPV|VERSION)"': "is gpsd's JSON. Log NMEA with `gpspipe -r`.",
    rb'[\s\S]{0,2000}?"updates": ?\[': "is a Signal K log. Log NMEA, with its plugin signalk-to-nmea0183.",
    rb'\s*(\[\s*)?\{\s*"': f"is JSON. {TO_CSV}.",
    rb"\xb5\x62": "is a u-blox UBX log. Set the receiver to send NMEA, or export CSV in u-center.",
    rb"\(\d+\.\d+\) v?can\d|[\d:.TZ-]{19,},[0-7],\d{5,6},\d+,\d+,": "is NMEA 2000. Log NMEA 0183 from a gateway.",
    rb"[\s\S]{0,4000}?GPS Location: +-?\d": "is a Slocum's surface dialog. Give its .sbd, .mbd or .dbd files.",
}
"""These may have NMEA sentences within them, which are then read."""


def refuse_known(head: bytes, has_nmea: bool, mapped: bool) -> None:
    """`mapped` says that the config names columns, with which any table may be read."""
    kinds = ((Irrelevant, {} if mapped else OTHER_DATA), (InputError, BINARY), (InputError, {} if has_nmea else TEXT))
    for error, formats in kinds:
        for signature, advice in formats.items():
            if re.match(signature, head, re.DOTALL):
                raise error(advice)
