"""The depth of a source that lies below any keel, from its direct ray and its reflection in the surface.

To an array at the depth zᵣ, a source at zₛ and its image lie at the elevations m ∓ Δ/2, and τ apart in time:

    sin(Δ/2) = cτ cos m / 2zᵣ,    zₛ = zᵣ sin Δ / sin 2m,    R = zᵣ (cos Δ + cos 2m) / sin 2m.

The array measures Δ too, and the two agree only for a mirror that lies zᵣ above it. One other pair of rays passes that
test: a ship's image in the bottom, with its own reflection. That image is at least 2zᵣ deep, and the ship's direct ray
lies between the two. No ray lies between a true source and its image.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats
from halocline.sonar.ray_pairs import RayPair

KEEL_M = 12.0
"""A ship sounds from about 0.7 of its draught (ISO 17208-2), and few draw more than 17 m."""
SIGMAS = 2.0
TILT_SD_DEG = 1.0
"""The error that all elevations share: of the attitude sensor, the mounting and refraction."""
SCATTER_DEG = 1.0
"""What a ray's elevation scatters by from second to second, besides noise."""
LASTING_SHARE = 0.5
"""So much of one second's variance is other rays and sources, and does not average out."""

LEAST_LOOKS = 3
MOST_LOOKS = 6
"""A pair must be found in so many seconds, and is given up if so many do not settle it."""
SAME_DELAY = 0.02
DELAY_DRIFT_PER_S = 0.015
"""A pair is the same one if its delay differs by less than this share, and this for each second between."""
LEAST_INVERSION = 0.8
"""The mean cosine of the later ray's phase from 180°. Less shows that two pairs share one delay."""
SPREAD_RATIOS = (0.75, 1.5)
"""The measured Δ over that which the delay gives. A pair with a mirror in the bottom's image has 0.5 or less."""
BETWEEN = 0.25
BETWEEN_STRENGTH = 0.25
"""A ray is in the middle of a pair if within this share of Δ. It counts if it has this share of the pair's strength."""
AUDIBLE = 3.0
"""The strength that a ship's direct ray must have had, for its absence to count."""

FARTHEST_M = 1000.0
"""Farther off, refraction moves a source by more than a keel's depth, and may hide a ship's direct ray."""
SURE = 0.9
RANGES_M = np.geomspace(40, 6000, 44)
TILTS = np.linspace(-3, 3, 7)[:, None]
"""The values that are tried when all pairs are fitted together. Tilts are in deviations."""
FREEDOM = 4
"""Of the Student's t that a pair's misfit follows: some pairs are mixtures of two."""
INDEPENDENT_LOOKS = 2
"""What all the looks together are worth in that fit, since a mixture lasts."""


class Depth(NamedTuple):
    depth_m: float
    range_m: float
    range_sd_m: float


class _Echo(NamedTuple):
    """A pair of rays, taken as a direct ray and its reflection in the surface."""

    path_m: float
    """cτ."""
    own_depth_m: float
    spread_deg: float
    """Δ, as the delay gives it."""
    spread_ratio: float
    middle_deg: float
    variance_deg2: float
    inversion: float
    strength: float
    ray_between: float
    """1 if there is one."""


class DepthFit:
    """Takes the pairs of rays of a few seconds close together, until it is `done`."""

    def __init__(self, sound_speed_m_s: float) -> None:
        self.depth: Depth | None = None
        """None unless the source is surely below any keel."""
        self.done = False
        self._sound_speed_m_s = sound_speed_m_s
        self._chains: list[list[_Echo]] = []
        self._misfits: list[Floats] = []

    def add(self, pairs: Sequence[RayPair], own_depth_m: float, elapsed_s: float) -> None:
        echoes = [echo for pair in pairs if (echo := _echo(pair, pairs, own_depth_m, self._sound_speed_m_s))]
        if self._misfits:
            self._chains = [_continued(chain, echoes, elapsed_s) for chain in self._chains]
        else:
            self._chains = [[echo] for echo in echoes]
        looks = len(self._misfits) + 1
        self._chains = [chain for chain in self._chains if len(chain) >= looks - 1 and _may_be_deep(_mean(chain))]
        self.done = not self._chains or looks >= MOST_LOOKS
        if not self._chains:
            return
        self._misfits.append(_misfits(pairs, self._sound_speed_m_s))
        for chain in self._chains:
            echo = _mean(chain)
            if len(chain) >= LEAST_LOOKS and _is_deep(echo, len(chain)) and self._chance_near_and_deep(echo) > SURE:
                self.depth = _depth(echo, len(chain))
                self.done = True
                return

    def _chance_near_and_deep(self, echo: _Echo) -> float:
        """By the range that all pairs give together. A false pair is seldom borne out by the others."""
        log_posterior = -INDEPENDENT_LOOKS * np.mean(self._misfits, axis=0) - np.square(TILTS) / 2
        posterior = np.exp(log_posterior - log_posterior.max()).sum(axis=0)
        # Sources with one delay lie on a hyperbola, whose foci are the array and its image.
        half_m = echo.path_m / 2
        depths_m = half_m * np.sqrt(1 + np.square(RANGES_M) / (echo.own_depth_m**2 - half_m**2))
        return float(posterior[(depths_m > KEEL_M) & (RANGES_M < FARTHEST_M)].sum() / posterior.sum())


