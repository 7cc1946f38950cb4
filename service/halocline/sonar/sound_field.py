"""A model of the sound field, fitted to one second of an array's covariance.

In each band the covariance is matched by

    R ≈ Σᵢ nᵢ Γᵢ + Σₖ pₖ Σᵣ wₖᵣ aₖᵣ aₖᵣᴴ.

The Γᵢ are noise: of each element alone, diffuse, and of each of the platform's own machines. Source k is a set of rays
aₖᵣ about one bearing, so it holds its own reflections. The powers nᵢ and pₖ differ from band to band. The bearing and
the rays' weights wₖᵣ are the same in all bands.

The match is least squares after whitening (covariance matching). The whitener is the mean of R and the last model.
R alone would bias the powers down, as a band whose rays add coherently has a lower rank than the model.
After whitening every figure is a share of a beam's output, whatever the level or colour of the sea.
"""

from functools import cached_property

import numpy as np

from halocline.arrays import Bools, Complexes, Floats
from halocline.sonar.aperture import Aperture
from halocline.sonar.geometry import adjoint, column_power
from halocline.sonar.least_squares import combined, flat, inner_products, quadratic_forms, solve, whitener_of
from halocline.sonar.source import Source, covariances

RIDGE = 1e-3
"""Keeps the fit solvable in low bands, where all parts look alike."""
TINY = 1e-9


class FieldFit:
    """The powers of the noise and of the given sources, and what they leave unexplained.

    `noise` holds the Γᵢ, shape (bands, kinds, elements, elements), and `noise_powers` a guess at their powers.
    The model's parts are those kinds of noise, and then the sources. `has_line` marks the bands in which the line
    tracker holds a tone.
    """

    def __init__(
        self,
        aperture: Aperture,
        covariance: Complexes,
        noise: Complexes,
        noise_powers: Floats,
        sources: list[Source],
        has_line: Bools,
    ) -> None:
        self.aperture = aperture
        self.covariance = covariance
        self.sources = sources
        self.has_line = has_line
        self.kinds = noise.shape[1]
        matrices = np.concatenate([noise, covariances(aperture, sources), covariance[:, None]], axis=1)
        self.parts = matrices[:, :-1]

        guess = np.column_stack([noise_powers, *(source.powers for source in sources)]).astype(np.float32)
        expected = (covariance + combined(guess, self.parts)) / 2 + aperture.loading
        self.whitener = whitener_of(expected)
        self.white = self.whitened(matrices)
        """The whitened parts, and last the residual E."""

        products = inner_products(self.white[:, :-1], self.white)
        gram = products[..., :-1]
        self._norms = np.sqrt(np.einsum("bpp->bp", gram)) + np.float32(TINY)
        gram = gram / (self._norms[:, :, None] * self._norms[:, None]) + RIDGE * np.eye(gram.shape[1])
        self._free = solve(gram, products[..., -1] / self._norms)
        self._signed = self._free.nonnegative(signed=np.arange(gram.shape[1]) >= self.kinds)
        fitted = self._signed.nonnegative()
        self._inverse = fitted.inverse.astype(np.float32) / (self._norms[:, :, None] * self._norms[:, None])
        self.powers = fitted.values.astype(np.float32) / self._norms
        """Shape (bands, parts)."""

        self.residual = self.white[:, -1]
        self.residual -= combined(self.powers, self.white[:, :-1])
        freedom = np.maximum(covariance[0].size - np.count_nonzero(self.powers, axis=1), 1)
        self.variance = np.vecdot(flat(self.residual), flat(self.residual)) / freedom
        """Of the residual in each band: sampling noise, and what the model lacks."""
        self.precision = 1 / (self.variance + self.variance.mean() + TINY)
        """The weight of each band. One second's variance is noisy, so it is drawn towards the mean."""

    def with_sources(self, sources: list[Source]) -> "FieldFit":
        noise = slice(self.kinds)
        return FieldFit(
            self.aperture, self.covariance, self.parts[:, noise], self.powers[:, noise], sources, self.has_line
        )

    def with_noise(self, wavefront: Complexes) -> "FieldFit":
        """With one more kind of noise, from its wavefront (bands, elements, 1)."""
        noise = np.concatenate([self.parts[:, : self.kinds], (wavefront @ adjoint(wavefront))[:, None]], axis=1)
        guess = np.pad(self.powers[:, : self.kinds], ((0, 0), (0, 1)))
        return FieldFit(self.aperture, self.covariance, noise, guess, self.sources, self.has_line)

    @cached_property
    def shares(self) -> Floats:
        """Of each part's own beam, that no other part could explain. Shape (bands, parts).

        Sources' powers may be negative here, so that their shares are unbiased. Noise may not: what a loud source took
        from it would come back as sources all round.
        """
        return np.asarray(self._signed.values / np.sqrt(np.einsum("bpp->bp", self._free.inverse)))

    @cached_property
    def inverse(self) -> Complexes:
        """Q = WᴴW, the inverse of the covariance that was whitened."""
        return adjoint(self.whitener) @ self.whitener

    @cached_property
    def pull(self) -> Complexes:
        """QEQ for the residual E. A change D of the model lowers the misfit by 2 tr(D QEQ), to first order."""
        return adjoint(self.whitener) @ self.residual @ self.whitener

    @property
    def floor(self) -> Floats:
        """The power of the diffuse noise in each band. The loading keeps it above zero."""
        return np.asarray(
            self.powers[:, : self.aperture.noise.shape[1]].sum(axis=1) + self.aperture.loading[:, 0, 0].real
        )

    def powers_in(self, covariance: Complexes) -> Floats:
        """Those that the parts in use would have in another covariance. Shape (bands, parts)."""
        overlaps = inner_products(self.white[:, :-1], self.whitened(covariance[:, None]))
        return self.mimicked(overlaps)[..., 0]

    def model(self, without: slice | int) -> Complexes:
        """The fitted covariance without some parts."""
        powers = self.powers.copy()
        powers[:, without] = 0
        return combined(powers, self.parts)

    def scan(self, steering: Complexes) -> tuple[Floats, Floats]:
        """The share of each beam's output that the fit leaves, and that which sectors fill. Shape (bands, beams)."""
        beams = self.whitener @ steering
        matrices: list[Complexes] = [self.residual]
        wide = np.array([False] * self.kinds + [source.shape.wide for source in self.sources])
        if wide.any():
            matrices.append(combined(self.powers * wide, self.white[:, :-1]))
        shares = quadratic_forms(np.stack(matrices, axis=1), beams) / column_power(beams)[:, None]
        return shares[:, 0], np.minimum(shares[:, 1:].sum(axis=1), 1)

    def mimicked(self, overlaps: Floats) -> Floats:
        """The powers that best mimic some changes D to the whitened model: (AᵀA)⁻¹ AᵀD, for the parts A in use.

        `overlaps` is AᵀD, shape (bands, parts, changes).
        """
        return np.asarray(self._inverse @ overlaps)

    def whitened(self, matrices: Complexes) -> Complexes:
        """W A Wᴴ of matrices (bands, count, n, n)."""
        bands, count, size, _ = matrices.shape
        half = matrices.reshape(bands, count * size, size) @ adjoint(self.whitener)
        return np.asarray(self.whitener[:, None] @ half.reshape(matrices.shape))
