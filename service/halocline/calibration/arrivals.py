"""The directions from which sound arrives in each block, in the array's own frame.

Each band's covariance is fitted as R ≈ Σ p a aᴴ + noise, with a = exp(j k r·s) and p ≥ 0, by least squares on
R^-½ (R − fit) R^-½ (covariance matching; Ottersten, Stoica and Roy, 1998). That weighting nulls loud own noise, and
fitting all sources together keeps each from pulling the others. They are added one at a time, the best first.

The slowness s points at the source, and has length 1 if the sound speed is as stated. A flat array or a line measures
only the part of it along its own axes.
"""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from halocline.arrays import Bools, Complexes, Floats
from halocline.sonar import coherence, symmetry

SOURCES = 6
WHITE_SHARE = 0.3
"""Of plain noise, which is independent between elements. The rest comes from all round."""
MIN_SHARE = 0.02
"""A source is kept if its squared share of its own beam's power is this much in the mean band, beside chance's."""
APART = 0.2
"""The least distance between two slownesses, so that errors of the array do not split one source in two."""
LONGEST = 1.12
"""No sea makes a slowness this much longer than stated, nor this much shorter on an array with volume."""
UNDERSTATED = 8
"""The residual shows so much less of a new source than it gets once the others give way."""
STEPS = (2, 6)
"""Of Gauss-Newton: after each new source, and at the end."""
BLOCKS_AT_ONCE = 6


def noise(matrices: Complexes, elements_m: Floats, wavenumbers: Floats, turned: bool) -> Complexes:
    """Q, of shape (bands, elements, elements): what would be heard without the ships.

    If the platform has `turned` far enough to smear out every ship, that is the mean of the blocks. Otherwise it is
    plain sea noise, with the loud source that keeps its place in the array's frame if there is one.
    """
    mean: Complexes = matrices.mean(axis=0)
    if turned:
        return mean
    plain: Complexes = np.tensordot([1 - WHITE_SHARE, WHITE_SHARE], _sea(elements_m, wavenumbers), 1).astype(
        np.complex64
    )
    rest = coherence.without_steady(matrices)
    if rest is None:
        return plain
    sea = coherence.powers(rest).mean(axis=(0, 2))[:, None, None]
    with_own: Complexes = sea * plain + mean - rest.mean(axis=0)
    return with_own


def arrivals(matrices: Complexes, noise: Complexes, elements_m: Floats, wavenumbers: Floats, chance: float) -> Floats:
    """Shape (blocks, SOURCES, 3), with NaN where a block has fewer. `chance` is 1 over a band's snapshots."""
    axes = symmetry.span(elements_m)
    elements_m = elements_m - elements_m.mean(axis=0)
    grid = coherence.grid(elements_m, wavenumbers[-1]) @ axes
    fields = np.array([*_sea(elements_m, wavenumbers), noise], np.complex64).swapaxes(0, 1)
    # With few snapshots for its elements, a block's own covariance is too rough a weight, so it borrows from the mean.
    mean = matrices.mean(axis=0)
    borrowed = 1 - 1 / (1 + chance * len(elements_m))
    found = []
    for start in range(0, len(matrices), BLOCKS_AT_ONCE):
        blocks = matrices[start : start + BLOCKS_AT_ONCE]
        weights = coherence.inverses(blocks + borrowed * (mean - blocks))
        fit = _Fit(blocks, weights, fields, elements_m @ axes, wavenumbers)
        found.append(fit.sources(grid, MIN_SHARE + chance))
    slowness: Floats = np.concatenate(found) @ axes.T
    return slowness


def _sea(elements_m: Floats, wavenumbers: Floats) -> Floats:
    """Shape (2, bands, elements, elements): noise from all round, and noise that is each element's own."""
    diffuse = np.sinc(wavenumbers[:, None, None] * squareform(pdist(elements_m)) / np.pi)
    return np.stack(np.broadcast_arrays(diffuse, np.eye(len(elements_m))))


