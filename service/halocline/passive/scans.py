"""The last passive stage: a second's tracks, spectra and masses become a Scan."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, count

import numpy as np

from halocline.arrays import Floats
from halocline.classify.classifier import Classifier
from halocline.events import Display, Observation, Scan
from halocline.evidence.depth_mass import depth_mass
from halocline.evidence.sources import GEOMETRY_SOURCE
from halocline.narrowband.heard import HeardLines
from halocline.narrowband.tracker import SAME_HZ
from halocline.passive import line_spectra
from halocline.passive.presence import Presence
from halocline.passive.processor import TrackSpectra
from halocline.passive.separation import Part, Separator
from halocline.sonar import levels
from halocline.sonar.spectra import Features

HANN_BINS = 1.5
"""The bandwidth of the noise that a Hann window lets into a bin."""


class ScanBuilder:
    """One platform's. Lone channels are detected here, since that needs their masses."""

    def __init__(self, classifier: Classifier) -> None:
        self._separator = Separator(classifier, (f"lines {number}" for number in count(1)))
        self._names = (f"channel {number}" for number in count(1))
        self._presences: list[Presence] = []

    def build(
        self, second: TrackSpectra, masses: dict[str, Floats], display: bool, spectra: bool
    ) -> Iterator[Scan | Display]:
        """Each source's masses have the shape (tracks, 3). `spectra` asks for the contacts' line spectra."""
        features = second.features
        observations = [
            replace(
                observation,
                masses={source: tuple(each[row].tolist()) for source, each in masses.items()},
                shaft_hz=shaft_hz,
                blades=blades,
                tonals_hz=tonals_hz,
            )
            for row, (observation, (shaft_hz, blades, tonals_hz)) in enumerate(
                zip(second.scan.observations, features.signatures(), strict=True)
            )
        ]
        contacts = {}
        for beam, track in enumerate(self._detect(second, observations)):
            if track:
                contacts[beam] = observations[beam]
                contacts[beam].track = track
        heard = second.beams.lines
        if heard is None:
            owned = np.zeros(0, int)
            parts = [Part(contact, beam, owned) for beam, contact in contacts.items()]
        else:
            parts = self._separator.parts(contacts, heard, features)
            owned = np.array([row for part in parts for row in part.lines.tolist()], int)
            for part in parts:
                _list_lines(part, parts, heard)
        for part in parts:
            _weigh_geometry(part, parts)
            if part.observation.snr_db is None:
                part.observation.snr_db = _tone_snr_db(part, features)
            if spectra and line_spectra.is_due(features, part.beam) and not part.observation.coasting:
                part.observation.spectrum = line_spectra.of_part(part, owned, second)
        yield replace(second.scan, observations=[part.observation for part in parts])
        if display:
            yield _display(second, parts)

    def _detect(self, second: TrackSpectra, observations: list[Observation]) -> list[str | None]:
        """Each observation's track, or None for a lone channel in which nothing is detected."""
        detector = second.beams.detector
        if detector is None:
            self._presences = []
            return [observation.track for observation in observations]
        if second.first or len(self._presences) != len(observations):
            self._presences = [Presence(self._names, detector) for _ in observations]
        for presence, each in zip(self._presences, observations, strict=True):
            each.snr_db = presence.snr_db(each.level_db)
        return [presence.update(each) for presence, each in zip(self._presences, observations, strict=True)]


def _list_lines(part: Part, parts: list[Part], heard: HeardLines) -> None:
    """A tonal in its beam that is another contact's line has leaked there, and is left out."""
    contact = part.observation
    others = [other.lines for other in parts if other is not part]
    if others and contact.tonals_hz:
        apart_hz = abs(np.subtract.outer(contact.tonals_hz, heard.lines.hz[np.concatenate(others)]))
        contact.tonals_hz = tuple(compress(contact.tonals_hz, (apart_hz >= SAME_HZ).all(axis=1)))
    contact.lines = heard.listed(part.lines)


def _tone_snr_db(part: Part, features: Features) -> float | None:
    """Of its strongest tone, over the noise in 1 Hz. Lines are not tracked in beams that a sonar has formed."""
    contact = part.observation
    if contact.lines:
        return contact.lines[0].level_db
    if not contact.tonals_hz:
        return None
    over_db = features.lofar_db.item(part.beam, round(contact.tonals_hz[0] / features.lofar_step_hz))
    return levels.snr_db(HANN_BINS * features.lofar_step_hz * (10 ** (over_db / 10) - 1))


def _weigh_geometry(part: Part, parts: list[Part]) -> None:
    """Of two contacts in one beam, nothing says whose it is."""
    contact = part.observation
    if contact.geometry and sum(other.beam == part.beam for other in parts) > 1:
        contact.geometry = None
    if contact.geometry and contact.geometry.depth_m is not None:
        contact.masses = contact.masses | {GEOMETRY_SOURCE: depth_mass(contact)}


def _display(second: TrackSpectra, parts: list[Part]) -> Display:
    """A beam that holds two contacts is given twice, and a lone channel that holds none has no name."""
    features, heard = second.features, second.beams.lines
    empty = sorted(set(range(len(second.beams.observations))) - {part.beam for part in parts})
    beams = [part.beam for part in parts] + empty
    owners = {row: part.observation.track for part in parts for row in part.lines.tolist()}
    return Display(
        time=second.scan.time,
        platform=second.scan.platform,
        waterfall_db=second.beams.waterfall_db,
        tracks=(*(part.observation.track for part in parts), *[""] * len(empty)),
        lofar_db=features.lofar_db[beams],
        lofar_step_hz=features.lofar_step_hz,
        demon_db=features.demon_db[beams],
        demon_step_hz=features.demon_step_hz,
        sound=second.beams.sound[beams],
        lines=heard.plotted([owners.get(row) for row in range(len(heard.lines))]) if heard else (),
    )
