"""The explanation of one contact's belief, which the API calls its `working`. It is made only on request."""

import math

import numpy as np
from typing_extensions import TypedDict

from halocline.ais.coverage import State
from halocline.ais.store import AisStore
from halocline.arrays import Floats
from halocline.engine.contact_state import PlatformContacts
from halocline.events import Line
from halocline.evidence.detection_probability import USUAL_DETECTION_RANGE_M
from halocline.evidence.likelihood import SPREADING_DB
from halocline.evidence.masses import dempster
from halocline.evidence.sources import AIS_SOURCE
from halocline.localisation.best_turn import Turn
from halocline.picture import Belief, Profile, stamp

DIGITS = 4
SHOWN_DEG = 30.0
"""A vessel further than this from the bearing is no candidate worth showing."""
UNRESOLVED_PROBABILITY = 0.3
"""A vessel that lies within the sonar's resolution, and is this likely to be detected, may be part of the contact."""


class Source(TypedDict):
    name: str
    given: Belief | None
    """The mass in this scan, as it came. None for AIS."""
    mass: Belief
    """As it was fused: in `field`, averaged over time and discounted."""
    used: bool
    deng_entropy: float
    negation_entropy: float
    quality_weight: float
    consensus_weight: float
    weight: float
    distance: float
    replaced: bool


class Candidate(TypedDict):
    mmsi: int
    name: str | None
    degree: float
    """R of Eq. 10. In `field`, the probability that this is the source, from motion alone."""
    named: bool
    unresolved: bool
    """It is not the named vessel, but could be heard, and the sonar cannot tell it from this contact."""
    misplaced: bool
    """It would be named, but that AIS puts it at another range than the contact's own."""
    audible: float
    """The probability of detection."""
    bearing_deg: float
    bearing_off_deg: float | None
    range_m: float
    sog_kn: float | None
    line_of_sight_deg: float | None
    position_sd_m: float
    age_s: float


class Ais(TypedDict):
    state: State
    coverage: float
    confirmed: bool
    dark_share: float
    compass_bias_deg: float | None
    hearing_m: float | None
    """The range at which this platform seems to hear a usual ship half the time."""
    candidates: list[Candidate]


class TrackedLine(TypedDict):
    """A steady tone of the contact."""

    frequency_hz: float
    level_db: float
    """Over the noise in 1 Hz, after the array's gain."""
    wander_hz: float
    """The standard deviation of its frequency over the last half minute. A stable line has little."""
    age_s: int


class MotionWorking(TypedDict):
    turned_time: str | None
    """When the contact turned, if motion analysis is sure that it did."""
    best_turn: Turn | None
    """The turn of the platform that would settle the range soonest, while there is none."""


class Working(TypedDict):
    profile: Profile
    sources: list[Source]
    average: Belief | None
    mean_distance: float
    conflict: float
    dempster: Belief
    """What Dempster's rule alone makes of the sources that were used."""
    belief: Belief
    ais: Ais
    motion: MotionWorking
    lines: list[TrackedLine]
    """The strongest first."""


def belief(mass: Floats) -> Belief:
    surface, underwater, uncertain = mass.round(DIGITS).tolist()
    return {"surface": surface, "underwater": underwater, "uncertain": uncertain}


def known(value: float | np.floating | None, digits: int) -> float | None:
    return None if value is None or not math.isfinite(value) else round(float(value), digits)


def name_of(store: AisStore, mmsi: int) -> str | None:
    details = store.details.get(mmsi)
    return details.name if details else None


