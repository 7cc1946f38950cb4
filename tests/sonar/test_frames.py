import numpy as np
import pytest
from scipy import signal

from halocline.sonar import frames, levels

RATE = 8000


def test_the_frames_are_those_of_scipys_short_time_transform():
    sound = np.random.default_rng(0).normal(size=(2, 3 * RATE))
    theirs = signal.stft(sound, RATE, "hann", RATE)[2][:, :-1, :6] / 2
    ours = list(frames.each_second(sound, RATE))
    np.testing.assert_allclose(np.hstack([each.spectra for each in ours]), theirs.swapaxes(1, 2), atol=1e-6)
    assert [each.cut.all() for each in ours] == [True, False, False]


def test_a_contacts_levels_are_mean_squares_without_swell_and_silence_has_none():
    time_s = np.arange(2 * RATE) / RATE
    tone = np.sin(2 * np.pi * 440.3 * time_s)
    sound = np.r_[tone + 0.5 + np.sin(2 * np.pi * 2 * time_s), np.zeros(RATE)]
    first, second, silent = (levels.of_contacts(each)[0] for each in frames.each_second(sound[None], RATE))
    assert first == pytest.approx([np.mean(np.diff(tone) ** 2), 0.5], rel=1e-3)
    assert second == pytest.approx(first, rel=1e-3)
    assert not silent.any()
