"""The array as it was really built, turning with its platform: when a wave reaches each element."""

import numpy as np
from scipy.spatial.transform import Rotation

from halocline.arrays import Complexes, Floats
from halocline.simulator.frames import Frames
from halocline.simulator.propagation import phasors
from halocline.simulator.scene import Carrier

BINS_PER_SINE = 64
"""Near the square root of the number of bins, where `steering` does least work."""


def true_elements_m(carrier: Carrier) -> Floats:
    """Shape (elements, 3), along the hull's axes: forward, starboard and down."""
    errors = carrier.array_errors
    elements_m = np.array(carrier.elements_m or [(0, 0, 0)], float) + np.array(errors.offsets_m or 0.0)
    angles_deg = [errors.mount_deg, errors.mount_pitch_deg, errors.mount_roll_deg]
    return np.asarray(Rotation.from_euler("ZYX", angles_deg, degrees=True).apply(elements_m))


def in_hull_frame(carrier: Carrier, offset_m: Complexes, below_m: Floats, time_s: Floats) -> Floats:
    """Unit vectors along the hull's axes, shape (..., times, 3), to points north + j east of the platform and below it.

    Heading, pitch and roll are undone in turn, each as a rotation of a complex plane.
    """
    level = offset_m * np.exp(-1j * np.radians(carrier.headings_deg(time_s)))
    pitched = (level.real + 1j * below_m) * np.exp(1j * np.radians(carrier.route.pitches_deg(time_s)))
    rolled = (level.imag + 1j * pitched.imag) * np.exp(-1j * np.radians(carrier.rolls_deg(time_s)))
    vectors = np.stack([pitched.real, rolled.real, rolled.imag], axis=-1)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


class Hydrophones:
    def __init__(self, carrier: Carrier, sound_speed_m_s: float, frames: Frames) -> None:
        self.elements_m = true_elements_m(carrier)
        self._carrier = carrier
        self._sound_speed_m_s = sound_speed_m_s
        self._rad_s = (2 * np.pi * frames.hz).astype(np.float32)

    def leads_s(self, offset_m: Complexes, below_m: Floats, time_s: Floats) -> Floats:
        """How much sooner than the origin an element at r hears a plane wave from direction u: r · u / c.

        Shape (elements, ..., times).
        """
        towards = in_hull_frame(self._carrier, offset_m, below_m, time_s)
        return np.moveaxis(towards @ self.elements_m.T / self._sound_speed_m_s, -1, 0).astype(np.float32)

    def steering(self, leads_s: Floats) -> Complexes:
        """exp(j 2π f lead) at each bin, on a new last axis.

        The phase is linear in the bin's number k = m·n + i, so exp(jθk) = exp(jθmn) · exp(jθi), with far fewer sines.
        """
        coarse = phasors(leads_s[..., None] * self._rad_s[::BINS_PER_SINE])
        fine = phasors(leads_s[..., None] * self._rad_s[:BINS_PER_SINE])
        products = coarse[..., None] * fine[..., None, :]
        return np.asarray(products.reshape(*leads_s.shape, -1)[..., : len(self._rad_s)])
