"""What the benchmarks of the live service share: the tests' harness, and a verdict."""

import sys
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from live import HALOCLINE, SHIP, START, VEHICLE, encounter, eventually, scan, socket, spawned

__all__ = [
    "HALOCLINE",
    "SHIP",
    "START",
    "VEHICLE",
    "check",
    "encounter",
    "eventually",
    "metric",
    "scan",
    "socket",
    "spawned",
]


def metric(server, name):
    families = text_string_to_metric_families(httpx.get(f"{server.url}/metrics", trust_env=False).text)
    return next(sample.value for family in families for sample in family.samples if sample.name == name)


def check(holds, claim):
    """Prints the claim, and ends the run if it is false."""
    print(f"{'ok    ' if holds else 'FAILED'} {claim}", flush=True)
    if not holds:
        sys.exit(1)
