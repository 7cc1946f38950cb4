"""What an alarm is. One cause is one alarm, which is updated for as long as the cause lasts or comes back."""

from typing import Literal

from typing_extensions import TypedDict

from halocline.picture import stamp

Kind = Literal[
    "underwater",
    "close_pass",
    "dark",
    "conflict",
    "miswired",
    "feed_dead",
    "falling_behind",
    "disk_full",
    "damaged",
    "platform_in_use",
]

PRIORITY: dict[Kind, int] = {
    "underwater": 1,
    "close_pass": 2,
    "feed_dead": 2,
    "disk_full": 2,
    "damaged": 2,
    "platform_in_use": 2,
    "dark": 3,
    "conflict": 3,
    "miswired": 3,
    "falling_behind": 3,
}
"""1 is the highest. Nothing shares it with `underwater`, so no other kind can bury that."""

UPDATE_S = 60.0
"""An alarm whose cause lasts gets a new message this often."""


class AlarmState(TypedDict):
    kind: Kind
    time: str
    """When it was raised."""
    message: str
    platform: str | None
    contact: str | None
    """The newest id of its target."""
    count: int
    """How many times its cause has begun."""
    updated: str | None
    ended: str | None
    """When its cause was seen to stop. None again if that comes back."""


class Notice(AlarmState):
    """An alarm as it is raised or updated, before it is stored."""

    key: str
    """The same in an alarm and all its updates."""


def notice(kind: Kind, time: float, message: str, platform: str | None = None, contact: str | None = None) -> Notice:
    return Notice(
        key=f"{time} {message}",
        kind=kind,
        time=stamp(time),
        message=message,
        platform=platform,
        contact=contact,
        count=1,
        updated=None,
        ended=None,
    )


class Incident:
    """One alarm through its life. Several may hold it at once, such as two platforms' contacts of one target."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self._holders: list[str] = []
        self._told: Notice | None = None
        self._told_time = 0.0

    @property
    def age_order(self) -> tuple[str, str]:
        """Least for the one that was raised first. It must have been held."""
        assert self._told
        return self._told["time"], self._told["key"]

    def hold(
        self, holder: str, time: float, message: str, platform: str | None = None, contact: str | None = None
    ) -> list[Notice]:
        """Says that the cause is present. Gives the alarm if it is new, and an update if one is due."""
        begins = not self._holders
        if holder not in self._holders:
            self._holders.append(holder)
        if self._told is None:
            return self._tell(notice(self.kind, time, message, platform, contact), time)
        if not begins and (holder != self._holders[0] or abs(time - self._told_time) < UPDATE_S):
            return []
        update = self._told.copy()
        update.update({"message": message, "platform": platform, "contact": contact})
        update.update({"count": update["count"] + begins, "updated": stamp(time), "ended": None})
        return self._tell(update, time)

    def release(self, holder: str, time: float, message: str | None = None) -> list[Notice]:
        """Gives an update if this was its last holder. `message` says why it ends, unless its cause has stopped."""
        if holder not in self._holders:
            return []
        self._holders.remove(holder)
        if self._holders or self._told is None:
            return []
        message = message or self._told["message"]
        return self._tell({**self._told, "message": message, "updated": stamp(time), "ended": stamp(time)}, time)

    def _tell(self, told: Notice, time: float) -> list[Notice]:
        self._told = told
        self._told_time = time
        return [told]
