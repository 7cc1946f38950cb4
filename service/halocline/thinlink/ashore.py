"""Ashore, behind a thin link: each summary is played back against the AIS of its own time.

A summary is fused alone and a contact shows its newest, so the order in which packets come changes nothing.
"""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from halocline.engine.admission import AT_CAPACITY
from halocline.engine.explanation import Working, known
from halocline.engine.fuser import Fuser
from halocline.errors import InputError
from halocline.events import Fault, Mass, Observation, Packet, Scan
from halocline.evidence.acoustic_mass import SUMMARY_S
from halocline.geodesy import offset
from halocline.localisation.estimate import Estimate
from halocline.picture import Contact, Origin, stamp
from halocline.thinlink.aboard import WINDOW_S
from halocline.thinlink.codec import Summary, decode

KEEP_S = 6 * 3600.0  # from its packet's arrival: a contact stays in the picture through a glider's next dive
RANGE_ROUNDING = 0.01  # the deviation of a range that is sent in steps of 3.5%
MAX_ENTRIES = 1024


@dataclass(slots=True)
class _Entry:
    time: int
    contact: Contact
    working: Working
    arrived: float = 0.0


class PacketContacts:
    def __init__(self, fuser: Fuser, register: Callable[[str, float], bool]) -> None:
        """`register` is told of each packet's platform and arrival, and says whether there is room for it."""
        self._fuser = fuser
        self._register = register
        self._entries: dict[tuple[str, int], _Entry] = {}

    @property
    def contacts(self) -> list[Contact]:
        return [entry.contact for entry in self._entries.values()]

    def working(self, contact_id: str) -> Working | None:
        return next((each.working for each in self._entries.values() if each.contact["id"] == contact_id), None)

    def receive(self, packet: Packet, now: float) -> Iterator[Fault | tuple[Scan, Contact, float]]:
        try:
            platform, summaries = decode(packet.data)
        except InputError as error:
            yield Fault.of(packet, "bad_packet", f"{packet.name or 'Upload'}: {error}")
            return
        if self._register(platform, packet.received or packet.time):
            yield from (self._enter(platform, summary, now) for summary in summaries)
        else:
            yield Fault.of(packet, *AT_CAPACITY)

    def _enter(self, platform: str, summary: Summary, now: float) -> tuple[Scan, Contact, float]:
        """The summary's own moment, the contact as it was then, and for how many seconds it was held."""
        former = self._entries.pop((platform, summary.key), None)
        scans = list(_scans(platform, summary))
        contact_id = former.contact["id"] if former else None
        state, working = self._fuser.recount(scans, contact_id, summary.label, _analysed(summary))
        _add_motion(state, summary)
        origin = Origin(first_time=stamp(summary.time - summary.held_s), lat=summary.lat, lon=summary.lon)
        contact: Contact = {**state, "stale": True, "packet": origin}
        entry = self._entries[platform, summary.key] = former or _Entry(summary.time, contact, working)
        entry.arrived = now
        if summary.time > entry.time:
            entry.time, entry.contact, entry.working = summary.time, contact, working
        if len(self._entries) > MAX_ENTRIES:
            del self._entries[next(iter(self._entries))]
        return scans[-1], contact, summary.held_s

    def expire(self, now: float) -> bool:
        """Says whether any contact has left."""
        before = len(self._entries)
        self._entries = {key: each for key, each in self._entries.items() if now - each.arrived <= KEEP_S}
        return len(self._entries) < before


def _analysed(summary: Summary) -> Estimate | None:
    if summary.analysed_m is None or summary.range_sd_m is None:
        return None
    offset_m = cmath.rect(summary.analysed_m, math.radians(summary.bearing_deg or 0))
    return Estimate(summary.time, offset_m, summary.range_sd_m, "motion")


def _add_motion(contact: Contact, summary: Summary) -> None:
    """What was found aboard stands, unless the AIS of a named vessel has given better."""
    if summary.depth_m is not None:
        contact["depth_m"] = round(summary.depth_m, 0)
    if contact["speed_kn"] is None:
        contact["speed_kn"] = summary.speed_kn
        contact["course_deg"] = known(summary.course_deg, 1)
    if contact["cpa_m"] is None and summary.cpa_m is not None and summary.cpa_s is not None:
        contact["cpa_m"] = round(summary.cpa_m, 0)
        contact["cpa_time"] = stamp(summary.time + summary.cpa_s)


def _scans(platform: str, summary: Summary) -> Iterator[Scan]:
    """The contact's last window, after an empty scan that says when it was not yet there."""
    span_s = min(summary.held_s, WINDOW_S)
    yield Scan(time=summary.time - span_s - 1, platform=platform)
    last = Observation(
        track="",
        masses={source: _mass(*committed) for source, committed in summary.masses.items()},
        bearing_sd_deg=summary.bearing_sd_deg,
        lobes_deg=summary.lobes_deg,
        range_m=summary.range_m,
        range_sd_m=_range_sd_m(summary),
        shaft_hz=summary.shaft_hz and round(summary.shaft_hz, 2),
        blades=summary.blades,
        tonals_hz=(round(summary.tonal_hz, 0),) if summary.tonal_hz else (),
    )
    half, full = summary.half_back or 0, summary.full_back or 0
    velocity_m_s = complex(summary.north_m_s or 0, summary.east_m_s or 0)
    steps = int(np.ceil(span_s / SUMMARY_S)) if summary.full_back is not None else 0
    for back in np.linspace(0, 1, steps + 1)[::-1].tolist():
        change = back * (4 * half - full) + back * back * (2 * full - 4 * half)  # the parabola through the three
        observation = replace(last, level_db=change if summary.bearing_deg is None else None)
        if summary.bearing_deg is not None:
            observation.bearing_deg = (summary.bearing_deg + change) % 360
            observation.mirror_deg = None if summary.mirror_deg is None else (summary.mirror_deg - change) % 360
            observation.range_m = None if back else summary.range_m
        scan = Scan(time=summary.time - back * span_s, platform=platform, observations=[observation], mmsi=summary.mmsi)
        scan.relative, scan.position_sd_m = bool(summary.relative), summary.position_sd_m
        if summary.north_m_s is not None:
            scan.moored = not velocity_m_s
        if summary.lat is not None:
            run_m = np.array(-back * span_s * velocity_m_s)
            scan.lat, scan.lon = (
                round(float(x), 6) for x in offset(np.array(summary.lat), np.array(summary.lon), run_m)
            )
        yield scan


def _range_sd_m(summary: Summary) -> float | None:
    """Of a measured range, with what rounding has added."""
    if summary.range_m is None or summary.range_sd_m is None:
        return None
    return math.hypot(summary.range_sd_m, RANGE_ROUNDING * summary.range_m)


def _mass(surface: float, underwater: float) -> Mass:
    total = max(surface + underwater, 1)  # each was rounded alone
    return surface / total, underwater / total, max(1 - surface - underwater, 0)
