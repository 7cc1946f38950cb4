# /// script
# dependencies = ["stonesoup"]
# ///
"""Stone Soup's Kalman filter with global nearest neighbour, on the scans of a case. Its tracks are started for it."""

import json
import sys
import time
from datetime import UTC, datetime

import numpy as np
from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition.linear import ConstantVelocity
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.types.detection import Detection
from stonesoup.types.state import GaussianState
from stonesoup.types.track import Track
from stonesoup.updater.kalman import KalmanUpdater

first, *scans = np.load(sys.argv[1])["scans"]
sensor = LinearGaussian(ndim_state=2, mapping=(0,), noise_covar=np.array([[0.3]]))
updater = KalmanUpdater(sensor)
hypothesiser = DistanceHypothesiser(KalmanPredictor(ConstantVelocity(2e-4)), updater, Mahalanobis(), missed_distance=4)
associator = GNNWith2DAssignment(hypothesiser)
start = datetime.fromtimestamp(0, UTC)
tracks = {Track([GaussianState([[bearing], [0]], np.diag([0.3, 0.1]), start)]) for bearing in first}

began = time.process_time()
for second, scan in enumerate(scans, 1):
    now = datetime.fromtimestamp(second, UTC)
    detections = {Detection([[bearing]], now, measurement_model=sensor) for bearing in scan}
    for track, hypothesis in associator.associate(tracks, detections, now).items():
        track.append(updater.update(hypothesis) if hypothesis else hypothesis.prediction)
spent_s = (time.process_time() - began) / len(scans)
print(json.dumps({"seconds": spent_s, "bearings_deg": sorted(float(track.state_vector[0, 0]) for track in tracks)}))
