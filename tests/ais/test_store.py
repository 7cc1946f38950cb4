import cmath
import math
import random
from dataclasses import replace

import numpy as np
import pytest
from geographiclib.geodesic import Geodesic
from scipy.interpolate import CubicHermiteSpline

from halocline.ais import store as store_module
from halocline.ais.alignment import align
from halocline.ais.coverage import coverage
from halocline.ais.store import AisStore
from halocline.ais.tracks import motion
from halocline.contact_history import OwnTrack
from halocline.engine.fuser import Fuser
from halocline.events import VesselDetails, VesselReport
from seascape import LAT, LON, START, Mover, crossing

pytestmark = pytest.mark.filterwarnings("error")

SHIP = crossing(30, 3000, mmsi=1)
DAY_S = 86_400


def stored(reports, keep_s=DAY_S):
    traffic = AisStore(keep_s)
    for report in reports:
        assert traffic.take(report) is None
    return traffic


def tracks_at(traffic, second):
    return traffic.everywhere(START + second, START + second + 1200)


def miss_m(track, truth):
    place = motion([track], np.array([truth.time]))
    return Geodesic.WGS84.Inverse(place.lat.item(), place.lon.item(), truth.lat, truth.lon)["s12"]


def circling(second):
    """10 m/s on a circle of 500 m."""
    place = Geodesic.WGS84.Direct(LAT, LON, math.degrees(second / 50), 500)
    cog_deg = (math.degrees(second / 50) + 90) % 360
    return VesselReport(
        time=START + second, mmsi=1, lat=place["lat2"], lon=place["lon2"], sog_kn=19.44, cog_deg=cog_deg
    )


def test_the_spline_is_scipys_and_follows_a_turn():
    knots = np.arange(0, 121, 30)
    (track,) = tracks_at(stored(map(circling, knots.tolist())), 60)
    spline = CubicHermiteSpline(knots, 500 * np.exp(1j * knots / 50), 10j * np.exp(1j * knots / 50))
    for second in range(3, 120, 7):
        range_m, angle = cmath.polar(spline(second))
        place = Geodesic.WGS84.Direct(LAT, LON, math.degrees(angle), range_m)
        assert miss_m(track, replace(circling(second), lat=place["lat2"], lon=place["lon2"])) < 0.05
        assert miss_m(track, circling(second)) < 0.3  # a straight line would be 22 m off


@pytest.mark.parametrize("unknown", [{}, {"sog_kn": None, "cog_deg": None}, {"cog_deg": None}])
def test_dead_reckoning_goes_on_with_a_growing_error(unknown):
    (track,) = tracks_at(stored(SHIP.report(second, **unknown) for second in (0, 10)), 300)
    assert miss_m(track, SHIP.report(300)) < 3
    errors_m = motion([track], START + np.array([10, 40, 300])).sd_m[0]
    assert errors_m[0] < errors_m[1] < 60 < 300 < errors_m[2]


def platform_at(time, lat, lon):
    return OwnTrack(*np.array([[time], [lat], [lon], [0.0], [0.0]]))


def test_a_vessel_crosses_the_date_line():
    reports = [
        VesselReport(time=START + second, mmsi=1, lat=0, lon=lon, sog_kn=21.6, cog_deg=90)
        for second, lon in ((0, 179.999), (20, -179.999))
    ]
    nearby = stored(reports).near(-0.01, -180, 5000, START + 10, START + 99)
    seen = align(nearby, platform_at(START + 10, -0.01, -180), START + 99)
    assert (seen.range_m.item(), seen.line_of_sight_deg.item()) == pytest.approx((1105.7, 90), abs=0.1)


def test_order_and_repeats_change_nothing():
    reports = [circling(second) for second in range(0, 300, 10)]
    muddled = reports * 2 + [replace(reports[5], time=reports[5].time + 3)]
    muddled = random.Random(0).sample(muddled[:-1], 60) + muddled[-1:]
    assert tracks_at(stored(muddled), 0)[0].fixes == tracks_at(stored(reports), 0)[0].fixes


