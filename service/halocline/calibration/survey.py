"""The data of a calibration: short stretches of a mission, each with its sound, its attitude and the ships around.

The logs are read once, for many stretches. Sound is read only for those with the best ships, so neither time nor
memory grows with the length of the recordings.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

import numpy as np

from halocline.ais.store import AisStore
from halocline.ais.tracks import motion
from halocline.arrays import Complexes, Floats, Ints
from halocline.config import Config, PlatformConfig
from halocline.errors import InputError
from halocline.events import Pose, VesselReport
from halocline.feeds.audio import sampling
from halocline.feeds.audio.catalogue import catalogue
from halocline.feeds.audio.sampling import Stretch
from halocline.feeds.recorded import recorded
from halocline.geodesy import inverse
from halocline.localisation.ownship import OwnShip
from halocline.sonar import coherence
from halocline.sonar.covariance import Bands

BLOCK_S = 2
STRETCH_S = 12
CANDIDATES = 1200
MAX_STRETCHES = 60
MIN_STRETCHES = 8
MAX_BYTES = 60e6
"""Of the covariances, which is what limits the stretches of a large array."""
AHEAD_S = 200.0
"""AIS is read this far past a stretch, so that a ship's place lies between two of its reports."""
AIS_KEEP_S = 3600.0
RANGE_M = (100.0, 15_000.0)
MIN_SPEED_KN = 1.0
"""A ship at rest is seldom heard, and its bearing is as steady as that of any fixed noise."""
NEAREST_SHIPS = 20
"""Of each stretch."""
MAX_SHIPS = 100
MAX_BEARING_SD_DEG = 8.0
UNSHARED = 0.2
"""The part of the own position's error that changes as a mission goes on, and so counts for each ship apart."""
MAX_HEADING_AGE_SD_DEG = 4.5
"""That of a heading about 3 s old."""
LOUD_M = 3000.0
"""A ship under way is usually heard within this range."""

SIGHTING = np.dtype(
    [("block", int), ("mmsi", int)] + [(name, float) for name in ("bearing", "elevation", "range", "sd", "drift")]
)
"""A ship on AIS in one block. Angles are in degrees and the range in metres; `sd` is that of the bearing.

`drift` is the angle of the platform's own position error, which all ships share.
"""


@dataclass(frozen=True)
class Survey:
    bands: Bands
    matrices: Complexes
    """Shape (blocks, bands, channels, channels), of the channels in use and with the config's gains applied."""
    stretch: Ints
    """For each block, the number of its stretch."""
    attitude_deg: Floats
    """Shape (blocks, 3): the compass's own heading, pitch and roll. The heading is NaN where it is not known."""
    turn_deg_s: Floats
    sightings: np.ndarray


@dataclass(frozen=True)
class _Scene:
    stretch: Stretch
    attitude_deg: Floats
    sightings: np.ndarray


def audibility(range_m: Floats) -> Floats:
    """The chance that a ship under way is heard, before the sound is looked at."""
    chance: Floats = 0.7 * np.minimum(1, LOUD_M / range_m)
    return chance


