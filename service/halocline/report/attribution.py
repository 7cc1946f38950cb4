"""Whose sound one hydrophone holds in each minute, judged with hindsight by a hidden Markov model.

A ship's level rises and falls with its range, which AIS gives. A state is a vessel with a source level and a spreading
law; or else a craft that AIS does not list, which passes straight or roams. The source changes seldom, and more seldom
while its lines stay the same.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks
from scipy.special import expit, softmax

from halocline.ais.alignment import VesselGeometry
from halocline.arrays import Floats, Ints
from halocline.evidence.detection_probability import USUAL_DETECTION_RANGE_M, signal_excess_db
from halocline.evidence.likelihood import SPREADING_DB, density
from halocline.report.lines import shared_lines
from halocline.report.soundscape import Soundscape
from halocline.report.traffic import MARGIN_S, Traffic, Transit

OFFSETS_DB = np.arange(-30.0, 37.0, 3.0)
OFFSET_SD_DB = 13.0
"""How much louder than predicted a vessel may be at this site, and the deviation of the prior."""
SPREADINGS_DB = np.array([12.0, 18.0, 24.0, 32.0])
SPREADING_SD_DB = 10.0
"""The loss to each tenfold range: from a duct's to that of a source near its image in the surface."""
BLUR_M = 150.0
"""No range counts as less than this, for the depth of water and the way that a ship makes in a minute."""

FADING_DB = 3.0
UNLISTED_DB = 9.0
CORRELATION_S = 400.0
JITTER_DB = 1.0
"""A level strays from a vessel's curve by FADING_DB, and a roaming craft's lies UNLISTED_DB over the background, give
or take as much. Both errors are autoregressive, with the time constant CORRELATION_S."""
DETECTED_DB = -12.0
"""A ship whose continuum is so far under the background is detected half the time, by its lines."""
LOUDER_DB = 4.0
"""A curve that passes so far over a minute's level is half refuted."""
LEAST_LIKELIHOOD = 0.003
UNRECOGNISED = 0.6
"""The likelihood that a listed vessel sounds like no ship, against that for an unlisted source, which may be rain."""

PASS_ODDS = 0.003
UNLISTED_ODDS = 0.02
"""That a peak of the level is the straight pass of an unlisted craft, and that a new source is one that roams."""
PASS_WIDTHS_S = np.geomspace(25, 1600, 7)
PASS_SHIFTS = np.linspace(-0.5, 0.5, 7)
"""Of such a pass: its closest range over its speed; and its time from the peak, in steps between recorded minutes."""
PEAK_DB = 2.0
STAY_S = 2400.0
"""The mean time for which one source is the loudest."""
RECALLED = 4
LINES_LOG_ODDS = (-3.0, 1.0)
"""That the source is the same, when none of a minute's lines were in the last RECALLED minutes, and when all were."""
LEAST_LINES = 3
SILENCE_S = 1800.0
LONGEST_S = 6 * 3600.0
"""Minutes are judged together until nothing is heard for SILENCE_S, and for LONGEST_S at most."""
TROUGH_DB = 6.0
"""A level that falls so far and rises again may be that of two unlisted craft."""
SURE = 0.7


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
    """Both dicts are by the number of the minute."""
    rows = np.flatnonzero(np.isin(sound.minutes, list(heard)))
    spans = np.array([(each.first, each.last) for each in traffic.transits]).reshape(-1, 2)
    sources: dict[int, Source] = {}
    for episode in _episodes(rows, sound.times[rows]):
        first, last = sound.times[episode[[0, -1]]]
        transits = [
            traffic.transits[at] for at in np.flatnonzero((spans[:, 0] <= last + 60) & (spans[:, 1] >= first - 60))
        ]
        minutes = sound.minutes[episode].tolist()
        probabilities = _probabilities(episode, [heard[minute] for minute in minutes], sound, transits)
        for run, column in _runs(probabilities.argmax(axis=1), sound.excess_db[episode], len(transits)):
            # Far out, any vessel fits. It is the best of a run that tells.
            sure = probabilities[run, column].max() >= SURE
            listed = column < len(transits)
            source = Source(minutes[run[0]], transits[column] if listed and sure else None, sure and not listed)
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


