import numpy as np
import pytest
from scipy import optimize

from halocline.sonar.least_squares import combined, quadratic_forms, solve


def complex_normal(rng, *shape):
    return rng.normal(size=(*shape, 2)).astype(np.float32).view(np.complex64)[..., 0]


def hermitian(rng, bands, count, size):
    half = complex_normal(rng, bands, count, size, size)
    return half + half.conj().swapaxes(2, 3)


@pytest.mark.parametrize(("count", "size"), [(6, 4), (2, 8)], ids=["many small matrices", "few large matrices"])
def test_quadratic_forms_are_those_of_the_definition(count, size):
    rng = np.random.default_rng(0)
    matrices = hermitian(rng, 3, count, size)
    vectors = complex_normal(rng, 3, size, 5)
    expected = np.einsum("biv,bkij,bjv->bkv", vectors.conj(), matrices, vectors)
    np.testing.assert_allclose(quadratic_forms(matrices, vectors), expected.real, atol=1e-3)


def test_matrices_are_combined_as_their_weighted_sum():
    rng = np.random.default_rng(0)
    matrices = hermitian(rng, 3, 5, 4)
    weights = rng.normal(size=(3, 5)).astype(np.float32)
    np.testing.assert_allclose(combined(weights, matrices), np.einsum("bk,bkij->bij", weights, matrices), atol=1e-5)


@pytest.mark.parametrize("signed", [np.zeros(6, bool), np.arange(6) < 2], ids=["none signed", "two signed"])
def test_nonnegative_least_squares_agrees_with_scipy_or_nearly(signed):
    rng = np.random.default_rng(0)
    designs = rng.normal(size=(200, 32, 6)) + 0.5  # the columns overlap, as the parts of a sound field do
    measured = np.einsum("bmp,bp->bm", designs, rng.normal(0.5, 1, (200, 6))) + rng.normal(size=(200, 32))
    free = solve(designs.swapaxes(1, 2) @ designs, np.einsum("bmp,bm->bp", designs, measured))
    ours = free.nonnegative(signed).values
    bounds = np.where(signed, -np.inf, 0), np.inf
    exact = np.array([optimize.lsq_linear(*each, bounds, "bvls").x for each in zip(designs, measured, strict=True)])

    assert (ours[:, ~signed] >= 0).all()
    assert np.isclose(ours, exact).all(axis=1).mean() > 0.9
    our_misfit, least = (np.linalg.norm(np.vecdot(designs, each[:, None]) - measured, axis=1) for each in (ours, exact))
    assert (our_misfit < 1.05 * least).all()
