"""What a replay or a feed came to, for the terminal."""

from collections.abc import Collection

from rich.console import Console
from rich.table import Table
from rich.text import Text

from halocline.offline.tables import HeldContact
from halocline.picture import LABELS, bearings_deg
from halocline.terminal import printable
from halocline.wire.receipt import Report

MAX_ROWS = 40


def show_contacts(contacts: Collection[HeldContact], console: Console) -> None:
    """With too many contacts to list, those heard under water come first, and then those held longest."""
    ranked = sorted(contacts, key=lambda held: (-held.labels["underwater"], -held.labels.total()))
    left_out = max(len(ranked) - MAX_ROWS, 0)
    table = Table(box=None, pad_edge=False, caption=f"and {left_out} shorter contacts" if left_out else None)
    for title in ("Contact", "From", "Held", "Bearing", "Last label", "S", "U", "Ω", "Vessel"):
        table.add_column(title, justify="right" if title in ("Held", "Bearing") else "left", overflow="fold")
    for held in sorted(ranked[:MAX_ROWS], key=lambda held: held.first_time):
        last, vessel = held.last, held.last["vessel"]
        doubt = "?" if len(bearings_deg(last)) > 1 else ""
        relative = " rel" if last["bearing_relative"] else ""
        by_ais = (vessel["name"] or str(vessel["mmsi"])) if vessel else "dark" * last["dark"]
        table.add_row(
            last["id"],
            held.first_time[11:19],
            f"{held.labels.total()} s",
            "-" if last["bearing_deg"] is None else f"{last['bearing_deg']:.0f}°{doubt}{relative}",
            Text(last["label"], "bold red" if last["label"] == "underwater" else ""),
            *(f"{last['belief'][label]:.2f}" for label in LABELS),
            Text(printable(", ".join(filter(None, (last["known_as"], by_ais))))),
        )
    console.print(table if contacts else "No contact was heard.")


def show_faults(reports: list[Report], console: Console) -> None:
    for report in reports:
        line = (
            f"{report['count']} × {report['reason']} in {report['source'] or report['platform']}: {report['message']}"
        )
        console.print(Text(printable(line), "yellow"), soft_wrap=True)
