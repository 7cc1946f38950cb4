"""Alarms for feeds that fall silent, or never begin."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from halocline.config import AlarmSettings
from halocline.engine.alarms import Incident, Notice

HABIT_S = 2 * 3600.0
"""A feed that has fallen silent twice, and does so again within this time, is taken to come in bursts."""
USUAL_SHARE = 1.5
"""A silence of such a feed is news once it has lasted so many times the usual one."""


class Feed(NamedTuple):
    what: Literal["sound", "navigation", "AIS"]
    platform: str | None = None
    source: str | None = None
    """Only a source in the config is watched by itself. All others count together."""


class Missing(TypedDict):
    """Input that is expected, and is not coming."""

    what: str
    platform: str | None
    source: str | None
    overdue: bool
    """It has raised `feed_dead`. Otherwise it has sent nothing yet, but still has time."""
    message: str


@dataclass(slots=True)
class _State:
    last: float
    """Its last input, or when it was first expected."""
    heard: bool = False
    unreachable: bool = False
    """It has never been heard, and could not be connected to."""
    silent: bool = False
    incident: Incident | None = None
    usual_s: float = 0.0
    """While this silence is no longer than this, it belongs to an earlier alarm. 0 once it has its own."""
    silences_s: deque[float] = field(default_factory=lambda: deque(maxlen=2))
    back: float = 0.0
    """When its last silence ended."""


class FeedAlarms:
    """A silence raises an alarm. The regular pauses of a feed that comes in bursts only update it.

    Each `now` is on the engine's clock.
    """

    def __init__(self, settings: AlarmSettings) -> None:
        self._settings = settings
        self._states: dict[Feed, _State] = {}
        self._over: list[Incident] = []

    def __contains__(self, feed: Feed) -> bool:
        return feed in self._states

    def expect(self, feed: Feed, now: float) -> None:
        """From now on its silence counts, though it has sent nothing yet."""
        self._states.setdefault(feed, _State(now))

    def note(self, feed: Feed, now: float) -> None:
        """Takes a sign of life."""
        state = self._states.get(feed) or self._states.setdefault(Feed(feed.what, feed.platform), _State(now))
        if state.silent and state.incident:
            state.silences_s.append(now - state.last)
            state.silent = False
            state.back = now
            self._over.append(state.incident)
        state.last = now
        state.heard = True
        state.unreachable = False

    def note_disconnected(self, source: str) -> None:
        """A source that has never sent anything is then given no more time than sound is."""
        for feed, state in self._states.items():
            state.unreachable |= feed.source == source and not state.heard

    def forget(self, platform: str) -> None:
        for feed in [each for each in self._states if each.platform == platform]:
            if incident := self._states.pop(feed).incident:
                self._over.append(incident)

    def missing(self, now: float) -> list[Missing]:
        """Another thread may ask."""
        return [
            Missing(
                what=feed.what,
                platform=feed.platform,
                source=feed.source,
                overdue=state.silent,
                message=_message(feed, now - state.last),
            )
            for feed, state in self._states.copy().items()
            if state.silent or not state.heard
        ]

    def look(self, now: float, time: float) -> list[Notice]:
        """`time` is what the alarms show."""
        notices = [each for incident in self._over for each in incident.release("", time)]
        self._over = []
        for feed, state in self._states.items():
            silent_s = now - state.last
            is_quick = feed.what == "sound" or state.unreachable
            if silent_s < (self._settings.sound_dead_s if is_quick else self._settings.feed_dead_s):
                continue
            if not state.silent:
                _fall_silent(state)
            if state.incident and 0 < state.usual_s < silent_s:
                notices += state.incident.release("", time)
                state.incident = None
                state.usual_s = 0.0
            state.incident = state.incident or Incident("feed_dead")
            notices += state.incident.hold("", time, _message(feed, silent_s), feed.platform)
        return notices


def _fall_silent(state: _State) -> None:
    """It keeps its last alarm only if such silences are usual. One long outage does not make them so."""
    state.silent = True
    if state.last - state.back > HABIT_S:
        state.silences_s.clear()
    state.usual_s = USUAL_SHARE * min(state.silences_s) if len(state.silences_s) == state.silences_s.maxlen else 0.0
    if not state.usual_s:
        state.incident = None


def _message(feed: Feed, silent_s: float) -> str:
    origin = " at ".join(filter(None, (feed.platform, feed.source)))
    duration = f"{silent_s:.0f} s" if silent_s < 600 else f"{silent_s / 60:.0f} min"
    if silent_s >= 7200:
        duration = f"{silent_s / 3600:.1f} h"
    return f"No {feed.what}{f' from {origin}' if origin else ''} for {duration}."
