import numpy as np
import pytest
from scipy import integrate, signal, stats

from halocline.simulator.motion import Route
from halocline.simulator.scene import Carrier, Sector
from simulator.sounds import heard, over_db

PAIR = Carrier(route=Route(course_deg=30, depth_m=30), elements_m=((0, 0, 0), (0.9, 0, 0)))


def alone(sector, seconds=30):
    return heard(seconds=seconds, carrier=PAIR, sectors=(sector,)) - heard(seconds=seconds, carrier=PAIR)


@pytest.mark.parametrize("kind", ["shrimp", "surf", "lane"])
def test_coherence_is_the_integral_over_the_sector(kind):
    sound = alone(Sector(kind=kind, bearing_deg=100, width_deg=60, snr_db=20, elevation_deg=0))
    hz, cross = signal.csd(*sound.T, 8000, nperseg=256)
    _, power = signal.welch(sound[:, 0], 8000, nperseg=256)
    off_bow = np.radians([40, 100])
    summed, _ = integrate.quad_vec(lambda angle: np.exp(2j * np.pi * hz * 0.9 * np.cos(angle) / 1500), *off_bow)
    band = (hz > 300) & (hz < 3300)
    assert abs(cross / power - summed / np.ptp(off_bow))[band].max() < 0.12


@pytest.mark.parametrize(
    ("kind", "peak_hz", "far_hz"), [("shrimp", (3000, 3400), (200, 300)), ("lane", (120, 180), (3000, 3400))]
)
def test_shrimp_are_high_and_a_lane_is_low(kind, peak_hz, far_hz):
    sound = alone(Sector(kind=kind, bearing_deg=0, width_deg=40, snr_db=10))[:, 0]
    noise = heard(seconds=30)[:, 0]
    assert 8 < over_db(sound, noise, peak_hz) < 10.5
    assert over_db(sound, noise, far_hz) < -5


def test_shrimp_are_impulsive_and_surf_is_not():
    shrimp, surf = (alone(Sector(kind=k, bearing_deg=0, width_deg=40, snr_db=10), 8)[:, 0] for k in ("shrimp", "surf"))
    assert stats.kurtosis(shrimp) > 20
    assert stats.kurtosis(surf) < 1
