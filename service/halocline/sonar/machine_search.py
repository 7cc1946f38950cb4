"""Finds the platform's own machines, with no setting. Places and directions are in the vehicle's frame.

A large array sees that a machine is near: its wavefront is curved, and louder on the nearer elements. A small array
or a line cannot. But a machine stays put as the vehicle turns, and a thruster lies on the hull's axis.
"""

from collections import deque
from itertools import product

import numpy as np

from halocline.arrays import Floats, wrap_deg
from halocline.sonar import geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.backoff import Backoff
from halocline.sonar.sound_field import FieldFit

NEAR_LENGTHS = 3.0
"""An array tells a source from a distant one out to about so many of its lengths."""
LEAST_LENGTH_M = 0.3
HULL_RADIUS_M = 0.9
"""A machine lies this near the hull's axis, or within half the array's length. Further out, uneven gains could make a
loud ship seem near."""
CLEARANCE_M = 0.15
"""No machine is nearer to an element. A wave from there would only stand in for that element's gain."""
GRID_LENGTHS = (0.3, 0.6, 1.2)
AXIS_LENGTHS = (0.75, 0.9, 1.5, 2.0, 2.7)
GRID_DIRECTIONS = 40
"""The search begins at so many lengths in all these directions, and further along the hull's axis."""
REFINING_SHARES = (0.2, 0.1, 0.05, 0.025)
"""It goes on with steps of these shares of the range."""
STENCIL = np.array(list(product((-1, 0, 1), repeat=3)))
HINT_SHARE = 0.05
"""A place whose beam has this share unexplained is looked at closely."""
OVER_PLANE_WAVE = 1.15
"""It must then stand out so much more than any distant source that is still to be found."""
NEAR_SHARE = 0.2
"""A machine has at least this share of its beam to itself, which no plane wave explains."""

SMALL_ARRAY_M = 1.1
"""A shorter array does not see that a thruster 3 m away is near."""
AXIS_DEG = 13.0
AXIS_S = 3
"""A source that spends its first seconds so near the hull's axis is a thruster, unless it swings with the heading."""
STEADY_DEG = 0.5
"""It does not swing if its bearing from the bow deviates by no more than its true bearing does, and this."""
LOCKED_S = 12
TURN_DEG = 3.0
LOCKED_SHARE = 0.25
"""Any source is a machine if over this time the heading deviates by this much, and its bearing by under this share."""
AHEAD_DEG = 25.0
"""Except one so near the bow, since a vehicle may steer towards a craft."""


class NearSearch:
    """Looks for a spherical wave in what a fit leaves."""

    def __init__(self, hull: Aperture) -> None:
        self._hull = hull
        self._length_m = max(hull.length_m, LEAST_LENGTH_M)
        # A Fibonacci lattice spreads points evenly over the sphere.
        points = np.arange(GRID_DIRECTIONS) + 0.5
        around = geometry.directions(180 * (3 - 5**0.5) * points, np.degrees(np.arcsin(2 * points / len(points) - 1)))
        axis = np.outer(np.r_[AXIS_LENGTHS, np.negative(AXIS_LENGTHS)], [1, 0, 0])
        self._places_m = self._possible(self._length_m * np.vstack([*np.multiply.outer(GRID_LENGTHS, around), axis]))
        self._steering = hull.near_steering(self._places_m)
        self.backoff = Backoff()

    def find(self, fit: FieldFit) -> Floats | None:
        """The place of a machine that the fit lacks."""
        shares = fit.scan(self._steering)[0].mean(axis=0)
        hint = float(shares.max())
        if hint < HINT_SHARE or not self.backoff.allows(hint):
            return None
        place_m = self._near(fit, self._places_m[shares.argmax()])
        self.backoff.tried(hint, succeeded=place_m is not None)
        return place_m

    def _near(self, fit: FieldFit, place_m: Floats) -> Floats | None:
        for share in REFINING_SHARES:
            places_m = self._possible(place_m + STENCIL * share * np.linalg.norm(place_m))
            shares = fit.scan(self._hull.near_steering(places_m))[0].mean(axis=0)
            place_m = places_m[shares.argmax()]
        trial = fit.with_noise(self._hull.near_steering(place_m[None]))
        if trial.shares[:, fit.kinds].mean() <= NEAR_SHARE:
            return None
        distant = fit.scan(fit.aperture.steering(fit.aperture.search_directions))[0].mean(axis=0)
        return place_m if shares.max() >= OVER_PLANE_WAVE * distant.max() else None

    def reaches(self, place_m: Floats) -> bool:
        """Whether the array can tell how far away this place is."""
        return self._hull.axis_deg is None and bool(np.linalg.norm(place_m) <= NEAR_LENGTHS * self._length_m)

    def _possible(self, places_m: Floats) -> Floats:
        clear = np.linalg.norm(places_m[:, None] - self._hull.elements_m, axis=2).min(axis=1) > CLEARANCE_M
        near = np.linalg.norm(places_m, axis=1) <= NEAR_LENGTHS * self._length_m
        aboard = np.linalg.norm(places_m[:, 1:], axis=1) <= max(HULL_RADIUS_M, self._length_m / 2)
        return np.asarray(places_m[clear & near & aboard])


class HullLock:
    """Tells from one track's directions whether its source is fixed to the hull."""

    def __init__(self, hull: Aperture) -> None:
        self._hull = hull
        self._directions: deque[Floats] = deque(maxlen=LOCKED_S)
        self._headings_deg: deque[float] = deque(maxlen=LOCKED_S)

    def add(self, direction: Floats, heading_deg: float) -> None:
        self._directions.append(direction)
        self._headings_deg.append(heading_deg)

    def is_thruster(self) -> bool:
        """Astern of a small array, or at either end of a fore-and-aft line, which may be towed."""
        hull = self._hull
        if len(self._directions) < AXIS_S:
            return False
        forward = np.array(self._directions)[:, 0]
        if hull.axis_deg is not None:
            line_forward = np.cos(np.radians(hull.axis_deg))
            return bool(min(abs(forward).min(), abs(line_forward)) > np.cos(np.radians(AXIS_DEG)))
        bearings_deg, headings_deg = self._deviations_deg()
        steady = bearings_deg.std() < (bearings_deg + headings_deg).std() + STEADY_DEG
        # The hull's echoes raise or lower a thruster more than they turn it.
        directions = np.array(self._directions)
        behind = (abs(geometry.bearings_deg(directions) - 180) < AXIS_DEG).all()
        level = (-forward).min() > np.cos(np.radians(2 * AXIS_DEG))
        return bool(hull.length_m < SMALL_ARRAY_M and behind and level and steady)

    def is_locked(self) -> bool:
        """Not on a line, whose bearings hardly move near its ends."""
        if len(self._directions) < LOCKED_S or self._hull.axis_deg is not None:
            return False
        bearings_deg, headings_deg = self._deviations_deg()
        # The covariance of successive headings is that of real turns, without the compass's jitter.
        turned = np.mean(headings_deg[1:] * headings_deg[:-1])
        ahead = self._directions[-1][0] > np.cos(np.radians(AHEAD_DEG))
        return bool(turned > TURN_DEG**2 and bearings_deg.var() < LOCKED_SHARE**2 * turned and not ahead)

    def _deviations_deg(self) -> Floats:
        """Of the bearings and of the headings, each from its mean."""
        angles_deg = np.array([geometry.bearings_deg(np.array(self._directions)), self._headings_deg])
        angles_deg = wrap_deg(angles_deg - angles_deg[:, :1])
        return np.asarray(angles_deg - angles_deg.mean(axis=1, keepdims=True))
