"""A distant source, as the array's covariance shows it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from halocline.arrays import Complexes, Floats
from halocline.sonar import geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.rays import Shape

ECHO_SHARE = 0.11
CRAFT_ECHO_SHARE = 0.06
SNAP_SHARE = 0.55
"""A source is noise if this much of its sound is a machine's echo, or if this much is snaps."""
SHIP_SNAP_SHARE = 0.33
"""A cavitating propeller snaps too, but in recordings of ships seldom by more than this."""
SHARE_MEMORY_S = 15
KNOWN_S = 4
REFINE_S = 3
STEADY_S = 12
"""A source's shape is refined every second until it is known, then this often, and half as often once it is steady."""
DECIDED_S = 15
"""A faint sector takes up to so long to show its width."""


@dataclass(frozen=True)
class Source:
    bearing_deg: float
    """In the level frame."""
    shape: Shape
    powers: Floats
    """In each band, as a share of what one element hears of the sea."""
    leads_m: Floats
    """How much sooner each element hears it than the geometry says. They take up errors of survey and sound speed."""
    sweep_deg: float
    """How far its bearing moves within the second, mostly by the platform's yaw."""
    age_s: int = 0
    sd_deg: float = 0.0
    """Of its bearing, given that its shape is not known either."""
    echo_share: float = 0.0
    snap_share: float = 0.0

    @property
    def is_echo(self) -> bool:
        return self.echo_share > ECHO_SHARE

    @property
    def is_snaps(self) -> bool:
        return self.snap_share > SNAP_SHARE

    @property
    def is_noise(self) -> bool:
        return self.shape.wide or self.is_echo or self.is_snaps

    @property
    def is_undecided(self) -> bool:
        return (
            self.echo_share > CRAFT_ECHO_SHARE
            or self.snap_share > SHIP_SNAP_SHARE
            or (self.shape.mixed and self.age_s < DECIDED_S)
        )

    def refined_at(self, age_s: int) -> bool:
        """Whether its shape is refined in the second in which it has this age."""
        return age_s < KNOWN_S or age_s % (REFINE_S if age_s < STEADY_S or self.is_undecided else 2 * REFINE_S) == 0

    def with_shares(self, echo_share: float, snap_share: float) -> "Source":
        """Takes one second's into their running means."""
        weight = 1 / min(self.age_s, SHARE_MEMORY_S)
        return replace(
            self,
            echo_share=self.echo_share + weight * (echo_share - self.echo_share),
            snap_share=self.snap_share + weight * (snap_share - self.snap_share),
        )

    def across_m(self, aperture: Aperture) -> Floats:
        """The derivative of each element's lead by the bearing, in radians."""
        bearing = math.radians(self.bearing_deg)
        level = math.cos(math.radians(self.shape.elevation_deg))
        return np.asarray(aperture.elements_m @ np.array([-math.sin(bearing), math.cos(bearing), 0]) * level)

    def upward_m(self, aperture: Aperture) -> Floats:
        """The derivative of each element's lead by the elevation, in radians."""
        return aperture.elements_m @ geometry.directions(self.bearing_deg, self.shape.elevation_deg + 90)


def covariances(aperture: Aperture, sources: Sequence[Source]) -> Complexes:
    """Σ w a aᴴ over the rays of each. Shape (bands, sources, elements, elements)."""
    elements_m, wavenumbers = aperture.elements_m, aperture.wavenumbers
    sums = np.empty((len(wavenumbers), len(sources), len(elements_m), len(elements_m)), np.complex64)
    swept_m, strongest_m = np.empty((2, len(sources), len(elements_m)))
    for row, source in enumerate(sources):
        towards, weights = source.shape.directions(source.bearing_deg)
        rays = aperture.steering(towards, source.leads_m)
        np.matmul(rays, geometry.adjoint(rays * weights.astype(np.float32)), out=sums[:, row])
        swept_m[row] = source.across_m(aperture) * math.radians(math.hypot(source.sweep_deg, source.shape.smear_deg))
        strongest_m[row] = elements_m @ towards[weights.argmax()]

    # The sweep spreads the phase between two elements evenly over some angle φ, and so does the width of a band.
    # Each scales their coherence by sinc(φ / 2), which is about exp(-φ² / 24).
    band_wavenumber = 2 * np.pi * aperture.bands.width_hz / aperture.sound_speed_m_s
    exponents = np.multiply.outer(np.square(wavenumbers, dtype=np.float32) / -24, np.square(_differences(swept_m)))
    exponents -= np.square(_differences(band_wavenumber * strongest_m)) / 24
    sums *= np.exp(exponents, out=exponents)
    return sums


def slopes(aperture: Aperture, matrices: Complexes, leads_m: Floats) -> Complexes:
    """The derivatives of sources' covariances (bands, count, n, n), given those of their leads (count, n)."""
    changes: Complexes = matrices * (1j * _differences(leads_m))
    changes *= aperture.wavenumbers.astype(np.float32)[:, None, None, None]
    return changes


def bearings_deg(sources: Sequence[Source]) -> Floats:
    return np.array([source.bearing_deg for source in sources])


def directions(sources: Sequence[Source]) -> Floats:
    """Of each one's strongest ray. Shape (sources, 3)."""
    return geometry.directions(bearings_deg(sources), np.array([source.shape.strongest_deg for source in sources]))


def _differences(by_element: Floats) -> Floats:
    """Between each pair of elements: (count, n) gives (count, n, n)."""
    return (by_element[:, :, None] - by_element[:, None]).astype(np.float32)
