import math
from dataclasses import replace

import numpy as np
import pytest

from halocline.contact_history import KEEP_S, ContactHistory
from halocline.engine.fuser import Fuser
from halocline.events import Observation, Scan
from halocline.evidence.method import FIELD
from seascape import LAT, LON, START

SPEED_M_S = 6.0
CLOSEST_M = 1500.0
CLOSEST_S = 120
CLOSEST_DEG_S = math.degrees(SPEED_M_S / CLOSEST_M)


def passing_deg(second):
    """A ship on a straight course, due north at its closest, going east."""
    return math.degrees(math.atan2(SPEED_M_S * (second - CLOSEST_S), CLOSEST_M)) % 360


def observed(second, track="a", **fields):
    return Observation(track=track, masses={}, **{"bearing_deg": passing_deg(second)} | fields)


def rates(observations, seconds=241, profile="field", **fields):
    """The bearing rate of the last contact in each second, on a platform with no position and no AIS."""
    fuser = Fuser(profile)
    scans = (Scan(time=START + t, platform="alpha", observations=observations(t), **fields) for t in range(seconds))
    return [fuser.fuse(scan)[-1]["bearing_rate_deg_s"] for scan in scans]


@pytest.mark.parametrize("profile", ["field", "paper", replace(FIELD, sources=("lofar",))])
def test_the_bearing_rate_of_a_pass_through_north_is_speed_over_range_at_its_closest(profile):
    found = rates(lambda t: [observed(t)], profile=profile)
    assert found[CLOSEST_S] == pytest.approx(CLOSEST_DEG_S, rel=0.01)
    for second in range(30, 241, 5):
        along_m = SPEED_M_S * (second - 15 - CLOSEST_S)  # in the middle of the 30 s that are fitted
        assert found[second] == pytest.approx(CLOSEST_DEG_S / (1 + (along_m / CLOSEST_M) ** 2), rel=0.01)


def test_a_contact_has_no_rate_for_its_first_fifteen_seconds():
    assert [rate is not None for rate in rates(lambda t: [observed(t)], 20)] == [False] * 15 + [True] * 5


def test_only_true_bearings_give_a_rate():
    assert set(rates(lambda t: [observed(t)], 40, relative=True)) == {None}
    assert set(rates(lambda t: [observed(t, bearing_deg=None)], 40)) == {None}


def test_predicted_bearings_do_not_count_towards_the_rate():
    found = rates(lambda t: [observed(t, bearing_deg=40.0, coasting=True) if t > CLOSEST_S else observed(t)])
    assert found[CLOSEST_S + 10] == pytest.approx(CLOSEST_DEG_S, rel=0.01)
    assert found[CLOSEST_S + 30] is None


def test_the_rate_follows_the_side_that_a_line_array_settles_on():
    def ambiguous(second):
        true_deg = passing_deg(second)
        mirror_deg = (180 - true_deg) % 360
        if second < CLOSEST_S - 10:
            return [observed(second, bearing_deg=mirror_deg, mirror_deg=true_deg)]
        return [observed(second)]

    assert rates(ambiguous)[CLOSEST_S] == pytest.approx(CLOSEST_DEG_S, rel=0.01)


def test_a_jump_between_lobes_gives_no_rate_and_spoils_no_later_one():
    def jumping(second):
        true_deg = passing_deg(second)
        if not 40 <= second < CLOSEST_S - 20:
            return [observed(second)]
        lobes_deg = [(true_deg + off_deg) % 360 for off_deg in (0, 35, 180)]
        return [observed(second, bearing_deg=lobes_deg.pop(second // 7 % 3), lobes_deg=tuple(lobes_deg))]

    found = rates(jumping)
    assert set(found[40 : CLOSEST_S - 5]) == {None}
    assert found[CLOSEST_S] == pytest.approx(CLOSEST_DEG_S, rel=0.01)


def test_a_contact_keeps_its_history_while_others_come_and_go():
    def crowd(second):
        return [
            *(observed(second, f"{second // 7}.{n}", bearing_deg=200.0) for n in range(second // 7 % 3)),
            observed(second),
        ]

    assert rates(crowd)[CLOSEST_S] == pytest.approx(CLOSEST_DEG_S, rel=0.01)


def test_the_history_holds_a_quarter_of_an_hour_of_all_that_was_measured():
    history = ContactHistory(step_s=5)
    history.reorder(np.array([-1]))
    for second in range(2003):
        observation = observed(second, elevation_deg=-8.0, frequency_hz=second / 10, range_m=900.0, level_db=-math.inf)
        lat = None if second < 1900 else LAT
        history.add(Scan(time=START + second, platform="alpha", observations=[observation], lat=lat, lon=LON))

    own, measured = history.since(START + 2002 - KEEP_S)
    seconds = np.array([*range(1105, 2001, 5), 2002])
    np.testing.assert_array_equal(own.time - START, seconds)
    np.testing.assert_array_equal(own.lat, np.where(seconds < 1900, np.nan, LAT))
    np.testing.assert_array_equal(measured.frequency_hz, [seconds / 10])
    assert (measured.elevation_deg == -8).all()
    assert (measured.range_m == 900).all()
    assert np.isnan(measured.level_db).all()
    np.testing.assert_array_equal(history.located(100, need_heading=True).own.time - START, seconds[seconds >= 1900])
