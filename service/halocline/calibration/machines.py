"""The platform's own machines, as the service finds them once the array is corrected."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

import numpy as np

from halocline.arrays import Floats
from halocline.calibration.alignment import stated_mount_deg
from halocline.config import Config, PlatformConfig
from halocline.events import Platform, Pose
from halocline.feeds.audio import sampling
from halocline.feeds.audio.catalogue import catalogue
from halocline.feeds.audio.sample_clock import describe
from halocline.feeds.recorded import recorded
from halocline.localisation.ownship import OwnShip
from halocline.passive.processor import PassiveProcessor, TrackSpectra
from halocline.sonar import geometry, mounting

STRETCHES = 5
STRETCH_S = 20
"""Long enough to show that a source turns with the hull."""
SAME_PLACE = 0.4
"""Two places are one machine's if they are closer together than this share of its range."""


@dataclass(frozen=True)
class OwnNoise:
    offset_m: Floats
    """From the array's centre, in the vehicle's frame."""
    ranged: bool
    """Without it, only the offset's direction is measured."""
    level_db: float
    stated: bool

    @property
    def bearing_deg(self) -> float:
        return float(geometry.bearings_deg(self.offset_m)) % 360

    @property
    def range_m(self) -> float:
        return float(np.linalg.norm(self.offset_m))

    def is_like(self, other: "OwnNoise") -> bool:
        return bool(np.linalg.norm(self.offset_m - other.offset_m) < SAME_PLACE * max(self.range_m, other.range_m))

    def place_m(self, platform: PlatformConfig) -> Floats:
        """In the frame and from the origin of `elements_m`."""
        used = np.flatnonzero(platform.gains or [1] * platform.width)
        mount = mounting.rotation(stated_mount_deg(platform))
        place_m: Floats = self.offset_m @ mount + np.array(platform.elements_m)[used].mean(axis=0)
        return place_m


def own_noise(config: Config, platform: PlatformConfig) -> list[OwnNoise]:
    """The loudest first. Each is in most stretches, so that no craft which lay astern for a while is among them."""
    stretches = list(_listen(config, platform))
    kept: list[OwnNoise] = []
    for one in sorted((each for heard in stretches for each in heard), key=lambda each: -each.level_db):
        alike = [[each for each in heard if each.is_like(one)] for heard in stretches]
        if sum(map(bool, alike)) > len(stretches) / 2 and not any(each.is_like(one) for each in kept):
            same = [each[0] for each in alike if each]
            offset_m = np.median([each.offset_m for each in same], axis=0)
            kept.append(OwnNoise(offset_m, one.ranged, float(np.median([each.level_db for each in same])), one.stated))
    return kept


def _listen(config: Config, platform: PlatformConfig) -> Iterator[list[OwnNoise]]:
    """What runs at the end of each stretch. Each is heard afresh."""
    segments = catalogue(platform)[0]
    seconds = int(min(STRETCH_S, max(segment.end - segment.start for segment in segments)))
    events = recorded(config.model_copy(update={"platforms": (platform,), "ais": ()}), lambda *_: iter(()))
    described = next(event for event in describe(platform, 0) if isinstance(event, Platform))
    navigation = OwnShip(platform.deviation_deg)
    time = -inf
    for stretch in sampling.spread(segments, STRETCHES, seconds):
        while time < stretch.start + seconds and (event := next(events, None)):
            time = event.time
            if isinstance(event, Pose):
                navigation.add(event)
                navigation.forget_before(min(stretch.start, time))
        if sound := sampling.read(platform, stretch):
            processor = PassiveProcessor(described)
            processor.navigation = navigation
            heard = [each for each in processor.process(sound) if isinstance(each, TrackSpectra)]
            yield [
                OwnNoise(machine.place_m, machine.ranged, noise.level_db, machine.stated)
                for last in heard[-1:]
                for machine, noise in zip(last.beams.machines, last.beams.noise, strict=False)
                if noise.level_db is not None
            ]
