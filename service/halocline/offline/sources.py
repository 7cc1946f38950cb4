"""What sources hold, for Python: `halocline check`, `halocline ais` and `halocline nav`."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from math import isnan
from typing import Any

from halocline.config import Config, ConfigSource, load, scheme
from halocline.errors import InputError
from halocline.events import Event, Fault, Pose, VesselDetails, VesselReport
from halocline.feeds.check import report
from halocline.feeds.logs.reader import feeds, read_log
from halocline.offline.tables import Table
from halocline.wire.receipt import Tally

REPORT_COLUMNS = ("mmsi", "lat", "lon", "sog_kn", "cog_deg")
DETAIL_COLUMNS = ("name", "ship_type", "length_m")
POSE_COLUMNS = ("lat", "lon", "depth_m", "heading_deg", "pitch_deg", "roll_deg", "dead_reckoned")

log = logging.getLogger(__name__)


def check(config: ConfigSource, listen_s: float = 0.0) -> Table:
    """Each line of `halocline check`: its `source`, `text`, and `level`, which is found, warning or problem.

    It listens to live sources for `listen_s`.
    """
    with ThreadPoolExecutor(1) as thread:  # listening needs an event loop, and a notebook's thread has one running
        findings = thread.submit(list, report.check(load(config), listen_s)).result()
    table: Table = {"source": [], "level": [], "text": []}
    source = None
    for level, text in findings:
        if level == "heading":
            source = text
        else:
            for name, value in zip(table, (source, level, text), strict=True):
                table[name].append(value)
    return table


def read_ais(source: Any) -> Table:
    """A row for each position report, with the last name, type and length that the source gives for its vessel.

    `source` is anything that a config takes as `ais`. What is refused is logged, once for each reason.
    """
    reports = []
    details: dict[str, dict[int, Any]] = {name: {} for name in DETAIL_COLUMNS}
    for event in _events(load({"ais": source})):
        if isinstance(event, VesselReport):
            reports.append(event)
        elif isinstance(event, VesselDetails):
            for name, by_mmsi in details.items():
                by_mmsi[event.mmsi] = getattr(event, name) or by_mmsi.get(event.mmsi)
    table = _table(reports, REPORT_COLUMNS)
    table["transceiver_class"] = ["B" if each.class_b else "A" for each in reports]
    return table | {name: list(map(by_mmsi.get, table["mmsi"])) for name, by_mmsi in details.items()}


def read_nav(source: Any, **platform: Any) -> Table:
    """A row for each message of position or attitude, with None for what it does not tell. Headings are true.

    `source` is anything that a config takes as `nav`. The rest are keys of its platform, such as `variation_deg`.
    """
    events = _events(load({"platform": {"id": "own", "nav": source, **platform}}))
    return _table([event for event in events if isinstance(event, Pose)], POSE_COLUMNS)


def _events(config: Config) -> Iterator[Event]:
    said = Tally()
    for source, platform in feeds(config):
        if scheme(source.source):
            raise InputError(f"{source.source} is live, and has no end. `halocline.check` listens to it for a while.")
        for event in read_log(source, platform):
            if isinstance(event, Fault) and said.count([event]):
                log.warning("%s in %s: %s", event.reason, event.source, event.message)
            yield event


def _table(events: list[Any], columns: Iterable[str]) -> Table:
    times = [None if isnan(event.time) else datetime.fromtimestamp(event.time, UTC) for event in events]
    return {"time": times, **{name: [getattr(event, name) for event in events] for name in columns}}
