"""The coherence that the sea could give on an array, as near as it can come to one that was measured.

Γ_ij(f) = Σ_s p_s(f) Γ_s,ij(f), with every p ≥ 0 and constant over a group of bands. The terms s are diffuse noise,
pick-up that is alike on all channels, machinery at fixed places near the array, and plane waves that may change from
block to block. Sources are added one at a time, each where it explains the most (matching pursuit).
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from halocline.arrays import Complexes, Floats, Ints
from halocline.sonar import coherence, geometry
from halocline.sonar.least_squares import combined

GROUP_EDGES = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)
"""As shares of the bands: octaves at the bottom, where spectra are steep."""
PLANE_WAVES = 4
NEAR_RADII = (0.7, 1.3, 2.2, 4.0)
"""Where machinery is looked for, in radii of the array. From farther off its wave is nearly plane."""
MAX_PAIRS = 36
"""The sources of a large array are fitted on this many pairs of its elements, which bounds the work."""
SWEEPS = 6
LAG_STEP_RAD = 0.05
"""In the top band. The search for machinery rounds each pair's lag to this, a tenth of the step between its places."""


def groups(bands: int) -> list[slice]:
    return [slice(low, high) for low, high in pairwise(round(edge * bands) for edge in GROUP_EDGES)]


class CoherenceFit:
    def __init__(self, elements_m: Floats, wavenumbers: Floats) -> None:
        elements_m = elements_m - elements_m.mean(axis=0)
        self._wavenumbers = wavenumbers
        self._groups = groups(len(wavenumbers))
        pairs = np.array(np.triu_indices(len(elements_m), 1))
        self._i, self._j = np.random.default_rng(0).permutation(pairs, axis=1)[:, :MAX_PAIRS]

        directions = coherence.grid(elements_m, wavenumbers[-1])
        radius_m = np.linalg.norm(elements_m, axis=1).max()
        places_m = np.concatenate([radii * radius_m * directions for radii in NEAR_RADII])
        far_m = directions @ elements_m.T
        squares_m2 = (
            (places_m**2).sum(axis=1, keepdims=True) - 2 * places_m @ elements_m.T + (elements_m**2).sum(axis=1)
        )
        self._leads_m = np.concatenate([far_m, -np.sqrt(squares_m2.clip(0))])
        """At each element, of each source that is tried: the plane waves, and then the places nearby."""
        self._far = self._on_pairs(far_m)
        step_m = LAG_STEP_RAD / wavenumbers[-1]
        lags = np.rint((self._leads_m.T[self._i] - self._leads_m.T[self._j]) / step_m).astype(int)
        self._lag_waves = coherence.waves(wavenumbers, step_m * np.arange(lags.min(), lags.max() + 1)).T.copy()
        self._lag_rows = lags - lags.min()
        """For each pair and source, its row of `_lag_waves`."""
        self._noise = _noise_fields(elements_m, wavenumbers)

    def nearest(self, measured: Complexes, machines: int) -> Complexes:
        """Both have the shape (cases, blocks, bands, elements, elements). The diagonal means nothing."""
        data = np.ascontiguousarray(measured[..., self._i, self._j])
        cases, blocks = data.shape[:2]
        noise = self._noise[..., self._i, self._j]
        terms = np.empty((cases, blocks, len(noise) + machines + PLANE_WAVES, *data.shape[2:]), np.complex64)
        terms[:, :, : len(noise)] = noise
        leads_m = np.empty((cases, blocks, machines + PLANE_WAVES, measured.shape[-1]))
        shares, rest = self._shares(terms[:, :, : len(noise)], data)
        for source in range(machines + PLANE_WAVES):
            best = self._best_machine(rest) if source < machines else self._best_plane_wave(rest)
            leads_m[:, :, source] = self._leads_m[best]
            terms[:, :, len(noise) + source] = self._on_pairs(self._leads_m[best])
            shares, rest = self._shares(terms[:, :, : len(noise) + source + 1], data)

        waves = coherence.waves(self._wavenumbers, leads_m).transpose(0, 1, 3, 4, 2)
        model: Complexes = (waves * shares[..., None, len(noise) :]) @ waves.conj().swapaxes(-1, -2)
        model += combined(shares[..., : len(noise)], self._noise.swapaxes(0, 1))
        return model

    def _on_pairs(self, lead_m: Floats) -> Complexes:
        return coherence.waves(self._wavenumbers, lead_m[..., self._i] - lead_m[..., self._j])

    def _best_plane_wave(self, rest: Complexes) -> Ints:
        """For each case and block."""
        rows = rest.reshape(-1, *rest.shape[2:])
        matches = (_real(self._far[:, group]) @ _real(rows[:, group]).T for group in self._groups)
        return self._best(matches).reshape(rest.shape[:2])

    def _best_machine(self, rest: Complexes) -> Ints:
        """For each case, in all blocks. A source's match is the sum of the pairs' cross-correlations at its lags."""
        by_pair = np.ascontiguousarray(rest.mean(axis=1).transpose(2, 0, 1))
        correlations = [
            self._lag_waves[:, group].view(np.float32) @ by_pair[..., group].view(np.float32).mT
            for group in self._groups
        ]
        matches = np.zeros((len(self._leads_m), len(self._groups), len(rest)), np.float32)
        for correlation, rows in zip(np.stack(correlations, axis=2), self._lag_rows, strict=True):
            matches += correlation.take(rows, axis=0)
        return self._best(matches.swapaxes(0, 1))[:, None]

    def _best(self, matches: Iterable[Floats]) -> Ints:
        """The source that would take the most from the squared residual, by each group's Re Σ rest · wave*.

        Each of the `matches` has a row for each source, and there is an answer for each column.
        """
        pairs = zip(matches, self._groups, strict=True)
        gain = sum(np.square(np.maximum(match, 0)) / (group.stop - group.start) for match, group in pairs)
        return np.asarray(np.argmax(gain, axis=0))

    def _shares(self, terms: Complexes, data: Complexes) -> tuple[Floats, Complexes]:
        """Non-negative least squares by coordinate descent: p (cases, blocks, bands, terms), and the residual."""
        parts = [_real(terms[..., group, :]) for group in self._groups]
        gram = np.stack([part @ part.swapaxes(-1, -2) for part in parts], axis=2)
        pairs = zip(parts, self._groups, strict=True)
        slope = np.stack([(part @ _real(data[..., group, :])[..., None])[..., 0] for part, group in pairs], axis=2)
        shares = np.zeros_like(slope)
        for _ in range(SWEEPS):
            for term in reversed(range(shares.shape[-1])):
                step = np.maximum(slope[..., term] / (gram[..., term, term] + 1e-9), -shares[..., term])
                shares[..., term] += step
                slope -= gram[..., term] * step[..., None]
        shares = np.repeat(shares, [group.stop - group.start for group in self._groups], axis=2)
        fitted = shares[..., None, :] @ terms.view(np.float32).swapaxes(2, 3)
        return shares, data - fitted[..., 0, :].view(np.complex64)


def _real(values: Complexes) -> Floats:
    """The last two axes as one of real numbers, so that a dot product is Re(a·b*)."""
    return values.view(np.float32).reshape(*values.shape[:-2], -1)


def _noise_fields(elements_m: Floats, wavenumbers: Floats) -> Complexes:
    """Shape (4, bands, elements, elements): noise from all round, the surface and the horizon, and pick-up."""
    directions = coherence.sphere(1000)
    down = directions[:, 2]
    waves = geometry.steering(wavenumbers, elements_m, directions)
    weights = np.array([np.ones_like(down), np.maximum(-down, 0), np.exp(-0.5 * (down / 0.2) ** 2)], np.float32)
    fields = []
    for weight in weights:
        heard = weight > 1e-3
        rays = waves.compress(heard, axis=2) * np.sqrt(weight[heard] / weight[heard].sum())
        fields.append(rays @ geometry.adjoint(rays))
    return np.array([*fields, np.ones_like(fields[0])])
