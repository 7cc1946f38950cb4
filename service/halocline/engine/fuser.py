"""The last stage: scans and AIS in, contacts with their beliefs out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from typing_extensions import TypedDict

from halocline.ais.store import AisStore
from halocline.ais.tracks import VesselTrack, motion
from halocline.engine import reasons
from halocline.engine.contact_ids import ContactIds
from halocline.engine.contact_state import PlatformContacts
from halocline.engine.explanation import DIGITS, Working, known, name_of, working
from halocline.engine.kinematics import facing, kinematics, reported
from halocline.events import AisHeard, Fault, Scan, VesselDetails, VesselReport
from halocline.evidence.ais_evidence import Association
from halocline.evidence.masses import UNDERWATER, signed_support
from halocline.evidence.method import Method, method_of
from halocline.evidence.navigation_error import CompassBias
from halocline.evidence.sources import AIS_SOURCE
from halocline.localisation.estimate import Estimate, Range
from halocline.picture import LABELS, Contact, Profile, VesselName, stamp

RATE_DIGITS = 3
"""A ship at 12 knots and 10 km moves by 0.035° a second."""


class Vessel(TypedDict):
    """Where AIS puts a vessel at the time asked for. Two ships that share an MMSI are listed apart."""

    mmsi: int
    name: str | None
    ship_type: int | None
    length_m: float | None
    class_b: bool
    lat: float
    lon: float
    sog_kn: float | None
    cog_deg: float | None
    position_sd_m: float
    age_s: float
    """The time to its nearest report."""


@dataclass(slots=True)
class _Platform:
    state: PlatformContacts
    ids: ContactIds
    shown: Scan


class Fuser:
    def __init__(self, profile: Profile | Method = "field", ais_keep_s: float = 86400, first_number: int = 1) -> None:
        self.method = method_of(profile)
        self.next_number = first_number
        self.store = AisStore(ais_keep_s)
        self._platforms: dict[str, _Platform] = {}
        self._known_ids: dict[str, Mapping[str, str]] = {}

    def take(self, event: VesselReport | VesselDetails | AisHeard) -> Fault | None:
        """Takes AIS in any order. Gives a Fault for what it refuses."""
        return self.store.take(event)

    def fuse(self, scan: Scan) -> list[Contact]:
        """The platform's contacts, in the scan's order. A scan older than its last starts the platform afresh.

        A new track is left out for some seconds if it may be a lost contact, so that no id is shown and then changed.
        """
        tracks = {observation.track: observation for observation in scan.observations}
        if len(tracks) < len(scan.observations):
            scan = replace(scan, observations=list(tracks.values()))
        platform = self._platforms.get(scan.platform)
        if platform is None or scan.time < platform.state.scan.time:
            known_ids = self._known_ids.pop(scan.platform, None)
            ids = ContactIds(self._numbers(), remember=self.method.profile == "field", known=known_ids)
            platform = self._platforms[scan.platform] = _Platform(PlatformContacts(self.method, self.store), ids, scan)
        state = platform.state
        state.update(scan)
        scan = state.navigation.corrected(scan)
        contacts = list(self._contacts(state, scan))
        if resumed := platform.ids.assign(scan, contacts, lambda row: self._name(state.likely_vessel(row))):
            state.resume(resumed)
        contact_ids = platform.ids.ids
        for contact, contact_id in zip(contacts, contact_ids, strict=True):
            contact["id"] = contact_id or ""
        if not all(contact_ids):
            scan = replace(scan, observations=list(compress(scan.observations, contact_ids)))
            contacts = list(compress(contacts, contact_ids))
        platform.shown = scan
        return contacts

    def take_fixes(self, platform: str, contacts: list[Contact]) -> None:
        """Takes the platform's contacts as cross-fixes have left them. Their ranges then give a course and speed."""
        held = self._platforms[platform]
        for contact in contacts:
            if contact["range_by"] == "fix":
                fix = Range(contact["range_m"] or 0, contact["range_sd_m"] or 0, "fix")
                held.state.motion.take_fix(held.ids.ids.index(contact["id"]), fix)

    def shown(self, platform: str) -> Scan:
        """The last scan as its contacts show it: corrected for navigation error, with an observation for each."""
        return self._platforms[platform].shown

    def compass_bias(self, platform: str) -> CompassBias | None:
        """What is taken off the platform's bearings at its present heading. None without one, and in `paper`."""
        held = self._platforms.get(platform)
        if held is None or self.method.profile == "paper":
            return None
        return held.state.navigation.compass_bias(held.state.scan)

    def recount(
        self, scans: list[Scan], contact_id: str | None, label: int | None, estimate: Estimate | None = None
    ) -> tuple[Contact, Working]:
        """Fuses the scans of one past contact, apart from what its platform holds now. With no id it gets a new one.

        `label` is one that stood at the end, by more of its past than the scans hold. So is `estimate`.
        """
        state = PlatformContacts(self.method, self.store, summarised=True)
        for scan in scans:
            state.update(scan, estimate if scan is scans[-1] else None)
        if label is not None:
            state.labels[0] = label
            state.update(scans[-1], estimate)
        contact = next(self._contacts(state, state.scan))
        contact["id"] = contact_id or f"{state.scan.platform}-{next(self._numbers())}"
        return contact, working(state, 0, self.store)

    def working(self, contact_id: str) -> Working | None:
        """None for a contact that has ended, or never was."""
        platform = self._platforms.get(contact_id.rpartition("-")[0])
        if platform is None or contact_id not in platform.ids.ids:
            return None
        return working(platform.state, platform.ids.ids.index(contact_id), self.store)

    def vessels(self, time: float) -> list[Vessel]:
        horizon = self.store.horizon(time)
        tracks = sorted(self.store.everywhere(time, horizon), key=lambda track: track.mmsi)
        rows = np.hstack(motion(tracks, np.array([time]), horizon)).tolist()
        return [self._vessel(track, *row) for track, row in zip(tracks, rows, strict=True)]

    def end(self, platform: str) -> None:
        """Ends the contacts of a platform that has fallen silent. They may come back, and its compass stays known."""
        if platform in self._platforms:
            self.fuse(replace(self._platforms[platform].state.scan, observations=[]))

    def forget(self, platform: str) -> None:
        self._platforms.pop(platform, None)

    def resume(self, platform: str, ids: Mapping[str, str]) -> None:
        """Starts a platform afresh, on scans whose tracks have been given these ids before."""
        self.forget(platform)
        self._known_ids[platform] = ids

    def learnt(self, platform: str) -> tuple[float, ...]:
        """What is known of its compass and of the traffic around it, for `restore` to take after a restart."""
        return self._platforms[platform].state.learnt() if platform in self._platforms else ()

    def restore(self, platform: str, learnt: Sequence[float]) -> None:
        self._platforms[platform].state.restore(learnt)

    def evicted_ais(self) -> set[int]:
        """The half hours of AIS that have left memory since the last call."""
        evicted = self.store.evicted
        self.store.evicted = set()
        return evicted

    def _numbers(self) -> Iterator[int]:
        while True:
            self.next_number += 1
            yield self.next_number - 1

    def _vessel(
        self, track: VesselTrack, lat: float, lon: float, sog_kn: float, cog_deg: float, sd_m: float, age_s: float
    ) -> Vessel:
        details = self.store.details.get(track.mmsi) or VesselDetails(time=0, mmsi=track.mmsi)
        return {
            "mmsi": track.mmsi,
            "name": details.name,
            "ship_type": details.ship_type,
            "length_m": details.length_m,
            "class_b": track.class_b,
            "lat": round(lat, 6),
            "lon": round(lon, 6),
            "sog_kn": known(sog_kn, 1),
            "cog_deg": _bearing(cog_deg),
            "position_sd_m": round(sd_m, 0),
            "age_s": round(age_s, 1),
        }

    def _name(self, track: VesselTrack | None) -> VesselName | None:
        return None if track is None else VesselName(mmsi=track.mmsi, name=name_of(self.store, track.mmsi))

    def _misplaced(self, association: Association, pair: tuple[int, int]) -> str:
        mmsi = association.tracks[association.candidates[pair]].mmsi
        vessel = VesselName(mmsi=mmsi, name=name_of(self.store, mmsi))
        return reasons.misplaced_clause(vessel, association.vessels.range_m[pair])

    def _contacts(self, state: PlatformContacts, scan: Scan) -> Iterator[Contact]:
        """One for each observation of the state's scan, of which `scan` is the corrected form. They have no id yet."""
        fusion = state.fusion
        ais = state.ais
        profile = self.method.profile
        time = stamp(scan.time)
        coverage = ais.association.coverage.state
        uses_ais = self.method.counts(AIS_SOURCE)
        # Lists are much quicker to index than arrays.
        beliefs = fusion.belief.round(DIGITS).tolist()
        conflicts = state.conflict.round(DIGITS).tolist()
        supports = (signed_support(fusion.masses) * fusion.used).tolist()
        replaced = fusion.replaced.tolist()
        labels = state.labels.tolist()
        dark = state.dark.tolist()
        confirmed = ais.confirmed.tolist()
        unexplained = ais.unexplained.tolist()
        rates_deg_s = state.bearing_rate_deg_s.round(RATE_DIGITS).tolist()
        # In `field`, a contact that is underwater is not the vessel that it lies under or in line with.
        named = [
            None if profile == "field" and label == UNDERWATER else each
            for label, each in zip(labels, ais.named, strict=True)
        ]
        own_m_s = state.motion.own_m_s
        by_vessel = reported(scan, named, self.store.horizon(scan.time), own_m_s()) if any(named) else {}
        misplaced = dict(zip(*(each.tolist() for each in ais.association.misplaced.nonzero()), strict=True))
        for row, tracked in enumerate(scan.observations):
            observation = facing(tracked, by_vessel.get(row))
            label = LABELS[labels[row]]
            bearing_deg = _bearing(observation.bearing_deg)
            has_bearing = bearing_deg is not None
            rate_may_be_anothers = observation.lobes_deg or observation is not tracked
            has_rate = has_bearing and not (scan.relative or rate_may_be_anothers or math.isnan(rates_deg_s[row]))
            vessel = self._name(ais.named[row])
            hidden = confirmed[row] and min(supports[row]) <= -reasons.FAVOURS
            by_sound = reasons.sound_clause(state.sources, supports[row], replaced[row])
            by_ais = reasons.ais_clause(profile, coverage, vessel, confirmed[row], unexplained[row], has_bearing)
            if row in misplaced and not confirmed[row]:
                by_ais = self._misplaced(ais.association, (row, misplaced[row]))
            if observation.lobes_deg and profile == "field":
                by_ais = reasons.AMBIGUOUS
            surface, underwater, uncertain = beliefs[row]
            fields, position = kinematics(scan, observation, state.estimates[row], by_vessel.get(row), own_m_s)
            if fields["depth_m"] is not None and min(supports[row]) > -reasons.FAVOURS:
                by_sound = reasons.DEEP_ANIMAL
            yield {
                "id": "",
                "platform": scan.platform,
                "time": time,
                "stale": False,
                "bearing_deg": bearing_deg,
                "bearing_sd_deg": known(observation.bearing_sd_deg, 2),
                "bearing_rate_deg_s": rates_deg_s[row] if has_rate else None,
                "bearing_relative": scan.relative,
                "mirror_deg": _bearing(observation.mirror_deg),
                "lobes_deg": [each for each in map(_bearing, observation.lobes_deg) if each is not None],
                **fields,  # type: ignore[typeddict-item]
                "position": position,
                "label": label,
                "belief": {"surface": surface, "underwater": underwater, "uncertain": uncertain},
                "conflict": conflicts[row],
                "vessel": vessel if named[row] else None,
                "dark": dark[row],
                "reason": reasons.reason(by_sound, by_ais if uses_ais else None, label, conflicts[row], hidden),
                "snr_db": known(observation.snr_db, 1),
                "level_db": known(observation.received_db, 1),
                "level_re": "1 uPa" if scan.calibrated else "full scale",
                "shaft_hz": observation.shaft_hz,
                "blades": observation.blades,
                "tonals_hz": list(observation.tonals_hz),
                "known_as": observation.known_as,
            }


def _bearing(angle_deg: float | None) -> float | None:
    rounded = known(angle_deg, 2)
    return None if rounded is None else rounded % 360
