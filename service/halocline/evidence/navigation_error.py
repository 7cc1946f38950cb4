"""The errors that all of a platform's contacts share, estimated from the ships that AIS names.

The state x has seven numbers. Each is in units of the error that the platform states, so that it changes slowly:
    compass bias at heading h = heading_sd · (a x₀ + b (x₁ sin h + x₂ cos h) + c (x₃ sin 2h + x₄ cos 2h))
    position error, north and east = position_sd · (x₅, x₆)
A steady current makes the error and `position_sd` grow alike, and leaves x as it is. An error is what the platform
reports less the truth.

What is known of x is kept as information [Λ | η], for the likelihood exp(ηᵀx - xᵀΛx / 2), so evidence adds up.
Each matched vessel has a term of its own, which its newest window replaces. Its antenna's offset then counts once,
a match that turns out wrong is taken back, and a match can be judged without its own term.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from halocline.arrays import Complexes, Floats, Ints
from halocline.contact_history import OwnTrack, Window
from halocline.events import Scan
from halocline.geodesy import offset

STATES = 7
COMPASS = slice(0, 5)
POSITION = slice(5, 7)

DEVIATION_WEIGHTS = np.sqrt([0.5, 0.4, 0.4, 0.1, 0.1])
"""a, b and c. Half the variance is the same at any heading, and the rest is the vehicle's hard and soft iron."""
UNSTATED_HEADING_SD_DEG = 1.5
"""For a scan that does not say how much of its error is the compass's."""
FIXED_SD_M = 30.0
"""So much of a position's error is a fix's own, which does not last. Only what lies beyond it is estimated."""

COMPASS_SCALES = {0.2: 0.3, 0.95: 0.65, 2.8: 0.05}
POSITION_SCALES = {0.1: 0.3, 1.2: 0.7}
"""The prior is a mixture of Gaussians with a variance of 1: each deviation, and its probability.
Many a compass is far better than stated and a few are far worse, and many a dive meets no current."""
MISLED = 0.02
"""The probability that all that has been learnt is wrong."""

COMPASS_MEMORY_S = 86_400.0
POSITION_MEMORY_S = 6 * 3600.0
"""The times over which x changes by its own size: a compass with the vehicle's trim, and a current with the tide."""
VESSEL_MEMORY_S = 600.0
"""A vessel's errors are new after so long, as its aspect and range have changed."""
PROVEN_S = 40.0
"""Only a match that has stood for so long adds to what lasts, which cannot be taken back."""
MAX_VESSELS = 8
"""More terms would add next to nothing."""
REFRESH_S = 10.0
"""With no match to prompt it, the estimate is worked out again this often."""
LEAST_VESSELS = 2
"""Bearings are corrected only once so many have been matched. One may be a chance match, or be off its AIS position."""

# A row for each pair of scales, and a last one that holds the place of MISLED.
_SCALES = np.array([[one] * 5 + [other] * 2 for one, other in [*product(COMPASS_SCALES, POSITION_SCALES), (1, 1)]])
_PRIORS = np.outer(list(COMPASS_SCALES.values()), list(POSITION_SCALES.values())).ravel()
_PRIOR_PRECISIONS = np.eye(STATES) / _SCALES[:, None] ** 2
_LOG_PRIORS = np.append(np.log(_PRIORS), -np.inf) - np.log(_SCALES).sum(axis=1)
_HARMONICS_RAD = np.radians([0, 1, 1, 2, 2])
_PHASES_RAD = np.radians([90, 0, 90, 0, 90])
_MEMORIES_S = np.array([COMPASS_MEMORY_S] * 5 + [POSITION_MEMORY_S] * 2)


class Mixture(NamedTuple):
    """Of Gaussians over x. The shapes are (..., components), (..., components, 7) and (..., components, 7, 7)."""

    weights: Floats
    means: Floats
    covariances: Floats


class CompassBias(NamedTuple):
    deg: float
    sd_deg: float


