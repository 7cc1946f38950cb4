"""Ships on exact straight courses, whose closest approach is known in closed form."""

import math
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from geographiclib.geodesic import Geodesic

from halocline.config import AlarmSettings, Config
from halocline.engine.close_pass import ClosePasses
from halocline.engine.engine import Results
from halocline.events import Packet, Platform, Pose, Tick, VesselDetails
from halocline.picture import NO_MOTION, stamp
from halocline.runtime.pipeline import Pipeline
from halocline.thinlink.codec import Summary, encode
from seascape import LAT, LON, SHIP, START, Mover, scan

SPEED_M_S = 12 * 1852 / 3600
STEP_S = 5


def ship(closest_m, at_s, **fields):
    """It steams south at 12 knots, and is due east of the platform at its closest."""
    north_m = SPEED_M_S * at_s
    return Mover(math.degrees(math.atan2(closest_m, north_m)), math.hypot(closest_m, north_m), 180, **fields)


def alarms(movers, seconds, own, first=(), **settings):
    """Each new `close_pass` with its second, and its last update. `own` gives the platform's event of a second."""
    engine = Pipeline(Config(alarms=settings)).engine
    results = Results()
    engine.step(first, results)
    for second in range(0, seconds, STEP_S):
        engine.step([*(each.report(second) for each in movers if each.mmsi), own(second)], results)
    last = {each["key"]: each for each in results.alarms if each["kind"] == "close_pass"}
    return [(datetime.fromisoformat(each["time"]).timestamp() - START, each) for each in last.values()]


def fix(second, east_m=0.0):
    place = Geodesic.WGS84.Direct(LAT, LON, 90, east_m)
    return Pose(time=START + second, platform="alpha", lat=place["lat2"], lon=place["lon2"])


def test_a_vessel_that_is_not_heard_raises_one_alarm_ten_minutes_before_it_is_close():
    movers = [ship(300, 900, mmsi=1), ship(800, 900, mmsi=2), ship(100, -200, mmsi=3), Mover(0, 200, 0, 0, mmsi=4)]
    ((second, alarm),) = alarms(movers, 1200, fix, [VesselDetails(time=START, mmsi=1, name="ISLE OF MAY")])
    inside_s = math.sqrt(500**2 - 300**2) / SPEED_M_S
    assert second == pytest.approx(900 - inside_s - 600, abs=20)
    assert alarm["message"].startswith("ISLE OF MAY at ")
    assert datetime.fromisoformat(alarm["ended"]).timestamp() - START == pytest.approx(900 + inside_s, abs=15)


def test_the_platforms_own_way_counts_but_a_jump_of_its_position_does_not():
    movers = [ship(1200, 500, mmsi=1)]
    assert "will pass 190 m off in" in alarms(movers, 120, lambda second: fix(second, 2.0 * second))[0][1]["message"]
    assert alarms(movers, 200, lambda second: fix(second, 300 * (second > 100))) == []


@pytest.mark.parametrize(
    ("first", "settings", "count"),
    [
        ([], {}, 1),
        ([], {"close_pass_m": 0}, 0),
        ([Platform(time=START, platform="alpha", mmsi=1)], {}, 0),
        ([Pose(time=START, platform="alpha", lat=LAT, lon=LON, moored=True)], {}, 0),
        ([Pose(time=START, platform="alpha", lat=LAT, lon=LON, moored=True)], {"close_pass_m": 400}, 1),
    ],
)
def test_a_mooring_has_the_alarm_only_on_request_and_no_platform_has_it_for_itself(first, settings, count):
    assert len(alarms([ship(300, 300, mmsi=1)], 40, lambda second: scan([], second), first, **settings)) == count


def test_a_ship_that_is_both_heard_and_on_ais_is_one_alarm():
    movers = [ship(200, 300, mmsi=1, sound=SHIP)]
    ((_, alarm),) = alarms(movers, 300, lambda second: scan(movers, second))
    assert alarm["contact"] == "alpha-1"


