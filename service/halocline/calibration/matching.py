"""Which ships are heard, and which wiring and yaw put the arrivals on them.

For each ship, the arrivals are counted by their angle from it. That count, tempered and divided by its mean over all
yaws and over made-up bearing rates, is the likelihood ratio L that the ship is heard at a yaw. The divisor is that of
the wiring which gives the most, so one that gives no steady tracks has a low L at every yaw. A ship may be silent, so
it weighs 1 − p + pL. Dark ships, vehicles, whales and own noise only add arrivals that follow no ship.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import logsumexp

from halocline.arrays import Floats, Ints, wrap_deg
from halocline.calibration.survey import Survey, audibility
from halocline.sonar import mounting, symmetry
from halocline.sonar.wiring import Wiring

YAWS_DEG = np.arange(-180.0, 180)
WIDTH_DEG = 3.0
"""How far an arrival lies from its ship, by the errors of the array, the compass and AIS."""
BIAS_SD_DEG = 1.5
"""The part of that which stays with a ship, beside the error of its position."""
ELEVATION_SD_DEG = 20.0
"""Reflections and a tilted mounting, on an array with volume."""
NATS_PER_BLOCK = 0.7
MAX_NATS = 20.0
"""Of one ship. Its blocks are not independent."""
RATES = (-2, -1.5, -1, -0.5, 0, 0.5, 1.5, 2, 2.5, 3, 3.5, 4)
"""The made-up ships have the real one's mean bearing, and these multiples of its motion."""
DEVIATIONS_DEG = np.r_[0, np.outer([4, 8], np.exp(2j * np.pi * np.arange(8) / 8)).ravel()]
DEVIATION_SHARES = np.r_[0.5, np.repeat([0.05, 0.0125], 8)]
"""Compass errors that are tried, as the amplitude and phase of one cycle per turn, and how common each is."""
USUAL_YAW_DEG = 12.0
ANY_YAW = 0.1
"""The share of arrays that are mounted at any angle at all."""
ODDS_PER_FAULT = 0.25
MIN_RATIO = 2.0
"""Of a ship that counts as heard, however near it is."""
SAME_DEG = 12.0
"""Answers that differ by less than this are one answer."""


@dataclass(frozen=True)
class Candidate:
    wiring: Wiring
    arrivals: Floats
    log_prior: float


@dataclass(frozen=True)
class Match:
    wiring: Wiring
    arrivals: Floats
    """In the array's frame under that wiring."""
    yaw_deg: float
    """To add to the stated one."""
    heard: Ints
    """MMSIs."""
    probability: float
    """That the wiring and yaw are right, or make no difference to any bearing."""


def directions(bearing_deg: Floats, elevation_deg: Floats) -> Floats:
    """Unit vectors (..., 3): north or forward, east or starboard, and down."""
    bearing, elevation = np.radians(np.broadcast_arrays(bearing_deg, elevation_deg))
    return np.stack([np.cos(bearing) * np.cos(elevation), np.sin(bearing) * np.cos(elevation), -np.sin(elevation)], -1)


def match(survey: Survey, attitude: Floats, mount: Floats, elements_m: Floats, candidates: list[Candidate]) -> Match:
    """`attitude` (blocks, 3, 3) and `mount` are rotations, as the config has them. There must be sightings."""
    mmsis, ship = np.unique(survey.sightings["mmsi"], return_inverse=True)
    prior = (np.bincount(ship, audibility(survey.sightings["range"])) / np.bincount(ship))[:, None]
    variants = list(_variants(candidates, elements_m))
    heard_as: list[Floats] = [candidate.arrivals @ mount.T for _, candidate, _ in variants]
    scores = _log_ratios(survey, attitude, ship, heard_as, mount @ symmetry.span(elements_m))
    evidence = np.logaddexp(np.log1p(-prior), np.log(prior) + scores)

    usual = np.exp(-0.5 * (YAWS_DEG / USUAL_YAW_DEG) ** 2)
    posterior = evidence.sum(axis=1) + np.log((1 - ANY_YAW) * usual / usual.sum() + ANY_YAW / len(YAWS_DEG))
    posterior += [[candidate.log_prior] for _, candidate, _ in variants]
    row, column = np.unravel_index(posterior.argmax(), posterior.shape)
    source, best, _ = variants[row]

    # Each variant and yaw takes an arrival, as first measured, to the vehicle's frame. Some do so alike.
    yaws = mounting.rotation(np.outer(YAWS_DEG, [1, 0, 0])) @ mount
    maps = np.array([yaws @ turn.T for _, _, turn in variants])
    misses = maps - maps[row, column]
    first = np.nan_to_num(candidates[source].arrivals).reshape(-1, 3)
    moment = first.T @ first
    same = np.einsum("vyij,jk,vyik->vy", misses, moment, misses) <= np.radians(SAME_DEG) ** 2 * moment.trace()
    same &= [[each == source] for each, _, _ in variants]
    heard = np.log(prior[:, 0]) + scores[row, :, column] > np.log1p(-prior[:, 0])
    heard &= scores[row, :, column] > np.log(MIN_RATIO)
    # At the stated yaw it may be that no ship is heard at all, which is no answer.
    unheard = np.log1p(-prior).sum() - evidence.sum(axis=1)
    answered = np.exp(posterior - logsumexp(posterior)) * -np.expm1(unheard)
    return Match(best.wiring, best.arrivals, float(YAWS_DEG[column]), mmsis[heard], float(answered[same].sum()))


