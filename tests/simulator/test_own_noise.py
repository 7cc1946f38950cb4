from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from halocline.simulator.hardware import Machine
from halocline.simulator.motion import Oscillation, Route
from halocline.simulator.scene import Carrier
from halocline.simulator.synthesis import Lines
from simulator.sounds import HISS, correlation, heard, lag_s, over_db

ELEMENTS = ((0, 0, 0), (0.6, 0, 0), (-0.6, 0, 0), (0, 0.5, 0))
THRUSTER = Machine(source=HISS, position_m=(-1.2, 0, 0), snr_db=30)
DEEP = Route(depth_m=2000)


def running(machine, seconds=8, route=DEEP, elements_m=ELEMENTS, **parts):
    return heard(seconds=seconds, carrier=Carrier(route=route, elements_m=elements_m, machines=(machine,), **parts))


def test_the_wavefront_is_a_sphere_that_stays_in_the_hulls_frame():
    sound = running(THRUSTER, route=replace(DEEP, turn_deg_s=5), yaw=(Oscillation(10, 6),)).T
    range_m = np.array([1.2, 1.8, 0.6, 1.3])
    assert [over_db(channel, sound[0]) for channel in sound] == pytest.approx(20 * np.log10(1.2 / range_m), abs=0.1)
    assert [lag_s(sound[0], channel) for channel in sound] == pytest.approx((range_m - 1.2) / 1500, abs=2e-6)
    assert over_db(sound[0], heard()[:, 0]) == pytest.approx(30, abs=0.5)


def test_a_hull_echo_makes_the_comb_of_its_extra_path():
    echoing = replace(THRUSTER, hull_echoes=(((-2.7, 0, 0), 0.9),))
    sounds = np.array([running(machine)[:, 0] for machine in (echoing, THRUSTER)])
    hz, (with_echo, alone) = signal.welch(sounds, 8000, nperseg=500)
    comb = abs(1 + 0.9 * 1.2 / 2.7 * np.exp(-2j * np.pi * hz * 1.5 / 1500)) ** 2
    assert (with_echo / alone)[hz > 300] == pytest.approx(comb[hz > 300], rel=0.05)


def test_the_surface_echo_comes_from_above_after_twice_the_depth():
    upper, lower = running(THRUSTER, route=Route(depth_m=6), elements_m=((0, 0, -0.3), (0, 0, 0.3))).T
    for channel, depth_m in ((upper, 5.7), (lower, 6.3)):
        hz, power = signal.welch(channel, 8000, nperseg=2000)
        lags_s = np.arange(4e-3, 12e-3, 2e-6)
        cepstrum = np.cos(2 * np.pi * np.outer(lags_s, hz[50:])) @ signal.detrend(np.log(power[50:]))
        extra_m = np.hypot(1.2, 6 + depth_m) - np.hypot(1.2, 0.3)
        assert lags_s[cepstrum.argmin()] == pytest.approx(extra_m / 1500, abs=1e-5)  # the surface inverts it


def test_lines_and_level_follow_the_speed():
    whine = replace(HISS, lines=[Lines(np.array([1000.0]), np.array([45.0]), fading_db=0)])
    machine = replace(THRUSTER, source=whine, speed_changes=(Oscillation(0.1, 20),))
    quarters = running(machine, seconds=20)[:, 0].reshape(80, 2000)
    speed = 1 + 0.1 * np.sin(2 * np.pi * (np.arange(80) + 0.5) / 80)
    assert abs(np.fft.rfft(quarters * np.hanning(2000), 8000)).argmax(axis=1) == pytest.approx(1000 * speed, abs=2)
    level_db = 20 * np.log10(quarters.std(axis=1))
    assert np.polyfit(np.log10(speed), level_db, 1)[0] == pytest.approx(60, abs=2)


def test_a_pump_runs_in_bursts():
    sound = running(replace(THRUSTER, burst_s=4, burst_period_s=10, first_burst_s=3), seconds=20)
    seconds = sound.reshape(20, 8000, 4)
    coherent = [abs(correlation(each[:, 0], each[:, 1], [0.6 / 1500])[0]) > 0.9 for each in seconds]
    assert np.flatnonzero(coherent).tolist() == [3, 4, 5, 6, 13, 14, 15, 16]
