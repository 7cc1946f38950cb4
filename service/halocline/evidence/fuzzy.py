"""Fuzzy association and the negation BPA, as published (Eqs. 4 to 14)."""

import numpy as np

from halocline.arrays import Floats
from halocline.evidence.method import Method

WEIGHTS = (0.6, 0.25, 0.15)
"""Of bearing, range and speed in Eq. 10."""


def membership(deviation: Floats, sigma: float) -> Floats:
    """Eqs. 6, 8 and 9."""
    return np.exp(deviation * deviation / (-2 * sigma**2))


def association_degree(bearing_off_deg: Floats, range_off_m: Floats, sog_kn: Floats, method: Method) -> Floats:
    """Eq. 10. A term that is NaN drops out, and the other weights are renormalised. The arguments broadcast."""
    terms = (
        membership(bearing_off_deg, method.sigma_bearing_deg),
        membership(range_off_m, method.sigma_range_m),
        membership(sog_kn - method.reference_speed_kn, method.sigma_speed_kn),
    )
    total = sum(weight * np.fmax(term, 0) for weight, term in zip(WEIGHTS, terms, strict=True))
    known = sum(weight * ~np.isnan(term) for weight, term in zip(WEIGHTS, terms, strict=True))
    return np.asarray(total / np.maximum(known, min(WEIGHTS)))


def confirmation(degree: Floats, alpha: float) -> Floats:
    """The forward mode (Eq. 12)."""
    rest = (1 - alpha * degree) / 2
    return np.stack([alpha * degree, rest, rest], axis=-1)


def refutation(degree: Floats, alpha: float) -> Floats:
    """The reverse mode (Eq. 14)."""
    rest = 1 / (4 - 2 * alpha * degree)
    return np.stack([rest, 1 - 2 * rest, rest], axis=-1)


def ais_mass(degree: Floats, method: Method) -> Floats:
    """The mass of AIS for contacts whose best degree of association is given."""
    forward = (degree >= method.epsilon)[..., None]
    return np.where(forward, confirmation(degree, method.alpha), refutation(degree, method.alpha))
