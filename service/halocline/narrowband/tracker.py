"""Follows each line's frequency and level, and keeps up the likelihood ratio that it is there at all."""

from dataclasses import dataclass

import numpy as np

from halocline.arrays import Bools, Floats, Ints
from halocline.narrowband.detector import Candidates, Powers, faintest, log_ratio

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
BESIDE = (3, 4, 5)
MOST_BESIDE = 4.0
"""A line's floor is read so many bins to each side, where a neighbouring line counts for at most this power."""
START_SD = 5e-4
JUMP = 0.03
JUMP_SD = 1e-3
"""As shares of the frequency: the step of a loud line that is new, and the jump that any may make with this chance."""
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
    age_s: Ints
    history_hz: Floats
    """Shape (lines, HISTORY_S), the newest last. NaN from before the line began."""

    @classmethod
    def none(cls, columns: int = 1) -> "Lines":
        each: Floats = np.zeros(0)
        return cls(
            each, each, each, np.zeros((0, columns)), each, each, each, each, np.zeros(0, int), np.zeros((0, HISTORY_S))
        )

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
        rows = np.flatnonzero(self.sure)
        return rows[np.argsort(-self.snr[rows])]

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

    @property
    def wander_hz(self) -> Floats:
        """The deviation of the frequency, over its history."""
        known = np.isfinite(self.history_hz)
        return np.asarray(np.where(known, self.history_hz, 0).std(axis=1, where=known))

    def __getitem__(self, rows: Ints | Bools) -> "Lines":
        return Lines(*(values[rows] for values in vars(self).values()))

    def __add__(self, other: "Lines") -> "Lines":
        return Lines(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


def started(candidates: Candidates, powers: Powers) -> Lines:
    bins, columns, scores = candidates
    dimensions = powers.dimensions
    # A faint line's one second says little, so its column starts as the detector found it.
    excess = (powers.at(bins) - 1) / MEMORY_S
    excess[np.arange(len(bins)), columns] += (faintest(dimensions) / dimensions)[columns]
    around = powers.along(bins[:, None] + np.array([-1, 0, 1]), columns)
    snr = np.maximum((around[:, 1] - 1) * dimensions[columns], faintest(dimensions[columns]))
    loud = snr / (snr + SURE_SNR * dimensions[columns])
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
        age_s=np.ones(len(bins), int),
        history_hz=history_hz,
    )


