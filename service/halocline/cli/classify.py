"""`halocline classify`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from halocline import terminal
from halocline.errors import InputError
from halocline.overwriting import refuse_overwriting

if TYPE_CHECKING:
    from halocline.classify.classifier import Classifier
    from halocline.feeds.audio.audio_file import AudioFile
    from halocline.library.recognition import Matcher
    from halocline.offline.classify_file import FileClassification


def command(
    files: Annotated[list[Path], typer.Argument(help="Audio files of 3 s or more, or folders of them.")],
    json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each file.")] = False,
    plot: Annotated[bool, typer.Option("--plot", help="Draw each file as NAME.halocline.png.")] = False,
    plot_dir: Annotated[Path | None, typer.Option(help="Draw into this folder, not the current one.")] = None,
    channel: Annotated[int | None, typer.Option(help="Counted from 0. By default, the first that is alive.")] = None,
    config: Annotated[Path | None, typer.Option(help="A config whose models, library and device to use.")] = None,
) -> None:
    """Classify recordings by sound alone: surface, underwater or uncertain, with shaft rate and blades."""
    from halocline.classify.classifier import Classifier
    from halocline.config import Config, config_file, load
    from halocline.feeds.audio.audio_file import expanded, open_audio
    from halocline.library.file import location, read
    from halocline.library.recognition import Matcher
    from halocline.runtime.inputs import model_files

    settings = load(config) if config else Config()
    classifier = Classifier(settings.device, settings.models.lofar, settings.models.demon)
    matcher = Matcher(read(location(settings.library)))
    failed, drawn = False, set[Path]()
    paths = list(expanded(files))
    pictures = [_plot_path(plot_dir or Path(), path, drawn) if plot or plot_dir else None for path in paths]
    refuse_overwriting(drawn, [*paths, *model_files(settings), *([config_file(config)] if config else [])])
    for path, picture in zip(paths, pictures, strict=True):
        try:
            audio = open_audio(path)
            result = _classify(audio, classifier, matcher, channel, picture)
        except (InputError, OSError) as error:
            failed = True
            print(f"Error: {error}" if str(path) in str(error) else f"Error: {path}: {error}", file=sys.stderr)
        else:
            typer.echo((_as_json if json else _as_text)(audio, result, picture))
    if failed:
        raise typer.Exit(1)


def _plot_path(folder: Path, audio: Path, drawn: set[Path]) -> Path:
    """Files of one name in different folders get a plot each."""
    folder.mkdir(parents=True, exist_ok=True)
    path, number = folder / f"{audio.stem}.halocline.png", 1
    while path in drawn:
        number += 1
        path = folder / f"{audio.stem}-{number}.halocline.png"
    drawn.add(path)
    return path


def _classify(
    audio: "AudioFile", classifier: "Classifier", matcher: "Matcher", channel: int | None, picture: Path | None
) -> "FileClassification":
    from rich.markup import escape

    from halocline.offline.classify_file import classify_file

    sheet = None
    if picture:
        from halocline.offline.plot import Sheet

        sheet = Sheet(audio.duration_s)
    with terminal.progress() as bar:
        task = bar.add_task(escape(audio.path.name), total=audio.duration_s)
        subscribers = [lambda features, belief: bar.advance(task), *([sheet.add] if sheet else [])]
        result = classify_file(audio, classifier, channel, subscribers, matcher)
    if sheet and picture:
        sheet.save(result, typer.format_filename(audio.path.name), picture)
    return result


def _as_json(audio: "AudioFile", result: "FileClassification", picture: Path | None) -> bytes:
    from halocline.picture import LABELS, serialise

    return serialise(
        {
            "file": typer.format_filename(audio.path),
            "label": result.label,
            "belief": dict(zip(LABELS, result.belief.round(6).tolist(), strict=True)),
            "shaft_hz": result.reading.shaft_hz,
            "blades": result.reading.blades,
            "tonals_hz": result.tonals_hz,
            "known_as": result.known_as,
            "duration_s": round(audio.duration_s, 3),
            "rate_hz": audio.rate_hz,
            "channel": result.channel,
            "notes": [typer.format_filename(note) for note in result.notes],
            "plot": picture and typer.format_filename(picture),
        }
    )


def _as_text(audio: "AudioFile", result: "FileClassification", picture: Path | None) -> str:
    shares = " ".join(f"{letter} {share:.2f}" for letter, share in zip("SU?", result.belief, strict=True))
    shaft = f"{result.reading.shaft_hz:.2f} Hz" if result.reading.shaft_hz else "-"
    line = f"{result.label:10}  {shares}  shaft {shaft:8}  blades {result.reading.blades or '-'}  {audio.path}"
    known = [f"Known as {result.known_as}"] if result.known_as else []
    return typer.format_filename(
        "\n  ".join([line, *known, *result.notes, *([f"Drawn in {picture}"] if picture else [])])
    )
