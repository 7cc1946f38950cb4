# /// script
# dependencies = ["arlpy"]
# ///
"""arlpy's broadband Capon scan of each second in a case. It pins NumPy below 2, so it runs apart."""

import json
import sys
import time

import numpy as np
from arlpy import bf

case = np.load(sys.argv[1])
rate_hz, (low_hz, high_hz, width_hz) = int(case["rate_hz"]), case["band"]
angles = np.stack([np.radians(case["grid_deg"]), np.zeros(len(case["grid_deg"]))], axis=1)
delays = bf.steering_plane_wave(case["elements_m"], 1500, angles)
began = time.process_time()
for second in case["sound"]:
    power = bf.broadband(second, rate_hz, round(rate_hz / width_hz), delays, 0, low_hz, high_hz, beamformer=bf.capon)
spent_s = (time.process_time() - began) / len(case["sound"])
print(json.dumps({"seconds": spent_s, "peak_deg": float(case["grid_deg"][power.sum(axis=1).argmax()])}))
