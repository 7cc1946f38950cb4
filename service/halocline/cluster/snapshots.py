"""A long recording of one hydrophone, sampled: the networks read the last seconds of each minute.

A ship takes minutes to pass, and one hydrophone has no bearing to track between them. A quiet vehicle may take only
seconds, so they also read any seconds in which a line came and went. The whole front end then hears only the loudest
part of each passage, for its shaft rate and its lines.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from halocline.arrays import Floats
from halocline.classify.classifier import Classifier
from halocline.events import Audio, Event, Fault, Platform, Pose, Scan
from halocline.evidence.masses import SURFACE, UNDERWATER
from halocline.feeds.clock_diagnosis import Span
from halocline.passive.level_meter import Minute
from halocline.passive.presence import LOUD_DB, recognised
from halocline.passive.processor import PassiveProcessor, TrackSpectra
from halocline.sonar.framing import JOIN_S
from halocline.sonar.spectra import MEMORY_S
from halocline.sonar.tonals import tonals

SNAPSHOT_S = MEMORY_S
"""The networks' spectra remember no more than this."""
CLOSE_LOOK_S = 40
"""Enough for the envelope from which a shaft rate is read, and for a match with AIS."""
APART_S = 1200
"""A snapshot gets a close look if none of its kind is louder within this time."""
BRIEF_LINE_DB = 7.0
"""Noise alone reaches this in a few minutes out of a hundred."""
DRIFT_HZ = 5
CONTINUUM_HZ = 101
"""A line is the same one within the first width, and stands out from the mean over the second."""
DROPOUT_DB = 20.0
"""A minute that is so far under the lower quartile is not the sea's: the recorder was muted, or on deck."""
SHIP_BANDS = slice(105, 255)
"""The centidecades from 100 Hz to 3 kHz: over the noise of flow and mooring, and under that of shrimp and rain."""


@dataclass(slots=True, kw_only=True)
class Snapshot(Event):
    """It stands for the sound from `since` to `time`."""

    since: float
    scan: Scan
    """With one observation."""


def ship_band_db(minute: Minute) -> float:
    """A mean of decibels follows the continuum. A sum of powers would follow a few tones, which fade in and out."""
    return float(minute.density_db[SHIP_BANDS].mean())


def quietest_db(levels_db: Floats) -> float:
    ordered_db = np.sort(levels_db)
    return float(ordered_db[ordered_db > ordered_db[len(ordered_db) // 4] - DROPOUT_DB][0])


def snapshots(platform: Platform, events: Iterable[Event], classifier: Classifier) -> Iterator[Snapshot | Fault]:
    """One for each minute that has sound, whatever is in it; and one more for a vehicle that came and went in it."""
    processor = PassiveProcessor(platform, find_lines=False)

    def hear(frames: list[Audio], since: float) -> Iterator[Snapshot | Fault]:
        items = [item for frame in frames for item in processor.process(frame)]
        yield from {item.reason: item for item in items if isinstance(item, Fault)}.values()
        for second in [item for item in items if isinstance(item, TrackSpectra)][-1:]:
            yield _snapshot(second, since, classifier)

    for _, minute in groupby(events, lambda event: math.ceil((event.received or event.time) / 60)):
        frames: list[Audio] = []
        for event in minute:
            if isinstance(event, Pose):
                processor.navigation.add(event)
            elif isinstance(event, Fault):
                yield event
            elif isinstance(event, Audio):
                frames.append(event)
        if frames:
            *earlier, last = _blocks(frames)
            if brief := _with_brief_line(earlier, last):
                heard = hear(brief, brief[0].time)
                yield from (each for each in heard if isinstance(each, Fault) or _sounds_underwater(each))
            yield from hear(last, frames[0].time)


def _blocks(frames: list[Audio]) -> list[list[Audio]]:
    """Unbroken stretches of SNAPSHOT_S, counted from the end. If there is none, the last shorter one."""
    breaks = [at for at in range(1, len(frames)) if frames[at].time - frames[at - 1].end > JOIN_S]
    runs = [frames[first:stop] for first, stop in pairwise([0, *breaks, len(frames)])]
    starts = [(run, start) for run in runs for start in range(len(run) % SNAPSHOT_S, len(run), SNAPSHOT_S)]
    return [run[start : start + SNAPSHOT_S] for run, start in starts] or runs[-1:]


def _with_brief_line(earlier: list[list[Audio]], last: list[Audio]) -> list[Audio] | None:
    """The block with a line that stands highest over both its own continuum and the last block's spectrum."""
    if not earlier:
        return None
    size = round(last[0].rate_hz)
    lasting = maximum_filter1d(_spectrum(last, size), DRIFT_HZ)
    spectra = np.array([_spectrum(block, size) for block in earlier])
    usual = np.maximum(uniform_filter1d(spectra, CONTINUUM_HZ), lasting)
    ratios = (spectra / (usual + np.finfo(np.float32).tiny))[:, CONTINUUM_HZ:].max(axis=1)
    return earlier[ratios.argmax()] if ratios.max() > 10 ** (BRIEF_LINE_DB / 10) else None


def _spectrum(block: list[Audio], size: int) -> Floats:
    """Power in bins of 1 Hz. Every other second is enough."""
    seconds = np.array([fft.rfft(frame.samples[:, 0] * _window(len(frame.samples)), size) for frame in block[1::2]])
    return np.asarray((abs(seconds) ** 2).mean(axis=0))


@lru_cache(maxsize=4)
def _window(size: int) -> Floats:
    return np.hanning(size).astype(np.float32)


def _snapshot(second: TrackSpectra, since: float, classifier: Classifier) -> Snapshot:
    features = second.features
    observation = replace(
        second.scan.observations[0],
        masses={source: tuple(each[0].tolist()) for source, each in classifier.masses([features]).items()},
        tonals_hz=tonals(features.lofar_db[0], int(features.seconds[0])),
    )
    return Snapshot(time=second.scan.time, since=since, scan=replace(second.scan, observations=[observation]))


def detected(taken: list[Snapshot], minutes: list[Minute]) -> list[tuple[Snapshot, float]]:
    """Those that a network recognises or that are far over the quietest minute, each with its level."""
    levels_db = {minute.time: ship_band_db(minute) for minute in minutes}
    measured = [(each, levels_db[start]) for each in taken if (start := each.since // 60 * 60) in levels_db]
    if not measured:
        return []
    loud_db = quietest_db(np.array(list(levels_db.values()))) + LOUD_DB
    return [(each, db) for each, db in measured if db > loud_db or recognised(each.scan.observations[0])]


def close_looks(found: list[tuple[Snapshot, float]]) -> list[Span]:
    """The seconds before the loudest snapshots. A vehicle's are not hidden by a louder ship's."""
    times = np.array([each.time for each, _ in found])
    levels_db = np.array([db for _, db in found])
    kinds = np.array([_sounds_underwater(each) for each, _ in found])
    rivals = (abs(times[:, None] - times) <= APART_S) & (kinds[:, None] == kinds)
    loudest = ~(rivals & (levels_db > levels_db[:, None])).any(axis=1)
    return [(time - CLOSE_LOOK_S, time) for time in times[loudest].tolist()]


def _sounds_underwater(snapshot: Snapshot) -> bool:
    masses = np.sum(list(snapshot.scan.observations[0].masses.values()), axis=0)
    return bool(masses[UNDERWATER] > masses[SURFACE])
