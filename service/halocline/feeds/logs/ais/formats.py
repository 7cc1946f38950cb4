"""Tells the format of a file of AIS that is not plain NMEA, and reads it or names it."""

import re
from collections.abc import Iterator
from math import nan

from halocline.config import Log
from halocline.errors import InputError
from halocline.events import Event, Fault
from halocline.feeds.logs.ais import blocks, exports, json_records
from halocline.feeds.logs.ais.table import AisTable, Cells
from halocline.feeds.logs.compression import LogFile
from halocline.feeds.logs.inventory import Irrelevant
from halocline.feeds.timestamps import TimeWindow

PARQUET = b"PAR1"
JSON = re.compile(rb'(?m)^[^\n{,]{0,100}\{\s*"[^"\n]{1,60}"\s*:')
HEAD_BYTES = 4096

_OGR = "Convert it with `ogr2ogr out.csv FILE -lco GEOMETRY=AS_WKT`."
UNREAD = {
    rb"\0\0\x27\x0a": f"is a shapefile. {_OGR}",
    rb"SQLite format 3\0.{52}GP": f"is a GeoPackage. {_OGR}",
    rb"SQLite format 3": 'is an SQLite database. Export it with `sqlite3 -csv -header FILE "SELECT * FROM ..."`.',
    rb".{8}DUCK": "is a DuckDB database. Export it with `COPY ... TO 'out.parquet'`.",
    rb"ARROW1|FEA1": "is an Arrow or Feather file. Save it as Parquet, as pandas does with `to_parquet`.",
    rb"Obj\x01": "is an Avro file. Save it as Parquet or CSV.",
    rb"\x80[\x02-\x05]": "is a Python pickle. Save it as Parquet, as pandas does with `to_parquet`.",
    rb"RD[AX][23]\n|X\n\0\0\0[\x02\x03]": "is R data. Save it with `write.csv`.",
    rb"MATLAB \d": "is a MATLAB file. Save it with `writetable`.",
    rb"\x89HDF|CDF[\x01\x02\x05]": "is NetCDF or HDF5. Save it as CSV, as xarray does with `to_dataframe().to_csv`.",
    rb"\xd4\xc3\xb2\xa1|\x0a\x0d\x0d\x0a": "is a packet capture. Give the lines of `tshark -o data.show_as_text:TRUE "
    "-T fields -e frame.time_epoch -e data.text -r FILE`.",
    rb"(?i)\s*<(?:!doctype html|html)": "is a web page, as a download that failed leaves. Fetch the file again.",
    rb"\s*<\?xml.{0,500}<(?:kml|gpx)": "is KML or GPX, which has no MMSIs. Export the AIS as CSV.",
    rb"\s*<[?A-Za-z]": "is XML. Ask its source for CSV or JSON.",
    rb'\{"\w+":\{"0":|\{"columns":\[': 'is a pandas frame by columns. Save it with `orient="records"`, or as Parquet.',
    rb"[\s\[]*\{'\w+':": "holds printed Python dictionaries. Write each message with `json.dumps`.",
    rb'.{0,2000}"urn:mrn:imo:mmsi:': "is Signal K's JSON. Log the server's NMEA 0183 output, at TCP port 10110.",
    rb'.{0,2000}(?:"pgn" ?:|\$PCDIN,|\$MXPGN,|\d,[0-7],1[23]\d{4},\d+,\d+,\d+,[0-9a-f]{2},| can\d )': "is NMEA 2000. "
    "Convert it to NMEA 0183 with canboat's `analyzer` and `n2kd`.",
}
"""By the first bytes."""


def read(file: LogFile, head: bytes, log: Log, window: TimeWindow) -> Iterator[Event] | None:
    """AisRows and Faults. None for text that has no header."""
    for pattern, advice in UNREAD.items():
        if re.match(pattern, head[:HEAD_BYTES], re.DOTALL):
            raise InputError(advice)
    if head.startswith(PARQUET):
        return _events(file, "Parquet", blocks.from_parquet(file, log), log, window)
    if JSON.search(head[:HEAD_BYTES]):
        return _events(file, "JSON", json_records.from_json(file, log), log, window)
    table = blocks.from_csv(file, log)
    return _events(file, "CSV", table, log, window) if table else None


def _events(file: LogFile, form: str, table: Cells, log: Log, window: TimeWindow) -> Iterator[Event]:
    header = table.header
    export = exports.identify(header)
    title = f"{form} from {export.title}" if export.title else form
    found = header.columns.keys()
    if form == "JSON" and not found & {"mmsi", "lat"}:
        raise Irrelevant("is JSON that holds no AIS.")
    if "lat" in found and "point" in found:
        del header.columns["point"]
    only_names = "name" in found and not found & {"lat", "lon", "sog", "cog"}
    needed = ["mmsi"] if only_names or "point" in found else ["mmsi", "lat", "lon"]
    try:
        header.require(exports.NAMES, *needed, *["time"] * (form != "JSON"), log=log)
    except InputError as error:
        raise InputError(f"is {title}, and {error}" + f". {export.advice}" * bool(export.advice)) from None
    if "time" not in found:
        message = f"{file} is {title} with no times. {export.advice or 'Name their key with `columns`.'}"
        yield Fault(time=nan, source=log.source, reason="no_time", message=message)
    reader = AisTable(table, log, window)
    yield from reader.events()
    file.notes = [title, *header.notes(reader.units.taken)]
