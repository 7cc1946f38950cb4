"""From a source to a hydrophone: spreading, absorption, multipath, Lloyd's mirror and Doppler.

The sea is one layer of constant sound speed over a fluid bottom, solved by the method of images. Lloyd's mirror is
not a formula here: it is the direct path meeting its image in the surface.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from halocline.arrays import Complexes, Floats, Ints

SOUND_SPEED_M_S = 1500.0
KNOT_M_S = 1852 / 3600
BOTTOM_ATTENUATION = 0.015
"""The imaginary part of the sediment's wavenumber over its real part: 0.8 dB a wavelength, as in sand."""


@dataclass(frozen=True)
class Water:
    depth_m: float = 200.0
    bottom_speed_m_s: float = 1650.0
    """About 1,520 for mud, 1,650 for sand and 1,800 for gravel."""
    bottom_density: float = 1.9
    """Relative to water."""
    surface_reflection: float = 0.9
    """The share of pressure that the surface returns coherently: 1 in a flat calm."""
    sound_speed_m_s: float = SOUND_SPEED_M_S
    bounces: int = 2
    """The most times that a path may meet the bottom. Each adds four paths."""


@dataclass(frozen=True)
class Arrivals:
    """The paths of one sound, along the first axis."""

    delay_s: Floats
    gain: Complexes
    """Pressure over that at 1 m from the source, before absorption. Its angle is the phase shift at f > 0."""


@dataclass(frozen=True)
class Channel:
    """What lies between a source and a hydrophone for the length of one clip."""

    arrivals: Arrivals
    closing_m_s: float = 0.0


def absorption_db_km(frequency_hz: Floats) -> Floats:
    """Thorp's formula."""
    khz2 = (frequency_hz / 1000) ** 2
    return 0.11 * khz2 / (1 + khz2) + 44 * khz2 / (4100 + khz2) + 2.75e-4 * khz2 + 0.003


def absorbed(frequency_hz: Floats, path_m: float | Floats) -> Floats:
    """The share of pressure that is left after `path_m` of sea water."""
    return np.asarray(np.exp(-np.log(10) / 20_000 * absorption_db_km(frequency_hz) * path_m), np.float32)


def bottom_reflection(water: Water, grazing_sin: Floats) -> Complexes:
    """Rayleigh's coefficient for a lossy fluid half-space."""
    index = water.sound_speed_m_s / water.bottom_speed_m_s * (1 - 1j * BOTTOM_ATTENUATION)
    refracted = np.sqrt(index**2 - 1 + grazing_sin**2)
    incident = water.bottom_density * grazing_sin
    return np.asarray((incident - refracted) / (incident + refracted))


def _image_orders(water: Water, axes: int) -> tuple[Ints, Ints]:
    """For each path, n and whether the image is upside down (1) or not (0). Shape (paths, 1, ...) with `axes` ones."""
    orders = np.array([0, *(sign * n for n in range(1, water.bounces + 1) for sign in (1, -1))])
    order = np.repeat(orders, 2).reshape(-1, *[1] * axes)
    return order, np.arange(len(order)).reshape(order.shape) % 2


def image_depths_m(water: Water, source_depth_m: Floats) -> Floats:
    """Where each path seems to come from: 2 n D ± the source's depth, in water D deep. Shape (paths, ...)."""
    order, mirrored = _image_orders(water, source_depth_m.ndim)
    return np.asarray(2 * order * water.depth_m + (1 - 2 * mirrored) * source_depth_m)


def images(
    water: Water, range_m: float | Floats, source_depth_m: float | Floats, receiver_depth_m: float | Floats
) -> Arrivals:
    """The direct path, the surface's and those by the bottom, spreading spherically. Shape (paths, ...geometry)."""
    range_m, source, receiver = np.broadcast_arrays(range_m, source_depth_m, receiver_depth_m)
    order, mirrored = _image_orders(water, source.ndim)
    height_m = np.abs(image_depths_m(water, source) - receiver)
    at_surface = np.abs(order - mirrored)  # a path crosses each image of a boundary on its way
    length_m = np.maximum(np.hypot(range_m, height_m), 1.0)
    reflected = (-water.surface_reflection) ** at_surface * bottom_reflection(water, height_m / length_m) ** abs(order)
    return Arrivals(length_m / water.sound_speed_m_s, reflected / length_m)


def phasors(phase_rad: Floats) -> Complexes:
    """exp(j phase) in single precision, where NumPy's vectorised sine makes it several times faster."""
    phase_rad = phase_rad.astype(np.float32, copy=False)
    out = np.empty(phase_rad.shape, np.complex64)
    np.cos(phase_rad, out=out.real)
    np.sin(phase_rad, out=out.imag)
    return out


def response(arrivals: Arrivals, frequency_hz: Floats) -> Complexes:
    """The transfer function from 1 m off the source, timed from the first arrival."""
    first_s = float(arrivals.delay_s.min())
    frequency_hz = frequency_hz.astype(np.float32)
    lag_rad = np.outer((-2 * np.pi * (arrivals.delay_s - first_s)).astype(np.float32), frequency_hz)
    summed = arrivals.gain.astype(np.complex64) @ phasors(lag_rad)
    return np.asarray(summed * absorbed(frequency_hz, first_s * SOUND_SPEED_M_S))


def random_water(rng: np.random.Generator) -> Water:
    """Anything from a muddy harbour to the deep ocean."""
    hardness = rng.uniform()
    return Water(
        depth_m=float(np.exp(rng.uniform(np.log(25), np.log(2000)))),
        bottom_speed_m_s=1520 + 280 * hardness,
        bottom_density=1.4 + 0.7 * hardness,
        surface_reflection=rng.uniform(0.6, 0.98),
    )


def random_geometry(rng: np.random.Generator, submerged: bool, water_depth_m: float) -> tuple[float, float, float]:
    """Range, source depth and receiver depth in metres. Ships are shallow, and are heard from farther off."""
    range_m = float(np.exp(rng.uniform(np.log(100), np.log(3000 if submerged else 10_000))))
    source_m = rng.uniform(5, min(300, 0.9 * water_depth_m)) if submerged else rng.uniform(0.7, 9)
    return range_m, source_m, rng.uniform(5, min(500, 0.98 * water_depth_m))


def random_closing_m_s(rng: np.random.Generator, submerged: bool) -> float:
    return float(rng.uniform(0, (8 if submerged else 25) * KNOT_M_S) * np.cos(rng.uniform(0, np.pi)))


def random_channel(rng: np.random.Generator, submerged: bool) -> Channel:
    water = random_water(rng)
    closing_m_s = random_closing_m_s(rng, submerged)
    return Channel(images(water, *random_geometry(rng, submerged, water.depth_m)), closing_m_s)


def through(sound: Floats, rate_hz: float, channel: Channel) -> Floats:
    """One clip as it is received, at the length and power that it came with.

    The clip is taken as one turn of a loop, so that its start already has the echoes of a sound long under way.
    """
    count = len(sound)
    spectrum = fft.rfft(sound.astype(np.float32, copy=False))
    spectrum *= response(channel.arrivals, fft.rfftfreq(count, 1 / rate_hz))
    squeezed = round(count * (1 - channel.closing_m_s / SOUND_SPEED_M_S))
    heard = np.resize(fft.irfft(spectrum, squeezed), count)
    return np.asarray(heard * (sound.std() / max(heard.std(), np.finfo(np.float32).tiny)), np.float32)
