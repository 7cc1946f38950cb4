"""The files that a path, a folder or a pattern stands for."""

import glob
import re
from collections.abc import Callable
from pathlib import Path

from halocline.errors import InputError


def natural(name: object) -> list[str]:
    """A sort key that puts channel 2 before channel 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(name).lower())]


def find_files(source: str, wanted: Callable[[Path], bool] = lambda _: True) -> list[Path]:
    """A file itself, or the wanted files at any depth of a folder or that a pattern matches. Hidden ones are not."""
    path = Path(source)
    if path.is_dir():
        source = f"{glob.escape(source)}/**/*"
    elif path.exists():
        return [path]
    elif not re.search(r"[*?]", source):
        raise InputError(f"{source} does not exist.")
    found = map(Path, glob.glob(source, recursive=True))  # noqa: PTH207 - pathlib takes no absolute pattern
    return sorted((file for file in found if wanted(file) and file.is_file()), key=natural)
