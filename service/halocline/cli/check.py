"""`halocline check`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    config: Annotated[Path, typer.Argument(help="The config file.")],
    listen: Annotated[float, typer.Option(min=0, help="Seconds to listen to the live sources; 0 for none.")] = 5.0,
) -> None:
    """Say what a config's sources hold, and whether sound, navigation and AIS overlap. Exits with 1 on a problem."""
    from collections import Counter

    from halocline.config import load
    from halocline.feeds.check.report import check

    counts: Counter[str] = Counter()
    for level, text in check(load(config), listen):
        counts[level] += 1
        if level == "heading":
            typer.secho(text, bold=True)
        else:
            label, colour = {"warning": ("Warning: ", "yellow"), "problem": ("Problem: ", "red")}.get(level, ("", None))
            typer.secho(f"  {label}{text}".replace("\n", "\n  "), fg=colour)
    verdict = "Not ready" if counts["problem"] else "Ready"
    typer.secho(f"{verdict}: {counts['problem']} problem(s), {counts['warning']} warning(s).", bold=True)
    raise typer.Exit(1 if counts["problem"] else 0)
