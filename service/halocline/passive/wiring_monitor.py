"""Tests an array's wiring while the service runs: at the start, and then every few minutes."""

from itertools import cycle

from halocline.arrays import Floats
from halocline.events import Platform
from halocline.sonar import wiring, wiring_report

BLOCKS = 6
REST_S = 300


class WiringMonitor:
    """A fault must show in two tests running, and is reported once. It counts seconds, so gaps do not matter."""

    def __init__(self, platform: Platform) -> None:
        self._count = len(platform.elements_m)
        self._speed_m_s = platform.sound_speed_m_s
        self._elements_m = platform.elements_m
        self._parts = cycle(wiring.parts(platform.elements_m, platform.gains))
        self._part = next(self._parts, None)
        self._test: wiring.WiringTest | None = None
        self._resting_s = 0
        self._suspected: set[int] = set()
        self._reported: set[int] = set()

    def add(self, second: Floats, band_hz: float) -> str | None:
        """Takes a second (channels, samples), and says what is newly found to be wrong."""
        self._resting_s = max(self._resting_s - 1, 0)
        if self._part is None or self._resting_s:
            return None
        if self._test is None or self._test.band_hz != band_hz:
            self._test = wiring.WiringTest(self._elements_m, self._part, self._speed_m_s, band_hz)
        self._test.add(second)
        if self._test.blocks < BLOCKS:
            return None
        verdict = self._test.verdict()
        self._test = None
        faulty = {channel for each in (verdict.wiring, *verdict.twins) for channel in each.faulty}
        news = set(verdict.wiring.faulty) - self._reported
        if news and not self._suspected:
            self._suspected = faulty
            return None
        confirmed = news & self._suspected
        self._suspected = set()
        self._resting_s = REST_S
        self._part = next(self._parts)
        if not confirmed:
            return None
        self._reported |= faulty
        return wiring_report.finding(verdict, range(self._count))
