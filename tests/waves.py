"""Plane waves in noise, by exact delays and without the product's simulator, and a PassiveProcessor to hear them."""

import numpy as np

from halocline.events import Audio, Fault, Platform, Pose
from halocline.passive.processor import PassiveProcessor, TrackSpectra

START = 1_800_000_000
RATE = 8000
GLIDER = ((0.6, 0, 0), (0, 0.35, 0), (-0.6, 0, 0), (0, -0.35, 0))
LINE = tuple((0.2 * i, 0, 0) for i in range(8))


def towards(bearing_deg):
    return np.array([np.cos(np.radians(bearing_deg)), np.sin(np.radians(bearing_deg)), 0])


def wave(signal, elements, direction, rate=RATE):
    """The signal at each element, shape (samples, elements). An element nearer the source hears it sooner."""
    lead_s = np.array(elements) @ direction / 1500
    hz = np.fft.rfftfreq(len(signal), 1 / rate)
    return np.fft.irfft(np.fft.rfft(signal)[:, None] * np.exp(2j * np.pi * np.outer(hz, lead_s)), len(signal), axis=0)


def sea(seconds, sources, elements=GLIDER, rate=RATE, seed=0):
    """`sources(second)` lists (direction, SNR in dB) of white sources, in the array's own frame."""
    rng = np.random.default_rng(seed)
    sound = rng.normal(size=(seconds, rate, len(elements)))
    for second in range(seconds):
        for direction, snr_db in sources(second):
            sound[second] += wave(rng.normal(size=rate) * 10 ** (snr_db / 20), elements, direction, rate)
    return (0.01 * sound.reshape(-1, len(elements))).astype(np.float32)


def steady(*sources):
    return lambda second: [(towards(bearing_deg), snr_db) for bearing_deg, snr_db in sources]


def audio(samples, at=0.0, rate=RATE):
    return Audio(time=START + at, platform="a", rate_hz=rate, samples=samples)


def pose(at=0.0, **known):
    return Pose(time=START + at, platform="a", **known)


NORTH = (pose(heading_deg=0, lat=50, lon=0, moored=True),)


def listen(sounds, elements=GLIDER, poses=NORTH, display=False, **platform):
    """What is heard each second, and the faults."""
    processor = PassiveProcessor(Platform(time=START, platform="a", elements_m=elements, **platform))
    for one in poses:
        processor.navigation.add(one)
    said = [item for sound in sounds for item in processor.process(sound, display)]
    return [item for item in said if isinstance(item, TrackSpectra)], [item for item in said if isinstance(item, Fault)]


def bearings(heard):
    return sorted(o.bearing_deg for o in heard.scan.observations if o.bearing_deg is not None)


def tracks(all_heard):
    return {o.track for heard in all_heard for o in heard.scan.observations if o.bearing_deg is not None}
