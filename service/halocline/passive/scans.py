"""The last passive stage: a second's tracks, spectra and masses become a Scan."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from halocline.arrays import Floats
from halocline.events import Display, Observation, Scan
from halocline.passive.presence import Presence
from halocline.passive.processor import TrackSpectra


class ScanBuilder:
    """One platform's. Lone channels are detected here, since that needs their masses."""

    def __init__(self) -> None:
        self._names = (f"channel {number}" for number in count(1))
        self._presences: list[Presence] = []

    def build(self, second: TrackSpectra, masses: dict[str, Floats], display: bool) -> Iterator[Scan | Display]:
        """Each source's masses have the shape (tracks, 3)."""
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
        tracks = self._detect(second, observations)
        held = [replace(each, track=track) for each, track in zip(observations, tracks, strict=True) if track]
        yield replace(second.scan, observations=held)
        if display:
            yield Display(
                time=second.scan.time,
                platform=second.scan.platform,
                waterfall_db=second.beams.waterfall_db,
                tracks=tuple(track or "" for track in tracks),
                lofar_db=features.lofar_db,
                lofar_step_hz=features.lofar_step_hz,
                demon_db=features.demon_db,
                demon_step_hz=features.demon_step_hz,
                sound=second.beams.sound,
            )

    def _detect(self, second: TrackSpectra, observations: list[Observation]) -> list[str | None]:
        """Each observation's track, or None for a lone channel in which nothing is detected."""
        detector = second.beams.detector
        if detector is None:
            self._presences = []
            return [observation.track for observation in observations]
        if second.first or len(self._presences) != len(observations):
            self._presences = [Presence(self._names, detector) for _ in observations]
        return [presence.update(each) for presence, each in zip(self._presences, observations, strict=True)]
