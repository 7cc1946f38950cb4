"""What a replay or a feed came to, for the terminal."""

from collections import Counter
from dataclasses import dataclass, field

from rich.console import Console
from rich.table import Table
from rich.text import Text

from halocline.picture import LABELS, Contact, Label, Picture, bearings_deg
from halocline.terminal import printable
from halocline.wire.receipt import Report

MAX_ROWS = 40


@dataclass(slots=True)
class _Life:
    first: str
    last: Contact
    labels: Counter[Label] = field(default_factory=Counter)


class Summary:
    def __init__(self) -> None:
        self.pictures = 0
        self._lives: dict[str, _Life] = {}

    def add(self, picture: Picture) -> None:
        self.pictures += 1
        for contact in picture["contacts"]:
            life = self._lives.get(contact["id"])
            if life is None:
                life = self._lives[contact["id"]] = _Life(contact["time"], contact)
            elif life.last["time"] == contact["time"]:
                continue
            life.last = contact
            life.labels[contact["label"]] += 1

    def table(self) -> Table:
        """With too many contacts to list, those heard under water come first, and then those held longest."""
        ranked = sorted(self._lives.values(), key=lambda life: (-life.labels["underwater"], -life.labels.total()))
        left_out = max(len(ranked) - MAX_ROWS, 0)
        table = Table(box=None, pad_edge=False, caption=f"and {left_out} shorter contacts" if left_out else None)
        for title in ("Contact", "From", "Held", "Bearing", "Last label", "S", "U", "Ω", "Vessel"):
            table.add_column(title, justify="right" if title in ("Held", "Bearing") else "left", overflow="fold")
        for life in sorted(ranked[:MAX_ROWS], key=lambda life: life.first):
            last, vessel = life.last, life.last["vessel"]
            doubt = "?" if len(bearings_deg(last)) > 1 else ""
            relative = " rel" if last["bearing_relative"] else ""
            by_ais = (vessel["name"] or str(vessel["mmsi"])) if vessel else "dark" * last["dark"]
            table.add_row(
                last["id"],
                life.first[11:19],
                f"{life.labels.total()} s",
                "-" if last["bearing_deg"] is None else f"{last['bearing_deg']:.0f}°{doubt}{relative}",
                Text(last["label"], "bold red" if last["label"] == "underwater" else ""),
                *(f"{last['belief'][label]:.2f}" for label in LABELS),
                Text(printable(", ".join(filter(None, (last["known_as"], by_ais))))),
            )
        return table

    def show(self, console: Console) -> None:
        console.print(self.table() if self._lives else "No contact was heard.")


def show_faults(reports: list[Report], console: Console) -> None:
    for report in reports:
        line = (
            f"{report['count']} × {report['reason']} in {report['source'] or report['platform']}: {report['message']}"
        )
        console.print(Text(printable(line), "yellow"), soft_wrap=True)
