"""What the benchmarks of the live service share: the tests' harness, and a verdict."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from live import HALOCLINE, SHIP, START, VEHICLE, eventually, scan, socket, spawned

__all__ = ["HALOCLINE", "SHIP", "START", "VEHICLE", "check", "eventually", "scan", "socket", "spawned"]


def check(holds, claim):
    """Prints the claim, and ends the run if it is false."""
    print(f"{'ok    ' if holds else 'FAILED'} {claim}", flush=True)
    if not holds:
        sys.exit(1)
