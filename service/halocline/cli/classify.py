"""`halocline classify`"""

import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from halocline import terminal
from halocline.cli._options import Cores
from halocline.overwriting import refuse_overwriting

if TYPE_CHECKING:
    from halocline.config import Config
    from halocline.offline.classification import Classification


def command(
    files: Annotated[list[Path], typer.Argument(help="Audio files of 3 s or more, or folders of them.")],
    json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each file.")] = False,
    plot: Annotated[bool, typer.Option("--plot", help="Draw each file as NAME.halocline.png.")] = False,
    plot_dir: Annotated[Path | None, typer.Option(help="Draw into this folder, not the current one.")] = None,
    channel: Annotated[int | None, typer.Option(help="Counted from 0. By default, the first that is alive.")] = None,
    config: Annotated[Path | None, typer.Option(help="A config whose models, library and device to use.")] = None,
    workers: Cores = None,
) -> None:
    """Classify recordings by sound alone: surface, underwater or uncertain, with shaft rate and blades."""
    from rich.markup import escape

    from halocline.feeds.audio.audio_file import expanded
    from halocline.offline.classification import Job, SoundClassifier
    from halocline.picture import serialise
    from halocline.runtime.spreading import spread

    classifier = SoundClassifier(config)
    failed, drawn = False, set[Path]()
    paths = list(expanded(files))
    pictures = [_plot_path(plot_dir or Path(), path, drawn) if plot or plot_dir else None for path in paths]
    refuse_overwriting(drawn, chain(paths, _settings_files(config, classifier.config)))

    def with_bar(job: Job) -> "Classification | Exception":
        with terminal.progress() as bar:
            return classifier.attempt(job, partial(bar.advance, bar.add_task(escape(job.path.name), total=1)))

    jobs = [Job(path, channel, picture) for path, picture in zip(paths, pictures, strict=True)]
    with closing(spread(classifier.attempt, jobs, len(jobs), workers, with_bar)) as outcomes:
        for path, outcome in zip(paths, outcomes, strict=True):
            if isinstance(outcome, Exception):
                failed = True
                whose = "" if str(path) in str(outcome) else f"{path}: "
                print(f"Error: {whose}{outcome}", file=sys.stderr)
            else:
                typer.echo(serialise(outcome) if json else _as_text(outcome))
    if failed:
        raise typer.Exit(1)


def _plot_path(folder: Path, audio: Path, drawn: set[Path]) -> Path:
    """Files of one name in different folders get a plot each."""
    path, number = folder / f"{audio.stem}.halocline.png", 1
    while path in drawn:
        number += 1
        path = folder / f"{audio.stem}-{number}.halocline.png"
    drawn.add(path)
    return path


def _settings_files(path: Path | None, config: "Config") -> Iterator[Path]:
    """Its imports are slow, and are made only if a plot would replace a file."""
    from halocline.config import config_file
    from halocline.runtime.inputs import model_files

    yield from model_files(config)
    if path:
        yield config_file(path)


def _as_text(result: "Classification") -> str:
    shares = " ".join(f"{letter} {share:.2f}" for letter, share in zip("SU?", result["belief"].values(), strict=True))
    shaft = f"{result['shaft_hz']:.2f} Hz" if result["shaft_hz"] else "-"
    line = f"{result['label']:10}  {shares}  shaft {shaft:8}  blades {result['blades'] or '-'}  {result['file']}"
    known = [f"Known as {result['known_as']}"] if result["known_as"] else []
    drawn = [f"Drawn in {result['plot']}"] if result["plot"] else []
    return "\n  ".join([line, *known, *result["notes"], *drawn])
