"""`halocline learn`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from halocline import terminal
from halocline.cli._options import LibraryConfig, LibraryFile
from halocline.errors import InputError

SHOWN_LINES = 8


def command(
    name: Annotated[str, typer.Argument(help="What contacts that sound like it will be known as.")],
    files: Annotated[list[Path], typer.Argument(help="Recordings of it alone, or folders of them. Each is one pass.")],
    alarm: Annotated[
        bool | None, typer.Option("--alarm/--no-alarm", help="Whether it raises alarms.", show_default="it does")
    ] = None,
    channel: Annotated[int | None, typer.Option(help="Counted from 0. By default, the first that is alive.")] = None,
    library: LibraryFile = None,
    config: LibraryConfig = None,
) -> None:
    """Learn a craft's sound, so that it is recognised when it is heard again."""
    from datetime import UTC, datetime

    from halocline.config import load
    from halocline.feeds.audio.audio_file import SUFFIXES, expanded, open_audio
    from halocline.library import file
    from halocline.library.learning import signature
    from halocline.library.recognition import KEPT, NAMING_SCORE, Matcher
    from halocline.offline import channels
    from halocline.offline.known_craft import spectra_of

    if Path(name).suffix.lower() in SUFFIXES:
        raise InputError(f"{name} is a recording's name. Give the craft's name first, and then its recordings.")
    file.check_name(name)
    path = library or file.location(load(config).library if config else None)
    matcher = Matcher(file.read(path))
    signatures = []
    paths = list(expanded(files))
    with terminal.progress() as bar:
        for each in bar.track(paths, description="Learning"):
            try:
                audio = open_audio(each)
                notes = [audio.warning] if audio.warning else []
                spectra = spectra_of(channels.samples(audio, channels.chosen(audio, channel), notes), audio.rate_hz)
                for note in notes:
                    print(f"{each}: {note}", file=sys.stderr)
                signatures.append(signature(spectra, typer.format_filename(each.name), datetime.now(UTC)))
            except (InputError, OSError) as error:
                print(f"Error: {error}", file=sys.stderr)
    if not signatures:
        raise typer.Exit(1)

    signatures.sort(key=lambda each: sum(level_db for _, level_db, _ in each.lines))  # the weakest give way first
    with file.changing(path) as changed:
        dropped = [older for learnt in signatures for older in changed.add(name, learnt)]
        if alarm is not None:
            changed.named(name).alarm = alarm
    for learnt in signatures[-file.MAX_SIGNATURES :]:
        strongest = ", ".join(f"{hz:.0f}" for hz, _, _ in sorted(learnt.lines[:SHOWN_LINES]))
        typer.echo(f"{learnt.source}: {len(learnt.lines)} lines, the strongest at {strongest} Hz.")
        for other, odds in matcher.log_odds(learnt.spectrum).items():
            if other != name and odds >= (1 - KEPT) * NAMING_SCORE:
                typer.echo(f"  It sounds like {other}, and may be taken for it.")
    if dropped:
        sources = terminal.printable(", ".join(each.source for each in dropped))
        typer.echo(f"A craft keeps {file.MAX_SIGNATURES} signatures, so these were dropped: {sources}.")
    typer.echo(
        f"{name} is in {typer.format_filename(path)}, and raises {'' if changed.named(name).alarm else 'no '}alarms."
    )
    if len(signatures) < len(paths):
        raise typer.Exit(1)
