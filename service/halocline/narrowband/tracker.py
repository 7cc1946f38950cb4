"""Follows each line's frequency and level, and keeps up the likelihood ratio that it is there at all."""

from dataclasses import dataclass

import numpy as np

from halocline.arrays import Bools, Floats, Ints
from halocline.narrowband.detector import PEAK, Candidates, Powers, faintest, log_ratio_terms

MAX_TRACKED = 400
END_SCORE = 5.0
SURE_SCORE = 22.0
"""A line's score is its log likelihood ratio. It ends under the first, and is reported from the second."""
SCORE_PER_SNR = 2.0
SPARE_SCORES = (3.0, 12.0)
"""A score may pass that by so much. A faint line's falls slowly once it stops, and so has little to spare."""
MOST_GAIN = 3.0
"""What one second can add to a score, so that a ping or a call does not count as a steady line."""
STEADY_S = 5
"""A line that is not yet so old may be a ping or a call."""
SURE_SNR = 10.0
"""A louder line is tested as if it had this SNR, so that it outlasts a fade."""
LEAST_SNR = 0.15
LEAST_TREND = -0.5
"""A line with less of either has faded."""
MEMORY_S = 10
TREND_MEMORY_S = 5
HISTORY_S = 30
REACH = np.arange(-16, 17)
"""The bins about its prediction in which a line is looked for."""
NEXT = np.array([[-1], [0], [1]])
"""A bin and its neighbours."""
BESIDE = np.isin(abs(REACH), (3, 4, 5))
MOST_BESIDE = 4.0
"""A line's floor is read so many bins to each side, where a neighbouring line counts for at most this power."""
START_SD = 5e-4
JUMP = 0.03
JUMP_SD = 1e-3
"""As shares of the frequency: the step of a loud line that is new, and the jump that any may make with this chance."""
LEAST_EXPONENT = -50.0
"""Of the chance of a step, which would soon be too small for single precision."""
BIN_VARIANCE = 0.25
"""In Hz². A tone has much of its power in the two nearest bins."""
FAINT_GAINS = (0.15, 0.3)
LOUD_GAINS = (0.7, 1.0)
"""The bounds of the share of its error by which a line's frequency is corrected."""
RATE_KEPT = 0.9
SAME_HZ = 1.8
"""Lines that are closer cannot be told apart under a Hann window."""


