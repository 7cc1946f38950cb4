"""A distant source, as the array's covariance shows it."""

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
    def is_noise(self) -> bool:
        return self.shape.wide or self.is_echo or self.snap_share > SNAP_SHARE

    @property
    def is_undecided(self) -> bool:
        return (
            self.echo_share > CRAFT_ECHO_SHARE
            or self.snap_share > SHIP_SNAP_SHARE
            or (self.shape.mixed and self.age_s < DECIDED_S)
        )

    def with_shares(self, echo_share: float, snap_share: float) -> "Source":
        """Takes one second's into their running means."""
        weight = 1 / min(self.age_s, SHARE_MEMORY_S)
        return replace(
            self,
            echo_share=self.echo_share + weight * (echo_share - self.echo_share),
            snap_share=self.snap_share + weight * (snap_share - self.snap_share),
        )

    def covariance(self, aperture: Aperture) -> Complexes:
        """Σ w a aᴴ over its rays. Shape (bands, elements, elements)."""
        towards, weights = self.shape.directions(self.bearing_deg)
        rays = aperture.steering(towards, self.leads_m)
        # The sweep spreads the phase between two elements evenly over some angle φ, and so does the width of a band.
        # Each scales their coherence by sinc(φ / 2), which is about exp(-φ² / 24).
        swept = _phases(aperture, self.across_m(aperture)) * np.float32(
            np.radians(np.hypot(self.sweep_deg, self.shape.smear_deg))
        )
        leads_s = aperture.elements_m @ towards[weights.argmax()] / aperture.sound_speed_m_s
        banded = (2 * np.pi * aperture.bands.width_hz * np.subtract.outer(leads_s, leads_s)).astype(np.float32)
        coherence = np.exp((np.square(swept) + np.square(banded)) / -24)
        return np.asarray(rays @ geometry.adjoint(rays * weights.astype(np.float32)) * coherence)

    def across_m(self, aperture: Aperture) -> Floats:
        """The derivative of each element's lead by the bearing, in radians."""
        level = np.cos(np.radians(self.shape.elevation_deg))
        return np.asarray(aperture.elements_m @ geometry.directions(self.bearing_deg + 90) * level)

    def upward_m(self, aperture: Aperture) -> Floats:
        """The derivative of each element's lead by the elevation, in radians."""
        return aperture.elements_m @ geometry.directions(self.bearing_deg, self.shape.elevation_deg + 90)


def slope(aperture: Aperture, covariance: Complexes, leads_m: Floats) -> Complexes:
    """The derivative of a source's covariance, given that of its leads."""
    return covariance * (1j * _phases(aperture, leads_m))


def bearings_deg(sources: Sequence[Source]) -> Floats:
    return np.array([source.bearing_deg for source in sources])


def directions(sources: Sequence[Source]) -> Floats:
    """Of each one's strongest ray. Shape (sources, 3)."""
    return geometry.directions(bearings_deg(sources), np.array([source.shape.strongest_deg for source in sources]))


def _phases(aperture: Aperture, leads_m: Floats) -> Floats:
    """Between each pair of elements. Shape (bands, elements, elements)."""
    apart_m = np.subtract.outer(leads_m, leads_m).astype(np.float32)
    return np.multiply.outer(aperture.wavenumbers.astype(np.float32), apart_m)
