"""The library of known craft from Python: what `halocline learn` does."""

import logging
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike
from typer import format_filename

from halocline.config.clips import clip
from halocline.errors import InputError
from halocline.feeds.audio.audio_array import open_clip
from halocline.feeds.audio.audio_file import SUFFIXES, AudioFile, expanded, open_audio
from halocline.library import file
from halocline.library.file import Signature
from halocline.library.learning import signature
from halocline.library.recognition import KEPT, NAMING_SCORE, Matcher
from halocline.offline import channels
from halocline.offline.known_craft import spectra_of
from halocline.offline.library_listing import library_path
from halocline.terminal import printable

SHOWN_LINES = 8

log = logging.getLogger(__name__)


def learn(
    name: str,
    *sounds: str | PathLike[str] | ArrayLike,
    rate_hz: float | None = None,
    alarm: bool | None = None,
    channel: int | None = None,
    library: str | PathLike[str] | None = None,
) -> list[str]:
    """Adds a craft to the library, and returns the lines that `halocline learn` prints.

    Each of `sounds` is one pass: a file, a folder of them, or an array at `rate_hz`. If any cannot be learnt, that is
    an InputError and nothing is stored. With `alarm=False` the craft raises no alarms.
    """
    check_name(name)
    passes: list[AudioFile] = []
    for sound in sounds:
        if isinstance(sound, str | PathLike):
            passes += map(open_audio, expanded([Path(sound)]))
        elif rate_hz is None:
            raise InputError("An array of samples needs its rate, as in learn(name, samples, rate_hz=48000).")
        else:
            passes.append(open_clip(clip(sound, rate_hz)))
    if not passes:
        raise InputError(f"Give a recording of {name}: a file, a folder or an array.")
    notes: list[str] = []
    signatures = [signature_of(audio, channel, notes) for audio in passes]
    for note in notes:
        log.warning("%s", note)
    return store(library_path(library), name, signatures, alarm)


def check_name(name: str) -> None:
    if Path(name).suffix.lower() in SUFFIXES:
        raise InputError(f"{name} is a recording's name. Give the craft's name first, and then its recordings.")
    file.check_name(name)


def signature_of(audio: AudioFile, channel: int | None, notes: list[str]) -> Signature:
    """What is wrong with the sound is added to `notes`."""
    found = [audio.warning] if audio.warning else []
    spectra = spectra_of(channels.samples(audio, channels.chosen(audio, channel), found), audio.rate_hz)
    notes += [f"{audio.path}: {note}" for note in found]
    return signature(spectra, format_filename(audio.path.name), datetime.now(UTC))


def store(path: Path, name: str, signatures: list[Signature], alarm: bool | None) -> list[str]:
    """Returns lines for the user: what was learnt, what it may be taken for, and what gave way to it."""
    signatures = sorted(signatures, key=lambda each: sum(db for _, db, _ in each.lines))  # the weakest give way first
    matcher = Matcher(file.read(path))
    with file.changing(path) as changed:
        dropped = [older for learnt in signatures for older in changed.add(name, learnt)]
        craft = changed.named(name)
        if alarm is not None:
            craft.alarm = alarm
    said = []
    for learnt in signatures[-file.MAX_SIGNATURES :]:
        strongest = ", ".join(f"{hz:.0f}" for hz, _, _ in sorted(learnt.lines[:SHOWN_LINES]))
        said.append(f"{learnt.source}: {len(learnt.lines)} lines, the strongest at {strongest} Hz.")
        for other, odds in matcher.log_odds(learnt.spectrum).items():
            if other != name and odds >= (1 - KEPT) * NAMING_SCORE:
                said.append(f"  It sounds like {other}, and may be taken for it.")
    if dropped:
        sources = printable(", ".join(each.source for each in dropped))
        said.append(f"A craft keeps {file.MAX_SIGNATURES} signatures, so these were dropped: {sources}.")
    return [*said, f"{name} is in {format_filename(path)}, and raises {'' if craft.alarm else 'no '}alarms."]
