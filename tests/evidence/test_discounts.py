import numpy as np

from halocline.evidence.discounts import discount_sound


def test_lofar_and_demon_are_known_by_name_in_any_order():
    masses = np.random.default_rng(0).dirichlet([1, 1, 1], (50, 3))
    heard_s = np.full((50, 3), 1000.0)
    usual = discount_sound(masses, heard_s, ["lofar", "demon", "echo"])
    backwards = discount_sound(masses[:, ::-1], heard_s, ["echo", "demon", "lofar"])
    np.testing.assert_allclose(backwards[:, ::-1], usual)
    np.testing.assert_allclose(usual[:, 2], masses[:, 2])
    assert (usual[:, :2, 2] > masses[:, :2, 2] + 0.1).any()
