import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from halocline.arrays import wrap_deg
from waves import GLIDER, RATE, audio, bearings, listen, pose, sea, steady, tone, towards, tracks, wave


@settings(max_examples=15)
@given(st.floats(0, 360), st.floats(0, 360), st.integers(4, 12), st.integers(0, 1000))
def test_a_wave_is_found_on_its_true_bearing_by_any_array(bearing_deg, heading_deg, count, seed):
    elements = tuple(map(tuple, np.random.default_rng(seed).uniform(-1, 1, (count, 3))))
    sound = sea(5, steady((bearing_deg - heading_deg, 0)), elements, seed=seed)
    heard, _ = listen([audio(sound)], elements, [pose(heading_deg=heading_deg, moored=True)])
    (found_deg,) = bearings(heard[-1])
    assert abs(wrap_deg(found_deg - bearing_deg)) < 1


def test_pitch_roll_and_mounting_enter_the_bearing():
    attitude = Rotation.from_euler("ZYX", [200, 25, -15], degrees=True) * Rotation.from_euler("Z", 30, degrees=True)
    sound = sea(5, lambda _: [(attitude.inv().apply(towards(250)), 5)])
    heard, _ = listen([audio(sound)], poses=[pose(heading_deg=200, pitch_deg=25, roll_deg=-15)], mount_deg=30)
    assert bearings(heard[-1]) == pytest.approx([250], abs=0.7)


def test_four_elements_hold_four_sources():
    heard, _ = listen([audio(sea(16, steady((10, 10), (80, 0), (170, 5), (290, 0))))])
    assert bearings(heard[-1]) == pytest.approx([10, 80, 170, 290], abs=1.5)


@pytest.mark.parametrize("misplaced_m", [0, 0.01])
def test_a_very_loud_ship_has_no_side_lobe_contacts(misplaced_m):
    true_elements = np.random.default_rng(1).normal(GLIDER, misplaced_m)
    heard, _ = listen([audio(sea(20, steady((40, 40)), true_elements) * [1, 1.4, 0.8, 1])])
    assert len(tracks(heard)) == 1


@pytest.mark.parametrize("seed", range(8))
def test_two_loud_ships_on_a_badly_surveyed_array_are_two_contacts(seed):
    true_elements = np.random.default_rng(seed).normal(GLIDER, 0.015)
    heard, _ = listen([audio(sea(8, steady((40 * seed, 28), (40 * seed + 140, 18)), true_elements))])
    assert len(tracks(heard)) == 2


def test_noise_is_no_contact_at_any_level_or_colour_nor_are_hum_and_snaps():
    rng = np.random.default_rng(0)
    noise = sea(60, steady())
    swelling = noise * np.geomspace(0.01, 100, len(noise))[:, None]
    hum = sum(np.sin(2 * np.pi * 50 * n * np.arange(len(noise)) / RATE) for n in range(1, 20))[:, None] * 0.01
    snaps = noise.copy()
    for start in rng.integers(0, len(noise) - 64, 300):
        snaps[start : start + 64] += wave(np.eye(64)[32], GLIDER, towards(rng.uniform(0, 360)))
    for sound in (swelling, np.cumsum(noise, axis=0), noise + hum, snaps):
        assert not tracks(listen([audio(sound.astype(np.float32))])[0])


def test_a_vehicle_with_tones_and_no_continuum_is_found():
    tones = sum(np.sin(2 * np.pi * hz * np.arange(8 * RATE) / RATE) for hz in (700, 1300, 1900, 2600, 3100))
    heard, _ = listen([audio(sea(8, steady()) + 0.003 * wave(tones, GLIDER, towards(123)).astype(np.float32))])
    assert bearings(heard[-1]) == pytest.approx([123], abs=2)


def test_the_waterfall_peaks_on_the_true_bearing():
    heard, _ = listen([audio(sea(1, steady((45, 5))))], poses=[pose(heading_deg=100)], display=True)
    assert abs(heard[0].beams.waterfall_db.argmax() - 145) <= 2


@pytest.mark.parametrize("hz", [300, 600, 900])
def test_one_strong_tone_has_a_bearing(hz):
    heard, _ = listen([audio(sea(10, steady()) + wave(tone(10, hz, 50), GLIDER, towards(130)))])
    assert bearings(heard[-1]) == pytest.approx([130], abs=2)
