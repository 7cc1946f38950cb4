"""Exact geometry for tests of fusion: things that move in straight lines around a moored platform."""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from geographiclib.geodesic import Geodesic

from halocline.events import Observation, Scan, VesselReport

START = 1_780_000_000.0
LAT, LON = 50.0, -5.0
SHIP, VEHICLE, NOTHING = (0.9, 0.03, 0.07), (0.02, 0.93, 0.05), (0.02, 0.02, 0.96)


@dataclass
class Mover:
    """Its bearing and range are those at second 0."""

    bearing_deg: float
    range_m: float
    course_deg: float = 0.0
    speed_kn: float = 12.0
    mmsi: int | None = None
    sound: object = None
    """A mass, or a function from the second to one. With none, it is not heard."""

    def polar(self, second):
        run = cmath.rect(self.speed_kn * 1852 / 3600 * second, math.radians(self.course_deg))
        range_m, angle = cmath.polar(cmath.rect(self.range_m, math.radians(self.bearing_deg)) + run)
        return math.degrees(angle) % 360, range_m

    def report(self, second, **changes):
        place = Geodesic.WGS84.Direct(LAT, LON, *self.polar(second))
        fields = {"lat": place["lat2"], "lon": place["lon2"], "sog_kn": self.speed_kn, "cog_deg": self.course_deg}
        return VesselReport(**{"time": START + second, "mmsi": self.mmsi} | fields | changes)


def crossing(bearing_deg, range_m, **fields):
    """Moves square to the line of sight, clockwise."""
    return Mover(bearing_deg, range_m, (bearing_deg + 90) % 360, **fields)


def traffic(count, seed=0):
    """Vessels that send AIS and are too far off to be heard."""
    rng = np.random.default_rng(seed)
    return [
        Mover(rng.uniform(0, 360), rng.uniform(6e3, 30e3), rng.uniform(0, 360), rng.uniform(0, 18), 900_000 + n)
        for n in range(count)
    ]


def broadcast(fuser, movers, start, end):
    """Each vessel reports every ten seconds."""
    for second in range(start, end):
        for mover in movers:
            if mover.mmsi and (second + mover.mmsi) % 10 == 0:
                fuser.take(mover.report(second))


def scan(movers, second, error_deg=0.0, **fields):
    """Bearings wander by a degree or so, slowly, as a tracker's do."""
    observations = []
    for number, mover in enumerate(movers):
        if mover.sound:
            mass = mover.sound(second) if callable(mover.sound) else mover.sound
            bearing_deg, range_m = mover.polar(second)
            wander_deg = 0.7 * math.sin(second / 4 + number) + 0.5 * math.sin(second / 1.7)
            observations.append(
                Observation(
                    track=str(number),
                    masses={"lofar": mass, "demon": mass},
                    bearing_deg=(bearing_deg + wander_deg + error_deg) % 360,
                    bearing_sd_deg=1.5,
                    level_db=150 - 20 * math.log10(range_m),
                )
            )
    fields = {"platform": "alpha", "lat": LAT, "lon": LON, "resolution_deg": 10.0} | fields
    return Scan(time=START + second, observations=observations, **fields)


def listen(fuser, movers, seconds, ais=(-240, 10**6), alter=None, **fields):
    """The contacts of each second, with AIS between the two given seconds. `alter` may change each observation."""
    broadcast(fuser, movers, ais[0], min(0, ais[1]))
    pictures = []
    for second in range(seconds):
        if ais[0] <= second < ais[1]:
            broadcast(fuser, movers, second, second + 1)
        heard = scan(movers, second, **fields)
        for observation in heard.observations if alter else ():
            alter(observation, second)
        pictures.append(fuser.fuse(heard))
    return pictures


def mmsi(contact):
    return contact["vessel"] and contact["vessel"]["mmsi"]
