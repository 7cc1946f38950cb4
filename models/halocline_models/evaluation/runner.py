"""Runs trials on every core and keeps what comes of them, so that a run that is stopped can go on."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from rich.progress import Progress
from threadpoolctl import ThreadpoolController

import halocline
from halocline.classify.classifier import Classifier
from halocline.classify.model import BUNDLED
from halocline.engine.fuser import Fuser
from halocline.evidence.method import Method
from halocline.runtime.pipeline import Pipeline
from halocline_models.evaluation.scoring import Seen
from halocline_models.evaluation.trials import Trial, TrialScans, hear

Result = TypeVar("Result")
Judge = Callable[[TrialScans, Seen, Fuser], Result]
"""Makes something small of one method's run. The Fuser is as the last scan left it."""

SERVICE, HERE = Path(halocline.__file__).parent, Path(__file__).parent
FUSION = ("align", "evidence", "engine/fuser.py", "engine/reasons.py", "engine/watch.py", "engine/working.py")
"""A change to these leaves the scans as they are."""
UNUSED = ("api", "cli", "client.py", "store", "wire")
JUDGES = ("lab.py", "missions.py", "protocol.py", "reliability.py", "scoring.py")
CHUNK = 4
"""Trials that go to a process together: the levels of noise of one sample."""


@dataclass(frozen=True)
class Cache:
    """Folders that are named by the weights and the code, so that nothing made by others is taken up."""

    weights: tuple[Path, Path]
    scans: Path
    results: Path

    @classmethod
    def of(cls, work: Path, lofar: Path | None = None, demon: Path | None = None) -> "Cache":
        weights = lofar or BUNDLED / "lofar.onnx", demon or BUNDLED / "demon.onnx"
        _classifier(weights)  # a bad model is refused before any work
        listening = digest([*weights, HERE / "trials.py", *_code(FUSION + UNUSED)])
        fusing = digest([*(HERE / name for name in JUDGES), *_code(UNUSED)])
        return cls(weights, work / f"scans-{listening}", work / f"results-{listening}-{fusing}")

    def heard(self, trial: Trial) -> TrialScans:
        return _kept(self.scans, trial, lambda: hear(trial, _classifier(self.weights)))

    def judged(self, judge: Judge[Result], methods: Sequence[Method], trial: Trial) -> list[Result]:
        def work() -> list[Result]:
            with _pools().limit(limits=1):  # the matrices are small: more threads only spin
                heard = self.heard(replace(trial, dark=False))
                heard = heard.darkened() if trial.dark else heard
                return [judge(heard, *self._fuse(heard, method)) for method in methods]

        return _kept(self.results, (judge.__name__, list(methods), trial), work)

    def _fuse(self, heard: TrialScans, method: Method) -> tuple[Seen, Fuser]:
        pipeline = Pipeline(classifier=_classifier(self.weights), method=method)
        return {
            round(scan.time): contacts for scan, contacts in pipeline.step(heard.events).scans
        }, pipeline.engine.fuser


@dataclass(frozen=True)
class Runner:
    shelf: Cache
    progress: Progress
    pool: Executor | None = None

    def run(
        self, title: str, judge: Judge[Result], methods: dict[str, Method], trials: Sequence[Trial]
    ) -> dict[str, list[Result]]:
        """For each method, the result of each trial."""
        distinct = list(dict.fromkeys(methods.values()))
        work = partial(self.shelf.judged, judge, distinct)
        coming = self.pool.map(work, trials, chunksize=CHUNK) if self.pool else map(work, trials)
        if self.progress.disable:
            self.progress.console.print(f"{title}: {len(trials)} trials", highlight=False)
        rows = list(self.progress.track(coming, len(trials), description=title))
        return {name: [row[distinct.index(method)] for row in rows] for name, method in methods.items()}


def digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def _code(but: Sequence[str]) -> list[Path]:
    return [path for path in sorted(SERVICE.rglob("*.py")) if not any(path.is_relative_to(SERVICE / b) for b in but)]


def _kept(folder: Path, key: object, make: Callable[[], Result]) -> Result:
    path = folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:20]}.pickle"
    if path.exists():
        result: Result = pickle.loads(path.read_bytes())
        return result
    result, draft = make(), path.with_suffix(f".{os.getpid()}")
    folder.mkdir(parents=True, exist_ok=True)
    draft.write_bytes(pickle.dumps(result))
    draft.replace(path)
    return result


@cache
def _classifier(weights: tuple[Path, Path]) -> Classifier:
    return Classifier("cpu", *weights)


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()
