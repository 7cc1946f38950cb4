"""What will pass close to a platform: AIS vessels, heard or not, and contacts that AIS does not name."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median
from typing import NamedTuple

import numpy as np

from halocline.ais.store import AisStore
from halocline.ais.tracks import TOP_SPEED_M_S, motion
from halocline.arrays import apart_deg
from halocline.config import AlarmSettings
from halocline.engine.alarms import Incident, Notice
from halocline.engine.explanation import name_of
from halocline.events import Observation, Pose, Scan
from halocline.geodesy import KNOT_M_S, inverse
from halocline.localisation.closing import Closing
from halocline.localisation.estimate import closest_after_s
from halocline.localisation.own_path import leg_velocities_m_s
from halocline.picture import Contact, bearings_deg

UNDER_WAY_M = 500.0
"""The distance for a platform that is not moored, unless the config sets one."""
LOOK_S = 10.0
"""Vessels are looked at this often. One must be due to pass close twice running, as a turning ship often is once."""
OWN_LOOKS = 7
"""The platform's velocity is the median over so many, so that the jump at a new fix does not count."""
LEAST_KN = 0.5
"""A slower vessel is moored or at anchor."""
LAPSE_S = 60.0
AGAIN_S = 900.0
"""A vessel's alarm ends when it has been clear for the first, and it raises a new one after the second."""
SAME_DEG = 10.0
SAME_RANGE_SHARE = 0.5
"""A contact that lies so near a vessel or a contact that has raised the alarm raises none of its own."""


class _Pass(NamedTuple):
    mmsi: int
    bearing_deg: float
    range_m: float
    distance_m: float
    after_s: float


@dataclass(slots=True)
class _Vessel:
    incident: Incident
    time: float
    """When it was last due to pass close."""


@dataclass(slots=True)
class _Fix:
    time: float
    lat: float
    lon: float


