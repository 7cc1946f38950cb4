"""Aboard, behind a thin link: sums up each contact, and spends the budget on those that matter most."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np

from halocline.ais.store import AisStore
from halocline.config import LinkSettings
from halocline.contact_history import RATE_LEAST_S
from halocline.engine.contact_state import PlatformContacts
from halocline.engine.kinematics import kinematics
from halocline.events import Observation, Pose, Scan
from halocline.evidence.masses import UNCERTAIN, UNDERWATER, signed_support
from halocline.evidence.method import FIELD
from halocline.localisation.estimate import Estimate
from halocline.localisation.own_path import leg_velocities_m_s
from halocline.thinlink.codec import CPA_S, FULLEST, LONGEST_S, TAGS, Summary, encode

WINDOW_S = int(FIELD.window_s)
REFRESH_S = 10  # between two summaries of a contact that is still held
SUSPECT = 0.35
STEADY_S = 10
"""Sound that supports underwater this much for this long may raise an alarm ashore, if no AIS vessel explains it."""
ALIKE = 0.05  # leans that differ by less say the same
SAVED_H = 24.0  # a budget that is not spent keeps for so long
MAX_WAITING = 2000
NEWS, LIKELY = 1, 2
"""A summary's rank is its belief in underwater, plus the first if it is news and the second if that is likely."""


class Waiting(NamedTuple):
    rank: float
    summary: Summary


@dataclass(slots=True)
class BudgetState:
    """All of a Summariser that must outlast a restart."""

    time: float = 0.0
    """Of the last scan."""
    credit_bytes: float = 0.0
    sent_time: float = 0.0
    sent: int = 0
    waiting: dict[str, Waiting] = field(default_factory=dict)


@dataclass(slots=True)
class _Contact:
    key: int
    past: deque[tuple[Scan, Observation]] = field(default_factory=lambda: deque(maxlen=WINDOW_S + 1))
    leans: deque[float] = field(default_factory=lambda: deque(maxlen=STEADY_S + 1))
    masses: dict[str, tuple[float, float]] = field(default_factory=dict)
    estimate: Estimate | None = None
    underwater: float = 0.0
    label: int = UNCERTAIN
    told: int | None = None
    """The label that it had in the last packet."""
    peak: float = 0.0
    told_peak: float = 0.0
    """Its greatest steady lean to underwater, and that as of the last packet."""


class Summariser:
    """One platform's. Each scan earns a second of the budget, and each packet is charged as a full one."""

    def __init__(self, platform: str, settings: LinkSettings, budget: BudgetState) -> None:
        encode(platform, [FULLEST], settings.packet_bytes)  # an id that is too long is refused now, and not at sea
        self.platform, self.budget, self._settings = platform, budget, settings
        self._contacts = PlatformContacts(FIELD, AisStore(0))
        self._held: dict[str, _Contact] = {}
        self._dived = False
        self._new = False

    def locate(self, pose: Pose) -> list[bytes]:
        """The packets that are due on surfacing, when the hydrophones may well be off."""
        if pose.depth_m is None or self._settings.surfaced_m is None:
            return []
        was_dived, self._dived = self._dived, pose.depth_m > self._settings.surfaced_m
        surfaced = was_dived and not self._dived and pose.time >= self.budget.time  # else an earlier run has seen it
        return self._send(self._settings.packet_bytes) if surfaced else []

    def reset(self) -> None:
        """The platform's time has gone back, so every contact ends."""
        self._end_contacts(set())
        self._contacts = PlatformContacts(self._contacts.method, AisStore(0))

    def add(self, scan: Scan, new: bool = True) -> list[bytes]:
        """The packets that are due. A scan that an earlier run has counted only brings the contacts up to date."""
        budget = self.budget
        settings = self._settings
        self._new = new
        self._end_contacts({each.track for each in scan.observations})
        self._contacts.update(scan)
        for row, observation in enumerate(scan.observations):
            self._follow(scan, observation, row)
        if not new:
            return []
        budget.time = scan.time
        budget.credit_bytes = min(budget.credit_bytes + settings.bytes_per_h / 3600, SAVED_H * settings.bytes_per_h)
        if self._dived or not budget.waiting or budget.credit_bytes < settings.packet_bytes:
            return []
        pressing = max(each.rank for each in budget.waiting.values()) >= NEWS + LIKELY
        due = abs(scan.time - budget.sent_time) >= 3600 * settings.packet_bytes / settings.bytes_per_h
        return self._send(settings.packet_bytes) if pressing or due else []

    def finish(self) -> list[bytes]:
        """At the end of a run. Any credit pays for a last packet, and the next run starts with the debt."""
        return self._send(least_bytes=1e-6)

    def _end_contacts(self, going_on: set[str]) -> None:
        for track in [track for track in self._held if track not in going_on]:
            self._sum_up(self._held.pop(track))

    def _follow(self, scan: Scan, observation: Observation, row: int) -> None:
        contacts, second = self._contacts, int(scan.time)
        held = self._held.get(observation.track)
        if held is None or second - held.key // TAGS > LONGEST_S:
            taken = {each.key for each in self._held.values()}
            key = next(key for key in count((second + 1) * TAGS - 1, -1) if key not in taken)
            held = self._held[observation.track] = _Contact(key)
        if observation.coasting and held.past:
            return
        held.past.append((scan, observation))
        held.estimate = contacts.estimates[row]
        held.masses = {
            source: (mean[0], mean[1])
            for source, mean, heard_s in zip(
                contacts.sound.sources, contacts.sound.mean[row].tolist(), contacts.sound.heard_s[row], strict=True
            )
            if heard_s
        }
        held.label, held.underwater = int(contacts.labels[row]), float(contacts.fusion.belief[row, UNDERWATER])
        held.leans.append(-float(signed_support(contacts.fusion.belief[row])))
        steady = min(held.leans) if len(held.leans) > STEADY_S else 0.0
        if steady > max(SUSPECT, held.peak - ALIKE, held.told_peak + ALIKE):
            held.peak = max(held.peak, steady)
            self._queue(f"{held.key} peak", held, NEWS + LIKELY)
        if second % REFRESH_S == 0:
            self._sum_up(held)

    def _sum_up(self, held: _Contact) -> None:
        self._queue(str(held.key), held, NEWS * (held.told != held.label) + LIKELY * (held.label == UNDERWATER))

    def _queue(self, name: str, held: _Contact, rank: int) -> None:
        waiting = self.budget.waiting
        if self._new:
            waiting[name] = Waiting(rank + held.underwater, _summary(held))
        if len(waiting) > MAX_WAITING:
            del waiting[min(waiting, key=lambda name: waiting[name].rank)]

    def _send(self, least_bytes: float) -> list[bytes]:
        """A contact's most underwater moment goes too, unless its latest summary says as much."""
        budget, size, packets = self.budget, self._settings.packet_bytes, []
        waiting = budget.waiting
        for held in self._held.values():
            self._sum_up(held)
        covered = {f"{name} peak" for name, each in waiting.items() if each.summary.label == UNDERWATER}
        names = sorted(waiting.keys() - covered, key=lambda name: (-waiting[name].rank, name))
        while names and budget.credit_bytes >= least_bytes:
            packet, taken = encode(self.platform, [waiting[name].summary for name in names], size)
            for name in names[:taken]:
                del waiting[name]
                if f"{name} peak" in covered:
                    waiting.pop(f"{name} peak", None)
            packets.append(packet)
            names, budget.credit_bytes, budget.sent_time = names[taken:], budget.credit_bytes - size, budget.time
        for held in self._held.values():
            held.told = held.told if str(held.key) in waiting else held.label
            held.told_peak = held.told_peak if f"{held.key} peak" in waiting else held.peak
        return packets


