"""Whether beliefs can be read as probabilities: of held craft, how many are under water at each belief."""

from collections.abc import Iterable
from dataclasses import dataclass

from halocline.simulator.mission import Truth
from halocline_models.evaluation.scoring import ContactsBySecond, Tally, scored_seconds

BINS = 10


@dataclass(frozen=True)
class Reliability:
    curve: list[tuple[float, float, int]]
    """For each bin that has any: the mean probability, the share that was under water, and the seconds."""
    brier: float
    calibration_error: float
    """The mean gap between probability and share, weighed by seconds."""


def tally(truth: Iterable[Truth], contacts_at: ContactsBySecond) -> Tally:
    """The probability is the pignistic one: the mass on underwater, and half of that on uncertain."""
    sums = Tally()
    for _, contacts, pairs in scored_seconds(truth, contacts_at):
        for index, target in pairs.items():
            if target.kind != "uncertain":
                belief = contacts[index]["belief"]
                under = int(target.kind == "underwater")
                probability = belief["underwater"] + belief["uncertain"] / 2
                at = min(int(probability * BINS), BINS - 1)
                sums.update({f"bin {at}": 1, f"probability {at}": probability, f"under {at}": under})
                sums.update({"brier": (probability - under) ** 2})
    return sums


def reliability(sums: Tally) -> Reliability:
    counts = {at: sums[f"bin {at}"] for at in range(BINS) if sums[f"bin {at}"]}
    curve = [(sums[f"probability {at}"] / count, sums[f"under {at}"] / count, count) for at, count in counts.items()]
    total = sum(counts.values()) or float("nan")
    # Brier score = mean (p - outcome)². Expected calibration error = Σ n |p - share| / Σ n, over the bins.
    brier = sums["brier"] / total
    calibration_error = sum(seconds * abs(probability - share) for probability, share, seconds in curve) / total
    return Reliability(curve, brier, calibration_error)
