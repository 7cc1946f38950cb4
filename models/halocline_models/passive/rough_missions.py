"""Training examples from the service's own front end, on missions with own noise, reflections, yaw and sectors.

They cost far more than scenes, but hold what no scene models: beams on poor bearings, weights that change each second,
ghosts, and what is left of a machine's lines.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from halocline.arrays import Floats, wrap_deg
from halocline.classify.classifier import SHORTEST_S
from halocline.events import Audio, Observation, Platform, Pose
from halocline.feeds.nmea.ingest import LineDecoder
from halocline.passive.processor import PassiveProcessor, TrackSpectra
from halocline.picture import Label
from halocline.simulator import rough, sources
from halocline.simulator.mission import Truth, events, truth
from halocline.simulator.scene import Mission, Recording
from halocline.simulator.synthesis import Source, log_uniform
from halocline.sonar import lofar
from halocline.sonar.spectra import Features
from halocline_models.evaluation.scoring import GATE_DEG
from halocline_models.passive import electric
from halocline_models.passive.mixing import choose
from halocline_models.passive.recordings import LabelledFile
from halocline_models.passive.sources import CALLERS, LEAST_LINES

SEEDS = (100_000, 1 << 40)
"""Clear of those on which the service is scored."""
DURATION_S = 28
EVERY_S = 2
ARRAYS = {"tetrahedron": 0.35, "cross": 0.25, "ring": 0.3, "towed": 0.1}
"""Small arrays leak the most, and cost the least."""
EFFECTS = [effect for effect in rough.EFFECTS if effect not in ("sparse-attitude", "drift")]
"""Those two change no beam, and would only pair contacts with the wrong targets."""
EFFECT_SHARE = 0.85
NARROW_SHARE = 0.5
"""Of missions, which are at 8 kHz whatever their seed says."""
RECORDED_SHARE = 0.35
CALLER_SHARE = 0.12
STEADY_S = 6
"""A track's spectra are labelled only if it has been on one target, or on none, for so long or since it began."""
GHOST_DEG = 30
"""A contact so near a target that has no other may hold that target's sound, and is left out."""
LINE_DB = 7.0
LEAD_DB = -3.0
"""A line is audible so far over its background, and so far over its level in every other beam."""
DOPPLER = 0.005
"""A line lies within this share of its frequency at rest."""


def draw(rng: Generator, recordings: Sequence[LabelledFile]) -> Mission:
    recorded = [each for each in recordings if each.label == "surface" and not each.in_air]
    ships = [
        Recording(ship.piece(), ship.rate_hz * log_uniform(rng, 0.7, 1.4))
        for ship in (recorded[index] for index in rng.permutation(len(recorded))[:2])
        if rng.random() < RECORDED_SHARE
    ]
    mission = rough.draw(
        int(rng.integers(*SEEDS)),
        [effect for effect in EFFECTS if rng.random() < EFFECT_SHARE],
        array=choose(rng, ARRAYS),
        rate_hz=8000 if rng.random() < NARROW_SHARE else None,
        duration_s=DURATION_S,
        ships=ships,
    )
    targets = (replace(each, voice=_revoiced(rng, each.voice, mission.carrier.rate_hz)) for each in mission.targets)
    return replace(mission, targets=tuple(targets))


def _revoiced(rng: Generator, voice: Source | Recording, rate_hz: int) -> Source | Recording:
    """A mission's own draw has few of the families."""
    if rng.random() < CALLER_SHARE:
        return sources.draw(choose(rng, CALLERS), rng)
    if voice.kind == "underwater":
        return electric.varied(rng, sources.draw(str(rng.choice(list(sources.UNDERWATER))), rng), rate_hz)
    return voice


def labelled(mission: Mission) -> Iterator[tuple[Floats, Floats, Label, str]]:
    """Every few seconds, each contact's network inputs, its label, and the families that the mission may hold."""
    has_vehicle = any(target.voice.kind == "underwater" for target in mission.targets)
    families = " ".join(["mission", *(sources.UNDERWATER if has_vehicle else ())])
    targets = defaultdict(list)
    for each in truth(mission):
        targets[each.time + 1].append(each)  # a scan is stamped at the end of its second
    followed: dict[str, list[int | None]] = defaultdict(list)
    for number, second in enumerate(_seconds(mission)):
        observations = second.scan.observations
        if second.beams.detector or not observations:
            continue
        for observation, target in zip(
            observations, _paired(targets[int(second.scan.time)], observations), strict=True
        ):
            followed[observation.track].append(target)
        if number % EVERY_S:
            continue
        for row, inputs in enumerate(zip(*second.features.network_inputs(), strict=True)):
            target, *others = set(followed[observations[row].track][-STEADY_S:])
            if others or target is None or observations[row].narrowband or second.features.seconds[row] < SHORTEST_S:
                continue
            if label := _label(mission.targets[target - 1].voice, second.features, row) if target else "uncertain":
                yield *inputs, label, families


def _seconds(mission: Mission) -> Iterator[TrackSpectra]:
    decoder = LineDecoder()
    processor = PassiveProcessor(Platform(time=0, platform=mission.carrier.id))
    for event in (each for raw in events(mission) for each in decoder.decode([raw])):
        match event:
            case Platform():
                processor.describe(event)
            case Pose():
                processor.navigation.add(event)
            case Audio():
                yield from (each for each in processor.process(event) if isinstance(each, TrackSpectra))


def _paired(targets: Sequence[Truth], observations: Sequence[Observation]) -> list[int | None]:
    """Each contact's target, nearest first. It is 0 for a ghost, and None where that is in doubt."""
    sides_deg = np.array([[each.bearing_deg, each.mirror_deg] for each in observations], float)
    true_deg = np.array([each.bearing_deg for each in targets], float)
    off_deg = np.nanmin(abs(wrap_deg(sides_deg[..., None] - true_deg)), axis=1)
    paired: dict[int, int] = {}
    for row, column in sorted(np.argwhere(off_deg <= GATE_DEG).tolist(), key=lambda pair: off_deg[*pair]):
        if row not in paired and column not in paired.values():
            paired[row] = column
    unheld = [column for column in range(len(targets)) if column not in paired.values()]
    doubtful = (off_deg[:, unheld] < GHOST_DEG).any(axis=1) | (off_deg <= GATE_DEG).any(axis=1)
    return [
        targets[paired[row]].target if row in paired else None if doubtful[row] else 0 for row in range(len(off_deg))
    ]


def _label(voice: Source | Recording, features: Features, row: int) -> Label | None:
    """As in scenes, a vehicle that shows none of its lines is uncertain, and one that shows too few is left out."""
    if isinstance(voice, Recording) or voice.kind != "underwater":
        return voice.kind
    level_db = lofar.mean_db(features.lofar)
    lead_db = level_db[row] - np.delete(level_db, row, axis=0).max(axis=0, initial=-np.inf)
    audible_hz = np.flatnonzero((features.lofar_db[row] > LINE_DB) & (lead_db > LEAD_DB)) * lofar.STEP_HZ
    lines_hz = np.concatenate([[], *(lines.hz for lines in voice.lines)])[:, None]
    count = (abs(lines_hz - audible_hz) <= lofar.STEP_HZ + DOPPLER * lines_hz).any(axis=1).sum()
    return "underwater" if count >= LEAST_LINES else None if count else "uncertain"
