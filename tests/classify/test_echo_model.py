"""The bundled echo model, on echoes that it has not seen."""

from functools import cache

import numpy as np
import pytest
import soxr

from halocline.classify.echo import EchoModel
from halocline.classify.model import BUNDLED
from halocline.errors import InputError
from halocline.simulator import echoes
from halocline.sonar.matched_filter import sweep

CLEAR = echoes.Conditions(-5, 10)
model = cache(EchoModel)


def masses(records, ping=None):
    return np.array([model().mass(samples, echoes.RATE_HZ, ping) for samples in records])


@pytest.mark.parametrize(("name", "side"), [("single-screw", 0), ("twin-screw", 0), ("uuv", 1)])
def test_hulls_are_surface_and_vehicles_underwater_from_most_aspects(name, side):
    rng = np.random.default_rng(0)
    found = masses(echoes.encounter(name, aspect_deg, CLEAR, rng).samples for aspect_deg in range(7, 360, 24))
    assert np.mean(found[:, side] > 0.5) >= 0.75
    assert found[:, 1 - side].max() < 0.5
    np.testing.assert_allclose(found.sum(axis=1), 1)


def test_noise_a_lone_point_and_an_echo_of_another_ping_say_next_to_nothing():
    rng = np.random.default_rng(0)
    noise = masses(rng.normal(size=(5, 60_000)))
    points = masses(echoes.record([echoes.Highlight(0, 0, 0)], 0, 0, CLEAR, rng).samples for _ in range(5))
    falling = sweep(35_000, 15_000, 0.1, echoes.RATE_HZ)
    mismatched = masses((echoes.encounter("uuv", 140, CLEAR, rng).samples for _ in range(5)), falling)
    assert np.concatenate([noise, points, mismatched])[:, 2].min() > 0.6


def test_gain_and_rate_change_nothing():
    samples = echoes.encounter("uuv", 140, CLEAR, np.random.default_rng(0)).samples
    faster = 1e6 * soxr.resample(samples, echoes.RATE_HZ, 192_000)
    assert model().mass(faster, 192_000, None) == pytest.approx(masses([samples], echoes.ping())[0], abs=0.05)


def test_another_kind_of_model_is_refused():
    with pytest.raises(InputError, match="not an echo model"):
        EchoModel(BUNDLED / "lofar.onnx")
