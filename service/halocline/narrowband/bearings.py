"""Each line's bearing, as a density all round the compass, and the evidence that it has no bearing at all.

A high line fits several bearings, so a density is kept and not one figure. Each second it spreads a little, moves with
the line's source, and is multiplied by that second's likelihood. False lobes move as the platform turns, and die out.
"""

from collections.abc import Sequence

import numpy as np

from halocline.arrays import Bools, Floats, Ints, reordered
from halocline.narrowband import density, direction
from halocline.narrowband.density import BEARINGS_DEG
from halocline.narrowband.finder import Found
from halocline.sonar.aperture import Aperture
from halocline.sonar.own_noise import Machine

WANDER_DEG = 0.7
"""The deviation of a bearing's step in one second."""
MEMORY_S = 30
LOOKED_AT = 80
LEAST_LOOKED_AT = 6
"""Lines times elements in one second, but at least so many lines. Those that have waited longest go first."""
URGENT = 6.0
"""A second of waiting counts so many times for a line that is not known to be a ship's or a machine's."""
FAR, HULL, MACHINE, COMMON_MODE = range(4)
"""What a line may be: a distant source's, fixed in the platform's frame, a known machine's, or electrical."""


class LineBearings:
    """Every array has a row for each of the lines last given."""

    def __init__(self) -> None:
        self._densities: Floats = np.ones((0, 2, len(BEARINGS_DEG)), np.float32)
        self.evidence: Floats = np.zeros((0, 4))
        """Log likelihood ratios of each of those, against a line that has no direction of its own."""
        self._waited_s: Floats = np.zeros(0)

    @property
    def density(self) -> Floats:
        """Shape (lines, BEARINGS_DEG), over true bearings. Its mean is 1."""
        return self._densities[:, FAR]

    def predict(self, former_rows: Ints, turns_deg: Floats, heading_sd_deg: float) -> None:
        """Moves on by a second, in which each line's bearing has turned, and the heading has strayed, by so much."""
        densities = reordered(self._densities, former_rows, 1)
        self.evidence = reordered(self.evidence, former_rows, 0) * (1 - 1 / MEMORY_S)
        self._waited_s = reordered(self._waited_s, former_rows, 0) + 1
        densities[:, FAR] = density.turned(densities[:, FAR], turns_deg)
        densities = density.blurred(densities, np.hypot(WANDER_DEG, [heading_sd_deg, 0]))
        densities = (densities + np.float32(density.LEAST / MEMORY_S)) ** np.float32(1 - 1 / MEMORY_S)
        self._densities = densities / densities.mean(axis=2, keepdims=True)

    def observe(
        self,
        found: Found,
        urgent: Bools,
        aperture: Aperture,
        heading_deg: float,
        machines: Sequence[Machine],
        gains: Floats,
    ) -> None:
        lines = found.lines
        priority = self._waited_s * np.where(urgent, URGENT, 1) * np.sqrt(lines.score) * (lines.age_s > 1)
        priority *= direction.has_direction(aperture, lines.hz)
        rows = np.argsort(-priority)[: max(LOOKED_AT // len(gains), LEAST_LOOKED_AT)]
        rows = rows[priority[rows] > 0]
        if not len(rows):
            return
        hz = lines.hz[rows]
        wavefronts = np.array([machine.wavefront(hz) * gains for machine in machines], np.complex64)
        wavefronts = wavefronts.reshape(len(machines), len(hz), len(gains)).transpose(1, 2, 0)
        fits = direction.fits(
            found.whitened, hz, lines.snr[rows], self.density[rows], aperture, heading_deg, wavefronts
        )
        weight = np.minimum(fits.weight * self._waited_s[rows], 1)
        self._waited_s[rows] = 0

        best = fits.by_bearing.max(axis=1)
        likelihood = np.exp(weight[:, None] * (fits.by_bearing - best[:, None]))
        from_bow = density.turned(likelihood, np.full(len(rows), -heading_deg))
        densities = self._densities[rows] * np.stack([likelihood, from_bow], axis=1)
        means = densities.mean(axis=2)
        self._densities[rows] = densities / means[..., None]
        self.evidence[rows, FAR : HULL + 1] += np.log(means) + (weight * best)[:, None]
        self.evidence[rows, MACHINE] += weight * fits.by_wavefront.clip(-10)
        self.evidence[rows, COMMON_MODE] += weight * fits.common_mode
