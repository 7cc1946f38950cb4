import numpy as np
import pytest

from halocline.sonar import beamforming, geometry
from waves import GLIDER, RATE, towards, wave

TAPS = RATE // beamforming.FILTERS_PER_S
DIRECTIONS = np.array([towards(20), towards(150), towards(260)])


def beams_of(signal, source):
    sound = wave(signal, GLIDER, DIRECTIONS[source]).T[:, : RATE + TAPS].astype(np.float32)
    waves = geometry.steering(2 * np.pi * beamforming.frequencies_hz(RATE) / 1500, np.array(GLIDER), DIRECTIONS)
    return beamforming.separate(sound, RATE, beamforming.weights(waves, waves * beamforming.NULL_DEPTH**0.5))


def test_a_beam_passes_its_own_source_unchanged_and_nulls_the_others():
    signal = np.random.default_rng(0).normal(size=2 * RATE)
    own, *others = beams_of(signal, 0)
    assert np.std(own - signal[TAPS // 2 :][:RATE]) < 0.02
    assert all(20 * np.log10(np.std(other)) < -20 for other in others)


@pytest.mark.parametrize("hz", [120, 650, 1500])
def test_a_neighbours_tone_is_removed_and_its_own_gains_no_sidebands(hz):
    leak, own, _ = abs(np.fft.rfft(beams_of(np.sin(2 * np.pi * hz * np.arange(2 * RATE) / RATE), 1)))
    assert leak[hz] < 0.1 * own[hz]
    assert np.delete(own, hz).max() < 1e-4 * own[hz]