def _echo(pair: RayPair, pairs: Sequence[RayPair], own_depth_m: float, sound_speed_m_s: float) -> _Echo | None:
    """None if the delay is longer than the way to the surface and back."""
    path_m = sound_speed_m_s * pair.delay_s
    if path_m >= 2 * own_depth_m:
        return None
    middle_deg = (pair.first_deg + pair.second_deg) / 2
    spread_deg = 2 * math.degrees(math.asin(path_m * math.cos(math.radians(middle_deg)) / (2 * own_depth_m)))

    def alike(one_deg: float, other_deg: float) -> bool:
        return abs(one_deg - other_deg) < BETWEEN * spread_deg

    ray_between = any(
        alike(other.second_deg, pair.first_deg)
        or (alike(other.second_deg, pair.second_deg) and other.delay_s > pair.delay_s)
        for other in pairs
        if other is not pair
        and other.strength > BETWEEN_STRENGTH * pair.strength
        and alike(other.first_deg, middle_deg)
    )
    return _Echo(
        path_m=path_m,
        own_depth_m=own_depth_m,
        spread_deg=spread_deg,
        spread_ratio=(pair.second_deg - pair.first_deg) / spread_deg,
        middle_deg=middle_deg,
        variance_deg2=pair.sd_deg**2,
        inversion=-math.cos(math.radians(pair.phase_deg)),
        strength=pair.strength,
        ray_between=ray_between,
    )


def _continued(chain: list[_Echo], echoes: list[_Echo], elapsed_s: float) -> list[_Echo]:
    def apart(echo: _Echo) -> float:
        return abs(math.log(echo.path_m / chain[-1].path_m))

    near = [echo for echo in echoes if apart(echo) < SAME_DELAY + DELAY_DRIFT_PER_S * elapsed_s]
    return [*chain, min(near, key=apart)] if near else chain


def _mean(chain: list[_Echo]) -> _Echo:
    weights = np.array([1 / (echo.variance_deg2 + SCATTER_DEG**2) for echo in chain])
    return _Echo(*(weights @ np.array(chain) / weights.sum()).tolist())


def _may_be_deep(echo: _Echo) -> bool:
    """Whether more looks are worth their time."""
    slack = SIGMAS * math.sqrt(2 * (echo.variance_deg2 + SCATTER_DEG**2)) / echo.spread_deg
    return echo.inversion > 0 and abs(echo.spread_ratio - 1) < 0.25 + slack and _depth_m(echo, 0) > KEEL_M


def _is_deep(echo: _Echo, looks: int) -> bool:
    margin_deg = SIGMAS * _middle_sd_deg(echo, looks)
    # If it is a ship's image in the bottom, the direct ray has at least zᵣ / (zₛ - zᵣ) of its amplitude: a shallow
    # source radiates in proportion to the angle.
    below_array = _depth_m(echo, -margin_deg) / echo.own_depth_m - 1
    direct_ray_would_show = below_array < 1 or echo.strength / below_array > AUDIBLE
    return (
        echo.inversion > LEAST_INVERSION
        and SPREAD_RATIOS[0] < echo.spread_ratio < SPREAD_RATIOS[1]
        and _depth_m(echo, margin_deg) > KEEL_M
        and direct_ray_would_show
        and not echo.ray_between
    )


def _middle_sd_deg(echo: _Echo, looks: int) -> float:
    scatter = (echo.variance_deg2 + SCATTER_DEG**2) / (2 * looks)
    return math.sqrt(TILT_SD_DEG**2 + LASTING_SHARE * echo.variance_deg2 + scatter)


def _depth_m(echo: _Echo, raised_deg: float) -> float:
    """If both rays were so much higher."""
    middle = math.radians(min(echo.middle_deg + raised_deg, 45))
    return echo.own_depth_m * math.sin(math.radians(echo.spread_deg)) / math.sin(2 * middle) if middle > 0 else math.inf


def _depth(echo: _Echo, looks: int) -> Depth:
    spread, middle = math.radians(echo.spread_deg), math.radians(echo.middle_deg)
    range_m = echo.own_depth_m * (math.cos(spread) + math.cos(2 * middle)) / math.sin(2 * middle)
    depth_m = echo.own_depth_m * math.sin(spread) / math.sin(2 * middle)
    return Depth(depth_m, range_m, range_m * _middle_sd_deg(echo, looks) / echo.middle_deg)


def _misfits(pairs: Sequence[RayPair], sound_speed_m_s: float) -> Floats:
    """The negative log likelihood of each of TILTS and RANGES_M.

    All images of a source lie at one range R, so any two rays have cτ = R (sec e₂ - sec e₁).
    """
    distinct = [pair for pair in pairs if abs(pair.second_deg - pair.first_deg) > SIGMAS * pair.sd_deg]
    delays_s, first_deg, second_deg, sd_deg = (
        np.array([pair[:4] for pair in distinct]).reshape(-1, 4).T[..., None, None]
    )
    first = np.radians(first_deg - TILT_SD_DEG * TILTS)
    second = np.radians(second_deg - TILT_SD_DEG * TILTS)
    expected = np.arccos(1 / (1 / np.cos(first) + sound_speed_m_s * delays_s / RANGES_M))
    variances = np.square(np.radians(np.hypot(sd_deg, SCATTER_DEG))) * (1 + np.square(first / expected))
    return np.asarray((FREEDOM + 1) / 2 * np.log1p(np.square(abs(second) - expected) / variances / FREEDOM).sum(axis=0))
