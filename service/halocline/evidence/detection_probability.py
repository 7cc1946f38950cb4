"""How likely the sonar is to detect an AIS vessel, from its size, type, speed and range."""

import math

import numpy as np

from halocline.ais.alignment import VesselGeometry
from halocline.ais.tracks import VesselTrack
from halocline.arrays import Floats
from halocline.events import VesselDetails
from halocline.evidence.likelihood import SPREADING_DB

USUAL_LENGTH_M = 100.0
BOAT_LENGTH_M = 15.0
"""For a class A and a class B vessel that has not told its own."""
LENGTH_DB = 7.0
"""For each tenfold length. It is a third of the slope within a class of ship, since small classes work harder."""
SPEEDS_KN = (0.3, 3.0, 12.0, 25.0)
SPEEDS_DB = (-20.0, -7.0, 0.0, 4.0)
"""Source level by speed. At rest only generators run. The slope is less than within a class: slow classes are loud."""
UNKNOWN_SPEED_KN = 3.0
TYPES_DB = {30: 4.0, 31: 7.0, 32: 7.0, 52: 7.0, 36: -6.0}
"""By AIS ship type: fishing boats and tugs pull hard for their size and speed, and a yacht may be under sail."""
ABSORPTION_DB_M = 2e-4
"""0.2 dB a kilometre, as in sea water at a few kilohertz."""
SCATTER_DB = 3.5
"""The scale of a logistic whose deviation is 6 dB: ships differ so much from any prediction."""
UNMASKED = 0.9
"""Even the loudest vessel may hide behind another contact, or be somewhere else than it says."""

USUAL_DETECTION_RANGE_M = 6000.0
"""A usual platform detects a usual ship half the time at this range."""


def length_and_level(track: VesselTrack, details: VesselDetails | None) -> tuple[float, float]:
    """A vessel's length in metres, and how many decibels louder than a usual ship it is by its length and type."""
    length_m = BOAT_LENGTH_M if track.class_b else USUAL_LENGTH_M
    if details and details.length_m and details.length_m > 0:
        length_m = details.length_m
    type_db = TYPES_DB.get(details.ship_type or 0, 0) if details else 0
    return length_m, LENGTH_DB * math.log10(length_m / USUAL_LENGTH_M) + type_db


def signal_excess_db(vessels: VesselGeometry, level_db: Floats) -> Floats:
    """How much louder each vessel should be here than a usual ship at the usual detection range."""
    speed_db = np.interp(np.nan_to_num(vessels.sog_kn, nan=UNKNOWN_SPEED_KN), SPEEDS_KN, SPEEDS_DB)
    range_m = np.hypot(vessels.range_m, vessels.sd_m)
    # The sonar equation, as differences from the usual ship: excess = source level - transmission loss.
    loss_db = SPREADING_DB * np.log10(range_m / USUAL_DETECTION_RANGE_M) + ABSORPTION_DB_M * (
        range_m - USUAL_DETECTION_RANGE_M
    )
    return np.asarray(level_db + speed_db - loss_db)


def loudest_odds(excess_db: Floats) -> Floats:
    """The odds that a vessel is what a single hydrophone hears. Where many could be, it is the loudest."""
    return np.asarray(np.exp(excess_db / SCATTER_DB))


def detection_probability(excess_db: Floats) -> Floats:
    """That a vessel is a contact of its own: a logistic function of its signal excess."""
    return np.asarray(UNMASKED / (1 + np.exp(-excess_db / SCATTER_DB)))
