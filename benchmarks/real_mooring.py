"""A mooring that records 2 minutes in 10, in which real ships swell and fade over a real sea.

It shares nothing with the product's simulator. A ship's level is drawn at random, whatever its size and speed.
"""

import csv
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import soundfile
import soxr
from geographiclib.geodesic import Geodesic
from mooring import FILE_S, START
from scipy.signal import butter, sosfilt

DATA = Path("../shared/data")
RATE_HZ = 8000
LAT, LON = 48.4, -125.1
SHIPS = ("Cruise", "Freighter", "Outboard", "Propeller", "Diesel", "Ferry", "largeship", "HI01_02", "HI03", "MB01_05_h")
SEAS = ("CI02_03_wind", "MB02_02_lowambient", "Moderate_Wind", "MB02_04_wind")
BAND = butter(4, (300, 3000), "bandpass", fs=RATE_HZ, output="sos")
BETWEEN_S = 4500
"""The mean time between two ships."""
DARK_SHARE, SILENT_SHARE = 0.25, 0.15
REACH_S = 4000


@cache
def clip(path):
    """A seamless loop, with a power of 1 from 300 to 3,000 Hz."""
    samples, rate_hz = soundfile.read(path, always_2d=True)
    samples = soxr.resample(samples[:, 0], rate_hz, RATE_HZ)[RATE_HZ // 2 : -RATE_HZ // 2]
    angle = np.linspace(0, np.pi / 2, RATE_HZ)
    samples[:RATE_HZ] = samples[:RATE_HZ] * np.sin(angle) + samples[-RATE_HZ:] * np.cos(angle)
    return (samples[:-RATE_HZ] / sosfilt(BAND, samples).std()).astype(np.float32)


def looped(path, start_s):
    return np.resize(np.roll(clip(path), -start_s * RATE_HZ), FILE_S * RATE_HZ)


@dataclass
class Ship:
    path: Path
    mmsi: int | None
    cpa_m: float
    cpa_s: float
    speed_kn: float
    course_deg: float
    at_1_km_db: float
    """Over the usual sea."""
    spreading_db: float
    fading_db: np.ndarray
    """Every 400 s."""
    voice = SimpleNamespace(kind="surface")

    def offset_m(self, time_s):
        """North + i east."""
        run_m = (time_s - self.cpa_s) * self.speed_kn * 1852 / 3600
        return (run_m + 1j * self.cpa_m) * np.exp(1j * np.radians(self.course_deg))

    def level_db(self, time_s):
        range_km = abs(self.offset_m(time_s)) / 1000
        fading_db = np.interp(time_s - self.cpa_s, np.linspace(-REACH_S, REACH_S, 21), self.fading_db)
        return self.at_1_km_db - self.spreading_db * np.log10(range_km) - 0.6 * range_km + fading_db


class RealSea:
    def __init__(self, seed, days):
        rng = np.random.default_rng(seed)
        self.files_s = range(0, round(days * 86_400), 600)
        self.sea = next((DATA / "no-vessel").glob(f"*{SEAS[seed % len(SEAS)]}*"))
        self.weather_db = rng.normal(0, 3, len(self.files_s) // 24 + 2)
        paths = [path for path in sorted((DATA / "ships").iterdir()) if any(name in path.name for name in SHIPS)]
        spreading_db = rng.uniform(14, 20)
        self.craft = []
        for number, cpa_s in enumerate(np.sort(rng.uniform(0, days * 86_400, round(days * 86_400 / BETWEEN_S)))):
            kind = rng.choice(["dark", "silent", "named"], p=[DARK_SHARE, SILENT_SHARE, 1 - DARK_SHARE - SILENT_SHARE])
            mmsi = None if kind == "dark" else 367_000_000 + number
            motion = rng.uniform(200, 4000), cpa_s, rng.uniform(8, 20), rng.uniform(0, 360)
            level_db = -60 if kind == "silent" else rng.uniform(10, 25)
            self.craft.append(Ship(rng.choice(paths), mmsi, *motion, level_db, spreading_db, rng.normal(0, 1.5, 21)))

    def noise_db(self, time_s):
        return np.interp(time_s / 14_400, range(len(self.weather_db)), self.weather_db)

    def sounding(self, time_s):
        near = (each for each in self.craft if abs(time_s - each.cpa_s) < REACH_S and each.at_1_km_db > 0)
        return [(each, each.level_db(time_s) - self.noise_db(time_s)) for each in near]

    def write(self, folder, rate_hz):
        assert rate_hz == RATE_HZ
        folder = folder.with_name(f"real-{folder.name}")
        config = folder / "mission.toml"
        if config.exists():
            return config
        (folder / "audio").mkdir(parents=True, exist_ok=True)
        for start_s in self.files_s:
            sound = looped(self.sea, start_s + start_s // 600 * 7) * np.float32(10 ** (self.noise_db(start_s) / 20))
            for ship, _ in self.sounding(start_s):
                gains = 10 ** (ship.level_db(start_s + np.arange(0, FILE_S, 0.1)) / 20)
                sound += looped(ship.path, start_s + start_s // 600) * gains.astype(np.float32).repeat(RATE_HZ // 10)
            name = f"67416073.{datetime.fromtimestamp(START + start_s, UTC):%y%m%d%H%M%S}.wav"
            soundfile.write(folder / "audio" / name, sound / 4000, RATE_HZ, "PCM_24")
        with (folder / "ais.csv").open("w", newline="") as file:
            csv.writer(file).writerows(self._ais())
        position = f"position = {{ lat = {LAT}, lon = {LON} }}"
        config.write_text(f'ais = "ais.csv"\n[[platform]]\nid = "buoy"\naudio = "audio"\n{position}\n')
        return config

    def _ais(self):
        """As MarineCadastre gives it, with a ship at anchor that keeps it alive."""
        yield "MMSI", "BaseDateTime", "LAT", "LON", "SOG", "COG", "VesselName", "VesselType", "Length"
        for time_s in range(-3600, self.files_s[-1] + 3600, 60):
            time = f"{datetime.fromtimestamp(START + time_s, UTC):%Y-%m-%dT%H:%M:%S}"
            yield 366_000_001, time, LAT + 0.2, LON, 0, 0, "AT ANCHOR", 80, 180
            for ship in (each for each in self.craft if each.mmsi and abs(time_s - each.cpa_s) < REACH_S):
                offset_m = ship.offset_m(time_s)
                at = Geodesic.WGS84.Direct(LAT, LON, np.angle(offset_m, deg=True), abs(offset_m))
                details = (36, 12) if ship.at_1_km_db < 0 else ((70, 190), (60, 90), (30, 25))[ship.mmsi % 3]
                place = f"{at['lat2']:.5f}", f"{at['lon2']:.5f}"
                yield (
                    ship.mmsi,
                    time,
                    *place,
                    f"{ship.speed_kn:.1f}",
                    f"{ship.course_deg:.1f}",
                    ship.path.stem,
                    *details,
                )
