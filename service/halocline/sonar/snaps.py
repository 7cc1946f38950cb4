"""Takes snaps and knocks out of a second of array sound.

A few loud snaps would otherwise look like point sources, on new bearings each second. They are found and blanked after
whitening over frequency and elements. So louder steady noise does not hide them, and the blanking smears no tone.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from halocline.arrays import Complexes
from halocline.sonar.geometry import adjoint, column_power
from halocline.sonar.least_squares import inverse_of_root

SPAN = 5
"""A snap is looked for over so many samples at a time, where a sample is one over the whole bandwidth."""
SIGMAS = 5.0
ONE_SIGMA_UNDER = 0.16
"""It must stand so many deviations over the median. The deviation is read from the lower half, where no snaps are."""
LOADING = 1e-3
"""Keeps the whitener finite when channels are alike."""
MEMORY_S = 3
LEAST_SHARE = 0.01
"""Snaps are left in if all of them together would add less than this to one beam."""


class Cleaned(NamedTuple):
    snapshots: Complexes
    covariance: Complexes
    snaps: Complexes | None
    """What was taken out of the snapshots, if anything."""


class SnapBlanker:
    def __init__(self) -> None:
        self._covariance: Complexes | None = None

    def clean(self, snapshots: Complexes) -> Cleaned:
        """Takes the shape (bands, elements, width)."""
        if not snapshots[:, :, 0].any():  # digital silence
            return Cleaned(snapshots, snapshots @ adjoint(snapshots), None)
        usual = snapshots @ adjoint(snapshots) if self._covariance is None else self._covariance
        snaps = _snaps(snapshots, usual)
        cleaned = snapshots if snaps is None else snapshots - snaps
        covariance = cleaned @ adjoint(cleaned)
        self._covariance = usual + (covariance - usual) / MEMORY_S
        return Cleaned(cleaned, covariance, snaps)


def _snaps(snapshots: Complexes, usual: Complexes) -> Complexes | None:
    bands, elements, width = snapshots.shape

    def by_band(bins: Complexes) -> Complexes:
        return bins[:, : bands * width].reshape(elements, bands, width).swapaxes(0, 1)

    floor = LOADING * np.einsum("bii->b", usual).real + np.float32(1e-30)
    root = np.linalg.cholesky(usual + floor[:, None, None] * np.eye(elements, dtype=np.float32))
    white = np.zeros((elements, fft.next_fast_len(bands * width)), snapshots.dtype)
    np.matmul(inverse_of_root(root), snapshots, out=by_band(white))
    sound = fft.ifft(white, overwrite_x=True)

    level = ndimage.uniform_filter1d(column_power(sound), SPAN, mode="wrap")
    low, usual_level = np.sort(level)[[int(ONE_SIGMA_UNDER * len(level)), len(level) // 2]]
    snapping = level > usual_level + SIGMAS * (usual_level - low)
    if (level[snapping] - usual_level).sum() <= LEAST_SHARE * len(level) * usual_level / elements:
        return None

    sound *= ndimage.maximum_filter1d(snapping, SPAN, mode="wrap")
    snaps: Complexes = root @ by_band(fft.fft(sound, overwrite_x=True))
    # Cutting a snap s out of x spreads its edges over bands that it never reached: |x - s|² > |x|². Those stay.
    snaps[np.vecdot(snaps, snaps).real.sum(axis=1) > 2 * np.vecdot(snaps, snapshots).real.sum(axis=1)] = 0
    return snaps
