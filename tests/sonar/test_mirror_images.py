import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from halocline.sonar.aperture import Aperture
from halocline.sonar.covariance import Bands
from waves import GLIDER, TETRAHEDRON, towards

DIVING = Rotation.from_euler("y", -25, degrees=True)
RAY = towards(120, 3)


def aperture(elements_m):
    return Aperture(DIVING.apply(np.array(elements_m)), Bands(400, 100, 32), 1500)


def test_a_diving_flat_array_hears_a_ray_and_its_image_alike():
    flat = aperture(GLIDER)
    image = flat.image(RAY)
    waves = flat.steering(np.array([RAY, image]))
    assert np.degrees(np.arccos(RAY @ image)) > 10
    assert waves[..., 0] == pytest.approx(waves[..., 1], abs=1e-4)


def test_an_array_with_height_has_no_image():
    assert aperture(TETRAHEDRON).image(RAY) == pytest.approx(RAY)
