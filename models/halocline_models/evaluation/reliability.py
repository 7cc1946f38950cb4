"""Whether beliefs can be read as probabilities: of held craft, how many are under water at each belief."""

from collections.abc import Iterable
from dataclasses import dataclass

from halocline.simulator.mission import Truth
from halocline_models.evaluation.scoring import Seen, Tally, scored_seconds

BINS = 10


@dataclass(frozen=True)
class Reliability:
    curve: list[tuple[float, float, int]]
    """For each bin that has any: the mean probability, the share that was under water, and the seconds."""
    brier: float
    calibration_error: float
    """The mean gap between probability and share, weighed by seconds."""


def tally(truth: Iterable[Truth], seen: Seen) -> Tally:
    """The probability is the pignistic one: the mass on underwater, and half of that on uncertain."""
    sums = Tally()
    for _, contacts, pairs in scored_seconds(truth, seen):
        for index, target in pairs.items():
            if target.kind != "uncertain":
                belief, under = contacts[index]["belief"], int(target.kind == "underwater")
                chance = belief["underwater"] + belief["uncertain"] / 2
                at = min(int(chance * BINS), BINS - 1)
                sums.update({f"bin {at}": 1, f"chance {at}": chance, f"under {at}": under})
                sums.update({"brier": (chance - under) ** 2})
    return sums


def reliability(sums: Tally) -> Reliability:
    counts = {at: sums[f"bin {at}"] for at in range(BINS) if sums[f"bin {at}"]}
    curve = [(sums[f"chance {at}"] / count, sums[f"under {at}"] / count, count) for at, count in counts.items()]
    total = sum(counts.values()) or float("nan")
    return Reliability(curve, sums["brier"] / total, sum(abs(p - share) * n for p, share, n in curve) / total)
