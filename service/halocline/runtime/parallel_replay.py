"""A replay on several cores, which gives the pictures of one.

Sound can be parted only where the front end holds nothing in common: between platforms, and at a gap that no track
bridges. Each worker reads its own stretches and sends back what it has heard, which is fused here in order.
The stages of one stretch gain nothing from threads, since they mostly hold the GIL.
"""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter
from os import PathLike
from pathlib import Path

from halocline.config import Config, ConfigSource, PlatformConfig
from halocline.config.memory import PlatformInMemory
from halocline.engine.engine import Results
from halocline.engine.frontend import Heard
from halocline.events import Event, Fault, Gap, Scan, Sound, Tick
from halocline.feeds.audio.catalogue import Segment, catalogue
from halocline.feeds.audio.sample_clock import SampleClock
from halocline.feeds.recorded import file_faults, recorded, sound_of
from halocline.passive.processor import BRIDGE_S
from halocline.picture import Picture, Profile
from halocline.runtime import replay as one_core
from halocline.runtime.batching import batches
from halocline.runtime.listener import Listener
from halocline.runtime.processes import Process, check_workers, cores
from halocline.sonar.framing import JOIN_S

HYDROPHONE_COST = 2e-3
ARRAY_COST = 8e-3
SAMPLE_COST_S = 1e-8
"""About the least CPU time that a second of sound takes, and that each sample adds. They only share out the work."""
FUSION_SHARE = 0.1
"""Of the cost of a worker's stretch, so much more is spent here."""
PROCESS_WORTH_S = 2.0
"""With less work than this, each process would take longer to start than it saves."""
MOST_PROCESSES = round(1 / FUSION_SHARE)
AHEAD_S = 3600
"""A worker runs about so far ahead, in seconds of sound, which hold 20 MB of scans."""
PIECE_S = 16


@dataclass
class Stretch:
    """A platform's sound from one long gap to the next."""

    platform: PlatformConfig
    segments: list[Segment] = field(default_factory=list)

    @property
    def start(self) -> float:
        return self.segments[0].start

    @property
    def cost_s(self) -> float:
        width = self.platform.width
        cost = HYDROPHONE_COST if width == 1 else ARRAY_COST
        return sum(each.frames * (cost / each.rate_hz + width * SAMPLE_COST_S) for each in self.segments)


def replay(path: ConfigSource, profile: Profile | None = None, *, workers: int | None = None) -> Iterator[Picture]:
    """The pictures of a config's files, one for each second of sound; or of a recording, as they were live.

    The config may be a dict, which may hold arrays and tables in the place of paths.
    Input that is refused, mended or missing is logged as a warning, once for each source and reason.
    `workers` is the most cores to use, by default all. It changes no picture.
    """
    return one_core.pictures_of(play(path, profile, workers=workers))


def play(
    path: ConfigSource,
    profile: Profile | None = None,
    progress: one_core.Progress = lambda share: None,
    workers: int | None = None,
) -> Iterator[Results]:
    """A replay with all that came of it: pictures, alarms and faults."""
    check_workers(workers)
    if workers == 1 or (isinstance(path, str | PathLike) and one_core.is_recording(Path(path))):
        yield from one_core.play(path, profile, progress)
        return
    config = one_core.load_mission(path, profile)
    catalogues = [(platform, *catalogue(platform)) for platform in config.platforms if platform.recorded]
    stretches = [each for platform, segments, _ in catalogues for each in _stretches(platform, segments)]
    worth = int(sum(each.cost_s for each in stretches) / PROCESS_WORTH_S)
    in_memory = any(isinstance(platform, PlatformInMemory) for platform in config.platforms)  # not to be sent about
    alone = in_memory or worth < 2 or len(stretches) < 2
    own, *others = _shares(stretches, 1 if alone else min(cores(workers), worth))
    pipeline = one_core.pipeline_for(config)
    spectra = pipeline.front_end.recogniser.wants_spectra
    with ExitStack() as stack:
        sounds = [*(file_faults(*each) for each in catalogues), _sound(config, own)]
        for number, share in enumerate(others):
            worker = Process(_Share, config.model_copy(update={"ais": ()}), share, f"{number}.", spectra)
            stack.callback(worker.close)
            sounds.append(_received(worker, share[0].start))
        events = _recorded(config, (each for each in _merged(config, sounds) if not isinstance(each, Tick)))
        yield from one_core.with_progress(config, pipeline.play(one_core.ticked(events)), progress)


