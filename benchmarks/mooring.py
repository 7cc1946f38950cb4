"""Simulates a mooring of one hydrophone that records 2 minutes in 10, with its AIS as MarineCadastre gives it.

Craft come at random times, so they overlap. Their levels follow from the simulator's source spectra, paths and wind.
"""

import csv
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import soundfile

from halocline.geodesy import KNOT_M_S
from halocline.simulator import render, sources
from halocline.simulator.ambient import wenz_db
from halocline.simulator.motion import Route, on_earth, polar
from halocline.simulator.propagation import images, random_water, response
from halocline.simulator.scenario_builder import FIRST_NAMES, LAST_NAMES, SAILING_TYPE, SHIP_TYPES
from halocline.simulator.scene import NOON_S, Carrier, Mission, Noise, Target
from halocline.simulator.sea_noise import NOISE_RMS
from halocline.simulator.synthesis import GRID_HZ, SNR_BAND_HZ, Source, log_uniform

DAY_S = 86_400
START = NOON_S - DAY_S // 2
FILE_S, CYCLE_S = 120, 600
FAMILIES = {"merchant": 0.4, "ferry": 0.15, "tug": 0.1, "fishing": 0.2, "small-craft": 0.15}
SHIPS_A_DAY, VEHICLES_A_DAY, YACHTS_A_DAY = 24, 0.5, 3
DARK_SHARE = 0.12
CLOSEST_M = (300, 20_000)
SEEN_M = 30_000
"""A craft is on AIS, and in the sound, within this range."""
VEHICLE_SNR_DB = (8, 18)
FAINTEST_DB = -15
HZ = np.linspace(*SNR_BAND_HZ, 200)
SENSITIVITY_DB = 165.0


@dataclass(frozen=True)
class Craft:
    voice: Source | None
    """None for one that makes no sound."""
    route: Route
    """Its time 0 is `cpa_s`."""
    cpa_s: float
    mmsi: int | None
    ship_type: int
    length_m: float
    gain_db: float = 0.0

    @property
    def cpa_m(self):
        return abs(self.route.place)

    @property
    def reach_s(self):
        return min(SEEN_M / self.route.speed_m_s, 3 * 3600) if self.route.speed_m_s else np.inf


