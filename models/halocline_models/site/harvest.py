"""Replays recordings, and cuts each contact's own sound into labelled clips, with a folder for each vessel."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile

from halocline.arrays import Floats
from halocline.atomic import atomic_write
from halocline.config import Config
from halocline.engine.engine import Results
from halocline.events import Event
from halocline.feeds.recorded import recorded
from halocline.picture import Contact, Label
from halocline.runtime.pipeline import Pipeline
from halocline.runtime.replay import is_recording, load_mission, ticked, with_profile
from halocline.store import recording
from halocline_models.site.annotations import OperatorLabel, OperatorLabels

CLIP_S = 20
"""Twice the memory of the spectra, so that a clip ends as a contact of any age would sound."""
SHORTEST_CLIP_S = 10
"""The history stores a contact this often, so no clip falls between two of a labelled contact's stored states."""
KEPT = frozenset(int(1.15**power) for power in range(100))
"""Which of a vessel's clips are written: the first ten, and then ever fewer. A whole day of it gives about 50."""


@dataclass
class Clip:
    """Unbroken seconds of one contact."""

    contact: Contact
    """As it stood in the last of them."""
    start: float
    seconds: list[Floats] = field(default_factory=list)
    named: set[int] = field(default_factory=set)
    operator_labels: set[OperatorLabel] = field(default_factory=set)

    @property
    def name(self) -> str:
        bearing = "" if self.contact["bearing_deg"] is None else f"-{self.contact['bearing_deg']:03.0f}"
        return f"{_compact(self.start)}-{self.contact['platform']}{bearing}.wav"

    def labelled(self) -> tuple[Label, str] | None:
        """Its label and its vessel. An operator outranks AIS; two labels, or two names, give none."""
        if len(self.seconds) < SHORTEST_CLIP_S or len({labelled.label for labelled in self.operator_labels}) > 1:
            return None
        if self.operator_labels:
            labelled = min(self.operator_labels)
            listed = labelled.label == "surface" and labelled.mmsi
            return labelled.label, f"{labelled.mmsi:09}" if listed else f"{_compact(labelled.first_time)}-{labelled.id}"
        vessel = self.contact["vessel"]
        return ("surface", f"{vessel['mmsi']:09}") if vessel and len(self.named) == 1 else None


def harvest(sources: Iterable[Path], operator_labels: OperatorLabels, out: Path) -> Iterator[Path]:
    """Writes `out/<label>/<vessel>/<time>-<platform>-<bearing>.wav`, and gives each clip's path.

    A clip that is in the set already stays where the user has put it, unless an operator now labels it otherwise.
    """
    earlier = {path.name: path for path in out.glob("*/*/*.wav")}
    offered: Counter[tuple[Label, str]] = Counter()
    for config, events in chain.from_iterable(map(_runs, sources)):
        for clip in cut(Pipeline(config).play(events, display=True), operator_labels):
            group = clip.labelled()
            if not group:
                continue
            offered[group] += 1
            path = earlier.get(clip.name)
            if path and clip.operator_labels and path.parent.parent.name != group[0]:
                path.unlink()
                path = None
            if not path and offered[group] in KEPT:
                path = earlier[clip.name] = _write(clip, out.joinpath(*group, clip.name))
            if path:
                yield path


def cut(steps: Iterable[Results], operator_labels: OperatorLabels) -> Iterator[Clip]:
    """A clip ends when it is full, and when its contact fades, ends, skips a second or changes its rate."""
    platforms: dict[str, dict[str, Clip]] = {}
    for results in steps:
        sounds = {
            (display.platform, display.time): dict(zip(display.tracks, display.sound, strict=False))
            for display in results.displays
        }
        for scan, contacts in results.scans:
            sound = sounds.get((scan.platform, scan.time))
            if sound is None:
                continue
            before = platforms.get(scan.platform, {})
            now = platforms[scan.platform] = {}
            labelled_now = operator_labels.on(scan.platform, scan.time, contacts)
            for observation, contact in zip(scan.observations, contacts, strict=False):
                if observation.coasting or observation.track not in sound or _is_shared(observation.track, sound):
                    continue
                key = contact["id"]
                second = sound[observation.track]
                goes_on = key in before and _continues(before[key], scan.time, second)
                clip = now[key] = before.pop(key) if goes_on else Clip(contact, scan.time - 1)
                clip.contact = contact
                clip.seconds.append(second.copy())
                if contact["vessel"]:
                    clip.named.add(contact["vessel"]["mmsi"])
                if key in labelled_now:
                    clip.operator_labels.add(labelled_now[key])
            yield from before.values()
    for clips in platforms.values():
        yield from clips.values()


def _is_shared(track: str, sounds: dict[str, Floats]) -> bool:
    """A beam that holds both a ship and a vehicle is an example of neither."""
    return any(other != track and np.array_equal(sound, sounds[track]) for other, sound in sounds.items())


def _continues(clip: Clip, end: float, second: Floats) -> bool:
    count = len(clip.seconds)
    return count < CLIP_S and clip.start + count + 1 == end and len(second) == len(clip.seconds[0])


def _runs(path: Path) -> Iterator[tuple[Config, Iterable[Event]]]:
    """Always in the `field` profile, for the paper's names a vessel that merely lies on the bearing."""
    if is_recording(path):
        for settings, files in recording.runs(path):
            config = Config.model_validate_json(settings["config"])
            yield with_profile(config, "field"), chain.from_iterable(map(recording.read, files))
    else:
        config = load_mission(path, "field")
        yield config, ticked(recorded(config))


def _write(clip: Clip, path: Path) -> Path:
    sound = np.concatenate(clip.seconds)
    with atomic_write(path) as draft:
        soundfile.write(draft, sound / (2 * abs(sound).max() or 1), len(clip.seconds[0]), "PCM_24", format="WAV")
    return path


def _compact(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y%m%dT%H%M%SZ}"
