"""What is kept of each contact for after its end: the working of its belief, and a gram of its whole life."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from halocline.engine.explanation import Working
from halocline.picture import serialise, stamp
from halocline.store.database import Database

GRAM_ROWS = 120
MAX_GRAMS = 5000  # of at most 0.3 MB each. Older ones go, unless their contact has raised an alarm or has a remark.

Spectra = dict[str, tuple[float, bytes]]
"""By name, a spectrum's step in hertz and its cells."""

_KEEP_GRAM = """INSERT INTO grams VALUES (?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET layout = excluded.layout, cells = excluded.cells"""
_TRIM_GRAMS = """DELETE FROM grams WHERE rowid <= (SELECT max(rowid) FROM grams) - ?
    AND id NOT IN (SELECT id FROM annotations UNION SELECT contact FROM alarms WHERE contact IS NOT NULL)"""


class Evidence(Working):
    id: str
    time: str


@dataclass(slots=True)
class Gram:
    """Each row is the mean of `step_s` seconds. The step doubles whenever the rows would exceed GRAM_ROWS."""

    first_time: float
    parts: list[tuple[str, float, int]]
    """The name, the step in hertz and the number of cells of each spectrum in a row."""
    step_s: int = 1
    rows: dict[int, NDArray[np.uint8]] = field(default_factory=dict)
    """By their number of steps from `first_time`. A step in which nothing was heard has none."""
    added: int = 0
    _open: tuple[int, int, NDArray[np.uint32]] | None = None
    """The newest row's number, how many seconds it has, and their sum."""

    def add(self, time: float, spectra: Spectra) -> None:
        while (time - self.first_time) // self.step_s >= GRAM_ROWS:
            self._halve()
        number = int((time - self.first_time) // self.step_s)
        total = np.frombuffer(b"".join(cells for _, cells in spectra.values()), np.uint8).astype(np.uint32)
        count = 1
        if self._open and self._open[0] == number:
            count += self._open[1]
            total += self._open[2]
        self._open = number, count, total
        self.rows[number] = ((total + count // 2) // count).astype(np.uint8)
        self.added += 1

    def spectra(self) -> Iterator[tuple[float, Spectra]]:
        """Each row with the time of its last second, oldest first."""
        for number, row in sorted(self.rows.items()):
            cells = np.split(row, np.cumsum([count for *_, count in self.parts]))
            spectra = {
                name: (step_hz, own.tobytes()) for (name, step_hz, _), own in zip(self.parts, cells, strict=False)
            }
            yield self.first_time + (number + 1) * self.step_s - 1, spectra

    def _halve(self) -> None:
        pairs: dict[int, list[NDArray[np.uint8]]] = {}
        for number, row in self.rows.items():
            pairs.setdefault(number // 2, []).append(row)
        self.rows = {number: np.mean(rows, axis=0).round().astype(np.uint8) for number, rows in pairs.items()}
        self.step_s *= 2
        self._open = None


def layout(spectra: Spectra) -> list[tuple[str, float, int]]:
    return [(name, step_hz, len(cells)) for name, (step_hz, cells) in spectra.items()]


class EvidenceLog:
    """On a full disk it holds nothing back, as that would crowd out the history that waits in memory."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def keep_working(self, contact_id: str, time: float, working: Working) -> None:
        if not self._database.error:
            self._database.queue(
                "REPLACE INTO evidence VALUES (?, ?, ?)", [contact_id, time, serialise(working).decode()]
            )

    def keep_gram(self, contact_id: str, gram: Gram) -> None:
        if not self._database.error:
            shape = {"first_time": gram.first_time, "parts": gram.parts, "step_s": gram.step_s, "rows": list(gram.rows)}
            cells = zlib.compress(b"".join(row.tobytes() for row in gram.rows.values()), level=1)
            self._database.queue(_KEEP_GRAM, [contact_id, json.dumps(shape), cells])
            self._database.queue(_TRIM_GRAMS, [MAX_GRAMS])

    def working(self, contact_id: str) -> Evidence | None:
        for row in self._database.rows("SELECT * FROM evidence WHERE id = ?", [contact_id]):
            found: Evidence = json.loads(row["working"]) | {"id": contact_id, "time": stamp(row["time"])}
            return found
        return None

    def gram(self, contact_id: str) -> Gram | None:
        """None also for one that damage has made unreadable."""
        for row in self._database.recall("SELECT * FROM grams WHERE id = ?", [contact_id]):
            try:
                shape = json.loads(row["layout"])
                cells = np.frombuffer(zlib.decompress(row["cells"]), np.uint8).reshape(len(shape["rows"]), -1)
            except (ValueError, zlib.error):
                return None
            rows = dict(zip(shape["rows"], cells, strict=True))
            return Gram(shape["first_time"], [tuple(each) for each in shape["parts"]], shape["step_s"], rows)
        return None