def working(state: PlatformContacts, row: int, store: AisStore) -> Working:
    fusion = state.fusion
    association = state.ais.association
    range_m = None
    bias = None
    if association.performance_db is not None:
        range_m = USUAL_DETECTION_RANGE_M * 10 ** (association.performance_db / SPREADING_DB)
        bias = state.navigation.compass_bias(state.scan)
    return {
        "profile": state.method.profile,
        "sources": [_source(state, row, column, name) for column, name in enumerate(state.sources)],
        "average": belief(fusion.average[row]) if fusion.used[row].any() else None,
        "mean_distance": _rounded(fusion.mean_distance[row]),
        "conflict": _rounded(state.conflict[row]),
        "dempster": belief(dempster(fusion.masses[row, fusion.used[row]])[0]),
        "belief": belief(fusion.belief[row]),
        "ais": {
            "state": association.coverage.state,
            "coverage": _rounded(association.coverage.share),
            "confirmed": bool(state.ais.confirmed[row]),
            "dark_share": _rounded(state.dark_share.value),
            "compass_bias_deg": known(bias.deg, 1) if bias else None,
            "hearing_m": known(range_m, -2),
            "candidates": [
                _candidate(state, (row, column), store)
                for column in np.argsort(-association.degree[row])
                if not abs(association.off_deg[row, column]) > SHOWN_DEG
                or association.degree[row, column] > UNRESOLVED_PROBABILITY
            ],
        },
        "motion": _motion(state, row),
        "lines": list(map(_line, state.scan.observations[row].lines)),
    }


def _rounded(value: float | np.floating, digits: int = DIGITS) -> float:
    return round(float(value), digits)


def _motion(state: PlatformContacts, row: int) -> MotionWorking:
    observation = state.scan.observations[row]
    turned_time = state.motion.turned_time(row)
    has_range = state.estimates[row] or state.ais.named[row] or observation.range_m is not None
    turn = None
    if observation.bearing_deg is not None and not (has_range or state.scan.relative):
        turn = state.motion.best_turn(row, observation.bearing_deg)
    return {"turned_time": None if turned_time is None else stamp(round(turned_time)), "best_turn": turn}


def _line(line: Line) -> TrackedLine:
    return {
        "frequency_hz": _rounded(line.frequency_hz, 2),
        "level_db": _rounded(line.level_db, 1),
        "wander_hz": _rounded(line.wander_hz, 2),
        "age_s": int(line.age_s),
    }


def _source(state: PlatformContacts, row: int, column: int, name: str) -> Source:
    fusion = state.fusion
    cell = row, column
    return {
        "name": name,
        "given": None if name == AIS_SOURCE else belief(state.sound.given[row, state.sound.sources.index(name)]),
        "mass": belief(fusion.masses[cell]),
        "used": bool(fusion.used[cell]),
        "deng_entropy": _rounded(fusion.deng_entropy[cell]),
        "negation_entropy": _rounded(fusion.negation_entropy[cell]),
        "quality_weight": _rounded(fusion.quality_weights[cell]),
        "consensus_weight": _rounded(fusion.consensus_weights[cell]),
        "weight": _rounded(fusion.weights[cell]),
        "distance": _rounded(fusion.distances[cell]),
        "replaced": bool(fusion.replaced[cell]),
    }


def _candidate(state: PlatformContacts, pair: tuple[int, int], store: AisStore) -> Candidate:
    association = state.ais.association
    vessels = association.vessels
    track = association.tracks[association.candidates[pair]]
    named = track is state.ais.named[pair[0]]
    merged = not abs(association.off_deg[pair]) > (state.scan.resolution_deg or 0)
    return {
        "mmsi": track.mmsi,
        "name": name_of(store, track.mmsi),
        "degree": _rounded(association.degree[pair]),
        "named": named,
        "unresolved": bool(merged and not named and association.detection_probability[pair] >= UNRESOLVED_PROBABILITY),
        "misplaced": bool(association.misplaced[pair]),
        "audible": _rounded(association.detection_probability[pair], 2),
        "bearing_deg": _rounded(vessels.bearing_deg[pair], 2) % 360,
        "bearing_off_deg": known(association.off_deg[pair], 2),
        "range_m": _rounded(vessels.range_m[pair], 0),
        "sog_kn": known(vessels.sog_kn[pair], 1),
        "line_of_sight_deg": known(vessels.line_of_sight_deg[pair], 1),
        "position_sd_m": _rounded(vessels.sd_m[pair], 0),
        "age_s": _rounded(vessels.age_s[pair], 1),
    }
