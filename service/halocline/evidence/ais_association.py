"""Which vessels could be each contact's source: gate on the present, then score the window."""

from dataclasses import dataclass, replace

import numpy as np

from halocline.ais.alignment import AlignmentWindow, Measurements, VesselGeometry, deviation_deg
from halocline.ais.coverage import Coverage, coverage
from halocline.ais.store import AisStore
from halocline.ais.tracks import VesselTrack
from halocline.arrays import Floats, Ints
from halocline.events import Scan
from halocline.evidence import detection_probability, likelihood
from halocline.evidence.fuzzy import association_degree
from halocline.evidence.method import Method

REACH_M = 75_000.0
"""Twice the usual range of AIS. Vessels further off are not considered."""
CANDIDATES = 6
"""For each contact, so many vessels pass the gate."""
GATE_SD_DEG = 4.0
"""The gate is wide, to leave room for a compass error."""
STRANGERS = 0.3
"""The share of contacts that are no ships at all."""
SPARE = 1
"""Hearing n contacts, the number to expect is n + 1, by a flat prior on their rate."""


@dataclass(frozen=True, slots=True)
class Association:
    """Each array has the shape (contacts, candidates)."""

    coverage: Coverage
    tracks: list[VesselTrack]
    candidates: Ints
    """Indices into `tracks`."""
    vessels: VesselGeometry
    off_deg: Floats
    degree: Floats
    """R of Eq. 10. In `field`, the probability that the vessel is the source, by the contact's motion alone."""
    identity: Floats
    """In `field`, that probability given the contact's sound as well."""
    audible: Floats
    bias_deg: float | None = None
    hearing_db: float | None = None

    @classmethod
    def empty(cls, contacts: int, coverage: Coverage) -> "Association":
        none = np.empty((contacts, 0))
        vessels = VesselGeometry._make(none for _ in VesselGeometry._fields)
        return cls(coverage, [], none.astype(int), vessels, none, none, none, none)


def associate(
    scan: Scan, window: AlignmentWindow, traffic: AisStore, method: Method, sound: Floats, dark_share: float
) -> Association:
    """Adds the scan to the window, and scores that. `sound` is each contact's mass by its sound alone."""
    contacts, field = len(scan.observations), method.profile == "field"
    if scan.lat is None or scan.lon is None or not (abs(scan.lat) <= 90 and abs(scan.lon) <= 180):
        return Association.empty(contacts, Coverage(0.0, "no position"))
    if field and scan.relative:
        return Association.empty(contacts, Coverage(0.0, "no heading"))
    window.add(scan)

    horizon = traffic.horizon(scan.time)
    tracks = [t for t in traffic.near(scan.lat, scan.lon, REACH_M, scan.time, horizon) if t.mmsi != scan.mmsi]
    now = window.sight(tracks, horizon, slice(-1, None)).pick((..., 0))
    within = np.flatnonzero(now.range_m <= REACH_M)
    tracks, now = [tracks[index] for index in within], now.pick(within)
    covered = coverage(traffic, scan.time, now)
    if not tracks or not contacts:
        return Association.empty(contacts, covered)

    heard = window.heard
    length_m, build_db = np.array(
        [detection_probability.build(track, traffic.details.get(track.mmsi)) for track in tracks]
    ).T
    excess_db = detection_probability.excess_db(now, build_db)
    latest = Measurements._make(values[:, -1:].astype(np.float32) for values in heard)  # halves the work of the gate
    off_deg = deviation_deg(latest.bearing_deg, latest.mirror_deg, now.bearing_deg.astype(np.float32))
    if field:
        merit = _merit(off_deg, latest.bearing_sd_deg, now, excess_db)
    else:
        merit = association_degree(off_deg, latest.range_m - now.range_m, now.sog_kn, method)
    count = min(CANDIDATES, len(tracks))
    candidates = np.argpartition(merit, -count, axis=1)[:, -count:]
    gated, places = np.unique(candidates, return_inverse=True)
    past = window.sight([tracks[index] for index in gated], horizon).pick(places)

    degree = np.empty(0) if field else _published_degree(window, past, method)
    off_deg = np.take_along_axis(off_deg, candidates, axis=1)
    audible = detection_probability.audibility(excess_db)[candidates]
    found = Association(covered, tracks, candidates, now.pick(candidates), off_deg, degree, degree, audible)
    return _against_chance(found, window, past, length_m, excess_db, sound, dark_share) if field else found


