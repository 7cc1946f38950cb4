"""One platform's contacts, and the evidence on them from scan to scan."""

import math
from collections.abc import Sequence

import numpy as np

from halocline.ais.coverage import Coverage
from halocline.ais.store import AisStore
from halocline.ais.tracks import VesselTrack
from halocline.arrays import Bools, Floats, Ints, former_rows, reordered
from halocline.contact_history import KEEP_S, RATE_WINDOW_S, ContactHistory, bearing_rate_deg_s
from halocline.events import Scan
from halocline.evidence import discounts
from halocline.evidence.acoustic_mass import SUMMARY_S, AcousticMasses
from halocline.evidence.ais_association import associate
from halocline.evidence.ais_evidence import Association
from halocline.evidence.ais_mass import DarkShare, field_evidence
from halocline.evidence.field import field_fusion
from halocline.evidence.fusion import Fusion, dve_nds
from halocline.evidence.fuzzy import paper_evidence
from halocline.evidence.likelihood import Ranges
from halocline.evidence.masses import SURFACE, UNCERTAIN, dempster, signed_support
from halocline.evidence.method import Method
from halocline.evidence.navigation_error import NavigationError
from halocline.evidence.sources import AIS_SOURCE
from halocline.localisation.estimate import Estimate
from halocline.localisation.motion import MotionAnalysis

SCAN_S = 1.0
_SILENT = Coverage(0.0, "silent")


