"""What a file or folder of AIS or navigation was read as."""

from collections.abc import Callable, Generator, Iterator
from itertools import combinations
from math import nan

import numpy as np

from halocline.config import Log, PlatformConfig, scheme
from halocline.errors import InputError
from halocline.events import Pose
from halocline.feeds.check.finding import Finding
from halocline.feeds.check.statistics import FeedStatistics
from halocline.feeds.logs.inventory import Inventory
from halocline.feeds.logs.reader import read_in_bulk
from halocline.feeds.nmea.compasses import APART_DEG
from halocline.feeds.recorded import no_time

DOUBTS = frozenset(
    {"unreadable_file", "logger_clock", "no_variation", "two_compasses", "unknown_angle", "no_seconds"}
    | {"too_fast", "position_jump", "heading_off_track", "doubtful_pitch", "doubtful_unit"}
)
"""The faults that are warnings, because the rest of the source may be misread or incomplete."""


def heading(log: Log, owner: PlatformConfig | None) -> Finding:
    return "heading", f'Navigation of "{owner.id}": {log.source}' if owner else f"AIS: {log.source}"


def counts(survey: FeedStatistics) -> Iterator[Finding]:
    yield from (("found", line) for line in survey.totals())
    yield from (("warning" if reason in DOUBTS else "found", line) for reason, line in survey.faults().items())


def read(
    log: Log,
    owner: PlatformConfig | None,
    survey: FeedStatistics,
    near: float,
    take: Callable[[Pose], None] | None = None,
) -> Generator[Finding, None, bool]:
    """Reads a source through into `survey`, and passes each pose to `take`. Returns whether it could be read."""
    inventory = Inventory()
    try:
        for event in read_in_bulk(log, owner, near=near, inventory=inventory):
            survey.add(event)
            if take and isinstance(event, Pose):
                take(event)
    except InputError as error:
        yield "problem", str(error)
        return False
    yield from (("found", line) for line in inventory.lines())
    yield from counts(survey)
    kinds = (survey.ais, survey.positions, survey.headings, survey.attitudes, survey.depths)
    if not any(times.count for times in kinds):
        yield "problem", "It holds neither AIS nor navigation that can be used."
    elif not any(times.span for times in kinds):
        yield "problem", no_time(log)
    return True


def navigation(platform: PlatformConfig, near: float, take: Callable[[Pose], None] | None) -> Iterator[Finding]:
    """Of all of a platform's sources."""
    if not platform.nav:
        yield "heading", f'Navigation of "{platform.id}"'
        if platform.position is None:
            yield "problem", "It has no `nav` or `position`."
            return
        yield "found", f"Moored at {platform.position.lat:.5f}, {platform.position.lon:.5f}"
        if take:
            take(Pose(time=nan, platform=platform.id, **platform.position.model_dump()))
    surveys = {}
    for log in platform.nav:
        yield heading(log, platform)
        if scheme(log.source):
            yield "found", "Live, and not listened to. `halocline check` listens."
            continue
        survey = surveys[log.source] = FeedStatistics()
        yield from read(log, platform, survey, near, take)
        if survey.ais.count and not (survey.positions.count or survey.headings.count):
            yield "warning", "It holds AIS, but no position or heading of the platform itself."
    yield from compare_compasses(surveys)


def compare_compasses(surveys: dict[str, FeedStatistics]) -> Iterator[Finding]:
    """Of two sources whose headings differ, the service takes the first in `nav`."""
    for (one, first), (other, second) in combinations(surveys.items(), 2):
        if minutes := first.mean_headings.keys() & second.mean_headings.keys():
            apart = [np.angle(first.mean_headings[at] * second.mean_headings[at].conjugate(), True) for at in minutes]
            if (apart_deg := abs(np.median(apart))) > APART_DEG:
                remedy = 'The first is used. Give the worse one `columns = { heading = "" }`.'
                yield "warning", f"The headings of {one} and {other} differ by {apart_deg:.1f}°. {remedy}"
