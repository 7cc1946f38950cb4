"""The tracks of a GPX file. Its routes and waypoints are plans, and its elevation is no depth."""

import numpy as np

from halocline.config import Log
from halocline.errors import InputError
from halocline.feeds.logs.compression import LogFile
from halocline.feeds.logs.header import Header
from halocline.feeds.navigation.columns import Columns, Series
from halocline.feeds.navigation.contents import contents
from halocline.feeds.timestamps import seconds

SIGNATURE = rb"\s*(<[?!][\s\S]{0,2000})?<gpx\b"


def read(file: LogFile, log: Log) -> tuple[Columns, Series]:
    import gpxpy  # loads an XML parser

    try:
        document = gpxpy.parse(contents(file).decode("utf-8-sig", errors="replace").strip())
    except gpxpy.gpx.GPXException as error:
        raise InputError(f"is a GPX file that cannot be read: {str(error)[:200]}.") from None
    points = [point for point in document.walk(only_points=True) if point.type_of_gpx_fix != "none"]
    rows = [(seconds(point.time), point.latitude, point.longitude) for point in points if point.time]
    if not rows:
        raise InputError("is a GPX file that has no track with times. Export the recorded track, and not a route.")
    columns = Columns(Header(["time", "lat", "lon"], ["UTC", "deg", "deg"]), log)
    series = dict(zip(("time", "lat", "lon"), np.array(rows).T, strict=True))
    return columns, {quantity: series[quantity] for quantity in columns.header.columns}
