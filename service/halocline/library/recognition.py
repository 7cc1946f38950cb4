"""Names the contacts that sound like a craft of the library, from their line spectra as these come."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from halocline.events import Event, LineSpectrum, Observation, Reset, Scan
from halocline.library.file import MAX_CRAFT, MAX_SIGNATURES, Library
from halocline.library.learning import LEARNT_S, LEAST_LINES
from halocline.library.likelihood import BIAS, Fit
from halocline.library.peaks import STEP_S
from halocline.library.search import Index
from halocline.library.spectrum import Spectrum
from halocline.narrowband.kinship import harmonic

PER_SIGNATURES = 0.5
"""The threshold rises by this times the logarithm of the library's size, as each signature is a chance to err."""
NO_ALARM_ODDS = 0.5
NO_ALARM_UNEXPLAINED = 12.0
"""A name that silences an alarm needs so much more, and more for lines that may be a second craft's in the beam."""
NO_ALARM_FOREIGN_LINES = 2.0
"""So many such lines rule that name out, however many of its own are heard: those do not show that it is alone."""
ODDS_PER_FOREIGN_LINE = 4.0
NAMED_ODDS = 1.2
"""A contact that has a name needs so much less to keep it, and so keeps it as it fades."""
FULL_ODDS = 4.0
"""One spectrum's log odds count in full up to about this, and then by their logarithm, so that a name can be lost."""
KEPT = 0.7
"""Each spectrum adds its log odds to this share of the contact's score for a craft."""
NAMING_SCORE = 2.5
"""It is named from this score, and until the score is negative."""


class Matcher:
    """A library, made ready for matching."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.silenced = {name for name, craft in library.craft.items() if not craft.alarm}
        signatures = [
            (name, spectrum)
            for name, craft in library.craft.items()
            for each in craft.signatures
            if len(spectrum := _prepared(each.spectrum))
        ]
        self._names = [name for name, _ in signatures]
        self._index = Index([spectrum for _, spectrum in signatures])

    def log_odds(self, spectrum: LineSpectrum, named: str | None = None) -> dict[str, float]:
        """Of the craft that it may be. The one that it is `named` for is always tried."""
        if not self._names:
            return {}
        always = [number for number, name in enumerate(self._names) if name == named]
        odds: dict[str, float] = {}
        for number, fit in self._index.fits(Spectrum(spectrum), always).items():
            name = self._names[number]
            each = fit.log_odds - PER_SIGNATURES * np.log(len(self._names))
            if name in self.silenced:
                each -= NO_ALARM_ODDS + NO_ALARM_UNEXPLAINED * fit.evidence.unexplained
            if name == named:
                each += NAMED_ODDS
            elif not _is_enough(self._index.signatures[number], fit):
                each = min(each, 0)
            if name in self.silenced:
                each = min(each, ODDS_PER_FOREIGN_LINE * (NO_ALARM_FOREIGN_LINES - fit.foreign_lines))
            odds[name] = max(odds.get(name, BIAS), FULL_ODDS * float(np.arcsinh(each / FULL_ODDS)))
        return odds


def _is_enough(learnt: Spectrum, fit: Fit) -> bool:
    """Whether enough lines are heard to give a name. Two will do unless one is a harmonic of the other."""
    hz = learnt.peaks.hz[fit.rows >= 0]
    return len(hz) >= LEAST_LINES or (len(hz) == 2 and not harmonic(hz[:1], hz[1:]).any())


@dataclass
class Recognition:
    """What one contact's sound has shown."""

    name: str | None = None
    spectra: deque[LineSpectrum] = field(default_factory=lambda: deque(maxlen=LEARNT_S // STEP_S))
    """The last, from which it can be learnt."""
    scores: dict[str, float] = field(default_factory=dict)

    def add(self, spectrum: LineSpectrum, matcher: Matcher) -> None:
        self.spectra.append(spectrum)
        odds = matcher.log_odds(spectrum, self.name)
        names = [name for name in self.scores | odds if name in matcher.library.craft]
        scores = {name: KEPT * self.scores.get(name, 0) + odds.get(name, BIAS) for name in names}
        self.scores = {name: max(score, BIAS) for name, score in scores.items() if score > BIAS or name in odds}
        best = max(scores, key=scores.__getitem__, default=None)
        self.name = best if best and scores[best] >= (0 if best == self.name else NAMING_SCORE) else None


class Recogniser:
    """The stage that sets `known_as`, on scans from the front end and from elsewhere alike."""

    def __init__(self) -> None:
        self.matcher = Matcher(Library())
        self.may_learn = True
        """Whether a contact may be learnt from its line spectra, or matched elsewhere."""
        self._contacts: dict[str, dict[str, Recognition]] = {}

    @property
    def wants_spectra(self) -> bool:
        return self.may_learn or bool(self.matcher.library.craft)

    def follow(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Reset):
                self.forget(event.platform)
            yield self._name(event) if isinstance(event, Scan) else event

    def _name(self, scan: Scan) -> Scan:
        before = self._contacts.get(scan.platform, {})
        held = self._contacts[scan.platform] = {}
        for each in scan.observations:
            if each.spectrum or each.track in before:
                held[each.track] = before.get(each.track) or Recognition()
            if each.spectrum:
                held[each.track].add(each.spectrum, self.matcher)
        if not any(each.name for each in held.values()) and not any(each.known_as for each in scan.observations):
            return scan
        return replace(scan, observations=[self._named(each, held.get(each.track)) for each in scan.observations])

    def _named(self, observation: Observation, held: Recognition | None) -> Observation:
        """A name that came with the scan stands, unless this library has one, or it would silence what was heard.

        The sender's copy of the library may not have that craft as silenced, and so give its name more readily.
        """
        if held and (held.name or observation.known_as in self.matcher.silenced):
            return replace(observation, known_as=held.name)
        return observation

    def spectra(self, platform: str, track: str) -> list[LineSpectrum]:
        held = self._contacts.get(platform, {}).get(track)
        return list(held.spectra) if held else []

    def forget(self, platform: str) -> None:
        self._contacts.pop(platform, None)


_prepared = lru_cache(MAX_CRAFT * MAX_SIGNATURES)(Spectrum)
"""Finding a signature's carriers takes milliseconds, and a change to the library leaves most as they were."""
