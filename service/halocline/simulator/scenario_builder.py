"""Draws the parts of a scenario: seas, platforms, targets and traffic, each from wide ranges."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from halocline.arrays import Complexes
from halocline.simulator import sources
from halocline.simulator.motion import Route, polar
from halocline.simulator.propagation import KNOT_M_S, random_water
from halocline.simulator.scene import Carrier, Elements, Mission, Noise, Reception, Recording, Target, Vessel
from halocline.simulator.synthesis import Source, log_uniform
from halocline.simulator.vessels import HULLS

Range = tuple[float, float]
Fitness = Callable[[Route], float]
"""1 or more for a route that will do, and less the worse it is."""

CROSS: Elements = ((0.6, 0, 0), (0, 0.35, 0), (-0.6, 0, 0), (0, -0.35, 0))
"""A glider's nose, wing tips and tail."""
GLIDER_KN = 0.8
APART_DEG = 25.0
"""Targets keep this far apart, unless a scenario is about their meeting."""
UNHEARD_M = 8000.0
"""A powered vessel that makes no sound in the mission stays beyond this range."""
ATTEMPTS = 300
"""Routes that are tried for one that fits. If none does, the best is taken."""

SHIP_TYPES = {"merchant": 70, "ferry": 60, "tug": 52, "fishing": 30, "small-craft": 37, "quiet-ship": 90}
SAILING_TYPE = 36
FIRST_NAMES = ("NORTHERN", "PACIFIC", "SILVER", "CORAL", "MORNING", "OCEAN", "POLAR", "AMBER", "WESTERN", "CAPE")
LAST_NAMES = ("TERN", "TRADER", "SPIRIT", "PETREL", "HORIZON", "DAWN", "MARINER", "FULMAR", "CREST", "VENTURE", "LARK")
COUNTRY_CODES = (211, 219, 232, 244, 257, 316, 338, 366, 431, 477, 538, 563, 636)


def ring(count: int, radius_m: float) -> Elements:
    places = (polar(radius_m, 360 * number / count) for number in range(count))
    return tuple((round(place.real, 3), round(place.imag, 3), 0.0) for place in places)


def line(count: int, spacing_m: float) -> Elements:
    return tuple((round(((count - 1) / 2 - number) * spacing_m, 3), 0.0, 0.0) for number in range(count))


def tetrahedron(edge_m: float) -> Elements:
    """A level triangle with its apex above, about their centre."""
    height_m = edge_m * (2 / 3) ** 0.5
    base = [(forward_m, starboard_m, round(height_m / 4, 3)) for forward_m, starboard_m, _ in ring(3, edge_m / 3**0.5)]
    return (*base, (0.0, 0.0, round(-3 * height_m / 4, 3)))


