"""Matches contacts to AIS vessels: gate on the present, then score the window by fuzzy.py or jpda.py."""

from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from halocline.ais.alignment import VesselGeometry, align
from halocline.ais.coverage import Coverage, coverage
from halocline.ais.store import AisStore
from halocline.arrays import Floats, Ints
from halocline.contact_history import ContactHistory, Measurements, OwnTrack, deviation_deg, has_position
from halocline.events import Scan
from halocline.evidence import likelihood
from halocline.evidence.ais_evidence import Association
from halocline.evidence.detection_probability import (
    detection_probability,
    length_and_level,
    loudest_odds,
    signal_excess_db,
)
from halocline.evidence.fuzzy import association_degree, window_degree
from halocline.evidence.jpda import jpda
from halocline.evidence.masses import TINY
from halocline.evidence.method import Method
from halocline.evidence.navigation_error import FIXED_SD_M, MAX_VESSELS, NavigationError, lasting_sd_m

REACH_M = 75_000.0
"""Twice the usual range of AIS. Vessels further off are not considered."""
CANDIDATES = 6
"""For each contact, so many vessels pass the gate."""
GATE_SD_DEG = 4.0
"""The gate is wide, to leave room for a compass error."""
LEARN_FROM = 0.9
"""A match that is this probable goes into the estimate of the navigation error."""


def associate(
    scan: Scan,
    history: ContactHistory,
    store: AisStore,
    method: Method,
    sound: Floats,
    dark_share: float,
    navigation: NavigationError,
    analysed: likelihood.Ranges,
) -> Association:
    """The last step of `history` is `scan`. `sound` is each contact's mass by its sound alone.

    In `field`, pairs are judged with what `navigation` knows, and it learns from those that match.
    """
    contacts = len(scan.observations)
    is_paper = method.profile == "paper"
    if not has_position(scan):
        return Association.empty(contacts, Coverage(0.0, "no position"))
    if scan.relative and not is_paper:
        return Association.empty(contacts, Coverage(0.0, "no heading"))
    window = history.located(steps=int(method.window_s // method.step_s) + 1, need_heading=not is_paper)
    if not is_paper:
        window = navigation.corrected_window(window)

    # The vessels within reach, as they are now.
    here = OwnTrack(*(values[-1:] for values in window.own))
    horizon = store.horizon(scan.time)
    nearby = store.near(here.lat.item(), here.lon.item(), REACH_M, scan.time, horizon)
    tracks = [track for track in nearby if track.mmsi != scan.mmsi]
    now = align(tracks, here, horizon).pick((..., 0))
    within = np.flatnonzero(now.range_m <= REACH_M)
    tracks = [tracks[index] for index in within]
    now = now.pick(within)
    covered = coverage(store, scan.time, now)
    if not tracks:
        return Association.empty(contacts, covered)
    length_m, level_db = np.array([length_and_level(track, store.details.get(track.mmsi)) for track in tracks]).T
    excess_db = signal_excess_db(now, level_db)

    # The gate. It scores every pair, so it works in float32.
    latest = Measurements(*(values[:, -1:].astype(np.float32) for values in window.measured))
    off_deg = deviation_deg(latest.bearing_deg, latest.mirror_deg, now.bearing_deg.astype(np.float32))
    if is_paper:
        score = association_degree(off_deg, latest.range_m - now.range_m, now.sog_kn, method)
    else:
        score = _gate_log_odds(off_deg, latest.bearing_sd_deg, now, excess_db)
    count = min(CANDIDATES, len(tracks))
    candidates = np.argpartition(score, -count, axis=1)[:, -count:]
    unscored = np.zeros(candidates.shape)
    gated = Association(
        coverage=covered,
        tracks=tracks,
        candidates=candidates,
        vessels=now.pick(candidates),
        off_deg=np.take_along_axis(off_deg, candidates, axis=1),
        degree=unscored,
        identity=unscored,
        detection_probability=detection_probability(excess_db)[candidates],
        misplaced=unscored.astype(bool),
        possible=unscored,
    )

    # The candidates over the whole window.
    distinct, places = np.unique(candidates, return_inverse=True)
    as_fixed = window.own._replace(sd_m=np.minimum(window.own.sd_m, FIXED_SD_M))
    past = align([tracks[index] for index in distinct], as_fixed, horizon).pick(places)
    if is_paper:
        degree = window_degree(window, past, method)
        return replace(gated, degree=degree, identity=degree)
    adrift = past._replace(sd_m=np.hypot(past.sd_m, lasting_sd_m(window.own.sd_m)))
    by_range = likelihood.range_ratio(window.measured, analysed, adrift, length_m[candidates])
    snr_db = np.array([each.snr_db for each in scan.observations], float)
    judge = partial(jpda, gated, window, adrift, by_range, excess_db, snr_db, sound, dark_share)
    if np.isnan(window.measured.bearing_deg).all():  # one hydrophone
        return judge(by_bearing=np.ones_like(by_range))

    fit = likelihood.bearing_fit(window, past, length_m[candidates], navigation.bias_per_state_deg(window.own))
    mmsis = np.array([track.mmsi for track in tracks])[candidates]
    error = navigation.remainder([each.track for each in scan.observations], mmsis)
    ratios = fit.ratios(error)
    by_fit = likelihood.TrendFit.mix(ratios)
    by_bearing = by_fit + likelihood.overlap_ratio(window.own.sd_m, past, error)
    association = judge(by_bearing=by_bearing)
    _learn(navigation, scan, mmsis, association.identity * by_fit / (by_bearing + TINY), fit, ratios)
    return association


def _learn(
    navigation: NavigationError, scan: Scan, mmsis: Ints, identity: Floats, fit: likelihood.BearingFit, ratios: Floats
) -> None:
    """From the surest matches, each by the fit that carries it."""
    measured = [each.bearing_deg is not None and each.followed for each in scan.observations]
    sureness = identity.max(axis=1) * measured
    matches = {}
    for row in np.argsort(-sureness)[:MAX_VESSELS].tolist():
        if sureness[row] >= LEARN_FROM:
            column = identity[row].argmax()
            whole, recent = ratios[:, row, column]
            pair = int(likelihood.SWAPPED * recent > whole), row, column
            track = scan.observations[row].track
            match = navigation.match(track, fit.miss[pair], fit.variance[pair], fit.per_state[pair])
            matches[int(mmsis[row, column])] = match
    navigation.learn(matches, {each.track for each in compress(scan.observations, measured)})


def _gate_log_odds(off_deg: Floats, stated_sd_deg: Floats, vessels: VesselGeometry, excess_db: Floats) -> Floats:
    """Roughly, from the present alone: log(prior odds / sd) - off² / (2 variance)."""
    vessel_deg2 = (likelihood.subtended_deg(vessels.sd_m, vessels.range_m) ** 2 + GATE_SD_DEG**2).astype(np.float32)
    variance_deg2 = likelihood.bearing_sd_deg(stated_sd_deg) ** 2 + vessel_deg2
    prior = np.log(loudest_odds(excess_db) / np.sqrt(vessel_deg2)).astype(np.float32)
    return prior - np.fmax(off_deg * off_deg / (2 * variance_deg2), 0)
