from unittest.mock import Mock

import numpy as np
import pytest

from halocline.classify.classifier import Classifier
from halocline.classify.held import HeldMasses, next_masses
from halocline.simulator import sources
from halocline.sonar.frames import each_second
from halocline.sonar.spectra import Spectra

RATE_HZ = 8000
SECONDS = 32
ONSET_S = 17


@pytest.fixture(scope="module")
def classifier():
    return Classifier("cpu")


@pytest.fixture(scope="module")
def seconds():
    """Five tracks of noise, in the first of which a vehicle starts its motor."""
    rng = np.random.default_rng(0)
    sound = rng.standard_normal((5, SECONDS * RATE_HZ), np.float32) * np.arange(1, 6, dtype=np.float32)[:, None]
    vehicle = sources.draw("auv", rng).sound(RATE_HZ, SECONDS - ONSET_S, rng)
    sound[0, ONSET_S * RATE_HZ :] += 3 * vehicle / vehicle.std()
    spectra = Spectra(RATE_HZ, RATE_HZ / 2)
    return [spectra.push("abcde", frames) for frames in each_second(sound, RATE_HZ)]


def test_held_masses_follow_a_vehicle_that_starts_as_fast_as_those_read_each_second(classifier, seconds):
    held = HeldMasses()
    found = np.array([next_masses(classifier, [(held, each, time)])[0]["lofar"] for time, each in enumerate(seconds)])
    expected = np.array([classifier.masses([each])["lofar"] for each in seconds])
    assert expected[-1, 0, 1] > 0.9
    np.testing.assert_allclose(found, expected, atol=0.15)


def test_a_steady_track_is_read_only_every_fourth_second(classifier, seconds):
    held = HeldMasses()
    watched = Mock(wraps=classifier)
    for time, features in enumerate(seconds):
        next_masses(watched, [(held, features, time)])
    read = [call.args[1][0][-1] for call in watched.masses.call_args_list]
    assert np.flatnonzero(read).tolist() == [*range(6), *range(8, SECONDS, 4)]


def test_a_track_that_is_read_alone_still_has_its_neighbours(seconds):
    features = seconds[-1]
    for alone, together in zip(features.network_inputs_of(np.array([0])), features.network_inputs(), strict=True):
        np.testing.assert_allclose(alone, together[:1], atol=1e-5)
