"""A glider's scans with known truth, and the packets that it makes of them."""

from geographiclib.geodesic import Geodesic

from halocline.config import LinkSettings
from halocline.events import VesselDetails, VesselReport
from halocline.thinlink.aboard import BudgetState, Summariser
from live import SHIP, START, VEHICLE, scan

MMSI = 316000101


def ferry(second):
    """It passes 2 km to the north at 12 knots, closest at 200 s."""
    abeam = Geodesic.WGS84.Direct(48.4, -125.1, 0, 2000)
    place = Geodesic.WGS84.Direct(abeam["lat2"], abeam["lon2"], 90, (second - 200) * 6.173)
    return place["lat2"], place["lon2"]


def ais(until=900):
    """Up to well after the dive, by when the ferry is far from the bearings that it was heard on."""
    yield VesselDetails(time=START - 400, mmsi=MMSI, name="FERRY")
    for second in range(-400, until, 10):
        lat, lon = ferry(second)
        yield VesselReport(time=START + second, mmsi=MMSI, lat=lat, lon=lon, sog_kn=12.0, cog_deg=90.0)


def dive(seconds=240):
    for second in range(seconds):
        bearing_deg = Geodesic.WGS84.Inverse(48.4, -125.1, *ferry(second))["azi1"] % 360
        auv = {"auv": (200.0, VEHICLE)} if 30 <= second < 100 else {}
        yield scan(second, ferry=(bearing_deg, SHIP), dark=(120.0, SHIP), **auv)


def packets_of(scans, **link):
    summariser = Summariser("alpha", LinkSettings(**link), BudgetState())
    return [packet for each in scans for packet in summariser.add(each)] + summariser.finish()
