"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

BindHost = Annotated[str, Option("--host", help="The address to listen on. Any but loopback needs a token.")]
BindPort = Annotated[int, Option("--port", min=0, max=65535)]
Speed = Annotated[float, Option(min=0, help="Times real time; 0 is as fast as the service takes it.")]
Cores = Annotated[int | None, Option("--workers", min=1, help="The most cores to use.", show_default="all")]
TokenFile = Annotated[
    Path | None, Option(help="A file that holds the service's read-write token. The default is $HALOCLINE_TOKEN.")
]
CaFile = Annotated[Path | None, Option(help="A certificate to trust, such as the service's self-signed one.")]


def read_token(file: Path | None) -> str | None:
    """Windows editors start a file with a byte order mark."""
    return file.read_text(encoding="utf-8-sig", errors="replace") if file else None


LibraryFile = Annotated[
    Path | None, Option(help="The file of known craft.", show_default="$HALOCLINE_LIBRARY or ~/.halocline/library.json")
]
LibraryConfig = Annotated[Path | None, Option(help="A config whose `library` to use.")]
