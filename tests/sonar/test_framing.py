import numpy as np

from halocline.sonar.framing import Framer, lag_s


def test_resampled_sound_does_not_begin_with_a_click():
    swell = np.cos(2 * np.pi * 20 * np.arange(11_025) / 11_025).astype(np.float32)
    ((_, _, second),) = Framer(0, 11_025, 1, 16_000).push(swell[:, None])
    assert abs(np.diff(second)).max() < 1.5 * 2 * np.pi * 20 / 16_000


def test_a_resampled_second_is_the_sound_of_its_lag_earlier_from_the_first_sample_on():
    def chirp(time_s):
        return np.sin(2 * np.pi * (10 + 10 * time_s) * time_s)  # slow, since the lag is kept to half a sample

    sound = chirp(np.arange(2 * 11_025) / 11_025).astype(np.float32)
    ((_, _, second),) = Framer(-lag_s(11_025, 16_000), 11_025, 1, 16_000).push(sound[:, None])
    np.testing.assert_allclose(second[0, 20:], chirp(np.arange(16_000) / 16_000)[20:], atol=0.01)
