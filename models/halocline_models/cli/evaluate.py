"""`halocline-models evaluate`."""

import typer

command = typer.Typer(help="Measures Halocline on seeded simulations.")
