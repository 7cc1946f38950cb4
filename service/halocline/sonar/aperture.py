"""An array in one attitude: what it can tell apart, and how waves and noise look on it."""

from functools import cached_property

import numpy as np
from scipy.special import j0

from halocline.arrays import Complexes, Floats
from halocline.sonar import geometry, symmetry
from halocline.sonar.covariance import Bands
from halocline.sonar.rays import Rays, rays_for

RESOLVED = 0.8
"""Two plane waves are one resolution apart when they correlate this well, in power over all bands."""
SEARCH_ELEVATION_DEG = 25.0
"""A distant source has a strong ray within this angle of the horizon."""
SLANT = 0.15
"""A flat array tells elevation too, as it pitches or as a ray steepens. This share of its spread counts as height."""
SEARCH_BEARINGS = (24, 360)
MOST_SEARCH_ROWS = 4
"""Elevations searched on each side of the horizon. Without a bound, memory would grow with the array's size."""
LOADING = 0.01
"""Diagonal loading, as a share of the trace. It is the tolerance for an array that is not quite as described."""
PLACE_ERROR = 0.01
MOST_PLACE_ERROR_M = 0.03
"""An element lies within about this share of the array's length from its stated place, and within this far."""


class Aperture:
    """Elements and directions are in the level frame."""

    def __init__(self, elements_m: Floats, bands: Bands, sound_speed_m_s: float) -> None:
        self.elements_m = elements_m
        self.bands = bands
        self.sound_speed_m_s = sound_speed_m_s
        self.wavenumbers = 2 * np.pi * bands.centres_hz / sound_speed_m_s
        self.axis_deg = geometry.line_axis_deg(elements_m)
        self.length_m = float(geometry.spacings_m(elements_m).max())
        self.place_error_m = min(PLACE_ERROR * self.length_m, MOST_PLACE_ERROR_M)
        self._horizontal_m2 = elements_m[:, :2].var(axis=0).sum() / (2 if self.axis_deg is None else 1)
        self.spread_m = float(np.sqrt(self._horizontal_m2))
        """The deviation of the elements' places, across a level direction."""
        self.resolution_deg = self._resolution_deg(self._horizontal_m2)

    def tilted(self, pitch_deg: float, roll_deg: float) -> "Aperture":
        """This array, which is in the vehicle's frame, in the level frame. What no attitude changes is shared."""
        other = Aperture(geometry.level(self.elements_m, pitch_deg, roll_deg), self.bands, self.sound_speed_m_s)
        other.has_height = self.has_height
        other.rays = self.rays
        other.loading = self.loading
        other._isotropic = self._isotropic
        return other

    def _resolution_deg(self, spread_m2: float) -> float:
        """Plane waves δ apart correlate by about 1 - k² s² δ², where s² is the variance of the elements' places."""
        return float(np.degrees(min(1, np.sqrt((1 - RESOLVED) / (np.square(self.wavenumbers).mean() * spread_m2)))))

    @cached_property
    def has_height(self) -> bool:
        return geometry.has_height(self.elements_m)

    @cached_property
    def rays(self) -> Rays:
        """They follow from the array's own axes, and so are the same in any attitude."""
        least_m2, middle_m2, most_m2 = np.linalg.eigvalsh(np.cov(self.elements_m.T, bias=True))
        across_deg = self._resolution_deg((middle_m2 + most_m2) / 2)
        upward_deg = self._resolution_deg(least_m2 + SLANT * most_m2)
        return rays_for(round(across_deg, 1), round(upward_deg, 1))

    @cached_property
    def noise(self) -> Complexes:
        """The coherence of noise in each element alone, from all round (sin kd / kd) and from the horizon (J₀ kd).

        Shape (bands, 3, elements, elements).
        """
        across_m, pairs = np.unique(geometry.spacings_m(self.elements_m[:, :2]), return_inverse=True)
        horizon = j0(np.multiply.outer(self.wavenumbers, across_m)).astype(np.complex64)
        return np.concatenate([self._isotropic, horizon.take(pairs[None], axis=1)], axis=1)

    @cached_property
    def _isotropic(self) -> Complexes:
        phase = np.multiply.outer(self.wavenumbers, geometry.spacings_m(self.elements_m))
        white = np.broadcast_to(np.eye(len(self.elements_m)), phase.shape)
        return np.stack([white, np.sinc(phase / np.pi)], axis=1).astype(np.complex64)

    @cached_property
    def loading(self) -> Complexes:
        """For covariances whose diagonal is about 1. An error x in an element's place adds the power (kx)²."""
        elements = len(self.elements_m)
        loading = LOADING * elements + np.square(self.wavenumbers * self.place_error_m / 2)
        return np.multiply.outer(loading, np.eye(elements)).astype(np.complex64)

    @cached_property
    def search_directions(self) -> Floats:
        """Shape (directions, 3): bearings about one resolution apart, at a few elevations."""
        count = int(np.clip(360 / self.resolution_deg, *SEARCH_BEARINGS))
        bearings_deg = np.arange(count) * 360 / count
        if self.axis_deg is not None:  # one side of a line shows all that it can hear
            return geometry.directions(self.axis_deg + bearings_deg[: count // 2 + 1])
        upward_deg = self._resolution_deg(self.elements_m[:, 2].var() + SLANT * self._horizontal_m2)
        rows = min(round(SEARCH_ELEVATION_DEG / (2 * upward_deg)), MOST_SEARCH_ROWS)
        elevations_deg = SEARCH_ELEVATION_DEG * np.arange(-rows, rows + 1) / (rows + 0.5)
        return geometry.directions(bearings_deg, elevations_deg[:, None]).reshape(-1, 3)

    def image(self, direction: Floats) -> Floats:
        """A flat array cannot tell a ray from its mirror image in its plane. For other arrays it is the ray itself."""
        axes = symmetry.span(self.elements_m)
        # 2 P d - d, where P projects onto the plane.
        return 2 * direction @ axes @ axes.T - direction if axes.shape[1] == 2 else direction

    def steering(self, directions: Floats, leads_m: Floats | None = None) -> Complexes:
        """Of plane waves, which each element may hear sooner by `leads_m`. Shape (bands, elements, directions)."""
        return geometry.steering(self.wavenumbers, self.elements_m, directions, leads_m)

    def near_steering(self, places_m: Floats) -> Complexes:
        """Of spherical waves. Shape (bands, elements, places)."""
        return geometry.near_steering(self.wavenumbers, self.elements_m, places_m)

    def correlation(self, bearings_deg: Floats) -> Floats:
        """How alike plane waves from each pair of these bearings look, from 0 to 1."""
        waves = self.steering(geometry.directions(bearings_deg))
        return np.asarray(geometry.power(geometry.adjoint(waves) @ waves).mean(axis=0) / len(self.elements_m) ** 2)
