"""`halocline ais`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from halocline.config.schema import Quantities

PROGRESS_EVERY = 20_000  # reports


def command(
    file: Annotated[Path, typer.Argument(help="NMEA, CSV, Parquet or JSON, packed or not, or a folder.")],
    json: Annotated[bool, typer.Option("--json", help="Print a line for each position report of a vessel.")] = False,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2024.")
    ] = None,
    column: Annotated[list[str] | None, typer.Option(help="A table's column, such as lat=Y. May be repeated.")] = None,
    unit: Annotated[list[str] | None, typer.Option(help="A column's unit, such as sog=m/s. May be repeated.")] = None,
) -> None:
    """Say what an AIS log holds: its times, its vessels, and what was refused and why."""
    from math import isnan

    from halocline import terminal
    from halocline.config import Log
    from halocline.events import VesselReport
    from halocline.feeds.check.statistics import FeedStatistics
    from halocline.feeds.logs.inventory import Inventory
    from halocline.feeds.logs.reader import read_in_bulk, read_log
    from halocline.feeds.recorded import no_time
    from halocline.picture import serialise, stamp

    log = Log.model_construct(
        source=str(file), day_first=day_first, columns=_by_quantity(column), units=_by_quantity(unit)
    )
    survey = FeedStatistics()
    inventory = Inventory()
    shown = 0
    with terminal.progress() as progress:
        task = progress.add_task(f"Reading {file.name}", total=None)
        for event in (read_log if json else read_in_bulk)(log, inventory=inventory):
            survey.add(event)
            if json and isinstance(event, VesselReport):
                time = None if isnan(event.time) else stamp(event.time)
                fields = {name: getattr(event, name) for name in ("mmsi", "lat", "lon", "sog_kn", "cog_deg")}
                sys.stdout.buffer.write(serialise({"time": time, **fields}) + b"\n")
            if survey.reports >= shown + PROGRESS_EVERY:
                shown = survey.reports
                progress.update(task, description=f"{survey.reports:,} reports")
    lines = [*survey.lines(), *["No AIS was found."] * (not survey.ais.count), *inventory.lines()]
    if survey.ais.count and survey.ais.span is None:
        lines.append(no_time(log))
    print(*lines, sep="\n", file=sys.stderr if json else sys.stdout)


def _by_quantity(settings: list[str] | None) -> "Quantities":
    from halocline.config.schema import Quantities

    given = dict(setting.partition("=")[::2] for setting in settings or ())
    if unknown := given.keys() - Quantities.model_fields.keys():
        raise typer.BadParameter(f'"{min(unknown)}" is none of {", ".join(Quantities.model_fields)}.')
    return Quantities(**given)
