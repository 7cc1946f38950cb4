"""Takes snaps and knocks out of a second of array sound.

A few loud snaps would otherwise look like point sources, on new bearings each second. They are found and blanked after
whitening over frequency and elements. So louder steady noise does not hide them, and the blanking smears no tone.
"""

import numpy as np
from scipy import fft, ndimage

from halocline.arrays import Complexes
from halocline.sonar.geometry import adjoint, column_power, power
from halocline.sonar.least_squares import inverse_of_root

SPAN = 5
"""A snap is looked for over so many samples at a time, where a sample is one over the whole bandwidth."""
SIGMAS = 5.0
ONE_SIGMA_UNDER = 0.16
"""It must stand so many deviations over the median. The deviation is read from the lower half, where no snaps are."""
LOADING = 1e-3
"""Keeps the whitener finite when channels are alike."""
MEMORY_S = 3


class SnapBlanker:
    def __init__(self) -> None:
        self._covariance: Complexes | None = None

    def clean(self, snapshots: Complexes) -> Complexes:
        """Takes and gives the shape (bands, elements, width)."""
        if not snapshots.any():
            return snapshots
        bands, elements, width = snapshots.shape
        usual = snapshots @ adjoint(snapshots) if self._covariance is None else self._covariance
        floor = LOADING * np.einsum("bii->b", usual).real + np.float32(1e-30)
        root = np.linalg.cholesky(usual + floor[:, None, None] * np.eye(elements, dtype=np.float32))
        white = (inverse_of_root(root) @ snapshots).swapaxes(0, 1).reshape(elements, -1)

        sound = fft.ifft(white, fft.next_fast_len(white.shape[1]))
        level = ndimage.uniform_filter1d(column_power(sound), SPAN, mode="wrap")
        low, usual_level = np.quantile(level, [ONE_SIGMA_UNDER, 0.5])
        snapping = level > usual_level + SIGMAS * (usual_level - low)
        sound *= ~ndimage.maximum_filter1d(snapping, SPAN, mode="wrap")

        white = fft.fft(sound)[:, : white.shape[1]].reshape(elements, bands, width).swapaxes(0, 1)
        cleaned: Complexes = root @ white
        # Cutting a snap out spreads its edges over bands that it never reached. Those stay as they were.
        spread_over = power(cleaned).sum(axis=(1, 2)) > power(snapshots).sum(axis=(1, 2))
        cleaned[spread_over] = snapshots[spread_over]
        self._covariance = usual + (cleaned @ adjoint(cleaned) - usual) / MEMORY_S
        return cleaned
