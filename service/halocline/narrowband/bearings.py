"""Each line's bearing, as a density all round the compass, and the evidence that it has no bearing at all.

A high line fits several bearings, so a density is kept and not one figure. With time it spreads a little and moves with
the line's source, and each look multiplies it by a likelihood. False lobes move as the platform turns, and die out.
"""

from collections.abc import Sequence

import numpy as np

from halocline.arrays import Floats, Ints, reordered
from halocline.narrowband import density, direction
from halocline.narrowband.density import BEARINGS_DEG
from halocline.narrowband.looks import Batch
from halocline.sonar.aperture import Aperture
from halocline.sonar.own_noise import Machine

WANDER_DEG = 0.7
"""The deviation of a bearing's step in one second."""
MEMORY_S = 30
LEAST_LOG_LIKELIHOOD = -30.0
"""Beside the best bearing's. It is far under the least that a density can be."""
FAR, HULL, MACHINE, COMMON_MODE = range(4)
"""What a line may be: a distant source's, fixed in the platform's frame, a known machine's, or electrical."""


class LineBearings:
    """Every array has a row for each of the lines last given."""

    def __init__(self) -> None:
        self._densities: Floats = np.ones((0, 2, len(BEARINGS_DEG)), np.float32)
        self.evidence: Floats = np.zeros((0, 4))
        """Log likelihood ratios of each of those, against a line that has no direction of its own."""

    @property
    def density(self) -> Floats:
        """Shape (lines, BEARINGS_DEG), over true bearings. Its mean is 1."""
        return self._densities[:, FAR]

    def predict(self, former_rows: Ints, seconds: int, turns_deg: Floats, heading_sd_deg: float) -> None:
        """Moves on by so many seconds, in which each line's bearing has turned, and the heading strayed, by so much."""
        kept = (1 - 1 / MEMORY_S) ** seconds
        self.evidence = reordered(self.evidence, former_rows, 0) * kept
        densities = reordered(self._densities, former_rows, 1)
        densities[:, FAR] = density.turned(densities[:, FAR], turns_deg)
        densities = density.blurred(densities, np.hypot(WANDER_DEG * seconds**0.5, [heading_sd_deg, 0]))
        densities += density.LEAST * (1 - kept)
        densities **= kept
        densities /= densities.mean(axis=2, keepdims=True)
        self._densities = densities

    def observe(
        self, batch: Batch, rates_deg_s: Floats, aperture: Aperture, machines: Sequence[Machine], gains: Floats
    ) -> None:
        """`rates_deg_s` is that at which each line's bearing has turned since its looks."""
        if not len(batch.rows):
            return
        headings_deg = batch.looks.headings_deg + rates_deg_s[batch.rows] * batch.age_s
        looks = batch.looks._replace(headings_deg=headings_deg)
        wavefronts = np.array([machine.wavefront(looks.hz) * gains for machine in machines], np.complex64)
        wavefronts = wavefronts.reshape(len(machines), len(looks.hz), len(gains)).transpose(1, 2, 0)
        fits = direction.fits(looks, self.density[batch.rows], aperture, wavefronts)
        weights = np.minimum(fits.weight * batch.waited_s, 1).astype(np.float32)

        best = fits.by_bearing.max(axis=1)
        far = np.maximum(weights[:, None] * (fits.by_bearing - best[:, None]), LEAST_LOG_LIKELIHOOD)
        from_bow = np.log(density.turned(np.exp(far), -headings_deg) + np.float32(np.exp(LEAST_LOG_LIKELIHOOD)))
        ratios = weights * np.array([best, best, fits.by_wavefront.clip(-10), fits.common_mode])

        # The log likelihoods of a line's looks add up.
        (rows,) = np.bincount(batch.rows).nonzero()
        its_looks = (rows[:, None] == batch.rows).astype(np.float32)
        sums = np.stack([its_looks @ far, its_looks @ from_bow], axis=1)
        peaks = sums.max(axis=2)
        densities = self._densities[rows] * np.exp(np.maximum(sums - peaks[..., None], LEAST_LOG_LIKELIHOOD))
        means = densities.mean(axis=2)
        self._densities[rows] = densities / means[..., None]
        self.evidence[rows] += its_looks @ ratios.T
        self.evidence[rows, FAR : HULL + 1] += np.log(means) + peaks
