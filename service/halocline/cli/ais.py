"""`halocline ais`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

PROGRESS_EVERY = 20_000  # events


def command(
    file: Annotated[Path, typer.Argument(help="An NMEA log or a CSV export, packed or not, or a folder of them.")],
    json: Annotated[bool, typer.Option("--json", help="Print a line for each position report of a vessel.")] = False,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2024.")
    ] = None,
) -> None:
    """Say what an AIS log holds: its times, its vessels, and what was refused and why."""
    from math import isnan

    from halocline import terminal
    from halocline.config import Log
    from halocline.events import VesselReport
    from halocline.feeds.check.statistics import FeedStatistics
    from halocline.feeds.logs.reader import read_log
    from halocline.feeds.recorded import no_time
    from halocline.picture import serialise, stamp

    log, survey = Log.model_construct(source=str(file), day_first=day_first), FeedStatistics()
    with terminal.progress() as progress:
        task = progress.add_task(f"Reading {file.name}", total=None)
        for count, event in enumerate(read_log(log), 1):
            survey.add(event)
            if json and isinstance(event, VesselReport):
                time = None if isnan(event.time) else stamp(event.time)
                fields = {name: getattr(event, name) for name in ("mmsi", "lat", "lon", "sog_kn", "cog_deg")}
                sys.stdout.buffer.write(serialise({"time": time, **fields}) + b"\n")
            if count % PROGRESS_EVERY == 0:
                progress.update(task, description=f"{survey.reports:,} reports")
    lines = survey.lines() + (["No AIS was found."] if not survey.ais.count else [])
    if survey.ais.count and survey.ais.span is None:
        lines.append(no_time(log))
    print(*lines, sep="\n", file=sys.stderr if json else sys.stdout)
