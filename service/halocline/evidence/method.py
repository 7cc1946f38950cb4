"""The parameters of the method, and the two profiles. The docs say how each value was chosen."""

from dataclasses import dataclass

from halocline.errors import InputError
from halocline.picture import Profile


@dataclass(frozen=True, slots=True, kw_only=True)
class Method:
    """Vary a profile with `dataclasses.replace(FIELD, gamma=0.4)`, and pass the result wherever a profile goes."""

    profile: Profile
    sources: tuple[str, ...] | None = None
    """Only these count, of `lofar`, `demon`, `ais` and any other. None is all."""
    correct: bool = True
    """Without the correction of Eq. 27, DVE-NDS is Dempster's rule alone."""

    alpha: float
    """The reliability of AIS (Eqs. 12 and 14)."""
    epsilon: float
    """The degree of association from which AIS supports surface."""
    gamma: float = 0.5
    """The weight of Deng entropy against negation entropy (Eq. 17)."""
    window_s: float
    step_s: float = 5.0
    """L and S of Eq. 3. Contacts are associated afresh at each step, and whenever a new one appears."""

    # Read by `paper` alone.
    sigma_bearing_deg: float = 1.5
    sigma_range_m: float = 500.0
    sigma_speed_kn: float = 8.0
    reference_speed_kn: float = 12.0

    # Read by `field` alone.
    memory_s: float = 20.0
    """The time constant over which a contact's sound is averaged."""
    negation: float = 0.6
    """The most that missing AIS can put on underwater."""
    margin: float = 0.3
    majority: float = 0.5
    """A label is given when its mass leads the other kind's by `margin`, and is at least `majority`."""
    slack: float = 0.15
    """It is kept until either falls short by this much."""
    confirm: float = 0.9
    """A vessel is named when it is this probably the source."""

    def counts(self, source: str) -> bool:
        return self.sources is None or source in self.sources


PAPER = Method(profile="paper", alpha=0.9, epsilon=0.6, window_s=10.0)
FIELD = Method(profile="field", alpha=0.95, epsilon=0.5, window_s=90.0)


def method_of(profile: Profile | Method) -> Method:
    if isinstance(profile, Method):
        return profile
    if profile not in ("field", "paper"):
        raise InputError(f'There is no profile {profile!r}. Choose "field" or "paper".')
    return FIELD if profile == "field" else PAPER
