"""What every command shares: finding subcommands, private files, progress bars, and errors with no traceback."""

import io
import os
import pkgutil
import re
import sys
from importlib import import_module, metadata
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from halocline.errors import InputError


def progress() -> Progress:
    """A progress bar on standard error. It draws nothing when that is not a terminal."""
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)


def printable(text: str) -> str:
    """Others' text, with a space for each character that a terminal would obey."""
    return "".join(each if each.isprintable() else " " for each in text)


def run(package: str) -> None:
    """Runs a program that has one subcommand for each module of `package`: that module's `command`."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Windows redirects in a code page, which lacks Ω and most names
    home = import_module(package)
    app = typer.Typer(help=home.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for module in pkgutil.iter_modules(home.__path__):
        if module.name.startswith("_"):
            continue
        command = import_module(f"{package}.{module.name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=module.name)
        else:
            app.command(module.name)(command)
    app.callback()(_start)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"halocline {metadata.version('halocline')}")
        raise typer.Exit


def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
    umask: Annotated[
        str, typer.Option(envvar="HALOCLINE_UMASK", help="New files are private. With 027 your group may read them.")
    ] = "077",
) -> None:
    if not re.fullmatch(r"0?0[0-7]{2}", umask):
        raise InputError(f'The umask is "{umask}". Give three octal digits that start with 0, such as 027.')
    os.umask(int(umask, 8))
