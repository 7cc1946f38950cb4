"""CPU time of alignment and evidence, on simulated scans and AIS: `python benchmarks/fusion.py`."""

import time
import timeit
from collections.abc import Callable
from functools import reduce

import numpy as np
from geographiclib.geodesic import Geodesic
from pyds import MassFunction

import halocline
from halocline.engine.fuser import Fuser
from halocline.events import Observation, Scan, VesselReport
from halocline.geodesy import KNOT_M_S, inverse, offset
from halocline.picture import Profile

START, LAT, LON = 1_780_000_000, 50.0, -5.0
WARM_S = 100
"""Long enough to fill the window."""
RUNS = 20
"""Both sides of a comparison get the best of this many."""


def best_s(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, repeat=RUNS, number=1))


def geodesy() -> None:
    lat, lon = np.random.default_rng(0).uniform(-0.3, 0.3, (2, 5000)) + np.array([[LAT], [LON]])
    ours = len(lat) / best_s(lambda: inverse(LAT, LON, lat, lon))
    peer = len(lat) / best_s(lambda: [Geodesic.WGS84.Inverse(LAT, LON, *to) for to in zip(lat, lon, strict=True)])
    print(f"Vincenty: {ours:,.0f} lines/s, {ours / peer:.0f} times geographiclib")


def combination() -> None:
    masses = np.random.default_rng(0).dirichlet([1, 1, 1], (2000, 3))
    functions = [[MassFunction(dict(zip(["s", "u", "su"], mass, strict=True))) for mass in case] for case in masses]
    ours = len(masses) / best_s(lambda: halocline.fuse(masses))
    peer = len(masses) / best_s(lambda: [reduce(MassFunction.__and__, case) for case in functions])
    print(f"DVE-NDS: {ours:,.0f} contacts/s, {ours / peer:.0f} times py-dempster-shafer's Dempster rule alone")


def fuser_ms(profile: Profile, platforms: int, contacts: int, vessels: int, seconds: int) -> float:
    """For each second of data. All platforms lie among all the vessels, and each hears the nearest."""
    rng, fuser, spent_s = np.random.default_rng(0), Fuser(profile), 0.0
    places = np.sort(rng.uniform(1e3, 40e3, vessels)) * np.exp(2j * np.pi * rng.random(vessels))
    velocities = rng.uniform(0, 8, vessels) * np.exp(2j * np.pi * rng.random(vessels))
    sog_kn, cog_deg = (abs(velocities) / KNOT_M_S).tolist(), (np.angle(velocities, deg=True) % 360).tolist()
    masses = {"lofar": (0.8, 0.1, 0.1), "demon": (0.5, 0.1, 0.4)}
    for second in range(-WARM_S, seconds):
        now, places = float(START + second), places + velocities
        lat, lon = (values.tolist() for values in offset(np.array(LAT), np.array(LON), places))
        for n in range(second % 10, vessels, 10):
            fuser.take(VesselReport(time=now, mmsi=n, lat=lat[n], lon=lon[n], sog_kn=sog_kn[n], cog_deg=cog_deg[n]))
        if second < 0 and second % 5:
            continue
        bearings_deg = (np.angle(places[:contacts], deg=True) + rng.normal(0, 1, contacts)) % 360
        observations = [
            Observation(track=str(n), masses=masses, bearing_deg=bearing_deg, bearing_sd_deg=1.5)
            for n, bearing_deg in enumerate(bearings_deg.tolist())
        ]
        scans = [
            Scan(time=now, platform=f"p{n}", observations=observations, lat=LAT, lon=LON) for n in range(platforms)
        ]
        start = time.process_time()
        for scan in scans:
            fuser.fuse(scan)
        spent_s += (time.process_time() - start) * (second >= 0)
    return 1000 * spent_s / seconds


if __name__ == "__main__":
    print(f"Each side has its best of {RUNS} runs. Ours takes the cases as one array, and the peers one by one.")
    geodesy()
    combination()
    for size in (1, 3, 10, 600), (1, 10, 150, 300), (1, 1000, 5000, 20), (20, 50, 5000, 10):
        field_ms, paper_ms = fuser_ms("field", *size), fuser_ms("paper", *size)
        scene = "{} platform(s) of {:,} contacts, {:,} vessels".format(*size)
        print(f"{scene}: {field_ms:.2f} ms a second in field, {paper_ms:.2f} in paper")
