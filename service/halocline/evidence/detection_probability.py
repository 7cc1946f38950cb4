"""What a fit is worth, given which vessels could be heard and how many others there are to fit by chance."""

import math
from typing import NamedTuple

import numpy as np

from halocline.ais.alignment import VesselGeometry
from halocline.ais.tracks import VesselTrack
from halocline.arrays import Floats, Ints
from halocline.events import VesselDetails
from halocline.evidence.likelihood import BIAS_PRIOR, BIASES_DEG, SPREADING_DB

USUAL_LENGTH_M = 100.0
BOAT_LENGTH_M = 15.0
"""For a class A and a class B vessel that has not told its own."""
LENGTH_DB = 7.0
"""For each tenfold: a third of what holds within a class of ship, as small classes work the harder."""
SPEEDS_KN, SPEEDS_DB = (0.3, 3.0, 12.0, 25.0), (-20.0, -7.0, 0.0, 4.0)
"""At rest only generators run. Under way, speed tells less than within a class, as slow classes are loud ones."""
UNKNOWN_SPEED_KN = 3.0
TYPES_DB = {30: 4.0, 31: 7.0, 32: 7.0, 52: 7.0, 36: -6.0}
"""By AIS ship type: fishing boats and tugs pull hard for their size and speed, and a yacht may be under sail."""
ABSORPTION_DB_M = 2e-4
SCATTER_DB = 3.5
"""The scale of a logistic whose deviation is 6 dB: ships differ so much from any prediction."""
UNMASKED = 0.9
"""Even the loudest vessel may hide behind another contact, or be somewhere else than it says."""

USUAL_HEARING_M = 6000.0
HEARINGS_DB = np.arange(-21.0, 10.0, 3.0)
HEARING_SD_DB = 6.0
"""A usual ship is heard half the time at USUAL_HEARING_M, and this much better or worse by array and weather."""
ROUNDS = 6
"""Of belief propagation. More change no probability by a hundredth."""

LOG_PRIOR = (HEARINGS_DB[:, None] / HEARING_SD_DB) ** 2 / -2 + np.log(BIAS_PRIOR)


def build(track: VesselTrack, details: VesselDetails | None) -> tuple[float, float]:
    """A vessel's length in metres, and how many decibels louder than a usual ship it is by its length and type."""
    length_m = BOAT_LENGTH_M if track.class_b else USUAL_LENGTH_M
    if details and details.length_m and details.length_m > 0:
        length_m = details.length_m
    type_db = TYPES_DB.get(details.ship_type or 0, 0) if details else 0
    return length_m, LENGTH_DB * math.log10(length_m / USUAL_LENGTH_M) + type_db


def excess_db(vessels: VesselGeometry, build_db: Floats) -> Floats:
    """How much louder each vessel should be here than a usual ship at the usual limit of hearing."""
    speed_db = np.interp(np.nan_to_num(vessels.sog_kn, nan=UNKNOWN_SPEED_KN), SPEEDS_KN, SPEEDS_DB)
    range_m = np.hypot(vessels.range_m, vessels.sd_m)
    loss_db = SPREADING_DB * np.log10(range_m / USUAL_HEARING_M) + ABSORPTION_DB_M * (range_m - USUAL_HEARING_M)
    return np.asarray(build_db + speed_db - loss_db)


def loudest_odds(excess_db: Floats) -> Floats:
    """The odds that a vessel is what a single hydrophone hears. Where many could be, it is the loudest."""
    return np.asarray(np.exp(excess_db / SCATTER_DB))


def audibility(excess_db: Floats) -> Floats:
    """The chance that a vessel is a contact of its own."""
    return np.asarray(UNMASKED / (1 + np.exp(-excess_db / SCATTER_DB)))


class Weighed(NamedTuple):
    odds: Floats
    """For each pair, against a source that AIS does not list."""
    hearing_db: float
    bias_deg: float


def weigh(ratios: Floats, candidates: Ints, excess_db: Floats, unlisted: float) -> Weighed:
    """Averages over the two things that a platform's contacts share: how far it hears, and its compass error.

    Both are judged from the whole scene. Among 150 vessels and 4 contacts most vessels are plainly not heard,
    so a far one that lies in line is worth little. A contact has no say in the values that it is judged by.
    `ratios` has the shape (contacts, candidates, biases), and `unlisted` contacts are expected.
    """
    audible = audibility(excess_db + HEARINGS_DB[:, None])
    prior_odds = (audible / (1 - audible) / unlisted)[:, candidates].swapaxes(0, 1)
    each = np.log1p(prior_odds @ ratios)
    scene = LOG_PRIOR + np.log1p(-audible).sum(axis=1, keepdims=True) + each.sum(axis=0)
    others = _probabilities(scene - each)
    odds = ((others @ ratios.swapaxes(1, 2)) * prior_odds).sum(axis=1)
    believed = _probabilities(scene)
    return Weighed(odds, float(believed.sum(axis=1) @ HEARINGS_DB), float(believed.sum(axis=0) @ BIASES_DEG))


def unclaimed(odds: Floats, candidates: Ints) -> Floats:
    """For each pair, how far the other contacts leave the vessel free: one vessel explains one contact.

    This is loopy belief propagation over the assignments, as for joint probabilistic data association.
    """
    free = np.ones_like(odds)
    for _ in range(ROUNDS):
        open_odds = odds * free
        claims = odds / (1 + np.maximum(open_odds.sum(axis=1, keepdims=True) - open_odds, 0))
        free = 1 / (1 + np.maximum(np.bincount(candidates.ravel(), claims.ravel())[candidates] - claims, 0))
    return free


def probability(odds: Floats) -> Floats:
    return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)))


def _probabilities(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max(axis=(-2, -1), keepdims=True))
    return np.asarray(weights / weights.sum(axis=(-2, -1), keepdims=True))