class PlatformContacts:
    """Every array has a row for each observation of `scan`."""

    def __init__(self, method: Method, store: AisStore, summarised: bool = False) -> None:
        """`summarised` says that its scans are samples of unbroken listening, as a packet's are."""
        self.method = method
        self.scan = Scan(time=-math.inf, platform="")
        self.navigation = NavigationError()
        self.history = ContactHistory(method.step_s)
        self.bearing_rate_deg_s: Floats = np.empty(0)
        """As of the history's last step. NaN where it is unknown."""
        self.motion = MotionAnalysis()
        self.estimates: list[Estimate | None] = []
        """By motion analysis, which takes nothing from AIS."""
        self.sound = AcousticMasses(method)
        self.ais = paper_evidence(Association.empty(0, _SILENT), method)
        self.dark_share = DarkShare()
        self.sources: list[str] = []
        """The name of each source of `fusion`."""
        self.fusion: Fusion
        self.conflict: Floats
        self.labels: Ints = np.empty(0, int)
        self.dark: Bools = np.empty(0, bool)

        self._store = store
        self._summarised = summarised
        self._interval_s = SCAN_S
        self._step_time = -math.inf
        self._tracks: list[str] = []
        self._detected_s: Floats = np.empty(0)

    def update(self, scan: Scan, told: Estimate | None = None) -> None:
        """Takes a scan that is no older than the last, in which no track comes twice.

        `told` is what motion analysis elsewhere has found of the scan's only contact.
        """
        elapsed_s = scan.time - self.scan.time
        self.scan = scan
        changed = self._reorder()
        step_s = self.method.step_s
        is_step = changed or scan.time // step_s != self._step_time // step_s
        if is_step and self._tracks:
            self.history.add(scan)
            self.bearing_rate_deg_s = bearing_rate_deg_s(self.history.since(scan.time - RATE_WINDOW_S))
        self.estimates = self.motion.update(scan)
        if told and self.estimates:
            self.estimates = [told.at(scan.time)]
        self.sound.read(scan.observations)
        if self.method.profile == "paper":
            self._fuse_paper(is_step)
        else:
            self._fuse_field(is_step, elapsed_s)
        self.dark = (self.labels == SURFACE) & self.ais.unexplained
        if is_step:
            self._step_time = scan.time

    def likely_vessel(self, row: int) -> VesselTrack | None:
        """The vessel that a contact will be named for, once it has been held long enough."""
        association = self.ais.association
        sure = association.candidates[row][association.identity[row] >= self.method.confirm]
        return association.tracks[sure[0]] if len(sure) else None

    def learnt(self) -> tuple[float, ...]:
        """What takes hours to learn, and so is worth keeping over a restart."""
        return self.dark_share.dark_s, self.dark_share.total_s, *self.navigation.learnt()

    def restore(self, learnt: Sequence[float]) -> None:
        self.dark_share.dark_s, self.dark_share.total_s, *navigation = learnt
        self.navigation.advance(self.scan)
        self.navigation.restore(navigation)

    def resume(self, rows: list[int]) -> None:
        """These contacts have been held before, and need not wait to be named or called dark."""
        self._detected_s[rows] = math.inf

    def _fuse_paper(self, is_step: bool) -> None:
        if is_step:
            self.ais = paper_evidence(self._associate(dempster(self.sound.given)[0]), self.method)
        masses, present = self._with_ais(self.sound.given, self.sound.present, self.ais.masses)
        self.fusion = dve_nds(masses, present, self.method)
        self.labels = self.fusion.labels()
        self.conflict = self.fusion.conflict

    def _fuse_field(self, is_step: bool, elapsed_s: float) -> None:
        coasting = np.array([observation.coasting for observation in self.scan.observations], bool)
        # A scan stands for its stream's usual interval, and not for a pause that came before it.
        listened_s = min(elapsed_s, SUMMARY_S, math.inf if self._summarised else self._interval_s)
        self._interval_s = max(elapsed_s, SCAN_S)
        acoustic = self.sound.average(coasting, elapsed_s, listened_s)
        by_sound = dempster(acoustic)[0]
        self._detected_s += ~coasting * listened_s
        if is_step:
            association = self._associate(by_sound)
            self.ais = field_evidence(
                association, self.ais, self.method, self._detected_s, coasting, self.dark_share.value
            )
        self._withhold_ais()
        by_ais = discounts.discount_ais(self.ais.masses, by_sound)
        masses, present = self._with_ais(acoustic, self.sound.heard_s > 0, by_ais)
        anchored = np.zeros_like(present)
        anchored[:, self.sources.index(AIS_SOURCE)] = self.ais.confirmed
        self.fusion = field_fusion(masses, present, self.method, anchored)

        sound_support = signed_support(by_sound)
        self.labels = discounts.backed_by_sound(self.fusion.labels(self.labels), by_sound)
        # The conflict between sound and AIS is reported in full, even where AIS was discounted for it.
        self.conflict = np.maximum(self.fusion.conflict, -sound_support * signed_support(self.ais.masses))

    def _withhold_ais(self) -> None:
        """A contact with lobes is as new to AIS. A vessel in one lobe proves little, and so does an empty lobe."""
        ambiguous = np.array([bool(observation.lobes_deg) for observation in self.scan.observations], bool)
        if ambiguous.any():
            self.ais = self.ais.reordered(np.where(ambiguous, -1, np.arange(len(ambiguous))))
            self._detected_s[ambiguous] = 0

    def _with_ais(self, acoustic: Floats, present: Bools, by_ais: Floats) -> tuple[Floats, Bools]:
        """The masses of all `sources`, and which of them are present."""
        self.sources = [*self.sound.sources, AIS_SOURCE]
        ais_present = np.full((len(present), 1), self.method.counts(AIS_SOURCE))
        return np.concatenate([acoustic, by_ais[:, None]], axis=1), np.concatenate([present, ais_present], axis=1)

    def _associate(self, by_sound: Floats) -> Association:
        if self.ais.association.coverage.state == "healthy":
            elapsed_s = min(self.scan.time - self._step_time, KEEP_S)
            self.dark_share.count(int(self.ais.confirmed.sum()), int(self.dark.sum()), elapsed_s)
        self.navigation.advance(self.scan)
        if not (self._tracks and self.method.counts(AIS_SOURCE)):
            return Association.empty(len(self._tracks), _SILENT)
        dark_share = self.dark_share.value
        ranges = [each and each.range for each in self.estimates]
        analysed = Ranges(*np.array([(each.m, each.sd_m) if each else (math.nan,) * 2 for each in ranges]).T)
        return associate(
            self.scan, self.history, self._store, self.method, by_sound, dark_share, self.navigation, analysed
        )

    def _reorder(self) -> bool:
        """Follows a change in the list of contacts, and tells whether there was one."""
        tracks = [observation.track for observation in self.scan.observations]
        if tracks == self._tracks:
            return False
        rows = former_rows(self._tracks, tracks)
        self._tracks = tracks
        self.bearing_rate_deg_s = reordered(self.bearing_rate_deg_s, rows, np.nan)
        self.labels = reordered(self.labels, rows, UNCERTAIN)
        self.dark = reordered(self.dark, rows, False)
        self._detected_s = reordered(self._detected_s, rows, 0)
        self.ais = self.ais.reordered(rows)
        self.sound.reorder(rows)
        self.history.reorder(rows)
        self.motion.reorder(rows)
        return True
