"""Alarms for feeds that fall silent, or never begin."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from halocline.config import AlarmSettings
from halocline.engine.alarms import Incident, Notice

What = Literal["sound", "navigation", "AIS", "data"]
"""A platform's sound or navigation, AIS as a whole, or anything at all from one source."""

HABIT_S = 2 * 3600.0
"""A feed that has fallen silent twice, and does so again within this time, is taken to come in bursts."""
USUAL_SHARE = 1.5
"""A silence of such a feed is news once it has lasted so many times the usual one."""


@dataclass(slots=True)
class _Feed:
    last: float
    """Its last input, or when it was first expected."""
    silent: bool = False
    incident: Incident | None = None
    usual_s: float = 0.0
    """While this silence is no longer than this, it belongs to an earlier alarm. 0 once it has its own."""
    silences_s: deque[float] = field(default_factory=lambda: deque(maxlen=2))
    back: float = 0.0
    """When its last silence ended."""


class FeedAlarms:
    """A silence raises an alarm. The regular pauses of a feed that comes in bursts only update it."""

    def __init__(self, settings: AlarmSettings) -> None:
        self._settings = settings
        self._feeds: dict[tuple[What, str | None], _Feed] = {}
        self._returned: list[Incident] = []

    def expect(self, what: What, origin: str | None, now: float) -> None:
        """From now on its silence counts, though it has sent nothing yet."""
        self._feeds.setdefault((what, origin), _Feed(now))

    def note(self, what: What, origin: str | None, now: float) -> None:
        feed = self._feeds.get((what, origin)) or self._feeds.setdefault((what, origin), _Feed(now))
        if feed.silent and feed.incident:
            feed.silences_s.append(now - feed.last)
            feed.silent = False
            feed.back = now
            self._returned.append(feed.incident)
        feed.last = now

    def forget(self, what: What, origin: str | None) -> None:
        feed = self._feeds.pop((what, origin), None)
        if feed and feed.incident:
            self._returned.append(feed.incident)

    def look(self, now: float, time: float) -> list[Notice]:
        """`now` is on the engine's clock, and `time` is what the alarms show."""
        notices = [each for incident in self._returned for each in incident.release("", time)]
        self._returned = []
        for (what, origin), feed in self._feeds.items():
            silent_s = now - feed.last
            if silent_s < (self._settings.sound_dead_s if what == "sound" else self._settings.feed_dead_s):
                continue
            if not feed.silent:
                feed.silent = True
                if feed.last - feed.back > HABIT_S:
                    feed.silences_s.clear()
                feed.usual_s = USUAL_SHARE * min(feed.silences_s) if len(feed.silences_s) == 2 else 0.0
                feed.incident = feed.incident if feed.usual_s else None
            if feed.incident and 0 < feed.usual_s < silent_s:
                notices += feed.incident.release("", time)
                feed.incident = None
                feed.usual_s = 0.0
            feed.incident = feed.incident or Incident("feed_dead")
            message = f"No {what}{f' from {origin}' if origin else ''} for {_duration(silent_s)}."
            notices += feed.incident.hold("", time, message, origin if what in ("sound", "navigation") else None)
        return notices


def _duration(seconds: float) -> str:
    if seconds < 600:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
