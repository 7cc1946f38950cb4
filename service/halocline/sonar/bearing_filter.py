"""One Kalman filter over a platform's heading and the bearings of all its tracks, in steps of a second.

The state is [ψ, τ, θ₁, ω₁, θ₂, ω₂, ...]: the heading, the compass's lag, and then each true bearing and its rate.
The sonar measures θ - ψ, and the compass measures ψ - τ dψ/dt. So a compass error moves no track: the tracks all
disagree with it together, and outvote it.
"""

import statistics

import numpy as np

from halocline.arrays import Bools, Floats, Ints, wrap_deg

HEADING, LAG = 0, 1
BEARINGS, RATES = slice(2, None, 2), slice(3, None, 2)

START_RATE_DEG_S = 0.3
"""The deviation of a new track's rate. A faster one is caught up with as a manoeuvre."""
DRIFT_DEG_S2 = 0.015
"""The deviation of a distant source's bearing acceleration."""
DRIFT_COVARIANCE = np.array([[1 / 3, 1 / 2], [1 / 2, 1]])
"""Of bearing and rate, after a second of white acceleration."""
PASS_FACTOR = 1.3
"""A straight pass turns its bearing with an acceleration of up to this times the rate squared, in radians."""
FASTEST_DEG_S = 20.0
MANOEUVRE = 9.0
"""A normalised innovation squared (NIS) above this shows a manoeuvre, and the track's past is trusted less."""
MANOEUVRE_COVARIANCE = np.array([[1, 1 / 4], [1 / 4, 1 / 8]])
"""Of bearing and rate, per square of the surprise: as if the rate had changed a few seconds ago."""
JUMP_DEG = 2.0
JUMP_S = 2.0
"""A surprise beyond so many degrees, and the track's motion in so long, is a jump. That is no change of rate."""
BLIND_S = 15
USUAL_RATE_DEG_S = 0.5
EXCESS_DECAY = 0.1
"""Once the compass has been silent so long, a rate that all tracks share looks like a turn, and may grow without bound.
So each rate then loses this share a second of what it has over the usual."""
YAW_DEG_S = 5.0
"""How far a platform may turn in a second in which its compass is silent."""
UNKNOWN_DEG = 60.0
"""The deviation of a heading that has never been read."""
LAG_SD_S = 0.8
COMPASS_FLOOR_DEG = 0.2
ROUGHNESS_MEMORY_S = 10
JITTER_SHARE = 1 / 4
"""Of the roughness. White jitter alone would make a sixth, and the rest is what the model of the lag leaves."""


class Compass:
    """Its latest readings, and their roughness: the mean square of their second differences."""

    def __init__(self) -> None:
        self.readings_deg: list[float] = []
        """Of up to three seconds running."""
        self.roughness = YAW_DEG_S**2
        self.silent_s = 0
        self._mean = 0.0
        self._seconds = 0

    def read(self, heading_deg: float | None) -> None:
        self.silent_s = self.silent_s + 1 if heading_deg is None else 0
        self.readings_deg = [] if heading_deg is None else [*self.readings_deg[-2:], heading_deg]
        if len(self.readings_deg) == 3:
            first, second, third = self.readings_deg
            latest = wrap_deg(first - 2 * second + third) ** 2
            self._seconds = min(self._seconds + 1, ROUGHNESS_MEMORY_S)
            self._mean += (latest - self._mean) / self._seconds
            self.roughness = max(self._mean, latest)


