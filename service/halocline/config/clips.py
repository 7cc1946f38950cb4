"""Sound that a Python program holds as an array."""

from dataclasses import dataclass
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from halocline.config.schema import MAX_CHANNELS, RATES_HZ
from halocline.errors import InputError


@dataclass(frozen=True, eq=False)
class Clip:
    samples: NDArray[Any]
    """Shape (samples, channels), in the caller's own number type. It is a view, and is never written to."""
    rate_hz: int


def clip(samples: ArrayLike, rate_hz: float) -> Clip:
    """The longer axis is time, so soundfile's layout and librosa's both serve.

    The rate is rounded to whole hertz, as in a file's header.
    """
    if not isinstance(rate_hz, Real) or not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
        given = rate_hz if isinstance(rate_hz, Real) else f"of the type {type(rate_hz).__name__}"
        raise InputError(
            f"rate_hz is {given}. Give the samples first, and then their rate: {RATES_HZ[0]} to {RATES_HZ[1]} Hz."
        )
    sound = _real_numbers(samples)
    shape = sound.shape
    sound = sound.squeeze()
    if sound.ndim not in (1, 2) or not sound.size or (sound.ndim == 2 and min(sound.shape) > MAX_CHANNELS):
        raise InputError(
            f"The samples have the shape {shape}. Give (samples,), (samples, channels) or (channels, samples), "
            f"with at most {MAX_CHANNELS} channels."
        )
    if sound.ndim == 1:
        sound = sound[:, None]
    return Clip(sound if len(sound) >= sound.shape[1] else sound.T, round(float(rate_hz)))


def _real_numbers(samples: ArrayLike) -> NDArray[Any]:
    """A masked sample becomes 0."""
    if isinstance(samples, str | PathLike):
        raise InputError(f"{samples} is a path, and not an array of samples. `halocline.classify_files` takes paths.")
    try:
        sound = np.asarray(samples.filled(0) if isinstance(samples, np.ma.MaskedArray) else samples)
        sound = sound.astype(float) if sound.dtype == object else sound
    except (TypeError, ValueError) as error:
        raise InputError(f"The samples are not one array of numbers: {error}") from None
    if sound.dtype.kind not in "iuf":
        raise InputError(f"The samples are of the type {sound.dtype}. Give an array of integers or real numbers.")
    return sound
