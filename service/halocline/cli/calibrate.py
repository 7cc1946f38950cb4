"""`halocline calibrate`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from halocline.calibration.run import Calibrated


def command(
    config: Annotated[Path, typer.Argument(help="The config file. It needs recorded sound, navigation and AIS.")],
    out: Annotated[Path, typer.Option(help="The config to write, with what was found.")],
) -> None:
    """Fit each array's wiring, mounting, gains, sound speed, compass deviation and own noise, among ships on AIS."""
    from halocline.calibration.run import calibrate

    count = sum(len(result["changes"]) for result in calibrate(config, out, _show))
    typer.secho(f"Wrote {out}, with {count} key(s) changed. Each ± is one standard deviation.", bold=True)


def _show(result: "Calibrated") -> None:
    import tomlkit

    typer.secho(f'Platform "{result["platform"]}"', bold=True)
    for line in [*result["report"], *tomlkit.dumps(result["changes"]).splitlines()]:
        typer.echo(f"  {line}")
