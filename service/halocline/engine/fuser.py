"""The last stage: scans and AIS in, contacts with their beliefs out."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

import numpy as np
from typing_extensions import TypedDict

from halocline.ais.store import AisStore
from halocline.ais.tracks import VesselTrack, motion
from halocline.engine import reasons
from halocline.engine.contact_state import AIS, PlatformContacts
from halocline.engine.explanation import DIGITS, Working, known, name_of, working
from halocline.events import AisHeard, Fault, Scan, VesselDetails, VesselReport
from halocline.evidence.masses import lean
from halocline.evidence.method import Method, method_of
from halocline.localisation.range_bearing import by_range
from halocline.picture import LABELS, Contact, Profile, VesselName, stamp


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


class Fuser:
    def __init__(self, profile: Profile | Method = "field", ais_keep_s: float = 86400, first_number: int = 1) -> None:
        self.method = method_of(profile)
        self.next_number = first_number
        self._traffic = AisStore(ais_keep_s)
        self._watches: dict[str, PlatformContacts] = {}

    def take(self, event: VesselReport | VesselDetails | AisHeard) -> Fault | None:
        """Takes AIS in any order. Gives a Fault for what it refuses."""
        return self._traffic.take(event)

    def fuse(self, scan: Scan) -> list[Contact]:
        """The platform's contacts, in the scan's order. A scan older than its last starts the platform afresh."""
        tracks = {observation.track: observation for observation in scan.observations}
        if len(tracks) < len(scan.observations):
            scan = replace(scan, observations=list(tracks.values()))
        watch = self._watches.get(scan.platform)
        if watch is None or scan.time < watch.scan.time:
            watch = self._watches[scan.platform] = PlatformContacts(self.method, self._traffic, self._numbers())
        watch.update(scan)
        return list(self._contacts(watch))

    def recount(self, scans: list[Scan], contact_id: str | None, label: int | None) -> tuple[Contact, Working]:
        """Fuses the scans of one past contact, apart from what its platform holds now. With no id it gets a new one.

        `label` is one that stood at the end, by more of its past than the scans hold.
        """
        numbers = repeat(int(contact_id.rpartition("-")[2])) if contact_id else self._numbers()
        watch = PlatformContacts(self.method, self._traffic, numbers)
        for scan in scans:
            watch.update(scan)
        if label is not None:
            watch.labels[0] = label
            watch.update(scans[-1])
        return next(self._contacts(watch)), working(watch, 0, self._traffic)

    def working(self, contact_id: str) -> Working | None:
        """None for a contact that has ended, or never was."""
        watch = self._watches.get(contact_id.rpartition("-")[0])
        if watch is None or contact_id not in watch.ids:
            return None
        return working(watch, watch.ids.index(contact_id), self._traffic)

    def vessels(self, time: float) -> list[Vessel]:
        horizon = self._traffic.horizon(time)
        tracks = sorted(self._traffic.everywhere(time, horizon), key=lambda track: track.mmsi)
        rows = np.hstack(motion(tracks, np.array([time]), horizon)).tolist()
        return [self._vessel(track, *row) for track, row in zip(tracks, rows, strict=True)]

    def forget(self, platform: str) -> None:
        self._watches.pop(platform, None)

    def _numbers(self) -> Iterator[int]:
        while True:
            self.next_number += 1
            yield self.next_number - 1

    def _vessel(
        self, track: VesselTrack, lat: float, lon: float, sog_kn: float, cog_deg: float, sd_m: float, age_s: float
    ) -> Vessel:
        details = self._traffic.details.get(track.mmsi) or VesselDetails(time=0, mmsi=track.mmsi)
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

    def _contacts(self, watch: PlatformContacts) -> Iterator[Contact]:
        scan, fusion, ais, profile = watch.scan, watch.fusion, watch.ais, self.method.profile
        time, state, listens = stamp(scan.time), ais.association.coverage.state, self.method.counts(AIS)
        beliefs, conflicts = fusion.belief.round(DIGITS).tolist(), watch.conflict.round(DIGITS).tolist()
        leans, replaced = (lean(fusion.masses) * fusion.used).tolist(), fusion.replaced.tolist()
        labels, dark = watch.labels.tolist(), watch.dark.tolist()
        confirmed, unexplained = ais.confirmed.tolist(), ais.unexplained.tolist()
        for row, heard in enumerate(scan.observations):
            track, label, bearing_deg = ais.named[row], LABELS[labels[row]], _bearing(heard.bearing_deg)
            vessel = None if track is None else VesselName(mmsi=track.mmsi, name=name_of(self._traffic, track.mmsi))
            by_sound = reasons.sound_clause(watch.sources, leans[row], replaced[row])
            located, hidden = bearing_deg is not None, confirmed[row] and min(leans[row]) <= -reasons.FAVOURS
            by_ais = reasons.ais_clause(profile, state, vessel, confirmed[row], unexplained[row], located)
            surface, underwater, uncertain = beliefs[row]
            yield {
                "id": watch.ids[row],
                "platform": scan.platform,
                "time": time,
                "stale": False,
                "bearing_deg": bearing_deg,
                "bearing_sd_deg": known(heard.bearing_sd_deg, 2),
                "bearing_relative": scan.relative,
                "mirror_deg": _bearing(heard.mirror_deg),
                "range_m": known(heard.range_m, 0),
                "position": by_range(scan, heard),
                "label": label,
                "belief": {"surface": surface, "underwater": underwater, "uncertain": uncertain},
                "conflict": conflicts[row],
                "vessel": None if label == "underwater" and profile == "field" else vessel,
                "dark": dark[row],
                "reason": reasons.reason(by_sound, by_ais if listens else None, label, conflicts[row], hidden),
                "shaft_hz": heard.shaft_hz,
                "blades": heard.blades,
                "tonals_hz": list(heard.tonals_hz),
            }


def _bearing(angle_deg: float | None) -> float | None:
    rounded = known(angle_deg, 2)
    return None if rounded is None else rounded % 360
