"""What every command shares: finding subcommands, progress bars, and errors with no traceback."""

import pkgutil
import sys
from importlib import import_module

import typer
from rich.console import Console
from rich.progress import Progress

from halocline.errors import InputError


def progress() -> Progress:
    """A progress bar on standard error. It draws nothing when that is not a terminal."""
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)


def run(package: str) -> None:
    """Runs a program that has one subcommand for each module of `package`: that module's `command`."""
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
    app.callback()(lambda: None)  # without it, typer folds a lone subcommand into the program
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
