from collections import deque

import numpy as np
import pytest
from scipy import signal

from halocline.offline.recording import spectra
from halocline.sonar import signature
from halocline.sonar.frames import each_second
from halocline.sonar.spectra import Spectra

RATE_HZ = 8000


def beaten(seconds, depths, seed=0, rate_hz=RATE_HZ):
    """Noise that swells at each of `depths`, which maps a frequency to a depth of modulation."""
    rng, time_s = np.random.default_rng(seed), np.arange(seconds * rate_hz) / rate_hz
    swell = 1 + sum(depth * np.cos(2 * np.pi * (hz * time_s + rng.random())) for hz, depth in depths.items())
    return (swell * rng.standard_normal(len(time_s))).astype(np.float32)


def screw(shaft_hz, blades):
    depths = {order * shaft_hz: 0.06 / order**0.5 for order in range(1, 2 * blades)}
    return depths | {blades * shaft_hz: 0.2, 2 * blades * shaft_hz: 0.08}


def read(sound, rate_hz=RATE_HZ):
    (features,) = deque(spectra([sound], rate_hz), maxlen=1)
    return features.signatures()[0]


@pytest.mark.parametrize(("shaft_hz", "blades"), [(1.15, 4), (1.6, 6), (2.3, 5), (5.2, 4), (11.7, 5), (31, 3)])
def test_the_shaft_is_read_although_the_blade_rate_is_louder(shaft_hz, blades):
    found = read(beaten(24, screw(shaft_hz, blades)))
    assert found.shaft_hz == pytest.approx(shaft_hz, rel=0.01)
    assert found.blades == blades


def test_a_series_with_no_strong_member_gives_a_shaft_and_no_blades():
    found = read(beaten(20, {order * 3.1: 0.2 / order**0.5 for order in range(1, 9)}))
    assert found.shaft_hz == pytest.approx(3.1, rel=0.01)
    assert found.blades is None


def test_one_line_could_be_a_shaft_or_a_blade_rate_so_neither_is_claimed():
    assert read(beaten(20, {7.4: 0.2})).shaft_hz is None


def test_a_line_too_slow_for_a_blade_rate_is_the_shaft():
    assert read(beaten(20, {1.9: 0.1})).shaft_hz == pytest.approx(1.9, rel=0.01)


def test_a_blade_rate_with_its_harmonic_is_not_called_the_shaft():
    assert read(beaten(20, {7.4: 0.2, 14.8: 0.07})).shaft_hz is None


def in_bands(*bands):
    """20 s at 16 kHz, in which each band, from and to a frequency, has its own depths of modulation."""
    hz = np.fft.rfftfreq(20 * 16_000, 1 / 16_000)
    parts = [
        np.fft.rfft(beaten(20, depths, seed, 16_000)) * ((hz >= low) & (hz < high))
        for seed, (low, high, depths) in enumerate(bands)
    ]
    return np.fft.irfft(sum(parts))


def test_a_beat_that_is_only_above_4_khz_is_read():
    found = read(in_bands((0, 4200, {}), (4200, 8000, screw(1.4, 5))), 16_000)
    assert (found.shaft_hz, found.blades) == (pytest.approx(1.4, rel=0.01), 5)


def test_shaft_lines_under_1_khz_explain_a_blade_line_above():
    found = read(in_bands((0, 1000, {1.7: 0.12, 3.4: 0.08}), (1000, 8000, {8.5: 0.1})), 16_000)
    assert (found.shaft_hz, found.blades) == (pytest.approx(1.7, rel=0.01), 5)


def test_two_bands_with_different_beats_give_no_rate():
    bands = (0, 1000, {}), (1000, 4000, screw(1.4, 5)), (4000, 8000, screw(1.9, 4))
    assert read(in_bands(*bands), 16_000).shaft_hz is None


@pytest.mark.parametrize("seconds", [3, 10, 32])
def test_noise_has_no_signature(seconds):
    assert {read(beaten(seconds, {}, seed)) for seed in range(6)} == {(None, None, ())}


def test_silence_has_no_signature():
    assert read(np.zeros(5 * RATE_HZ, np.float32)) == (None, None, ())


def test_tonals_come_strongest_first_and_finer_than_a_bin():
    time_s = np.arange(12 * RATE_HZ) / RATE_HZ
    tones = sum(size * np.sin(2 * np.pi * hz * time_s) for hz, size in {31.0: 0.2, 1234.3: 0.6, 440.6: 0.35}.items())
    assert read(beaten(12, {}) + tones).tonals_hz == pytest.approx([1234.3, 440.6, 31.0], abs=0.11)


def test_the_edge_of_a_codecs_band_is_no_tonal():
    low_pass = signal.ellip(16, 0.1, 90, 2500, fs=RATE_HZ, output="sos")
    assert read(signal.sosfilt(low_pass, beaten(12, {}))).tonals_hz == ()


def test_a_reading_follows_its_track_and_is_made_only_every_few_seconds(monkeypatch):
    sounds = {"a": beaten(16, screw(2.0, 4)), "b": beaten(16, screw(4.4, 3), seed=1)}
    readings, propeller = [], signature.propeller
    monkeypatch.setattr(signature, "propeller", lambda *given: readings.append(1) or propeller(*given))
    analyser = Spectra(RATE_HZ, RATE_HZ / 2)
    for second, frames in enumerate(each_second(np.array([sounds["a"], sounds["b"]])[:, : 14 * RATE_HZ], RATE_HZ)):
        tracks = "ab" if second < 13 else "ba"
        found = analyser.push(tracks, frames.of(["ab".index(track) for track in tracks])).signatures()
    assert [each.shaft_hz for each in found] == pytest.approx([4.4, 2.0], rel=0.02)
    assert len(readings) <= 2 * (14 // signature.REFRESH_S)


def test_a_new_shaft_rate_takes_the_place_of_one_that_had_settled():
    sound = np.r_[beaten(12, screw(2.0, 4)), beaten(36, screw(3.1, 4), seed=1)]
    found = [features.signatures()[0].shaft_hz for features in spectra([sound], RATE_HZ)]
    assert [found[11], found[-1]] == pytest.approx([2.0, 3.1], rel=0.02)
