"""Whose sound one hydrophone holds in each minute, judged with hindsight by a hidden Markov model.

A ship's level rises and falls with its range, which AIS gives. A state is a vessel with a source level and a spreading
law; or else a craft that AIS does not list, which passes straight or roams. The source changes seldom, and more seldom
while its lines stay the same.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks
from scipy.special import expit

from halocline.arrays import Floats, Ints
from halocline.evidence.likelihood import density
from halocline.report import level_curves
from halocline.report.level_curves import BEYOND_S, CORRELATION_S, PASS_CURVES, VESSEL_CURVES, Site
from halocline.report.lines import shared_lines
from halocline.report.soundscape import Soundscape
from halocline.report.traffic import Traffic, Transit

FADING_DB = 2.0
GUSTS_DB = 0.6
UNLISTED_DB = 9.0
JITTER_DB = 0.7
"""A level strays from a loud craft's curve by FADING_DB, and from a faint one's by GUSTS_DB. A roaming craft's lies
UNLISTED_DB over the background, give or take as much. These errors are autoregressive, and JITTER_DB is white."""
DETECTED_DB = -12.0
DETECTED_SCALE_DB = 2.0
"""A ship whose continuum is so far under the background is detected half the time, by its lines."""
UNRECOGNISED = 0.6
"""The likelihood that a listed vessel sounds like no ship, against that for an unlisted source, which may be rain."""

PASS_ODDS = 0.01
UNLISTED_ODDS = 0.02
"""That a peak of the level is the straight pass of an unlisted craft, and that a new source is one that roams."""
STAY_S = 2400.0
"""The mean time for which one source is the loudest."""
RECALLED = 4
LINES_LOG_ODDS = (-2.0, 1.0)
"""That the source is the same, when none of a minute's lines were in the last RECALLED minutes, and when all were."""
LEAST_LINES = 3
SILENCE_S = 1800.0
LONGEST_S = 6 * 3600.0
"""Minutes are judged together until nothing is heard for SILENCE_S, and for LONGEST_S at most."""
TROUGH_DB = 4.0
"""A level that falls so far and rises again may be that of two unlisted craft."""
SURE = 0.7
CLEAR_DB = 5.0
"""A minute so far over the background shows how loud its ship is."""


class Heard(NamedTuple):
    """What was detected in one minute."""

    tonals_hz: list[float]
    like_a_ship: bool


class Source(NamedTuple):
    """Of some minutes in a row. With neither a transit nor `unlisted`, it is in doubt."""

    first_minute: int
    transit: Transit | None
    unlisted: bool


def attribute(heard: dict[int, Heard], sound: Soundscape, traffic: Traffic) -> dict[int, Source]:
    """Both dicts are by the number of the minute. The ships that a first judgement names show how the site hears."""
    sources = _sources(heard, sound, traffic, Site())
    offsets_db: dict[Transit, list[float]] = defaultdict(list)
    for row in np.flatnonzero(sound.excess_db >= CLEAR_DB):
        source = sources.get(sound.minutes[row])
        if source and source.transit:
            predicted_db = level_curves.predicted_db(source.transit, sound.times[[row]], sound)
            offsets_db[source.transit] += (level_curves.signal_db(sound.excess_db[[row]]) - predicted_db).tolist()
    return _sources(heard, sound, traffic, Site.of([float(np.median(each)) for each in offsets_db.values()]))


def _sources(heard: dict[int, Heard], sound: Soundscape, traffic: Traffic, site: Site) -> dict[int, Source]:
    rows = np.flatnonzero(np.isin(sound.minutes, list(heard)))
    firsts, lasts = np.array([(each.first, each.last) for each in traffic.transits]).reshape(-1, 2).T
    sources: dict[int, Source] = {}
    for episode in _episodes(rows, sound.times[rows]):
        first, last = sound.times[episode[[0, -1]]]
        present = (firsts <= last + BEYOND_S) & (lasts >= first - BEYOND_S)
        transits = [traffic.transits[at] for at in np.flatnonzero(present)]
        minutes = sound.minutes[episode].tolist()
        probabilities = _probabilities(episode, [heard[minute] for minute in minutes], sound, transits, site)
        for run, column in _runs(probabilities.argmax(axis=1), sound.excess_db[episode], len(transits)):
            # Far out, any vessel fits. It is the best of a run that tells.
            sure = probabilities[run, column].max() >= SURE
            listed = column < len(transits)
            source = Source(minutes[run[0]], transits[column] if listed and sure else None, bool(sure) and not listed)
            sources |= {minutes[at]: source for at in run}
    return sources


