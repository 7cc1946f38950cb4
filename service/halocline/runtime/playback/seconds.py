"""The seconds of a mission that have been read, and each as clients see it."""

import json
import logging
import math
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from halocline.arrays import Floats
from halocline.engine.explanation import Working
from halocline.engine.fuser import Vessel
from halocline.events import LineSpectrum
from halocline.library.learning import LEARNT_S
from halocline.picture import Picture, serialise, stamp
from halocline.runtime.display_buffer import KEPT, DisplayBuffer, Placed
from halocline.runtime.playback.reading import Second, Snapshot
from halocline.runtime.situation import Places, Platforms, Vessels
from halocline.store.reel import Reel

RESERVE_BYTES = 1 << 30  # with less than this free on the disk, beams' sound and spectra are left out
SOUND_RMS = 24  # of 127: rounding then adds noise 38 dB under the sound
NO_ROOM = (
    "Under 1 GB is free in %s, so from %s the replay has no LOFAR, DEMON or sound to listen to."
    " Free some space, or start it in a folder on a larger disk."
)

log = logging.getLogger(__name__)

NOTHING = Snapshot(
    Picture(type="picture", time=None, sequence=0, contacts=[], noise=[]),
    workings={},
    platforms=Platforms(platforms=[], feeds=[], missing=[]),
    places={},
)


class StoredSeconds:
    """Call it from the worker's thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.reel = Reel(folder)
        self._display = DisplayBuffer()
        """It only makes the entries."""
        self._warned = False

    def add(self, second: Second) -> None:
        roomy = self._has_room(second.number)
        self.reel.add("snapshot", second.number, second.snapshot)
        if second.traffic:
            self.reel.add("traffic", second.number, serialise(second.traffic))
        for kind, name, entry in self._display.made_of(second.results):
            if roomy or kind != "grams":
                self.reel.add((kind, name), second.number, entry)
        ids: dict[tuple[str, str], str] = {}
        for scan, contacts in second.results.scans:
            for observation, contact in zip(scan.observations, contacts, strict=False):
                ids[scan.platform, observation.track] = contact["id"]
                if observation.spectrum:
                    self.reel.add(("line spectra", contact["id"]), second.number, observation.spectrum)
        for display in second.results.displays if roomy else ():
            for track, sound in zip(display.tracks, display.sound, strict=True):
                if contact_id := ids.get((display.platform, track)):
                    self.reel.add(("sound", contact_id), second.number, _eight_bits(sound))

    def _has_room(self, second: int) -> bool:
        roomy = shutil.disk_usage(self._folder).free > RESERVE_BYTES
        if not roomy and not self._warned:
            self._warned = True
            log.warning(NO_ROOM, self._folder, stamp(second))
        return roomy

    def at(self, second: float) -> "StoredSituation":
        return StoredSituation(self.reel, second, self.reel.last("snapshot", second) or NOTHING)


@dataclass(frozen=True, slots=True)
class StoredSituation:
    reel: Reel
    second: float
    snapshot: Snapshot

    def working(self, contact_id: str) -> Working | None:
        return self.snapshot.workings.get(contact_id)

    def line_spectra(self, contact_id: str) -> list[LineSpectrum]:
        return self.reel.between(("line spectra", contact_id), self.second - LEARNT_S + 1, self.second, LEARNT_S)

    def traffic(self, platform: str | None) -> Vessels:
        return self._traffic(self.second)

    def vessels(self, time: float) -> list[Vessel]:
        return self._traffic(time + self.snapshot.shift_s)["vessels"]

    def places(self) -> Places:
        return self.snapshot.places

    def platforms(self, shed: Counter[str]) -> Platforms:
        return self.snapshot.platforms

    def displayed(self, after: float | None, heard: list[str]) -> list[Placed]:
        """What a console draws of the seconds `after` an earlier one, with the sound of the contacts that are `heard`.

        With None, it is all the past that a console shows.
        """
        contacts = [each["id"] for each in self.snapshot.picture["contacts"]]
        platforms = [each["id"] for each in self.snapshot.platforms["platforms"]]
        first = -math.inf if after is None else after + 1
        placed = [
            (kind, name, entry)
            for kind, most in KEPT.items()
            for name in (contacts if kind == "grams" else platforms)
            for entry in self.reel.between((kind, name), first, self.second, most)
        ]
        for kind, name, entry in placed if after is not None else ():
            if kind == "grams" and name in heard:
                sounds = self.reel.between(("sound", name), self.second, self.second, 1)
                entry.sound = sounds[0].astype(np.float32) if sounds else None
        return placed

    def _traffic(self, second: float) -> Vessels:
        text = self.reel.last("traffic", second)
        traffic: Vessels = json.loads(text) if text else Vessels(time=None, vessels=[])
        return traffic


def _eight_bits(sound: Floats) -> NDArray[np.int8]:
    gain = SOUND_RMS / (float(sound.std()) or 1.0)
    return np.asarray(np.clip(np.nan_to_num(sound * gain), -127, 127).round(), np.int8)
