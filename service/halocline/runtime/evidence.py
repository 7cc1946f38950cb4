"""Gathers each contact's working and spectra while it is held, so that they can be looked at after its end."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from halocline.engine.engine import Results
from halocline.engine.explanation import Working
from halocline.events import Scan
from halocline.picture import Contact
from halocline.runtime.display_buffer import MAX_GRAMS, spectra_of
from halocline.store.evidence import EvidenceLog, Gram, Spectra, layout
from halocline.store.history import INTERVAL_S

JUST_ENDED = 16  # so many grams stay in memory, as their contacts may come back before the next commit
FIRST_STORED = 32  # seconds of a gram. It is stored again each time that it doubles, so a crash loses half at most.


@dataclass(slots=True)
class _Look:
    step: float
    label: str


class EvidenceGatherer:
    def __init__(self, log: EvidenceLog) -> None:
        self.log = log
        self._looks: dict[str, dict[str, _Look]] = {}
        """By platform and contact: when its working was last stored."""
        self._grams: dict[str, dict[str, Gram]] = {}
        """By platform and contact."""
        self._ended: deque[tuple[str, Gram]] = deque(maxlen=JUST_ENDED)

    def take_working(self, scan: Scan, contacts: list[Contact], working: Callable[[str], Working | None]) -> None:
        """Call it right after the scan is fused. A contact that is fading keeps the working of when it was heard."""
        before = self._looks.get(scan.platform, {})
        looks = self._looks[scan.platform] = {}
        for observation, contact in zip(scan.observations, contacts, strict=False):
            last = before.get(contact["id"])
            look = last if last and observation.coasting else _Look(scan.time // INTERVAL_S, contact["label"])
            looks[contact["id"]] = look
            if look != last and (found := working(contact["id"])):
                self.log.keep_working(contact["id"], scan.time, found)

    def take_spectra(self, results: Results) -> None:
        displays = {(each.platform, each.time): each for each in results.displays}
        for scan, contacts in results.scans:
            ids = {each.track: contact["id"] for each, contact in zip(scan.observations, contacts, strict=False)}
            grams = self._grams.setdefault(scan.platform, {})
            for ended in grams.keys() - ids.values():
                self._ended.append((ended, grams.pop(ended)))
                self.log.keep_gram(*self._ended[-1])
            if display := displays.get((scan.platform, scan.time)):
                room = MAX_GRAMS - sum(map(len, self._grams.values()))
                for index, track in enumerate(display.tracks):
                    if (contact_id := ids.get(track)) and (contact_id in grams or room > 0):
                        room -= contact_id not in grams
                        self._add(grams, contact_id, scan.time, spectra_of(display, index))
            if not contacts:
                del self._grams[scan.platform]
                self._looks.pop(scan.platform, None)

    def finish(self) -> None:
        """Stores the gram of every contact that is held."""
        for grams in self._grams.values():
            for contact_id, gram in grams.items():
                self.log.keep_gram(contact_id, gram)
        self._grams.clear()

    def _add(self, grams: dict[str, Gram], contact_id: str, time: float, spectra: Spectra) -> None:
        """A contact that comes back goes on with its stored gram."""
        gram = grams.get(contact_id) or dict(self._ended).get(contact_id) or self.log.gram(contact_id)
        if gram is None or time < gram.first_time or gram.parts != layout(spectra):
            gram = Gram(time, layout(spectra))
        grams[contact_id] = gram
        gram.add(time, spectra)
        if gram.added >= FIRST_STORED and gram.added.bit_count() == 1:
            self.log.keep_gram(contact_id, gram)