@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_jump_is_no_vessel_and_does_not_move_one(place):
    reports = [SHIP.report(10 * n, **{"lat": LAT + 1} if n == place else {}) for n in range(5)]
    (track,) = tracks_at(stored(reports), 40)
    assert miss_m(track, SHIP.report(10 * place)) < 1


def test_two_ships_on_one_mmsi_keep_their_own_tracks():
    other = crossing(210, 4000, mmsi=1)
    one, two = tracks_at(
        stored(ship.report(t + (ship is other)) for t in range(0, 99, 10) for ship in (SHIP, other)), 95
    )
    assert max(miss_m(one, SHIP.report(55)), miss_m(two, other.report(55))) < 1


def test_a_coarse_report_counts_only_without_a_fresh_precise_one():
    def coarse(second):
        return SHIP.report(second, coarse=True, lat=round(SHIP.report(second).lat * 600) / 600)

    (track,) = tracks_at(stored([coarse(0), SHIP.report(60), coarse(120), coarse(900)]), 900)
    assert [time - START for time in track.times] == [60, 900]
    assert motion([track], np.array([START + 900])).sd_m > 100


def test_names_come_in_parts_and_before_positions_and_unknown_is_none():
    fuser = Fuser()
    fuser.take(VesselDetails(time=START, mmsi=1, name="TERN"))
    fuser.take(VesselDetails(time=START, mmsi=1, length_m=12))
    assert fuser.vessels(START) == []
    fuser.take(SHIP.report(1, sog_kn=None, cog_deg=None))
    (vessel,) = fuser.vessels(START + 5)
    assert [vessel[key] for key in ("name", "length_m", "sog_kn", "cog_deg", "age_s")] == ["TERN", 12, None, None, 4]
    assert fuser.vessels(START + 3600) == []


def test_old_fixes_are_thinned_but_keep_their_turns():
    (straight,) = tracks_at(stored(replace(SHIP, speed_kn=3).report(t) for t in range(0, 7200, 2)), 0)
    (turning,) = tracks_at(stored(circling(t) for t in range(0, 7200, 2)), 0)
    assert len(straight) < 500
    assert max(miss_m(turning, circling(t)) for t in range(0, 7000, 37)) < 5


def test_only_so_much_is_kept_and_a_bad_clock_flushes_nothing():
    moored = replace(SHIP, speed_kn=0)
    traffic = stored((moored.report(t) for t in range(0, 10 * 3600, 180)), keep_s=2 * 3600)
    for days in (10_000, -10_000, *range(100, 200)):
        traffic.take(moored.report(0, time=START + days * DAY_S))
    assert [len(tracks_at(traffic, hours * 3600)) for hours in (6, 8.05, 10)] == [0, 1, 1]
    assert len(tracks_at(traffic, 9 * 3600)[0]) < 70


def test_vessels_past_the_limit_and_impossible_reports_are_refused(monkeypatch):
    monkeypatch.setattr(store_module, "MAX_VESSELS", 2)
    traffic = stored(SHIP.report(0, mmsi=mmsi) for mmsi in (1, 2))
    refused = [SHIP.report(0, mmsi=3), SHIP.report(1, lat=91), SHIP.report(1, time=math.nan)]
    assert [traffic.take(report).reason for report in refused] == ["too_many_vessels", "bad_position", "bad_time"]
    assert traffic.take(SHIP.report(10)) is None


@pytest.mark.parametrize(("second", "state"), [(1700, "healthy"), (1950, "healthy"), (2300, "stale"), (2800, "silent")])
def test_a_feed_of_one_moored_ship_is_healthy_between_its_reports(second, state):
    moored = Mover(0, 3000, speed_kn=0, mmsi=1)
    traffic = stored(moored.report(t) for t in range(0, 1801, 180))
    time = START + second
    assert (
        coverage(traffic, time, align(traffic.everywhere(time, time), platform_at(time, LAT, LON), time)).state == state
    )
