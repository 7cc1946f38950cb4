"""When to call the operator. An alarm is worth having only while it is rare enough to be believed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from typing_extensions import TypedDict

from halocline.config import AlarmSettings, Sector
from halocline.engine.reasons import CONFLICT
from halocline.picture import Contact, bearings_deg, stamp

Kind = Literal["underwater", "dark", "conflict", "miswired", "feed_dead", "falling_behind", "disk_full"]


class Notice(TypedDict):
    """An alarm as it is raised, before it is stored."""

    kind: Kind
    time: str
    message: str
    platform: str | None
    contact: str | None


def notice(kind: Kind, time: float, message: str, platform: str | None = None, contact: str | None = None) -> Notice:
    return Notice(kind=kind, time=stamp(time), message=message, platform=platform, contact=contact)


@dataclass(slots=True)
class _Watched:
    since: dict[Kind, float] = field(default_factory=dict)
    raised: set[Kind] = field(default_factory=set)


class ContactAlarms:
    """Watches one platform's contacts. Each raises each kind once, when it has held unbroken for long enough."""

    def __init__(self, settings: AlarmSettings) -> None:
        self._settings = settings
        self._watched: dict[str, _Watched] = {}

    def look(
        self, contacts: Sequence[Contact], time: float, heading_deg: float | None = None, lost_ids: Sequence[str] = ()
    ) -> list[Notice]:
        """A lost contact that comes back does not raise again what it has raised."""
        before = self._watched
        self._watched = {name: _Watched(raised=before[name].raised) for name in lost_ids if name in before}
        self._watched |= {each["id"]: before.get(each["id"]) or _Watched() for each in contacts}
        return [each for contact in contacts for each in self._look_at(contact, time, heading_deg)]

    def _look_at(self, contact: Contact, time: float, heading_deg: float | None) -> list[Notice]:
        settings, watched = self._settings, self._watched[contact["id"]]
        rules: tuple[tuple[Kind, bool, float, str], ...] = (
            ("underwater", contact["label"] == "underwater", settings.underwater_s, "Underwater contact"),
            ("dark", contact["dark"], settings.dark_s, "Dark ship"),
            ("conflict", contact["conflict"] >= CONFLICT, settings.conflict_s, "Sources in conflict on"),
        )
        notices = []
        for kind, holds, least_s, title in rules:
            if not holds or kind in watched.raised or self._muted(contact, heading_deg):
                watched.since.pop(kind, None)
            elif time - watched.since.setdefault(kind, time) >= least_s:
                watched.raised.add(kind)
                message = f"{title} {contact['id']}{_whereabouts(contact)}: {contact['reason']}"
                notices.append(notice(kind, time, message, contact["platform"], contact["id"]))
        return notices

    def _muted(self, contact: Contact, heading_deg: float | None) -> bool:
        """Only if every bearing that fits is in a sector."""
        if contact["bearing_deg"] is None:
            return False
        sectors = [each for each in self._settings.muted if each.platform in (None, contact["platform"])]
        return all(
            any(_within(each, bearing_deg, contact["bearing_relative"], heading_deg) for each in sectors)
            for bearing_deg in bearings_deg(contact)
        )


def _within(sector: Sector, bearing_deg: float, relative: bool, heading_deg: float | None) -> bool:
    """Without a heading, only a sector in the bearing's own frame can hold it."""
    if sector.relative != relative:
        if relative or heading_deg is None:
            return False
        bearing_deg -= heading_deg
    return (bearing_deg - sector.from_deg) % 360 <= ((sector.to_deg - sector.from_deg) % 360 or 360)


def _whereabouts(contact: Contact) -> str:
    if contact["bearing_deg"] is None:
        return ""
    likeliest, *others = (f"{round(each) % 360:03d}°" for each in bearings_deg(contact))
    frame = " relative" if contact["bearing_relative"] else ""
    doubt = f" (ambiguous, or {', '.join(others)})" if others else ""
    return f" at {likeliest}{frame}{doubt}"


class FeedAlarms:
    """Raises one alarm each time that a feed falls silent: a platform's sound or navigation, or AIS as a whole."""

    def __init__(self, settings: AlarmSettings) -> None:
        self._settings = settings
        self._last_input: dict[tuple[str, str | None], float] = {}

    def note(self, what: Literal["sound", "navigation", "AIS"], platform: str | None, now: float) -> None:
        self._last_input[what, platform] = now

    def look(self, now: float, time: float) -> list[Notice]:
        notices = []
        for (what, platform), last in list(self._last_input.items()):
            if now - last >= (self._settings.sound_dead_s if what == "sound" else self._settings.feed_dead_s):
                del self._last_input[what, platform]
                message = f"No {what}{f' from {platform}' if platform else ''} for {now - last:.0f} s."
                notices.append(notice("feed_dead", time, message, platform))
        return notices
