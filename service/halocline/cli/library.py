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
    from halocline.offline.library_listing import known_craft
    from halocline.picture import serialise

    path = library or file.location(load(config).library if config else None)
    held = known_craft(path, remove=remove or (), no_alarm=no_alarm or (), alarm=alarm or ())
    if not json:
        typer.echo(f"{len(held)} craft in {typer.format_filename(path)}")
    for craft in held:
        passes = ", ".join(f"{printable(each['source'])} ({each['lines']} lines)" for each in craft["signatures"])
        alarms = "alarms" if craft["alarm"] else "no alarms"
        typer.echo(serialise(craft) if json else f"{craft['name']:24}  {alarms:9}  {passes}")
