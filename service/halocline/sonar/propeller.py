"""Shaft rate and blade count, from the DEMON envelopes.

A propeller puts lines in the envelope's spectrum at multiples of its shaft rate, most often strongest at multiples of
the blade rate. A plain comb confuses these with half and double. Here each propeller that could be (rate, blades,
pattern, strength) is weighed by the lines that it explains and by those that it predicts in vain, and a rate is given
only when it holds most of the posterior probability.

The beat may show in any carrier band, and so may an engine's firing or a sonar's pings. So the bands are weighed apart:
those that agree strengthen each other, and two that show different beats give no answer.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse

from halocline.arrays import Floats, Ints
from halocline.sonar.demon import ENVELOPE_HZ

ENVELOPE_S = 32
"""How much of the envelope is read."""
SHORTEST_S = 3
"""A shorter envelope holds too few turns of a slow shaft."""
SHAFT_HZ = (0.75, 55.0)
"""From a slow-steaming tanker to an outboard."""
STEP = 0.0025
"""Of the logarithmic frequency axis, on which a harmonic is a fixed number of steps above its fundamental."""
LINE_WIDTH = 0.012
"""The share of its frequency that a line wanders over in half a minute."""
HARMONICS = 32
"""With fewer, a multiple of a slow shaft's rate wins by explaining lines that the true rate does not reach."""
CANDIDATES = 48
"""Only the rates with the most under their combs are weighed in full."""

LEVELS_DB = np.arange(-6, 40, 4)
"""The energies that a line may have, over that of the noise in one bin."""
FAINTEST_DB = -12
"""A line that is expected to be fainter counts as none. Else noise would choose between patterns that show alike."""
STRENGTHS_DB = np.arange(9, 34, 6)
"""The energies that a propeller's strongest line may have."""
SCATTER_DB = 4.0
"""How far real lines stray from a pattern."""
MISSING = 0.1
"""The share of lines that are not there at all."""
STRAY = 0.005
"""The share of frequencies that hold a line of something else: an engine, a second shaft, an animal."""
STRAY_DB = 12.0
"""A stray line that is this much stronger is ten times as rare."""
NO_PROPELLER = 10.0
"""The odds against a beat before any evidence. They are long because the sea's own envelope is far from Gaussian."""
IN_BAND = 0.7
"""The probability that a propeller's beat shows in a given band."""
FOREIGN = (0.03, 0.001, 0.001)
"""The odds that each band holds the beat of something else. An engine's lines beat with each other in the lowest."""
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
BLADE_DECAY_DB = 14
"""How far the harmonics of the blade rate fall for each tenfold order."""
BLADED = {(-2, 10): 0.15, (-2, 25): 0.15, (-8, 10): 0.15, (-16, 10): 0.15, (-28, 10): 0.15}
"""The share of propellers with each pattern: the shaft line's level against the blade line's, and how far its other
harmonics fall for each tenfold order, in dB. The last shows the blade rate alone, as many a merchant ship does."""
PLAIN = {10: (0.15, 0.15), 35: (0.2, 0.005)}
"""The rest favour no blade rate. By that fall, their share under and over SLOWEST_BLADES_HZ: a lone line that is too
slow for a blade rate is a shaft's, and a faster one seldom is."""
SLOWEST_BLADES_HZ = (2.7, 3.5)
ROLL_OFFS = (1.7, 3.5, 7)
"""The multiples of the blade rate at which a series may die away: the sharper the pulse of cavitation, the later."""
USUAL_BLADES = 4

LIMIT = 2.2
"""The envelope is softly limited at this many times its median deviation, so that clicks and pings count for little."""
BACKGROUND_BINS = 16
BACKGROUND_SHARE = 0.08
"""To each side, the background is averaged over so many independent bins, or this share of the frequency if more."""
LINE_CLIP = 3
"""Power is clipped at this many times a first estimate of the background, so that lines do not lift the second."""

