import numpy as np
import pytest
from geographiclib.geodesic import Geodesic

from halocline.arrays import wrap_deg
from halocline.geodesy import inverse, offset

MILLIMETRE = 1e-3


def assert_agrees_with_geographiclib(lat1, lon1, lat2, lon2):
    range_m, bearing_deg = inverse(lat1, lon1, lat2, lon2)
    mask = Geodesic.STANDARD | Geodesic.REDUCEDLENGTH
    lines = [Geodesic.WGS84.Inverse(*point, mask) for point in zip(lat1, lon1, lat2, lon2, strict=True)]
    s12, azi1, m12 = (np.array([line[key] for line in lines]) for key in ("s12", "azi1", "m12"))
    assert np.abs(range_m - s12).max() < MILLIMETRE
    assert np.abs(np.radians(wrap_deg(bearing_deg - azi1)) * m12).max() < MILLIMETRE
    assert ((bearing_deg >= 0) & (bearing_deg < 360)).all()


def test_any_two_points_agree_with_geographiclib():
    assert_agrees_with_geographiclib(*np.random.default_rng(0).uniform(-1, 1, (4, 2000)) * [[90], [180], [90], [180]])


def test_short_lines_across_the_date_line():
    lat, north, west, east = np.random.default_rng(1).uniform(0, 1, (4, 500))
    assert_agrees_with_geographiclib(160 * lat - 80, 180 - west / 4, 160 * lat - 80 + north / 4, east / 4 - 180)


@pytest.mark.parametrize("within_deg", [1e-6, 0.01, 1, 10])
def test_nearly_antipodal_points(within_deg):
    lat, lon, north, east = np.random.default_rng(2).uniform(-1, 1, (4, 200))
    assert_agrees_with_geographiclib(79 * lat, lon, within_deg * north - 79 * lat, lon + 180 + within_deg * east)


def test_poles_equator_and_coincident_points():
    cases = [(90, 0, -90, 0), (90, 0, 10, 20), (0, 0, 0, 90), (0, 0, 0, 179.7), (0, 0, 0, 180), (50, 4, 50, 4)]
    assert_agrees_with_geographiclib(*np.array([*cases, (0, 0, 0, 0), (1e-9, 0, -1e-9, 50), (5, 180, 6, -180)]).T)


def test_scalars_broadcast():
    assert inverse(0.0, 0.0, 0.0, 1.0) == pytest.approx((111319.4908, 90))
    assert inverse(0.0, 0.0, 0.1, 179.9)[0] == pytest.approx(Geodesic.WGS84.Inverse(0, 0, 0.1, 179.9)["s12"])


def test_karneys_test_set(shared):
    lat1, lon1, azi1, lat2, lon2, _, s12, _, m12, _ = np.loadtxt(shared / "data/geodesy/GeodTest-100.dat").T
    range_m, bearing_deg = inverse(lat1, lon1, lat2, lon2)
    assert np.abs(range_m - s12).max() < MILLIMETRE
    assert np.abs(np.radians(wrap_deg(bearing_deg - azi1)) * m12).max() < MILLIMETRE


def test_a_step_of_a_kilometre_lands_within_a_decimetre():
    lat, lon = offset(np.array(45.0), np.array(179.999), np.array(600 + 800j))
    expected = Geodesic.WGS84.Direct(45, 179.999, np.degrees(np.arctan2(800, 600)), 1000)
    assert Geodesic.WGS84.Inverse(lat, lon, expected["lat2"], expected["lon2"])["s12"] < 0.1