@dataclass(frozen=True, slots=True)
class Match:
    """What one vessel's bearings say of x."""

    track: str
    """The contact that it is."""
    since: float
    time: float
    """When it was first and last made."""
    information: Floats

    @property
    def is_proven(self) -> bool:
        return self.time - self.since >= PROVEN_S


class NavigationError:
    """One platform's."""

    def __init__(self) -> None:
        self._scan = Scan(time=-math.inf, platform="")
        self._lasting: Floats = np.zeros((STATES, STATES + 1))
        self._matches: dict[int, Match] = {}
        """By MMSI."""
        self._former: set[int] = set()
        """The first few vessels whose terms have passed into `_lasting`."""
        self._estimated = -math.inf
        self._mean: Floats = np.zeros(STATES)
        self._covariance: Floats = np.eye(STATES)
        self._posteriors = _posteriors(self._lasting[None])
        """Without each match in turn, and last with all."""

    def corrected(self, scan: Scan) -> Scan:
        """The scan with the estimated errors taken out, and with what is left of them as its stated errors."""
        return self._relocated(self._turned(scan)) if self._has_learnt else scan

    def compass_bias(self, scan: Scan) -> CompassBias | None:
        """At the scan's heading. None while there are no true bearings to correct."""
        if scan.relative:
            return None
        if not self._is_corroborated:
            return None if scan.heading_deg is None else CompassBias(0.0, stated_heading_sd_deg(scan))
        row = stated_heading_sd_deg(scan) * deviation_terms(np.array(scan.heading_deg or 0.0))
        estimate_deg = float(row @ self._mean[COMPASS])
        variance = float(row @ self._covariance[COMPASS, COMPASS] @ row)
        # The non-negative garrote (Breiman, 1995) applies none of an estimate that is within its own deviation, and
        # nearly all of a clear one. So one stray ship, or drift that looks like a bias, leaves a good compass alone.
        bias_deg = estimate_deg - variance / estimate_deg if estimate_deg**2 > variance else 0.0
        return CompassBias(bias_deg, math.sqrt(variance + (estimate_deg - bias_deg) ** 2))

    def advance(self, scan: Scan) -> None:
        """Lets what is known grow old, up to this scan. Association then reads the estimate, and `learn` follows."""
        before = self._scan
        self._scan = scan
        if not self._has_learnt:
            return
        variances = 2 * (scan.time - before.time) / _MEMORIES_S
        # A fix ends the dive's error, and what was known of it goes as the stated error falls.
        fallen = (before.position_sd_m or 0) / max(scan.position_sd_m or 0, FIXED_SD_M)
        variances[POSITION] += min(max(0, fallen**2 - 1), 1e6)

        # Under a random walk of covariance Q, [Λ | η] becomes (I + ΛQ)⁻¹ [Λ | η].
        terms = np.array([self._lasting, *(match.information for match in self._matches.values())])
        self._lasting, *aged = np.linalg.solve(np.eye(STATES) + terms[..., :STATES] * variances, terms)
        for (mmsi, match), information in zip(list(self._matches.items()), aged, strict=True):
            self._matches[mmsi] = replace(match, information=information)
            if scan.time - match.time > VESSEL_MEMORY_S:
                self._retire(mmsi)
        if scan.time - self._estimated > REFRESH_S or fallen > 2 or len(self._matches) < len(aged):
            self._estimate()

    def learn(self, matches: dict[int, Match], measured: set[str]) -> None:
        """Takes this step's matches. Of the contacts that were `measured` in it, any other match is taken back."""
        if not (matches or self._matches):
            return
        for mmsi, former in list(self._matches.items()):
            if mmsi in matches:
                self._matches[mmsi] = replace(matches[mmsi], since=former.since)
                if former.is_proven:
                    self._lasting += (self._scan.time - former.time) / VESSEL_MEMORY_S * former.information
            elif former.track in measured:
                del self._matches[mmsi]
        self._matches = matches | self._matches
        while len(self._matches) > MAX_VESSELS:
            self._retire(min(self._matches, key=lambda mmsi: self._matches[mmsi].time))
        self._estimate()

    def learnt(self) -> list[float]:
        """What outlasts the present matches: the lasting information, and the MMSIs that gave it."""
        return [*self._lasting.ravel().tolist(), *self._former]

    def restore(self, learnt: Sequence[float]) -> None:
        """Call it after `advance`."""
        size = self._lasting.size
        self._lasting = np.reshape(learnt[:size], self._lasting.shape).astype(float)
        self._former = set(map(int, learnt[size:]))
        if self._lasting.any():
            self._estimate()

    def corrected_window(self, window: Window) -> Window:
        """With the mean of the estimate taken out. The compass's part is taken out of `bearing_sd_deg` as well."""
        own, measured = window
        own_sd_deg = np.sqrt(np.maximum(measured.bearing_sd_deg**2 - (self._scan.heading_sd_deg or 0) ** 2, 0))
        measured = measured._replace(bearing_sd_deg=own_sd_deg)
        if not self._has_learnt:
            return Window(own, measured)
        bias_deg = self.bias_per_state_deg(own) @ self._mean[COMPASS]
        lat, lon = offset(own.lat, own.lon, -self._position_error_m(own.sd_m))
        measured = measured._replace(
            bearing_deg=measured.bearing_deg - bias_deg, mirror_deg=measured.mirror_deg - bias_deg
        )
        return Window(own._replace(lat=lat, lon=lon), measured)

    def bias_per_state_deg(self, own: OwnTrack) -> Floats:
        """The derivative of the compass bias. Shape (steps, 5)."""
        return stated_heading_sd_deg(self._scan) * deviation_terms(own.heading_deg)

    def remainder(self, tracks: list[str], mmsis: Ints) -> Mixture:
        """What `corrected_window` has left of x, for each pair of a contact and a vessel, by all other matches.

        `mmsis` has the shape (contacts, candidates). The term that is left out is the vessel's, or else the contact's.
        """
        own_terms = {match.track: number for number, match in enumerate(self._matches.values())}
        left_out = np.array([own_terms.get(track, -1) for track in tracks])[:, None].repeat(mmsis.shape[1], axis=1)
        for number, mmsi in enumerate(self._matches):
            left_out[mmsis == mmsi] = number
        weights, means, covariances = self._posteriors
        return Mixture(weights[left_out], (means - self._mean)[left_out], covariances[left_out])

    def match(self, track: str, miss: Floats, variance: Floats, per_state: Floats) -> Match:
        """From measurements on the corrected window, for which miss = per_state · remainder + noise of `variance`."""
        # With z = miss + H mean = H x + noise: Λ = Hᵀ R⁻¹ H, and η = Hᵀ R⁻¹ z.
        measured = np.column_stack([per_state, miss + per_state @ self._mean])
        return Match(track, self._scan.time, self._scan.time, (per_state.T / variance) @ measured)

    @property
    def _has_learnt(self) -> bool:
        return self._estimated > -math.inf

    @property
    def _is_corroborated(self) -> bool:
        return len(self._former | self._matches.keys()) >= LEAST_VESSELS

    def _retire(self, mmsi: int) -> None:
        match = self._matches.pop(mmsi)
        if match.is_proven:
            self._lasting += match.information
            if len(self._former) < LEAST_VESSELS:
                self._former.add(mmsi)

    def _estimate(self) -> None:
        terms = np.array([*(match.information for match in self._matches.values()), np.zeros_like(self._lasting)])
        self._estimated = self._scan.time
        self._posteriors = _posteriors(self._lasting + terms.sum(axis=0) - terms)
        # The moments leave out the last component, which is there to catch a wrong match.
        weights, means, covariances = (values[-1, :-1] for values in self._posteriors)
        weights = weights / weights.sum()
        self._mean = weights @ means
        spread = means - self._mean
        self._covariance = np.einsum("h,hij->ij", weights, covariances) + (spread.T * weights) @ spread

    def _position_error_m(self, sd_m: Floats) -> Complexes:
        return np.asarray(lasting_sd_m(sd_m) * complex(*self._mean[POSITION]))

    def _turned(self, scan: Scan) -> Scan:
        bias = self.compass_bias(scan)
        if bias is None or not self._is_corroborated:
            return scan
        stated_deg = scan.heading_sd_deg

        def turned(bearing_deg: float | None) -> float | None:
            return None if bearing_deg is None else (bearing_deg - bias.deg) % 360

        def left(sd_deg: float | None) -> float | None:
            if sd_deg is None or stated_deg is None:
                return sd_deg
            return math.sqrt(max(sd_deg**2 - stated_deg**2, 0) + bias.sd_deg**2)

        observations = [
            replace(
                each,
                bearing_deg=turned(each.bearing_deg),
                mirror_deg=turned(each.mirror_deg),
                lobes_deg=tuple((lobe_deg - bias.deg) % 360 for lobe_deg in each.lobes_deg),
                bearing_sd_deg=left(each.bearing_sd_deg),
            )
            for each in scan.observations
        ]
        return replace(
            scan,
            observations=observations,
            noise=[replace(each, bearing_deg=(each.bearing_deg - bias.deg) % 360) for each in scan.noise],
            heading_deg=turned(scan.heading_deg),
            heading_sd_deg=None if stated_deg is None else bias.sd_deg,
        )

    def _relocated(self, scan: Scan) -> Scan:
        """The error that is left is that along the worst direction."""
        if scan.lat is None or scan.lon is None or not FIXED_SD_M < (scan.position_sd_m or 0) < math.inf:
            return scan
        stated_m = np.array(scan.position_sd_m)
        lat, lon = offset(np.array(scan.lat), np.array(scan.lon), -self._position_error_m(stated_m))
        (north, mixed), (_, east) = self._covariance[POSITION, POSITION].tolist()
        larger_eigenvalue = (north + east) / 2 + math.hypot((north - east) / 2, mixed)
        sd_m = math.hypot(FIXED_SD_M, float(lasting_sd_m(stated_m)) * math.sqrt(larger_eigenvalue))
        return replace(scan, lat=float(lat), lon=float(lon), position_sd_m=sd_m)


