"""`halocline calibrate`"""

from pathlib import Path
from typing import Annotated

import typer

from halocline.errors import InputError
from halocline.overwriting import refuse_overwriting


def command(
    config: Annotated[Path, typer.Argument(help="The config file. It needs recorded sound, navigation and AIS.")],
    out: Annotated[Path, typer.Option(help="The config to write, with what was found.")],
) -> None:
    """Fit each array's wiring, mounting, gains, sound speed, compass deviation and own noise, among ships on AIS."""
    import tomlkit

    from halocline.calibration import fit, report, rewrite
    from halocline.config import config_file, load
    from halocline.runtime.inputs import input_files

    settings = load(config)
    source = config_file(config)
    refuse_overwriting([out], input_files(config))
    rewrite.check_out(out)
    refusals = {platform.id: fit.refusal(platform) for platform in settings.platforms}
    if all(refusals.values()):
        reasons = "".join(f'\nPlatform "{name}": {reason}.' for name, reason in refusals.items())
        raise InputError(f"{source} has no array to calibrate.{reasons}")

    changes = {}
    for platform in settings.platforms:
        typer.secho(f'Platform "{platform.id}"', bold=True)
        if reason := refusals[platform.id]:
            typer.echo(f"  Left as it was: {reason}.")
            continue
        result = fit.calibrate(settings, platform)
        changes[platform.id] = result.changes()
        for line in [*report.lines(result), *tomlkit.dumps(changes[platform.id]).splitlines()]:
            typer.echo(f"  {line}")
    rewrite.rewrite(source, out, changes, settings)
    count = sum(map(len, changes.values()))
    typer.secho(f"Wrote {out}, with {count} key(s) changed. Each ± is one standard deviation.", bold=True)
