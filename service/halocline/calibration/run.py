"""What `halocline calibrate` does: every platform of a config, and the config that comes of it."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from halocline.calibration import fit, report, rewrite
from halocline.config import ConfigSource, config_file, load, name_of
from halocline.errors import InputError
from halocline.overwriting import refuse_overwriting
from halocline.runtime.inputs import input_files


class Calibrated(TypedDict):
    platform: str
    changes: dict[str, Any]
    """The platform's config keys to set."""
    report: list[str]


def calibrate(
    config: ConfigSource,
    out: str | PathLike[str] | None = None,
    done: Callable[[Calibrated], None] = lambda result: None,
) -> list[Calibrated]:
    """Fits each array among ships on AIS. With `out`, a config file is written again there, with the changes.

    `done` is given each platform's result as soon as there is one.
    """
    settings = load(config)
    source = config_file(config) if isinstance(config, str | PathLike) else None
    if out and not source:
        raise InputError("`out` is for a config that is a file. Update a platform's dict with its `changes` instead.")
    if out and source:
        refuse_overwriting([Path(out)], input_files(source))
        rewrite.check_out(Path(out))
    refusals = {platform.id: fit.refusal(platform) for platform in settings.platforms}
    if all(refusals.values()):
        reasons = "".join(f'\nPlatform "{name}": {reason}.' for name, reason in refusals.items())
        raise InputError(f"{name_of(source or config)} has no array to calibrate.{reasons}")

    results = []
    for platform in settings.platforms:
        if reason := refusals[platform.id]:
            result = Calibrated(platform=platform.id, changes={}, report=[f"Left as it was: {reason}."])
        else:
            fitted = fit.calibrate(settings, platform)
            result = Calibrated(platform=platform.id, changes=fitted.changes(), report=list(report.lines(fitted)))
        results.append(result)
        done(result)
    if out and source:
        rewrite.rewrite(source, Path(out), {each["platform"]: each["changes"] for each in results}, settings)
    return results
