"""One passage of one craft past one platform, as the sum of its sightings."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from halocline.arrays import Floats, wrap_deg
from halocline.picture import LABELS, Annotation, Label, VesselName
from halocline.report.survey import SNAPSHOT_ID, Sighting
from halocline.report.traffic import Transit

LABELLED_SHARE = 0.2
"""A passage is uncertain unless it had another label for this share of its time. Far off, any craft is uncertain."""
TRACK_POINTS = 60
"""A point of its track is kept once this share of its time so far has gone by."""
MOST_TONALS = 100
FOLLOWED_DEG = 6.0
FOLLOWED_SHARE = 0.8


class TrackPoint(NamedTuple):
    time: float
    bearing_deg: float | None
    """True."""
    lat: float | None
    lon: float | None


@dataclass(eq=False)
class Passage:
    first: float
    last: float
    opening: Sighting
    closing: Sighting
    surest: dict[Label, Sighting]
    """For each label that it has had."""
    held_s: Floats
    """Shape (labels,): for how long it had each."""
    belief_s: Floats
    """Shape (labels, 3): the belief summed over those seconds."""
    dark_s: float
    named_s: float
    named: VesselName | None
    ranged: Sighting | None
    """The nearest that has a range."""
    propellers: Counter[tuple[float, int | None]]
    """Readings of shaft rate and blades."""
    known_as: Counter[str]
    contacts: dict[str, Annotation | None]
    """The ids of the contacts in it, with what an operator has said of each."""
    track: list[TrackPoint]
    tonals_hz: set[float]
    """All that it has had, up to MOST_TONALS."""
    transit: Transit | None = None
    number: int = field(default=0, init=False)

    @classmethod
    def of(cls, sighting: Sighting, transit: Transit | None = None) -> Self:
        contact = sighting.contact
        seconds = sighting.last - sighting.first
        held_s = seconds * np.array([label == contact["label"] for label in LABELS])
        position = contact["position"]
        bearing_deg = None if contact["bearing_relative"] else contact["bearing_deg"]
        lat, lon = (position["lat"], position["lon"]) if position else (None, None)
        return cls(
            first=sighting.first,
            last=sighting.last,
            opening=sighting,
            closing=sighting,
            surest={contact["label"]: sighting},
            held_s=held_s,
            belief_s=np.outer(held_s, [contact["belief"][label] for label in LABELS]),
            dark_s=seconds * contact["dark"],
            named_s=seconds * bool(contact["vessel"]),
            named=contact["vessel"],
            ranged=None if contact["range_m"] is None else sighting,
            propellers=Counter([(contact["shaft_hz"], contact["blades"])] if contact["shaft_hz"] else []),
            known_as=Counter(filter(None, [contact["known_as"]])),
            contacts={} if _is_snapshot(sighting) else {contact["id"]: contact.get("operator")},
            track=[] if bearing_deg is None and lat is None else [TrackPoint(sighting.last, bearing_deg, lat, lon)],
            tonals_hz={float(f"{hz:.3g}") for hz in contact["tonals_hz"]},
            transit=transit,
        )

    def absorb(self, later: "Passage") -> None:
        """`later` begins no earlier, or all but."""
        self.first = min(self.first, later.first)
        if later.last >= self.last:
            self.last = later.last
            self.closing = later.closing
        for label, sighting in later.surest.items():
            self.surest[label] = max(sighting, self.surest.get(label, sighting), key=_sureness)
        self.held_s = self.held_s + later.held_s
        self.belief_s = self.belief_s + later.belief_s
        self.dark_s += later.dark_s
        self.named_s += later.named_s
        self.named = later.named or self.named
        self.transit = self.transit or later.transit
        self.ranged = min(
            filter(None, (self.ranged, later.ranged)), key=lambda s: s.contact["range_m"] or 0, default=None
        )
        self.propellers.update(later.propellers)
        self.known_as.update(later.known_as)
        self.contacts |= later.contacts
        if len(self.tonals_hz) < MOST_TONALS:
            self.tonals_hz |= later.tonals_hz
        if self._dark_at_loudest:  # far off, it fitted some vessel
            self.named = self.transit = None
        for point in later.track:
            if not self.track or point.time - self.track[-1].time > (point.time - self.first) / TRACK_POINTS:
                self.track.append(point)

    @property
    def platform(self) -> str:
        return self.opening.contact["platform"]

    @property
    def label(self) -> Label:
        likelier = int(self.held_s[:2].argmax())
        return LABELS[likelier] if self.held_s[likelier] >= LABELLED_SHARE * self.held_s.sum() else "uncertain"

    @property
    def belief(self) -> Floats:
        """The mean, while it had its label."""
        row = LABELS.index(self.label)
        return np.asarray(self.belief_s[row] / self.held_s[row])

    @property
    def best(self) -> Sighting:
        """The sighting that shows its label best."""
        return self.surest[self.label]

    @property
    def vessel(self) -> VesselName | None:
        """A dark ship that crosses a vessel's bearing may have its name for a moment."""
        crossed = self.dark_s > self.named_s and bool(self.bearings) and not self.follows(self.transit)
        return None if self.label == "underwater" or crossed else self.named

    @property
    def dark(self) -> bool:
        mostly = bool(self.dark_s >= self.held_s[0] / 2)
        return self.label == "surface" and not self.vessel and (mostly or self._dark_at_loudest)

    @property
    def _dark_at_loudest(self) -> bool:
        loudest = self.surest.get("surface")
        return bool(loudest and loudest.excess_db is not None and loudest.contact["dark"])

    @property
    def kind(self) -> str:
        """Its label, or `dark`."""
        return "dark" if self.dark else self.label

    @property
    def reason(self) -> str:
        return self.best.contact["reason"].removesuffix(" yet")

    @property
    def title(self) -> str:
        vessel = self.vessel
        names = [
            *(name for name, _ in self.known_as.most_common(1)),
            *([vessel["name"] or f"MMSI {vessel['mmsi']}"] if vessel else []),
        ]
        return f"{self.number}: {names[0] if names else self.kind}"

    @property
    def operator(self) -> list[Annotation]:
        """Oldest first."""
        return sorted(filter(None, self.contacts.values()), key=lambda each: each["time"])

    @property
    def bearings(self) -> list[tuple[float, float]]:
        """Times and true bearings."""
        return [(point.time, point.bearing_deg) for point in self.track if point.bearing_deg is not None]

    def follows(self, transit: Transit | None) -> bool:
        """Whether its bearings are that vessel's."""
        if not (transit and self.bearings):
            return False
        times, bearings_deg = np.array(self.bearings).T
        off_deg = wrap_deg(np.angle(transit.offsets_m(times), deg=True) - bearings_deg)
        return bool(np.mean(abs(off_deg) <= FOLLOWED_DEG) >= FOLLOWED_SHARE)


def _is_snapshot(sighting: Sighting) -> bool:
    return sighting.contact["id"].startswith(SNAPSHOT_ID + " ")


def _sureness(sighting: Sighting) -> tuple[float, ...]:
    contact = sighting.contact
    decided = bool(contact["vessel"] or contact["dark"])
    return decided, sighting.excess_db or 0, not _is_snapshot(sighting), round(contact["belief"][contact["label"]], 2)
