"""A service's data folder: contacts as they were held live, with what operators said of them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import groupby
from math import inf
from pathlib import Path
from typing import Any, cast

from halocline.errors import InputError
from halocline.events import Event
from halocline.picture import Contact
from halocline.report.from_files import Files
from halocline.report.from_recording import Recording
from halocline.report.mission import Excerpt, Progress, Wanted
from halocline.report.survey import PlatformLog, Sighting, Survey
from halocline.report.traffic import MARGIN_S
from halocline.store.ais import AisLog, half_hour
from halocline.store.database import Database
from halocline.store.history import INTERVAL_S, History, Search, State

HISTORY = "history.sqlite"


class DataFolder:
    def __init__(self, folder: Path, recording: Recording | Files | None, scratch: Path) -> None:
        """The history is read from a copy in `scratch`, so a running service is left alone."""
        self.coastline = recording.coastline if recording else None
        self._path = folder / HISTORY
        self._recording = recording
        self._scratch = scratch

    def read(self, survey: Survey, progress: Progress) -> Iterator[Event]:
        if self._recording:
            self._recording.measure(survey, progress)
        progress("Reading the history", 0)
        self._copy()
        with closing(Database(self._scratch)) as database:
            _read_states(History(database).states(Search(since=survey.span[0], until=survey.span[1])), survey)
            first = min((log.first for log in survey.logs), default=0) - MARGIN_S
            last = max((log.last for log in survey.logs), default=0) + MARGIN_S
            stored = "SELECT number FROM ais_half_hours WHERE number BETWEEN ? AND ?"
            for row in database.rows(stored, [half_hour(first), half_hour(last)]):
                yield from AisLog(database, inf).read(row["number"])

    def excerpts(self, wanted: list[Wanted]) -> Iterator[Excerpt]:
        return self._recording.excerpts(wanted) if self._recording else iter(())

    def _copy(self) -> None:
        try:
            with (
                closing(sqlite3.connect(f"{self._path.absolute().as_uri()}?mode=ro", uri=True)) as original,
                closing(sqlite3.connect(self._scratch / HISTORY)) as copy,
            ):
                original.backup(copy)
        except sqlite3.Error as error:
            advice = "Report on a copy of the folder that you may write to. `halocline serve` mends a damaged history."
            raise InputError(f"{self._path} cannot be read: {error}. {advice}") from None


def _read_states(states: Iterator[State], survey: Survey) -> None:
    places: dict[PlatformLog, dict[float, tuple[float, float, float]]] = defaultdict(dict)
    for _, own in groupby(states, lambda state: state["id"]):
        before = inf
        for state in own:
            log = survey.log(state["platform"])
            time = datetime.fromisoformat(state["time"]).timestamp()
            held_s = time - before if 0 < time - before <= INTERVAL_S + 1 else 1
            log.add_sighting(Sighting(time - held_s, time, _contact(state)))
            before = time
            if not log.path and state["platform_lat"] is not None and state["platform_lon"] is not None:
                places[log][time // INTERVAL_S] = time, state["platform_lat"], state["platform_lon"]
    for log, fixes in places.items():
        log.path.moored = len({fix[1:] for fix in fixes.values()}) == 1
        for fix in sorted(fixes.values()):
            log.path.add(*fix)


def _contact(state: State) -> Contact:
    """With what the history does not hold as unknown."""
    position = None if state["lat"] is None else {"lat": state["lat"], "lon": state["lon"]}
    unknown: dict[str, Any] = dict.fromkeys(Contact.__annotations__) | {"tonals_hz": [], "position": position}
    return cast(Contact, unknown | state)
