import numpy as np
import pytest

from halocline.arrays import wrap_deg
from halocline.sonar import geometry, search
from halocline.sonar.aperture import Aperture
from halocline.sonar.backoff import WAITS_S, Backoff
from halocline.sonar.covariance import Bands
from halocline.sonar.sound_field import FieldFit

ELEMENTS_M = geometry.level(np.random.default_rng(0).uniform(-0.6, 0.6, (8, 3)), 0, 0)
APERTURE = Aperture(ELEMENTS_M, Bands(200, 100, 64), 1500)


def waves(bearing_deg, elevation_deg):
    """The covariance of one plane wave in each band."""
    steering = APERTURE.steering(geometry.directions(np.array([bearing_deg]), elevation_deg))
    return steering @ geometry.adjoint(steering)


def test_the_steered_power_is_the_sum_of_the_beams_over_the_bands():
    matrices = np.array([waves(70.0, 5), waves(200.0, -10) + np.eye(8, dtype=np.float32)])
    weights = np.random.default_rng(1).uniform(size=(3, 64)).astype(np.float32)
    steering = APERTURE.steering(APERTURE.search_directions)
    exact = np.einsum("kb,bid,mbij,bjd->mkd", weights, steering.conj(), matrices, steering, optimize=True).real
    found = search.steered_power(APERTURE, matrices, weights, APERTURE.search_directions)
    assert np.linalg.norm(found - exact) < 0.08 * np.linalg.norm(exact)


@pytest.mark.parametrize("powers", [np.full(64, 0.02), np.eye(64)[20]], ids=["a faint continuum", "one tone"])
def test_a_source_that_the_fit_lacks_is_among_the_few_candidates(powers):
    snapshots = np.random.default_rng(2).normal(size=(64, 8, 200)).astype(np.float32).view(np.complex64) / 200**0.5
    covariance = snapshots @ geometry.adjoint(snapshots) + waves(130.0, 0) * powers[:, None, None].astype(np.float32)
    fit = FieldFit(APERTURE, covariance, APERTURE.noise, np.tile([1, 0, 0], (64, 1)), [], np.zeros(64, bool))
    found = search.candidates(fit, APERTURE.search_directions)
    assert len(found) < len(APERTURE.search_directions) / 10
    assert abs(wrap_deg(geometry.bearings_deg(found) - 130)).min() < APERTURE.resolution_deg


def test_a_hint_that_keeps_failing_is_tried_seldom_but_a_stronger_one_at_once():
    backoff = Backoff()
    tried_s = []
    for second in range(60):
        backoff.tick()
        if backoff.allows(1.0):
            backoff.tried(1.0, succeeded=False)
            tried_s.append(second)
        assert backoff.allows(2.0)
    assert len(tried_s) < 12
    assert np.diff(tried_s).max() <= max(WAITS_S)
