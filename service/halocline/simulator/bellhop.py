"""Arrivals by ray tracing through a sound-speed profile: a second opinion on the method of images.

BELLHOP comes from `pelagic`, in the extra `bellhop`. It is under the GPL, so it is imported only when asked for.
"""

from collections.abc import Sequence

import numpy as np

from halocline.arrays import Floats
from halocline.errors import InputError
from halocline.simulator import propagation
from halocline.simulator.propagation import Arrivals, Channel, Water

Profile = Sequence[tuple[float, float]]
"""Depth in metres and sound speed in metres a second, from the surface down to the bottom."""

TRACED_HZ = 1000.0
"""Rays are traced once, in mid band. Absorption is left to `propagation.response`."""
RAYS = 3000
STEEPEST_DEG = 80.0
MOST_PATHS = 40
"""The strongest are kept."""
BOTTOM_DB_PER_WAVELENGTH = 40 * np.pi * np.log10(np.e) * propagation.BOTTOM_ATTENUATION


def arrivals(
    water: Water, profile: Profile, range_m: float, source_depth_m: float, receiver_depth_m: float
) -> Arrivals:
    """The eigenrays between two points. There are none in a shadow zone."""
    return eigenrays(water, profile, range_m, source_depth_m, receiver_depth_m)[0]


def eigenrays(
    water: Water, profile: Profile, range_m: float, source_depth_m: float, receiver_depth_m: float
) -> tuple[Arrivals, Floats]:
    """The same, with the elevation from which each arrives, in degrees above the horizontal."""
    try:
        import pelagic
    except ImportError as error:
        raise InputError("BELLHOP needs the extra `bellhop`: pip install '.[bellhop]'.") from error
    bottom = {"cp": water.bottom_speed_m_s, "rho": water.bottom_density, "ap": BOTTOM_DB_PER_WAVELENGTH}
    case = {
        "pelagic": 2,
        "model": "bellhop",
        "frequency": TRACED_HZ,
        "interpolation": "c_linear",
        "media": [{"to": water.depth_m, "ssp": profile}],
        "surface": "vacuum",
        "bottom": {"type": "halfspace", **bottom},
        "source": {"depth": [source_depth_m]},
        "receivers": {"depth": [receiver_depth_m], "range": [range_m]},
        "bellhop": {
            "run": "arrivals",
            "beam": "geometric_hat_cartesian",
            "angles": {"from": -STEEPEST_DEG, "to": STEEPEST_DEG, "count": RAYS},
            "box": {"depth": 1.01 * water.depth_m, "range": 1.01 * range_m},
        },
    }
    rays = pelagic.bellhop.Case.from_dict(case).run().arrivals
    gain = rays.amplitude * np.exp(1j * rays.phase_radians) * water.surface_reflection**rays.top_bounces
    kept = np.argsort(-abs(gain))[:MOST_PATHS]
    return Arrivals(rays.travel_time_s[kept].astype(float), gain[kept]), rays.receiver_angle_degrees[kept]


def random_profile(rng: np.random.Generator, depth_m: float) -> Profile:
    """A mixed layer over a thermocline, with the speed rising again under pressure."""
    depths_m = depth_m * np.linspace(0, 1, 40) ** 2
    layer_m = rng.uniform(5, 80)
    thickness_m = rng.uniform(10, 200)
    cooling_m_s = rng.uniform(0, 30) * (1 - np.exp(-np.maximum(depths_m - layer_m, 0) / thickness_m))
    speeds_m_s = rng.uniform(1480, 1520) - cooling_m_s + 0.017 * depths_m
    return list(zip(depths_m.tolist(), speeds_m_s.tolist(), strict=True))


def random_channel(rng: np.random.Generator, submerged: bool) -> Channel:
    """As `propagation.random_channel`, in a refracting sea."""
    while True:
        water = propagation.random_water(rng)
        geometry = propagation.random_geometry(rng, submerged, water.depth_m)
        paths = arrivals(water, random_profile(rng, water.depth_m), *geometry)
        if len(paths.delay_s):
            return Channel(paths, propagation.random_closing_m_s(rng, submerged))
