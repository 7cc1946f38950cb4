"""One Kalman filter over a platform's heading and the bearings of all its tracks, in steps of a second.

The state is [ψ, θ₁, ω₁, θ₂, ω₂, ...]: the heading, then each true bearing and its rate. The sonar measures θ - ψ and
the compass measures ψ. So a compass error moves no track: the tracks all disagree with it together, and outvote it.
"""

import numpy as np

from halocline.arrays import Floats, Ints, wrap_deg

START_RATE_DEG_S = 0.4
"""The deviation of a new track's rate. A faster one is caught up with as a manoeuvre."""
DRIFT_DEG_S2 = 0.015
"""The deviation of a distant source's bearing acceleration."""
PASS_FACTOR = 1.3
"""A straight pass turns its bearing with an acceleration of up to this times the rate squared, in radians."""
FASTEST_DEG_S = 20.0
MANOEUVRE = 9.0
"""A normalised innovation squared (NIS) above this shows a manoeuvre, and the track's past is trusted less."""
YAW_DEG_S = 3.0
"""How far a platform turns in a second in which its compass is silent."""
UNKNOWN_DEG = 60.0
"""The deviation of a heading that is left wholly to the compass."""
LAG_S = 0.7
"""The usual lag of a compass, which makes a turning platform's heading uncertain."""
COMPASS_FLOOR_DEG = 0.2
COMPASS_MEMORY_S = 10


class CompassError:
    """The variance of a compass from one second to the next, judged by how rough its readings are."""

    def __init__(self) -> None:
        self._readings_deg: list[float] = []
        self._seconds = 0
        self._variance = 0.0

    def next(self, heading_deg: float | None) -> float:
        """Takes each second's reading, or None."""
        self._readings_deg = [] if heading_deg is None else [*self._readings_deg[-2:], heading_deg]
        if len(self._readings_deg) == 3:
            before, latest = wrap_deg(np.diff(self._readings_deg)).tolist()
            # White jitter of variance s² gives second differences of variance 6 s².
            variance = (latest - before) ** 2 / 6 + (LAG_S * latest) ** 2
            self._seconds = min(self._seconds + 1, COMPASS_MEMORY_S)
            self._variance += (variance - self._variance) / self._seconds
        return COMPASS_FLOOR_DEG**2 + (self._variance if self._seconds else (LAG_S * YAW_DEG_S) ** 2)


class BearingFilter:
    """Bearings are addressed by their row: 0 is the first that was added and is still kept."""

    def __init__(self) -> None:
        self._state: Floats = np.zeros(1)
        self._covariance: Floats = np.array([[UNKNOWN_DEG**2]])
        self._compass = CompassError()
        self._compass_spoke = True

    @property
    def heading_deg(self) -> float:
        return float(self._state[0] % 360)

    @property
    def bearings_deg(self) -> Floats:
        return self._state[1::2] % 360

    @property
    def rates_deg_s(self) -> Floats:
        return self._state[2::2]

    @property
    def variances(self) -> Floats:
        """Of the true bearings."""
        return self._covariance.diagonal()[1::2]

    @property
    def relative_variances(self) -> Floats:
        """Of the bearings from the bow."""
        return np.asarray(self.variances + self._covariance[0, 0] - 2 * self._covariance[0, 1::2])

    def predict(self, compass_deg: float | None, age_sd_deg: float = 0.0) -> None:
        """Moves on by a second, and takes the compass's reading if it has not had it yet."""
        state, covariance = self._state, self._covariance
        state[1::2] += state[2::2]
        covariance[1::2] += covariance[2::2]
        covariance[:, 1::2] += covariance[:, 2::2]
        turning = np.radians(np.minimum(np.square(state[2::2]), FASTEST_DEG_S**2))
        acceleration = np.square(DRIFT_DEG_S2 + PASS_FACTOR * turning)
        covariance[1:, 1:] += np.kron(np.diag(acceleration), [[1 / 3, 1 / 2], [1 / 2, 1]])

        speaks = compass_deg is not None
        covariance[0, 0] += (UNKNOWN_DEG if speaks and self._compass_spoke else YAW_DEG_S) ** 2
        self._compass_spoke = speaks
        variance = self._compass.next(compass_deg) + age_sd_deg**2
        if compass_deg is not None:
            spread = covariance[0, 0] + variance
            self._correct(covariance[0].copy(), spread, wrap_deg(compass_deg - state[0]), covariance[0] / spread)

    def turn(self, angle_deg: float) -> None:
        """The frame has shifted, as when a heading first arrives."""
        self._state[0] += angle_deg
        self._state[1::2] += angle_deg

    def add(self, relative_deg: float, variance: float) -> None:
        """Starts a bearing θ = ψ + `relative_deg`, which shares the error of the heading."""
        size = len(self._state)
        self._state = np.append(self._state, [self._state[0] + relative_deg, 0])
        self._covariance = np.pad(self._covariance, (0, 2))
        self._covariance[size] = self._covariance[0]
        self._covariance[:, size] = self._covariance[:, 0]
        self._covariance[size, size] += variance
        self._covariance[size + 1, size + 1] = START_RATE_DEG_S**2

    def keep(self, rows: Ints) -> None:
        """Keeps only these bearings, in this order."""
        kept = np.r_[0, (1 + 2 * rows[:, None] + [0, 1]).ravel()]
        self._state = self._state[kept]
        self._covariance = self._covariance[np.ix_(kept, kept)]

    def observe(self, row: int, relative_deg: float, variance: float, alone: bool) -> float:
        """Takes a bearing from the bow, and returns its NIS.

        One that may be wrong corrects itself `alone`, and leaves the heading and the others be (a Schmidt update).
        """
        at, covariance = 1 + 2 * row, self._covariance
        error_deg = wrap_deg(relative_deg - float(self._state[at] - self._state[0]))
        nis = error_deg**2 / (self.relative_variances[row] + variance)
        if nis > MANOEUVRE:
            covariance[at : at + 2, at : at + 2] += error_deg**2 * np.array([[1, 1 / 4], [1 / 4, 1 / 8]])
        shared = covariance[at] - covariance[0]
        spread = shared[at] - shared[0] + variance
        gain = shared / spread
        if alone:
            gain[:at] = gain[at + 2 :] = 0
        self._correct(shared, spread, error_deg, gain)
        return float(nis)

    def _correct(self, shared: Floats, spread: float, error_deg: float, gain: Floats) -> None:
        """With u = PHᵀ and s = HPHᵀ + R, the covariance becomes P - Kuᵀ - uKᵀ + sKKᵀ, which holds for any gain K."""
        self._state += gain * error_deg
        half = np.outer(gain, shared - spread / 2 * gain)
        self._covariance -= half + half.T
