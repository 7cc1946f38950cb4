import numpy as np
import pytest
from scipy import signal

from halocline.simulator.motion import Oscillation, Route
from halocline.simulator.propagation import Water
from halocline.simulator.scene import Carrier, Recording, Target
from simulator.sounds import HISS, heard, lag_s, over_db

VERTICAL_PAIR = Carrier(route=Route(depth_m=50), elements_m=((0, 0, -0.5), (0, 0, 0.5)))
WATER = Water(depth_m=100, bottom_speed_m_s=1800, bounces=1)
WHITE = np.random.default_rng(0).standard_normal(8000 * 12)


def impulse_response(sound):
    """From WHITE to each channel, on a grid of a microsecond."""
    sent = WHITE[: len(sound)]
    hz, cross = signal.csd(sent[:, None], sound, 8000, nperseg=8000, axis=0)
    cross[(hz < 300) | (hz > 3200)] = 0
    return abs(np.fft.ifft(cross, 1_000_000, axis=0))


def test_each_path_has_the_delay_and_elevation_of_its_image():
    target = Target(voice=Recording(WHITE, 8000, multipath=True), route=Route(place=400, depth_m=20), snr_db=40)
    upper, lower = impulse_response(heard(target, carrier=VERTICAL_PAIR, water=WATER, path_directions=True)).T
    for image_m in (20, -20, 180, 220):  # direct, surface, bottom, and surface then bottom
        for envelope, depth_m in ((upper, 49.5), (lower, 50.5)):
            expected_us = round(1e6 * np.hypot(400, image_m - depth_m) / 1500)
            near = envelope[expected_us - 500 : expected_us + 500]
            assert near.argmax() - 500 == pytest.approx(0, abs=15)
            assert near.max() > 0.2 * envelope.max()


def test_a_recording_takes_only_the_direct_path_unless_asked():
    target = Target(voice=Recording(WHITE, 8000), route=Route(place=400, depth_m=20), snr_db=40)
    upper, _ = impulse_response(heard(target, carrier=VERTICAL_PAIR, water=WATER, path_directions=True)).T
    assert upper[round(1e6 * np.hypot(400, 69.5) / 1500)] < 0.05 * upper.max()


def test_paths_with_their_own_directions_keep_the_snr():
    target = Target(voice=HISS, route=Route(place=1000, depth_m=6), snr_db=6)
    noise = heard(seconds=20)[:, 0]
    own = heard(target, seconds=20, water=WATER, path_directions=True)[:, 0] - noise
    hz, (power, noise_power) = signal.welch(np.array([own, noise]), 8000, nperseg=2000)
    assert 10 * np.log10(np.median((power / noise_power)[(hz > 300) & (hz < 3000)])) == pytest.approx(6, abs=1)


def test_the_sound_turns_with_the_yaw_within_each_second():
    carrier = Carrier(route=Route(depth_m=5), elements_m=((0, 0.5, 0), (0, -0.5, 0)), yaw=(Oscillation(12, 8),))
    sound = heard(Target(voice=HISS, route=Route(place=2000), snr_db=40), seconds=4, carrier=carrier)
    tenths = sound.reshape(40, 800, 2)
    bearing_deg = np.degrees(np.arcsin([1500 * lag_s(*tenth.T, segment=200) for tenth in tenths]))
    assert bearing_deg == pytest.approx(-12 * np.sin(2 * np.pi * (np.arange(40) + 0.5) / 80), abs=0.3)


def test_a_target_fades_and_returns():
    target = Target(voice=HISS, route=Route(place=900), snr_db=10, silences_s=((4, 7),), fade_s=1)
    own = (heard(target, seconds=10) - heard(seconds=10)).reshape(10, -1)
    assert own[5].std() < 1e-3 * own[1].std()
    assert over_db(own[9], own[1]) == pytest.approx(0, abs=1)
