"""What the page takes from a second hearing: a craft's grams and sound, and a short mission's spectrogram."""

import io
import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from halocline.arrays import Floats, apart_deg
from halocline.classify.classifier import SHORTEST_S
from halocline.cluster.snapshots import CLOSE_LOOK_S
from halocline.cluster.workers import Workers, spread
from halocline.events import Audio, Display, Observation, Platform, Scan
from halocline.evidence.masses import UNDERWATER
from halocline.passive.level_meter import LevelMeter, Minute
from halocline.report import charts
from halocline.report.mission import Excerpt, Mission, Progress, Wanted
from halocline.report.passage import Passage
from halocline.report.survey import PlatformLog, Sighting
from halocline.runtime.pipeline import Pipeline

MOST = 100
"""Each adds about 80 kB to the page."""
SOUND_S = 5
MP3_HZ = 48_000
"""The highest rate that MP3 has."""
SAME_DEG = 15.0
SHORT_S = 1800


class Exhibit(NamedTuple):
    grams: bytes
    """A WebP image."""
    sound: bytes
    """MP3."""


def chosen(passages: list[Passage]) -> list[Passage]:
    """Of too many, the underwater ones, and then those held longest."""
    ranked = sorted(passages, key=lambda each: (each.kind != "underwater", -each.held_s.sum()))
    return [each for each in ranked if each.kind in ("underwater", "dark")][:MOST]


def exhibits(mission: Mission, passages: list[Passage], workers: Workers, progress: Progress) -> dict[int, Exhibit]:
    """By the number of the passage. One whose sound is not there, or is not heard again, has none."""
    best = {each.number: each.best for each in passages}
    wanted = [Wanted(each.number, each.platform, (each.best.last - CLOSE_LOOK_S, each.best.last)) for each in passages]
    if not wanted:
        return {}
    tasks = ((each, best[each.wanted.number]) for each in mission.excerpts(wanted))
    found = {}
    for done, (number, exhibit) in enumerate(spread(_exhibit, tasks, len(wanted), workers), 1):
        progress("Drawing grams", done / len(wanted))
        if exhibit:
            found[number] = exhibit
    return found


def detail(mission: Mission, log: PlatformLog) -> list[Minute]:
    """A short mission's levels again, in steps of seconds. A long one's minutes are fine enough."""
    if not len(log.minutes) or log.last - log.first > SHORT_S:
        return []
    minutes = range(int(log.first // 60), math.ceil(log.last / 60))
    steps = []
    for excerpt in mission.excerpts([Wanted(each, log.platform, (60 * each, 60 * each + 60)) for each in minutes]):
        events = list(excerpt.events())
        described = (each for each in events if isinstance(each, Platform) and each.platform == log.platform)
        meter = LevelMeter(next(described, Platform(time=0, platform=log.platform)), charts.DETAIL_S)
        steps += [step for each in events if isinstance(each, Audio) for step in meter.push(each)] + meter.flush()
    return [each for each in steps if each.calibrated == log.calibrated]


def _exhibit(task: tuple[Excerpt, Sighting]) -> tuple[int, Exhibit | None]:
    excerpt, sighting = task
    seconds = list(_seconds(excerpt, sighting))[SHORTEST_S:]  # the first are mostly noise
    if not seconds:
        return excerpt.wanted.number, None
    last = seconds[-1][0]
    seconds = [(each, row) for each, row in seconds if each.lofar_db.shape[1] == last.lofar_db.shape[1]]
    grams = charts.grams(
        np.array([each.time - last.time for each, _ in seconds]),
        np.array([each.lofar_db[row] for each, row in seconds]),
        np.array([each.demon_db[row] for each, row in seconds]),
        sighting.contact,
    )
    sound = np.concatenate([each.sound[row] for each, row in seconds[-SOUND_S:]])
    return excerpt.wanted.number, Exhibit(grams, _mp3(sound, last.sound.shape[1]))


def _seconds(excerpt: Excerpt, sighting: Sighting) -> Iterator[tuple[Display, int]]:
    """Each second in which the contact's track is there, with its row. One hydrophone has only the one sound."""
    results = list(Pipeline(excerpt.config).play(excerpt.events(), display=True))
    displays = [display for each in results for display in each.displays]
    if sighting.contact["bearing_deg"] is None:
        yield from ((each, 0) for each in displays if len(each.tracks))
        return
    scans: list[Scan] = [scan for each in results for scan, _ in each.scans]
    distance = partial(_distance_deg, sighting=sighting)
    nearest = min(scans[-1].observations if scans else [], key=distance, default=None)
    if nearest and distance(nearest) <= SAME_DEG:
        yield from ((each, each.tracks.index(nearest.track)) for each in displays if nearest.track in each.tracks)


def _distance_deg(observation: Observation, sighting: Sighting) -> float:
    """Of two contacts on one bearing, that of the same kind is nearer."""
    off_deg = min((apart_deg(deg, sighting.contact["bearing_deg"]) for deg in observation.bearings_deg), default=180)
    underwater = max((mass[UNDERWATER] for mass in observation.masses.values()), default=0)
    return off_deg + SAME_DEG / 2 * abs(underwater - sighting.contact["belief"]["underwater"])


def _mp3(sound: Floats, rate_hz: int) -> bytes:
    """Brought to a level that is easy to hear."""
    if rate_hz > MP3_HZ:
        sound = soxr.resample(sound, rate_hz, MP3_HZ)
    file = io.BytesIO()
    scaled = (sound * (0.15 / max(float(sound.std()), 1e-12))).clip(-1, 1)
    soundfile.write(file, scaled, min(rate_hz, MP3_HZ), format="MP3")
    return file.getvalue()
