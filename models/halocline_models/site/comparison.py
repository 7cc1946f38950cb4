"""Old models against new, as the service's own runtime runs them, and whether to switch."""

from pathlib import Path

import numpy as np
from typing_extensions import TypedDict

from halocline.classify.classifier import SOURCES
from halocline.classify.model import CPU, Model
from halocline.offline.recording import fuse_sound
from halocline.picture import LABELS
from halocline_models.passive.examples import Examples

TOLERATED = 0.02
"""How far underwater recall may fall, and errors away from the site rise, in models worth switching to."""


class Score(TypedDict):
    """Shares of the examples. `uncertain` for a craft is an error. A share of no examples is None."""

    errors: float
    underwater_recall: float | None
    false_underwater: float | None


class OldAndNew(TypedDict):
    examples: int
    old: Score
    new: Score


def compare(old: Path, new: Path, examples: Examples) -> OldAndNew:
    return {"examples": len(examples.label), "old": score(old, examples), "new": score(new, examples)}


def score(folder: Path, examples: Examples) -> Score:
    """By sound alone: the two networks' masses, fused and labelled as the service does."""
    masses = {each: Model(each, folder / f"{each}.onnx", CPU)(getattr(examples, each).astype("f")) for each in SOURCES}
    said = fuse_sound(masses).labels()
    called = said == LABELS.index("underwater")
    truly = examples.label == LABELS.index("underwater")
    return {
        "errors": float(np.mean(said != examples.label)),
        "underwater_recall": float(called[truly].mean()) if truly.any() else None,
        "false_underwater": None if truly.all() else float(called[~truly].mean()),
    }


def objections(rows: dict[str, OldAndNew]) -> list[str]:
    """Reasons to keep the old models. The first row is the site's own, where errors must fall."""
    found = []
    for number, (name, row) in enumerate(rows.items()):
        if row["new"]["errors"] >= row["old"]["errors"] + TOLERATED * (number > 0):
            found.append(f"errors {'rose' if number else 'did not fall'} ({name})")
        old = row["old"]["underwater_recall"]
        new = row["new"]["underwater_recall"]
        if old is None or new is None:
            found.append(f"underwater recall is unknown, for want of vehicles ({name})")
        elif new < old - TOLERATED:
            found.append(f"underwater recall fell ({name})")
    return found


def table(rows: dict[str, OldAndNew]) -> str:
    lines = [f"{'old -> new':18}{'examples':>9}{'errors':>19}{'underwater recall':>19}{'false underwater':>19}"]
    for name, row in rows.items():
        pairs = zip(row["old"].values(), row["new"].values(), strict=True)
        cells = ("none" if old is None else f"{old:.1%} -> {new:.1%}" for old, new in pairs)
        lines.append(f"{name:18}{row['examples']:9}{''.join(f'{cell:>19}' for cell in cells)}")
    return "\n".join(lines)
