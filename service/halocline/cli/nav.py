"""`halocline nav`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

DECIMALS = {"lat": 8, "lon": 8, "depth_m": 4, "heading_deg": 4, "pitch_deg": 4, "roll_deg": 4}


def command(
    source: Annotated[Path, typer.Argument(metavar="CONFIG|FILE", help="A config, or a log or a folder of logs.")],
    json: Annotated[bool, typer.Option("--json", help="Print a line for each pose, and the rest as errors.")] = False,
    platform: Annotated[str | None, typer.Option(help="Of a config with several, the only one to read.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a FILE's date such as 01/02/2024.")
    ] = None,
) -> None:
    """Say what a navigation source was read as: its files, columns, units and poses. Exits with 1 on a problem."""
    from contextlib import suppress
    from math import isnan, nan

    from halocline.cli._findings import show
    from halocline.config import Config, Log, PlatformConfig, config_file, load
    from halocline.errors import InputError
    from halocline.events import Pose
    from halocline.feeds.check.logs import navigation
    from halocline.feeds.recorded import span
    from halocline.picture import serialise, stamp

    near = nan  # sentences with no date take that of the sound
    if config_file(source).suffix.lower() == ".toml" and (config_file(source).exists() or not source.is_dir()):
        config: Config = load(source)
        platforms = [each for each in config.platforms if platform in (None, each.id)]
        if not platforms:
            raise InputError(f"{source} has no [[platform]]{f' with the id {platform}' if platform else ''}.")
        with suppress(InputError):
            near = span(config)[0]
    else:
        log = Log.model_construct(source=str(source), day_first=day_first)
        platforms = [PlatformConfig.model_construct(id=platform or source.stem, nav=(log,))]

    def write(pose: Pose) -> None:
        line: dict[str, object] = {"time": None if isnan(pose.time) else stamp(pose.time)}
        for name, decimals in DECIMALS.items():
            line[name] = None if (value := getattr(pose, name)) is None else round(value, decimals)
        if line["heading_deg"] == 360:
            line["heading_deg"] = 0.0
        sys.stdout.buffer.write(serialise(line | ({"platform": pose.platform} if len(platforms) > 1 else {})) + b"\n")

    findings = (found for each in platforms for found in navigation(each, near, write if json else None))
    raise typer.Exit(1 if show(findings, to_errors=json)["problem"] else 0)
