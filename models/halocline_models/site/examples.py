"""The networks' inputs from a harvested set, split by vessel. An example's `shard` is its part of the split."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from zlib import crc32

import numpy as np
from rich.progress import Progress

from halocline.arrays import Floats
from halocline.classify.classifier import SHORTEST_S
from halocline.errors import InputError
from halocline.feeds.audio.audio_file import open_audio
from halocline.offline.recording import spectra
from halocline.picture import LABELS
from halocline.sonar.spectra import Features, working_rate_hz
from halocline_models.passive.examples import Examples
from halocline_models.passive.mixing import MixFormat, gain
from halocline_models.passive.recordings import LabelledFile
from halocline_models.passive.sources import SourceSampler
from halocline_models.site.neighbours import Neighbours

TRAIN, TEST = range(2)
TESTED_SHARE = 0.25
FEWEST_VESSELS = 4
EVERY_S = 2
"""The spectra are running averages, so neighbouring seconds say much the same."""
PLANTED = 600
PLANTED_S = 7
PLANTED_DB = (-3, 15)
"""A planted vehicle's level over the clip's, which then stands for its beam's noise and the neighbours that leak in."""

Parts = dict[tuple[str, str], int]
Row = tuple[Floats, Floats, int, str, int]


def split(clips: Sequence[LabelledFile]) -> Parts:
    """The part of each label and vessel. Those that appeared last are tested on, as new arrivals would be.

    That also keeps on one side most of the contacts that one unnamed vehicle leaves as its track breaks.
    """
    vessels = list(dict.fromkeys((clip.label, clip.site) for clip in sorted(clips, key=lambda clip: clip.path.name)))
    if sum(label != "underwater" for label, _ in vessels) < FEWEST_VESSELS:
        raise InputError(
            f"To learn from some vessels and test on others takes {FEWEST_VESSELS}, besides any underwater. "
            "Harvest more recordings. To recognise one craft, such as your own AUV, use `halocline learn NAME FILE`."
        )
    parts: Parts = {}
    for label in LABELS:
        own = [vessel for vessel in vessels if vessel[0] == label]
        learnt = max(math.floor(len(own) * (1 - TESTED_SHARE)), 1)
        for number, vessel in enumerate(own, 1):
            parts[vessel] = TEST if number > learnt else TRAIN
    return parts


def harvested(clips: Sequence[LabelledFile], parts: Parts, neighbours: Neighbours, progress: Progress) -> Examples:
    rows: list[Row] = []
    mixed = sorted(clips, key=lambda clip: crc32(clip.path.name.encode()))  # so that a neighbour tells no label
    for clip in progress.track(mixed, description="Reading clips"):
        blocks = (block[:, 0] for block in open_audio(clip.path).blocks())
        part = parts[clip.label, clip.site]
        for features in _moments(blocks, clip.rate_hz):
            lofar, demon = neighbours.planes(features, part)
            rows.append((lofar, demon, LABELS.index(clip.label), clip.site, part))
        neighbours.remember(features, part)
    return Examples(*map(np.array, zip(*rows, strict=True)))


def planted(
    clips: Sequence[LabelledFile], parts: Parts, neighbours: Neighbours, seed: int, progress: Progress
) -> Examples:
    """Simulated vehicles over the site's other sound. Without them, the site itself comes to mean "not underwater"."""
    rng = np.random.default_rng(seed)
    hosts = [clip for clip in clips if clip.label != "underwater"]
    rows: list[Row] = []
    for number in progress.track(np.resize(rng.permutation(len(hosts)), PLANTED), description="Planting vehicles"):
        host = hosts[number]
        mix = MixFormat(working_rate_hz(host.rate_hz), PLANTED_S)
        rest = mix.spectrum(host.excerpt(rng, mix.rate_hz, mix.seconds, 1.0))
        vehicle = SourceSampler(rng, mix, ()).vehicle()
        own = vehicle.spectrum * gain(rng.uniform(*PLANTED_DB))
        if mix.audible_lines(own, rest, mix.rate_hz / 2) >= vehicle.needs_lines:
            part = parts[host.label, host.site]
            for features in _moments([mix.sound(own + rest)], mix.rate_hz):
                lofar, demon = neighbours.planes(features, part)
                rows.append((lofar, demon, LABELS.index("underwater"), vehicle.family, part))
    return Examples(*map(np.array, zip(*rows, strict=True)))


def _moments(blocks: Iterable[Floats], rate_hz: float) -> Iterator[Features]:
    return islice(spectra(blocks, rate_hz), SHORTEST_S - 1, None, EVERY_S)
