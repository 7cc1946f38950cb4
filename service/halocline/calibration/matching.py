"""Which ships are heard, and which wiring and yaw put the arrivals on them.

For each ship, the arrivals are counted by their angle from it. That count, tempered and divided by its mean over all
yaws and over made-up bearing rates, is the likelihood ratio L that the ship is heard at a yaw. The divisor is that of
the wiring which gives the most, so one that gives no steady tracks has a low L at every yaw. A ship may be silent, so
it weighs 1 − p + pL. Dark ships, vehicles, whales and own noise only add arrivals that follow no ship.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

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
"""The part of the miss that stays with a ship, beside the error of its position."""
ELEVATION_SD_DEG = 20.0
"""Reflections and a tilted mounting, on an array with volume."""
NATS_PER_BLOCK = 0.7
MAX_NATS = 20.0
"""Of one ship. Its blocks are not independent."""
RATES = (-2, -1.5, -1, -0.5, 0, 0.5, 1.5, 2, 2.5, 3, 3.5, 4)
"""The made-up ships have the real one's mean bearing, and these multiples of its motion."""
DEVIATIONS_DEG = np.array([(0, *each) for each in product((-5, 0, 5), (-5, 0, 5), (-2, 0, 2), (-2, 0, 2))])
"""A to E of the compasses that are tried."""
ODDS_PER_TERM = 0.25
REACH = np.array([1, 0.3, 0.1, 0])
REACH_SHARES = np.array([0.6, 0.2, 0.1, 0.1])
"""Factors on every ship's p, and how common each is. In a noisy sea few are heard, and with a wrong clock none."""
USUAL_YAW_DEG = 12.0
ANY_YAW = 0.1
"""The share of arrays that are mounted at any angle at all."""
ODDS_PER_FAULT = 0.25
MIN_STEADINESS = 0.01
"""The most that unsteady tracks count against a wiring."""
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
    scores, steadiness = _log_ratios(survey, attitude, ship, heard_as, mount @ symmetry.span(elements_m))
    by_reach = np.array([np.log1p(reach * prior * np.expm1(scores)).sum(axis=1) for reach in REACH])
    by_reach += np.log(REACH_SHARES)[:, None, None]
    evidence = logsumexp(by_reach, axis=0)
    # It may be that no ship is heard at all. That is no answer, but even then a right wiring gives steady tracks.
    unheard = np.exp(logsumexp(np.log1p(-np.outer(REACH, prior)).sum(axis=1), b=REACH_SHARES) - evidence)
    some_heard = np.maximum(1 - unheard, 0)
    total = some_heard + unheard * np.maximum(steadiness, MIN_STEADINESS)[:, None]

    usual = np.exp(-0.5 * (YAWS_DEG / USUAL_YAW_DEG) ** 2)
    posterior = evidence + np.log(total)
    posterior += np.log((1 - ANY_YAW) * usual / usual.sum() + ANY_YAW / len(YAWS_DEG))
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
    chance = REACH[by_reach[:, row, column].argmax()] * prior[:, 0]
    ratios = np.exp(scores[row, :, column])
    heard = (chance * ratios > 1 - chance) & (ratios > MIN_RATIO)
    answered = np.exp(posterior - logsumexp(posterior)) * some_heard / total
    return Match(best.wiring, best.arrivals, float(YAWS_DEG[column]), mmsis[heard], float(answered[same].sum()))


def _log_ratios(
    survey: Survey, attitude: Floats, ship: Ints, variants: list[Floats], axes: Floats
) -> tuple[Floats, Floats]:
    """log L (variants, ships, yaws), and each variant's divisor as a share of the largest, for the median ship.

    Each variant is a set of arrivals in the vehicle's frame, as are `axes`. It takes the compass that suits the
    ships best together, and they share that compass's odds.
    """
    sightings = survey.sightings
    counts = np.bincount(ship)
    terms = mounting.deviation_terms(survey.attitude_deg[sightings["block"], 0])
    real = list(sightings["bearing"] + DEVIATIONS_DEG @ (terms - terms.mean(axis=0)).T)  # their mean is a yaw
    log_odds = np.log(ODDS_PER_TERM) * np.count_nonzero(DEVIATIONS_DEG, axis=1)
    made_up = [_at_rate(sightings["bearing"], ship, rate) for rate in RATES]
    ships = directions(np.array(real + made_up), sightings["elevation"])
    ships = np.einsum("hsi,sij->hsj", ships, attitude[sightings["block"]])
    nats_per_hit = np.minimum(NATS_PER_BLOCK, MAX_NATS / counts)[:, None]
    bias_sd_deg = np.hypot(BIAS_SD_DEG, np.bincount(ship, sightings["sd"]) / counts)

    likelihoods = np.empty((len(variants), len(counts), len(YAWS_DEG)))
    chance = np.empty((len(variants), len(counts)))
    for row, arrivals in enumerate(variants):
        lifted = _lifted(arrivals, axes)[sightings["block"]]
        fits = np.exp(nats_per_hit * [_hits(lifted, each, ship, axes.shape[1]) for each in ships])
        together = np.log1p(fits[: len(real)] / fits.mean(axis=(0, 2))[:, None]).sum(axis=1).max(axis=1)
        compass = (together + log_odds).argmax()
        likelihoods[row] = fits[compass] * np.exp(log_odds[compass] / len(counts))
        by_rate = [likelihoods[row].mean(axis=1), *fits[len(real) :].mean(axis=2)]
        chance[row] = np.mean(by_rate, axis=0)
    for number, sd_deg in enumerate(bias_sd_deg):
        likelihoods[:, number] = gaussian_filter1d(likelihoods[:, number], sd_deg, mode="wrap")
    divisor = chance.max(axis=0)
    return np.log(likelihoods / divisor[:, None]), np.median(chance / divisor, axis=1)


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
