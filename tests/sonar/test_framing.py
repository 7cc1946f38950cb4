import numpy as np

from halocline.sonar.framing import Framer


def test_resampled_sound_does_not_begin_with_a_click():
    swell = np.cos(2 * np.pi * 20 * np.arange(11_025) / 11_025).astype(np.float32)
    ((_, _, second),) = Framer(0, 11_025, 1, 16_000).push(swell[:, None])
    assert abs(np.diff(second)).max() < 1.5 * 2 * np.pi * 20 / 16_000
