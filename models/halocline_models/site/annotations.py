"""Operators' labels from a service's history, keyed by where and when each contact was.

Ids are not used to find a contact again: a replay numbers its contacts as the service did only if nothing has changed.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from halocline.arrays import apart_deg
from halocline.errors import InputError
from halocline.picture import Contact, Label
from halocline.store.database import MIGRATIONS

SAME_DEG = 3.0
"""The same sound gives the same bearing again. This allows for a replay that starts elsewhere."""

_QUERY = """SELECT c.platform, s.time, s.bearing_deg, a.label, c.id, c.first_time,
    (SELECT mmsi FROM states WHERE id = c.id AND mmsi IS NOT NULL ORDER BY time DESC LIMIT 1)
    FROM annotations a JOIN contacts c ON c.id = a.id JOIN states s ON s.id = a.id WHERE a.label IS NOT NULL"""


class OperatorLabel(NamedTuple):
    """A contact that an operator labelled."""

    label: Label
    id: str
    first_time: float
    mmsi: int | None


class OperatorLabels:
    def __init__(self, data: Path | None) -> None:
        """`data` is a service's data folder, or its history file. The service may be running."""
        self._states: dict[tuple[str, float], list[tuple[float | None, OperatorLabel]]] = defaultdict(list)
        if data is None:
            return
        path = data / "history.sqlite" if data.is_dir() else data
        try:
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as history:
                (version,) = history.execute("PRAGMA user_version").fetchone()
                if not 1 <= version <= len(MIGRATIONS):
                    raise InputError(f"{path} has format {version}, and this Halocline reads up to {len(MIGRATIONS)}.")
                for platform, time, bearing_deg, *labelled in history.execute(_QUERY):
                    self._states[platform, time].append((bearing_deg, OperatorLabel(*labelled)))
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path} cannot be read: {error}. Give --data the service's data folder.") from None

    def on(self, platform: str, time: float, contacts: Sequence[Contact]) -> dict[str, OperatorLabel]:
        """By its id among `contacts`, each labelled contact whose state was stored in this second.

        One that shares its bearing with another is left out, since the label could go to the wrong one.
        """
        found = {}
        for bearing_deg, labelled in self._states.get((platform, time), ()):
            near = [each["id"] for each in contacts if apart_deg(bearing_deg, each["bearing_deg"]) <= SAME_DEG]
            if len(near) == 1:
                found[near[0]] = labelled
        return found
