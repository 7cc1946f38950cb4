"""`halocline check`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    config: Annotated[Path, typer.Argument(help="The config file.")],
    listen: Annotated[float, typer.Option(min=0, help="Seconds to listen to the live sources; 0 for none.")] = 5.0,
) -> None:
    """Say what a config's sources hold, and whether sound, navigation and AIS overlap. Exits with 1 on a problem."""
    from halocline.cli._findings import show
    from halocline.config import load
    from halocline.feeds.check.report import check

    counts = show(check(load(config), listen))
    verdict = "Not ready" if counts["problem"] else "Ready"
    typer.secho(f"{verdict}: {counts['problem']} problem(s), {counts['warning']} warning(s).", bold=True)
    raise typer.Exit(1 if counts["problem"] else 0)