def _stretches(platform: PlatformConfig, segments: list[Segment]) -> list[Stretch]:
    stretches = [Stretch(platform)]
    clock = SampleClock(platform)
    for segment in segments:
        steered = clock.steer(segment.start, segment.rate_hz)
        if any(isinstance(event, Gap) and event.duration_s > BRIDGE_S + JOIN_S for event in steered):
            stretches.append(Stretch(platform))
        stretches[-1].segments.append(segment)
        clock.skip(segment.frames)
    return stretches


def _shares(stretches: list[Stretch], processes: int) -> list[list[Stretch]]:
    """This process's share and each worker's. In order of time, each stretch goes to whichever has least so far."""
    shares: list[list[Stretch]] = [[] for _ in range(min(processes, MOST_PROCESSES))]
    loads_s = [0.0] * len(shares)
    for stretch in sorted(stretches, key=attrgetter("start")):
        least = loads_s.index(min(loads_s))
        shares[least].append(stretch)
        loads_s[least] += stretch.cost_s
        loads_s[0] += FUSION_SHARE * stretch.cost_s if least else 0
    if any(load_s < PROCESS_WORTH_S / 2 for load_s in loads_s[1:]):
        return _shares(stretches, len(shares) - 1)
    return shares


def _sound(config: Config, share: list[Stretch]) -> Iterator[Event]:
    """No Gap lies between two stretches. Admission tells of it, once the shares are joined."""

    def of(platform: PlatformConfig) -> Iterator[Event]:
        for stretch in share:
            if stretch.platform.id == platform.id:
                yield from sound_of(platform, stretch.segments)

    return _merged(config, map(of, config.platforms))


def _merged(config: Config, sounds: Iterable[Iterator[Event]]) -> Iterator[Event]:
    """In the order that `recorded` gives."""
    ranks = {platform.id: rank for rank, platform in enumerate(config.platforms)}
    return heapq.merge(*sounds, key=lambda each: (each.received, ranks.get(getattr(each, "platform", ""), -1)))


def _recorded(config: Config, sound: Iterator[Event]) -> Iterator[Event]:
    """The config's events, with this in the place of all its platforms' sound."""
    once = iter([sound])
    return recorded(config, lambda *_: next(once, iter(())))


def _received(worker: Process, start: float) -> Iterator[Event]:
    pieces = deque(worker.call("piece") for _ in range(AHEAD_S // PIECE_S))
    yield Tick(time=start - 1, received=start - 1)  # holds its place, so that nothing earlier waits for the worker
    while piece := pieces.popleft().result():
        pieces.append(worker.call("piece"))
        yield from piece


class _Share:
    """Lives in a worker. It is given all the navigation, so that it places the platforms as one process would."""

    def __init__(self, config: Config, share: list[Stretch], prefix: str, spectra: bool) -> None:
        self._listener = Listener(config)
        self._listener.recogniser.may_learn = spectra
        self._events = self._heard(config, share)
        self._prefix = prefix

    def piece(self) -> list[Event]:
        return list(islice(self._events, PIECE_S))

    def _heard(self, config: Config, share: list[Stretch]) -> Iterator[Event]:
        audio = {", ".join(platform.audio) for platform in config.platforms}
        for batch in batches(_recorded(config, _sound(config, share))):
            heard = map(self._renamed, self._listener.hear(batch, display=False))
            for event in batch:
                if isinstance(event, Sound):
                    yield next(heard)
                elif isinstance(event, Gap | Fault) and event.source in audio:
                    yield event

    def _renamed(self, heard: Heard) -> Heard:
        """Each process numbers its tracks from 1, and no two tracks of a platform may have one name."""
        for scan in heard.events:
            for observation in scan.observations if isinstance(scan, Scan) else ():
                observation.track = self._prefix + observation.track
        return heard
