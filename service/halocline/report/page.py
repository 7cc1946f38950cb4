"""report.html: one file with no scripts, which needs no network."""

from base64 import b64encode
from collections import Counter
from dataclasses import dataclass
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from halocline.atomic import atomic_write
from halocline.cluster.snapshots import CLOSE_LOOK_S, SNAPSHOT_S
from halocline.passive.level_meter import unit_of
from halocline.picture import stamp
from halocline.report import charts, maps
from halocline.report.exhibits import MOST, Exhibit, detail
from halocline.report.findings import Findings, furthest_m
from halocline.report.mission import Mission
from halocline.report.spans import Spans
from halocline.report.tables import PassageRow, UnheardRow
from halocline.sonar.levels import RADIATED_RULE, mean_db
from halocline.wire import receipt

KINDS = {
    "named": "named by AIS",
    "dark": "dark",
    "surface": "other surface",
    "underwater": "underwater",
    "uncertain": "uncertain",
}
MOST_ROWS = 1000
MOST_UNHEARD = 40
MOST_GAPS = 8
AIS_GAP_S = 300.0
"""A shorter one is a lull in the traffic."""
CYCLE_GAPS = 3
CYCLE_SLACK = 0.1
"""So many gaps that are within this share of one length are the rests of a duty cycle."""


@dataclass(frozen=True)
class Report:
    page: Path
    passages: list[PassageRow]
    unheard: list[UnheardRow]
    """The AIS vessels that came within `near_m`, and were not heard."""
    near_m: float
    faults: list[receipt.Report]
    """Input that was refused or mended."""
    resumed: int
    """How many slices of sound an earlier run had finished."""


def headline(report: Report) -> str:
    counts = _counts(report.passages)
    parts = ", ".join(f"{counts[kind]:,} {words}" for kind, words in KINDS.items() if counts[kind])
    heard = f"{_plural(len(report.passages), 'passage')}: {parts}." if parts else "No craft was heard."
    if not report.unheard:
        return heard
    return f"{heard} {_plural(len(report.unheard), 'AIS vessel')} came within {_distance(report.near_m)} unheard."


def write_page(report: Report, found: list[Findings], mission: Mission, exhibits: dict[int, Exhibit]) -> None:
    passages = report.passages
    unheard = report.unheard
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        data=lambda content, kind: f"data:{kind};base64,{b64encode(content).decode()}",
        time=_time,
        duration=charts.duration,
        distance=_distance,
        number=lambda value, digits=0: "" if value is None else f"{value:,.{digits}f}",
        plural=_plural,
    )
    template = environment.from_string(resources.files(__package__).joinpath("page.html").read_text("utf-8"))
    by_number = {passage.number: passage for each in found for passage in each.passages}
    notable = [row for row in passages if row["label"] == "underwater" or row["dark"]]
    ranked = sorted(notable, key=lambda row: (row["label"] != "underwater", row["passage"] not in exhibits))[:MOST]
    ranked.sort(key=lambda row: (row["label"] != "underwater", row["passage"]))
    counts = _counts(passages)
    page = template.render(
        version=metadata.version("halocline"),
        first=min(each.log.first for each in found),
        last=max(each.log.last for each in found),
        headline=headline(report),
        counts=counts,
        dark_share=(counts["dark"], counts["dark"] + counts["named"]),  # of the ships that AIS could have named
        platforms=[_platform(each, report.near_m, mission) for each in found],
        passages=passages,
        shown=passages[:MOST_ROWS],
        passage_of=by_number,
        notable=ranked,
        notable_count=len(notable),
        exhibits=exhibits,
        unheard=sorted(unheard, key=lambda row: row["cpa_m"] or 0)[:MOST_UNHEARD],
        unheard_count=len(unheard),
        near_m=report.near_m,
        faults=report.faults,
        radiated_rule=RADIATED_RULE,
        snapshot_s=SNAPSHOT_S,
        close_look_s=CLOSE_LOOK_S,
    )
    with atomic_write(report.page) as draft:
        draft.write_text(page, "utf-8")


def _counts(passages: list[PassageRow]) -> Counter[str]:
    return Counter("named" if row["mmsi"] else "dark" if row["dark"] else row["label"] for row in passages)


def _platform(found: Findings, near_m: float, mission: Mission) -> dict[str, Any]:
    log = found.log
    has_levels = bool(len(log.minutes))
    furthest = [range_m for each in found.passages if (range_m := furthest_m(each)) is not None]
    has_vessels = bool(furthest or found.unheard)
    lat, lon = log.path.at(np.array((log.first + log.last) / 2)) if log.path else (None, None)
    return {
        "log": log,
        "place": None
        if lat is None or lon is None
        else f"{abs(lat):.4f}° {'NS'[int(lat < 0)]}, {abs(lon):.4f}° {'EW'[int(lon < 0)]}",
        "sound_s": log.sound.seconds(log.first, log.last),
        "ais_share": found.traffic.covered.seconds(log.first, log.last) / (log.last - log.first),
        "unit": unit_of(log.calibrated),
        "levels_db": (np.median(found.sound.broadband_db), mean_db(found.sound.broadband_db)) if has_levels else None,
        "furthest_m": (np.median(furthest), max(furthest)) if furthest else None,
        "plan": maps.plan(found, near_m, mission.coastline) if log.path else None,
        "hearing": maps.hearing(found) if has_vessels else None,
        "average": charts.spectral_average(found, detail(mission, log)) if has_levels else None,
        "percentiles": charts.percentiles(found) if has_levels else None,
        "timeline": charts.timeline(found) if found.passages else None,
        "named_timeline": len(found.passages) <= charts.NAMED_ROWS,
        "sound_gaps": _gaps(log.sound, log.first, log.last, cycled=True) if log.sound else None,
        "ais_gaps": _gaps(found.traffic.covered, log.first, log.last, cycled=False) if found.traffic.covered else None,
    }


def _gaps(spans: Spans, first: float, last: float, cycled: bool) -> dict[str, Any]:
    """The longest gaps, apart from a duty cycle's rests."""
    gaps = spans.gaps(first, last)
    if not cycled:
        gaps = gaps[np.diff(gaps)[:, 0] >= min(AIS_GAP_S, (last - first) / 10)]
    lengths_s = np.diff(gaps)[:, 0]
    usual_s = float(np.median(lengths_s)) if len(gaps) else 0.0
    rests = abs(lengths_s - usual_s) <= CYCLE_SLACK * usual_s
    rests &= cycled and rests.sum() >= max(CYCLE_GAPS, len(gaps) / 2)
    others = sorted(gaps[~rests].tolist(), key=lambda gap: gap[0] - gap[1])
    return {
        "cycle_s": (float(np.median(np.diff(spans.edges))), usual_s) if rests.any() else None,
        "count": len(others),
        "total_s": float(lengths_s[~rests].sum()),
        "longest": others[:MOST_GAPS],
    }


def _time(time: float | str | None) -> str:
    text = time if isinstance(time, str) else "" if time is None else stamp(round(time))
    return text.replace("T", " ").removesuffix("Z")


def _distance(range_m: float | None) -> str:
    if range_m is None:
        return ""
    return f"{range_m:.0f} m" if range_m < 999.5 else f"{float(f'{range_m / 1000:.3g}'):g} km"


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
