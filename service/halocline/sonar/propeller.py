"""Shaft rate and blade count, from the DEMON envelope.

A propeller puts lines in the envelope's spectrum at multiples of its shaft rate, most often strongest at multiples of
the blade rate. A plain comb confuses these with half and double. Here each propeller that could be (rate, blades,
pattern, strength) is weighed by the lines that it explains and by those that it predicts in vain, and a rate is given
only when it holds most of the posterior probability.
"""

from functools import cache

import numpy as np
from scipy import fft

from halocline.arrays import Floats, Ints
from halocline.sonar.demon import ENVELOPE_HZ, ENVELOPE_S

SHORTEST_S = 3
"""A shorter envelope holds too few turns of a slow shaft."""
SHAFT_HZ = (0.75, 55.0)
"""From a slow-steaming tanker to an outboard."""
STEP = 0.0025
"""Of the logarithmic frequency axis, on which a harmonic is a fixed number of steps above its fundamental."""
LINE_WIDTH = 0.012
"""The share of its frequency that a line wanders over in half a minute."""
HARMONICS = 24
CANDIDATES = 128
"""Only the rates with the most under their combs are weighed in full."""

LEVELS_DB = np.arange(-6, 40, 4)
"""The energies that a line may have, over that of the noise in one bin."""
STRENGTHS_DB = np.arange(6, 40, 6)
"""The same for a propeller's strongest line."""
SCATTER_DB = 5.0
"""How far real lines stray from a pattern."""
MISSING = 0.1
"""The share of lines that are not there at all."""
STRAY = 0.002
"""The share of frequencies that hold a line of something else: an engine, a second shaft, an animal."""
STRAY_DB = 20.0
"""A stray line that is this much stronger is ten times as rare."""
NO_PROPELLER = 30.0
"""The odds against a beat before any evidence. They are long because the sea's own envelope is far from Gaussian."""
SURE = 0.75
"""The posterior probability from which a rate or a blade count is given."""
SAME_RATE = 0.03
"""Rates within this share of each other are one answer."""
BLADE_SHARES = {3: (0.1, 0.5), 4: (0.43, 0.35), 5: (0.31, 0.15), 6: (0.14, 0.0), 7: (0.02, 0.0)}
"""How common each count is on slow shafts, and on fast ones."""
SLOW_HZ = 2.5
FAST_HZ = 15.0
"""A shaft is slow up to the first, as a merchant ship's, and fast from the second, as a boat's."""
RATE_PRIOR = ((SHAFT_HZ[0], 1, SLOW_HZ, FAST_HZ), (0.1, 1, 1, 0.4))
"""Shaft rates in Hz, and how common each is."""
SHAFT_DECAY_DB = 10
BLADE_DECAY_DB = 14
"""How far the harmonics of the shaft rate, and of the blade rate, fall for each tenfold order."""
SHAFT_LINES_DB = {-2: 0.3, -8: 0.3, -16: 0.15}
"""How far the other lines lie under the blade rate's, with the share of propellers. The rest favour no blade rate."""
ROLL_OFFS = (8, 16)
"""The harmonics at which a series may die away: the sharper the pulse of cavitation, the later."""

BACKGROUND_BINS = 16
BACKGROUND_SHARE = 0.08
"""To each side, the background is averaged over so many independent bins, or this share of the frequency if more."""
LINE_CLIP = 3
"""Power is clipped at this many times a first estimate of the background, so that lines do not lift the second."""

