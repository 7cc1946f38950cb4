import numpy as np
import pytest

from halocline.simulator import propagation
from halocline.simulator.propagation import Channel, Water, images, response, through

DEEP = Water(depth_m=5000, surface_reflection=1.0, bounces=0)
FREE = Water(depth_m=5000, surface_reflection=0.0, bounces=0)


def test_free_water_spreads_spherically():
    heard = response(images(FREE, 1000, 100, 100), np.array([50.0]))
    assert 20 * np.log10(abs(heard[0])) == pytest.approx(-60, abs=0.01)


def test_absorption_is_about_one_decibel_a_kilometre_at_ten_kilohertz():
    heard = abs(response(images(FREE, 10_000, 100, 100), np.array([10.0, 10_000.0])))
    assert 20 * np.log10(heard[0] / heard[1]) == pytest.approx(11.8, abs=0.3)


def test_the_surface_makes_lloyds_mirror():
    range_m, source_m, receiver_m = 2000, 6, 100
    frequency_hz = np.linspace(20, 4000, 200)
    power = abs(response(images(DEEP, range_m, source_m, receiver_m), frequency_hz)) ** 2
    direct = abs(response(images(FREE, range_m, source_m, receiver_m), frequency_hz)) ** 2
    closed_form = 4 * np.sin(2 * np.pi * frequency_hz / 1500 * source_m * np.sin(np.arctan(receiver_m / range_m))) ** 2
    assert power / direct == pytest.approx(closed_form, abs=0.01)


def test_a_sandy_bottom_reflects_below_its_critical_angle_and_swallows_above():
    sand = Water()
    critical = np.arccos(1500 / sand.bottom_speed_m_s)
    low, steep = abs(propagation.bottom_reflection(sand, np.sin([critical / 2, np.pi / 2])))
    assert 0.85 < low < 1
    assert steep == pytest.approx((1.9 * 1650 - 1500) / (1.9 * 1650 + 1500), abs=0.01)


def test_source_and_receiver_may_change_places():
    frequency_hz = np.linspace(50, 3000, 60)
    there, back = (response(images(Water(depth_m=80), 700, *depths), frequency_hz) for depths in [(5, 60), (60, 5)])
    assert there == pytest.approx(back, abs=1e-5)


def test_a_closing_source_sounds_higher():
    tone = np.sin(2 * np.pi * 1000 * np.arange(80_000) / 8000)
    heard = through(tone, 8000, Channel(images(FREE, 500, 50, 50), closing_m_s=9))
    assert np.argmax(abs(np.fft.rfft(heard))) / 10 == pytest.approx(1000 * 1500 / (1500 - 9), abs=0.11)


@pytest.mark.parametrize("submerged", [False, True])
def test_a_random_channel_keeps_length_and_power(submerged):
    rng = np.random.default_rng(0)
    sound = rng.standard_normal(8001).astype(np.float32)
    for _ in range(20):
        heard = through(sound, 8000, propagation.random_channel(rng, submerged))
        assert heard.shape == sound.shape
        assert heard.std() == pytest.approx(sound.std(), rel=1e-3)
