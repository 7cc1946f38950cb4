"""Fuzzy association and the negation BPA, as published (Eqs. 4 to 14)."""

import numpy as np

from halocline.ais.alignment import VesselGeometry
from halocline.ais.tracks import VesselTrack
from halocline.arrays import Floats
from halocline.contact_history import Window, deviation_deg
from halocline.evidence.ais_evidence import AisEvidence, Association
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


def window_degree(window: Window, vessels: VesselGeometry, method: Method) -> Floats:
    """Eq. 10, averaged over the steps of the window at which the contact was detected, and the present one."""
    own, measured = window
    off_deg = deviation_deg(measured.bearing_deg[:, None], measured.mirror_deg[:, None], vessels.bearing_deg)
    degrees = association_degree(off_deg, measured.range_m[:, None] - vessels.range_m, vessels.sog_kn, method)
    weights = measured.detected * (own.time >= own.time[-1] - method.window_s)
    weights[:, -1] = 1
    return np.asarray(np.vecdot(degrees, (weights / weights.sum(axis=1, keepdims=True))[:, None]))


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


def paper_evidence(association: Association, method: Method) -> AisEvidence:
    """The best vessel's degree, or 0 with none, through Eq. 12 or 14."""
    degree = association.degree.max(axis=1, initial=0)
    matched = (degree >= method.epsilon) & bool(association.tracks)
    named = [_best(association, row) if match else None for row, match in enumerate(matched.tolist())]
    unexplained = ~matched & (association.coverage.state == "healthy")
    return AisEvidence(association, ais_mass(degree, method), named, matched, unexplained)


def _best(association: Association, row: int) -> VesselTrack:
    return association.tracks[int(association.candidates[row, association.degree[row].argmax()])]
