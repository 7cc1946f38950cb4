"""`halocline.fuse`: checks a user's masses, and combines them by either profile."""

import numpy as np
from numpy.typing import ArrayLike

from halocline.errors import InputError
from halocline.evidence.field import field_fusion
from halocline.evidence.fusion import Fusion, dve_nds
from halocline.evidence.masses import is_mass, normalised
from halocline.evidence.method import Method, method_of
from halocline.picture import Profile

MAX_MASSES = 64
"""For one contact. Every pair of them is compared."""


def fuse(masses: ArrayLike, profile: Profile | Method = "paper") -> Fusion:
    """Fuses one mass of (surface, underwater, uncertain) per source: shape (sources, 3), or (contacts, sources, 3)."""
    advice = "Give one mass per source, such as [(0.5, 0.3, 0.2), (0.6, 0.1, 0.3)]: surface, underwater, uncertain."
    try:
        given = np.asarray(masses, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The masses are not rows of three numbers. {advice}") from error
    if given.ndim < 2 or given.shape[-1] != 3 or not 1 <= given.shape[-2] <= MAX_MASSES:
        raise InputError(f"Expected 1 to {MAX_MASSES} rows of three numbers, not the shape {given.shape}. {advice}")
    valid = is_mass(given)
    if not valid.all():
        raise InputError(f"{given[~valid][0].tolist()} is no mass: its numbers must be at least 0 and sum to 1.")
    method = method_of(profile)
    rule = dve_nds if method.profile == "paper" else field_fusion
    return rule(normalised(given), valid, method)
