import numpy as np
import pytest
import soxr
from scipy import signal

from halocline.simulator import sources
from halocline.sonar.bandwidth import true_rate_hz

RESAMPLERS = {
    "soxr": soxr.resample,
    "polyphase": lambda sound, old_hz, new_hz: signal.resample_poly(sound, new_hz, old_hz),
    "fourier": lambda sound, old_hz, new_hz: signal.resample(sound, len(sound) * new_hz // old_hz),
}


@pytest.mark.parametrize("resampler", RESAMPLERS)
@pytest.mark.parametrize(("old_hz", "new_hz"), [(2000, 6000), (8000, 24_000), (16_000, 44_100), (48_000, 144_000)])
def test_upsampling_is_seen_through(resampler, old_hz, new_hz):
    rng = np.random.default_rng(0)
    ship = sources.draw("merchant", rng).sound(old_hz, 3, rng)
    assert true_rate_hz(RESAMPLERS[resampler](ship, old_hz, new_hz), new_hz) == old_hz


@pytest.mark.parametrize("family", sources.FAMILIES)
def test_no_sound_of_the_sea_passes_for_a_filter(family):
    rng = np.random.default_rng(0)
    for _ in range(3):
        assert true_rate_hz(sources.draw(family, rng).sound(32_000, 1, rng), 32_000) == 32_000


def test_a_tone_above_a_cliff_keeps_the_band_open():
    noise = soxr.resample(np.random.default_rng(0).standard_normal(24_000), 8000, 32_000)
    assert true_rate_hz(noise + np.sin(2 * np.pi * 11_000 * np.arange(len(noise)) / 32_000), 32_000) >= 22_050


def test_silence_keeps_its_rate():
    assert true_rate_hz(np.zeros(24_000), 8000) == true_rate_hz(np.zeros(0), 8000) == 8000
