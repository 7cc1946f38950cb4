import math

import numpy as np
import pytest
from geographiclib.geodesic import Geodesic

from halocline.localisation.triangulation import BearingLine, cross

WGS84 = Geodesic.WGS84


def sight_of(target, bearing_deg, range_m, error_deg=0.0, sd_deg=1.0):
    """From a platform that lies so far from the target."""
    line = WGS84.Direct(*target, bearing_deg, range_m)
    return BearingLine(line["lat2"], line["lon2"], 0, (line["azi2"] + 180 + error_deg) % 360, sd_deg)


@pytest.mark.parametrize("target", [(0, 0), (52, 4), (-60, 179.999), (89.9, 30)])
def test_true_bearings_meet_at_the_target_anywhere_on_earth(target):
    found = cross([sight_of(target, 80, 9000), sight_of(target, 200, 4000)])
    assert WGS84.Inverse(*target, found.lat, found.lon)["s12"] < 0.1


def test_at_a_right_angle_each_axis_is_a_range_times_a_bearing_error():
    found = cross([sight_of((52, 4), 30, 1000), sight_of((52, 4), 120, 3000)])
    assert (found.major_sd_m, found.minor_sd_m) == pytest.approx(np.radians([3000, 1000]), rel=1e-3)
    assert found.major_deg == pytest.approx(30, abs=0.01)


@pytest.mark.parametrize("platforms", [2, 3])
def test_the_ellipse_holds_the_truth_as_often_as_it_claims(platforms):
    rng, inside = np.random.default_rng(0), []
    for _ in range(600):
        ways = rng.uniform(0, 360) + np.arange(platforms) * rng.uniform(25, 100)
        if found := cross([sight_of((52, 4), way, rng.uniform(500, 3000), rng.normal()) for way in ways]):
            line = WGS84.Inverse(found.lat, found.lon, 52, 4)
            turn = math.radians(line["azi1"] - found.major_deg)
            radii = line["s12"] * math.hypot(math.cos(turn) / found.major_sd_m, math.sin(turn) / found.minor_sd_m)
            inside.append(radii**2 < 5.991)  # chi-square with two degrees of freedom
    assert len(inside) > 580
    assert np.mean(inside) == pytest.approx(0.95, abs=0.025)


def test_bearings_that_cannot_be_of_one_place_do_not_cross():
    target = 52, 4
    one, other = sight_of(target, 0, 2000), sight_of(target, 90, 2000)
    assert cross([one, other._replace(range_m=2050, range_sd_m=100)])
    assert not cross([one, other._replace(range_m=900, range_sd_m=100)])
    assert not cross([one, sight_of(target, 90, 2000, error_deg=180)])
    assert not cross([one, sight_of(target, 3, 2500)])
    assert not cross([one, sight_of(target, 180, 2000)])
    assert not cross([one, one])
    assert not cross([one, other, sight_of(target, 220, 2000, error_deg=15)])
    assert not cross([sight_of(target, 0, 50_000), other])
