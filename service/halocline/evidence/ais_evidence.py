"""What both profiles make of AIS: each contact's candidate vessels, and the evidence that follows from them."""

from dataclasses import dataclass

import numpy as np

from halocline.ais.alignment import VesselGeometry
from halocline.ais.coverage import Coverage
from halocline.ais.tracks import VesselTrack
from halocline.arrays import Bools, Floats, Ints, reordered
from halocline.evidence.masses import VACUOUS


@dataclass(frozen=True, slots=True)
class Association:
    """Each array has the shape (contacts, candidates)."""

    coverage: Coverage
    tracks: list[VesselTrack]
    candidates: Ints
    """Indices into `tracks`."""
    vessels: VesselGeometry
    off_deg: Floats
    degree: Floats
    """R of Eq. 10. In `field`, the probability that the vessel is the source, by the contact's motion alone."""
    identity: Floats
    """In `field`, that probability given the contact's sound as well."""
    detection_probability: Floats
    misplaced: Bools
    """The vessel would be the source, but that AIS puts it at another range."""
    possible: Floats
    """`degree`, but for one hydrophone it allows for a far ship that it could never be sure of, unless it is loud."""
    performance_db: float | None = None
    """How much better than usual the platform detects ships."""

    @classmethod
    def empty(cls, contacts: int, coverage: Coverage) -> "Association":
        none = np.empty((contacts, 0))
        vessels = VesselGeometry._make(none for _ in VesselGeometry._fields)
        return cls(coverage, [], none.astype(int), vessels, none, none, none, none, none.astype(bool), none)


@dataclass(frozen=True, slots=True)
class AisEvidence:
    """Each has an entry for every contact."""

    association: Association
    masses: Floats
    named: list[VesselTrack | None]
    confirmed: Bools
    """A listed vessel is the source, though it may be any of several that the sonar cannot tell apart."""
    unexplained: Bools
    """AIS is healthy, and lists no such vessel."""

    def reordered(self, rows: Ints) -> "AisEvidence":
        """For the contacts in a new order, in which -1 is a new one. The association is left as it was."""
        return AisEvidence(
            self.association,
            reordered(self.masses, rows, VACUOUS),
            [self.named[row] if row >= 0 else None for row in rows.tolist()],
            reordered(self.confirmed, rows, False),
            reordered(self.unexplained, rows, False),
        )