@dataclass(slots=True)
class ClosePasses:
    """Of one platform."""

    settings: AlarmSettings
    store: AisStore
    moored: bool = False
    mmsi: int | None = None
    """The platform's own."""
    _own: deque[_Fix] = field(default_factory=lambda: deque(maxlen=OWN_LOOKS))
    _passes: dict[int, _Pass] = field(default_factory=dict)
    _vessels: dict[int, _Vessel] = field(default_factory=dict)
    _causes: dict[str, str] = field(default_factory=dict)
    _closing: dict[str, Closing] = field(default_factory=dict)

    @property
    def limit_m(self) -> float:
        if self.settings.close_pass_m is None:
            return 0.0 if self.moored else UNDER_WAY_M
        return self.settings.close_pass_m

    def of_vessels(self, own: Scan | Pose, contacts: Sequence[Contact] = ()) -> list[Notice]:
        """The alarms of AIS vessels. Each is given the id of the contact that is named for it, if one is."""
        is_due = not self._own or own.time // LOOK_S != self._own[-1].time // LOOK_S
        if not (is_due and self.limit_m) or own.lat is None or own.lon is None:
            return []
        if self._own and not 0 < own.time - self._own[-1].time <= LAPSE_S:
            self._own.clear()
        self._own.append(_Fix(own.time, own.lat, own.lon))
        before = self._passes
        self._passes = {
            each.mmsi: each for each in self._due(self._own[-1], own.position_sd_m or 0) if each.mmsi != self.mmsi
        }
        named = {each["vessel"]["mmsi"]: each["id"] for each in contacts if each["vessel"]}
        notices = []
        for mmsi, due in self._passes.items():
            if mmsi in before:
                vessel = self._vessels.setdefault(mmsi, _Vessel(Incident("close_pass"), own.time))
                vessel.time = own.time
                name = name_of(self.store, mmsi) or f"MMSI {mmsi}"
                where = f"{round(due.bearing_deg) % 360:03d}°"
                message = f"{name} at {where} will pass {_how(due.distance_m, due.after_s)}, by its AIS."
                notices += vessel.incident.hold("", own.time, message, own.platform, named.get(mmsi))
        for mmsi, vessel in list(self._vessels.items()):
            if abs(own.time - vessel.time) > LAPSE_S:
                notices += vessel.incident.release("", vessel.time)
            if abs(own.time - vessel.time) > AGAIN_S:
                del self._vessels[mmsi]
        return notices

    def end(self) -> list[Notice]:
        """Ends the alarms of AIS vessels, for a platform whose position is no longer known."""
        return [each for vessel in self._vessels.values() for each in vessel.incident.release("", vessel.time)]

    def of_summary(self, scan: Scan, contact: Contact, age_s: float) -> str | None:
        """How close a contact that came by packet will pass, and when. None if the packet is too old to warn of it."""
        has_alarm = contact["vessel"] and contact["vessel"]["mmsi"] in self._vessels
        if has_alarm or not self.limit_m or age_s > self.settings.close_pass_s:
            return None
        return self._by_range(scan.time, contact)

    def of_contacts(self, scan: Scan, contacts: Sequence[Contact]) -> dict[str, str]:
        """For each contact that will pass close, by its id: how close, and when."""
        if not self.limit_m:
            return {}
        self._closing = {each["id"]: self._closing.get(each["id"]) or Closing() for each in contacts}
        vessels = self._passes.values() if self._own and abs(scan.time - self._own[-1].time) <= LAPSE_S else ()
        causes = {}
        for observation, contact in zip(scan.observations, contacts, strict=True):
            self._note_level(scan, observation, contact)
            cause = None if contact["vessel"] else self._by_range(scan.time, contact) or self._by_level(contact)
            if cause and not any(_may_be(contact, each.bearing_deg, each.range_m) for each in vessels):
                causes[contact["id"]] = cause
        return self._apart(causes, contacts)

    def _apart(self, causes: dict[str, str], contacts: Sequence[Contact]) -> dict[str, str]:
        """A close ship is often held as several contacts. The one that gave cause first stands for those beside it."""
        kept: list[Contact] = []
        for contact in sorted(contacts, key=lambda each: each["id"] not in self._causes):
            if contact["id"] in causes and not any(
                _may_be(contact, each["bearing_deg"], each["range_m"]) for each in kept
            ):
                kept.append(contact)
        self._causes = {each["id"]: causes[each["id"]] for each in kept}
        return self._causes

    def _due(self, own: _Fix, own_sd_m: float) -> list[_Pass]:
        """The error of the two positions is added to the limit, up to as much again."""
        horizon = self.store.horizon(own.time)
        reach_m = 2 * self.limit_m + TOP_SPEED_M_S * self.settings.close_pass_s
        tracks = self.store.near(own.lat, own.lon, reach_m, own.time, horizon)
        if not tracks:
            return []
        lat, lon, sog_kn, cog_deg, sd_m, _ = (each[:, 0] for each in motion(tracks, np.array([own.time]), horizon))
        range_m, bearing_deg = inverse(own.lat, own.lon, lat, lon)
        # Vectors are north + i east. The closest approach is not looked for in the past.
        offset_m = np.asarray(range_m * np.exp(1j * np.radians(bearing_deg)), complex)
        relative_m_s = np.nan_to_num(sog_kn * KNOT_M_S * np.exp(1j * np.radians(cog_deg))) - self._own_m_s()
        after_s = np.maximum(closest_after_s(offset_m, relative_m_s), 0)
        distance_m = abs(offset_m + relative_m_s * after_s)
        soon_m = abs(offset_m + relative_m_s * np.minimum(after_s, self.settings.close_pass_s))
        close = soon_m <= self.limit_m + np.minimum(np.hypot(sd_m, own_sd_m), self.limit_m)
        return [
            _Pass(tracks[row].mmsi, bearing_deg[row], range_m[row], distance_m[row], after_s[row])
            for row in np.flatnonzero(close & ~(sog_kn < LEAST_KN))
        ]

    def _own_m_s(self) -> complex:
        if len(self._own) < 2:
            return 0
        legs_m_s = leg_velocities_m_s(*np.array([(each.time, each.lat, each.lon) for each in self._own]).T)
        return complex(median(legs_m_s.real), median(legs_m_s.imag))

    def _note_level(self, scan: Scan, observation: Observation, contact: Contact) -> None:
        if observation.level_db is not None and not observation.coasting:
            is_true = not (scan.relative or observation.lobes_deg)
            self._closing[contact["id"]].add(
                scan.time, observation.level_db, contact["bearing_deg"] if is_true else None
            )

    def _by_range(self, time: float, contact: Contact) -> str | None:
        """The distance is in proportion to the range, so it takes the benefit of that one's error.

        With no closest approach, the range alone decides. An underwater contact then has only its own alarm.
        """
        distance_m = contact["cpa_m"]
        range_m = contact["range_m"] or math.inf
        if distance_m is None or contact["cpa_time"] is None:
            is_close = range_m <= self.limit_m and contact["label"] != "underwater"
            return f"it is {_how(range_m, 0)}" if is_close else None
        after_s = datetime.fromisoformat(contact["cpa_time"]).timestamp() - time
        share = 1 - min((contact["range_sd_m"] or 0) / range_m, 0.5)
        is_coming = share * distance_m <= self.limit_m and 0 <= after_s <= self.settings.close_pass_s
        if is_coming or range_m <= self.limit_m:
            return f"it will pass {_how(distance_m if after_s >= 0 else range_m, max(after_s, 0))}"
        return None

    def _by_level(self, contact: Contact) -> str | None:
        """An underwater contact has its own alarm, and is too slow for a ship's speed to be assumed."""
        if contact["cpa_m"] is not None or contact["label"] == "underwater":
            return None
        approaches = self._closing[contact["id"]].approaches
        if not any(
            each.distance_m <= self.limit_m and 0 < each.after_s <= self.settings.close_pass_s for each in approaches
        ):
            return None
        steady = " on a steady bearing" if contact["bearing_rate_deg_s"] is not None else ""
        return f"it is growing louder{steady}, and its course is unknown"


def _how(distance_m: float, after_s: float) -> str:
    return f"{round(distance_m, -1):.0f} m off " + (f"in {after_s / 60:.0f} min" if after_s >= 30 else "now")


def _may_be(contact: Contact, bearing_deg: float | None, range_m: float | None) -> bool:
    if (
        bearing_deg is not None
        and min((apart_deg(each, bearing_deg) for each in bearings_deg(contact)), default=0) > SAME_DEG
    ):
        return False
    return (
        contact["range_m"] is None or range_m is None or abs(contact["range_m"] - range_m) <= SAME_RANGE_SHARE * range_m
    )
