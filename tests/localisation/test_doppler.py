import numpy as np
import pytest

from halocline.localisation.doppler import STEPS, PassFinder, fit
from halocline.narrowband.tracker import Lines

pytestmark = pytest.mark.filterwarnings("error")

STEP_S = 3
END = STEPS * STEP_S
TIMES = STEP_S * (np.arange(STEPS) + 0.5)


def heard(hz, speed_m_s=6.0, distance_m=200.0, time=150.0, scatter_hz=0.1):
    """Log frequencies, from the rate at which the path lengthens."""
    path_m = np.hypot(distance_m, speed_m_s * (TIMES[:, None] + [-0.01, 0.01] - time))
    opening_m_s = np.diff(path_m)[:, 0] / 0.02
    noise_hz = np.random.default_rng(len(hz)).normal(0, scatter_hz, (len(hz), STEPS))
    return np.log(np.outer(hz, 1 / (1 + opening_m_s / 1500)) + noise_hz)


def found(*lines):
    return fit(np.vstack(lines), END, STEP_S, 1500)


def assert_is_the_pass(result):
    assert result.speed_m_s == pytest.approx(6, rel=0.05)
    assert result.distance_m == pytest.approx(200, rel=0.1)
    assert result.time == pytest.approx(150, abs=4)


def test_one_line_gives_speed_distance_and_time():
    assert_is_the_pass(found(heard([900])))


def test_hum_and_a_wandering_engine_do_not_spoil_it():
    hum = heard(60 * np.arange(1, 21), speed_m_s=0, scatter_hz=0.03)
    engine = heard(25 * np.arange(10, 25)) + 3e-3 * np.sin(TIMES / 7)
    assert_is_the_pass(found(heard([700, 1300]), hum, engine))


def test_lines_that_each_hold_a_part_of_the_pass_are_joined():
    lines = heard([500, 800, 1100, 1400])
    for row, line in enumerate(lines):
        line[: 20 * row] = line[20 * row + 36 :] = np.nan
    assert_is_the_pass(found(lines))


@pytest.mark.parametrize("time", [END + 30, END - 5, 5])
def test_half_a_pass_gives_nothing(time):
    assert found(heard([900, 1300], time=time)) is None


def test_a_machine_whose_speed_strays_is_seldom_a_pass():
    walks = np.random.default_rng(1).normal(0, 2e-4, (100, STEPS)).cumsum(axis=1)
    assert sum(found(heard([400, 800, 1200], speed_m_s=0) + walk) is not None for walk in walks) <= 2


def test_steady_lines_and_none_give_nothing():
    assert found(heard([400, 800], speed_m_s=0)) is None
    assert found(np.zeros((0, STEPS))) is None


def test_each_of_two_passes_is_given_after_it_and_then_forgotten():
    """The second is slower, and too long for the first window. A few seconds of it are missing."""
    finder = PassFinder(1500)
    given = {}
    for second in (second for second in range(1, 2700) if not 1300 <= second < 1310):
        speed_m_s, distance_m, time = (8, 160, 100) if second < 600 else (2, 400, 1400)
        along_m = speed_m_s * (second - time)
        hz = np.array([700, 1500]) * (1 - speed_m_s * along_m / np.hypot(distance_m, along_m) / 1500)
        loud = np.full(2, 100)
        lines = Lines(hz, *[loud] * 9, history_hz=np.tile(hz[:, None], 3))
        finder.push(second, lines, np.full(2, -1) if second in (1, 600) else np.arange(2), 10 * (second == 1310))
        given[second] = finder.found and finder.found[:3]
    assert given[200] == pytest.approx((8, 160, 100), rel=0.1)
    assert given[2000] == pytest.approx((2, 400, 1400), rel=0.1)
    assert given[90] is given[500] is given[1390] is given[2600] is None