def _merit(off_deg: Floats, stated_sd_deg: Floats, vessels: VesselGeometry, excess_db: Floats) -> Floats:
    """Roughly the logarithm of the odds of each pair, from the present alone."""
    vessel_deg2 = (likelihood.subtended_deg(vessels.sd_m, vessels.range_m) ** 2 + GATE_SD_DEG**2).astype(np.float32)
    variance_deg2 = likelihood.bearing_sd_deg(stated_sd_deg) ** 2 + vessel_deg2
    prior = np.log(detection_probability.loudest_odds(excess_db) / np.sqrt(vessel_deg2)).astype(np.float32)
    return prior - np.fmax(off_deg * off_deg / (2 * variance_deg2), 0)


def _published_degree(window: AlignmentWindow, past: VesselGeometry, method: Method) -> Floats:
    """Eq. 10, averaged over the steps of the window at which the contact was heard, and the present one."""
    heard = window.heard
    off_deg = deviation_deg(heard.bearing_deg[:, None], heard.mirror_deg[:, None], past.bearing_deg)
    degrees = association_degree(off_deg, heard.range_m[:, None] - past.range_m, past.sog_kn, method)
    weights = heard.held * (window.times >= window.times[-1] - method.window_s)
    weights[:, -1] = 1
    return np.asarray(np.vecdot(degrees, (weights / weights.sum(axis=1, keepdims=True))[:, None]))


def _against_chance(
    found: Association,
    window: AlignmentWindow,
    past: VesselGeometry,
    length_m: Floats,
    excess_db: Floats,
    sound: Floats,
    dark_share: float,
) -> Association:
    heard, candidates = window.heard, found.candidates
    bearing = (heard.held * ~np.isnan(heard.bearing_deg)).any(axis=1)
    lone = np.isnan(heard.bearing_deg).all(axis=1)
    ranged = likelihood.range_ratio(heard, past)
    odds: Floats = np.zeros(candidates.shape)
    unlisted_ships = (1 - STRANGERS) * (1 - (1 - dark_share) * found.coverage.share)
    unlisted = (len(candidates) + SPARE) * (unlisted_ships + STRANGERS)

    if bearing.any():
        ratios = likelihood.bearing_ratio(window.times, heard, past, length_m[candidates])
        ratios *= (ranged * np.expand_dims(bearing, 1))[..., None]
        odds, hearing_db, bias_deg = detection_probability.weigh(ratios, candidates, excess_db, unlisted)
        audible = detection_probability.audibility(excess_db + hearing_db)[candidates]
        found = replace(found, audible=audible, hearing_db=hearing_db, bias_deg=bias_deg)
    if lone.any():
        ratios = ranged * likelihood.level_ratio(window.times, heard, past)
        odds[lone] = (detection_probability.loudest_odds(excess_db)[candidates] * ratios / unlisted)[lone]

    # A listed vessel must sound like a ship, and a source that is not listed need not.
    as_ship, as_stranger = 1 - sound[:, 1:2], 1 - sound[:, :1]
    by_sound = as_ship * (unlisted_ships + STRANGERS) / (unlisted_ships * as_ship + STRANGERS * as_stranger)
    odds *= detection_probability.unclaimed(odds * by_sound, candidates)
    return replace(
        found,
        degree=detection_probability.probability(odds),
        identity=detection_probability.probability(odds * by_sound),
    )
