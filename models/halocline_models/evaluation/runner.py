"""Runs trials on every core and keeps what comes of them, so that a run that is stopped can go on."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from rich.progress import Progress
from threadpoolctl import ThreadpoolController

from halocline.classify.classifier import Classifier
from halocline.classify.model import BUNDLED
from halocline.engine.fuser import Fuser
from halocline.evidence.method import Method
from halocline.runtime.pipeline import Pipeline
from halocline_models.cache import cached, file_digest, key
from halocline_models.evaluation.scoring import ContactsBySecond
from halocline_models.evaluation.trials import Trial, TrialScans, scans_of

Result = TypeVar("Result")
Judge = Callable[[TrialScans, ContactsBySecond, Fuser], Result]
"""Reduces one method's run to a small result. The Fuser is as the last scan left it."""

FUSION = (
    "ais",
    "evidence",
    "engine/contact_ids.py",
    "engine/contact_state.py",
    "engine/explanation.py",
    "engine/fuser.py",
)
"""A change to this code leaves the scans as they are, so they need not be simulated again."""
CHUNK = 4
"""Trials that go to a process together: the levels of noise of one sample."""


@dataclass(frozen=True)
class Cache:
    """Folders that are named by the weights and the code, so that no stale work is used."""

    weights: tuple[Path, Path]
    scans: Path
    results: Path

    @classmethod
    def of(cls, work: Path, lofar: Path | None = None, demon: Path | None = None) -> "Cache":
        weights = lofar or BUNDLED / "lofar.onnx", demon or BUNDLED / "demon.onnx"
        _classifier(weights)  # a bad model is refused before any work
        digests = [file_digest(path) for path in weights]
        return cls(weights, work / f"scans-{key(digests, ignoring=FUSION)}", work / f"results-{key(digests)}")

    def scans_of(self, trial: Trial) -> TrialScans:
        path = self.scans / f"{key(trial, ignoring=FUSION)}.pickle"
        return cached(path, lambda: scans_of(trial, _classifier(self.weights)))

    def judged(self, judge: Judge[Result], methods: Sequence[Method], trial: Trial) -> list[Result]:
        def work() -> list[Result]:
            with _pools().limit(limits=1):  # the matrices are small: more threads only spin
                scans = self.scans_of(replace(trial, dark=False))
                scans = scans.darkened() if trial.dark else scans
                return [judge(scans, *self._fuse(scans, method)) for method in methods]

        return cached(self.results / f"{key(judge.__name__, list(methods), trial)}.pickle", work)

    def _fuse(self, scans: TrialScans, method: Method) -> tuple[ContactsBySecond, Fuser]:
        pipeline = Pipeline(classifier=_classifier(self.weights), method=method)
        contacts_at = {round(scan.time): contacts for scan, contacts in pipeline.step(scans.events).scans}
        return contacts_at, pipeline.engine.fuser


@dataclass(frozen=True)
class Runner:
    cache: Cache
    progress: Progress
    pool: Executor | None = None

    def run(
        self, title: str, judge: Judge[Result], methods: dict[str, Method], trials: Sequence[Trial]
    ) -> dict[str, list[Result]]:
        """For each method, the result of each trial."""
        distinct = list(dict.fromkeys(methods.values()))
        work = partial(self.cache.judged, judge, distinct)
        coming = self.pool.map(work, trials, chunksize=CHUNK) if self.pool else map(work, trials)
        if self.progress.disable:
            self.progress.console.print(f"{title}: {len(trials)} trials", highlight=False)
        rows = list(self.progress.track(coming, len(trials), description=title))
        return {name: [row[distinct.index(method)] for row in rows] for name, method in methods.items()}


@cache
def _classifier(weights: tuple[Path, Path]) -> Classifier:
    return Classifier("cpu", *weights)


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()
