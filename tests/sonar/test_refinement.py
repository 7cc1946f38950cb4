"""Each step is checked on an exact covariance, against the truth or against finite differences of the misfit."""

from dataclasses import replace

import numpy as np
import pytest

from halocline.sonar import refinement
from halocline.sonar.aperture import Aperture
from halocline.sonar.covariance import Bands
from halocline.sonar.rays import Shape
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import Source, covariances, slopes
from waves import TETRAHEDRON, towards

ELEMENTS_M = 3 * np.array(TETRAHEDRON)
APERTURE = Aperture(ELEMENTS_M, Bands(400, 100, 32), 1500)
WAVENUMBERS = 2 * np.pi * APERTURE.bands.centres_hz / 1500
NO_LEADS_M = np.zeros(4)


def exact(bearing_deg, elevation_deg=0, leads_m=NO_LEADS_M, gains=1):
    """The covariance of a plane wave in white noise of the same power."""
    phases = np.exp(1j * np.outer(WAVENUMBERS, ELEMENTS_M @ towards(bearing_deg, elevation_deg) + leads_m))
    covariance = (phases[:, :, None] * phases.conj()[:, None] + np.eye(4)) / 2
    return (covariance * np.outer(gains, gains)).astype(np.complex64)


def one_ray(bearing_deg):
    rays = APERTURE.rays
    level = np.arange(len(rays.usual)) == rays.usual.argmax()
    return Source(bearing_deg, Shape(rays, level.astype(float)), np.full(32, 0.5), NO_LEADS_M, sweep_deg=0)


def fitted(covariance, source):
    return FieldFit(APERTURE, covariance, APERTURE.noise, np.tile([0.5, 0, 0], (32, 1)), [source], np.zeros(32, bool))


def test_the_slopes_of_a_sources_covariance_are_its_finite_differences():
    source = one_ray(70)
    source = replace(source, shape=Shape(APERTURE.rays, source.shape.weights, lift_deg=2))
    step = np.radians(0.1)
    narrow = Aperture(ELEMENTS_M, Bands(400, 100, 32), 1500)
    narrow.bands = replace(narrow.bands, width_hz=1)  # as the exact waves have one frequency in each band
    own = covariances(narrow, [source])
    by_bearing = (exact(70.05, 2) - exact(69.95, 2)) * 2 / step
    by_elevation = (exact(70, 2.05) - exact(70, 1.95)) * 2 / step
    found = slopes(APERTURE, own, np.array([source.across_m(APERTURE), source.upward_m(APERTURE)]))
    np.testing.assert_allclose(found, np.stack([by_bearing, by_elevation], axis=1), atol=0.01)


@pytest.mark.parametrize("rates", [np.ones(32), 1j * WAVENUMBERS], ids=["gains", "leads"])
def test_the_gradient_and_information_of_each_element_are_finite_differences(rates):
    fit = fitted(exact(71, gains=[1, 1.1, 0.95, 1]), one_ray(70))
    part = fit.parts[:, -1] * fit.powers[:, -1, None, None]

    def whitened(amounts):
        factors = np.exp(np.outer(rates, amounts))
        changed = factors[:, :, None] * part * factors.conj()[:, None]
        return fit.whitener @ changed @ fit.whitener.conj().swapaxes(1, 2)

    changes = np.array([(whitened(step) - whitened(-step)) / 2e-4 for step in 1e-4 * np.eye(4)])
    gradient, information = refinement._by_element(fit, part, rates)
    expected = np.einsum("b,mbij,bji->m", fit.precision, changes, fit.residual).real
    np.testing.assert_allclose(gradient, expected, atol=1e-3 * abs(expected).max())
    expected = np.einsum("b,mbij,nbji->mn", fit.precision, changes, changes).real
    np.testing.assert_allclose(information, expected, atol=1e-3 * abs(expected).max())


@pytest.mark.parametrize("off_deg", [-0.8, 0.3])
def test_one_step_turns_a_source_onto_its_bearing(off_deg):
    (source,) = refinement.turned(fitted(exact(70), one_ray(70 + off_deg))).sources
    assert source.bearing_deg == pytest.approx(70, abs=0.1 * abs(off_deg))


def test_a_few_steps_find_a_steep_sources_bearing_and_elevation_together():
    source = replace(one_ray(71), shape=APERTURE.rays.around(15))
    for _ in range(4):
        source = refinement.reshaped(fitted(exact(70, 20), source), 0)
    assert source.bearing_deg == pytest.approx(70, abs=0.3)
    assert source.shape.elevation_deg == pytest.approx(20, abs=2)  # the prior draws it towards the horizon
    assert not source.shape.wide


def test_a_misplaced_element_is_found_as_a_lead():
    across_m = ELEMENTS_M @ towards(160)
    true_m = np.array([0.01, -0.004, -0.004, -0.002])
    true_m -= across_m * (true_m @ across_m) / (across_m @ across_m)  # this part would be a turn
    found_m = refinement.leads_m(fitted(exact(70, leads_m=true_m), one_ray(70)), 0)
    np.testing.assert_allclose(found_m - found_m.mean(), true_m - true_m.mean(), atol=0.001)


def test_a_loud_channel_is_found_as_an_excess_gain():
    nepers = np.array([0.06, -0.02, -0.04, 0])
    fit = fitted(exact(70, gains=np.exp(nepers)), one_ray(70))
    np.testing.assert_allclose(refinement.excess_gains(fit, fit.model(without=slice(0)), 0.12), nepers, atol=0.01)