AXIS_HZ = SHAFT_HZ[0] * np.exp(STEP * np.arange(np.log(0.48 * ENVELOPE_HZ / SHAFT_HZ[0]) // STEP))
_RATES_HZ = AXIS_HZ[SHAFT_HZ[1] >= AXIS_HZ]
_ORDERS = np.arange(1, HARMONICS + 1)
_SHIFTS = np.rint(np.log(_ORDERS) / STEP).astype(int)
_TEETH = (_ORDERS**-0.5).astype(np.float32)
_ENERGIES = np.r_[0, 10 ** (LEVELS_DB / 10)].astype(np.float32)
"""Of no line, and of each level."""
_PADDING = 2
"""The envelope's spectrum is read this much finer than its independent bins, so that no line falls between two."""
_SPARSELY = 7
"""A median of one sample in so many is near enough."""


def propeller(envelopes: Floats, seconds: int) -> tuple[float | None, int | None]:
    """Shaft rate in Hz and blade count, each None when unsure.

    `envelopes` has a row for each carrier band, the lowest first. Their last `seconds` hold sound.
    """
    if seconds < SHORTEST_S:
        return None, None
    power = lines(envelopes, seconds)
    evidence = np.zeros((len(power), len(LEVELS_DB), len(AXIS_HZ) + _SHIFTS[-1]), np.float32)
    evidence[..., : len(AXIS_HZ)] = _evidence(power, _analysis(min(seconds, ENVELOPE_S)).bins)

    # Shortlist the rates by a plain comb. Its teeth shorten with their order, or the slowest rates would always lead.
    best = evidence.max(axis=1).clip(1).sum(axis=0)
    combed = _TEETH @ sliding_window_view(best, len(_RATES_HZ))[_SHIFTS]
    rates = np.argpartition(combed, -CANDIDATES)[-CANDIDATES:]

    # Bayes' rule: odds(pattern, rate) = prior · Π over bands of (1 - q + q L / (1 + c Σ prior L)), where q is IN_BAND,
    # c is FOREIGN, and L is the product of the harmonics' likelihood ratios, averaged over strengths and roll-offs.
    expected, blades, priors = _propellers()
    prior = priors[:, rates]
    under_combs = np.hstack([band.take(_SHIFTS[:, None] + rates, axis=1).reshape(-1, CANDIDATES) for band in evidence])
    ratios = np.exp(expected @ under_combs, dtype=float).reshape(-1, len(prior), len(evidence), CANDIDATES).mean(axis=0)
    odds = prior
    for ratio, foreign in zip(ratios.swapaxes(0, 1), FOREIGN if len(evidence) > 1 else FOREIGN[1:], strict=False):
        odds = odds * (1 - IN_BAND + IN_BAND * ratio / (1 + foreign * np.sum(prior * ratio)))
    posterior = odds / (odds.sum() + NO_PROPELLER)

    by_rate = posterior.sum(axis=0)
    likeliest = rates[by_rate.argmax()]
    same = abs(rates - likeliest) * STEP <= SAME_RATE
    if by_rate[same].sum() < SURE:
        return None, None
    by_blades = np.bincount(blades, posterior[:, same].sum(axis=1))
    count = int(by_blades.argmax()) if by_blades.max() >= SURE else 0
    return _centred_hz(likeliest, (power - 1).sum(axis=0)), count or None


def _centred_hz(rate: int, excess: Floats) -> float:
    """The rate nearby with the most power under its comb. A strong line's skirt is as likely as its peak."""
    reach = round(SAME_RATE / STEP)
    near = np.arange(max(rate - reach, 0), rate + reach + 1)
    combed = excess.take(_SHIFTS[:, None] + near, mode="clip").sum(axis=0)
    weights = np.maximum(combed - np.sort(combed)[int(0.8 * len(combed))], 1e-9)
    return round(float(np.average(AXIS_HZ[near], weights=weights)), 2)


def lines(envelopes: Floats, seconds: int) -> Floats:
    """On AXIS_HZ: each band's power over the background, in a line's width."""
    seconds = min(seconds, ENVELOPE_S)
    analysis = _analysis(seconds)
    samples = envelopes[:, -seconds * ENVELOPE_HZ :]
    samples = samples - _median(samples[:, ::_SPARSELY])
    samples = np.tanh(samples / (LIMIT * _median(abs(samples[:, ::_SPARSELY])) + np.float32(1e-9)))
    samples -= samples.mean(axis=1, keepdims=True)
    ramp = np.linspace(0, 1, samples.shape[1] // 16, dtype=np.float32)
    samples[:, : len(ramp)] *= ramp
    samples[:, -len(ramp) :] *= ramp[::-1]
    power = np.square(abs(np.fft.rfft(samples, analysis.size))) + np.float32(1e-12)
    return analysis.in_line.mean(power) / _background(power[:, ::_PADDING], analysis)


class _Analysis(NamedTuple):
    """What depends only on the envelope's length."""

    size: int
    """Of its transform."""
    in_line: "_Windows"
    bins: Floats
    """How many independent ones each of those windows holds."""
    around: "_Windows"
    nearest: Ints
    """The point of AXIS_HZ at each of the bins that `around` reads."""


@cache
def _analysis(seconds: int) -> _Analysis:
    span_s = min(fft.next_fast_len(2 * seconds, real=True), ENVELOPE_S)
    width_hz = np.maximum(1 / seconds, LINE_WIDTH * AXIS_HZ)
    # The background's window is even about each frequency, so that a slope does not pass for a line.
    reach_hz = np.minimum(np.maximum(BACKGROUND_BINS / seconds, BACKGROUND_SHARE * AXIS_HZ), AXIS_HZ - 0.2)
    return _Analysis(
        size=_PADDING * span_s * ENVELOPE_HZ,
        in_line=_Windows(width_hz / 2, _PADDING * span_s),
        bins=(width_hz * seconds + 0.3).astype(np.float32),
        around=_Windows(reach_hz, span_s),
        nearest=AXIS_HZ[:-1].searchsorted(fft.rfftfreq(span_s * ENVELOPE_HZ, 1 / ENVELOPE_HZ)),
    )


def _median(values: Floats) -> Floats:
    return np.sort(values)[:, values.shape[1] // 2, None]


def _background(power: Floats, analysis: _Analysis) -> Floats:
    """On AXIS_HZ."""
    windows = analysis.around
    # For exponential noise of mean P: E[log x] = log P - Euler's constant, and E[min(x, c P)] = (1 - exp(-c)) P.
    rough = np.exp(windows.mean(np.log(power)) + np.euler_gamma)
    without_lines = np.minimum(power, LINE_CLIP * rough.take(analysis.nearest, axis=1))
    return np.asarray(windows.mean(without_lines) / (1 - math.exp(-LINE_CLIP)))


class _Windows:
    """They reach `reach_hz` to each side of each point of AXIS_HZ, and take in part of the bin at each end."""

    def __init__(self, reach_hz: Floats, bins_per_hz: int) -> None:
        edges = np.minimum(
            np.array([AXIS_HZ - reach_hz, AXIS_HZ + reach_hz]) * bins_per_hz + 0.5, bins_per_hz * ENVELOPE_HZ // 2
        )
        self._ends = edges.astype(int)
        self._beyond = (1 + self._ends - edges).astype(np.float32)
        self._widths = (edges[1] - edges[0]).astype(np.float32)

    def mean(self, spectra: Floats) -> Floats:
        sums = spectra.astype(float).cumsum(axis=1).take(self._ends, axis=1)
        beyond = self._beyond * spectra.take(self._ends, axis=1)
        whole = (sums[:, 1] - sums[:, 0]).astype(np.float32)
        return np.asarray((whole - beyond[:, 1] + beyond[:, 0]) / self._widths)


def _evidence(power: Floats, bins: Floats) -> Floats:
    """The log likelihood ratio for a line that is expected at each of LEVELS_DB, shape (bands, levels, AXIS_HZ)."""
    mean = 1 + _ENERGIES[:, None] / bins
    # The mean x of n exponential variables of mean m has log p = -n (log m + x / m) + a constant.
    log_likelihood = power[:, None] * (-bins / mean)
    log_likelihood -= bins * np.log(mean)
    log_likelihood -= log_likelihood.max(axis=1, keepdims=True)
    likelihood = _mixtures() @ np.exp(np.maximum(log_likelihood, -50))
    return np.asarray(np.log(likelihood[:, 1:] / likelihood[:, :1]))


@cache
def _mixtures() -> Floats:
    """The probability of no line and of each true level (columns), when none or each level is expected (rows)."""
    stray = 10 ** (-LEVELS_DB / STRAY_DB)
    nothing = np.r_[1 - STRAY, STRAY * stray / stray.sum()]
    scattered = np.exp(-0.5 * ((LEVELS_DB[:, None] - LEVELS_DB) / SCATTER_DB) ** 2)
    scattered = np.pad(scattered / scattered.sum(axis=1, keepdims=True), ((0, 0), (1, 0)))
    return np.vstack([nothing, MISSING * nothing + (1 - MISSING) * scattered]).astype(np.float32)


@cache
def _propellers() -> tuple[sparse.csr_array, Ints, Floats]:
    """The level expected of each harmonic, one-hot, at each strength and roll-off for each pattern.

    And for each pattern: its blades, or 0; and its prior by rate.
    """
    decades = np.log10(_ORDERS)
    patterns = [
        (0, -decay_db * decades, np.interp(_RATES_HZ, SLOWEST_BLADES_HZ, shares)) for decay_db, shares in PLAIN.items()
    ]
    for count, shares in BLADE_SHARES.items():
        common = np.interp(np.log(_RATES_HZ), np.log([SLOW_HZ, FAST_HZ]), shares)
        blade_db = -BLADE_DECAY_DB * np.log10(_ORDERS / count)
        for (shaft_db, decay_db), share in BLADED.items():
            patterns.append((count, np.where(_ORDERS % count, shaft_db - decay_db * decades, blade_db), share * common))
    blades, shape_db, priors = map(np.array, zip(*patterns, strict=True))
    blade_orders = _ORDERS / np.where(blades, blades, USUAL_BLADES)[:, None]
    rolled_db = [shape_db - 10 * np.log10(1 + (blade_orders / last) ** 8) for last in ROLL_OFFS]
    expected_db = np.concatenate([top_db + each for top_db in STRENGTHS_DB for each in rolled_db])[:, None]
    nearest = abs(expected_db - LEVELS_DB[:, None]).argmin(axis=1, keepdims=True)
    expected = (nearest == np.arange(len(LEVELS_DB))[:, None]) & (expected_db > FAINTEST_DB)
    priors = priors * np.interp(_RATES_HZ, *RATE_PRIOR)
    return sparse.csr_array(expected.reshape(len(expected), -1), dtype=np.float32), blades, priors / priors.sum()