def _summary(held: _Contact) -> Summary:
    scan, observation = held.past[-1]
    first, tag = divmod(held.key, TAGS)
    span_s = min(int(scan.time) - first, WINDOW_S)
    past = [(each, seen) for each, seen in held.past if each.time >= scan.time - span_s]
    values: dict[str, Any] = _velocity([each for each, _ in past])
    series = "level_db" if observation.bearing_deg is None else "bearing_deg"
    if any(seen.lobes_deg for _, seen in past):  # the bearing may have jumped, so only what came after shows its motion
        past = list(takewhile(lambda step: not step[1].lobes_deg, reversed(past)))[::-1]
        past = past if len(past) > RATE_LEAST_S else []
    points = [(each.time - scan.time, value) for each, seen in past if (value := getattr(seen, series)) is not None]
    bearing_deg = observation.bearing_deg
    if len(points) > 2:
        times, measured = np.array(points).T
        curved = np.ptp(times) > span_s / 2  # a parabola through a short stretch says nothing of the rest
        fit = np.polyfit(times, np.unwrap(measured, period=360), 2 if curved else 1)
        last, half, full = np.polyval(fit, [0, -span_s / 2, -span_s]).tolist()
        values |= {"half_back": half - last, "full_back": full - last}
        bearing_deg = None if bearing_deg is None else last % 360
    return Summary(
        time=int(scan.time),
        held_s=int(scan.time) - first,
        tag=tag,
        lat=scan.lat,
        lon=scan.lon,
        position_sd_m=scan.position_sd_m,
        mmsi=scan.mmsi,
        relative=int(scan.relative),
        bearing_deg=bearing_deg,
        bearing_sd_deg=observation.bearing_sd_deg,
        mirror_deg=observation.mirror_deg,
        lobes_deg=observation.lobes_deg,
        range_m=observation.range_m,
        masses=held.masses,
        label=None if held.label == UNCERTAIN else held.label,
        shaft_hz=observation.shaft_hz,
        blades=observation.blades,
        tonal_hz=next(iter(observation.tonals_hz), None),
        **values,
        **_motion(scan, observation, held.estimate, complex(values.get("north_m_s", 0), values.get("east_m_s", 0))),
    )


def _motion(scan: Scan, observation: Observation, estimate: Estimate | None, own_m_s: complex) -> dict[str, Any]:
    motion, _ = kinematics(scan, observation, estimate, None, lambda: own_m_s)
    analysed = motion["range_by"] == "motion"
    values = {
        "analysed_m": motion["range_m"] if analysed else None,
        "range_sd_m": motion["range_sd_m"] if analysed else observation.range_sd_m,
        "course_deg": motion["course_deg"],
        "speed_kn": motion["speed_kn"],
        "depth_m": motion["depth_m"],
    }
    if motion["cpa_time"]:
        cpa_s = datetime.fromisoformat(motion["cpa_time"]).timestamp() - int(scan.time)
        if CPA_S[0] <= cpa_s <= CPA_S[1]:
            values |= {"cpa_m": motion["cpa_m"], "cpa_s": cpa_s}
    return values


def _velocity(scans: list[Scan]) -> dict[str, float]:
    fixes = np.array([(scan.time, scan.lat, scan.lon) for scan in scans if scan.lat is not None])
    if len(fixes) < 2:
        return {}
    (velocity_m_s,) = leg_velocities_m_s(*fixes[[0, -1]].T).tolist()
    return {"north_m_s": velocity_m_s.real, "east_m_s": velocity_m_s.imag}
