"""Trains and evaluates Halocline's models. Needs the `train` extra."""

import sys

from halocline import terminal


def main() -> None:
    try:
        terminal.run(__name__)
    except ModuleNotFoundError as error:
        sys.exit(f"Error: This needs {error.name}, from the train extra. In the checkout: pip install '.[train]'")
