import numpy as np
import pytest

from halocline.arrays import wrap_deg
from halocline.simulator.scenario_builder import tetrahedron
from halocline.sonar import covariance, geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.ray_pairs import PairFinder

pytestmark = pytest.mark.filterwarnings("error")

NO_RIVALS = np.zeros(0)


def finder(rays, edge_m=0.6, rate_hz=8000, comb_hz=None, scale=1.0):
    """Noise as loud as the sea, from bearing 40° by rays of (delay, elevation, gain). Delays are made in time."""
    rng = np.random.default_rng(0)
    elements_m = np.array(tetrahedron(edge_m))
    hz = np.arange(rate_hz // 2 + 1)
    voice = np.fft.rfft(rng.normal(size=rate_hz))
    if comb_hz:
        voice[::comb_hz] *= 100
    sound = rng.normal(size=(4, rate_hz))
    for delay_s, elevation_deg, gain in rays:
        leads_s = elements_m @ geometry.directions(40.0, elevation_deg) / 1500
        sound += gain * np.fft.irfft(voice * np.exp(2j * np.pi * np.outer(leads_s - delay_s, hz)))
    aperture = Aperture(elements_m, covariance.bands_for(edge_m / 1500, rate_hz / 2, 4), 1500)
    snapshots = covariance.snapshots(covariance.spectrum(np.float32(scale * sound)), aperture.bands)
    waves = aperture.steering(geometry.directions(40.0, np.array([ray[1] for ray in rays])))
    return PairFinder(snapshots, waves @ geometry.adjoint(waves) + np.eye(4, dtype=np.float32), aperture)


@pytest.mark.parametrize(
    ("edge_m", "rate_hz", "delay_s"), [(0.6, 8000, 0.0123), (0.6, 8000, 0.1), (0.15, 48_000, 0.04)]
)
def test_two_rays_closer_than_the_array_resolves_are_measured_apart(edge_m, rate_hz, delay_s):
    pair = finder([(0, 2, 1), (delay_s, 9, -0.8)], edge_m, rate_hz).pairs(40, NO_RIVALS)[0]
    assert pair.delay_s == pytest.approx(delay_s, abs=3e-5)
    assert (pair.first_deg, pair.second_deg) == pytest.approx((2, 9), abs=1.5)
    assert abs(wrap_deg(pair.phase_deg - 180)) < 20


def test_three_rays_make_three_pairs_each_in_the_order_of_arrival():
    pairs = finder([(0, -3, 1), (0.01, 15, -0.9), (0.027, -30, 0.8)]).pairs(40, NO_RIVALS)
    found = np.array(sorted((1000 * pair.delay_s, pair.first_deg, pair.second_deg) for pair in pairs[:3]))
    assert found == pytest.approx(np.array([(10, -3, 15), (17, 15, -30), (27, -3, -30)]), abs=2.5)


def test_a_series_of_tones_does_not_hide_an_echo():
    pair = finder([(0, 2, 1), (0.0123, 9, -0.8)], comb_hz=130).pairs(40, NO_RIVALS)[0]
    assert pair.delay_s == pytest.approx(0.0123, abs=3e-5)


def test_a_pair_that_leaks_from_another_bearing_is_left_to_it():
    heard = finder([(0, 2, 1), (0.0123, 9, -0.8)])
    assert heard.pairs(52, NO_RIVALS)
    assert heard.pairs(52, np.array([40.0])) == []


def test_digital_silence_has_no_pairs():
    assert finder([(0, 5, 1)], scale=0).pairs(40, NO_RIVALS) == []
