"""Many small least-squares problems at once, on Hermitian matrices and with unknowns that cannot be negative."""

import numpy as np

from halocline.arrays import Bools, Complexes, Floats
from halocline.sonar.geometry import column_products


def flat(matrices: Complexes) -> Floats:
    """Hermitian matrices as real vectors, whose dot product is then tr(AB)."""
    rows = matrices.reshape(*matrices.shape[:-2], matrices.shape[-1] ** 2)
    return (rows if rows.strides[-1] == rows.itemsize else rows.copy()).view(np.float32)


def inner_products(ones: Complexes, others: Complexes) -> Floats:
    """tr(AB) for each pair of Hermitian matrices: (bands, p, n, n) and (bands, q, n, n) give (bands, p, q)."""
    return np.asarray(np.vecdot(flat(ones)[:, :, None], flat(others)[:, None]))


def quadratic_forms(matrices: Complexes, vectors: Complexes) -> Floats:
    """vᴴAv for each pair: (bands, count, n, n) and (bands, n, vectors) give (bands, count, vectors)."""
    bands, count, size, _ = matrices.shape
    if size <= count:  # as tr(A vvᴴ), which needs the less memory when there are many small matrices
        columns = vectors.swapaxes(1, 2)
        return flat(matrices) @ flat(columns[..., :, None] * columns.conj()[..., None, :]).swapaxes(1, 2)
    images = (matrices.reshape(bands, -1, size) @ vectors).reshape(bands, count, size, -1)
    return column_products(images, vectors[:, None])


def whitener_of(covariance: Complexes) -> Complexes:
    """The lower triangular W for which W R Wᴴ = I. Shape (bands, n, n)."""
    return inverse_of_root(np.linalg.cholesky(covariance))


def inverse_of_root(root: Complexes) -> Complexes:
    """Of Cholesky factors (bands, n, n), by forward substitution. A general inverse takes four times as long."""
    reciprocals = 1 / np.einsum("bii->bi", root).real
    scaled = root * -reciprocals[..., None]
    inverse = np.zeros_like(root)
    np.einsum("bii->bi", inverse)[:] = reciprocals
    for row in range(1, root.shape[1]):
        inverse[:, row, None, :row] = scaled[:, row, None, :row] @ inverse[:, :row, :row]
    return inverse


class Solution:
    """Of problems (batch, ...) that minimise xᵀGx / 2 - tᵀx, with some unknowns held at zero."""

    def __init__(self, tableau: Floats) -> None:
        self._tableau = tableau
        self.inverse = tableau[..., :-1]
        """Of G among the unknowns that are free. The others have zeros."""
        self.values = tableau[..., -1]

    def nonnegative(self, signed: Bools | bool = False) -> "Solution":
        """Holds the most negative unknown at zero, and repeats, until only `signed` ones are negative.

        To hold unknown k is a step of Gauss-Jordan elimination on the tableau T = [G⁻¹ x]: T - T[:, k] T[k] / T[k, k].
        """
        tableau = self._tableau.copy()
        problems = np.arange(len(tableau))
        bounded = np.logical_not(signed)
        while True:
            values = tableau[..., -1] * bounded
            worst = values.argmin(axis=1)
            negative = values[problems, worst] < 0
            if not negative.any():
                return Solution(tableau)
            column = tableau[problems, :, worst]
            pivot = np.where(negative, column[problems, worst], np.inf)
            tableau -= (column / pivot[:, None])[:, :, None] * tableau[problems, worst][:, None]


def solve(gram: Floats, target: Floats) -> Solution:
    """With all unknowns free. G is (batch, n, n), and t is (batch, n)."""
    inverse = np.linalg.inv(gram.astype(float))
    return Solution(np.concatenate([inverse, inverse @ target[..., None]], axis=2))


def combined(weights: Floats, matrices: Complexes) -> Complexes:
    """Σ w A in each band: (..., bands, count) and (bands, count, n, n) give (..., bands, n, n)."""
    size = matrices.shape[-1]
    return (weights[..., None, :] @ flat(matrices)).view(np.complex64).reshape(*weights.shape[:-1], size, size)
