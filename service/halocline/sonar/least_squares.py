"""Many small least-squares problems at once, on Hermitian matrices and with unknowns that cannot be negative."""

import numpy as np

from halocline.arrays import Bools, Complexes, Floats
from halocline.sonar.geometry import column_products

ROUNDS = 4
"""Of the active-set method. The few problems that need more are left nearly solved."""


def flat(matrices: Complexes) -> Floats:
    """Hermitian matrices as real vectors, whose dot product is then tr(AB)."""
    return np.ascontiguousarray(matrices).reshape(*matrices.shape[:-2], matrices.shape[-1] ** 2).view(np.float32)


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


def solve_nonnegative(gram: Floats, target: Floats, signed: Bools | bool = False) -> tuple[Floats, Floats]:
    """Minimises xᵀ gram x / 2 - targetᵀ x over x ≥ 0, except that `signed` unknowns may be negative.

    Returns x, and the inverse of `gram` among the unknowns that are not held at zero. Leading axes are batches.
    """
    identity = np.eye(gram.shape[-1], dtype=gram.dtype)
    free = np.ones(target.shape, bool)
    inverse = np.linalg.inv(gram)
    for rounds in range(1, ROUNDS + 1):
        solution = (inverse @ target[..., None])[..., 0]
        negative = (solution < 0) & np.logical_not(signed)
        if rounds == ROUNDS or not negative.any():
            break
        free &= ~negative
        unsolved = negative.any(axis=-1)
        pairs = (free[..., :, None] & free[..., None, :])[unsolved]
        inverse[unsolved] = np.linalg.inv(np.where(pairs, gram[unsolved], identity)) * pairs
    return np.where(negative, 0, solution), inverse


def combined(weights: Floats, matrices: Complexes) -> Complexes:
    """Σ w A in each band: (bands, count) and (bands, count, n, n) give (bands, n, n)."""
    bands, _, size, _ = matrices.shape
    return (weights[:, None] @ flat(matrices)).view(np.complex64).reshape(bands, size, size)
