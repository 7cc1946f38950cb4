"""How the `field` profile departs from the paper's DVE-NDS. The numbers are in discounts.py."""

from functools import cached_property

import numpy as np

from halocline.arrays import Bools, Floats, Ints
from halocline.evidence import discounts
from halocline.evidence.fusion import Fusion
from halocline.evidence.masses import SURFACE, UNCERTAIN, UNDERWATER, signed_support
from halocline.evidence.method import Method


class FieldFusion(Fusion):
    @cached_property
    def conflict(self) -> Floats:
        """The strongest support for surface times the strongest for underwater."""
        return _opposition(signed_support(self.masses) * self.used)

    @cached_property
    def belief(self) -> Floats:
        remaining = _opposition(signed_support(self.corrected)) if self.replaced.any() else self.conflict
        return discounts.discount_conflict(self._combined[0], remaining)

    def labels(self, before: Ints | int = UNCERTAIN) -> Ints:
        """Indices into `LABELS`. A label needs a margin, and a smaller one if it stood `before`."""
        method = self.method
        support = signed_support(self.belief)
        side = np.where(support > 0, SURFACE, UNDERWATER)
        over_margin = np.abs(support) - method.margin
        over_majority = self.belief[..., :UNCERTAIN].max(axis=-1) - method.majority
        surplus = np.minimum(over_margin, over_majority) - discounts.extra_margin(side, self.conflict)
        return np.where(surplus >= -method.slack * (side == before), side, UNCERTAIN)


def field_fusion(masses: Floats, present: Bools, method: Method, anchored: Bools | bool = False) -> FieldFusion:
    """DVE-NDS with three changes.

    A source that says next to nothing is left out. A source is replaced only if it is outvoted and not `anchored`.
    Conflict that remains goes to uncertain, where Dempster's rule would hide it.
    """
    used = present & ~discounts.abstains(masses)
    support = signed_support(masses) * used
    replaceable = discounts.outvoted(support, used) & np.logical_not(anchored)
    return FieldFusion(method, masses, used, replaceable)


def _opposition(support: Floats) -> Floats:
    """Unlike Dempster's K, it is 0 for sources that are merely unsure."""
    return np.asarray(np.abs(support.max(axis=-1, initial=0) * support.min(axis=-1, initial=0)))
