"""Where `replay --out` writes pictures, and in what format."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from halocline.atomic import atomic_write
from halocline.errors import InputError
from halocline.picture import Picture, serialise
from halocline.wire import spreadsheet

STDOUT = Path("-")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
PLAIN_SUFFIXES = (".txt", ".log", ".out", ".dat", ".tmp")  # they promise no format


def destinations(missions: list[Path], out: Path | None) -> list[tuple[Path, Path | None]]:
    """Each mission with its file. Several get one each in the folder `out`, named as their configs or folders are."""
    if out is None:
        return [(path, None) for path in missions]
    if len(missions) == 1:
        if out.is_dir():
            raise InputError(f"{out} is a folder. Name the file to write, as in {out / 'pictures.jsonl'}.")
        if _format(out) not in (None, ".csv", *JSON_SUFFIXES):
            raise InputError(f"Pictures cannot be written as {out.suffix}. End --out with .jsonl or .csv.")
        return [(missions[0], out)]
    if not out.is_dir() and (out == STDOUT or out.exists() or _format(out) in (".csv", *JSON_SUFFIXES)):
        raise InputError(f"With several missions --out names a folder, which gets a file for each. {out} is none.")
    whole = [path.resolve() for path in missions]
    for names in [path.name.removesuffix(".toml") for path in whole], [path.parent.name for path in whole]:
        if len(set(names)) == len(missions):
            return [(path, out / f"{name}.jsonl") for path, name in zip(missions, names, strict=True)]
    raise InputError("Two of the missions would write the same file. Give their configs or folders different names.")


def _format(path: Path) -> str | None:
    """The suffix, if it names a format. A date or a count, as in `pictures.2`, names none."""
    suffix = path.suffix.lower()
    return suffix if any(map(str.isalpha, suffix[:3])) and suffix not in PLAIN_SUFFIXES else None


@contextmanager
def picture_writer(path: Path | None) -> Iterator[Callable[[Picture], object]]:
    """Gives the function that writes one picture. With no path it writes nothing."""
    if path is None:
        yield lambda picture: None
        return
    with _opened(path) as file:
        if _format(path) == ".csv":
            file.write(spreadsheet.header(spreadsheet.PICTURE_COLUMNS))
            yield lambda picture: file.write(spreadsheet.picture_lines(picture))
        else:
            yield lambda picture: file.write(serialise(picture) + b"\n")


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """A file takes the place of an earlier one only once it is complete, so a failed run destroys nothing."""
    if path == STDOUT:
        yield sys.stdout.buffer
    elif path.is_symlink() or (path.exists() and not path.is_file()):  # such as /dev/stdout, or a pipe
        with path.open("wb") as file:
            yield file
    else:
        with atomic_write(path) as draft, draft.open("wb") as file:
            yield file