def _log_ratios(survey: Survey, attitude: Floats, ship: Ints, variants: list[Floats], axes: Floats) -> Floats:
    """Shape (variants, ships, yaws): log L. Each variant is a set of arrivals in the vehicle's frame, as are `axes`."""
    sightings = survey.sightings
    counts = np.bincount(ship)
    pointers = np.exp(1j * np.radians(survey.attitude_deg[sightings["block"], 0]))
    real = [sightings["bearing"] + (each * (pointers - pointers.mean())).real for each in DEVIATIONS_DEG]
    made_up = [_at_rate(sightings["bearing"], ship, rate) for rate in RATES]
    ships = directions(np.array(real + made_up), sightings["elevation"])
    ships = np.einsum("hsi,sij->hsj", ships, attitude[sightings["block"]])
    nats_per_hit = np.minimum(NATS_PER_BLOCK, MAX_NATS / counts)[:, None]
    bias_sd_deg = np.hypot(BIAS_SD_DEG, np.bincount(ship, sightings["sd"]) / counts)

    likelihoods = np.empty((len(variants), len(counts), len(YAWS_DEG)))
    chance = np.zeros(len(counts))
    for row, arrivals in enumerate(variants):
        lifted = _lifted(arrivals, axes)[sightings["block"]]
        fits = np.exp(nats_per_hit * [_hits(lifted, each, ship, axes.shape[1]) for each in ships])
        likelihoods[row] = np.tensordot(DEVIATION_SHARES, fits[: len(real)], 1)
        by_rate = [likelihoods[row].mean(axis=1), *fits[len(real) :].mean(axis=2)]
        chance = np.maximum(chance, np.mean(by_rate, axis=0))
    for number, sd_deg in enumerate(bias_sd_deg):
        likelihoods[:, number] = gaussian_filter1d(likelihoods[:, number], sd_deg, mode="wrap")
    return np.log(likelihoods / chance[:, None])


def _variants(candidates: list[Candidate], elements_m: Floats) -> Iterator[tuple[int, Candidate, Floats]]:
    """Each candidate under each of the array's symmetries, with the candidate's number and the symmetry's matrix."""
    for number, candidate in enumerate(candidates):
        for order, turn in symmetry.symmetries(elements_m):
            wiring = candidate.wiring.rearranged(np.argsort(order).tolist())
            log_prior = candidate.log_prior + np.log(ODDS_PER_FAULT) * (wiring.faults - candidate.wiring.faults)
            yield number, Candidate(wiring, candidate.arrivals @ turn, log_prior), turn


def _at_rate(bearing_deg: Floats, ship: Ints, rate: float) -> Floats:
    """The bearing of each sighting, had its ship's changed `rate` times as fast."""
    pointers = np.exp(1j * np.radians(bearing_deg))
    mean_deg: Floats = np.angle(np.bincount(ship, pointers.real) + 1j * np.bincount(ship, pointers.imag), deg=True)
    return mean_deg[ship] + rate * wrap_deg(bearing_deg - mean_deg[ship])


def _lifted(arrivals: Floats, axes: Floats) -> Floats:
    """Arrivals as directions. A line or an upright plane leaves two for each, one on either side."""
    normal = np.cross([0, 0, 1], axes[:, 0]) if axes.shape[1] == 1 else np.cross(axes[:, 0], axes[:, 1])
    normal = normal / (np.linalg.norm(normal) + 1e-9)
    if axes.shape[1] == 3 or abs(normal[2]) > 0.7:
        return arrivals
    aside = np.sqrt(np.maximum(1 - np.square(arrivals).sum(axis=-1, keepdims=True), 0)) * normal
    return np.concatenate([arrivals + aside, arrivals - aside], axis=1)


def _hits(arrivals: Floats, ships: Floats, ship: Ints, rank: int) -> Floats:
    """Shape (ships, yaws): about how many blocks have an arrival on the ship."""
    heard = np.isfinite(arrivals[..., 0])
    rows = np.nonzero(heard)[0]
    arrivals, ships = arrivals[heard], ships[rows]
    yaw_deg = np.angle((ships[:, 0] + 1j * ships[:, 1]) * (arrivals[:, 0] - 1j * arrivals[:, 1]), deg=True)
    weight = np.ones(len(rows))
    if rank == 3:
        below = np.arcsin(arrivals[:, 2] / np.linalg.norm(arrivals, axis=1)) - np.arcsin(ships[:, 2])
        weight = np.exp(-0.5 * (np.degrees(below) / ELEVATION_SD_DEG) ** 2)
    cells = ship[rows] * len(YAWS_DEG) + np.round(yaw_deg - YAWS_DEG[0]).astype(int) % len(YAWS_DEG)
    counts = np.bincount(cells, weight, (ship.max() + 1) * len(YAWS_DEG)).reshape(-1, len(YAWS_DEG))
    smooth: Floats = gaussian_filter1d(counts.astype(float), WIDTH_DEG, mode="wrap") * WIDTH_DEG * np.sqrt(2 * np.pi)
    return smooth
