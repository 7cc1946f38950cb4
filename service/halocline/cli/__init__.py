"""Surface, underwater or uncertain: a belief for each sonar contact, from hydrophones and AIS."""

from halocline import terminal


def main() -> None:
    terminal.run(__name__)