def lasting_sd_m(stated_m: Floats) -> Floats:
    """The metres of position error for a unit of x."""
    return np.asarray(np.sqrt(np.maximum(stated_m**2 - FIXED_SD_M**2, 0)))


def stated_heading_sd_deg(scan: Scan) -> float:
    return UNSTATED_HEADING_SD_DEG if scan.heading_sd_deg is None else scan.heading_sd_deg


def deviation_terms(heading_deg: Floats) -> Floats:
    """1, sin h, cos h, sin 2h and cos 2h, with their weights, along a new last axis."""
    return np.asarray(DEVIATION_WEIGHTS * np.sin(heading_deg[..., None] * _HARMONICS_RAD + _PHASES_RAD))


def _posteriors(information: Floats) -> Mixture:
    """For each of a stack of [Λ | η]: a component for each scale of the prior, and the prior itself for MISLED."""
    # For a prior N(0, S²): P = (Λ + S⁻²)⁻¹, mean = P η, and log evidence = ηᵀ P η / 2 + log |P| / 2 - log |S|.
    vector = information[:, None, :, STATES]
    covariances = np.linalg.inv(information[:, None, :, :STATES] + _PRIOR_PRECISIONS)
    means = np.vecdot(covariances, vector[:, :, None])
    logs = _LOG_PRIORS + (np.vecdot(means, vector) + np.linalg.slogdet(covariances)[1]) / 2
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    weights *= (1 - MISLED) / weights.sum(axis=1, keepdims=True)
    weights[:, -1] = MISLED
    means[:, -1] = 0
    covariances[:, -1] = np.eye(STATES)
    return Mixture(weights, means, covariances)
