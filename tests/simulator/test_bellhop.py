import sys

import numpy as np
import pytest

from halocline.errors import InputError
from halocline.simulator import bellhop
from halocline.simulator.propagation import Water, images, response, through


@pytest.fixture
def _pelagic():
    pytest.importorskip("pelagic", reason="needs the extra `bellhop`")


@pytest.mark.usefixtures("_pelagic")
def test_rays_and_images_agree_where_sound_travels_straight():
    water, geometry = Water(depth_m=150, bounces=6), (900, 20, 70)
    frequency_hz = np.linspace(100, 1000, 200)
    by_rays = response(bellhop.arrivals(water, [(0, 1500), (150, 1500)], *geometry), frequency_hz)
    by_images = response(images(water, *geometry), frequency_hz)
    assert np.linalg.norm(by_rays - by_images) < 0.1 * np.linalg.norm(by_images)


@pytest.mark.usefixtures("_pelagic")
def test_a_clip_passes_through_a_refracting_sea():
    rng = np.random.default_rng(0)
    sound = rng.standard_normal(8000).astype(np.float32)
    for submerged in (True, False) * 2:
        assert through(sound, 8000, bellhop.random_channel(rng, submerged)).std() == pytest.approx(1, abs=0.05)


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pelagic", None)
    with pytest.raises(InputError, match=r"\.\[bellhop\]"):
        bellhop.random_channel(np.random.default_rng(0), submerged=True)
