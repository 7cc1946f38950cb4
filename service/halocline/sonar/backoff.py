"""Keeps a costly trial from being repeated on the same hint. What no model explains is there second after second."""

WAITS_S = (0, 0, 3, 5, 8)
"""After so many failures running."""
STRONGER = 1.5
"""A hint that is so many times the one that failed is something new, and does not wait."""


class Backoff:
    """The wait grows with each trial that fails, and ends with one that succeeds."""

    def __init__(self) -> None:
        self._failures = 0
        self._wait_s = 0
        self._hint = 0.0

    def tick(self) -> None:
        """A second has passed."""
        self._wait_s -= 1

    def allows(self, hint: float) -> bool:
        return self._wait_s <= 0 or hint > STRONGER * self._hint

    def tried(self, hint: float, succeeded: bool) -> None:
        self._failures = 0 if succeeded else self._failures + 1
        self._wait_s = WAITS_S[min(self._failures, len(WAITS_S) - 1)]
        self._hint = hint
