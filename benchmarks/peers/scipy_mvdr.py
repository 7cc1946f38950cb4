"""A plain SciPy MVDR scan of a mission folder: 300 to 3,600 Hz, each degree, each second. It does nothing else."""

import sys
import tomllib
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

folder = Path(sys.argv[1])
elements_m = np.array(tomllib.loads((folder / "mission.toml").read_text())["platform"][0]["elements_m"])
angles = np.radians(np.arange(360))
delays_s = elements_m[:, :2] @ np.stack([np.cos(angles), np.sin(angles)]) / 1500
steering = None
for path in sorted((folder / "audio").iterdir()):
    rate_hz = soundfile.info(path).samplerate
    for second in soundfile.blocks(path, rate_hz):
        hz, _, frames = signal.stft(second.T, rate_hz, nperseg=256)
        band = (hz >= 300) & (hz <= 3600)
        if steering is None:
            steering = np.exp(2j * np.pi * hz[band, None, None] * delays_s)
        frames = frames[:, band].swapaxes(0, 1)
        covariance = frames @ frames.conj().swapaxes(1, 2)
        covariance += 1e-3 * np.trace(covariance, axis1=1, axis2=2)[:, None, None] * np.eye(len(elements_m))
        power = (1 / (steering.conj() * (np.linalg.inv(covariance) @ steering)).sum(axis=1).real).sum(axis=0)
print(power.argmax())
