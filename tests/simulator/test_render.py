from dataclasses import replace

import numpy as np
import pytest
from scipy import signal
from scipy.spatial.transform import Rotation

from halocline.simulator import sources
from halocline.simulator.hydrophones import in_hull_frame
from halocline.simulator.motion import Route, passing, polar
from halocline.simulator.propagation import Water
from halocline.simulator.scenario_builder import CROSS, ring
from halocline.simulator.scene import Carrier, Recording, Target
from simulator.sounds import CALM, HISS, heard, lag_s


def tone(hz):
    return Recording(np.sin(2 * np.pi * hz * np.arange(8000 * 30) / 8000), 8000)


@pytest.mark.parametrize("rate_hz", [8000, 11_025])
def test_a_wave_crosses_a_pitched_array_as_its_geometry_says(rate_hz):
    glide = Route(course_deg=300, speed_m_s=0.4, depth_m=100, undulation_m=60)
    carrier = Carrier(route=glide, elements_m=(*CROSS, (0, 0, 0.5)), rate_hz=rate_hz)
    target = Target(voice=HISS, route=Route(place=polar(800, 345)), snr_db=25)
    sound = heard(target, seconds=3, carrier=carrier)
    towards = np.array([800 * np.cos(np.radians(345)), 800 * np.sin(np.radians(345)), -95])
    elements = Rotation.from_euler("ZYX", [300, -25, 0], degrees=True).apply(carrier.elements_m)
    expected_s = (elements[0] - elements) @ towards / np.linalg.norm(towards) / 1500
    assert [lag_s(sound[:, 0], channel, rate_hz) for channel in sound.T] == pytest.approx(expected_s, abs=4e-6)


def test_a_rolled_hull_sees_a_level_target_above_its_starboard_wing():
    carrier = Carrier(route=Route(depth_m=5), roll_deg=10)
    now = np.array([37 / 4])
    expected = Rotation.from_euler("X", 10, degrees=True).inv().apply([0, 1, 0])
    assert in_hull_frame(carrier, np.array([1000j]), np.zeros(1), now)[0] == pytest.approx(expected)


def test_noise_is_diffuse():
    sound = heard(seconds=30, carrier=Carrier(elements_m=((0, 0, 0), (0.7, 0, 0))))
    hz, cross = signal.csd(*sound.T, 8000, nperseg=256)
    _, power = signal.welch(sound[:, 0], 8000, nperseg=256)
    assert (cross.real / power)[4:] == pytest.approx(np.sinc(2 * hz[4:] * 0.7 / 1500), abs=0.08)


@pytest.mark.parametrize(("family", "snr_db"), [("merchant", 5), ("auv", 0), ("small-craft", 15)])
def test_a_target_has_the_snr_that_was_asked_for(family, snr_db):
    voice = sources.draw(family, np.random.default_rng(1))
    noise = heard(seconds=20)[:, 0]
    own = heard(Target(voice=voice, route=Route(place=2000, depth_m=8), snr_db=snr_db), seconds=20)[:, 0] - noise
    hz, (own_power, noise_power) = signal.welch(np.array([own, noise]), 8000, nperseg=2000)
    band = (hz >= 300) & (hz <= 3000)
    assert 10 * np.log10(np.median((own_power / noise_power)[band])) == pytest.approx(snr_db, abs=1)


def test_a_passing_tone_falls_in_pitch_and_is_loudest_when_closest():
    route = passing(100, 12, 15j, depth_m=30)
    sound = heard(Target(voice=tone(2000), route=route, snr_db=20), seconds=24)[:, 0].reshape(24, 8000)
    peaks_hz = abs(np.fft.rfft(sound * np.hanning(8000)))[:, 1000:].argmax(axis=1) + 1000
    along_m = 15 * (np.arange(24) + 0.5 - 12)
    range_m = np.hypot(100, along_m)
    assert peaks_hz == pytest.approx(2000 * (1 - 15 * along_m / range_m / 1500), abs=1)
    at_one_metre = (sound.std(axis=1) * range_m)[1:]  # the first second holds the loop's splice
    assert at_one_metre / at_one_metre.mean() == pytest.approx(1, abs=0.01)


def test_lloyds_mirror_puts_its_null_where_theory_does():
    target = Target(voice=HISS, route=Route(place=1000, depth_m=6), snr_db=40)
    mirror = Water(depth_m=5000, surface_reflection=1, bounces=0)
    hz, power = signal.welch(heard(target, water=mirror, carrier=Carrier(route=Route(depth_m=60)))[:, 0], 8000)
    band = (hz > 500) & (hz < 3500)
    assert hz[band][power[band].argmin()] == pytest.approx(1500 * 1000 / (2 * 6 * 60), abs=35)


def test_frames_and_blocks_leave_no_seam():
    carrier = Carrier(elements_m=ring(4, 1.0))
    sound = heard(Target(voice=tone(1000), route=Route(place=500j), snr_db=0), carrier=carrier)
    quiet = heard(carrier=carrier)
    envelope = abs(signal.hilbert((sound - quiet)[16_000:, 1]))[800:-800]
    assert np.ptp(envelope) < 0.01 * envelope.mean()


def test_a_target_sounds_only_between_its_times():
    target = Target(voice=HISS, route=Route(place=900), snr_db=10, from_s=3, until_s=9)
    own = (heard(target, seconds=12) - heard(seconds=12)).reshape(12, -1).std(axis=1)
    assert own[[0, 1, 10, 11]].max() < 1e-4 * own[5]


def test_hum_is_alike_on_every_channel_at_mains_frequencies():
    carrier = Carrier(elements_m=CROSS)
    hum = heard(carrier=carrier, noise=replace(CALM, hum_db=25))
    hz, coherence = signal.coherence(hum[:, 0], hum[:, 2], 8000, nperseg=8000)
    _, power = signal.welch(hum[:, 0], 8000, nperseg=8000)
    line = (power / signal.medfilt(power, 21))[20:].argmax() + 20
    assert hz[line] % 50 == 0 or hz[line] % 60 == 0
    assert coherence[line] > 0.95
