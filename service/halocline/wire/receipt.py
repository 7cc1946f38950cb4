"""What the service tells a sender, as JSON."""

from typing import Literal

from typing_extensions import TypedDict

from halocline.events import Fault

MAX_REPORTS = 100
NOT_STORED = "not_stored"
IN_USE = "platform_in_use"
INTERNAL_ERROR = "internal_error"
DAMAGED = "damaged"


class Report(TypedDict):
    reason: str
    source: str
    platform: str | None
    count: int
    message: str
    """Of the first."""


class Receipt(TypedDict):
    type: Literal["ack", "unstored", "faults"]
    frame: int
    """How many frames the connection has brought. In an `ack` they are processed and stored; in `unstored`, which
    stands for it while the disk is full, only processed."""
    faults: list[Report]
    """Input that was refused or mended since the last receipt."""


class Tally:
    """Faults counted by feed and reason, so that a million of them take a line."""

    def __init__(self) -> None:
        self._reports: dict[tuple[str, str | None, str], Report] = {}

    def __bool__(self) -> bool:
        return bool(self._reports)

    def count(self, faults: list[Fault]) -> list[Fault]:
        """Returns those that are the first of their kind."""
        return [
            each
            for each in faults
            if self.add(
                Report(
                    reason=each.reason,
                    source=each.source,
                    platform=each.platform,
                    count=1 + each.repeats,
                    message=each.message,
                )
            )
        ]

    def add(self, report: Report) -> bool:
        """True if it is the first of its kind."""
        key = report["source"], report["platform"], report["reason"]
        if key not in self._reports and len(self._reports) >= MAX_REPORTS:
            key = ("", None, "other")
            report = {**report, "source": "", "platform": None, "reason": "other"}
        if key in self._reports:
            self._reports[key]["count"] += report["count"]
            return False
        self._reports[key] = report.copy()
        return True

    def take(self) -> list[Report]:
        reports = list(self._reports.values())
        self._reports = {}
        return reports
