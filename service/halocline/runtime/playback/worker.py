"""The worker of a replay. It stores the seconds as they are read, and answers for the one that is shown."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from halocline.config import Config
from halocline.engine.engine import Results
from halocline.events import Event
from halocline.picture import Annotation
from halocline.runtime.claims import Connection
from halocline.runtime.playback.reading import Second
from halocline.runtime.playback.seconds import StoredSeconds, StoredSituation
from halocline.runtime.worker import Outcome, Worker
from halocline.store.carried import CarriedRemarks
from halocline.store.remarks import Remarks
from halocline.store.replay_alarms import ReplayAlarms

log = logging.getLogger(__name__)


class ReplayWorker(Worker):
    """Its history is the whole mission's, as far as that has been read. Its own engine gets no events."""

    alarms: ReplayAlarms

    def __init__(self, config: Config, data: Path) -> None:
        super().__init__(config, data)
        self._carried = CarriedRemarks(self.database)
        self.remarks = Remarks(self.database)
        self.alarms = ReplayAlarms(self.database, self.remarks)
        self._seconds = StoredSeconds(data)
        self._shown = self._seconds.at(0)

    @property
    def situation(self) -> StoredSituation:
        return self._shown

    def process(
        self, batches: list[list[Event]], tick: bool, busy: bool, connections: Sequence[Connection | None] = ()
    ) -> Outcome:
        self.database.commit()
        return Outcome(Results(), self.picture, unshown=False, texts=[], faults=[[] for _ in batches], unstored=None)

    def keep(self, seconds: list[Second]) -> None:
        for second in seconds:
            self._seconds.add(second)
            results = second.results
            for scan, contacts in [*results.scans, *((scan, [contact]) for scan, contact in results.summaries)]:
                self._carried.place(scan, contacts, self.remarks)
            for scan, contacts in results.scans:
                self.evidence.take_working(scan, contacts, second.snapshot.workings.get)
            self._store_contacts(results, second.snapshot.workings.get, second.next_contact)
            self.alarms.take(second.number, results.alarms)
            self._continuity.ais.add(second.ais)
        self.database.commit()

    def finish_reading(self) -> None:
        self._finish_contacts()
        self.database.commit()
        for contact_id, remark in self._carried.unplaced():
            log.warning("No contact is now where %s was. Its remark waits for a later replay: %s", contact_id, remark)

    def show(self, second: float) -> None:
        self._shown = self._seconds.at(second)
        picture = self._shown.snapshot.picture
        self.picture = self.remarks.shown({**picture, "sequence": self.picture["sequence"] + 1})
        self.alarms.show(second)

    def annotate(self, contact_id: str, edit: Callable[[Annotation | None], Annotation | None]) -> Annotation | None:
        annotation = super().annotate(contact_id, edit)
        self.alarms.follow_remarks()
        self.database.commit()
        return annotation

    def _partners(self, contact_id: str) -> list[str]:
        """All with which it is ever cross-fixed, so that a remark does not depend on the second that is shown."""
        return self.history.partners(contact_id)

    def close(self) -> None:
        super().close()
        self._seconds.reel.close()
