"""Scores mission folders under both profiles: python benchmarks/missions.py FOLDER...

Each holds a mission.toml and a truth.csv, as `halocline simulate` writes them. A star marks a missed target.
"""

import sys
from pathlib import Path

from halocline.runtime.replay import replay
from halocline_models.evaluation.scoring import by_second, figures, read_truth, tally

AT_LEAST = {"held": 0.95, "right": 0.95, "underwater_found": 0.90, "identified": 0.90}
AT_MOST = {
    "false_underwater": 0.005,
    "ghosts": 0.03,
    "misidentified": 0.02,
    "bearing_rms_deg": 2,
    "ids_per_target": 1.35,
}
NAMES = [*AT_LEAST, *AT_MOST]


def cell(name, value):
    if value is None:
        return "- "
    return f"{value:.3f}" + (" " if AT_LEAST.get(name, 0) <= value <= AT_MOST.get(name, 1.0) else "*")


def line(mission, profile, cells):
    print(
        f"{mission:16}{profile:8}",
        *(text.rjust(max(len(name), 6) + 1) for name, text in zip(NAMES, cells, strict=True)),
    )


if __name__ == "__main__":
    folders = [Path(name) for name in sys.argv[1:]] or sys.exit(__doc__)
    for folder in folders:
        if not ((folder / "mission.toml").is_file() and (folder / "truth.csv").is_file()):
            sys.exit(f"{folder} is no mission folder: it needs a mission.toml and a truth.csv.")
    line("mission", "profile", [f"{name} " for name in NAMES])
    for folder in folders:
        truth = read_truth(folder / "truth.csv")
        for profile in ("field", "paper"):
            found = figures(tally(truth, by_second(replay(folder / "mission.toml", profile))))
            line(folder.resolve().name, profile, [cell(name, found[name]) for name in NAMES])
