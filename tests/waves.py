"""Waves in noise, by exact delays and without the product's simulator, and a PassiveProcessor to hear them."""

import numpy as np

from halocline.events import Audio, Fault, Platform, Pose
from halocline.passive.processor import PassiveProcessor, TrackSpectra

START = 1_800_000_000
RATE = 8000
GLIDER = ((0.6, 0, 0), (0, 0.35, 0), (-0.6, 0, 0), (0, -0.35, 0))
LINE = tuple((0.2 * i, 0, 0) for i in range(8))
TETRAHEDRON = ((0.173, 0, 0.061), (-0.087, 0.15, 0.061), (-0.087, -0.15, 0.061), (0, 0, -0.184))
"""With edges of 0.3 m."""
NOISE_RMS = 0.01
"""Of the sea at each element. Every SNR is over this."""


def towards(bearing_deg, elevation_deg=0):
    """Forward, starboard and down."""
    bearing, elevation = np.radians([bearing_deg, elevation_deg])
    return np.array([np.cos(bearing) * np.cos(elevation), np.sin(bearing) * np.cos(elevation), -np.sin(elevation)])


def delayed(signal, delays_s, rate=RATE):
    """Shape (samples, delays). What is delayed past the end comes round to the start."""
    hz = np.fft.rfftfreq(len(signal), 1 / rate)
    phases = np.exp(-2j * np.pi * np.outer(hz, delays_s))
    return np.fft.irfft(np.fft.rfft(signal)[:, None] * phases, len(signal), axis=0)


def wave(signal, elements, direction, rate=RATE):
    """The signal at each element, shape (samples, elements). An element nearer the source hears it sooner."""
    return delayed(signal, np.array(elements) @ direction / -1500, rate)


def near_wave(signal, elements, place_m, rate=RATE):
    """A spherical wave from `place_m`, with the signal's own level and time at the origin."""
    range_m = np.linalg.norm(place_m)
    ranges_m = np.linalg.norm(np.subtract(elements, place_m), axis=1)
    return delayed(signal, (ranges_m - range_m) / 1500, rate) * range_m / ranges_m


def hiss(seconds, snr_db, seed, rate=RATE):
    """White noise, to be added to a `sea` as a wave."""
    return NOISE_RMS * 10 ** (snr_db / 20) * np.random.default_rng([seed, 1]).normal(size=seconds * rate)


def tone(seconds, hz, snr_db, rate=RATE):
    """Its SNR is over the sea's noise in 1 Hz."""
    return (
        NOISE_RMS * 10 ** (snr_db / 20) * (4 / rate) ** 0.5 * np.sin(2 * np.pi * hz * np.arange(seconds * rate) / rate)
    )


def sea(seconds, sources, elements=GLIDER, rate=RATE, seed=0):
    """`sources(second)` lists (direction, SNR in dB) of white sources, in the array's own frame."""
    rng = np.random.default_rng(seed)
    sound = rng.normal(size=(seconds, rate, len(elements)))
    for second in range(seconds):
        for direction, snr_db in sources(second):
            sound[second] += wave(rng.normal(size=rate) * 10 ** (snr_db / 20), elements, direction, rate)
    return (NOISE_RMS * sound.reshape(-1, len(elements))).astype(np.float32)


def steady(*sources):
    return lambda second: [(towards(bearing_deg), snr_db) for bearing_deg, snr_db in sources]


def audio(samples, at=0.0, rate=RATE):
    return Audio(time=START + at, platform="a", rate_hz=rate, samples=samples.astype(np.float32))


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


def noises(heard, kind):
    return [noise for noise in heard.scan.noise if noise.kind == kind]
