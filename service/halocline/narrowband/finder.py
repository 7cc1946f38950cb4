"""The lines in an array's sound, or in one channel's: found, and then followed."""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats, Ints
from halocline.narrowband import tracker
from halocline.narrowband.detector import LineDetector, Powers
from halocline.narrowband.tracker import MAX_TRACKED, Lines
from halocline.narrowband.whitening import BeamLevels, Whitened, Whitener
from halocline.sonar import geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.frames import Frames

BEAMS_PER_RADIAN = 7
LEAST_BEAMS = 12
"""So many beams go round for each radian of phase across the array, which loses under 1 dB between two of them."""
CELLS = 160_000
"""Bins times beams. Higher lines are found by their energy alone: there a plane wave is a poor guess in any case."""
UNIT_GAIN = np.ones(1, np.float32)


class Found(NamedTuple):
    lines: Lines
    former_rows: Ints
    """Each line's row a second ago, or -1 if it is new."""
    whitened: Whitened


class LineFinder:
    def __init__(self, band_hz: float, hull: Aperture | None = None) -> None:
        """`hull` is the array, or None for one channel."""
        self._whitener = whitener = Whitener(band_hz, len(hull.elements_m) if hull else 1)
        blocks = beams = 0
        if hull:
            beams_per_hz = BEAMS_PER_RADIAN * 2 * np.pi * hull.spread_m / hull.sound_speed_m_s
            blocks = int(np.clip(np.sqrt(CELLS / beams_per_hz) // whitener.block_hz, 1, whitener.blocks))
            beams = max(LEAST_BEAMS, round(beams_per_hz * blocks * whitener.block_hz))
        self._beam_bins = blocks * whitener.block_hz
        self._bearings_deg = np.linspace(0, 360, beams, endpoint=False)
        self._detector = LineDetector(whitener.bins, self._beam_bins, beams)
        self._levels = BeamLevels()
        self._lines = Lines.none(1 + beams)

    def push(
        self, frames: Frames, gains: Floats = UNIT_GAIN, aperture: Aperture | None = None, heading_deg: float = 0.0
    ) -> Found:
        """`gains` make the elements equally sensitive. The beams keep their true bearings as the platform turns."""
        whitened = self._whitener.push(frames, gains)
        beams: Floats = np.zeros((1, 0), np.float32)
        if aperture:
            wavenumbers = 2 * np.pi * whitened.centres_hz(self._beam_bins) / aperture.sound_speed_m_s
            towards = geometry.directions(self._bearings_deg - heading_deg)
            beams = self._levels.flatten(whitened.beams(geometry.steering(wavenumbers, aperture.elements_m, towards)))
        powers = Powers(whitened, beams)

        if self._lines:
            tracker.advance(self._lines, powers)
        kept = tracker.surviving(self._lines)
        taken = tracker.taken_bins(self._lines, self._whitener.bins)
        new = tracker.started(self._detector.push(powers, taken, MAX_TRACKED - len(kept)), powers)
        self._lines = self._lines[kept] + new
        return Found(self._lines, np.r_[kept, np.full(len(new), -1)], whitened)
