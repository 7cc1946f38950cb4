"""The mounting, sound speed and compass deviation that lay the arrivals on the ships, and how well each is known.

An arrival is s = (c₀/c) Mᵀ Aᵀ u: u points at the ship, A is the vehicle's attitude with the deviation and lag of its
compass, and M is the mounting. Each ship also has errors of its own, which more seconds of it do not average away: of
its bearing, from AIS and own position, and of its elevation and slowness, from reflections. All are fitted together by
Gauss-Newton with Gaussian priors, on the mean residual of each ship in each stretch.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist

from halocline.arrays import Bools, Floats, Ints
from halocline.calibration.matching import Match, directions
from halocline.calibration.survey import Survey
from halocline.config import DEVIATION_TERMS, PlatformConfig
from halocline.sonar import mounting, symmetry

YAW, PITCH, ROLL, SPEED = range(4)
DEVIATION = [4, 5, 6, 7]
"""B to E. A turns every bearing as the yaw does, so the yaw takes it."""
LAG, SHRINK = 8, 9
DISTORTION = slice(10, 22)
"""A matrix and an offset (4, 3), in standard deviations: what errors of position and of phase do to every arrival."""
NORTH, EAST = 22, 23
"""The error of the own position, in its standard deviations."""
PRIOR_SD = np.array([180, 15, 15, 8, 3, 3, 1.5, 1.5, 0.5, 0.5, *[1] * 14])
"""Of the change in each: degrees, but percent for SPEED and SHRINK and seconds for LAG.

SHRINK is the slowness that all ships lose by paths that arrive from above and below, which mimics a faster sound.
"""
POSITION_SD = 0.007
"""Of an element along each axis, as a share of the array's size."""
PHASE_SD_RAD = 0.04
SHIP_SD = (0.4, 4.0, 0.6)
"""Of each ship's own bearing and elevation in degrees, and its slowness in percent."""
GATE_DEG = (9.0, 6.0)
"""Across the line of sight: in the first step, and from then on."""
DEPTH_GATE = 0.35
"""Of slowness, along the line of sight and upwards."""
MIN_SHARE = 0.5
"""Of a stretch's blocks, in which a ship must have an arrival."""
START_SD = (0.015, 0.02, 0.06)
"""Of a mean residual across, along and upwards. The scatter replaces it as stretches add up."""
START_WEIGHT = 3
SHARED = 0.5
"""The correlation of two ships' residuals across the line of sight in one stretch, since one compass errs for both."""
ITERATIONS = 8
STEP = 1e-3


@dataclass(frozen=True)
class Solution:
    change: Floats
    """From what the config states, in the order and units of PRIOR_SD."""
    covariance: Floats
    """Of all of them, also those that were held."""
    rows: Ints
    """The sightings that were used, and then their arrivals."""
    arrivals: Floats
    scatter_deg: float

    def sd(self, held: list[int] | None = None) -> Floats:
        """Given that those `held` are as stated."""
        information = np.linalg.inv(self.covariance)
        information[held or [], held or []] += 1e9
        return np.sqrt(np.linalg.inv(information).diagonal())