class ScenarioBuilder:
    """A mission being drawn. Choose the platform first: targets and traffic are placed around it."""

    def __init__(self, mission: Mission, name: str, recordings: Sequence[Recording] = ()) -> None:
        self.rng = rng = mission.rng(name)
        self._recordings = [recordings[number] for number in mission.rng("recordings").permutation(len(recordings))]
        self._times_s = np.linspace(0, mission.duration_s, 60)
        water = random_water(rng)
        hum_db = rng.uniform(5, 25) if rng.random() < 0.2 else None
        station = polar(rng.uniform(3000, 25_000), rng.uniform(0, 360)) if rng.random() < 0.4 else None
        self.mission = replace(
            mission,
            origin=(round(rng.uniform(-60, 70), 4), round(rng.uniform(-180, 180), 4)),
            water=replace(water, depth_m=max(water.depth_m, 40), bounces=1),
            noise=Noise(wind_m_s=rng.uniform(1, 14), shipping=rng.random(), gusts_db=rng.uniform(0, 2), hum_db=hum_db),
            reception=Reception(loss=rng.uniform(0.02, 0.25), base_station=station),
        )

    def glider(self) -> None:
        """Four elements on an undulating path, with a slow curve and one deliberate turn."""
        rng = self.rng
        half_m = min(self.mission.water.depth_m, 200) / 2
        turn_s = rng.uniform(0, self.mission.duration_s)
        turn_deg_s = rng.choice([-1, 1]) * rng.uniform(0.3, 1.5)
        route = Route(
            course_deg=rng.uniform(0, 360),
            speed_m_s=GLIDER_KN * KNOT_M_S,
            turn_deg_s=rng.uniform(-0.25, 0.25),
            turns=((turn_s, turn_deg_s), (turn_s + rng.uniform(20, 60), rng.uniform(-0.25, 0.25))),
            depth_m=half_m,
            undulation_m=rng.uniform(0.3, 0.7) * half_m,
            glide_deg=rng.uniform(22, 28),
            dive_phase_deg=rng.uniform(0, 360),
        )
        self.carry(CROSS, route, roll_deg=rng.uniform(0, 4))

    def moor(self, elements_m: Elements) -> None:
        depth_m = self.rng.uniform(0.4, 0.95) * min(self.mission.water.depth_m, 150)
        self.carry(elements_m, Route(course_deg=self.rng.uniform(0, 360), depth_m=depth_m))

    def moor_ring(self) -> None:
        self.moor(ring(int(self.rng.choice([6, 8, 8, 10])), self.rng.uniform(0.5, 1.2)))

    def any_array(self) -> None:
        if self.rng.random() < 0.5:
            self.glider()
        else:
            self.moor_ring()

    def carry(self, elements_m: Elements, route: Route, roll_deg: float = 0.0) -> None:
        carrier = Carrier(
            route=route,
            elements_m=elements_m,
            roll_deg=roll_deg,
            compass_error_deg=self.rng.normal(0, 0.6),
            gain_sd_db=self.rng.uniform(0, 0.7),
        )
        self.mission = replace(self.mission, carrier=carrier)

    def equip(self, **fields: Any) -> None:
        """Changes fields of the carrier."""
        self.mission = replace(self.mission, carrier=replace(self.mission.carrier, **fields))

    def next_recording(self) -> Recording | None:
        """One of the caller's recordings of ships, until they are used up."""
        return self._recordings.pop() if self._recordings else None

    def ship(self, family: str | None = None, dark: bool = False, route: Route | None = None) -> Target:
        """A vessel that is heard, with its AIS unless it is dark. A caller's recordings are used up first."""
        family = family or str(self.rng.choice(list(sources.SURFACE)))
        source = sources.draw(family, self.rng)
        length_m = source.length_m or 0
        near_m = max(500 + 8 * length_m, source.speed_kn * KNOT_M_S * min(self.mission.duration_s, 300))
        route = replace(route, depth_m=source.depth_m) if route else self.clear_route(source, (near_m, 2 * near_m))
        mmsi = None if dark else self.vessel(route, SHIP_TYPES[family], length_m).mmsi
        return self.hear(self.next_recording() or source, route, self.rng.uniform(0, 12), mmsi)

    def vehicle(self, family: str | None = None) -> Target:
        source = sources.draw(family or str(self.rng.choice(sources.MISSION_VEHICLES)), self.rng)
        range_m = (1000, 3000) if (source.length_m or 0) > 20 else (400, 1200)
        return self.hear(source, self.clear_route(source, range_m), self.rng.uniform(-2, 8))

    def animal(self) -> Target:
        source = sources.draw(str(self.rng.choice(["whale", "whale", "fish", "shrimp"])), self.rng)
        source = replace(source, depth_m=self.rng.uniform(10, 60), speed_kn=self.rng.uniform(0, 2))
        return self.hear(source, self.clear_route(source, (300, 3000)), self.rng.uniform(-3, 10))

    def hear(self, sound: Source | Recording, route: Route, snr_db: float, mmsi: int | None = None) -> Target:
        target = Target(voice=sound, route=route, snr_db=snr_db, snr_at_s=self.mission.duration_s / 2, mmsi=mmsi)
        self.mission = replace(self.mission, targets=(*self.mission.targets, target))
        return target

    def amend(self, old: Target, new: Target) -> None:
        targets = tuple(new if target is old else target for target in self.mission.targets)
        self.mission = replace(self.mission, targets=targets)

    def vessel(self, route: Route, ship_type: int, length_m: float) -> Vessel:
        """A transponder, with an MMSI and a name that no other has."""
        rng = self.rng
        number = len(self.mission.vessels)
        vessel = Vessel(
            mmsi=int(rng.choice(COUNTRY_CODES)) * 10**6 + int(rng.integers(100)) * 10**4 + number,
            name=f"{rng.choice(FIRST_NAMES)} {rng.choice(LAST_NAMES)}",
            route=route,
            ship_type=ship_type,
            length_m=length_m,
            class_b=length_m < 20,
        )
        if any(other.name == vessel.name for other in self.mission.vessels):
            vessel = replace(vessel, name=f"{vessel.name} {number}")
        self.mission = replace(self.mission, vessels=(*self.mission.vessels, vessel))
        return vessel

    def traffic(self, total: int) -> None:
        """Fills the sea up to `total` AIS vessels that are not heard: far off, at anchor, or under sail."""
        rng = self.rng
        while len(self.mission.vessels) < total:
            family = str(rng.choice(list(sources.SURFACE)))
            hull = HULLS[family]
            lot = rng.random()
            length_m = log_uniform(rng, *hull.length_m)
            if lot < 0.25:
                self.vessel(self._distant_route(0, 2500, 25_000), SHIP_TYPES[family], length_m)
            elif lot < 0.35:
                self.vessel(self._distant_route(rng.uniform(1, 7), 1500, 14_000), SAILING_TYPE, rng.uniform(8, 18))
            else:
                route = self._distant_route(rng.uniform(*hull.speed_kn), UNHEARD_M, 15_000 if length_m < 20 else 33_000)
                self.vessel(route, SHIP_TYPES[family], length_m)

    def clear_route(self, source: Source, range_m: Range, also: Fitness = lambda _: 1.0) -> Route:
        """A route that stays off the other targets' bearings and at much the same range, and that `also` fits."""
        rng = self.rng
        taken = [self.offsets(target.route) for target in self.mission.targets]
        depth_m = min(source.depth_m, 0.85 * self.mission.water.depth_m)

        def draw() -> Route:
            away_m = rng.uniform(*range_m)
            return self._random_route(source.speed_kn, away_m, depth_m, stray_m=away_m / 2)

        def fitness(route: Route) -> float:
            offsets = self.offsets(route)
            apart_deg = min((abs(np.angle(offsets / other, deg=True)).min() for other in taken), default=180)
            clear = float(min(apart_deg / APART_DEG, 2 * abs(offsets).min() / abs(offsets).max()))
            return clear if clear < 1 else min(clear, also(route))

        return self._first_fit(draw, fitness)

    def offsets(self, route: Route) -> Complexes:
        """From the platform to a route, at moments all through the mission."""
        return route.places(self._times_s) - self.mission.carrier.route.places(self._times_s)

    def _distant_route(self, speed_kn: float, nearest_m: float, farthest_m: float) -> Route:
        return self._first_fit(
            lambda: self._random_route(speed_kn, self.rng.uniform(nearest_m, farthest_m), 5.0, stray_m=farthest_m),
            lambda route: float(abs(self.offsets(route)).min() / nearest_m),
        )

    def _random_route(self, speed_kn: float, range_m: float, depth_m: float, stray_m: float) -> Route:
        """Nearly straight. In a mission so long that it would go farther than `stray_m`, it circles."""
        rng = self.rng
        speed_m_s = speed_kn * KNOT_M_S
        turn_deg_s = rng.normal(0, 0.02) if rng.random() < 0.4 else 0.0
        if speed_m_s * self.mission.duration_s > 3 * stray_m:
            turn_deg_s = rng.choice([-1, 1]) * np.degrees(speed_m_s / (rng.uniform(0.2, 0.5) * stray_m))
        place = polar(range_m, rng.uniform(0, 360))
        course_deg = rng.uniform(0, 360)
        place += self.mission.carrier.route.place
        return Route(place=place, course_deg=course_deg, speed_m_s=speed_m_s, turn_deg_s=turn_deg_s, depth_m=depth_m)

    def _first_fit(self, draw: Callable[[], Route], fitness: Fitness) -> Route:
        tried = []
        for _ in range(ATTEMPTS):
            route = draw()
            tried.append((fitness(route), route))
            if tried[-1][0] >= 1:
                break
        return max(tried, key=lambda pair: pair[0])[1]
