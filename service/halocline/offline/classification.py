"""What `halocline classify` says of a file or an array."""

import logging
from collections.abc import Callable, Iterable
from functools import lru_cache
from os import PathLike
from pathlib import Path
from threading import get_ident
from typing import NamedTuple

from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits
from typer import format_filename
from typing_extensions import TypedDict

from halocline.classify.classifier import Classifier
from halocline.config import Config, ConfigSource, load
from halocline.config.clips import clip
from halocline.errors import InputError
from halocline.feeds.audio.audio_array import AudioArray, open_clip
from halocline.feeds.audio.audio_file import AudioFile, expanded, open_audio
from halocline.library.file import location, read
from halocline.library.recognition import Matcher
from halocline.offline.classify_file import classify_file
from halocline.picture import Belief, Label
from halocline.runtime.processes import check_workers
from halocline.runtime.spreading import spread

log = logging.getLogger(__name__)


class Classification(TypedDict):
    file: str | None
    label: Label
    belief: Belief
    shaft_hz: float | None
    blades: int | None
    tonals_hz: list[float]
    known_as: str | None
    duration_s: float
    rate_hz: int
    channel: int
    notes: list[str]
    plot: str | None


class Job(NamedTuple):
    path: Path
    channel: int | None
    plot: Path | None = None


def classify_audio(
    samples: ArrayLike,
    rate_hz: float,
    *,
    channel: int | None = None,
    plot: str | PathLike[str] | None = None,
    config: ConfigSource | None = None,
) -> Classification:
    """What `halocline classify --json` gives, for 3 s of sound or more. `file` is None.

    `samples` has any real number type and any gain, and the shape (samples,), (samples, channels) or
    (channels, samples). `channel` is by default the first that is alive. `plot` names an image to draw, and `config`
    selects the models, the device and the library of known craft.
    """
    if plot and not isinstance(plot, str | PathLike):
        raise InputError('`plot` names the image to draw, as in plot="sound.png".')
    audio = open_clip(clip(samples, rate_hz))
    return SoundClassifier(config).classify(audio, channel, Path(plot) if plot else None)


def classify_files(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    channel: int | None = None,
    config: ConfigSource | None = None,
    workers: int | None = None,
) -> list[Classification]:
    """As `classify_audio`, for an audio file, a folder of them, or a list of those.

    A file that cannot be classified is logged as a warning and left out. If none can be, that is an InputError.
    `workers` is the most cores to use, by default all.
    """
    check_workers(workers)
    classifier = SoundClassifier(config)
    files = expanded([Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths)))
    jobs = [Job(path, channel) for path in files]
    results = []
    errors = []
    for outcome in spread(classifier.attempt, jobs, len(jobs), workers):
        if isinstance(outcome, Exception):
            errors.append(outcome)
        else:
            results.append(outcome)
    if errors and not results:
        raise errors[0]
    for each in errors:
        log.warning("%s", each)
    return results


@lru_cache(maxsize=8)
def _bundled(device: str, thread: int) -> Classifier:
    """A loop over short clips need not load the models each time. Threads cannot share a GPU's buffers."""
    return Classifier(device)


class SoundClassifier:
    """A config's networks and known craft."""

    def __init__(self, config: ConfigSource | None) -> None:
        self.config = Config() if config is None else load(config)
        device, models = self.config.device, self.config.models
        own = models.lofar or models.demon
        self._classifier = Classifier(device, models.lofar, models.demon) if own else _bundled(device, get_ident())
        self._matcher = Matcher(read(location(self.config.library)))

    def __reduce__(self) -> tuple[object, ...]:
        """A worker process loads the networks for itself."""
        return SoundClassifier, (self.config.model_copy(update={"platforms": (), "ais": ()}),)

    def attempt(self, job: Job, progress: Callable[[float], None] = lambda step: None) -> Classification | Exception:
        """Gives the error of a file that cannot be classified. `progress` is told each further share that is done."""
        try:
            audio = open_audio(job.path)
            return self.classify(audio, job.channel, job.plot, lambda: progress(1 / audio.duration_s))
        except (InputError, OSError) as error:
            return error

    def classify(
        self, audio: AudioFile, channel: int | None, plot: Path | None = None, tick: Callable[[], None] = lambda: None
    ) -> Classification:
        """`tick` is called after each second."""
        sheet = None
        if plot:
            from halocline.offline.plot import Sheet  # Matplotlib takes long to load

            sheet = Sheet(audio.duration_s)
        subscribers = [lambda features, belief: tick(), *([sheet.add] if sheet else [])]
        with threadpool_limits(1):  # the matrices are small: more threads only spin
            result = classify_file(audio, self._classifier, channel, subscribers, self._matcher)
        if sheet and plot:
            plot.parent.mkdir(parents=True, exist_ok=True)
            sheet.save(result, format_filename(audio.path.name), plot)
        surface, underwater, uncertain = result.belief.round(6).tolist()
        return Classification(
            file=None if isinstance(audio, AudioArray) else format_filename(audio.path),
            label=result.label,
            belief=Belief(surface=surface, underwater=underwater, uncertain=uncertain),
            shaft_hz=result.reading.shaft_hz,
            blades=result.reading.blades,
            tonals_hz=list(result.tonals_hz),
            known_as=result.known_as,
            duration_s=round(audio.duration_s, 3),
            rate_hz=audio.rate_hz,
            channel=result.channel,
            notes=[format_filename(note) for note in result.notes],
            plot=format_filename(plot) if plot else None,
        )
