"""Pictures in a file: JSON lines, CSV or Parquet, by its suffix. Each is written as it comes, in flat memory."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from halocline.atomic import atomic_write
from halocline.errors import InputError
from halocline.picture import Picture, serialise
from halocline.wire import columns, spreadsheet

STDOUT = Path("-")
PLAIN_SUFFIXES = (".txt", ".log", ".out", ".dat", ".tmp")  # they promise no format, and get JSON lines

Write = Callable[[Picture], object]


@contextmanager
def _json_lines(file: BinaryIO) -> Iterator[Write]:
    yield lambda picture: file.write(serialise(picture) + b"\n")


@contextmanager
def _csv(file: BinaryIO) -> Iterator[Write]:
    file.write(spreadsheet.header(columns.COLUMNS))
    yield lambda picture: file.write(spreadsheet.lines(columns.rows(picture)))


def _parquet(file: BinaryIO) -> AbstractContextManager[Write]:
    from halocline.wire import parquet  # Arrow takes long to load

    return parquet.writer(file)


WRITERS: dict[str, Callable[[BinaryIO], AbstractContextManager[Write]]] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _json_lines),
    ".csv": _csv,
    **dict.fromkeys((".parquet", ".pq"), _parquet),
}


def write(pictures: Iterable[Picture], path: str | PathLike[str]) -> None:
    """Writes pictures as `halocline replay --out` does: a `.jsonl`, `.csv` or `.parquet` file.

    It replaces only earlier pictures, since it cannot know which files these were made from.
    """
    path = Path(path)
    if path.is_file() and path.stat().st_size and not _holds_pictures(path):
        raise InputError(f"Writing {path} would destroy what it holds, which is not pictures. Write elsewhere.")
    with picture_writer(path) as add:
        for picture in pictures:
            add(picture)


def _holds_pictures(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.readline(1 << 20)
    if start.startswith(b"PAR1"):
        from halocline.wire import parquet

        return parquet.holds_pictures(path)
    csv_start = spreadsheet.header(list(columns.COLUMNS)[:2]).rstrip()
    return start.startswith(csv_start) or b'"type":"picture"' in start


def check_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file to write, as in {path / 'pictures.jsonl'}.")
    if format_of(path) not in (None, *WRITERS):
        raise InputError(f"Pictures cannot be written as {path.suffix}. End the name with .jsonl, .csv or .parquet.")


def format_of(path: Path) -> str | None:
    """The suffix, if it names a format. A date or a count, as in `pictures.2`, names none."""
    suffix = path.suffix.lower()
    return suffix if any(map(str.isalpha, suffix[:3])) and suffix not in PLAIN_SUFFIXES else None


@contextmanager
def picture_writer(path: Path | None) -> Iterator[Write]:
    """Gives the function that writes one picture. With no path it writes nothing."""
    if path is None:
        yield lambda picture: None
        return
    check_file(path)
    with _opened(path) as file, WRITERS[format_of(path) or ".jsonl"](file) as add:
        yield add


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