class BearingFilter:
    """Each second: `predict`, `observe` the tracks, and `observe_compass`. Bearings are addressed by their row."""

    def __init__(self) -> None:
        self._state: Floats = np.zeros(2)
        self._covariance: Floats = np.diag([UNKNOWN_DEG**2, LAG_SD_S**2])
        self._compass = Compass()
        self._age_sd_deg = 0.0
        self._before_deg = 0.0
        self._tracked = False

    @property
    def heading_deg(self) -> float:
        return float(self._state[HEADING] % 360)

    @property
    def bearings_deg(self) -> Floats:
        return self._state[BEARINGS] % 360

    @property
    def rates_deg_s(self) -> Floats:
        return self._state[RATES]

    @property
    def variances(self) -> Floats:
        """Of the true bearings."""
        return self._covariance.diagonal()[BEARINGS]

    @property
    def relative_variances(self) -> Floats:
        """Of the bearings from the bow."""
        with_heading = self._covariance[HEADING]
        return np.asarray(self.variances + with_heading[HEADING] - 2 * with_heading[BEARINGS])

    def predict(self, compass_deg: float | None, age_sd_deg: float = 0.0) -> None:
        """Moves on by a second. The heading turns as far as the compass has, if that gives a new reading."""
        state, covariance = self._state, self._covariance
        state[BEARINGS] += state[RATES]
        covariance[BEARINGS] += covariance[RATES]
        covariance[:, BEARINGS] += covariance[:, RATES]
        turning = np.radians(np.minimum(np.square(state[RATES]), FASTEST_DEG_S**2))
        acceleration = np.square(DRIFT_DEG_S2 + PASS_FACTOR * turning)
        by_track = covariance[2:, 2:].reshape(len(acceleration), 2, len(acceleration), 2)
        np.einsum("titj->tij", by_track)[:] += acceleration[:, None, None] * DRIFT_COVARIANCE

        self._before_deg = float(state[HEADING])
        self._age_sd_deg = age_sd_deg
        self._tracked = False
        self._compass.read(compass_deg)
        if self._compass.silent_s > BLIND_S:
            state[RATES] -= EXCESS_DECAY * (state[RATES] - state[RATES].clip(-USUAL_RATE_DEG_S, USUAL_RATE_DEG_S))
        readings_deg = self._compass.readings_deg
        if len(readings_deg) > 1:
            state[HEADING] += wrap_deg(readings_deg[-1] - readings_deg[-2])
            covariance[HEADING, HEADING] += self._compass.roughness + COMPASS_FLOOR_DEG**2
        else:
            covariance[HEADING, HEADING] += YAW_DEG_S**2

    def turn(self, angle_deg: float) -> None:
        """The frame has shifted, as when a heading first arrives."""
        self._state[HEADING] += angle_deg
        self._state[BEARINGS] += angle_deg

    def add(self, relative_deg: float, variance: float) -> None:
        """Starts a bearing θ = ψ + `relative_deg`, which shares the error of the heading."""
        at = len(self._state)
        self._state = np.append(self._state, [self._state[HEADING] + relative_deg, 0])
        self._covariance = np.pad(self._covariance, (0, 2))
        self._covariance[at] = self._covariance[HEADING]
        self._covariance[:, at] = self._covariance[:, HEADING]
        self._covariance[at, at] += variance
        self._covariance[at + 1, at + 1] = START_RATE_DEG_S**2

    def keep(self, rows: Ints) -> None:
        """Keeps only these bearings, in this order."""
        kept = np.r_[HEADING, LAG, (2 + 2 * rows[:, None] + [0, 1]).ravel()]
        self._state = self._state[kept]
        self._covariance = self._covariance[np.ix_(kept, kept)]

    def doubt_heading(self, errors_deg: Floats) -> None:
        """Takes several tracks' errors. What they have in common is a turn of the platform, and no manoeuvre."""
        if len(errors_deg) > 1:
            self._covariance[HEADING, HEADING] += statistics.median([*errors_deg.tolist(), 0]) ** 2

    def observe(self, row: int, relative_deg: float, variance: float, alone: bool) -> float:
        """Takes a bearing from the bow, and returns its NIS.

        One that may be wrong corrects itself `alone`, and leaves the heading and the others be (a Schmidt update).
        """
        at = 2 + 2 * row
        error_deg = wrap_deg(relative_deg - float(self._state[at] - self._state[HEADING]))
        nis = error_deg**2 / (self.relative_variances[row] + variance)
        if nis > MANOEUVRE:
            manoeuvre_deg = min(abs(error_deg), JUMP_DEG + JUMP_S * abs(self._state[at + 1]))
            self._covariance[at : at + 2, at : at + 2] += manoeuvre_deg**2 * MANOEUVRE_COVARIANCE
            self._covariance[at, at] += error_deg**2 - manoeuvre_deg**2
        measures = np.zeros(len(self._state))
        measures[[HEADING, at]] = -1, 1
        self._correct(measures, error_deg, variance, corrected=slice(at, at + 2) if alone else slice(None))
        self._tracked |= not alone
        return float(nis)

    def observe_compass(self) -> None:
        """Takes this second's reading, if any, now that the tracks have shown how fast the platform turns."""
        if not self._compass.readings_deg:
            return
        measures = np.zeros(len(self._state))
        measures[[HEADING, LAG]] = 1, self._before_deg - self._state[HEADING]
        error_deg = wrap_deg(self._compass.readings_deg[-1] - float(measures @ self._state))
        variance = JITTER_SHARE * self._compass.roughness + COMPASS_FLOOR_DEG**2 + self._age_sd_deg**2
        # The lag shows only against tracks.
        corrected = slice(None) if self._tracked else np.arange(len(measures)) != LAG
        self._correct(measures, error_deg, variance, corrected)

    def _correct(self, measures: Floats, error_deg: float, variance: float, corrected: slice | Bools) -> None:
        """A Kalman update of the `corrected` part of the state, by a measurement Hx with H = `measures`.

        With u = PHᵀ and s = HPHᵀ + R, the covariance becomes P - Kuᵀ - uKᵀ + sKKᵀ, which holds for any gain K.
        """
        shared = self._covariance @ measures
        spread = measures @ shared + variance
        gain = np.zeros(len(measures))
        gain[corrected] = shared[corrected] / spread
        self._state += gain * error_deg
        half = np.outer(gain, shared - spread / 2 * gain)
        self._covariance -= half + half.T
