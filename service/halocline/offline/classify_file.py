"""What sound alone says of one audio file, however long, in flat memory."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats
from halocline.classify.classifier import SHORTEST_S, Classifier
from halocline.classify.held import HeldMasses, next_masses
from halocline.errors import InputError
from halocline.feeds.audio.audio_file import AudioFile
from halocline.library.file import Library
from halocline.library.recognition import Matcher
from halocline.offline import channels, recording
from halocline.offline.known_craft import FileRecognition
from halocline.picture import LABELS, Label
from halocline.sonar import lofar, propeller, tonals
from halocline.sonar.spectra import MEMORY_S, USABLE_BAND, Features

LOWEST_FULL_RATE_HZ = 4000
READ_EVERY_S = 8
"""The propeller is read this often, from the half minute before."""
LEAST_VOTE = 0.25
"""A shaft rate must be read in this share of the file, and in most of the readings that give any."""
NOTABLE_S = 2 * MEMORY_S
"""A stretch with another label than the file's is noted if it lasts this long."""


class Reading(NamedTuple):
    shaft_hz: float | None
    blades: int | None
    envelopes: Floats
    seconds: int
    """How much of each envelope's end holds sound."""


@dataclass(frozen=True)
class FileClassification:
    label: Label
    belief: Floats
    reading: Reading
    tonals_hz: tuple[float, ...]
    known_as: str | None
    channel: int
    notes: list[str]


def classify_file(
    audio: AudioFile,
    classifier: Classifier,
    channel: int | None = None,
    subscribers: Sequence[Callable[[Features, Floats], None]] = (),
    matcher: Matcher | None = None,
) -> FileClassification:
    """With no `channel`, the first that is alive is used. Each subscriber gets each second's features and belief."""
    if audio.duration_s < SHORTEST_S - 1 + recording.NEARLY_A_SECOND:
        raise InputError(
            f"{audio.path} holds {audio.duration_s:.1f} s of sound, and at least {SHORTEST_S} s are needed."
        )
    channel = channels.chosen(audio, channel)
    notes = [audio.warning] if audio.warning else []
    verdict, stretches, votes = recording.Verdict(), _Stretches(), _Votes()
    features, summed_db, weights = None, np.zeros(1), 0
    held = HeldMasses()
    matcher = matcher or Matcher(Library())
    recognition = FileRecognition(matcher)
    sound = channels.samples(audio, channel, notes)
    for second in recording.tracks(sound, audio.rate_hz, lines=bool(matcher.library.craft)):
        features = second.features
        (masses,) = next_masses(classifier, [(held, features, features.seconds[0])])
        recognition.add(second)
        verdict.add(masses)
        belief = recording.fuse_sound(masses).belief[0]
        if not features.seconds[0]:  # silence before the sound begins counts for nothing
            verdict = recording.Verdict()
        stretches.add(belief)
        votes.add(features)
        weight = min(int(features.seconds[0]), MEMORY_S)
        summed_db, weights = summed_db + weight * features.lofar_db[0], weights + weight
        for subscriber in subscribers:
            subscriber(features, belief)
    if features is None:
        raise InputError(f"{audio.path} holds no sound that can be read. {' '.join(notes)}")
    sound_s = int(features.seconds[0])
    if sound_s < SHORTEST_S:
        notes.append(
            f"Channel {channel} is silent, but for {sound_s} s." if sound_s else f"Channel {channel} is silent."
        )
    tonals_hz = tonals.tonals(summed_db / max(weights, 1), sound_s)
    notes += _band_notes(features.grid.bins * features.lofar_step_hz) + stretches.notes(verdict.label)
    reading = votes.result(features)
    return FileClassification(verdict.label, verdict.belief, reading, tonals_hz, recognition.name, channel, notes)


def _band_notes(top_hz: float) -> list[str]:
    if top_hz >= lofar.axis(USABLE_BAND * LOWEST_FULL_RATE_HZ / 2).bins * lofar.STEP_HZ:
        return []
    return [
        f"Nothing above {round(top_hz, -1):,.0f} Hz is heard. Lost are most of the cavitation that carries a "
        "propeller's beat, and the motor tones of an AUV, which may therefore be missed. "
        f"Record at a sample rate of {LOWEST_FULL_RATE_HZ:,} Hz or more."
    ]


class _Votes:
    """The propeller that most of a file agrees on. Rates are pooled in steps, so there are only so many."""

    def __init__(self) -> None:
        self._weights: Counter[tuple[int, int | None]] = Counter()
        self._latest: dict[int, Reading] = {}
        self._total = self._read_s = 0

    def add(self, features: Features) -> None:
        if features.seconds[0] >= max(self._read_s + READ_EVERY_S, propeller.ENVELOPE_S):
            self._read(features)

    def result(self, last: Features) -> Reading:
        unsure = self._read(last)._replace(shaft_hz=None, blades=None)
        if not self._latest:
            return unsure
        step = max(self._latest, key=lambda step: (self._near(step).total(), step))
        blades = self._near(step)
        if blades.total() <= max(self._weights.total() / 2, LEAST_VOTE * self._total):
            return unsure
        count = max(blades, key=lambda count: blades[count] if count else 0)
        return self._latest[step]._replace(blades=count if 2 * blades[count] >= blades.total() else None)

    def _near(self, step: int) -> Counter[int | None]:
        """The weight of each blade count, over a step and its neighbours."""
        blades: Counter[int | None] = Counter()
        for (other, count), weight in self._weights.items():
            if abs(other - step) <= 1:
                blades[count] += weight
        return blades

    def _read(self, features: Features) -> Reading:
        seconds = int(features.seconds[0])
        envelopes = features.envelopes_of(0)
        reading = Reading(*propeller.propeller(envelopes, seconds), envelopes, min(seconds, propeller.ENVELOPE_S))
        weight, self._read_s = min(seconds - self._read_s, READ_EVERY_S), seconds
        self._total += weight
        if reading.shaft_hz:
            step = round(np.log(reading.shaft_hz) / propeller.SAME_RATE)
            self._weights[step, reading.blades] += weight
            self._latest[step] = reading
        return reading


class _Stretches:
    """The longest unbroken stretch of each label. A mean over hours would hide a vehicle that passed in minutes."""

    def __init__(self) -> None:
        self._longest: dict[Label, range] = {}
        self._label: Label | None = None
        self._current = range(0)

    def add(self, belief: Floats) -> None:
        label, now = LABELS[int(belief.argmax())], self._current.stop
        self._label, self._current = label, range(self._current.start if label == self._label else now, now + 1)
        self._longest[label] = max(self._longest.get(label, range(0)), self._current, key=len)

    def notes(self, overall: Label) -> list[str]:
        return [
            f"It sounds {label} from {timedelta(seconds=stretch.start)} to {timedelta(seconds=stretch.stop)}."
            for label, stretch in self._longest.items()
            if label not in (overall, "uncertain") and len(stretch) >= NOTABLE_S
        ]
