"""A second of sound in 1 Hz bins, whitened across the elements by the covariance of neighbouring bins.

Whatever fills a block of bins is nulled in that block, be it a loud ship, own noise or the sea. So the noise has a
power of 1 in every bin and direction, and a threshold on a line has a constant false-alarm rate.
"""

from dataclasses import dataclass

import numpy as np

from halocline.arrays import Complexes, Floats, Ints, median
from halocline.sonar.frames import FRAMES, Frames
from halocline.sonar.geometry import adjoint, column_power, power
from halocline.sonar.least_squares import whitener_of
from halocline.sonar.spectra import USABLE_BAND

LOOKS = 1.9
"""A second's two frames overlap by half, and are worth so many independent ones."""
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
LEAST_WEIGHT = np.float32(1e-20)
"""Of the zeros that fill the outer blocks."""
TINY = np.float32(1e-30)


@dataclass(frozen=True)
class Whitened:
    shift: int
    """The first block begins so far below 0 Hz."""
    covariance: Complexes
    """Of the snapshots, without their lines. Shape (blocks, elements, elements)."""
    whitener: Complexes
    energy: Floats
    """In each bin, the mean power after whitening, over what is left of the noise's colour."""
    mean_energy: Floats
    """The running mean of that."""
    weighted: Complexes
    """The snapshots, each times the root of its weight in the covariance. Shape (blocks, elements, frames × bins)."""
    weights: Floats
    """Shape (blocks, bins of a block)."""
    gains: Floats
    """Of the elements. `weighted` is still without them."""

    @property
    def block_hz(self) -> int:
        return int(self.weights.shape[1])

    @property
    def elements(self) -> int:
        return len(self.gains)

    @property
    def sounding(self) -> bool:
        """False for a second of digital silence, whose later frame is empty. Zeros would fit any direction."""
        return bool(self.weighted[0, :, self.block_hz :].any())

    def centres_hz(self, bins: int) -> Floats:
        """Of the blocks that hold the first so many bins, which are a whole number of blocks."""
        return np.asarray(self.block_hz * (np.arange(bins // self.block_hz + 1) + 0.5) - self.shift)

    def at(self, hz: Floats) -> tuple[Ints, Complexes]:
        """The block of each frequency, and its snapshots before whitening. Shape (frequencies, elements, frames)."""
        blocks, bins = np.divmod(np.rint(hz).astype(int) + self.shift, self.block_hz)
        weighted = self.weighted.reshape(-1, self.elements, FRAMES, self.block_hz)[blocks, :, :, bins]
        return blocks, weighted * np.outer(self.weights[blocks, bins] ** -0.5, self.gains)[..., None]

    def beams(self, steering: Complexes) -> Floats:
        """The power |aᴴR⁻¹x|² / aᴴR⁻¹a of the adaptive matched filter. Shape (bins, beams).

        `steering` has the shape (blocks, elements, beams), at `centres_hz`.
        """
        blocks, _, beams = steering.shape
        whitener = self.whitener[:blocks]
        white_steering = whitener @ steering
        white_steering *= 1 / np.sqrt(FRAMES * column_power(white_steering)[:, None])
        filters = (whitener * self.gains).mT @ white_steering.conj()
        outputs = power(self.weighted[:blocks].mT @ filters)
        powers = outputs[:, : self.block_hz] + outputs[:, self.block_hz :]
        powers /= self.weights[:blocks, :, None]
        return powers.reshape(-1, beams)[self.shift : self.shift + (blocks - 1) * self.block_hz]


class Whitener:
    def __init__(self, band_hz: float, elements: int) -> None:
        self.block_hz = BLOCK_HZ * max(1, round(elements / ELEMENTS_PER_BLOCK))
        self.blocks = max(1, int(USABLE_BAND * band_hz) // self.block_hz)
        self.bins = self.blocks * self.block_hz
        self._seconds = 0
        self._log_shape: Floats = np.zeros(self.bins, np.float32)
        self._mean_energy: Floats = np.ones(self.bins, np.float32)
        self._background: Floats = np.ones(self.bins, np.float32)

    def push(self, frames: Frames, gains: Floats) -> Whitened:
        """`gains` make the elements equally sensitive. If the earlier frame is cut, the later is taken twice."""
        self._seconds += 1
        spectra = frames.spectra[:, [1, 1]] if frames.cut.any() else frames.spectra
        spectra = spectra[..., : self.bins]

        # The sea's colour is taken out first, so that all bins of a block count alike.
        powers = _mean_power(spectra, "efb,efb->b")
        colour = self._colour(powers)
        now = powers / colour
        now /= LOUD_NOW * median(now[::MEDIAN_HZ]) + TINY
        lately = self._mean_energy / self._background / LOUD_LATELY
        # A covariance fits worst at the edges of its block. They move each second, or they would pass for lines.
        shift = self._seconds % SHIFTS * self.block_hz // SHIFTS
        within = slice(shift, shift + self.bins)
        weights = np.full((self.blocks + 1, self.block_hz), LEAST_WEIGHT)
        weights.ravel()[within] = 1 / np.maximum(np.maximum(now, lately), 1)
        weighted = self._in_blocks(spectra, np.sqrt(weights.ravel()[within] / colour), shift)

        covariance = _covariance(weighted, weights, gains)
        whitener = whitener_of(covariance)
        white = ((whitener * gains) @ weighted).reshape(len(weighted), -1, self.block_hz)
        energy = (_mean_power(white, "ksb,ksb->kb") / weights).ravel()[within]
        self._mean_energy += (energy - self._mean_energy) / min(self._seconds, MEMORY_S)
        # A median lies under the mean until the average is long, and the covariance has set the mean to 1.
        self._background = np.exp(np.maximum(_joined(np.log(_medians(self._mean_energy) + TINY)), 0))
        return Whitened(
            shift=shift,
            covariance=covariance,
            whitener=whitener,
            energy=energy / self._background,
            mean_energy=self._mean_energy / self._background,
            weighted=weighted,
            weights=weights,
            gains=gains,
        )

    def _in_blocks(self, spectra: Complexes, scale: Floats, shift: int) -> Complexes:
        """Scaled, in the shape (blocks, elements, frames × bins). They begin with `shift` zeros, and end with more."""
        elements = len(spectra)
        first_hz = self.block_hz - shift
        last_hz = self.bins - shift
        factors = scale.astype(np.complex64)
        blocks = np.empty((self.blocks + 1, elements, FRAMES, self.block_hz), np.complex64)
        blocks[[0, -1]] = 0
        blocks[0, ..., shift:] = spectra[..., :first_hz] * factors[:first_hz]
        blocks[-1, ..., :shift] = spectra[..., last_hz:] * factors[last_hz:]
        whole = spectra[..., first_hz:last_hz].reshape(elements, FRAMES, self.blocks - 1, self.block_hz)
        by_block = factors[first_hz:last_hz].reshape(-1, 1, 1, self.block_hz)
        np.multiply(whole.transpose(2, 0, 1, 3), by_block, out=blocks[1:-1])
        return blocks.reshape(len(blocks), elements, -1)

    def _colour(self, powers: Floats) -> Floats:
        """The smooth shape of the spectrum, at this second's level. A mean in dB soon forgets a chirp, or a ship."""
        levels = np.log(powers + (DYNAMIC_RANGE * powers.max() + TINY))
        level = levels.mean()
        self._log_shape += (levels - level - self._log_shape) / min(self._seconds, COLOUR_MEMORY_S)
        return np.asarray(np.exp(_joined(_medians(self._log_shape) + level)))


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


def _covariance(weighted: Complexes, weights: Floats, gains: Floats) -> Complexes:
    """R = Σ w x xᴴ / Σ w in each block, with loading."""
    covariance = weighted @ adjoint(weighted)
    covariance *= np.multiply.outer(1 / (FRAMES * weights.sum(axis=1)), np.outer(gains, gains))
    diagonal = np.einsum("bii->bi", covariance)
    diagonal += LOADING * diagonal.real.mean(axis=1, keepdims=True) + np.float32(1e-12)
    return covariance


def _mean_power(values: Complexes, subscripts: str) -> Floats:
    """Over the axes that einsum's `subscripts` sum. The last axis is kept."""
    parts = values.view(np.float32)
    sums = np.einsum(subscripts, parts, parts)
    return np.asarray((sums[..., ::2] + sums[..., 1::2]) * (sums.size / parts.size))


def _medians(values: Floats) -> Floats:
    return median(values.reshape(-1, MEDIAN_HZ))


def _joined(levels: Floats) -> Floats:
    """A value for each bin, on straight lines between one for each MEDIAN_HZ."""
    middle = MEDIAN_HZ // 2
    ramp = (np.arange(MEDIAN_HZ, dtype=np.float32) + 0.5) / MEDIAN_HZ
    ends = np.column_stack([np.append(levels[0], levels), np.append(levels, levels[-1])])
    return np.asarray((ends @ np.array([1 - ramp, ramp])).ravel()[middle:-middle])
