"""A coarse search of all directions for the few in which a fit leaves most. Only those are then scanned band by band.

A beam's unexplained share is aᴴQEQa / aᴴQa in each band. The search sums both terms over the bands first. Each sum is
then a steered response power (SRP): for each pair of elements, one value of their cross-correlation.
"""

import numpy as np

from halocline.arrays import Complexes, Floats
from halocline.sonar import geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.sound_field import TINY, FieldFit

PHASE_STEP = 0.8
"""Each element's lead is rounded to so many radians at the top of the band. That costs a beam about 2% of its power."""
CANDIDATES = 12
"""So many directions are kept for a continuum, and as many for a tone."""


def candidates(fit: FieldFit, directions: Floats) -> Floats:
    """The likeliest of these directions. A tone is looked for in the bands that fit worse than most."""
    alike = 1 / np.einsum("bii->b", fit.inverse).real
    tonal = np.square(np.maximum(fit.variance - fit.variance.mean(), 0)) * ~fit.has_line
    weights = np.array([alike, alike * tonal / (tonal.max() + TINY**2)], np.float32)
    left, whole = steered_power(fit.aperture, np.array([fit.pull, fit.inverse]), weights, directions)
    best = np.argsort(left / (whole + TINY), axis=1)[:, -CANDIDATES:]
    return np.asarray(directions[np.unique(best)])


def steered_power(aperture: Aperture, matrices: Complexes, weights: Floats, directions: Floats) -> Floats:
    """Σ w aᴴAa over the bands: Hermitian matrices (m, bands, n, n) and weights (k, bands) give (m, k, directions).

    It is Σ w tr A + 2 Σᵢ Σⱼ cᵢⱼ(lⱼ - lᵢ) over j < i, for the leads l and the correlations cᵢⱼ(x) = Re Σ w Aᵢⱼ exp(jkx).
    """
    step_m = PHASE_STEP / aperture.wavenumbers[-1]
    leads = np.rint(aperture.elements_m @ directions.T / step_m).astype(int)
    reach = int(aperture.length_m / step_m) + 2
    # Re (x y) is the dot product of x and y*, as pairs of reals.
    turns = geometry.phasors(step_m * np.arange(-reach, reach + 1), -aperture.wavenumbers).view(np.float32)

    sums = len(matrices) * len(weights)
    total = np.zeros((len(directions), sums), np.float32)
    by_pair = np.ascontiguousarray(matrices.transpose(2, 3, 0, 1))
    for row in range(1, len(leads)):
        weighted = (by_pair[row, :row, :, None] * weights).reshape(row * sums, -1)
        correlations = (turns @ weighted.view(np.float32).T).reshape(-1, sums)  # by lag, and then by pair
        cells = (leads[:row] - (leads[row] - reach)) * row + np.arange(row)[:, None]
        total += correlations.take(cells, axis=0).sum(axis=0)
    traces = np.einsum("mbii->mb", matrices).real @ weights.T
    return np.asarray(traces[..., None] + 2 * total.T.reshape(*traces.shape, len(directions)))