class Sea:
    def __init__(self, seed, days):
        self.seed = seed
        self.days = days
        rng = np.random.default_rng([seed, 0])
        water = random_water(rng)
        self.water = replace(water, depth_m=max(water.depth_m, 60), bounces=1)
        self.depth_m = 0.8 * min(self.water.depth_m, 150)
        self.origin = round(rng.uniform(-55, 65), 4), round(rng.uniform(-170, 170), 4)
        self._weather = rng.uniform(0.2, 3, 5) * DAY_S, rng.random(5)
        anchored = [Route(place=polar(rng.uniform(4000, 15_000), rng.uniform(0, 360))) for _ in range(2)]
        self.craft = [Craft(None, route, 0, 366_000_001 + number, 70, 150) for number, route in enumerate(anchored)]
        for day in range(int(np.ceil(days))):
            self.craft += self._day(day, np.random.default_rng([seed, 1, day]))

    def _day(self, day, rng):
        def passing(speed_kn, closest_m, depth_m):
            bearing_deg = rng.uniform(0, 360)
            course_deg = bearing_deg + rng.choice([-90, 90])
            place = polar(log_uniform(rng, *closest_m), bearing_deg)
            route = Route(place=place, course_deg=course_deg, speed_m_s=speed_kn * KNOT_M_S, depth_m=depth_m)
            return route, (day + rng.random()) * DAY_S

        mmsis = iter(range(367_000_000 + 1000 * day, 368_000_000))
        for _ in range(rng.poisson(SHIPS_A_DAY)):
            family = str(rng.choice(list(FAMILIES), p=list(FAMILIES.values())))
            voice = sources.draw(family, rng)
            mmsi = None if rng.random() < DARK_SHARE else next(mmsis)
            way = passing(voice.speed_kn, CLOSEST_M, voice.depth_m)
            yield Craft(voice, *way, mmsi, SHIP_TYPES[family], round(voice.length_m), rng.normal(0, 3))
        for _ in range(rng.poisson(YACHTS_A_DAY)):
            yield Craft(None, *passing(rng.uniform(3, 7), (500, 10_000), 1), next(mmsis), SAILING_TYPE, 12)
        for _ in range(rng.poisson(VEHICLES_A_DAY)):
            voice = sources.draw("auv", rng)
            craft = Craft(voice, *passing(voice.speed_kn, (200, 600), 30), None, 0, 2)
            yield replace(craft, gain_db=rng.uniform(*VEHICLE_SNR_DB) - self.snr_db(craft, craft.cpa_s))

    def wind_m_s(self, time_s):
        periods_s, turns = self._weather
        return float(np.clip(7 + 2 * np.sin(2 * np.pi * (time_s / periods_s + turns)).sum(), 1, 16))

    def snr_db(self, craft, time_s):
        """The median over 300 to 3,000 Hz, as the simulator defines it."""
        range_m = abs(craft.route.place_at(time_s - craft.cpa_s))
        paths = images(self.water, range_m, craft.route.depth_m, self.depth_m)
        paths = replace(paths, gain=np.copysign(abs(paths.gain), paths.gain.real))
        received_db = np.interp(HZ, GRID_HZ, craft.voice.continuum_db) + 20 * np.log10(abs(response(paths, HZ)))
        return float(np.median(received_db - wenz_db(HZ, self.wind_m_s(time_s), 0.5))) + craft.gain_db

    def sounding(self, time_s):
        """Each craft that is not far under the noise, with its SNR."""
        near = [each for each in self.craft if each.voice and abs(time_s - each.cpa_s) < each.reach_s]
        return [(each, snr_db) for each in near if (snr_db := self.snr_db(each, time_s)) > FAINTEST_DB]

    @property
    def files_s(self):
        return range(0, round(self.days * DAY_S), CYCLE_S)

    def write_file(self, folder, start_s, rate_hz):
        targets = []
        for craft, _ in self.sounding(start_s + FILE_S / 2):
            route = replace(craft.route, place=craft.route.place_at(start_s - craft.cpa_s))
            targets.append(Target(voice=craft.voice, route=route, snr_db=self.snr_db(craft, start_s + 60), snr_at_s=60))
        wind_m_s = self.wind_m_s(start_s + 60)
        # The simulator scales every sea's noise to one level. The gain puts back what the wind makes it.
        hz = np.arange(20, rate_hz / 2)
        noise_db = 10 * np.log10(np.sum(10 ** (wenz_db(hz, wind_m_s, 0.5) / 10)))
        gain_db = noise_db - SENSITIVITY_DB - 20 * np.log10(NOISE_RMS)
        mission = Mission(
            seed=self.seed * 10**7 + start_s,
            duration_s=FILE_S,
            water=self.water,
            noise=Noise(wind_m_s=wind_m_s),
            carrier=Carrier(route=Route(depth_m=self.depth_m), rate_hz=rate_hz, gain_db=gain_db),
            targets=tuple(targets),
        )
        name = f"REC_{datetime.fromtimestamp(START + start_s, UTC):%Y%m%dT%H%M%SZ}.flac"
        soundfile.write(folder / "audio" / name, np.concatenate(list(render.sound(mission))), rate_hz, "PCM_24")

    def write_ais(self, path):
        """A report a minute, with 5 m of error, of which one in ten is lost."""
        rng = np.random.default_rng([self.seed, 2])
        with path.open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["MMSI", "BaseDateTime", "LAT", "LON", "SOG", "COG", "VesselName", "VesselType", "Length"])
            for craft in (each for each in self.craft if each.mmsi):
                first_s = max(craft.cpa_s - craft.reach_s, -3600)
                last_s = min(craft.cpa_s + craft.reach_s, self.days * DAY_S + 3600)
                times_s = np.arange(round(first_s), last_s, 60 if craft.route.speed_m_s else 180)
                times_s = times_s[rng.random(len(times_s)) > 0.1]
                places = craft.route.places(times_s - craft.cpa_s) + rng.normal(0, 5, 2 * len(times_s)).view(complex)
                name = f"{rng.choice(FIRST_NAMES)} {rng.choice(LAST_NAMES)}"
                for time_s, place in zip(times_s, places, strict=True):
                    fix = on_earth(self.origin, place)
                    time = f"{datetime.fromtimestamp(START + time_s, UTC):%Y-%m-%dT%H:%M:%S}"
                    speed_kn = round(craft.route.speed_m_s / KNOT_M_S, 1)
                    course_deg = round((craft.route.course_deg + fix.convergence_deg) % 360, 1)
                    where = f"{fix.lat:.5f}", f"{fix.lon:.5f}"
                    table.writerow(
                        [craft.mmsi, time, *where, speed_kn, course_deg, name, craft.ship_type, craft.length_m]
                    )

    def write(self, folder, rate_hz):
        """Gives the config. A folder that has one is taken to be complete."""
        config = folder / "mission.toml"
        if not config.exists():
            (folder / "audio").mkdir(parents=True, exist_ok=True)
            for start_s in self.files_s:
                self.write_file(folder, start_s, rate_hz)
            self.write_ais(folder / "ais.csv")
            position = f"{{ lat = {self.origin[0]}, lon = {self.origin[1]}, depth_m = {self.depth_m:.0f} }}"
            platform = f'id = "mooring"\naudio = "audio"\nposition = {position}\nsensitivity_db = {SENSITIVITY_DB}\n'
            config.write_text(f'ais = ["ais.csv"]\n\n[[platform]]\n{platform}')
        return config