AXIS_HZ = SHAFT_HZ[0] * np.exp(STEP * np.arange(np.log(0.48 * ENVELOPE_HZ / SHAFT_HZ[0]) // STEP))
_RATES_HZ = AXIS_HZ[SHAFT_HZ[1] >= AXIS_HZ]
_ORDERS = np.arange(1, HARMONICS + 1)
_SHIFTS = np.rint(np.log(_ORDERS) / STEP).astype(int)
_FFT_S = 2 * ENVELOPE_S


def propeller(envelope: Floats, seconds: int) -> tuple[float | None, int | None]:
    """Shaft rate in Hz and blade count, each None when unsure, from an envelope whose last `seconds` hold sound."""
    if seconds < SHORTEST_S:
        return None, None
    evidence = _evidence(*lines(envelope, seconds))

    # Shortlist the rates by a plain comb.
    best = np.pad(evidence.max(axis=0), (0, HARMONICS + _SHIFTS[-1]))
    combed = sum(best[shift : shift + len(_RATES_HZ)].clip(1) for shift in _SHIFTS)
    rates = np.argpartition(combed, -CANDIDATES)[-CANDIDATES:]

    # Bayes' rule: log odds(propeller, rate) = log prior + Σ over harmonics of the log likelihood ratio.
    patterns, blades, log_prior = _propellers()
    under_comb = np.pad(evidence, ((0, 0), (0, _SHIFTS[-1]))).take(_SHIFTS[:, None] + rates, axis=1)
    log_odds = (patterns @ under_comb.reshape(-1, CANDIDATES) + log_prior[:, rates]).astype(float)
    odds = np.exp(log_odds)
    posterior = odds / (odds.sum() + NO_PROPELLER)

    by_rate = posterior.sum(axis=0)
    same = abs(rates - rates[by_rate.argmax()]) * STEP <= SAME_RATE
    if by_rate[same].sum() < SURE:
        return None, None
    by_blades = np.bincount(blades, posterior[:, same].sum(axis=1))
    count = int(by_blades.argmax()) if by_blades.max() >= SURE else 0
    return round(float(np.average(_RATES_HZ[rates[same]], weights=by_rate[same])), 2), count or None


def lines(envelope: Floats, seconds: int) -> tuple[Floats, Floats]:
    """On AXIS_HZ: the power over the background within a line's width, and how many independent bins that averages."""
    seconds = min(seconds, ENVELOPE_S)
    samples = envelope[-seconds * ENVELOPE_HZ :]
    taper = np.minimum(1, 8 * (1 - abs(np.linspace(-1, 1, len(samples), dtype=np.float32))))
    power = abs(fft.rfft((samples - samples.mean()) * taper, _FFT_S * ENVELOPE_HZ)) ** 2 + np.float32(1e-12)
    # The background's window is even about each frequency, so that a slope does not pass for a line.
    reach_hz = np.minimum(np.maximum(BACKGROUND_BINS / seconds, BACKGROUND_SHARE * AXIS_HZ), AXIS_HZ - 0.2)
    # For exponential noise of mean P: E[log x] = log P - Euler's constant, and E[min(x, c P)] = (1 - exp(-c)) P.
    rough = np.exp(_mean(np.log(power), reach_hz) + np.euler_gamma)
    without_lines = np.minimum(power, LINE_CLIP * np.interp(np.arange(len(power)) / _FFT_S, AXIS_HZ, rough))
    background = _mean(without_lines, reach_hz) / (1 - np.exp(-LINE_CLIP))
    width_hz = np.maximum(1 / seconds, LINE_WIDTH * AXIS_HZ)
    return _mean(power, width_hz / 2) / background, width_hz * seconds + 0.3


def _mean(spectrum: Floats, reach_hz: Floats) -> Floats:
    """Over `reach_hz` to each side of each point of AXIS_HZ."""
    edges = np.minimum(np.array([AXIS_HZ - reach_hz, AXIS_HZ + reach_hz]) * _FFT_S + 0.5, len(spectrum) - 1)
    whole = edges.astype(int)
    low, high = np.cumsum(spectrum, dtype=float)[whole] - (1 + whole - edges) * spectrum[whole]
    return np.asarray((high - low) / (edges[1] - edges[0]))


def _evidence(power: Floats, bins: Floats) -> Floats:
    """The log likelihood ratio for a line that is expected at each of LEVELS_DB, shape (levels, AXIS_HZ)."""
    power = power.astype(np.float32)
    bins = bins.astype(np.float32)
    gain = np.r_[0, 10 ** (LEVELS_DB / 10)].astype(np.float32)[:, None] / bins
    # The mean x of n exponential variables of mean 1 + g has log p = -n (log(1 + g) + x / (1 + g)) + a constant.
    log_likelihood = -bins * (np.log1p(gain) + power / (1 + gain))
    likelihood = _mixtures() @ np.exp(np.maximum(log_likelihood - log_likelihood.max(axis=0), -50))
    return np.asarray(np.log(likelihood[1:] / likelihood[0]))


@cache
def _mixtures() -> Floats:
    """The probability of no line and of each true level (columns), when none or each level is expected (rows)."""
    stray = 10 ** (-LEVELS_DB / STRAY_DB)
    nothing = np.r_[1 - STRAY, STRAY * stray / stray.sum()]
    scattered = np.exp(-0.5 * ((LEVELS_DB[:, None] - LEVELS_DB) / SCATTER_DB) ** 2)
    scattered = np.pad(scattered / scattered.sum(axis=1, keepdims=True), ((0, 0), (1, 0)))
    return np.vstack([nothing, MISSING * nothing + (1 - MISSING) * scattered]).astype(np.float32)


@cache
def _propellers() -> tuple[Floats, Ints, Floats]:
    """For each propeller: the level that it expects of each harmonic, one-hot; its blades, or 0; its prior by rate."""
    fast = np.interp(np.log(_RATES_HZ), np.log([SLOW_HZ, FAST_HZ]), [0, 1])
    shapes = [(0, -SHAFT_DECAY_DB * np.log10(_ORDERS), np.full(len(fast), 1 - sum(SHAFT_LINES_DB.values())))]
    for count, (when_slow, when_fast) in BLADE_SHARES.items():
        for under_db, share in SHAFT_LINES_DB.items():
            blade_db = -BLADE_DECAY_DB * np.log10(_ORDERS / count)
            shaft_db = under_db - SHAFT_DECAY_DB * np.log10(_ORDERS)
            prior = share * (when_slow + fast * (when_fast - when_slow))
            shapes.append((count, np.where(_ORDERS % count, shaft_db, blade_db), prior))
    envelopes_db = [top_db - 10 * np.log10(1 + (_ORDERS / last) ** 8) for top_db in STRENGTHS_DB for last in ROLL_OFFS]
    blades, shape_db, priors = (np.repeat(column, len(envelopes_db), axis=0) for column in zip(*shapes, strict=True))
    expected_db = shape_db + np.tile(envelopes_db, (len(shapes), 1))
    nearest = abs(expected_db[:, None] - LEVELS_DB[:, None]).argmin(axis=1, keepdims=True)
    patterns = (nearest == np.arange(len(LEVELS_DB))[:, None]).reshape(len(blades), -1)
    priors = priors * np.interp(_RATES_HZ, *RATE_PRIOR)
    return patterns.astype(np.float32), blades, np.log(priors / priors.sum() + 1e-30).astype(np.float32)
