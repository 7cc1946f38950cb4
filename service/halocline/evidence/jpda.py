"""Joint probabilistic data association (JPDA) of contacts with AIS vessels, for the `field` profile.

The odds of a pair are its likelihood ratio (likelihood.py) times its prior odds (detection_probability.py), against
a source that AIS does not list. Pairs have the shape (contacts, candidates).
"""

from dataclasses import replace

import numpy as np

from halocline.ais.alignment import VesselGeometry
from halocline.arrays import Floats, Ints
from halocline.contact_history import Window
from halocline.evidence import likelihood
from halocline.evidence.ais_evidence import Association
from halocline.evidence.ais_mass import DARK_PRIOR
from halocline.evidence.detection_probability import detection_probability, loudest_odds
from halocline.evidence.masses import SURFACE, UNDERWATER

CLUTTER_SHARE = 0.3
"""The share of contacts that are no ships at all."""
EXTRA_CONTACTS = 1
"""With n contacts held, the number to expect is n + 1, by a flat prior on their rate."""
PERFORMANCES_DB = np.arange(-21.0, 10.0, 3.0)
PERFORMANCE_SD_DB = 6.0
"""How much better than usual a platform may detect ships, by its array and the weather, and the prior's deviation."""
FAR_SNR_DB = 25.0
"""A loud ship on the horizon may be so far over a quiet sea. A louder contact needs a nearer vessel to explain it."""
ROUNDS = 6
"""Of belief propagation. More change no probability by a hundredth."""
FALSE_POSITION = 0.05
"""The odds that a vessel which follows a contact's bearing is not where the contact is."""
REFUTED = 0.25
"""A pair is misplaced if it is this improbable with its range, and as probable without."""

_LOG_PRIOR = (PERFORMANCES_DB / PERFORMANCE_SD_DB) ** 2 / -2


def jpda(
    gated: Association,
    window: Window,
    vessels: VesselGeometry,
    by_range: Floats,
    excess_db: Floats,
    snr_db: Floats,
    sound: Floats,
    dark_share: float,
    by_bearing: Floats,
) -> Association:
    """Gives the `gated` pairs their probabilities.

    `vessels` holds each pair's vessel over the window. `by_bearing` and `by_range` are its likelihood ratios.
    `excess_db` has an entry for each of `gated.tracks`. `snr_db` is each contact's, or NaN, and `sound` is its mass
    by its sound alone.
    """
    own, measured = window
    candidates = gated.candidates
    has_bearing = (measured.detected * ~np.isnan(measured.bearing_deg)).any(axis=1)
    omnidirectional = np.isnan(measured.bearing_deg).all(axis=1)
    if omnidirectional.all():
        # One hydrophone's matches rest on the share itself, so they cannot show that it is low.
        dark_share = max(dark_share, DARK_PRIOR)
    unlisted_ships = (1 - CLUTTER_SHARE) * (1 - (1 - dark_share) * gated.coverage.share)
    unlisted_share = unlisted_ships + CLUTTER_SHARE
    unlisted_count = (len(candidates) + EXTRA_CONTACTS) * unlisted_share

    odds: Floats = np.zeros(candidates.shape)
    if has_bearing.any():
        ratios = by_bearing * by_range * np.expand_dims(has_bearing, 1)
        odds, performance_db = _marginalised(ratios, candidates, excess_db, unlisted_count)
        detectable = detection_probability(excess_db + performance_db)[candidates]
        gated = replace(gated, detection_probability=detectable, performance_db=performance_db)
    if omnidirectional.any():
        ratios = by_range * likelihood.level_ratio(own.time, measured, vessels)
        odds[omnidirectional] = (loudest_odds(excess_db)[candidates] * ratios / unlisted_count)[omnidirectional]

    # A listed vessel must sound like a ship, while an unlisted source is a ship or clutter.
    # The likelihood of each kind is its plausibility: 1 less the mass on the other kind.
    as_ship = 1 - sound[:, UNDERWATER, None]
    as_clutter = 1 - sound[:, SURFACE, None]
    by_sound = as_ship * unlisted_share / (unlisted_ships * as_ship + CLUTTER_SHARE * as_clutter)
    odds *= _unclaimed(odds * by_sound, candidates)
    # A false position may be made to fit any bearings, so no fit of bearings outweighs a range that refutes it.
    genuine = np.minimum(by_range * (1 + FALSE_POSITION) / (by_range + FALSE_POSITION), 1)
    degree = genuine * _probability(odds)
    misplaced = (degree < REFUTED) & (_probability(odds / by_range) > 1 - REFUTED)
    identity = genuine * _probability(odds * by_sound)
    # No scene shows how well one hydrophone hears, and it may hear a deviation better than usual.
    allowance_db = omnidirectional * (PERFORMANCE_SD_DB - np.fmax(snr_db - FAR_SNR_DB, 0))
    possible = genuine * _probability(odds * loudest_odds(allowance_db)[:, None])
    return replace(gated, degree=degree, identity=identity, misplaced=misplaced, possible=possible)


def _marginalised(ratios: Floats, candidates: Ints, excess_db: Floats, unlisted_count: float) -> tuple[Floats, float]:
    """The odds of each pair, averaged over the platform's detection performance, and the estimate of that in dB.

    It is estimated from the whole scene. With 150 vessels and 4 contacts most vessels are plainly not detected,
    so a far one on the right bearing counts for little.
    """
    # Prior odds = Pd / (1 - Pd) / the expected number of unlisted contacts. Shape (contacts, performances, candidates).
    detected = detection_probability(excess_db + PERFORMANCES_DB[:, None])
    prior_odds = (detected / (1 - detected) / unlisted_count)[:, candidates].swapaxes(0, 1)
    odds = prior_odds * ratios[:, None]

    # log p(performance) = log prior + Σ_vessels log(1 - Pd) + Σ_contacts log(1 + Σ_candidates odds).
    by_contact = np.log1p(odds.sum(axis=-1))
    scene = _LOG_PRIOR + np.log1p(-detected).sum(axis=1) + by_contact.sum(axis=0)

    # A contact's own term is left out of the posterior by which it is judged.
    by_others = _softmax(scene - by_contact)
    return (by_others[..., None] * odds).sum(axis=1), float(_softmax(scene) @ PERFORMANCES_DB)


def _unclaimed(odds: Floats, candidates: Ints) -> Floats:
    """For each pair, how far the other contacts leave the vessel free: one vessel explains one contact.

    This is loopy belief propagation (Williams and Lau, IEEE Trans. Aerospace and Electronic Systems 50(4), 2014):
        claim = odds / (1 + Σ over the contact's other vessels of odds * free)
        free = 1 / (1 + Σ over the vessel's other contacts of claim)
    """
    free = np.ones_like(odds)
    for _ in range(ROUNDS if len(odds) > 1 else 0):
        open_odds = odds * free
        claims = odds / (1 + np.maximum(open_odds.sum(axis=1, keepdims=True) - open_odds, 0))
        on_vessel = np.bincount(candidates.ravel(), claims.ravel())[candidates]
        free = 1 / (1 + np.maximum(on_vessel - claims, 0))
    return free


def _probability(odds: Floats) -> Floats:
    """The 1 is the hypothesis that the source is not listed."""
    return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)))


def _softmax(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
