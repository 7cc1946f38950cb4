import numpy as np
import pytest

from halocline.wire.pcm import to_float


@pytest.mark.parametrize("dtype", ["i1", "u1", "<i2", ">i2", "<u2", "<i4", "<u4"])
def test_the_lowest_integer_is_minus_one_and_the_middle_one_is_silence(dtype):
    limits = np.iinfo(dtype)
    span = limits.max - limits.min + 1
    samples = np.array([limits.min, limits.min + span // 2, limits.min + 3 * span // 4], dtype)
    assert to_float(samples).tolist() == [-1, 0, 0.5]


@pytest.mark.parametrize("samples", [[-3, 2], [-3.0, 2.0]])
def test_plain_numbers_are_not_scaled(samples):
    sound = to_float(np.array(samples))
    assert (sound.dtype, sound.tolist()) == (np.float32, [-3, 2])
