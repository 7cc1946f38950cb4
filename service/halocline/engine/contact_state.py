"""One platform's contacts, and the evidence on them from scan to scan."""

import math
from collections.abc import Iterator

import numpy as np

from halocline.ais.alignment import MEMORY_S, AlignmentWindow, moved
from halocline.ais.coverage import Coverage
from halocline.ais.store import AisStore
from halocline.arrays import Bools, Floats, Ints
from halocline.events import Scan
from halocline.evidence import acoustic_mass, ais_mass
from halocline.evidence.ais_association import Association, associate
from halocline.evidence.fusion import SURFACE, UNCERTAIN, UNDERWATER, Fusion, dve_nds, is_mass, normalised
from halocline.evidence.masses import VACUOUS, dempster, lean
from halocline.evidence.method import Method

AIS = "ais"
MAX_ACOUSTIC_SOURCES = 8
"""A platform's further sources are ignored."""
SUMMARY_S = 15.0
"""A scan with none shortly before it, as over a thin link, stands for so much listening."""
OWN_LEAN = 0.15
"""Sound itself must lean so far to underwater for that label: missing AIS is never enough."""


class PlatformContacts:
    """Every array has a row for each observation of `scan`, and a column for each of `sources` if it has columns."""

    def __init__(self, method: Method, traffic: AisStore, numbers: Iterator[int]) -> None:
        self.method = method
        self.scan = Scan(time=-math.inf, platform="")
        self.ids: list[str] = []
        self.sources = [name for name in acoustic_mass.PASSIVE if method.counts(name)]
        self.labels: Ints = np.empty(0, int)
        self.dark: Bools = np.empty(0, bool)
        self.ais = ais_mass.published(Association.empty(0, Coverage(0.0, "silent")), method)
        self.dark_share = ais_mass.DarkShare()
        self.given: Floats
        """The masses as they came, before `field` averages and discounts them."""
        self.conflict: Floats
        self.fusion: Fusion
        """Its last source is AIS."""

        self._traffic, self._numbers = traffic, numbers
        self._window = AlignmentWindow(method.window_s, method.step_s)
        self._associated = -math.inf
        self._tracks: list[str] = []
        self._born: Floats = np.empty(0)
        self.mean: Floats = np.empty((0, len(self.sources), 3))
        self._weight_s: Floats = np.empty((0, len(self.sources)))
        self.heard_s: Floats = np.empty((0, len(self.sources)))

    def update(self, scan: Scan) -> None:
        """Takes a scan that is no older than the last, in which no track comes twice."""
        method, field, elapsed_s = self.method, self.method.profile == "field", scan.time - self.scan.time
        self.scan = scan
        changed = self._arrange(born=scan.time - min(elapsed_s, SUMMARY_S))
        coasting = np.array([observation.coasting for observation in scan.observations], bool)
        self.given, present = self._masses()
        masses = self.given
        if field:
            masses = self._listen(present, coasting, elapsed_s)
            present = self.heard_s > 0
        by_sound = dempster(masses)[0]
        sound_lean = lean(by_sound)

        if changed or scan.time // method.step_s != self._associated // method.step_s:
            self._associate(by_sound, coasting)
        by_ais = ais_mass.beside_sound(self.ais.masses, by_sound) if field else self.ais.masses
        masses = np.concatenate([masses, by_ais[:, None]], axis=1)
        present = np.concatenate([present, np.full((len(present), 1), method.counts(AIS))], axis=1)
        anchored = np.zeros_like(present)
        anchored[:, -1] = self.ais.confirmed
        self.fusion = dve_nds(masses, present, method, anchored)

        self.labels, self.conflict = self.fusion.labels(self.labels), self.fusion.conflict
        if field:
            self.labels[(self.labels == UNDERWATER) & (sound_lean > -OWN_LEAN)] = UNCERTAIN
            self.conflict = np.maximum(self.conflict, -sound_lean * lean(self.ais.masses))  # yielding hides nothing
        self.dark = (self.labels == SURFACE) & self.ais.unexplained

    def _arrange(self, born: float) -> bool:
        """Follows a change in the list of contacts, and tells whether there was one."""
        tracks = [observation.track for observation in self.scan.observations]
        if tracks == self._tracks:
            return False
        former = {track: row for row, track in enumerate(self._tracks)}
        rows = np.array([former.get(track, -1) for track in tracks], int)
        self._tracks = tracks
        self.ids = [self.ids[row] if row >= 0 else f"{self.scan.platform}-{next(self._numbers)}" for row in rows]
        self.labels, self._born = moved(self.labels, rows, UNCERTAIN), moved(self._born, rows, born)
        self.mean = moved(self.mean, rows, VACUOUS)
        self._weight_s, self.heard_s = moved(self._weight_s, rows, 0), moved(self.heard_s, rows, 0)
        self.ais, self.dark = self.ais.arranged(rows), moved(self.dark, rows, False)
        self._window.arrange(rows)
        return True

    def _masses(self) -> tuple[Floats, Bools]:
        """What the observations carry, and where they carry a true mass. The rest is vacuous."""
        observations = self.scan.observations
        for name in sorted({name for o in observations for name in o.masses}.difference(self.sources)):
            if name != AIS and self.method.counts(name) and len(self.sources) < MAX_ACOUSTIC_SOURCES:
                self.sources.append(name)
                self.mean = np.insert(self.mean, len(self.sources) - 1, VACUOUS, axis=1)
                self._weight_s, self.heard_s = (np.pad(a, [(0, 0), (0, 1)]) for a in (self._weight_s, self.heard_s))
        numbers = [x for o in observations for name in self.sources for x in o.masses.get(name, (0, 0, 0))]
        masses = np.array(numbers, float).reshape(len(observations), len(self.sources), 3)
        present = is_mass(masses)
        return normalised(np.where(present[..., None], masses, VACUOUS)), present

    def _listen(self, present: Bools, coasting: Bools, elapsed_s: float) -> Floats:
        """A contact's mean begins with the first mass that says anything. A source that drops out fades from it."""
        known = self.heard_s > 0
        speaks = (self.given[..., UNCERTAIN] < 1).any(axis=1)
        listening = np.where(known.any(axis=1), ~coasting, speaks)
        news_s = (listening[:, None] & (present | known)) * min(elapsed_s, SUMMARY_S)
        kept = math.exp(-elapsed_s / self.method.memory_s)
        self.mean, self._weight_s = acoustic_mass.averaged(self.mean, self._weight_s, self.given, news_s, kept)
        self.heard_s += news_s
        return acoustic_mass.trusted(self.mean, self.heard_s, self.sources)

    def _associate(self, by_sound: Floats, coasting: Bools) -> None:
        method, scan, before = self.method, self.scan, self.ais
        if before.association.coverage.state == "healthy":
            elapsed_s = min(scan.time - self._associated, MEMORY_S)
            self.dark_share.count(int(before.confirmed.sum()), int(self.dark.sum()), elapsed_s)
        self._associated = scan.time

        if not (self.ids and method.counts(AIS)):
            found = Association.empty(len(self.ids), Coverage(0.0, "silent"))
        else:
            found = associate(scan, self._window, self._traffic, method, by_sound, self.dark_share.value)
        if method.profile == "paper":
            self.ais = ais_mass.published(found, method)
        else:
            self.ais = ais_mass.weighed(found, before, method, scan.time - self._born, coasting, self.dark_share.value)
