"""A second of sound in 1 Hz bins, whitened across the elements by the covariance of neighbouring bins.

Whatever fills a block of bins is nulled in that block, be it a loud ship, own noise or the sea. So the noise has a
power of 1 in every bin and direction, and a threshold on a line has a constant false-alarm rate.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy import fft

from halocline.arrays import Array, Complexes, Floats
from halocline.sonar.geometry import adjoint, column_power, power
from halocline.sonar.least_squares import whitener_of
from halocline.sonar.spectra import USABLE_BAND

FRAMES = 2
LOOKS = 1.9
"""A second has two Hann frames that overlap by half. They are worth so many independent ones."""
BLOCK_HZ = 64
ELEMENTS_PER_BLOCK = 8
"""More elements need more snapshots, and so have blocks of twice the width, or three times, and so on."""
SHIFTS = 4
"""The blocks' edges take so many places in turn."""
MEDIAN_HZ = 16
"""Backgrounds are medians over so many bins. What is wider than half of this is no line."""
MEMORY_S = 10
COLOUR_MEMORY_S = 4
"""Of the running means of energy, and of the spectrum's shape."""
DYNAMIC_RANGE = 1e-14
"""No bin is taken to have less than this share of the loudest one's power."""
LOUD_NOW = 3.0
LOUD_LATELY = 1.5
"""A bin counts less in the covariance once it is so far over the background. A line would otherwise null itself."""
BEAM_MEMORY_S = 20
MOST_COUNTED = 4.0
HUMP = 0.12
"""A beam's background is the mean of powers up to MOST_COUNTED. It is taken as 1 unless it is over that by HUMP."""
LOADING = 2e-5
"""As a share of an element's power. It keeps the whitener finite when channels are alike."""
TINY = np.float32(1e-30)


