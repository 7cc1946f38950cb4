"""Compass bias and drift, against exact geometry. The platform lies still, and misreports its heading or its place."""

from dataclasses import replace

import pytest
from geographiclib.geodesic import Geodesic

from halocline.arrays import wrap_deg
from halocline.engine.engine import Results
from halocline.engine.fuser import Fuser
from halocline.events import NoiseSource
from halocline.runtime.health import platform_health
from halocline.runtime.pipeline import Pipeline
from live import plotted
from seascape import LAT, LON, SHIP, VEHICLE, broadcast, crossing, listen, mmsi, scan, traffic

pytestmark = pytest.mark.filterwarnings("error")

COMPASS = {"heading_deg": 30.0, "heading_sd_deg": 2.0}


def ships(count=3, range_m=2500):
    return [crossing(115 * n, range_m, mmsi=n + 1, sound=SHIP) for n in range(count)]


def vehicle():
    return crossing(290, 700, speed_kn=3, sound=VEHICLE)


def stated(observation, second):
    observation.bearing_sd_deg = 2.2


def bias_left_deg(pictures, mover, row):
    errors = [wrap_deg(pictures[second][row]["bearing_deg"] - mover.polar(second)[0]) for second in range(60, 110)]
    return sum(errors) / len(errors)


def adrift(distance_m, bearing_deg, sd_m=400.0):
    place = Geodesic.WGS84.Direct(LAT, LON, bearing_deg, distance_m)
    return {"lat": place["lat2"], "lon": place["lon2"], "position_sd_m": sd_m}


def test_ships_on_ais_correct_the_bearing_of_a_vehicle():
    pictures = listen(Fuser(), [vehicle(), *ships()], 110, error_deg=4, alter=stated, **COMPASS)
    assert abs(bias_left_deg(pictures, vehicle(), 0)) < 1
    assert pictures[-1][0]["bearing_sd_deg"] < 1.5


def test_paper_leaves_bearings_as_they_came():
    pictures = listen(Fuser("paper"), [vehicle(), *ships()], 110, error_deg=2, alter=stated, **COMPASS)
    assert bias_left_deg(pictures, vehicle(), 0) == pytest.approx(2, abs=0.1)


def test_the_bias_outlasts_the_ships_and_is_partly_unknown_after_a_turn():
    fuser = Fuser()
    listen(fuser, ships(), 110, error_deg=4, alter=stated, **COMPASS)
    fuser.end("alpha")
    fuser.fuse(scan([vehicle()], 1500, **COMPASS))
    on_course = fuser.compass_bias("alpha")
    fuser.fuse(scan([vehicle()], 1505, heading_deg=210.0, heading_sd_deg=2.0))
    turned = fuser.compass_bias("alpha")
    assert on_course.deg == pytest.approx(4, abs=1)
    assert abs(turned.deg) < 2
    assert turned.sd_deg > 2 * on_course.sd_deg


def test_what_was_learnt_fades_over_days():
    fuser = Fuser()
    listen(fuser, ships(), 110, error_deg=4, alter=stated, **COMPASS)
    for hour in range(1, 200):
        fuser.fuse(scan([], 3600 * hour, **COMPASS))
    assert fuser.compass_bias("alpha") == pytest.approx((0, 2), abs=0.4)


@pytest.mark.parametrize("others", [0, 2])
def test_one_ship_off_its_ais_position_does_not_spoil_a_good_compass(others):
    def misplaced(observation, second):
        observation.bearing_sd_deg = 2.2
        observation.bearing_deg += 4 * (observation.track == "1")

    pictures = listen(Fuser(), [vehicle(), *ships(1 + others)], 110, alter=misplaced, **COMPASS)
    assert mmsi(pictures[-1][1]) == 1
    assert abs(bias_left_deg(pictures, vehicle(), 0)) < 0.2


@pytest.mark.parametrize("toward_deg", [0, 100, 230])
def test_600_m_of_drift_makes_no_ship_dark_and_is_pulled_in(toward_deg):
    fuser = Fuser()
    movers = [crossing(170, 2000, sound=SHIP), *ships(range_m=1500), *traffic(20)]
    pictures = listen(fuser, movers, 110, alter=stated, **COMPASS, **adrift(600, toward_deg))
    assert not any(contact["dark"] for contacts in pictures for contact in contacts[1:])
    assert [mmsi(contact) for contact in pictures[-1]] == [None, 1, 2, 3]
    assert pictures[-1][0]["dark"]
    shown = fuser.shown("alpha")
    assert Geodesic.WGS84.Inverse(LAT, LON, shown.lat, shown.lon)["s12"] < 2 * shown.position_sd_m < 200
    assert abs(fuser.compass_bias("alpha").deg) < 0.7


def test_drift_and_compass_bias_are_told_apart():
    fuser = Fuser()
    listen(fuser, ships(), 110, error_deg=-5, alter=stated, **COMPASS, **adrift(500, 45))
    shown = fuser.shown("alpha")
    assert fuser.compass_bias("alpha").deg == pytest.approx(-5, abs=1.2)
    assert Geodesic.WGS84.Inverse(LAT, LON, shown.lat, shown.lon)["s12"] < 80


def test_a_ship_within_the_error_of_own_position_is_not_dark():
    pictures = listen(Fuser(), [*ships(1, range_m=600), *traffic(5)], 40, **adrift(620, 10))
    assert not any(contacts[0]["dark"] for contacts in pictures)


def test_a_fix_is_not_moved_by_the_error_of_the_dive_before_it():
    fuser = Fuser()
    listen(fuser, ships(), 60, **adrift(600, 90))
    for second in range(60, 100):
        broadcast(fuser, ships(), second, second + 1)
        assert [mmsi(contact) for contact in fuser.fuse(scan(ships(), second, position_sd_m=10.0))] == [1, 2, 3]
        assert (fuser.shown("alpha").lat, fuser.shown("alpha").lon) == (LAT, LON)


def test_the_platform_shows_its_bias_and_noise_and_mirrors_are_corrected():
    engine = Pipeline().engine
    broadcast(engine.fuser, ships(), -240, 60)
    for second in range(60):
        heard = scan([vehicle(), *ships()], second, error_deg=4, **COMPASS)
        heard.observations[0].mirror_deg = 104.0
        heard.observations[0].lobes_deg = (1.0,)
        engine.step([replace(heard, noise=[NoiseSource(kind="sector", bearing_deg=2.0)])], Results())
    station = engine.stations["alpha"]
    health = platform_health("alpha", station, engine.now, [])
    bias_deg = health["compass_bias_deg"]
    assert abs(bias_deg - 4) < 2 * health["compass_bias_sd_deg"] < 2
    shown = health["heading_deg"], station.contacts[0]["mirror_deg"], station.noise[0]["bearing_deg"]
    assert shown == pytest.approx((30 - bias_deg, 104 - bias_deg, 362 - bias_deg), abs=0.1)
    assert station.contacts[0]["lobes_deg"] == pytest.approx([361 - bias_deg], abs=0.1)

    results = Results()
    engine.step([plotted(59, (400.0, 9.0, 100.0, None), (50.0, 9.0, None, None))], results)
    assert [line.bearing_deg for line in results.displays[0].lines] == [pytest.approx(100 - bias_deg, abs=0.1), None]


def test_contacts_with_lobes_do_not_correct_the_compass():
    def ambiguous(observation, second):
        observation.lobes_deg = ((observation.bearing_deg + 50) % 360,)

    fuser = Fuser()
    listen(fuser, ships(), 60, error_deg=4, alter=ambiguous, **COMPASS)
    assert fuser.compass_bias("alpha") == (0, 2)
