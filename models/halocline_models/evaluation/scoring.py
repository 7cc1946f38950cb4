"""Scores contacts against a mission's truth, second by second."""

import csv
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import cast

from halocline.arrays import wrap_deg
from halocline.picture import Contact, Label, Picture
from halocline.simulator.mission import Truth

SETTLE_S = 30
"""Tracks and matches take this long to form, and it is not scored."""
GATE_DEG = 10.0
"""A contact farther than this from a target is not that target."""

Tally = Counter[str]
"""Sums, so that missions add up. Most count seconds of one target or contact."""
ContactsBySecond = Mapping[int, Sequence[Contact]]
"""The contacts in each whole second."""

FIGURES = {
    "held": ("held", "target"),
    "right": ("right", "held"),
    "opposite": ("opposite", "held"),
    "underwater_found": ("found", "underwater"),
    "false_underwater": ("false_underwater", "other"),
    "ghosts": ("ghost", "contact"),
    "identified": ("identified", "listed"),
    "misidentified": ("misidentified", "held"),
    "bearing_rms_deg": ("squared_deg2", "bearing"),
    "ids_per_target": ("ids", "targets_held"),
}
"""Each is one sum of a tally over another."""


def pair(targets: Sequence[Truth], contacts: Sequence[Contact]) -> dict[int, Truth]:
    """The target of each contact that has one, by the contact's index: one to one, and the nearest first.

    The pairing is greedy on purpose. It is part of the figures' definition, and an optimal one would change them.
    """
    pairs: dict[int, Truth] = {}
    choices = product(targets, range(len(contacts)))
    for target, index in sorted(choices, key=lambda choice: _off_deg(choice[0], contacts[choice[1]])):
        if _off_deg(target, contacts[index]) <= GATE_DEG and index not in pairs and target not in pairs.values():
            pairs[index] = target
    return pairs


def scored_seconds(
    truth: Iterable[Truth], contacts_at: ContactsBySecond
) -> Iterator[tuple[list[Truth], Sequence[Contact], dict[int, Truth]]]:
    """Each second's targets, contacts and pairs."""
    seconds = defaultdict(list)
    for row in truth:
        seconds[row.time].append(row)
    for second in sorted(seconds)[SETTLE_S:]:
        targets = seconds[second]
        contacts = contacts_at.get(second, ())
        yield targets, contacts, pair(targets, contacts)


def tally(truth: Iterable[Truth], contacts_at: ContactsBySecond) -> Tally:
    sums = Tally()
    ids = set()
    for targets, contacts, pairs in scored_seconds(truth, contacts_at):
        sums.update(target=len(targets), underwater=sum(target.kind == "underwater" for target in targets))
        for index, contact in enumerate(contacts):
            target = pairs.get(index)
            called = contact["label"] == "underwater"
            if target and target.kind == "underwater":
                sums.update(contact=1, found=int(called))
            else:
                sums.update(contact=1, other=1, false_underwater=int(called), ghost=int(not target))
            if target:
                sums.update(_held(target, contact))
                ids.add((target.target, contact["id"]))
    sums.update(ids=len(ids), targets_held=len({target for target, _ in ids}))
    return sums


def figures(sums: Tally) -> dict[str, float | None]:
    """A figure with nothing to count is None."""
    found = {name: sums[part] / sums[whole] if sums[whole] else None for name, (part, whole) in FIGURES.items()}
    squared = found["bearing_rms_deg"]
    return found | {"bearing_rms_deg": squared and math.sqrt(squared)}


def by_second(pictures: Iterable[Picture]) -> ContactsBySecond:
    return {_second(picture["time"]): picture["contacts"] for picture in pictures if picture["time"]}


def read_truth(path: Path) -> list[Truth]:
    """A mission folder's truth.csv. Its targets may have any names, and are numbered here."""
    numbers: dict[str, int] = {}
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [
            Truth(
                time=_second(row["time"]),
                target=numbers.setdefault(row["target"], len(numbers) + 1),
                kind=cast(Label, row["kind"]),
                mmsi=int(row["mmsi"]) if row["mmsi"] else None,
                bearing_deg=float(row["bearing_deg"]) if row["bearing_deg"] else None,
                range_m=float(row["range_m"] or "nan"),
            )
            for row in csv.DictReader(file)
        ]


def _held(target: Truth, contact: Contact) -> dict[str, float]:
    label = contact["label"]
    mmsi = contact["vessel"] and contact["vessel"]["mmsi"]
    return {
        "held": 1,
        "right": int(label == target.kind),
        "wrong": int(label != target.kind),
        "opposite": int(label not in (target.kind, "uncertain")),
        "listed": int(target.mmsi is not None),
        "identified": int(mmsi is not None and mmsi == target.mmsi),
        "misidentified": int(mmsi not in (None, target.mmsi)),
        "bearing": int(target.bearing_deg is not None),
        "squared_deg2": _off_deg(target, contact) ** 2,
    }


def _off_deg(target: Truth, contact: Contact) -> float:
    if target.bearing_deg is None:
        return 0.0
    return math.inf if contact["bearing_deg"] is None else abs(wrap_deg(contact["bearing_deg"] - target.bearing_deg))


def _second(stamp: str) -> int:
    return round(datetime.fromisoformat(stamp).timestamp())
