"""A contact's lines, as the line network reads them. Training runs this same code."""

import numpy as np

from halocline.arrays import Floats
from halocline.narrowband import kinship
from halocline.narrowband.tracker import HISTORY_S, Lines

ROWS = 48
"""The network reads so many of the strongest lines."""
FEATURES = (
    *("present", "octave", "level", "wander", "relative wander", "step", "age"),
    *("sidebands", "harmonics", "wandering with it", "off mains", "near", "count", "continuum", "band"),
)
"""Model files store these names. A row of kinship with each other line follows them."""
SIDEBAND_REACH = 0.3
"""The farthest that a sideband lies from its carrier, as a share of that."""
NEAR_OCTAVES = 0.25


def network_input(lines: Lines, ties: kinship.Ties, continuum: bool, band_hz: float) -> Floats:
    """Shape (ROWS, FEATURES + ROWS), from at most ROWS.

    `continuum` is False only where an array has shown that the source has none to hear.
    """
    hz = lines.hz
    wander_hz = lines.wander_hz + 0.02
    sidebands = kinship.sidebands(hz, SIDEBAND_REACH)
    octaves = np.log2(hz / 1000)
    # Each is shifted and scaled to lie within about ±2.
    features = {
        "present": 1,
        "octave": octaves / 2,
        "level": lines.level_db / 10 - 1,
        "wander": np.log10(wander_hz),
        "relative wander": np.log10(wander_hz / hz) + 3.5,
        "step": np.log10(lines.step_variance + 1e-3) / 2,
        "age": np.minimum(lines.age_s / HISTORY_S, 1),
        "sidebands": np.log1p(sidebands.sum(axis=1) / 2),
        "harmonics": np.log1p(ties.harmonic.sum(axis=1)),
        "wandering with it": np.log1p(ties.together.sum(axis=1)),
        "off mains": np.tanh(np.minimum(abs((hz + 25) % 50 - 25), abs((hz + 30) % 60 - 30)) / (0.3 + 2e-3 * hz)),
        "near": np.log((abs(octaves - octaves[:, None]) < NEAR_OCTAVES).sum(axis=1)),
        "count": np.log(len(hz)) / 2,
        "continuum": continuum,
        "band": np.log2(min(band_hz, 24_000) / 4000) / 2,
    }
    out = np.zeros((ROWS, len(FEATURES) + ROWS), np.float32)
    for column, name in enumerate(FEATURES):
        out[: len(hz), column] = features[name]
    out[: len(hz), len(FEATURES) :][:, : len(hz)] = ties.kin | sidebands | sidebands.T
    return out
