"""`halocline library`"""

from typing import Annotated

import typer

from halocline.cli._options import LibraryConfig, LibraryFile
from halocline.terminal import printable


def command(
    remove: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Remove this craft.")] = None,
    no_alarm: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Let this craft raise no alarms.")] = None,
    alarm: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Let it raise them again.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each craft.")] = False,
    library: LibraryFile = None,
    config: LibraryConfig = None,
) -> None:
    """List the craft that have been learnt, or prune them."""
    from halocline.config import load
    from halocline.library import file
    from halocline.picture import serialise

    path = library or file.location(load(config).library if config else None)
    if remove or no_alarm or alarm:
        with file.changing(path) as changed:
            for name in no_alarm or ():
                changed.named(name).alarm = False
            for name in alarm or ():
                changed.named(name).alarm = True
            for name in remove or ():
                changed.remove(name)

    held = file.read(path)
    if not json:
        typer.echo(f"{len(held.craft)} craft in {typer.format_filename(path)}")
    for name in held.craft:
        listed = held.listed(name)
        passes = ", ".join(f"{printable(each['source'])} ({each['lines']} lines)" for each in listed["signatures"])
        typer.echo(
            serialise(listed) if json else f"{name:24}  {'alarms' if listed['alarm'] else 'no alarms':9}  {passes}"
        )
