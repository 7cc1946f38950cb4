# /// script
# dependencies = ["stonesoup"]
# ///
"""Stone Soup's bearings-only filters. Each track is rows of time, north, east and bearing, padded with NaN.

Each filter starts at 2 km on the first bearing, and is run with several bearing errors so that the best can be shown.
"""

import json
import sys
import time
from datetime import UTC, datetime

import numpy as np
from stonesoup.models.measurement.nonlinear import Cartesian2DToBearing
from stonesoup.models.transition.linear import CombinedLinearGaussianTransitionModel, ConstantVelocity
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.predictor.particle import ParticlePredictor
from stonesoup.resampler.particle import ESSResampler
from stonesoup.types.angle import Bearing
from stonesoup.types.detection import Detection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.state import GaussianState, ParticleState, StateVectors
from stonesoup.updater.kalman import ExtendedKalmanUpdater, UnscentedKalmanUpdater
from stonesoup.updater.particle import ParticleUpdater

FIRST_RANGE_M = 2000.0
RANGE_SD_M = 800.0
SPEED_SD_M_S = 4.5
PARTICLES = 3000
ERRORS_DEG = (1.5, 3.0, 6.0)
np.random.seed(0)  # noqa: NPY002 (Stone Soup draws from the global generator)


def moving(noise):
    return CombinedLinearGaussianTransitionModel([ConstantVelocity(noise)] * 2)


def start(row, sd_rad, particles):
    seconds, north_m, east_m, bearing_rad = row
    axes = np.array([[np.cos(bearing_rad), -np.sin(bearing_rad)], [np.sin(bearing_rad), np.cos(bearing_rad)]])
    covariance = np.eye(4) * SPEED_SD_M_S**2
    covariance[::2, ::2] = axes @ np.diag([RANGE_SD_M, FIRST_RANGE_M * sd_rad]) ** 2 @ axes.T
    mean = np.zeros(4)
    mean[::2] = [north_m, east_m] + FIRST_RANGE_M * axes[:, 0]
    now = datetime.fromtimestamp(seconds, UTC)
    if not particles:
        return GaussianState(mean, covariance, now)
    drawn = np.random.default_rng(0).multivariate_normal(mean, covariance, PARTICLES)
    return ParticleState(StateVectors(drawn.T), log_weight=np.full(PARTICLES, -np.log(PARTICLES)), timestamp=now)


def last_range(track, predictor, updater, sd_rad):
    """The range and its deviation."""
    first, *rows = track[~np.isnan(track[:, 0])]
    state = start(first, sd_rad, isinstance(predictor, ParticlePredictor))
    for seconds, north_m, east_m, bearing_rad in rows:
        now = datetime.fromtimestamp(seconds, UTC)
        own = np.array([[north_m], [east_m]])
        sensor = Cartesian2DToBearing(4, (0, 2), noise_covar=np.array([[sd_rad**2]]), translation_offset=own)
        detection = Detection([[Bearing(bearing_rad)]], now, measurement_model=sensor)
        state = updater.update(SingleHypothesis(predictor.predict(state, timestamp=now), detection))
    offset_m = np.asarray(state.mean[::2] - own, float).ravel()
    towards = offset_m / np.hypot(*offset_m)
    return np.hypot(*offset_m), np.sqrt(towards @ np.asarray(state.covar, float)[::2, ::2] @ towards)


FILTERS = {
    "extended Kalman": (KalmanPredictor(moving(1e-5)), ExtendedKalmanUpdater(None)),
    "unscented Kalman": (KalmanPredictor(moving(1e-5)), UnscentedKalmanUpdater(None)),
    "particle": (ParticlePredictor(moving(1e-3)), ParticleUpdater(None, resampler=ESSResampler())),
}
tracks = np.load(sys.argv[1])["tracks"]
results = []
for name, (predictor, updater) in FILTERS.items():
    for sd_deg in ERRORS_DEG:
        began = time.process_time()
        ranges_m = [last_range(track, predictor, updater, np.radians(sd_deg)) for track in tracks]
        results.append({"name": name, "sd_deg": sd_deg, "seconds": time.process_time() - began, "ranges_m": ranges_m})
print(json.dumps(results))