def _episodes(rows: Ints, times: Floats) -> Iterator[Ints]:
    for unbroken in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(times) > SILENCE_S) + 1):
        if len(unbroken):
            yield from np.array_split(rows[unbroken], min(int(np.ptp(times[unbroken]) // LONGEST_S) + 1, len(unbroken)))


def _runs(columns: Ints, excess_db: Floats, unlisted: int) -> Iterator[tuple[Ints, int]]:
    for column, group in groupby(range(len(columns)), lambda at: int(columns[at])):
        run = np.array(list(group))
        troughs = find_peaks(-excess_db[run], prominence=TROUGH_DB)[0] if column == unlisted else []
        yield from ((part, column) for part in np.split(run, troughs))


def _probabilities(rows: Ints, heard: list[Heard], sound: Soundscape, transits: list[Transit], site: Site) -> Floats:
    """Shape (minutes, transits + 1). The last column is the unlisted craft's."""
    times = sound.times[rows]
    vessels_db = [level_curves.vessel_curves_db(each, times, sound, site) for each in transits]
    passes_db = level_curves.pass_curves_db(times, sound.excess_db[rows])
    curves_db = np.hstack([*vessels_db, passes_db, np.full((len(rows), 1), UNLISTED_DB)])
    by_vessel = [level_curves.vessel_priors(each, times, sound, site) for each in transits]
    priors = np.concatenate([*by_vessel, np.full(passes_db.shape[1], PASS_ODDS / PASS_CURVES), [UNLISTED_ODDS]])
    owners = (np.arange(len(priors)) // VESSEL_CURVES).clip(max=len(transits))
    listed = owners < len(transits)
    sd_db = GUSTS_DB + (FADING_DB - GUSTS_DB) / (1 + 10 ** (-curves_db / 10))  # by the signal's share of the power
    sd_db[:, -1] = UNLISTED_DB

    # With ρ = exp(-Δt / τ), an error follows the last one: e ~ t(ρ e₋₁, sd √(1 - ρ²)). A new source's is t(0, sd).
    errors_db = sound.excess_db[rows, None] - level_curves.with_background_db(curves_db)
    steps_s = np.diff(times, prepend=-np.inf)[:, None]
    kept = np.exp(-steps_s / CORRELATION_S)
    like_a_ship = np.array([[each.like_a_ship] for each in heard])
    detection = expit((curves_db - DETECTED_DB) / DETECTED_SCALE_DB)
    plausible = detection * np.where(listed & ~like_a_ship, UNRECOGNISED ** (1 - kept), 1)
    spread_db = np.sqrt(sd_db**2 * (1 - kept**2) + JITTER_DB**2)
    staying = density(errors_db - kept * np.roll(errors_db, 1, axis=0), spread_db) * plausible
    entering = density(errors_db, np.hypot(sd_db, JITTER_DB)) * plausible * priors

    alike = np.array([[_alike(each, heard[max(at - RECALLED, 0) : at])] for at, each in enumerate(heard)])
    changes = expit(np.log(np.minimum(steps_s, 1e9) / STAY_S) - alike)
    return _forward_backward((1 - changes) * staying, changes * entering, owners)


def _alike(now: Heard, before: list[Heard]) -> float:
    before_hz = [hz for each in before for hz in each.tonals_hz]
    if min(len(now.tonals_hz), len(before_hz)) < LEAST_LINES:
        return 0.0
    return float(np.interp(shared_lines(now.tonals_hz, before_hz), (0, len(now.tonals_hz)), LINES_LOG_ODDS))


def _forward_backward(staying: Floats, entering: Floats, owners: Ints) -> Floats:
    """Each owner's probability at each step, for a chain that keeps its state or draws a new one.

    α(t) = α(t - 1) staying(t) + Σ α(t - 1) · entering(t),    β(t - 1) = β(t) staying(t) + Σ β(t) entering(t).

    A vessel cannot follow itself, so each sum leaves out its own states. The last owner stands for many craft.
    """

    def of_others(weights: Floats) -> Floats:
        own = np.bincount(owners, weights)
        own[-1] = 0
        return np.asarray((weights.sum() - own).clip(0)[owners])

    forward = np.empty_like(staying)
    forward[0] = entering[0] / entering[0].sum()
    for step in range(1, len(staying)):
        forward[step] = forward[step - 1] * staying[step] + of_others(forward[step - 1]) * entering[step]
        forward[step] /= forward[step].sum()
    probabilities = []
    backward = np.ones(staying.shape[1])
    for step in reversed(range(len(staying))):
        probabilities.append(np.bincount(owners, forward[step] * backward) / (forward[step] @ backward))
        backward = backward * staying[step] + of_others(backward * entering[step])
        backward /= backward.max()
    return np.array(probabilities[::-1])