def advance(lines: Lines, powers: Powers) -> None:
    """Moves each line on by a second, in the column in which it has stood out most so far."""
    rows = np.arange(len(lines))
    columns = (lines.excess * np.sqrt(powers.dimensions)).argmax(axis=1)
    dimensions = powers.dimensions[columns]
    expected_hz = lines.hz + lines.rate_hz_s
    bins = np.rint(expected_hz).astype(int)[:, None] + REACH
    window = powers.along(bins, columns)

    beside = np.minimum(window[:, np.isin(abs(REACH), BESIDE)], MOST_BESIDE).mean(axis=1)
    lines.floor += (beside - lines.floor) / np.minimum(lines.age_s + 1, HISTORY_S)
    over_floor = window / np.maximum(lines.floor, 1)[:, None]

    # The likelihood ratio of the second is Σ prior × L over the bins where the line may now be.
    tested = np.clip(lines.snr, faintest(dimensions), np.maximum(SURE_SNR, faintest(dimensions)))
    ratios = np.exp(np.minimum(log_ratio(over_floor, tested[:, None], dimensions[:, None]), 2 * MOST_GAIN))
    posterior = _prior(lines, bins - expected_hz[:, None]) * ratios
    step = np.minimum(np.log(posterior.sum(axis=1) + 1e-30), MOST_GAIN)

    # Loud neighbours have the same ratio, so the line takes the one whose level is nearest its own.
    unlike = np.log((window + 1) / (lines.snr / dimensions + 2)[:, None])
    peaks = (posterior * np.exp(-np.square(unlike) / 2))[:, 2:-2].argmax(axis=1) + 2
    peaks += window[rows[:, None], peaks[:, None] + [-1, 0, 1]].argmax(axis=1) - 1
    around = window[rows[:, None], peaks[:, None] + [-1, 0, 1]]
    error_hz = bins[rows, peaks] + _offset_hz(around) - expected_hz

    # An alpha-beta filter, whose gain is the share of the errors that noise does not account for.
    noise_variance = np.sqrt(dimensions) / np.maximum(lines.snr, 1) / 2
    found = np.minimum(np.exp(step), 1) * (around[:, 1] > 1)
    share = 1 / np.minimum(lines.age_s + 1, MEMORY_S)
    lines.step_variance += share * found * (np.square(error_hz) - lines.step_variance)
    gain = 1 - 2 * noise_variance / (lines.step_variance + 1e-6)
    loud = lines.snr > SURE_SNR * np.sqrt(dimensions)
    gain = found * np.where(loud, gain.clip(*LOUD_GAINS), gain.clip(*FAINT_GAINS))
    last_bin = len(powers.whitened.energy) - 1
    lines.hz = (expected_hz + gain * error_hz).clip(1, last_bin)
    lines.rate_hz_s = RATE_KEPT * lines.rate_hz_s + np.square(gain) / 3 * error_hz

    # A faint line's level is read where it was expected, since the highest bin nearby is mostly noise.
    latest = powers.at(np.where(loud, lines.bins, np.rint(expected_hz).astype(int).clip(0, last_bin))) - 1
    lines.excess += (latest - lines.excess) / MEMORY_S
    heard = np.maximum(latest[rows, columns] * dimensions, latest[:, 0] * powers.dimensions[0] * (lines.snr > SURE_SNR))
    lines.snr += share * (heard - lines.snr)
    lines.snr = lines.snr.clip(LEAST_SNR / 2)
    lines.score = np.minimum(lines.score + step, SURE_SCORE + (SCORE_PER_SNR * lines.snr).clip(*SPARE_SCORES))
    lines.trend += (step - lines.trend) / TREND_MEMORY_S
    lines.age_s += 1
    lines.history_hz = np.column_stack([lines.history_hz[:, 1:], lines.hz])


def surviving(lines: Lines) -> Ints:
    """The rows of those that go on. Of two that have met, the older does."""
    rows = np.flatnonzero(lines.score >= END_SCORE)
    by_hz = rows[np.argsort(lines.hz[rows])]
    met = np.diff(lines.hz[by_hz]) < SAME_HZ
    return np.setdiff1d(rows, np.maximum(by_hz[:-1], by_hz[1:])[met])


def taken_bins(lines: Lines, bins: int) -> Ints:
    return np.asarray((lines.bins[:, None] + np.arange(-2, 3)).clip(0, bins - 1).ravel())


def _prior(lines: Lines, apart_hz: Floats) -> Floats:
    """The chance that each bin now holds the line: mostly a step as usual, and else a jump."""
    usual = lines.step_variance * (lines.snr / (lines.snr + SURE_SNR)) ** 2 + BIN_VARIANCE / 2
    jump = usual + 1 + np.square(JUMP_SD * lines.hz)
    near, far = (np.exp(np.square(apart_hz) / (-2 * variance[:, None])) for variance in (usual, jump))
    return np.asarray((1 - JUMP) * near / near.sum(axis=1, keepdims=True) + JUMP * far / far.sum(axis=1, keepdims=True))


def _offset_hz(powers: Floats) -> Floats:
    """Of a tone from the middle of three bins under a Hann window: 2 (a₊ - a₋) / (a₋ + 2 a₀ + a₊) in amplitudes."""
    below, middle, above = np.sqrt(powers).T
    return np.asarray(2 * (above - below) / (below + 2 * middle + above + 1e-9))
