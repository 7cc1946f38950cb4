"""The library's work on files: a recording is taken as one contact, to be learnt."""

from collections.abc import Iterable, Iterator

from halocline.events import LineSpectrum
from halocline.feeds.audio.audio_file import AudioFile
from halocline.offline import recording
from halocline.offline.classify_file import _live_channel, _samples
from halocline.passive import line_spectra
from halocline.passive.processor import TrackSpectra


def spectra_of(seconds: Iterable[TrackSpectra]) -> Iterator[LineSpectrum]:
    """As the service would give them. A recording that is too short for that gives one, at its end."""
    last = None
    given = False
    for last in seconds:
        if line_spectra.is_due(last.features, 0):
            given = True
            yield line_spectra.of_channel(last)
    if last and last.features.seconds[0] and not given:
        yield line_spectra.of_channel(last)


def read_spectra(audio: AudioFile, channel: int | None) -> list[LineSpectrum]:
    samples = _samples(audio, _live_channel(audio) if channel is None else channel, [])
    return list(spectra_of(recording.tracks(samples, audio.rate_hz)))