class Alignment:
    def __init__(self, survey: Survey, platform: PlatformConfig, elements_m: Floats, match: Match) -> None:
        self._rows = np.flatnonzero(np.isin(survey.sightings["mmsi"], match.heard))
        self._sightings = survey.sightings[self._rows]
        blocks = self._sightings["block"]
        self._ship = np.unique(self._sightings["mmsi"], return_inverse=True)[1]
        self._stretch = survey.stretch[blocks]
        self._group = np.unique(self._stretch * len(match.heard) + self._ship, return_inverse=True)[1]
        self._attitude_deg = survey.attitude_deg[blocks]
        self._turn_deg_s = survey.turn_deg_s[blocks]
        self._arrivals = match.arrivals[blocks]
        self._axes = symmetry.span(elements_m)
        self.flat = self._axes.shape[1] < 3
        spread_m = np.linalg.norm((elements_m - elements_m.mean(axis=0)) @ self._axes, axis=0)
        wavenumber = 2 * np.pi * survey.bands.centres_hz.mean() / platform.sound_speed_m_s
        errors_m = [POSITION_SD * pdist(elements_m).max()] * 3 + [PHASE_SD_RAD / wavenumber]
        self._distortion_sd = np.outer(errors_m, 1 / spread_m)
        self._mount_deg = stated_mount_deg(platform)
        self._deviation_deg = stated_deviation_deg(platform)
        self._yaw_deg = match.yaw_deg

        self._ship_sd = np.tile(SHIP_SD, (len(match.heard), 1))
        position_sd_deg = np.bincount(self._ship, self._sightings["sd"]) / np.bincount(self._ship)
        self._ship_sd[:, 0] = np.hypot(SHIP_SD[0], position_sd_deg)

    def solve(self, held: list[int]) -> Solution | None:
        """Those `held` stay as stated. None if no ship has arrivals enough."""
        count = len(PRIOR_SD)
        values = np.zeros(count + self._ship_sd.size)
        values[YAW] = 0 if YAW in held else self._yaw_deg
        free = np.delete(np.arange(len(values)), held)
        prior_sd = np.r_[PRIOR_SD, self._ship_sd.ravel()]
        noise = np.array(START_SD[: self._axes.shape[1]])
        for iteration in range(ITERATIONS):
            predicted = self._predict(values)
            basis = self._basis(predicted)
            used, arrivals = self._pair(predicted, basis, GATE_DEG[min(iteration, 1)])
            if not used.any():
                return None
            mean = self._averaging(used)
            residuals = mean @ np.einsum("sci,si->sc", basis, np.where(used[:, None], arrivals - predicted, 0))
            jacobian = self._jacobian(values, predicted, basis, mean)

            # Student's t: a stretch or a ship that lies far out is a wrong match, and counts for little.
            weights = 1 / (noise**2 + residuals**2 * (iteration > 1) / 5)
            precision = 1 / (prior_sd**2 + np.r_[np.zeros(count), values[count:] ** 2 / 5])
            information = _information(jacobian, weights) + np.diag(precision)
            slope = np.einsum("gcp,gc->p", jacobian, weights * residuals) - precision * values
            covariance = np.linalg.inv(information[np.ix_(free, free)])
            values[free] += covariance @ slope[free]
            if iteration:
                leverage = (jacobian[..., free] @ covariance * jacobian[..., free]).sum(axis=-1) * weights
                squares = (1.2 * weights * noise**2 * residuals**2).sum(axis=0)
                start = START_WEIGHT * np.square(START_SD[: len(noise)])
                noise = np.sqrt((squares + start) / (len(residuals) - leverage.sum(axis=0) + START_WEIGHT))

        # Ships that disagree by more than their priors allow show that every error is larger than was thought.
        disagreement = np.square(values[count::3] / self._ship_sd[:, 0]).sum() / max(len(self._ship_sd) - 1, 1)
        # n residuals that correlate by ρ tell as much as n / (1 + (n - 1) ρ) independent ones: Kish's design effect.
        stretch = self._stretch[mean.argmax(axis=1)]
        weights[:, 0] /= 1 + (np.bincount(stretch)[stretch] - 1) * SHARED
        information = _information(jacobian, weights) + np.diag(np.r_[np.zeros(count), precision[count:]])
        information /= max(1.0, disagreement)
        information[np.diag_indices(count)] += precision[:count]
        covariance = np.linalg.inv(information)[:count, :count]
        scatter_deg = float(np.degrees(np.sqrt(np.mean(residuals[:, 0] ** 2))))
        return Solution(values[:count], covariance, self._rows[used], arrivals[used], scatter_deg)

    def _predict(self, values: Floats) -> Floats:
        """Shape (sightings, 3): the arrivals, along the array's own axes only."""
        bearing_deg, elevation_deg, shrink = values[len(PRIOR_SD) :].reshape(-1, 3)[self._ship].T
        attitude_deg = self._attitude_deg.copy()
        deviation_deg = self._deviation_deg + np.r_[0, values[DEVIATION]]
        attitude_deg[:, 0] += mounting.deviation_terms(attitude_deg[:, 0]) @ deviation_deg
        attitude_deg[:, 0] += values[LAG] * self._turn_deg_s
        seen = np.radians(self._sightings["bearing"])
        bearing_deg = bearing_deg + self._sightings["drift"] * (
            values[NORTH] * np.sin(seen) - values[EAST] * np.cos(seen)
        )
        ships = directions(self._sightings["bearing"] + bearing_deg, self._sightings["elevation"] + elevation_deg)
        in_vehicle = np.einsum("si,sij->sj", ships, mounting.rotation(attitude_deg))
        in_array = in_vehicle @ mounting.rotation(self._mount_deg + values[:3])
        distortion = values[DISTORTION].reshape(4, 3)[:, : self._axes.shape[1]] * self._distortion_sd
        on_axes = in_array @ (self._axes + distortion[:3]) + distortion[3]
        predicted: Floats = on_axes @ self._axes.T / (1 + (values[SPEED] + values[SHRINK] + shrink[:, None]) / 100)
        return predicted

    def _basis(self, predicted: Floats) -> Floats:
        """Shape (sightings, axes, 3): across the line of sight, along it and upwards, as far as the array has axes."""
        rank = self._axes.shape[1]
        if rank == 1:
            return np.broadcast_to(self._axes.T, (len(predicted), 1, 3))
        along = predicted / np.linalg.norm(predicted, axis=1, keepdims=True)
        normal = np.cross(*self._axes.T) if rank == 2 else mounting.rotation(self._mount_deg)[2]
        across = np.cross(normal, along)
        across /= np.linalg.norm(across, axis=1, keepdims=True)
        return np.stack([across, along, np.cross(along, across)][:rank], axis=1)

    def _pair(self, predicted: Floats, basis: Floats, gate_deg: float) -> tuple[Bools, Floats]:
        """Which sightings have an arrival, and the nearest. One that could be either of two ships is neither's."""
        gates = np.array([np.radians(gate_deg), DEPTH_GATE, DEPTH_GATE][: basis.shape[1]])
        misses = np.linalg.norm(np.einsum("sci,spi->spc", basis, self._arrivals - predicted[:, None]) / gates, axis=-1)
        misses = np.nan_to_num(misses, nan=np.inf)
        nearest = misses.argmin(axis=1)
        used = misses.min(axis=1) < 1
        claims = self._sightings["block"] * misses.shape[1] + nearest
        used &= np.bincount(claims, used)[claims] == 1
        used &= (np.bincount(self._group, used) >= MIN_SHARE * np.bincount(self._group))[self._group]
        return used, self._arrivals[np.arange(len(nearest)), nearest]

    def _averaging(self, used: Bools) -> Floats:
        """Shape (groups, sightings): the mean over each ship's arrivals in each stretch."""
        members = (np.unique(self._group[used])[:, None] == self._group) & used
        mean: Floats = members / members.sum(axis=1, keepdims=True)
        return mean

    def _jacobian(self, values: Floats, predicted: Floats, basis: Floats, mean: Floats) -> Floats:
        """Shape (groups, axes, values). A ship's own errors touch its groups only, so all ships are moved at once."""
        count = len(PRIOR_SD)
        columns = []
        for moved in [*range(count), *(slice(count + kind, None, 3) for kind in range(3))]:
            stepped = values.copy()
            stepped[moved] += STEP
            columns.append(mean @ np.einsum("sci,si->sc", basis, self._predict(stepped) - predicted) / STEP)
        slopes = np.stack(columns, axis=-1)
        owner = np.eye(len(self._ship_sd))[self._ship[mean.argmax(axis=1)]]
        own = np.einsum("gck,gs->gcsk", slopes[..., count:], owner).reshape(*slopes.shape[:2], -1)
        return np.concatenate([slopes[..., :count], own], axis=-1)


def _information(jacobian: Floats, weights: Floats) -> Floats:
    """Jᵀ W J."""
    information: Floats = np.einsum("gcp,gc,gcq->pq", jacobian, weights, jacobian, optimize=True)
    return information


def stated_mount_deg(platform: PlatformConfig) -> Floats:
    return np.array([platform.mount_deg, platform.mount_pitch_deg, platform.mount_roll_deg])


def stated_deviation_deg(platform: PlatformConfig) -> Floats:
    return np.pad(np.array(platform.deviation_deg, float), (0, DEVIATION_TERMS - len(platform.deviation_deg)))