@dataclass(frozen=True)
class Whitened:
    shift: int
    """The first block begins so far below 0 Hz."""
    snapshots: Complexes
    """Shape (blocks, frames, bins of a block, elements), before whitening."""
    covariance: Complexes
    """Of the snapshots, without their lines. Shape (blocks, elements, elements)."""
    whitener: Complexes
    white: Complexes
    """The snapshots after whitening."""
    energy: Floats
    """In each bin, the mean power of `white`, over what is left of the noise's colour."""
    mean_energy: Floats
    """The running mean of that."""

    @property
    def block_hz(self) -> int:
        return int(self.snapshots.shape[2])

    @property
    def elements(self) -> int:
        return int(self.snapshots.shape[3])

    def centres_hz(self, bins: int) -> Floats:
        """Of the blocks that hold the first so many bins, which are a whole number of blocks."""
        return np.asarray(self.block_hz * (np.arange(bins // self.block_hz + 1) + 0.5) - self.shift)

    def beams(self, steering: Complexes) -> Floats:
        """The power |aᴴR⁻¹x|² / aᴴR⁻¹a of the adaptive matched filter. Shape (bins, beams).

        `steering` has the shape (blocks, elements, beams), at `centres_hz`.
        """
        blocks, elements, beams = steering.shape
        weights = self.whitener[:blocks] @ steering
        weights *= 1 / np.sqrt(FRAMES * column_power(weights)[:, None])
        outputs = power(self.white[:blocks].reshape(blocks, -1, elements) @ weights.conj())
        powers = (outputs[:, : self.block_hz] + outputs[:, self.block_hz :]).reshape(-1, beams)
        return powers[self.shift : self.shift + (blocks - 1) * self.block_hz]


class Whitener:
    def __init__(self, rate_hz: int, band_hz: float, elements: int) -> None:
        self.block_hz = BLOCK_HZ * max(1, round(elements / ELEMENTS_PER_BLOCK))
        self.blocks = max(1, int(USABLE_BAND * band_hz) // self.block_hz)
        self.bins = self.blocks * self.block_hz
        self._window = (np.hanning(rate_hz + 1)[:-1] / rate_hz).astype(np.float32)
        self._tail: Floats | None = None
        self._seconds = 0
        self._log_shape: Floats = np.zeros(self.bins, np.float32)
        self._mean_energy: Floats = np.ones(self.bins, np.float32)
        self._background: Floats = np.ones(self.bins, np.float32)

    def push(self, sound: Floats, follows: bool) -> Whitened:
        """Takes the shape (elements, samples), and whether it `follows` on from the last second without a gap."""
        self._seconds += 1
        share = np.float32(1 / min(self._seconds, MEMORY_S))
        spectra = self._spectra(sound, follows)

        # The sea's colour is taken out first, so that all bins of a block count alike.
        powers = power(spectra).mean(axis=(0, 1))
        colour = self._colour(powers)
        spectra *= colour**-0.5
        # A covariance fits worst at the edges of its block. They move each second, or they would pass for lines.
        shift = self._seconds % SHIFTS * self.block_hz // SHIFTS
        snapshots = np.ascontiguousarray(self._in_blocks(spectra, shift).transpose(2, 0, 3, 1))

        now = powers / colour
        now /= LOUD_NOW * np.median(now[::MEDIAN_HZ]) + TINY
        lately = self._mean_energy / self._background / LOUD_LATELY
        covariance = _covariance(snapshots, self._in_blocks(1 / np.maximum(np.maximum(now, lately), 1), shift))
        whitener = whitener_of(covariance)
        white = (snapshots.reshape(len(snapshots), -1, len(sound)) @ whitener.swapaxes(1, 2)).reshape(snapshots.shape)

        energy = np.vecdot(white.view(np.float32), white.view(np.float32)).sum(axis=1).ravel() / (FRAMES * len(sound))
        energy = energy[shift : shift + self.bins]
        self._mean_energy += share * (energy - self._mean_energy)
        # A median lies under the mean until the average is long, and the covariance has set the mean to 1.
        self._background = np.maximum(_medians(self._mean_energy), np.float32(1))
        return Whitened(
            shift=shift,
            snapshots=snapshots,
            covariance=covariance,
            whitener=whitener,
            white=white,
            energy=energy / self._background,
            mean_energy=self._mean_energy / self._background,
        )

    def _in_blocks(self, values: Array, shift: int) -> Array:
        """The last axis as (blocks, bins of a block), with `shift` zeros before the first bin, and more at the end."""
        padded = np.zeros((*values.shape[:-1], self.bins + self.block_hz), values.dtype)
        padded[..., shift : shift + self.bins] = values
        return cast(Array, padded.reshape(*values.shape[:-1], -1, self.block_hz))

    def _colour(self, powers: Floats) -> Floats:
        """The smooth shape of the spectrum, at this second's level. A mean in dB soon forgets a chirp, or a ship."""
        levels = np.log(powers + DYNAMIC_RANGE * powers.max() + TINY)
        self._log_shape += (levels - levels.mean() - self._log_shape) / min(self._seconds, COLOUR_MEMORY_S)
        return _medians(np.exp(self._log_shape + levels.mean()))

    def _spectra(self, sound: Floats, follows: bool) -> Complexes:
        """Shape (frames, elements, bins). With no second before, the one frame is taken twice."""
        half = sound.shape[1] // 2
        earlier = [self._tail, sound[:, :half]] if follows and self._tail is not None else [sound]
        self._tail = sound[:, half:]
        frames = np.empty((FRAMES, *sound.shape), sound.dtype)
        np.concatenate(earlier, axis=1, out=frames[0])
        frames[0] *= self._window
        np.multiply(sound, self._window, out=frames[1])
        spectra: Complexes = fft.rfft(frames)[..., : self.bins]
        return spectra


class BeamLevels:
    """Takes out a hump that is narrower than a block and lies in a few beams, as a loud ship's resonances do."""

    def __init__(self) -> None:
        self._mean: Floats | float = 0.0
        self._seconds = 0

    def flatten(self, powers: Floats) -> Floats:
        """Shape (bins, beams)."""
        self._seconds += 1
        cells = powers.reshape(-1, MEDIAN_HZ, powers.shape[1])
        latest = np.minimum(cells, np.float32(MOST_COUNTED)).sum(axis=1, keepdims=True) / MEDIAN_HZ
        self._mean += (latest - self._mean) / min(self._seconds, BEAM_MEMORY_S)
        cells /= np.maximum(self._mean - HUMP, 1)
        return powers


def _covariance(snapshots: Complexes, weights: Floats) -> Complexes:
    """R = Σ w x xᴴ / Σ w in each block, with loading."""
    blocks, _, _, elements = snapshots.shape
    shares = weights / (FRAMES * weights.sum(axis=1, keepdims=True) + TINY)
    weighted = (snapshots * np.sqrt(shares)[:, None, :, None]).reshape(blocks, -1, elements).swapaxes(1, 2)
    covariance = weighted @ adjoint(weighted)
    loading = LOADING * np.einsum("bii->b", covariance).real / elements + np.float32(1e-12)
    return np.asarray(covariance + loading[:, None, None] * np.eye(elements, dtype=np.float32))


def _medians(values: Floats) -> Floats:
    """The median of each MEDIAN_HZ bins, joined by straight lines in dB."""
    middle = MEDIAN_HZ // 2
    medians = np.sort(values.reshape(-1, MEDIAN_HZ))[:, middle - 1 : middle + 1].mean(axis=1)
    levels = np.pad(np.log(medians + TINY), 1, "edge")
    ramp = (np.arange(MEDIAN_HZ, dtype=np.float32) + 0.5) / MEDIAN_HZ
    joined = levels[:-1, None] + np.diff(levels)[:, None] * ramp
    return np.asarray(np.exp(joined.ravel()[middle:-middle]))