@pytest.mark.parametrize("hears", [False, True])
def test_a_vessels_alarm_ends_when_the_platform_falls_silent_or_loses_its_position(hears):
    def own(second):
        if second < 60:
            return replace(fix(second), received=START + second)
        if hears and second % 10:
            return replace(scan([], second), lat=None, lon=None, received=START + second)
        return Tick(time=START + second, received=START + second)

    ((_, alarm),) = alarms([ship(300, 300, mmsi=1)], 200, own)
    assert alarm["ended"] == stamp(START + 50)


@pytest.mark.parametrize(
    ("cpa_m", "late_s", "own_m_s", "count"),
    [(200, 30, 0.3, 1), (1500, 30, 0.3, 0), (200, 7200, 0.3, 0), (200, 30, 0, 0)],
)
def test_a_packet_raises_the_alarm_unless_it_is_long_overdue_or_from_a_mooring(cpa_m, late_s, own_m_s, count):
    own = {"lat": LAT, "lon": LON, "north_m_s": own_m_s, "east_m_s": 0}
    motion = {"bearing_deg": 10, "analysed_m": 2000, "range_sd_m": 200, "cpa_m": cpa_m, "cpa_s": 300}
    summary = Summary(time=int(START), held_s=400, tag=0, masses={"lofar": SHIP[:2]}, **own, **motion)
    packet = Packet(time=START + late_s, data=encode("alpha", [summary], 340)[0])
    raised = alarms([], 10, lambda second: packet)
    assert len(raised) == count
    assert all("it will pass 200 m off in 5 min (by packet" in each["message"] for _, each in raised)


def heard(movers, bearings=True):
    rng = np.random.default_rng(2)

    def own(second):
        made = scan(movers, second)
        for observation in made.observations:
            observation.level_db += rng.normal(0, 1)
            if not bearings:
                observation.bearing_deg = observation.bearing_sd_deg = None
        return made

    return own


@pytest.mark.parametrize(("bearings", "warning_s"), [(True, 200), (False, 90)])
def test_a_ship_with_no_ais_and_no_range_alarms_by_growing_louder_on_a_steady_bearing(bearings, warning_s):
    close, clear = ([ship(closest_m, 600, sound=SHIP)] for closest_m in (150, 1500))
    ((second, alarm),) = alarms(close, 620, heard(close, bearings))
    assert second < 600 - warning_s
    assert alarm["contact"] == "alpha-1"
    assert alarms(clear, 620, heard(clear, bearings)) == []


def test_an_engine_that_starts_is_no_approach():
    def own(second):
        made = scan([Mover(40, 3000, speed_kn=0, sound=SHIP)], second)
        made.observations[0].level_db += 15 * (second > 200)
        return made

    assert alarms([], 500, own) == []


@pytest.mark.parametrize(
    ("cpa_m", "after_s", "range_m", "sd_m", "cause"),
    [
        (300, 240, 1500, 50, "it will pass 300 m off in 4 min"),
        (600, 240, 1500, 50, None),
        (600, 240, 1500, 400, "it will pass 600 m off in 4 min"),
        (300, 900, 5000, 50, None),
        (300, -240, 1500, 50, None),
        (300, -20, 320, 50, "it will pass 320 m off now"),
        (None, 0, 320, 50, "it is 320 m off now"),
        (None, 0, 1500, 50, None),
    ],
)
def test_a_contact_with_a_closest_approach_is_judged_by_that_and_its_error(cpa_m, after_s, range_m, sd_m, cause):
    made = scan([ship(300, 240, sound=SHIP)], 0)
    contact = {**NO_MOTION, "id": "alpha-1", "vessel": None, "label": "surface", "bearing_deg": 10.0}
    contact |= {"cpa_m": cpa_m, "cpa_time": stamp(START + after_s), "range_m": range_m, "range_sd_m": sd_m}
    assert ClosePasses(AlarmSettings(), store=None).of_contacts(made, [contact]).get("alpha-1") == cause
