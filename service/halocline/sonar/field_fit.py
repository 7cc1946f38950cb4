"""The coherence that the sea could give on an array, as near as it can come to one that was measured.

Γ_ij(f) = Σ_s p_s(f) Γ_s,ij(f), with every p ≥ 0 and constant over a group of bands. The terms s are diffuse noise,
pick-up that is alike on all channels, machinery at fixed places near the array, and plane waves that may change from
block to block. Sources are added one at a time, each where it explains the most (matching pursuit).
"""

from itertools import pairwise

import numpy as np

from halocline.arrays import Complexes, Floats, Ints
from halocline.sonar import coherence

GROUP_EDGES = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)
"""As shares of the bands: octaves at the bottom, where spectra are steep."""
PLANE_WAVES = 4
NEAR_RADII = (0.7, 1.3, 2.2, 4.0)
"""Where machinery is looked for, in radii of the array. From farther off its wave is nearly plane."""
MAX_PAIRS = 36
"""The sources of a large array are fitted on this many pairs of its elements, which bounds the work."""
SWEEPS = 6


def groups(bands: int) -> list[slice]:
    return [slice(low, high) for low, high in pairwise(round(edge * bands) for edge in GROUP_EDGES)]


class FieldFit:
    def __init__(self, elements_m: Floats, wavenumbers: Floats) -> None:
        elements_m = elements_m - elements_m.mean(axis=0)
        self._wavenumbers = wavenumbers
        self._groups = groups(len(wavenumbers))
        pairs = np.array(np.triu_indices(len(elements_m), 1))
        self._i, self._j = np.random.default_rng(0).permutation(pairs, axis=1)[:, :MAX_PAIRS]

        directions = coherence.grid(elements_m, wavenumbers[-1])
        radius_m = np.linalg.norm(elements_m, axis=1).max()
        places_m = np.concatenate([radii * radius_m * directions for radii in NEAR_RADII])
        self._far_m = directions @ elements_m.T
        self._near_m = np.concatenate([self._far_m, -np.linalg.norm(places_m[:, None] - elements_m, axis=-1)])
        self._near = self._on_pairs(self._near_m)
        self._far = self._near[: len(directions)]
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
            if source < machines:
                best = self._best(rest.mean(axis=1, keepdims=True), self._near)
            else:
                best = self._best(rest, self._far)
            terms[:, :, len(noise) + source] = self._near[best]
            leads_m[:, :, source] = self._near_m[best]
            shares, rest = self._shares(terms[:, :, : len(noise) + source + 1], data)

        waves = coherence.waves(self._wavenumbers, leads_m).transpose(0, 1, 3, 4, 2)
        model: Complexes = (waves * shares[..., None, len(noise) :]) @ waves.conj().swapaxes(-1, -2)
        for share, field in zip(np.moveaxis(shares, -1, 0), self._noise, strict=False):
            model += share[..., None, None] * field
        return model

    def _on_pairs(self, lead_m: Floats) -> Complexes:
        return coherence.waves(self._wavenumbers, lead_m[:, self._i] - lead_m[:, self._j])

    def _best(self, rest: Complexes, sources: Complexes) -> Ints:
        """For each case and block, the row of the source that would take the most from the squared residual."""
        rows = rest.reshape(-1, *rest.shape[2:])
        gain = np.zeros((len(rows), len(sources)), np.float32)
        for group in self._groups:
            match = _real(rows[:, group]) @ _real(sources[:, group]).T
            gain += np.square(np.maximum(match, 0)) / (group.stop - group.start)
        best: Ints = gain.argmax(axis=1)
        return best.reshape(rest.shape[:2])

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
    waves = coherence.waves(wavenumbers, directions @ elements_m.T).transpose(1, 2, 0)
    weights = np.array([np.ones_like(down), np.maximum(-down, 0), np.exp(-0.5 * (down / 0.2) ** 2)], np.float32)
    fields = [(waves * (weight / weight.sum())) @ waves.conj().swapaxes(1, 2) for weight in weights]
    return np.array([*fields, np.ones_like(fields[0])])
