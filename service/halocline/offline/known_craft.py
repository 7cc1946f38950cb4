"""A recording taken as one contact, to be learnt or recognised."""

from collections import Counter
from collections.abc import Iterable

from halocline.arrays import Floats
from halocline.events import LineSpectrum
from halocline.library.recognition import Matcher, Recognition
from halocline.offline import recording
from halocline.passive import line_spectra
from halocline.passive.processor import TrackSpectra


def spectra_of(blocks: Iterable[Floats], rate_hz: float) -> list[LineSpectrum]:
    """As the service would give them of one hydrophone's sound."""
    seconds = recording.tracks(blocks, rate_hz)
    return [line_spectra.of_channel(each) for each in seconds if line_spectra.is_due(each.features, 0)]


class FileRecognition:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._recognition = Recognition()
        self._names: Counter[str] = Counter()

    def add(self, second: TrackSpectra) -> None:
        if self._matcher.library.craft and line_spectra.is_due(second.features, 0):
            self._recognition.add(line_spectra.of_channel(second), self._matcher)
            if self._recognition.name:
                self._names[self._recognition.name] += 1

    @property
    def name(self) -> str | None:
        """The craft that it was known as for longest."""
        return max(self._names, key=self._names.__getitem__, default=None)
