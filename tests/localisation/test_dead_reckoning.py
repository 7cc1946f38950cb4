"""A vehicle runs north at 1 m/s, and a current that it does not know of sets it east at 0.2 m/s."""

import pytest
from geographiclib.geodesic import Geodesic

from halocline.events import Pose
from halocline.localisation.dead_reckoning import with_hindsight
from halocline.localisation.ownship import OwnShip

DIVE_S = 3000


def place(second, drifting):
    north = Geodesic.WGS84.Direct(50, -5, 0, second)
    east = Geodesic.WGS84.Direct(north["lat2"], north["lon2"], 90, 0.2 * second * drifting)
    return east["lat2"], east["lon2"]


def logged(second):
    by_gps = second in (0, DIVE_S)
    lat, lon = place(second, drifting=by_gps)
    return Pose(time=second, platform="alpha", lat=lat, lon=lon, dead_reckoned=not by_gps)


def error_m(where, second):
    return Geodesic.WGS84.Inverse(where.lat, where.lon, *place(second, drifting=True))["s12"]


LOG = [logged(second) for second in range(0, DIVE_S + 1, 60)]


def test_the_stated_error_grows_with_the_true_one_until_the_next_fix():
    own = OwnShip()
    for pose in LOG:
        own.add(pose)
    for second in (300, 1200, 2940):
        fix = own.fix(second)
        assert fix.sd_m < error_m(fix, second) < 2 * fix.sd_m
    assert own.fix(DIVE_S).sd_m == 10


def test_a_log_that_begins_under_water_is_in_doubt_and_a_stated_error_is_believed():
    own = OwnShip()
    own.add(LOG[20])
    own.add(Pose(time=1300, platform="alpha", lat=50, lon=-5, dead_reckoned=True, position_sd_m=25))
    assert (own.fix(1200).sd_m, own.fix(1300).sd_m) == (300, 25)


def test_hindsight_spreads_the_jump_over_the_dive():
    corrected = list(with_hindsight(LOG, lambda platform: LOG))
    assert max(error_m(pose, pose.time) for pose in corrected) < 1
    assert corrected[-2].position_sd_m < 20 < corrected[25].position_sd_m < 150


def test_hindsight_without_the_first_fix_stays_within_its_stated_error():
    for pose in list(with_hindsight(LOG[20:], lambda platform: LOG[20:]))[:-1]:
        assert error_m(pose, pose.time) < pose.position_sd_m < 300


def test_a_dive_that_does_not_end_is_left_as_logged():
    last = list(with_hindsight(LOG[:-1], lambda platform: LOG[:-1]))[-1]
    assert (last.lat, last.lon) == (LOG[-2].lat, LOG[-2].lon)
    assert last.position_sd_m == pytest.approx(error_m(last, last.time), rel=0.3)
