"""`halocline learn`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from halocline import terminal
from halocline.cli._options import LibraryConfig, LibraryFile
from halocline.errors import InputError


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
    from halocline.config import load
    from halocline.feeds.audio.audio_file import expanded, open_audio
    from halocline.library import file
    from halocline.offline import learning

    learning.check_name(name)
    path = library or file.location(load(config).library if config else None)
    file.read(path)  # a damaged library is refused before the work
    signatures = []
    paths = list(expanded(files))
    with terminal.progress() as bar:
        for each in bar.track(paths, description="Learning"):
            notes: list[str] = []
            try:
                signatures.append(learning.signature_of(open_audio(each), channel, notes))
            except (InputError, OSError) as error:
                notes.append(f"Error: {error}")
            for note in notes:
                print(note, file=sys.stderr)
    if signatures:
        typer.echo("\n".join(learning.store(path, name, signatures, alarm)))
    if len(signatures) < len(paths):
        raise typer.Exit(1)