class _Fit:
    """Arrays have the axes (blocks, bands, ...), and everything is whitened by the weight's Cholesky factor."""

    def __init__(
        self, matrices: Complexes, weights: Complexes, fields: Complexes, places_m: Floats, wavenumbers: Floats
    ) -> None:
        self._places_m = places_m
        self._wavenumbers = wavenumbers
        self._beamwidth = 1 / (wavenumbers[-1] * places_m.std(axis=0).max())
        self._whiten = _adjoint(np.linalg.cholesky((weights + _adjoint(weights)).astype(complex) / 2)).astype(
            np.complex64
        )
        self._data = self._whiten @ matrices @ _adjoint(self._whiten)
        self._fields = self._whiten[:, :, None] @ fields @ _adjoint(self._whiten)[:, :, None]
        self._fields /= coherence.powers(self._fields).max(axis=-1)[..., None, None]
        self._slowness: Floats = np.empty((len(matrices), 0, places_m.shape[1]))
        self._kept = np.empty((len(matrices), 0), bool)

    def sources(self, grid: Floats, least: float) -> Floats:
        beams = _unit(self._whiten @ coherence.waves(self._wavenumbers, grid @ self._places_m.T).transpose(1, 2, 0))
        for _ in range(SOURCES):
            left = (beams.conj() * (self._powers()[1] @ beams)).sum(axis=2).real
            gain = np.square(np.maximum(left, 0)).mean(axis=1)
            gain[self._crowded(grid).any(axis=2)] = 0
            self._slowness = np.concatenate([self._slowness, grid[gain.argmax(axis=1), None]], axis=1)
            self._kept = np.c_[self._kept, gain.max(axis=1) > least / UNDERSTATED]
            for _ in range(STEPS[0]):
                self._step()
            self._kept &= np.square(self._powers()[0]).mean(axis=1) > least
        for _ in range(STEPS[1]):
            self._step()
        return np.where(self._kept[..., None], self._slowness, np.nan)

    def _crowded(self, slowness: Floats) -> Bools:
        """Shape (blocks, given, sources): whether each lies too near a source."""
        distances = np.linalg.norm(slowness[..., None, :] - self._slowness[:, None], axis=-1)
        crowded: Bools = (distances < min(APART, self._beamwidth)) & self._kept[:, None]
        return crowded

    def _waves(self) -> Complexes:
        """Shape (blocks, bands, elements, sources), not whitened."""
        return coherence.waves(self._wavenumbers, self._slowness @ self._places_m.T).transpose(0, 2, 3, 1)

    def _powers(self) -> tuple[Floats, Complexes]:
        """Each source's share of its beam, and the residual. A source that comes out negative is left out."""
        beams = _unit(self._whiten @ self._waves()).swapaxes(2, 3)
        terms = np.concatenate([beams[..., None] * beams.conj()[..., None, :], self._fields], axis=2)
        terms = np.ascontiguousarray(terms).view(np.float32).reshape(*terms.shape[:3], -1)
        data = np.ascontiguousarray(self._data).view(np.float32).reshape(*terms.shape[:2], -1, 1)
        gram = terms @ terms.swapaxes(2, 3)
        slope = terms @ data
        count = beams.shape[2]
        active = np.ones(gram.shape[:3], bool)
        active[..., :count] = self._kept[:, None]
        for _ in range(3):
            masked = gram * (active[..., None] & active[..., None, :]) + 1e-3 * np.eye(gram.shape[-1], dtype=np.float32)
            shares = np.linalg.solve(masked, slope * active[..., None])
            active[..., :count] &= shares[..., :count, 0] > 0
        shares *= active[..., None]
        rest = np.ascontiguousarray((data - terms.swapaxes(2, 3) @ shares)[..., 0]).view(np.complex64)
        return shares[..., :count, 0], rest.reshape(self._data.shape)

    def _step(self) -> None:
        """Gauss-Newton for each source, with the slope Σ p Re(dᴴ E u) and the curvature Σ p² Re(dᴴ d).

        E is the residual, u the source's whitened wave, and d the part of ∂u/∂s at right angles to u.
        """
        shares, rest = self._powers()
        waves = self._waves()
        beams = self._whiten @ waves
        norms = np.linalg.norm(beams, axis=2, keepdims=True)
        beams /= norms
        turns = (1j * self._wavenumbers[:, None, None] * self._places_m.T[:, None, None, :, None]).astype(np.complex64)
        moved = self._whiten @ (turns * waves) / norms
        moved -= beams * (beams.conj() * moved).sum(axis=3, keepdims=True)
        slope = np.einsum("tbs,atbs->tsa", shares, (moved.conj() * (rest @ beams)).sum(axis=3).real)
        curvature = np.einsum("tbs,actbs->tsac", shares**2, (moved.conj()[:, None] * moved).sum(axis=4).real)
        step = np.linalg.solve(curvature + 1e-6 * np.eye(len(turns)), slope[..., None])[..., 0]
        step /= np.maximum(1, np.linalg.norm(step, axis=-1, keepdims=True) / min(APART, self._beamwidth / 2))
        slowness = self._slowness + step
        length = np.linalg.norm(slowness, axis=-1, keepdims=True) + 1e-9
        slowness *= length.clip(1 / LONGEST if len(turns) == 3 else 0, LONGEST) / length
        blocked = (self._crowded(slowness) & ~np.eye(slowness.shape[1], dtype=bool)).any(axis=2, keepdims=True)
        self._slowness = np.where(blocked, self._slowness, slowness)


def _unit(beams: Complexes) -> Complexes:
    """Scales each column to length 1."""
    unit: Complexes = beams / np.linalg.norm(beams, axis=-2, keepdims=True)
    return unit


def _adjoint(matrices: Complexes) -> Complexes:
    return matrices.conj().swapaxes(-1, -2)
