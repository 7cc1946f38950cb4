import numpy as np
import pytest

from halocline.sonar import beamforming, frames, geometry
from waves import GLIDER, RATE, towards, wave

HZ = beamforming.frequencies_hz(RATE, fine_hz=0, elements_m=np.array(GLIDER), sound_speed_m_s=1500)
WAVENUMBERS = 2 * np.pi * HZ / 1500
DIRECTIONS = np.array([towards(20), towards(150), towards(260)])


def weights(directions, power=100 * beamforming.DIFFUSE):
    waves = geometry.steering(WAVENUMBERS, np.array(GLIDER), directions)
    background = beamforming.background(beamforming.diffuse_coherence(WAVENUMBERS, np.array(GLIDER)))
    return beamforming.weights(waves, waves * power**0.5, background)


def beams_of(signal, source):
    """The second of two seconds, as sound. It is half a second late."""
    response = np.stack([weights(DIRECTIONS)] * frames.FRAMES)
    waiting = np.zeros((len(DIRECTIONS), RATE // 2))
    for channels in frames.each_second(wave(signal, GLIDER, DIRECTIONS[source]).T, RATE):
        beams = channels._replace(spectra=beamforming.separate(channels.spectra, HZ, response))
        sound, waiting = frames.overlap_add(beams, waiting)
    return sound


def test_a_beam_passes_its_own_source_unchanged_and_nulls_the_others():
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=2 * RATE))
    hz = np.fft.rfftfreq(2 * RATE, 1 / RATE)
    signal = np.fft.irfft(spectrum * ((hz > 50) & (hz < 3900)))
    own, *others = beams_of(signal, 0)
    assert np.std(own - signal[RATE // 2 :][:RATE]) < 0.005
    assert all(20 * np.log10(np.std(other)) < -20 for other in others)


@pytest.mark.parametrize("hz", [120, 650, 1500])
def test_a_neighbours_tone_is_removed_and_its_own_gains_no_sidebands(hz):
    leak, own, _ = abs(np.fft.rfft(beams_of(np.sin(2 * np.pi * hz * np.arange(2 * RATE) / RATE), 1)))
    assert leak[hz] < 0.1 * own[hz]
    assert np.delete(own, hz).max() < 1e-4 * own[hz]


def test_nulls_on_close_neighbours_do_not_amplify_the_rest_of_the_sea(monkeypatch):
    def loudest_db():
        beams = weights(np.array([towards(20), towards(40), towards(60)]), power=0.25)
        around = geometry.steering(WAVENUMBERS, np.array(GLIDER), geometry.directions(np.arange(0.0, 360, 5)))
        return 20 * np.log10(abs(beams @ around).max())

    assert loudest_db() < 8
    monkeypatch.setattr(beamforming, "DIFFUSE", 0)
    assert loudest_db() > 20
