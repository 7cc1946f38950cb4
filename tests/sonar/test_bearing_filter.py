from copy import deepcopy

import numpy as np
import pytest

from halocline.arrays import wrap_deg
from halocline.sonar.bearing_filter import DRIFT_DEG_S2, BearingFilter

SONAR_SD_DEG = 0.5
COMPASS_SD_DEG = 2.0


def voyage(seed, seconds=60, sources=3):
    """Bearings that wander as the filter expects, seen from a slow turn through north with a jittering compass.

    Gives the filter, its NIS, and its errors in units of their stated deviations.
    """
    rng = np.random.default_rng(seed)
    rates_deg_s = rng.normal(0, 0.1, sources) + rng.normal(0, DRIFT_DEG_S2, (seconds, sources)).cumsum(axis=0)
    true_deg = rng.uniform(0, 360, sources) + rates_deg_s.cumsum(axis=0)
    kalman = BearingFilter()
    nis = []
    errors = []
    for second in range(seconds):
        heading_deg = 355 + 0.2 * second
        kalman.predict(rng.normal(heading_deg, COMPASS_SD_DEG) % 360)
        for row, measured_deg in enumerate(rng.normal(true_deg[second] - heading_deg, SONAR_SD_DEG)):
            if second:
                nis.append(kalman.observe(row, measured_deg, SONAR_SD_DEG**2, alone=False))
            else:
                kalman.add(measured_deg, SONAR_SD_DEG**2)
        kalman.observe_compass()
        errors.append(wrap_deg(kalman.bearings_deg - true_deg[second]) / np.sqrt(kalman.variances))
    return kalman, np.array(nis), np.array(errors)


def test_innovations_and_errors_are_about_as_large_as_the_filter_says():
    """For a consistent filter both have a mean square of 1. This one allows for lag, so it may be a little cautious."""
    voyages = [voyage(seed) for seed in range(30)]
    assert 0.7 < np.mean([nis[30:] for _, nis, _ in voyages]) < 1.15
    assert 0.4 < np.mean([errors[10:] ** 2 for _, _, errors in voyages]) < 1.3


def test_tracks_together_outvote_a_compass_that_jumps():
    kalman, _, _ = voyage(0)
    heading_deg = kalman.heading_deg
    before_deg = kalman.bearings_deg
    kalman.predict(heading_deg + 15)
    for row, bearing_deg in enumerate(before_deg):
        kalman.observe(row, bearing_deg - heading_deg, SONAR_SD_DEG**2, alone=False)
    kalman.observe_compass()
    assert abs(wrap_deg(kalman.bearings_deg - before_deg)).max() < 2


def test_a_doubtful_bearing_corrects_itself_and_leaves_the_heading_and_the_others_alone():
    before, _, _ = voyage(0)
    before.predict(before.heading_deg)
    alone = deepcopy(before)
    together = deepcopy(before)
    measured_deg = before.bearings_deg[1] - before.heading_deg + 2
    alone.observe(1, measured_deg, SONAR_SD_DEG**2, alone=True)
    together.observe(1, measured_deg, SONAR_SD_DEG**2, alone=False)

    assert alone.heading_deg == before.heading_deg != together.heading_deg
    for name in ("bearings_deg", "rates_deg_s", "variances"):
        np.testing.assert_array_equal(getattr(alone, name)[[0, 2]], getattr(before, name)[[0, 2]])
        # A Schmidt update gives the states that it does correct their optimal values.
        assert getattr(alone, name)[1] == pytest.approx(getattr(together, name)[1])
        assert getattr(alone, name)[1] != getattr(before, name)[1]
