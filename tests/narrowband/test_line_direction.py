import numpy as np
import pytest

from halocline.narrowband import direction
from halocline.narrowband.density import BEARINGS_DEG
from halocline.narrowband.whitening import Whitener
from halocline.sonar import covariance, geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.frames import each_second
from waves import GLIDER, RATE, TETRAHEDRON, sea, steady, tone, towards, wave


def whitened(sound):
    whitener = Whitener(RATE / 2, sound.shape[1])
    for frames in each_second(sound.T, RATE):
        latest = whitener.push(frames, gains=np.ones(sound.shape[1], np.float32))
    return latest


def aperture_of(elements):
    return Aperture(np.array(elements), covariance.bands_for(1e-3, RATE / 2, 4), 1500)


def test_every_beam_has_unit_noise_even_beside_a_loud_ship():
    white = whitened(sea(3, steady((40, 30))))
    wavenumbers = 2 * np.pi * white.centres_hz(len(white.energy)) / 1500
    beams = white.beams(geometry.steering(wavenumbers, np.array(GLIDER), geometry.directions(np.arange(0, 360, 10.0))))
    assert beams.mean(axis=0) == pytest.approx(1, abs=0.08)
    # The mean of two exponential powers passes 5 with a chance of 11 exp(-10).
    assert (beams > 5).mean() < 3 * 11 * np.exp(-10)


def test_the_likelihood_is_that_of_the_full_covariance():
    white = whitened(sea(2, steady((200, 5)), TETRAHEDRON) + wave(tone(2, 3000, 15), TETRAHEDRON, towards(70)))
    (block,), (by_element,) = white.at(np.array([3000.0]))
    snapshots, noise = by_element.T, white.covariance[block].astype(complex)
    rays = np.random.default_rng(0).normal(size=(1, 4, 3, 5, 2)).astype(np.float32).view(np.complex64)[..., 0]
    looks = direction.looks(white, np.array([3000.0]), np.array([20.0]), aperture_of(TETRAHEDRON), 0)
    lines = direction.Snapshots(looks, powers=np.ones(1))

    def log_likelihood(matrix):
        forms = np.einsum("fi,ij,fj->f", snapshots.conj(), np.linalg.inv(matrix), snapshots).real
        return -2 * np.linalg.slogdet(matrix)[1] - 4 * np.log(forms).sum()

    expected = []
    for each in rays[0].transpose(2, 0, 1):
        source = each @ each.conj().T
        source *= 20 / np.trace(np.linalg.solve(noise, source)).real
        expected.append(log_likelihood(noise + source) - log_likelihood(noise))
    assert lines.fit(rays, scattered=np.zeros(1))[0] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("bearing_deg", [30, 124, 290])
def test_the_true_bearing_fits_best_whatever_the_heading(bearing_deg):
    white = whitened(sea(2, steady()) + wave(tone(2, 900, 30), GLIDER, towards(bearing_deg - 50)))
    aperture = aperture_of(GLIDER)
    unknown = np.ones((1, len(BEARINGS_DEG)))
    looks = direction.looks(white, np.array([900.0]), np.array([2000.0]), aperture, 50)
    fits = direction.fits(looks, unknown, aperture, np.zeros((1, 4, 0)))
    assert BEARINGS_DEG[fits.by_bearing.argmax()] == pytest.approx(bearing_deg, abs=2)
    assert fits.by_bearing.max() > fits.common_mode + 5