@dataclass
class Lines:
    """Every array has a row for each line, the oldest first."""

    hz: Floats
    rate_hz_s: Floats
    step_variance: Floats
    """The mean square of the error in predicting `hz`."""
    excess: Floats
    """The running mean of the power over the noise, in each column of `Powers`."""
    snr: Floats
    """After the array's gain."""
    floor: Floats
    """The running mean of the power beside it. A ship's reflections raise humps there, which are no lines."""
    score: Floats
    trend: Floats
    """The running mean of the score's steps. It is positive while the line is heard."""
    wander_hz: Floats
    """The deviation of the frequency, over its history."""
    age_s: Ints
    history_hz: Floats
    """Shape (lines, HISTORY_S), the newest last. NaN from before the line began."""

    @classmethod
    def none(cls, columns: int = 1) -> "Lines":
        each: Floats = np.zeros(0)
        excess = np.zeros((0, columns), np.float32)
        return cls(each, each, each, excess, each, each, each, each, each, np.zeros(0, int), np.zeros((0, HISTORY_S)))

    def __len__(self) -> int:
        return len(self.hz)

    @property
    def steady(self) -> Bools:
        return np.asarray(self.age_s >= STEADY_S)

    @property
    def sure(self) -> Bools:
        return self.steady & (self.score >= SURE_SCORE) & (self.snr > LEAST_SNR)

    @property
    def heard(self) -> Bools:
        """Lately. The score of one that has stopped takes long to fall."""
        return np.asarray((self.trend > LEAST_TREND) & (self.snr > LEAST_SNR))

    @property
    def sure_rows(self) -> Ints:
        """The strongest first."""
        (rows,) = self.sure.nonzero()
        return rows[(-self.snr[rows]).argsort()]

    @property
    def reach_hz(self) -> Floats:
        """How far to each side a line shows in a running mean: a Hann window's skirt falls by 60 dB a decade."""
        return np.asarray(1 + self.snr ** (1 / 6) + 2 * self.wander_hz)

    @property
    def level_db(self) -> Floats:
        return np.asarray(10 * np.log10(self.snr))

    @property
    def bins(self) -> Ints:
        return np.asarray(np.rint(self.hz), int)

    def __getitem__(self, rows: Ints | Bools) -> "Lines":
        return Lines(*[values[rows] for values in vars(self).values()])

    def __add__(self, other: "Lines") -> "Lines":
        if not other:
            return self
        return Lines(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


def started(candidates: Candidates, powers: Powers) -> Lines:
    bins, columns, scores = candidates
    if not len(bins):
        return Lines.none(len(powers.dimensions))
    dimensions = powers.dimensions[columns]
    least_snr = faintest(dimensions)
    # A faint line's one second says little, so its column starts as the detector found it.
    excess = (powers.at(bins) - 1) / MEMORY_S
    excess[np.arange(len(bins)), columns] += least_snr / dimensions
    around = powers.along(bins + NEXT, columns)
    snr = np.maximum((around[1] - 1) * dimensions, least_snr)
    loud = snr / (snr + SURE_SNR * dimensions)
    hz = bins + loud * _offset_hz(around)
    history_hz = np.full((len(bins), HISTORY_S), np.nan)
    history_hz[:, -1] = hz
    return Lines(
        hz=hz,
        rate_hz_s=np.zeros(len(bins)),
        step_variance=BIN_VARIANCE + np.square(loud**2 * START_SD * hz),
        excess=excess,
        snr=snr,
        floor=np.ones(len(bins)),
        score=scores,
        trend=np.zeros(len(bins)),
        wander_hz=np.zeros(len(bins)),
        age_s=np.ones(len(bins), int),
        history_hz=history_hz,
    )


def advance(lines: Lines, powers: Powers) -> None:
    """Moves each line on by a second, in the column in which it has stood out most so far."""
    rows = np.arange(len(lines))
    columns = (lines.excess * np.sqrt(powers.dimensions)).argmax(axis=1)
    dimensions = powers.dimensions[columns]
    snr = lines.snr.astype(np.float32)
    lines.age_s += 1
    history_s = np.minimum(lines.age_s, HISTORY_S)
    expected_hz = lines.hz + lines.rate_hz_s
    expected_bins = np.rint(expected_hz).astype(int)
    # This and all that is made from it have the shape (REACH, lines).
    window = powers.along(expected_bins + REACH[:, None], columns)

    beside = np.minimum(window[BESIDE], MOST_BESIDE)
    lines.floor += (beside.sum(axis=0) / len(beside) - lines.floor) / history_s

    # The likelihood ratio of the second is Σ prior × L over the bins where the line may now be.
    slope, offset = log_ratio_terms(np.maximum(np.minimum(snr, SURE_SNR), faintest(dimensions)), dimensions)
    slope /= np.maximum(lines.floor, 1)
    posterior = np.exp(np.minimum(slope * window - offset, 2 * MOST_GAIN))
    posterior *= _prior(lines, expected_hz - expected_bins)
    step = np.minimum(np.log(posterior.sum(axis=0)), MOST_GAIN)

    # Loud neighbours have the same ratio, so the line takes the one whose level is nearest its own.
    unlike = np.log((window + 1) / (snr / dimensions + 2))
    peaks = (np.log(posterior) - np.square(unlike) / 2)[2:-2].argmax(axis=0) + 2
    peaks += window[peaks + NEXT, rows].argmax(axis=0) - 1
    around = window[peaks + NEXT, rows]
    error_hz = expected_bins + REACH[peaks] + _offset_hz(around) - expected_hz

    # An alpha-beta filter, whose gain is the share of the errors that noise does not account for.
    noise_sd = np.sqrt(dimensions)
    found = np.minimum(np.exp(step), 1) * (around[1] > 1)
    share = 1 / np.minimum(lines.age_s, MEMORY_S)
    lines.step_variance += share * found * (np.square(error_hz) - lines.step_variance)
    noise_variance = noise_sd / np.maximum(snr, 1) / 2
    gain = 1 - 2 * noise_variance / (lines.step_variance + 1e-6)
    loud = snr > SURE_SNR * noise_sd
    gain = found * np.where(loud, gain.clip(*LOUD_GAINS), gain.clip(*FAINT_GAINS))
    last_bin = len(powers.whitened.energy) - 1
    lines.hz = (expected_hz + gain * error_hz).clip(1, last_bin)
    lines.rate_hz_s = RATE_KEPT * lines.rate_hz_s + np.square(gain) / 3 * error_hz

    # A faint line's level is read where it was expected, since the highest bin nearby is mostly noise.
    latest = powers.at(np.where(loud, lines.bins, expected_bins.clip(0, last_bin))) - 1
    lines.excess += (latest - lines.excess) / MEMORY_S
    heard = np.maximum(latest[rows, columns] * dimensions, latest[:, 0] * powers.dimensions[0] * (snr > SURE_SNR))
    lines.snr = np.maximum(snr + share * (heard - snr), LEAST_SNR / 2)
    lines.score = np.minimum(lines.score + step, SURE_SCORE + (SCORE_PER_SNR * lines.snr).clip(*SPARE_SCORES))
    lines.trend += (step - lines.trend) / TREND_MEMORY_S
    lines.history_hz = np.concatenate([lines.history_hz[:, 1:], lines.hz[:, None]], axis=1)
    lines.wander_hz = _deviation_hz(lines.history_hz, history_s)


def surviving(lines: Lines) -> Ints:
    """The rows of those that go on. Of two that have met, the older does."""
    goes_on = lines.score >= END_SCORE
    by_hz = lines.hz.argsort()
    by_hz = by_hz[goes_on[by_hz]]
    hz = lines.hz[by_hz]
    goes_on[np.maximum(by_hz[:-1], by_hz[1:])[hz[1:] - hz[:-1] < SAME_HZ]] = False
    return goes_on.nonzero()[0]


def taken_bins(lines: Lines, bins: int) -> Ints:
    return np.asarray((lines.bins + PEAK[:, None]).clip(0, bins - 1).ravel())


def _prior(lines: Lines, expected_hz: Floats) -> Floats:
    """The chance that each bin of REACH now holds the line: mostly a step as usual, and else a jump.

    `expected_hz` counts from the middle bin.
    """
    usual = lines.step_variance * np.square(lines.snr / (lines.snr + SURE_SNR)) + BIN_VARIANCE / 2
    jump = usual + 1 + np.square(JUMP_SD * lines.hz)
    apart_hz = np.subtract(REACH[:, None], expected_hz, dtype=np.float32)
    exponents = np.square(apart_hz) * (-0.5 / np.array([[usual], [jump]], np.float32))
    near, far = np.exp(np.maximum(exponents, LEAST_EXPONENT))
    return np.asarray(near * ((1 - JUMP) / near.sum(axis=0)) + far * (JUMP / far.sum(axis=0)))


def _offset_hz(powers: Floats) -> Floats:
    """Of a tone from the middle of three bins under a Hann window: 2 (a₊ - a₋) / (a₋ + 2 a₀ + a₊) in amplitudes."""
    below, middle, above = np.sqrt(powers)
    return np.asarray(2 * (above - below) / (below + 2 * middle + above + 1e-9))


def _deviation_hz(history_hz: Floats, seconds: Ints) -> Floats:
    """Of the so many seconds that are known in each row."""
    moves_hz = history_hz - history_hz[:, -1:]
    moves_hz[np.isnan(moves_hz)] = 0
    return np.asarray(np.sqrt(np.vecdot(moves_hz, moves_hz) / seconds - np.square(moves_hz.sum(axis=1) / seconds)))
