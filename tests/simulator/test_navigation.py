import numpy as np
import pynmea2
import pytest
from geographiclib.geodesic import Geodesic

from halocline.simulator import navigation
from halocline.simulator.hardware import Compass, DeadReckoning
from halocline.simulator.motion import Oscillation, Route
from halocline.simulator.scene import Carrier, Mission

NORTHWARD = Route(speed_m_s=1)


def logged(kind, seconds, route=NORTHWARD, **parts):
    """Each sentence of a kind as pynmea2 reads it, by its second."""
    mission = Mission(origin=(0, 0), carrier=Carrier(route=route, **parts), duration_s=seconds)
    return {
        time - mission.start: pynmea2.parse(line, check=True)
        for time, lines in navigation.messages(mission)
        for line in lines.decode().splitlines()
        if line[3:6] == kind
    }


def headings(seconds, **parts):
    log = logged("HDT", seconds, **parts)
    return np.array(list(log)), np.unwrap([float(hdt.heading) for hdt in log.values()], period=360)


def test_lag_and_jitter_are_recovered_by_correlation_with_the_true_yaw():
    compass = Compass(lag_s=0.8, jitter_deg=1.5)
    time_s, read_deg = headings(
        600, route=Route(course_deg=90, speed_m_s=1), yaw=(Oscillation(10, 13),), compass=compass
    )
    lags_s = np.arange(-3, 3, 0.01)
    true_deg = 90 + 10 * np.sin(2 * np.pi * (time_s - lags_s[:, None]) / 13)
    best = np.corrcoef(read_deg, true_deg)[0, 1:].argmax()
    assert lags_s[best] == pytest.approx(0.8, abs=0.05)
    assert np.std(read_deg - true_deg[best]) == pytest.approx(1.5, abs=0.12)


def test_a_compass_swing_recovers_the_deviation():
    circle = Route(course_deg=20, speed_m_s=1, turn_deg_s=1)
    time_s, read_deg = headings(360, route=circle, compass=Compass(deviation_deg=(1, -3, 2, 0.5, -1)))
    h = np.radians(read_deg)
    terms = np.array([np.ones(len(h)), np.sin(h), np.cos(h), np.sin(2 * h), np.cos(2 * h)]).T
    assert np.linalg.lstsq(terms, 20 + time_s - read_deg)[0] == pytest.approx([1, -3, 2, 0.5, -1], abs=0.04)


@pytest.mark.parametrize("kind", ["HDT", "XDR"])
def test_attitude_is_logged_at_its_interval(kind):
    assert list(logged(kind, 100, compass=Compass(interval_s=30))) == [-5, 25, 55, 85]


def test_dead_reckoning_misses_the_current_from_one_fix_to_the_next():
    log = logged("RMC", 60, dead_reckoning=DeadReckoning(current_m_s=0.3j, fix_s=-2000, surfacing_s=200))
    assert list(log) == sorted(log)
    assert [second for second, rmc in log.items() if rmc.mode_indicator == "A"] == [-2000, 200]
    for second, west_m in ((-2000, 0), (0, 600), (60, 618), (140, 642), (200, 0)):
        true = Geodesic.WGS84.Direct(0, 0, 0, second)
        error = Geodesic.WGS84.Inverse(true["lat2"], true["lon2"], log[second].latitude, log[second].longitude)
        assert error["s12"] == pytest.approx(west_m, abs=0.1)
        assert not west_m or error["azi1"] == pytest.approx(-90, abs=0.1)