def survey(config: Config, platform: PlatformConfig, used: Ints) -> Survey:
    """`used` lists the elements to take."""
    segments = catalogue(platform)[0]
    longest = max(segments, key=lambda segment: segment.end - segment.start)
    seconds = int(min(STRETCH_S, longest.end - longest.start)) // BLOCK_S * BLOCK_S
    segments = [segment for segment in segments if segment.rate_hz == longest.rate_hz]
    stretches = sampling.spread(segments, CANDIDATES, seconds) if seconds else []
    first = next(filter(None, (sampling.read(platform, stretch) for stretch in stretches)), None)
    if first is None:
        raise InputError(f'Platform "{platform.id}" has no {BLOCK_S} s of unbroken sound. `halocline check` says why.')
    elements_m = np.array(platform.elements_m)[used]
    bands = coherence.bands_for(elements_m, platform.sound_speed_m_s, sampling.band_hz(first))
    gains = np.array(platform.gains or [1] * platform.width, np.float32)[used, None]

    scenes = list(_scenes(config, platform, stretches))
    room = MAX_BYTES / (8 * bands.count * len(used) ** 2 * seconds / BLOCK_S)
    count = min(len(scenes), int(np.clip(room, MIN_STRETCHES, MAX_STRETCHES)))
    kept: list[_Scene] = []
    matrices = []
    for numbers in np.array_split(np.arange(len(scenes)), count):
        scene = max((scenes[number] for number in numbers), key=lambda scene: _worth(scene.sightings).sum())
        if sound := sampling.read(platform, scene.stretch):
            each = np.array([coherence.measure(second[used] * gains, bands) for second in sampling.seconds_of(sound)])
            matrices.append(each.reshape(-1, BLOCK_S, *each.shape[1:]).sum(axis=1))
            scene.sightings["block"] += len(kept) * len(scene.attitude_deg)
            kept.append(scene)
    if not kept:
        raise InputError(f'The recordings of platform "{platform.id}" are damaged. `halocline check` says how.')
    return Survey(
        bands,
        np.concatenate(matrices),
        np.repeat(np.arange(len(kept)), seconds // BLOCK_S),
        np.concatenate([scene.attitude_deg for scene in kept]),
        np.repeat([_turn_deg_s(scene.attitude_deg[:, 0]) for scene in kept], seconds // BLOCK_S),
        _best_ships(np.concatenate([scene.sightings for scene in kept])),
    )


def _best_ships(sightings: np.ndarray) -> np.ndarray:
    ship = np.unique(sightings["mmsi"], return_inverse=True)[1]
    best = np.argsort(-np.bincount(ship, _worth(sightings)))[:MAX_SHIPS]
    return sightings[np.isin(ship, best)]


def _worth(sightings: np.ndarray) -> Floats:
    """Of each, to a calibration: the chance that it is heard, less for a bearing that is uncertain."""
    worth: Floats = audibility(sightings["range"]) / (1 + sightings["sd"] ** 2)
    return worth


def _scenes(config: Config, platform: PlatformConfig, stretches: list[Stretch]) -> Iterator[_Scene]:
    starts = [stretch.start for stretch in stretches]
    depths_m = np.zeros(len(stretches))
    own = OwnShip()
    ais = AisStore(AIS_KEEP_S)
    events = recorded(config.model_copy(update={"platforms": (platform,)}), lambda *_: iter(()))
    time = -inf
    for number, stretch in enumerate(stretches):
        while time < stretch.start + AHEAD_S and (event := next(events, None)):
            time = event.time
            if isinstance(event, Pose) and event.platform == platform.id:
                own.add(event)
                own.forget_before(min(stretch.start, time))
                if event.depth_m is not None:
                    depths_m[bisect_left(starts, time) :] = event.depth_m
            elif isinstance(event, VesselReport) and event.mmsi != platform.mmsi:
                ais.take(event)
        yield _scene(stretch, own, ais, float(depths_m[number]))


def _scene(stretch: Stretch, own: OwnShip, ais: AisStore, depth_m: float) -> _Scene:
    middles = stretch.start + BLOCK_S * (np.arange(stretch.seconds // BLOCK_S) + 0.5)
    attitude_deg = np.array([_attitude_deg(own, middle) for middle in middles.tolist()])
    fixes = [own.fix(middle) for middle in middles.tolist()]
    places = np.array([(fix.lat, fix.lon, fix.sd_m) if fix else (np.nan,) * 3 for fix in fixes])
    blocks = np.flatnonzero(np.isfinite(attitude_deg[:, 0] + places[:, 0]))
    lat, lon, own_sd_m = places[blocks].T
    horizon = stretch.start + AHEAD_S
    tracks = ais.near(lat[0], lon[0], RANGE_M[1], stretch.start, horizon) if len(blocks) else []
    if not tracks:
        return _Scene(stretch, attitude_deg, np.empty(0, SIGHTING))

    ships = motion(tracks, middles[blocks], horizon)
    range_m, bearing_deg = inverse(lat, lon, ships.lat, ships.lon)
    sightings = np.empty(range_m.shape, SIGHTING)
    sightings["block"] = blocks
    sightings["mmsi"] = [[track.mmsi] for track in tracks]
    sightings["bearing"] = bearing_deg
    sightings["elevation"] = np.degrees(np.arctan2(depth_m, range_m))
    sightings["range"] = range_m
    sightings["sd"] = np.degrees(np.arctan2(np.hypot(ships.sd_m, UNSHARED * own_sd_m), range_m))
    sightings["drift"] = np.degrees(np.arctan2(own_sd_m, range_m))
    useful = (range_m > RANGE_M[0]) & (range_m < RANGE_M[1]) & (ships.sog_kn > MIN_SPEED_KN)
    useful &= sightings["sd"] < MAX_BEARING_SD_DEG
    nearest = np.argsort(np.where(useful, range_m, np.inf).min(axis=1))[:NEAREST_SHIPS]
    return _Scene(stretch, attitude_deg, sightings[nearest][useful[nearest]])


def _attitude_deg(own: OwnShip, middle: float) -> tuple[float, float, float]:
    """The mean over a block."""
    ends = middle - BLOCK_S / 2 + np.arange(1, BLOCK_S + 1)
    headings = [own.heading(end) for end in ends.tolist()]
    fresh = [each[0] if each and each[1] <= MAX_HEADING_AGE_SD_DEG else np.nan for each in headings]
    pitch_deg, roll_deg = np.mean([own.tilt(end) for end in ends.tolist()], axis=0)
    return float(np.angle(np.exp(1j * np.radians(fresh)).sum(), deg=True) % 360), pitch_deg, roll_deg


def _turn_deg_s(headings_deg: Floats) -> float:
    known = np.flatnonzero(np.isfinite(headings_deg))
    if len(known) < 2:
        return 0.0
    return float(np.polyfit(BLOCK_S * known, np.unwrap(headings_deg[known], period=360), 1)[0])