def _probabilities(rows: Ints, heard: list[Heard], sound: Soundscape, transits: list[Transit]) -> Floats:
    """Shape (minutes, transits + 1). The last column is the unlisted craft's."""
    times = sound.times[rows]
    passes_db = _passes_db(times, sound.excess_db[rows])
    free_db = np.full((len(rows), 1), UNLISTED_DB)
    curves_db = np.hstack([*(_curves_db(each, times) for each in transits), passes_db, free_db])
    pass_priors = np.full(passes_db.shape[1], PASS_ODDS / (PASS_SHIFTS.size * PASS_WIDTHS_S.size))
    priors = np.concatenate([*(_prior(each, times, sound) for each in transits), pass_priors, [UNLISTED_ODDS]])
    owners = (np.arange(len(priors)) // (OFFSETS_DB.size * SPREADINGS_DB.size)).clip(max=len(transits))
    listed = owners < len(transits)
    sd_db = np.append(np.full(len(priors) - 1, FADING_DB), UNLISTED_DB)

    # With ρ = exp(-Δt / τ), an error follows the last one: e ~ t(ρ e₋₁, sd √(1 - ρ²)). A new source's is t(0, sd).
    errors_db = sound.excess_db[rows, None] - _over_background_db(curves_db)
    steps_s = np.diff(times, prepend=-np.inf)[:, None]
    kept = np.exp(-steps_s / CORRELATION_S)
    like_a_ship = np.array([[each.like_a_ship] for each in heard])
    detection = expit((curves_db - DETECTED_DB) / FADING_DB)
    plausible = detection * np.where(listed & ~like_a_ship, UNRECOGNISED ** (1 - kept), 1)
    spread_db = np.sqrt(sd_db**2 * (1 - kept**2) + JITTER_DB**2)
    staying = density(errors_db - kept * np.roll(errors_db, 1, axis=0), spread_db) * plausible
    entering = density(errors_db, np.hypot(sd_db, JITTER_DB)) * plausible * priors

    alike = np.array([[_alike(each, heard[max(at - RECALLED, 0) : at])] for at, each in enumerate(heard)])
    changes = expit(np.log(np.minimum(steps_s, 1e9) / STAY_S) - alike)
    by_state = _forward_backward((1 - changes) * staying, changes * entering)
    return np.array([np.bincount(owners, each) for each in by_state])


def _alike(now: Heard, before: list[Heard]) -> float:
    before_hz = [hz for each in before for hz in each.tonals_hz]
    if min(len(now.tonals_hz), len(before_hz)) < LEAST_LINES:
        return 0.0
    return float(np.interp(shared_lines(now.tonals_hz, before_hz), (0, len(now.tonals_hz)), LINES_LOG_ODDS))


def _forward_backward(staying: Floats, entering: Floats) -> Floats:
    """Each state's probability at each step, for a chain that keeps its state or draws a new one.

    α(t) = α(t - 1) staying(t) + Σ α(t - 1) · entering(t),    β(t - 1) = β(t) staying(t) + Σ β(t) entering(t).
    """
    probabilities = np.empty_like(staying)
    forward = np.zeros(staying.shape[1])
    for step in range(len(staying)):
        forward = forward * staying[step] + entering[step]
        forward = probabilities[step] = forward / forward.sum()
    backward = np.ones(staying.shape[1])
    for step in reversed(range(len(staying))):
        probabilities[step] *= backward / (probabilities[step] @ backward)
        backward = backward * staying[step] + backward @ entering[step]
        backward /= backward.max()
    return probabilities


def _curves_db(transit: Transit, times: Floats) -> Floats:
    """The vessel's level against the background's, in each of its states. Shape (times, states)."""
    range_m = abs(transit.offsets_m(times))
    unused = np.zeros(len(times))
    vessel = VesselGeometry(unused, range_m, transit.speeds_kn(times), unused, unused + BLUR_M, unused)
    usual_db = signal_excess_db(vessel, unused + transit.level_db)
    usual_db[(times < transit.first - 60) | (times > transit.last + 60)] = -200
    decades = np.log10(np.hypot(range_m, BLUR_M) / (USUAL_DETECTION_RANGE_M / 2))
    spread_db = usual_db[:, None] - np.outer(decades, SPREADINGS_DB - SPREADING_DB)
    return np.asarray((spread_db[:, :, None] + OFFSETS_DB).reshape(len(times), -1))


def _passes_db(times: Floats, excess_db: Floats) -> Floats:
    """The curves of unlisted craft that go through each peak of the level. Shape (times, states).

    At the speed v and the closest range d, range² is in proportion to (d / v)² + (t - t₀)².
    """
    peaks = find_peaks(np.r_[0, excess_db, 0], prominence=PEAK_DB)[0] - 1
    steps_s = np.diff(times, prepend=times[0] - SILENCE_S / 3, append=times[-1] + SILENCE_S / 3)
    closest = times[peaks, None] + np.outer(np.maximum(steps_s[peaks], steps_s[peaks + 1]), PASS_SHIFTS)
    squared = PASS_WIDTHS_S**2 + (times[:, None, None, None] - closest[..., None]) ** 2
    losses_db = SPREADING_DB / 2 * np.log10(squared / squared[peaks, np.arange(len(peaks))])
    peaks_db = 10 * np.log10(10 ** (excess_db[peaks] / 10) - 1)
    return np.asarray((peaks_db[:, None, None] - losses_db).reshape(len(times), -1))


def _prior(transit: Transit, times: Floats, sound: Soundscape) -> Floats:
    """Of each of the vessel's states, given that in no minute it was louder than the sea as a whole."""
    first = max(times[0] - MARGIN_S, transit.first - 60)
    last = min(times[-1] + MARGIN_S, transit.last + 60)
    around = slice(*np.searchsorted(sound.times, [first, last]))
    log_prior = (
        -(((SPREADINGS_DB[:, None] - SPREADING_DB) / SPREADING_SD_DB) ** 2) / 2 - (OFFSETS_DB / OFFSET_SD_DB) ** 2 / 2
    )
    if around.start == around.stop:
        return np.asarray(softmax(log_prior.ravel()))
    over_db = _over_background_db(_curves_db(transit, sound.times[around])) - sound.excess_db[around, None]
    independent = 1 - np.exp(-np.diff(sound.times[around], prepend=-np.inf) / CORRELATION_S)
    log_likelihood = independent @ np.log(expit((LOUDER_DB - over_db) / JITTER_DB) + LEAST_LIKELIHOOD)
    return np.asarray(softmax(log_prior.ravel() + log_likelihood))


def _over_background_db(signal_db: Floats) -> Floats:
    """Of a signal and the background together."""
    return np.asarray(10 * np.log10(1 + 10 ** (signal_db / 10)))
