"""Trains and evaluates Halocline's models. Needs the `train` extra."""

from halocline import terminal


def main() -> None:
    terminal.run(__name__)
